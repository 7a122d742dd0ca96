"""Beam search for terms that are rich in class 1."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import kernel
from skfeatnn._search.counting import count_features, literal_word, may_join
from skfeatnn._search.literals import Term, feature_of, is_negation
from skfeatnn._search.packing import Packed, Words
from skfeatnn._search.polish import Grammar


def beam_search(
    packed: Packed, rows: Words, grammar: Grammar, width: int, depth: int
) -> list[list[Term]]:
    """Extend the `width` terms that correlate best with class 1, a literal at a time.

    The result has the best terms of each length.
    """
    totals = packed.class_totals(rows)
    n_columns = int(grammar.column.max()) + 1
    by_length: list[list[Term]] = []
    beam: list[Term] = [()]
    while beam and totals[1] > 0 and len(by_length) < min(depth, grammar.max_literals):
        scores = np.full((len(beam), n_columns), -np.inf)
        literals = np.zeros(scores.shape, dtype=np.intp)
        parents = np.array(beam, dtype=np.intp)
        _extend(packed, rows, parents, grammar, totals, scores, literals)
        flat = scores.round(9).ravel()
        children: dict[Term, None] = {}
        # A term can be reached from as many parents as it has literals.
        best_first = np.argsort(-flat, kind="stable")[: width * (len(by_length) + 1)]
        for index in best_first.tolist():
            if len(children) == width or flat[index] == -np.inf:
                break
            parent, column = divmod(index, n_columns)
            child = sorted((*beam[parent], int(literals[parent, column])))
            children[tuple(child)] = None
        beam = list(children)
        by_length.append(beam)
    return by_length


@kernel
def _extend(
    packed: Packed,
    rows: Words,
    parents: NDArray[np.intp],
    grammar: Grammar,
    totals: NDArray[np.float64],
    scores: NDArray[np.float64],
    literals: NDArray[np.intp],
) -> None:
    """Fill `scores` and `literals`, of shape (n_parents, n_columns)."""
    matrix, columns = packed.matrix, grammar.column
    group, clash = grammar.group, grammar.clash
    words = np.arange(len(rows))
    passing = np.empty(len(rows), dtype=np.uint64)
    ones, inside = np.empty((2, matrix.shape[1])), np.empty(2)
    total = totals[0] + totals[1]
    for parent in range(len(parents)):
        term = parents[parent]
        for word in range(len(rows)):
            passing[word] = rows[word]
            for literal in term:
                passing[word] &= literal_word(matrix, word, literal)
        count_features(packed, words, passing, ones, inside)
        for literal in range(2 * matrix.shape[1]):
            feature = feature_of(literal)
            n_0, n_1 = ones[0, feature], ones[1, feature]
            if is_negation(literal):
                n_0, n_1 = inside[0] - n_0, inside[1] - n_1
            size = n_0 + n_1
            if n_1 <= 0 or size >= (inside[0] + inside[1]) * (1 - 1e-12):
                continue
            score = (n_1 - size * totals[1] / total) / math.sqrt(
                size * (1 - size / total)
            )
            slot = columns[feature]
            is_better = score > scores[parent, slot] + 1e-9
            if is_better and may_join(feature, term, group, clash):
                scores[parent, slot], literals[parent, slot] = score, literal
