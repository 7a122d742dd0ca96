"""Reading and writing the `cuts` setting: thresholds, or groups of levels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.cuts import MAX_BINS, Cuts
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.settings import is_list, lists_by_position, locate, read_setting
from skfeatnn._input.singles import decimal_of, threshold_for
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats

Groups = dict[int, list[list[Any]]]


def split_cuts(table: Table, cuts: Any) -> tuple[Any, Groups]:
    """Part the setting into what gives thresholds, and each column's groups."""
    if not isinstance(cuts, Mapping):
        return cuts, {}
    grouped = {
        key: given
        for key, given in cuts.items()
        if is_list(given) and any(map(is_list, given))
    }
    groups = {}
    for key, position in locate(table, grouped, "cuts").items():
        if not all(is_list(group) and len(group) for group in grouped[key]):
            raise ValueError(
                f"`cuts` for column {key!r} must be thresholds, or lists of levels of "
                f"which none is empty, not {grouped[key]!r}."
            )
        groups[position] = [list(group) for group in grouped[key]]
        if any(None in group and len(group) > 1 for group in groups[position]):
            raise ValueError(
                f"`cuts` puts None with some levels of column {key!r}, but gaps have a "
                "row of their own. Fill them with a level to score them as it."
            )
    return {key: given for key, given in cuts.items() if key not in grouped}, groups


def levels_named(groups: list[list[Any]]) -> list[Any]:
    return [level for group in groups for level in group if level is not None]


def cuts_of_groups(column: Column, groups: list[list[Any]]) -> Floats:
    """Return each level's group, or for an ordered column the cuts between groups."""
    if column.kind == "empty":
        return np.empty(0)
    codes = [read_setting(column, group, "cuts") for group in groups if group != [None]]
    listed = np.concatenate([np.empty(0), *codes])
    if np.isnan(listed).any() or len(np.unique(listed)) < len(listed):
        raise ValueError(
            f"`cuts` for column {column.name!r} must name each level once, and "
            f"none that is blank, not {groups!r}."
        )
    n_levels = 2 if column.kind == "boolean" else len(column.levels)
    of_level = np.full(n_levels, OTHER)
    of_level[listed.astype(np.intp)] = [
        i for i, group in enumerate(codes) for _ in group
    ]
    if column.kind == "unordered":
        return of_level
    cuts = np.flatnonzero(np.diff(of_level)) + (
        0.5 if column.kind == "boolean" else 1.0
    )
    if len(cuts) >= len(np.unique(of_level)):
        raise ValueError(
            f"Column {column.name!r} is ordered, so each group in `cuts`, and the "
            f"levels that are left over, must be neighbours in {list(column.levels)}."
        )
    return cuts.astype(float)


def read_cuts(table: Table, columns: Sequence[Column], cuts: Any) -> Cuts:
    """Read the `cuts` setting."""
    listed = lists_by_position(table, cuts, "cuts")
    return {p: _column_cuts(columns[p], values) for p, values in listed.items()}


def _column_cuts(column: Column, cuts: list[Any]) -> NDArray[np.float64]:
    if column.kind in ("unordered", "boolean"):
        raise ValueError(
            f"`cuts` names column {column.name!r}, which is {column.kind} and has no "
            "range to cut. A table model takes groups of levels, as in "
            "[['car', 'van'], ['tv']]."
        )
    if len(cuts) >= MAX_BINS:
        raise ValueError(
            f"`cuts` gives column {column.name!r} over {MAX_BINS} bins. Give fewer."
        )
    if column.kind == "empty":
        return np.empty(0)
    numbers = read_setting(column, cuts, "cuts")
    if not np.isfinite(numbers).all() or (np.diff(numbers) <= 0).any():
        raise ValueError(
            f"`cuts` for column {column.name!r} must be finite and rising, not {cuts}."
        )
    return np.array([*map(threshold_for, numbers.tolist())])


def cuts_by_column(
    table: Table, cuts: Iterable[tuple[Column, Any]]
) -> dict[str | int, NDArray[Any]]:
    """Lay out the fitted cuts of quantities just as the `cuts` setting takes them."""
    return {
        column.name if table.has_names else column.position: (
            np.array([*map(decimal_of, numbers.tolist())])
            if column.kind == "number"
            else np.array([column.to_value(cut) for cut in numbers], dtype=object)
        )
        for column, numbers in cuts
        if column.is_quantity
    }
