"""The slots of each input, and the plain network that trained look-ups fold into."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.monotone import Signs, sign_of
from skfeatnn._features.slots import (
    bins_of,
    has_step,
    slot_features,
    slot_weights,
    slots_of,
)
from skfeatnn._features.thermometer import Code
from skfeatnn._input.pooling import FEW_LEVELS
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Formula, is_missing
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._tables.featnn.lookups.kernels import Inputs


class Slots(NamedTuple):
    """One input's slots, and each row's place among them.

    `fold` turns the slots' numbers into weights for `features`, and a constant.
    """

    features: list[AnyFeature]
    slot: NDArray[np.uint16]
    fraction: NDArray[np.uint8]
    shares: Floats
    values: Floats
    is_live: NDArray[np.bool_]
    n_chained: int
    sign: int
    fold: Callable[[Floats], tuple[Floats, Floats]]


def column_slots(table: BinnedTable, code: Code, weights: Floats, sign: int) -> Slots:
    bins = bins_of(code)
    slot, fraction = slots_of(table, code, bins)
    if code.column.kind == "unordered":
        return _level_slots(table, code, slot, weights)
    n_seen, n_slots = bins.n_seen + code.is_sloped, len(bins) + code.is_sloped
    totals = np.bincount(slot, weights * (1 - fraction), n_slots + 1)
    totals += np.bincount(slot + 1, weights * fraction, n_slots + 1)
    shares = np.zeros(n_slots)
    shares[:n_seen] = totals[:n_seen] / (totals[:n_seen].sum() or 1) + 1e-9
    # The first slot starts the total, and a bin with no step of its own adds nothing.
    is_live = np.append(False, totals[1:n_slots] > 0)
    is_live[1:n_seen] = has_step(code, n_seen)
    values = np.zeros(n_slots)
    if code.steps:
        values[:n_seen] = _scaled(
            code.stand_ins, np.cumsum(is_live[:n_seen]), shares[:n_seen]
        )
    return Slots(
        slot_features(code),
        slot.astype(np.uint16),
        np.rint(255 * fraction).astype(np.uint8),
        shares,
        values,
        is_live,
        n_seen,
        sign,
        partial(slot_weights, code),
    )


def _scaled(numbers: Floats, steps: NDArray[np.intp], shares: Floats) -> Floats:
    """Centre on the median, scale by the quartiles, and clip softly at 3."""
    halves, below = numbers[steps] / 2, np.cumsum(shares) - shares / 2
    low, median, high = np.interp([0.25, 0.5, 0.75], below, halves)
    t = (halves - median) / max(high - low, 1e-9 * (halves[-1] - halves[0]), 1e-300)
    return t / np.sqrt(1 + (t / 3) ** 2)


def _level_slots(
    table: BinnedTable, code: Code, level: NDArray[np.int32], weights: Floats
) -> Slots:
    """Give a slot to each of the commonest levels and to the gap, after all others'."""
    column, binned = code.column, table.columns[code.column.position]
    named = sorted(binned.commonest_levels(FEW_LEVELS))
    slot_of_bin = np.zeros(len(binned), np.uint16)
    slot_of_bin[[*named, -1]] = np.arange(1, len(named) + 2)
    features = [*(code.flags[index] for index in named), is_missing(column)]
    return _unordered(features, slot_of_bin[level], weights, 0)


def feature_slots(
    formula: Formula, values: Values, weights: Floats, signs: Signs
) -> Slots:
    (holds,) = FeatureMap((formula,)).holds(values)
    slots = _unordered(
        [formula], holds.astype(np.uint16), weights, sign_of(formula, signs) or 0
    )
    return slots._replace(is_live=np.array([False, True]))


def _unordered(
    features: list[Any], slot: NDArray[np.uint16], weights: Floats, sign: int
) -> Slots:
    totals = np.bincount(slot, weights, len(features) + 1)
    fraction, values = np.zeros(len(slot), np.uint8), np.zeros(len(totals))
    shares = totals / totals.sum()
    return Slots(
        features, slot, fraction, shares, values, totals > 0, 0, sign, _from_first
    )


def _from_first(numbers: Floats) -> tuple[Floats, Floats]:
    return numbers[1:] - numbers[0], numbers[0]


def inputs_of(slots: Sequence[Slots]) -> Inputs:
    return Inputs(
        np.column_stack([each.slot for each in slots]),
        np.column_stack([each.fraction for each in slots]),
        np.cumsum([0, *(len(each.shares) for each in slots)]),
        np.array([each.n_chained for each in slots]),
        np.concatenate([each.shares for each in slots], dtype=np.float32),
        np.concatenate([each.values for each in slots], dtype=np.float32),
    )
