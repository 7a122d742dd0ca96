"""The ScorecardRegressor estimator."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._export.sql import SqlWriter
from skfeatnn._input.values import Floats
from skfeatnn._storage.registry import public_estimator
from skfeatnn._tables.scorecard import card
from skfeatnn._tables.scorecard.editing import EditedTable
from skfeatnn._tables.scorecard.estimator import Scorecard
from skfeatnn._tables.scorecard.table import effect_columns
from skfeatnn._tables.tasks import TableRegressor
from skfeatnn._target.links import LOG
from skfeatnn._target.rates import mean_columns


@public_estimator
class ScorecardRegressor(Scorecard, TableRegressor):
    """A short table of effects that add up to a number, or to its logarithm.

    Parameters
    ----------
    loss : str, default="squared_error"
        "poisson" and "tweedie" are for y of at least 0 and "gamma" for y above 0, all
        with a log link. "log_loss" is for shares from 0 to 1, with a logit link.
        "quantile" predicts a quantile, and not the mean.
    power : float, default=1.5
        Tweedie's power, from Poisson's 1 to gamma's 2.
    quantile : float, default=0.5
        The share of y that lies below a quantile's prediction.
    offset : column, optional
        A column of X that is added to the raw score as it is, and is no feature.
    exposure : column, optional
        A column of X that the prediction is proportional to, such as years insured. y
        is then a total. It is no feature.
    max_interactions, n_bins, max_features, max_bins, min_bin_size, fixed_rows
        As in :class:`ScorecardClassifier`.
    interpolate, monotonic_cst, reason_codes, categorical_features
        As in :class:`ScorecardClassifier`.
    special_codes, cuts, exclude, never_combine, initial_features
        As in :class:`ScorecardClassifier`.

    Attributes
    ----------
    monotonic_cst_ : dict of str to int
        The direction of each monotone column, as scikit-learn's 1 or -1.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skfeatnn import ScorecardRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = ScorecardRegressor().fit(X, y)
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
        max_interactions: int = 20,
        n_bins: int = 32,
        max_features: int | None = None,
        max_bins: int | None = None,
        min_bin_size: float | None = None,
        fixed_rows: bool = False,
        interpolate: bool = False,
        monotonic_cst: Mapping[Any, int | str] | str | None = None,
        reason_codes: Mapping[Any, str | int] | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        exclude: Sequence[Any] | None = None,
        never_combine: Sequence[Any] | None = None,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
    ) -> None:
        self.loss = loss
        self.power = power
        self.quantile = quantile
        self.offset = offset
        self.exposure = exposure
        self.max_interactions = max_interactions
        self.n_bins = n_bins
        self.max_features = max_features
        self.max_bins = max_bins
        self.min_bin_size = min_bin_size
        self.fixed_rows = fixed_rows
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.reason_codes = reason_codes
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features

    def explain(self, X: Any) -> pd.DataFrame:
        """Split each row's raw score into its terms, exactly.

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

    def to_sql(self, output: str = "prediction", dialect: str | None = None) -> str:
        """Return one SQL expression for the prediction. See :doc:`deployment`.

        Parameters
        ----------
        output : {"prediction", "label"}, default="prediction"
            Either gives what `predict` does, as "label" does for a classifier.
        dialect : str, optional
            As in :meth:`ScorecardClassifier.to_sql`.

        Returns
        -------
        str
            An expression, with every name and value quoted.
        """
        check_is_fitted(self)
        checks.check_argument(output, "output", ("prediction", "label"))
        return SqlWriter(self._predictor_, dialect).prediction()

    def _edited_effects(self, table: EditedTable) -> Floats:
        is_tariff = self._loss.link is LOG
        return (table.effects_or_multipliers() if is_tariff else table.ends("effect"))[
            ..., None
        ]

    def _rescale(self, factor: float, shift: Floats) -> None:
        is_known = factor == 1 and self._loss.link is LOG
        head = card.with_expected(
            card.head_of(self._predictor_), math.exp(shift[0]) if is_known else np.nan
        )
        self._keep(replace(self._predictor_, head=head).rescaled(factor, shift))

    def _figures(self, counts: NDArray[np.float64]) -> dict[str, Any]:
        figures = mean_columns(counts) | effect_columns(
            self._predictor_, None, ["effect"]
        )
        if self._loss.link is LOG:
            for name in [name for name in figures if name.startswith("effect")]:
                figures[name.replace("effect", "multiplier")] = np.exp(figures[name])
        if self._loss.link is LOG or self._predictor_.exposure is not None:
            figures |= {
                "exposure": counts[:, 2],
                "observed": counts[:, 1],
                "expected": counts[:, 3],
            }
        return figures
