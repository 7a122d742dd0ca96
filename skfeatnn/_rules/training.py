"""Training a pruned network, and distilling it into rules."""

from __future__ import annotations

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.table_settings import Constraints
from skfeatnn._data.training_set import TrainingSet
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.problem import prepare
from skfeatnn._featnn.training import choose_members, deal_folds, fit_candidates
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._rules.distillation import calibrate, distil
from skfeatnn._rules.probes import probe_rows

_HIDDEN_UNITS, _N_FOLDS = 16, 6


class Distilled(NamedTuple):
    rules: Predictor
    teacher: Predictor
    member: Member


def fit_rules(
    data: TrainingSet,
    constraints: Constraints,
    class_weight: Any,
    max_rules: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Distilled:
    schema, values, target = data
    network = BackpropClassifier(hidden_layer_sizes=_HIDDEN_UNITS, prune=True)
    problem = prepare(data, constraints, network, class_weight=class_weight)
    progress.begin()
    is_held_out = deal_folds(target, _N_FOLDS, rng) == 0
    candidates = fit_candidates(problem, is_held_out, None, rng)
    (member,), found = choose_members([candidates]), candidates.construction
    teacher = predictor_of([member], schema, target.loss)
    progress.end()

    assert found is not None
    inputs = list(compress(member.feature_map.features, member.network.inputs_used_))
    used = frozenset().union(*(feature.columns for feature in inputs))
    offered = [f for f in (*found.offered, *found.selected) if f.columns <= used]
    features = [f.formula for f in member.constructed if f.formula in inputs]
    features += constraints.initial_features
    offered += constraints.initial_features
    probes, probe_weights = probe_rows(values, target.weights, rng)
    pool, clauses = distil(
        [condition for formula in offered for condition in formula.conditions],
        features,
        probes,
        teacher.predictions(probes),
        probe_weights,
        target.n_rows,
        max_rules,
        constraints.barriers,
        progress,
    )
    outputs = teacher.predictions(values)
    premises, head = calibrate(pool, clauses, values, outputs, target, problem.by_class)
    rules = Predictor(schema, FeatureMap(tuple(premises)), head, target.loss)
    return Distilled(rules, teacher, member)
