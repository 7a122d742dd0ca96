"""A scorecard as a PMML 4.4 `Scorecard`, with reason codes."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any, cast
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from skfeatnn._export.pmml_conditions import along_ramp, look_up, predicate
from skfeatnn._export.pmml_elements import apply, element, field, map_values
from skfeatnn._export.pmml_fields import data_field, derived_fields
from skfeatnn._export.reasons import ReasonPlan
from skfeatnn._input.formatting import unique_names
from skfeatnn._model.additive import AdditiveHead, Term
from skfeatnn._model.predictor import Predictor
from skfeatnn._target.links import LOG, LOGIT

_NAMESPACES = {
    "xmlns": "http://www.dmg.org/PMML-4_4",
    "xmlns:data": "urn:skfeatnn:inline-table",
}


def to_pmml(predictor: Predictor, points: Predictor | None, plan: ReasonPlan) -> str:
    """The model's score is its points, or else its raw score."""
    model, names = points or predictor, predictor.schema.names
    columns = [predictor.schema.columns[position] for position in predictor.positions]
    wanted = ["target"] + (
        ["points", "probability"] if points else ["score", "prediction"]
    )
    wanted += [
        f"{kind}_{rank + 1}" for kind in ("reason", "term") for rank in range(plan.top)
    ]
    # Inputs keep their names, so an output that shares one is numbered.
    target, score, prediction, *reasons = unique_names([*names, *wanted])[
        len(names) :
    ].tolist()
    # An engine adds up the terms that share a code, so those are told apart until the
    # end.
    is_shared = len(set(plan.code_texts)) < len(plan.codes)
    codes = plan.names if is_shared else plan.code_texts
    parts = [_attributes(term) for term in cast(AdditiveHead, model.head).terms]
    if model.offset:
        parts.append(
            [
                _attribute(
                    element("True"),
                    apply("*", model.offset.factor, field(model.offset.column.name)),
                )
            ]
        )
    # Engines differ on a tie, and on a reason of size 0. A hair's shift settles both.
    hairs = plan.sign * plan.unit * (1 + np.arange(len(parts)) / max(len(parts), 1)) / 2
    characteristics = [
        element(
            "Characteristic",
            *attributes,
            name=name,
            reasonCode=code,
            baselineScore=usual,
        )
        for attributes, name, code, usual in zip(
            parts, plan.names, codes, (plan.usual + hairs).tolist(), strict=True
        )
    ] or [
        element(
            "Characteristic",
            _attribute(element("True"), 0.0),
            name="none",
            reasonCode="none",
            baselineScore=0,
        )
    ]

    outputs = [_output(score, "double", "predictedValue")]
    raw = _log_odds(predictor, plan) if points else field(score)
    outputs.append(
        _output(prediction, "double", "transformedValue", _linked(predictor, raw))
    )
    for rank, (reason, term) in enumerate(
        zip(reasons, reasons[plan.top :], strict=False), 1
    ):
        outputs.append(
            _output(
                term if is_shared else reason,
                "string",
                "reasonCode",
                rank=rank,
                isFinalResult=not is_shared,
            )
        )
        if is_shared:
            by_term = dict(zip(plan.names, plan.code_texts, strict=True))
            outputs.append(
                _output(
                    reason,
                    "string",
                    "transformedValue",
                    map_values(term, by_term, "string"),
                )
            )

    fields = [data_field(column) for column in columns]
    for column, made in zip(columns, fields, strict=True):
        if column == predictor.exposure:
            made.insert(0, element("Interval", closure="closedOpen", leftMargin=0))
    fields.append(
        element("DataField", name=target, optype="continuous", dataType="double")
    )
    derived = [each for column in columns for each in derived_fields(column)]
    needed = dict.fromkeys(predictor.offsets.columns, "returnInvalid")
    scorecard = element(
        "Scorecard",
        element(
            "MiningSchema",
            element("MiningField", name=target, usageType="target"),
            *(
                element("MiningField", name=c.name, missingValueTreatment=needed.get(c))
                for c in columns
            ),
        ),
        element("Output", *outputs),
        *([element("LocalTransformations", *derived)] if derived else []),
        element("Characteristics", *characteristics),
        functionName="regression",
        initialScore=float(cast(AdditiveHead, model.head).intercept[0]),
        useReasonCodes=True,
        reasonCodeAlgorithm="pointsBelow" if plan.sign < 0 else "pointsAbove",
        baselineMethod="other",
    )
    header = element(
        "Header", element("Application", name="skfeatnn", version=version("skfeatnn"))
    )
    root = element(
        "PMML",
        header,
        element("DataDictionary", *fields, numberOfFields=len(fields)),
        scorecard,
        version="4.4",
        **_NAMESPACES,
    )
    ElementTree.indent(root)
    # ASCII can be saved in any encoding.
    return ElementTree.tostring(root, "us-ascii").decode() + "\n"


def _attributes(term: Term) -> list[Element]:
    rows = [
        _attribute(
            predicate(row.formula),
            along_ramp(row) if row.ramp else float(row.effect[0]),
        )
        for row in term.rows
    ]
    return (
        rows if term.position is not None else [*rows, _attribute(element("True"), 0.0)]
    )


def _attribute(test: Element, score: Element | float) -> Element:
    if isinstance(score, Element):
        return element("Attribute", test, element("ComplexPartialScore", score))
    return element("Attribute", test, partialScore=score)


def _output(
    name: str, kind: str, feature: str, *expression: Element, **attributes: Any
) -> Element:
    optype = "continuous" if kind == "double" else "categorical"
    return element(
        "OutputField",
        *expression,
        name=name,
        optype=optype,
        dataType=kind,
        feature=feature,
        **attributes,
    )


def _log_odds(predictor: Predictor, plan: ReasonPlan) -> Element:
    """Return the event's log-odds, which the rounded points give only roughly."""
    head = cast(AdditiveHead, predictor.head)
    parts = [field(predictor.offset.column.name)] if predictor.offset else []
    for term in head.terms:
        if term.position is None:
            tests = (
                look_up([(condition, 1.0)])
                for condition in term.rows[0].formula.conditions
            )
            parts.append(apply("product", float(term.rows[0].effect[0]), *tests))
            continue
        parts.append(
            look_up(
                [(row.formula, 0.0 if row.ramp else row.effect[0]) for row in term.rows]
            )
        )
        parts += [
            apply("*", look_up([(row.formula, 1.0)]), along_ramp(row))
            for row in term.rows
            if row.ramp
        ]
    total = apply("sum", float(head.intercept[0]), 0.0, *parts)
    return apply("*", -1.0, total) if plan.points_factor > 0 else total


def _linked(predictor: Predictor, score: Element) -> Element:
    link = predictor.loss.link
    if link is LOG:
        score = apply("exp", score)
    elif link is LOGIT:
        score = apply("/", 1.0, apply("+", 1.0, apply("exp", apply("*", -1.0, score))))
    return (
        apply("*", field(predictor.exposure.name), score)
        if predictor.exposure
        else score
    )
