"""What `groups` do to an additive fit: each part has its own amount of evidence.

A part that is fixed within groups is judged on the groups. One that varies freely
within them is judged on its rows, with what each group's rows share taken out.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.parts import Part
from skfeatnn._input.values import Floats
from skfeatnn._target.groups import intraclass_correlation

# Labels that never change within a group still leave this share of the noise.
_LEAST_NOISE = 0.02


class Variation(NamedTuple):
    """The share that is really `between` groups, and how freely it varies `within`."""

    between: float
    within: float


class Grouping:
    """The noise between and within groups, as multiples of that of separate rows."""

    def __init__(self, groups: NDArray[np.intp]) -> None:
        self.groups, self._sizes = groups, np.bincount(groups)
        self._variations: dict[Part, Variation] = {}
        self._noise_between = self._noise_within = 1.0
        self._correlation = 0.0

    def variation(self, variables: NDArray[Any]) -> Variation:
        """Describe some variables, of shape (n, n_rows)."""
        correlation = intraclass_correlation(variables, self.groups)
        sizes = self._sizes[self._sizes > 1]
        # Group means differ a little by chance, up to two standard errors of F.
        chance = (1 + 2 * np.sqrt(2 / max(len(sizes), 1))) * (1 - correlation)
        found = 1 + correlation * (sizes.sum() / max(len(sizes), 1) - 1)
        within = min(1.0, chance / max(found, 1))
        return Variation(correlation * (1 - within), within)

    def of_part(self, part: Part) -> Variation:
        if part not in self._variations:
            # Effects that are drawn from the prior vary as the part does.
            draws = np.random.default_rng(0).normal(size=(3, len(part.scales)))
            effects = part.slots @ (part.basis @ (draws * np.sqrt(part.scales)).T)
            self._variations[part] = self.variation(effects.T)
        return self._variations[part]

    def design_effect(self, variation: Variation) -> float:
        """Return how many rows make one case, for something that varies in this way."""
        between, within = variation
        noise = within * self._noise_within + 1 - within
        return between * self._noise_between + (1 - between) * noise

    def shared(self, gradients: Floats, curvatures: Floats) -> Floats:
        """Return the part of each row's gradient that is common to its group."""
        others = self._correlation * (self._sizes[:, None] - 1).clip(0)
        means = self._sums(gradients) / (self._sums(curvatures) + 1e-12)
        return (means * others / (1 + others))[self.groups] * curvatures

    def measure(self, gradients: Floats, curvatures: Floats, n_fitted: float) -> None:
        """Estimate the noise, given how many parameters were fitted to the groups."""
        self._correlation = intraclass_correlation(gradients.T, self.groups)
        total, n_groups = (gradients**2).sum() + 1e-300, np.count_nonzero(self._sizes)
        spare = max(1 - (n_fitted + 1) / n_groups, 0.1)
        between = (self._sums(gradients) ** 2).sum() / total
        self._noise_between = 1 + max(between - 1, 0) / spare
        within = ((gradients - self.shared(gradients, curvatures)) ** 2).sum() / total
        self._noise_within = max(within, _LEAST_NOISE)

    def _sums(self, by_row: Floats) -> Floats:
        return np.column_stack([np.bincount(self.groups, each) for each in by_row.T])
