"""One column's values, parted into bins, levels and states, as tables list them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.cuts import bin_indices
from skfeatnn._input.columns import OTHER, Column


@dataclass(frozen=True, eq=False)
class Bins:
    """The ordinary bins in order, then the gap, then each special code.

    An unordered column's ordinary bins are its levels, and then one for every other
    level. If it has `cuts`, those give each level's group, or -1 for the others.
    """

    column: Column
    cuts: NDArray[np.float64]

    @cached_property
    def n_ordinary(self) -> int:
        """The number of ordinary bins, which is also the index of the gap's."""
        if self.is_grouped:
            return int(self.cuts.max()) + 2
        is_unordered = self.column.kind == "unordered"
        return len(self.column.levels if is_unordered else self.cuts) + 1

    @property
    def is_grouped(self) -> bool:
        return self.column.kind == "unordered" and len(self.cuts) > 0

    @cached_property
    def of_level(self) -> NDArray[np.intp]:
        """The bin of each level of an unordered column, and lastly of any other."""
        groups = self.cuts if self.is_grouped else np.arange(len(self.column.levels))
        return np.append(groups, OTHER).astype(np.intp) % self.n_ordinary

    def levels_in(self, bins: Iterable[int]) -> list[float]:
        """Return the codes of the levels in some ordinary bins."""
        if not self.is_grouped:
            return sorted(float(b) for b in bins if b < len(self.column.levels))
        return (
            np.flatnonzero(np.isin(self.of_level[:-1], list(bins)))
            .astype(float)
            .tolist()
        )

    def __len__(self) -> int:
        return self.n_ordinary + 1 + len(self.column.special)

    @cached_property
    def examples(self) -> NDArray[np.float64]:
        """A number from each bin."""
        if self.column.kind == "unordered":
            firsts = np.unique(self.of_level, return_index=True)[1]
            return np.append(firsts[:-1], [OTHER, np.nan])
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
            return int(self.of_level[int(number)])
        if number in self.column.special:
            return self.n_ordinary + 1 + self.column.special.index(number)
        return bisect_right(self.cuts, number)

    def of(self, numbers: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each number's bin."""
        if self.column.kind == "unordered":
            # A gap is read as the code -2.
            by_code = np.insert(self.of_level, -1, self.n_ordinary)
            return by_code.take(np.fmax(numbers, -2).astype(np.intp))
        bins = bin_indices(numbers, self.cuts)
        for index, code in enumerate(self.column.special, self.n_ordinary + 1):
            bins[numbers == code] = index
        return bins
