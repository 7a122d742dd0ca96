"""The description length of labels under an ordered list of terms.

Each row falls in the cell of the first term that it passes, or else in the rest.
`covers` has shape (n_terms, n_words), and `prices` holds each term's own code length.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from skfeatnn._jit import helper, kernel
from skfeatnn._search.counting import cell_length, popcount
from skfeatnn._search.packing import Packed, Words


@kernel
def description_length(
    packed: Packed, rows: Words, covers: Words, prices: NDArray[np.float64]
) -> float:
    """Return the length for terms and labels. A term that gets no rows is free.

    The terms are for class 1, so the length is infinite if a cell is no richer in it
    than the rest.
    """
    n_terms = len(covers)
    cells = np.zeros((n_terms + 1, 2))
    for word in range(len(rows)):
        label = packed.word_class[word]
        weight = packed.word_weight[word]
        rest = rows[word]
        for term in range(n_terms):
            cells[term, label] += weight * popcount(rest & covers[term, word])
            rest &= ~covers[term, word]
        cells[n_terms, label] += weight * popcount(rest)
    length = cell_length(cells[n_terms, 0], cells[n_terms, 1], packed.xlog2x)
    for term in range(n_terms):
        if cells[term, 0] + cells[term, 1] > 0:
            if _is_no_richer(cells, term, n_terms):
                return math.inf
            length += prices[term] + cell_length(
                cells[term, 0], cells[term, 1], packed.xlog2x
            )
    return length


@helper
def _is_no_richer(cells: NDArray[np.float64], term: int, rest: int) -> bool:
    return cells[term, 1] * cells[rest, 0] <= cells[term, 0] * cells[rest, 1]


def eliminate(
    packed: Packed, rows: Words, covers: Words, prices: NDArray[np.float64], limit: int
) -> list[int]:
    """Remove the least useful term until all pay and fit the limit. Return the rest."""
    kept = np.arange(len(covers))
    while len(kept):
        worth = np.empty(len(kept))
        is_poor = np.zeros(len(kept), dtype=bool)
        _weigh_terms(packed, rows, covers[kept], worth, is_poor)
        worth = (worth - prices[kept]).round(6)
        if worth.min() > 0 and is_poor.any():
            worth[~is_poor] = np.inf
        elif worth.min() > 0 and len(kept) <= limit:
            break
        kept = np.delete(kept, len(kept) - 1 - worth[::-1].argmin())
    return kept.tolist()


@kernel
def _weigh_terms(
    packed: Packed,
    rows: Words,
    covers: Words,
    worth: NDArray[np.float64],
    is_poor: NDArray[np.bool_],
) -> None:
    """Find how much longer the labels' code would be without each term."""
    n_terms, table = len(covers), packed.xlog2x
    cells = np.zeros((n_terms + 1, 2))
    # Each term's rows, by the cell that they would fall into without it.
    fallbacks = np.zeros((n_terms, n_terms + 1, 2))
    owner = np.zeros(64, dtype=np.intp)
    one = np.uint64(1)
    for word in range(len(rows)):
        label, weight = packed.word_class[word], packed.word_weight[word]
        unmatched, matched_once = rows[word], np.uint64(0)
        for term in range(n_terms + 1):
            cover = covers[term, word] if term < n_terms else rows[word]
            owned, matched_twice = unmatched & cover, matched_once & cover
            unmatched ^= owned
            matched_once ^= matched_twice | owned
            cells[term, label] += weight * popcount(owned)
            while matched_twice:
                lower = matched_twice - one
                fallbacks[owner[popcount(lower & ~matched_twice)], term, label] += (
                    weight
                )
                matched_twice &= lower
            while owned and term < n_terms:
                lower = owned - one
                owner[popcount(lower & ~owned)] = term
                owned &= lower
    for term in range(n_terms):
        worth[term] = -cell_length(cells[term, 0], cells[term, 1], table)
        is_poor[term] = _is_no_richer(cells, term, n_terms)
        for later in range(term + 1, n_terms + 1):
            more_0, more_1 = fallbacks[term, later, 0], fallbacks[term, later, 1]
            if more_0 + more_1 > 0:
                n_0, n_1 = cells[later, 0], cells[later, 1]
                worth[term] += cell_length(n_0 + more_0, n_1 + more_1, table)
                worth[term] -= cell_length(n_0, n_1, table)
