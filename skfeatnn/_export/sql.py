"""A scorecard or a rule list as one SQL expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.conditions import Condition
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.ramp import Ramp
from skfeatnn._sql.dialects import syntax_of
from skfeatnn._sql.predicates import chain, is_unreadable
from skfeatnn._sql.syntax import double, number
from skfeatnn._target.losses import LogLoss

# With no GREATEST, the text of a label grows with the square of the classes.
_MAX_COMPARED_CLASSES = 12

Branches = list[tuple[str, str]]


class SqlWriter:
    """Each public method returns a whole expression, NULL where `predict` refuses."""

    def __init__(self, predictor: Predictor, dialect: str | None) -> None:
        self._predictor, self._syntax = predictor, syntax_of(dialect)
        self._features: tuple[Any, ...] = predictor.feature_map.features

    def by_rule(self, outputs: Sequence[Any]) -> str:
        """Give the output of the first rule that holds. The last is the default's."""
        *values, default = map(self._syntax.value, outputs)
        tests = [premise.predicate(self._syntax) for premise in self._features]
        return self._guarded(list(zip(tests, values, strict=True)), default)

    def score(self) -> str:
        return self._guarded([], self._sum(np.ones(1)))

    def prediction(self, index: int = 0) -> str:
        """Give a regressor's prediction, or the probability of one class."""
        loss = self._predictor.loss
        if loss.n_scores == 1:
            sign = 2 * index - 1 if isinstance(loss, LogLoss) else 1
            score = self._sum(np.full(1, sign))
            prediction, exposure = loss.link.sql.format(score), self._predictor.exposure
            size = f"{self._syntax.name(exposure.name)} * " if exposure else ""
            return self._guarded([], size + prediction)
        scores = np.eye(loss.n_scores)
        odds = [
            f"EXP({self._sum(unit - scores[index])})"
            for unit in np.delete(scores, index, 0)
        ]
        return self._guarded([], f"1 / {chain(' + ', ['1', *odds])}")

    def label(self, classes: Sequence[Any]) -> str:
        *labels, last = map(self._syntax.value, classes)
        if len(classes) == 2:
            return self._guarded([(f"{self._sum(np.ones(1))} > 0", last)], labels[0])
        scores = np.eye(len(classes))
        sums = [self._sum(unit) for unit in scores]
        if greatest := self._syntax.greatest(sums):
            whens = zip(sums, labels, strict=False)
            return self._guarded([], _case(list(whens), last, of=greatest))
        if len(classes) > _MAX_COMPARED_CLASSES:
            raise ValueError(
                f"The label of over {_MAX_COMPARED_CLASSES} classes needs a `dialect`."
            )
        tests = [
            " AND ".join(
                f"{self._sum(unit - later)} >= 0" for later in scores[index + 1 :]
            )
            for index, unit in enumerate(scores[:-1])
        ]
        return self._guarded(list(zip(tests, labels, strict=True)), last)

    def _guarded(self, branches: Branches, default: str) -> str:
        columns = self._predictor.schema.columns
        tests = [
            test
            for position in self._predictor.feature_map.positions
            for test in is_unreadable(columns[position], self._syntax)
        ]
        guard = [(chain("\n    OR ", tests), "NULL")] if tests else []
        return _case(guard + branches, default) if guard or branches else default

    def _sum(self, mix: Floats) -> str:
        """Add up a mix of the scores, with a CASE for each term and each ramp."""
        head = self._predictor.head
        assert isinstance(head, AdditiveHead)
        weights = head.first_layer(len(self._features)) @ mix
        intercept = head.intercept @ mix
        write = double if (np.append(weights, intercept) % 1).any() else number
        parts = [write(intercept)]
        if offset := self._predictor.offset:
            parts.append(
                f"{double(offset.factor * mix[0])} * "
                f"{self._syntax.name(offset.column.name)}"
            )
        for term in head.terms:
            rows = []
            for feature, weight in term.weighted_features:
                if isinstance(feature, Ramp):
                    parts.append(f"{write(weight @ mix)} * {self._height(feature)}")
                else:
                    rows.append((feature, write(weight @ mix)))
            default = "0"
            if term.position is not None:
                # Every value meets one row, and the gap's has the longest test.
                default = rows.pop([f.passes(np.nan) for f, _ in rows].index(True))[1]
            branches = [(f.predicate(self._syntax), weight) for f, weight in rows]
            parts.append(_case(branches, default) if branches else default)
        return chain("\n+ ", parts if len(parts) > 1 else ["0", *parts])

    def _height(self, ramp: Ramp) -> str:
        """A scorecard's ramp is off for gaps and special codes."""
        column, syntax = ramp.column, self._syntax
        codes = tuple(code for code, _ in ramp.special)
        is_below, is_inside, is_above = (
            condition.predicate(syntax)
            for condition in (
                Condition(column, "<", (ramp.low,), excluded=codes),
                Condition(column, "<", (ramp.high,), excluded=codes),
                Condition(column, ">=", (ramp.high,), excluded=codes),
            )
        )
        # Halves, because the difference of two floats can overflow.
        rise = f"({syntax.quantity(column)} / 2e0 - {double(ramp.low / 2)})"
        height = f"{rise} / {double(ramp.high / 2 - ramp.low / 2)}"
        return _case([(is_below, "0"), (is_inside, height), (is_above, "1")], "0")


def _case(branches: Branches, default: str, of: str = "") -> str:
    whens = [f"  WHEN {test} THEN {value}" for test, value in branches]
    return "\n".join([f"CASE {of}".rstrip(), *whens, f"  ELSE {default}", "END"])
