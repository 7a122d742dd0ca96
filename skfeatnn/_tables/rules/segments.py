"""The class rates of a list's segments, and how much doubt they leave."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from skfeatnn._input.values import Floats
from skfeatnn._target.losses import LogLoss, balancing_shift
from skfeatnn._target.target import Target

# How many cases the teacher's mean output counts for, beside a segment's own labels.
_SMOOTHING = 20.0


def impurity(masses: Floats) -> Floats:
    """Return the log loss of giving all rows their mean, plus their label's errors.

    Axis 0 is the class. Log loss makes rules rank, and errors put their edges where
    the label changes: without those, the panel's accuracy is 0.4 points lower.
    """
    masses = masses + 1e-12
    total = masses.sum(axis=0)
    log_loss = total * np.log(total) - (masses * np.log(masses)).sum(axis=0)
    return log_loss + total - masses.max(axis=0)


def made_falling(masses: Floats, weights: Floats, label: int) -> Floats:
    """Return two classes' shares, pooling neighbours where `label`'s would rise."""
    rates = masses[:, label] / (masses.sum(axis=1) + 1e-12)
    rates = isotonic_regression(rates, weights=weights + 1e-9, increasing=False).x
    return np.column_stack([1 - rates, rates] if label else [rates, 1 - rates])


def calibrated_shares(
    segments: NDArray[np.intp],
    n_segments: int,
    outputs: Floats,
    target: Target,
    falling: int | None,
) -> Floats:
    """Return each segment's class shares: its labels', drawn towards the teacher's."""
    counts, expected = np.zeros((2, n_segments, target.n_classes))
    weights = target.likelihood_weights()
    np.add.at(counts, (segments, target.y), weights)
    np.add.at(expected, segments, weights[:, None] * outputs)
    expected += 1e-9 * target.class_totals / target.class_totals.sum()
    expected /= expected.sum(axis=1, keepdims=True)
    smoothed = counts + _SMOOTHING * expected + 0.5 / target.n_classes
    if falling is not None:
        smoothed = made_falling(smoothed, smoothed.sum(axis=1), falling)
    loss = LogLoss(target.n_classes)
    scores = loss.scores_of(np.log(smoothed))
    rows, y = np.nonzero(counts)
    shift = balancing_shift(loss, scores[rows], y, counts[rows, y])
    return loss.inverse_link(scores + shift)
