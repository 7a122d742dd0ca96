"""Which columns of an additive fit have evidence, and the rows that each gets."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from skfeatnn._additive.merging import Merged, RowLimits
from skfeatnn._additive.model import Fitted, column_parts_of
from skfeatnn._additive.shapes import ColumnFit
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.bins import Bins
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import Row

# Dropping a column that gains this much for each unit of curvature costs under 0.0005
# of mean log loss. Past this many nats a column stays anyway.
_NEGLIGIBLE, _DECISIVE = 2e-3, 2.0


class MergedColumn(NamedTuple):
    """A column of a fit, with its merged bins. If they are given, none is merged."""

    fit: ColumnFit
    merged: Merged
    is_given: bool


def column_rows(
    fitted: Fitted, max_rows: int, rules: TermRules
) -> dict[int, list[Row]]:
    return {
        fit.column.position: fit.rows(merged, max_rows, is_given)
        for fit, merged, is_given in evident_columns(
            fitted.fit, rules, lambda _: RowLimits(max_rows)
        )
    }


def merged_columns(
    fit: AdditiveFit, rules: TermRules, limits: Callable[[Bins], RowLimits]
) -> list[MergedColumn]:
    by_part = islice(fit.derivatives_by_part(), len(column_parts_of(fit)))
    mean_score = fit.weights @ fit.scores / fit.weights.sum()
    columns = [ColumnFit(fit, *each, mean_score) for each in enumerate(by_part)]
    _count_stand_ins(fit, columns, fit.derivatives()[1])
    is_given = [each.column.position in rules.cuts for each in columns]
    return [
        MergedColumn(column, column.merged(limits(column.bins), given), given)
        for column, given in zip(columns, is_given, strict=True)
    ]


def evident_columns(
    fit: AdditiveFit, rules: TermRules, limits: Callable[[Bins], RowLimits]
) -> list[MergedColumn]:
    """Drop the columns that have no evidence, refit the rest, and merge their bins."""
    columns = merged_columns(fit, rules, limits)
    negligible = min(_NEGLIGIBLE * fit.derivatives()[1].sum(), _DECISIVE)
    mark = negligible - _log_odds_of_mattering(columns)
    while weak := {i for i, each in enumerate(columns) if _evidence(each) < mark}:
        fit.keep_parts([i for i in range(len(fit.design.parts)) if i not in weak])
        fit.solve()
        columns = merged_columns(fit, rules, limits)
    return columns


def _count_stand_ins(
    fit: AdditiveFit, columns: list[ColumnFit], curvatures: Floats
) -> None:
    """Columns that share one signal each look needless, but may not all be dropped."""
    design, doubts = fit.design, np.zeros(len(fit.design.parts))
    doubts[: len(columns)] = [expit(_DECISIVE - c.smooth_evidence[0]) for c in columns]
    together = design.scores(fit.parameters * doubts[design.part_of, None])
    together -= np.average(together, axis=0, weights=curvatures + 1e-300)
    overlaps = (fit.parameters * design.sums(curvatures * together)).sum(axis=1)
    gains = np.bincount(design.part_of, overlaps, len(doubts)) / fit.design_effects / 2
    for column, gain in zip(columns, gains, strict=False):
        column.count_stand_ins(gain)


def _log_odds_of_mattering(columns: list[MergedColumn]) -> float:
    """Estimate by EM, from all columns, the prior odds that one has an effect."""
    evidence = np.array(
        [max(merged.evidence, *fit.smooth_evidence) for fit, merged, _ in columns]
    )
    log_odds = 0.0
    for _ in range(20):
        log_odds = logit((expit(evidence + log_odds).sum() + 0.5) / (len(evidence) + 1))
    return log_odds


def _evidence(merged_column: MergedColumn) -> float:
    """Return the evidence for a column's ordinary values, or else for a state."""
    column, merged, is_given = merged_column
    if is_given:
        return np.inf
    varies = column.is_sloped or len(merged.effects) > 1
    of_values = merged.evidence if varies else -np.inf
    of_states = column.smooth_evidence[1:].max(initial=0)
    return max(of_values, of_states if of_states > 0.5 else -np.inf)
