"""SQL predicates on one column, from which a condition writes itself.

Negation is already in the conditions, so a NULL can only ever fail a test.
"""

from __future__ import annotations

import datetime as dt
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._sql.syntax import Syntax, double, is_text, number

ALWAYS, NEVER = "1 = 1", "1 = 0"
# Engines parse a chain of operators recursively, and SQLite stops at a depth of 1,000.
_MAX_CHAIN = 50
# Oracle takes no more values in a list.
_MAX_LISTED = 1000


def with_gaps(
    column: Column, known: str, gaps_pass: bool, is_bounded: bool, syntax: Syntax
) -> str:
    """Extend a test of known values to gaps. NaN fails one that `is_bounded`."""
    name, is_number = syntax.name(column.name), _not_nan(column, syntax)
    if gaps_pass:
        return _any(
            [known, f"{name} IS NULL", *(f"NOT ({test})" for test in is_number)]
        )
    if is_number and not is_bounded:
        return _all([known, *is_number])
    return f"{name} IS NOT NULL" if known == ALWAYS else known


def _not_nan(column: Column, syntax: Syntax) -> list[str]:
    test = syntax.is_number(syntax.name(column.name))
    return [test] if test and column.content == "number" else []


def is_wrong_offset(column: Column, is_exposure: bool, syntax: Syntax) -> str:
    name, largest = syntax.name(column.name), syntax.double(sys.float_info.max)
    is_inside = (
        f"{name} >= {0 if is_exposure else f'-{largest}'} AND {name} <= {largest}"
    )
    return f"{name} IS NULL OR NOT ({is_inside})"


def is_unreadable(column: Column, syntax: Syntax) -> list[str]:
    """Return tests for what `predict` refuses, and for what an engine would misread."""
    tests = syntax.misreadings(column)
    if column.kind == "ordered":
        # The exact test spares most rows the folding.
        is_new = [
            _among(column, column.forms, False, syntax),
            _among_levels(column, lambda _: True, False, syntax),
        ]
        tests.append(_all([*dict.fromkeys(is_new), *_not_nan(column, syntax)]))
    return tests


def chain(operator: str, parts: list[str], function: str = "") -> str:
    """Join some parts, or pass them to a function, a limited number at a time."""
    while len(parts) > _MAX_CHAIN:
        starts = range(0, len(parts), _MAX_CHAIN)
        parts = [chain(operator, parts[i : i + _MAX_CHAIN], function) for i in starts]
    return parts[0] if len(parts) == 1 else f"{function}({operator.join(parts)})"


def _any(parts: list[str]) -> str:
    parts = [part for part in parts if part != NEVER] or [NEVER]
    return ALWAYS if ALWAYS in parts else chain(" OR ", parts)


def _all(parts: list[str]) -> str:
    parts = [part for part in parts if part != ALWAYS] or [ALWAYS]
    return NEVER if NEVER in parts else chain(" AND ", parts)


def of_levels(column: Column, passes: Callable[[float], bool], syntax: Syntax) -> str:
    """List the levels that pass, or if a new level would pass, those that fail."""
    others_pass = column.kind == "unordered" and passes(OTHER)
    return _among_levels(
        column, lambda code: passes(code) != others_pass, not others_pass, syntax
    )


def _among_levels(
    column: Column, is_listed: Callable[[float], bool], is_inside: bool, syntax: Syntax
) -> str:
    """Like `_among`, but as in Python, whatever a level's case and outer spaces."""
    if column.folded_forms is None or not syntax.folds_text:
        forms = {True: 1, False: 0} if column.kind == "boolean" else column.forms
        listed = [form for form, code in forms.items() if is_listed(code)]
        return _among(column, listed, is_inside, syntax)
    trimmed, lowered = (
        [form for form, code in forms.items() if is_listed(code)]
        for forms in column.folded_forms
    )
    # Engines lower some letters differently, so a level is also tried as it is.
    trimmed = [form for form in trimmed if form != form.lower() or form not in lowered]
    tests = [
        _among(column, listed, is_inside, syntax, syntax.folded(column, lowers))
        for listed, lowers in ((trimmed, False), (lowered, True))
    ]
    return _any(tests) if is_inside else _all(tests)


def is_spelled_as_trained(
    column: Column, syntax: Syntax, passes: Callable[[float], bool] = lambda _: True
) -> str:
    """Test for a gap or a level whose code `passes`, just as training wrote it."""
    listed = [form for form, code in column.forms.items() if passes(code)]
    gap = [f"{syntax.name(column.name)} IS NULL"] if passes(math.nan) else []
    return _any([_among(column, listed, True, syntax), *gap])


def of_quantity(
    column: Column,
    test: str,
    operand: Sequence[float],
    codes: tuple[Iterable[float], Iterable[float]],
    syntax: Syntax,
) -> str:
    """Compare with a value. The first of `codes` fail anyway, and the second pass."""

    def exactly(numbers: Iterable[float]) -> list[Any]:
        return list(
            numbers if column.kind == "number" else map(column.to_value, numbers)
        )

    def among(numbers: Iterable[float], is_inside: bool) -> str:
        return _among(column, exactly(column.with_twins(numbers)), is_inside, syntax)

    if test in ("in", "not in"):
        core = among(operand, test == "in")
    elif test in ("true", "false"):
        core = syntax.compare(column, ">=" if test == "true" else "<", 0.5)
    else:
        core = syntax.compare(column, test, exactly(operand)[0])
    return _any([_all([core, among(codes[0], False)]), among(codes[1], True)])


def _among(
    column: Column,
    values: Iterable[Any],
    is_inside: bool,
    syntax: Syntax,
    name: str = "",
) -> str:
    """Test that a value that is not NULL is one of `values`, or is none of them."""
    name, literals, tests = name or syntax.level_of(column), [], []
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
        elif isinstance(value, bytes):
            literals += map(syntax.text, syntax.spellings(column, value))
        elif value != "" or syntax.has_blank_text:
            literals.append(syntax.value(str(value) if is_text(column) else value))
    if len(literals) == 1:
        tests.append(f"{name} {'=' if is_inside else '<>'} {literals[0]}")
    else:
        for start in range(0, len(literals), _MAX_LISTED):
            listed = ", ".join(literals[start : start + _MAX_LISTED])
            tests.append(f"{name} {'IN' if is_inside else 'NOT IN'} ({listed})")
    return _any(tests) if is_inside else _all(tests)


def _as_time(value: Any) -> Any:
    if isinstance(value, pd.Period):
        return value.start_time
    return pd.Timestamp(value) if isinstance(value, dt.date) else value
