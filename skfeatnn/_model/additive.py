"""The head of an additive model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._storage.registry import stored
from skfeatnn._target.losses import Loss


@stored
@dataclass(frozen=True, eq=False)
class AdditiveHead:
    """A weighted sum of the features, with `weights` of shape (n_features, n_scores).

    `term` numbers each feature's term: the position of its column, or for the i-th
    interaction the number of columns plus i.
    """

    weights: NDArray[np.float64]
    intercept: NDArray[np.float64]
    term: NDArray[np.intp]

    def check(self, n_features: int, loss: Loss) -> None:
        shapes = self.weights.shape, self.intercept.shape, self.term.shape
        expected = (n_features, loss.n_scores), (loss.n_scores,), (n_features,)
        if shapes != expected or (self.term < 0).any():
            raise ValueError("an additive model's weights do not fit its features")

    def first_layer(self, n_features: int) -> Floats:
        return self.weights

    def scores(self, sums: Floats, loss: Loss) -> Floats:
        return sums + self.intercept

    def rescaled(self, factor: Any, shift: Any) -> AdditiveHead:
        return AdditiveHead(
            self.weights * factor, self.intercept * factor + shift, self.term
        )

    def contributions(
        self, feature_map: FeatureMap, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Return the intercept, and each term's part of a score, (n_rows, n_terms)."""
        n_features, n_terms = len(self.term), self.term.max(initial=n_columns - 1) + 1
        by_term = sparse.csr_array(
            (self.weights[:, score], (self.term, np.arange(n_features))),
            shape=(n_terms, n_features),
        )
        parts = np.empty((values.n_rows, n_terms), order="F")
        for rows, chunk in feature_map.chunks(values, n_features):
            inputs = np.empty((n_features, chunk.n_rows))
            feature_map.fill(chunk, inputs)
            parts[rows] = (by_term @ inputs).T
        return float(self.intercept[score]), parts
