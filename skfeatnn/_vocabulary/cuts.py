"""Where to cut a quantity into bins. A value on a cut belongs to the bin above."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._vocabulary.columns import TEMPORAL_KINDS
from skfeatnn._vocabulary.information import entropy_of, xlog2x

MAX_BINS = 1024

# A day, an hour, a minute, a second and its parts, in microseconds.
_TIME_STEPS = (86_400e6, 3_600e6, 60e6, 1e6, 1e3, 1.0)


class Distribution(NamedTuple):
    """A column's distinct known values, rising, and the weight of each."""

    values: NDArray[np.float64]
    weights: NDArray[np.float64]

    def median(self, kind: str) -> float:
        if not len(self.values):
            return math.nan
        cumulative = np.cumsum(self.weights)
        half = cumulative[-1] / 2
        lower = self.values[np.searchsorted(cumulative, half, side="left")]
        upper = self.values[np.searchsorted(cumulative, half, side="right")]
        # Only between two numbers is there always another value.
        return float(lower / 2 + upper / 2 if kind == "number" else lower)


def distribution_of(
    values: NDArray[np.float64], weights: NDArray[np.float64]
) -> Distribution:
    if weights.min() == weights.max():
        # Without an inverse, unique needs only a plain sort.
        distinct, counts = np.unique(_known(values)[0], return_counts=True)
        return Distribution(distinct, counts * weights[0])
    known, is_known = _known(values)
    distinct, ranks = np.unique(known, return_inverse=True)
    return Distribution(distinct, np.bincount(ranks, weights[is_known]).astype(float))


