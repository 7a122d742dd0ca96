"""Each column as the interaction search sees it: its conditions, on a fine grid."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.kernels import add_to_bins
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import parting_cuts
from skfeatnn._features.bin_formulas import among
from skfeatnn._features.primitives import thresholds
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import COMPARE, Condition, condition_on, is_missing

# A set may take this many levels.
_MAX_SET = 8
# What it costs to name each further level of a set, in nats.
LEVEL_PRICE = 1.0
_MAX_REMEMBERED = 100


class Axis:
    """One column's fine bins on the searched rows."""

    def __init__(self, table: BinnedTable, position: int) -> None:
        self._table, self._grid = table, table.columns[position]
        self.column = self._grid.column
        self._holds: dict[Condition, NDArray[np.bool_]] = {}

    def first_conditions(self, n_conditions: int) -> list[Condition]:
        """Return about this many conditions, spread over the column's values."""
        column = self.column
        states = [condition_on(column, "in", [code]) for code in column.special]
        states += [is_missing(column)] * (not column.reads_gaps_as_median)
        if column.kind == "unordered":
            # With two levels and nothing else, one test is the other's negation.
            size = 1 if self._grid.n_seen == 2 and not states else 2 * n_conditions
            commonest = self._grid.commonest_levels(size)
            return [among(self._grid, [index]) for index in commonest] + states
        tests = thresholds(self._grid, self._grid.merged(n_conditions + 1))
        spread = np.linspace(0, len(tests) - 1, min(len(tests), n_conditions))
        return [tests[round(index)] for index in spread] + states

    def table(self, condition: Condition) -> NDArray[np.bool_]:
        """Return which bins pass a condition."""
        return condition.passes(self._grid.examples)

    def holds(self, condition: Condition) -> NDArray[np.bool_]:
        if condition not in self._holds:
            if len(self._holds) > _MAX_REMEMBERED:
                self._holds.clear()
            self._holds[condition] = condition.evaluate(self._table.values)
        return self._holds[condition]

    def bin_sums(self, by_row: Floats, rows: NDArray[np.intp] | None = None) -> Floats:
        """Sum `by_row[rows]`, of shape (n_rows, n), into (n_bins, n)."""
        sums = np.zeros((len(self._grid), by_row.shape[1]))
        rows = np.arange(len(by_row)) if rows is None else rows
        add_to_bins(self._bins, rows, by_row, sums)
        return sums

    def variants(
        self, condition: Condition, residuals: Floats
    ) -> tuple[NDArray[np.bool_], NDArray[Any]] | None:
        """Return the bins that each form of a condition passes, and what each costs.

        A threshold can move. A set can take the levels at either end of `residuals`.
        """
        if condition.test in COMPARE:
            tables = np.tile(self.table(condition), (len(self._cuts), 1))
            is_above = (
                self._grid.examples[: self._grid.n_ordinary] >= self._cuts[:, None]
            )
            tables[:, : is_above.shape[1]] = is_above == (condition.test in (">=", ">"))
            return tables, np.zeros(len(tables))
        if self.column.kind != "unordered" or not condition.operand:
            return None
        n_levels = self._grid.n_ordinary - 1
        size = min(n_levels // 2, _MAX_SET)
        order = np.argsort(residuals[:n_levels], kind="stable")
        tables = np.zeros((2, size, len(self._grid)), dtype=bool)
        for sets, levels in zip(
            tables, (order[:size], order[::-1][:size]), strict=True
        ):
            sets[:, levels] = np.tri(size, dtype=bool)
        prices = np.tile(np.arange(size), 2).astype(float) * LEVEL_PRICE
        return tables.reshape(2 * size, -1) == (condition.test == "in"), prices

    def variant(
        self, condition: Condition, table: NDArray[np.bool_], index: int
    ) -> Condition:
        if condition.test in COMPARE:
            rising = condition if condition.test in (">=", ">") else condition.negate()
            moved = rising.moved_to(self._cuts[index])
            return moved if rising is condition else moved.negate()
        levels = np.flatnonzero(table == (condition.test == "in"))
        named = among(self._grid, levels)
        return named if condition.test == "in" else named.negate()

    @cached_property
    def _bins(self) -> NDArray[np.int32]:
        return self._table.bins(self.column.position)

    @cached_property
    def _cuts(self) -> Floats:
        return parting_cuts(self._grid.cuts, self._grid.histogram.values)
