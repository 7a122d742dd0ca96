"""The thermometer code of one column: fitting it, writing it and reading it back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._vocabulary import cuts as cutting
from skfeatnn._vocabulary.columns import OTHER, Column
from skfeatnn._vocabulary.conditions import (
    Condition,
    Values,
    always_on,
    condition_on,
    is_missing,
)
from skfeatnn._vocabulary.spelling import text_value

# An ordered column with more levels than this is cut like a quantity.
MAX_ORDERED_LEVELS = 256


@dataclass(frozen=True, repr=False)
class Ramp:
    """An output that rises from 0 at `low` to 1 at `high`."""

    column: Column
    low: float
    high: float
    excluded: tuple[float, ...] = ()

    def evaluate(self, values: Values) -> NDArray[np.float64]:
        column = values[self.column.position]
        if not self.column.has_gaps and (is_gap := np.isnan(column)).any():
            column = np.where(is_gap, self.column.median, column)
        # fmax turns the remaining gaps into the low end. Halves cannot overflow.
        ramp = np.minimum(np.fmax(column, self.low), self.high) / 2 - self.low / 2
        ramp /= self.high / 2 - self.low / 2
        for number in self.excluded:
            ramp[column == number] = 0
        return ramp

    def to_text(self, names: Sequence[str] | None = None) -> str:
        name = self.column.name if names is None else names[self.column.position]
        low, high = (text_value(self.column.to_value(x)) for x in (self.low, self.high))
        return f"{name} from {low} to {high}"

    def __repr__(self) -> str:
        return self.to_text()


@dataclass(frozen=True)
class Code:
    """A column's outputs: an always-on `first` bit, rising `steps`, then `flags`.

    A flag marks one level, special code or gap. `stand_ins` holds a value for each
    count of steps that are on.
    """

    column: Column
    first: tuple[Condition, ...] = ()
    steps: tuple[Condition | Ramp, ...] = ()
    flags: tuple[Condition, ...] = ()
    cuts: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    stand_ins: NDArray[np.float64] = field(default_factory=lambda: np.full(1, np.nan))

    @property
    def bits(self) -> tuple[Condition | Ramp, ...]:
        return self.first + self.steps + self.flags

    def decode(self, bits: NDArray[Any]) -> NDArray[np.float64]:
        """Return a value for each row that would be given these bits."""
        steps, flags = np.hsplit(bits[:, len(self.first) :], [len(self.steps)])
        if self.steps and isinstance(self.steps[0], Ramp):
            values = np.interp(steps.sum(1), range(len(self.stand_ins)), self.stand_ins)
        else:
            values = self.stand_ins[(steps >= 0.5).sum(axis=1)]
        for flag, is_on in zip(self.flags, flags.T >= 0.5, strict=True):
            named = flag.operand[0] if flag.operand else np.nan
            values[is_on] = named if flag.test == "in" else OTHER
        return values


@dataclass(frozen=True)
class Binning:
    """How to cut one column. `cuts` overrides the strategy."""

    strategy: str
    n_bins: int
    cuts: NDArray[np.float64] | None = None


def fit_code(
    column: Column,
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    y: NDArray[np.intp] | None,
    binning: Binning,
    special: tuple[float, ...] = (),
    interpolate: bool = False,
) -> Code:
    if column.kind == "empty":
        return Code(column)
    if column.kind == "unordered":
        return Code(column, flags=level_conditions(column) + _gap_flag(column))

    if special:
        values = np.where(np.isin(values, special), np.nan, values)
    distribution = cutting.distribution_of(values, weights)
    column = replace(column, median=distribution.median(column.kind))
    flags = tuple(condition_on(column, "in", [number]) for number in special)
    flags += _gap_flag(column)
    if column.kind == "boolean":
        steps = (condition_on(column, "true"),)
        return Code(column, (), steps, flags, stand_ins=np.array([0.0, 1.0]))

    cuts = _choose_cuts(column, values, weights, y, distribution, binning)
    seen = distribution.values
    if interpolate and column.is_quantity and len(seen) > 1:
        knots = _knots(seen, cuts)
        ramps = tuple(Ramp(column, *ends, special) for ends in pairwise(knots.tolist()))
        return Code(column, (), ramps, flags, cuts, knots)
    bits = tuple(
        replace(
            condition_on(column, ">=", [cut]),
            excluded=tuple(number for number in special if number >= cut),
        )
        for cut in cuts
    )
    return Code(column, (), bits, flags, cuts, _stand_ins(distribution, cuts, column))


def with_first_bit(code: Code) -> Code:
    return replace(code, first=(always_on(code.column),))


def level_conditions(column: Column) -> tuple[Condition, ...]:
    """Return a condition for each level, and one for the pooled levels."""
    codes = range(len(column.levels))
    conditions = [condition_on(column, "in", [code]) for code in codes]
    if column.pooled:
        conditions.append(condition_on(column, "not in", codes))
    return tuple(conditions)


def _gap_flag(column: Column) -> tuple[Condition, ...]:
    return (is_missing(column),) if column.has_gaps else ()


def _choose_cuts(
    column: Column,
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    y: NDArray[np.intp] | None,
    distribution: cutting.Distribution,
    binning: Binning,
) -> NDArray[np.float64]:
    if binning.cuts is not None:
        return binning.cuts
    if column.kind == "ordered" and len(column.levels) <= MAX_ORDERED_LEVELS:
        return np.arange(1.0, len(column.levels))
    if binning.strategy == "mdl":
        assert y is not None
        counted = cutting.class_counts_by_value(values, y, weights)
        cuts = cutting.mdl_cuts(*counted, column.kind)
    else:
        cut = cutting.UNSUPERVISED[binning.strategy]
        cuts = cut(distribution, binning.n_bins, column.kind)
    return np.ceil(cuts) if column.kind == "ordered" else cuts


def _knots(seen: NDArray[np.float64], cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the ramps' ends, less any cut whose two ramps would be twins."""
    knots = [seen[0]]
    inner = cuts[(cuts > seen[0]) & (cuts < seen[-1])]
    for cut, following in pairwise([*inner, seen[-1]]):
        if seen[np.searchsorted(seen, knots[-1], side="right")] < following:
            knots.append(cut)
    return np.array([*knots, seen[-1]])


def _stand_ins(
    distribution: cutting.Distribution, cuts: NDArray[np.float64], column: Column
) -> NDArray[np.float64]:
    """Return each bin's median value, or a value on its edge if it had none."""
    values, weights = distribution
    edges = [0, *np.searchsorted(values, cuts), len(values)]
    lowest = cuts[0] - max(1, abs(cuts[0]) * 1e-9) if len(cuts) else np.nan
    stand_ins = np.array([max(lowest, 0) if column.has_levels else lowest, *cuts])
    for index, (start, stop) in enumerate(pairwise(edges)):
        if stop > start:
            cumulative = np.cumsum(weights[start:stop])
            middle = np.searchsorted(cumulative, cumulative[-1] / 2)
            stand_ins[index] = values[start + middle]
    return stand_ins
