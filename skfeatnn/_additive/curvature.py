"""The posterior covariance of an additive model, one column at a time."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.design import Design
from skfeatnn._input.values import Floats


class Covariance:
    """The inverse curvature within each column's steps, and of each other parameter.

    Ignoring what columns share keeps the cost in proportion to their number. Arrays by
    parameter have shape (n_parameters, n_scores).
    """

    def __init__(
        self,
        design: Design,
        curvatures: Floats,
        precisions: Floats,
        is_free: NDArray[np.bool_],
    ) -> None:
        by_slot, total = design.slot_sums(curvatures), curvatures.sum(axis=0)
        # The intercept takes each parameter's mean effect.
        means, squares = design.moments(by_slot)
        diagonal_curvature = np.maximum(squares - means**2 / total, 0)
        self.variances = is_free / (diagonal_curvature + precisions[:, None])
        self._inverses = []
        for parameters, slots, basis in design.blocks:
            # Each of these starts with the axes (n_scores, n_columns).
            weighted = basis * by_slot.T[:, slots, None]
            mean = weighted.sum(axis=2, keepdims=True)
            matrix = basis.swapaxes(1, 2) @ weighted
            matrix -= mean.swapaxes(2, 3) * mean / total[:, None, None, None]
            is_used = (parameters >= 0) & is_free.T[:, parameters]
            mask = is_used[..., None] & is_used[..., None, :]
            matrix *= mask
            np.einsum("...ii->...i", matrix)[...] += precisions[parameters]
            inverse = np.linalg.inv(matrix) * mask
            is_real = parameters >= 0
            diagonal = np.einsum("...ii->...i", inverse)
            self.variances[parameters[is_real]] = diagonal[:, is_real].T
            self._inverses.append((parameters, is_real, inverse))

    def times(self, vectors: Floats) -> Floats:
        products = self.variances * vectors
        for parameters, is_real, inverse in self._inverses:
            solved = inverse @ vectors.T[:, parameters, None]
            products[parameters[is_real]] = solved[:, is_real, 0].T
        return products
