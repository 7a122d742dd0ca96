"""The rows on which the teacher is asked for its outputs."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.values import Values

# More rows than these changed no rule on the benchmark panel, and cost time.
_MAX_REAL_ROWS = 50_000
_ENOUGH_ROWS, _MAX_CELLS = 8000, 2**23
# The share of a blend's cells that come from its second row.
_SWAP = 0.3


def probe_rows(
    values: Values, weights: NDArray[np.float64], rng: np.random.Generator
) -> tuple[Values, NDArray[np.float64]]:
    """Return training rows and their weights, topped up with blends of two rows.

    On the few real rows of a small table alone, rules would match by accident.
    """
    n_rows, n_columns = values.n_rows, max(len(values.columns), 1)
    real = np.sort(rng.permutation(n_rows)[:_MAX_REAL_ROWS])
    n_probes = min(_ENOUGH_ROWS, 10 * n_rows, _MAX_CELLS // n_columns)
    if n_probes <= n_rows:
        return values.take(real), weights[real]
    bases, donors = rng.choice(
        n_rows, (2, n_probes - n_rows), p=weights / weights.sum()
    )
    columns = {}
    for position in values.columns:
        sources = np.where(rng.random(len(bases)) < _SWAP, donors, bases)
        columns[position] = values[position][np.append(real, sources)]
    blended_weights = np.full(len(bases), weights.mean())
    return Values(columns, n_probes), np.append(weights, blended_weights)
