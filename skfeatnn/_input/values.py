"""A table as numbers, which is all that models and trainers see of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]


class SparseColumn(NamedTuple):
    """`entries` on the rising `rows`, and `fill` on every other row."""

    rows: NDArray[np.intp]
    entries: NDArray[Any]
    fill: float


class Compact(NamedTuple):
    """One column's numbers, each with a weight and a label."""

    numbers: NDArray[np.float64]
    weights: NDArray[np.float64]
    y: NDArray[np.intp]


class Values:
    """Columns by their position in X: quantities or level codes, and NaN for a gap.

    Columns are kept as compact as they came, and widened to float64 when they are read.
    """

    def __init__(
        self, columns: Mapping[int, NDArray[Any] | SparseColumn], n_rows: int
    ) -> None:
        self.columns, self.n_rows = columns, n_rows

    @classmethod
    def of_matrix(cls, X: Any) -> Values:
        """Return the columns of an array or a sparse matrix of numbers."""
        if not sparse.issparse(X):
            return cls(dict(enumerate(X.T)), len(X))
        X = sparse.csc_array(X, copy=True)
        X.sum_duplicates()
        parts = (slice(*ends) for ends in pairwise(X.indptr))
        columns = (SparseColumn(X.indices[part], X.data[part], 0.0) for part in parts)
        return cls(dict(enumerate(columns)), X.shape[0])

    def __getitem__(self, position: int) -> NDArray[np.float64]:
        """Return a column, of shape (n_rows,), which the caller must not change."""
        column = self.columns[position]
        if not isinstance(column, SparseColumn):
            return np.ascontiguousarray(column, dtype=np.float64)
        dense = np.full(self.n_rows, column.fill)
        dense[column.rows] = column.entries
        return dense

    def block(self, positions: list[int]) -> NDArray[np.float64]:
        """Return some columns, of shape (n_positions, n_rows)."""
        block = np.empty((len(positions), self.n_rows))
        for index, position in enumerate(positions):
            column = self.columns[position]
            block[index] = self[position] if type(column) is SparseColumn else column
        return block

    def each_compact(
        self, weights: NDArray[np.float64], y: NDArray[np.intp] | None = None
    ) -> Iterator[tuple[int, Compact]]:
        """Yield each position and its column, for counting.

        A sparse column's filled rows shrink to one weighted row for each class.
        """
        labels = np.zeros(self.n_rows, np.intp) if y is None else y
        sizes, totals = np.bincount(labels), np.bincount(labels, weights)
        for position, column in self.columns.items():
            if not isinstance(column, SparseColumn):
                yield position, Compact(self[position], weights, labels)
                continue
            stored_labels, stored_weights = labels[column.rows], weights[column.rows]
            filled = np.flatnonzero(
                np.bincount(stored_labels, None, len(sizes)) < sizes
            )
            rest = totals - np.bincount(stored_labels, stored_weights, len(sizes))
            numbers = np.append(column.entries, np.full(len(filled), column.fill))
            stored_weights = np.append(stored_weights, rest[filled])
            yield (
                position,
                Compact(numbers, stored_weights, np.append(stored_labels, filled)),
            )

    def select(self, positions: Any) -> Values:
        return Values({p: self.columns[p] for p in positions}, self.n_rows)

    def take(self, rows: NDArray[np.intp]) -> Values:
        """Return the given rows, which may repeat and be in any order."""
        places = None
        taken: dict[int, Any] = {}
        for position, column in self.columns.items():
            if isinstance(column, SparseColumn):
                places = places or _Places(rows, self.n_rows)
                taken[position] = places.move(column)
            else:
                taken[position] = column[rows]
        return Values(taken, len(rows))

    def with_weight(self, weights: Floats) -> Values:
        """Return the rows whose weight is not 0."""
        return self if weights.all() else self.take(np.flatnonzero(weights))

    def followed_by(self, other: Values) -> Values:
        """Return these rows and then the other's, which has all of these columns."""
        columns: dict[int, Any] = {}
        for position, column in self.columns.items():
            if isinstance(column, SparseColumn):
                rows = np.flatnonzero((later := other[position]) != column.fill)
                entries = np.append(column.entries, later[rows])
                rows = np.append(column.rows, rows + self.n_rows)
                columns[position] = SparseColumn(rows, entries, column.fill)
            else:
                columns[position] = np.append(column, other[position])
        return Values(columns, self.n_rows + other.n_rows)

    def chunks(self, size: int) -> Iterator[tuple[slice, Values]]:
        if self.n_rows <= size:
            yield slice(None), self
            return
        for start in range(0, self.n_rows, size):
            rows = slice(start, min(start + size, self.n_rows))
            columns = {p: _sliced(column, rows) for p, column in self.columns.items()}
            yield rows, Values(columns, rows.stop - start)


def _sliced(column: Any, rows: slice) -> Any:
    if not isinstance(column, SparseColumn):
        return column[rows]
    within = slice(*np.searchsorted(column.rows, [rows.start, rows.stop]))
    return SparseColumn(
        column.rows[within] - rows.start, column.entries[within], column.fill
    )


class _Places:
    """Where each old row goes, so that moving a column costs only its entries."""

    def __init__(self, rows: NDArray[np.intp], n_old_rows: int) -> None:
        self._new_by_old = np.argsort(rows, kind="stable")
        self._copies = np.bincount(rows, minlength=n_old_rows)
        self._ends = np.cumsum(self._copies)

    def move(self, column: SparseColumn) -> SparseColumn:
        copies = self._copies[column.rows]
        offsets = np.repeat(self._ends[column.rows] - np.cumsum(copies), copies)
        rows = self._new_by_old[offsets + np.arange(len(offsets))]
        order = np.argsort(rows)
        entries = np.repeat(column.entries, copies)
        return SparseColumn(rows[order], entries[order], column.fill)
