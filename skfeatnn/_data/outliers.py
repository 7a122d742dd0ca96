"""Telling a few wild values from a long tail."""

from __future__ import annotations

import numpy as np

from skfeatnn._data.losses import Floats

# A gap is wide if it is this many times the core. Even a log-normal tail with a sigma
# of 2 seldom has one, while a code such as -999 beside amounts in the tens does.
WIDE_GAP = 3.0


def shortest_half(distinct: Floats) -> tuple[float, float]:
    span = max(1, (len(distinct) - 1) // 2)
    start = int(np.argmin(distinct[span:] - distinct[:-span]))
    return distinct[start], distinct[start + span]


def grown_core(distinct: Floats, low: float, high: float) -> tuple[float, float]:
    """Widen a range over rising values, until it meets a wide gap on each side."""
    while True:
        reach = WIDE_GAP * (high - low)
        near = distinct[(distinct >= low - reach) & (distinct <= high + reach)]
        grown = near.min(initial=low), near.max(initial=high)
        if grown == (low, high):
            return grown
        low, high = grown
