"""The scale on which a number is trained."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from skfeatnn._input.values import Floats
from skfeatnn._storage.registry import stored
from skfeatnn._target.deviance import FAMILIES, Deviance
from skfeatnn._target.links import IDENTITY, LOG, LOGIT, Link

# A quantile's loss is smoothed over this share of the residuals' size.
_SMOOTHING = 0.1


@stored
@dataclass(frozen=True, eq=False)
class Scale:
    """The mean and deviation of each output over some rows, for the loss `name`.

    Training measures scores in a unit that makes them about as large, and as noisy, as
    log-odds are. The same priors and learning rates then suit every loss. `parameter`
    is the loss's. A quantile's loss also needs the size of the `residuals`, as a share
    of the deviation.
    """

    name: str
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    n_rows: int
    parameter: float = 0.0
    residuals: float = 0.5

    def merged(self, other: Scale) -> Scale:
        n_rows = self.n_rows + other.n_rows
        share, gap = other.n_rows / n_rows, other.mean - self.mean
        variance = (1 - share) * (self.deviation**2 + share * gap**2)
        variance += share * other.deviation**2
        return replace(
            self,
            mean=self.mean + share * gap,
            deviation=np.sqrt(variance),
            n_rows=n_rows,
        )

    def standardised(self, numbers: Floats) -> Floats:
        return (numbers - self.mean * (self._link is IDENTITY)) / self._divisor

    @cached_property
    def loss(self) -> Deviance:
        if self.name == "quantile":
            level = self.parameter
            # Normal residuals have this density at the quantile.
            density = (
                math.exp(-(ndtri(level) ** 2) / 2)
                / math.sqrt(2 * math.pi)
                / self.residuals
            )
            dispersion = level * (1 - level) / density
            width = _SMOOTHING * self.residuals
            return Deviance(self.name, len(self.mean), 0.5, dispersion, level, width)
        # A standardised target's variance at its mean, and the link's slope, are both:
        size = (self.mean * (1 - self.mean)).clip(1e-9) if self._link is LOGIT else 1
        noise = (self.deviation / self._divisor) ** 2 / size
        noise = np.where(self._is_constant, 1e-4, noise)
        unit = min(float(np.sqrt(np.mean(noise / size))) / 2, 1.0)
        return Deviance(
            self.name, len(self.mean), unit, float(np.mean(noise)), self.parameter
        )

    @property
    def raw_loss(self) -> Deviance:
        """The loss of the scores that users see."""
        return Deviance(self.name, len(self.mean), parameter=self.parameter)

    @cached_property
    def to_raw(self) -> tuple[Floats, Floats]:
        """The factor and shift from training's scores to the link of the user's y."""
        unit = np.full(len(self.mean), self.loss.unit)
        if self._link is IDENTITY:
            return unit * self._divisor, self.mean
        return unit, np.log(self._divisor)

    @property
    def _link(self) -> Link:
        return FAMILIES[self.name].link

    @property
    def _is_constant(self) -> NDArray[np.bool_]:
        return self.deviation <= 1e-14 * np.abs(self.mean)

    @cached_property
    def _divisor(self) -> Floats:
        if self._link is LOGIT:
            return np.ones(len(self.mean))
        if self._link is LOG:
            return np.where(self.mean > 0, self.mean, 1e-9)
        least = np.where(self.mean == 0, 1e-9, 1e-9 * np.abs(self.mean))
        return np.where(self._is_constant, least, self.deviation)


def scale_of(loss: Deviance, numbers: Floats, weights: Floats) -> Scale:
    if loss.is_quantile:
        # A quantile ignores how far the far values lie, so its scale must too.
        median = median_by_weight(numbers, weights)
        sizes = [typical_size(each, weights) for each in (numbers - median).T]
        return Scale(loss.name, median, np.array(sizes), len(numbers), loss.parameter)
    mean = np.average(numbers, axis=0, weights=weights)
    # Dividing first keeps the squares of very large or small numbers finite.
    size = np.abs(numbers - mean).max(axis=0).clip(1e-300)
    variance = np.average(((numbers - mean) / size) ** 2, axis=0, weights=weights)
    return Scale(
        loss.name, mean, size * np.sqrt(variance), len(numbers), loss.parameter
    )


def median_by_weight(numbers: Floats, weights: Floats) -> Floats:
    return np.quantile(numbers, 0.5, 0, weights=weights, method="inverted_cdf")


def typical_size(errors: Floats, weights: Floats) -> float:
    """Return the median of the errors that are not 0, as a normal deviation."""
    if not (is_error := errors != 0).any():
        return 0.0
    return 1.48 * float(median_by_weight(np.abs(errors[is_error]), weights[is_error]))
