"""Reading `initial_features` and `never_combine`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input import settings
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.singles import threshold_for
from skfeatnn._input.table import Table
from skfeatnn._model.conditions import (
    COMPARE,
    Condition,
    Formula,
    condition_on,
    is_missing,
)
from skfeatnn._model.simplify import conjoin

_TESTS = (*COMPARE, "==", "!=", "in", "not in", "is")


@dataclass(frozen=True)
class Barriers:
    """Columns that may join no other, and groups whose columns may not meet."""

    alone: frozenset[int] = frozenset()
    apart: tuple[frozenset[int], ...] = ()

    def forbid(self, columns: frozenset[int]) -> bool:
        if len(columns) > 1 and columns & self.alone:
            return True
        return any(len(columns & group) > 1 for group in self.apart)

    def table(
        self, spans: Sequence[frozenset[int]]
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Put some sets of columns in groups, and say which groups may not meet."""
        barred = self.alone.union(*self.apart)
        # All the sets that no barrier touches can share one group.
        keys = [span if span & barred else frozenset([-1]) for span in spans]
        groups = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        is_barred = np.array([[self.forbid(a | b) for a in groups] for b in groups])
        return np.array([groups[key] for key in keys], dtype=np.intp), is_barred


def read_barriers(table: Table, never_combine: Any) -> Barriers:
    if never_combine is None:
        return Barriers()
    if not settings.is_list(never_combine):
        raise TypeError(f"`never_combine` must be a list, not {never_combine!r}.")

    def positions(keys: Any) -> frozenset[int]:
        return frozenset(settings.locate(table, keys, "never_combine").values())

    groups = [entry for entry in never_combine if settings.is_list(entry)]
    singles = [entry for entry in never_combine if not settings.is_list(entry)]
    return Barriers(positions(singles), tuple(map(positions, groups)))


def read_features(
    table: Table, columns: Sequence[Column], given: Any, barriers: Barriers
) -> list[Formula]:
    """Read lists of (column, test, value), skipping any with an absent column."""
    if given is None:
        return []
    if not settings.is_list(given) or not all(map(_is_conjunction, given)):
        raise ValueError(
            "`initial_features` must be a list of features, each a list of (column, "
            f"test, value) with a test among {list(_TESTS)}, not {given!r}."
        )
    keys = [key for tests in given for key, *_ in tests]
    found = settings.locate(table, dict.fromkeys(keys), "initial_features")
    features = [
        conjoin(_condition(columns[found[key]], *test) for key, *test in tests)
        for tests in given
        if all(
            key in found and columns[found[key]].kind != "empty" for key, *_ in tests
        )
    ]
    if any(barriers.forbid(feature.columns) for feature in features):
        raise ValueError("`initial_features` joins columns that `never_combine` bars.")
    return features


def _is_conjunction(tests: Any) -> bool:
    def is_test(test: Any) -> bool:
        return settings.is_list(test) and len(test) in (3, 4) and test[1] in _TESTS

    return settings.is_list(tests) and len(tests) > 0 and all(map(is_test, tests))


def levels_tested(table: Table, given: Any) -> dict[int, list[Any]]:
    """Return the values that `initial_features` names, for each column."""
    named: dict[int, list[Any]] = defaultdict(list)
    for tests in given if settings.is_list(given) else ():
        for key, _, value, *_ in tests if _is_conjunction(tests) else ():
            for position in settings.locate(
                table, [key], "initial_features", False
            ).values():
                listed = value if settings.is_list(value) else [value]
                named[position] += [each for each in listed if each is not None]
    return named


def setting_of(condition: Condition) -> tuple[str, str, Any, list[Any]]:
    """Return the entry of `initial_features` that gives exactly this condition."""
    column, value = condition.column, condition.value
    states = [
        column.to_value(s) for s in (np.nan, *column.special) if condition.passes(s)
    ]
    if condition.test in ("true", "false"):
        return column.name, "is", condition.test == "true", states
    return (
        column.name,
        condition.test,
        value if condition.test in COMPARE else list(value),
        states,
    )


def _condition(column: Column, test: Any, value: Any, states: Any = None) -> Condition:
    """`states` lists the special codes that pass, with None if gaps do."""
    condition = _comparison(column, test, value)
    if states is None:
        return condition
    codes = [state for state in states if state is not None]
    passing = settings.read_setting(column, codes, "initial_features").tolist()
    plain = replace(condition, missing=None in states, excluded=(), included=())
    wrong = [c for c in column.special if plain.passes(c) != (c in passing)]
    return replace(
        plain,
        excluded=tuple(code for code in wrong if code not in passing),
        included=tuple(code for code in wrong if code in passing),
    )


def _comparison(column: Column, test: Any, value: Any) -> Condition:
    if test == "is":
        if column.kind not in ("boolean", "number") or value not in (True, False):
            raise ValueError(
                f"`initial_features` tests {column.name!r} is {value!r}, which needs "
                "True or False, and a column of booleans or of 0 and 1."
            )
        return condition_on(column, "true" if value else "false")
    if value is None and test in ("==", "!="):
        return is_missing(column) if test == "==" else is_missing(column).negate()
    listed = list(value) if settings.is_list(value) else [value]
    numbers = settings.read_setting(column, listed, "initial_features")
    if test not in COMPARE:
        # A level that training never saw, or pooled, cannot be told from the others.
        known = numbers[numbers != OTHER] if column.has_levels else numbers
        return condition_on(
            column, "in" if test in ("==", "in") else "not in", sorted(known)
        )
    if column.kind == "unordered" or len(numbers) != 1 or not np.isfinite(numbers[0]):
        raise ValueError(
            f"`initial_features` tests {column.name!r} {test} {value!r}, which needs "
            "an ordered column and one finite value."
        )
    if column.kind == "number":
        numbers[0] = threshold_for(float(numbers[0]), test in (">=", "<"))
    return condition_on(column, test, numbers)
