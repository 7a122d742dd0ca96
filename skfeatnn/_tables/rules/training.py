"""Distilling a teacher into rules, and calibrating them on the training rows."""

from __future__ import annotations

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._search.literals import opposite
from skfeatnn._tables.constraints import Constraints
from skfeatnn._tables.rules.head import RuleHead, first_to_fire
from skfeatnn._tables.rules.probes import probe_rows
from skfeatnn._tables.rules.search import RuleSearch
from skfeatnn._tables.rules.segments import calibrated_shares, impurity
from skfeatnn._tables.rules.teacher import Teacher, gets_all_right
from skfeatnn._tables.rules.unseen import with_unseen_at_average
from skfeatnn._tables.rules.vocabulary import Vocabulary

# A condition has to gain this many nats on the training cases, and this share of the
# class's entropy. Both were set on the benchmark panel.
_LEAST_PRICE, _PRICE_SHARE = 0.1, 2e-4


def fit_rules(
    data: BinnedTable,
    teacher: Teacher,
    constraints: Constraints,
    by_class: Floats,
    event: int | None,
    max_rules: int,
    progress: Progress,
) -> Predictor:
    """`by_class`, the cost of missing each class, moves only the decisions."""
    schema, values, target = data.schema, data.values, data.target
    outputs = teacher.predictor.predictions(values)
    # A list whose risk only falls is monotone if each condition points towards risk.
    rated = 1 if event is None else event
    falling = rated if constraints.signs else None
    vocabulary = Vocabulary(data, teacher, outputs, constraints, falling)
    premises: list[Formula] = []
    if vocabulary.literals:
        is_exact = gets_all_right(outputs, target)
        premises = _search(
            data, teacher, vocabulary, max_rules, falling, rated, is_exact, progress
        )

    def calibrated(premises: list[Formula]) -> Predictor:
        feature_map, n_rules = FeatureMap(tuple(premises)), len(premises)
        sums = WeightedSums(feature_map, np.eye(n_rules, n_rules + 1))
        segments = sums.of_rows(values, first_to_fire)
        shares = calibrated_shares(segments, n_rules + 1, outputs, target, falling)
        head = RuleHead(shares, (shares * by_class).argmax(axis=1))
        return Predictor(schema, feature_map, head, target.loss)

    return calibrated(with_unseen_at_average(calibrated(premises), data, event))


def _search(
    data: BinnedTable,
    teacher: Teacher,
    vocabulary: Vocabulary,
    max_rules: int,
    falling: int | None,
    event: int,
    is_exact: bool,
    progress: Progress,
) -> list[Formula]:
    conditions = FeatureMap(tuple(vocabulary.literals[::2]))
    values = data.values.select(
        sorted({*conditions.positions, *teacher.predictor.feature_map.positions})
    )
    probes, weights = probe_rows(values, data.target.weights, len(conditions))
    weights = weights * data.target.evidence.sum() / weights.sum()
    outputs = teacher.predictor.predictions(probes)
    if is_exact:
        # Such a teacher's doubts come from its prior alone, and are not worth a rule.
        outputs = np.eye(outputs.shape[1])[outputs.argmax(axis=1)]
    masses = weights[:, None] * outputs
    truths = conditions.matrix(
        probes, np.empty((probes.n_rows, len(conditions)), np.uint8)
    )
    price = max(_LEAST_PRICE, _PRICE_SHARE * float(impurity(masses.sum(axis=0))))
    search = RuleSearch(
        truths,
        np.ascontiguousarray(masses),
        vocabulary.allowed,
        vocabulary.seeds,
        max_rules,
        price,
        falling,
    )
    rules = search.run(progress)
    # Of two equal lists, prefer the one whose riskier rows get a rule and not `else`.
    if rules and len(rules[-1]) == 1 and falling is None:
        last, default = search.totals(search.segments(rules), len(rules) + 1)[-2:]
        if default[event] * last.sum() > last[event] * default.sum():
            rules[-1] = (opposite(rules[-1][0]),)
    return [vocabulary.premise(term) for term in rules]
