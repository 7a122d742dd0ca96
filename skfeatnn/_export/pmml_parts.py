"""PMML's elements for one column or one condition: fields, predicates and look-ups."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from skfeatnn._input.columns import OTHER, TEMPORAL_KINDS, Column
from skfeatnn._input.levels import plain
from skfeatnn._input.values import Values
from skfeatnn._model.additive import Row
from skfeatnn._model.compiled_formulas import Grid
from skfeatnn._model.conditions import Formula, Junction
from skfeatnn._model.partitions import Partitions
from skfeatnn._sql.syntax import is_text, text_of

_OPERATORS = {
    ">=": "greaterOrEqual",
    "<": "lessThan",
    ">": "greaterThan",
    "<=": "lessOrEqual",
}
# XML cannot hold the first. An array has its own quoting, which engines read alike for
# the second.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLAIN = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')


def element(
    tag: str, /, *children: Element, text: str | None = None, **attributes: Any
) -> Element:
    made = Element(
        tag,
        {
            name: written(value)
            for name, value in attributes.items()
            if value is not None
        },
    )
    made.extend(children)
    made.text = text
    return made


def written(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return {math.inf: "Infinity", -math.inf: "-Infinity"}.get(value) or str(
            plain(value)
        )
    if _NOT_XML.search(text := str(value)):
        raise ValueError(f"XML cannot hold the control character in {text!r}.")
    return text


def apply(function: str, *operands: Element | float) -> Element:
    return element(
        "Apply",
        *(o if isinstance(o, Element) else constant(o) for o in operands),
        function=function,
    )


def constant(value: float) -> Element:
    return element("Constant", text=written(float(value)), dataType="double")


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def _forms(column: Column) -> dict[str, float]:
    """Return the code of each way to write a level, with NaN for a gap."""
    if column.kind == "boolean":
        return {"false": 0, "true": 1}
    return {
        written(text_of(column, form) if is_text(column) else form): code
        for form, code in column.forms.items()
    }


def data_field(column: Column) -> Element:
    if column.content in TEMPORAL_KINDS:
        raise ValueError(
            f"Column {column.name!r} holds {column.content} values, which PMML engines "
            "do not compare alike. Convert it to a number, such as days, before "
            "fitting."
        )
    kind = "string" if is_text(column) else "double"
    if column.content == "boolean":
        kind = "boolean"
    forms = _forms(column) if column.has_levels else {}
    gaps = [form for form, code in forms.items() if code != code] + ["NaN"] * (
        kind == "double"
    )
    # Naming the valid values makes any other an error, as it is in an order.
    valid = [
        form
        for form, code in forms.items()
        if code == code and column.kind == "ordered"
    ]
    return element(
        "DataField",
        *(element("Value", value=form) for form in valid),
        *(element("Value", value=form, property="missing") for form in gaps),
        name=column.name,
        optype="continuous" if column.kind == "number" else "categorical",
        dataType=kind,
    )


def predicate(formula: Formula) -> Element:
    if isinstance(formula, Junction):
        return _joined(formula.operator, [predicate(part) for part in formula.parts])
    column, test = formula.column, formula.test
    if column.kind != "number":
        others_pass = column.kind == "unordered" and formula.passes(OTHER)
        listed = [
            f
            for f, code in _forms(column).items()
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
    return element("SimplePredicate", field=column.name, operator=operator, value=value)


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
            field=column.name,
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
        forms = {form: code for form, code in _forms(column).items() if code == code}
        return map_values(
            column.name,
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
        "Discretize", *bins, field=column.name, mapMissingTo=for_gaps, dataType="double"
    )


def map_values(
    name: str,
    outputs: dict[str, Any],
    kind: str,
    for_gaps: Any = None,
    for_others: Any = None,
) -> Element:
    rows = (
        element(
            "row",
            element("data:input", text=key),
            element("data:output", text=written(output)),
        )
        for key, output in outputs.items()
    )
    return element(
        "MapValues",
        element("FieldColumnPair", field=name, column="data:input"),
        element("InlineTable", *rows),
        outputColumn="data:output",
        mapMissingTo=for_gaps,
        defaultValue=for_others,
        dataType=kind,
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
