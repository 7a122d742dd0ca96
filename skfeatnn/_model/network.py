"""A trained network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_expit

from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import IDENTITY, LOGIT, AddNode
from skfeatnn._target.losses import LogLoss, Loss

# A block has at most this many inputs, and so few units that they stay in the cache.
_BLOCK_INPUTS, _BLOCK_UNITS = 2**21, 2**15
_ACTIVATE: dict[str, Any] = {
    "relu": lambda sums: np.maximum(sums, 0),
    "tanh": np.tanh,
    "logistic": expit,
    "identity": lambda sums: sums,
}

_ONNX_ACTIVATE: dict[str, Callable[[AddNode, str], str]] = {
    "relu": lambda add, sums: add("Max", sums, 0.0),
    "tanh": lambda add, sums: add("Tanh", sums),
    "logistic": LOGIT.onnx,
    "identity": IDENTITY.onnx,
}


def compressed(X: Any, bounds: Floats | None) -> Any:
    """Bring far values closer, and keep their order.

    `bounds` has a column for each input: the two ends of the range that stays as it is,
    and then for each end the unit in which a double logarithm goes on from there.
    """
    if bounds is None or np.isinf(bounds[:2]).all():
        return X
    if sparse.issparse(X) and (bounds[0] <= 0).all() and (bounds[1] >= 0).all():
        X = X.astype(np.float64)
        X.sum_duplicates()
        X.data = compressed(X.data[None], bounds[:, X.indices])[0]
        return X
    X = np.array(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
    for sign, ends, units in zip((-1, 1), bounds[:2], bounds[2:], strict=True):
        rows, columns = np.nonzero(ends < X if sign > 0 else ends > X)
        end, unit = ends[columns], units[columns]
        with np.errstate(all="ignore"):
            beyond = np.minimum(sign * (X[rows, columns] - end) / unit, 1e308)
        X[rows, columns] = end + sign * unit * np.log1p(np.log1p(beyond))
    return X


@stored
@dataclass(frozen=True, eq=False)
class Network:
    """Each layer's weights, of shape (n_inputs, n_outputs), and its biases.

    `is_squared` says that the outputs are logistic units trained on squared error.
    Inputs are compressed outside `bounds`, as in `compressed`, if there are any.
    """

    coefs: list[NDArray[np.float64]]
    intercepts: list[NDArray[np.float64]]
    activation: Literal["relu", "tanh", "logistic", "identity"]
    is_squared: bool
    bounds: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        sizes = self.sizes
        if self.bounds is not None and self.bounds.shape != (4, sizes[0]):
            raise ValueError("a network's bounds do not fit its inputs")
        shapes = [array.shape for array in (*self.coefs, *self.intercepts)]
        if shapes != [*pairwise(sizes), *((size,) for size in sizes[1:])]:
            raise ValueError("a network's layers do not fit together")

    @property
    def sizes(self) -> list[int]:
        return [len(self.coefs[0]), *map(len, self.intercepts)]

    def apply(self, X: Any, loss: Loss) -> Floats:
        """Return raw scores for an array or CSR matrix of shape (n_rows, n_inputs)."""
        n_inputs, *n_units = self.sizes
        size = max(min(_BLOCK_INPUTS // n_inputs, _BLOCK_UNITS // max(n_units)), 64)
        blocks = (X[start : start + size] for start in range(0, X.shape[0], size))
        with single_threaded_blas(), np.errstate(all="ignore"):
            scores = np.concatenate(
                [
                    self.scores(compressed(block, self.bounds) @ self.coefs[0], loss)
                    for block in blocks
                ]
            )
        if not np.isfinite(scores).all():
            raise ValueError("X holds values so large that the network overflows.")
        return scores

    def rescaled(self, factor: Any, shift: Any) -> Network:
        """Return the network whose last layer's sums are `factor * these + shift`."""
        return replace(
            self,
            coefs=[*self.coefs[:-1], self.coefs[-1] * factor],
            intercepts=[*self.intercepts[:-1], self.intercepts[-1] * factor + shift],
        )

    def layer_outputs(self, first_sums: Floats) -> list[Floats]:
        """Return each hidden layer's outputs, and then the last layer's sums.

        `first_sums` is the inputs times `coefs[0]`, of shape (n_rows, n_units).
        """
        outputs, sums = [], first_sums + self.intercepts[0]
        for coef, intercept in zip(self.coefs[1:], self.intercepts[1:], strict=True):
            outputs.append(_ACTIVATE[self.activation](sums))
            sums = outputs[-1] @ coef + intercept
        return [*outputs, sums]

    def scores(self, first_sums: Floats, loss: Loss) -> Floats:
        """Return the loss's raw scores, of shape (n_rows, n_scores)."""
        sums = self.layer_outputs(first_sums)[-1]
        if sums.shape[1] == 1 or not isinstance(loss, LogLoss):
            return sums
        # Logistic outputs are independent, so the link divides them by their sum.
        return loss.scores_of(log_expit(sums) if self.is_squared else sums)

    def onnx_sums(self, add: AddNode, first_sums: str) -> str:
        sums = add("Add", first_sums, self.intercepts[0])
        for coef, intercept in zip(self.coefs[1:], self.intercepts[1:], strict=True):
            sums = add(
                "Gemm", _ONNX_ACTIVATE[self.activation](add, sums), coef, intercept
            )
        return sums

    def onnx_scores(self, add: AddNode, inputs: str, loss: Loss) -> str:
        """Like `apply`, in a graph."""
        if self.bounds is not None and not np.isinf(self.bounds[:2]).all():
            for sign, ends, units in zip(
                (-1.0, 1.0), self.bounds[:2], self.bounds[2:], strict=True
            ):
                beyond = add(
                    "Div",
                    add("Mul", add("Sub", inputs, ends), sign),
                    units.clip(1e-300),
                )
                is_beyond = add("Greater", beyond, 0.0)
                far = add("Clip", beyond, 0.0, 1e308)
                for _ in range(2):
                    far = add("Log", add("Add", far, 1.0))
                inputs = add(
                    "Where",
                    is_beyond,
                    add("Add", ends, add("Mul", far, sign * units)),
                    inputs,
                )
        sums = self.onnx_sums(add, add("MatMul", inputs, self.coefs[0]))
        if self.sizes[-1] == 1 or not isinstance(loss, LogLoss):
            return sums
        if self.is_squared:
            tail = add("Log", add("Add", add("Exp", add("Neg", add("Abs", sums))), 1.0))
            sums = add("Sub", add("Min", sums, 0.0), tail)
        return add("MatMul", sums, [[-1.0], [1.0]]) if loss.n_scores == 1 else sums
