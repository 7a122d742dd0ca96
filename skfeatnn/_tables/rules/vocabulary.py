"""The conditions that rules may test, and which of them may be joined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import among
from skfeatnn._features.monotone import sign_of
from skfeatnn._features.primitives import primitives
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import COMPARE, Condition, Formula
from skfeatnn._model.simplify import conjoin, positive_form
from skfeatnn._search.literals import Term
from skfeatnn._tables.constraints import Constraints
from skfeatnn._tables.rules.teacher import Teacher

_N_BINS = 16
# A reader can take in a set of this many levels. Sets are ranked for this many classes.
_MAX_SET, _MAX_CLASSES = 6, 10


class Vocabulary:
    """`seeds` are the teacher's conjunctions, and the user's, as terms.

    With monotone columns, every condition on one points towards the class `falling`.
    """

    def __init__(
        self,
        data: BinnedTable,
        teacher: Teacher,
        outputs: Floats,
        constraints: Constraints,
        falling: int | None,
    ) -> None:
        whole = [*teacher.conjunctions, *constraints.initial_features]
        offered = _conditions(data, teacher, outputs)
        self._literals: dict[Condition, int] = {}
        for condition in (
            *offered,
            *(c for formula in whole for c in formula.conditions),
        ):
            if condition not in self._literals:
                for each in (condition, condition.negate()):
                    self._literals[each] = len(self._literals)
        self.literals = list(self._literals)
        self._barriers = constraints.barriers
        self._positions = np.array([c.column.position for c in self.literals], np.intp)
        signs = [sign_of(literal, constraints.signs) for literal in self.literals]
        self._is_usable = np.array(
            [sign in (0, 1 if falling else -1) for sign in signs], bool
        )
        terms = (
            tuple(sorted({self._literals[c] for c in f.conditions})) for f in whole
        )
        self.seeds = [
            term for term in dict.fromkeys(terms) if self._is_usable[list(term)].all()
        ]

    def allowed(self, term: Term) -> NDArray[np.bool_]:
        """Return which literals may be added to a term."""
        if not (self._barriers.alone or self._barriers.apart):
            return self._is_usable
        columns = frozenset(self._positions[list(term)].tolist())
        barred = [
            p
            for p in set(self._positions.tolist())
            if self._barriers.forbid(columns | {p})
        ]
        return self._is_usable & ~np.isin(self._positions, barred)

    def premise(self, term: Term) -> Formula:
        return positive_form(conjoin(self.literals[literal] for literal in term))


def _conditions(
    data: BinnedTable, teacher: Teacher, outputs: Floats
) -> list[Condition]:
    """Return tests of the teacher's columns, at its own steps if it has any."""
    steps = defaultdict(set)
    for condition in teacher.steps:
        if condition.test in COMPARE:
            steps[condition.column.position].add(condition.operand[0])
    conditions, sets = [], list[Condition]()
    for position in sorted(teacher.columns & data.columns.keys()):
        binned = data.columns[position]
        cuts = binned.merged(_N_BINS, jumps=True)
        if position in steps and not binned.is_fixed:
            cuts = np.array(sorted(steps[position]))
        conditions += primitives(binned, cuts)
        if binned.column.kind == "unordered":
            sets += _level_sets(
                binned, data.bins(position), outputs, data.target.weights
            )
    return conditions + sets


def _level_sets(
    bins: Bins, of_row: NDArray[np.int32], outputs: Floats, weights: Floats
) -> Iterator[Condition]:
    """Yield sets of the levels that have the most of each class."""
    n_levels = bins.n_ordinary - 1
    is_level = of_row < n_levels
    levels, weights = of_row[is_level], weights[is_level]
    for output in outputs[is_level].T[:_MAX_CLASSES] if n_levels >= 4 else ():
        excess = np.bincount(
            levels, weights * (output - np.average(output, weights=weights)), n_levels
        )
        # Rare levels shrink towards the middle, and stay out of the sets.
        sizes = np.bincount(levels, weights, n_levels) + 0.01 * weights.sum()
        ranked: Sequence[int] = np.argsort(
            -(excess / sizes).round(9), kind="stable"
        ).tolist()
        for size in range(2, min(n_levels // 2, _MAX_SET) + 1):
            yield among(bins, ranked[:size])
