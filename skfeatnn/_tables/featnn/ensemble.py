"""Training an ensemble: its additive models, trees and networks, and their blend."""

from __future__ import annotations

from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.report import FeatureList
from skfeatnn._features.coding import listed_codes, merged_codes
from skfeatnn._features.thermometer import Code
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import state_test
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.featnn.additive import (
    MAX_NETWORK_COLUMNS,
    Additives,
    fit_additives,
)
from skfeatnn._tables.featnn.blending import blend_weights
from skfeatnn._tables.featnn.concepts import Trained, search, train_on_features
from skfeatnn._tables.featnn.conjunctions import Conjunction, strongest_conjunctions
from skfeatnn._tables.featnn.effort import Effort
from skfeatnn._tables.featnn.importance import judged
from skfeatnn._tables.featnn.lookups.layout import column_slots, feature_slots
from skfeatnn._tables.featnn.members import Member, Terms, predictor_of
from skfeatnn._tables.featnn.networks import train_networks
from skfeatnn._tables.featnn.parts import start_share, starts_of
from skfeatnn._tables.featnn.problem import Fold, Problem, is_clearly_better, losses_of
from skfeatnn._tables.featnn.trees import boost
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift

# The bins of a column for the additive model and the networks.
_N_BINS = 32
# A long concept hides from trees if every column has no more bits than this, and a
# parity if the additive model leaves this share of the loss.
_FEW_VALUES, _FLAT = 8, 0.97
# A concept is crisp if its features alone leave under this share of the additive
# model's loss. On the panel's real tables they leave more.
_CRISP_SHARE = 0.9
_SHORTFALL_ROWS = 300


class Settings(NamedTuple):
    effort: Effort
    interpolate: bool
    construct: bool
    n_jobs: int | None


class Ensemble(NamedTuple):
    """The members, each column's importance, what the trees found, and the scores."""

    members: list[Member]
    importances: Floats
    conjunctions: list[Conjunction]
    scores: Floats


