"""Greedy choice of columns by what they add to those already chosen."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.selection.chance import excess_gain
from skfeatnn._algorithms.selection.scoring import SIGNIFICANCE, Score, level_bins
from skfeatnn._vocabulary import cuts as cutting
from skfeatnn._vocabulary.columns import fit_column
from skfeatnn._vocabulary.information import entropy_of
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.table import Table

# Tables have three columns and the class as their axes, so each axis must be short.
_MAX_BINS = 32
_MAX_CELLS = 2**31


def choose_conditionally(
    table: Table,
    labels: Labels,
    scores: list[Score],
    criterion: str,
    start: list[int],
    k: int | None,
) -> tuple[list[int], NDArray[np.float64]]:
    """Add columns to `start` until there are `k`, or else until none beats chance.

    A column's margin is the least that it adds to any one chosen column (Fleuret's
    CMIM), so copies get nothing. Its best partner among the chosen may vouch for it
    instead, if the pair still adds something to each other chosen column. Return
    the choice, and each column's margin when it was chosen or last considered.
    """
    if table.n_rows * table.n_columns > _MAX_CELLS:
        raise ValueError(
            f"conditional=True is limited to {_MAX_CELLS:,} cells of X. Narrow the "
            "table first with a selector that has conditional=False."
        )
    bins = [_coarse_bins(table, score, labels) for score in scores]
    sizes = [int(column.max()) + 1 for column in bins]
    split = [entropy_of(np.bincount(column, labels.weights)) for column in bins]

    @cache
    def adds(candidate: int, given: tuple[int, ...], level: float) -> float:
        cells = np.zeros(table.n_rows, dtype=np.intp)
        for position in (*given, candidate):
            cells = cells * sizes[position] + bins[position]
        shape = (-1, sizes[candidate], labels.n_classes)
        n_cells = np.prod([sizes[p] for p in given], dtype=int) * shape[1] * shape[2]
        counts = np.bincount(cells * shape[2] + labels.y, labels.weights, n_cells)
        gain = excess_gain(counts.reshape(shape), level)
        information = scores[candidate].information._replace(
            gain=gain, split_entropy=split[candidate]
        )
        return gain if np.isinf(gain) else information.score(criterion)

    def margin(candidate: int) -> float:
        beside = [adds(candidate, (one,), SIGNIFICANCE) for one in chosen]
        partner = chosen[int(np.argmax(beside))]
        vouched = np.inf
        for other in [partner, *chosen]:
            given = tuple({partner, other})
            # A partner is the best of several, so its word is held to a higher bar.
            vouched = min(vouched, adds(candidate, given, SIGNIFICANCE / 10))
            if vouched <= min(beside):
                break
        return max(min(beside), vouched)

    margins = np.array([score.margin(criterion) for score in scores])
    chosen = list(start) or [int(np.argmax(margins.round(12)))]
    while len(chosen) < (k or len(scores)):
        rest = np.setdiff1d(range(len(scores)), chosen)
        margins[rest] = [margin(candidate) for candidate in rest.tolist()]
        best = int(rest[np.argmax(margins[rest].round(12))])
        if k is None and margins[best] <= 0:
            break
        chosen.append(best)
    return chosen, margins


def _coarse_bins(table: Table, score: Score, labels: Labels) -> NDArray[np.uint8]:
    position = score.column.position
    column, values = fit_column(
        table.column(position),
        position,
        labels.weights,
        is_categorical=score.column.has_levels,
    )
    cuts = score.cuts
    if column.is_quantity and not len(cuts):
        # A quantity that says nothing alone has no cuts yet.
        distribution = cutting.distribution_of(values, labels.weights)
        cuts = cutting.quantile_cuts(distribution, 4, column.kind)
    is_cut = column.is_quantity or len(cuts) > 0
    bins = cutting.bin_indices(values, cuts) if is_cut else level_bins(values)
    commonest_first = np.argsort(-np.bincount(bins, labels.weights), kind="stable")
    ranks = np.argsort(commonest_first)
    return np.minimum(ranks, _MAX_BINS - 1).astype(np.uint8)[bins]
