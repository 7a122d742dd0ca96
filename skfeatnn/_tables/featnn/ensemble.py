"""Training the members, each on its own fold, through joblib."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.report import FeatureList
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.conditions import state_test
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.featnn.findings import with_findings
from skfeatnn._tables.featnn.importance import importances_of, loss_when_shuffled
from skfeatnn._tables.featnn.members import Member, Terms, predictor_of
from skfeatnn._tables.featnn.planning import plan_members
from skfeatnn._tables.featnn.problem import Additive, Problem, fit_additive
from skfeatnn._tables.featnn.training import (
    Candidates,
    Plan,
    choose_members,
    deal_folds,
    fit_candidates,
)
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.training_set import TrainingSet

# Each member holds out a fifth of the rows at most.
_MIN_FOLDS = 5
# The least and the most rows that each member measures importances on.
_IMPORTANCE_ROWS = 300, 3000
_SHORTFALL_ROWS = 300


def fit_members(
    problem: Problem,
    n_members: int,
    n_jobs: int | None,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[list[Member], NDArray[np.float64]]:
    """Return the members, and each column's share of their importance."""
    target = problem.data.target
    folds = np.full(target.n_rows, -1)
    if problem.validation is None:
        folds = deal_folds(problem.data, max(n_members, _MIN_FOLDS), rng)
    # With fewer groups than members, the members take the folds in turn.
    held_out = [folds == index % max(folds.max() + 1, 1) for index in range(n_members)]
    progress.begin()
    with single_threaded_blas():
        additives, may_pay = fit_additive(problem, held_out, rng)
    plans = [Plan(FeatureList(), tries_features_alone=False)] * n_members
    if may_pay:
        plans = plan_members(problem, held_out, additives[0], rng)
    seeds = rng.integers(2**31, size=n_members).tolist()
    tasks = (
        delayed(_fit_candidates)(problem, *arguments)
        for arguments in zip(held_out, additives, plans, seeds, strict=True)
    )
    candidates = []
    for finished in _as_they_finish(tasks, n_jobs):
        candidates.append(finished)
        if progress.end():
            break
        if len(candidates) < n_members:
            progress.begin()

    members, rises = [], np.zeros((2, len(problem.data.schema.columns)))
    for member, is_held_out, additive in zip(
        choose_members(candidates), held_out, additives, strict=False
    ):
        held = problem.validation
        if is_held_out.any():
            held = problem.data.take(np.flatnonzero(is_held_out))
        sample = _sample_of(held or problem.data, target.n_rows, rng)
        members.append(with_findings(member, additive.terms, held, sample))
        predictor = predictor_of([member], sample.schema, target.loss)
        found = loss_when_shuffled(
            predictor, sample.values, sample.target.reweighted(), rng
        )
        # Members that are judged on the same rows add no evidence to each other's.
        rises += found * [[1], [1 if is_held_out.any() else len(candidates)]]
    return _calibrated(members, problem), importances_of(*rises)


def _sample_of(data: TrainingSet, n_rows: int, rng: np.random.Generator) -> TrainingSet:
    """Draw rows that keep any rare class whole, and weigh them to stand for all."""
    size = int(np.clip(n_rows // 40, *_IMPORTANCE_ROWS))
    sample = data.sample(size, rng)
    factors = data.target.class_totals / sample.target.class_totals.clip(1e-300)
    return replace(sample, target=sample.target.reweighted(factors))


def _calibrated(members: list[Member], problem: Problem) -> list[Member]:
    """Bring unseen states to the average, and the predictions' total to that of y."""
    data = problem.data
    schema, values, target = data.schema, data.values, data.target
    loss = target.loss
    networks = predictor_of([replace(m, additive=None) for m in members], schema, loss)
    tests, shifts = [], []
    with single_threaded_blas():
        for column, state, shift in shortfalls(networks, data, _SHORTFALL_ROWS):
            tests.append(state_test(column, state))
            shifts.append(shift)
    zeros = np.zeros(loss.n_scores)
    states = Terms(
        FeatureMap(tuple(tests)), np.reshape(shifts, (-1, len(zeros))), zeros
    )
    members = [replace(m, additive=states.plus(m.additive)) for m in members]
    scores = predictor_of(members, schema, loss).scores(values)
    weights = target.reweighted().weights
    shift = balancing_shift(loss, scores, target.observed, weights)
    constant = Terms(FeatureMap(()), states.weights[:0], shift)
    return [replace(m, additive=constant.plus(m.additive)) for m in members]


def _as_they_finish(tasks: Iterable[Any], n_jobs: int | None) -> Iterator[Any]:
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:
        # The multiprocessing, Ray and Spark backends return all the results at once.
        parallel = Parallel(n_jobs)
    return parallel(tasks)


def _fit_candidates(
    problem: Problem,
    is_held_out: NDArray[np.bool_],
    additive: Additive,
    plan: Plan,
    seed: int,
) -> Candidates:
    return fit_candidates(
        problem, is_held_out, additive, plan, np.random.default_rng(seed)
    )
