"""Moving a term's thresholds off the grid, to where the labels change."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.histogram import histogram_of
from skfeatnn._binning.information import entropy_of
from skfeatnn._binning.mdl import best_boundary
from skfeatnn._binning.rounding import cut_below
from skfeatnn._input.values import Values
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._search.packing import Layout, Words

# What a threshold off the grid must save: the code length of one choice among 16.
MIN_GAIN = 4.0


def sharper_threshold(
    formula: Formula,
    context: Words,
    layout: Layout,
    values: Values,
    is_label: NDArray[np.intp],
    weights: NDArray[np.float64],
) -> Condition | None:
    """Return the cut of the same column that best splits `context`, if it is better."""
    if not isinstance(formula, Condition) or formula.test != ">=":
        return None
    column, rows = formula.column, layout.unpack(context)
    if not column.is_quantity or not len(rows):
        return None
    numbers = column.ordinary(values[column.position][rows])
    seen, _, cells = histogram_of(numbers, weights[rows], is_label[rows])
    if len(seen) < 2 or cells is None:
        return None
    above, best_length = best_boundary(cells)
    is_above = seen[cells.bin] >= formula.operand[0]
    sides = np.bincount(2 * is_above + cells.label, cells.weight, 4).reshape(2, 2)
    length_now = sum(side.sum() * entropy_of(side) for side in sides if side.any())
    if length_now - best_length <= MIN_GAIN:
        return None
    return formula.moved_to(cut_below(seen, above, column.kind))
