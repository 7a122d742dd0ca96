"""Where candidate terms come from: a tree's fringe first, then lookahead."""

from __future__ import annotations

from itertools import product

import numpy as np

from skfeatnn._binning.information import xlog2x
from skfeatnn._search.beam import beam_search
from skfeatnn._search.literals import Term, literal_of, opposite
from skfeatnn._search.packing import Packed, Words
from skfeatnn._search.parity import strongest_parities
from skfeatnn._search.polish import Grammar, polish
from skfeatnn._search.tree import Tree

# These were tuned on the concepts of the `noise` benchmark, for time against recovery.
_N_SEEDS = 12
_BEAM_DEPTH = 6
# Words that the beam may scan for each length of term.
_BEAM_WORK = 2**22
_MAX_PARITY = 7


def from_tree(
    packed: Packed, rows: Words, tree: Tree, grammar: Grammar, price: float
) -> set[Term]:
    """Polish the path to each of the richest nodes, and the last two tests on it."""
    n, n_1 = tree.weight, tree.weight_of_class_1
    n_out, n_1_out = n[0] - n, n_1[0] - n_1
    outside_length = xlog2x(n_out) - xlog2x(n_1_out) - xlog2x(n_out - n_1_out)
    is_rich = n_1 * n[0] > n_1[0] * n
    best_first = np.argsort(
        (tree.label_length + outside_length).round(6), kind="stable"
    )
    nodes = best_first[is_rich[best_first]][:_N_SEEDS].tolist()
    paths = {grammar.allowed_part(tree.path(node)) for node in nodes}
    fringes = {path[:2] for path in paths}
    return {polish(packed, rows, seed, grammar, price) for seed in paths | fringes}


def from_beam(packed: Packed, rows: Words, grammar: Grammar, price: float) -> set[Term]:
    """Look for terms whose literals each gain too little for a greedy tree."""
    width = int(np.clip(_BEAM_WORK // packed.matrix.size, 4, min(256, 4 * len(rows))))
    by_length = beam_search(packed, rows, grammar, width, _BEAM_DEPTH)
    seeds = [seed for best in by_length for seed in best[:4]]
    return {polish(packed, rows, seed, grammar, price) for seed in seeds}


def from_parity(
    packed: Packed, rows: Words, grammar: Grammar, budget: int
) -> set[Term]:
    """Look for features that have no gain until all of them are tested."""
    max_size = min(_MAX_PARITY, grammar.max_literals)
    features = _most_even_features(packed, rows, grammar)
    totals = packed.class_totals(rows)
    terms = set()
    for subset in strongest_parities(packed, rows, features, max_size, budget):
        literals = tuple(literal_of(feature, 0) for feature in subset)
        if grammar.allowed_part(literals) != literals:
            continue
        for cell in product(*((literal, opposite(literal)) for literal in literals)):
            n_0, n_1 = packed.class_totals(packed.passing(cell, rows))
            # Three standard errors: a lesser excess could never pay for the term.
            excess = n_1 * totals[0] - n_0 * totals[1]
            if excess > 3 * np.sqrt((n_0 + n_1) * totals[0] * totals[1]):
                terms.add(cell)
    return terms


def _most_even_features(packed: Packed, rows: Words, grammar: Grammar) -> list[int]:
    """Return each column's feature that comes nearest to halving the rows."""
    on = packed.word_weight @ np.bitwise_count(packed.matrix & rows[:, None])
    imbalance = np.abs(on / packed.class_totals(rows).sum() - 0.5).round(9)
    most_even_first = np.argsort(imbalance, kind="stable")
    _, first = np.unique(grammar.column[most_even_first], return_index=True)
    return sorted(f for f in most_even_first[first].tolist() if imbalance[f] < 0.45)
