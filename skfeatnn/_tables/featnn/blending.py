"""Weighing the parts of an ensemble on the rows that they held out."""

from __future__ import annotations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize

from skfeatnn._input.values import Floats
from skfeatnn._tables.featnn.problem import Fold, losses_of
from skfeatnn._target.target import Target

# Fitted weights are pulled this share of the way to equal ones, as they are noisy.
_PULL = 0.2


def blend_weights(
    parts: list[list[Floats]], folds: list[Fold], target: Target
) -> Floats:
    """Return weights that sum to 1 for the parts, given their members' scores."""
    equal = np.full(len(parts), 1 / len(parts))
    rows = [fold.held_out for fold in folds]
    held = target.take(np.concatenate(rows))
    if not held.n_rows:
        return equal
    scores = np.array(
        [np.vstack([s[r] for s, r in zip(part, rows, strict=False)]) for part in parts]
    )
    loss, y = held.loss, held.observed
    # On the scale of the loss itself, one tolerance suits every table.
    weights = held.weights / (losses_of(scores.mean(axis=0), held).sum() + 1e-300)

    def objective(shares: Floats) -> tuple[float, Floats]:
        blend = np.tensordot(shares, scores, 1)
        gradients = loss.derivatives(blend, y)[0] * weights[:, None]
        return weights @ loss.pointwise(blend, y), np.tensordot(scores, gradients, 2)

    found = minimize(
        objective,
        equal,
        jac=True,
        method="SLSQP",
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(np.ones(len(parts)), 1, 1),
    ).x.clip(0)
    return (1 - _PULL) * found / found.sum() + _PULL * equal
