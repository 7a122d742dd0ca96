"""Where the ramps of an interpolated code start and end, however wild its values."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.histogram import Histogram

# A ramp is split if, somewhere along it, its height and the share of its values that
# lie below differ by this much. A normal tail stays under it, and a log-normal does
# not.
_MAX_UNEVENNESS = 0.6
# Files use up to this many codes at each end, such as -7, -8 and -9. Telling them from
# the rest takes about this many distinct values.
_MAX_CODES, _MIN_VALUES = 3, 20


def ramp_knots(histogram: Histogram, cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the ends of the ramps: the cuts, the extremes, and more in a long tail."""
    seen, weights, _ = histogram
    knots = [seen[0]]
    inner = cuts[(cuts > seen[0]) & (cuts < seen[-1])]
    for cut, following in pairwise([*inner, seen[-1]]):
        # With no value in between, the ramps on each side of a cut would be twins.
        if seen[np.searchsorted(seen, knots[-1], side="right")] < following:
            knots.append(cut)
    knots.append(seen[-1])
    added = [knot for ends in pairwise(knots) for knot in _splits(seen, *ends)]
    # One wild row gets no ramp to itself.
    for end, neighbour in ((0, 1), (-1, -2)):
        is_one_row = weights[end] < 1.5 * np.median(weights) if added else False
        if is_one_row and seen[neighbour] in added:
            knots.pop(end)
    return np.unique(knots + added)


def _splits(seen: NDArray[np.float64], low: float, high: float) -> list[float]:
    """Return knots that keep the values between two others from crowding together."""
    inside = seen[np.searchsorted(seen, low, "right") : np.searchsorted(seen, high)]
    if len(inside) < 2:
        return []
    heights = (inside / 2 - low / 2) / (high / 2 - low / 2)
    unevenness = np.abs(heights - np.arange(1, len(inside) + 1) / (len(inside) + 1))
    if unevenness.max() <= _MAX_UNEVENNESS:
        return []
    knot = float(inside[unevenness.argmax()])
    return [*_splits(inside, low, knot), knot, *_splits(inside, knot, high)]


def likely_codes(histogram: Histogram) -> tuple[float, ...]:
    """Return repeated values that lie further from all the others than those span."""
    seen, weights, _ = histogram
    if len(seen) < _MIN_VALUES:
        return ()
    # Halves cannot overflow.
    halves, low, high = seen / 2, _MAX_CODES, len(seen) - 1 - _MAX_CODES
    while True:
        reach = halves[high] - halves[low]
        ends = halves[low] - reach, halves[high] + reach
        near = (
            np.searchsorted(halves, ends[0]),
            np.searchsorted(halves, ends[1], "right") - 1,
        )
        if near == (low, high):
            break
        low, high = map(int, near)
    is_code = weights > 1.5 * weights.min()
    is_code[low : high + 1] = False
    return tuple(seen[is_code].tolist())
