"""A class's cover: the ordered terms that give its labels the shortest code."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.information import xlog2x
from skfeatnn._search.description import description_length, eliminate
from skfeatnn._search.literals import Term
from skfeatnn._search.packing import Packed, Words


@cache
def term_price(n_literals: int, n_features: int) -> float:
    """Return the code length of a term: its size, then which literals it has."""
    choices = math.comb(2 * n_features, min(n_literals, n_features))
    return 2 * math.log2(n_literals + 1) + math.log2(choices)


class Cover:
    """Terms for class 1, the purest first, and their description length."""

    def __init__(
        self, packed: Packed, rows: Words, n_features: int, limit: int
    ) -> None:
        self.packed, self.rows = packed, rows
        self.n_features, self.limit = n_features, limit
        self._passing: dict[Term, Words] = {}
        self.terms: list[Term] = []
        self.length = self._length_of([])

    def passing(self, term: Term) -> Words:
        if term not in self._passing:
            self._passing[term] = self.packed.passing(term, self.rows)
        return self._passing[term]

    def rest(self, but_for: Term | None = None) -> Words:
        """Return the rows that no term passes, leaving one term out if asked."""
        others = self._covers([term for term in self.terms if term != but_for])
        return self.rows & ~np.bitwise_or.reduce(others, axis=0)

    def least_explained(self) -> Term:
        """Return the term whose own rows' labels have the longest code."""

        def label_length(term: Term) -> float:
            totals = self.packed.class_totals(self.rest(term) & self.passing(term))
            return round(float(xlog2x(totals.sum()) - xlog2x(totals).sum()), 6)

        return max(self.terms, key=label_length)

    def offer(self, candidates: Iterable[Term]) -> bool:
        """Take in the candidates that shorten the description. Say whether any did."""
        fresh = self._purest_first(set(candidates) - {(), *self.terms})
        before = self.length
        merged = self._purest_first([*self.terms, *fresh])
        for term in fresh:
            if len(self.terms) < self.limit:
                self._try([*self.terms, term])
        # Eliminating from all the terms at once lets a new one replace an old one.
        for terms in (self.terms, self._purest_first(self.terms), merged):
            self._try(self._paying(terms))
        self._passing = {term: self.passing(term) for term in self.terms}
        return self.length < before

    def substitute(self, old: Term, new: Term, min_gain: float) -> bool:
        """Swap a term for another if that saves `min_gain`, and say whether it did."""
        self._try([new if term == old else term for term in self.terms], min_gain)
        return new in self.terms

    def drop_unpaying(self) -> None:
        self.terms = self._paying(self.terms)
        self.length = self._length_of(self.terms)

    def _try(self, terms: list[Term], min_gain: float = 1e-6) -> None:
        length = self._length_of(terms)
        if length < self.length - min_gain:
            self.terms, self.length = terms, length

    def _paying(self, terms: list[Term]) -> list[Term]:
        covers, prices = self._covers(terms), self._prices(terms)
        return [
            terms[i]
            for i in eliminate(self.packed, self.rows, covers, prices, self.limit)
        ]

    def _length_of(self, terms: list[Term]) -> float:
        covers, prices = self._covers(terms), self._prices(terms)
        return description_length(self.packed, self.rows, covers, prices)

    def _covers(self, terms: list[Term]) -> Words:
        covers = np.array([self.passing(term) for term in terms], dtype=np.uint64)
        return covers.reshape(len(terms), len(self.rows))

    def _prices(self, terms: list[Term]) -> NDArray[np.float64]:
        return np.array([term_price(len(term), self.n_features) for term in terms])

    def _purest_first(self, terms: Iterable[Term]) -> list[Term]:
        def wilson_lower_bound(term: Term) -> float:
            n_0, n_1 = self.packed.class_totals(self.passing(term)).tolist()
            n = n_0 + n_1
            return (n_1 + 2 - 2 * math.sqrt(n_0 * n_1 / (n or 1) + 1)) / (n + 4)

        return sorted(terms, key=lambda t: (-round(wilson_lower_bound(t), 9), t))
