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


def count_table(
    bins: NDArray[np.intp],
    y: NDArray[np.intp],
    weights: NDArray[np.float64],
    n_classes: int,
) -> NDArray[np.float64]:
    """Return the weight in each bin and class, shape (n_bins, n_classes)."""
    size = (int(bins.max()) + 1) * n_classes
    cells = bins * n_classes
    cells += y
    counts = np.bincount(cells, weights, size)
    return np.asarray(counts, dtype=np.float64).reshape(-1, n_classes)


def information_of(table: NDArray[np.float64]) -> Information:
    split_entropy = entropy_of(table.sum(axis=1))
    class_entropy = entropy_of(table.sum(axis=0))
    gain = split_entropy + class_entropy - entropy_of(table)
    # What is left of an exact zero after rounding must not count as a gain.
    return Information(gain if gain > 1e-14 else 0.0, split_entropy, class_entropy)


def dispersion_of(parts: list[Information]) -> float:
    """Return the mean of H(class | feature) over some features."""
    return float(np.mean([part.class_entropy - part.gain for part in parts]))
