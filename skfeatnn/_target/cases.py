"""Merging identical rows, and giving what is left its evidence."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, SparseColumn, Values
from skfeatnn._target.evidence import weigh_cells
from skfeatnn._target.groups import design_effects
from skfeatnn._target.scale import scale_of
from skfeatnn._target.target import Target

# Counts are shared out as this many rows in all, or four a cell if that is more.
_MAX_PIECES = 50_000
# A larger table with no repeats keeps its order, which saves a copy of it.
_MAX_SORTED_ROWS = 100_000
_FEW_REPEATS, _FIRST_COLUMNS = 5, 16


class Cases(NamedTuple):
    """The rows to train on, or None for all, and the separate cases in each."""

    rows: NDArray[np.intp] | None
    target: Target
    counts: Floats

    def of(self, values: Values) -> Values:
        return values if self.rows is None else values.take(self.rows)


def find_cases(
    values: Values,
    target: Target,
    groups: NDArray[np.intp] | None = None,
    unordered: Container[int] = (),
    *,
    splits_counts: bool = False,
    sorts: bool = False,
) -> Cases:
    """Merge identical rows, and give the rest their evidence and their groups.

    With `splits_counts`, a row that stands for many cases becomes many rows, so that
    the folds can share it. With `sorts`, the order that the rows came in is forgotten.
    """
    keys = values
    if groups is not None:
        keys = Values({**values.columns, -1: groups}, values.n_rows)
    if target.offset is not None:
        keys = Values({**keys.columns, -2: target.offset[:, 0]}, values.n_rows)
    cases = Cases(None, target, np.ones(target.n_rows))
    sorts &= values.n_rows <= _MAX_SORTED_ROWS
    hashes, is_plain = np.zeros(values.n_rows, np.uint64), False
    salts = np.random.default_rng(0).integers(2**63, size=len(keys.columns))
    salted = list(zip(salts, keys.columns.values(), strict=True))
    # Rows that differ in their first columns are no repeats, whatever the rest hold.
    for columns in filter(None, (salted[:_FIRST_COLUMNS], salted[_FIRST_COLUMNS:])):
        if sorts or not is_plain:
            _add_hashes(hashes, columns)
            is_plain = bool(
                (target.weights == 1).all() and np.diff(np.sort(hashes)).all()
            )
    if sorts or not is_plain:
        cases = _merged(keys, target, hashes, unordered, is_plain)
    if splits_counts and not is_plain:
        cases = _in_pieces(cases)
    if groups is None:
        return cases
    rows, merged, counts = cases
    groups = np.unique(groups if rows is None else groups[rows], return_inverse=True)[1]
    effects = design_effects(cases.of(values), merged, groups)
    merged = replace(merged, evidence=merged.evidence / effects, groups=groups)
    return Cases(rows, merged, counts / effects)


def _merged(
    keys: Values,
    target: Target,
    hashes: NDArray[np.uint64],
    unordered: Container[int],
    is_plain: bool,
) -> Cases:
    """Number the cells in an order that does not depend on the order of the rows."""
    if is_plain:
        rows = np.argsort(hashes)
        return Cases(rows, target.take(rows), np.ones(len(rows)))
    _, first_of_unit, unit = np.unique(hashes, return_index=True, return_inverse=True)
    outcomes = _outcomes(target)
    _, rows, cell = np.unique(
        unit * (outcomes.max() + 1) + outcomes, return_index=True, return_inverse=True
    )
    weights: Any = np.bincount(cell, target.weights)
    cells = replace(target.take(rows), weights=weights)
    if target.amounts is not None:
        sums = [np.bincount(cell, target.weights * each) for each in target.amounts.T]
        cells = replace(cells, amounts=np.column_stack(sums) / weights[:, None])
    found = weigh_cells(
        keys.take(first_of_unit), unordered, unit[rows], cells, target.weights
    )
    # Rounding keeps weights on any scale exactly alike.
    evidence = np.maximum(found.cases.round(10), 1e-10)
    if (scale := cells.scale) is not None:
        # Many copies of one row must not shrink the unit that effects are measured in.
        scale = replace(
            scale_of(scale.raw_loss, cells.y, evidence), n_rows=scale.n_rows
        )
    # Weights of a few are repeated rows, and from there they shade into amounts.
    usual = float(target.weights.mean())
    row_weight = min(max((usual / _FEW_REPEATS) ** 2, 1), found.case_weight)
    cells = replace(
        cells,
        evidence=evidence,
        scale=scale,
        case_weight=found.case_weight,
        freedom=found.freedom.mean(),
        row_weight=row_weight,
    )
    return Cases(rows, cells, found.counts.round(10))


def _outcomes(target: Target) -> NDArray[np.intp]:
    """Return a number that rows share only if their targets are equal."""
    if target.has_classes:
        return target.y
    codes = np.zeros(target.n_rows, np.intp)
    for output in target.y.T:
        ranks = np.unique(output, return_inverse=True)[1]
        codes = np.unique(codes * target.n_rows + ranks, return_inverse=True)[1]
    return codes


def _in_pieces(cases: Cases) -> Cases:
    rows, target, counts = cases
    assert rows is not None
    # Many copies of one row are spread too, or they would outweigh a whole fold.
    sizes = np.maximum(counts, target.likelihood_weights() / target.evidence / 2)
    sizes = np.minimum(sizes, counts + len(rows))
    share = min(1, max(_MAX_PIECES, 4 * len(rows)) / sizes.sum())
    pieces = np.maximum((sizes * share).round(6).round(), 1).astype(np.intp)
    cell = np.repeat(np.arange(len(rows)), pieces)
    target = replace(
        target.take(cell),
        weights=(target.weights / pieces)[cell],
        evidence=(target.evidence / pieces)[cell],
        freedom=target.freedom * len(rows) / len(cell),
    )
    return Cases(rows[cell], target, (counts / pieces)[cell])


def _add_hashes(hashes: NDArray[np.uint64], salted: list[tuple[int, Any]]) -> None:
    for salt, column in salted:
        # Zero hashes to zero, so a sparse column costs only its entries.
        if isinstance(column, SparseColumn):
            fill = _scramble(np.array([column.fill]), salt)
            hashes[column.rows] += _scramble(column.entries, salt) - fill
            if column.fill != 0:
                hashes += fill
        else:
            hashes += _scramble(column, salt)


def _scramble(numbers: NDArray[np.float64], salt: int) -> NDArray[np.uint64]:
    # Adding 0 makes a copy, and turns -0 into 0.
    words = np.add(numbers, 0.0, dtype=np.float64).view(np.uint64)
    if numbers.dtype.kind == "f" and (is_gap := np.isnan(words.view(np.float64))).any():
        words[is_gap] = 1
    # Whole numbers have all their bits at the top, where a product would lose them.
    words.byteswap(inplace=True)
    words *= np.uint64(salt | 1)
    words ^= words >> np.uint64(29)
    return words
