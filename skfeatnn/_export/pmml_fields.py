"""How PMML reads each column: its field, and for text the level that a value is."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from skfeatnn._export.pmml_elements import (
    apply,
    constant,
    element,
    field,
    map_values,
    written,
)
from skfeatnn._input.columns import TEMPORAL_KINDS, Column
from skfeatnn._sql.syntax import is_text, text_of

# No level has an outer space.
_NO_LEVEL = " other"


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


def is_folded(column: Column) -> bool:
    """A value outside an order is an error, so only other text needs folding."""
    return column.kind == "unordered" and column.folded_forms is not None


def field_name(column: Column) -> str:
    """Return the field that conditions on a column test."""
    return f"{column.name} (level)" if is_folded(column) else column.name


def tested_forms(column: Column) -> dict[str, float]:
    """Return the code of each value that `field_name` can hold."""
    if is_folded(column):
        return {written(level): code for code, level in enumerate(column.levels)}
    return _forms(column)


def derived_fields(column: Column) -> list[Element]:
    """Find a level as Python does, whatever its case and its outer spaces."""
    if not is_folded(column):
        return []
    assert column.folded_forms is not None
    trimmed, lowered = (f"{column.name} ({step})" for step in ("trimmed", "lower case"))
    tables = [
        {
            written(form): column.levels[int(code)]
            for form, code in forms.items()
            if code == code
        }
        for forms in column.folded_forms
    ]
    level = apply(
        "if",
        apply("isIn", field(trimmed), *map(constant, tables[0])),
        map_values(trimmed, tables[0], "string"),
        map_values(lowered, tables[1], "string", for_others=_NO_LEVEL),
    )
    steps = {
        trimmed: apply(
            "if",
            apply("isNotMissing", field(column.name)),
            apply("trimBlanks", field(column.name)),
            constant(""),
        ),
        lowered: apply("lowercase", field(trimmed)),
        # An "if" with no "else" gives a gap.
        field_name(column): apply(
            "if", apply("notEqual", field(trimmed), constant("")), level
        ),
    }
    return [
        element(
            "DerivedField", step, name=name, optype="categorical", dataType="string"
        )
        for name, step in steps.items()
    ]
