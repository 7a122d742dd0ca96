"""Kernel helpers for one layer: its products, its units and the output's loss.

`weights` has shape (n_outputs, n_inputs), and every other matrix has a row a sample.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.jit import helper

Floats = NDArray[Any]

ACTIVATIONS = ("relu", "tanh", "logistic")
RELU, TANH, LOGISTIC = range(3)


@helper
def _is_thin(inputs: Floats, weights: Floats) -> bool:
    """Say whether plain loops beat BLAS, which first has to pack its operands."""
    return len(inputs) == 1 or len(weights) == 1


@helper
def weighted_sums(inputs: Floats, weights: Floats, biases: Floats, out: Floats) -> None:
    if _is_thin(inputs, weights):
        for row in range(len(inputs)):
            for unit in range(len(weights)):
                total = biases[unit]
                for source in range(inputs.shape[1]):
                    total += inputs[row, source] * weights[unit, source]
                out[row, unit] = total
        return
    np.dot(inputs, weights.T, out)
    for row in range(len(inputs)):
        for unit in range(len(weights)):
            out[row, unit] += biases[unit]


@helper
def link_gradients(
    inputs: Floats, deltas: Floats, of_weights: Floats, of_biases: Floats
) -> None:
    for unit in range(len(of_biases)):
        of_biases[unit] = 0
    for row in range(len(inputs)):
        for unit in range(len(of_biases)):
            of_biases[unit] += deltas[row, unit]
    if not _is_thin(inputs, of_weights):
        np.dot(deltas.T, inputs, of_weights)
        return
    for unit in range(len(of_weights)):
        for source in range(inputs.shape[1]):
            of_weights[unit, source] = deltas[0, unit] * inputs[0, source]
        for row in range(1, len(inputs)):
            delta = deltas[row, unit]
            for source in range(inputs.shape[1]):
                of_weights[unit, source] += delta * inputs[row, source]


@helper
def pass_back(deltas: Floats, weights: Floats, slopes: Floats, out: Floats) -> None:
    if len(weights) == 1:
        for row in range(len(out)):
            delta = deltas[row, 0]
            for source in range(out.shape[1]):
                out[row, source] = delta * weights[0, source] * slopes[row, source]
        return
    np.dot(deltas, weights, out)
    for row in range(len(out)):
        for source in range(out.shape[1]):
            out[row, source] *= slopes[row, source]


@helper
def activate(activation: int, units: Floats, slopes: Floats) -> None:
    """Turn flat weighted sums into outputs in place, and note each derivative."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    if activation == RELU:
        for i in range(len(units)):
            is_off = units[i] <= zero
            slopes[i] = zero if is_off else one
            units[i] = zero if is_off else units[i]
    elif activation == TANH:
        _tanh(units, one)
        for i in range(len(units)):
            slopes[i] = one - units[i] * units[i]
    else:
        _tanh(units, half)
        for i in range(len(units)):
            units[i] = half + half * units[i]
            slopes[i] = units[i] * (one - units[i])


@helper
def _tanh(units: Floats, gain: Any) -> None:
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
def output_loss(
    is_squared: bool, logits: Floats, label: int, deltas: Floats, row: int, scale: float
) -> tuple[float, float]:
    """Fill one row's deltas, times `scale`. Return its loss and largest error."""
    n_units = logits.shape[1]
    loss = worst = 0.0
    if is_squared or n_units == 1:
        for unit in range(n_units):
            is_on = label == (1 if n_units == 1 else unit)
            margin = float(logits[row, unit] if is_on else -logits[row, unit])
            # The floor keeps the deltas of sure rows from going denormal.
            odds = math.exp(-min(abs(margin), 40.0))
            error = (odds if margin > 0 else 1.0) / (1 + odds)
            slope = -error if is_on else error
            if is_squared:
                loss += 0.5 * error * error
                slope *= error * (1 - error)
            else:
                loss += math.log(1 + odds) + (0.0 if margin > 0 else -margin)
            deltas[row, unit] = scale * slope
            worst = max(worst, error)
        return loss, worst
    top = logits[row, 0]
    for unit in range(1, n_units):
        top = max(top, logits[row, unit])
    total = 0.0
    for unit in range(n_units):
        deltas[row, unit] = math.exp(max(logits[row, unit] - top, -40.0))
        total += deltas[row, unit]
    worst = 1 - deltas[row, label] / total
    for unit in range(n_units):
        deltas[row, unit] = scale * (deltas[row, unit] / total - (unit == label))
    return math.log(total) + top - logits[row, label], worst
