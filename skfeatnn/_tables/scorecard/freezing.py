"""A card's rows as the settings that give them again."""

from __future__ import annotations

from typing import Any

from skfeatnn._features.constraints import setting_of
from skfeatnn._model.additive import AdditiveHead, Term


def settings_of(head: AdditiveHead) -> dict[str, Any]:
    formulas = [row.formula for term in head.terms for row in term.rows]
    columns = dict.fromkeys(
        c.column for formula in formulas for c in formula.conditions
    )
    return {
        "fixed_rows": True,
        "cuts": {
            term.rows[0].formula.conditions[0].column.name: _cuts_of(term)
            for term in head.terms
            if term.position is not None
        },
        "initial_features": [
            [setting_of(condition) for condition in term.rows[0].formula.conditions]
            for term in head.terms
            if term.position is None
        ],
        "special_codes": {
            c.name: [*map(c.to_value, c.special)] for c in columns if c.special
        },
        "categorical_features": [c.name for c in columns if c.kind == "unordered"],
        "interpolate": any(row.ramp for term in head.terms for row in term.rows),
    }


def _cuts_of(term: Term) -> list[Any]:
    column = term.rows[0].formula.conditions[0].column
    tests = [row.formula.conditions[0] for row in term.rows]
    if column.kind == "unordered":
        return [list(test.value) or [None] for test in tests if test.test == "in"]
    tests = [
        test for test, row in zip(tests, term.rows, strict=True) if row.is_ordinary
    ]
    if column.kind == "boolean":
        return [[False], [True]] if len(tests) > 1 else [[False, True]]
    # Each later row starts with its lower bound, or with its lowest level.
    return [column.to_value(test.operand[0]) for test in tests[1:]]


def with_positions(bins: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Return the same settings for a table whose columns have no names."""
    position = {name: index for index, name in enumerate(names)}
    by_column = {
        setting: {position[name]: value for name, value in given.items()}
        for setting, given in bins.items()
        if isinstance(given, dict)
    }
    return (
        bins
        | by_column
        | {
            "initial_features": [
                [(position[name], *test) for name, *test in tests]
                for tests in bins["initial_features"]
            ],
            "categorical_features": [
                position[name] for name in bins["categorical_features"]
            ],
        }
    )
