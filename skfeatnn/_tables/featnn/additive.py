"""Each member's additive model, from which its trees and its network start."""

from __future__ import annotations

from copy import copy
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
from skfeatnn._threads import map_in_threads

# A bin in 32 still has 6,000 of these rows.
_MAX_ROWS = 200_000
# The trees and networks read this many columns at most: those with the most evidence.
MAX_NETWORK_COLUMNS = 300


class Additives(NamedTuple):
    """Each member's terms, its scores on all rows, and the codes that it reads on."""

    terms: list[Terms]
    scores: list[Floats]
    strongest: list[list[Code]]


def fit_additives(
    problem: Problem,
    codes: list[Code],
    folds: list[Fold],
    n_jobs: int | None,
    rng: np.random.Generator,
) -> Additives:
    """Fit each member on its own rows. Only a narrow table's penalties are shared."""
    table, rows = problem.table, np.arange(problem.training.target.n_rows)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(rng.permutation(rows)[:_MAX_ROWS])
    data = table if len(rows) == table.target.n_rows else table.take(rows)
    weights = data.target.likelihood_weights()
    signs = problem.constraints.signs
    of_codes = map_in_threads(
        n_jobs, lambda code: column_parts(data, [code], weights, signs), codes
    )
    parts = [part for each in of_codes for part in each]
    design = Design(parts, len(rows))
    feature_map = FeatureMap(
        tuple(f for part in parts for f in slot_features(part.code))
    )
    is_wide = len(parts) > MAX_NETWORK_COLUMNS

    def weights_of(fold: Fold) -> Floats:
        return weights * np.isin(rows, fold.training)

    def learned(weights: Floats) -> AdditiveFit:
        fit = AdditiveFit(design, data.target)
        fit.weights = weights
        fit.learn()
        return fit

    # Columns that were picked on the held-out rows would look too good on them.
    first = learned(weights_of(folds[0]) if is_wide else weights)

    def member(fold: Fold) -> tuple[Terms, Floats, list[Code]]:
        is_own = is_wide and fold is not folds[0]
        fit = learned(weights_of(fold)) if is_own else copy(first)
        fit.weights = weights_of(fold)
        fit.solve(tolerance=1.0)
        evidence = fit.precisions * (fit.parameters**2).sum(axis=1)
        order = np.argsort(-np.bincount(design.part_of, evidence, len(parts)))
        strongest = [parts[i].code for i in np.sort(order[:MAX_NETWORK_COLUMNS])]
        by_feature, constant = [fit.parameters[:0]], fit.constant
        for place, part in enumerate(parts):
            effects = part.basis @ fit.parameters[design.of_part(place)]
            of_features, lowest = slot_weights(part.code, effects)
            by_feature.append(of_features)
            constant = constant + lowest
        terms = Terms(feature_map, np.vstack(by_feature), constant)
        if data is table:
            return terms, fit.scores, strongest
        return terms, table.target.with_offset(terms.scores(table.values)), strongest

    return Additives(
        *map(list, zip(*map_in_threads(n_jobs, member, folds), strict=True))
    )
