"""A scorecard as one SELECT, with its points, its prediction and its reasons."""

from __future__ import annotations

import zlib
from itertools import zip_longest
from typing import Any, cast

import numpy as np

from skfeatnn._export.reasons import ReasonPlan
from skfeatnn._export.sql import SqlWriter, case
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._sql.predicates import chain
from skfeatnn._sql.syntax import double


def scoring_query(
    predictor: Predictor,
    points: Predictor | None,
    plan: ReasonPlan,
    table: Any,
    dialect: str | None,
) -> str:
    """Work out each term in an inner query, and each reason in a layer around it."""
    writer, one = SqlWriter(predictor, dialect), np.ones(1)
    syntax, head = writer.syntax, cast(AdditiveHead, predictor.head)
    outputs = ["points", "probability"] if points else ["prediction"]
    outputs += [f"reason_{rank + 1}" for rank in range(plan.top)]
    taken = set(map(syntax.name_key, outputs))
    if clashes := [
        name for name in predictor.schema.names if syntax.name_key(name) in taken
    ]:
        raise ValueError(
            f"The query adds the columns {outputs}, but the table has {clashes}. "
            "Rename those before fitting."
        )

    terms = [writer.terms([term], one) for term in head.terms]
    # The table may hold any name, even from an earlier query, but not for another card.
    prefix = f"_{zlib.crc32(repr([terms, plan]).encode()):08x}"
    helpers: dict[str, str] = {}

    def helper(name: str, expression: str) -> str:
        helpers[name := syntax.name(f"{name}{prefix}")] = expression
        return name

    effects = [helper(f"term_{n}", term) for n, term in enumerate(terms, 1)]
    parts = list(effects)
    if points:
        factor = plan.points_factor
        for n, (term, scaled) in enumerate(
            zip(head.terms, cast(AdditiveHead, points.head).terms, strict=True)
        ):
            pairs = zip(term.rows, scaled.rows, strict=True)
            is_rounded = all(
                not r.ramp and np.floor(factor * r.effect + 0.5) == s.effect
                for r, s in pairs
            )
            parts[n] = (
                f"FLOOR({syntax.double(factor)} * {effects[n]} + 0.5)"
                if is_rounded
                else helper(f"points_{n + 1}", writer.terms([scaled], one))
            )
    if predictor.offset:
        effects.append(name := syntax.name(predictor.offset.column.name))
        parts.append(
            f"{syntax.double(plan.points_factor)} * {name}" if points else name
        )
    refused = None
    if tests := writer.refusals():
        refused = helper("refused", case([(chain(" OR ", tests), "1")], "0"))
    source = ".".join(
        map(syntax.name, table.split(".") if isinstance(table, str) else table)
    )
    query = _layer(f"{source} t", helpers, syntax.fence)

    # A key's fraction makes the earlier of two equal terms the greater.
    scale = 1 << len(parts).bit_length()
    keys = [
        f"(FLOOR(({part} - {syntax.double(usual)}) * {double(plan.sign / plan.unit)} + "
        f"0.5) - {double(index / scale)})"
        for index, (part, usual) in enumerate(zip(parts, plan.usual, strict=True))
    ]
    is_numeric = all(isinstance(code, int) for code in plan.codes)
    codes = [
        syntax.value(code) for code in (plan.codes if is_numeric else plan.code_texts)
    ]
    reasons, above, zero = [], None, syntax.double(0)
    for rank in range(1, min(plan.top, len(keys)) + 1):
        left = [
            key if above is None else case([(f"{key} < {above}", key)], zero)
            for key in keys
        ]
        above = helper(f"size_{rank}", syntax.greatest([zero, *left]))
        query = _layer(f"(\n{query}\n) t", {above: helpers[above]}, syntax.fence)
        whens = [
            (f"{above} = {key}", code) for key, code in zip(keys, codes, strict=True)
        ]
        reasons.append(case([(f"{above} <= 0", "NULL"), *whens], "NULL"))

    def total(model: Predictor, terms: list[str]) -> str:
        intercept = cast(AdditiveHead, model.head).intercept[0]
        return chain(" + ", [syntax.double(intercept), *(terms or ["0"])])

    score = total(predictor, effects)
    # More points mean a less likely event.
    score = f"(-{score})" if points and plan.points_factor > 0 else score
    results = [writer.linked(score), *reasons]
    if points:
        added = total(points, parts)
        results.insert(0, syntax.whole(added) if points.is_stepped else added)
    guard = [(f"{refused} = 1", "NULL")] if refused else []
    selected = [
        f"{case(guard, result) if result else 'NULL'} AS {syntax.name(name)}"
        for name, result in zip_longest(outputs, results)
    ]
    return (
        ",\n".join(
            [f"SELECT t.{syntax.all_but(list(helpers)) if helpers else '*'}", *selected]
        )
        + f"\nFROM (\n{query}\n) t"
    )


def _layer(source: str, added: dict[str, str], fence: str) -> str:
    selected = [
        "t.*",
        *(f"{expression} AS {name}" for name, expression in added.items()),
    ]
    return "SELECT " + ",\n".join(selected) + f"\nFROM {source} {fence}".rstrip()
