"""Growing the members' trees, which stop together."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from skfeatnn._model.forest import Trees
from skfeatnn._tables.featnn.effort import Effort
from skfeatnn._tables.featnn.parts import Part
from skfeatnn._tables.featnn.problem import Fold, Problem, losses_of
from skfeatnn._target.target import Target
from skfeatnn._threads import map_in_threads
from skfeatnn._trees.boosting import Booster
from skfeatnn._trees.views import plain_views, views_by_mean

# The trees' step on 3,000 rows, the power of the rows that it grows by, and its limits.
_STEP, _STEP_POWER, _STEPS = 0.08, 0.3, (0.056, 0.2)
# Trees are judged this many at a time. They stop after some rounds with no gain, or
# when half of them have brought none.
_ROUND, _PATIENCE, _MAX_TREES, _UNJUDGED_TREES = 10, 3, 2000, 100
# The share of the loss by which a round must lower it. A log loss counts as the second
# number at least, since on clean classes it falls for ever.
_LEAST_GAIN, _LEAST_LOG_LOSS = 1e-4, 0.5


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
    table = problem.table
    barriers = problem.constraints.barriers
    signs = problem.constraints.signs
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
