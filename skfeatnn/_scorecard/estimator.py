"""The ScorecardClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks, explaining
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.display import ShowsTable
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._constructor.table_settings import ConstrainedModel
from skfeatnn._data.cuts import MAX_BINS
from skfeatnn._data.rates import rate_columns
from skfeatnn._data.target import class_factors
from skfeatnn._export.sql import SqlWriter
from skfeatnn._model.predictor import Predictor
from skfeatnn._scorecard import card, reasons
from skfeatnn._scorecard.training import fit_scorecard
from skfeatnn._storage.registry import public_estimator


@public_estimator
class ScorecardClassifier(ShowsTable, Classifier, ConstrainedModel):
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
    interpolate : bool, default=False
        Let a number's effect slope across each bin, where it would be flat.
    monotonic_cst : dict of column to 1 or -1, optional
        The probability of ``classes_[1]`` never falls (1) or never rises (-1) with the
        column. Gaps and special codes stand outside this. For two classes only.
    pdo : float, default=20
        Points that double the odds against the event.
    base_points : float, default=600
        The points at `base_odds`.
    base_odds : float, default=50
        Odds against the event, as in 50 good to 1 bad.
    event_label : label, optional
        The class that points fall with, and that reasons explain. By default the rarer
        of two.
    class_weight : dict or "balanced", optional
        Weights for the classes in the loss. They distort the probabilities, so prefer
        a decision threshold for costs.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.
    special_codes : dict of column to list, optional
        Values such as -999 that are no quantities. Each gets an effect of its own.
    cuts : dict of column to list, optional
        Rising cuts to use for a column, in place of learned ones. Its bins stay apart.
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

    _points_: Predictor | None
    _counts_: NDArray[np.float64]
    _worths_: NDArray[np.float64]

    def __init__(
        self,
        *,
        max_interactions: int = 20,
        n_bins: int = 32,
        interpolate: bool = False,
        monotonic_cst: Mapping[Any, int] | None = None,
        pdo: float = 20,
        base_points: float = 600,
        base_odds: float = 50,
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
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.pdo = pdo
        self.base_points = base_points
        self.base_odds = base_odds
        self.event_label = event_label
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features

    @with_callbacks
    @all_or_nothing
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
    ) -> Self:
        """Fit the table.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one customer's, are not separate evidence.

        Returns
        -------
        self
            The fitted classifier.
        """
        checks.check_integer(self, "max_interactions", 0, 500)
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        checks.check_flags(self, "interpolate")
        checks.check_real(self, "pdo", 0, closed="neither")
        checks.check_real(self, "base_points", 0)
        checks.check_real(self, "base_odds", 0, closed="neither")
        data, constraints = self._read_training(X, y, sample_weight, groups)
        _, values, target = data
        rules = constraints.term_rules(self.max_interactions)
        by_class = class_factors(target.classes, target.class_totals, self.class_weight)
        with self._progress("round", None, X, y, sample_weight) as progress:
            self._predictor_, self._worths_ = fit_scorecard(
                data, by_class, self.n_bins, self.interpolate, rules, progress
            )
            self._counts_ = card.count_rows(self._predictor_, values, target)
            self._points_ = None
            if target.n_classes == 2:
                scale = self.pdo, self.base_points, self.base_odds
                self._points_ = card.in_points(self._predictor_, self._event_, *scale)
        return self

    def table(self) -> pd.DataFrame:
        """Return the whole model.

        An applicant gets the intercept, one row of each column that is listed, and each
        interaction that they meet. Those rows' points add up to `points`, and their
        log-odds to `decision_function`.

        Returns
        -------
        pandas.DataFrame
            `feature` and `condition`; the training rows' `count`, `event_rate` and
            weight of evidence `woe`; and `log_odds` and whole `points`. A sloped row
            runs straight from those at `low` to `log_odds_at_high` and `points_at_high`
            at `high`, and is flat beyond. With more than two classes there is a rate
            and a log-odds for each, and no points.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(60)] * 5
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 40 for r in rows])
        >>> model.table().condition.tolist()
        ['always', 'months < 40 or months is missing', 'months >= 40']
        """
        check_is_fitted(self)
        return self._table_of(self._counts_)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Return the rows of `table` again, with their counts and rates on other data.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.

        Returns
        -------
        pandas.DataFrame
            As from `table`.
        """
        _, values, target = self._read_labelled(X, y, sample_weight)
        return self._table_of(card.count_rows(self._predictor_, values, target))

    def points(self, X: Any) -> NDArray[Any]:
        """Add up each row's points from `table`. More points mean a less likely event.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers, unless the bins are sloped.
        """
        values, points = self._read(X), self._points_model()
        totals = points.scores(values)[:, 0]
        return totals if points.feature_map.ramps.codes else totals.astype(np.int64)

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
        values = self._read(X)
        score, sign = explaining.chosen_score(self.classes_, label)
        intercept, parts = self._predictor_.contributions(values, score)
        names = card.term_names(self._predictor_)
        return explaining.explanation_frame(X, names, sign * intercept, sign * parts)

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Name the terms on which each row lost the most points.

        Points are lost against the mean that the training rows got for the same term.
        With more than two classes, the reasons are the terms
        that add most to the predicted class's log-odds.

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
        if self._points_ is None:
            sizes, unit = (
                self._predictor_.contributions_to_likeliest(values),
                "log-odds",
            )
        else:
            shares = self._counts_[1:].sum(axis=1) / self._counts_[0].sum()
            sizes, unit = (
                reasons.points_lost(self._points_, values, shares),
                "points lost",
            )
        texts = reasons.reason_texts(self._predictor_, values, sizes, top, unit)
        return explaining.reasons_frame(X, texts)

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
        >>> rows = [{"months": months} for months in range(60)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 40 for r in rows])
        >>> "`months` >= 40" in model.to_sql("points", "spark")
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

    @property
    def interactions_(self) -> pd.DataFrame:
        """The interactions' rows of `table`, the strongest first.

        `gain` is the log marginal likelihood that each adds, in nats.
        """
        table = self.table()
        own = table.iloc[len(table) - len(self._worths_) :].drop(columns="condition")
        sloped = own.columns[own.columns.str.fullmatch("low|high|.*_at_high")]
        return (
            own.drop(columns=sloped).assign(gain=self._worths_).reset_index(drop=True)
        )

    def _points_model(self) -> Predictor:
        if self._points_ is None:
            raise ValueError(
                f"Points are for two classes, but the model has {len(self.classes_)}. "
                "Use `decision_function`, or fit one class against the rest."
            )
        return self._points_

    def _table_of(self, counts: NDArray[np.float64]) -> pd.DataFrame:
        return pd.DataFrame(
            card.describe(self._predictor_)
            | rate_columns(counts, counts[0], self.classes_, self._event_)
            | card.effect_columns(self._predictor_, self._points_, self.classes_)
        )

    def _shown_table(self) -> pd.DataFrame:
        return self.table()
