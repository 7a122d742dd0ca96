"""Tests on columns, and their conjunctions."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.formatting import text_value
from skfeatnn._sql.predicates import chain, of_levels, of_quantity, with_gaps
from skfeatnn._sql.syntax import Syntax
from skfeatnn._storage.registry import stored

Test = Literal[">=", "<", ">", "<=", "in", "not in", "true", "false"]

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
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
}


@stored
@dataclass(frozen=True, repr=False, eq=False)
class Condition:
    """A test on one column, such as ``duration >= 20``.

    Estimators make conditions; ``str`` prints one. Two are equal if they make the same
    test of the same column, even if they come from different fits.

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
    included : tuple of float
        Special codes that pass, although the comparison would let them fail.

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
    included: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.test in COMPARE and len(self.operand) != 1:
            raise ValueError(f"a test of {self.test} needs one value")

    @property
    def value(self) -> Any:
        """The threshold, or the tuple of levels, in the user's terms."""
        values = tuple(self.column.to_value(number) for number in self.operand)
        return values[0] if self.test in COMPARE else values

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """This condition alone, so that it can stand wherever a formula does."""
        return (self,)

    @property
    def columns(self) -> frozenset[int]:
        """The position of the column, in a set."""
        return frozenset([self.column.position])

    def negate(self) -> Condition:
        """Return the condition that passes exactly the other rows."""
        return Condition(
            self.column,
            _OPPOSITE[self.test],
            self.operand,
            not self.missing,
            self.included,
            self.excluded,
        )

    def moved_to(self, threshold: float) -> Condition:
        # Gaps that were common stay on the side where the search put them.
        moved = condition_on(self.column, self.test, [threshold])
        return (
            moved
            if self.column.reads_gaps_as_median
            else replace(moved, missing=self.missing)
        )

    def evaluate(self, values: Any) -> NDArray[np.bool_]:
        """Test each row, given the typed columns by position."""
        numbers = np.asarray(values[self.column.position], dtype=np.float64)
        return self.passes(numbers)

    @cached_property
    def switches(self) -> tuple[bool, list[float]]:
        # The meaning of the test: whether it holds at minus infinity, and the rising
        # values from which that is reversed.
        points = self.excluded + self.included
        edges: set[float] = set()
        if self.test in ("in", "not in"):
            points += self.operand
        elif self.test in (">", "<="):
            edges = {math.nextafter(self.operand[0], math.inf)}
        else:
            edges = {self.operand[0] if self.operand else 0.5}
        for point in self.column.with_twins(points):
            after = (
                point + 1 if self.column.has_levels else math.nextafter(point, math.inf)
            )
            edges ^= {point, after}
        return self.test in ("<", "<=", "not in", "false"), sorted(edges)

    def passes(self, numbers: Any) -> Any:
        # The definition, for one number or an array. `Grid` is the fast path.
        holds, edges = self.switches
        is_reversed = numbers != numbers if holds != self.missing else numbers < numbers
        for edge in edges:
            is_reversed ^= numbers >= edge
        return is_reversed != holds

    @cached_property
    def _meaning(self) -> tuple[Any, ...]:
        # A level's code depends on which other levels a fit saw, so it says nothing.
        column = self.column
        parts: Any = self.operand, self.excluded, self.included
        if column.has_levels:
            parts = [frozenset(map(column.to_value, part)) for part in parts]
        if column.kind == "ordered" and self.test in COMPARE:
            parts.append(column.levels[: math.ceil(self.operand[0])])
        return column, self.test, self.missing, *parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self._meaning == other._meaning

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self._meaning)

    def to_text(self, names: Sequence[str] | None = None, nested: bool = False) -> str:
        """Print the condition, with other column names if they are given."""
        name = self.column.name if names is None else names[self.column.position]
        if self.test == "in" and not self.operand:
            return f"{name} is missing" if self.missing else f"{name} (always off)"
        if self.test == "not in" and not self.operand:
            return f"{name} (always on)" if self.missing else f"{name} is not missing"
        text = self._comparison_text(name, nested)
        # A list of rules says once, below them, how a new level is read.
        codes = (
            ((), ())
            if self.column.kind == "unordered"
            else (self.excluded, self.included)
        )
        for number in codes[0]:
            text += f" and {name} != {text_value(self.column.to_value(number))}"
        if (
            self.column.has_gaps
            and not self.missing
            and self.test in ("not in", "false")
        ):
            text += f" and {name} is not missing"
        others = [f"{name} == {text_value(self.column.to_value(n))}" for n in codes[1]]
        others += [f"{name} is missing"] * (self.column.has_gaps and self.missing)
        text = " or ".join([text, *others])
        return f"({text})" if nested and others else text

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
        """Return a standard SQL predicate that is true on the rows that pass."""
        return self.predicate(Syntax())

    def predicate(self, syntax: Syntax) -> str:
        column, codes = self.column, (self.excluded, self.included)
        if column.has_levels or column.kind == "boolean":
            known = of_levels(column, self.passes, syntax)
        else:
            known = of_quantity(column, self.test, self.operand, codes, syntax)
        is_bounded = self.test in ("<", "<=", "in", "false")
        if column.kind == "unordered":
            is_bounded = not self.passes(OTHER)
        return with_gaps(column, known, self.missing, is_bounded, syntax)

    def __repr__(self) -> str:
        return self.to_text()


