"""Finding which bin each value of several columns is in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Up to this many edges, comparing with all of them beats a binary search.
_MAX_COMPARED = 64


class Binner:
    """Counts the edges that each value has reached. NaN reaches none."""

    def __init__(self, edges: Sequence[Sequence[float]]) -> None:
        longest = max(map(len, edges), default=0)
        self.dtype = np.min_scalar_type(longest + 2)
        self._searched = {}
        by_size = defaultdict(list)
        for index, of_column in enumerate(edges):
            if len(of_column) > _MAX_COMPARED:
                self._searched[index] = np.array(of_column)
            else:
                by_size[max(len(of_column), 8).bit_length()].append(index)
        # Columns with about as many edges are compared at once, padded with NaN.
        self._compared = []
        for indices in by_size.values():
            padded = np.full(
                (len(indices), max(len(edges[i]) for i in indices)), np.nan
            )
            for row, index in zip(padded, indices, strict=True):
                row[: len(edges[index])] = edges[index]
            chosen = slice(None) if len(indices) == len(edges) else np.array(indices)
            self._compared.append((chosen, padded[:, :, None]))

    def bins(self, block: NDArray[np.float64]) -> NDArray[Any]:
        """Bin a block of shape (n_columns, n_rows)."""
        bins = np.empty(block.shape, self.dtype)
        for chosen, edges in self._compared:
            is_reached = block[chosen, None] >= edges
            bins[chosen] = np.add.reduce(is_reached.view(np.uint8), 1, np.uint8)
        for index, edges in self._searched.items():
            found = np.searchsorted(edges, block[index], side="right")
            bins[index] = np.where(np.isnan(block[index]), 0, found)
        return bins
