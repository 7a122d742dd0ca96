"""A network's weights: flat and scaled for training, plain and raw for prediction."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax

from skfeatnn._algorithms.network.backprop import (
    ADAM,
    EVALUATE,
    IS_LIVE,
    PARAMETERS,
    SGD,
    Step,
    run_rows,
)
from skfeatnn._algorithms.network.inputs import Rows, Scaling
from skfeatnn._algorithms.network.layers import ACTIVATIONS, Floats

MAX_LINKS = 100_000_000

# Links visited between returns to Python, where Ctrl-C can be seen.
_WORK_PER_CALL = 2**29

_ACTIVATE: dict[str, Any] = {
    "relu": lambda sums: np.maximum(sums, 0, out=sums),
    "tanh": np.tanh,
    "logistic": expit,
}


@dataclass
class Network:
    """A network in training. See `backprop` for the rows of `state`."""

    sizes: NDArray[np.intp]
    activation: str
    is_squared: bool
    state: Floats
    n_steps: int = 0

    def __post_init__(self) -> None:
        self.n_links = count_links(self.sizes)
        self._n_units = int(self.sizes.sum())
        self._scratch = np.empty((3, 0), dtype=self.state.dtype)

    def links(self, row: int = PARAMETERS) -> list[Floats]:
        """Return a view of each layer's links, of shape (n_inputs, n_outputs)."""
        ends = np.cumsum(self.sizes[:-1] * self.sizes[1:])
        parts = np.split(self.state[row, : self.n_links], ends[:-1])
        return [p.reshape(-1, n) for p, n in zip(parts, self.sizes[1:], strict=True)]

    def biases(self) -> list[Floats]:
        ends = np.cumsum(self.sizes[1:])
        return np.split(self.state[PARAMETERS, self.n_links :], ends[:-1])

    def step(self, mode: int, batch_size: int, **settings: Any) -> Step:
        activation = ACTIVATIONS.index(self.activation)
        return Step(mode, activation, self.is_squared, int(batch_size), **settings)

    def run(
        self, rows: Rows, order: NDArray[np.intp], step: Step
    ) -> tuple[float, float]:
        """Make one pass. Return the mean loss and the largest error of an output."""
        if self._scratch.shape[1] < step.batch_size * self._n_units:
            shape = (3, step.batch_size * self._n_units)
            self._scratch = np.empty(shape, dtype=self.state.dtype)
        total = worst = 0.0
        max_rows = min(_WORK_PER_CALL // self.n_links, 2**16 * step.batch_size)
        for X, y, weights, visit in rows.blocks(order, step.batch_size, max_rows):
            loss, error = run_rows(
                X,
                y,
                weights,
                visit,
                self.sizes,
                self.state,
                step,
                self.n_steps,
                self._scratch,
            )
            total, worst = total + loss, max(worst, error)
            if step.mode in (SGD, ADAM):
                self.n_steps += -(-len(visit) // step.batch_size)
        return total / rows.n_rows, worst

    def evaluate(self, rows: Rows) -> tuple[float, float]:
        return self.run(rows, np.arange(rows.n_rows), self.step(EVALUATE, 256))

    def start_at_class_shares(self, totals: NDArray[np.float64]) -> None:
        """Set the output biases, so that hidden units need not learn the base rates."""
        logits = np.log(totals)
        if self.is_squared or self.sizes[-1] == 1:
            logits -= np.log(totals.sum() - totals + 1e-12 * totals.sum())
        self.biases()[-1][...] = logits[-self.sizes[-1] :]

    def raw_weights(self, scaling: Scaling) -> tuple[list[Floats], list[Floats]]:
        """Return the coefficients and intercepts that apply to unscaled inputs."""
        coefs = [links.astype(np.float64, order="C") for links in self.links()]
        intercepts = [biases.astype(np.float64) for biases in self.biases()]
        coefs[0] *= scaling.factor[:, None]
        intercepts[0] -= scaling.offset @ coefs[0]
        return coefs, intercepts

    def load_raw_weights(
        self, coefs: list[Floats], intercepts: list[Floats], scaling: Scaling
    ) -> None:
        spread = 1 / np.where(scaling.factor > 0, scaling.factor, np.inf)
        coefs_scaled = [coefs[0] * spread[:, None], *coefs[1:]]
        intercepts_scaled = [intercepts[0] + scaling.offset @ coefs[0], *intercepts[1:]]
        for view, values in zip(
            self.links() + self.biases(), coefs_scaled + intercepts_scaled, strict=True
        ):
            view[...] = values


def count_links(sizes: Any) -> int:
    return sum(int(n_in) * int(n_out) for n_in, n_out in pairwise(sizes))


def initial_state(
    sizes: list[int],
    has_biases: bool,
    init_range: float | None,
    dtype: Any,
    rng: np.random.Generator,
) -> Floats:
    """Draw uniform first weights, within Glorot's bound unless a range is given."""
    n_links = count_links(sizes)
    if n_links > MAX_LINKS:
        raise ValueError(
            f"A network of layers {sizes} has {n_links:,} links, and the limit is "
            f"{MAX_LINKS:,}. Lower `hidden_layer_sizes`, or pass fewer inputs."
        )
    shapes = list(pairwise(sizes))
    bounds = [init_range or np.sqrt(6 / (n_in + n_out)) for n_in, n_out in shapes]
    counts = [n_in * n_out for n_in, n_out in shapes] + sizes[1:]
    state = np.zeros((6, sum(counts)), dtype=dtype)
    state[IS_LIVE, : None if has_biases else n_links] = 1
    draws = rng.uniform(-1, 1, sum(counts)) * np.repeat(bounds * 2, counts)
    state[PARAMETERS] = draws * state[IS_LIVE]
    return state


def layer_outputs(
    X: Any, coefs: list[Floats], intercepts: list[Floats], activation: str
) -> list[Floats]:
    """Return X, each hidden layer's outputs, and the last layer's weighted sums."""
    outputs = [X]
    for coef, intercept in zip(coefs, intercepts, strict=True):
        sums = outputs[-1] @ coef
        sums += intercept
        outputs.append(sums if coef is coefs[-1] else _ACTIVATE[activation](sums))
    return outputs


def probabilities(logits: Floats, is_squared: bool) -> Floats:
    if logits.shape[1] == 1:
        return expit(np.hstack([-logits, logits]))
    # Logistic outputs are independent, so they are divided by their sum.
    return softmax(log_expit(logits) if is_squared else logits, axis=1)
