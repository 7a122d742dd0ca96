"""Whether constructed features say all that a table's columns say about its class."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import FeatureMap, each_holds
from skfeatnn._target.training_set import TrainingSet

_MAX_ROWS = 20_000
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
