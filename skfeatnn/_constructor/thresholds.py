"""Moving a term's thresholds to the fine cuts where the labels change."""

from __future__ import annotations

from typing import TypeGuard

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.information import contingency_of, entropy_of
from skfeatnn._binning.mdl import best_boundary
from skfeatnn._model.conditions import Condition, Formula

# What a finer threshold must save: the code length of one choice among 16.
MIN_GAIN = 4.0


def can_move(formula: Formula, table: BinnedTable) -> TypeGuard[Condition]:
    """Say whether a formula is a threshold, on a column that has other cuts."""
    if not isinstance(formula, Condition) or formula.test != ">=":
        return False
    binned = table.columns.get(formula.column.position)
    return binned is not None and not binned.is_fixed and not binned.is_bit


def sharper_threshold(
    formula: Condition,
    table: BinnedTable,
    rows: NDArray[np.intp],
    is_label: NDArray[np.intp],
) -> Condition | None:
    """Return the cut of the same column that best splits some rows, if it is better."""
    binned = table.columns[formula.column.position]
    bins = table.bins(formula.column.position)
    rows = rows[bins[rows] < binned.n_ordinary]
    cells = contingency_of(
        bins[rows].astype(np.intp), is_label[rows], table.target.weights[rows]
    )
    if not len(rows) or cells.bin[0] == cells.bin[-1]:
        return None
    above, best_length = best_boundary(cells)
    is_above = binned.examples[cells.bin] >= formula.operand[0]
    sides = np.bincount(2 * is_above + cells.label, cells.weight, 4).reshape(2, 2)
    length_now = sum(side.sum() * entropy_of(side) for side in sides if side.any())
    if length_now - best_length <= MIN_GAIN:
        return None
    below = int(cells.bin[cells.bin < above][-1])
    return formula.moved_to(binned.roundest_between(below, above))
