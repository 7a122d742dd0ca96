"""Conditions in PMML: as predicates, and as look-ups of a number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from skfeatnn._export.pmml_elements import element, map_values, written
from skfeatnn._export.pmml_fields import field_name, tested_forms
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.values import Values
from skfeatnn._model.additive import Row
from skfeatnn._model.compiled_formulas import Grid
from skfeatnn._model.conditions import Formula, Junction
from skfeatnn._model.partitions import Partitions
from skfeatnn._sql.syntax import is_text

_OPERATORS = {
    ">=": "greaterOrEqual",
    "<": "lessThan",
    ">": "greaterThan",
    "<=": "lessOrEqual",
}


# An array has its own quoting, and engines read only such text alike in it.
_PLAIN = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')


def predicate(formula: Formula) -> Element:
    if isinstance(formula, Junction):
        return _joined(formula.operator, [predicate(part) for part in formula.parts])
    column, test = formula.column, formula.test
    if column.kind != "number":
        others_pass = column.kind == "unordered" and formula.passes(OTHER)
        listed = [
            f
            for f, code in tested_forms(column).items()
            if code == code and formula.passes(code) != others_pass
        ]
        known = _among(column, listed, not others_pass)
    else:
        operand, excluded, included = (
            [*map(written, column.with_twins(each))]
            for each in (formula.operand, formula.excluded, formula.included)
        )
        if test in ("in", "not in"):
            known = _among(column, operand, test == "in")
        else:
            operator = _OPERATORS[{"true": ">=", "false": "<"}.get(test, test)]
            known = _simple(column, operator, (*formula.operand, 0.5)[0])
        known = _joined(
            "and", [known, *([_among(column, excluded, False)] if excluded else [])]
        )
        known = _joined("or", [known, _among(column, included, True)])
    return _joined("or", [known, *[_simple(column, "isMissing")] * formula.missing])


def _simple(column: Column, operator: str, value: Any = None) -> Element:
    return element(
        "SimplePredicate", field=field_name(column), operator=operator, value=value
    )


def _among(column: Column, values: list[str], is_inside: bool) -> Element:
    if not values:
        return element("False") if is_inside else _simple(column, "isNotMissing")
    if len(values) > 1 and is_text(column) and all(map(_PLAIN.fullmatch, values)):
        array = element(
            "Array",
            text=" ".join(f'"{value}"' for value in values),
            type="string",
            n=len(values),
        )
        return element(
            "SimpleSetPredicate",
            array,
            field=field_name(column),
            booleanOperator="isIn" if is_inside else "isNotIn",
        )
    tests = [
        _simple(column, "equal" if is_inside else "notEqual", value) for value in values
    ]
    return _joined("or" if is_inside else "and", tests)


def _joined(operator: str, parts: list[Element]) -> Element:
    parts = [
        part for part in parts if operator == "and" or part.tag != "False"
    ] or parts[:1]
    return (
        parts[0]
        if len(parts) == 1
        else element("CompoundPredicate", *parts, booleanOperator=operator)
    )


def look_up(pairs: Sequence[tuple[Formula, float]]) -> Element:
    """Return the number that goes with whichever formula on one column holds, or 0."""
    formulas, numbers = zip(*pairs, strict=True)
    column, partitions = formulas[0].conditions[0].column, Partitions([formulas])

    def at(examples: Iterable[float]) -> list[float]:
        block = np.array([*examples], float)
        places = partitions.places(Values({column.position: block}, len(block)))[0]
        return np.append(numbers, 0.0)[places].tolist()

    for_gaps, for_others = at([np.nan, OTHER])
    if column.kind != "number":
        forms = {
            form: code for form, code in tested_forms(column).items() if code == code
        }
        return map_values(
            field_name(column),
            dict(zip(forms, at(forms.values()), strict=True)),
            "double",
            for_gaps,
            for_others,
        )
    edges = Grid(formulas).edges[0]
    bins = [
        element(
            "DiscretizeBin",
            element(
                "Interval",
                closure="closedOpen" if high is not None else "closedClosed",
                leftMargin=low,
                rightMargin=high,
            ),
            binValue=number,
        )
        for low, high, number in zip(
            [None, *edges], [*edges, None], at([-np.inf, *edges]), strict=True
        )
    ]
    return element(
        "Discretize",
        *bins,
        field=field_name(column),
        mapMissingTo=for_gaps,
        dataType="double",
    )


def along_ramp(row: Row) -> Element:
    """Return a sloped row's effect, which is flat beyond its ramp."""
    assert row.ramp is not None
    ends = zip((row.ramp.low, row.ramp.high), row.ends, strict=True)
    return element(
        "NormContinuous",
        *(
            element("LinearNorm", orig=float(at), norm=float(effect[0]))
            for at, effect in ends
        ),
        field=row.ramp.column.name,
        mapMissingTo=0,
        outliers="asExtremeValues",
    )
