"""Conditions as people write them in a scorecard, such as ``25 <= age < 40``.

A gap meets a condition only if its text says "missing".
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from skfeatnn._input.columns import Column
from skfeatnn._input.formatting import text_value, unique_names
from skfeatnn._model.conditions import COMPARE, Condition, Formula, Junction

MAX_LENGTH = 160
# A level that could be taken for part of the condition is put in quotes.
_PLAIN_LEVEL = re.compile(r"(?!.*\b(and|or|missing|except|more)\b)\w[\w ./+&%-]*")
# To fit, a text lists fewer levels, and then cuts each word to fewer characters.
_N_LISTED, _WIDTHS = (32, 24, 16, 12, 10, 8, 6, 5, 4, 3, 2, 1), (MAX_LENGTH, 60, 30, 12)


class _Style(NamedTuple):
    n_listed: int | None = None
    width: int | None = None

    def word(self, text: str) -> str:
        if self.width is None or len(text) <= self.width:
            return text
        return f"{text[: self.width // 2]}…{text[1 - self.width // 2 :]}"

    def value(self, column: Column, number: float) -> str:
        value = column.to_value(number)
        if not isinstance(value, str):
            return text_value(value)
        return self.word(value if _PLAIN_LEVEL.fullmatch(value) else repr(value))

    def values(self, column: Column, numbers: Sequence[float]) -> str:
        listed = [self.value(column, number) for number in numbers[: self.n_listed]]
        n_more = len(numbers) - len(listed)
        return ", ".join(listed) + f" and {n_more:,} more" * (n_more > 0)


def full_text(formula: Formula) -> str:
    return _text(formula, _Style())


def short_text(formula: Formula) -> str:
    """Return the text, with long lists and then long words cut to fit on a line."""
    tried = [_Style(), *(_Style(n, width) for width in _WIDTHS for n in _N_LISTED)]
    for style in tried:
        # There is room left to number texts that have come out alike.
        if len(text := _text(formula, style)) <= MAX_LENGTH - 7:
            return text
    return text[: MAX_LENGTH - 8] + "…"


def row_texts(formulas: Iterable[Formula]) -> list[str]:
    """Return distinct short texts for the rows of one term."""
    return unique_names(map(_row_text, formulas)).tolist()


def _row_text(formula: Formula) -> str:
    if (
        isinstance(formula, Condition)
        and formula.column.kind == "unordered"
        and formula.test == "not in"
    ):
        return "all others, or missing" if formula.missing else "all others"
    return short_text(formula)


def _text(formula: Formula, style: _Style) -> str:
    if len(formula.columns) == 1:
        return "".join(_of_column(formula, style))
    by_column = defaultdict(list)
    for condition in formula.conditions:
        by_column[condition.column.position].append(condition)
    parts = (
        _of_column(Junction("and", tuple(each)), style) for each in by_column.values()
    )
    return " and ".join(f"({test}{rest})" if rest else test for test, rest in parts)


def _of_column(formula: Formula, style: _Style) -> tuple[str, str]:
    """Return the test of the ordinary values, and what it adds of codes and gaps."""
    column, gaps_pass = formula.conditions[0].column, formula.passes(math.nan)
    name = style.word(column.name)
    tests = [
        replace(c, excluded=(), included=())
        for c in formula.conditions
        if c.operand or c.test in ("true", "false")
    ]
    if not tests:
        words = {(False, True): "is missing", (True, False): "is not missing"}
        rest = "is anything" if gaps_pass else "is nothing"
        return f"{name} {words.get((formula.passes(0.0), gaps_pass), rest)}", ""
    wrong = [
        c
        for c in column.special
        if formula.passes(c) != all(t.passes(c) for t in tests)
    ]
    failing, passing = (
        [c for c in wrong if formula.passes(c) == side] for side in (False, True)
    )
    rest = f", except {style.values(column, failing)}" if failing else ""
    rest += "".join(f", or {style.value(column, code)}" for code in passing)
    rest += ", or missing" * gaps_pass
    if (
        len(tests) == 2
        and tests[0].test in (">", ">=")
        and tests[1].test in ("<", "<=")
    ):
        low = style.value(column, tests[0].operand[0])
        test = tests[0].test.replace(">", "<")
        return f"{low} {test} {_comparison(name, tests[1], style)}", rest
    return " and ".join(_comparison(name, test, style) for test in tests), rest


def _comparison(name: str, condition: Condition, style: _Style) -> str:
    test, listed = condition.test, style.values(condition.column, condition.operand)
    if test in ("true", "false"):
        return f"{name} is {test}"
    if test in COMPARE:
        return f"{name} {test} {listed}"
    if len(condition.operand) > 1:
        return f"{name} {test} ({listed})"
    return f"{name} {'=' if test == 'in' else '!='} {listed}"
