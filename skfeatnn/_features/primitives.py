"""The single conditions that a search starts from."""

from __future__ import annotations

from dataclasses import replace

from skfeatnn._binning.binned_column import BinnedColumn
from skfeatnn._binning.cuts import parting_cuts
from skfeatnn._features.bin_formulas import among
from skfeatnn._input.pooling import FEW_LEVELS
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, condition_on, is_missing


def primitives(binned: BinnedColumn, cuts: Floats) -> list[Condition]:
    """Return the conditions worth testing on a column, with thresholds at `cuts`."""
    column = binned.column
    found = [is_missing(column)] * column.has_gaps
    if column.kind == "unordered":
        codes = sorted(binned.commonest_levels(FEW_LEVELS))
        return found + [among(binned, [code]) for code in codes]
    found += [condition_on(column, "in", [code]) for code in column.special]
    found += (tests := thresholds(binned, cuts))
    if not column.reads_gaps_as_median:
        # Gaps may belong on either side of a threshold.
        found += [replace(each, missing=True) for each in tests]
    if set(column.special) - set(column.rare_states):
        # So may special codes, which would otherwise act as the lowest value.
        found += [replace(each, excluded=(), included=_failed(each)) for each in tests]
    return found


def thresholds(binned: BinnedColumn, cuts: Floats) -> list[Condition]:
    if binned.is_bit:
        return [condition_on(binned.column, "true")]
    cuts = parting_cuts(cuts, binned.histogram.values) if binned.is_fixed else cuts
    return [condition_on(binned.column, ">=", [cut]) for cut in cuts]


def _failed(condition: Condition) -> tuple[float, ...]:
    """Return the special codes that lie below a threshold."""
    plain = replace(condition, excluded=(), included=())
    return tuple(code for code in condition.column.special if not plain.passes(code))
