"""A scorecard or a rule list as one SQL expression."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, cast

import numpy as np

from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead, Row, Term
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.predictor import Predictor
from skfeatnn._sql.dialects import syntax_of
from skfeatnn._sql.predicates import (
    NEVER,
    chain,
    is_spelled_as_trained,
    is_unreadable,
    is_wrong_offset,
    of_quantity,
)
from skfeatnn._sql.syntax import double, number
from skfeatnn._target.links import IDENTITY
from skfeatnn._target.losses import LogLoss

# Past this, EXP overflows, which is an error in several engines.
_MAX_EXPONENT = 700

Branches = list[tuple[str, str]]


class SqlWriter:
    """Each output is a whole expression, which is NULL where `predict` refuses."""

    def __init__(self, predictor: Predictor, dialect: str | None) -> None:
        self.predictor, self.syntax = predictor, syntax_of(dialect)
        by_key = defaultdict(list)
        for name in predictor.schema.names:
            by_key[self.syntax.name_key(name)].append(name)
        for position in predictor.positions:
            alike = by_key[self.syntax.name_key(predictor.schema.names[position])]
            if len(alike) > 1:
                raise ValueError(
                    f"The columns {alike} would have one name in the database. Rename "
                    "one before fitting."
                )

    def by_rule(self, outputs: Sequence[Any]) -> str:
        """Give the output of the first rule that holds. The last is the default's."""
        *values, default = map(self.syntax.value, outputs)
        premises = self.predictor.feature_map.of_kind(Condition, Junction)
        tests = [premise.predicate(self.syntax) for premise in premises]
        return self.guarded(default, list(zip(tests, values, strict=True)))

    def score(self) -> str:
        return self.guarded(self._sum(np.ones(1)))

    def prediction(self, index: int = 0) -> str:
        """Give a regressor's prediction, or the probability of one class."""
        loss = self.predictor.loss
        if loss.n_scores == 1:
            sign = 2 * index - 1 if isinstance(loss, LogLoss) else 1
            return self.guarded(self.linked(self._sum(np.full(1, sign))))
        scores = np.eye(loss.n_scores)
        odds = [
            f"EXP({self._bounded(self._sum(unit - scores[index]))})"
            for unit in np.delete(scores, index, 0)
        ]
        return self.guarded(f"1 / {chain(' + ', ['1', *odds])}")

    def label(self, classes: Sequence[Any]) -> str:
        *labels, last = map(self.syntax.value, classes)
        if len(classes) == 2:
            return self.guarded(labels[0], [(f"{self._sum(np.ones(1))} > 0", last)])
        sums = [self._sum(unit) for unit in np.eye(len(classes))]
        whens = list(zip(sums, labels, strict=False))
        return self.guarded(case(whens, last, of=self.syntax.greatest(sums)))

    def linked(self, score: str) -> str:
        """Turn a raw score into a prediction."""
        link, exposure = self.predictor.loss.link, self.predictor.exposure
        prediction = (
            score if link is IDENTITY else link.sql.format(self._bounded(score))
        )
        return (
            f"{self.syntax.name(exposure.name)} * {prediction}"
            if exposure
            else prediction
        )

    def _bounded(self, score: str) -> str:
        """Clip a score that could be too large, as with a knock-out's points."""
        head = cast(AdditiveHead, self.predictor.head)
        reach = sum(
            max(np.abs(row.ends).max() for row in term.rows) for term in head.terms
        )
        if 2 * (reach + np.abs(head.intercept).max()) < _MAX_EXPONENT:
            return score
        limit = self.syntax.double(-_MAX_EXPONENT)
        for _ in range(2):
            score = f"(-{self.syntax.greatest([limit, score])})"
        return score

    def refusals(self) -> list[str]:
        """Return tests for the rows that `predict` would refuse."""
        predictor, syntax = self.predictor, self.syntax
        tests = [
            test
            for position in predictor.positions
            for test in is_unreadable(predictor.schema.columns[position], syntax)
        ]
        given = zip(predictor.offsets, (False, True), strict=True)
        return tests + [
            is_wrong_offset(c, is_exposure, syntax) for c, is_exposure in given if c
        ]

    def guarded(self, default: str, branches: Sequence[tuple[str, str]] = ()) -> str:
        tests = self.refusals()
        guard = [(chain("\n    OR ", tests), "NULL")] if tests else []
        return case([*guard, *branches], default)

    def _sum(self, mix: Floats) -> str:
        """Add up a mix of the scores, with a CASE for each term."""
        head, offset = cast(AdditiveHead, self.predictor.head), self.predictor.offset
        parts = [self.constant(float(head.intercept @ mix))]
        parts += [self.terms(head.terms, mix)] * bool(head.terms)
        if offset:
            parts.append(
                f"{self.syntax.double(offset.factor * mix[0])} * "
                f"{self.syntax.name(offset.column.name)}"
            )
        return chain("\n+ ", parts if len(parts) > 1 else ["0", *parts])

    def constant(self, value: float) -> str:
        return self.syntax.double(value) if value % 1 else number(value)

    def terms(self, terms: Sequence[Term], mix: Floats) -> str:
        """Add up some terms' parts of a mix of the scores.

        Folding text takes several times as long as the rest. So a plain sum comes
        first, which is NULL unless the row's text is spelled as in training.
        """
        whole = chain("\n+ ", [self._term(term, mix) for term in terms])
        read = {c.column.position for t in terms for c in t.rows[0].formula.conditions}
        texts = {
            p: c
            for p in sorted(read)
            if (c := self.predictor.schema.columns[p]).folded_forms
        }
        if not texts:
            return whole
        # DuckDB works out repeated parts of a COALESCE on every row, but not of a CASE.
        name = self.syntax.name(texts[min(texts)].name)
        folded = case([(f"{name} IS NULL OR {name} IS NOT NULL", whole)], "NULL")
        plain = copy(self)
        plain.syntax = copy(self.syntax)
        plain.syntax.folds_text = False
        parts = [
            plain._listed(texts.pop(t.position), t, mix)
            if t.position in texts
            else plain._term(t, mix)
            for t in terms
        ]
        parts += [
            case([(is_spelled_as_trained(c, self.syntax), "0")], "NULL")
            for c in texts.values()
        ]
        added = chain("\n+ ", parts)
        return f"COALESCE({added},\n{folded})"

    def _listed(self, column: Column, term: Term, mix: Floats) -> str:
        """Return a text column's part, or NULL for a value that training never saw."""
        is_whole, branches = _is_whole(term, mix), []
        for row in term.rows:
            effect = float(row.effect @ mix)
            if (
                test := is_spelled_as_trained(column, self.syntax, row.formula.passes)
            ) != NEVER:
                branches.append(
                    (test, number(effect) if is_whole else self.syntax.double(effect))
                )
        return case(branches, "NULL")

    def _term(self, term: Term, mix: Floats) -> str:
        rows, default = list(term.rows), 0.0
        # Every value meets one row, and the gap's has the longest test.
        if term.position is not None:
            gap = rows.pop([row.formula.passes(np.nan) for row in rows].index(True))
            default = float(gap.effect @ mix)
            if not gap.is_ordinary and gap.formula.conditions[0].column.is_quantity:
                rows = _as_a_ladder(rows)
        branches = [
            (row.formula.predicate(self.syntax), self._effect(row, mix)) for row in rows
        ]
        is_whole = _is_whole(term, mix)
        return case(
            branches, number(default) if is_whole else self.syntax.double(default)
        )

    def _effect(self, row: Row, mix: Floats) -> str:
        start, end = (number(each @ mix) for each in row.ends)
        if (ramp := row.ramp) is None or start == end:
            return start
        syntax, rise = self.syntax, float((row.ends[1] - row.effect) @ mix)
        # Halves, because the difference of two floats can overflow.
        half = f"{syntax.quantity(ramp.column)} / {syntax.double(2)}"
        low, width = double(ramp.low / 2), double(ramp.high / 2 - ramp.low / 2)
        along = f"{start} + {double(rise)} * (({half} - {low}) / {width})"
        # Only the outer rows reach past their ramps.
        ends = [
            (of_quantity(ramp.column, test, [bound], ((), ()), syntax), effect)
            for test, bound, effect in (("<", ramp.low, start), (">=", ramp.high, end))
            if not any(
                c.operand == (bound,) and c.test != test for c in row.formula.conditions
            )
        ]
        return case(ends, along)


def _is_whole(term: Term, mix: Floats) -> bool:
    return not any((np.array(row.ends) @ mix % 1).any() for row in term.rows)


def _as_a_ladder(rows: list[Row]) -> list[Row]:
    """Test the special codes first, and then just each bin's upper bound."""
    codes = [row for row in rows if not row.is_ordinary]
    ladder = []
    for row in rows:
        last = row.formula.conditions[-1]
        if len(codes) < len(last.column.special) or last.test != "<":
            ladder += [row] * row.is_ordinary
        else:
            ladder.append(replace(row, formula=replace(last, excluded=())))
    return codes + ladder


def case(branches: Branches, default: str, of: str = "") -> str:
    if not branches:
        return default
    whens = [f"  WHEN {test} THEN {value}" for test, value in branches]
    return "\n".join([f"CASE {of}".rstrip(), *whens, f"  ELSE {default}", "END"])
