"""Growing an information-gain tree on packed rows, and pruning it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import helper, kernel
from skfeatnn._search.counting import count_features, xlog2x
from skfeatnn._search.literals import Term, literal_of
from skfeatnn._search.packing import Packed, Words

LEAF = -1


class Tree(NamedTuple):
    """Arrays of shape (n_nodes,). An "off" child directly follows its "on" sibling."""

    feature: NDArray[np.intp]
    parent: NDArray[np.intp]
    on_child: NDArray[np.intp]
    majority: NDArray[np.intp]
    weight: NDArray[np.float64]
    weight_of_class_1: NDArray[np.float64]
    label_length: NDArray[np.float64]

    def tested(self) -> list[int]:
        return np.unique(self.feature[self.feature != LEAF]).tolist()

    def sibling(self, node: int) -> int:
        return node + 1 if node % 2 else node - 1

    def path(self, node: int, limit: float = math.inf) -> Term:
        """Return the literals that lead to a node, the nearest first."""
        literals: list[int] = []
        while node and len(literals) < limit:
            is_off = node % 2 == 0
            node = int(self.parent[node])
            literals.append(literal_of(int(self.feature[node]), is_off))
        return tuple(literals)


def grow_tree(packed: Packed, rows: Words, max_depth: int | None = None) -> Tree:
    """Split until each leaf is pure or cannot be split. The first feature wins ties."""
    n_rows = max(int(np.bitwise_count(rows).sum()), 1)
    size = 2 * (n_rows if max_depth is None else min(n_rows, 2**max_depth))
    tree = Tree(*np.full((4, size), LEAF, dtype=np.intp), *np.zeros((3, size)))
    # Waiting nodes share no row, so their nonzero words fit in this much.
    words = np.zeros(n_rows + len(rows), dtype=np.intp)
    masks = np.zeros(len(words), dtype=np.uint64)
    words[: len(rows)], masks[: len(rows)] = np.arange(len(rows)), rows
    waiting = np.zeros((size, 4), dtype=np.intp)
    waiting[0] = 0, 0, len(rows), max_depth or size
    n_nodes = n_waiting = 1
    while n_waiting:
        n_nodes, n_waiting = _grow(
            packed, tree, words, masks, waiting, n_nodes, n_waiting
        )
    return Tree(*(array[:n_nodes] for array in tree))  # type: ignore[arg-type]


@kernel
def _grow(
    packed: Packed,
    tree: Tree,
    words: NDArray[np.intp],
    masks: Words,
    waiting: NDArray[np.intp],
    n_nodes: int,
    n_waiting: int,
) -> tuple[int, int]:
    """Split waiting nodes for a while, then return so that Ctrl-C can be seen."""
    matrix = packed.matrix
    ones = np.empty((packed.n_classes, matrix.shape[1]))
    totals = np.empty(packed.n_classes)
    work = 0
    while n_waiting and work < 2**28:
        n_waiting -= 1
        node, start, stop, depth_left = waiting[n_waiting]
        work += (stop - start + 20 * len(totals)) * matrix.shape[1]
        count_features(packed, words[start:stop], masks[start:stop], ones, totals)
        majority = 0
        for label in range(len(totals)):
            tree.weight[node] += totals[label]
            tree.label_length[node] -= xlog2x(totals[label], packed.xlog2x)
            majority = label if totals[label] > totals[majority] else majority
        tree.label_length[node] += xlog2x(tree.weight[node], packed.xlog2x)
        tree.majority[node], tree.weight_of_class_1[node] = majority, totals[1]
        if depth_left == 0 or totals[majority] == tree.weight[node]:
            continue
        feature = _best_split(ones, totals, tree.weight[node], packed.xlog2x)
        if feature == LEAF:
            continue

        # "On" rows overwrite the node's own entries; "off" rows go after them.
        middle, end = start, stop
        for i in range(start, stop):
            word, mask = words[i], masks[i]
            on = mask & matrix[word, feature]
            if on:
                words[middle], masks[middle] = word, on
                middle += 1
            if on != mask:
                words[end], masks[end] = word, mask ^ on
                end += 1
        for i in range(end - stop):
            words[middle + i], masks[middle + i] = words[stop + i], masks[stop + i]
        tree.feature[node], tree.on_child[node] = feature, n_nodes
        for first, last in ((start, middle), (middle, middle + end - stop)):
            tree.parent[n_nodes] = node
            waiting[n_waiting, 0], waiting[n_waiting, 1] = n_nodes, first
            waiting[n_waiting, 2], waiting[n_waiting, 3] = last, depth_left - 1
            n_nodes, n_waiting = n_nodes + 1, n_waiting + 1
    return n_nodes, n_waiting


@helper
def _best_split(
    ones: NDArray[np.float64],
    totals: NDArray[np.float64],
    total: float,
    table: NDArray[np.float64],
) -> int:
    best, least = LEAF, math.inf
    for feature in range(ones.shape[1]):
        on = off = 0.0
        for label in range(len(totals)):
            on += ones[label, feature]
            off += totals[label] - ones[label, feature]
        if on == 0 or off <= 1e-12 * total:
            continue
        cost = xlog2x(on, table) + xlog2x(off, table)
        for label in range(len(totals)):
            count = ones[label, feature]
            cost -= xlog2x(count, table) + xlog2x(totals[label] - count, table)
        if cost < least - 1e-11 * total:
            best, least = feature, cost
    return best


def prune_tree(tree: Tree, split_price: float) -> Tree:
    """Keep each subtree of a two-class tree only if it shortens the description."""
    lengths = (tree.label_length + np.log2(tree.weight + 1) / 2).tolist()
    feature = tree.feature.copy()
    inner = np.flatnonzero(feature != LEAF).tolist()
    for node in reversed(inner):
        child = tree.on_child[node]
        split = split_price + lengths[child] + lengths[child + 1]
        if split < lengths[node]:
            lengths[node] = split
        else:
            feature[node] = LEAF
    for node in inner:
        if node and feature[tree.parent[node]] == LEAF:
            feature[node] = LEAF
    return tree._replace(feature=feature)
