"""Which columns of an additive fit have evidence, and the rows that each gets."""

from __future__ import annotations

from itertools import islice

import numpy as np
from scipy.special import expit, logit

from skfeatnn._additive.merging import Merged
from skfeatnn._additive.model import Fitted
from skfeatnn._additive.shapes import ColumnFit
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import Row

# Dropping a column that gains this much for each unit of curvature costs under 0.0005
# of mean log loss. Past this many nats a column stays anyway.
_NEGLIGIBLE, _DECISIVE = 2e-3, 2.0


def column_rows(
    fitted: Fitted, max_rows: int, rules: TermRules
) -> dict[int, list[Row]]:
    """Drop the columns that have no evidence, refit the rest, and merge their bins."""
    fit, codes, mark = fitted.fit, fitted.codes, None
    while True:
        columns = [
            ColumnFit(fit, index, derivatives)
            for index, derivatives in enumerate(
                islice(fit.derivatives_by_part(), len(codes))
            )
        ]
        curvatures = fit.derivatives()[1]
        _count_stand_ins(fit, columns, curvatures)
        is_given = [code.column.position in rules.cuts for code in codes]
        merged = [c.merged(max_rows, g) for c, g in zip(columns, is_given, strict=True)]
        evidence = np.array(
            [_evidence(*pair) for pair in zip(columns, merged, strict=True)]
        )
        if mark is None:
            negligible = min(_NEGLIGIBLE * curvatures.sum(), _DECISIVE)
            mark = negligible - _log_odds_of_mattering(columns, merged)
        is_weak = (evidence < mark) & ~np.array(is_given, dtype=bool)
        if not is_weak.any():
            return {
                column.column.position: column.rows(shape, max_rows, keeps_bins)
                for column, shape, keeps_bins in zip(
                    columns, merged, is_given, strict=True
                )
            }
        kept = np.flatnonzero(~is_weak).tolist()
        fit.keep_parts([*kept, *range(len(codes), len(fit.design.parts))])
        codes = [codes[index] for index in kept]
        fit.solve()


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


def _log_odds_of_mattering(columns: list[ColumnFit], merged: list[Merged]) -> float:
    """Estimate by EM, from all columns, the prior odds that one has an effect."""
    pairs = zip(columns, merged, strict=True)
    evidence = np.array(
        [max(shape.evidence, *column.smooth_evidence) for column, shape in pairs]
    )
    log_odds = 0.0
    for _ in range(20):
        log_odds = logit((expit(evidence + log_odds).sum() + 0.5) / (len(evidence) + 1))
    return log_odds


def _evidence(column: ColumnFit, merged: Merged) -> float:
    """Return the evidence for a column's ordinary values, or else for a state."""
    varies = column.is_sloped or len(merged.effects) > 1
    of_values = merged.evidence if varies else -np.inf
    of_states = column.smooth_evidence[1:].max(initial=0)
    return max(of_values, of_states if of_states > 0.5 else -np.inf)
