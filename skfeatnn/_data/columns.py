"""Typed columns: what fitting learns about a column, so later rows read the same."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._data.raw import Content, RawColumn
from skfeatnn._storage.registry import stored

Kind = Literal[
    "number", "boolean", "datetime", "duration", "time", "ordered", "unordered", "empty"
]
TEMPORAL_KINDS = ("datetime", "duration", "time")

# The code of a rare or unseen level of an unordered column.
OTHER = -1.0

# Text with more distinct numerals or dates than this is likely a misread column.
_MANY_NUMERALS = 12
_NUMERAL = re.compile(
    r"[\s(+\-\u2212$€£¥₹]*[.,]?\d[\d\s.,'\u2019]*([eE][+-]?\d+)?[\s)%$€£¥₹-]*"
)
_DATE = re.compile(
    r"\s*(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}|\d\d?:\d\d(:\d\d)?)([T ]\d\d?:\d\d.*)?\s*"
)
_CONTENT_WORDS = {
    "number": "numbers",
    "boolean": "booleans",
    "datetime": "dates",
    "duration": "durations",
    "time": "times of day",
    "text": "text",
    "mixed": "a mix of types",
}


@stored
@dataclass(frozen=True)
class Column:
    """How to read one column as floats: quantities, or indices into `levels`.

    NaN means missing. `median` stands in for a gap where training had none, and
    `pooled` holds a value to stand for the pooled levels, if any were pooled.
    `special` holds the codes, such as -999, that stand outside the column's order.
    """

    name: str
    position: int
    kind: Kind
    content: Content = field(default="empty", compare=False, repr=False)
    levels: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    pooled: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    zone: dt.tzinfo | None = field(default=None, compare=False, repr=False)
    has_gaps: bool = field(default=False, compare=False, repr=False)
    median: float = field(default=np.nan, compare=False, repr=False)
    special: tuple[float, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_quantity(self) -> bool:
        return self.kind == "number" or self.kind in TEMPORAL_KINDS

    @property
    def has_levels(self) -> bool:
        return self.kind in ("ordered", "unordered")

    def ordinary(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the numbers with NaN in place of the special codes."""
        if not self.special:
            return numbers
        return np.where(np.isin(numbers, self.special), np.nan, numbers)

    def check(self, raw: RawColumn) -> None:
        """Refuse values of another type than training had."""
        contents = {self.content, raw.content}
        if "empty" in contents or self.content == "mixed":
            return
        if len(contents) > 1 and contents != {"number", "boolean"}:
            raise ValueError(
                f"Column {self.name!r} held {_CONTENT_WORDS[self.content]} in fit, but "
                f"got {_CONTENT_WORDS[raw.content]}. Convert it to the fitted type."
            )
        if (self.zone is None) != (raw.zone is None):
            raise ValueError(
                f"Column {self.name!r} has a time zone either in fit or here, but not "
                "in both. Give it a zone in both, or in neither."
            )

    def read(self, raw: RawColumn) -> NDArray[Any]:
        """Return the column as numbers, which the caller must not change."""
        if self.kind == "empty" or raw.content == "empty":
            return np.full(len(raw.values), np.nan)
        if not self.has_levels:
            return raw.to_quantities()
        codes, distinct = raw.factorized
        code_of = {level: code for code, level in enumerate(self.levels)}
        recoded = [code_of.get(value, OTHER) for value in distinct]
        if self.kind == "ordered" and OTHER in recoded:
            raise ValueError(
                f"Column {self.name!r} holds {distinct[recoded.index(OTHER)]!r}, which "
                "has no place in its order. Fit with an order that lists every level."
            )
        # float32 halves the memory, and holds every code below 2**24 exactly.
        dtype = np.float32 if len(self.levels) < 2**24 else np.float64
        return np.array([*recoded, np.nan], dtype).take(codes)

    def to_numbers(self, values: Sequence[Any]) -> NDArray[np.float64]:
        """Read the values in a setting, where dates may also be ISO text."""
        if self.kind == "datetime":
            instants = [pd.Timestamp(value) for value in values]
            values = [t if t.tz else t.tz_localize(self.zone) for t in instants]
        raw = RawColumn.of(self.name, values)
        self.check(raw)
        return self.read(raw).astype(np.float64)

    def to_value(self, number: float) -> Any:
        """Turn one float back into the user's terms."""
        if np.isnan(number):
            return None
        if self.has_levels:
            if number == OTHER:
                return self.pooled[0] if self.pooled else None
            return self.levels[int(number)]
        if self.kind == "boolean":
            return bool(number >= 0.5)
        if self.kind == "duration":
            return pd.Timedelta(np.timedelta64(int(number), "us"))
        if self.kind == "time":
            return (dt.datetime.min + dt.timedelta(microseconds=int(number))).time()
        if self.kind == "datetime":
            instant = pd.Timestamp(np.datetime64(int(number), "us"))
            if self.zone is None:
                return instant
            return instant.tz_localize("UTC").tz_convert(self.zone)
        return _plain(float(number))


