"""Training a pruned network, and distilling it into rules."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.construction import Recipe
from skfeatnn._data.folds import held_out_rows
from skfeatnn._data.schema import Schema
from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.training import deal_folds, fit_member, prepare
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.rules import RuleHead
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._rules.distillation import calibrate, distil
from skfeatnn._rules.probes import probe_rows

# Pruning retrains many times, and a few rules gain nothing from more rows than this.
_MAX_NETWORK_ROWS = 200_000
_HIDDEN_UNITS, _N_FOLDS = 16, 6


class Distilled(NamedTuple):
    rules: Predictor
    teacher: Predictor
    member: Member


def fit_rules(
    schema: Schema,
    values: Values,
    target: Target,
    class_weight: Any,
    recipe: Recipe,
    max_rules: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Distilled:
    network = BackpropClassifier(hidden_layer_sizes=_HIDDEN_UNITS, prune=True)
    problem = prepare(schema, values, target, class_weight, True, recipe, network)
    if target.n_rows > _MAX_NETWORK_ROWS:
        spare = 1 - _MAX_NETWORK_ROWS / target.n_rows
        rows = np.flatnonzero(~held_out_rows(target.y, spare, rng))
        problem = replace(
            problem, values=problem.values.take(rows), target=target.take(rows)
        )
    progress.begin()
    member, found = fit_member(
        problem, deal_folds(problem.target, _N_FOLDS, rng) == 0, rng
    )
    teacher = predictor_of([member], schema, target.loss)
    progress.end()

    progress.begin()
    assert found is not None
    inputs = list(compress(member.feature_map.features, member.network.inputs_used_))
    used = frozenset().union(*(feature.columns for feature in inputs))
    offered = [f for f in (*found.offered, *found.selected) if f.columns <= used]
    features = [f.formula for f in member.constructed if f.formula in inputs]
    probes, probe_weights = probe_rows(
        values.select(teacher.feature_map.positions), target.weights, rng
    )
    pool, clauses = distil(
        [condition for formula in offered for condition in formula.conditions],
        features,
        probes,
        teacher.predictions(probes),
        probe_weights,
        target.n_rows,
        max_rules,
    )
    weighted = target.with_class_weight(class_weight)
    premises, shares = calibrate(
        pool, clauses, values, teacher.predictions(values), weighted
    )
    progress.end()
    rules = Predictor(
        schema, FeatureMap(tuple(premises)), RuleHead(shares), target.loss
    )
    return Distilled(rules, teacher, member)
