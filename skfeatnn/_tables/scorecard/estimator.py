"""What the classifying and the regressing scorecard share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.callback import with_callbacks
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import tracked
from skfeatnn._binning.cuts import MAX_BINS
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._tables import explaining
from skfeatnn._tables.model import TableModel
from skfeatnn._tables.scorecard import card, reasons
from skfeatnn._tables.scorecard.training import fit_scorecard


class Scorecard(TableModel):
    """Fits an additive model with interactions, and shows it as a table."""

    if TYPE_CHECKING:
        max_interactions: int
        n_bins: int
        interpolate: bool

        def _figures(self, counts: NDArray[np.float64]) -> dict[str, Any]: ...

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
            Class labels, or for a regressor numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one customer's, are not separate evidence.

        Returns
        -------
        self
            The fitted model.
        """
        checks.check_integer(self, "max_interactions", 0, 500)
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        checks.check_flags(self, "interpolate")
        data, constraints = self._read_training(
            X, y, sample_weight, groups, self.n_bins
        )
        rules = constraints.term_rules(self.max_interactions)
        with tracked(self, "round", None, X, y, sample_weight) as progress:
            self._predictor_ = fit_scorecard(
                data, self.n_bins, self.interpolate, rules, progress
            )
            self._finish()
        self._check_directions(data, constraints.signs)
        return self

    def _finish(self) -> None:
        """Work out anything else that follows from the predictor."""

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
            and a log-odds for each, and no points. A regressor has `count`, the `mean`
            of y, and an `effect` on the scale of its link. `is_reversed` marks the
            terms whose effects run against their own rates, as correlated columns' can.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(300)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 200 for r in rows])
        >>> model.table().condition.tolist()
        ['always', 'months < 200', 'months >= 200', 'months is missing']
        """
        check_is_fitted(self)
        return self._table_of(card.head_of(self._predictor_))

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Return the rows of `table` again, with their counts and rates on other data.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            Class labels, or for a regressor numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.

        Returns
        -------
        pandas.DataFrame
            As from `table`.
        """
        data = self._read_labelled(X, y, sample_weight)
        return self._table_of(card.counted(card.head_of(self._predictor_), data))

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Name the terms on which each row lost the most points.

        Points are lost against the mean that the training rows got for the same term.
        With more than two classes, the reasons are the terms that add most to the
        predicted class's log-odds, and for a regressor to the prediction.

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
        texts = reasons.reason_texts(self._predictor_, values, sizes, top, unit)
        return explaining.reasons_frame(X, texts)

    @property
    def interactions_(self) -> pd.DataFrame:
        """The interactions' rows of `table`, the strongest first.

        `gain` is the log marginal likelihood that each adds, in nats.
        """
        table, terms = self.table(), card.head_of(self._predictor_).terms
        gains = np.array([term.gain for term in terms if term.position is None])
        rows = table.iloc[len(table) - len(gains) :].drop(columns="condition")
        sloped = rows.columns[rows.columns.str.fullmatch("low|high|.*_at_high")]
        return rows.drop(columns=sloped).assign(gain=gains).reset_index(drop=True)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the terms' standard deviations in training.

        An interaction's is shared equally among its columns.
        """
        check_is_fitted(self)
        return card.importances(self._predictor_)

    def _table_of(self, counted: AdditiveHead) -> pd.DataFrame:
        figures = self._figures(card.counts_of(counted))
        figures["is_reversed"] = card.reversed_rows(counted, is_classifier(self))
        return pd.DataFrame(card.describe(self._predictor_) | figures)

    def _term_names(self) -> list[str]:
        return card.term_names(self._predictor_)

    def _shown_table(self) -> pd.DataFrame:
        return self.table()
