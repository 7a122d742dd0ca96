"""From a table and its target to everything that a trainer may see."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input import settings
from skfeatnn._input.caller import warn
from skfeatnn._input.columns import ENOUGH_CASES, RARE_SHARE, Column
from skfeatnn._input.levels import case_twins
from skfeatnn._input.pooling import (
    Pooling,
    is_mostly_rare,
    keep_levels,
    level_totals,
    pool_levels,
)
from skfeatnn._input.schema import Schema, fit_schema, with_spellings
from skfeatnn._input.table import Table
from skfeatnn._input.values import Values
from skfeatnn._target.cases import Cases, find_cases
from skfeatnn._target.folds import capped_sample
from skfeatnn._target.target import Target


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A row of `values` and `target` for each case. Excluded columns are not there."""

    schema: Schema
    values: Values
    target: Target

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self, values=self.values.take(rows), target=self.target.take(rows)
        )

    def sample(self, max_rows: int, rng: np.random.Generator | None = None) -> Self:
        """Thin the largest classes. With no `rng`, one table gives one sample."""
        if self.target.n_rows <= max_rows:
            return self
        rng = rng or np.random.default_rng(0)
        return self.take(capped_sample(self.target, max_rows, rng))


def read_training_set(
    table: Table,
    target: Target,
    groups: NDArray[np.intp] | None = None,
    *,
    pooling: Pooling | None = None,
    for_folds: bool = False,
    needs_evidence: bool = True,
    named_levels: Mapping[int, list[Any]] | None = None,
    **reading: Any,
) -> TrainingSet:
    """Type the columns, find the cases, and pool rare levels if `pooling` is given.

    `reading` is passed to `fit_schema`. A fit that never reads the evidence can skip
    finding it, unless it is needed to pool levels. A column in `named_levels` keeps
    just those, whether or not the rows have them.
    """
    schema, values = fit_schema(table, target.weights, **reading)
    if not values.columns:
        # With every column excluded, a model still needs one to hang its constant on.
        values = Values({0: np.full(table.n_rows, np.nan)}, table.n_rows)
    unordered = [column for column in schema.columns if column.kind == "unordered"]
    cases = Cases(None, target, target.evidence)
    if needs_evidence or any(is_mostly_rare(np.ones(len(c.levels))) for c in unordered):
        positions = {column.position for column in unordered}
        cases = find_cases(
            values, target, groups, positions, splits_counts=for_folds, sorts=for_folds
        )
    of_cases = cases.of(values)

    columns, numbers, thin = list(schema.columns), dict(of_cases.columns), []
    for column in unordered:
        position = column.position
        if pooling is None and column.content != "text":
            continue
        weights, evidence = (
            level_totals(column, of_cases[position], each)
            for each in (cases.target.weights, cases.counts)
        )
        if named := (named_levels or {}).get(position):
            columns[position] = keep_levels(column, named, weights)
            continue
        thin += [column] * (column.content == "text" and is_mostly_rare(evidence))
        if pooling is not None:
            columns[position] = pool_levels(column, weights, evidence, pooling)
    limit = min(ENOUGH_CASES, RARE_SHARE * cases.counts.sum())
    for column in columns:
        if column.kind != "unordered" and (column.has_gaps or column.special):
            of_column = of_cases[column.position]
            column = column.with_rare_states(of_column, cases.counts, limit)
        columns[column.position] = with_spellings(column, table)
    schema = Schema(tuple(columns))
    if recoded := [
        c.position for c in unordered if columns[c.position].levels != c.levels
    ]:
        numbers |= cases.of(schema.read(table, recoded, is_new=False)).columns
    declared = settings.listed_positions(
        table, reading.get("categorical_features"), "categorical_features", warns=False
    )
    _warn_of_text(unordered, thin, declared)
    return TrainingSet(schema, Values(numbers, of_cases.n_rows), cases.target)


def _warn_of_text(
    unordered: list[Column], thin: list[Column], declared: Container[int]
) -> None:
    notes = [
        f"Column {column.name!r} is text with {len(column.levels):,} levels, such as "
        f"{column.levels[len(column.levels) // 2]!r}. Most are too rare to learn from, "
        "so it does little. If it holds numbers or dates, or several fields of a "
        "misread file, convert it. If it is an identifier, drop or exclude it."
        for column in thin
        if column.position not in declared
    ]
    notes += [
        f"Column {column.name!r} has the levels {twins}, which differ only in case and "
        "are kept apart. If they are one level, spell them alike."
        for column in unordered
        if column not in thin and (twins := case_twins(column.levels))
    ]
    for note in notes:
        warn(note)
