"""Centring and scaling a network's inputs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._input.columns import ENOUGH_CASES, RARE_SHARE
from skfeatnn._jit import kernel
from skfeatnn._model.network import compressed
from skfeatnn._network.products import Array

# Rows of the summary of the inputs, which has a column for each input.
TOTAL, MEAN, SQUARES, LOW, HIGH = range(5)


class Scaling(NamedTuple):
    """A network sees `(x - offset) * factor`, once `x` is compressed by `bounds`."""

    offset: NDArray[np.float64]
    factor: NDArray[np.float64]
    bounds: NDArray[np.float64] | None = None


def dense_blocks(X: Any, n_cells: int = 2**20) -> Iterator[tuple[slice, Array]]:
    n_rows = max(1, n_cells // X.shape[1])
    for start in range(0, X.shape[0], n_rows):
        rows = slice(start, start + n_rows)
        yield rows, dense(X[rows])


def dense(X: Any) -> Array:
    """Return one layout of array, as every other would compile the kernels again."""
    X = np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X).view()
    X.flags.writeable = False
    return X


def summarise(
    X: Any,
    weights: NDArray[np.float64],
    earlier: Array | None = None,
    bounds: Array | None = None,
) -> Array:
    """Return each input's weighted moments and range, of shape (5, n_inputs).

    They include the rows in an `earlier` summary.
    """
    summary = np.zeros((5, X.shape[1]))
    summary[LOW], summary[HIGH] = np.inf, -np.inf
    if earlier is not None:
        summary = earlier.copy()
    for rows, block in dense_blocks(X):
        _add_to_summary(
            dense(compressed(block, bounds)), np.array(weights[rows]), summary
        )
    return summary


@kernel
def _add_to_summary(X: Array, weights: NDArray[np.float64], summary: Array) -> None:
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


def implied_summary(chunk: Array, first_layer: Array) -> Array:
    """Guess the summary of the rows behind trained weights, when it was not kept.

    A short chunk's own spread can be tiny, which would make a small step a large one.
    """
    summary = chunk.copy()
    # On scaled inputs, a trained link is about 0.1 in size.
    spread = 0.1 * _reciprocal(np.sqrt((first_layer**2).mean(axis=1)))
    summary[TOTAL] = 100 * chunk[TOTAL]
    summary[SQUARES] = summary[TOTAL] * spread**2
    summary[[LOW, HIGH]] = chunk[MEAN] + spread * [[-3.0], [3.0]]
    return summary


def trust_in_bits(shares_on: Array, n_cases: float) -> Array:
    """Return how far to scale down bits that are rarely on, or rarely off.

    Adam takes full steps on however few rows, so a rare bit would soon memorise them.
    """
    shares = np.minimum(shares_on, 1 - shares_on)
    return np.clip(shares * max(1 / RARE_SHARE, n_cases / ENOUGH_CASES), 1e-3, 1)


def scaling_from(summary: Array, centre: bool, n_cases: float) -> Scaling:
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
    trust = trust_in_bits((mean - low) * _reciprocal(high - low), n_cases)
    spread = np.where(is_bit_like, (high - low) / 2 / trust, np.sqrt(variance))
    is_constant = high - low <= 1e-15 * np.abs(mean)
    return Scaling(mean, _reciprocal(np.where(is_constant, 0, spread)))


def _reciprocal(spread: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
