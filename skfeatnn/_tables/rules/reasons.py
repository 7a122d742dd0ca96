"""Why each row met its rule, or met none."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import COMPARE, Condition
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.explaining import value_texts
from skfeatnn._tables.rules.report import Rule


def reason_texts(
    rules: list[Rule], fired: NDArray[np.intp], values: Values, event: int, top: int
) -> NDArray[np.object_]:
    """Give the conditions of each row's rule. The last of `rules` is the default."""
    texts = np.full((len(fired), top), None, dtype=object)
    for number in np.unique(fired[fired < len(rules) - 1]):
        rows = np.flatnonzero(fired == number)
        for place, condition in enumerate(rules[number].conditions[:top]):
            texts[rows, place] = _texts(
                condition, values, rows, f"meets {condition} (rule {number})"
            )
    rows = np.flatnonzero(fired == len(rules) - 1)
    if len(rows) and len(rules) > 1:
        texts[rows] = _nearest_misses(rules, values.take(rows), event, top)
    return texts


def _nearest_misses(
    rules: list[Rule], values: Values, event: int, top: int
) -> NDArray[np.object_]:
    """Give the failed conditions of the safer rules, the nearest rule's first."""
    *rules, default = rules
    safer = [
        i
        for i, rule in enumerate(rules)
        if rule.probabilities[event] < default.probabilities[event]
    ]
    listed = [(i, c) for i in safer or range(len(rules)) for c in rules[i].conditions]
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
    texts = np.full((values.n_rows, top), None, dtype=object)
    n_given = np.zeros(values.n_rows, np.intp)
    positions = np.array([c.column.position for c in conditions])
    named = np.full(texts.shape, -1)
    for chosen in order:
        # A column is named once, for its nearest miss.
        is_new = (named != positions[chosen, None]).all(axis=1)
        is_due = fails[chosen, np.arange(len(chosen))] & is_new & (n_given < top)
        for index in np.unique(chosen[is_due]):
            rows = np.flatnonzero(is_due & (chosen == index))
            ending = f"misses {conditions[index]} (rule {numbers[index]})"
            texts[rows, n_given[rows]] = _texts(conditions[index], values, rows, ending)
            named[rows, n_given[rows]] = positions[index]
        n_given += is_due
    return texts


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


def _texts(
    condition: Condition, values: Values, rows: NDArray[np.intp], ending: str
) -> list[str]:
    shown = value_texts(condition.column, values[condition.column.position][rows])
    return [f"{value}: {ending}" for value in shown]
