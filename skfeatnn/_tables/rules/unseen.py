"""Which way a rule's conditions send a gap or a level that training hardly saw."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, Formula, Junction
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.what_if import WhatIf, rare_states
from skfeatnn._target.training_set import TrainingSet

_MAX_ROWS = 5000
# A mean risk that is this share below the average still counts as average.
_TOLERANCE = 0.02


def with_unseen_at_average(
    predictor: Predictor, data: TrainingSet, event: int | None
) -> list[Formula]:
    """Return the premises, in which an unseen state passes as a stand-in value does.

    A rule cannot half apply. So the stand-in is the value that brings the mean rates
    nearest to the average, among those that do not lower the event's.
    """
    n_rows = data.target.n_rows
    premises: list[Formula] = predictor.feature_map.of_kind(Condition, Junction)
    sample = data.take(np.arange(0, n_rows, -(-n_rows // _MAX_ROWS)))
    values, target = sample.values, sample.target
    what_if = WhatIf(predictor, values)

    def rates(scores: Floats) -> Floats:
        return np.average(predictor.loss.inverse_link(scores), 0, target.weights)

    usual = rates(what_if.scores)
    for position, rules in what_if.readers.items():
        tests = [
            c for i in rules for c in premises[i].conditions if position in c.columns
        ]
        column = data.schema.columns[position]
        numbers = _stand_ins(column, tests)
        gaps = (
            np.array([rates(what_if.with_number(position, n)) for n in numbers]) - usual
        )
        costs = np.abs(gaps).sum(axis=1).round(9)
        if event is not None and len(usual) == 2:
            costs += 2 * (gaps[:, event] < -_TOLERANCE * usual[event])
        stand_in = numbers[int(costs.argmin())]
        for index in rules:
            parts = [
                _sent_with(c, stand_in) if position in c.columns else c
                for c in premises[index].conditions
            ]
            premises[index] = Junction("and", tuple(parts)) if parts[1:] else parts[0]
    return premises


def _stand_ins(column: Column, tests: list[Condition]) -> list[float]:
    """Return a value for each way through the tests, the usual one first."""
    if column.kind == "unordered":
        numbers = [OTHER, *map(float, range(len(column.levels)))]
    else:
        edges = sorted({edge for test in tests for edge in test.switches[1]})
        lowest = 0.0 if column.has_levels else min(edges, default=0) - 1
        numbers = [
            n for n in (column.median, lowest, *edges) if n not in column.special
        ]
    ways = {tuple(test.passes(n) for test in tests): n for n in reversed(numbers)}
    return sorted(ways.values(), key=numbers.index)


def _sent_with(test: Condition, stand_in: float) -> Condition:
    column, passes = test.column, test.passes(stand_in)
    if not test.operand and test.test in ("in", "not in"):
        return test
    if column.kind == "unordered" and column.pooled:
        return test
    # A test that names a special code goes on saying just that.
    is_named = test.test in ("in", "not in") and set(test.operand) <= set(
        column.special
    )
    for state in [] if is_named else rare_states(column):
        if state == state and test.passes(state) != passes:
            listed = {state} ^ {*test.excluded, *test.included}
            plain = replace(test, excluded=(), included=())
            test = replace(
                test,
                excluded=tuple(n for n in sorted(listed) if plain.passes(n)),
                included=tuple(n for n in sorted(listed) if not plain.passes(n)),
            )
    if column.reads_gaps_as_median:
        test = replace(test, missing=passes)
    median = np.nan if stand_in == OTHER and column.has_levels else stand_in
    return replace(test, column=replace(column, median=median))