class Reading(NamedTuple):
    """What the user's settings say about one column."""

    is_categorical: bool = False
    order: Sequence[Any] | None = None
    min_frequency: float = 0
    max_levels: int | None = None


def _kind_of(raw: RawColumn, is_categorical: bool) -> Kind:
    """Decide how to read a column, or refuse it as ambiguous."""
    is_declared, content = is_categorical or raw.is_declared, raw.content
    if raw.order is not None:
        return "ordered"
    if content in ("text", "mixed"):
        _refuse_ambiguous_text(raw, is_declared)
        return "unordered"
    return (
        "unordered" if is_declared and content not in ("empty", "boolean") else content
    )


def fit_column(
    raw: RawColumn,
    position: int,
    weights: NDArray[np.float64],
    reading: Reading,
) -> Column:
    """Decide a column's kind and levels."""
    order = reading.order
    kind = _kind_of(raw, reading.is_categorical) if order is None else "ordered"
    column = Column(raw.name, position, kind, raw.content, zone=raw.zone)
    if kind == "ordered":
        return replace(column, levels=tuple(map(_plain, order or raw.order or ())))
    if kind == "unordered":
        levels, pooled = _frequent_levels(
            raw, weights, reading.min_frequency, reading.max_levels
        )
        return replace(column, levels=levels, pooled=pooled)
    return column


def _plain(value: Any) -> Any:
    """Give 1, 1.0 and NumPy's forms of them one form."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return int(value)
    return value


def _frequent_levels(
    raw: RawColumn,
    weights: NDArray[np.float64],
    min_frequency: float,
    max_levels: int | None,
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    codes, distinct = raw.factorized
    is_sortable = raw.content in ("number", "datetime", "duration", "time")
    keys = distinct if is_sortable else [str(value) for value in distinct]
    by_name = np.array(sorted(range(len(keys)), key=keys.__getitem__))
    if max_levels is None:
        return tuple(_plain(distinct[code]) for code in by_name), ()

    counts = np.bincount(codes + 1, weights, len(distinct) + 1)[1:][by_name]
    by_count = np.argsort(-counts, kind="stable")
    is_kept = counts >= min_frequency
    if is_kept.sum() + (not is_kept.all()) > max_levels:
        # Among this many levels, one seen once is an identifier.
        is_kept &= counts > min(1.0, 1.5 * weights.mean())
        is_kept[by_count[max_levels - 1 :]] = False
    # Text gets a made-up stand-in, so that no identifier is stored.
    stand_in = tuple(
        "(other)" if raw.content == "text" else _plain(distinct[code])
        for code in by_name[by_count[~is_kept[by_count]][:1]]
    )
    return tuple(_plain(distinct[code]) for code in by_name[is_kept]), stand_in


def _refuse_ambiguous_text(raw: RawColumn, is_declared: bool) -> None:
    texts = [str(_plain(value)) for value in raw.factorized[1]]
    if raw.content == "mixed" and len(set(texts)) < len(texts):
        twin = pd.Series(texts).value_counts().index[0]
        raise ValueError(
            f"Column {raw.name!r} holds {twin} both as text and as another type. "
            "Convert the column to one type."
        )
    if is_declared or len(texts) <= _MANY_NUMERALS:
        return
    for pattern, looks, converter in (
        (_DATE, "dates", "to_datetime"),
        (_NUMERAL, "numbers", "to_numeric"),
    ):
        matches = [text for text in texts if pattern.fullmatch(text)]
        if len(matches) > _MANY_NUMERALS and len(matches) >= 0.8 * len(texts):
            raise ValueError(
                f"Column {raw.name!r} is text, but most of its {len(texts)} distinct "
                f"values look like {looks}, such as {matches[0]!r}. Either convert it "
                f"to {looks} (see pandas.{converter}), or declare it categorical with "
                "`categorical_features` or a categorical dtype."
            )
