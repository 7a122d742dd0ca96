"""The one place that opens what a user passes as `X`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from skfeatnn._input.raw import RawColumn
from skfeatnn._input.series import read_series, without_string_views


class Table:
    """A frame, array, sparse matrix, list of rows or dicts, read a column at a time.

    `names` are the fitted columns' names, which dicts must have as their keys, but for
    the `unread` ones.
    """

    def __init__(
        self, X: Any, names: Sequence[str] | None = None, unread: Set[str] = frozenset()
    ) -> None:
        records = [X] if isinstance(X, Mapping) else X
        self.is_records = _is_records(records)
        if self.is_records:
            names = list(records[0]) if names is None else names
            X = _cells_of_records(records, names, unread)
        self._data: Any = X if self.is_records else _open(X)
        self._by_column = self._data
        self.n_rows, self.n_columns = self._data.shape
        self.is_frame = isinstance(self._data, nw.DataFrame)
        self.is_sparse = sparse.issparse(self._data)
        self._opened: dict[int, RawColumn] = {}
        self._labels: list[Any] = self._data.columns if self.is_frame else [None]
        if self.is_records:
            self._labels = list(names or ())
        self.has_names = all(isinstance(label, str) for label in self._labels)
        if names is not None and (self.has_names or not self.is_records):
            self.names = list(names)
        elif self.has_names:
            self.names = list(self._labels)
        else:
            self.names = [f"x{position}" for position in range(self.n_columns)]

    @property
    def native(self) -> Any:
        """The data in the user's own container."""
        return self._data.to_native() if self.is_frame else self._data

    def check_names(self) -> None:
        """Refuse a table whose columns are not the ones that it was opened with."""
        is_renamed = self.has_names and list(self._labels) != self.names
        if is_renamed or self.n_columns != len(self.names):
            raise ValueError(f"X must have the fitted columns, in order: {self.names}.")

    def column(self, position: int) -> RawColumn:
        """Return a column. A sparse one gives its entries, then one of its zeros."""
        name = self.names[position]
        if self.is_sparse:
            start, stop = self._data.indptr[position : position + 2]
            stored = self._data.data[start:stop]
            zero = np.zeros(int(len(stored) < self.n_rows), stored.dtype)
            return RawColumn(name, np.append(stored, zero))
        if not self.is_frame and self._data.dtype.kind in "biuf":
            return RawColumn(name, self._by_column[:, position])
        # Finding out what other columns hold is slow, so it is done once.
        if position not in self._opened:
            self._opened[position] = (
                read_series(name, self._data.get_column(self._labels[position]))
                if self.is_frame
                else RawColumn(name, self._data[:, position])
            )
        return self._opened[position]

    def lay_out_by_column(self) -> None:
        """Copy an array that is stored by rows, ahead of many passes down columns."""
        data = self._by_column
        if (
            isinstance(data, np.ndarray)
            and data.dtype.kind in "biuf"
            and not data.flags.f_contiguous
        ):
            # Bits and codes take an eighth of the memory, and of the time, as bytes.
            narrow = _by_column(data, np.int8) if data.itemsize > 1 else None
            self._by_column = _by_column(data, data.dtype) if narrow is None else narrow

    def varied_columns(self) -> NDArray[np.intp]:
        """Return columns that are surely not constant, as far as a glance can tell."""
        if self.is_sparse:
            n_nonzero = np.diff(
                np.append(0, np.cumsum(self._data.data != 0))[self._data.indptr]
            )
            return np.flatnonzero((n_nonzero > 0) & (n_nonzero < self.n_rows))
        if self.is_frame or self._data.dtype.kind not in "biuf":
            return np.empty(0, np.intp)
        first = self._data[:64]
        return np.flatnonzero(first.min(axis=0) < first.max(axis=0))

    def stored_rows(self, position: int) -> NDArray[np.intp] | None:
        """Return the rows of a sparse column's entries, or None if X is dense."""
        if not self.is_sparse:
            return None
        start, stop = self._data.indptr[position : position + 2]
        return self._data.indices[start:stop]

    def take_rows(self, rows: NDArray[np.intp] | slice) -> Table:
        taken = self._data[rows]
        table = Table(taken.to_native() if self.is_frame else taken, self.names)
        table.has_names = self.has_names
        return table

    def with_weight(self, weights: NDArray[np.float64]) -> Table:
        """Return the rows whose weight is not 0."""
        return self if weights.all() else self.take_rows(np.flatnonzero(weights))

    def select(self, positions: Any) -> Table:
        """Return some columns. A frame's are labelled as `names` has them."""
        names = [self.names[position] for position in positions]
        taken = self._data[:, [int(position) for position in positions]]
        if self.is_frame:
            taken = taken.rename(
                dict(zip(taken.columns, names, strict=True))
            ).to_native()
        return Table(taken, names)


def _is_records(X: Any) -> bool:
    # A sparse DOK matrix is a Mapping too.
    first = X[0] if isinstance(X, list | tuple) and X else None
    return isinstance(first, Mapping) and not sparse.issparse(first)


def _cells_of_records(
    records: Sequence[Any], names: Sequence[Any], unread: Set[str]
) -> NDArray[Any]:
    expected = set(names)
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise TypeError(f"Row {index} of X is not a dict, though the first row is.")
        if record.keys() != expected and record.keys() | unread != expected:
            absent = [name for name in names if name not in record.keys() | unread]
            unknown = [key for key in record if key not in expected]
            problem = f"lacks {absent}" if absent else f"has the unknown keys {unknown}"
            raise ValueError(
                f"Row {index} of X {problem}. Each dict needs exactly the columns as "
                "its keys, with None for a missing value."
            )
    cells = (record.get(name) for record in records for name in names)
    return np.fromiter(cells, object).reshape(len(records), len(names))


def _by_column(data: NDArray[Any], dtype: Any) -> NDArray[Any] | None:
    """Return a copy in Fortran's order, or None if `dtype` cannot hold its values."""
    copy = np.empty(data.shape, dtype, order="F")
    # A block that stays in the cache transposes several times as fast.
    for start in range(0, len(data), size := 256):
        block = data[start : start + size]
        with np.errstate(invalid="ignore"):
            cast = block.astype(dtype, copy=False)
        if cast is not block and (cast != block).any():
            return None
        copy[start : start + size] = cast
    return copy


def _open(X: Any) -> Any:
    if nw.dependencies.is_into_dataframe(X):
        frame = nw.from_native(without_string_views(X), eager_only=True)
        if 0 in frame.shape:
            raise ValueError(
                f"X has shape {frame.shape}, but needs at least 1 row and 1 column."
            )
        return frame
    if isinstance(nw.from_native(X, pass_through=True), nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it into memory first.")
    if isinstance(X, list | tuple):
        # NumPy would turn the numbers in mixed rows into strings.
        cells = np.array(X, dtype=object)
        content = pd.api.types.infer_dtype(cells.ravel(), skipna=False)
        is_numeric = content in ("integer", "floating", "mixed-integer-float")
        X = np.array(X) if is_numeric else cells
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), None, X.data)  # type: ignore[call-overload]
    X = check_array(
        X, dtype=None, accept_sparse="csc", ensure_all_finite=False, input_name="X"
    )
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
