"""Each member's additive model, from which its trees and its network start."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from skfeatnn._additive.design import Design
from skfeatnn._additive.parts import column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._features.slots import slot_features, slot_weights
from skfeatnn._features.thermometer import Code
from skfeatnn._input.values import Floats
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.featnn.members import Terms
from skfeatnn._tables.featnn.problem import Fold, Problem

# A bin in 32 still has 6,000 of these rows.
_MAX_ROWS = 200_000


class Additives(NamedTuple):
    """Each member's terms and its scores on all rows, and each column's evidence."""

    terms: list[Terms]
    scores: list[Floats]
    strengths: dict[int, float]
    spread: float


def fit_additives(
    problem: Problem, codes: list[Code], folds: list[Fold], rng: np.random.Generator
) -> Additives:
    """Learn the penalties on all the rows, and a member's effects on its own."""
    table, rows = problem.table, np.arange(problem.training.target.n_rows)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(rng.permutation(rows)[:_MAX_ROWS])
    data = table if len(rows) == table.target.n_rows else table.take(rows)
    weights = data.target.likelihood_weights()
    parts = column_parts(data, codes, weights, problem.constraints.signs)
    design = Design(parts, len(rows))
    feature_map = FeatureMap(
        tuple(f for part in parts for f in slot_features(part.code))
    )
    fit = AdditiveFit(design, data.target)
    fit.learn()
    evidence = np.bincount(design.part_of, fit.precisions * (fit.parameters**2).sum(1))
    strengths = dict(
        zip((p.code.column.position for p in parts), evidence.tolist(), strict=True)
    )

    terms, scores = [], []
    for fold in folds:
        fit.weights = weights * np.isin(rows, fold.training)
        fit.solve(tolerance=1.0)
        by_feature, constant = [fit.parameters[:0]], fit.constant
        for index, part in enumerate(parts):
            effects = part.basis @ fit.parameters[design.of_part(index)]
            of_features, lowest = slot_weights(part.code, effects)
            by_feature.append(of_features)
            constant = constant + lowest
        terms.append(Terms(feature_map, np.vstack(by_feature), constant))
        scores.append(fit.scores if data is table else terms[-1].scores(table.values))
    return Additives(terms, scores, strengths, fit.spread)
