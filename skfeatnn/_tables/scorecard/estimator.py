"""What the classifying and the regressing scorecard share."""

from __future__ import annotations

from dataclasses import replace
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
from skfeatnn._input.caller import warn
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._tables.scorecard import card
from skfeatnn._tables.scorecard.editing import (
    EditedTable,
    broken_directions,
    with_effects,
)
from skfeatnn._tables.scorecard.exporting import ExportingScorecard
from skfeatnn._tables.scorecard.freezing import settings_of, with_positions
from skfeatnn._tables.scorecard.short_card import CardSize, fit_short_card
from skfeatnn._tables.scorecard.table import (
    full_conditions,
    offset_rows,
    reversed_rows,
    row_errors,
    row_names,
)
from skfeatnn._tables.scorecard.training import fit_fixed_card, fit_scorecard


class Scorecard(ExportingScorecard):
    """Fits an additive model with interactions, and shows it as a table."""

    if TYPE_CHECKING:
        max_interactions: int
        n_bins: int
        interpolate: bool
        max_features: int | None
        max_bins: int | None
        min_bin_size: float | None
        fixed_rows: bool

        def _edited_effects(self, table: EditedTable) -> Floats:
            """Return the raw effects, of shape (n_rows, 2, n_scores)."""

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
        checks.check_integer(self, "max_features", 1, also=[None])
        checks.check_integer(self, "max_bins", 2, also=[None])
        checks.check_real(self, "min_bin_size", 0, 0.5, closed="both", also=[None])
        checks.check_flags(self, "interpolate", "fixed_rows")
        size = CardSize(self.max_features, self.max_bins, self.min_bin_size)
        data, constraints = self._read_training(
            X,
            y,
            sample_weight,
            groups,
            n_bins=self.n_bins,
            fixed_rows=self.fixed_rows,
            follows_rates=any(size),
        )
        rules = constraints.term_rules(self.max_interactions)
        with tracked(self, "round", None, X, y, sample_weight) as progress:
            if self.fixed_rows:
                progress.begin()
                predictor = fit_fixed_card(data, self.interpolate, rules)
                progress.end()
            elif any(size):
                predictor = fit_short_card(
                    data, self.n_bins, self.interpolate, rules, size, progress
                )
            else:
                predictor = fit_scorecard(
                    data, self.n_bins, self.interpolate, rules, progress
                )
            self._keep(predictor)
        self._finish(data, constraints, predictor.scores(data.values), X, sample_weight)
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
            and a log-odds for each, and no points. A regressor has `count`, the `mean`
            of y, and an `effect` on the scale of its link. `is_reversed` marks the
            terms whose effects run against their own rates, as correlated columns' can.
            `std_error` is that of `log_odds` or `effect`, with the rows taken as given.
            Under a log link or with an exposure, a regressor adds each row's
            `exposure`, its `observed` and `expected` totals, and under a log link its
            `multiplier`. A `condition` has at most 160 characters, and `full_condition`
            is whole.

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
        data, _ = self._read_labelled(X, y, sample_weight)
        predictor, target = self._predictor_, data.target
        head, scores = card.head_of(predictor), predictor.fitted_scores(data.values)
        rates = predictor.loss.inverse_link(target.with_offset(scores))
        return self._table_of(
            card.counted(head, target, head.partitions.places(data.values), rates)
        )

    def get_bins(self) -> dict[str, Any]:
        """Return settings under which a refit has exactly the rows of `table`.

        Returns
        -------
        dict
            For ``set_params``: `fixed_rows`, `cuts`, `initial_features`, and what else
            the rows depend on. They are plain values, which you can edit.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(300)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 200 for r in rows])
        >>> model.get_bins()["cuts"]
        {'months': [200]}
        """
        check_is_fitted(self)
        head = card.head_of(self._predictor_)
        bins = settings_of(head) | {"monotonic_cst": dict(self.monotonic_cst_) or None}
        if hasattr(self, "feature_names_in_"):
            return bins
        return with_positions(bins, self._schema_.names)

    def with_points(self, table: Any) -> Self:
        """Return a copy that scores by an edited `table`.

        Its probabilities follow the whole points exactly. A regressor reads `effect`,
        and a model of more than two classes each class's log-odds.

        Parameters
        ----------
        table : data frame or list of dicts
            Each row of `table` once, in any order, with its `feature`, `condition` and
            `points`. Other columns are not read.

        Returns
        -------
        estimator
            A new model, whose reasons and exports follow the edit too.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(300)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 200 for r in rows])
        >>> table = model.table().assign(points=[600, 20, -40, 0])
        >>> model.with_points(table).points([{"months": 12}, {"months": 240}])
        array([620, 560])
        """
        ends = self._edited_effects(EditedTable(table, self.table()))
        head = with_effects(
            card.head_of(self._predictor_), ends[: len(self._fitted_rows())]
        )
        head = head if is_classifier(self) else card.with_expected(head, np.nan)
        names = self._schema_.names
        signs = {names.index(name): sign for name, sign in self.monotonic_cst_.items()}
        if broken := broken_directions(head, signs):
            warn(f"The edited table runs against `monotonic_cst` in {broken}.")
        model = self._changed("Edited by hand")
        model.monotonic_cst_ = {
            n: s for n, s in self.monotonic_cst_.items() if n not in broken
        }
        model._keep(replace(self._predictor_, head=head))
        return model

    @property
    def interactions_(self) -> pd.DataFrame:
        """The interactions' rows of `table`, the strongest first.

        `gain` is the log marginal likelihood that each adds, in nats.
        """
        table, terms = self._fitted_rows(), card.head_of(self._predictor_).terms
        gains = np.array([term.gain for term in terms if term.position is None])
        rows = table.iloc[len(table) - len(gains) :].drop(
            columns=["condition", "full_condition"]
        )
        sloped = rows.columns[rows.columns.str.fullmatch("low|high|.*_at_high")]
        rows = rows.drop(columns=sloped).assign(gain=gains)
        return rows.iloc[np.argsort(-gains.round(6), kind="stable")].reset_index(
            drop=True
        )

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the terms' standard deviations in training.

        An interaction's is shared equally among its columns.
        """
        check_is_fitted(self)
        return card.importances(self._predictor_)

    def _table_of(self, counted: AdditiveHead) -> pd.DataFrame:
        figures = self._figures(card.counts_of(counted))
        if len(counted.intercept) == 1:
            figures["std_error"] = row_errors(counted)
        figures["is_reversed"] = reversed_rows(counted)
        figures["full_condition"] = full_conditions(counted)
        table = pd.DataFrame(row_names(self._predictor_) | figures)
        if not self._predictor_.offsets.columns:
            return table
        given = offset_rows(self._predictor_, getattr(self, "_points_", None))
        rows = pd.DataFrame(given).assign(count=table["count"][0])
        return pd.concat([table, rows], ignore_index=True)

    def _fitted_rows(self) -> pd.DataFrame:
        """Return `table`, without the lines of the offset and the exposure."""
        return self.table()[: len(card.counts_of(card.head_of(self._predictor_)))]

    def _term_names(self) -> list[str]:
        return card.term_names(self._predictor_)

    def _shown_table(self) -> pd.DataFrame:
        return self.table().drop(columns="full_condition")

    def _card(self) -> tuple[str, pd.DataFrame]:
        table = self.table()
        # A document that is signed lists every level.
        is_cut = ~table.condition.str.fullmatch("all others(, or missing)?")
        table["condition"] = table.condition.mask(is_cut, table.pop("full_condition"))
        table["feature"] = table.feature.mask(
            table.feature.isin(self.interactions_.feature), "interaction"
        )
        return "The card", table

    def _breakdown(self) -> Breakdown:
        return card.breakdown_of(self._predictor_, has_points=False)
