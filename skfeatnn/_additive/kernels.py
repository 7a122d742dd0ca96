"""The passes over the rows that an additive fit and its search repeat most."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._jit import kernel


@kernel
def add_to_bins(
    bins: NDArray[np.int32], rows: NDArray[np.intp], by_row: Floats, sums: Floats
) -> None:
    """Add some rows of `by_row`, of shape (n_rows, n), into `sums`, (n_bins, n)."""
    for row in rows:
        for index in range(by_row.shape[1]):
            sums[bins[row], index] += by_row[row, index]


@kernel
def add_outer_products(
    starts: NDArray[np.intp],
    columns: NDArray[np.intp],
    entries: Floats,
    weights: Floats,
    sums: Floats,
) -> None:
    """Add each CSR row's weighted outer product to a lower triangle."""
    for row in range(len(weights)):
        for one in range(starts[row], starts[row + 1]):
            of_column, weighted = sums[columns[one]], weights[row] * entries[one]
            for other in range(starts[row], one + 1):
                of_column[np.uintp(columns[other])] += weighted * entries[other]
