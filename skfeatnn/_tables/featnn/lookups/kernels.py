"""The kernels of the look-up network.

Each column's slot has `WIDTH` numbers. Along an ordered column they are a running total
of parameters, which is a thermometer code, plus a slope times the slot's value.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Singles
from skfeatnn._jit import helper, kernel
from skfeatnn._lanes import lane_adder
from skfeatnn._network.layers import (
    CLASSES,
    Batch,
    deviance_loss,
    logistic_loss,
    softmax_loss,
)
from skfeatnn._network.products import Shape, matrix_at, multiply
from skfeatnn._tables.featnn.lookups.optimisers import (
    AVERAGE,
    GRADIENT,
    PARAMETERS,
    SIGN,
    adam_step,
    muon_step,
    transpose,
)

WIDTH, DROPOUT = 4, 0.25
_add_slot = lane_adder(WIDTH)


class Inputs(NamedTuple):
    """Each row's `slots`, (n_rows, n_columns), and `fractions` of the way to the next.

    Fractions are in 255ths. A column's slots begin at `starts`, and the first
    `n_chained` are a running total. Those with `shares` are centred together.
    """

    slots: NDArray[np.uint16]
    fractions: NDArray[np.uint8]
    starts: NDArray[np.intp]
    n_chained: NDArray[np.intp]
    shares: Singles
    values: Singles


class Task(NamedTuple):
    """What the outputs, on top of `offsets`, are fitted to, as in the bare network."""

    y: Floats
    weights: Floats
    offsets: Floats
    loss: int
    shape: tuple[float, float]
    unit: float
    gain: float


@helper
def fill_table(inputs: Inputs, parameters: Singles, table: Singles) -> None:
    """Work out each slot's numbers. The flat `table` has room for one slot more."""
    starts, n_slots = inputs.starts, len(inputs.shares)
    for column in range(len(inputs.n_chained)):
        first, stop = starts[column], starts[column + 1]
        for k in range(WIDTH):
            slope = parameters[(n_slots + column) * WIDTH + k]
            total = np.float32(0)
            mean = np.float32(0)
            for slot in range(first, stop):
                is_chained = slot - first < inputs.n_chained[column]
                total = parameters[slot * WIDTH + k] + (
                    total if is_chained else np.float32(0)
                )
                table[slot * WIDTH + k] = total + slope * inputs.values[slot]
                mean += inputs.shares[slot] * table[slot * WIDTH + k]
            for slot in range(first, stop):
                table[slot * WIDTH + k] -= (
                    mean if inputs.shares[slot] > 0 else np.float32(0)
                )


@helper
def _table_gradient(inputs: Inputs, of_table: Singles, gradient: Singles) -> None:
    """The transpose of `fill_table`."""
    starts, n_slots = inputs.starts, len(inputs.shares)
    for column in range(len(inputs.n_chained)):
        first, stop = starts[column], starts[column + 1]
        for k in range(WIDTH):
            centred = total = slope = np.float32(0)
            for slot in range(first, stop):
                centred += (
                    of_table[slot * WIDTH + k]
                    if inputs.shares[slot] > 0
                    else np.float32(0)
                )
            for slot in range(stop - 1, first - 1, -1):
                direct = of_table[slot * WIDTH + k] - inputs.shares[slot] * centred
                slope += direct * inputs.values[slot]
                is_chained = slot - first < inputs.n_chained[column]
                total = total + direct if is_chained else np.float32(0)
                gradient[slot * WIDTH + k] = total if is_chained else direct
            gradient[(n_slots + column) * WIDTH + k] = slope


@helper
def _locate(
    inputs: Inputs, rows: NDArray[np.intp], places: NDArray[np.intp], fractions: Singles
) -> None:
    """Note where each cell of some rows lies in the flat table."""
    n_columns, slots, steps = len(inputs.n_chained), inputs.slots, inputs.fractions
    # Going down a few rows first waits for all of them to come from memory at once.
    for first in range(0, len(rows), 32):
        for column in range(n_columns):
            start = inputs.starts[column]
            for i in range(first, min(first + 32, len(rows))):
                cell = np.uintp(i * n_columns + column)
                row = np.uintp(rows[np.uintp(i)])
                places[cell] = (start + slots[row, column]) * WIDTH
                fractions[cell] = np.float32(steps[row, column]) * np.float32(1 / 255)


