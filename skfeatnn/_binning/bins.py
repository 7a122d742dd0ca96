"""One column's values, parted into bins, levels and states, as tables list them."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.cuts import bin_indices
from skfeatnn._input.columns import OTHER, Column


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

    @property
    def n_seen(self) -> int:
        """The number of bins before the states. A new level is a state."""
        return self.states()[0][0]

    def of_one(self, number: float) -> int:
        """Like `of`, without the cost of a call to NumPy."""
        if number != number:
            return self.n_ordinary
        if self.column.kind == "unordered":
            return int(number) if number >= 0 else self.n_ordinary - 1
        if number in self.column.special:
            return self.n_ordinary + 1 + self.column.special.index(number)
        return bisect_right(self.cuts, number)

    def of(self, numbers: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each number's bin."""
        if self.column.kind == "unordered":
            other_or_gap = self.n_ordinary - 1 + np.isnan(numbers)
            return np.where(numbers >= 0, numbers, other_or_gap).astype(np.intp)
        bins = bin_indices(numbers, self.cuts)
        for index, code in enumerate(self.column.special, self.n_ordinary + 1):
            bins[numbers == code] = index
        return bins
