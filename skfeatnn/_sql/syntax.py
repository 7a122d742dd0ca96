"""How standard SQL writes names, values and comparisons of times."""

from __future__ import annotations

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._input.columns import Column
from skfeatnn._input.levels import without_accents

_TICK, _DAY = pd.Timedelta(1, "us"), pd.Timedelta(1, "D")
# Up to here, an integer literal is exact even beside a single-precision column.
_MAX_EXACT = 2**24
# PostgreSQL cuts longer names short.
MAX_NAME_BYTES = 63
_LOOKS_LIKE_A_VALUE = re.compile(r"[-\d].*|true|false|nan|inf|infinity", re.I | re.S)


# Drivers and engines take these for the start of a parameter, an escape or a variable.
_REINTERPRETED = re.compile(r"([%\\\x01-\x1f]|\$(?=[{(])|(?<!\w):(?=\w))")
# Only where this holds is a name in double quotes ever read as text: in SQLite and
# MySQL.
_IS_LENIENT = "('1' <> 1 OR '1' || '1' <> '11')"


class Syntax:
    """Standard SQL, written so that SQLite, DuckDB and PostgreSQL all read it alike."""

    has_blank_text = True
    # Whether a level is matched in any case, and with outer spaces.
    folds_text = True
    # Keeps an engine from merging a subquery into its users, and so repeating its work.
    fence = f"LIMIT {2**62 - 1} OFFSET 0"

    def name(self, name: str) -> str:
        return _quoted(name, '"')

    def name_key(self, name: str) -> Any:
        """Return what an engine keeps of a name. Two that share it are one column."""
        return name.casefold().encode()[:MAX_NAME_BYTES]

    def text(self, text: str) -> str:
        """Write text in pieces, so that no driver finds a parameter in it."""
        pieces = _REINTERPRETED.split(without_nul(text))
        written = [
            self.character(piece) if index % 2 else self.quoted(piece)
            for index, piece in enumerate(pieces)
            if piece or len(pieces) == 1
        ]
        return (
            written[0] if len(written) == 1 else f"({self.concatenation.join(written)})"
        )

    concatenation = " || "

    def quoted(self, text: str) -> str:
        return _quoted(text, "'")

    def character(self, character: str) -> str:
        # A driver may halve the pair, or may not.
        return "SUBSTR('%%', 1, 1)" if character == "%" else self.quoted(character)

    def double(self, value: Any) -> str:
        """Write a float that makes a sum or a CASE double, where decimals are slow."""
        return f"CAST({double(value)} AS DOUBLE PRECISION)"

    def whole(self, expression: str) -> str:
        return f"CAST({expression} AS INTEGER)"

    def is_number(self, name: str) -> str | None:
        """Test that a value is not NaN, if an engine can hold NaN."""
        # Some engines put NaN above every number, and others let it fail every
        # comparison. On both, it is the one value that is below nothing, even negated.
        return f"({name} < 0 OR {self.double(-1)} * {name} <= 0)"

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def spellings(self, column: Column, level: bytes) -> list[str]:
        """Return the texts that engines cast some bytes to."""
        escaped = (
            chr(b) if 32 <= b < 127 and chr(b) not in "\\'\"" else f"\\x{b:02X}"
            for b in level
        )
        return [
            *dict.fromkeys(
                [text_of(column, level), f"\\x{level.hex()}", "".join(escaped)]
            )
        ]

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
        name = self.name(column.name)
        # An enumeration cannot be compared with a level that it lacks.
        return f"CAST({name} AS VARCHAR)" if is_text(column) else name

    def folded(self, column: Column, lowers: bool) -> str:
        """Return a text column without its outer spaces, and maybe in lower case."""
        return fold(self.level_of(column), lowers)

    def compare(self, column: Column, test: str, value: Any) -> str:
        """Compare a column with a value, by one of <, <=, > and >=."""
        name = self.name(column.name)
        if isinstance(value, dt.timedelta):
            return f"{name} {test} {self.duration(value, column)}"
        if isinstance(value, dt.time):
            return self.compare_time(column, test, value)
        if isinstance(value, pd.Timestamp):
            return self.compare_instant(column, test, value)
        return f"{name} {test} {number(value)}"

    def compare_time(self, column: Column, test: str, value: dt.time) -> str:
        return f"{self.name(column.name)} {test} '{clock_text(value, test)}'"

    def compare_instant(self, column: Column, test: str, value: pd.Timestamp) -> str:
        """Match the form of the stored value, as SQLite compares times as text."""
        name = self.name(column.name)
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
            forms = [(f"{each.isoformat()[-6:]}%%", each) for each in local]
            forms.append(("", value.tz_convert("UTC")))
        # The wildcards are doubled, or a driver would take them for parameters.
        *branches, (_, usual) = (
            (f"{start}{end}", f"{name} {test} '{instant_text(each, test, mark)}'")
            for end, each in forms
            for start, mark in (("%%T%%", "T"), ("%%", " "))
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

    def misreadings(self, column: Column) -> list[str]:
        """Return tests for what standard SQL cannot make an engine read rightly."""
        tests = self._is_unresolved(column), self._has_other_offset(column)
        return [*filter(None, tests), *self._confusions(column)]

    def _confusions(self, column: Column) -> Iterator[str]:
        """Test whether the column's collation takes one value for two levels."""
        alike = defaultdict(list)
        for level in column.levels:
            if isinstance(level, str):
                alike[without_accents(level)].append(self.text(level))
        for texts in alike.values():
            if len(texts) > 1:
                # As a sum, since an optimiser may rule out two equalities in an AND.
                ones = (
                    f"CASE WHEN {self.level_of(column)} = {text} THEN 1 ELSE 0 END"
                    for text in texts
                )
                yield f"({' + '.join(ones)} > 1)"

    def _has_other_offset(self, column: Column) -> str | None:
        """Test for a time as text, with an offset that `compare_instant` lacks."""
        if column.zone is None or column.has_levels:
            return None
        seasons = (
            column.to_value(column.median) + pd.to_timedelta(range(-60, 60), "D") * 30
        )
        offsets = sorted({"+00:00", *(time.isoformat()[-6:] for time in seasons)})
        text = f"RTRIM(CAST({self.name(column.name)} AS CHAR(35)))"
        has_one = " OR ".join(f"{text} LIKE '%%{sign}__:__'" for sign in "+-")
        others = " AND ".join(f"{text} NOT LIKE '%%{each}'" for each in offsets)
        return f"({_IS_LENIENT} AND ({has_one}) AND {others})"

    def _is_unresolved(self, column: Column) -> str | None:
        """Test whether an engine took a quoted name for text, as several do."""
        name = column.name
        is_level = column.has_levels and name in column.forms
        if is_level or _LOOKS_LIKE_A_VALUE.fullmatch(name):
            return None
        as_text = f"CAST({self.name(name)} AS CHAR({len(name) + 1}))"
        return f"({_IS_LENIENT} AND {as_text} = {self.text(name)})"

    def greatest(self, expressions: list[str]) -> str:
        """SQLite and the others have no function in common for this."""
        rows = ", ".join(f"({each})" for each in expressions)
        return f"(WITH scores (score) AS (VALUES {rows}) SELECT MAX(score) FROM scores)"

    def all_but(self, names: list[str]) -> str:
        """Select every column, or if the dialect can, all but some."""
        return "*"


def fold(text: str, lowers: bool) -> str:
    return f"LOWER(TRIM({text}))" if lowers else f"TRIM({text})"


def is_text(column: Column) -> bool:
    return column.content in ("text", "mixed")


def text_of(column: Column, level: Any) -> str:
    """Return the text that stands for a level outside Python."""
    try:
        return level.decode() if isinstance(level, bytes) else str(level)
    except UnicodeDecodeError:
        raise ValueError(
            f"Column {column.name!r} has the level {level!r}, whose bytes are no UTF-8 "
            "text. Convert it to text before fitting."
        ) from None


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
