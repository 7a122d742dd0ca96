"""The model whose probabilities the rules copy: a scorecard, or a pruned network."""

from __future__ import annotations

from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.table_settings import Constraints
from skfeatnn._data.training_set import TrainingSet
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.problem import prepare
from skfeatnn._featnn.training import (
    Plan,
    choose_members,
    deal_folds,
    fit_candidates,
    is_clearly_better,
)
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._scorecard.training import fit_scorecard

_HIDDEN_UNITS, _N_FOLDS = 16, 6
# ScorecardClassifier's defaults.
_N_BINS, _MAX_INTERACTIONS = 32, 20


class Teacher(NamedTuple):
    """`columns` are those that it uses. With `steps`, it changes only at those."""

    name: Literal["scorecard", "network"]
    predictor: Predictor
    columns: frozenset[int]
    conjunctions: list[Formula]
    steps: list[Condition]


def fit_teachers(
    data: TrainingSet, constraints: Constraints, rng: np.random.Generator
) -> tuple[Teacher, Member]:
    """Return the teacher, and the network whether or not it was chosen.

    A scorecard owes nothing to the seed, so the network has to beat it clearly.
    """
    schema, _, target = data
    pruned = BackpropClassifier(hidden_layer_sizes=_HIDDEN_UNITS, prune=True)
    is_held_out = deal_folds(target, _N_FOLDS, rng) == 0
    (member,) = choose_members(
        [
            fit_candidates(
                prepare(data, constraints, pruned), is_held_out, None, Plan(), rng
            )
        ]
    )
    inputs = list(compress(member.feature_map.features, member.network.inputs_used_))
    constructed = [f.formula for f in member.constructed if f.formula in inputs]
    network = Teacher(
        "network",
        predictor_of([member], schema, target.loss),
        _columns(inputs),
        constructed,
        [],
    )

    rules = constraints.term_rules(_MAX_INTERACTIONS)
    predictor, _ = fit_scorecard(
        data, np.ones(target.n_classes), _N_BINS, False, rules, Progress()
    )
    rows: list[Any] = list(predictor.feature_map.features)
    terms = [row for row in rows if len(row.columns) > 1]
    scorecard = Teacher(
        "scorecard",
        predictor,
        _columns(rows),
        terms + [f for f in constructed if f.columns <= _columns(rows)],
        [c for row in rows for c in row.conditions],
    )

    _, values, held = (
        data.take(np.flatnonzero(is_held_out)) if is_held_out.any() else data
    )
    losses = [
        held.loss.pointwise(teacher.predictor.scores(values), held.observed)
        for teacher in (scorecard, network)
    ]
    return network if is_clearly_better(
        held.weights * (losses[0] - losses[1])
    ) else scorecard, member


def _columns(features: list[Any]) -> frozenset[int]:
    return frozenset().union(*(feature.columns for feature in features))