@stored
@dataclass(frozen=True, repr=False)
class Junction:
    """Conditions, or other junctions, joined by "and" or by "or"."""

    operator: Literal["and", "or"]
    parts: tuple[Formula, ...]

    def __post_init__(self) -> None:
        if not self.parts:
            raise ValueError("a junction has no parts")

    @property
    def columns(self) -> frozenset[int]:
        return frozenset(condition.column.position for condition in self.conditions)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(leaf for part in self.parts for leaf in part.conditions)

    def passes(self, number: float) -> bool:
        """Test a value, where every part reads the same column."""
        join = all if self.operator == "and" else any
        return join(part.passes(number) for part in self.parts)

    def negate(self) -> Junction:
        parts = tuple(part.negate() for part in self.parts)
        return Junction("or" if self.operator == "and" else "and", parts)

    def to_text(self, names: Sequence[str] | None = None, nested: bool = False) -> str:
        text = f" {self.operator} ".join(p.to_text(names, True) for p in self.parts)
        return f"({text})" if nested else text

    def to_sql(self) -> str:
        return self.predicate(Syntax())

    def predicate(self, syntax: Syntax) -> str:
        parts = [part.predicate(syntax) for part in self.parts]
        return chain(f" {self.operator.upper()} ", parts)

    def __repr__(self) -> str:
        return self.to_text()


Formula = Condition | Junction


def condition_on(
    column: Column, test: Test, operand: Iterable[float] = ()
) -> Condition:
    """Make a condition that gaps fail, and that special codes fail if it compares.

    Those that were rare in training, or absent, go the way of the median instead.
    """
    condition = Condition(column, test, tuple(map(float, operand)))
    median_passes = condition.passes(column.median)
    if column.special and test not in ("in", "not in"):
        passing = column.rare_states if median_passes else ()
        wrong = [c for c in column.special if condition.passes(c) != (c in passing)]
        condition = replace(
            condition,
            excluded=tuple(code for code in wrong if code not in passing),
            included=tuple(code for code in wrong if code in passing),
        )
    if median_passes and column.reads_gaps_as_median:
        return replace(condition, missing=True)
    return condition


def is_missing(column: Column) -> Condition:
    return Condition(column, "in", missing=True)


def always_on(column: Column) -> Condition:
    return Condition(column, "not in", missing=True)


def state_test(column: Column, state: float) -> Condition:
    """Return the test for a gap, a special code, or any level that is not listed."""
    if state != state:
        return is_missing(column)
    if column.kind == "unordered":
        return condition_on(column, "not in", range(len(column.levels)))
    return condition_on(column, "in", [state])
