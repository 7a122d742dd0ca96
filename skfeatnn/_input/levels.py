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


def loose_key(value: Any, reads_numerals: bool) -> Any:
    """Return what is left of a value without its case, its type or float64's digits."""
    value = plain(value)
    if isinstance(value, str | bool) or not reads_numerals:
        value = unicodedata.normalize("NFKC", str(value)).strip().casefold()
        value = _as_number(value) if reads_numerals else value
    if isinstance(value, float) and abs(value) < 1e38:
        return np.float32(value).tobytes()
    return value


def loses_digits(level: Any) -> bool:
    """Say whether text such as "007" would be spelled otherwise as a number."""
    return isinstance(level, str) and str(_as_number(level)) != level


def _as_number(text: str) -> Any:
    # Only short numerals are read, as longer ones would lose digits.
    if len(text) < 16 and text[-1:].isdigit() and "e" not in text:
        with contextlib.suppress(ValueError):
            return plain(float(text))
    return text


def case_twins(levels: Iterable[Any]) -> list[str]:
    """Return the first levels that differ only in case, if any do."""
    found = defaultdict(list)
    for level in levels:
        if isinstance(level, str):
            found[level.casefold()].append(level)
    return next((twins for twins in found.values() if len(twins) > 1), [])


def lower_cases(text: str) -> list[str]:
    """Return what engines make of a text in any case. Some lower only its ASCII."""
    of_ascii = (each.encode().lower().decode() for each in (text, text.upper()))
    return [*dict.fromkeys([text.lower(), *of_ascii])]


def without_accents(text: str) -> str:
    """Return what the loosest collations keep of a text."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))
