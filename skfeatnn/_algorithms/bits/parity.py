"""Finding features that matter only jointly, by trying the parity of each subset."""

from __future__ import annotations

from math import comb

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.bits.counting import popcount
from skfeatnn._algorithms.bits.packing import Bits, Words
from skfeatnn._algorithms.jit import kernel

_WORDS_PER_CLASS = 16


def strongest_parities(
    bits: Bits, rows: Words, features: list[int], max_size: int, budget: int
) -> list[list[int]]:
    """For each size from 2, return the subset whose parity best tells the classes apart.

    Sizes stop before their subsets outnumber `budget`. A sample of the rows is used.
    """
    fullest_first = np.argsort(
        -(np.bitwise_count(rows) * bits.word_weight), kind="stable"
    )
    of_class = [
        fullest_first[bits.word_class[fullest_first] == label][:_WORDS_PER_CLASS]
        for label in (0, 1)
    ]
    words = np.concatenate(of_class)
    sample = np.ascontiguousarray(bits.matrix[np.ix_(words, features)].T & rows[words])
    n_rows = np.array([np.bitwise_count(rows[part]).sum() for part in of_class], float)
    subsets = []
    for size in range(2, min(max_size, len(features)) + 1):
        budget -= comb(len(features), size)
        if budget < 0 or not n_rows.all():
            break
        best = np.arange(size)
        _search(sample, len(of_class[0]), n_rows, best)
        subsets.append([features[index] for index in best])
    return subsets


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
    widest, level = -1.0, 0
    while level >= 0:
        for i in range(level, last):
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
        level = last - 1
        while level >= 0 and subset[level] == n_features - len(best) + level:
            level -= 1
        if level >= 0:
            subset[level] += 1
