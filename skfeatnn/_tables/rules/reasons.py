"""Why each row met its rule, or met none."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import COMPARE, Condition
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.explaining import value_texts
from skfeatnn._tables.rules.rule import Rule


def listed_conditions(rules: list[Rule]) -> list[tuple[int, Condition]]:
    return [(number, c) for number, rule in enumerate(rules) for c in rule.conditions]


def chosen_conditions(
    rules: list[Rule], fired: NDArray[np.intp], values: Values, event: int, top: int
) -> NDArray[np.intp]:
    """Return each row's reasons as indices into `listed_conditions`, or -1.

    They are the conditions of its rule. The last of `rules` is the default, whose
    reasons are the conditions that the row missed.
    """
    sizes = np.array([len(rule.conditions) for rule in rules])[:, None]
    firsts, ranks = np.cumsum(sizes, axis=0) - sizes, np.arange(top)
    chosen = np.where(ranks < sizes, firsts + ranks, -1)[fired]
    rows = np.flatnonzero(fired == len(rules) - 1)
    if len(rows) and len(rules) > 1:
        for block, chunk in values.take(rows).chunks(2**14):
            chosen[rows[block]] = _nearest_misses(rules, chunk, event, top)
    return chosen


def reason_texts(
    rules: list[Rule], fired: NDArray[np.intp], values: Values, chosen: NDArray[np.intp]
) -> NDArray[np.object_]:
    texts = np.full(chosen.shape, None, dtype=object)
    for index, (number, condition) in enumerate(listed_conditions(rules)):
        rows, ranks = np.nonzero(chosen == index)
        shown = value_texts(condition.column, values[condition.column.position][rows])
        texts[rows, ranks] = [
            f"{value}: {'meets' if rule == number else 'misses'} {condition} (rule "
            f"{number})"
            for value, rule in zip(shown, fired[rows].tolist(), strict=True)
        ]
    return texts


def _nearest_misses(
    rules: list[Rule], values: Values, event: int, top: int
) -> NDArray[np.intp]:
    """Give the failed conditions of the safer rules, the nearest rule's first."""
    *rules, default = rules
    safer = [
        i
        for i, rule in enumerate(rules)
        if rule.probabilities[event] < default.probabilities[event]
    ]
    everything = listed_conditions(rules)
    indices = np.array(
        [i for i, (n, _) in enumerate(everything) if n in safer or not safer]
    )
    listed = [everything[index] for index in indices]
    numbers, conditions = np.array([i for i, _ in listed]), [c for _, c in listed]
    fails = ~FeatureMap(tuple(conditions)).holds(values)
    misses = fails * np.array(
        [_distances(c, values[c.column.position]) for c in conditions]
    )
    of_rule = (numbers[:, None] == numbers) @ misses
    order = np.lexsort(
        (misses, np.broadcast_to(numbers[:, None], fails.shape), of_rule, ~fails),
        axis=0,
    )
    found = np.full((values.n_rows, top), -1)
    n_given = np.zeros(values.n_rows, np.intp)
    positions = np.array([c.column.position for c in conditions])
    named = found.copy()
    for chosen in order:
        # A column is named once, for its nearest miss.
        is_new = (named != positions[chosen, None]).all(axis=1)
        is_due = fails[chosen, np.arange(len(chosen))] & is_new & (n_given < top)
        rows = np.flatnonzero(is_due)
        found[rows, n_given[rows]] = indices[chosen[rows]]
        named[rows, n_given[rows]] = positions[chosen[rows]]
        n_given += is_due
    return found


def _distances(condition: Condition, numbers: Floats) -> Floats:
    """Return how badly each value would miss: from a half, at a threshold, to 1."""
    if condition.test not in COMPARE:
        return np.ones(len(numbers))
    numbers = condition.column.ordinary(numbers)
    threshold = condition.operand[0]
    median = condition.column.median
    with np.errstate(all="ignore"):
        share = np.abs(numbers - threshold) / (
            np.abs(numbers - median) + abs(threshold - median)
        )
    return (1 + np.nan_to_num(share, nan=1)) / 2
