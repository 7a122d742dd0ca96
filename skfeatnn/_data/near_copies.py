"""Finding rows that are nearly the same case, such as one customer's monthly snapshots.

Rows are compared within windows of a space-filling curve, so time grows with the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skfeatnn._data.values import Values

# The numbers here were set on the `robustness` benchmark and the clean panel together.
_MAX_COLUMNS, _WINDOW, _N_CURVES, _CURVE_BITS, _MAX_LINKS = 48, 256, 4, 24, 4
# Each value becomes its rank, out of 255. One column adds no more than this to a
# distance, so a few columns that change from month to month cannot hide a copy.
_MAX_STEP = 64
# A link is shorter than this share of the distance to an ordinary neighbour, and short
# enough that evenly spread rows would have only this many links each.
_MAX_RATIO, _CHANCE_LINKS = 0.55, 0.1
# Linked rows are copies only if their labels differ this much less than neighbours' do,
# by this many standard errors.
_MAX_DISAGREEMENT, _MIN_Z = 0.6, 3.0
# One window holds too few of a rare class to show that, where copies are scattered.
_MIN_WINDOWS, _MAX_WINDOWS = 2, 8
# A larger set of linked rows is a dense region, and not one case.
_MAX_GROUP = 100


class Window(NamedTuple):
    """Some rows' ranks, and their distances as shares of an ordinary neighbour's."""

    ranks: NDArray[np.uint8]  # (n_columns, n_rows)
    ratios: NDArray[np.float64]  # (n_rows, n_rows)
    limit: float  # Two rows are linked if their ratio is under this.

    @classmethod
    def of(cls, values: Values) -> Window:
        ranks, n_rows = ranks_of(values), values.n_rows
        distances, ordinary = _distances(ranks)
        ratios = (distances + 0.5) / np.minimum(ordinary, ordinary[:, None])
        # Twice the neighbours lie 2 ** (1 / dimension) times as far away.
        twice = np.partition(distances, n_rows // 2)[:, n_rows // 2] + 0.5
        inverse_dimension = np.median(np.log2(twice / ordinary))
        limit = (_CHANCE_LINKS / (n_rows // 4)) ** inverse_dimension
        return cls(ranks, ratios, min(limit, _MAX_RATIO))

    @property
    def n_linked(self) -> int:
        return int((self.ratios.min(axis=1) < self.limit).sum())

    def disagreements(self, y: NDArray[np.intp]) -> tuple[float, float]:
        """Count linked rows whose label is not their links', and not the next rows'."""
        is_linked = self.ratios < self.limit
        rows = np.flatnonzero(is_linked.any(axis=1))
        differs, is_linked = y[rows, None] != y, is_linked[rows]
        others = np.where(is_linked, np.inf, self.ratios[rows])
        nearest = np.argpartition(others, k := len(y) // 16)[:, :k]
        nearby = np.take_along_axis(differs, nearest, axis=1).mean(axis=1)
        linked = (differs & is_linked).sum(axis=1) / is_linked.sum(axis=1)
        return linked.sum(), nearby.sum()


def link_near_copies(values: Values, y: NDArray[np.intp]) -> NDArray[np.intp] | None:
    """Return a group for each row, or None if a few windows show no sign of copies."""
    if values.n_rows < 48 or not (positions := varied_positions(values)):
        return None
    if (found := _window_with_copies(values.select(positions), y)) is None:
        return None
    ranks, ratios, limit = found
    nearest = ratios.min(axis=1)
    # Where copies lie much closer than chance allows, so must every link.
    limit = min(limit, 2.5 * np.quantile(nearest[nearest < limit], 0.8))
    first, second = np.nonzero(ratios < limit)
    change = np.abs(ranks[:, first].astype(int) - ranks[:, second]).mean(axis=1)
    is_steady = change <= np.quantile(change, 0.6)

    ranks, rng = ranks_of(values.select(positions)), np.random.default_rng(0)
    links = []
    for _ in range(_N_CURVES if values.n_rows > _WINDOW else 1):
        order = np.argsort(_curve(ranks[is_steady], rng), kind="stable")
        for window in np.array_split(order, -(-len(order) // _WINDOW)):
            first, second, lengths = _links(ranks[:, window], limit)
            links.append((window[first], window[second], lengths))
    first, second, lengths = map(np.concatenate, zip(*links, strict=True))
    return _components(first, second, lengths, len(y), limit)


def _window_with_copies(values: Values, y: NDArray[np.intp]) -> Window | None:
    """Test whether linked rows share labels, reading more windows while it seems so."""
    windows, observed, expected = [], 0.0, 0.0
    for rows in islice(_windows(values, y, np.arange(len(y))), _MAX_WINDOWS):
        windows.append(window := Window.of(values.take(rows)))
        linked, nearby = window.disagreements(y[rows])
        observed, expected = observed + linked, expected + nearby
        if observed < _MAX_DISAGREEMENT * expected:
            if expected - observed > _MIN_Z * np.sqrt(expected):
                return max(windows, key=lambda window: window.n_linked)
        elif len(windows) >= _MIN_WINDOWS:
            break
    return None


def _links(ranks: NDArray[np.uint8], limit: float) -> tuple[NDArray[Any], ...]:
    """Return the two ends and the length of a few links from each row."""
    distances, ordinary = _distances(ranks)
    reach = np.ceil(limit * ordinary - 0.5).astype(np.uint16)
    is_linked = (distances < reach) & (distances < reach[:, None])
    first, second = np.divmod(np.flatnonzero(is_linked), len(reach))
    is_kept = np.arange(len(first)) - np.searchsorted(first, first) < _MAX_LINKS
    first, second = first[is_kept], second[is_kept]
    scale = np.minimum(ordinary[first], ordinary[second])
    return first, second, (distances[first, second] + 0.5) / scale


def _components(
    first: NDArray[np.intp],
    second: NDArray[np.intp],
    lengths: NDArray[np.float64],
    n_rows: int,
    limit: float,
) -> NDArray[np.intp]:
    """Join linked rows, cutting the longest links of any set that grows too large."""
    while True:
        graph = sparse.coo_array(
            (np.ones(len(first)), (first, second)), (n_rows, n_rows)
        )
        groups = connected_components(graph, directed=False)[1].astype(np.intp)
        is_large = np.bincount(groups)[groups[first]] > _MAX_GROUP
        if not is_large.any():
            return groups
        limit = 0.8 * min(limit, lengths[is_large].max())
        is_kept = ~is_large | (lengths < limit)
        first, second, lengths = first[is_kept], second[is_kept], lengths[is_kept]


def varied_positions(values: Values) -> list[int]:
    """Return the columns with the most distinct values, judged on a sample."""
    positions = list(values.columns)[: 20 * _MAX_COLUMNS]
    rows = np.arange(0, values.n_rows, -(-values.n_rows // _WINDOW))
    sample = np.sort(
        np.nan_to_num(values.select(positions).take(rows).block(positions))
    )
    n_changes = (sample[:, 1:] != sample[:, :-1]).sum(axis=1)
    most_first = np.argsort(-n_changes, kind="stable")[:_MAX_COLUMNS]
    return [positions[index] for index in most_first if n_changes[index]]


def ranks_of(values: Values) -> NDArray[np.uint8]:
    """Return ranks from 0 to 255, of shape (n_columns, n_rows). Gaps rank last."""
    ranks = np.empty((len(values.columns), values.n_rows), np.uint8)
    for own, position in zip(ranks, values.columns, strict=True):
        numbers = values[position]
        grid = np.sort(numbers[:: -(-len(numbers) // 1024)])
        middles = np.searchsorted(grid, grid) + np.searchsorted(grid, grid, "right")
        table = (middles * (127.5 / len(grid))).astype(np.uint8)
        own[:] = table[np.searchsorted(grid[:-1], numbers)]
    return ranks


def _windows(
    values: Values, y: NDArray[np.intp], rows: NDArray[np.intp], depth: int = 0
) -> Iterator[NDArray[np.intp]]:
    """Halve the rows by one column after another, which keeps copies together."""
    if len(rows) <= _WINDOW or depth == 2 * _CURVE_BITS:
        yield rows[:_WINDOW]
        return
    position = list(values.columns)[depth % len(values.columns)]
    numbers = values.select([position]).take(rows)[position]
    sample = np.sort(numbers[:: -(-len(rows) // 64)])
    is_low = numbers < sample[len(sample) // 2]
    halves = [rows[side] for side in (is_low, ~is_low) if side.sum() > _WINDOW / 2]
    # Only where the labels are mixed can they show that rows are copies.
    halves.sort(key=lambda half: abs(np.bincount(y[half]).max() / len(half) - 0.5))
    for half in halves:
        yield from _windows(values, y, half, depth + 1)


def _curve(ranks: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint32]:
    """Return each row's place on a randomly shifted Z-order curve."""
    shifts = rng.integers(256, size=len(ranks), dtype=np.uint8)
    columns = rng.permutation(len(ranks))
    places = np.zeros(ranks.shape[1], np.uint32)
    for step in range(min(_CURVE_BITS, 8 * len(ranks))):
        depth, index = divmod(step, len(ranks))
        shifted = ranks[columns[index]] + shifts[index]
        places = places << 1 | shifted >> (7 - depth) & 1
    return places


def _distances(ranks: NDArray[np.uint8]) -> tuple[NDArray[np.uint16], NDArray[Any]]:
    """Return the distances among rows, and each one's to an ordinary neighbour."""
    ranks = np.ascontiguousarray(ranks)
    one, other = ranks[:, :, None], ranks[:, None, :]
    steps = np.maximum(one, other)
    steps -= np.minimum(one, other)
    np.minimum(steps, np.full_like(other, _MAX_STEP), out=steps)
    distances = steps.sum(axis=0, dtype=np.uint16)
    np.fill_diagonal(distances, np.iinfo(np.uint16).max)
    k = len(distances) // 4
    return distances, np.partition(distances.astype(np.int32), k)[:, k] + 0.5
