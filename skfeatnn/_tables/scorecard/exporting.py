"""A scorecard's exports that carry its reasons."""

from __future__ import annotations

from collections.abc import Sequence

from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._export.pmml import to_pmml
from skfeatnn._export.reasons import ReasonPlan
from skfeatnn._export.sql_query import scoring_query
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.explaining import check_top
from skfeatnn._tables.life_cycle import ReportingModel
from skfeatnn._tables.reports.reasons import AGAINST, read_codes, references, resolution


class ExportingScorecard(ReportingModel):
    """Writes a card of one score as a whole query, or as PMML."""

    def to_sql_query(
        self,
        table: str | Sequence[str],
        dialect: str | None = None,
        top: int = 4,
        *,
        against: str = "mean",
    ) -> str:
        """Return one SELECT that scores a table, with reasons. See :doc:`deployment`.

        Parameters
        ----------
        table : str or sequence of str
            The table's name. Dots part it, as in "risk.loans", unless the parts are
            given.
        dialect : str, optional
            One of sqlglot's, such as "postgres", which needs the `sql` extra.
        top : int, default=4
            How many reasons to give.
        against : {"mean", "best"}, default="mean"
            As in `reason_table`.

        Returns
        -------
        str
            It gives the table's columns, `points`, the event's `probability`, and the
            codes `reason_1` and so on. A regressor has `prediction` for those two.

        Examples
        --------
        >>> import sqlite3
        >>> import pandas as pd
        >>> from skfeatnn import ScorecardClassifier
        >>> loans = pd.DataFrame({"months": range(300)})
        >>> model = ScorecardClassifier().fit(loans, loans.months >= 200)
        >>> database = sqlite3.connect(":memory:")
        >>> _ = loans.to_sql("loans", database)
        >>> pd.read_sql(model.to_sql_query("loans"), database).reason_1[299]
        'months'
        >>> database.close()
        """
        points, plan = self._reason_plan(top, against)
        return scoring_query(self._predictor_, points, plan, table, dialect)

    def to_pmml(self, top: int = 4, *, against: str = "mean") -> str:
        """Return the card as a PMML 4.4 `Scorecard`. See :doc:`deployment`.

        Parameters
        ----------
        top : int, default=4
            How many reasons to give.
        against : {"mean", "best"}, default="mean"
            As in `reason_table`.

        Returns
        -------
        str
            XML. Its outputs are `points`, the event's `probability`, and `reason_1` and
            so on. A regressor has its raw `score` and its `prediction` for those two.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months} for months in range(300)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 200 for r in rows])
        >>> '<Characteristic name="months"' in model.to_pmml()
        True
        """
        points, plan = self._reason_plan(top, against)
        return to_pmml(self._predictor_, points, plan)

    def _in_points(self) -> tuple[Predictor | None, float]:
        """Return the model in points, if it needs any, and the points for a unit."""
        return None, 1.0

    def _reason_plan(
        self, top: int, against: str
    ) -> tuple[Predictor | None, ReasonPlan]:
        check_is_fitted(self)
        check_top(top)
        checks.check_argument(against, "against", AGAINST)
        (points, factor), breakdown = self._in_points(), self._breakdown()
        names = [profile.name for profile in breakdown.profiles]
        sign = -1 if points else 1
        return points, ReasonPlan(
            names,
            read_codes(self.reason_codes, names, self._schema_),
            references(breakdown, sign, against).ravel().tolist(),
            sign,
            resolution(breakdown),
            int(top),
            factor,
        )
