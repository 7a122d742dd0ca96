"""Short numbers to print as thresholds. Each function takes arrays of intervals."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.columns import TEMPORAL_KINDS
from skfeatnn._input.values import Floats

# A day, an hour, a minute, a second and its parts, in microseconds.
_TIME_STEPS = np.array([86_400e6, 3_600e6, 60e6, 1e6, 1e3, 1.0])
_POWERS = np.array([float(f"1e{power}") for power in range(330)])
# A float has this many digits. Past this power of ten, scaling by it is inexact.
_N_DIGITS, _EXACT_POWER = 18, 22


class Rounded(NamedTuple):
    """Cuts, and the decimal places that each needs, which are negative for tens."""

    cuts: Floats
    places: NDArray[np.intp]


def midpoints(low: Floats, high: Floats, kind: str) -> Floats:
    """Return the textbook cuts between neighbouring values."""
    if kind != "number":
        return cuts_between(low, high, kind).cuts
    middle = low / 2 + high / 2
    middle = np.where(middle > low, middle, high)
    tidy = np.array([float(f"{number:.14g}") for number in middle])
    return np.where((low < tidy) & (tidy <= high), tidy, middle)


def cuts_between(low: Floats, high: Floats, kind: str) -> Rounded:
    """Return the shortest cuts that put `low` below them and `high` on or above."""
    if kind == "number":
        # Where there is room, a cut also holds for float32 copies of the two.
        with np.errstate(all="ignore"):
            inner_low = np.maximum(low, low.astype(np.float32)) + np.abs(low) * 2**-23
            inner_high = np.minimum(high, high.astype(np.float32))
        has_room = inner_low < inner_high
        low, high = np.where(has_room, [inner_low, inner_high], [low, high])
    return roundest(low, high, kind)


def half_span(values: Floats) -> float:
    """Return half the range of the middle 80% of rising values. A half is finite."""
    tenth = len(values) // 10
    return values[-1 - tenth] / 2 - values[tenth] / 2


def cuts_below(values: Floats, ranks: NDArray[np.intp], kind: str) -> Rounded:
    """Return a short cut between each of some rising values and the one before it."""
    low, high = values[ranks - 1], values[ranks]
    cuts, places = cuts_between(low, high, kind)
    if kind != "number" or not len(ranks):
        return Rounded(cuts, places)
    # Across a wide gap, 999.99 belongs with 1,000, if that costs no more digits.
    is_wide = high / 2 - low / 2 > half_span(values) / 10
    if len(wide := np.flatnonzero(is_wide & (cuts > 0.01 * low + 0.99 * high))):
        low, high = low[wide], high[wide]
        inner = roundest(0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high, kind).cuts
        for index, least, cut in zip(wide, low, inner, strict=True):
            if least < cut and len(f"{cut:.15g}") <= len(f"{cuts[index]:.15g}"):
                cuts[index] = cut
    return Rounded(cuts, places)


@np.errstate(all="ignore")
def roundest(low: Floats, high: Floats, kind: str) -> Rounded:
    """Return the roundest number in each (low, high], the most central of equals."""
    if kind == "ordered":
        return Rounded(np.floor(high), np.zeros(len(high), np.intp))
    middle = low / 2 + high / 2
    if kind in TEMPORAL_KINDS:
        steps, coarsest = _TIME_STEPS[:, None], np.zeros(len(low), np.intp)
        tried = [np.rint(middle / steps) * steps, high // steps * steps]
        high = np.ceil(high)
    else:
        size = np.maximum(np.abs(low), np.abs(high)).clip(1e-300)
        coarsest = (-np.floor(np.log10(size)) - 1).astype(np.intp).clip(-307)
        places = coarsest + np.arange(_N_DIGITS)[:, None]
        up, down = _POWERS[places.clip(0)], _POWERS[(-places).clip(0)]
        tried = [np.rint(near * up / down) * down / up for near in (middle, high)]
    # The candidates run from the coarsest to the finest, and `high` is the last resort.
    finest_last = np.stack(tried, axis=1).reshape(2 * len(tried[0]), len(low))
    candidates = np.vstack([finest_last, high])
    first = ((low < candidates) & (candidates <= high)).argmax(axis=0)
    cuts = candidates[first, np.arange(len(low))] + 0.0
    for index in np.flatnonzero(np.abs(coarsest + first // 2) > _EXACT_POWER):
        if low[index] < (tidy := float(f"{cuts[index]:.15g}")) <= high[index]:
            cuts[index] = tidy
    return Rounded(cuts, np.where(cuts == 0, -len(_POWERS), coarsest + first // 2))
