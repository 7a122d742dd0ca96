"""The terms of a scorecard that cost each applicant most."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.explaining import largest_first, size_text, value_texts
from skfeatnn._tables.scorecard.card import layout_of, row_effects


def points_lost(points: Predictor, values: Values, shares: Floats) -> Floats:
    """Return how far each term's points fall short of their mean in training.

    `shares` holds the share of the training weight in each row of the table.
    """
    _, earned = points.contributions(values, 0)
    layout, usual = layout_of(points), np.zeros(earned.shape[1])
    # A column's points are centred already. An interaction's are 0 where it is unmet.
    is_own = layout.term >= len(points.schema.columns)
    usual[layout.term[is_own]] = (shares * row_effects(points)[0][:, 0])[is_own]
    return (usual - earned).round()


def reason_texts(
    predictor: Predictor, values: Values, sizes: Floats, top: int, unit: str
) -> NDArray[np.object_]:
    """Describe each row's `top` largest `sizes`, which has shape (n_rows, n_terms)."""
    terms, is_reason = largest_first(sizes, top)
    texts = np.full(terms.shape, None, dtype=object)
    layout, columns = layout_of(predictor), predictor.schema.columns
    for term in np.unique(terms[is_reason]):
        rows, places = np.nonzero(is_reason & (terms == term))
        formulas = [
            predictor.feature_map.features[i]
            for i in layout.feature[layout.term == term]
        ]
        own = values.select(formulas[0].columns).take(rows)
        holds = FeatureMap(tuple(formulas)).holds(own)
        if term >= len(columns):
            what = np.where(holds[0], str(formulas[0]), f"not ({formulas[0]})").tolist()
        else:
            what = value_texts(columns[term], own[term])
            if columns[term].is_quantity:
                bins = np.array([f" ({formula})" for formula in formulas])[
                    holds.argmax(axis=0)
                ]
                is_plain = ~np.isnan(columns[term].ordinary(own[term]))
                what = [
                    w + b * p
                    for w, b, p in zip(
                        what, bins.tolist(), is_plain.tolist(), strict=True
                    )
                ]
        amounts = sizes[rows, term].tolist()
        texts[rows, places] = [
            f"{w}: {size_text(a)} {unit}" for w, a in zip(what, amounts, strict=True)
        ]
    return texts
