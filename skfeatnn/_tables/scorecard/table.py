"""The columns of a scorecard's `table()`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.wording import full_text
from skfeatnn._tables.scorecard.card import head_of, names_of_terms, reversed_terms


def row_names(predictor: Predictor) -> dict[str, list[str]]:
    pairs = zip(head_of(predictor).terms, names_of_terms(predictor), strict=True)
    rows = [(name, text) for term, name in pairs for text in term.texts]
    features, conditions = zip(("intercept", "always"), *rows, strict=True)
    return {"feature": list(features), "condition": list(conditions)}


def full_conditions(head: AdditiveHead) -> list[str]:
    return [
        "always",
        *(full_text(row.formula) for term in head.terms for row in term.rows),
    ]


def effect_columns(
    predictor: Predictor, points: Predictor | None, labels: list[str]
) -> dict[str, Any]:
    """Return the effects and the points of the intercept and of each row."""
    ramps = [None, *(row.ramp for t in head_of(predictor).terms for row in t.rows)]
    columns: dict[str, Any] = {}
    sloped: dict[str, Any] = {
        "low": pd.Series([r and r.column.to_value(r.low) for r in ramps]),
        "high": pd.Series([r and r.column.to_value(r.high) for r in ramps]),
    }
    for model, names, dtype in ((predictor, labels, float), (points, ["points"], int)):
        if model is not None:
            head = head_of(model)
            rows = [row.ends for term in head.terms for row in term.rows]
            ends = np.array([(head.intercept,) * 2, *rows]).astype(dtype)
            for name, (start, end) in zip(names, ends.T, strict=True):
                columns[name], sloped[f"{name}_at_high"] = start, end
    return columns | sloped if any(ramps) else columns


def row_errors(head: AdditiveHead) -> Floats:
    return np.array(
        [head.std_error, *(row.std_error for term in head.terms for row in term.rows)]
    )


def reversed_rows(head: AdditiveHead) -> NDArray[np.bool_]:
    sizes = [len(term.rows) for term in head.terms]
    return np.append(False, reversed_terms(head).repeat(sizes))


def offset_rows(predictor: Predictor, points: Predictor | None) -> dict[str, list[Any]]:
    """Describe the offset and the exposure, which have no effect of their own."""
    unit = (
        f", at {points.offset.factor:.4f} points a unit"
        if points and points.offset
        else ""
    )
    texts = f"added as it is{unit}", "multiplies the prediction"
    rows = [
        (c.name, text) for c, text in zip(predictor.offsets, texts, strict=True) if c
    ]
    conditions = [text for _, text in rows]
    return {
        "feature": [name for name, _ in rows],
        "condition": conditions,
        "is_reversed": [False] * len(rows),
        "full_condition": conditions,
    }
