"""Distilling a network into rules, and calibrating them on the training rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._base.progress import Progress
from skfeatnn._data.columns import Column
from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._model.conditions import Condition, Formula, condition_on
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.rules import RuleHead
from skfeatnn._model.simplify import positive_form
from skfeatnn._rules.search import Clause, RuleSearch, shortenings
from skfeatnn._search.literals import (
    Term,
    literal_of,
)
from skfeatnn._search.packing import Layout, Words
from skfeatnn._search.pool import Barriers, Pool

MAX_CONDITIONS = 5
_MARGIN_STEPS = 8
_MAX_SET, _MAX_LEANING_CLASSES = 5, 10
# A condition has to win this share of the rows, and no less than this part of one.
_CONDITION_PRICE, _LEAST_PRICE = 5e-5, 0.05
# How many rows the network's mean output counts for in a rule's class shares.
_SMOOTHING = 2.0


def distil(
    conditions: Sequence[Condition],
    features: Sequence[Formula],
    values: Values,
    outputs: NDArray[np.float64],
    weights: NDArray[np.float64],
    n_real_rows: int,
    max_rules: int,
    barriers: Barriers,
    progress: Progress,
) -> tuple[Pool, list[Clause]]:
    """Search for rules that match the network's `outputs` on some probe rows.

    A row counts by the network's margin there, so with two classes the search
    maximises the accuracy that the network expects. Each of `features` is tried whole.
    """
    runner_up, top = np.sort(outputs, axis=1)[:, -2:].T
    margins = (np.ceil((top - runner_up) * _MARGIN_STEPS).clip(1) - 0.5) / _MARGIN_STEPS
    layout = Layout(
        outputs.argmax(1), margins * weights / weights.mean(), outputs.shape[1]
    )
    conditions = [
        *conditions,
        *_level_sets({c.column for c in conditions}, values, outputs),
    ]
    pool = Pool.of(layout, list(dict.fromkeys(conditions)), values)
    if not pool.formulas:
        return pool, []
    seeds = [_as_term(pool.pack(f.conditions, values), pool) for f in features]
    search = RuleSearch(
        pool.packed,
        layout.rows,
        pool.grammar(MAX_CONDITIONS, barriers),
        [seed for seed in seeds if seed],
        max_rules,
        max(_CONDITION_PRICE, _LEAST_PRICE / n_real_rows) * len(outputs),
    )
    return pool, search.run(progress)[0]


def _level_sets(
    columns: set[Column], values: Values, outputs: NDArray[np.float64]
) -> Iterator[Condition]:
    """Yield sets of the levels that lean most towards each class."""
    for column in sorted(columns, key=lambda column: column.position):
        n_levels = len(column.levels)
        if column.kind != "unordered" or n_levels < 4:
            continue
        codes = values[column.position]
        is_level = codes >= 0
        codes = codes[is_level].astype(np.intp)
        for output in outputs[is_level].T[:_MAX_LEANING_CLASSES]:
            lean = np.bincount(codes, output - output.mean(), n_levels)
            # Rare levels shrink towards the middle, and stay out of the sets.
            sizes = np.bincount(codes, None, n_levels) + 0.01 * len(codes) + 1e-9
            ranked = np.argsort(-lean / sizes, kind="stable")
            for size in range(2, min(n_levels // 2, _MAX_SET) + 1):
                yield condition_on(column, "in", sorted(ranked[:size]))


def calibrate(
    pool: Pool,
    clauses: list[Clause],
    values: Values,
    outputs: NDArray[np.float64],
    target: Target,
    by_class: NDArray[np.float64],
) -> tuple[list[Formula], RuleHead]:
    """Return the premises, and the class shares on the training rows, default last.

    Where the true labels overrule the network, a rule follows its shares. Then every
    rule and condition goes that changes no training row's decision.
    """

    @cache
    def holds(term: Term) -> NDArray[np.bool_]:
        return FeatureMap((positive_form(pool.formula(term)),)).holds(values)[0]

    def decide(clauses: list[Clause], choices: Sequence[int]) -> NDArray[Any]:
        chosen = np.full(len(outputs), choices[-1], dtype=np.int16)
        for index in reversed(range(len(clauses))):
            np.putmask(chosen, holds(clauses[index].term), choices[index])
        return chosen

    while True:
        fired = decide(clauses, range(len(clauses) + 1))
        shares = _class_shares(fired, len(clauses) + 1, outputs / by_class, target)
        decisions = (shares * by_class).argmax(axis=1)
        *winners, default = decisions.tolist()
        clauses = [
            Clause(c.term, label) for c, label in zip(clauses, winners, strict=True)
        ]
        decided = decisions[fired]
        for shorter in shortenings(clauses):
            if (
                decide(shorter, [*(c.label for c in shorter), default]) == decided
            ).all():
                clauses = shorter
                break
        else:
            premises = [positive_form(pool.formula(c.term)) for c in clauses]
            return premises, RuleHead(shares, decisions)


def _as_term(conditions: Sequence[Words], pool: Pool) -> Term:
    """Find the literals with the same rows as each of a conjunction's conditions."""
    literals = set()
    for condition in conditions:
        words = condition[:, None]
        is_same = (pool.packed.matrix == words).all(axis=0)
        is_opposite = (pool.packed.matrix == words ^ pool.layout.rows[:, None]).all(
            axis=0
        )
        for is_negated, matches in enumerate([is_same, is_opposite]):
            literals.update(literal_of(np.flatnonzero(matches), is_negated).tolist())
    return tuple(sorted(literals))


def _class_shares(
    fired: NDArray[np.intp], n_rules: int, outputs: NDArray[np.float64], target: Target
) -> NDArray[np.float64]:
    counts, expected = np.zeros((2, n_rules, target.n_classes))
    weights = target.likelihood_weights()
    np.add.at(counts, (fired, target.y), weights)
    np.add.at(expected, fired, weights[:, None] * outputs)
    expected += 1e-9
    expected /= expected.sum(axis=1, keepdims=True)
    smoothed = counts + _SMOOTHING * expected + 1 / target.n_classes
    return smoothed / smoothed.sum(axis=1, keepdims=True)
