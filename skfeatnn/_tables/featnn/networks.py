"""Training the members' networks, which share one checkpoint."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skfeatnn._base.progress import Progress
from skfeatnn._input.values import Floats
from skfeatnn._model.network import Network
from skfeatnn._network.estimator import Backprop
from skfeatnn._network.fitting import Fit
from skfeatnn._network.learner import count_links
from skfeatnn._network.training import History
from skfeatnn._tables.featnn.effort import Effort
from skfeatnn._tables.featnn.lookups.layout import Slots
from skfeatnn._tables.featnn.lookups.training import LookupNetwork, Run, train_lookups
from skfeatnn._tables.featnn.parts import Part
from skfeatnn._tables.featnn.problem import Fold, Problem
from skfeatnn._target.target import Target
from skfeatnn._threads import map_in_threads

# Past this many rows, a network's epochs fall with the root of the rows.
_MANY_ROWS = 50_000


def train_networks(
    problem: Problem,
    inputs: list[list[Slots]],
    starts: list[Target],
    folds: list[Fold],
    effort: Effort,
    n_jobs: int | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Part:
    """Train a network for each member, and keep the checkpoint that is best for all."""
    settings, target = problem.network._settings(), problem.table.target
    hidden = settings.layer_sizes(
        sum(len(each.features) for each in inputs[0]), target
    )[1:-1]
    n_epochs = effort.n_epochs * min(1, _MANY_ROWS / target.n_rows) ** 0.5
    tasks = (
        delayed(train_lookups)(
            slots, start, hidden, *fold, n_epochs, effort.min_steps, seed
        )
        for slots, start, fold, seed in zip(
            inputs, starts, folds, rng.integers(2**31, size=len(folds)), strict=True
        )
    )
    trained = []
    for found in _as_they_finish(tasks, n_jobs):
        trained.append(found)
        if progress.end():
            break
        if len(trained) < len(folds):
            progress.begin()
    totals = np.sum([each.held_out_losses for each in trained], axis=0)
    best = len(totals) - 1 - int(totals[::-1].argmin())

    def at_best(found: Run, slots: list[Slots], start: Target) -> tuple[Floats, Any]:
        network = LookupNetwork(slots, start, hidden)
        parameters = found.checkpoints[best]
        history = History(found.losses, found.held_out_losses if totals.any() else [])
        scores = network.scores(parameters, np.arange(start.n_rows))
        return scores, partial(_estimator, problem, network.folded(parameters), history)

    scores, models = zip(
        *map_in_threads(n_jobs, at_best, trained, inputs, starts), strict=True
    )
    return Part(list(scores), models)


def _estimator(
    problem: Problem, network: Network, history: History, weight: float
) -> Backprop:
    fit = Fit(network.rescaled(weight, 0), None, history, count_links(network.sizes))
    return clone(problem.network)._keep(fit, problem.table.target)


def _as_they_finish(tasks: Iterable[Any], n_jobs: int | None) -> Iterator[Any]:
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:
        # The multiprocessing, Ray and Spark backends return all the results at once.
        parallel = Parallel(n_jobs)
    return parallel(tasks)
