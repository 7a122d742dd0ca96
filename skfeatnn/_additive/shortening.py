"""Choosing a short card's columns and rows by what they add to the whole model."""

from __future__ import annotations

from functools import cache

import numpy as np

from skfeatnn._additive.column_rows import MergedColumn, evident_columns
from skfeatnn._additive.merging import RowLimits
from skfeatnn._additive.model import MAX_ROWS, additive_fit
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import Cuts
from skfeatnn._features.coding import merged_codes
from skfeatnn._input.columns import OTHER
from skfeatnn._input.values import Floats

# The columns' overlaps are measured on about this many cells, and on this many rows at
# least.
_MAX_CELLS, _MIN_ROWS = 2**22, 2000
# The rows' effects are fitted again, so this fit can be rough. In nats.
_TOLERANCE = 1.0


def short_cuts(
    data: BinnedTable, n_bins: int, rules: TermRules, max_columns: int, max_rows: int
) -> Cuts:
    """Return the cuts of the columns that a short card keeps.

    Those that add least go first, a few at a time, and the rest then take over what
    they can.
    """
    sample = data.sample(MAX_ROWS)
    codes = merged_codes(sample, False, n_bins, tails=True, jumps=True)
    fit, excess = additive_fit(sample, codes, rules.signs), sample.target.excess()
    fit.learn(2, _TOLERANCE)
    shares = data.target.counts / data.target.counts.sum()

    @cache
    def limits(bins: Bins) -> RowLimits:
        if not rules.min_share:
            return RowLimits(max_rows)
        sizes = np.bincount(data.merged_bins(bins), shares, len(bins))
        return RowLimits(max_rows, sizes[: bins.n_seen] / rules.min_share)

    def is_allowed(column: MergedColumn) -> bool:
        sizes, effects = limits(column.fit.bins).sizes, _effects_of(column)
        # Even one row for all of a column's values can be too small.
        is_large = sizes is None or sizes.sum() >= 1 or column.is_given
        return is_large and np.vdot(column.fit.part.slots.T @ excess, effects) >= 0

    while True:
        columns = evident_columns(fit, rules, limits)
        kept = [index for index, column in enumerate(columns) if is_allowed(column)]
        if len(kept) > max_columns:
            n_kept = max_columns + (len(kept) - max_columns) // 3
            kept = [
                kept[i] for i in _most_useful(fit, [columns[i] for i in kept], n_kept)
            ]
        if len(kept) == len(columns):
            return {column.fit.column.position: _cuts_of(column) for column in columns}
        fit.keep_parts(kept)
        fit.solve(_TOLERANCE)


def _effects_of(column: MergedColumn) -> Floats:
    """Return what each of a part's slots adds to the scores, once bins are merged."""
    effects = column.fit.slot_effects(column.merged)
    return effects - effects[column.fit.part.commonest]


def _most_useful(
    fit: AdditiveFit, columns: list[MergedColumn], n_kept: int
) -> list[int]:
    """Drop the column whose loss costs least, until `n_kept` are left.

    Each keeps its shape, and may grow or shrink to stand in for a lost one.
    """
    curvatures = fit.derivatives()[1]
    size = max(_MAX_CELLS // (len(columns) * fit.loss.n_scores), _MIN_ROWS)
    rows = slice(None, None, step := -(-len(curvatures) // size))
    weights = curvatures[rows] * step
    inputs = np.array([(c.fit.part.slots @ _effects_of(c))[rows] for c in columns])
    inputs -= (inputs * weights).sum(axis=1, keepdims=True) / weights.sum(axis=0)
    inputs = (inputs * np.sqrt(weights)).reshape(len(columns), -1)
    gram = inputs @ inputs.T
    covariance = np.linalg.inv(gram + np.diag(1e-3 * np.diag(gram) + 1e-9))
    factors = covariance @ (
        inputs @ (fit.design.scores(fit.parameters)[rows] * np.sqrt(weights)).ravel()
    )
    kept = list(range(len(columns)))
    while len(kept) > n_kept:
        gains = factors[kept] ** 2 / np.diag(covariance)[kept]
        worst = kept.pop(int(gains.argmin()))
        shares = covariance[worst] / covariance[worst, worst]
        factors = factors - shares * factors[worst]
        covariance = covariance - np.outer(shares, covariance[worst])
    return kept


def _cuts_of(column: MergedColumn) -> Floats:
    """Return the cuts between a column's rows, or the row of each of its levels."""
    bins, row_of_bin = column.fit.bins, column.merged.row_of_bin
    if column.is_given:
        return bins.cuts
    if bins.column.kind != "unordered":
        return bins.cuts[np.diff(row_of_bin) != 0]
    if not bins.column.pooled:
        return row_of_bin.astype(float)
    rows, of_others = row_of_bin[:-1], row_of_bin[-1]
    return np.where(rows == of_others, OTHER, rows - (rows > of_others))
