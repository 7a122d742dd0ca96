"""Where to cut a column into bins. A value on a cut belongs to the bin above."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.histogram import Histogram
from skfeatnn._binning.mdl import mdl_boundaries
from skfeatnn._binning.rounding import cut_below, half_span, midpoint, roundest
from skfeatnn._input.columns import Column
from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.settings import lists_by_position, read_setting
from skfeatnn._input.table import Table

Cuts = dict[int, NDArray[np.float64]]
MAX_BINS = 1024
# An ordered column with more levels than this is cut like a quantity.
MAX_ORDERED_LEVELS = 256
STRATEGIES = ("quantile", "uniform", "mdl")


class Binning(NamedTuple):
    """How to cut one column. `cuts` overrides the strategy.

    Besides `STRATEGIES`, "both" adds MDL's cuts to the quantiles'. "round" moves each
    quantile to the roundest number nearby, "tails" adds more cuts in the tails, and
    "fine" adds MDL's to those.
    """

    strategy: str = "quantile"
    n_bins: int = 8
    cuts: NDArray[np.float64] | None = None

    @property
    def is_supervised(self) -> bool:
        return self.cuts is None and self.strategy in ("mdl", "both", "fine")


def choose_cuts(
    column: Column, histogram: Histogram, binning: Binning
) -> NDArray[np.float64]:
    """Return rising cuts. A supervised strategy needs the histogram's classes."""
    strategy, n_bins, given = binning
    if given is not None:
        return given
    if column.kind == "ordered" and len(column.levels) <= MAX_ORDERED_LEVELS:
        return np.arange(1.0, len(column.levels))
    if strategy == "uniform":
        cuts = _uniform_cuts(histogram, n_bins, column.kind)
        return np.ceil(cuts) if column.kind == "ordered" else cuts
    ranks = np.empty(0, dtype=np.intp)
    if strategy != "mdl":
        ranks = quantile_boundaries(histogram.weights, n_bins)
    if (
        strategy in ("round", "tails", "fine")
        and len(ranks) < len(histogram.values) - 1
    ):
        tails = ranks if strategy == "round" else _tail_boundaries(histogram, n_bins)
        ranks = _rounder_boundaries(histogram, np.union1d(ranks, tails), column.kind)
    if strategy in ("tails", "fine") and len(histogram.values) > 1:
        # Values that lie far apart share no bin, however few they are.
        gaps = np.diff(histogram.values / 2)
        ranks = np.union1d(
            ranks, 1 + np.flatnonzero(gaps > half_span(histogram.values))
        )
    if binning.is_supervised and len(ranks) < len(histogram.values) - 1:
        assert histogram.cells is not None
        ranks = np.union1d(ranks, mdl_boundaries(histogram.cells, MAX_BINS))
    values, kind = histogram.values, column.kind
    if strategy == "mdl":
        return np.array([midpoint(values[i - 1], values[i], kind) for i in ranks])
    return np.array([cut_below(values, rank, kind) for rank in ranks.tolist()])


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
        return np.fmax(values + 1, 0).astype(np.intp)
    bins = np.searchsorted(cuts, values, side="right")
    bins[np.isnan(values)] += 1
    return bins


def _tail_boundaries(histogram: Histogram, n_bins: int) -> NDArray[np.intp]:
    """Halve each outer bin twice, as the riskiest rows often lie there."""
    # One common value at an end does not stand for the whole tail.
    weights = histogram.weights.clip(max=histogram.weights.sum() / n_bins / 8)
    shares = np.cumsum(weights) / weights.sum()
    tails = np.array([0.25, 0.5]) / n_bins
    ranks = np.searchsorted(shares, np.append(tails, 1 - tails)) + 1
    return ranks[ranks < len(shares)]


def _rounder_boundaries(
    histogram: Histogram, ranks: NDArray[np.intp], kind: str
) -> NDArray[np.intp]:
    """Let each boundary move a little under half a bin, to the roundest number."""
    values, below = histogram.values, np.append(0, np.cumsum(histogram.weights))
    at = below[np.concatenate([[0], ranks, [len(values)]])]
    reach = 0.45 * np.minimum(np.diff(at)[:-1], np.diff(at)[1:])
    lowest = np.searchsorted(below, at[1:-1] - reach).clip(1)
    highest = np.searchsorted(below, at[1:-1] + reach, "right") - 1
    ends = zip(
        values[lowest - 1], values[highest.clip(0, len(values) - 1)], strict=True
    )
    return np.unique(
        np.searchsorted(values, [roundest(*own, kind) for own in ends])
    ).astype(np.intp)


def _uniform_cuts(histogram: Histogram, n_bins: int, kind: str) -> NDArray[np.float64]:
    """Cut into bins of equal width, leaving out those that would be empty."""
    values = histogram.values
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
        cuts.append(roundest(*near, kind) if near[0] < near[1] else high)
    return np.array(cuts)


def read_cuts(table: Table, columns: Sequence[Column], cuts: Any) -> Cuts:
    """Read the `cuts` setting."""
    listed = lists_by_position(table, cuts, "cuts")
    return {p: _column_cuts(columns[p], values) for p, values in listed.items()}


def _column_cuts(column: Column, cuts: list[Any]) -> NDArray[np.float64]:
    if column.kind in ("unordered", "boolean"):
        raise ValueError(
            f"`cuts` names column {column.name!r}, which is {column.kind} and has no "
            "range to cut."
        )
    if len(cuts) >= MAX_BINS:
        raise ValueError(
            f"`cuts` gives column {column.name!r} over {MAX_BINS} bins. Give fewer."
        )
    if column.kind == "empty":
        return np.empty(0)
    numbers = read_setting(column, cuts, "cuts")
    if not np.isfinite(numbers).all() or (np.diff(numbers) <= 0).any():
        raise ValueError(
            f"`cuts` for column {column.name!r} must be finite and rising, not {cuts}."
        )
    return numbers


def cuts_by_column(
    table: Table, cuts: Iterable[tuple[Column, Any]]
) -> dict[str | int, NDArray[Any]]:
    """Lay out the fitted cuts of quantities just as the `cuts` setting takes them."""
    return {
        column.name if table.has_names else column.position: (
            numbers
            if column.kind == "number"
            else np.array([column.to_value(cut) for cut in numbers], dtype=object)
        )
        for column, numbers in cuts
        if column.is_quantity
    }
