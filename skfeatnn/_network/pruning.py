"""Removing a trained network's weak links while its validation loss holds."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._model.network import Network
from skfeatnn._network.backprop import GRADIENT, IS_LIVE, PARAMETERS
from skfeatnn._network.batches import Batches
from skfeatnn._network.learner import Learner
from skfeatnn._network.products import Array
from skfeatnn._network.training import History, Schedule, train

# These were tuned on the 25-3-2 networks of the `german` benchmark.
_SHARE_REMOVED = 0.25
# Rounds that may fail in a row, as retraining a sparser network often recovers.
_ROUNDS_PAST_THE_LIMIT = 2
# The shares by which the validation loss, and the training loss, may rise.
_TOLERANCE, _FIT_TOLERANCE = 0.005, 0.15
# The L1 penalty, times the root of the number of rows, as the lasso's theory scales it.
_LASSO = 0.1
# Enough rows to measure each unit's spread to about 2%.
_SAMPLE_ROWS = 2000


def train_and_prune(
    learner: Learner,
    rows: Batches,
    validation: Batches | None,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
) -> History:
    """Train with a lasso penalty, then cut and retrain. Keep the sparsest that holds.

    Without validation rows, the loss on the training rows has to hold.
    """
    schedule = replace(schedule, lasso=_LASSO / np.sqrt(max(rows.n_rows, 100)))
    history = train(learner, rows, validation, schedule, rng, progress)
    judge = validation or rows
    best_loss = learner.evaluate(judge)[0]
    first_fit = learner.evaluate(rows)[0]
    kept = learner.state.copy()
    retraining = replace(schedule, max_epochs=min(schedule.max_epochs, 100))
    n_failures = 0
    while n_failures <= _ROUNDS_PAST_THE_LIMIT and not progress.is_stopped:
        if not _cut_weakest(learner, rows):
            break
        more = train(learner, rows, validation, retraining, rng, progress)
        history.losses += more.losses
        history.validation_losses += more.validation_losses
        history.validation_scores += more.validation_scores
        history.pace.n_rows_seen += more.pace.n_rows_seen
        loss = learner.evaluate(judge)[0]
        best_loss = min(best_loss, loss)
        n_failures += 1
        # A rare pattern may have no validation rows, so the training loss must hold
        # too.
        still_fits = (
            learner.evaluate(rows)[0] <= first_fit * (1 + _FIT_TOLERANCE) + 0.01
        )
        if still_fits and loss <= best_loss * (1 + _TOLERANCE) + 0.001:
            kept, n_failures = learner.state.copy(), 0
    learner.state = kept
    return history


def _cut_weakest(learner: Learner, rows: Batches) -> bool:
    """Cut a share of the links, and any left useless. Say whether a path remains."""
    spread = np.linspace(0, rows.n_rows - 1, min(rows.n_rows, _SAMPLE_ROWS)).astype(int)
    sample = np.vstack(
        [X[visit] for X, *_, visit in rows.blocks(spread, 1, len(spread))]
    )
    links, biases = learner.links(), learner.biases()
    network = Network(links, biases, learner.activation, learner.is_squared)
    outputs = [sample, *network.layer_outputs(sample @ links[0])]
    has_biases = bool(learner.state[IS_LIVE, -1])
    # A bias can take over a link's mean effect, leaving only its variation to lose.
    means = [out.mean(axis=0) * has_biases for out in outputs[:-1]]
    sizes = [
        np.sqrt(((o - m) ** 2).mean(0)) for o, m in zip(outputs, means, strict=False)
    ]

    influence = np.ones(learner.sizes[-1])
    for layer in reversed(range(len(links))):
        effects = np.abs(links[layer]) * influence
        learner.links(GRADIENT)[layer][...] = effects * sizes[layer][:, None]
        influence = np.sqrt((effects**2).sum(axis=1))
    is_live = learner.state[IS_LIVE, : learner.n_links]
    live = np.flatnonzero(is_live)
    weakest_first = live[np.argsort(learner.state[GRADIENT, live], kind="stable")]
    is_live[weakest_first[: int(np.ceil(_SHARE_REMOVED * len(live)))]] = 0

    masks = learner.links(IS_LIVE)
    _cut_dead_units(masks)
    for weights, bias, mask, mean in zip(links, biases, masks, means, strict=True):
        bias += mean @ (weights * (1 - mask))
    learner.state[PARAMETERS] *= learner.state[IS_LIVE]
    return bool(masks[-1].any())


def _cut_dead_units(masks: list[Array]) -> None:
    """Cut the links of each hidden unit that has no input, or no output."""
    for layer in range(1, len(masks)):
        masks[layer][~masks[layer - 1].any(axis=0)] = 0
    for layer in reversed(range(1, len(masks))):
        masks[layer - 1][:, ~masks[layer].any(axis=1)] = 0
