"""The single conditions that a search starts from."""

from __future__ import annotations

from dataclasses import replace

from skfeatnn._binning.cuts import (
    MAX_ORDERED_LEVELS,
    Binning,
    Cuts,
    choose_cuts,
    parting_cuts,
)
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._input.columns import Column
from skfeatnn._input.pooling import commonest_levels
from skfeatnn._input.schema import Schema
from skfeatnn._input.values import Compact, Values
from skfeatnn._model.conditions import Condition, condition_on, is_missing
from skfeatnn._target.target import Target


def primitives(
    schema: Schema, values: Values, target: Target, n_bins: int, cuts: Cuts
) -> list[Condition]:
    """Return the conditions worth testing on each column of `values`."""
    found = []
    for position, compact in values.each_compact(target.weights, target.strata):
        column = schema.columns[position]
        found += [is_missing(column)] * column.has_gaps
        if column.kind == "unordered":
            codes = commonest_levels(column, compact)
            found += [condition_on(column, "in", [code]) for code in codes]
        elif column.kind != "empty":
            size = MAX_ORDERED_LEVELS if column.kind == "ordered" else n_bins
            binning = Binning("both", size, cuts.get(position))
            thresholds = _thresholds(column, compact, binning)
            found += [condition_on(column, "in", [code]) for code in column.special]
            found += thresholds
            if not column.reads_gaps_as_median:
                # Gaps may belong on either side of a threshold.
                found += [replace(each, missing=True) for each in thresholds]
            if set(column.special) - set(column.rare_states):
                # So may special codes, which would otherwise act as the lowest value.
                found += [
                    replace(each, excluded=(), included=_failed(each))
                    for each in thresholds
                ]
    return found


def _thresholds(column: Column, compact: Compact, binning: Binning) -> list[Condition]:
    numbers, weights = column.ordinary(compact.numbers), compact.weights
    histogram = histogram_of(numbers, weights)
    if column.kind == "boolean" or (column.kind == "number" and histogram.is_zero_one):
        return [condition_on(column, "true")]
    # With no more values than bins, every cut is tried, and the labels are not needed.
    if len(histogram.values) > binning.n_bins:
        histogram = histogram_of(numbers, weights, compact.y)
    cuts = parting_cuts(choose_cuts(column, histogram, binning), histogram.values)
    return [condition_on(column, ">=", [cut]) for cut in cuts]


def _failed(condition: Condition) -> tuple[float, ...]:
    """Return the special codes that lie below a threshold."""
    plain = replace(condition, excluded=(), included=())
    return tuple(code for code in condition.column.special if not plain.passes(code))
