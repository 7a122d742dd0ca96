"""Serving a network's rows to the kernels, scaled and in blocks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._jit import kernel
from skfeatnn._model.network import compressed
from skfeatnn._network.products import Array
from skfeatnn._network.scaling import Scaling, dense

# Cells in a block, which should fit in the processor's cache.
_BLOCK_CELLS = 2**17
# Narrow or sparse input with more cells than this is never widened whole.
_COPY_CELLS = 2**24


class Batches:
    """Labelled rows of X, scaled for the kernels. `chosen` picks some of X's rows."""

    def __init__(
        self,
        X: Any,
        y: NDArray[Any],
        weights: NDArray[np.float64],
        scaling: Scaling,
        dtype: Any,
        chosen: NDArray[np.intp] | None = None,
        offsets: Array | None = None,
    ) -> None:
        self._chosen = np.arange(len(y)) if chosen is None else chosen
        self._X = X if sparse.issparse(X) else dense(X)
        self._dtype = dtype
        self._scaling, self._bounds = np.array(scaling[:2]), scaling.bounds
        self.n_rows = len(self._chosen)
        self.y = np.ascontiguousarray(y.reshape(len(y), -1)[self._chosen], np.float64)
        self.offsets = (np.empty((len(y), 0)) if offsets is None else offsets)[
            self._chosen
        ]
        self.total_weight = float(weights[self._chosen].sum())
        # With a mean of 1, the weights do not change the size of a step.
        self.weights = weights[self._chosen] * (self.n_rows / self.total_weight)
        is_compact = sparse.issparse(X) or X.itemsize < 8
        self._is_copied = not is_compact or self.n_rows * X.shape[1] <= _COPY_CELLS
        if self._is_copied:
            self._X = self._scaled(self._chosen)

    def blocks(
        self, order: NDArray[np.intp], batch_size: int, max_rows: int
    ) -> Iterator[tuple[Array, ...]]:
        """Yield whole batches as X, y, weights, offsets and an order of rows."""
        if not self._is_copied:
            max_rows = min(max_rows, _BLOCK_CELLS // self._X.shape[1])
        size = batch_size * max(1, max_rows // batch_size)
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            if self._is_copied:
                yield self._X, self.y, self.weights, self.offsets, rows
            else:
                block = self._scaled(self._chosen[rows])
                yield (
                    block,
                    self.y[rows],
                    self.weights[rows],
                    self.offsets[rows],
                    np.arange(len(rows)),
                )

    def _scaled(self, rows: NDArray[np.intp]) -> Array:
        X = self._X
        is_bounded = self._bounds is not None and np.isfinite(self._bounds[:2]).any()
        if sparse.issparse(X) or is_bounded:
            X, rows = dense(compressed(X[rows], self._bounds)), np.arange(len(rows))
        scaled = np.empty((len(rows), X.shape[1]), dtype=self._dtype)
        _gather_scaled(X, rows, self._scaling, scaled)
        return scaled


@kernel
def _gather_scaled(
    X: Array, rows: NDArray[np.intp], scaling: Array, out: Array
) -> None:
    offset, factor = scaling[0], scaling[1]
    for row in range(len(rows)):
        source = rows[row]
        for column in range(X.shape[1]):
            out[row, column] = (X[source, column] - offset[column]) * factor[column]
