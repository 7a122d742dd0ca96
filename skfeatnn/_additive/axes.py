"""Each column as the interaction search sees it: its conditions, on a fine grid."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.kernels import add_to_bins
from skfeatnn._binning.cuts import Binning, choose_cuts, parting_cuts
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._input.columns import Column
from skfeatnn._input.pooling import level_totals
from skfeatnn._input.values import Floats
from skfeatnn._model.bins import Bins
from skfeatnn._model.conditions import COMPARE, Condition, condition_on, is_missing

# A threshold may move to any of this many places, or a set take this many levels.
_FINE_BINS, _MAX_SET = 128, 8
# What it costs to name each further level of a set, in nats.
LEVEL_PRICE = 1.0
_MAX_REMEMBERED = 100


class Axis:
    """One column's values on the searched rows. `cuts` are the user's, if any."""

    def __init__(
        self, column: Column, numbers: Floats, weights: Floats, cuts: Floats | None
    ) -> None:
        self.column, self._numbers, self._weights = column, numbers, weights
        self._given = cuts
        self._holds: dict[Condition, NDArray[np.bool_]] = {}
        if column.kind != "unordered":
            self._histogram = histogram_of(column.ordinary(numbers), weights)

    def first_conditions(self, n_conditions: int) -> list[Condition]:
        """Return about this many conditions, spread over the column's values."""
        column = self.column
        states = [condition_on(column, "in", [code]) for code in column.special]
        states += [is_missing(column)] * (not column.reads_gaps_as_median)
        if column.kind == "unordered":
            totals = level_totals(column, self._numbers, self._weights)
            # With two levels and nothing else, one test is the other's negation.
            size = 1 if len(totals) == 2 and not states else 2 * n_conditions
            commonest = np.argsort(-totals, kind="stable")[:size]
            return [condition_on(column, "in", [code]) for code in commonest] + states
        is_bit = column.kind == "number" and self._histogram.is_zero_one
        if column.kind == "boolean" or (is_bit and self._given is None):
            return [condition_on(column, "true"), *states]
        cuts = self._cuts(n_conditions + 1)
        cuts = cuts[
            np.unique(
                np.linspace(0, len(cuts) - 1, min(len(cuts), n_conditions))
                .round()
                .astype(int)
            )
        ]
        return [condition_on(column, ">=", [cut]) for cut in cuts] + states

    def table(self, condition: Condition) -> NDArray[np.bool_]:
        """Return which bins pass a condition."""
        return condition.evaluate({self.column.position: self._grid.examples})

    def holds(self, condition: Condition) -> NDArray[np.bool_]:
        if condition not in self._holds:
            if len(self._holds) > _MAX_REMEMBERED:
                self._holds.clear()
            self._holds[condition] = condition.evaluate(
                {self.column.position: self._numbers}
            )
        return self._holds[condition]

    def bin_sums(self, by_row: Floats, rows: NDArray[np.intp] | None = None) -> Floats:
        """Sum `by_row[rows]`, of shape (n_rows, n), into (n_bins, n)."""
        sums = np.zeros((len(self._grid), by_row.shape[1]))
        add_to_bins(
            self._bins, np.arange(len(by_row)) if rows is None else rows, by_row, sums
        )
        return sums

    def variants(
        self, condition: Condition, leaning: Floats
    ) -> tuple[NDArray[np.bool_], NDArray[Any]] | None:
        """Return the bins that each form of a condition passes, and what each costs.

        A threshold can move. A set can take the levels at either end of `leaning`.
        """
        if condition.test in COMPARE:
            n_cuts = len(self._grid.cuts)
            tables = np.tile(self.table(condition), (n_cuts, 1))
            is_above = ~np.tri(n_cuts, n_cuts + 1, dtype=bool)
            tables[:, : n_cuts + 1] = is_above == (condition.test in (">=", ">"))
            return tables, np.zeros(n_cuts)
        if self.column.kind != "unordered" or not condition.operand:
            return None
        n_levels = len(self.column.levels)
        size = min(n_levels // 2, _MAX_SET)
        order = np.argsort(leaning[:n_levels], kind="stable")
        tables = np.zeros((2, size, len(self._grid)), dtype=bool)
        for own, levels in zip(tables, (order[:size], order[::-1][:size]), strict=True):
            own[:, levels] = np.tri(size, dtype=bool)
        prices = np.tile(np.arange(size), 2).astype(float) * LEVEL_PRICE
        return tables.reshape(2 * size, -1) == (condition.test == "in"), prices

    def variant(
        self, condition: Condition, table: NDArray[np.bool_], index: int
    ) -> Condition:
        if condition.test in COMPARE:
            rising = condition if condition.test in (">=", ">") else condition.negate()
            moved = rising.moved_to(self._grid.cuts[index])
            return moved if rising is condition else moved.negate()
        levels = np.flatnonzero(table == (condition.test == "in"))
        named = condition_on(self.column, "in", levels)
        return named if condition.test == "in" else named.negate()

    def _cuts(self, n_bins: int) -> Floats:
        binning = Binning("round", n_bins, self._given)
        cuts = choose_cuts(self.column, self._histogram, binning)
        return parting_cuts(cuts, self._histogram.values)

    @cached_property
    def _grid(self) -> Bins:
        if self.column.kind in ("unordered", "boolean"):
            return Bins(self.column, np.array([0.5]))
        return Bins(self.column, self._cuts(_FINE_BINS))

    @cached_property
    def _bins(self) -> NDArray[np.intp]:
        return self._grid.of(self._numbers)
