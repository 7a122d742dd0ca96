"""Which way each column's effect runs, for `monotonic_cst="auto"`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.optimize import isotonic_regression

from skfeatnn._additive.model import additive_fit, column_parts_of
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.coding import merged_codes
from skfeatnn._features.monotone import Signs
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.partitions import sums_by_place

# A trend needs neither fine bins nor many rows.
_N_BINS, _MAX_ROWS = 16, 50_000


def with_directions(
    data: BinnedTable, signs: Signs, follows_rates: bool
) -> dict[int, int]:
    """Replace each sign of 0 by the direction that loses less of the column's shape.

    That is its shape in an additive model, or if `follows_rates` that of its raw rates.
    """
    found = {position: sign for position, sign in signs.items() if sign}
    if undecided := [p for p in data.columns if signs.get(p) == 0]:
        shapes = (
            _raw_shapes(data, undecided)
            if follows_rates
            else _fitted_shapes(data, found)
        )
        for position, shape, weights in shapes:
            if position in undecided and weights.any():
                shape, weights = shape[weights > 0], weights[weights > 0]
                rising, falling = (
                    weights
                    @ (
                        shape
                        - isotonic_regression(shape, weights=weights, increasing=up).x
                    )
                    ** 2
                    for up in (True, False)
                )
                found[position] = 1 if rising <= falling else -1
    return found


def _raw_shapes(
    data: BinnedTable, positions: list[int]
) -> Iterator[tuple[int, Floats, Floats]]:
    by_row = np.column_stack([data.target.excess(), data.target.weights])
    for position in positions:
        binned = data.columns[position]
        bins = Bins(binned.column, binned.merged(_N_BINS, jumps=True))
        excess, weights = sums_by_place(
            data.merged_bins(bins), bins.n_ordinary, by_row
        ).T
        yield position, excess / weights.clip(1e-300), weights


def _fitted_shapes(
    data: BinnedTable, signs: Signs
) -> Iterator[tuple[int, Floats, Floats]]:
    data = data.sample(_MAX_ROWS)
    with single_threaded_blas():
        fit = additive_fit(data, merged_codes(data, False, _N_BINS, jumps=True), signs)
        fit.learn(2, tolerance=0.5)
    curvatures = fit.derivatives()[1]
    for index, part in enumerate(column_parts_of(fit)):
        effects = part.basis @ fit.parameters[fit.design.of_part(index)]
        seen = slice(part.n_seen), 0
        yield part.code.column.position, effects[seen], part.slot_sums(curvatures)[seen]
