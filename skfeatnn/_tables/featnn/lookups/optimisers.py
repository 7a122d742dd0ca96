"""The look-up network's two optimisers, as helpers for its kernel."""

from __future__ import annotations

import math

import numpy as np

from skfeatnn._input.values import Singles
from skfeatnn._jit import helper
from skfeatnn._network.products import Shape, multiply

# Rows of the state: the look-ups, the slopes, each layer's links, and then its biases.
PARAMETERS, GRADIENT, FIRST_MOMENT, SECOND_MOMENT, AVERAGE, RATE, DECAY, SIGN = range(8)
_BETA_1, _BETA_2, _MOMENTUM, _N_ORTHOGONAL_STEPS = 0.9, 0.95, 0.95, 4


@helper
def adam_step(
    state: Singles, start: int, stop: int, share: float, n_steps: int
) -> None:
    """Take a step of AdamW."""
    f = np.float32
    values, gradient = state[PARAMETERS, start:stop], state[GRADIENT, start:stop]
    first, second = state[FIRST_MOMENT, start:stop], state[SECOND_MOMENT, start:stop]
    rates, decays = state[RATE, start:stop], state[DECAY, start:stop]
    correction = f(
        math.sqrt(1 - _BETA_2 ** float(n_steps)) / (1 - _BETA_1 ** float(n_steps))
    )
    for i in range(len(values)):
        # The small terms keep the moments of unused slots from going denormal.
        g = gradient[i] + f(1e-15)
        first[i] = f(_BETA_1) * first[i] + f(1 - _BETA_1) * g
        second[i] = f(_BETA_2) * second[i] + f(1 - _BETA_2) * (g * g + f(1e-30))
        step = correction * first[i] / (np.sqrt(second[i]) + f(1e-8))
        values[i] -= f(share) * rates[i] * (step + decays[i] * values[i])


@helper
def muon_step(
    state: Singles, start: int, n_in: int, n_out: int, share: float, zeros: Singles
) -> None:
    """Step along Nesterov's momentum, made orthogonal by Newton-Schulz iterations.

    This is Muon (Jordan and others, 2024), with its quintic's coefficients.
    """
    f, stop, small = np.float32, start + n_in * n_out, min(n_in, n_out)
    values, gradient = state[PARAMETERS, start:stop], state[GRADIENT, start:stop]
    momentum, spare = state[FIRST_MOMENT, start:stop], state[SECOND_MOMENT, start:stop]
    squares = f(1e-30)
    for i in range(len(values)):
        momentum[i] = f(_MOMENTUM) * momentum[i] + gradient[i] + f(1e-15)
        gradient[i] += f(_MOMENTUM) * momentum[i]
        squares += gradient[i] * gradient[i]
    scale = f(1) / np.sqrt(squares)
    for i in range(len(values)):
        gradient[i] *= scale
    large = len(values) // small
    if n_in < n_out:
        transpose(gradient, n_in, n_out, spare)
        gradient, spare = spare, gradient
    gram, factor = np.empty(small * small, f), np.empty(small * small, f)
    for _ in range(_N_ORTHOGONAL_STEPS):
        multiply(gradient, gradient, zeros, gram, Shape(small, large, small, 1, small))
        multiply(gram, gram, zeros, factor, Shape(small, small, small, small, 1))
        for i in range(len(factor)):
            factor[i] = f(2.0315) * factor[i] - f(4.7750) * gram[i]
        for i in range(small):
            factor[i * small + i] += f(3.4445)
        multiply(gradient, factor, zeros, spare, Shape(large, small, small, small, 1))
        gradient, spare = spare, gradient
    if n_in < n_out:
        transpose(gradient, n_out, n_in, spare)
        gradient = spare
    rate, decay = f(share) * state[RATE, start], state[DECAY, start]
    scale = f(math.sqrt(max(n_out / n_in, 1)))
    for i in range(len(values)):
        values[i] -= rate * (scale * gradient[i] + decay * values[i])


@helper
def transpose(flat: Singles, n_rows: int, n_columns: int, out: Singles) -> None:
    for column in range(n_columns):
        for row in range(n_rows):
            out[np.uintp(column * n_rows + row)] = flat[
                np.uintp(row * n_columns + column)
            ]
