"""Moving a term's thresholds off the grid, to where the labels change."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.bits.packing import Layout, Words
from skfeatnn._vocabulary import cuts as cutting
from skfeatnn._vocabulary.conditions import Condition, Formula, Values, condition_on
from skfeatnn._vocabulary.information import entropy_of

# What a threshold off the grid must save, in bits.
TOLL = 4.0


def sharper_threshold(
    formula: Formula,
    context: Words,
    layout: Layout,
    values: Values,
    is_target: NDArray[np.intp],
    weights: NDArray[np.float64],
) -> Condition | None:
    """Return the cut of the same column that best splits `context`, if it is better."""
    if not isinstance(formula, Condition) or formula.test != ">=":
        return None
    column = formula.column
    if not column.is_quantity:
        return None
    rows = layout.unpack(context)
    rows = rows[~np.isnan(values[column.position][rows])]
    if not len(rows):
        return None
    seen, counts = cutting.class_counts_by_value(
        values[column.position][rows], is_target[rows], weights[rows]
    )
    if len(seen) < 2:
        return None
    above, best_bits = cutting.best_boundary(counts)
    sides = np.hsplit(counts, np.searchsorted(seen, formula.operand))
    bits_now = sum(s.sum() * entropy_of(s.sum(axis=1)) for s in sides if s.size)
    if bits_now - best_bits <= TOLL:
        return None
    cut = cutting.cut_between(seen[above - 1], seen[above], column.kind)
    if column.has_gaps:
        return replace(formula, operand=(cut,))
    return condition_on(column, ">=", [cut])
