"""Tests on columns, and their conjunctions. Each applies, prints and exports itself."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from skfeatnn._vocabulary.columns import Column
from skfeatnn._vocabulary.spelling import sql_name, sql_value, text_value

Test = Literal[">=", "<", ">", "<=", "in", "not in", "true", "false"]


class Values(Protocol):
    """Typed columns, by position."""

    def __getitem__(self, position: int, /) -> NDArray[np.float64]: ...


_OPPOSITE: dict[Test, Test] = {
    ">=": "<",
    "<": ">=",
    ">": "<=",
    "<=": ">",
    "in": "not in",
    "not in": "in",
    "true": "false",
    "false": "true",
}
COMPARE: dict[str, Any] = {
    ">=": np.greater_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
}


@dataclass(frozen=True, repr=False)
class Condition:
    """A test on one column, such as ``duration >= 20``.

    Estimators make conditions; ``str`` prints one.

    Attributes
    ----------
    column : object
        The column that is tested. Its ``name`` is the user's.
    test : {">=", "<", ">", "<=", "in", "not in", "true", "false"}
        The comparison. The last two are for booleans and columns of 0 and 1.
    operand : tuple of float
        `value`, in the numbers that the column is read as.
    missing : bool
        Whether a missing value passes.
    excluded : tuple of float
        Special codes that fail, although the comparison would let them pass.

    Examples
    --------
    >>> import pandas as pd
    >>> from skfeatnn import ThermometerEncoder
    >>> loans = pd.DataFrame({"months": [6, 24]})
    >>> condition = ThermometerEncoder().fit(loans).bits_[0]
    >>> condition.column.name, condition.test, condition.value
    ('months', '>=', 20)
    >>> print(condition.negate())
    months < 20
    """

    column: Column
    test: Test
    operand: tuple[float, ...] = ()
    missing: bool = False
    excluded: tuple[float, ...] = ()

    @property
    def value(self) -> Any:
        """The threshold, or the tuple of levels, in the user's terms."""
        values = tuple(self.column.to_value(number) for number in self.operand)
        return values[0] if self.test in COMPARE else values

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """This condition alone, so that it can stand wherever a formula does."""
        return (self,)

    def negate(self) -> Condition:
        """Return the condition that passes exactly the other rows."""
        return replace(self, test=_OPPOSITE[self.test], missing=not self.missing)

    def evaluate(self, values: Values) -> NDArray[np.bool_]:
        """Test each row, given the typed columns by position."""
        column = values[self.column.position]
        if self.test in ("in", "not in"):
            holds = np.zeros(len(column), dtype=bool)
            for number in self.operand:
                holds |= column == number
            if self.test == "not in":
                holds = ~(holds | np.isnan(column))
        elif self.test in COMPARE:
            holds = COMPARE[self.test](column, self.operand[0])
        else:
            holds = column >= 0.5 if self.test == "true" else column < 0.5
        for number in self.excluded:
            holds &= column != number
        return holds | np.isnan(column) if self.missing else holds

    def to_text(self, names: Sequence[str] | None = None, nested: bool = False) -> str:
        """Print the condition, with other column names if they are given."""
        name = self.column.name if names is None else names[self.column.position]
        if self.test == "in" and not self.operand:
            return f"{name} is missing" if self.missing else f"{name} (always off)"
        if self.test == "not in" and not self.operand:
            return f"{name} (always on)" if self.missing else f"{name} is not missing"
        text = self._comparison_text(name, nested)
        for number in self.excluded:
            text += f" and {name} != {text_value(self.column.to_value(number))}"
        if self.column.has_gaps and self.missing:
            text += f" or {name} is missing"
            return f"({text})" if nested else text
        if self.column.has_gaps and self.test in ("not in", "false"):
            text += f" and {name} is not missing"
        return text

    def _comparison_text(self, name: str, nested: bool) -> str:
        if self.test in ("true", "false"):
            # The name may itself be a condition, printed by an earlier step.
            is_bare = name.isidentifier() or (self.test == "true" and not nested)
            name = name if is_bare else f"({name})"
            return name if self.test == "true" else f"not {name}"
        if self.test in COMPARE:
            return f"{name} {self.test} {text_value(self.value)}"
        levels = ", ".join(map(text_value, self.value))
        if len(self.operand) == 1:
            return f"{name} {'==' if self.test == 'in' else '!='} {levels}"
        return f"{name} {self.test} [{levels}]"

    def to_sql(self) -> str:
        """Return a SQL predicate that is true on the rows that pass."""
        name = sql_name(self.column.name)
        if self.test == "in" and not self.operand:
            return f"{name} IS NULL" if self.missing else "1 = 0"
        if self.test == "not in" and not self.operand:
            return "1 = 1" if self.missing else f"{name} IS NOT NULL"
        sql = self._comparison_sql(name)
        for number in self.excluded:
            sql += f" AND {name} <> {sql_value(self.column.to_value(number))}"
        return f"({sql} OR {name} IS NULL)" if self.missing else sql

    def _comparison_sql(self, name: str) -> str:
        if self.test in ("true", "false"):
            if self.column.kind == "boolean":
                return name if self.test == "true" else f"NOT {name}"
            return f"{name} {'>=' if self.test == 'true' else '<'} 0.5"
        if self.test in ("in", "not in"):
            operator, levels = self.test.upper(), self.value
        elif self.column.kind == "ordered":
            # A database would compare the levels by their spelling.
            order = self.column.levels
            passes = COMPARE[self.test](np.arange(len(order)), self.operand[0])
            operator, levels = "IN", tuple(compress(order, passes))
        else:
            return f"{name} {self.test} {sql_value(self.value)}"
        if len(levels) == 1:
            return f"{name} {'=' if operator == 'IN' else '<>'} {sql_value(levels[0])}"
        return f"{name} {operator} ({', '.join(map(sql_value, levels))})"

    def __repr__(self) -> str:
        return self.to_text()


@dataclass(frozen=True, repr=False)
class Junction:
    """Conditions, or other junctions, joined by "and" or by "or"."""

    operator: Literal["and", "or"]
    parts: tuple[Formula, ...]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(leaf for part in self.parts for leaf in part.conditions)

    def negate(self) -> Junction:
        parts = tuple(part.negate() for part in self.parts)
        return Junction("or" if self.operator == "and" else "and", parts)

    def evaluate(self, values: Values) -> NDArray[np.bool_]:
        join = np.logical_and if self.operator == "and" else np.logical_or
        return reduce(join, (part.evaluate(values) for part in self.parts))

    def to_text(self, names: Sequence[str] | None = None, nested: bool = False) -> str:
        text = f" {self.operator} ".join(p.to_text(names, True) for p in self.parts)
        return f"({text})" if nested else text

    def to_sql(self) -> str:
        operator = f" {self.operator.upper()} "
        return f"({operator.join(part.to_sql() for part in self.parts)})"

    def __repr__(self) -> str:
        return self.to_text()


Formula = Condition | Junction


def condition_on(
    column: Column, test: Test, operand: Iterable[float] = ()
) -> Condition:
    """Make a condition that fails on gaps, or reads them as the median if unseen."""
    condition = Condition(column, test, tuple(map(float, operand)))
    if column.has_gaps:
        return condition
    passes = condition.evaluate({column.position: np.array([column.median])})
    return replace(condition, missing=bool(passes[0]))


def is_missing(column: Column) -> Condition:
    return Condition(column, "in", missing=True)


def always_on(column: Column) -> Condition:
    return Condition(column, "not in", missing=True)
