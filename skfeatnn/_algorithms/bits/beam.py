"""Beam search for terms that are rich in class 1."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.bits.counting import count_features, literal_word, may_join
from skfeatnn._algorithms.bits.packing import Bits, Term, Words
from skfeatnn._algorithms.bits.polish import Grammar
from skfeatnn._algorithms.jit import kernel


class Level(NamedTuple):
    """The best terms of one length, by two measures."""

    most_correlated: list[Term]
    best_net: Term
    net: float


def beam_search(
    bits: Bits, rows: Words, grammar: Grammar, width: int, depth: int
) -> list[Level]:
    """Extend the `width` terms that correlate best with class 1, a literal at a time.

    A term's net is its weight of class 1 less its weight of class 0.
    """
    totals = bits.class_totals(rows)
    n_columns = int(grammar.column.max()) + 1
    levels: list[Level] = []
    beam: list[Term] = [()]
    while beam and totals[1] > 0 and len(levels) < min(depth, grammar.max_literals):
        # The last slot of each parent holds its best net; the others, one a column.
        scores = np.full((len(beam), n_columns + 1), -np.inf)
        literals = np.zeros(scores.shape, dtype=np.intp)
        parents = np.array(beam, dtype=np.intp)
        _extend(bits, rows, parents, grammar, totals, scores, literals)
        scores = scores.round(9)
        best = int(scores[:, -1].argmax())
        best_net = tuple(sorted((*beam[best], int(literals[best, -1]))))
        flat = scores[:, :-1].ravel()
        children: dict[Term, None] = {}
        for index in np.argsort(-flat, kind="stable")[
            : width * (len(levels) + 1)
        ].tolist():
            if len(children) == width or flat[index] == -np.inf:
                break
            parent, column = divmod(index, n_columns)
            children[tuple(sorted((*beam[parent], int(literals[parent, column]))))] = (
                None
            )
        beam = list(children)
        levels.append(Level(beam, best_net, float(scores[best, -1])))
    return levels


@kernel
def _extend(
    bits: Bits,
    rows: Words,
    parents: NDArray[np.intp],
    grammar: Grammar,
    totals: NDArray[np.float64],
    scores: NDArray[np.float64],
    literals: NDArray[np.intp],
) -> None:
    matrix, columns, group, clash = (
        bits.matrix,
        grammar.column,
        grammar.group,
        grammar.clash,
    )
    words = np.arange(len(rows))
    passing = np.empty(len(rows), dtype=np.uint64)
    ones, inside = np.empty((2, matrix.shape[1])), np.empty(2)
    total, net_slot = totals[0] + totals[1], scores.shape[1] - 1
    for parent in range(len(parents)):
        term = parents[parent]
        for word in range(len(rows)):
            passing[word] = rows[word]
            for literal in term:
                passing[word] &= literal_word(matrix, word, literal)
        count_features(bits, words, passing, ones, inside)
        for literal in range(2 * matrix.shape[1]):
            feature = literal >> 1
            n_0, n_1 = ones[0, feature], ones[1, feature]
            if literal & 1:
                n_0, n_1 = inside[0] - n_0, inside[1] - n_1
            size = n_0 + n_1
            if n_1 <= 0 or size >= (inside[0] + inside[1]) * (1 - 1e-12):
                continue
            score = (n_1 - size * totals[1] / total) / math.sqrt(
                size * (1 - size / total)
            )
            for slot, value in ((columns[feature], score), (net_slot, n_1 - n_0)):
                is_better = value > scores[parent, slot] + 1e-9
                if is_better and may_join(feature, term, group, clash):
                    scores[parent, slot], literals[parent, slot] = value, literal
