"""Finding which row of a table each case meets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.compiled_formulas import Circuit, Grid
from skfeatnn._model.conditions import Formula


class Partitions:
    """Lists of formulas, of which no case meets two in one list.

    The formulas of a list read the same column, unless it has only one.
    """

    def __init__(self, lists: Sequence[Sequence[Formula]]) -> None:
        self._grid = Grid([formula for each in lists for formula in each])
        self._sizes = [len(each) for each in lists]
        self.dtype = np.min_scalar_type(max(self._sizes, default=0))
        self._joined = [
            i for i, each in enumerate(lists) if each and len(each[0].columns) > 1
        ]
        self._circuit = Circuit([lists[index][0] for index in self._joined], self._grid)
        self._tables = {
            index: self._table(each)
            for index, each in enumerate(lists)
            if each and len(each[0].columns) == 1
        }

    def _table(self, formulas: Sequence[Formula]) -> tuple[int, NDArray[Any]]:
        """Return a column's index in the grid, and the formula that each bin meets."""
        column = self._grid.index[min(formulas[0].columns)]
        table = np.full(self._grid.n_bins[column], len(formulas), self.dtype)
        for place, formula in enumerate(formulas):
            for _, start, stop in self._grid.spans(formula):
                table[start:stop] = place
        return column, table

    def places(self, values: Values) -> NDArray[Any]:
        """Return the place of the formula that is met, as (n_lists, n_rows).

        A case that meets none gets the place after the last.
        """
        places = np.zeros((len(self._sizes), values.n_rows), self.dtype)
        size = max(2**19 // max(len(self._sizes), 1), 256)
        for rows, chunk in values.select(self._grid.positions).chunks(size):
            bins = self._grid.bins(chunk)
            for index, (column, table) in self._tables.items():
                places[index, rows] = table.take(bins[column])
            if self._joined:
                places[self._joined, rows] = ~self._circuit.truths(bins)
        return places


def sums_by_place(places: NDArray[Any], n_places: int, by_row: Floats) -> Floats:
    """Add up `by_row`, of shape (n_rows, n), into (n_places, n)."""
    sums = [np.bincount(places, each, n_places + 1)[:n_places] for each in by_row.T]
    return np.column_stack(sums).astype(float)
