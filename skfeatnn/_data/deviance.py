"""The losses of regression. Scores and `y` both have shape (n_rows, n_scores)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, xlogy

from skfeatnn._storage.registry import stored

Floats = NDArray[np.float64]

LINKS = {
    "squared_error": "identity",
    "poisson": "log",
    "gamma": "log",
    "log_loss": "logit",
}
# Training never takes a mean further than e to this power from 1.
MAX_EXPONENT = 30.0


@stored
@dataclass(frozen=True)
class Deviance:
    """Half a generalised linear model's deviance, divided by `dispersion`.

    A score times `unit` is the link of the mean.
    """

    name: Literal["squared_error", "poisson", "gamma", "log_loss"]
    n_scores: int
    unit: float = 1.0
    dispersion: float = 1.0

    @property
    def link_name(self) -> str:
        return LINKS[self.name]

    @property
    def is_of_classes(self) -> bool:
        return False

    @property
    def n_outputs(self) -> int:
        return self.n_scores

    def inverse_link(self, scores: Floats) -> Floats:
        linked = self.unit * scores
        if self.link_name == "log":
            return np.exp(np.minimum(linked, np.log(np.finfo(float).max) - 1))
        return expit(linked) if self.link_name == "logit" else linked

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        means = weights @ y / weights.sum()
        if self.link_name == "log":
            means = np.log(means.clip(1e-9))
        elif self.link_name == "logit":
            means = logit(means.clip(1e-9, 1 - 1e-9))
        return means / self.unit

    def pointwise(self, scores: Floats, y: Floats) -> Floats:
        """Return each row's loss, which is 0 where the mean is `y`."""
        mean = self._mean(scores)
        if self.name == "squared_error":
            losses = (mean - y) ** 2 / 2
        elif self.name == "gamma":
            losses = y / mean - np.log(y / mean) - 1
        else:
            losses = xlogy(y, y / mean)
            is_share = self.name == "log_loss"
            losses += xlogy(1 - y, (1 - y) / (1 - mean)) if is_share else mean - y
        return losses.sum(axis=1) / self.dispersion

    def derivatives(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the gradient, and Fisher's expected curvature, in each score."""
        mean = self._mean(scores)
        slope, variance = self._slope_and_variance(mean)
        factor = self.unit * slope / (variance * self.dispersion)
        return factor * (mean - y), factor * self.unit * slope

    def spread(
        self, scores: Floats, y: Floats, weights: Floats, n_spare: float
    ) -> float:
        """Return Pearson's estimate of how far the noise exceeds `dispersion`."""
        mean = self._mean(scores)
        squares = ((y - mean) ** 2 / self._slope_and_variance(mean)[1]).mean(axis=1)
        # One more case, of the usual noise, keeps a perfect fit from being certain.
        found = float((weights @ squares / self.dispersion + 1) / (n_spare + 1))
        # With few residuals to say otherwise, the weights are believed.
        return min(found, found ** (n_spare / (n_spare + 4)))

    def _mean(self, scores: Floats) -> Floats:
        limit = np.inf if self.link_name == "identity" else MAX_EXPONENT / self.unit
        return self.inverse_link(scores.clip(-limit, limit))

    def _slope_and_variance(self, mean: Floats) -> tuple[Any, Any]:
        if self.name == "squared_error":
            return np.ones(mean.shape), 1.0
        slope = mean * (1 - mean) if self.name == "log_loss" else mean
        return slope, slope**2 if self.name == "gamma" else slope
