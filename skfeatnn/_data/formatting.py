"""How a value or a name is written in text and in SQL."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np


def text_value(value: Any) -> str:
    if isinstance(value, dt.datetime):
        is_whole_day = value.tzinfo is None and value.time() == dt.time()
        return value.date().isoformat() if is_whole_day else value.isoformat(sep=" ")
    return repr(str(value)) if isinstance(value, str) else str(value)


def sql_value(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number | Decimal):
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        return str(value)
    if isinstance(value, dt.timedelta):
        return f"INTERVAL '{value.total_seconds():f}' SECOND"
    # Dates are quoted text, which databases cast and SQLite compares in order.
    return _quote(value if isinstance(value, str) else text_value(value), "'")


def sql_name(name: str) -> str:
    return _quote(name, '"')


def _quote(text: str, mark: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, mark * 2) + mark


def unique_names(names: Iterable[str]) -> np.ndarray:
    """Number the second and later uses of a name."""
    names = list(names)
    reserved = set(names)
    used: dict[str, None] = {}
    for name in names:
        unique, copy = name, 1
        while unique in used or (copy > 1 and unique in reserved):
            copy += 1
            unique = f"{name} ({copy})"
        used[unique] = None
    return np.array(list(used), dtype=object)
