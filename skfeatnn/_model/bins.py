"""One column's values, parted into bins, levels and states, as tables list them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.cuts import bin_indices
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._model.conditions import Condition, Formula, Junction, is_missing

_MAX_LISTED = 6


@dataclass(frozen=True, eq=False)
class Bins:
    """The ordinary bins in order, then the gap, then each special code.

    An unordered column has no `cuts`. Its ordinary bins are its levels, and then one
    for every other level.
    """

    column: Column
    cuts: NDArray[np.float64]

    @property
    def n_ordinary(self) -> int:
        """The number of ordinary bins, which is also the index of the gap's."""
        is_unordered = self.column.kind == "unordered"
        return len(self.column.levels if is_unordered else self.cuts) + 1

    def __len__(self) -> int:
        return self.n_ordinary + 1 + len(self.column.special)

    @cached_property
    def examples(self) -> NDArray[np.float64]:
        """A number from each bin."""
        if self.column.kind == "unordered":
            return np.append(np.arange(len(self.column.levels)), [OTHER, np.nan])
        lowest = np.append(-np.inf, self.cuts)
        while (is_code := np.isin(lowest, self.column.special)).any():
            lowest[is_code] = np.nextafter(lowest[is_code], np.inf)
        return np.concatenate([lowest, [np.nan], self.column.special])

    def states(self) -> list[list[int]]:
        """Return the bins that hold no ordinary values, as a table's rows have them."""
        column, gap = self.column, self.n_ordinary
        states = [[index] for index in range(gap, len(self))]
        if column.kind != "unordered" or column.pooled:
            return states
        return [[gap - 1], [gap]] if column.has_gaps else [[gap - 1, gap]]

    def of(self, numbers: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each number's bin."""
        if self.column.kind == "unordered":
            other_or_gap = self.n_ordinary - 1 + np.isnan(numbers)
            return np.where(numbers >= 0, numbers, other_or_gap).astype(np.intp)
        bins = bin_indices(numbers, self.cuts)
        for index, code in enumerate(self.column.special, self.n_ordinary + 1):
            bins[numbers == code] = index
        return bins

    def formula(self, chosen: Iterable[int]) -> Formula:
        """Describe one special code, or the gap with or without some ordinary bins.

        Unless the column is unordered, those must be neighbours.
        """
        chosen, gap = set(map(int, chosen)), self.n_ordinary
        # So that the text always says where a gap goes.
        column = replace(self.column, has_gaps=self.column.has_gaps or gap in chosen)
        if max(chosen) > gap:
            return Condition(column, "in", (column.special[max(chosen) - gap - 1],))
        ordinary = sorted(chosen - {gap})
        if column.kind == "unordered" and gap - 1 in chosen:
            named = sorted(set(range(gap - 1)) - chosen)
            return Condition(column, "not in", tuple(map(float, named)), gap in chosen)
        if column.kind == "unordered" or not ordinary:
            return Condition(column, "in", tuple(map(float, ordinary)), gap in chosen)
        bounds = self._bounds(column, ordinary[0], ordinary[-1])
        if len(bounds) == 1:
            return replace(bounds[0], missing=gap in chosen)
        between = Junction("and", tuple(bounds))
        return (
            Junction("or", (between, is_missing(column))) if gap in chosen else between
        )

    def _bounds(self, column: Column, first: int, last: int) -> list[Condition]:
        if column.kind == "boolean" and first == last:
            return [Condition(column, "true" if first else "false")]
        bounds = [
            Condition(column, ">=", (float(cut),)) for cut in self.cuts[:first][-1:]
        ]
        bounds += [
            Condition(column, "<", (float(cut),)) for cut in self.cuts[last:][:1]
        ]
        if column.kind == "ordered" and bounds:
            codes = np.arange(len(column.levels), dtype=np.float64)
            own = codes[np.isin(self.of(codes), range(first, last + 1))].tolist()
            # A reader of the table may not know the levels' order.
            if own and (len(bounds) == 2 or len(own) <= _MAX_LISTED):
                return [Condition(column, "in", tuple(own))]
        inside = tuple(c for c in column.special if all(b.passes(c) for b in bounds))
        if not bounds:
            return [Condition(column, "not in", inside)]
        return [*bounds[:-1], replace(bounds[-1], excluded=inside)]
