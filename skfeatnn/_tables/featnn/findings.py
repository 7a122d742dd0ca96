"""What each constructed feature does, and which of them can be trusted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from skfeatnn._constructor.report import Feature
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.featnn.conjunctions import Conjunction
from skfeatnn._tables.featnn.members import Member, Terms
from skfeatnn._target.training_set import TrainingSet

# The chance that held-out rows confirm any feature by luck.
_SIGNIFICANCE = 0.05
_EFFECT_ROWS = 100


class Reading(NamedTuple):
    """Which score's effects are shown, times `factor`, and what else is, by `name`."""

    score: int
    factor: float
    name: str
    figure: Callable[[Feature], Any]


def with_findings(
    member: Member, additive: Terms, held_out: TrainingSet | None, sample: TrainingSet
) -> Member:
    """Measure features on `sample`, and test them on the rows that are held out."""
    formulas = FeatureMap(member.constructed.formulas())
    if not len(formulas):
        return member
    effects = _effects(member, sample)
    z_scores = np.zeros(effects.shape)
    if held_out is not None:
        z_scores = _z_scores(formulas, additive, held_out)
    return replace(
        member, effects=effects, z_scores=(z_scores * np.sign(effects)).max(axis=1)
    )


def _z_scores(formulas: FeatureMap, additive: Terms, data: TrainingSet) -> Floats:
    """Test each formula as one more term, beside a free intercept, by its score."""
    values, target = data.values, data.target
    gradients, curvatures = (
        each * target.weights[:, None] * (target.evidence.sum() / target.weights.sum())
        for each in target.loss.derivatives(additive.scores(values), target.observed)
    )
    slope, size = np.hsplit(
        formulas.sums_over_rows(values, np.hstack([gradients, curvatures])), 2
    )
    share = size / (curvatures.sum(axis=0) + 1e-9)
    return (share * gradients.sum(axis=0) - slope) / np.sqrt(size * (1 - share) + 1)


def _effects(member: Member, sample: TrainingSet) -> Floats:
    """Return what switching on each feature adds to the scores of rows that have it."""
    network, loss = member.network._network_, sample.target.loss
    inputs = member.feature_map.matrix(sample.values)
    sums, first = inputs @ network.coefs[0], inputs.shape[1] - len(member.constructed)
    effects = []
    for is_on, links in zip(inputs.T[first:], network.coefs[0][first:], strict=True):
        rows = np.argsort(-is_on, kind="stable")[
            : int(np.clip(is_on.sum(), 1, _EFFECT_ROWS))
        ]
        off = sums[rows] - np.outer(is_on[rows], links)
        effects.append(
            (network.scores(off + links, loss) - network.scores(off, loss)).mean(axis=0)
        )
    return np.array(effects)


def trusted_features(
    members: Sequence[Member], conjunctions: Sequence[Conjunction], reading: Reading
) -> pd.DataFrame:
    """List the features that most members found, or that held-out rows confirm."""
    found: dict[Any, dict[int, tuple[Feature, float, float]]] = defaultdict(dict)
    for number, member in enumerate(members):
        for index, feature in enumerate(member.constructed):
            if len(feature.conditions) > 1 and member.has_searched:
                key = frozenset(map(_without_threshold, feature.conditions))
                effect = reading.factor * member.effects[index, reading.score]
                found[key].setdefault(number, (feature, effect, member.z_scores[index]))
    n_tests = max(len(found), 1) * members[0].network._loss.n_scores
    rows = []
    for by_member in found.values():
        (first, *_), effects, z_scores = zip(*by_member.values(), strict=True)
        is_common = len(by_member) > max(len(members) / 2, 1)
        # Members hold out different rows, so their evidence adds up. A model that was
        # stored with none keeps all its features.
        is_doubtful = sum(z_scores) / np.sqrt(len(z_scores)) < -ndtri(
            _SIGNIFICANCE / n_tests
        )
        if is_common or not is_doubtful:
            rate = reading.figure(first)
            rows.append(
                (str(first), len(by_member), first.support, rate, np.mean(effects))
            )
    rows.sort(key=lambda row: (-row[1], row[0]))
    for each in conjunctions:
        feature, effect = each.feature, reading.factor * each.effect[reading.score]
        rows.append(
            (
                str(feature),
                each.n_members,
                feature.support,
                reading.figure(feature),
                effect,
            )
        )
    return pd.DataFrame(
        rows, columns=["feature", "n_members", "support", reading.name, "effect"]
    )


def _without_threshold(condition: Condition) -> tuple[Any, ...]:
    value = None if condition.column.is_quantity else condition.value
    return condition.column.position, condition.test, value
