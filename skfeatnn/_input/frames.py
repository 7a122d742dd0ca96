"""Handing a table on as a frame, in which each categorical column stays one."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skfeatnn._input.levels import plain
from skfeatnn._input.raw import RawColumn
from skfeatnn._input.table import Table


def as_frame(table: Table, library: str | None, categorical: Container[int]) -> Any:
    """Return a frame of a library, by default the table's own or else pandas.

    The columns at the positions in `categorical` become categorical too.
    """
    given = nw.from_native(table.native, eager_only=True) if table.is_frame else None
    given_library = None if given is None else str(given.implementation)
    backend: Any = library or given_library or "pandas"
    columns = {}
    for position, name in enumerate(table.names):
        if given is None or backend != given_library:
            columns[name] = _series(
                table.column(position), backend, position in categorical
            )
        elif position in categorical and not table.column(position).is_declared:
            columns[name] = _series(table.column(position), backend, True)
    if given is not None and backend == given_library:
        return given.with_columns(**columns).to_native()
    first, *_ = columns
    return columns[first].alias(first).to_frame().with_columns(**columns).to_native()


def _series(raw: RawColumn, backend: Any, is_categorical: bool) -> Any:
    is_categorical |= raw.is_declared
    if backend == "pandas":
        series = pd.Series(raw.values)
        if isinstance(raw.values, pd.Categorical) and not raw.is_declared:
            series = series.astype(object)
        series = series.infer_objects()
        if is_categorical:
            series = series.astype(pd.CategoricalDtype(raw.order, bool(raw.order)))
        return nw.from_native(series, series_only=True)
    if (
        not is_categorical
        and isinstance(raw.values, np.ndarray)
        and raw.values.dtype.kind in "biuf"
    ):
        return nw.new_series("", raw.values, backend=backend)
    codes, levels = raw.factorized
    # Only pandas has categories that are not text.
    levels = [str(plain(level)) for level in levels] if is_categorical else levels
    cells = np.fromiter([*levels, None], object)[codes].tolist()
    if not is_categorical:
        return nw.new_series("", cells, backend=backend)
    dtype = nw.Enum([str(plain(v)) for v in raw.order]) if raw.order else nw.Categorical
    return nw.new_series("", cells, nw.String, backend=backend).cast(dtype)
