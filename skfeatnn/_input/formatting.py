"""How a value or a name is written in text."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from typing import Any

import numpy as np


def text_value(value: Any) -> str:
    if isinstance(value, dt.datetime):
        is_whole_day = value.tzinfo is None and value.time() == dt.time()
        return value.date().isoformat() if is_whole_day else value.isoformat(sep=" ")
    return repr(str(value)) if isinstance(value, str) else str(value)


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
