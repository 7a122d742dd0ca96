"""Growing one oblivious tree, and counting the rows in its leaves."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._jit import helper, kernel
from skfeatnn._model.forest import NEVER

Singles = NDArray[np.float32]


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
def choose_tests(
    candidates: Candidates,
    rows: NDArray[np.intp],
    derivatives: Singles,
    offered: NDArray[np.intp],
    penalty: float,
    view: NDArray[np.int32],
    threshold: NDArray[np.uint8],
) -> None:
    """Fill in each level's test: the best among the views `offered` to that level.

    `derivatives` has a column for each of `rows`: its gradients, and its curvature.
    """
    n_channels, depth = len(derivatives), len(view)
    leaf = np.zeros(len(rows), np.uint8)
    buffer = np.empty(257 * n_channels << depth - 1, np.float32)
    for level in range(depth):
        width, best = 1 << level, 0.0
        view[level], threshold[level] = view[0] if level else 0, NEVER
        for index in offered[level]:
            is_allowed = True
            for above in range(level):
                if threshold[above] != NEVER:
                    pair = candidates.groups[index], candidates.groups[view[above]]
                    is_allowed &= not candidates.is_barred[pair]
            n_ranks = candidates.n_ranks[index]
            if not is_allowed or n_ranks < 2:
                continue
            sums = buffer[: (n_ranks + 1) * n_channels * width].reshape(n_ranks + 1, -1)
            _count(candidates.ranks[index], rows, leaf, derivatives, sums)
            gain, rank = _best_split(
                sums, width, np.float32(penalty), candidates.signs[index]
            )
            if gain > best:
                best, view[level], threshold[level] = gain, index, rank
        ranks = candidates.ranks[view[level]]
        for i in range(len(rows)):
            leaf[i] |= np.uint8(ranks[rows[i]] > threshold[level]) << level


@helper
def _count(
    ranks: NDArray[np.uint8],
    rows: NDArray[np.intp],
    leaf: NDArray[np.uint8],
    derivatives: Singles,
    sums: Singles,
) -> None:
    """Fill `sums` with running totals over the ranks, by channel and then by leaf."""
    flat, stride = sums.reshape(-1), np.uintp(sums.shape[1])
    width = stride // np.uintp(len(derivatives))
    for i in range(len(flat)):
        flat[i] = 0
    if len(derivatives) == 2:
        gradients, curvatures = derivatives[0], derivatives[1]
        for i in range(len(rows)):
            at = np.uintp(ranks[np.uintp(rows[i])]) * stride + np.uintp(leaf[i])
            flat[at] += gradients[i]
            flat[at + width] += curvatures[i]
    else:
        for i in range(len(rows)):
            at = np.uintp(ranks[np.uintp(rows[i])]) * stride + np.uintp(leaf[i])
            for channel in range(len(derivatives)):
                flat[at + np.uintp(channel) * width] += derivatives[channel, i]
    for rank in range(1, len(sums) - 1):
        now, before = sums[rank], sums[rank - 1]
        for i in range(len(now)):
            now[i] += before[i]


@helper
def _best_split(
    sums: Singles, width: int, penalty: Any, sign: int
) -> tuple[float, int]:
    """Return the gain and the rank of the best split. The last row is scratch space."""
    last, best, best_rank = sums.shape[1] - width, 0.0, 0
    totals, unsplit, zero = sums[-2], sums[-1], np.float32(0)
    for i in range(last):
        unsplit[i] = totals[i] * totals[i] / (totals[last + i % width] + penalty)
    for rank in range(len(sums) - 2):
        gain, below_curvature, curvature = zero, sums[rank, last:], totals[last:]
        for start in range(0, last, width):
            below, total, now = sums[rank, start:], totals[start:], unsplit[start:]
            for leaf in range(width):
                above = total[leaf] - below[leaf]
                low = below[leaf] / (below_curvature[leaf] + penalty)
                high = above / (
                    max(curvature[leaf] - below_curvature[leaf], zero) + penalty
                )
                found = low * below[leaf] + high * above - now[leaf]
                gain += found if np.float32(sign) * (low - high) >= zero else zero
        if gain > best:
            best, best_rank = float(gain), rank
    return best, best_rank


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
