"""Kernel helpers for one layer: its products, its units and the output's loss.

`weights` has shape (n_inputs, n_outputs), and every other matrix has a row a sample.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import helper
from skfeatnn._network.products import Array, Shape, multiply
from skfeatnn._target.deviance import deviance_terms

ACTIVATIONS = ("relu", "tanh", "logistic", "identity")
RELU, TANH, LOGISTIC, LINEAR = range(4)
# In place of the branch of a regression's loss.
CLASSES = -1


class Batch(NamedTuple):
    """The `rows` of `y` and `weights` in a step, and what scales their deltas.

    `y` has shape (n_rows, n_outputs), or for classes one column of their numbers.
    """

    y: NDArray[np.float64]
    weights: NDArray[np.float64]
    rows: NDArray[np.intp]
    scale: float


@helper
def _suits_blas(n_rows: int, n_out: int) -> bool:
    """Packing pays for wide layers, and a lone unit needs none."""
    return n_out > 128 or (n_out == 1 and n_rows > 64)


@helper
def weighted_sums(inputs: Array, weights: Array, biases: Array, out: Array) -> None:
    (n_rows, n_in), n_out = inputs.shape, len(biases)
    if not _suits_blas(n_rows, n_out):
        multiply(inputs, weights, biases, out, Shape(n_rows, n_in, n_out, n_in, 1))
        return
    np.dot(inputs, weights, out)
    for row in range(n_rows):
        for unit in range(n_out):
            out[row, unit] += biases[unit]


@helper
def link_gradients(
    inputs: Array, deltas: Array, of_weights: Array, of_biases: Array
) -> None:
    (n_rows, n_in), n_out = inputs.shape, len(of_biases)
    for unit in range(n_out):
        of_biases[unit] = 0
    if _suits_blas(n_rows, n_out):
        np.dot(inputs.T, deltas, of_weights)
    else:
        transposed = Shape(n_in, n_rows, n_out, 1, n_in)
        multiply(inputs, deltas, of_biases, of_weights, transposed)
    for row in range(n_rows):
        for unit in range(n_out):
            of_biases[unit] += deltas[row, unit]


@helper
def pass_back(deltas: Array, weights: Array, derivatives: Array, out: Array) -> None:
    if weights.shape[1] == 1:
        for row in range(len(out)):
            delta = deltas[row, 0]
            for source in range(out.shape[1]):
                out[row, source] = delta * weights[source, 0] * derivatives[row, source]
        return
    np.dot(deltas, weights.T, out)
    for row in range(len(out)):
        for source in range(out.shape[1]):
            out[row, source] *= derivatives[row, source]


@helper
def activate(activation: int, units: Array, derivatives: Array) -> None:
    """Turn flat weighted sums into outputs in place, and note each derivative."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    if activation == RELU:
        for i in range(len(units)):
            # A product, as a conditional store would vectorise badly.
            is_on = np.float32(units[i] > zero)
            derivatives[i], units[i] = is_on, is_on * units[i]
    elif activation == LINEAR:
        for i in range(len(units)):
            derivatives[i] = one
    elif activation == TANH:
        _tanh(units, one)
        for i in range(len(units)):
            derivatives[i] = one - units[i] * units[i]
    else:
        _tanh(units, half)
        for i in range(len(units)):
            units[i] = half + half * units[i]
            derivatives[i] = units[i] * (one - units[i])


@helper
def _tanh(units: Array, gain: Any) -> None:
    if units.itemsize == 8:
        for i in range(len(units)):
            units[i] = math.tanh(gain * units[i])
        return
    # libm's tanh does not vectorise. p / q is Lambert's continued fraction for half
    # the angle, and doubling the angle shrinks its error to float32's rounding.
    f = np.float32
    for i in range(len(units)):
        x = min(max(f(0.5) * gain * units[i], f(-4.5)), f(4.5))
        s = x * x
        p = x * (f(135135) + s * (f(17325) + s * (f(378) + s)))
        q = f(135135) + s * (f(62370) + s * (f(3150) + s * f(28)))
        units[i] = f(2) * p * q / (p * p + q * q)


@helper
def logistic_loss(
    is_squared: bool, logits: Array, batch: Batch, deltas: Array
) -> tuple[float, float]:
    """Fill the deltas of logistic outputs. Return the loss and the largest error."""
    y, weights, rows, scale = batch
    n_units = logits.shape[1]
    loss = worst = 0.0
    for unit in range(n_units):
        for i in range(len(rows)):
            # No branch here depends on the row, as it could not be predicted.
            sign = 2.0 * (y[rows[i], 0] == unit + (n_units == 1)) - 1
            # The cap keeps the deltas of sure rows from going denormal.
            margin = min(sign * logits[i, unit], 40.0)
            odds = math.exp(margin)
            error = 1 / (1 + odds)
            delta, weight = -sign * error, weights[rows[i]]
            if is_squared:
                loss += weight * 0.5 * error * error
                delta *= error * (1 - error)
            else:
                loss += weight * (math.log(1 + odds) - margin)
            deltas[i, unit] = scale * weight * delta
            worst = max(worst, error)
    return loss, worst


@helper
def softmax_loss(logits: Array, batch: Batch, deltas: Array) -> tuple[float, float]:
    """Fill the deltas of softmax outputs. Return the loss and the largest error."""
    y, weights, rows, scale = batch
    loss = worst = 0.0
    for i in range(len(rows)):
        label, weight = int(y[rows[i], 0]), weights[rows[i]]
        top = logits[i, 0]
        for unit in range(1, logits.shape[1]):
            top = max(top, logits[i, unit])
        total = 0.0
        for unit in range(logits.shape[1]):
            deltas[i, unit] = math.exp(max(logits[i, unit] - top, -40.0))
            total += deltas[i, unit]
        loss += weight * (math.log(total) + top - logits[i, label])
        worst = max(worst, 1 - deltas[i, label] / total)
        for unit in range(logits.shape[1]):
            deltas[i, unit] = (
                scale * weight * (deltas[i, unit] / total - (unit == label))
            )
    return loss, worst


@helper
def deviance_loss(
    branch: int,
    shape: tuple[float, float],
    unit: float,
    gain: float,
    scores: Array,
    batch: Batch,
    deltas: Array,
) -> float:
    """Fill the deltas of a regression, and return its loss."""
    y, weights, rows, scale = batch
    total = 0.0
    for output in range(scores.shape[1]):
        for i in range(len(rows)):
            linked = unit * scores[i, output]
            loss, error, _ = deviance_terms(branch, shape, linked, y[rows[i], output])
            total += gain * weights[rows[i]] * loss
            deltas[i, output] = scale * gain * unit * weights[rows[i]] * error
    return total
