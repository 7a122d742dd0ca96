"""A generation's tree, as users see it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._model.conditions import Formula
from skfeatnn._search.tree import LEAF, Tree
from skfeatnn._storage.registry import stored


@stored
@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree:
    """The tree of one :class:`Generation`. Node 0 is its root.

    Attributes
    ----------
    tests : tuple
        The conditions and features that it tests.
    labels : tuple of str
        The names of its classes.
    test, if_true, label : ndarray of shape (n_nodes,)
        Each node's index into `tests`, the node for rows that pass, and its majority's
        index into `labels`. Rows that fail go to ``if_true + 1``. A leaf's test is -1.
    weight : ndarray of shape (n_nodes,)
        The cases that reach each node.
    is_fringe : ndarray of bool of shape (n_nodes,)
        The leaves whose last two tests suggest a new feature.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> published = FringeFeatureConstructor(pattern="fringe", prune=False).fit(X, y)
    >>> published.generations_[0].tree.to_frame()
      test  if_true  if_false label  weight  is_fringe
    0   x0        1         2     0     4.0      False
    1   x1        3         4     0     2.0      False
    2            -1        -1     0     2.0      False
    3            -1        -1     1     1.0       True
    4            -1        -1     0     1.0      False
    """

    tests: tuple[Formula, ...]
    labels: tuple[str, ...]
    test: NDArray[np.intp]
    if_true: NDArray[np.intp]
    label: NDArray[np.intp]
    weight: NDArray[np.float64]
    is_fringe: NDArray[np.bool_]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each node."""
        return pd.DataFrame(
            {
                "test": np.array([*map(str, self.tests), ""], object)[self.test],
                "if_true": self.if_true,
                "if_false": np.where(self.test == LEAF, LEAF, self.if_true + 1),
                "label": np.array(self.labels, object)[self.label],
                "weight": self.weight,
                "is_fringe": self.is_fringe,
            }
        )

    def __repr__(self) -> str:
        return f"DecisionTree({len(self.test)} nodes)"


def described(
    tree: Tree,
    formulas: Sequence[Formula],
    labels: Sequence[str],
    is_fringe: NDArray[np.bool_],
    above: Sequence[tuple[Formula, float]] = (),
) -> DecisionTree:
    """Describe a tree, below a chain of terms that each take rows of class 1."""
    is_reached = np.append(True, tree.feature[tree.parent[1:]] != LEAF)
    shift = 2 * len(above)
    number = np.cumsum(is_reached) - 1 + shift
    used = tree.tested()
    test = np.searchsorted(used, tree.feature) + len(above)
    subtree = np.array(
        [
            *np.where(tree.feature == LEAF, LEAF, [test, number[tree.on_child]]),
            tree.majority,
        ]
    )
    chain, weights = [], []
    left = tree.weight[0] + sum(weight for _, weight in above)
    for index, (_, weight) in enumerate(above):
        chain += [(index, 2 * index + 1, int(weight > left / 2)), (LEAF, LEAF, 1)]
        weights += [left, weight]
        left -= weight
    nodes = np.hstack(
        [np.array(chain, np.intp).reshape(-1, 3).T, subtree[:, is_reached]]
    )
    return DecisionTree(
        (*(formula for formula, _ in above), *(formulas[index] for index in used)),
        tuple(labels),
        nodes[0],
        nodes[1],
        nodes[2],
        np.append(weights, tree.weight[is_reached]),
        np.append(np.zeros(shift, bool), is_fringe[is_reached]),
    )


def fringe_leaves(tree: Tree, reads_all: bool) -> NDArray[np.bool_]:
    """Mark the leaves of class 1, or of any, that lie below two tests or more."""
    return (
        (tree.feature == LEAF) & (tree.parent > 0) & (reads_all | (tree.majority == 1))
    )
