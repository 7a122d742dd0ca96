"""The default loop, which keeps a feature only if it shortens the description."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor import proposals
from skfeatnn._constructor.cover import Cover
from skfeatnn._constructor.stages import Limits, Stage
from skfeatnn._constructor.thresholds import MIN_GAIN, can_move, sharper_threshold
from skfeatnn._constructor.trees import DecisionTree, described, fringe_leaves
from skfeatnn._model.conditions import Condition, Formula, Junction
from skfeatnn._search.literals import Term, feature_of, is_negation, literal_of
from skfeatnn._search.packing import Words
from skfeatnn._search.polish import polish
from skfeatnn._search.pool import Pool
from skfeatnn._search.tree import Tree, grow_tree, prune_tree

# Deep enough to propose a term of seven conditions. Polishing can add more.
_TREE_DEPTH = 7
# Elimination takes time in the square of this.
_MAX_TERMS_PER_CLASS = 64
# Subsets whose parity is tried: more when nothing else has been found.
_PARITY_BUDGET, _LAST_RESORT_BUDGET = 2**18, 2**23


class _Outcome(NamedTuple):
    stages: list[Stage]
    length: float
    n_terms: int


def run_pruned(
    pool: Pool,
    table: BinnedTable,
    pattern: str,
    limits: Limits,
    progress: Progress,
) -> list[Stage]:
    """Search for the terms of each class that the pattern reads, and join the results.

    Except under "symmetric", the rarest class is told from the others and its rows are
    set aside, and so on down to two classes. Of those, only one needs describing.
    """
    target = table.target
    # The order of the searches must not depend on what the classes are called.
    _, first_rows = np.unique(target.y, return_index=True)
    order = np.lexsort((first_rows, target.class_totals.round(9))).tolist()
    is_symmetric, is_binary = pattern == "symmetric", target.n_classes == 2
    if is_binary and pattern == "fringe":
        order = [1]
    share = max(1, limits.max_features // (target.n_classes - (not is_symmetric)))
    class_limits = replace(limits, max_features=min(share, _MAX_TERMS_PER_CLASS))

    rows = pool.layout.rows
    outcomes: list[_Outcome] = []
    for label in order:
        has_rival = not is_symmetric and len(outcomes) == target.n_classes - 1
        rival = outcomes.pop() if has_rival else None
        is_negated = is_binary and pattern == "dcfringe" and label == 0
        search = _Search(pool, rows, table, label, class_limits, is_negated)
        rivals = filter(None, [rival, search.run(rival, progress)])
        outcomes.append(
            min(rivals, key=lambda o: (round(o.length, 6), str(o.stages[-1])))
        )
        if progress.is_stopped:
            break
        if not is_symmetric and len(outcomes) < target.n_classes - 1:
            rows = np.where(pool.packed.word_class == label, np.uint64(0), rows)
    return _side_by_side([outcome.stages for outcome in outcomes], limits.max_features)


def _side_by_side(runs: list[list[Stage]], max_features: int) -> list[Stage]:
    joined = []
    for index in range(max(map(len, runs))):
        stages = [run[min(index, len(run) - 1)] for run in runs]
        tested = dict.fromkeys(f for stage in stages for f in stage.tested)
        built = dict.fromkeys(f for stage in stages for f in stage.built)
        # With more classes than features, the rarest classes come first.
        constructed = {f for run in runs for stage in run for f in stage.built}
        for formula in [f for f in tested if f in constructed][max_features:]:
            del tested[formula]
        joined.append(Stage(tuple(tested), tuple(built), stages[0].tree))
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
        table: BinnedTable,
        label: int,
        limits: Limits,
        is_negated: bool,
    ) -> None:
        self.pool = replace(pool, packed=pool.packed.one_against_rest(label))
        target = table.target
        self.table, self.limits, self.is_negated = table, limits, is_negated
        self.is_label = (target.y == label).astype(np.intp)
        names = list(map(str, target.classes.tolist()))
        self.labels = [names[1 - label] if len(names) == 2 else "other", names[label]]
        self.grammar = pool.grammar(limits.max_literals, limits.barriers)
        n_features = len(pool.formulas)
        self.price = math.log2(2 * n_features)
        self.cover = Cover(self.pool.packed, rows, n_features, limits.max_features)
        self.sharpened: set[Term] = set()

    def run(self, rival: _Outcome | None, progress: Progress) -> _Outcome:
        stages: list[Stage] = []
        while True:
            progress.begin()
            terms, length, rest = self._formulas(), self.cover.length, self.cover.rest()
            tree = grow_tree(self.pool.packed, rest, _TREE_DEPTH)
            below = prune_tree(tree, self.price + 1)
            tested = (*terms, *(self.pool.formulas[f] for f in below.tested()))
            shown = self._described(below)
            # With twice the terms and a longer code, this class will not catch up.
            is_beaten = (
                rival and length > rival.length and len(terms) > 2 * rival.n_terms + 4
            )
            is_last = len(stages) + 1 == self.limits.max_generations
            has_improved = not (is_beaten or is_last) and self._improve(rest, tree)
            if progress.end() or not has_improved:
                return _Outcome([*stages, Stage(tested, (), shown)], length, len(terms))
            built = [
                f
                for f in self._formulas()
                if isinstance(f, Junction) and f not in terms
            ]
            stages.append(Stage(tested, tuple(built), shown))

    def _described(self, below: Tree) -> DecisionTree:
        above, left = [], self.cover.rows
        for term in self.cover.terms:
            covered = left & self.cover.passing(term)
            above.append(
                (self.pool.formula(term), self.pool.packed.class_totals(covered).sum())
            )
            left = left ^ covered
        return described(
            below, self.pool.formulas, self.labels, fringe_leaves(below, False), above
        )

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
            if cover.offer(filter(self._is_short_enough, candidates)):
                self._prefer_equalities()
            self._sharpen(term for term in cover.terms if term not in self.sharpened)
            if cover.length < length - self.price:
                return True
        self._sharpen(cover.terms)
        return cover.length < length - 1e-6 and set(cover.terms) != set(terms)

    def _is_short_enough(self, term: Term) -> bool:
        """Count conditions, as one literal may be a starting feature of several."""
        formulas = (self.pool.formulas[feature_of(literal)] for literal in term)
        n_conditions = sum(len(formula.conditions) for formula in formulas)
        return len(term) == 1 or n_conditions <= self.limits.max_literals

    def _candidates(self, rest: Words, tree: Tree) -> Iterator[set[Term]]:
        cover, price = self.cover, self.price
        packed, grammar = self.pool.packed, self.grammar
        revised = {
            polish(packed, cover.rest(t), t, grammar, price) for t in cover.terms
        }
        yield revised | proposals.from_tree(packed, rest, tree, grammar, price)
        if packed.class_totals(rest).all():
            yield proposals.from_beam(packed, rest, grammar, price)
            budget = _PARITY_BUDGET if cover.terms else _LAST_RESORT_BUDGET
            yield proposals.from_parity(packed, rest, grammar, budget)
        if cover.terms:
            yield self._from_inside()

    def _from_inside(self) -> set[Term]:
        """Look for purer terms inside the one that leaves the most unexplained."""
        cover, price = self.cover, self.price
        packed, grammar = self.pool.packed, self.grammar
        outer = cover.least_explained()
        rows = cover.rest(outer) & cover.passing(outer)
        inner: set[Term] = set()
        if packed.class_totals(rows).all():
            tree = grow_tree(packed, rows, _TREE_DEPTH)
            inner = proposals.from_tree(packed, rows, tree, grammar, price)
            inner |= proposals.from_parity(packed, rows, grammar, _PARITY_BUDGET)
        found = {
            tuple(sorted(grammar.allowed_part(outer + term))) for term in inner if term
        }
        # Later terms were polished without the outer one's rows, so redo them on all.
        return found | {
            polish(packed, cover.rows, t, grammar, price) for t in cover.terms
        }

    def _prefer_equalities(self) -> None:
        """Turn "is not this level" into "is that one", where that costs little."""
        pool, cover = self.pool, self.cover
        for term in cover.terms:
            for literal in term:
                if not (
                    is_negation(literal)
                    and _tests_a_level(pool.formulas[feature_of(literal)])
                ):
                    continue
                column = self.grammar.column[feature_of(literal)]
                levels = np.flatnonzero(self.grammar.column == column)
                on = pool.packed.matrix[:, levels] & cover.passing(term)[:, None]
                commonest = int(
                    levels[(pool.packed.word_weight @ np.bitwise_count(on)).argmax()]
                )
                narrower = tuple(sorted({*term, literal_of(commonest, 0)} - {literal}))
                if on.any() and cover.substitute(term, narrower, min_gain=-1.0):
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
                if not can_move(
                    formula := pool.formulas[feature_of(literal)], self.table
                ):
                    continue
                others = (other for other in term if other != literal)
                sharper = sharper_threshold(
                    formula,
                    self.table,
                    pool.layout.unpack(pool.packed.passing(others, rest)),
                    self.is_label,
                )
                if sharper is not None:
                    feature = added.setdefault(sharper, len(pool.formulas) + len(added))
                    literals[index] = literal_of(feature, is_negation(literal))
            if literals != list(term):
                replacements[term] = tuple(sorted(literals))
        if added:
            self.pool = pool.extended(added, pool.pack(list(added), self.table.values))
            self.grammar = self.pool.grammar(
                self.limits.max_literals, self.limits.barriers
            )
            cover.packed = self.pool.packed
            for term, sharper_term in replacements.items():
                cover.substitute(term, sharper_term, MIN_GAIN)
            cover.drop_unpaying()


def _tests_a_level(formula: Formula) -> bool:
    return isinstance(formula, Condition) and formula.column.kind == "unordered"
