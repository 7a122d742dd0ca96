"""Named dialects. sqlglot quotes their names and text."""

from __future__ import annotations

import datetime as dt
import re
from typing import Any, NamedTuple

import pandas as pd

from skfeatnn._input.columns import Column
from skfeatnn._sql.predicates import chain
from skfeatnn._sql.syntax import (
    MAX_NAME_BYTES,
    Syntax,
    clock_text,
    double,
    fold,
    instant_text,
    is_text,
    without_nul,
)


class Traits(NamedTuple):
    """What a dialect has. Each text is a template, and None is a thing that it lacks.

    `exact` is a text column, compared whatever its collation. `naive`, `zoned` and
    `time` compare a column with a time, which is in UTC if it has a zone.
    """

    exact: str = "{}"
    is_number: str | None = "({0} < 0 OR -1e0 * {0} <= 0)"
    double: str = "{}"
    naive: str = "{name} {test} '{value}'"
    zoned: str | None = None
    time: str | None = "{name} {test} '{value}'"
    has_durations: bool = False
    has_booleans: bool = True
    fence: str = ""
    all_but: str = "*"


_TYPED = "{name} {test} TIMESTAMP '{value}'"
# Untyped text in UTC suits a zoned column, and a naive one in UTC, in any session.
_UNTYPED = "{name} {test} '{value}+00:00'"
_SPARK = Traits(
    "CAST({} AS STRING)", "NOT ISNAN({})", zoned=_UNTYPED, has_durations=True
)
_TRINO = Traits(
    naive=_TYPED,
    zoned="{name} {test} TIMESTAMP '{value} +00:00'",
    time="{name} {test} TIME '{value}'",
)
_TSQL = Traits(
    "CAST({} AS NVARCHAR(4000)) COLLATE Latin1_General_BIN2",
    is_number=None,
    naive="CAST({name} AS DATETIME2) {test} CAST('{value}' AS DATETIME2)",
    zoned="CAST({name} AS DATETIMEOFFSET) {test} "
    "CAST('{value} +00:00' AS DATETIMEOFFSET)",
    time="{name} {test} CAST('{value}' AS TIME)",
    has_booleans=False,
    fence="ORDER BY (SELECT 1) OFFSET 0 ROWS",
)
_MYSQL = Traits("CAST(CONVERT({} USING utf8mb4) AS BINARY)", None, fence=Syntax.fence)
TRAITS = {
    "postgres": Traits(
        'CAST({} AS TEXT) COLLATE "C"',
        "({} <> CAST('NaN' AS DOUBLE PRECISION))",
        "CAST({} AS DOUBLE PRECISION)",
        zoned=_UNTYPED,
        has_durations=True,
        fence="OFFSET 0",
    ),
    "duckdb": Traits(
        "CAST({} AS VARCHAR) COLLATE C",
        "NOT ISNAN({})",
        zoned=_UNTYPED,
        has_durations=True,
        fence="OFFSET 0",
        all_but="* EXCLUDE ({})",
    ),
    "sqlite": Traits("CAST({} AS TEXT) COLLATE BINARY", None, fence=Syntax.fence),
    "mysql": _MYSQL,
    "spark": _SPARK,
    "databricks": _SPARK._replace(all_but="* EXCEPT ({})"),
    "bigquery": Traits(
        "COLLATE({}, '')",
        naive="CAST({name} AS DATETIME) {test} DATETIME '{value}'",
        zoned="CAST({name} AS TIMESTAMP) {test} TIMESTAMP '{value}+00:00'",
        time="{name} {test} TIME '{value}'",
        all_but="* EXCEPT ({})",
    ),
    "snowflake": Traits(
        "COLLATE({}, '')",
        zoned="{name} {test} CAST('{value} +00:00' AS TIMESTAMP_TZ)",
        all_but="* EXCLUDE ({})",
    ),
    "oracle": Traits(
        naive=_TYPED,
        zoned=_TRINO.zoned,
        time=None,
        has_booleans=False,
        fence="WHERE ROWNUM > 0",
    ),
    **dict.fromkeys(["trino", "presto", "athena"], _TRINO),
    **dict.fromkeys(["tsql", "fabric"], _TSQL),
}
# A name that needs no quotes, and that some engines would then fold to upper case.
_REGULAR_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_EPOCH = "EXTRACT(EPOCH FROM {0}) * 1e6"
# SQLite's own functions round to a millisecond, so the fraction is read apart.
_SQLITE_MICROSECONDS = (
    "(STRFTIME(CHAR(37) || 's', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), "
    "'.0123456789')) * 1000000 + ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1e6))"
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
    name, comma, options = str(dialect).partition(",")
    name = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}.get(
        name, name
    )
    if name not in known:
        raise ValueError(f"`dialect` must be None or one of {known}, not {dialect!r}.")
    kind = {"sqlite": _Sqlite, "mysql": _MySql, "postgres": _Postgres}.get(
        name, _Dialect
    )
    strategy = sqlglot.Dialect.get_or_raise(
        name + comma + options
    ).normalization_strategy
    return kind(name, sqlglot.exp, strategy.name == "UPPERCASE")


