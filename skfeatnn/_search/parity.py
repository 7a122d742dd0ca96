"""Finding features that matter only jointly, by trying the parity of each subset."""

from __future__ import annotations

from itertools import accumulate
from math import comb

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import kernel
from skfeatnn._search.counting import popcount
from skfeatnn._search.packing import Packed, Words

# Enough to show a parity under 30% of noise, among millions of subsets.
_ROWS_PER_CLASS = 1024


def strongest_parities(
    packed: Packed, rows: Words, features: list[int], max_size: int, budget: int
) -> list[list[int]]:
    """Return the subset of each size whose parity best tells the classes apart.

    Sizes run from 2 until their subsets outnumber `budget`. Rows are sampled.
    """
    sizes = range(2, min(max_size, len(features)) + 1)
    spent = accumulate(comb(len(features), size) for size in sizes)
    sizes = sizes[: sum(total <= budget for total in spent)]
    slots = np.flatnonzero(np.unpackbits(rows.view(np.uint8), bitorder="little"))
    of_class = [slots[packed.word_class[slots // 64] == label] for label in (0, 1)]
    if not sizes or not all(map(len, of_class)):
        return []
    of_class = [part[:: -(-len(part) // _ROWS_PER_CLASS)] for part in of_class]
    parts = [_repack(packed.matrix, part, features) for part in of_class]
    sample, n_rows = np.hstack(parts), np.array([len(p) for p in of_class], float)
    subsets = []
    for size in sizes:
        best = np.arange(size)
        _search(sample, parts[0].shape[1], n_rows, best)
        subsets.append([features[index] for index in best])
    return subsets


def _repack(matrix: Words, slots: NDArray[np.intp], features: list[int]) -> Words:
    """Return some rows without the gaps between them, shape (n_features, n_words)."""
    words = matrix[slots[:, None] // 64, features].T
    is_on = np.zeros((len(features), -(-len(slots) // 64) * 64), dtype=bool)
    is_on[:, : len(slots)] = words >> (slots % 64).astype(np.uint64) & np.uint64(1)
    return np.packbits(is_on, axis=1).view(np.uint64)


@kernel
def _search(
    sample: Words, boundary: int, n_rows: NDArray[np.float64], best: NDArray[np.intp]
) -> None:
    """Walk the subsets in order, keeping the parity of each prefix."""
    n_features, n_words = sample.shape
    last = len(best) - 1
    subset = np.arange(len(best))
    prefix = np.zeros((len(best), n_words), dtype=np.uint64)
    per_row_0, per_row_1 = 1 / n_rows[0], 1 / n_rows[1]
    widest, depth = -1.0, 0
    while depth >= 0:
        for i in range(depth, last):
            for word in range(n_words):
                prefix[i + 1, word] = prefix[i, word] ^ sample[subset[i], word]
            subset[i + 1] = subset[i] + 1
        for feature in range(subset[last], n_features):
            odd_0 = odd_1 = 0
            for word in range(boundary):
                odd_0 += popcount(prefix[last, word] ^ sample[feature, word])
            for word in range(boundary, n_words):
                odd_1 += popcount(prefix[last, word] ^ sample[feature, word])
            gap = abs(odd_1 * per_row_1 - odd_0 * per_row_0)
            if gap > widest + 1e-12:
                widest, best[last] = gap, feature
                for i in range(last):
                    best[i] = subset[i]
        depth = last - 1
        while depth >= 0 and subset[depth] == n_features - len(best) + depth:
            depth -= 1
        if depth >= 0:
            subset[depth] += 1
