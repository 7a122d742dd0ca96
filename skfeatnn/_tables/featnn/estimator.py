"""What the classifying and the regressing ensemble share."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.callback import with_callbacks
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import tracked
from skfeatnn._jit import single_threaded_blas
from skfeatnn._network.estimator import Backprop
from skfeatnn._tables import explaining
from skfeatnn._tables.featnn.attribution import Factors
from skfeatnn._tables.featnn.conjunctions import Conjunction
from skfeatnn._tables.featnn.effects import Effects, measure_effects
from skfeatnn._tables.featnn.effort import EFFORTS
from skfeatnn._tables.featnn.ensemble import Settings, fit_ensemble
from skfeatnn._tables.featnn.findings import Reading, trusted_features
from skfeatnn._tables.featnn.head import NO_REFERENCE, NetworkHead
from skfeatnn._tables.featnn.members import Member, predictor_of
from skfeatnn._tables.featnn.problem import Problem
from skfeatnn._tables.model import TableModel

# These give each mean to within 0.003.
_REFERENCE_ROWS = 30_000


class FeatNN(TableModel):
    """Fits the members, and reports on them."""

    if TYPE_CHECKING:
        effort: str
        n_members: int | str
        construct: bool
        interpolate: bool
        n_jobs: int | None
        random_state: Any

        def _network(self) -> Backprop: ...

        def _effect_names(self) -> list[str]: ...

        def _reading(self) -> Reading: ...

    members_: list[Member]
    feature_importances_: NDArray[np.float64]
    _effects_: Effects | None
    _conjunctions_: list[Conjunction]

    @with_callbacks
    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train the members.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,)
            Class labels, or for a regressor numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one customer's, are held out together.
        X_val, y_val, sample_weight_val : array-like, optional
            Rows to stop on, such as later months'. Every member then trains on all of
            X.

        Returns
        -------
        self
            The fitted model.
        """
        checks.check_integer(self, "n_members", 1, 1000, also=["auto"])
        checks.check_option(self, "effort", list(EFFORTS))
        checks.check_integer(self, "n_jobs", -1024, also=[None])
        checks.check_flags(self, "construct", "interpolate")
        rng = checks.make_generator(self.random_state)
        data, constraints = self._read_training(X, y, sample_weight, groups)
        schema, values, target = data.schema, data.values, data.target
        validation = None
        if checks.is_validation_given(X_val, y_val, sample_weight_val):
            validation = self._read_labelled(X_val, y_val, sample_weight_val, data)
        problem = Problem.of(data, constraints, self._network(), validation)
        effort = EFFORTS[self.effort]
        if self.n_members != "auto":
            effort = effort._replace(n_members=int(self.n_members))
        settings = Settings(effort, self.interpolate, self.construct, self.n_jobs)
        with (
            tracked(self, "member", effort.n_members, X, y, sample_weight) as progress,
            single_threaded_blas(),
        ):
            self.members_, self.feature_importances_, self._conjunctions_ = (
                fit_ensemble(problem, settings, rng, progress)
            )
            predictor = predictor_of(self.members_, schema, target.raw_loss)
            head = cast(NetworkHead, predictor.head).rescaled(*target.to_raw)
            if (forest := predictor.forest) is not None:
                factor = forest.factor * np.ravel(target.to_raw[0])[0]
                forest = replace(forest, factor=float(factor))
            rows = np.sort(rng.permutation(target.n_rows)[:_REFERENCE_ROWS])
            means = Factors.of(predictor.feature_map).means(
                values.take(rows), target.weights[rows]
            )
            self._predictor_ = replace(
                predictor, head=replace(head, reference=means), forest=forest
            )
            self._effects_ = measure_effects(
                self._predictor_, data, self.feature_importances_, rng
            )
        self._check_directions(data, constraints.signs)
        return self

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Name the columns that add most to each row's log-odds of the event.

        With more than two classes, those are the log-odds of the predicted class. A
        regressor's reasons add most to its prediction.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        top : int, default=4
            Most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            `reason_1` and so on, the largest first. None where a row has no more.
        """
        values = self._read(X)
        explaining.check_top(top)
        sizes, unit = self._reasons(values)
        texts = explaining.column_reasons(
            self._schema_.columns, values, sizes, unit, top
        )
        return explaining.reasons_frame(X, texts)

    @property
    def effects_(self) -> pd.DataFrame:
        """Each column's bins, with their counts and their rows' mean in `explain`.

        It covers the 300 most important columns, and 20 commonest levels of each.
        """
        check_is_fitted(self)
        if self._effects_ is None:
            raise AttributeError(NO_REFERENCE)
        return self._effects_.to_frame(self._effect_names())

    @property
    def constructed_features_(self) -> pd.DataFrame:
        """A crisp concept's terms, or the strongest conjunctions in the trees.

        Terms are listed if most members found them, and conjunctions if the held-out
        rows confirm them.
        Features that differ only in their thresholds count as one, and the first
        member's is shown, with its `support` and `event_rate`. `effect` is what it adds
        to the log-odds of the event, beyond its columns, in the members that have it.
        A regressor has the `mean` of y, and the effect on its raw score.
        """
        check_is_fitted(self)
        return trusted_features(self.members_, self._conjunctions_, self._reading())
