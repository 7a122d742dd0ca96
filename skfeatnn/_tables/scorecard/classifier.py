"""The ScorecardClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._export.onnx_model import predictor_outputs
from skfeatnn._export.sql import SqlWriter
from skfeatnn._input.values import Floats
from skfeatnn._model.predictor import Predictor
from skfeatnn._storage.registry import public_estimator
from skfeatnn._tables import explaining
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._tables.scorecard import card
from skfeatnn._tables.scorecard.editing import EditedTable
from skfeatnn._tables.scorecard.estimator import Scorecard
from skfeatnn._tables.scorecard.points import PointsScale
from skfeatnn._tables.scorecard.table import effect_columns
from skfeatnn._tables.tasks import TableClassifier
from skfeatnn._target.rates import rate_columns
from skfeatnn._target.target import Target


@public_estimator
class ScorecardClassifier(Scorecard, TableClassifier):
    """A short table of points: one effect for each column, and a few conjunctions.

    It fits an additive model on a fine thermometer code, constructs conjunctions on
    its residuals, and merges the bins that the data cannot tell apart. Its penalties
    are set by the data, so it needs no tuning, no held-out rows and no seed.

    Parameters
    ----------
    max_interactions : int, default=20
        Most conjunctions. With 0 the model is purely additive.
    n_bins : int, default=32
        Quantile bins that a column starts from, and the most rows that its ordinary
        values can end with.
    max_features : int, optional
        Most columns on the card, those in interactions included.
    max_bins : int, optional
        Most rows for a column, besides its gaps, special codes and new levels. Bins
        from `cuts` are kept, whatever their number or size.
    min_bin_size : float, optional
        The least share of the weight in such a row, or in an interaction. Under any of
        these three limits, no term goes against its own weight of evidence.
    fixed_rows : bool, default=False
        Have exactly the rows that `cuts` and `initial_features` give, and fit only
        their effects. `get_bins` returns such settings.
    interpolate : bool, default=False
        Let a number's effect slope across each bin, where it would be flat.
    monotonic_cst : "auto", or dict of column to "rises", "falls", "auto", 1 or -1
        The event's chance only rises, or only falls, with the column. As in
        scikit-learn, 1 and -1 say that of ``classes_[1]``. "auto" takes the direction
        from the data, and as the whole setting does so for every column with an order.
        Gaps and special codes stand outside this. For two classes only.
    reason_codes : dict of term to str or int, optional
        Your own code for each column or interaction, for `reason_table`.
    pdo : float, default=20
        Points that double the odds against the event.
    base_points : float, default=600
        The points at `base_odds`.
    base_odds : float, default=50
        Odds against the event, as in 50 good to 1 bad.
    offset : column, optional
        A column of X, such as another model's log-odds, that is added to the log-odds
        of ``classes_[1]`` as it is. It is no feature. For two classes only.
    event_label : label, optional
        The class that points fall with, and that reasons explain.
        By default it is 1 or True among labels 0 and 1, and otherwise a class with
        under 40% of the weight, if there is one.
    class_weight : dict or "balanced", optional
        Weights for the classes in the loss. They distort the probabilities, so prefer
        a decision threshold for costs.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.
    special_codes : dict of column to list, optional
        Values such as -999 that are no quantities. Each gets an effect of its own.
    cuts : dict of column to list, optional
        Rising cuts, or groups of levels such as ``[["car", "van"], ["tv"]]``, in place
        of learned ones. Levels that are not named form one more group. Its bins stay
        apart.
    exclude : list of columns, optional
        Columns that have no effect on any output.
    never_combine : list, optional
        Each entry is a column that may join no other in a feature, or a tuple of
        columns of which no two may be in one feature.
    initial_features : list of lists of (column, test, value), optional
        Conjunctions to start from, as in :class:`FringeFeatureConstructor`. Each is
        kept if it has any evidence, and counts towards `max_interactions`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    monotonic_cst_ : dict of str to int
        The direction of each monotone column, as scikit-learn's 1 or -1.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import ScorecardClassifier
    >>> from skfeatnn.datasets import load_german_credit
    >>> X, y = load_german_credit(return_X_y=True)
    >>> ScorecardClassifier().fit(X, y).reasons(X[:1]).reason_1[0]
    "checking_status = '<0': 23 points lost"
    """

    _scale_: PointsScale | None
    _points_: Predictor | None

    def __init__(
        self,
        *,
        max_interactions: int = 20,
        n_bins: int = 32,
        max_features: int | None = None,
        max_bins: int | None = None,
        min_bin_size: float | None = None,
        fixed_rows: bool = False,
        interpolate: bool = False,
        monotonic_cst: Mapping[Any, int | str] | str | None = None,
        reason_codes: Mapping[Any, str | int] | None = None,
        pdo: float = 20,
        base_points: float = 600,
        base_odds: float = 50,
        offset: str | int | None = None,
        event_label: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        exclude: Sequence[Any] | None = None,
        never_combine: Sequence[Any] | None = None,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
    ) -> None:
        self.max_interactions = max_interactions
        self.n_bins = n_bins
        self.max_features = max_features
        self.max_bins = max_bins
        self.min_bin_size = min_bin_size
        self.fixed_rows = fixed_rows
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.reason_codes = reason_codes
        self.pdo = pdo
        self.base_points = base_points
        self.base_odds = base_odds
        self.offset = offset
        self.event_label = event_label
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features

    def points(self, X: Any) -> NDArray[Any]:
        """Add up each row's points from `table`. More points mean a less likely event.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers, unless the bins are sloped or there is an offset.
        """
        values, points = self._read(X), self._points_model()
        totals = points.scores(values)[:, 0]
        return totals.astype(np.int64) if points.is_stepped else totals

    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """Split each row's log-odds into its terms, exactly.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        label : label, optional
            The class whose log-odds are split: by default ``classes_[1]``, of two.

        Returns
        -------
        pandas.DataFrame
            `intercept`, each column and each interaction. A row sums to
            `decision_function`. A column's effect is against its mean in training.
        """
        check_is_fitted(self)
        return self._explain(X, *explaining.chosen_score(self.classes_, label))

    def to_sql(
        self, output: str = "label", dialect: str | None = None, *, label: Any = None
    ) -> str:
        """Return one SQL expression that scores a row. See :doc:`deployment`.

        Parameters
        ----------
        output : {"label", "probability", "points"}, default="label"
            What `predict`, `predict_proba` or `points` gives.
        dialect : str, optional
            One of sqlglot's, such as "postgres" or "spark", which needs the `sql`
            extra. By default the text is standard SQL.
        label : label, optional
            The class whose probability is given: by default ``classes_[1]``, of two.

        Returns
        -------
        str
            An expression, with every name and value quoted.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(300)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 200 for r in rows])
        >>> "`months` < 200" in model.to_sql("points", "spark")
        True
        """
        check_is_fitted(self)
        checks.check_argument(output, "output", ("label", "probability", "points"))
        if output == "points":
            return SqlWriter(self._points_model(), dialect).score()
        writer = SqlWriter(self._predictor_, dialect)
        if output == "label":
            return writer.label(self.classes_.tolist())
        return writer.prediction(explaining.chosen_class(self.classes_, label))

    def _points_model(self) -> Predictor:
        self._event("Points")
        if self._points_ is None:
            raise ValueError(
                f"Points are for two classes, but the model has {len(self.classes_)}. "
                "Use `decision_function`, or fit one class against the rest."
            )
        return self._points_

    def _in_points(self) -> tuple[Predictor | None, float]:
        points = self._points_model()
        assert self._scale_ is not None
        return points, self._scale_.factor

    def _onnx_outputs(self, graph: Graph, columns: Columns) -> None:
        predictor_outputs(
            graph, columns, self._predictor_, self.classes_, self._points_
        )

    def _read_target(self, y: Any, weights: Floats) -> Target:
        checks.check_real(self, "pdo", 0, closed="neither")
        checks.check_real(self, "base_points", 0)
        checks.check_real(self, "base_odds", 0, closed="neither")
        target, self._scale_ = super()._read_target(y, weights), None
        if len(self.classes_) == 2 and self._event_ is not None:
            pdo, points, odds = map(float, (self.pdo, self.base_points, self.base_odds))
            self._scale_ = PointsScale(pdo, points, odds, self._event_)
        return target

    def _keep(self, predictor: Predictor) -> None:
        super()._keep(predictor)
        self._points_ = (
            None if self._scale_ is None else self._scale_.in_points(predictor)
        )

    def _breakdown(self) -> Breakdown:
        if self._points_ is None:
            return super()._breakdown()
        return card.breakdown_of(self._points_, has_points=True)

    def _edited_effects(self, table: EditedTable) -> Floats:
        if len(self.classes_) > 2:
            return np.dstack(
                [table.ends(name) for name in explaining.effect_names(self.classes_)]
            )
        self._event("Points")
        assert self._scale_ is not None
        return self._scale_.in_log_odds(table.ends("points", is_whole=True))[..., None]

    def _summary(self) -> dict[str, str]:
        if (scale := self._scale_) is None:
            return super()._summary()
        return super()._summary() | {
            "Points": f"{scale.base_points:g} stand for odds of "
            f"{scale.base_odds:g} to 1 against "
            f"the event, and each {scale.pdo:g} double the odds"
        }

    def _figures(self, counts: NDArray[np.float64]) -> dict[str, Any]:
        rates = rate_columns(counts, counts[0], self.classes_, self._event_)
        names = explaining.effect_names(self.classes_)
        return rates | effect_columns(self._predictor_, self._points_, names)
