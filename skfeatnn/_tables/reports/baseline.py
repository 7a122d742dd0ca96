"""What a model keeps of its training rows, to compare later rows with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Floats
from skfeatnn._model.predictor import Predictor
from skfeatnn._storage.registry import stored
from skfeatnn._target.target import Target

_N_BINS = 10


@stored
@dataclass(frozen=True, eq=False)
class Baseline:
    """The training weight in each bin of the raw score, and the `mean` score.

    With more than two classes, a bin is the likeliest class. `prior` holds the class
    shares that the probabilities assume. If the model has been changed since, the bins
    are those of `as_fitted`.
    """

    cuts: Floats
    counts: Floats
    mean: Floats
    prior: Floats
    as_fitted: Predictor | None = None

    @classmethod
    def of(cls, scores: Floats, weights: Floats, target: Target) -> Baseline:
        cuts = np.empty(0)
        if scores.shape[1] == 1:
            # Equal scores can differ in their last digits, and no cut may part those.
            step = 1e-6 * float(np.abs(scores).max()) or 1.0
            distinct, ranks = np.unique(
                np.rint(scores[:, 0] / step), return_inverse=True
            )
            starts = quantile_boundaries(
                np.bincount(ranks, weights).astype(float), _N_BINS
            )
            cuts = (distinct[starts - 1] + distinct[starts]) / 2 * step
        totals = target.reweighted().class_totals
        counts = _counts(cuts, scores, weights)
        return cls(
            cuts, counts, weights @ scores / weights.sum(), totals / (totals.sum() or 1)
        )

    def counts_of(self, scores: Floats, weights: Floats) -> Floats:
        return _counts(self.cuts, scores, weights)


def _counts(cuts: Floats, scores: Floats, weights: Floats) -> Floats:
    if scores.shape[1] > 1:
        return np.bincount(scores.argmax(axis=1), weights, scores.shape[1]).astype(
            float
        )
    return np.bincount(
        np.searchsorted(cuts, scores[:, 0]), weights, len(cuts) + 1
    ).astype(float)
