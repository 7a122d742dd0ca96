"""A code as slots: its bins or the knots of its ramps, and then its states.

Trainers give each slot a number, and those fold into weights for the code's features.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._features.thermometer import Code
from skfeatnn._input.values import Floats
from skfeatnn._model.compiled_ramps import CompiledRamps
from skfeatnn._model.conditions import is_missing, state_test
from skfeatnn._model.feature_map import AnyFeature


def bins_of(code: Code) -> Bins:
    cuts = code.stand_ins[1:-1] if code.is_sloped else code.cuts
    is_bit = code.column.kind == "boolean" and code.steps
    return Bins(code.column, np.array([0.5]) if is_bit else cuts)


def slots_of(
    table: BinnedTable, code: Code, bins: Bins
) -> tuple[NDArray[np.int32], Floats]:
    """Return each row's slot, and how far it lies towards the next."""
    if not code.is_sloped:
        return table.merged_bins(bins), np.zeros(table.target.n_rows)
    ramps: Any = code.steps
    (below,), (fractions,) = CompiledRamps(ramps).read(table.values)
    slots = below.astype(np.int32)
    if code.flags:
        of_row = table.merged_bins(bins)
        is_state = of_row >= bins.n_seen
        slots[is_state], fractions[is_state] = of_row[is_state] + 1, 0
    return slots, fractions


def has_step(code: Code, n_seen: int) -> NDArray[np.bool_]:
    """Say which slots, after the first, begin with a step. An empty bin does not."""
    if n_seen == len(code.steps) + 1:
        return np.ones(n_seen - 1, bool)
    steps: Any = code.steps
    return np.isin(code.cuts, [step.operand[0] for step in steps])


def slot_features(code: Code) -> list[AnyFeature]:
    """Return a column's steps or levels, and then a test for each state."""
    bins = bins_of(code)
    if code.column.kind == "unordered":
        others = [formula_of(bins, [bins.n_seen])] * (bins.n_seen < bins.n_ordinary)
        return [*code.flags[: bins.n_seen], *others, is_missing(code.column)]
    states = bins.examples[bins.n_seen :]
    return [*code.steps, *(state_test(code.column, state) for state in states)]


def slot_weights(code: Code, numbers: Floats) -> tuple[Floats, Floats]:
    """Turn the slots' numbers into weights for `slot_features`, and a constant."""
    if code.column.kind == "unordered":
        return numbers, 0 * numbers[0]
    n_seen = len(numbers) - 1 - len(code.column.special)
    rises = np.diff(numbers[:n_seen], axis=0)[has_step(code, n_seen)]
    # A state takes the median's steps.
    at_median = [step.passes(code.column.median) for step in code.steps] @ rises
    return np.vstack([rises, numbers[n_seen:] - numbers[0] - at_median]), numbers[0]
