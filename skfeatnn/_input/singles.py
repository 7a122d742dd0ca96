"""Decimals such as 0.7, which single precision holds as another number: their twin.

A threshold or a code must catch both, whichever way a table or a database stores it.
"""

from __future__ import annotations

import numpy as np

_LARGEST = float(np.finfo(np.float32).max)


def _single(number: float) -> np.float32 | None:
    return np.float32(number) if abs(number) < _LARGEST and number % 1 else None


def twin_of(number: float) -> float:
    """Return a decimal in single precision if that prints as it, or else as it is."""
    single = _single(number)
    return (
        float(single) if single is not None and float(str(single)) == number else number
    )


def decimal_of(number: float) -> float:
    """Return the decimal that a number is the twin of, or else the number."""
    single = _single(number)
    return (
        float(str(single)) if single is not None and float(single) == number else number
    )


def threshold_for(number: float, is_lower_bound: bool = True) -> float:
    """Move a threshold so that a decimal and its twin both lie on its closed side."""
    decimal = decimal_of(number)
    return (min if is_lower_bound else max)(decimal, twin_of(decimal))
