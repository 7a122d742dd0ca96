"""Scaling a network's inputs, and serving them in blocks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._algorithms.jit import kernel
from skfeatnn._algorithms.network.layers import Floats

# Cells in a block, which should fit in the processor's cache.
_BLOCK_CELLS = 2**17
# Narrow or sparse input with more cells than this is never widened whole.
_COPY_CELLS = 2**24

# Rows of the summary of the inputs, which has a column for each input.
TOTAL, MEAN, SQUARES, LOW, HIGH = range(5)


class Scaling(NamedTuple):
    """A network sees `(x - offset) * factor`."""

    offset: NDArray[np.float64]
    factor: NDArray[np.float64]


def dense_blocks(X: Any, n_cells: int = 2**20) -> Iterator[tuple[slice, Floats]]:
    n_rows = max(1, n_cells // X.shape[1])
    for start in range(0, X.shape[0], n_rows):
        rows = slice(start, start + n_rows)
        yield rows, _dense(X[rows])


def _dense(X: Any) -> Floats:
    """Return one layout of array, as every other would compile the kernels again."""
    X = np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X).view()
    X.flags.writeable = False
    return X


def summarise(
    X: Any, weights: NDArray[np.float64], earlier: Floats | None = None
) -> Floats:
    """Return the weighted moments and range of each input, with any earlier rows'."""
    summary = np.zeros((5, X.shape[1]))
    summary[LOW], summary[HIGH] = np.inf, -np.inf
    if earlier is not None:
        summary = earlier.copy()
    for rows, block in dense_blocks(X):
        _add_to_summary(block, np.array(weights[rows]), summary)
    return summary


@kernel
def _add_to_summary(X: Floats, weights: NDArray[np.float64], summary: Floats) -> None:
    mean, squares = summary[MEAN], summary[SQUARES]
    low, high, total = summary[LOW], summary[HIGH], summary[TOTAL, 0]
    for row in range(len(X)):
        weight = weights[row]
        if weight == 0:
            continue
        share = weight / (total + weight)
        for column in range(X.shape[1]):
            gap = X[row, column] - mean[column]
            mean[column] += share * gap
            squares[column] += total * share * gap * gap
        for column in range(X.shape[1]):
            low[column] = min(low[column], X[row, column])
            high[column] = max(high[column], X[row, column])
        total += weight
    for column in range(X.shape[1]):
        summary[TOTAL, column] = total


def scaling_from(summary: Floats, centre: bool) -> Scaling:
    """Standardise, except that bits are scaled by their range.

    Standardising would blow up a rare bit, and the network would overfit its rows.
    """
    total, mean, squares, low, high = summary
    variance = squares / total
    if not np.isfinite(variance).all():
        raise ValueError(
            f"Input {np.argmin(np.isfinite(variance))} is too large to be scaled. "
            "Divide it by a constant, or take its logarithm."
        )
    if not centre:
        spread = np.maximum(np.sqrt(variance + mean**2), np.maximum(high, -low) / 4)
        return Scaling(np.zeros_like(mean), _reciprocal(spread))
    # The variance reaches this bound when every value is at one end or the other.
    is_bit_like = variance >= 0.5 * (high - mean) * (mean - low)
    spread = np.where(is_bit_like, (high - low) / 2, np.sqrt(variance))
    is_constant = high - low <= 1e-15 * np.abs(mean)
    return Scaling(mean, _reciprocal(np.where(is_constant, 0, spread)))


def _reciprocal(spread: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


class Rows:
    """Labelled rows of X, scaled for the kernels. `chosen` picks some of X's rows."""

    def __init__(
        self,
        X: Any,
        y: NDArray[np.intp],
        weights: NDArray[np.float64],
        scaling: Scaling,
        dtype: Any,
        chosen: NDArray[np.intp] | None = None,
    ) -> None:
        self._chosen = np.arange(len(y)) if chosen is None else chosen
        self._X = X if sparse.issparse(X) else _dense(X)
        self._scaling, self._dtype = scaling, dtype
        self.n_rows = len(self._chosen)
        self.y = y[self._chosen]
        self.total_weight = float(weights[self._chosen].sum())
        # With a mean of 1, the weights do not change the size of a step.
        self.weights = weights[self._chosen] * (self.n_rows / self.total_weight)
        is_compact = sparse.issparse(X) or X.itemsize < 8
        self._is_copied = not is_compact or self.n_rows * X.shape[1] <= _COPY_CELLS
        if self._is_copied:
            self._X = self._scaled(self._chosen)

    def blocks(
        self, order: NDArray[np.intp], batch_size: int, max_rows: int
    ) -> Iterator[tuple[Floats, NDArray[np.intp], Floats, NDArray[np.intp]]]:
        """Yield whole batches as X, y, weights and the order to visit them in."""
        if not self._is_copied:
            max_rows = min(max_rows, _BLOCK_CELLS // self._X.shape[1])
        size = batch_size * max(1, max_rows // batch_size)
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            if self._is_copied:
                yield self._X, self.y, self.weights, rows
            else:
                block = self._scaled(self._chosen[rows])
                yield block, self.y[rows], self.weights[rows], np.arange(len(rows))

    def _scaled(self, rows: NDArray[np.intp]) -> Floats:
        X = self._X
        if sparse.issparse(X):
            X, rows = _dense(X[rows]), np.arange(len(rows))
        scaled = np.empty((len(rows), X.shape[1]), dtype=self._dtype)
        offset, factor = map(np.array, self._scaling)
        _gather_scaled(X, rows, offset, factor, scaled)
        return scaled


@kernel
def _gather_scaled(
    X: Floats, rows: NDArray[np.intp], offset: Floats, factor: Floats, out: Floats
) -> None:
    for row in range(len(rows)):
        source = rows[row]
        for column in range(X.shape[1]):
            out[row, column] = (X[source, column] - offset[column]) * factor[column]
