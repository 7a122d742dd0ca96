"""Named dialects. sqlglot quotes their names and text."""

from __future__ import annotations

import datetime as dt
from typing import Any

import pandas as pd

from skfeatnn._input.columns import Column
from skfeatnn._input.levels import case_twins
from skfeatnn._sql.syntax import Syntax, instant_text, without_nul

_WITHOUT_NAN = ("sqlite", "mysql", "tsql", "fabric")
_WITHOUT_BOOLEANS = ("tsql", "fabric", "oracle")
# These do not convert text to the type of the column that it is compared with.
_WITH_TYPED_TIMES = ("trino", "presto", "athena", "oracle")
# These ignore case unless they are told not to.
_CASE_SENSITIVE = {
    "mysql": "CAST({} AS BINARY)",
    "tsql": "{} COLLATE Latin1_General_BIN2",
}
_EPOCH = "EXTRACT(EPOCH FROM {0}) * 1e6"
# SQLite's own functions round to a millisecond, so the fraction is read apart.
_SQLITE_MICROSECONDS = (
    "(STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
    " * 1000000 + ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1e6))"
)


def syntax_of(dialect: str | None) -> Syntax:
    if dialect is None:
        return Syntax()
    try:
        import sqlglot
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "A named dialect needs sqlglot. Install it with `python -m pip install "
            'sqlglot`, or with `python -m pip install ".[sql]"` in a clone.',
            name="sqlglot",
        ) from error
    known = sorted(each.value for each in sqlglot.Dialects if each.value)
    name = {"postgresql": "postgres", "mssql": "tsql"}.get(dialect, dialect)
    if name not in known:
        raise ValueError(f"`dialect` must be None or one of {known}, not {dialect!r}.")
    return (_Sqlite if name == "sqlite" else _Dialect)(name, sqlglot.exp)


class _Dialect(Syntax):
    def __init__(self, dialect: str, nodes: Any) -> None:
        self._dialect, self._nodes = dialect, nodes
        self.has_nan = dialect not in _WITHOUT_NAN
        self.has_blank_text = dialect != "oracle"

    def name(self, name: str) -> str:
        return self._nodes.to_identifier(without_nul(name), True).sql(self._dialect)

    def text(self, text: str) -> str:
        if self._dialect == "tsql" and not text.isascii():
            return self._nodes.National(this=without_nul(text)).sql(self._dialect)
        return self._nodes.Literal.string(without_nul(text)).sql(self._dialect)

    def boolean(self, value: bool) -> str:
        is_bit = self._dialect in _WITHOUT_BOOLEANS
        return str(int(value)) if is_bit else super().boolean(value)

    def level_of(self, column: Column) -> str:
        form = _CASE_SENSITIVE.get(self._dialect) if case_twins(column.forms) else None
        return (form or "{}").format(self.name(column.name))

    def compare_instant(self, name: str, test: str, value: pd.Timestamp) -> str:
        # Untyped text in UTC suits a zoned column and a naive one in UTC, whatever the
        # connection's zone.
        value = value if value.tz is None else value.tz_convert("UTC")
        kind = "TIMESTAMP " if self._dialect in _WITH_TYPED_TIMES else ""
        return f"{name} {test} {kind}'{instant_text(value, '<')}'"

    def quantity(self, column: Column) -> str:
        name = self.name(column.name)
        if column.kind != "number" and self._dialect in ("postgres", "duckdb"):
            return _EPOCH.format(name)
        if column.kind == "datetime" and self._dialect in ("spark", "databricks"):
            if column.zone is not None:
                return f"UNIX_MICROS({name})"
            start, end = "TIMESTAMP_NTZ '1970-01-01'", f"CAST({name} AS TIMESTAMP_NTZ)"
            return f"CAST({end} - {start} AS DECIMAL(20, 6)) * 1e6"
        return super().quantity(column)

    def is_unresolved(self, column: Column) -> None:
        return None

    def greatest(self, expressions: list[str]) -> str:
        function = "MAX" if self._dialect == "sqlite" else "GREATEST"
        return f"{function}({', '.join(expressions)})"


class _Sqlite(_Dialect):
    def name(self, name: str) -> str:
        # Unlike double quotes, MySQL's backticks never turn a missing column into text.
        return self._nodes.to_identifier(without_nul(name), True).sql("mysql")

    def duration(self, value: dt.timedelta, column: Column) -> str:
        raise ValueError(
            f"Column {column.name!r} holds durations, which SQLite has no type for. "
            "Convert it to a number, such as days, before fitting."
        )

    def compare_instant(self, name: str, test: str, value: pd.Timestamp) -> str:
        microseconds = value.to_datetime64().astype("M8[us]").astype("i8")
        return f"{_SQLITE_MICROSECONDS.format(name)} {test} {microseconds}"

    def quantity(self, column: Column) -> str:
        name = self.name(column.name)
        if column.kind == "time":
            name = f"('1970-01-01 ' || {name})"
        is_number = column.kind == "number"
        return name if is_number else _SQLITE_MICROSECONDS.format(name)
