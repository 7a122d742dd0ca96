"""How much weight makes one independent case.

Weights may be counts, amounts or exposures on any scale, and identical rows may be
copies or coincidences. The residuals tell, as they tell the dispersion of a
quasi-likelihood model: separate cases in one unit cancel, and copies add up.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._target.target import Target

# On a coarse table, residuals may be interactions that the additive fit lacks. They are
# believed by a quarter when they have this many degrees of freedom.
_DOUBTFUL_FREEDOM = 100
# Among fewer numbers than this, noise cannot be told from real differences.
_FEW_NUMBERS = 30
# A row whose weight is no count stands for this many cases, if nothing says otherwise.
_UNKNOWN_CASES = 1000
# A table that fills this share of its likely combinations is wholly coarse.
_FULL = 0.75
_N_BINS, _N_SWEEPS, _SAMPLE_UNITS = 16, 3, 4096


class Evidence(NamedTuple):
    """`case_weight` is the weight of one case. The arrays have a value for each cell.

    `cases` is what tests of chance count. `counts` is the least number of separate
    cases that a cell holds, and `freedom` how many of them can show noise.
    """

    case_weight: float
    cases: Floats
    counts: Floats
    freedom: Floats


def weigh_cells(
    units: Values,
    unordered: Container[int],
    unit: NDArray[np.intp],
    cells: Target,
    row_weights: Floats,
) -> Evidence:
    """Estimate the evidence. A unit is the rows with one X, and a cell with one y too.

    `unit` gives each cell's row of `units`. `row_weights` are the weights as given.
    """
    weights, is_of_classes = cells.weights, cells.has_classes
    labels = cells.y if is_of_classes else np.zeros(cells.n_rows, np.intp)
    is_mixed = np.bincount(unit)[unit] > 1
    # A few huge weights must not take the evidence away from all the other rows.
    usual, heavy = 2 * _quantiles_by_class(weights, labels, [0.5, 0.95])
    capped = np.minimum(weights, heavy)
    centred = np.array([v - np.average(v, weights=capped) for v in cells.variables()])
    squares = capped * (centred**2).sum(axis=0) + 1e-300
    mixed_share = squares[is_mixed].sum() / squares.sum()

    # Near 1 where separate cases often look alike, or where a row may be an average.
    few = 1 / (1 + (units.n_rows / _FEW_NUMBERS) ** 4)
    fullness = min(occupancy_of(units, unordered, few) / _FULL, 1)
    coarseness = max(mixed_share, fullness, 0 if is_of_classes else few) ** 3
    kept = np.ones(units.n_rows)
    np.minimum.at(kept, unit, heavy * (usual / heavy) ** mixed_share / weights)
    shrunk, residuals, leverage = weights * kept[unit], centred, 0.0
    if coarseness > 1e-3:
        residuals, leverage = _additive_fit(units, unordered, unit, centred, shrunk)
        # Where the fit is exact, the constant's residuals decide.
        residuals = np.vstack([residuals, 1e-3 * centred])
    between = sum((np.bincount(unit, shrunk * each) ** 2).sum() for each in residuals)
    within = (shrunk * np.where(is_mixed, kept[unit], 1)) @ (residuals**2).sum(axis=0)
    dispersion = between / within if within > 0 else shrunk @ shrunk / shrunk.sum()

    freedom = units.n_rows * (1 - leverage)
    belief = (freedom / (freedom + _DOUBTFUL_FREEDOM)) ** 2
    case_weight = max(
        dispersion * (1 - coarseness * (1 - belief)),
        _weight_of_a_count(row_weights, cells.n_rows),
    )
    # A cell that shares its unit with another outcome is surely no copy of one case.
    most = np.where(is_mixed, np.inf, heavy / max(1 - coarseness, 1e-12))
    cases = np.minimum(weights, most) / case_weight
    if not is_of_classes:
        coarseness *= leverage**3
    counts = 1 + np.where(is_mixed, 1, coarseness) * np.maximum(cases - 1, 0)
    return Evidence(
        float(case_weight), cases, counts, np.where(is_mixed, cases, cases.clip(max=1))
    )


def _quantiles_by_class(
    weights: Floats, labels: NDArray[np.intp], shares: list[float]
) -> Floats:
    """Return quantiles of each cell's class, of shape (n_shares, n_cells)."""
    sizes, rising = np.bincount(labels), weights[np.lexsort((weights, labels))]
    places = np.cumsum(sizes) - sizes + np.outer(shares, sizes - 1).astype(np.intp)
    return rising[places[:, labels]]


def _weight_of_a_count(row_weights: Floats, n_cells: int) -> float:
    """Return the weight of one case if weights count rows, as in scikit-learn.

    A table that was summed up and then scaled has lost its counts. The further its
    weights are from whole numbers, the more closely its cells are reproduced.
    """
    step = min(1.0, float(np.exp(np.log(row_weights).mean())))
    remainder = np.abs(row_weights / step - np.round(row_weights / step)).mean()
    is_unknown = min(1, 8 * remainder) * (n_cells / len(row_weights)) ** 3
    return step / _UNKNOWN_CASES**is_unknown


def occupancy_of(
    units: Values, unordered: Container[int], recurrence: float = 0.0
) -> float:
    """Return the share of the likely combinations of values that the units fill.

    `recurrence` is how far a quantity that was seen once is expected again.
    """
    sample = np.arange(0, units.n_rows, -(-units.n_rows // _SAMPLE_UNITS))
    occupancy, seen, before = float(units.n_rows), set(), np.zeros(len(sample), np.intp)
    for position in units.columns:
        numbers = units.select([position]).take(sample)[position]
        codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
        if position not in unordered and len(distinct) == len(sample) > 2:
            # With no two values alike, only their order can show a copy.
            codes = np.argsort(numbers)
        # A copy of a column adds no combinations, nor do all the bits of one code.
        if (key := (codes.tobytes(), position in unordered)) in seen:
            continue
        seen.add(key)
        is_bit = len(distinct) <= 2
        given = before * is_bit
        counts, of_given = np.bincount(2 * codes + given), np.bincount(given)
        squares = counts**2
        if not (is_bit or position in unordered):
            squares = np.where(counts == 1, recurrence, squares)
        occupancy *= float(squares.sum() / (of_given @ of_given))
        before = codes * is_bit
        if occupancy < 1e-3:
            break
    return min(occupancy, 1)


def _additive_fit(
    units: Values,
    unordered: Container[int],
    unit: NDArray[np.intp],
    centred: Floats,
    weights: Floats,
) -> tuple[Floats, float]:
    """Backfit a mean to each bin. Return the residuals, and the units' leverage."""
    columns: list[Any] = []
    for position in units.columns:
        distinct, bins = np.unique(units[position], return_inverse=True)
        if position not in unordered and len(distinct) > _N_BINS:
            bins = bins * _N_BINS // len(distinct)
        bins = bins.astype(np.min_scalar_type(len(distinct)))[unit]
        columns.append((bins, np.bincount(bins, weights)))
    residuals = centred.copy()
    for bins, totals in columns * _N_SWEEPS:
        for each in residuals:
            each -= (np.bincount(bins, weights * each) / totals)[bins]
    n_parameters = 1 + sum(len(totals) - 1 for _, totals in columns)
    return residuals, min(n_parameters / units.n_rows, 1)
