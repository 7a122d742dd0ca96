"""A column that is added to the raw score as it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from skfeatnn._binning.cuts import Binning, choose_cuts
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._storage.registry import stored

_N_BINS = 10


@stored
@dataclass(frozen=True, eq=False)
class Offset:
    """`factor` is 1, but for a model in points.

    Reports compare with its training values: the weight and the mean between some
    `cuts`, and the `extremes`.
    """

    column: Column
    cuts: Floats
    counts: Floats
    means: Floats
    extremes: Floats
    factor: float = 1.0

    @classmethod
    def of(cls, column: Column, numbers: Floats, weights: Floats) -> Offset:
        cuts = choose_cuts(
            column, histogram_of(numbers, weights), Binning(n_bins=_N_BINS)
        )
        bins = np.searchsorted(cuts, numbers, "right")
        counts, sums = (
            np.bincount(bins, each).astype(float)
            for each in (weights, weights * numbers)
        )
        return cls(
            column,
            cuts,
            counts,
            sums / counts,
            np.array([numbers.min(), numbers.max()]),
        )

    def parts(self, values: Values | Mapping[int, float]) -> Any:
        return self.factor * values[self.column.position]
