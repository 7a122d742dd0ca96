"""Removing a trained network's weak links while its validation loss holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skfeatnn._algorithms.network.backprop import IS_LIVE, PARAMETERS, SLOPE
from skfeatnn._algorithms.network.inputs import Rows
from skfeatnn._algorithms.network.layers import Floats
from skfeatnn._algorithms.network.model import Network, layer_outputs
from skfeatnn._algorithms.network.training import History, Schedule, train

_SHARE_REMOVED = 0.25
_ROUNDS_PAST_THE_LIMIT = 2
_SAMPLE_ROWS = 2000
# How much the validation loss, and the training loss, may rise.
_TOLERANCE, _FIT_TOLERANCE = 0.005, 0.15
_LASSO = 0.1


def train_and_prune(
    network: Network,
    rows: Rows,
    validation: Rows | None,
    schedule: Schedule,
    rng: np.random.Generator,
    after_epoch: Callable[[], bool],
) -> History:
    """Train with a lasso penalty, then cut and retrain. Keep the sparsest that holds.

    Without validation rows, the loss on the training rows has to hold.
    """
    schedule = replace(schedule, lasso=_LASSO / np.sqrt(max(rows.total_weight, 100)))
    history = train(network, rows, validation, schedule, rng, after_epoch)
    judge = validation or rows
    best_loss = network.evaluate(judge)[0]
    first_fit = network.evaluate(rows)[0]
    kept = network.state.copy()
    retraining = replace(schedule, max_epochs=min(schedule.max_epochs, 100))
    n_failures = 0
    while n_failures <= _ROUNDS_PAST_THE_LIMIT and _cut_weakest(network, rows):
        more = train(network, rows, validation, retraining, rng, after_epoch)
        history.losses += more.losses
        history.validation_losses += more.validation_losses
        loss = network.evaluate(judge)[0]
        best_loss = min(best_loss, loss)
        n_failures += 1
        # A rare pattern may have no validation rows, so the training loss gets a say.
        still_fits = (
            network.evaluate(rows)[0] <= first_fit * (1 + _FIT_TOLERANCE) + 0.01
        )
        if still_fits and loss <= best_loss * (1 + _TOLERANCE) + 0.001:
            kept, n_failures = network.state.copy(), 0
    network.state = kept
    return history


def _cut_weakest(network: Network, rows: Rows) -> bool:
    """Cut a share of the links, and any left useless. Say whether a path remains."""
    spread = np.linspace(0, rows.n_rows - 1, min(rows.n_rows, _SAMPLE_ROWS)).astype(int)
    sample = np.vstack(
        [X[visit] for X, *_, visit in rows.blocks(spread, 1, len(spread))]
    )
    links, biases = network.links(), network.biases()
    outputs = layer_outputs(sample, links, biases, network.activation)
    has_biases = bool(network.state[IS_LIVE, -1])
    # A bias can take over a link's mean effect, leaving only its variation to lose.
    means = [out.mean(axis=0) * has_biases for out in outputs[:-1]]
    sizes = [
        np.sqrt(((o - m) ** 2).mean(0)) for o, m in zip(outputs, means, strict=False)
    ]

    influence = np.ones(network.sizes[-1])
    for layer in reversed(range(len(links))):
        effects = np.abs(links[layer]) * influence
        network.links(SLOPE)[layer][...] = effects * sizes[layer][:, None]
        influence = np.sqrt((effects**2).sum(axis=1))
    is_live = network.state[IS_LIVE, : network.n_links]
    live = np.flatnonzero(is_live)
    weakest_first = live[np.argsort(network.state[SLOPE, live], kind="stable")]
    is_live[weakest_first[: int(np.ceil(_SHARE_REMOVED * len(live)))]] = 0

    masks = network.links(IS_LIVE)
    _cut_dead_units(masks)
    for weights, bias, mask, mean in zip(links, biases, masks, means, strict=True):
        bias += mean @ (weights * (1 - mask))
    network.state[PARAMETERS] *= network.state[IS_LIVE]
    return bool(masks[-1].any())


def _cut_dead_units(masks: list[Floats]) -> None:
    """Cut the links of each hidden unit that has no input, or no output."""
    for layer in range(1, len(masks)):
        masks[layer][~masks[layer - 1].any(axis=0)] = 0
    for layer in reversed(range(1, len(masks))):
        masks[layer - 1][:, ~masks[layer].any(axis=1)] = 0
