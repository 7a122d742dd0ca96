"""The members' trees and networks, each trained on top of its additive model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skfeatnn._base.progress import Progress
from skfeatnn._input.values import Floats
from skfeatnn._model.forest import Trees
from skfeatnn._model.network import Network
from skfeatnn._network.estimator import Backprop
from skfeatnn._network.fitting import Fit
from skfeatnn._network.learner import count_links
from skfeatnn._network.training import History
from skfeatnn._tables.featnn.additive import Additives
from skfeatnn._tables.featnn.effort import Effort
from skfeatnn._tables.featnn.lookups.layout import Slots
from skfeatnn._tables.featnn.lookups.training import LookupNetwork, Run, train_lookups
from skfeatnn._tables.featnn.problem import Fold, Problem, losses_of
from skfeatnn._target.target import Target
from skfeatnn._threads import map_in_threads
from skfeatnn._trees.boosting import Booster
from skfeatnn._trees.views import plain_views, views_by_mean

# Each part starts from this share of the additive model's score.
_START_SHARE = 0.5
# The trees' step on 3,000 rows, the power of the rows that it grows by, and its limits.
_STEP, _STEP_POWER, _STEPS = 0.08, 0.3, (0.056, 0.2)
# Trees are judged this many at a time. They stop after some rounds with no gain, or
# when half of them have brought none.
_ROUND, _PATIENCE, _MAX_TREES, _UNJUDGED_TREES = 10, 3, 2000, 100
# The share of the loss by which a round must lower it. A log loss counts as the second
# number at least, since on clean classes it falls for ever.
_LEAST_GAIN, _LEAST_LOG_LOSS = 1e-4, 0.5
# Past this many rows, a network's epochs fall with the root of the rows.
_MANY_ROWS = 50_000


class Part(NamedTuple):
    """Each member's score on every row, and how to make its model at some weight."""

    scores: list[Floats]
    models: Sequence[Callable[[float], Any]]


def start_share(problem: Problem, reads_all: bool) -> float:
    """Return less than 1 only where the parts can learn the rest for themselves.

    They cannot for columns that they do not read, and held-out groups stop them before
    they have learned the effects within groups.
    """
    return _START_SHARE if reads_all and problem.table.target.groups is None else 1.0


def starts_of(problem: Problem, additives: Additives, share: float) -> list[Target]:
    """Return each member's target, with the offset that its parts start from."""
    target = problem.table.target
    flat = target.null_scores()
    return [
        replace(target, offset=share * scores + (1 - share) * flat)
        for scores in additives.scores
    ]


def boost(
    problem: Problem,
    positions: list[list[int]],
    starts: list[Target],
    folds: list[Fold],
    effort: Effort,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> Part | None:
    """Grow all the members' trees, and stop them together on the held-out rows."""
    table, barriers, signs = (
        problem.table,
        problem.constraints.barriers,
        problem.constraints.signs,
    )
    every = sorted(set().union(*positions))
    views = map_in_threads(n_jobs, lambda p: list(plain_views(table, p)), every)
    plain = dict(zip(every, views, strict=True))
    n_cases = problem.training.target.evidence.sum()
    step = (
        np.clip(_STEP * (n_cases / 3000) ** _STEP_POWER, *_STEPS) * effort.step_factor
    )

    def booster(
        read: list[int], start: Target, fold: Fold, rng: np.random.Generator
    ) -> Booster | None:
        weights = np.zeros(start.n_rows)
        weights[fold.training] = start.likelihood_weights()[fold.training]
        viewed = [each for p in read for each in plain[p]]
        viewed += [v for p in read for v in views_by_mean(table, p, weights, rng)]
        return (
            Booster(viewed, start, weights, step, signs, barriers, rng)
            if viewed
            else None
        )

    def loss_after_a_round(booster: Booster, fold: Fold, held: Target) -> float:
        booster.grow(_ROUND)
        return losses_of(booster.scores[fold.held_out], held).sum()

    made = map_in_threads(
        n_jobs, booster, positions, starts, folds, rng.spawn(len(folds))
    )
    if len(boosters := list(filter(None, made))) < len(folds):
        return None
    held = [table.target.take(fold.held_out) for fold in folds]
    is_judged = any(target.n_rows for target in held)
    floor = _LEAST_LOG_LOSS * sum(t.weights.sum() for t in held if t.has_classes)
    least, n_best = np.inf, 0
    n_most = _MAX_TREES if is_judged else _UNJUDGED_TREES
    for n_trees in range(_ROUND, n_most + 1, _ROUND):
        loss = sum(map_in_threads(n_jobs, loss_after_a_round, boosters, folds, held))
        if loss + _LEAST_GAIN * max(loss, floor) < least or not is_judged:
            least, n_best = loss, n_trees
        elif n_trees >= n_best + min(_PATIENCE * _ROUND, n_best):
            break
    # The trees past the best round stay: an average overfits later than its members.
    return Part(
        [each.scores for each in boosters],
        [partial(_weighted, each.trees()) for each in boosters],
    )


def _weighted(trees: Trees, weight: float) -> Trees:
    return replace(trees, unit=trees.unit * weight)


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
        network, parameters = (
            LookupNetwork(slots, start, hidden),
            found.checkpoints[best],
        )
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