def class_counts_by_value(
    values: NDArray[np.float64], y: NDArray[np.intp], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the distinct known values, and counts of shape (n_classes, n_values)."""
    known, is_known = _known(values)
    distinct, ranks = np.unique(known, return_inverse=True)
    shape = (int(y.max()) + 1, len(distinct))
    cells = y[is_known] * len(distinct) + ranks
    counts = np.bincount(cells, weights[is_known], shape[0] * shape[1])
    return distinct, counts.reshape(shape).astype(float, copy=False)


def _known(
    values: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | slice]:
    """Drop the gaps, and move infinities onto the outermost finite values."""
    is_finite = np.isfinite(values)
    if is_finite.all():
        return values, slice(None)
    finite = values[is_finite]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    if low == high:
        # There is no outer bin to join, and infinity still differs from the rest.
        low, high = low - abs(low) - 1, high + abs(high) + 1
    is_known = ~np.isnan(values)
    return np.clip(values[is_known], low, high), is_known


def bin_indices(
    values: NDArray[np.float64], cuts: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Return each value's bin. Gaps get the bin after the last."""
    bins = np.searchsorted(cuts, values, side="right")
    bins[np.isnan(values)] += 1
    return bins


def quantile_cuts(
    distribution: Distribution, n_bins: int, kind: str
) -> NDArray[np.float64]:
    """Cut into bins of about equal weight."""
    values, above = distribution.values, quantile_boundaries(distribution, n_bins)
    return np.array([cut_between(values[i - 1], values[i], kind) for i in above])


def quantile_boundaries(distribution: Distribution, n_bins: int) -> NDArray[np.intp]:
    """Return the index of the first value in each bin but the lowest."""
    values, weights = distribution
    below = np.arange(len(values) - 1)
    if len(values) > n_bins:
        # A value that fills several bins gets one, and the rest share the others.
        heaviest = np.sort(weights)[: -n_bins - 1 : -1]
        left_over = weights.sum() - np.cumsum(heaviest) + heaviest
        cap = (left_over / np.arange(n_bins, 0, -1)).min()
        cumulative = np.cumsum(np.minimum(weights, cap))
        targets = np.arange(1, n_bins) * cumulative[-1] / n_bins
        midway = (cumulative[:-2] + cumulative[1:-1]) / 2
        below = np.unique(np.searchsorted(midway, targets * (1 - 1e-12)))
    return below + 1


def uniform_cuts(
    distribution: Distribution, n_bins: int, kind: str
) -> NDArray[np.float64]:
    """Cut into bins of equal width, leaving out those that would be empty."""
    values = distribution.values
    if len(values) < 2:
        return np.empty(0)
    width = values[-1] / n_bins - values[0] / n_bins
    shares = np.arange(1, n_bins) / n_bins
    edges = values[0] * (1 - shares) + values[-1] * shares
    # A value that misses an edge by rounding alone is on that edge.
    above = np.searchsorted(values, edges - 1e-9 * width).clip(1, len(values) - 1)
    cuts = []
    for i, first in zip(*np.unique(above, return_index=True), strict=True):
        low, high = values[i - 1 : i + 1]
        near = (
            max(low, edges[first] - 1e-4 * width),
            min(high, edges[first] + 1e-4 * width),
        )
        cuts.append(_roundest(*near, kind) if near[0] < near[1] else high)
    return np.array(cuts)


UNSUPERVISED = {"quantile": quantile_cuts, "uniform": uniform_cuts}
STRATEGIES = (*UNSUPERVISED, "mdl")


def mdl_cuts(
    values: NDArray[np.float64], counts: NDArray[np.float64], kind: str
) -> NDArray[np.float64]:
    """Return Fayyad and Irani's cuts, from the output of `class_counts_by_value`."""
    above = mdl_boundaries(counts)
    return np.array([_midpoint(values[i - 1], values[i], kind) for i in above])


def mdl_boundaries(counts: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the index of the first value in each bin but the lowest."""
    if not counts.size:
        return np.empty(0, dtype=np.intp)
    # The best cut never falls inside a run of one class, so runs can be merged.
    is_present = counts > 0
    is_mixed = is_present.sum(axis=0, dtype=np.int16) > 1
    differs = (is_present[:, 1:] != is_present[:, :-1]).any(axis=0)
    runs = np.flatnonzero(np.append(True, differs | is_mixed[1:]))
    counts = np.add.reduceat(counts, runs, axis=1)
    found: list[int] = []
    pending = [(0, counts.shape[1])]
    while pending and len(found) < MAX_BINS - 1:
        start, stop = pending.pop(0)
        if stop - start < 2:
            continue
        size, _ = best_boundary(counts[:, start:stop])
        middle = start + size
        if _cut_pays(counts[:, start:middle].sum(1), counts[:, middle:stop].sum(1)):
            found.append(middle)
            pending += [(start, middle), (middle, stop)]
    return runs[sorted(found)]


def best_boundary(counts: NDArray[np.float64]) -> tuple[int, float]:
    """Return how many values go below the best cut, and the labels' bits after it."""
    totals = counts.sum(axis=0)
    cost = np.zeros(len(totals) - 1)
    for part in (totals, *counts):
        accumulate = np.add if part is totals else np.subtract
        side = np.cumsum(part[:-1])
        accumulate(cost, xlog2x(side), out=cost)
        np.subtract(part.sum(), side, out=side)
        accumulate(cost, xlog2x(side), out=cost)
    # The lowest of tied cuts wins, whatever the rounding.
    best = int(np.argmax(cost <= cost.min() + 1e-12 * totals.sum()))
    return best + 1, float(cost[best])


def _cut_pays(below: NDArray[np.float64], above: NDArray[np.float64]) -> bool:
    parts = (below + above, below, above)
    n, n_below, n_above = (part.sum() for part in parts)
    h, h_below, h_above = (entropy_of(part) for part in parts)
    k, k_below, k_above = (int(np.count_nonzero(part)) for part in parts)
    saving = n * h - n_below * h_below - n_above * h_above
    delta = math.log2(3**k - 2) - (k * h - k_below * h_below - k_above * h_above)
    return bool(saving > max(math.log2(max(n - 1, 1)) + delta, 1e-9))


def _midpoint(low: float, high: float, kind: str) -> float:
    if kind != "number":
        return cut_between(low, high, kind)
    middle = low / 2 + high / 2
    tidy = float(f"{middle:.14g}")
    return next(cut for cut in (tidy, middle, high) if low < cut <= high)


def cut_between(low: float, high: float, kind: str) -> float:
    """Return the shortest cut that puts `low` below it and `high` on or above it."""
    if kind == "ordered":
        return float(high)
    if kind == "number" and max(abs(low), abs(high)) < 1e38:
        # Where there is room, the cut also holds for float32 copies of the two.
        inner_low = max(low, float(np.float32(low))) + abs(low) * 2**-23
        inner_high = min(high, float(np.float32(high)))
        if inner_low < inner_high:
            low, high = inner_low, inner_high
    return _roundest(low, high, kind)


def _roundest(low: float, high: float, kind: str) -> float:
    """Return the roundest number in (low, high], the most central of equals."""
    low, high = float(low), float(high)
    middle = low / 2 + high / 2
    if kind in TEMPORAL_KINDS:
        candidates = (
            cut
            for step in _TIME_STEPS
            for cut in (round(middle / step) * step, high // step * step)
        )
    else:
        coarsest = -math.floor(math.log10(max(abs(low), abs(high), 1e-300))) - 1
        candidates = (
            round(near, digits) + 0.0
            for digits in range(max(coarsest, -307), coarsest + 18)
            for near in (middle, high)
        )
    fallback = float(math.ceil(high)) if kind in TEMPORAL_KINDS else high
    return next((cut for cut in candidates if low < cut <= high), fallback)
