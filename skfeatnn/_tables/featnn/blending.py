"""Weighing the parts of an ensemble on the rows that they held out."""

from __future__ import annotations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize

from skfeatnn._input.values import Floats
from skfeatnn._tables.featnn.problem import Fold
from skfeatnn._target.target import Target

# The prior deviation of a weight from an equal share.
_DEVIATION = 0.15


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
    # A row that several members held out is still one case.
    n_cases = target.evidence[np.unique(np.concatenate(rows))].sum()
    weights = held.weights / held.weights.sum()
    noise = loss.spread(scores.mean(axis=0), y, weights * n_cases, n_cases)
    precision, weights = 1 / (_DEVIATION**2 * n_cases), weights / noise

    def objective(shares: Floats) -> tuple[float, Floats]:
        blend = np.tensordot(shares, scores, 1)
        gradients = loss.derivatives(blend, y)[0] * weights[:, None]
        pull = precision * (shares - equal)
        value = weights @ loss.pointwise(blend, y) + pull @ (shares - equal) / 2
        return value, np.tensordot(scores, gradients, 2) + pull

    found = minimize(
        objective,
        equal,
        jac=True,
        tol=1e-9,
        method="SLSQP",
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(np.ones(len(parts)), 1, 1),
    ).x.clip(0)
    return found / found.sum()
