"""The default loop, which keeps a feature only if it shortens the description."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skfeatnn._algorithms.bits.packing import Term, Words
from skfeatnn._algorithms.bits.polish import polish
from skfeatnn._algorithms.bits.tree import Tree, grow_tree, prune_tree
from skfeatnn._algorithms.fringe import proposals
from skfeatnn._algorithms.fringe.cover import Cover
from skfeatnn._algorithms.fringe.pool import Limits, Pool, Stage
from skfeatnn._algorithms.fringe.thresholds import TOLL, sharper_threshold
from skfeatnn._vocabulary.conditions import Condition, Formula, Junction, Values
from skfeatnn._vocabulary.labels import Labels

_TREE_DEPTH = 7
_MAX_TERMS_PER_CLASS = 64
# Subsets whose parity is tried: more when nothing else has been found.
_PARITY_BUDGET, _LAST_RESORT_BUDGET = 2**18, 2**23


class _Outcome(NamedTuple):
    stages: list[Stage]
    length: float
    n_terms: int


def run_pruned(
    pool: Pool,
    values: Values,
    labels: Labels,
    pattern: str,
    limits: Limits,
    after_generation: Callable[[], bool],
) -> list[Stage]:
    """Search for the terms of each class that the pattern reads, and join the results.

    Except under "symmetric", the rarest class is told from the others and its rows are
    set aside, and so on down to two classes. Of those, only one needs describing.
    """
    # The order of the searches must not depend on what the classes are called.
    _, first_rows = np.unique(labels.y, return_index=True)
    targets = np.lexsort((first_rows, labels.class_totals.round(9))).tolist()
    is_symmetric, is_binary = pattern == "symmetric", labels.n_classes == 2
    if is_binary and pattern == "fringe":
        targets = [1]
    share = max(1, limits.max_features // (labels.n_classes - (not is_symmetric)))
    limits = replace(limits, max_features=min(share, _MAX_TERMS_PER_CLASS))

    rows = pool.layout.rows
    outcomes: list[_Outcome] = []
    for target in targets:
        has_rival = not is_symmetric and len(outcomes) == labels.n_classes - 1
        rival = outcomes.pop() if has_rival else None
        is_negated = is_binary and pattern == "dcfringe" and target == 0
        search = _Search(pool, rows, values, labels, target, limits, is_negated)
        rivals = filter(None, [rival, search.run(rival, after_generation)])
        outcomes.append(
            min(rivals, key=lambda o: (round(o.length, 6), str(o.stages[-1])))
        )
        if search.was_stopped:
            break
        if not is_symmetric and len(outcomes) < labels.n_classes - 1:
            rows = np.where(pool.bits.word_class == target, np.uint64(0), rows)
    return _side_by_side([outcome.stages for outcome in outcomes])


def _side_by_side(runs: list[list[Stage]]) -> list[Stage]:
    joined = []
    for index in range(max(map(len, runs))):
        stages = [run[min(index, len(run) - 1)] for run in runs]
        tested = dict.fromkeys(f for stage in stages for f in stage.tested)
        built = dict.fromkeys(f for stage in stages for f in stage.built)
        joined.append(Stage(tuple(tested), tuple(built)))
    return joined


class _Search:
    """The generations for one class against the rest.

    A generation's tree tests the cover's terms in turn. Below them, a subtree is
    grown on the rows that they leave, and its fringe suggests the next terms.
    """

    def __init__(
        self,
        pool: Pool,
        rows: Words,
        values: Values,
        labels: Labels,
        target: int,
        limits: Limits,
        is_negated: bool,
    ) -> None:
        self.pool = replace(pool, bits=pool.bits.one_against_rest(target))
        self.values, self.limits, self.is_negated = values, limits, is_negated
        self.is_target = (labels.y == target).astype(np.intp)
        self.weights = labels.weights
        self.grammar = pool.grammar(limits.max_literals, limits.barriers)
        n_features = len(pool.formulas)
        self.price = math.log2(2 * n_features)
        self.cover = Cover(self.pool.bits, rows, n_features, limits.max_features)
        self.sharpened: set[Term] = set()
        self.was_stopped = False

    def run(
        self, rival: _Outcome | None, after_generation: Callable[[], bool]
    ) -> _Outcome:
        stages: list[Stage] = []
        while True:
            terms, length, rest = self._formulas(), self.cover.length, self.cover.rest()
            tree = grow_tree(self.pool.bits, rest, _TREE_DEPTH)
            below = prune_tree(tree, self.price + 1).tested()
            tested = (*terms, *(self.pool.formulas[feature] for feature in below))
            self.was_stopped = after_generation()
            # Twice the terms and still behind: this is the wrong class to describe.
            is_beaten = (
                rival and length > rival.length and len(terms) > 2 * rival.n_terms + 4
            )
            is_last = len(stages) + 1 == self.limits.max_generations
            is_over = self.was_stopped or is_beaten or is_last
            if is_over or not self._improve(rest, tree):
                return _Outcome([*stages, Stage(tested, ())], length, len(terms))
            built = [
                f
                for f in self._formulas()
                if isinstance(f, Junction) and f not in terms
            ]
            stages.append(Stage(tested, tuple(built)))

    def _formulas(self) -> list[Formula]:
        formulas = map(self.pool.formula, self.cover.terms)
        return [
            formula.negate() if self.is_negated else formula for formula in formulas
        ]

    def _improve(self, rest: Words, tree: Tree) -> bool:
        """Try the cheapest source of terms first, and stop at one that helps enough."""
        cover = self.cover
        terms, length = cover.terms, cover.length
        for candidates in self._candidates(rest, tree):
            if cover.offer(candidates):
                self._prefer_equalities()
            self._sharpen(term for term in cover.terms if term not in self.sharpened)
            if cover.length < length - self.price:
                return True
        # Done any earlier, this would swap pure terms for one broad and impure term.
        cover.shorten_terms()
        self._sharpen(cover.terms)
        return cover.length < length - 1e-6 and set(cover.terms) != set(terms)

    def _candidates(self, rest: Words, tree: Tree) -> Iterator[set[Term]]:
        cover, price = self.cover, self.price
        bits, grammar = self.pool.bits, self.grammar
        revised = {polish(bits, cover.rest(t), t, grammar, price) for t in cover.terms}
        yield revised | proposals.from_tree(bits, rest, tree, grammar, price)
        if bits.class_totals(rest).all():
            yield proposals.from_beam(bits, rest, grammar, price)
            budget = _PARITY_BUDGET if cover.terms else _LAST_RESORT_BUDGET
            yield proposals.from_parity(bits, rest, grammar, budget)
        if cover.terms:
            yield self._from_inside()

    def _from_inside(self) -> set[Term]:
        """Look for purer terms inside the one that leaves the most unexplained."""
        cover, price = self.cover, self.price
        bits, grammar = self.pool.bits, self.grammar
        outer = cover.least_explained()
        rows = cover.rest(outer) & cover.passing(outer)
        inner: set[Term] = set()
        if bits.class_totals(rows).all():
            tree = grow_tree(bits, rows, _TREE_DEPTH)
            inner = proposals.from_tree(bits, rows, tree, grammar, price)
            inner |= proposals.from_parity(bits, rows, grammar, _PARITY_BUDGET)
        found = {
            tuple(sorted(grammar.allowed_part(outer + term))) for term in inner if term
        }
        # A term that came later may have left some of its literals to the outer one.
        return found | {
            polish(bits, cover.rows, t, grammar, price) for t in cover.terms
        }

    def _prefer_equalities(self) -> None:
        """Turn "is not this level" into "is that one", where that costs under a bit."""
        pool, cover = self.pool, self.cover
        for term in cover.terms:
            for literal in term:
                if not (literal & 1 and _tests_a_level(pool.formulas[literal >> 1])):
                    continue
                column = self.grammar.column[literal >> 1]
                levels = np.flatnonzero(self.grammar.column == column)
                on = pool.bits.matrix[:, levels] & cover.passing(term)[:, None]
                commonest = int(
                    levels[(pool.bits.word_weight @ np.bitwise_count(on)).argmax()]
                )
                narrower = tuple(sorted({*term, 2 * commonest} - {literal}))
                if on.any() and cover.substitute(term, narrower, toll=-1.0):
                    term = narrower
        cover.drop_unpaying()

    def _sharpen(self, terms: Iterable[Term]) -> None:
        pool, cover = self.pool, self.cover
        added: dict[Formula, int] = {}
        replacements = {}
        for term in terms:
            self.sharpened.add(term)
            rest, literals = cover.rest(term), list(term)
            for index, literal in enumerate(term):
                others = (other for other in term if other != literal)
                sharper = sharper_threshold(
                    pool.formulas[literal >> 1],
                    pool.bits.passing(others, rest),
                    pool.layout,
                    self.values,
                    self.is_target,
                    self.weights,
                )
                if sharper is not None:
                    feature = added.setdefault(sharper, len(pool.formulas) + len(added))
                    literals[index] = 2 * feature + (literal & 1)
            if literals != list(term):
                replacements[term] = tuple(sorted(literals))
        if added:
            self.pool = pool.extended(added, (pool.pack(f, self.values) for f in added))
            self.grammar = self.pool.grammar(
                self.limits.max_literals, self.limits.barriers
            )
            cover.bits = self.pool.bits
            for term, sharper_term in replacements.items():
                cover.substitute(term, sharper_term, TOLL)
            cover.drop_unpaying()


def _tests_a_level(formula: Formula) -> bool:
    return isinstance(formula, Condition) and formula.column.kind == "unordered"