def fit_ensemble(
    problem: Problem, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Ensemble:
    table, target = problem.table, problem.table.target
    folds = problem.folds(settings.effort.n_members, rng)
    progress.begin()
    codes = listed_codes(
        merged_codes(table, settings.interpolate, _N_BINS, tails=True, jumps=True)
    )
    additives = fit_additives(problem, codes, folds, settings.n_jobs, rng)
    alone = []
    if settings.construct and _may_hide_a_concept(problem, codes, additives):
        alone = _members_of_a_concept(problem, folds, additives, rng)
    constructed = [each.member.constructed for each in alone] or [FeatureList()] * len(
        folds
    )
    members, scores = _blended(
        problem, codes, folds, additives, constructed, settings, rng, progress
    )
    folds = folds[: len(members)]

    gains = [
        losses_of(s[f.held_out], target.take(f.held_out)) - theirs.losses
        for s, f, theirs in zip(scores, folds, alone, strict=False)
    ]
    conjunctions = []
    if sum(map(len, gains)) and is_clearly_better(np.concatenate(gains)):
        members = [each.member for each in alone[: len(members)]]
        scores = [predictor_of(members, table.schema, target.loss).scores(table.values)]
    elif not alone:
        conjunctions = strongest_conjunctions(
            problem, members, folds, additives.scores, scores
        )
    # With the user's own rows to stop on, every search would read the same rows.
    members = [
        replace(m, has_searched=i == 0 or folds[i] is not folds[0])
        for i, m in enumerate(members)
    ]
    members, importances = judged(
        problem, members, folds, additives.terms, settings.n_jobs, rng
    )
    members, of_training = _balanced(problem, members, scores, folds)
    return Ensemble(members, importances, conjunctions, of_training)


def _may_hide_a_concept(
    problem: Problem, codes: list[Code], additives: Additives
) -> bool:
    target = problem.table.target
    if target.offset is not None:
        return False
    flat, fitted = (
        losses_of(s, target).sum() for s in (target.null_scores(), additives.scores[0])
    )
    is_discrete = all(len(code.bits) <= _FEW_VALUES for code in codes)
    return is_discrete or fitted > _FLAT * flat or len(codes) > MAX_NETWORK_COLUMNS


def _members_of_a_concept(
    problem: Problem, folds: list[Fold], additives: Additives, rng: np.random.Generator
) -> list[Trained]:
    """Return networks on constructed features, if the first shows a crisp concept."""
    found: list[Trained] = []
    for fold in folds:
        is_new = not found or fold is not folds[0]
        features = search(problem, fold, rng) if is_new else found[0].member.constructed
        if not features:
            return []
        found.append(train_on_features(problem, fold, features, rng))
        if len(found) == 1 and len(held := fold.held_out):
            plain = losses_of(
                additives.scores[0][held], problem.table.target.take(held)
            )
            if found[0].losses.sum() >= _CRISP_SHARE * plain.sum():
                return []
    return found


def _blended(
    problem: Problem,
    codes: list[Code],
    folds: list[Fold],
    additives: Additives,
    constructed: list[FeatureList],
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[list[Member], list[Floats]]:
    """Return members of all three parts, and their scores on every row."""
    table, signs = problem.table, problem.constraints.signs
    initial = problem.constraints.initial_features
    target, effort, n_jobs = table.target, settings.effort, settings.n_jobs
    read = {c.column.position: c for each in additives.strongest for c in each}
    positions = [[c.column.position for c in each] for each in additives.strongest]
    share = start_share(problem, len(positions[0]) < MAX_NETWORK_COLUMNS)
    starts, trees = starts_of(problem, additives, share), None
    if settings.construct:
        trees = boost(problem, positions, starts, folds, effort, n_jobs, rng)

    is_training = np.arange(target.n_rows) < problem.training.target.n_rows
    weights = target.weights * is_training
    slots = {
        p: column_slots(table, c, weights, signs.get(p, 0)) for p, c in read.items()
    }
    inputs = []
    for features, of_member in zip(constructed, positions, strict=True):
        given = [f for f in initial if f not in features.formulas()]
        # A network needs some input, even where every column is constant.
        formulas = (*(given if read else codes[0].first), *features.formulas())
        inputs.append(
            [slots[p] for p in of_member]
            + [feature_slots(f, table.values, weights, signs) for f in formulas]
        )
    networks = train_networks(
        problem, inputs, starts, folds, effort, n_jobs, rng, progress
    )

    n_members = len(networks.scores)
    parts = [additives.scores, networks.scores, *([trees.scores] if trees else [])]
    shares = blend_weights(parts, folds[:n_members], target)
    # The other parts started from some of the additive model.
    of_additive = shares[0] + (1 - shares[0]) * share
    constant = target.constant()
    members = []
    for index in range(n_members):
        terms = additives.terms[index]
        intercept = of_additive * terms.intercept + (1 - of_additive) * constant
        members.append(
            Member(
                networks.models[index](shares[1]),
                constructed[index],
                table.schema,
                FeatureMap(tuple(f for each in inputs[index] for f in each.features)),
                Terms(terms.feature_map, of_additive * terms.weights, intercept),
                trees=trees.models[index](shares[2]) if trees else None,
            )
        )
    scores = [
        np.tensordot(shares, [part[i] for part in parts], 1) for i in range(n_members)
    ]
    return members, scores


def _balanced(
    problem: Problem, members: list[Member], scores: list[Floats], folds: list[Fold]
) -> tuple[list[Member], Floats]:
    """Bring unseen states to the average, and the predictions' total to that of y.

    Return the members, and the training rows' scores without any offset.
    """
    data, loss = problem.training, problem.training.target.loss
    rest = predictor_of([replace(m, additive=None) for m in members], data.schema, loss)
    found = list(shortfalls(rest, data, _SHORTFALL_ROWS))
    tests = FeatureMap(tuple(state_test(column, state) for column, state, _ in found))
    shifts = np.reshape([shift for *_, shift in found], (-1, loss.n_scores))
    states = Terms(tests, shifts, np.zeros(loss.n_scores))
    target = data.target.reweighted()
    mean = np.mean(scores, axis=0)[: target.n_rows] + states.scores(data.values)
    judged_on, of_judged = target, mean
    if target.is_quantile and len(folds[0].held_out):
        # A quantile hugs its training rows, so only other rows show what it covers.
        judged_on = problem.table.target.take(
            np.concatenate([f.held_out for f in folds])
        )
        of_judged = np.vstack([s[f.held_out] for s, f in zip(cycle(scores), folds)])
    shift = balancing_shift(
        loss, of_judged, judged_on.observed, judged_on.total_weights
    )
    states, mean = replace(states, intercept=shift), mean + shift
    members = [replace(m, additive=states.plus(m.additive)) for m in members]
    return members, mean if target.offset is None else mean - target.offset
