"""The rows on which a network is questioned."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._vocabulary.table import Table

_MAX_REAL_ROWS = 50_000
_ENOUGH_ROWS, _MAX_CELLS = 8000, 2**23
# The share of a blend's cells that come from its second row.
_SWAP = 0.3


def probe_rows(
    table: Table, weights: NDArray[np.float64], rng: np.random.Generator
) -> tuple[Table, NDArray[np.float64]]:
    """Return training rows and their weights, topped up with blends of two rows.

    On the few real rows of a small table alone, rules would match by accident.
    """
    real = np.sort(rng.permutation(table.n_rows)[:_MAX_REAL_ROWS])
    n_probes = min(_ENOUGH_ROWS, 10 * table.n_rows, _MAX_CELLS // table.n_columns)
    n_blends = n_probes - table.n_rows
    if n_blends <= 0:
        return table.take_rows(real), weights[real]
    bases, donors = rng.choice(table.n_rows, (2, n_blends), p=weights / weights.sum())
    is_donated = rng.random((n_probes, table.n_columns), np.float32) < _SWAP
    probes = table.blend(np.append(real, bases), np.append(real, donors), is_donated)
    return probes, np.append(weights, np.full(n_blends, weights.mean()))
