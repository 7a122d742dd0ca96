"""Kernel helpers that count rows, and find the code length of their labels."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from skfeatnn._jit import helper
from skfeatnn._search.literals import feature_of, passing_words
from skfeatnn._search.packing import Packed, Words


def popcount(word: Any) -> int:
    return int(word).bit_count()


@intrinsic
def _ctpop(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]
    # Numba needs the two signatures to match, annotations included.
    return lambda word: _ctpop(word)


@helper
def count_features(
    packed: Packed,
    words: NDArray[np.intp],
    masks: Words,
    ones: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> None:
    """Weigh the masked rows by class: all of them, and those with each feature on.

    `masks[i]` picks rows of word `words[i]`. `ones` is (n_classes, n_features).
    """
    matrix = packed.matrix
    word_class = packed.word_class
    word_weight = packed.word_weight
    n_features = matrix.shape[1]
    for label in range(len(totals)):
        totals[label] = 0
        for feature in range(n_features):
            ones[label, feature] = 0
    run = np.zeros(n_features, dtype=np.int64)
    n_run = 0
    for i in range(len(words)):
        word, mask = words[i], masks[i]
        if mask:
            n_run += popcount(mask)
            for feature in range(n_features):
                run[feature] += popcount(matrix[word, feature] & mask)
        label, weight = word_class[word], word_weight[word]
        following = words[min(i + 1, len(words) - 1)]
        continues = word_class[following] == label and word_weight[following] == weight
        if n_run and (not continues or i == len(words) - 1):
            totals[label] += weight * n_run
            n_run = 0
            for feature in range(n_features):
                ones[label, feature] += weight * np.int32(run[feature])
                run[feature] = 0


@helper
def literal_word(matrix: Words, word: int, literal: int) -> np.uint64:
    return passing_words(matrix[word, feature_of(literal)], literal)


@helper
def may_join(
    feature: int, term: NDArray[np.intp], group: NDArray[np.intp], clash: NDArray[Any]
) -> bool:
    for literal in term:
        if clash[group[feature_of(literal)], group[feature]]:
            return False
    return True


@helper
def xlog2x(count: float, table: NDArray[np.float64]) -> float:
    if count < len(table) and count == int(count) and count >= 0:
        return table[int(count)]
    return count * math.log2(count) if count > 0 else 0.0


@helper
def label_length(negative: float, positive: float, table: NDArray[np.float64]) -> float:
    """Return the code length of two-class labels, given their shares."""
    whole = xlog2x(negative + positive, table)
    return whole - xlog2x(negative, table) - xlog2x(positive, table)


@helper
def cell_length(negative: float, positive: float, table: NDArray[np.float64]) -> float:
    """Return the code length of two-class labels, and of their shares."""
    return (
        label_length(negative, positive, table) + math.log2(negative + positive + 1) / 2
    )
