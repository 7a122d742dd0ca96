"""A fitted scorecard as a table: its rows, its points and its reasons."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.formatting import unique_names
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.ramp import Ramp
from skfeatnn._target.losses import LogLoss
from skfeatnn._target.target import Target


class Layout(NamedTuple):
    """Each row of the table: its term, its feature, and its ramp's feature or -1."""

    term: NDArray[np.intp]
    feature: NDArray[np.intp]
    ramp: NDArray[np.intp]


def head_of(predictor: Predictor) -> AdditiveHead:
    assert isinstance(predictor.head, AdditiveHead)
    return predictor.head


def layout_of(predictor: Predictor) -> Layout:
    term = head_of(predictor).term
    is_ramp = np.array([type(f) is Ramp for f in predictor.feature_map.features], bool)
    rows = np.flatnonzero(~is_ramp)
    ramps = np.full(len(rows), -1)
    # A sloped column's first rows are its bins, each with the next of its ramps.
    for number in np.unique(term[is_ramp]):
        own = np.flatnonzero(is_ramp & (term == number))
        ramps[np.flatnonzero(term[rows] == number)[: len(own)]] = own
    return Layout(term[rows], rows, ramps)


def row_effects(predictor: Predictor) -> tuple[Floats, Floats]:
    """Return the effect where each row starts and ends, as (n_rows, n_scores)."""
    weights, (term, feature, ramp) = head_of(predictor).weights, layout_of(predictor)
    starts, rises = weights[feature], weights[ramp] * (ramp >= 0)[:, None]
    for number in np.unique(term[ramp >= 0]):
        own = np.flatnonzero((term == number) & (ramp >= 0))
        starts[own] += np.cumsum(rises[own], axis=0) - rises[own]
    return starts, starts + rises


def term_names(predictor: Predictor) -> list[str]:
    """Name each column, and then each interaction by its text."""
    names, features = predictor.schema.names, predictor.feature_map.features
    terms = zip(head_of(predictor).term, features, strict=True)
    texts = [str(feature) for term, feature in terms if term >= len(names)]
    return unique_names(names + texts).tolist()


def in_points(
    predictor: Predictor, event: int, pdo: float, base_points: float, base_odds: float
) -> Predictor:
    """Return the same model in whole points, which fall as the event gets likelier."""
    head, (term, feature, ramp) = head_of(predictor), layout_of(predictor)
    factor = pdo / math.log(2) * (-1 if event else 1)
    starts, ends = (
        (factor * effects).round() + 0.0 for effects in row_effects(predictor)
    )
    weights, is_sloped = np.zeros(head.weights.shape), ramp >= 0
    first_of_term = np.searchsorted(term, term)
    weights[feature] = np.where(is_sloped[:, None], starts[first_of_term], starts)
    weights[ramp[is_sloped]] = (ends - starts)[is_sloped]
    base = base_points - abs(factor) * math.log(base_odds) + factor * head.intercept
    return replace(predictor, head=AdditiveHead(weights, base.round(), head.term))


def count_rows(predictor: Predictor, values: Values, target: Target) -> Floats:
    """Add up the target's tallies over all the rows, and in each row of the table."""
    tallies = target.tallies()
    counts = predictor.feature_map.sums_over_rows(values, tallies)
    return np.vstack([tallies.sum(axis=0), counts[layout_of(predictor).feature]])


def describe(predictor: Predictor) -> dict[str, list[str]]:
    layout, names = layout_of(predictor), term_names(predictor)
    return {
        "feature": ["intercept", *(names[term] for term in layout.term)],
        "condition": [
            "always",
            *(str(predictor.feature_map.features[i]) for i in layout.feature),
        ],
    }


def effect_columns(
    predictor: Predictor, points: Predictor | None, labels: list[str]
) -> dict[str, Any]:
    """Return the effects and the points of the intercept and of each row."""
    ramps = [
        None,
        *(
            predictor.feature_map.features[i] if i >= 0 else None
            for i in layout_of(predictor).ramp
        ),
    ]
    is_sloped = np.array([ramp is not None for ramp in ramps])
    columns: dict[str, Any] = {}
    sloped: dict[str, Any] = {
        end: pd.Series([r and r.column.to_value(getattr(r, end)) for r in ramps])  # type: ignore[union-attr]
        for end in ("low", "high")
    }
    for model, names in ((predictor, labels), (points, ["points"])):
        if model is not None:
            starts, ends = (
                np.vstack([head_of(model).intercept, e]) for e in row_effects(model)
            )
            dtype = np.int64 if model is points else np.float64
            columns |= dict(zip(names, starts.T.astype(dtype), strict=True))
            sloped |= {
                f"{n}_at_high": e
                for n, e in zip(names, ends.T.astype(dtype), strict=True)
            }
    return columns | sloped if is_sloped.any() else columns


def reversed_rows(predictor: Predictor, counts: Floats) -> NDArray[np.bool_]:
    """Mark the rows of each term whose effects and raw rates have opposite trends."""
    term, (starts, ends) = layout_of(predictor).term, row_effects(predictor)
    sizes = counts.sum(axis=1) if isinstance(predictor.loss, LogLoss) else counts[:, 0]
    totals = counts[:, -predictor.loss.n_scores :]
    excess = totals[1:] - np.outer(sizes[1:], totals[0] / sizes[0])
    products = ((starts + ends) * excess).sum(axis=1)
    is_reversed = np.bincount(term, products) < -1e-9 * np.abs(products).sum()
    return np.append(False, is_reversed[term])
