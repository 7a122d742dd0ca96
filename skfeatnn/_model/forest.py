"""Boosted oblivious trees, in which all the nodes of a level make the same test.

A tree is then a few tests and a table. Level d gives the bit 2 ** d of a row's leaf.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._binning.bins import Bins
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._storage.registry import stored

# Pairs of a row and a tree that are worked on at a time, to stay in the cache.
_BLOCK_CELLS = 2**18
# No rank passes this threshold, so a level that has it tests nothing.
NEVER = 255


@stored
@dataclass(frozen=True, eq=False)
class View:
    """A column's bins in some order. `ranks` has a place for each of `Bins`'."""

    column: Column
    cuts: Floats
    ranks: NDArray[np.uint8]

    def __post_init__(self) -> None:
        if self.ranks.shape != (len(self.bins),):
            raise ValueError("a view's ranks do not fit its bins")

    @cached_property
    def bins(self) -> Bins:
        return Bins(self.column, self.cuts)


@stored
@dataclass(frozen=True, eq=False)
class Trees:
    """Each level tests whether the rank in a `view` is above a `threshold`.

    Those have shape (n_trees, depth). A leaf adds `unit` times its `leaves`, of shape
    (n_trees, n_leaves, n_scores), and `covers` follow its training weight.
    """

    views: tuple[View, ...]
    view: NDArray[np.int32]
    threshold: NDArray[np.uint8]
    leaves: NDArray[np.int16]
    covers: NDArray[np.uint16]
    unit: float

    def __post_init__(self) -> None:
        shape = len(self.view), 2 ** self.view.shape[1]
        fits = self.leaves.shape[:2] == self.covers.shape == shape
        is_known = ((self.view >= 0) & (self.view < len(self.views))).all()
        if not (fits and is_known and self.view.shape == self.threshold.shape):
            raise ValueError("the trees' tests do not fit their leaves")


@stored
@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of some members' trees, times `factor`."""

    members: tuple[Trees, ...]
    factor: float = 1.0

    @cached_property
    def views(self) -> list[View]:
        return list(
            dict.fromkeys(view for trees in self.members for view in trees.views)
        )

    @cached_property
    def positions(self) -> list[int]:
        return sorted({view.column.position for view in self.views})

    @cached_property
    def tests(self) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.intp]]:
        """The distinct tests' views and thresholds, and the test of each level."""
        index = {view: place for place, view in enumerate(self.views)}
        keys = np.vstack(
            [
                np.array([index[v] for v in trees.views])[trees.view] * 256
                + trees.threshold
                for trees in self.members
            ]
        )
        distinct, of_level = np.unique(keys, return_inverse=True)
        return (
            distinct // 256,
            (distinct % 256).astype(np.uint8),
            of_level.reshape(keys.shape),
        )

    @cached_property
    def leaves(self) -> Floats:
        return np.vstack([t.leaves * (t.unit * self.factor) for t in self.members])

    @cached_property
    def covers(self) -> Floats:
        # An empty leaf keeps a trace of weight, so that every node has a mean.
        covers = np.vstack([trees.covers for trees in self.members]) + 1e-3
        return covers / covers.sum(axis=1, keepdims=True)

    @cached_property
    def columns_tested(self) -> NDArray[np.intp]:
        """The position of the column that each level tests, as (n_trees, depth)."""
        view, _, of_level = self.tests
        return np.array([each.column.position for each in self.views])[view][of_level]

    def ranks(self, values: Values) -> NDArray[np.uint8]:
        """Return each row's rank in each view, of shape (n_views, n_rows)."""
        ranks = np.empty((len(self.views), values.n_rows), np.uint8)
        for bins, indices, table in self._by_bins:
            ranks[indices] = table[:, bins.of(values[bins.column.position])]
        return ranks

    def leaves_reached(
        self, ranks: NDArray[np.uint8], trees: Any = slice(None)
    ) -> NDArray[np.uint8]:
        """Return each row's leaf in each tree, of shape (n_trees, n_rows)."""
        view, threshold, of_level = self.tests
        passes = (ranks[view] > threshold[:, None]).view(np.uint8)
        of_level = of_level[trees]
        reached = passes[of_level[:, -1]]
        for tests in of_level.T[-2::-1]:
            reached += reached
            reached += passes[tests]
        return reached

    def scores(self, values: Values) -> Floats:
        """Return the trees' total for each row, of shape (n_rows, n_scores)."""
        return np.vstack([self.total(reached) for reached in self._blocks(values)])

    def total(self, reached: NDArray[np.uint8], trees: Any = slice(None)) -> Floats:
        """Add up the leaves that each row reached, into (n_rows, n_scores)."""
        n_trees, n_leaves, n_scores = self.leaves.shape
        at = reached + np.arange(n_trees)[trees, None] * n_leaves
        return self.leaves.reshape(-1, n_scores).take(at, axis=0).sum(axis=0)

    def scores_of_row(self, row: Mapping[int, float]) -> Floats:
        view, threshold, of_level = self.tests
        ranks = np.array(
            [v.ranks[v.bins.of_one(row[v.column.position])] for v in self.views]
        )
        passes = (ranks[view] > threshold).view(np.uint8)
        reached = passes.take(of_level) @ (
            1 << np.arange(of_level.shape[1], dtype=np.uint8)
        )
        return self.leaves[np.arange(len(reached)), reached].sum(axis=0, keepdims=True)

    def contributions(
        self, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Split a score into its training mean and a part for each column.

        A level's part is what knowing its test adds to the expected score. That is
        averaged over two opposite orders, which gives pairs their Shapley values.
        """
        leaves, covers = self.leaves[:, :, score], self.covers
        n_trees, depth = self.columns_tested.shape
        shape = n_trees, *[2] * depth
        masses, sizes = (leaves * covers).reshape(shape), covers.reshape(shape)
        by_level = np.zeros((depth, *shape))
        for order in (range(depth), range(depth)[::-1]):
            mass, size, known = masses, sizes, leaves.reshape(shape)
            for level in order:
                mass, size = (a.sum(depth - level, keepdims=True) for a in (mass, size))
                by_level[level] += (known - (known := mass / size)) / 2
        adders = [
            sparse.csr_array(
                (np.ones(n_trees), (tested, np.arange(n_trees))), (n_columns, n_trees)
            )
            for tested in self.columns_tested.T
        ]
        firsts = np.arange(n_trees)[:, None] * leaves.shape[1]
        parts = [
            sum(
                adder @ table.take(at)
                for adder, table in zip(adders, by_level, strict=True)
            )
            for at in (reached + firsts for reached in self._blocks(values))
        ]
        return float(masses.sum()), np.hstack(parts).T

    def _blocks(self, values: Values) -> Iterator[NDArray[np.uint8]]:
        """Yield the leaves that are reached, for a block of rows at a time."""
        size = max(_BLOCK_CELLS // len(self.leaves), 64)
        for _, chunk in values.select(self.positions).chunks(2**15):
            ranks = self.ranks(chunk)
            for start in range(0, chunk.n_rows, size):
                yield self.leaves_reached(ranks[:, start : start + size])

    @cached_property
    def _by_bins(self) -> list[tuple[Bins, list[int], NDArray[np.uint8]]]:
        """Views of one column share its bins, which are then found only once."""
        groups = defaultdict(list)
        for index, view in enumerate(self.views):
            groups[view.column.position, view.cuts.tobytes()].append(index)
        return [
            (
                self.views[each[0]].bins,
                each,
                np.array([self.views[i].ranks for i in each]),
            )
            for each in groups.values()
        ]
