"""The description length of labels under an ordered list of terms.

Each row falls in the cell of the first term that it passes, or else in the rest.
`covers` has shape (n_terms, n_words), and `prices` holds each term's own bits.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.bits.counting import cell_bits, popcount
from skfeatnn._algorithms.bits.packing import Bits, Words
from skfeatnn._algorithms.jit import helper, kernel


@kernel
def description_length(
    bits: Bits, rows: Words, covers: Words, prices: NDArray[np.float64]
) -> float:
    """Return the bits for terms and labels. A term that gets no rows is free.

    The terms are for class 1, so the length is infinite if a cell is no richer in it
    than the rest.
    """
    n_terms = len(covers)
    cells = np.zeros((n_terms + 1, 2))
    for word in range(len(rows)):
        label, weight, rest = bits.word_class[word], bits.word_weight[word], rows[word]
        for term in range(n_terms):
            cells[term, label] += weight * popcount(rest & covers[term, word])
            rest &= ~covers[term, word]
        cells[n_terms, label] += weight * popcount(rest)
    length = cell_bits(cells[n_terms, 0], cells[n_terms, 1], bits.xlog2x)
    for term in range(n_terms):
        if cells[term, 0] + cells[term, 1] > 0:
            if _is_no_richer(cells, term, n_terms):
                return math.inf
            length += prices[term] + cell_bits(
                cells[term, 0], cells[term, 1], bits.xlog2x
            )
    return length


@helper
def _is_no_richer(cells: NDArray[np.float64], term: int, rest: int) -> bool:
    return cells[term, 1] * cells[rest, 0] <= cells[term, 0] * cells[rest, 1]


def eliminate(
    bits: Bits, rows: Words, covers: Words, prices: NDArray[np.float64], limit: int
) -> list[int]:
    """Remove the least useful term until all pay and fit the limit. Return the rest."""
    kept = np.arange(len(covers))
    while len(kept):
        worth = np.empty(len(kept))
        is_poor = np.zeros(len(kept), dtype=bool)
        _weigh_terms(bits, rows, covers[kept], worth, is_poor)
        worth = (worth - prices[kept]).round(6)
        if worth.min() > 0 and is_poor.any():
            worth[~is_poor] = np.inf
        elif worth.min() > 0 and len(kept) <= limit:
            break
        kept = np.delete(kept, len(kept) - 1 - worth[::-1].argmin())
    return kept.tolist()


@kernel
def _weigh_terms(
    bits: Bits,
    rows: Words,
    covers: Words,
    worth: NDArray[np.float64],
    is_poor: NDArray[np.bool_],
) -> None:
    """Find how many more bits the labels would take without each term."""
    n_terms, table = len(covers), bits.xlog2x
    cells = np.zeros((n_terms + 1, 2))
    heirs = np.zeros((n_terms, n_terms + 1, 2))
    owner = np.zeros(64, dtype=np.intp)
    one = np.uint64(1)
    for word in range(len(rows)):
        label, weight = bits.word_class[word], bits.word_weight[word]
        unowned, heirless = rows[word], np.uint64(0)
        for term in range(n_terms + 1):
            cover = covers[term, word] if term < n_terms else rows[word]
            owned, inherited = unowned & cover, heirless & cover
            unowned ^= owned
            heirless ^= inherited | owned
            cells[term, label] += weight * popcount(owned)
            while inherited:
                lower = inherited - one
                heirs[owner[popcount(lower & ~inherited)], term, label] += weight
                inherited &= lower
            while owned and term < n_terms:
                lower = owned - one
                owner[popcount(lower & ~owned)] = term
                owned &= lower
    for term in range(n_terms):
        worth[term] = -cell_bits(cells[term, 0], cells[term, 1], table)
        is_poor[term] = _is_no_richer(cells, term, n_terms)
        for heir in range(term + 1, n_terms + 1):
            more_0, more_1 = heirs[term, heir, 0], heirs[term, heir, 1]
            if more_0 + more_1 > 0:
                n_0, n_1 = cells[heir, 0], cells[heir, 1]
                worth[term] += cell_bits(n_0 + more_0, n_1 + more_1, table)
                worth[term] -= cell_bits(n_0, n_1, table)
