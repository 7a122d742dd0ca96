"""The FeatNNRegressor estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import pandas as pd

from skfeatnn._network.regressor import BackpropRegressor
from skfeatnn._storage.registry import public_estimator
from skfeatnn._tables.featnn.estimator import FeatNN
from skfeatnn._tables.featnn.findings import Reading
from skfeatnn._tables.tasks import TableRegressor


@public_estimator
class FeatNNRegressor(FeatNN, TableRegressor):
    """The method of :class:`FeatNNClassifier`, for a number on any scale.

    Parameters
    ----------
    loss, power, quantile, offset, exposure
        As in :class:`ScorecardRegressor`.
    effort, n_members, hidden_layer_sizes, construct, interpolate, monotonic_cst
        As in :class:`FeatNNClassifier`.
    categorical_features, special_codes, cuts, exclude, never_combine
        As in :class:`FeatNNClassifier`.
    initial_features, reason_codes, n_jobs, random_state
        As in :class:`FeatNNClassifier`.

    Attributes
    ----------
    members_, feature_importances_
        As in :class:`FeatNNClassifier`.
    monotonic_cst_ : dict of str to int
        The direction of each monotone column, as scikit-learn's 1 or -1.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skfeatnn import FeatNNRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = FeatNNRegressor(random_state=0).fit(X, y)
    >>> sorted(model.explain(X).iloc[:, 1:].std().nlargest(2).index)
    ['bmi', 's5']
    """

    def __init__(
        self,
        *,
        loss: str = "squared_error",
        power: float = 1.5,
        quantile: float = 0.5,
        offset: str | int | None = None,
        exposure: str | int | None = None,
        effort: str = "normal",
        n_members: int | str = "auto",
        hidden_layer_sizes: int | Sequence[int] = (64, 64),
        construct: bool = True,
        interpolate: bool = True,
        monotonic_cst: Mapping[Any, int | str] | str | None = None,
        reason_codes: Mapping[Any, str | int] | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        exclude: Sequence[Any] | None = None,
        never_combine: Sequence[Any] | None = None,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.power = power
        self.quantile = quantile
        self.offset = offset
        self.exposure = exposure
        self.effort = effort
        self.n_members = n_members
        self.hidden_layer_sizes = hidden_layer_sizes
        self.construct = construct
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.reason_codes = reason_codes
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def explain(self, X: Any) -> pd.DataFrame:
        """Split each row's raw score into its columns' parts, exactly.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.

        Returns
        -------
        pandas.DataFrame
            `intercept` and the parts. A row sums to the prediction, or to its logarithm
            or its log-odds if the loss has that link.
        """
        return self._explain(X, 0, 1)

    def _network(self) -> BackpropRegressor:
        return BackpropRegressor(
            hidden_layer_sizes=self.hidden_layer_sizes,
            loss=self.loss,
            power=self.power,
            quantile=self.quantile,
        )

    def _effect_names(self) -> list[str]:
        return ["effect"]

    def _reading(self) -> Reading:
        factor, _ = self.members_[0].network._to_raw
        return Reading(0, float(factor[0]), "mean", attrgetter("mean"))
