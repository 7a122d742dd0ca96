"""The columns that are given to a model as they are: its offset and its exposure."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from skfeatnn._input.columns import Column
from skfeatnn._input.settings import locate
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats


def offset_column(table: Table, key: Any, setting: str) -> Column | None:
    """Find the column that `offset` or `exposure` names."""
    if key is None:
        return None
    if not isinstance(key, str | Integral):
        raise TypeError(
            f"`{setting}` takes a column's name or position, not its values. Put them "
            "in X."
        )
    if not (found := locate(table, [key], setting, warns=False)):
        raise ValueError(f"`{setting}` names {key!r}, which X lacks.")
    raw = table.column(found[key])
    if raw.content not in ("number", "boolean", "empty"):
        raise ValueError(
            f"`{setting}` names column {raw.name!r}, which does not hold numbers."
        )
    return Column(raw.name, found[key], "number", "number")


def check_offsets(column: Column, numbers: Floats, is_exposure: bool) -> None:
    is_wrong = ~np.isfinite(numbers) | ((numbers < 0) & is_exposure)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        found = "is missing" if np.isnan(numbers[row]) else f"is {numbers[row]:g}"
        raise ValueError(
            f"The {'exposure' if is_exposure else 'offset'} in column {column.name!r} "
            f"{found} in row {row}. Every row needs a finite "
            f"number{' of at least 0' * is_exposure}."
        )
