"""The model whose probabilities the rules copy: a scorecard, or a pruned network."""

from __future__ import annotations

from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import listed_codes, merged_codes
from skfeatnn._input.pooling import FEW_LEVELS
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.feature_map import AnyFeature
from skfeatnn._model.predictor import Predictor
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._tables.constraints import Constraints
from skfeatnn._tables.featnn.concepts import search, train_on_features, train_plain
from skfeatnn._tables.featnn.members import Member, predictor_of
from skfeatnn._tables.featnn.problem import Fold, Problem, is_clearly_better
from skfeatnn._tables.scorecard.training import fit_scorecard
from skfeatnn._target.target import Target

_HIDDEN_UNITS, _NETWORK_BINS, _N_FOLDS = 16, 8, 6
# ScorecardClassifier's defaults.
_N_BINS, _MAX_INTERACTIONS = 32, 20
# At two, the network wins by luck in one fit of twenty on the panel's noisy sets.
_STANDARD_ERRORS = 3.0


class Teacher(NamedTuple):
    """`columns` are those that it uses. With `steps`, it changes only at those."""

    name: Literal["scorecard", "network"]
    predictor: Predictor
    columns: frozenset[int]
    conjunctions: list[Formula]
    steps: list[Condition]


def gets_all_right(outputs: Floats, target: Target) -> bool:
    return bool((outputs.argmax(axis=1) == target.y).all())


def fit_teachers(
    data: BinnedTable, constraints: Constraints, rng: np.random.Generator
) -> tuple[Teacher, Member]:
    """Return the teacher, and the network whether or not it was chosen.

    A scorecard owes nothing to the seed, so it teaches unless the network has found
    the concept or is clearly better.
    """
    schema, target = data.schema, data.target
    pruned = BackpropClassifier(hidden_layer_sizes=_HIDDEN_UNITS, prune=True)
    problem = Problem.of(data, constraints, pruned)
    fold = problem.folds(_N_FOLDS, rng)[0]
    member = _pruned_member(problem, fold, rng)
    inputs = list(compress(member.feature_map.features, member.network.inputs_used_))
    constructed = [f for f in member.constructed.formulas() if f in inputs]
    network = Teacher(
        "network",
        predictor_of([member], schema, target.loss),
        _columns(inputs),
        constructed,
        [],
    )

    if gets_all_right(network.predictor.predictions(data.values), target):
        return network, member
    if len(fold.held_out):
        kept, rest = map(data.take, fold)
        values, held = rest.values, rest.target
        theirs, ours = (
            held.loss.pointwise(teacher.predictor.scores(values), held.observed)
            for teacher in (_scorecard(kept, constraints), network)
        )
        if is_clearly_better(held.weights * (theirs - ours), _STANDARD_ERRORS):
            return network, member
    return _scorecard(data, constraints), member


def _pruned_member(problem: Problem, fold: Fold, rng: np.random.Generator) -> Member:
    """Train on the code and the features, or if clearly better on those alone."""
    constructed, data = search(problem, fold, rng), problem.training
    bits: list[AnyFeature] = []
    for code in listed_codes(merged_codes(data, True, _NETWORK_BINS)):
        binned, rare = data.columns[code.column.position], set()
        if code.column.kind == "unordered":
            rare = {
                code.flags[i] for i in binned.commonest_levels(len(binned))[FEW_LEVELS:]
            }
        bits += [bit for bit in code.bits if bit not in rare]
    bits += [
        f
        for f in problem.constraints.initial_features
        if f not in constructed.formulas()
    ]
    full = train_plain(problem, fold, tuple(bits), constructed, rng)
    if not (constructed and len(fold.held_out)):
        return full.member
    alone = train_on_features(problem, fold, constructed, rng)
    return (alone if is_clearly_better(full.losses - alone.losses) else full).member


def _scorecard(data: BinnedTable, constraints: Constraints) -> Teacher:
    rules = constraints.term_rules(_MAX_INTERACTIONS)
    predictor = fit_scorecard(data, _N_BINS, False, rules, Progress())
    rows: list[Any] = list(predictor.feature_map.features)
    terms = [row for row in rows if len(row.columns) > 1]
    steps = [condition for row in rows for condition in row.conditions]
    return Teacher("scorecard", predictor, _columns(rows), terms, steps)


def _columns(features: list[Any]) -> frozenset[int]:
    return frozenset().union(*(feature.columns for feature in features))
