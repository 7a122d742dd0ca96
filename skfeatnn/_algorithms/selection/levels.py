"""Counting an unordered column's levels by class."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.jit import kernel
from skfeatnn._vocabulary.information import count_table
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.raw import RawColumn

_SMALL = 256
# On fewer rows, the kernel would not earn back the time to load it.
_KERNEL_ROWS = 10_000


def level_counts(raw: RawColumn, labels: Labels) -> NDArray[np.float64]:
    """Return the weight of each level and class. Gaps are a level."""
    _, y, weights = labels
    if len(y) >= _KERNEL_ROWS and raw.values.dtype in (np.int64, np.float64):
        counts = np.zeros((_SMALL, labels.n_classes))
        if _count_small_numbers(raw.values, y, weights, counts):
            return counts
    return count_table(raw.factorized[0] + 1, y, weights, labels.n_classes)


@kernel
def _count_small_numbers(
    values: NDArray[Any],
    y: NDArray[np.intp],
    weights: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> bool:
    """Count in one pass, with no hashing, or give up at a value that is no index."""
    for row in range(len(values)):
        value = values[row]
        if not (0 <= value < len(counts) and value == int(value)):
            return False
        counts[int(value), y[row]] += weights[row]
    return True
