"""Reading the settings that name columns."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.caller import warn
from skfeatnn._data.columns import Column
from skfeatnn._data.cuts import MAX_BINS
from skfeatnn._data.rates import needed_event, read_event
from skfeatnn._data.table import Table
from skfeatnn._data.target import Target

Cuts = dict[int, NDArray[np.float64]]

_WORDS = {"rises": 1, "falls": -1}
# A misspelled name in one of these would silently break a guarantee, so it is an error.
_GUARANTEES = ("exclude", "never_combine", "always_keep", "monotonic_cst")


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def locate(
    table: Table, keys: Iterable[Any], setting: str, warns: bool = True
) -> dict[Any, int]:
    """Map each name or position that the table has to its position.

    An earlier step may have dropped a column, so an absent name is no error. One
    that looks like a misspelling of a present name gets a warning, or an error.
    """
    keys = list(keys)
    position_of = {name: position for position, name in enumerate(table.names)}
    found: dict[Any, int] = {}
    for key in keys:
        if isinstance(key, Integral) and not isinstance(key, bool):
            if not 0 <= int(key) < table.n_columns:
                raise ValueError(
                    f"`{setting}` names position {key}, but X has {table.n_columns} "
                    "columns."
                )
            found[key] = int(key)
        elif not isinstance(key, str):
            raise TypeError(f"`{setting}` takes names or positions, not {key!r}.")
        elif key in position_of:
            found[key] = position_of[key]
        elif not table.has_names:
            raise ValueError(
                f"`{setting}` names {key!r}, but X has no column names. Pass a data "
                "frame, or use positions."
            )
        elif setting in _GUARANTEES and (
            derived := _named_after(key, table.names, keys)
        ):
            raise ValueError(
                f"`{setting}` names {key!r}, which X lacks, yet X has columns named "
                f"after it, such as {derived!r}. Set it before the step that "
                "made them, or name those columns."
            )
        elif twin := _likely_meant(key, [n for n in table.names if n not in keys]):
            message = (
                f"`{setting}` names {key!r}, which X lacks. Did you mean {twin!r}?"
            )
            if setting in _GUARANTEES:
                raise ValueError(message)
            if warns:
                warn(message)
    return found


def _named_after(key: str, names: list[str], listed: list[Any]) -> str | None:
    """Find a column that an encoder or a constructor seems to have made from `key`."""
    name = re.escape(key)
    pattern = re.compile(rf"(^|__){name}($|[ _=])|[ (]{name}($|[ )])")
    return next((n for n in names if n not in listed and pattern.search(n)), None)


def _likely_meant(key: str, names: list[str]) -> str | None:
    # Numbered columns, such as pay_1 and pay_2, are siblings and not misspellings.
    numbers = re.findall(r"\d+", key)
    folded = {n.casefold(): n for n in names if re.findall(r"\d+", n) == numbers}
    matches = difflib.get_close_matches(key.casefold(), folded, n=1, cutoff=0.8)
    return folded[matches[0]] if matches else None


def listed_positions(
    table: Table, columns: Any, setting: str, warns: bool = True
) -> set[int]:
    """Read None, "all", a boolean mask, or a list of names or positions."""
    if columns is None:
        return set()
    if isinstance(columns, str) and columns == "all":
        return set(range(table.n_columns))
    if not is_list(columns):
        raise TypeError(f"`{setting}` must be a list of columns, not {columns!r}.")
    keys = list(columns)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != table.n_columns:
            raise ValueError(
                f"`{setting}` is a mask of {len(keys)} values, but X has "
                f"{table.n_columns} columns."
            )
        return set(np.flatnonzero(keys).tolist())
    return set(locate(table, keys, setting, warns).values())


def lists_by_position(table: Table, lists: Any, setting: str) -> dict[int, list[Any]]:
    """Read a mapping from column to a list of distinct values."""
    if lists is None:
        return {}
    if not isinstance(lists, Mapping) or not all(map(is_list, lists.values())):
        raise TypeError(f"`{setting}` must map each column to a list, not {lists!r}.")
    found = {}
    for key, position in locate(table, lists, setting).items():
        found[position] = list(lists[key])
        if len(set(found[position])) < len(found[position]):
            raise ValueError(f"`{setting}` repeats a value for column {key!r}.")
    return found


def read_signs(
    table: Table,
    target: Target,
    given: Any,
    event_label: Any = None,
    columns: Sequence[Column] = (),
) -> dict[int, int]:
    """Read `monotonic_cst`: a mapping, or as in scikit-learn one value a column."""
    if given is None:
        return {}
    if is_list(given) and len(given := list(given)) == table.n_columns:
        given = dict(enumerate(given))
    if not isinstance(given, Mapping) or any(
        sign not in (-1, 0, 1, *_WORDS) for sign in given.values()
    ):
        raise ValueError(
            "`monotonic_cst` must map columns to 1, -1, 'rises' or 'falls', not "
            f"{given!r}."
        )
    found = locate(table, given, "monotonic_cst")
    signs = {position: given[key] for key, position in found.items() if given[key]}
    if signs and target.loss.link_name == "softmax":
        raise ValueError(
            f"`monotonic_cst` is for two classes, but y has {target.n_classes}."
        )
    for column in columns:
        if column.position in signs and column.kind == "unordered":
            raise ValueError(
                f"`monotonic_cst` names column {column.name!r}, which has no order. "
                "Make it an ordered categorical, or leave it out."
            )
    up = 1
    if target.loss.is_of_classes and _WORDS.keys() & signs.values():
        event = read_event(target.classes, target.class_totals, event_label)
        up = 2 * needed_event(target.classes, event, "'rises' and 'falls'") - 1
    return {p: up * _WORDS[s] if s in _WORDS else int(s) for p, s in signs.items()}


def read_cuts(table: Table, columns: Sequence[Column], cuts: Any) -> Cuts:
    """Read the `cuts` setting."""
    listed = lists_by_position(table, cuts, "cuts")
    return {p: _column_cuts(columns[p], values) for p, values in listed.items()}


def _column_cuts(column: Column, cuts: list[Any]) -> NDArray[np.float64]:
    if column.kind in ("unordered", "boolean"):
        raise ValueError(
            f"`cuts` names column {column.name!r}, which is {column.kind} and has no "
            "range to cut."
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
    return numbers


def read_special_codes(column: Column, codes: list[Any]) -> tuple[float, ...]:
    # Each level of an unordered column stands apart already.
    if column.kind in ("empty", "unordered"):
        return ()
    numbers = read_setting(column, codes, "special_codes")
    return tuple(numbers[~np.isnan(numbers)].tolist())


def read_setting(
    column: Column, values: list[Any], setting: str
) -> NDArray[np.float64]:
    try:
        return column.to_numbers(values)
    except ValueError as error:
        raise ValueError(
            f"`{setting}` gives {values} for column {column.name!r}, which holds "
            "values of another kind."
        ) from error


def cuts_by_column(
    table: Table, cuts: Iterable[tuple[Column, Any]]
) -> dict[str | int, NDArray[Any]]:
    """Lay out the fitted cuts of quantities just as the `cuts` setting takes them."""
    return {
        column.name if table.has_names else column.position: (
            numbers
            if column.kind == "number"
            else np.array([column.to_value(cut) for cut in numbers], dtype=object)
        )
        for column, numbers in cuts
        if column.is_quantity
    }
