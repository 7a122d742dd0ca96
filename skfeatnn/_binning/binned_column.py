"""One column's fine bins, and the coarser ones that merging them gives."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import MAX_BINS, fixed_cuts, for_either_precision
from skfeatnn._binning.histogram import Histogram, histogram_of
from skfeatnn._binning.mdl import mdl_boundaries
from skfeatnn._binning.rounding import cuts_below, half_span, roundest
from skfeatnn._input.columns import Column
from skfeatnn._input.pooling import level_totals
from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Compact, Floats


@dataclass(frozen=True, eq=False)
class BinnedColumn(Bins):
    """Fine bins, with the `histogram` of the ordinary values or of the levels.

    Each cut has a number of decimal `places`. `is_jump` marks those where the MDL rule
    says that the target changes, and `is_wide` those across a stretch with no values.
    Cuts that are fixed, such as the user's, are never merged.
    """

    histogram: Histogram
    is_fixed: bool = True
    places: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    is_jump: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    is_wide: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))

    @property
    def is_bit(self) -> bool:
        is_zero_one = self.column.kind == "number" and self.histogram.is_zero_one
        return self.column.kind == "boolean" or (is_zero_one and not self.is_fixed)

    def commonest_levels(self, n_levels: int) -> list[int]:
        """Return the bins of the commonest levels, or groups of levels."""
        totals = np.bincount(
            self.of_level[:-1], self.histogram.weights, self.n_ordinary
        )
        return np.argsort(-totals[:-1], kind="stable")[:n_levels].tolist()

    def cut_at(self, cuts: Floats) -> BinnedColumn:
        """Return the column with fixed cuts, or with its levels in groups."""
        return BinnedColumn(self.column, cuts, self.histogram)

    def merged(self, n_bins: int, tails: bool = False, jumps: bool = False) -> Floats:
        """Return round cuts near the quantiles, with more in the tails or at jumps."""
        values, weights, _ = self.histogram
        if self.is_fixed or len(values) <= n_bins:
            return self.cuts
        ranks = quantile_boundaries(weights, n_bins)
        if tails:
            ranks = np.union1d(ranks, _tail_boundaries(weights, n_bins))
        below = np.append(0, np.cumsum(weights))
        # Each boundary may move a little under half a bin, to the roundest cut there.
        sizes = np.diff(below[np.concatenate([[0], ranks, [len(values)]])])
        reach = 0.45 * np.minimum(sizes[:-1], sizes[1:])[:, None]
        moves = np.abs(below[np.searchsorted(values, self.cuts)] - below[ranks, None])
        costs = np.where(moves <= reach, self.places, self.places.max() + 1)
        is_kept = (self.is_jump & jumps) | (self.is_wide & tails)
        is_kept[(costs + moves / below[-1]).round(9).argmin(axis=1)] = True
        return self.cuts[is_kept]

    def roundest_between(self, lower_bin: int, upper_bin: int) -> float:
        """Return the roundest of the cuts that part two bins."""
        return float(self.cuts[lower_bin + self.places[lower_bin:upper_bin].argmin()])


def bin_column(
    column: Column, compact: Compact, given: Floats | None, n_bins: int
) -> BinnedColumn:
    """Cut at the roundest number in each of `n_bins` quantiles, and at each jump."""
    numbers, weights, strata = compact
    if column.kind in ("unordered", "empty"):
        totals = level_totals(column, numbers, weights)
        codes = np.arange(len(totals), dtype=float)
        by_level = BinnedColumn(column, np.empty(0), Histogram(codes, totals))
        return by_level if given is None else by_level.cut_at(given)
    numbers = column.ordinary(numbers)
    histogram = histogram_of(numbers, weights)
    if (fixed := fixed_cuts(column, given)) is not None:
        return BinnedColumn(column, fixed, histogram)
    values, ranks = histogram.values, np.arange(1, len(histogram.values))
    jumps = wide = ranks[:0]
    if len(values) > 2:
        cells = histogram_of(numbers, weights, strata).cells
        assert cells is not None
        jumps = mdl_boundaries(cells, MAX_BINS)
        wide = ranks[np.diff(values / 2) > half_span(values)]
    if len(values) > n_bins:
        ends = np.unique(
            values[[0, *quantile_boundaries(histogram.weights, n_bins), -1]]
        )
        inside = roundest(ends[:-1], ends[1:], column.kind).cuts
        ranks = np.searchsorted(values, inside).clip(1, len(values) - 1)
        ranks = np.unique(np.concatenate([ranks, jumps, wide]))
    cuts, places = cuts_below(values, ranks, column.kind)
    is_jump, is_wide = np.isin(ranks, jumps), np.isin(ranks, wide)
    cuts = for_either_precision(cuts, values)
    return BinnedColumn(column, cuts, histogram, False, places, is_jump, is_wide)


def _tail_boundaries(weights: Floats, n_bins: int) -> NDArray[np.intp]:
    """Halve each outer bin twice, as the riskiest rows often lie there."""
    # One common value at an end does not stand for the whole tail.
    weights = weights.clip(max=weights.sum() / n_bins / 8)
    shares = np.cumsum(weights) / weights.sum()
    tails = np.array([0.25, 0.5]) / n_bins
    ranks = np.searchsorted(shares, np.append(tails, 1 - tails)) + 1
    return ranks[ranks < len(shares)]
