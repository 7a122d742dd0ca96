"""One column as the user supplied it, and what its values turn out to be."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Content = Literal[
    "number", "boolean", "datetime", "duration", "time", "text", "mixed", "empty"
]

_DTYPE_CONTENT: dict[str, Content] = {
    **dict.fromkeys("iuf", "number"),
    "b": "boolean",
    "M": "datetime",
    "m": "duration",
}
_TYPE_CONTENT: tuple[tuple[Any, Content], ...] = (
    ((bool, np.bool_), "boolean"),
    ((dt.timedelta, np.timedelta64), "duration"),
    ((Real, Decimal), "number"),
    ((dt.date, np.datetime64, pd.Period), "datetime"),
    (dt.time, "time"),
)
_UNREADABLE_TYPES = (complex, np.complexfloating, tuple, frozenset)


class RawColumn:
    """A column's values, examined only as far as a caller needs.

    `order` holds the levels of an ordered categorical. `is_declared` says that the
    dtype is categorical, so that its numbers are labels and not quantities.
    """

    def __init__(
        self,
        name: str,
        values: NDArray[Any] | pd.api.extensions.ExtensionArray,
        *,
        order: Sequence[Any] | None = None,
        is_declared: bool = False,
    ) -> None:
        if values.dtype.kind == "c":
            raise ValueError(
                f"Complex data not supported: column {name!r} holds complex numbers. "
                "Split it into real columns, or drop it."
            )
        self.name = name
        self.values = values
        self.order = order
        self.is_declared = is_declared

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> RawColumn:
        """Read values typed in a setting just as the column's own are read."""
        return cls(name, np.fromiter(values, dtype=object, count=len(values)))

    @cached_property
    def factorized(self) -> tuple[NDArray[np.intp], list[Any]]:
        """Each row's index into the distinct values (-1 if missing), and those."""
        if isinstance(self.values, pd.Categorical):
            codes, distinct = self.values.codes, self.values.categories.tolist()
            is_seen = np.bincount(codes + np.intp(1), None, len(distinct) + 1)[1:] > 0
        elif (codes := _small_whole_numbers(self.values)) is not None:
            is_seen = np.zeros(128, bool)
            is_seen[codes] = True
            is_seen = np.trim_zeros(is_seen, "b")
            distinct = np.arange(len(is_seen), dtype=self.values.dtype).tolist()
        else:
            try:
                codes, found = pd.factorize(self.values)
            except (TypeError, NotImplementedError):
                raise self.nested_error() from None
            distinct = (pd.Index(found) if found.dtype.kind in "mM" else found).tolist()
            # Nullable floats can hold NaN beside null, and only null is dropped.
            is_seen = np.array([value == value for value in distinct], dtype=bool)
        if is_seen.all():
            return codes.astype(np.intp, copy=False), distinct
        renumbered = np.where(is_seen, np.cumsum(is_seen) - 1, -1)
        return np.append(renumbered, -1)[codes], list(compress(distinct, is_seen))

    @cached_property
    def content(self) -> Content:
        """What the known values are."""
        dtype = self.values.dtype
        if dtype.kind in _DTYPE_CONTENT or isinstance(dtype, pd.StringDtype):
            if pd.isna(self.values[:1]).all() and pd.isna(self.values).all():
                return "empty"
            return _DTYPE_CONTENT.get(dtype.kind, "text")
        types = set(map(type, self.factorized[1]))
        if any(issubclass(value_type, _UNREADABLE_TYPES) for value_type in types):
            raise self.nested_error()
        contents = {_content_of_type(value_type) for value_type in types}
        if contents == {"number", "boolean"}:
            return "number"
        if len(contents) > 1:
            return "mixed"
        return contents.pop() if contents else "empty"

    @cached_property
    def zone(self) -> dt.tzinfo | None:
        """The time zone of a column of instants, or None if they are naive."""
        if self.content != "datetime":
            return None
        if self.values.dtype.kind == "M":
            return pd.DatetimeIndex(self.values[:1]).tz
        zones = [getattr(value, "tzinfo", None) for value in self.factorized[1]]
        if len({zone is None for zone in zones}) > 1:
            raise ValueError(
                f"Column {self.name!r} mixes times with and without a time zone. "
                "Give all of them a zone, or none."
            )
        return zones[0]

    def to_quantities(self) -> NDArray[Any]:
        """Return numbers, NaN where missing. Time is counted in microseconds."""
        values = self.values
        if values.dtype.kind in "biuf":
            if not isinstance(values, np.ndarray):
                return values.to_numpy(dtype=np.float64, na_value=np.nan)
            return values
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "mM":
            return _microseconds(np.asarray(values))
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            return _microseconds(pd.DatetimeIndex(values).tz_convert(None).to_numpy())
        codes, distinct = self.factorized
        convert = _CONVERTERS.get(self.content, float)
        return np.array([*map(convert, distinct), np.nan])[codes]

    def nested_error(self) -> ValueError:
        return ValueError(
            f"Column {self.name!r} holds complex numbers or nested values, such as "
            "lists or dicts. Split it into columns of plain values, or drop it."
        )


def _small_whole_numbers(values: Any) -> NDArray[np.intp] | None:
    """Return values that can be their own codes, which saves hashing them."""
    if not (
        isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and len(values)
    ):
        return None
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.int8)
    return (
        codes.astype(np.intp) if codes.min() >= 0 and (codes == values).all() else None
    )


def _content_of_type(value_type: type) -> Content:
    for types, content in _TYPE_CONTENT:
        if issubclass(value_type, types):
            return content
    return "text"


def _microseconds(times: NDArray[Any]) -> NDArray[np.float64]:
    counts = times.astype(f"{times.dtype.kind}8[us]").view(np.int64)
    return np.where(np.isnat(times), np.nan, counts)


def instant_to_microseconds(value: Any) -> float:
    instant = value.start_time if isinstance(value, pd.Period) else pd.Timestamp(value)
    return float(instant.to_datetime64().astype("M8[us]").astype(np.int64))


def _duration_to_microseconds(value: Any) -> float:
    return float(pd.Timedelta(value).to_timedelta64().astype("m8[us]").astype(np.int64))


def _time_to_microseconds(value: dt.time) -> float:
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    return seconds * 1e6 + value.microsecond


_CONVERTERS: dict[str, Any] = {
    "datetime": instant_to_microseconds,
    "duration": _duration_to_microseconds,
    "time": _time_to_microseconds,
}
