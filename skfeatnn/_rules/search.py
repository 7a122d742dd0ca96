"""Local search for the short ordered list of rules that best matches given labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skfeatnn._base.progress import Progress
from skfeatnn._search.beam import beam_search
from skfeatnn._search.literals import (
    Term,
)
from skfeatnn._search.packing import Packed, Words
from skfeatnn._search.polish import Grammar

_BEAM_WIDTH = 8
_MAX_SWEEPS = 3
_MAX_DEFAULTS = 4
_MAX_CLASSES_A_STEP = 6
# A rule costs as much as this many conditions, on top of its own.
_RULE_PRICE = 3
# How many right rows a wrong one outweighs, in the start from pure rules.
_CAUTION = 5.0


class Clause(NamedTuple):
    term: Term
    label: int


class RuleSearch:
    """Maximises the weight of the rows that a list gets right, less its price.

    `seeds` are terms that are tried beside those that the beam finds.
    """

    def __init__(
        self,
        packed: Packed,
        rows: Words,
        grammar: Grammar,
        seeds: Sequence[Term],
        max_rules: int,
        condition_price: float,
    ) -> None:
        self.packed, self.rows, self.grammar = packed, rows, grammar
        self.seeds, self.max_rules, self.price = seeds, max_rules, condition_price
        self._passing: dict[Term, Words] = {}
        self._seed_rows = np.array([self.passing(seed) for seed in seeds], np.uint64)
        self._seed_rows = self._seed_rows.reshape(len(seeds), len(rows))
        self._of_class = [
            np.where(packed.word_class == label, rows, np.uint64(0))
            for label in range(packed.n_classes)
        ]

    def run(self, progress: Progress) -> tuple[list[Clause], int]:
        """Return the best list and its default label, over a few starts."""
        commonest_first = np.argsort(
            -self.packed.class_totals(self.rows), kind="stable"
        )
        found: list[tuple[list[Clause], int]] = []
        for default in commonest_first[:_MAX_DEFAULTS].tolist():
            if progress.is_stopped:
                return max(
                    found or [(self._seeded(default), default)],
                    key=lambda c: self.value(*c),
                )
            progress.begin()
            starts = self._seeded(default), self._covering(default)
            for start in dict.fromkeys([*map(tuple, starts), ()]):
                found.append((self._fill(list(start), default), default))
            progress.end()
        found.sort(key=lambda candidate: -self.value(*candidate))
        polished = [
            (self._sweep(clauses, default), default) for clauses, default in found[:2]
        ]
        return max(polished, key=lambda candidate: self.value(*candidate))

    def passing(self, term: Term) -> Words:
        if term not in self._passing:
            self._passing[term] = self.packed.passing(term, self.rows)
        return self._passing[term]

    def value(self, clauses: list[Clause], default: int) -> float:
        price = self.price * sum(_RULE_PRICE + len(clause.term) for clause in clauses)
        return round(float(self._weigh(self._right(clauses, default))) - price, 9)

    def _weigh(self, rows: Words) -> np.ndarray:
        return np.bitwise_count(rows) @ self.packed.word_weight

    def _right(self, clauses: list[Clause], default: int) -> Words:
        right = self._of_class[default]
        for term, label in reversed(clauses):
            passing = self.passing(term)
            right = (right & ~passing) | (self._of_class[label] & passing)
        return right

    def _seeded(self, default: int) -> list[Clause]:
        """Start from all the seeds, the purest first, each with its commonest label."""
        totals = {
            seed: self.packed.class_totals(self.passing(seed)) for seed in self.seeds
        }
        purest_first = sorted(
            totals, key=lambda s: -totals[s].max() / (totals[s].sum() + 1)
        )
        clauses = [Clause(seed, int(totals[seed].argmax())) for seed in purest_first]
        return self._trim(clauses[: 2 * self.max_rules], default)

    def _covering(self, default: int) -> list[Clause]:
        """Start from pure rules, as plain greed prefers broad ones with exceptions."""
        clauses: list[Clause] = []
        while len(clauses) < self.max_rules:
            longer = self._insert(clauses, default, [len(clauses)], _CAUTION)
            if self.value(longer, default) <= self.value(clauses, default):
                break
            clauses = longer
        return self._trim(clauses, default)

    def _fill(self, clauses: list[Clause], default: int) -> list[Clause]:
        """Insert the best rule while that helps."""
        while len(clauses) < self.max_rules:
            places = {0, len(clauses) // 2, len(clauses)}
            longer = self._trim(self._insert(clauses, default, places), default)
            if self.value(longer, default) <= self.value(clauses, default):
                break
            clauses = longer
        return clauses

    def _sweep(self, clauses: list[Clause], default: int) -> list[Clause]:
        """Take out each rule in turn, and put in the best that can replace it."""
        for _ in range(_MAX_SWEEPS):
            before = self.value(clauses, default)
            for index in range(self.max_rules):
                if index >= len(clauses):
                    break
                others = clauses[:index] + clauses[index + 1 :]
                swapped = self._insert(others, default, {0, index, len(others)})
                swapped = self._trim(swapped, default)
                if self.value(swapped, default) > self.value(clauses, default):
                    clauses = swapped
            clauses = self._fill(clauses, default)
            if self.value(clauses, default) < before + self.price:
                break
        return clauses

    def _insert(
        self,
        clauses: list[Clause],
        default: int,
        places: Iterable[int],
        caution: float = 1.0,
    ) -> list[Clause]:
        right = self._right(clauses, default)
        missed = self.packed.class_totals(self.rows & ~right)
        labels = np.argsort(-missed, kind="stable")[:_MAX_CLASSES_A_STEP]
        best, best_gain = clauses, -np.inf
        for place in sorted(places, reverse=True):
            reaching = self.rows
            for earlier in clauses[:place]:
                reaching = reaching & ~self.passing(earlier.term)
            for label in labels[missed[labels] > 0].tolist():
                # A rule wins its class's wrong rows, and loses the others' right rows.
                own = self._of_class[label]
                wins, losses = reaching & own & ~right, reaching & ~own & right
                seeded = self._weigh(self._seed_rows & wins)
                seeded -= caution * self._weigh(self._seed_rows & losses)
                packed = self.packed.one_against_rest(label)
                scale = np.where(packed.word_class, 1.0, caution)
                packed = packed._replace(word_weight=packed.word_weight * scale)
                depth = self.grammar.max_literals
                by_length = beam_search(
                    packed, wins | losses, self.grammar, _BEAM_WIDTH, depth
                )
                nets = dict(zip(self.seeds, seeded, strict=True))
                nets |= {found.best_net: found.net for found in by_length}
                for term, net in nets.items():
                    if (gain := net - self.price * len(term)) > best_gain + 1e-9:
                        best = [*clauses[:place], Clause(term, label), *clauses[place:]]
                        best_gain = gain
        return best

    def _trim(self, clauses: list[Clause], default: int) -> list[Clause]:
        """Drop the rules and conditions that do not pay their price."""
        while True:
            shorter = list(shortenings(clauses))
            if len(clauses) > self.max_rules:
                shorter = [
                    candidate for candidate in shorter if len(candidate) < len(clauses)
                ]
            values = [self.value(candidate, default) for candidate in shorter]
            fits = len(clauses) <= self.max_rules
            if not shorter or (fits and max(values) < self.value(clauses, default)):
                return clauses
            clauses = shorter[int(np.argmax(values))]


def shortenings(clauses: list[Clause]) -> Iterable[list[Clause]]:
    """Yield the list without each rule, and without each condition."""
    for index, (term, label) in enumerate(clauses):
        before, after = clauses[:index], clauses[index + 1 :]
        yield before + after
        for literal in term if len(term) > 1 else ():
            rest = tuple(other for other in term if other != literal)
            yield [*before, Clause(rest, label), *after]
