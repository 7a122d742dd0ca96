"""How standard SQL writes names, values and comparisons of times."""

from __future__ import annotations

import datetime as dt
import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._input.columns import Column

_TICK, _DAY = pd.Timedelta(1, "us"), pd.Timedelta(1, "D")
# Up to here, an integer literal is exact even beside a single-precision column.
_MAX_EXACT = 2**24
_LOOKS_LIKE_A_VALUE = re.compile(r"[-\d].*|true|false|nan|inf|infinity", re.I | re.S)


class Syntax:
    """Standard SQL, written so that SQLite, DuckDB and PostgreSQL all read it alike."""

    has_nan = True
    has_blank_text = True

    def name(self, name: str) -> str:
        return _quoted(name, '"')

    def text(self, text: str) -> str:
        return _quoted(text, "'")

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def duration(self, value: dt.timedelta, column: Column) -> str:
        return f"INTERVAL '{value.total_seconds():f}' SECOND"

    def value(self, value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return self.boolean(bool(value))
        if isinstance(value, float | np.floating):
            return double(value)
        if isinstance(value, int | np.integer | Decimal):
            return str(value)
        return self.text(str(value))

    def level_of(self, column: Column) -> str:
        """Return a column as something that tells all of its levels apart."""
        return self.name(column.name)

    def compare(self, column: Column, test: str, value: Any) -> str:
        """Compare a column with a value, by one of <, <=, > and >=."""
        name = self.name(column.name)
        if isinstance(value, dt.timedelta):
            return f"{name} {test} {self.duration(value, column)}"
        if isinstance(value, dt.time):
            return f"{name} {test} {self.text(clock_text(value, test))}"
        if isinstance(value, pd.Timestamp):
            return self.compare_instant(name, test, value)
        return f"{name} {test} {number(value)}"

    def compare_instant(self, name: str, test: str, value: pd.Timestamp) -> str:
        """Match the form of the stored value, as SQLite compares times as text."""
        if value.tz is None and value == value.normalize() and test in ("<", ">="):
            return f"{name} {test} '{value.date().isoformat()}'"
        forms = [("", value)]
        if value.tz is not None:
            if test in ("<", ">="):
                # Text with no offset sorts before the same time with one.
                test, value = "<=" if test == "<" else ">", value - _TICK
            # Further than a day from the value, any offset compares alike.
            offsets = {(value + step).utcoffset() for step in (-_DAY, _DAY)}
            local = [value.tz_convert(dt.timezone(o)) for o in sorted(offsets) if o]
            forms = [(f"{each.isoformat()[-6:]}%", each) for each in local]
            forms.append(("", value.tz_convert("UTC")))
        *branches, (_, usual) = (
            (f"{start}{end}", f"{name} {test} '{instant_text(each, test, mark)}'")
            for end, each in forms
            for start, mark in (("%T%", "T"), ("%", " "))
        )
        whens = (
            f"WHEN CAST({name} AS CHAR(35)) LIKE '{pattern}' THEN {comparison}"
            for pattern, comparison in branches
        )
        return f"CASE {' '.join(whens)} ELSE {usual} END"

    def quantity(self, column: Column) -> str:
        """Return a column as a number, with time in microseconds."""
        if column.kind != "number":
            raise ValueError(
                f"Column {column.name!r} is a time with a sloped effect, which needs a "
                "`dialect` of sqlite, duckdb, postgres or spark. Or fit with "
                "interpolate=False."
            )
        return self.name(column.name)

    def is_unresolved(self, column: Column) -> str | None:
        """Test whether an engine took a quoted name for text, as several do."""
        name = column.name
        is_level = column.has_levels and name in column.forms
        if is_level or _LOOKS_LIKE_A_VALUE.fullmatch(name):
            return None
        return f"CAST({self.name(name)} AS CHAR({len(name) + 1})) = {self.text(name)}"

    def greatest(self, expressions: list[str]) -> str | None:
        """Return the largest of some numbers, if there is a function for that."""
        return None


def double(value: Any) -> str:
    """Write a float with an exponent, so that no engine reads it as a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def number(value: Any) -> str:
    is_short = value % 1 == 0 and abs(value) <= _MAX_EXACT
    return str(int(value)) if is_short else double(value)


def clock_text(value: dt.time, test: str) -> str:
    """Write a time so that, as text, it compares alike with any number of zeros."""
    text = value.isoformat("microseconds")
    return text.rstrip("0").removesuffix(".") if test in ("<", ">=") else text


def instant_text(value: pd.Timestamp, test: str, mark: str = " ") -> str:
    offset = "" if value.tz is None else value.isoformat()[-6:]
    return f"{value.date().isoformat()}{mark}{clock_text(value.time(), test)}{offset}"


def without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return text


def _quoted(text: str, mark: str) -> str:
    return mark + without_nul(text).replace(mark, mark * 2) + mark
