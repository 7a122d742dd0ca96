"""The rows on which the teacher is asked for its outputs."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Values

# A segment of one row in fifty then has 400 rows behind it.
_MAX_REAL_ROWS = 20_000
_ENOUGH_ROWS, _MAX_CELLS = 8000, 2**25
# The share of a blend's cells that come from its second row.
_SWAP = 0.3


def probe_rows(
    values: Values, weights: NDArray[np.float64], n_conditions: int
) -> tuple[Values, NDArray[np.float64]]:
    """Return training rows and their weights, topped up with blends of two rows.

    On the few real rows of a small table alone, rules would match by accident.
    """
    # A fixed seed, so that the same teacher always gives the same rules.
    rng, n_rows = np.random.default_rng(0), values.n_rows
    limit = max(_MAX_CELLS // n_conditions, 1000)
    real = np.sort(rng.permutation(n_rows)[: min(_MAX_REAL_ROWS, limit)])
    n_probes = min(_ENOUGH_ROWS, 10 * n_rows, limit)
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
