"""Training one look-up network, and keeping its weights at some checkpoints."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Singles
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.network import Network
from skfeatnn._network.learner import kernel_loss
from skfeatnn._tables.featnn.lookups.kernels import DROPOUT, WIDTH, Task, predict, train
from skfeatnn._tables.featnn.lookups.layout import Slots, inputs_of
from skfeatnn._tables.featnn.lookups.optimisers import (
    AVERAGE,
    DECAY,
    PARAMETERS,
    RATE,
    SIGN,
)
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.target import Target

_N_CHECKPOINTS = 10
# Each group's learning rate and weight decay: the look-ups, hidden layers and output.
_LOOK_UPS, _HIDDEN, _OUTPUT = (0.06, 0.3), (0.04, 0.08), (0.02, 0.6)
# A batch has this many times the root of the rows. Weights are averaged over this share
# of the steps.
_BATCH_FACTOR, _AVERAGED_SHARE = 3, 0.1
_FIRST_SLOPE, _FIRST_LEVEL = 1.0, 0.1


class LookupNetwork:
    """The shape of a network that adds to the target's offset."""

    def __init__(
        self, slots: Sequence[Slots], target: Target, hidden: Sequence[int]
    ) -> None:
        self._slots, self.inputs, self._target = slots, inputs_of(slots), target
        self.sizes = np.array([WIDTH * len(slots), *hidden, target.loss.n_scores])
        self._table = np.zeros((len(self.inputs.shares) + 1, WIDTH), np.float32)

    def scores(self, parameters: Singles, rows: NDArray[np.intp]) -> Floats:
        assert self._target.offset is not None
        outputs = np.empty((len(rows), self.sizes[-1]))
        predict(self.inputs, rows, self.sizes, parameters, self._table.ravel(), outputs)
        return outputs + self._target.offset[rows]

    def first_state(self, rng: np.random.Generator) -> Singles:
        """Draw the weights. Under constraints, every path has its input's sign."""
        slots, sizes = self._slots, self.sizes.tolist()
        # Little noise needs little decay, and regression often has little.
        decay = 1.0 if self._target.has_classes else 0.5
        blocks = []

        def add(
            values: Floats, settings: tuple[float, float], signs: Any, is_live: Any = 1
        ) -> None:
            block = np.zeros((SIGN + 1, *values.shape), np.float32)
            block[PARAMETERS] = (
                np.where(signs, signs * np.abs(values), values) * is_live
            )
            block[RATE] = settings[0] * is_live
            block[DECAY] = settings[1]
            block[SIGN] = signs
            blocks.append(block.reshape(SIGN + 1, -1))

        look_ups = _LOOK_UPS[0], _LOOK_UPS[1] * decay
        for each in slots:
            is_ordinary = (each.shares > 0)[:, None]
            values = rng.normal(
                0, _FIRST_LEVEL * (not each.n_chained), (len(each.shares), WIDTH)
            )
            add(values, look_ups, abs(each.sign) * is_ordinary, each.is_live[:, None])
        signs = np.repeat([each.sign for each in slots], WIDTH)
        add(rng.normal(0, _FIRST_SLOPE, len(signs)), look_ups, np.abs(signs))
        for n_in, n_out in pairwise(sizes[:-1]):
            # Hidden units take turns to raise and to lower the score.
            directions = np.resize([1, -1], n_out) * signs.any()
            add(
                rng.uniform(-1, 1, (n_in, n_out)) / np.sqrt(n_in),
                _HIDDEN,
                np.outer(signs, directions),
            )
            add(np.zeros(n_out), (_OUTPUT[0], 0), 0)
            signs = directions
        add(np.zeros(sizes[-2:]), (_OUTPUT[0], _OUTPUT[1] * decay), signs[:, None])
        add(np.zeros(sizes[-1]), (_OUTPUT[0], 0), 0)
        return np.hstack(blocks)

    def folded(self, parameters: Singles) -> Network:
        """Return the same function as a plain network on the features."""
        self.scores(parameters, np.empty(0, np.intp))
        at = (len(self._table) - 1 + len(self._slots)) * WIDTH
        coefs = []
        intercepts = []
        for n_in, n_out in pairwise(self.sizes):
            layer = parameters[at : (at := at + (n_in + 1) * n_out)].reshape(-1, n_out)
            coefs.append(layer[:-1].astype(float))
            intercepts.append(layer[-1].astype(float))
        first = []
        tables = np.split(self._table[:-1].astype(float), self.inputs.starts[1:-1])
        for each, table, links in zip(
            self._slots, tables, np.split(coefs[0], len(tables)), strict=True
        ):
            weights, constant = each.fold(table)
            first.append(weights @ links)
            intercepts[0] = intercepts[0] + constant @ links
        # Short decimals halve a model's JSON, and keep every sign.
        coefs = [each.round(6) for each in (np.vstack(first), *coefs[1:])]
        return Network(coefs, intercepts, "relu", False)


class Run(NamedTuple):
    """The averaged weights at each checkpoint, and the mean losses there."""

    checkpoints: list[Singles]
    losses: list[float]
    held_out_losses: list[float]


def task_of(target: Target, rows: NDArray[np.intp]) -> Task:
    assert target.offset is not None
    return Task(
        np.ascontiguousarray(target.observed.reshape(target.n_rows, -1), float),
        target.weights / target.weights[rows].mean(),
        target.offset,
        *kernel_loss(target.loss if isinstance(target.loss, Deviance) else None),
    )


def train_lookups(
    slots: Sequence[Slots],
    target: Target,
    hidden: Sequence[int],
    rows: NDArray[np.intp],
    held_out: NDArray[np.intp],
    n_epochs: float,
    min_steps: int,
    seed: int,
) -> Run:
    network = LookupNetwork(slots, target, hidden)
    rng = np.random.default_rng(seed)
    loss = target.loss
    state, held, run = network.first_state(rng), target.take(held_out), Run([], [], [])
    size = min(round(_BATCH_FACTOR * math.sqrt(len(rows))), len(rows))
    n_steps = max(min_steps, round(n_epochs * len(rows) / size))
    task = task_of(target, rows)
    n_masks = (size * network.sizes.sum() + 2**14) * target.has_classes
    masks = (rng.random(n_masks, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
    # The rate falls to 0 over the second half.
    rates = np.minimum(1, 2 * (1 - np.arange(n_steps) / n_steps))
    averaging, order = 1 / (_AVERAGED_SHARE * n_steps), rows[:0]
    with single_threaded_blas():
        for steps in np.array_split(np.arange(n_steps), _N_CHECKPOINTS):
            losses = []
            # Short calls leave room for Ctrl-C.
            for part in np.array_split(steps, len(steps) * size // 2**17 + 1):
                n_more = -((len(order) - len(part) * size) // len(rows))
                order = np.concatenate(
                    [order, *(rng.permutation(rows) for _ in range(n_more))]
                )
                batches, order = np.split(order, [len(part) * size])
                schedule = batches.reshape(-1, size), rates[part], int(part[0])
                losses.append(
                    train(
                        network.inputs,
                        task,
                        *schedule,
                        network.sizes,
                        state,
                        masks,
                        averaging,
                    )
                )
            run.checkpoints.append(state[AVERAGE].copy())
            run.losses.append(float(np.mean(losses)))
            of_rows = loss.pointwise(
                network.scores(state[AVERAGE], held_out), held.observed
            )
            run.held_out_losses.append(
                float(held.weights @ of_rows / (held.weights.sum() or 1))
            )
    return run
