"""Which levels of an unordered column keep their own code, and which share one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.levels import canonical
from skfeatnn._input.settings import read_setting

# A column with no more levels than this keeps them all.
FEW_LEVELS = 128
# Past those, a level needs about this many cases. With fewer it is likely to identify a
# person, and could not show an effect.
_MIN_CASES = 2.5
# A column of over this many levels is mostly noise if most rows' levels have under five
# cases.
_MANY_LEVELS, _THIN_CASES = 50, 4.5


class Pooling(NamedTuple):
    """At most `max_levels` codes, and none for a level with under `min_frequency`."""

    max_levels: int = 2**16
    min_frequency: float = 0


def pool_levels(
    column: Column,
    weights: NDArray[np.float64],
    cases: NDArray[np.float64],
    pooling: Pooling,
) -> Column:
    """Pool the rare levels, given each one's weight and evidence."""
    commonest_first = np.argsort(-weights, kind="stable")
    is_kept = weights >= pooling.min_frequency
    n_free = min(FEW_LEVELS, pooling.max_levels)
    if is_kept.sum() + (not is_kept.all()) > n_free:
        # Among this many levels, one that is a single case is an identifier.
        is_kept &= cases > 1.5
        later = commonest_first[n_free - 1 :]
        is_kept[later] &= cases[later] > _MIN_CASES
    if is_kept.sum() + (not is_kept.all()) > pooling.max_levels:
        is_kept[commonest_first[is_kept[commonest_first]][pooling.max_levels - 1 :]] = (
            False
        )
    return _keeping(column, is_kept, weights, cases)


def keep_levels(
    column: Column, named: list[Any], weights: NDArray[np.float64]
) -> Column:
    """Pool all but the named levels, and add any of those that the rows lack."""
    codes = read_setting(column, named, "cuts")
    is_kept = np.isin(range(len(column.levels)), codes)
    is_text = column.content in ("text", "mixed")
    absent = {
        canonical(v, is_text) for v, c in zip(named, codes, strict=True) if c == OTHER
    }
    column = _keeping(column, is_kept, weights, np.full(len(weights), np.inf))
    levels = sorted([*column.levels, *absent], key=str if is_text else None)
    return replace(column, levels=tuple(levels))


def _keeping(
    column: Column,
    is_kept: NDArray[np.bool_],
    weights: NDArray[np.float64],
    cases: NDArray[np.float64],
) -> Column:
    commonest_first = np.argsort(-weights, kind="stable")
    # Text gets a made-up stand-in, so that no identifier is stored.
    stand_in = tuple(
        "(other)" if column.content in ("text", "mixed") else column.levels[code]
        for code in commonest_first[~is_kept[commonest_first]][:1]
    )
    is_rare = ~is_kept | (cases <= 1.5)
    return replace(
        column,
        levels=tuple(column.levels[code] for code in np.flatnonzero(is_kept)),
        pooled=stand_in,
        rare_share=float(weights[is_rare].sum() / weights.sum()),
    )


def level_totals(
    column: Column, codes: NDArray[Any], weights: NDArray[Any]
) -> NDArray[Any]:
    """Return each level's total weight, leaving out gaps and pooled levels."""
    slots = np.fmax(codes + 1, 0).astype(np.intp)
    return np.bincount(slots, weights, len(column.levels) + 1)[1:]


def is_mostly_rare(cases: NDArray[np.float64]) -> bool:
    thin = cases[cases < _THIN_CASES].sum()
    return len(cases) > _MANY_LEVELS and bool(thin > cases.sum() / 2)
