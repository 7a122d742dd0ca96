"""The XML elements and expressions that a PMML document is made of."""

from __future__ import annotations

import math
import re
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from skfeatnn._input.levels import plain

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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


def constant(value: float | str) -> Element:
    if isinstance(value, str):
        return element("Constant", text=written(value), dataType="string")
    return element("Constant", text=written(float(value)), dataType="double")


def field(name: str) -> Element:
    return element("FieldRef", field=name)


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
