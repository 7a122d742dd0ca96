"""Adding and dropping a term's literals until each one pays for itself."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import helper, kernel
from skfeatnn._search.counting import (
    cell_length,
    count_features,
    label_length,
    literal_word,
    may_join,
    popcount,
)
from skfeatnn._search.literals import Term, feature_of, literal_of
from skfeatnn._search.packing import Packed, Words


class Grammar(NamedTuple):
    """Which terms are allowed. Features may not meet if their groups `clash`.

    `column` and `group` have shape (n_features,), and `clash` (n_groups, n_groups).
    """

    max_literals: int
    column: NDArray[np.intp]
    group: NDArray[np.intp]
    clash: NDArray[np.bool_]

    def allowed_part(self, literals: Term) -> Term:
        """Take literals in order, passing over those that break a rule."""
        kept: list[int] = []
        for literal in literals:
            clashes = self.clash[self.group[feature_of(literal)]]
            if not any(clashes[self.group[feature_of(other)]] for other in kept):
                kept.append(literal)
        return tuple(kept[: self.max_literals])


def polish(
    packed: Packed,
    rows: Words,
    seed: Term,
    grammar: Grammar,
    price: float,
) -> Term:
    """Turn a seed into a term for class 1, which no further literal would improve.

    A literal pays if the split that it makes, among the rows that pass the others,
    shortens the code by more than `price`.
    """
    term = np.zeros(grammar.max_literals, dtype=np.intp)
    term[: len(seed)] = seed
    length = _polish(packed, rows, term, len(seed), grammar, float(price))
    return tuple(sorted(term[:length].tolist()))


@kernel
def _polish(
    packed: Packed,
    rows: Words,
    term: NDArray[np.intp],
    length: int,
    grammar: Grammar,
    price: float,
) -> int:
    words = np.arange(len(rows))
    passing = np.empty(len(rows), dtype=np.uint64)
    near_misses = np.empty((len(term), 2))
    ones, inside = np.empty((2, packed.matrix.shape[1])), np.empty(2)
    for _ in range(4 * len(term)):
        _apply(packed, rows, term[:length], passing, inside, near_misses)
        weakest, least = 0, math.inf
        for i in range(length):
            saving = _saving(
                inside[0],
                inside[1],
                near_misses[i, 0],
                near_misses[i, 1],
                packed.xlog2x,
            )
            if saving < least - 1e-9:
                weakest, least = i, saving
        if least < price:
            length -= 1
            term[weakest] = term[length]
            continue

        literal, saving = -1, -math.inf
        if length < len(term) and inside[0] > 0:
            count_features(packed, words, passing, ones, inside)
            literal, saving = _best_addition(
                ones, inside, term[:length], grammar, packed
            )
        if literal < 0 or saving <= price:
            break
        term[length] = literal
        length += 1
    return length


@helper
def _apply(
    packed: Packed,
    rows: Words,
    term: NDArray[np.intp],
    passing: Words,
    inside: NDArray[np.float64],
    near_misses: NDArray[np.float64],
) -> None:
    """Find the rows that pass, and weigh those that fail on one literal alone."""
    matrix = packed.matrix
    for label in range(2):
        inside[label] = 0
        for i in range(len(term)):
            near_misses[i, label] = 0
    for word in range(len(rows)):
        no_fail, one_fail = rows[word], np.uint64(0)
        for literal in term:
            holds = literal_word(matrix, word, literal)
            one_fail = (one_fail & holds) | (no_fail & ~holds)
            no_fail &= holds
        passing[word] = no_fail
        label, weight = packed.word_class[word], packed.word_weight[word]
        inside[label] += weight * popcount(no_fail)
        for i in range(len(term)):
            failed = one_fail & ~literal_word(matrix, word, term[i])
            near_misses[i, label] += weight * popcount(failed)


@helper
def _saving(
    in_0: float, in_1: float, out_0: float, out_1: float, table: NDArray[np.float64]
) -> float:
    if in_1 * out_0 <= in_0 * out_1:
        return -math.inf
    whole = cell_length(in_0 + out_0, in_1 + out_1, table)
    return whole - cell_length(in_0, in_1, table) - cell_length(out_0, out_1, table)


@helper
def _best_addition(
    ones: NDArray[np.float64],
    totals: NDArray[np.float64],
    term: NDArray[np.intp],
    grammar: Grammar,
    packed: Packed,
) -> tuple[int, float]:
    table, group, clash = packed.xlog2x, grammar.group, grammar.clash
    best, least, saving = -1, math.inf, -math.inf
    for feature in range(ones.shape[1]):
        on_0, on_1 = ones[0, feature], ones[1, feature]
        off_0, off_1 = totals[0] - on_0, totals[1] - on_1
        if on_1 * off_0 == on_0 * off_1:
            continue
        cost = label_length(on_0, on_1, table) + label_length(off_0, off_1, table)
        if cost < least - 1e-9 and may_join(feature, term, group, clash):
            least = cost
            if on_1 * off_0 > on_0 * off_1:
                best = literal_of(feature, 0)
                saving = _saving(on_0, on_1, off_0, off_1, table)
            else:
                best = literal_of(feature, 1)
                saving = _saving(off_0, off_1, on_0, on_1, table)
    return best, saving
