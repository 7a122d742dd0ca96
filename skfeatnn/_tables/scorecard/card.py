"""A fitted scorecard as a table: its rows, their counts and their points."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.formatting import unique_names
from skfeatnn._input.schema import Schema
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._target.losses import LogLoss, Loss
from skfeatnn._target.training_set import TrainingSet


def card_of(schema: Schema, head: AdditiveHead, loss: Loss) -> Predictor:
    return Predictor(schema, head.feature_map, head, loss)


def head_of(predictor: Predictor) -> AdditiveHead:
    assert isinstance(predictor.head, AdditiveHead)
    return predictor.head


def term_names(predictor: Predictor) -> list[str]:
    """Name each column, and then each interaction by its text."""
    terms = head_of(predictor).terms
    texts = [str(term.rows[0].formula) for term in terms if term.position is None]
    return unique_names(predictor.schema.names + texts).tolist()


def in_points(
    predictor: Predictor, event: int, pdo: float, base_points: float, base_odds: float
) -> Predictor:
    """Return the same model in whole points, which fall as the event gets likelier."""
    head, factor = head_of(predictor), pdo / math.log(2) * (-1 if event else 1)
    terms = (term.mapped(lambda e: (factor * e).round() + 0.0) for term in head.terms)
    base = base_points - abs(factor) * math.log(base_odds) + factor * head.intercept
    points = replace(head, terms=tuple(terms), intercept=base.round())
    return replace(predictor, head=points)


def counted(head: AdditiveHead, data: TrainingSet) -> AdditiveHead:
    """Return a head whose counts are those of some labelled rows."""
    tallies = data.target.tallies()
    return with_counts(
        head, head.feature_map.sums_over_rows(data.values, tallies), tallies
    )


def with_counts(
    head: AdditiveHead, by_feature: Floats, tallies: Floats
) -> AdditiveHead:
    terms = []
    for term, span in zip(head.terms, head.spans, strict=True):
        pairs = zip(term.rows, by_feature[span], strict=False)
        rows = tuple(replace(row, counts=counts) for row, counts in pairs)
        terms.append(replace(term, rows=rows))
    return replace(head, terms=tuple(terms), counts=tallies.sum(axis=0))


def counts_of(head: AdditiveHead) -> Floats:
    """Return the counts of all the rows, and of each row of the table."""
    return np.array([head.counts, *(r.counts for t in head.terms for r in t.rows)])


def describe(predictor: Predictor) -> dict[str, list[str]]:
    head, names = head_of(predictor), term_names(predictor)
    places = zip(head.terms, head.places(len(predictor.schema.columns)), strict=True)
    rows = [(names[place], str(row.formula)) for t, place in places for row in t.rows]
    features, conditions = zip(("intercept", "always"), *rows, strict=True)
    return {"feature": list(features), "condition": list(conditions)}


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


def reversed_rows(head: AdditiveHead, has_classes: bool) -> NDArray[np.bool_]:
    """Mark the rows of each term whose effects and raw rates have opposite trends."""
    counts, n_scores = counts_of(head), len(head.intercept)
    sizes, totals = (
        counts.sum(axis=1) if has_classes else counts[:, 0],
        counts[:, -n_scores:],
    )
    excess = totals[1:] - np.outer(sizes[1:], totals[0] / sizes[0])
    effects = [np.add(*row.ends) for term in head.terms for row in term.rows]
    products = (np.reshape(effects, excess.shape) * excess).sum(axis=1)
    term = np.repeat(np.arange(len(head.terms)), [len(t.rows) for t in head.terms])
    is_reversed = np.bincount(term, products) < -1e-9 * np.abs(products).sum()
    return np.append(False, is_reversed[term])


def importances(predictor: Predictor) -> Floats:
    """Return each column's share of the terms' standard deviations in training."""
    head, found = head_of(predictor), np.zeros(len(predictor.schema.columns))
    counts = counts_of(head)
    sizes = counts.sum(axis=1) if isinstance(predictor.loss, LogLoss) else counts[:, 0]
    shares = iter(sizes[1:] / sizes[0])
    for term in head.terms:
        share = np.fromiter(shares, float, len(term.rows))
        start, end = np.array([row.ends for row in term.rows]).swapaxes(0, 1)
        # A sloped row's values are taken as evenly spread along it.
        squares = share @ (start**2 + start * end + end**2) / 3
        variance = (squares - (share @ (start + end) / 2) ** 2).clip(0).sum()
        columns = list(term.rows[0].formula.columns)
        found[columns] += np.sqrt(variance) / len(columns)
    return found / (found.sum() or 1)
