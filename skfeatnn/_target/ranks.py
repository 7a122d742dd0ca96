"""A table's most varied columns, as ranks, for judging how alike its rows are."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Values

_MAX_COLUMNS = 16


def varied_positions(values: Values, min_values: int = 2) -> list[int]:
    """Return the columns with the most distinct values, judged on a sample."""
    positions = list(values.columns)[: 20 * _MAX_COLUMNS]
    rows = np.arange(0, values.n_rows, -(-values.n_rows // 128))
    sample = values.select(positions).take(rows).block(positions)
    sample = np.sort(np.nan_to_num(sample))
    n_changes = (sample[:, 1:] != sample[:, :-1]).sum(axis=1)
    most_first = np.argsort(-n_changes, kind="stable")[:_MAX_COLUMNS]
    return [
        positions[index] for index in most_first if n_changes[index] + 1 >= min_values
    ]


def ranks_of(values: Values, rows: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return some rows' ranks among all, from 0 to 1, as (n_columns, n_rows)."""
    positions = list(values.columns)
    sample = np.arange(0, values.n_rows, -(-values.n_rows // 128))
    grids, block = (
        np.nan_to_num(
            values.take(each).block(positions) / 2,
            nan=1e308,
            posinf=1e308,
            neginf=-1e308,
        )
        for each in (sample, rows)
    )
    shares = np.linspace(0, 1, len(sample))
    ranks = [
        np.interp(numbers, np.sort(grid), shares)
        for grid, numbers in zip(grids, block, strict=True)
    ]
    return np.array(ranks, np.float32).reshape(len(positions), len(rows))
