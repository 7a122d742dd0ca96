"""Reading one row of plain values, as an online service scores it.

Anything else is left to `Table`, which also raises every error.
"""

from __future__ import annotations

import datetime as dt
import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.raw import instant_to_microseconds
from skfeatnn._input.schema import Schema

_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64, np.bool_])


def read_row(schema: Schema, X: Any) -> dict[int, float] | None:
    """Return a number for each position, if X is one plain row of named columns."""
    if (cells := _cells(X, schema.names)) is None:
        return None
    row = {}
    for column, cell in zip(schema.columns, cells, strict=True):
        if (number := _number(column, cell)) is None:
            return None
        row[column.position] = number
    return row


def _cells(X: Any, names: list[str]) -> Any:
    X = X[0] if type(X) is list and len(X) == 1 else X
    if type(X) is dict:
        is_whole = len(X) == len(names) and all(map(X.__contains__, names))
        return map(X.get, names) if is_whole else None
    if type(X) is pd.DataFrame:
        is_row = len(X) == 1 and X.columns.tolist() == names
        return X.to_numpy(dtype=object)[0] if is_row else None
    is_row = nw.dependencies.is_polars_dataframe(X) and len(X) == 1
    return X.row(0) if is_row and X.columns == names else None


def _number(column: Column, cell: Any) -> float | None:
    kind = type(cell)
    if cell is None or cell is pd.NA or cell is pd.NaT or column.kind == "empty":
        return math.nan
    if kind in _NUMBERS and (column.kind in ("number", "boolean") or cell != cell):
        number = float(cell)
        return column.twin_codes.get(number, number) if column.special else number
    is_text = kind is str and column.content == "text"
    if column.has_levels and (
        is_text or (kind in _NUMBERS and column.content == "number")
    ):
        code = column.code_of(cell)
        return None if code == OTHER and column.kind == "ordered" else code
    if column.kind == "datetime" and isinstance(cell, dt.date):
        is_alike = (getattr(cell, "tzinfo", None) is None) == (column.zone is None)
        return instant_to_microseconds(cell) if is_alike else None
    return None
