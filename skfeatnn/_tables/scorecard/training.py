"""From a training set to the rows of a scorecard."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import fit_with_interactions
from skfeatnn._additive.shapes import Row
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.bins import Bins
from skfeatnn._model.conditions import Condition
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.card import head_of
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.training_set import TrainingSet

_SHORTFALL_ROWS = 20_000
# In log-odds, at the usual 20 points to double the odds.
_HALF_A_POINT = 0.017


class Trained(NamedTuple):
    """`worths` holds the marginal likelihood that each interaction adds, falling."""

    predictor: Predictor
    worths: Floats


def fit_scorecard(
    data: TrainingSet,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    progress: Progress,
) -> Trained:
    with single_threaded_blas():
        fitted = fit_with_interactions(data, n_bins, interpolate, rules, progress)
        terms = column_rows(fitted, n_bins, rules)
        strongest_first = np.argsort(-np.round(fitted.worths, 6), kind="stable")
        for place, index in enumerate(strongest_first, len(data.schema.columns)):
            terms[place] = [
                Row(fitted.rounds[-1][index], fitted.fit.term_weights[index])
            ]
        predictor = _predictor(terms, data).in_units_of(data.target)
    return Trained(predictor, np.array(fitted.worths)[strongest_first])


def _predictor(terms: dict[int, list[Row]], data: TrainingSet) -> Predictor:
    """Centre each column's effects, and then set unseen states and the intercept."""
    schema, values, target = data
    n_columns, loss = len(schema.columns), target.loss
    interactions = {
        number: rows for number, rows in terms.items() if number >= n_columns
    }
    shifts = list(shortfalls(_joined(interactions, data), data, _SHORTFALL_ROWS))
    for column, _, shift in shifts:
        if column.position not in terms and np.abs(shift).max() > _HALF_A_POINT:
            terms[column.position] = _flat_rows(column, loss.n_scores)
    predictor = _joined(dict(sorted(terms.items())), data)
    feature_map, head = predictor.feature_map, head_of(predictor)
    weights = target.reweighted().weights
    shares = feature_map.sums_over_rows(values, weights[:, None]) / weights.sum()
    for number in np.unique(head.term[head.term < n_columns]).tolist():
        features = np.flatnonzero(head.term == number)
        rows = features[: len(terms[number])]
        head.weights[rows] -= (shares[features] * head.weights[features]).sum(axis=0)
        n_states = len(Bins(schema.columns[number], np.empty(0)).states())
        head.weights[rows[-n_states:]] *= shares[rows[-n_states:]] > 0
    by_row = {
        _row_of(feature_map, head.term == column.position, state): shift
        for column, state, shift in shifts
        if column.position in terms
    }
    for row, shift in by_row.items():
        head.weights[row] += shift
    scores = Predictor(schema, feature_map, head, loss).scores(values)
    start = loss.best_constant(target.observed, weights)
    intercept = start + balancing_shift(loss, scores + start, target.observed, weights)
    return replace(predictor, head=replace(head, intercept=intercept))


def _joined(terms: dict[int, list[Row]], data: TrainingSet) -> Predictor:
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
    loss = data.target.loss
    matrix, term = np.reshape(weights, (-1, loss.n_scores)), np.array(numbers, np.intp)
    head = AdditiveHead(matrix, np.zeros(loss.n_scores), term)
    return Predictor(data.schema, FeatureMap(tuple(features)), head, loss)


def _flat_rows(column: Column, n_scores: int) -> list[Row]:
    """Return the rows of a column whose ordinary values act only in interactions."""
    bins = Bins(column, np.empty(0))
    groups = [range(bins.states()[0][0]), *bins.states()]
    return [Row(bins.formula(group), np.zeros(n_scores)) for group in groups]


def _row_of(
    feature_map: FeatureMap, is_in_term: NDArray[np.bool_], state: float
) -> int:
    formulas = [(i, feature_map.features[i]) for i in np.flatnonzero(is_in_term)]
    return next(
        int(i) for i, f in formulas if isinstance(f, Condition) and f.passes(state)
    )
