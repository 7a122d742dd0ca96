"""The kernels that pass rows through a network, and errors back."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import helper, kernel
from skfeatnn._network.layers import (
    CLASSES,
    Batch,
    activate,
    deviance_loss,
    link_gradients,
    logistic_loss,
    pass_back,
    softmax_loss,
    weighted_sums,
)
from skfeatnn._network.products import Array, matrix_at

# What `run_rows` does with each batch.
EVALUATE, ACCUMULATE, SGD, ADAM = range(4)

# Rows of the optimiser's state. Links come first in each, layer by layer, then biases.
# SIGN is 1 or -1 where a parameter may not cross zero, and otherwise 0.
PARAMETERS, IS_LIVE, GRADIENT, FIRST_MOMENT, SECOND_MOMENT, AVERAGE, SIGN = range(7)

# Below this size the lasso penalty is rounded off, so that it has a derivative.
_LASSO_KNEE = 0.01


class Step(NamedTuple):
    """What one pass over the rows does."""

    mode: int
    activation: int
    is_squared: bool
    batch_size: int
    has_signs: bool
    loss: int
    shape: tuple[float, float]
    unit: float
    gain: float
    rate: float = 0.0
    momentum: float = 0.0
    is_nesterov: bool = False
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    ridge: float = 0.0
    lasso: float = 0.0
    averaging: float = 0.0


@kernel
def run_rows(
    X: Array,
    y: NDArray[np.float64],
    weights: NDArray[np.float64],
    offsets: NDArray[np.float64],
    order: NDArray[np.intp],
    sizes: NDArray[np.intp],
    state: Array,
    step: Step,
    n_steps: int,
    scratch: Array,
    scores: NDArray[np.float64],
) -> tuple[float, float]:
    """Visit rows in batches. Return the weighted loss's sum and the largest error.

    `offsets`, and `scores` which this fills in the order of the visit, have a column
    for each output or none. `scratch` has shape (3, batch_size * sizes.sum()).
    ACCUMULATE adds the loss's gradient to `state[FIRST_MOMENT]`.
    """
    n_links = 0
    for layer in range(len(sizes) - 1):
        n_links += sizes[layer] * sizes[layer + 1]
    units, derivatives, deltas = scratch[0], scratch[1], scratch[2]
    parameters, gradient = state[PARAMETERS], state[GRADIENT]
    total_loss = worst_error = 0.0
    for start in range(0, len(order), step.batch_size):
        n_rows = min(step.batch_size, len(order) - start)
        n_steps += 1
        inputs = matrix_at(units, 0, n_rows, sizes[0])
        for row in range(n_rows):
            source = order[start + row]
            for column in range(sizes[0]):
                inputs[row, column] = X[source, column]
        at = _forward(
            sizes, parameters, n_links, units, derivatives, n_rows, step.activation
        )

        # A short last batch takes a short step, so every row counts the same.
        scale = 1.0 if step.mode == ACCUMULATE else 1 / step.batch_size
        logits = matrix_at(units, at, n_rows, sizes[-1])
        for unit in range(offsets.shape[1]):
            for row in range(n_rows):
                logits[row, unit] += offsets[order[start + row], unit]
        for unit in range(scores.shape[1]):
            for row in range(n_rows):
                scores[start + row, unit] = logits[row, unit]
        errors = matrix_at(deltas, at, n_rows, sizes[-1])
        batch = Batch(y, weights, order[start : start + n_rows], scale)
        if step.loss != CLASSES:
            error = 0.0
            loss = deviance_loss(
                step.loss, step.shape, step.unit, step.gain, logits, batch, errors
            )
        elif step.is_squared or sizes[-1] == 1:
            loss, error = logistic_loss(step.is_squared, logits, batch, errors)
        else:
            loss, error = softmax_loss(logits, batch, errors)
        total_loss, worst_error = total_loss + loss, max(worst_error, error)
        if step.mode == EVALUATE:
            continue

        _backward(sizes, parameters, gradient, n_links, scratch, n_rows, at)
        if step.mode == ACCUMULATE:
            for i in range(len(gradient)):
                state[FIRST_MOMENT, i] += gradient[i]
        else:
            _penalise(state, n_links, step.ridge, step.lasso)
            _descend(state, step, n_steps)
    return total_loss, worst_error


@helper
def _forward(
    sizes: NDArray[np.intp],
    parameters: Array,
    n_links: int,
    units: Array,
    derivatives: Array,
    n_rows: int,
    activation: int,
) -> int:
    """Fill `units` layer by layer. Return where the last layer's sums start."""
    # A literal 0 would make Numba compile each helper a second time.
    at: Any = np.intp(0)
    link, bias = at, n_links
    for layer in range(len(sizes) - 1):
        n_in, n_out = sizes[layer], sizes[layer + 1]
        inputs = matrix_at(units, at, n_rows, n_in)
        at += n_rows * n_in
        weighted_sums(
            inputs,
            matrix_at(parameters, link, n_in, n_out),
            parameters[bias : bias + n_out],
            matrix_at(units, at, n_rows, n_out),
        )
        link += n_in * n_out
        bias += n_out
        if layer < len(sizes) - 2:
            stop = at + n_rows * n_out
            activate(activation, units[at:stop], derivatives[at:stop])
    return at


