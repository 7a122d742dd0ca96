"""Where candidate terms come from: a tree's fringe first, then lookahead."""

from __future__ import annotations

from itertools import product

import numpy as np

from skfeatnn._algorithms.bits.beam import beam_search
from skfeatnn._algorithms.bits.packing import Bits, Term, Words
from skfeatnn._algorithms.bits.parity import strongest_parities
from skfeatnn._algorithms.bits.polish import Grammar, polish
from skfeatnn._algorithms.bits.tree import Tree
from skfeatnn._vocabulary.information import xlog2x

_N_SEEDS = 12
_REACH = 4
_BEAM_DEPTH = 6
# Words that one level of the beam may scan.
_BEAM_WORK = 2**22
_MAX_PARITY = 7


def from_tree(
    bits: Bits, rows: Words, tree: Tree, grammar: Grammar, price: float
) -> set[Term]:
    """Polish the path to each of the richest nodes, and the last two tests on it."""
    n, n_1 = tree.weight, tree.weight_of_class_1
    n_out, n_1_out = n[0] - n, n_1[0] - n_1
    outside_bits = xlog2x(n_out) - xlog2x(n_1_out) - xlog2x(n_out - n_1_out)
    is_rich = n_1 * n[0] > n_1[0] * n
    best_first = np.argsort((tree.label_bits + outside_bits).round(6), kind="stable")
    nodes = best_first[is_rich[best_first]][:_N_SEEDS].tolist()
    paths = {grammar.allowed_part(tree.path(node)) for node in nodes}
    fringes = {path[:2] for path in paths}
    return {polish(bits, rows, path, grammar, price) for path in paths} | {
        polish(bits, rows, fringe, grammar, price, _REACH) for fringe in fringes
    }


def from_beam(bits: Bits, rows: Words, grammar: Grammar, price: float) -> set[Term]:
    """Look for terms whose first literals say too little for a greedy tree."""
    width = int(np.clip(_BEAM_WORK // bits.matrix.size, 4, min(256, 4 * len(rows))))
    levels = beam_search(bits, rows, grammar, width, _BEAM_DEPTH)
    seeds = [seed for level in levels for seed in level.most_correlated[:4]]
    return {polish(bits, rows, seed, grammar, price) for seed in seeds}


def from_parity(bits: Bits, rows: Words, grammar: Grammar, budget: int) -> set[Term]:
    """Look for features that say nothing until all of them are known."""
    max_size = min(_MAX_PARITY, grammar.max_literals)
    features = _most_even_features(bits, rows, grammar)
    totals = bits.class_totals(rows)
    terms = set()
    for subset in strongest_parities(bits, rows, features, max_size, budget):
        literals = tuple(2 * feature for feature in subset)
        if grammar.allowed_part(literals) != literals:
            continue
        for cell in product(*((literal, literal + 1) for literal in literals)):
            n_0, n_1 = bits.class_totals(bits.passing(cell, rows))
            # Three standard errors: a lesser excess could never pay for the term.
            excess = n_1 * totals[0] - n_0 * totals[1]
            if excess > 3 * np.sqrt((n_0 + n_1) * totals[0] * totals[1]):
                terms.add(cell)
    return terms


def _most_even_features(bits: Bits, rows: Words, grammar: Grammar) -> list[int]:
    """Return each column's feature that comes nearest to halving the rows."""
    on = bits.word_weight @ np.bitwise_count(bits.matrix & rows[:, None])
    lean = np.abs(on / bits.class_totals(rows).sum() - 0.5).round(9)
    most_even_first = np.argsort(lean, kind="stable")
    _, first = np.unique(grammar.column[most_even_first], return_index=True)
    return sorted(f for f in most_even_first[first].tolist() if lean[f] < 0.45)
