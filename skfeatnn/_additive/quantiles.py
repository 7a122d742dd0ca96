"""What a quantile needs of an additive fit: the residuals' size, and their optimism."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np

from skfeatnn._additive.model import Fitted, additive_fit
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import merged_codes
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._target.folds import stratified_folds
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.scale import typical_size

_N_BINS, _MAX_ROWS, _N_FOLDS = 16, 20_000, 5
# Where most residuals are nearly 0, the others still need a loss with some curvature.
_LEAST_SIZE = 0.05


def with_residual_size(data: BinnedTable) -> BinnedTable:
    """Tell a quantile's scale how large the residuals of an additive median are."""
    scale = data.target.scale
    if scale is None or not scale.loss.is_quantile:
        return data
    sample = data.sample(_MAX_ROWS)
    median = replace(scale, parameter=0.5, residuals=2.0)
    target = replace(sample.target, scale=median)
    sample = replace(sample, target=target)
    with single_threaded_blas():
        fit = additive_fit(sample, merged_codes(sample, False, _N_BINS), {})
        fit.learn(2, tolerance=1.0)
    errors = target.observed - fit.loss.inverse_link(fit.scores)
    size = max(typical_size(errors[:, 0], target.weights), _LEAST_SIZE)
    return replace(
        data, target=replace(data.target, scale=replace(scale, residuals=size))
    )


def optimism(fitted: Fitted) -> Floats:
    """Return how far a quantile must move to cover new rows as it does its own."""
    fit, target = fitted.fit, fitted.data.target
    folds = stratified_folds(target, _N_FOLDS, np.random.default_rng(0))
    unseen = fit.scores.copy()
    for number in range(folds.max() + 1):
        without = copy(fit)
        without.weights = fit.weights * (folds != number)
        if without.weights.any():
            without.solve(0.5)
            unseen[folds == number] = without.scores[folds == number]
    held_out, in_training = (
        balancing_shift(fit.loss, scores, fit.y, target.total_weights)
        for scores in (unseen, fit.scores)
    )
    return held_out - in_training