@helper
def _backward(
    sizes: NDArray[np.intp],
    parameters: Array,
    gradient: Array,
    n_links: int,
    scratch: Array,
    n_rows: int,
    at: int,
) -> None:
    units, derivatives, deltas = scratch[0], scratch[1], scratch[2]
    link, bias = n_links, len(parameters)
    for layer in range(len(sizes) - 2, -1, -1):
        n_in, n_out = sizes[layer], sizes[layer + 1]
        errors = matrix_at(deltas, at, n_rows, n_out)
        at -= n_rows * n_in
        link -= n_in * n_out
        bias -= n_out
        link_gradients(
            matrix_at(units, at, n_rows, n_in),
            errors,
            matrix_at(gradient, link, n_in, n_out),
            gradient[bias : bias + n_out],
        )
        if layer > 0:
            pass_back(
                errors,
                matrix_at(parameters, link, n_in, n_out),
                matrix_at(derivatives, at, n_rows, n_in),
                matrix_at(deltas, at, n_rows, n_in),
            )


@helper
def _penalise(state: Array, n_links: int, ridge: float, lasso: float) -> None:
    """Add the derivative of `penalty` to the gradient."""
    f = np.float32
    links, gradient = state[PARAMETERS], state[GRADIENT]
    for i in range(n_links):
        gradient[i] += f(ridge) * links[i]
    if lasso > 0:
        for i in range(n_links):
            size = np.sqrt(links[i] * links[i] + f(_LASSO_KNEE**2))
            gradient[i] += f(lasso) * links[i] / size


def penalty(links: Array, ridge: float, lasso: float) -> tuple[float, Array]:
    """Return the penalty on the links, and its gradient."""
    size = np.sqrt(links * links + _LASSO_KNEE**2)
    value = ridge / 2 * (links @ links) + lasso * (size - _LASSO_KNEE).sum()
    return float(value), ridge * links + lasso * links / size


@helper
def _descend(state: Array, step: Step, n_steps: int) -> None:
    f = np.float32
    parameters, is_live, gradient = state[PARAMETERS], state[IS_LIVE], state[GRADIENT]
    first, second = state[FIRST_MOMENT], state[SECOND_MOMENT]
    # Moments would go denormal, and slow, wherever the gradient stays at zero.
    floor = f(1e-15)
    if step.mode == SGD:
        rate, momentum = f(step.rate), f(step.momentum)
        # Nesterov's step looks ahead, by taking the next velocity.
        ahead, kept = (f(1), momentum) if step.is_nesterov else (f(0), f(1))
        for i in range(len(parameters)):
            push = rate * (gradient[i] + floor)
            first[i] = momentum * first[i] - push
            parameters[i] += is_live[i] * (kept * first[i] - ahead * push)
    else:
        t, epsilon = float(n_steps), f(step.epsilon)
        rate = f(step.rate * math.sqrt(1 - step.beta_2**t) / (1 - step.beta_1**t))
        old_1, old_2 = f(step.beta_1), f(step.beta_2)
        new_1, new_2 = f(1 - step.beta_1), f(1 - step.beta_2)
        for i in range(len(parameters)):
            g = gradient[i] + floor
            first[i] = old_1 * first[i] + new_1 * g
            second[i] = old_2 * second[i] + new_2 * (g * g + f(1e-30))
            change = rate * first[i] / (np.sqrt(second[i]) + epsilon)
            parameters[i] -= is_live[i] * change
    if step.has_signs:
        signs = state[SIGN]
        for i in range(len(parameters)):
            parameters[i] = f(0) if signs[i] * parameters[i] < 0 else parameters[i]
    if step.averaging > 0:
        # The window grows with the run, so the first weights are soon forgotten.
        share, average = f(max(step.averaging, 4 / (n_steps + 3))), state[AVERAGE]
        for i in range(len(parameters)):
            average[i] += share * (parameters[i] - average[i])
