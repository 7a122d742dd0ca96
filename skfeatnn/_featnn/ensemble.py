"""Training the members, each on its own fold, through joblib."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed

from skfeatnn._base.progress import Progress
from skfeatnn._featnn.importance import loss_when_shuffled
from skfeatnn._featnn.members import Member
from skfeatnn._featnn.training import Problem, deal_folds, fit_member

# Each member holds out a fifth of the rows at most.
_MIN_FOLDS = 5
# Rows that each member measures importances on. The members' sum evens out the noise.
_IMPORTANCE_ROWS = 500


def fit_members(
    problem: Problem,
    n_members: int,
    n_jobs: int | None,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[list[Member], NDArray[np.float64]]:
    """Return the members, and each column's share of their importance."""
    folds = deal_folds(problem.target, max(n_members, _MIN_FOLDS), rng)
    tasks = (
        delayed(_fit_and_probe)(problem, folds == fold, int(seed))
        for fold, seed in enumerate(rng.integers(2**31, size=n_members))
    )
    members, rises = [], np.zeros(len(problem.schema.columns))
    progress.begin()
    for member, rise in _as_they_finish(tasks, n_jobs):
        members.append(member)
        rises += rise
        if progress.end():
            break
        if len(members) < n_members:
            progress.begin()
    return members, rises.clip(0) / (rises.clip(0).sum() or 1)


def _as_they_finish(tasks: Iterable[Any], n_jobs: int | None) -> Iterator[Any]:
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:
        # The multiprocessing, Ray and Spark backends return all the results at once.
        parallel = Parallel(n_jobs)
    return parallel(tasks)


def _fit_and_probe(
    problem: Problem, is_held_out: NDArray[np.bool_], seed: int
) -> tuple[Member, NDArray[np.float64]]:
    rng = np.random.default_rng(seed)
    member, _ = fit_member(problem, is_held_out, rng)
    probed = np.flatnonzero(is_held_out if is_held_out.any() else ~is_held_out)
    probed = np.sort(rng.permutation(probed)[:_IMPORTANCE_ROWS])
    target = problem.target.with_class_weight(problem.class_weight).take(probed)
    return member, loss_when_shuffled(member, problem.values.take(probed), target, rng)
