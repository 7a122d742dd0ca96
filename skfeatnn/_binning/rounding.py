"""Short numbers to print as thresholds."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.columns import TEMPORAL_KINDS

# A day, an hour, a minute, a second and its parts, in microseconds.
_TIME_STEPS = (86_400e6, 3_600e6, 60e6, 1e6, 1e3, 1.0)


def midpoint(low: float, high: float, kind: str) -> float:
    """Return the textbook cut between two neighbouring values."""
    if kind != "number":
        return cut_between(low, high, kind)
    middle = low / 2 + high / 2
    tidy = float(f"{middle:.14g}")
    return next(cut for cut in (tidy, middle, high) if low < cut <= high)


def cut_between(low: float, high: float, kind: str) -> float:
    """Return the shortest cut that puts `low` below it and `high` on or above it."""
    if kind == "ordered":
        return float(high)
    if kind == "number" and max(abs(low), abs(high)) < 1e38:
        # Where there is room, the cut also holds for float32 copies of the two.
        inner_low = max(low, float(np.float32(low))) + abs(low) * 2**-23
        inner_high = min(high, float(np.float32(high)))
        if inner_low < inner_high:
            low, high = inner_low, inner_high
    return roundest(low, high, kind)


def half_span(values: NDArray[np.float64]) -> float:
    """Return half the range of the middle 80% of rising values. A half is finite."""
    tenth = len(values) // 10
    return values[-1 - tenth] / 2 - values[tenth] / 2


def cut_below(values: NDArray[np.float64], rank: int, kind: str) -> float:
    """Return a short cut between one of some rising values and the one before it."""
    low, high = values[rank - 1 : rank + 1]
    cut, is_wide = (
        cut_between(low, high, kind),
        high / 2 - low / 2 > half_span(values) / 10,
    )
    if kind == "number" and is_wide and cut > 0.01 * low + 0.99 * high:
        # Across a wide gap, 999.99 belongs with 1,000, if that costs no more digits.
        inner = roundest(0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high, kind)
        if low < inner and len(f"{inner:.15g}") <= len(f"{cut:.15g}"):
            return inner
    return cut


def roundest(low: float, high: float, kind: str) -> float:
    """Return the roundest number in (low, high], the most central of equals."""
    low, high = float(low), float(high)
    middle = low / 2 + high / 2
    if kind in TEMPORAL_KINDS:
        candidates = (
            cut
            for step in _TIME_STEPS
            for cut in (round(middle / step) * step, high // step * step)
        )
    else:
        coarsest = -math.floor(math.log10(max(abs(low), abs(high), 1e-300))) - 1
        candidates = (
            round(near, digits) + 0.0
            for digits in range(max(coarsest, -307), coarsest + 18)
            for near in (middle, high)
        )
    fallback = float(math.ceil(high)) if kind in TEMPORAL_KINDS else high
    return next((cut for cut in candidates if low < cut <= high), fallback)
