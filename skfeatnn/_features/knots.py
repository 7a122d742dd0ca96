"""Where the ramps of an interpolated code start and end, however wild its values."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.histogram import Histogram
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats

# A ramp is split if, somewhere along it, its height and the share of its values that
# lie below differ by this much. A normal tail stays under it, and a log-normal does
# not.
_MAX_UNEVENNESS = 0.6


def ramp_knots(
    column: Column, histogram: Histogram, cuts: Floats, are_given: bool
) -> Floats | None:
    """Return the ends of the ramps: the cuts, the extremes, and more in a long tail.

    Cuts that `are_given` by the user are the only knots between the extremes.
    """
    seen, weights, _ = histogram
    if not column.is_quantity or len(seen) < 2:
        return None
    knots = [seen[0]]
    inner = cuts[(cuts > seen[0]) & (cuts < seen[-1])]
    for cut, following in pairwise([*inner, seen[-1]]):
        # With no value in between, the ramps on each side of a cut would be twins.
        if seen[np.searchsorted(seen, knots[-1], side="right")] < following:
            knots.append(cut)
    knots.append(seen[-1])
    if are_given:
        return np.array(knots)
    added = [knot for ends in pairwise(knots) for knot in _splits(seen, *ends)]
    # One wild row gets no ramp to itself.
    for end, neighbour in ((0, 1), (-1, -2)):
        is_one_row = weights[end] < 1.5 * weights.min()
        if is_one_row and seen[neighbour] in added:
            knots.pop(end)
    return np.unique(knots + added)


def knots_around(cuts: Floats, seen: Floats) -> Floats:
    """Return the cuts, between a knot below and a knot above them and the values."""
    if not len(cuts):
        return seen[[0, -1]]
    margin = seen[-1] / 2 - seen[0] / 2
    low = seen[0] if seen[0] < cuts[0] else cuts[0] - margin
    high = seen[-1] if seen[-1] > cuts[-1] else cuts[-1] + margin
    return np.array([low, *cuts, high])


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
