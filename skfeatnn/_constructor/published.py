"""The published loops: FRINGE, symmetric FRINGE and DCFringe, on unpruned trees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.stages import Limits, Stage
from skfeatnn._constructor.trees import described, fringe_leaves
from skfeatnn._model.conditions import Formula
from skfeatnn._search.literals import opposite
from skfeatnn._search.packing import Words
from skfeatnn._search.pool import Pool
from skfeatnn._search.tree import LEAF, Tree, grow_tree


def run_published(
    pool: Pool, labels: list[str], pattern: str, limits: Limits, progress: Progress
) -> list[Stage]:
    """Grow a tree, add the features at its fringe, and repeat until none is new."""
    layout = pool.layout
    seen = {layout.fingerprint(np.array(words)) for words in pool.packed.matrix.T}
    room = limits.max_features
    stages: list[Stage] = []
    while True:
        progress.begin()
        tree = grow_tree(pool.packed, layout.rows)
        is_last = progress.end() or len(stages) + 1 == limits.max_generations
        built: dict[Formula, Words] = {}
        is_read = fringe_leaves(
            tree, pattern in ("auto", "symmetric") or len(labels) > 2
        )
        for formula, words in _fringe(pool, tree, is_read, pattern):
            if is_last or len(built) == room:
                break
            key = layout.fingerprint(words)
            is_barred = limits.barriers.forbid(formula.columns)
            is_long = len(formula.conditions) > limits.max_literals
            if not (key in seen or is_barred or is_long):
                seen.add(key)
                built[formula] = words
        shown = described(tree, pool.formulas, labels, is_read)
        stages.append(Stage(shown.tests, tuple(built), shown))
        if not built:
            return stages
        room -= len(built)
        pool = pool.extended(built, built.values())


def _fringe(
    pool: Pool, tree: Tree, is_read: NDArray[np.bool_], pattern: str
) -> Iterator[tuple[Formula, Words]]:
    """Yield the features at the fringe, those with the most rows behind them first."""
    is_leaf = tree.feature == LEAF
    weights: Counter[tuple[tuple[int, ...], bool]] = Counter()
    for leaf in np.flatnonzero(is_read).tolist():
        last, before = tree.path(leaf, 2)
        uncle = tree.sibling(int(tree.parent[leaf]))
        is_disjunction = bool(
            pattern == "dcfringe"
            and is_leaf[uncle]
            and tree.majority[uncle] == tree.majority[leaf]
        )
        # By De Morgan's law, the disjunction is the negation of the sibling's path.
        term = tuple(sorted((opposite(last) if is_disjunction else last, before)))
        weights[term, is_disjunction] += tree.weight[leaf]
    for term, is_disjunction in sorted(weights, key=lambda k: -round(weights[k], 9)):
        formula, words = pool.formula(term), pool.passing(term)
        if is_disjunction:
            formula, words = formula.negate(), words ^ pool.layout.rows
        yield formula, words
