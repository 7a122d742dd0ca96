"""Finding rows that are exactly alike, and telling copies from coincidences."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.values import SparseColumn, Values

# Whole weights up to this always mean repeated rows. Larger ones may be amounts.
_MAX_SMALL_COUNT = 10
# Repeats are coincidences if this share of the repeated patterns have two labels, or if
# independent columns would put this many other patterns on top of each one.
_MIN_CONFLICTS, _MIN_CROWDING = 0.1, 0.02


class Cells(NamedTuple):
    """Rows with the same values are a pattern, and with the same label too a cell.

    Cells are numbered in an order that does not depend on the order of the rows.
    """

    of_row: NDArray[np.intp]
    first_row: NDArray[np.intp]
    pattern: NDArray[np.intp]


def row_hashes(values: Values) -> NDArray[np.uint64]:
    hashes = np.zeros(values.n_rows, np.uint64)
    salts = np.random.default_rng(0).integers(2**63, size=len(values.columns))
    for salt, column in zip(salts, values.columns.values(), strict=True):
        # Zero hashes to zero, so a sparse column costs only its entries.
        if isinstance(column, SparseColumn):
            fill = _scramble(np.array([column.fill]), salt)
            hashes[column.rows] += _scramble(column.entries, salt) - fill
            if column.fill != 0:
                hashes += fill
        else:
            hashes += _scramble(column, salt)
    return hashes


def _scramble(numbers: NDArray[np.float64], salt: int) -> NDArray[np.uint64]:
    # Adding 0 makes a copy, and turns -0 into 0.
    words = np.add(numbers, 0.0, dtype=np.float64).view(np.uint64)
    if (is_gap := np.isnan(words.view(np.float64))).any():
        words[is_gap] = 1
    # Whole numbers have all their bits at the top, where a product would lose them.
    words.byteswap(inplace=True)
    words *= np.uint64(salt | 1)
    words ^= words >> np.uint64(29)
    return words


def cells_of(hashes: NDArray[np.uint64], y: NDArray[np.intp]) -> Cells:
    _, pattern = np.unique(hashes, return_inverse=True)
    if pattern.max() + 1 == len(y):
        first_row = np.empty_like(pattern)
        first_row[pattern] = np.arange(len(y))
        return Cells(pattern, first_row, np.arange(len(y)))
    keys = pattern * (y.max() + 1) + y
    _, first_row, of_row = np.unique(keys, return_index=True, return_inverse=True)
    return Cells(of_row, first_row, pattern[first_row])


def are_counts(weights: NDArray[np.float64], cells: Cells, y: NDArray[np.intp]) -> bool:
    """Say whether each weight is the number of times that its row occurred."""
    if (weights != weights.round()).any():
        return False
    if weights.max() <= _MAX_SMALL_COUNT:
        return True
    if y.max() > max(len(y) / 2, 20):
        # Nearly every row has its own outcome, so nothing was counted.
        return False
    # A table of counts has a row for each label of each segment. If columns were
    # dropped or binned, several segments may look alike.
    n_rows, n_labels = np.bincount(cells.of_row), np.bincount(cells.pattern)
    has_conflict = n_labels[cells.pattern] > 1
    if n_rows.max() == 1:
        has_single_cases = np.mean(weights == 1) >= _MIN_CONFLICTS
        return bool(np.mean(n_labels > 1) >= _MIN_CONFLICTS) or bool(
            has_conflict.any() and has_single_cases
        )
    mean_rows = (np.bincount(cells.pattern, n_rows) / n_labels)[cells.pattern]
    return bool(
        n_rows[has_conflict & (n_rows == mean_rows)].sum() >= 0.8 * len(weights)
    )


def are_coincidences(values: Values, cells: Cells, counts: NDArray[np.float64]) -> bool:
    """Say whether the table is so coarse that separate cases often look alike."""
    is_repeated = np.bincount(cells.pattern, counts) > 1
    if not is_repeated.any():
        return False
    if np.mean(np.bincount(cells.pattern)[is_repeated] > 1) >= _MIN_CONFLICTS:
        return True
    rows = cells.first_row[np.unique(cells.pattern, return_index=True)[1]]
    crowding, sample = float(len(rows)), rows[:: -(-len(rows) // 4096)]
    for position in values.columns:
        numbers = values.select([position]).take(sample)[position]
        shares = np.unique(numbers, return_counts=True)[1] / len(sample)
        if (crowding := crowding * float(shares @ shares)) < _MIN_CROWDING:
            return False
    return True


def copies_of_whole_class(counts: NDArray[np.float64]) -> int:
    """Return how often a class's cells were all repeated, as in a doubled table."""
    factor = int(np.gcd.reduce(counts.astype(np.int64)))
    # Twenty counts share a factor by chance once in a million times. Counts that were
    # only rounded are seldom the factor itself.
    return factor if len(counts) >= 20 and np.mean(counts == factor) >= 0.25 else 1
