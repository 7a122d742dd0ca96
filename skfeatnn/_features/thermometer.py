"""The thermometer code of one column: fitting it, and reading it back."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.bins import Bins
from skfeatnn._binning.histogram import Histogram
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, always_on, condition_on, is_missing
from skfeatnn._model.ramp import Ramp
from skfeatnn._storage.registry import stored


@stored
@dataclass(frozen=True)
class Code:
    """A column's bits: an always-on `first` one, rising `steps`, then `flags`.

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

    @property
    def is_sloped(self) -> bool:
        return bool(self.steps) and isinstance(self.steps[0], Ramp)

    def with_first_bit(self) -> Code:
        return replace(self, first=(always_on(self.column),))

    def decode(self, bits: NDArray[Any]) -> NDArray[np.float64]:
        """Return a value for each row of `bits`, of shape (n_rows, n_bits)."""
        steps, flags = np.hsplit(bits[:, len(self.first) :], [len(self.steps)])
        if self.is_sloped:
            values = np.interp(steps.sum(1), range(len(self.stand_ins)), self.stand_ins)
        else:
            values = self.stand_ins[(steps >= 0.5).sum(axis=1)]
        for flag, is_on in zip(self.flags, flags.T >= 0.5, strict=True):
            named = flag.operand[0] if flag.operand else np.nan
            values[is_on] = named if flag.test == "in" else OTHER
        return values


def code_of(
    column: Column,
    histogram: Histogram,
    cuts: Floats,
    knots: Floats | None = None,
    steps_at: Floats | None = None,
) -> Code:
    """Return ramps between `knots`, or else a step at each cut, or at some of them."""
    if column.kind == "empty":
        return Code(column)
    gap_flag = (is_missing(column),) if column.has_gaps else ()
    if column.kind == "unordered":
        bins = Bins(column, cuts)
        of_levels = (formula_of(bins, [index]) for index in range(bins.n_seen))
        flags = cast(tuple[Condition, ...], tuple(of_levels))
        return Code(column, flags=flags + gap_flag, cuts=cuts)
    flags = (*(condition_on(column, "in", [c]) for c in column.special), *gap_flag)
    if column.kind == "boolean":
        steps = (condition_on(column, "true"),) * len(cuts)
        return Code(column, (), steps, flags, stand_ins=np.arange(len(steps) + 1.0))
    if knots is not None:
        gap = column.median if column.reads_gaps_as_median else -math.inf
        special = tuple(
            (code, column.median if code in column.rare_states else -math.inf)
            for code in column.special
        )
        ramps = (Ramp(column, *ends, gap, special) for ends in pairwise(knots.tolist()))
        return Code(column, (), tuple(ramps), flags, cuts, knots)
    used = cuts if steps_at is None else steps_at
    bits = tuple(condition_on(column, ">=", [cut]) for cut in used)
    return Code(column, (), bits, flags, cuts, _stand_ins(histogram, used, column))


def _stand_ins(
    histogram: Histogram, cuts: NDArray[np.float64], column: Column
) -> NDArray[np.float64]:
    """Return each bin's median value, or a value on its edge if it had none."""
    values, weights, _ = histogram
    edges = [0, *np.searchsorted(values, cuts), len(values)]
    lowest = cuts[0] - max(1, abs(cuts[0]) * 1e-9) if len(cuts) else np.nan
    stand_ins = np.array([max(lowest, 0) if column.has_levels else lowest, *cuts])
    for index, (start, stop) in enumerate(pairwise(edges)):
        if stop > start:
            cumulative = np.cumsum(weights[start:stop])
            middle = np.searchsorted(cumulative, cumulative[-1] / 2)
            stand_ins[index] = values[start + middle]
    return stand_ins
