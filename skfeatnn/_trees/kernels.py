"""Growing one oblivious tree, and counting the rows in its leaves."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Singles
from skfeatnn._jit import helper, kernel
from skfeatnn._lanes import lane_adder
from skfeatnn._model.forest import NEVER

# Views that are counted in one pass over the rows.
_AT_ONCE = 4
_add_pair, _add_eight = lane_adder(2), lane_adder(8)


class Candidates(NamedTuple):
    """The views, as each row's `ranks` of shape (n_views, n_rows), and their limits.

    A view has `n_ranks`, and a sign that its splits must follow or 0. Two views may not
    meet in a tree if `is_barred` says so of their `groups`.
    """

    ranks: NDArray[np.uint8]
    n_ranks: NDArray[np.intp]
    signs: NDArray[np.intp]
    groups: NDArray[np.intp]
    is_barred: NDArray[np.bool_]


@kernel
def draw_rows(
    candidates: NDArray[np.intp],
    draws: Singles,
    share: float,
    weights: Floats,
    gradients: Floats,
    curvatures: Floats,
    rows: NDArray[np.uintp],
    derivatives: Singles,
) -> int:
    """Put the candidates whose draw is under `share` first in `rows`, and count them.

    For each score, `derivatives` gets each drawn row's weighted gradient, and beside it
    its mean curvature. It has shape (n_scores, n_candidates, 2).
    """
    n_drawn, n_scores = 0, gradients.shape[1]
    for i in range(len(candidates)):
        rows[n_drawn] = candidates[i]
        n_drawn += draws[i] < share
    for i in range(n_drawn):
        row, curvature = rows[i], 0.0
        for score in range(n_scores):
            curvature += curvatures[row, score] / n_scores
        for score in range(n_scores):
            derivatives[score, i, 0] = weights[row] * gradients[row, score]
            derivatives[score, i, 1] = weights[row] * curvature
    return n_drawn


@kernel
def choose_tests(
    candidates: Candidates,
    rows: NDArray[np.uintp],
    derivatives: Singles,
    offered: NDArray[np.intp],
    penalty: float,
    view: NDArray[np.int32],
    threshold: NDArray[np.uint8],
) -> None:
    """Fill in each level's test: the best among the views `offered` to that level.

    `rows` and `derivatives` are those of `draw_rows`.
    """
    depth = len(view)
    leaf, allowed = np.zeros(len(rows), np.uint8), np.empty(offered.shape[1], np.intp)
    cells = np.empty((_AT_ONCE, 256 << depth), np.float32)
    gains = np.empty((_AT_ONCE, 256), np.float32)
    scratch = np.empty((4, 256 << depth - 1), np.float32)
    for level in range(depth):
        width, best, n_allowed = 1 << level, 0.0, 0
        view[level], threshold[level] = view[0] if level else 0, NEVER
        for index in offered[level]:
            is_allowed = candidates.n_ranks[index] > 1
            for above in range(level):
                if threshold[above] != NEVER:
                    pair = candidates.groups[index], candidates.groups[view[above]]
                    is_allowed &= not candidates.is_barred[pair]
            allowed[n_allowed] = index
            n_allowed += is_allowed
        for first in range(0, n_allowed, _AT_ONCE):
            views = allowed[first : min(first + _AT_ONCE, n_allowed)]
            for place in range(_AT_ONCE):
                for rank in range(256):
                    gains[place, rank] = 0
            for score in range(len(derivatives)):
                _count(candidates, views, rows, leaf, width, derivatives[score], cells)
                for place in range(len(views)):
                    _add_gains(
                        cells[place],
                        width,
                        np.float32(penalty),
                        np.float32(candidates.signs[views[place]]),
                        scratch,
                        gains[place, : candidates.n_ranks[views[place]] - 1],
                    )
            for place in range(len(views)):
                for rank in range(candidates.n_ranks[views[place]] - 1):
                    if gains[place, rank] > best:
                        best = gains[place, rank]
                        view[level] = views[place]
                        threshold[level] = rank
        ranks, limit = candidates.ranks[view[level]], threshold[level]
        for i in range(len(rows)):
            leaf[i] |= np.uint8(ranks[rows[i]] > limit) << level


@helper
def _count(
    candidates: Candidates,
    views: NDArray[np.intp],
    rows: NDArray[np.uintp],
    leaf: NDArray[np.uint8],
    width: int,
    pairs: Singles,
    cells: Singles,
) -> None:
    """Sum the `pairs` into a row of `cells` for each view, by rank and then leaf."""
    one, ranks, size = np.float32(1), candidates.ranks, cells.shape[1]
    for place in range(len(views)):
        for i in range(2 * width * candidates.n_ranks[views[place]]):
            cells[place, i] = 0
    if len(views) == _AT_ONCE:
        # One view's additions wait on each other, and several views' do not.
        for i in range(len(rows)):
            row, at = rows[i], leaf[i]
            for place in range(_AT_ONCE):
                cell = np.intp(ranks[np.uintp(views[place]), row]) * width + at
                _add_pair(cells, place * size + 2 * cell, pairs, 2 * i, one)
        return
    for place in range(len(views)):
        of_view = ranks[views[place]]
        for i in range(len(rows)):
            cell = np.intp(of_view[rows[i]]) * width + leaf[i]
            _add_pair(cells, place * size + 2 * cell, pairs, 2 * i, one)


@helper
def _add_gains(
    cells: Singles,
    width: int,
    penalty: Any,
    sign: Any,
    scratch: Singles,
    gains: Singles,
) -> None:
    """Add what a split after each rank gains. It turns `cells` into running totals."""
    n_splits, zero, one = len(gains) * width, np.float32(0), np.float32(1)
    if width < 4:
        for i in range(0, 2 * n_splits, 2):
            _add_pair(cells, i + 2 * width, cells, i, one)
    else:
        for i in range(0, 2 * n_splits, 8):
            _add_eight(cells, i + 2 * width, cells, i, one)
    # With the leaves' totals repeated, a loop can span several ranks, and vectorise.
    total, curvature, unsplit = scratch[0], scratch[1], scratch[2]
    run = min(n_splits, max(width, 64))
    for i in range(run):
        last = np.uintp(2 * (n_splits + (i & width - 1)))
        total[i], curvature[i] = cells[last], cells[last + np.uintp(1)]
    for i in range(run):
        unsplit[i] = total[i] * total[i] / (curvature[i] + penalty)
    for start in range(0, n_splits, run):
        below, found = cells[2 * start :], scratch[3, start:]
        for i in range(min(run, n_splits - start)):
            above = total[i] - below[2 * i]
            low = below[2 * i] / (below[2 * i + 1] + penalty)
            high = above / (max(curvature[i] - below[2 * i + 1], zero) + penalty)
            gain = low * below[2 * i] + high * above - unsplit[i]
            found[i] = gain if sign * (low - high) >= zero else zero
    for rank in range(len(gains)):
        gain = zero
        for i in range(width):
            gain += scratch[3, np.uintp(rank * width + i)]
        gains[rank] += gain


@kernel
def count_leaves(
    ranks: NDArray[np.uint8],
    view: NDArray[np.int32],
    threshold: NDArray[np.uint8],
    weights: Floats,
    gradients: Floats,
    curvatures: Floats,
    leaf: NDArray[np.uint8],
    sums: Floats,
) -> None:
    """Find each row's `leaf`, and sum its weighted gradients, curvatures and weight."""
    for row in range(len(leaf)):
        leaf[row] = 0
    for level in range(len(view)):
        of_view, limit, bit = ranks[view[level]], threshold[level], np.uint8(1 << level)
        for row in range(len(leaf)):
            leaf[row] |= bit if of_view[row] > limit else np.uint8(0)
    n_scores = gradients.shape[1]
    for row in range(len(leaf)):
        at, weight = leaf[row], weights[row]
        sums[at, 2 * n_scores] += weight
        for score in range(n_scores):
            sums[at, score] += weight * gradients[row, score]
            sums[at, n_scores + score] += weight * curvatures[row, score]
