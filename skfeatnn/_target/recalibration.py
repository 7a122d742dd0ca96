"""The factor and shift that fit raw scores to other rows, or to another event rate."""

from __future__ import annotations

import math

import numpy as np
from scipy.optimize import minimize_scalar

from skfeatnn._input.values import Floats
from skfeatnn._target.losses import LogLoss, Loss, balancing_shift
from skfeatnn._target.target import Target

# A slope is sought within this factor of 1.
_MAX_FACTOR = 10.0


def fitted_calibration(
    loss: Loss, scores: Floats, target: Target, has_slope: bool
) -> tuple[float, Floats]:
    """Return a factor and a shift under which the predictions add up to the targets."""
    y, weights = target.y, target.weights / target.weights.sum()
    if len(absent := target.classes[target.class_totals == 0]):
        raise ValueError(
            f"y has no row of {absent.tolist()}, so its rate cannot be fitted."
        )
    mean = weights @ scores

    def shift_at(factor: float) -> Floats:
        moved = target.with_offset(factor * (scores - mean) + mean)
        return (
            balancing_shift(loss, moved, y, target.total_weights) + (1 - factor) * mean
        )

    def misfit(log_factor: float) -> float:
        factor = math.exp(log_factor)
        return float(
            weights
            @ loss.pointwise(target.with_offset(factor * scores + shift_at(factor)), y)
        )

    factor, limit = 1.0, math.log(_MAX_FACTOR)
    if has_slope and np.ptp(scores, axis=0).any():
        found = minimize_scalar(misfit, bounds=(-limit, limit), method="bounded")
        if min(misfit(-limit), misfit(limit)) <= found.fun + 1e-9 * abs(misfit(0)):
            raise ValueError(
                "No slope fits these rows: the model ranks them perfectly, or no "
                "better than chance. Give more rows, or leave `slope` False."
            )
        factor = math.exp(found.x)
    return factor, shift_at(factor)


def prior_shift(loss: LogLoss, before: Floats, after: Floats) -> Floats:
    """Return what Bayes' rule adds to the scores when the class shares change."""
    return loss.scores_of(np.log(after / before)[None])[0]
