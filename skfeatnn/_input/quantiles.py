"""Weighted medians and quantiles."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats


def quantile_boundaries(weights: Floats, n_bins: int) -> NDArray[np.intp]:
    """Given rising values' weights, return the rank that starts each later bin."""
    below = np.arange(len(weights) - 1)
    if len(weights) > n_bins:
        # A value that fills several bins gets one, and the rest share the others.
        heaviest = np.sort(weights)[: -n_bins - 1 : -1]
        left_over = weights.sum() - np.cumsum(heaviest) + heaviest
        cap = (left_over / np.arange(n_bins, 0, -1)).min()
        cumulative = np.cumsum(np.minimum(weights, cap))
        targets = np.arange(1, n_bins) * cumulative[-1] / n_bins
        midway = (cumulative[:-2] + cumulative[1:-1]) / 2
        below = np.unique(np.searchsorted(midway, targets * (1 - 1e-12)))
    return below + 1


def median_of(
    values: NDArray[np.float64], weights: NDArray[np.float64], kind: str
) -> float:
    known, is_known = known_values(values)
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


def known_values(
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
