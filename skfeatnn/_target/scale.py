"""The scale on which a number is trained."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._storage.registry import stored
from skfeatnn._target.deviance import FAMILIES, Deviance
from skfeatnn._target.links import IDENTITY, LOG, LOGIT, Link


@stored
@dataclass(frozen=True, eq=False)
class Scale:
    """The mean and deviation of each output over some rows, for the loss `name`.

    Training measures scores in a unit that makes them about as large, and as noisy, as
    log-odds are. The same priors and learning rates then suit every loss.
    """

    name: str
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    n_rows: int

    def merged(self, other: Scale) -> Scale:
        n_rows = self.n_rows + other.n_rows
        share, gap = other.n_rows / n_rows, other.mean - self.mean
        variance = (1 - share) * (self.deviation**2 + share * gap**2)
        variance += share * other.deviation**2
        return Scale(self.name, self.mean + share * gap, np.sqrt(variance), n_rows)

    def standardised(self, numbers: Floats) -> Floats:
        return (numbers - self.mean * (self._link is IDENTITY)) / self._divisor

    @cached_property
    def loss(self) -> Deviance:
        # A standardised target's variance at its mean, and the link's slope, are both:
        size = (self.mean * (1 - self.mean)).clip(1e-9) if self._link is LOGIT else 1
        noise = (self.deviation / self._divisor) ** 2 / size
        noise = np.where(self._is_constant, 1e-4, noise)
        unit = min(float(np.sqrt(np.mean(noise / size))) / 2, 1.0)
        return Deviance(self.name, len(self.mean), unit, float(np.mean(noise)))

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


def scale_of(loss: str, numbers: Floats, weights: Floats) -> Scale:
    mean = np.average(numbers, axis=0, weights=weights)
    # Dividing first keeps the squares of very large or small numbers finite.
    size = np.abs(numbers - mean).max(axis=0).clip(1e-300)
    variance = np.average(((numbers - mean) / size) ** 2, axis=0, weights=weights)
    return Scale(loss, mean, size * np.sqrt(variance), len(numbers))
