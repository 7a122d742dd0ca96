"""The terms of a scorecard that cost each applicant most."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.explaining import largest_first, size_text, value_texts
from skfeatnn._tables.scorecard.card import counts_of, head_of


def points_lost(points: Predictor, values: Values) -> Floats:
    """Return how far each term's points fall short of their mean in training."""
    (_, earned), head = points.contributions(values, 0), head_of(points)
    counts = counts_of(head).sum(axis=1)
    # A column's points are centred already. An interaction's are 0 where it is unmet.
    effects = [term.rows[0].effect[0] for term in head.terms if term.position is None]
    usual = counts[len(counts) - len(effects) :] / counts[0] * effects
    return (np.append(np.zeros(len(points.schema.columns)), usual) - earned).round()


def reason_texts(
    predictor: Predictor, values: Values, sizes: Floats, top: int, unit: str
) -> NDArray[np.object_]:
    """Describe each row's `top` largest `sizes`, which has shape (n_rows, n_terms)."""
    terms, is_reason = largest_first(sizes, top)
    texts = np.full(terms.shape, None, dtype=object)
    head, columns = head_of(predictor), predictor.schema.columns
    by_place = dict(zip(head.places(len(columns)), head.terms, strict=True))
    for term in np.unique(terms[is_reason]):
        rows, places = np.nonzero(is_reason & (terms == term))
        formulas = [row.formula for row in by_place[term].rows]
        read = values.select(formulas[0].columns).take(rows)
        holds = FeatureMap(tuple(formulas)).holds(read)
        if term >= len(columns):
            what = np.where(holds[0], str(formulas[0]), f"not ({formulas[0]})").tolist()
        else:
            what = value_texts(columns[term], read[term])
            if columns[term].is_quantity:
                bins = np.array([f" ({formula})" for formula in formulas])[
                    holds.argmax(axis=0)
                ]
                is_plain = ~np.isnan(columns[term].ordinary(read[term]))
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
