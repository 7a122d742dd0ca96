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
_SQUARED, _POISSON, _GAMMA, _SHARE, _TWEEDIE, _QUANTILE = range(6)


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
    "tweedie": Family(_TWEEDIE, LOG, "at least 0", lambda y: y >= 0),
    "quantile": Family(_QUANTILE, IDENTITY, "finite", np.isfinite),
    "log_loss": Family(
        _SHARE, LOGIT, "a share from 0 to 1", lambda y: (y >= 0) & (y <= 1)
    ),
}


def family_of(name: str, parameter: float) -> Family:
    """At a power of 1 or 2, Tweedie's formula has Poisson's or gamma's as its limit."""
    if name == "tweedie" and parameter in (1, 2):
        return FAMILIES["poisson" if parameter == 1 else "gamma"]
    return FAMILIES[name]


@helper
def deviance_terms(
    branch: int, shape: tuple[float, float], linked: Any, y: Any
) -> tuple[Any, Any, Any]:
    """Return half the deviance, its gradient and its expected curvature in `linked`.

    NumPy calls this on arrays, and the network's kernel on single numbers. `shape` is
    a `Deviance`'s parameter and width.
    """
    if branch == _SQUARED:
        error = linked - y
        return error * error / 2, error, 0 * error + 1
    parameter, width = shape
    if branch == _QUANTILE:
        # The pinball loss, with its corner rounded by a logistic kernel.
        error = linked - y
        tail = np.exp(-np.minimum(np.abs(error), _MAX_EXPONENT * width) / width)
        loss = np.maximum(error, 0) - parameter * error + width * np.log1p(tail)
        above = 0.5 + np.sign(error) * (1 / (1 + tail) - 0.5)
        return loss, above - parameter, tail / (1 + tail) ** 2 / width
    mean = np.exp(np.minimum(np.maximum(linked, -_MAX_EXPONENT), _MAX_EXPONENT))
    if branch == _POISSON:
        return y * np.log(y / mean + 1e-300) + mean - y, mean - y, mean
    if branch == _GAMMA:
        return y / mean - np.log(y / mean) - 1, 1 - y / mean, 0 * mean + 1
    if branch == _TWEEDIE:
        one, two = 1 - parameter, 2 - parameter
        slope = np.exp(
            one * np.minimum(np.maximum(linked, -_MAX_EXPONENT), _MAX_EXPONENT)
        )
        loss = y**two / (one * two) - y * slope / one + mean * slope / two
        return loss, (mean - y) * slope, mean * slope
    share, rest = mean / (1 + mean), 1 / (1 + mean)
    loss = y * np.log(y / share + 1e-300) + (1 - y) * np.log((1 - y) / rest + 1e-300)
    return loss, share - y, share * rest


@stored
@dataclass(frozen=True)
class Deviance:
    """Half a generalised linear model's deviance, divided by `dispersion`.

    A score times `unit` is the link of the mean. `parameter` is Tweedie's power, or the
    level of a quantile, whose loss is smoothed over `width`.
    """

    name: str
    n_scores: int
    unit: float = 1.0
    dispersion: float = 1.0
    parameter: float = 0.0
    width: float = 1e-200

    def __post_init__(self) -> None:
        if self.name not in FAMILIES:
            raise ValueError(f"it names the unknown loss {self.name!r}")

    @property
    def link(self) -> Link:
        return FAMILIES[self.name].link

    @property
    def branch(self) -> int:
        return family_of(self.name, self.parameter).branch

    @property
    def is_quantile(self) -> bool:
        return self.name == "quantile"

    @property
    def size_power(self) -> float:
        """The loss grows by this power of a factor on both y and the prediction."""
        return {"squared_error": 2, "gamma": 0, "tweedie": 2 - self.parameter}.get(
            self.name, 1
        )

    @property
    def n_outputs(self) -> int:
        return self.n_scores

    def inverse_link(self, scores: Floats) -> Floats:
        return self.link.inverse(self.unit * scores)

    def onnx_inverse_link(self, add: AddNode, scores: str) -> str:
        return self.link.onnx(add, scores)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        if self.is_quantile:
            return self.balancing_step(np.zeros(y.shape), y, weights)
        return self.link.of_mean(weights @ y / weights.sum()) / self.unit

    def pointwise(self, scores: Floats, y: Floats) -> Floats:
        """Return each row's loss, which is 0 where the mean is `y`."""
        return self._terms(scores, y)[0].sum(axis=1) / self.dispersion

    def derivatives(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the gradient, and Fisher's expected curvature, in each score."""
        _, gradients, curvatures = self._terms(scores, y)
        if self.is_quantile:
            # Only rows near the quantile show curvature, and a few rows may have none.
            usual = self.parameter * (1 - self.parameter) / self.dispersion
            curvatures = (curvatures + usual) / 2
        factor = self.unit / self.dispersion
        return factor * gradients, factor * self.unit * curvatures

    def balancing_step(self, scores: Floats, y: Floats, weights: Floats) -> Floats:
        """Return Newton's step towards predictions that add up to `y`.

        A quantile steps to where its share of the weight lies below it.
        """
        means = self.inverse_link(scores)
        if self.is_quantile:
            found = np.quantile(
                y - means, self.parameter, 0, weights=weights, method="inverted_cdf"
            )
            return found / self.unit
        step = weights @ (y - means) / (weights @ self.link.slope(means) + 1e-300)
        return (step if self.link is IDENTITY else step.clip(-1, 1)) / self.unit

    def spread(
        self, scores: Floats, y: Floats, weights: Floats, n_spare: float
    ) -> float:
        """Return Pearson's estimate of how far the noise exceeds `dispersion`."""
        gradients, curvatures = self.derivatives(scores, y)
        if self.is_quantile:
            curvatures = weights @ curvatures / weights.sum()
        squares = (gradients**2 / curvatures).mean(axis=1)
        # One more case, of the usual noise, keeps a perfect fit from being certain.
        found = float((weights @ squares + 1) / (n_spare + 1))
        # With few residuals to say otherwise, the weights are believed.
        return min(found, found ** (n_spare / (n_spare + 4)))

    def _terms(self, scores: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        return deviance_terms(
            self.branch, (self.parameter, self.width), self.unit * scores, y
        )
