"""From a training set to the rows of a scorecard."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import Fitted, fit_with_interactions
from skfeatnn._additive.shapes import Row
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._data.losses import Floats
from skfeatnn._data.training_set import TrainingSet
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.predictor import Predictor


class Trained(NamedTuple):
    """`worths` holds the marginal likelihood that each interaction adds, falling."""

    predictor: Predictor
    worths: Floats


def fit_scorecard(
    data: TrainingSet,
    by_class: Floats,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    progress: Progress,
) -> Trained:
    with single_threaded_blas():
        fitted = fit_with_interactions(
            data, by_class, n_bins, interpolate, rules, progress
        )
        terms = column_rows(fitted, n_bins, rules)
        strongest_first = np.argsort(-np.round(fitted.worths, 6), kind="stable")
        for place, index in enumerate(strongest_first, len(data.schema.columns)):
            terms[place] = [
                Row(fitted.rounds[-1][index], fitted.fit.term_weights[index])
            ]
        predictor = _predictor(terms, fitted).in_units_of(data.target)
    return Trained(predictor, np.array(fitted.worths)[strongest_first])


def _predictor(terms: dict[int, list[Row]], fitted: Fitted) -> Predictor:
    """Centre each column's effects on the training rows, and fit the intercept last."""
    schema, values, target = fitted.data
    features: list[AnyFeature] = []
    weights, numbers = [], []
    for number, rows in terms.items():
        ramps = [row for row in rows if row.ramp is not None and row.end is not None]
        features += [row.formula for row in rows] + [row.ramp for row in ramps]  # type: ignore[misc]
        # The ramps below a row have all been climbed, so each row starts from the
        # first.
        weights += [rows[0].effect if row.ramp else row.effect for row in rows]
        weights += [row.end - row.effect for row in ramps]  # type: ignore[operator]
        numbers += [number] * (len(rows) + len(ramps))
    feature_map, fit, loss = FeatureMap(tuple(features)), fitted.fit, target.loss
    matrix = np.reshape(weights, (-1, loss.n_scores))
    term = np.array(numbers, dtype=np.intp)

    shares = (
        feature_map.sums_over_rows(values, fit.weights[:, None]) / fit.weights.sum()
    )
    for number in np.unique(term[term < len(schema.columns)]):
        own = np.flatnonzero(term == number)
        matrix[own[: len(terms[number])]] -= (shares[own] * matrix[own]).sum(axis=0)
    head = AdditiveHead(matrix, np.zeros(loss.n_scores), term)
    scores = Predictor(schema, feature_map, head, loss).scores(values)
    intercept = np.average(fit.scores - scores, axis=0, weights=fit.weights)
    for _ in range(3):
        gradients, curvatures = loss.derivatives(scores + intercept, target.observed)
        step = fit.weights @ gradients / (fit.weights @ curvatures + 1)
        intercept -= step if loss.n_scores == 1 else step / 2
    head = AdditiveHead(matrix, intercept + fitted.correction, term)
    return Predictor(schema, feature_map, head, loss)
