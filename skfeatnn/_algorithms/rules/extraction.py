"""Distilling a network into rules, and measuring them on the training rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.bits.packing import Layout, Term, Words
from skfeatnn._algorithms.fringe.pool import Barriers, Pool
from skfeatnn._algorithms.rules.rule_list import Rule, first_to_fire
from skfeatnn._algorithms.rules.search import Clause, RuleSearch, shortenings
from skfeatnn._vocabulary.conditions import Condition, Formula, Values
from skfeatnn._vocabulary.information import count_table
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.simplify import plainest

MAX_CONDITIONS = 5
_MARGIN_STEPS = 8
# A condition has to win this share of the rows, and no less than this part of one.
_CONDITION_PRICE, _LEAST_PRICE = 2e-4, 0.25
# How many rows the network's mean output counts for in a rule's class shares.
_SMOOTHING = 2.0


def extract_rules(
    conditions: Sequence[Condition],
    features: Sequence[Formula],
    values: Values,
    outputs: NDArray[np.float64],
    labels: Labels,
    searched: NDArray[np.intp],
    max_rules: int,
) -> tuple[list[Formula], NDArray[np.float64]]:
    """Return premises that mimic the network's `outputs`, and their class shares.

    The search reads the rows `searched`, and tries each of `features` whole. A row
    counts by the network's margin there, so with two classes the search
    maximises the accuracy that the network expects. The true labels give only the
    shares, whose last row is the default rule's.
    """
    runner_up, top = np.sort(outputs[searched], axis=1)[:, -2:].T
    margins = np.ceil((top - runner_up) * _MARGIN_STEPS).clip(1) - 0.5
    weights = labels.weights[searched] / labels.weights[searched].mean()
    layout = Layout(outputs[searched].argmax(1), weights * margins / _MARGIN_STEPS, labels.n_classes)
    packed = {c: layout.pack(c.evaluate(values)[searched]) for c in dict.fromkeys(conditions)}
    pool = Pool.of(layout, packed.items())
    if not pool.formulas:
        return [], _class_shares(np.zeros(len(outputs), dtype=np.intp), 1, outputs, labels)
    seeds = [_as_term([packed[c] for c in f.conditions], pool) for f in features]
    search = RuleSearch(
        pool.bits,
        layout.rows,
        pool.grammar(MAX_CONDITIONS, Barriers()),
        [seed for seed in seeds if seed],
        max_rules,
        max(_CONDITION_PRICE * len(searched), _LEAST_PRICE),
    )
    clauses, default = search.run()
    while True:
        premises = [plainest(pool.formula(clause.term)) for clause in clauses]
        fired = first_to_fire(premises, values, len(outputs))
        shares = _class_shares(fired, len(clauses) + 1, outputs, labels)
        # Where the true labels overrule the network, the rule must follow its shares.
        *winners, default = shares.argmax(axis=1).tolist()
        clauses = [Clause(c.term, label) for c, label in zip(clauses, winners, strict=True)]
        decisions = search.decisions(clauses, default)
        same = (s for s in shortenings(clauses) if (search.decisions(s, default) == decisions).all())
        shorter = next(same, None)
        if shorter is None:
            return premises, shares
        clauses = shorter


def _as_term(conditions: Sequence[Words], pool: Pool) -> Term:
    """Find the literals with the same rows as each of a conjunction's conditions."""
    literals = set()
    for condition in conditions:
        words = condition[:, None]
        is_same = (pool.bits.matrix == words).all(axis=0)
        is_opposite = (pool.bits.matrix == words ^ pool.layout.rows[:, None]).all(axis=0)
        literals.update(np.flatnonzero(np.column_stack([is_same, is_opposite])).tolist())
    return tuple(sorted(literals))


def _class_shares(
    fired: NDArray[np.intp], n_rules: int, outputs: NDArray[np.float64], labels: Labels
) -> NDArray[np.float64]:
    counts, expected = np.zeros((2, n_rules, labels.n_classes))
    np.add.at(counts, (fired, labels.y), labels.weights)
    np.add.at(expected, fired, labels.weights[:, None] * outputs)
    expected += 1e-9
    expected /= expected.sum(axis=1, keepdims=True)
    smoothed = counts + _SMOOTHING * expected + 1 / labels.n_classes
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def describe_rules(
    premises: Sequence[Formula],
    shares: NDArray[np.float64],
    fired: NDArray[np.intp],
    labels: Labels,
) -> list[Rule]:
    """Return the rules with their support and precision. The default comes last."""
    counts = np.zeros(shares.shape)
    seen = count_table(fired, labels.y, labels.weights, labels.n_classes)
    counts[: len(seen)] = seen
    return [
        Rule(
            premise,
            labels.classes.tolist()[share.argmax()],
            float(count.sum() / counts.sum()),
            float(count[share.argmax()] / (count.sum() or 1)),
            tuple(share.tolist()),
        )
        for premise, share, count in zip([*premises, None], shares, counts, strict=True)
    ]
