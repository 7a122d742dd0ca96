"""How a model's predictions compare with what happened, overall and by group."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.formatting import text_value
from skfeatnn._input.levels import plain
from skfeatnn._input.raw import RawColumn
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats
from skfeatnn._target.ranking import largest_gap, normalised_gini

MAX_GROUPS = 200


class Outcomes(NamedTuple):
    """What happened and what was predicted, both of shape (n_rows, n_outputs).

    Two classes have one output, for the event. A case is approved below `threshold`.
    """

    observed: Floats
    predicted: Floats
    weights: Floats
    has_classes: bool
    threshold: float | None

    def take(self, rows: NDArray[np.intp]) -> Outcomes:
        return self._replace(
            observed=self.observed[rows],
            predicted=self.predicted[rows],
            weights=self.weights[rows],
        )

    def ranked(self) -> tuple[Floats, Floats, Floats]:
        """Return a target, a score and weights. Of many classes, take the likeliest."""
        at = np.arange(len(self.weights)), self.predicted.argmax(axis=1)
        return self.observed[at], self.predicted[at], self.weights


def measures(outcomes: Outcomes) -> dict[str, float]:
    """Return the figures of discrimination, calibration and decisions, by title."""
    y, score, weights = outcomes.ranked()

    def mean(amounts: Any, among: Any = 1) -> float:
        return float((weights * among) @ amounts / ((weights * among).sum() or np.nan))

    found = {"Count": float(weights.sum())}
    if not outcomes.has_classes:
        return found | {
            "Observed mean": mean(y),
            "Predicted mean": mean(score),
            "Gini": normalised_gini(y, score, weights),
            "Mean absolute error": mean(np.abs(y - score)),
            "Root mean squared error": math.sqrt(mean((y - score) ** 2)),
        }
    if outcomes.threshold is None:
        pairs = zip(outcomes.observed.T, outcomes.predicted.T, strict=True)
        ginis = pd.Series([normalised_gini(*pair, weights) for pair in pairs])
        return found | {
            "Accuracy": mean(y),
            "Predicted accuracy": mean(score),
            "Mean AUC": (ginis.mean() + 1) / 2,
            "Log loss": -mean(
                np.log((outcomes.observed * outcomes.predicted).sum(axis=1).clip(1e-15))
            ),
        }
    gini, is_approved = normalised_gini(y, score, weights), score < outcomes.threshold
    return found | {
        "Event rate": mean(y),
        "Predicted rate": mean(score),
        "AUC": (gini + 1) / 2,
        "Gini": gini,
        "KS": largest_gap(y, score, weights),
        "Log loss": -mean(np.log(np.where(y, score, 1 - score).clip(1e-15))),
        "Approved": mean(is_approved),
        "Non-events declined": mean(~is_approved, 1 - y),
        "Events approved": mean(is_approved, y),
    }


def measures_by(outcomes: Outcomes, groups: RawColumn) -> pd.DataFrame:
    """Return `measures` for each value of a column, in order, and for its gaps."""
    codes, distinct = groups.factorized
    if len(distinct) > MAX_GROUPS:
        raise ValueError(
            f"`by` has {len(distinct):,} values, and the limit is {MAX_GROUPS}. Put "
            "them in bands, such as months."
        )
    keys = [str(v) if groups.content == "mixed" else v for v in distinct]
    order = (
        range(len(keys))
        if groups.is_declared
        else sorted(range(len(keys)), key=keys.__getitem__)
    )
    names = [
        *(
            text_value(v)
            if groups.content == "datetime" and not isinstance(v, pd.Period)
            else str(plain(v))
            for v in distinct
        ),
        "(missing)",
    ]
    present = [*order, *[-1] * bool((codes < 0).any())]
    rows = [measures(outcomes.take(np.flatnonzero(codes == code))) for code in present]
    return pd.DataFrame(rows, [names[code] for code in present])


def split_off(X: Any, by: Any, fitted_names: Sequence[str]) -> tuple[Any, Table | None]:
    """Return X as it was fitted, and what to split by as a table of one column."""
    if by is None:
        return X, None
    table = Table(X)
    if not isinstance(by, str):
        series = nw.from_native(by, series_only=True, pass_through=True)
        name = str(getattr(by, "name", None) or "group")
        frame = (
            series.alias(name).to_frame().to_native()
            if isinstance(series, nw.Series)
            else pd.DataFrame({name: by})
        )
        if len(frame) != table.n_rows:
            raise ValueError(
                f"`by` has {len(frame)} values, but X has {table.n_rows} rows."
            )
        return X, Table(frame)
    if by not in table.names:
        raise ValueError(
            f"`by` names {by!r}, which X lacks. Give a column, or its values."
        )
    position = table.names.index(by)
    if by not in fitted_names and table.is_frame:
        X = table.select([p for p in range(table.n_columns) if p != position]).native
    elif by not in fitted_names:
        X = [{name: value for name, value in row.items() if name != by} for row in X]
    return X, table.select([position])
