"""Reading the settings that name columns."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.caller import warn
from skfeatnn._input.columns import Column
from skfeatnn._input.table import Table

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
        elif twin := likely_meant(key, [n for n in table.names if n not in keys]):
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


def likely_meant(key: str, names: list[str]) -> str | None:
    # Numbered columns, such as pay_1 and pay_2, are siblings and not misspellings.
    numbers = re.findall(r"\d+", key)
    folded = {n.casefold(): n for n in names if re.findall(r"\d+", n) == numbers}
    matches = difflib.get_close_matches(key.casefold(), folded, n=1, cutoff=0.8)
    return folded[matches[0]] if matches else None


def listed_positions(
    table: Table, columns: Any, setting: str, warns: bool = True
) -> set[int]:
    """Read None, "all", a boolean mask, or a list of names or positions."""
    is_word = isinstance(columns, str)
    if columns is None or (
        is_word and (setting, columns) == ("categorical_features", "from_dtype")
    ):
        # A categorical dtype is always read as one.
        return set()
    if is_word and columns == "all":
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
