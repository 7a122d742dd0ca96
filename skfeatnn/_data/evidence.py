"""What a row weighs, how much evidence it is, and which rows share a fold.

Every trainer asks this module, and docs/input.md states its rule.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from skfeatnn._data import repeats
from skfeatnn._data.near_copies import link_near_copies, ranks_of, varied_positions
from skfeatnn._data.target import Target
from skfeatnn._data.values import Values

# A state, such as a gap, is rare if it has less of the weight than a default bin does.
RARE_SHARE = 1 / 8
# With this many cases its rate is known to about a tenth, and it stands on its own.
ENOUGH_CASES = 20
# Counts are shared out as this many rows in all, or four a cell if that is more.
_MAX_PIECES = 50_000
# A larger table with no repeats keeps its order, which saves a copy of it.
_MAX_SORTED_ROWS = 100_000
# With fewer columns, a doubled table cannot be told from a balanced design.
_MIN_COLUMNS_TO_SEE_DOUBLING = 4


class Cases(NamedTuple):
    """The rows of a table to train on, and their target. `rows` is None for all."""

    rows: NDArray[np.intp] | None
    target: Target

    def of(self, values: Values) -> Values:
        return values if self.rows is None else values.take(self.rows)


def read_groups(groups: Any, is_kept: NDArray[np.bool_]) -> NDArray[np.intp] | None:
    """Number the groups of the rows that have weight. A row with none is alone."""
    if groups is None:
        return None
    labels = column_or_1d(np.asarray(groups, dtype=object))
    if len(labels) != len(is_kept):
        raise ValueError(
            f"`groups` has {len(labels)} values, but X has {len(is_kept)} rows."
        )
    codes = pd.factorize(labels[is_kept])[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes if codes.max() > 0 else None


def find_cases(
    values: Values,
    target: Target,
    groups: NDArray[np.intp] | None = None,
    *,
    splits_counts: bool = False,
    sorts: bool = False,
) -> Cases:
    """Merge repeated rows, and give the rest their evidence and their groups.

    With `splits_counts`, a row that stands for many cases becomes many rows, so that
    the folds can share it. With `sorts`, the order that the rows came in is forgotten.
    """
    hashes = repeats.row_hashes(values)
    if groups is not None:
        hashes += groups.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    is_sorted = sorts and values.n_rows <= _MAX_SORTED_ROWS
    cases, coincides = Cases(None, target), np.zeros(target.n_rows, bool)
    if is_sorted or not _are_plain(hashes, target.weights):
        cases, coincides = _merge(values, target, hashes, splits_counts)
    rows, merged = cases
    if groups is not None and rows is not None:
        groups = np.unique(groups[rows], return_inverse=True)[1]
    values = cases.of(values)
    is_unknown = coincides & (groups is None)
    if groups is None and (groups := _linked(values, merged.y, coincides)) is None:
        return cases
    shares = 1 / _design_effects(values, merged, groups)
    # Rows that coincide cannot be linked, but come in copies as the others do.
    shares[is_unknown] = shares[~is_unknown].mean()
    return Cases(
        rows, replace(merged, evidence=merged.evidence * shares, groups=groups)
    )


def _linked(
    values: Values, y: NDArray[np.intp], coincides: NDArray[np.bool_]
) -> NDArray[np.intp] | None:
    """Group near copies. A row that coincides with others is left alone."""
    if not coincides.any():
        return link_near_copies(values, y)
    rows = np.flatnonzero(~coincides)
    if (linked := link_near_copies(values.take(rows), y[rows])) is None:
        return None
    groups = linked.max() + np.cumsum(coincides)
    groups[rows] = linked
    return groups


def _are_plain(hashes: NDArray[np.uint64], weights: NDArray[np.float64]) -> bool:
    return bool((weights == 1).all() and np.diff(np.sort(hashes)).all())


def _merge(
    values: Values, target: Target, hashes: NDArray[np.uint64], splits_counts: bool
) -> tuple[Cases, NDArray[np.bool_]]:
    """Return the cases, and which of them look like another by coincidence."""
    outcomes = target.outcomes
    cells = repeats.cells_of(hashes, outcomes)
    are_counts = repeats.are_counts(target.weights, cells, outcomes)
    counts: Any = (
        np.bincount(cells.of_row, target.weights if are_counts else None) * 1.0
    )
    rows, y = cells.first_row, target.y[cells.first_row]
    weights: Any = np.bincount(cells.of_row, target.weights)
    if not repeats.are_coincidences(values, cells, counts):
        merged = replace(target.take(rows), weights=weights, evidence=_kish(weights, y))
        return Cases(rows, merged), np.zeros(len(rows), bool)

    if len(values.columns) >= _MIN_COLUMNS_TO_SEE_DOUBLING:
        for label in np.unique(y):
            counts[y == label] /= repeats.copies_of_whole_class(counts[y == label])
    evidence, coincides = counts, np.bincount(cells.pattern, counts)[cells.pattern] > 1
    if not are_counts:
        shares = np.bincount(cells.of_row, _kish(target.weights, target.y))
        evidence = counts * shares / np.bincount(cells.of_row)
    if splits_counts:
        budget = max(_MAX_PIECES, 4 * len(rows))
        pieces = np.ceil(counts * min(1, budget / counts.sum())).astype(np.intp)
        rows, weights, evidence, coincides = (
            np.repeat(each, pieces)
            for each in (rows, weights / pieces, evidence / pieces, coincides)
        )
    merged = replace(target.take(rows), weights=weights, evidence=evidence)
    return Cases(rows, merged), coincides


def _kish(weights: NDArray[np.float64], y: NDArray[np.intp]) -> NDArray[np.float64]:
    """Scale each class's weights to its effective size, with no row above one case."""
    if weights.min() == weights.max():
        return np.ones(len(weights))
    evidence = np.empty(len(weights))
    order = np.argsort(y, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(y[order])) + 1):
        # A few huge weights must not take the evidence away from all the other rows.
        own = weights[rows] / np.quantile(weights[rows], 0.95, method="lower")
        own = np.minimum(own, 1)
        evidence[rows] = np.minimum(own * own.sum() / (own @ own), 1)
    # Rounding keeps weights on any scale exactly alike.
    return np.maximum(evidence.round(10), 1e-10)


def _design_effects(
    values: Values, target: Target, groups: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return Moulton's factor for each row: how many like it make one case.

    A group's rows repeat each other only as far as both labels and columns do.
    """
    sizes = np.bincount(groups)
    of_labels = _intraclass_correlation(target.variables(), groups, sizes)
    ranks = ranks_of(values.select(varied_positions(values)))
    of_columns = [_intraclass_correlation(own[None], groups, sizes) for own in ranks]
    return 1 + (sizes[groups] - 1) * of_labels * np.quantile(of_columns or [0], 0.75)


def _intraclass_correlation(
    variables: NDArray[Any], groups: NDArray[np.intp], sizes: NDArray[np.intp]
) -> float:
    """Pool the correlation within groups over variables of shape (n, n_rows)."""
    is_shared = sizes[groups] > 1
    within = total = 0.0
    for numbers in variables:
        means = np.bincount(groups, numbers) / sizes
        within += ((numbers - means[groups]) ** 2).sum()
        total += ((numbers[is_shared] - numbers.mean()) ** 2).sum()
    if total == 0:
        return 0.0
    return max(0.0, 1 - within / (len(groups) - len(sizes)) * is_shared.sum() / total)
