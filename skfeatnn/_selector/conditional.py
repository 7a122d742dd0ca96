"""Greedy choice of columns by what they add to those already chosen."""

from __future__ import annotations

from functools import cache

import numpy as np

from skfeatnn._binning.information import contingency_of, entropy_of
from skfeatnn._input.values import Values
from skfeatnn._selector.chance import excess_gain
from skfeatnn._selector.choice import Choice
from skfeatnn._selector.scoring import SIGNIFICANCE, Score, coarse_bins
from skfeatnn._target.target import Target

# Tables have three columns and the class as their axes, so each axis must be short.
_MAX_BINS = 32
_MAX_CELLS = 2**31
# A partner is picked as the best of several columns, so tests that rely on it get a
# Bonferroni correction for about ten tries.
_PARTNER_SIGNIFICANCE = SIGNIFICANCE / 10


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > _MAX_CELLS:
        raise ValueError(
            f"conditional=True is limited to {_MAX_CELLS:,} cells of X. Narrow the "
            "table first with a selector that has conditional=False."
        )


def choose_conditionally(
    values: Values,
    target: Target,
    scores: list[Score],
    criterion: str,
    start: list[int],
    k: int | None,
) -> Choice:
    """Add columns to `start` until there are `k`, or else until none beats chance.

    A column's margin is the least that it adds to any one chosen column (Fleuret's
    CMIM), so copies get nothing. If it is more, the margin is instead the least that
    the column adds given its best partner and any one other chosen column. Each
    margin is as it was when the column was chosen or last considered.
    """
    bins = [
        coarse_bins(values, s.column, s.tested_cuts, target.evidence, _MAX_BINS)
        for s in scores
    ]
    sizes = [int(column.max()) + 1 for column in bins]
    split = [entropy_of(np.bincount(column, target.evidence)) for column in bins]

    @cache
    def adds(candidate: int, given: tuple[int, ...], significance: float) -> float:
        cells = np.zeros(values.n_rows, dtype=np.intp)
        for position in (*given, candidate):
            cells = cells * sizes[position] + bins[position]
        table = contingency_of(cells, target.strata, target.evidence)
        gain = excess_gain(table, sizes[candidate], significance)
        information = scores[candidate].information._replace(
            gain=gain, split_entropy=split[candidate]
        )
        return gain if np.isinf(gain) else information.score(criterion)

    def margin(candidate: int) -> float:
        beside = [adds(candidate, (one,), SIGNIFICANCE) for one in chosen]
        partner = chosen[int(np.argmax(beside))]
        with_partner = np.inf
        for other in [partner, *chosen]:
            given = tuple({partner, other})
            with_partner = min(
                with_partner, adds(candidate, given, _PARTNER_SIGNIFICANCE)
            )
            if with_partner <= min(beside):
                break
        return max(min(beside), with_partner)

    margins = np.array([score.margin(criterion) for score in scores])
    chosen = list(start) or [int(np.argmax(margins.round(12)))]
    while len(chosen) < (k or len(scores)):
        rest = np.setdiff1d(range(len(scores)), chosen)
        margins[rest] = [margin(candidate) for candidate in rest.tolist()]
        best = int(rest[np.argmax(margins[rest].round(12))])
        if k is None and margins[best] <= 0:
            break
        chosen.append(best)
    return Choice(chosen, margins)
