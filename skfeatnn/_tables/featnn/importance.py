"""What each original column is worth to a model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.featnn.findings import with_findings
from skfeatnn._tables.featnn.members import Member, Terms, predictor_of
from skfeatnn._tables.featnn.problem import Fold, Problem
from skfeatnn._tables.what_if import WhatIf
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet
from skfeatnn._threads import map_in_threads

# The chance that any column of noise gets an importance.
_SIGNIFICANCE = 0.05
# The least and the most rows that each member measures importances on.
_IMPORTANCE_ROWS = 300, 3000


def judged(
    problem: Problem,
    members: list[Member],
    folds: list[Fold],
    additives: list[Terms],
    n_jobs: int | None,
    rng: np.random.Generator,
) -> tuple[list[Member], Floats]:
    """Measure the members' features, and the columns, on the held-out rows."""
    table = problem.table
    judging = np.concatenate(
        [f.held_out if len(f.held_out) else f.training for f in folds]
    )
    n_passes = len(judging) / len(np.unique(judging))

    def judge(
        member: Member, fold: Fold, additive: Terms, rng: np.random.Generator
    ) -> tuple[Member, Floats]:
        held = table.take(fold.held_out) if len(fold.held_out) else None
        sample = _sample_of(held or table, table.target.n_rows, rng)
        predictor = predictor_of([member], table.schema, table.target.loss)
        found = loss_when_shuffled(predictor, sample.values, sample.target, rng)
        return with_findings(member, additive, held, sample), found

    found = map_in_threads(
        n_jobs, judge, members, folds, additives, rng.spawn(len(members))
    )
    rises, variances = np.sum([each for _, each in found], axis=0)
    # Members that are judged on the same rows add no evidence to each other's.
    return [member for member, _ in found], importances_of(rises, n_passes * variances)


def _sample_of(data: TrainingSet, n_rows: int, rng: np.random.Generator) -> TrainingSet:
    """Draw rows that keep any rare class whole, and weigh them to stand for all."""
    size = int(np.clip(n_rows // 40, *_IMPORTANCE_ROWS))
    sample = data.sample(size, rng)
    factors = data.target.class_totals / sample.target.class_totals.clip(1e-300)
    return replace(sample, target=sample.target.reweighted(factors))


def loss_when_shuffled(
    predictor: Predictor, values: Values, target: Target, rng: np.random.Generator
) -> Floats:
    """Shuffle the inputs that read each column, and see how far the loss rises.

    Return the total rise and its variance, of shape (2, n_columns).
    """
    observed, shuffled = target.observed, rng.permutation(values.n_rows)
    groups = np.arange(target.n_rows) if target.groups is None else target.groups
    rises = np.zeros((2, len(predictor.schema.columns)))
    with single_threaded_blas():
        what_if = WhatIf(predictor, values)
        before = target.loss.pointwise(target.with_offset(what_if.scores), observed)
        for position in predictor.positions:
            scores = target.with_offset(what_if.with_shuffled(position, shuffled))
            rise = target.weights * (target.loss.pointwise(scores, observed) - before)
            by_group = np.bincount(groups, rise - rise.mean())
            rises[:, position] = rise.sum(), by_group @ by_group
    return rises


def importances_of(rises: Floats, variances: Floats) -> Floats:
    """Return shares of the rises, each shrunk to 0 as it comes down to chance."""
    chance = ndtri(_SIGNIFICANCE / len(rises)) ** 2 * variances
    is_real = rises > np.sqrt(chance)
    rises = is_real * (rises - chance / np.where(is_real, rises, 1)) + 0.0
    return rises / (rises.sum() or 1)
