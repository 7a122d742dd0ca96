"""Where to cut a column into bins. A value on a cut belongs to the bin above."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.histogram import Histogram
from skfeatnn._binning.mdl import mdl_boundaries
from skfeatnn._binning.rounding import cuts_below, midpoints, roundest
from skfeatnn._input.columns import Column
from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.singles import twin_of
from skfeatnn._input.values import Floats

Cuts = dict[int, NDArray[np.float64]]
MAX_BINS = 1024
# An ordered column with more levels than this is cut like a quantity.
MAX_ORDERED_LEVELS = 256
STRATEGIES = ("quantile", "uniform", "mdl")


class Binning(NamedTuple):
    """One of the textbook `STRATEGIES`, which the user's `cuts` override."""

    strategy: str = "quantile"
    n_bins: int = 8
    cuts: Floats | None = None

    @property
    def is_supervised(self) -> bool:
        return self.cuts is None and self.strategy == "mdl"


def choose_cuts(column: Column, histogram: Histogram, binning: Binning) -> Floats:
    """Return rising cuts. A supervised strategy needs the histogram's classes."""
    strategy, n_bins, given = binning
    if (fixed := fixed_cuts(column, given)) is not None:
        return fixed
    values, kind = histogram.values, column.kind
    if strategy == "uniform":
        return for_either_precision(_uniform_cuts(values, n_bins, kind), values)
    if strategy == "quantile":
        ranks = quantile_boundaries(histogram.weights, n_bins)
        return for_either_precision(cuts_below(values, ranks, kind).cuts, values)
    assert histogram.cells is not None
    ranks = mdl_boundaries(histogram.cells, MAX_BINS)
    return for_either_precision(
        midpoints(values[ranks - 1], values[ranks], kind), values
    )


def for_either_precision(cuts: Floats, seen: Floats) -> Floats:
    """Lower each cut to its twin in single precision, unless a value is between."""
    with np.errstate(over="ignore"):
        is_above_twin = cuts.astype(np.float32) < cuts
    lowered = cuts.copy()
    lowered[is_above_twin] = [*map(twin_of, cuts[is_above_twin].tolist())]
    return np.where(
        np.searchsorted(seen, lowered) == np.searchsorted(seen, cuts), lowered, cuts
    )


def fixed_cuts(column: Column, given: Floats | None) -> Floats | None:
    """Return the cuts that owe nothing to the data: the user's, or between levels."""
    if given is not None or column.kind == "boolean":
        return np.array([0.5]) if given is None else given
    if column.kind == "ordered" and len(column.levels) <= MAX_ORDERED_LEVELS:
        return np.arange(1.0, len(column.levels))
    return np.empty(0) if column.kind in ("unordered", "empty") else None


def parting_cuts(
    cuts: NDArray[np.float64], seen: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Keep one cut between any two values, so that an empty bin joins the nearer."""
    above = np.searchsorted(seen, cuts)
    is_inside = (above > 0) & (above < len(seen))
    cuts, above = cuts[is_inside], above[is_inside]
    off_centre = np.abs(cuts / 2 - seen[above - 1] / 4 - seen[above] / 4)
    order = np.lexsort((off_centre, above))
    return cuts[order[np.unique(above[order], return_index=True)[1]]]


def bin_indices(
    values: NDArray[np.float64], cuts: NDArray[np.float64] | None
) -> NDArray[np.intp]:
    """Return each value's bin. Gaps get one, and with no cuts so does each level."""
    if cuts is None:
        bins = np.fmax(values, -1).astype(np.intp)
        bins += 1
        return bins
    bins = np.searchsorted(cuts, values, side="right")
    bins[np.isnan(values)] += 1
    return bins


def _uniform_cuts(values: Floats, n_bins: int, kind: str) -> Floats:
    """Cut into bins of equal width, leaving out those that would be empty."""
    if len(values) < 2:
        return np.empty(0)
    width = values[-1] / n_bins - values[0] / n_bins
    shares = np.arange(1, n_bins) / n_bins
    edges = values[0] * (1 - shares) + values[-1] * shares
    # A value that misses an edge by rounding alone is on that edge.
    above = np.searchsorted(values, edges - 1e-9 * width).clip(1, len(values) - 1)
    above, first = np.unique(above, return_index=True)
    low = np.maximum(values[above - 1], edges[first] - 1e-4 * width)
    high = np.minimum(values[above], edges[first] + 1e-4 * width)
    cuts = np.ceil(low) if kind == "ordered" else roundest(low, high, kind).cuts
    return np.where((low < high) & (cuts > values[above - 1]), cuts, values[above])
