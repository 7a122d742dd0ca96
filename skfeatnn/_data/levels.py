"""When two values are the same level of a column, or the same label."""

from __future__ import annotations

import contextlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Give 1, 1.0 and NumPy's forms of them one form."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return int(value)
    return value


def canonical(value: Any, is_text: bool) -> Any:
    """Return the level that a value is, or None for blank text.

    Outer spaces and Unicode form make no level. In a column of text, 2 is "2".
    """
    value = plain(value)
    if is_text and isinstance(value, Real):
        value = str(value)
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip() or None
    return value


def loose_key(value: Any) -> Any:
    """Return what is left of a value without its case, its type or float64's digits."""
    value = plain(value)
    if isinstance(value, str | bool):
        value = unicodedata.normalize("NFKC", str(value)).strip().casefold()
        # Only short numerals are read, as longer ones would lose digits.
        if len(value) < 16 and value[-1:].isdigit() and "e" not in value:
            with contextlib.suppress(ValueError):
                value = plain(float(value))
    if isinstance(value, float) and abs(value) < 1e38:
        return np.float32(value).tobytes()
    return value


def by_loose_key(levels: Iterable[Any]) -> dict[Any, list[int]]:
    codes = defaultdict(list)
    for code, level in enumerate(levels):
        codes[loose_key(level)].append(code)
    return dict(codes)


def case_twins(levels: Iterable[Any]) -> list[str]:
    """Return the first levels that differ only in case, if any do."""
    found = defaultdict(list)
    for level in levels:
        if isinstance(level, str):
            found[level.casefold()].append(level)
    return next((twins for twins in found.values() if len(twins) > 1), [])
