"""The orders in which trees see a column's bins, so that any split is a threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import parting_cuts
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Floats
from skfeatnn._model.forest import NEVER, View

_N_BINS = 64
# This many levels also get a test each. Past the second number, a level's mean would
# give its own rows' targets away, so each row gets the mean of the other folds.
_FEW_LEVELS, _MANY_LEVELS, _N_FOLDS = 4, 16, 5
# The overall mean counts for this many cases in a level's. With no more, a level or a
# state has no test of its own.
_SMOOTHING = 3.0
# Levels are ordered for this many of the classes.
_MAX_TARGETS = 3


class Viewed(NamedTuple):
    """A view, each row's rank in it, and whether the ranks rise with the column."""

    view: View
    ranks: NDArray[np.uint8]
    is_rising: bool = False


def plain_views(table: BinnedTable, position: int) -> Iterator[Viewed]:
    """Yield a column's views that owe nothing to the target."""
    binned = table.columns[position]
    column, seen = binned.column, binned.histogram
    if column.kind == "empty":
        return
    cuts = binned.cuts
    if column.kind != "unordered":
        cuts = parting_cuts(binned.merged(_N_BINS, tails=True, jumps=True), seen.values)
        cuts = cuts[:: -(-len(cuts) // (NEVER - 1)) or 1]
    bins = Bins(column, cuts)
    of_row = table.merged_bins(bins)

    def viewed(ranks: NDArray[Any], is_rising: bool = False) -> Viewed:
        view = View(column, cuts, ranks.astype(np.uint8))
        return Viewed(view, view.ranks.take(of_row), is_rising)

    places = np.arange(len(bins))
    counts = np.bincount(of_row, table.target.evidence, len(bins)).astype(float)
    filled = np.flatnonzero(counts > _SMOOTHING)
    if column.kind == "unordered":
        if np.count_nonzero(counts) <= _FEW_LEVELS:
            yield from (viewed(places == b) for b in filled[int(len(filled) <= 2) :])
        else:
            yield viewed(_ranks_of(counts, _edges(counts, counts)))
        return
    # A gap or special code lies with the median, until its own test parts them.
    if len(cuts):
        middle = bins.of_one(column.median)
        yield viewed(np.where(places < bins.n_ordinary, places, middle), is_rising=True)
    yield from (viewed(places == b) for b in filled[filled >= bins.n_ordinary])


def views_by_mean(
    table: BinnedTable, position: int, weights: Floats, rng: np.random.Generator
) -> Iterator[Viewed]:
    """Yield an unordered column's levels in the order of their mean target."""
    binned, target = table.columns[position], table.target
    if binned.column.kind != "unordered":
        return
    level, n_bins = table.bins(position), len(binned)
    sizes = np.bincount(level, weights, n_bins).astype(float)
    if (n_filled := np.count_nonzero(sizes)) <= _FEW_LEVELS - 1:
        return
    # A group shares a fold, or its rows would give each other's targets away.
    units = np.arange(target.n_rows) if target.groups is None else target.groups
    cell = level * _N_FOLDS + rng.integers(_N_FOLDS, size=units.max() + 1)[units]
    for y in target.variables()[:_MAX_TARGETS]:
        excess = weights * (y - weights @ y / weights.sum())
        sums, counts = (
            np.bincount(cell, each, n_bins * _N_FOLDS).reshape(-1, _N_FOLDS)
            for each in (excess, weights)
        )
        means = sums.sum(axis=1) / (sizes + _SMOOTHING)
        edges = _edges(means, sizes)
        view = View(binned.column, binned.cuts, _ranks_of(means, edges))
        ranks = view.ranks.take(level)
        if n_filled > _MANY_LEVELS:
            others = (sums.sum(axis=1)[:, None] - sums) / (
                sizes[:, None] - counts + _SMOOTHING
            )
            ranks = np.where(
                weights > 0, _ranks_of(others.ravel(), edges).take(cell), ranks
            )
        yield Viewed(view, ranks)


def _edges(keys: Floats, weights: Floats) -> Floats:
    """Return thresholds that part some bins' keys into ranks of about equal weight."""
    distinct, totals, _ = histogram_of(
        keys[weights > 0].round(12), weights[weights > 0]
    )
    starts = quantile_boundaries(totals, _N_BINS)
    return (distinct[starts - 1] + distinct[starts]) / 2


def _ranks_of(keys: Floats, edges: Floats) -> NDArray[np.uint8]:
    return np.searchsorted(edges, keys).astype(np.uint8)
