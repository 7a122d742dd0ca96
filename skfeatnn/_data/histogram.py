"""A quantity's distinct values, with the weight and the classes at each."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.information import Contingency, contingency_of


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
    known, is_known = _known(values)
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


def median_of(
    values: NDArray[np.float64], weights: NDArray[np.float64], kind: str
) -> float:
    known, is_known = _known(values)
    if not len(known):
        return math.nan
    if weights.min() == weights.max():
        lower, upper = np.sort(known)[[(len(known) - 1) // 2, len(known) // 2]]
    else:
        order = np.argsort(known)
        cumulative = np.cumsum(weights[is_known][order])
        halves = cumulative[-1] * np.array([0.5 - 1e-12, 0.5 + 1e-12])
        lower, upper = known[order[np.searchsorted(cumulative, halves)]]
    # Only between two numbers is there always another value.
    return float(lower / 2 + upper / 2 if kind == "number" else lower)


def _known(
    values: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | slice]:
    """Drop the gaps, and move infinities onto the outermost finite values."""
    is_finite = np.isfinite(values)
    if is_finite.all():
        return values, slice(None)
    finite = values[is_finite]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    if low == high:
        # There is no outer bin to join, and infinity still differs from the rest.
        low, high = low - abs(low) - 1, high + abs(high) + 1
    is_known = ~np.isnan(values)
    return np.clip(values[is_known], low, high), is_known
