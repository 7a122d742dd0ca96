"""Shannon's measures over tables of weighted counts, in bits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Information(NamedTuple):
    """What a partition of the rows says about their class."""

    gain: float
    split_entropy: float
    class_entropy: float

    def score(self, criterion: str) -> float:
        if self.gain == 0 or criterion == "gain":
            return self.gain
        if criterion == "gain_ratio":
            return self.gain / self.split_entropy
        return 2 * self.gain / (self.split_entropy + self.class_entropy)


def xlog2x(counts: Any) -> Any:
    # In place, because fresh memory costs more than the logarithms do.
    result = np.asarray(np.maximum(counts, 1e-300))
    np.log2(result, out=result)
    result *= counts
    return result


def entropy_of(counts: NDArray[Any]) -> float:
    # Sorting makes the rounding, and so any tie, independent of the cells' order.
    shares = np.sort(counts, axis=None)
    return float(0.0 - xlog2x(shares / shares.sum()).sum())


class Contingency(NamedTuple):
    """The cells of a table of counts that are not empty. Each array is (n_cells,)."""

    bin: NDArray[np.intp]
    label: NDArray[np.intp]
    weight: NDArray[np.float64]


def contingency_of(
    bins: NDArray[np.intp], y: NDArray[np.intp], weights: NDArray[np.float64]
) -> Contingency:
    """Weigh each pair of bin and class, in order of bin, with no full table."""
    shift = int(y.max(initial=0)).bit_length()
    keys = bins << shift
    keys |= y
    if int(bins.max(initial=0)) << shift <= 4 * len(keys):
        totals = np.bincount(keys, weights).astype(float, copy=False)
        keys = np.flatnonzero(totals > 0)
        totals = totals[keys]
    else:
        keys, cell = np.unique(keys, return_inverse=True)
        totals = np.bincount(cell, weights).astype(float, copy=False)
    return Contingency(keys >> shift, keys & (1 << shift) - 1, totals)


def information_of(table: Contingency) -> Information:
    split_entropy = entropy_of(np.bincount(table.bin, table.weight))
    class_entropy = entropy_of(np.bincount(table.label, table.weight))
    gain = split_entropy + class_entropy - entropy_of(table.weight)
    # What is left of an exact zero after rounding must not count as a gain.
    return Information(gain if gain > 1e-14 else 0.0, split_entropy, class_entropy)


def dispersion_of(parts: list[Information]) -> float:
    """Return the mean of H(class | feature) over some features."""
    return float(np.mean([part.class_entropy - part.gain for part in parts]))
