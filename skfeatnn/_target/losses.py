"""Losses. Each turns raw scores into predictions, and says how wrong scores are.

Scores have shape (n_rows, n_scores), and `y` is a target's `observed`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, log_softmax, softmax

from skfeatnn._input.values import Floats
from skfeatnn._storage.registry import stored
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.links import LOGIT, AddNode, Link


@stored
@dataclass(frozen=True)
class LogLoss:
    """Two classes have one score, the log-odds of the second. More have one each."""

    n_classes: int

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def link(self) -> Link:
        """Each score is the log-odds of its class, against another."""
        return LOGIT

    @property
    def n_outputs(self) -> int:
        return self.n_classes

    def inverse_link(self, scores: Floats) -> Floats:
        """Return probabilities, of shape (n_rows, n_classes)."""
        if self.n_scores == 1:
            return expit(scores * [-1.0, 1.0])
        return softmax(scores, axis=1)

    def onnx_inverse_link(self, add: AddNode, scores: str) -> str:
        if self.n_scores == 1:
            return LOGIT.onnx(add, add("Mul", scores, [-1.0, 1.0]))
        return add("Softmax", scores, axis=1)

    def log_probabilities(self, scores: Floats) -> Floats:
        """Like `inverse_link`, but finite where a probability would round to 0."""
        if self.n_scores == 1:
            return log_expit(scores * [-1.0, 1.0])
        return log_softmax(scores, axis=1)

    def scores_of(self, log_probabilities: Floats) -> Floats:
        """Return the scores for log probabilities, which need not be normalised."""
        if self.n_scores == 1:
            return log_probabilities[:, 1:] - log_probabilities[:, :1]
        return log_probabilities

    def best_constant(self, y: NDArray[Any], weights: Floats) -> Floats:
        """Return the scores, of shape (n_scores,), of a model with no inputs."""
        totals = np.bincount(y, weights, self.n_classes) + 1e-9 * weights.sum()
        return self.scores_of(np.log(totals / totals.sum())[None])[0]

    def pointwise(self, scores: Floats, y: NDArray[Any]) -> Floats:
        """Return each row's loss."""
        if self.n_scores == 1:
            against = scores[:, 0] * (1 - 2 * y)
            return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        return -self.log_probabilities(scores)[np.arange(len(y)), y]

    def derivatives(self, scores: Floats, y: NDArray[Any]) -> tuple[Floats, Floats]:
        """Return the loss's gradient and curvature in each score of each row."""
        if self.n_scores == 1:
            expected, observed = expit(scores), y[:, None]
        else:
            expected = softmax(scores, axis=1)
            observed = y[:, None] == np.arange(self.n_classes)
        return expected - observed, expected * (1 - expected)

    def balancing_step(self, scores: Floats, y: Any, weights: Floats) -> Floats:
        """Return Newton's step towards probabilities that add up to the classes."""
        excess, slope = (weights @ each for each in self.derivatives(scores, y))
        # Classes take from each other, so whole steps for all would overshoot.
        return -(excess / (slope + 1e-300) / min(self.n_scores, 2)).clip(-1, 1)

    def spread(self, scores: Floats, y: Any, weights: Floats, n_spare: float) -> float:
        """A class's noise follows from its probability, and has no scale to fit."""
        return 1.0


Loss = LogLoss | Deviance


def balancing_shift(loss: Loss, scores: Floats, y: Any, weights: Floats) -> Floats:
    """Return what to add to all the scores, so that predictions add up to `y`."""
    shift = np.zeros(loss.n_scores)
    for _ in range(200):
        shift += (step := loss.balancing_step(scores + shift, y, weights))
        if np.abs(step).max() < 1e-4:
            break
    return shift
