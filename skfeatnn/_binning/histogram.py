"""A quantity's distinct values, with the weight and the classes at each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.information import Contingency, contingency_of
from skfeatnn._input.quantiles import known_values


class Histogram(NamedTuple):
    """Known values, rising, and the weight of each. Both have shape (n_values,).

    In `cells`, a bin is the rank of a value.
    """

    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    cells: Contingency | None = None

    @property
    def is_zero_one(self) -> bool:
        return len(self.values) == 2 and self.values.tolist() == [0, 1]


def histogram_of(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    y: NDArray[np.intp] | None = None,
) -> Histogram:
    """Count the known values, by class too if `y` is given."""
    known, is_known = known_values(values)
    if y is None and weights.min() == weights.max():
        # Without an inverse, unique needs only a plain sort.
        distinct, counts = np.unique(known, return_counts=True)
        return Histogram(distinct, counts * weights[0])
    distinct, ranks = np.unique(known, return_inverse=True)
    weights = weights[is_known]
    totals = np.bincount(ranks, weights).astype(float, copy=False)
    if y is None:
        return Histogram(distinct, totals)
    return Histogram(distinct, totals, contingency_of(ranks, y[is_known], weights))
