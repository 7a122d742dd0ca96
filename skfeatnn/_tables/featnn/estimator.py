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
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._network.estimator import Backprop
from skfeatnn._tables.featnn.attribution import Factors
from skfeatnn._tables.featnn.conjunctions import Conjunction
from skfeatnn._tables.featnn.effects import Effects, measure_effects
from skfeatnn._tables.featnn.effort import EFFORTS
from skfeatnn._tables.featnn.ensemble import Settings, fit_ensemble
from skfeatnn._tables.featnn.findings import Reading, trusted_features
from skfeatnn._tables.featnn.head import NO_REFERENCE, NetworkHead
from skfeatnn._tables.featnn.members import Member, predictor_of
from skfeatnn._tables.featnn.problem import Problem
from skfeatnn._tables.life_cycle import ReportingModel
from skfeatnn._tables.reports.breakdown import Breakdown

# These give each mean to within 0.003.
_REFERENCE_ROWS = 30_000


class FeatNN(ReportingModel):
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
            validation = self._read_validation(
                X_val, y_val, sample_weight_val, data, constraints.offsets
            )
        problem = Problem.of(data, constraints, self._network(), validation)
        effort = EFFORTS[self.effort]
        if self.n_members != "auto":
            effort = effort._replace(n_members=int(self.n_members))
        settings = Settings(effort, self.interpolate, self.construct, self.n_jobs)
        with (
            tracked(self, "member", effort.n_members, X, y, sample_weight) as progress,
            single_threaded_blas(),
        ):
            self.members_, self.feature_importances_, self._conjunctions_, scores = (
                fit_ensemble(problem, settings, rng, progress)
            )
            predictor = predictor_of(self.members_, schema, target.raw_loss)
            predictor = predictor.rescaled(*target.to_raw)
            rows = np.sort(rng.permutation(target.n_rows)[:_REFERENCE_ROWS])
            means = Factors.of(predictor.feature_map).means(
                values.take(rows), target.weights[rows]
            )
            head = replace(cast(NetworkHead, predictor.head), reference=means)
            self._predictor_ = replace(predictor, head=head)
            self._effects_ = measure_effects(
                self._predictor_, data, self.feature_importances_, rng
            )
        factor, shift = target.to_raw
        self._finish(data, constraints, scores * factor + shift, X, sample_weight)
        return self

    def _breakdown(self) -> Breakdown:
        if self._effects_ is None:
            raise ValueError(NO_REFERENCE)
        return self._effects_.breakdown(self._predictor_)

    def _rescale(self, factor: float, shift: Floats) -> None:
        if factor != 1 and not cast(NetworkHead, self._predictor_.head).averages_scores:
            raise ValueError(
                "A model from 0.1.0 averages probabilities, and takes no slope. Fit "
                "it again."
            )
        super()._rescale(factor, shift)
        if self._effects_ is not None:
            self._effects_ = replace(
                self._effects_, effects=self._effects_.effects * factor
            )

    def _card(self) -> tuple[str, pd.DataFrame]:
        table = pd.DataFrame(
            {"feature": self._schema_.names, "importance": self.feature_importances_}
        )
        return "Importance of the columns", table.sort_values(
            "importance", ascending=False, kind="stable"
        )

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
