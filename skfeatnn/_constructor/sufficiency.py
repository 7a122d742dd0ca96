"""Whether constructed features say all that the columns do, and which say more."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from skfeatnn._additive.design import Design
from skfeatnn._additive.interactions import InteractionSearch
from skfeatnn._additive.parts import column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import merged_codes
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import FeatureMap, each_holds
from skfeatnn._model.simplify import is_conjunction
from skfeatnn._target.training_set import TrainingSet

_MAX_ROWS, _N_BINS = 20_000, 16
# The most log loss that the columns could still remove, for features to stand alone.
_NEGLIGIBLE = 0.02
# The chance that features which do suffice are doubted for one column.
_FALSE_ALARMS = 0.01


def features_suffice(
    features: Sequence[Formula], conditions: Sequence[Formula], data: TrainingSet
) -> bool:
    """Test each condition among rows that have the same features, by Mantel-Haenszel.

    None may matter, and there must be enough rows to have shown it.
    """
    data = data.sample(_MAX_ROWS)
    if not (data.target.has_classes and conditions):
        return False
    patterns = np.packbits(FeatureMap(tuple(features)).holds(data.values), axis=0)
    cells = np.unique(patterns.T, axis=0, return_inverse=True)[1].ravel()
    weights, labels = data.target.evidence, data.target.variables()
    sizes = np.bincount(cells, weights)
    rates = np.array([np.bincount(cells, weights * y) for y in labels]) / sizes
    residuals, noise = weights * (labels - rates[:, cells]), rates * (1 - rates)
    # Features that leave the labels as they were are no concept.
    usual = rates @ sizes / sizes.sum()
    if (noise @ sizes).sum() > (1 - _NEGLIGIBLE) * sizes.sum() * usual @ (1 - usual):
        return False

    squares = []
    for holds in each_holds(conditions, data.values):
        passing = np.bincount(cells, weights * holds)
        variances = noise @ (passing * (1 - passing / sizes))
        squares += list((residuals @ holds) ** 2 / (variances + 1e-9))
    excess, error = sum(squares) - len(squares), np.sqrt(2 * len(squares))
    is_quiet = excess < 3 * error and max(squares) < chdtri(
        1, _FALSE_ALARMS / len(squares)
    )
    return bool(is_quiet and max(excess, 0) + 2 * error < 2 * sizes.sum() * _NEGLIGIBLE)


def beyond_the_input(
    features: Sequence[Formula], data: BinnedTable, given: Sequence[Formula]
) -> list[Formula]:
    """Drop the conjunctions that say nothing which the columns do not say by adding up.

    Those were fitted to the labels, so they would only mislead a later early stop.
    """
    joined = {
        f: f.conditions
        for f in features
        if len(f.columns) > 1 and is_conjunction(f) and f not in given
    }
    if not joined:
        return list(features)
    data = data.sample(_MAX_ROWS)
    codes, target = merged_codes(data, False, _N_BINS), data.target
    with single_threaded_blas():
        fit = AdditiveFit(
            Design(column_parts(data, codes, target.weights, {}), target.n_rows), target
        )
        fit.learn(2)
        paying = InteractionSearch(fit, data, TermRules(1)).paying(
            list(joined.values())
        )
    return [f for f in features if f not in joined or joined[f] in paying]
