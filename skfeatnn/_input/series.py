"""Taking a column's values out of a pandas, polars or Arrow frame."""

from __future__ import annotations

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.raw import RawColumn


def read_series(name: str, series: nw.Series[Any]) -> RawColumn:
    native = series.to_native()
    if isinstance(native, pd.Series) and not isinstance(native.dtype, pd.ArrowDtype):
        if isinstance(native.dtype, pd.CategoricalDtype):
            order = native.dtype.categories.tolist() if native.dtype.ordered else None
            return RawColumn(name, native.array, order=order, is_declared=True)
        is_plain = isinstance(native.dtype, np.dtype | pd.SparseDtype)
        return RawColumn(name, np.asarray(native) if is_plain else native.array)

    dtype = series.dtype
    if dtype.is_nested():
        raise RawColumn.of(name, []).nested_error()
    if isinstance(dtype, nw.Datetime):
        return RawColumn(name, _read_instants(series, dtype.time_zone))
    if isinstance(dtype, nw.String) and series.implementation.is_polars():
        return RawColumn(name, _coded_text(series))
    if not isinstance(dtype, nw.Categorical | nw.Enum):
        return RawColumn(name, _to_numpy(series))
    order = None
    if isinstance(dtype, nw.Enum):
        order = list(dtype.categories)
    elif isinstance(native, pd.Series):
        arrow = native.array.__arrow_array__()  # type: ignore[attr-defined]
        if arrow.type.ordered:
            order = arrow.combine_chunks().dictionary.to_pylist()
    elif series.implementation.is_pyarrow() and nw.is_ordered_categorical(series):
        order = series.cat.get_categories().to_list()
    values = (
        _coded_text(series.cast(nw.String))
        if series.implementation.is_polars()
        else np.array(series.to_list(), dtype=object)
    )
    return RawColumn(name, values, order=order, is_declared=True)


def without_string_views(X: Any) -> Any:
    """Cast Arrow's `string_view` columns, whose rows Arrow cannot yet take."""
    if (arrow := nw.dependencies.get_pyarrow()) is None:
        return X
    view, text = arrow.string_view(), arrow.large_string()
    if isinstance(X, arrow.Table) and view in X.schema.types:
        fields = (f.with_type(text) if f.type == view else f for f in X.schema)
        return X.cast(arrow.schema(fields))
    if isinstance(X, pd.DataFrame):
        for name, dtype in X.dtypes.items():
            if isinstance(dtype, pd.ArrowDtype) and dtype.pyarrow_dtype == view:
                X = X.copy(deep=False)
                X[name] = pd.arrays.ArrowExtensionArray(arrow.array(X[name]).cast(text))
    return X


def _coded_text(series: nw.Series[Any]) -> Any:
    """Let polars number the texts, which saves making a Python object of each."""
    native = series.to_native()
    texts = native.drop_nulls().unique(maintain_order=True)
    if 2 * len(texts) > len(native):
        # Identifiers each need an object anyway.
        return native.to_numpy()
    coded = native.cast(nw.get_native_namespace(series).Enum(texts)).to_physical()
    codes = coded.cast(int).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, pd.Index(texts.to_list(), dtype=object))


def _to_numpy(series: nw.Series[Any]) -> NDArray[Any]:
    # NumPy has no 128-bit integers, and floats would merge codes above 2**53.
    is_wide = series.dtype in (nw.Int128, nw.UInt128)
    if series.dtype.is_integer() and 0 < series.null_count() < len(series):
        is_wide |= max(series.max(), -series.min()) > 2**53
    if is_wide:
        return np.array(series.to_list(), dtype=object)
    return series.to_numpy()


def _read_instants(series: nw.Series[Any], zone: str | None) -> Any:
    if zone is None:
        return series.to_numpy()
    in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    return pd.DatetimeIndex(in_utc, tz="UTC").tz_convert(zone).array
