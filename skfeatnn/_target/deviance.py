"""The losses of regression. Scores and `y` both have shape (n_rows, n_scores).

A new loss is an entry in `FAMILIES` and a branch in `deviance_terms`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._jit import helper
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import IDENTITY, LOG, LOGIT, AddNode, Link

# Training never takes a mean further than e to this power from 1.
_MAX_EXPONENT = 30.0
_SQUARED, _POISSON, _GAMMA, _SHARE = range(4)


class Family(NamedTuple):
    """A loss's branch in `deviance_terms`, its link, and the targets that it takes."""

    branch: int
    link: Link
    range: str
    contains: Callable[[Floats], NDArray[np.bool_]]


FAMILIES = {
    "squared_error": Family(_SQUARED, IDENTITY, "finite", np.isfinite),
    "poisson": Family(_POISSON, LOG, "at least 0", lambda y: y >= 0),
    "gamma": Family(_GAMMA, LOG, "above 0", lambda y: y > 0),
    "log_loss": Family(
        _SHARE, LOGIT, "a share from 0 to 1", lambda y: (y >= 0) & (y <= 1)
    ),
}


@helper
def deviance_terms(branch: int, linked: Any, y: Any) -> tuple[Any, Any, Any]:
    """Return half the deviance, its gradient and its expected curvature in `linked`.

    NumPy calls this on arrays, and the network's kernel on single numbers.
    """
    if branch == _SQUARED:
        error = linked - y
        return error * error / 2, error, 0 * error + 1
    mean = np.exp(np.minimum(np.maximum(linked, -_MAX_EXPONENT), _MAX_EXPONENT))
    if branch == _POISSON:
        return y * np.log(y / mean + 1e-300) + mean - y, mean - y, mean
    if branch == _GAMMA:
        return y / mean - np.log(y / mean) - 1, 1 - y / mean, 0 * mean + 1
    share, rest = mean / (1 + mean), 1 / (1 + mean)
    loss = y * np.log(y / share + 1e-300) + (1 - y) * np.log((1 - y) / rest + 1e-300)
    return loss, share - y, share * rest


@stored
@dataclass(frozen=True)
class Deviance:
    """Half a generalised linear model's deviance, divided by `dispersion`.

    A score times `unit` is the link of the mean.
    """

    name: str
    n_scores: int
    unit: float = 1.0
    dispersion: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in FAMILIES:
            raise ValueError(f"it names the unknown loss {self.name!r}")

    @property
    def link(self) -> Link:
        return FAMILIES[self.name].link

    @property
    def n_outputs(self) -> int:
        return self.n_scores

    def inverse_link(self, scores: Floats) -> Floats:
        return self.link.inverse(self.unit * scores)

    def onnx_inverse_link(self, add: AddNode, scores: str) -> str:
        return self.link.onnx(add, scores)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        return self.link.of_mean(weights @ y / weights.sum()) / self.unit

    def pointwise(self, scores: Floats, y: Floats) -> Floats:
        """Return each row's loss, which is 0 where the mean is `y`."""
        return self._terms(scores, y)[0].sum(axis=1) / self.dispersion

    def derivatives(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the gradient, and Fisher's expected curvature, in each score."""
        _, gradients, curvatures = self._terms(scores, y)
        factor = self.unit / self.dispersion
        return factor * gradients, factor * self.unit * curvatures

    def balancing_step(self, scores: Floats, y: Floats, weights: Floats) -> Floats:
        """Return Newton's step towards predictions that add up to `y`."""
        means = self.inverse_link(scores)
        step = weights @ (y - means) / (weights @ self.link.slope(means) + 1e-300)
        return (step if self.link is IDENTITY else step.clip(-1, 1)) / self.unit

    def spread(
        self, scores: Floats, y: Floats, weights: Floats, n_spare: float
    ) -> float:
        """Return Pearson's estimate of how far the noise exceeds `dispersion`."""
        gradients, curvatures = self.derivatives(scores, y)
        squares = (gradients**2 / curvatures).mean(axis=1)
        # One more case, of the usual noise, keeps a perfect fit from being certain.
        found = float((weights @ squares + 1) / (n_spare + 1))
        # With few residuals to say otherwise, the weights are believed.
        return min(found, found ** (n_spare / (n_spare + 4)))

    def _terms(self, scores: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        return deviance_terms(FAMILIES[self.name].branch, self.unit * scores, y)
