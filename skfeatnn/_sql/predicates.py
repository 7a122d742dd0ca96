"""SQL predicates on one column, from which a condition writes itself.

Negation is already in the conditions, so a NULL can only ever fail a test.
"""

from __future__ import annotations

import datetime as dt
import math
import sys
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._sql.syntax import Syntax, double, number

ALWAYS, NEVER = "1 = 1", "1 = 0"
# Engines parse a chain of operators recursively, and SQLite stops at a depth of 1,000.
_MAX_CHAIN = 50


def with_gaps(
    column: Column, known: str, gaps_pass: bool, is_bounded: bool, syntax: Syntax
) -> str:
    """Extend a test of known values to gaps. NaN fails one that `is_bounded`."""
    name = syntax.name(column.name)
    is_number = _is_number(name)
    may_be_nan = syntax.has_nan and column.content == "number"
    if gaps_pass:
        return _any([known, f"{name} IS NULL", *[f"NOT {is_number}"] * may_be_nan])
    if may_be_nan and not is_bounded:
        return _all([known, is_number])
    return f"{name} IS NOT NULL" if known == ALWAYS else known


def is_unreadable(column: Column, syntax: Syntax) -> list[str]:
    """Return tests for what `predict` refuses: a lost column, or a stray level."""
    tests = list(filter(None, [syntax.is_unresolved(column)]))
    if column.kind == "ordered":
        name = syntax.name(column.name)
        is_new = _among(column, column.forms, False, syntax)
        is_number = [_is_number(name)]
        tests.append(_all([is_new, *is_number * (column.content == "number")]))
    return tests


def _is_number(name: str) -> str:
    # Some engines put NaN above every number, and others let it fail every comparison.
    # On both, it is the one value that is below nothing, even when it is negated.
    return f"({name} < 0 OR -1e0 * {name} <= 0)"


def chain(operator: str, parts: list[str]) -> str:
    while len(parts) > _MAX_CHAIN:
        starts = range(0, len(parts), _MAX_CHAIN)
        parts = [chain(operator, parts[i : i + _MAX_CHAIN]) for i in starts]
    return parts[0] if len(parts) == 1 else f"({operator.join(parts)})"


def _any(parts: list[str]) -> str:
    parts = [part for part in parts if part != NEVER] or [NEVER]
    return ALWAYS if ALWAYS in parts else chain(" OR ", parts)


def _all(parts: list[str]) -> str:
    parts = [part for part in parts if part != ALWAYS] or [ALWAYS]
    return NEVER if NEVER in parts else chain(" AND ", parts)


def of_levels(column: Column, passes: Callable[[float], bool], syntax: Syntax) -> str:
    """List the levels that pass, or if a new level would pass, those that fail."""
    forms = {True: 1, False: 0} if column.kind == "boolean" else column.forms
    others_pass = column.kind == "unordered" and passes(OTHER)
    listed = [value for value, code in forms.items() if passes(code) != others_pass]
    return _among(column, listed, not others_pass, syntax)


def of_quantity(
    column: Column,
    test: str,
    value: Any,
    codes: tuple[Iterable[float], Iterable[float]],
    syntax: Syntax,
) -> str:
    """Compare with a value. The first of `codes` fail anyway, and the second pass."""
    if test in ("in", "not in"):
        core = _among(column, value, test == "in", syntax)
    elif test in ("true", "false"):
        core = syntax.compare(column, ">=" if test == "true" else "<", 0.5)
    else:
        core = syntax.compare(column, test, value)
    excluded = _among(column, map(column.to_value, codes[0]), False, syntax)
    included = _among(column, map(column.to_value, codes[1]), True, syntax)
    return _any([_all([core, excluded]), included])


def _among(
    column: Column, values: Iterable[Any], is_inside: bool, syntax: Syntax
) -> str:
    """Test that a value that is not NULL is one of `values`, or is none of them."""
    name, literals, tests = syntax.level_of(column), [], []
    for value in values:
        if column.content in ("datetime", "duration", "time"):
            value = _as_time(value)
            ends = (">=", "<=") if is_inside else ("<", ">")
            join = _all if is_inside else _any
            tests.append(join([syntax.compare(column, end, value) for end in ends]))
        elif isinstance(value, float) and math.isinf(value):
            # Infinity has no literal that every engine takes.
            signed = f"{double(-math.copysign(1, value))} * {name}"
            tests.append(f"{signed} {'<' if is_inside else '>='} {-sys.float_info.max}")
        elif column.kind == "number":
            literals.append(number(value))
        elif value != "" or syntax.has_blank_text:
            literals.append(syntax.value(value))
    if len(literals) == 1:
        tests.append(f"{name} {'=' if is_inside else '<>'} {literals[0]}")
    elif literals:
        tests.append(
            f"{name} {'IN' if is_inside else 'NOT IN'} ({', '.join(literals)})"
        )
    return _any(tests) if is_inside else _all(tests)


def _as_time(value: Any) -> Any:
    if isinstance(value, pd.Period):
        return value.start_time
    return pd.Timestamp(value) if isinstance(value, dt.date) else value
