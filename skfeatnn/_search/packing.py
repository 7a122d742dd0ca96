"""Laying rows out in 64-bit words, so that each word has one class and one weight."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.information import xlog2x
from skfeatnn._search.literals import feature_of, passing_words

Words = NDArray[np.uint64]

_MAX_EXACT_GROUPS = 1024
_XLOG2X = xlog2x(np.arange(2.0**14))


class Packed(NamedTuple):
    """What the kernels search.

    `matrix` has shape (n_words, n_features), and marks where each feature is on.
    `word_class` and `word_weight` have shape (n_words,), as has any set of rows.
    """

    matrix: Words
    word_class: NDArray[np.intp]
    word_weight: NDArray[np.float64]
    n_classes: int
    xlog2x: NDArray[np.float64] = _XLOG2X

    def one_against_rest(self, target: int) -> Packed:
        """Relabel the target class as 1, and every other as 0."""
        is_target = (self.word_class == target).astype(np.intp)
        return self._replace(word_class=is_target, n_classes=2)

    def with_features(self, features: Iterable[Words]) -> Packed:
        return self._replace(matrix=np.column_stack([self.matrix, *features]))

    def passing(self, term: Iterable[int], rows: Words) -> Words:
        """Return the rows that pass every literal of a term."""
        for literal in term:
            rows = rows & passing_words(self.matrix[:, feature_of(literal)], literal)
        return rows

    def class_totals(self, rows: Words) -> NDArray[np.float64]:
        weights = np.bitwise_count(rows) * self.word_weight
        return np.bincount(self.word_class, weights, self.n_classes).astype(float)


class Layout:
    """Where each row sits in the words. `rows` marks every slot that holds one."""

    def __init__(
        self, y: NDArray[np.intp], weights: NDArray[np.float64], n_classes: int
    ) -> None:
        distinct = np.unique(weights)
        if len(distinct) > _MAX_EXACT_GROUPS:
            # Rows within 2% of each other share their mean weight, or most of each
            # word would be padding.
            keys = np.round(32 * np.log2(weights)).astype(np.intp)
        else:
            keys = np.searchsorted(distinct, weights)
        keys = (keys - keys.min()) * n_classes + y
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sizes = np.diff(starts, append=len(y))
        n_words = -(-sizes // 64)
        padding_before = 64 * (np.cumsum(n_words) - n_words) - starts
        slots = np.arange(len(y)) + np.repeat(padding_before, sizes)

        self._row_at = np.zeros(64 * n_words.sum(), dtype=np.intp)
        self._row_at[slots] = order
        is_row = np.zeros(len(self._row_at), dtype=bool)
        is_row[slots] = True
        self.rows: Words = np.packbits(is_row, bitorder="little").view(np.uint64)
        group_weights = np.add.reduceat(weights[order], starts) / sizes
        self._empty = Packed(
            np.empty((len(self.rows), 0), dtype=np.uint64),
            np.repeat(y[order[starts]], n_words),
            np.repeat(group_weights, n_words),
            n_classes,
        )

    def pack(self, holds: NDArray[np.bool_]) -> Words:
        packed = np.packbits(holds.take(self._row_at), bitorder="little")
        return packed.view(np.uint64) & self.rows

    def unpack(self, words: Words) -> NDArray[np.intp]:
        """Return the indices of the rows that the words mark."""
        is_on = np.unpackbits(words.view(np.uint8), bitorder="little").view(bool)
        return self._row_at[is_on]

    def packed(self, features: Iterable[Words]) -> Packed:
        return self._empty.with_features(features)

    def fingerprint(self, words: Words) -> bytes:
        """Return a key that a feature shares with its copies and its complement."""
        return (words ^ self.rows if words[0] & np.uint64(1) else words).tobytes()
