"""The model whose probabilities the rules copy: a scorecard, or a pruned network."""

from __future__ import annotations

from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._tables.featnn.members import Member, predictor_of
from skfeatnn._tables.featnn.problem import prepare
from skfeatnn._tables.featnn.training import (
    Plan,
    choose_members,
    deal_folds,
    fit_candidates,
    is_clearly_better,
)
from skfeatnn._tables.model import Constraints
from skfeatnn._tables.scorecard.training import fit_scorecard
from skfeatnn._target.target import Target

_HIDDEN_UNITS, _N_FOLDS = 16, 6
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
    is_held_out = deal_folds(data, _N_FOLDS, rng) == 0
    (member,) = choose_members(
        [
            fit_candidates(
                prepare(data, constraints, pruned), is_held_out, None, Plan(), rng
            )
        ]
    )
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
    if is_held_out.any():
        kept, rest = (
            data.take(np.flatnonzero(rows)) for rows in (~is_held_out, is_held_out)
        )
        values, held = rest.values, rest.target
        theirs, ours = (
            held.loss.pointwise(teacher.predictor.scores(values), held.observed)
            for teacher in (_scorecard(kept, constraints), network)
        )
        if is_clearly_better(held.weights * (theirs - ours), _STANDARD_ERRORS):
            return network, member
    return _scorecard(data, constraints), member


def _scorecard(data: BinnedTable, constraints: Constraints) -> Teacher:
    rules = constraints.term_rules(_MAX_INTERACTIONS)
    predictor = fit_scorecard(data, _N_BINS, False, rules, Progress())
    rows: list[Any] = list(predictor.feature_map.features)
    terms = [row for row in rows if len(row.columns) > 1]
    steps = [condition for row in rows for condition in row.conditions]
    return Teacher("scorecard", predictor, _columns(rows), terms, steps)


def _columns(features: list[Any]) -> frozenset[int]:
    return frozenset().union(*(feature.columns for feature in features))
