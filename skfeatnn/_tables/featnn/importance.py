"""What each original column is worth to a model."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.what_if import WhatIf
from skfeatnn._target.target import Target

# The chance that any column of noise gets an importance.
_SIGNIFICANCE = 0.05


def loss_when_shuffled(
    predictor: Predictor, values: Values, target: Target, rng: np.random.Generator
) -> Floats:
    """Shuffle the inputs that read each column, and see how far the loss rises.

    Return the total rise and its variance, of shape (2, n_columns).
    """
    observed, shuffled = target.observed, rng.permutation(values.n_rows)
    groups = np.arange(target.n_rows) if target.groups is None else target.groups
    rises = np.zeros((2, len(predictor.schema.columns)))
    with single_threaded_blas():
        what_if = WhatIf(predictor, values)
        before = target.loss.pointwise(what_if.scores, observed)
        for position, indices in what_if.readers.items():
            scores = what_if.with_inputs(position, what_if.inputs[:, indices][shuffled])
            rise = target.weights * (target.loss.pointwise(scores, observed) - before)
            by_group = np.bincount(groups, rise - rise.mean())
            rises[:, position] = rise.sum(), by_group @ by_group
    return rises


def importances_of(rises: Floats, variances: Floats) -> Floats:
    """Return shares of the rises, each shrunk to 0 as it comes down to chance."""
    chance = ndtri(_SIGNIFICANCE / len(rises)) ** 2 * variances
    is_real = rises > np.sqrt(chance)
    rises = is_real * (rises - chance / np.where(is_real, rises, 1)) + 0.0
    return rises / (rises.sum() or 1)