class _Dialect(Syntax):
    def __init__(self, dialect: str, nodes: Any, folds_names: bool) -> None:
        self._dialect, self._nodes, self._folds_names = dialect, nodes, folds_names
        self._traits = TRAITS.get(dialect, Traits())
        self._is_tsql = self._traits is _TSQL
        self.has_blank_text, self.fence = dialect != "oracle", self._traits.fence
        self.concatenation = " + " if self._is_tsql else " || "

    def name(self, name: str) -> str:
        if "${" in name and self._dialect in ("spark", "spark2", "databricks", "hive"):
            raise ValueError(
                f"{self._dialect} would substitute a variable in the name {name!r}. "
                "Rename it."
            )
        return self._nodes.to_identifier(without_nul(self._folded(name)), True).sql(
            self._dialect
        )

    def _folded(self, name: str) -> str:
        return (
            name.upper()
            if self._folds_names and _REGULAR_NAME.fullmatch(name)
            else name
        )

    def name_key(self, name: str) -> Any:
        return (
            self._folded(name)
            if self._dialect in ("snowflake", "oracle")
            else name.casefold()
        )

    def quoted(self, text: str) -> str:
        if self._is_tsql and not text.isascii():
            return self._nodes.National(this=text).sql(self._dialect)
        return self._nodes.Literal.string(text).sql(self._dialect)

    def character(self, character: str) -> str:
        is_char = self._is_tsql or self._dialect in (
            "sqlite",
            "clickhouse",
            "doris",
            "starrocks",
        )
        return f"{'CHAR' if is_char else 'CHR'}({ord(character)})"

    def boolean(self, value: bool) -> str:
        return super().boolean(value) if self._traits.has_booleans else str(int(value))

    def double(self, value: Any) -> str:
        return self._traits.double.format(double(value))

    def is_number(self, name: str) -> str | None:
        return self._traits.is_number and self._traits.is_number.format(name)

    def level_of(self, column: Column) -> str:
        return (self._traits.exact if is_text(column) else "{}").format(
            self.name(column.name)
        )

    def duration(self, value: dt.timedelta, column: Column) -> str:
        if not self._traits.has_durations:
            raise self._refusal(column, "durations", "a number, such as days")
        return super().duration(value, column)

    def compare_time(self, column: Column, test: str, value: dt.time) -> str:
        if self._traits.time is None:
            raise self._refusal(column, "times of day", "a number, such as minutes")
        return self._traits.time.format(
            name=self.name(column.name), test=test, value=clock_text(value, test)
        )

    def compare_instant(self, column: Column, test: str, value: pd.Timestamp) -> str:
        form = self._traits.naive if value.tz is None else self._traits.zoned
        if form is None:
            raise self._refusal(
                column, "times with a zone", "times in UTC with no zone"
            )
        text = instant_text(value if value.tz is None else value.tz_convert(None), "<")
        return form.format(name=self.name(column.name), test=test, value=text)

    def _refusal(self, column: Column, content: str, remedy: str) -> ValueError:
        return ValueError(
            f"Column {column.name!r} holds {content}, which the dialect "
            f"{self._dialect!r} cannot compare exactly. Convert it to {remedy}, before "
            "fitting."
        )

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

    def misreadings(self, column: Column) -> list[str]:
        return []

    def greatest(self, expressions: list[str]) -> str:
        if self._is_tsql:
            # GREATEST needs SQL Server 2022.
            rows = ", ".join(f"({each})" for each in expressions)
            return f"(SELECT MAX(score) FROM (VALUES {rows}) AS scores (score))"
        function = "MAX" if self._dialect == "sqlite" else "GREATEST"
        return chain(", ", expressions, function)

    def all_but(self, names: list[str]) -> str:
        return self._traits.all_but.format(", ".join(names))


class _Postgres(_Dialect):
    def name(self, name: str) -> str:
        if not (risky := set(re.findall(r"[%:\\]", name))):
            return super().name(name)
        escaped = "".join(f"\\{ord(c):04X}" if c in risky else c for c in name)
        return f"U&{super().name(escaped)}"

    def name_key(self, name: str) -> Any:
        return name.encode()[:MAX_NAME_BYTES]


class _MySql(_Dialect):
    def folded(self, column: Column, lowers: bool) -> str:
        # Bytes have no case, so they are made last.
        text = f"CONVERT({self.name(column.name)} USING utf8mb4)"
        return f"CAST({fold(text, lowers)} AS BINARY)"

    def whole(self, expression: str) -> str:
        return f"CAST({expression} AS SIGNED)"

    def text(self, text: str) -> str:
        """Bytes depend on neither the connection's character set nor its SQL mode."""
        if re.fullmatch(r"[\w .,<>=+/()&-]*", text, re.ASCII):
            return self.quoted(text)
        return f"_utf8mb4 X'{text.encode().hex()}'"


class _Sqlite(_Dialect):
    def name(self, name: str) -> str:
        # Unlike double quotes, MySQL's backticks never turn a missing column into text.
        return self._nodes.to_identifier(without_nul(name), True).sql("mysql")

    def compare_instant(self, column: Column, test: str, value: pd.Timestamp) -> str:
        name = self.name(column.name)
        microseconds = value.to_datetime64().astype("M8[us]").astype("i8")
        return f"{_SQLITE_MICROSECONDS.format(name)} {test} {microseconds}"

    def quantity(self, column: Column) -> str:
        name = self.name(column.name)
        if column.kind == "time":
            name = f"('1970-01-01 ' || {name})"
        is_number = column.kind == "number"
        return name if is_number else _SQLITE_MICROSECONDS.format(name)
