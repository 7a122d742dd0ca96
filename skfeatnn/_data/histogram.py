"""A quantity's distinct values, with the weight and the classes at each."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Cells(NamedTuple):
    """The pairs of value and class that occur, in order of value.

    Each array has shape (n_cells,). A full table would grow with values times classes.
    """

    rank: NDArray[np.intp]
    label: NDArray[np.intp]
    weight: NDArray[np.float64]


class Histogram(NamedTuple):
    """Known values, rising, and the weight of each. Both have shape (n_values,)."""

    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    cells: Cells | None = None

    @property
    def is_zero_one(self) -> bool:
        return len(self.values) == 2 and self.values.tolist() == [0, 1]

    def median(self, kind: str) -> float:
        if not len(self.values):
            return math.nan
        cumulative = np.cumsum(self.weights)
        half = cumulative[-1] / 2
        lower = self.values[np.searchsorted(cumulative, half, side="left")]
        upper = self.values[np.searchsorted(cumulative, half, side="right")]
        # Only between two numbers is there always another value.
        return float(lower / 2 + upper / 2 if kind == "number" else lower)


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
    return Histogram(distinct, totals, _cells(ranks, y[is_known], weights, len(totals)))


def _cells(
    ranks: NDArray[np.intp],
    y: NDArray[np.intp],
    weights: NDArray[np.float64],
    n_values: int,
) -> Cells:
    shift = int(y.max(initial=0)).bit_length()
    keys = ranks << shift | y
    if n_values << shift <= 4 * len(keys):
        totals = np.bincount(keys, weights).astype(float, copy=False)
        keys = np.flatnonzero(totals > 0)
        totals = totals[keys]
    else:
        keys, cell = np.unique(keys, return_inverse=True)
        totals = np.bincount(cell, weights).astype(float, copy=False)
    return Cells(keys >> shift, keys & (1 << shift) - 1, totals)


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