@helper
def _forward(
    places: NDArray[np.intp],
    fractions: Singles,
    n_rows: int,
    table: Singles,
    sizes: NDArray[np.intp],
    parameters: Singles,
    units: Singles,
    masks: Singles,
) -> int:
    """Fill `units` layer by layer, and return where the outputs start.

    The hidden units are multiplied by `masks`, unless there are none.
    """
    for i in range(n_rows * sizes[0]):
        units[i] = 0
    for cell in range(n_rows * sizes[0] // WIDTH):
        place, fraction = places[cell], fractions[cell]
        _add_slot(units, cell * WIDTH, table, place, np.float32(1) - fraction)
        _add_slot(units, cell * WIDTH, table, place + WIDTH, fraction)
    at: Any = np.intp(0)
    link = len(table) - WIDTH + sizes[0]
    for layer in range(len(sizes) - 1):
        n_in, n_out = sizes[layer], sizes[layer + 1]
        out, biases = units[at + n_rows * n_in :], parameters[link + n_in * n_out :]
        multiply(
            units[at:],
            parameters[link:],
            biases,
            out,
            Shape(n_rows, n_in, n_out, n_in, 1),
        )
        at, link = at + n_rows * n_in, link + (n_in + 1) * n_out
        if layer < len(sizes) - 2:
            for i in range(n_rows * n_out):
                out[i] = out[i] if out[i] > 0 else np.float32(0)
        if layer < len(sizes) - 2 and len(masks):
            hidden, mask = units[at : at + n_rows * n_out], masks[at:]
            for i in range(len(hidden)):
                hidden[i] *= mask[i]
    return at


@kernel
def predict(
    inputs: Inputs,
    rows: NDArray[np.intp],
    sizes: NDArray[np.intp],
    parameters: Singles,
    table: Singles,
    outputs: Floats,
) -> None:
    """Fill the `table`, and the `outputs` of some rows."""
    fill_table(inputs, parameters, table)
    units = np.empty(256 * sizes.sum(), np.float32)
    n_cells = 256 * len(inputs.n_chained)
    places, fractions = np.empty(n_cells, np.intp), np.empty(n_cells, np.float32)
    for start in range(0, len(rows), 256):
        block = rows[start : start + 256]
        _locate(inputs, block, places, fractions)
        at = _forward(
            places, fractions, len(block), table, sizes, parameters, units, units[:0]
        )
        for i in range(len(block)):
            for score in range(sizes[-1]):
                outputs[start + i, score] = units[at + i * sizes[-1] + score]


@kernel
def train(
    inputs: Inputs,
    task: Task,
    batches: NDArray[np.intp],
    rates: Floats,
    n_earlier: int,
    sizes: NDArray[np.intp],
    state: Singles,
    masks: Singles,
    averaging: float,
) -> float:
    """Take a step on each row of `batches`, at its share of the rates. Return the loss.

    `masks` holds dropout's factors, from which each step takes a stretch.
    """
    n_rows, n_cells = batches.shape[1], batches.shape[1] * len(inputs.n_chained)
    parameters, gradient = state[PARAMETERS], state[GRADIENT]
    units = np.empty(n_rows * sizes.sum(), np.float32)
    deltas = np.empty(len(units), np.float32)
    places, fractions = np.empty(n_cells, np.intp), np.empty(n_cells, np.float32)
    table = np.zeros((len(inputs.shares) + 1) * WIDTH, np.float32)
    zeros = np.zeros(sizes.sum(), np.float32)
    spare = np.empty(len(parameters), np.float32)
    total, kept = 0.0, np.float32(1 / (1 - DROPOUT) if len(masks) else 1)
    for step in range(len(batches)):
        rows, n_steps = batches[step], n_earlier + step + 1
        fill_table(inputs, parameters, table)
        shift = n_steps * 7919 % (len(masks) - len(units)) if len(masks) else 0
        _locate(inputs, rows, places, fractions)
        at = _forward(
            places, fractions, n_rows, table, sizes, parameters, units, masks[shift:]
        )
        scores = matrix_at(units, at, n_rows, sizes[-1])
        errors = matrix_at(deltas, at, n_rows, sizes[-1])
        for i in range(n_rows):
            for score in range(sizes[-1]):
                scores[i, score] += task.offsets[rows[i], score]
        batch = Batch(task.y, task.weights, rows, 1 / n_rows)
        if task.loss != CLASSES:
            total += deviance_loss(
                task.loss, task.shape, task.unit, task.gain, scores, batch, errors
            )
        elif sizes[-1] == 1:
            total += logistic_loss(False, scores, batch, errors)[0]
        else:
            total += softmax_loss(scores, batch, errors)[0]

        link = len(parameters)
        for layer in range(len(sizes) - 2, -1, -1):
            n_in, n_out = sizes[layer], sizes[layer + 1]
            after = deltas[at:]
            at, link = at - n_rows * n_in, link - (n_in + 1) * n_out
            of_links, of_biases = gradient[link:], gradient[link + n_in * n_out :]
            multiply(
                units[at:], after, zeros, of_links, Shape(n_in, n_rows, n_out, 1, n_in)
            )
            for unit in range(n_out):
                of_biases[unit] = 0
            for i in range(n_rows):
                of_row = after[i * n_out :]
                for unit in range(n_out):
                    of_biases[unit] += of_row[unit]
            transpose(parameters[link:], n_in, n_out, spare)
            multiply(
                after, spare, zeros, deltas[at:], Shape(n_rows, n_out, n_in, n_out, 1)
            )
            if layer:
                of_units, of_deltas = units[at : at + n_rows * n_in], deltas[at:]
                for i in range(len(of_units)):
                    of_deltas[i] *= np.float32(of_units[i] > 0) * kept
            if layer < len(sizes) - 2:
                muon_step(state, link, n_in, n_out, rates[step], zeros)
                adam_step(
                    state,
                    link + n_in * n_out,
                    link + (n_in + 1) * n_out,
                    rates[step],
                    n_steps,
                )
            else:
                adam_step(state, link, len(parameters), rates[step], n_steps)

        for i in range(len(table)):
            table[i] = 0
        for cell in range(n_cells):
            place, fraction = places[cell], fractions[cell]
            _add_slot(table, place, deltas, cell * WIDTH, np.float32(1) - fraction)
            _add_slot(table, place + WIDTH, deltas, cell * WIDTH, fraction)
        _table_gradient(inputs, table, gradient)
        adam_step(state, 0, link, rates[step], n_steps)
        # The window grows with the run, so the first weights are soon forgotten.
        share = np.float32(max(averaging, 4 / (n_steps + 3)))
        signs = state[SIGN]
        average = state[AVERAGE]
        for i in range(len(parameters)):
            parameters[i] = (
                np.float32(0) if signs[i] * parameters[i] < 0 else parameters[i]
            )
            average[i] += share * (parameters[i] - average[i])
    return total / batches.size
