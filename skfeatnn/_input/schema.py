"""The schema, which turns a user's table into numbers. Nothing above it sees one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input import misread, settings
from skfeatnn._input.columns import OTHER, Column, fit_column
from skfeatnn._input.quantiles import median_of
from skfeatnn._input.raw import Content
from skfeatnn._input.table import Table
from skfeatnn._input.values import SparseColumn, Values
from skfeatnn._storage.registry import stored


@stored
@dataclass(frozen=True)
class Schema:
    """What fitting learned about each column of X, in order."""

    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        if [column.position for column in self.columns] != [*range(len(self.columns))]:
            raise ValueError("a schema's columns are not numbered in order")

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def unread_names(self) -> frozenset[str]:
        return frozenset(c.name for c in self.columns if c.kind == "empty")

    def check(self, table: Table) -> None:
        """Refuse a table whose columns hold other types than they did in fit."""
        for column in self.columns:
            # Any sparse column holds numbers, and there may be very many.
            is_sure = table.is_sparse and column.content == "number"
            if column.kind != "empty" and not is_sure:
                column.check(table.column(column.position))

    def read(
        self, table: Table, positions: Iterable[int], is_new: bool = True
    ) -> Values:
        """Check every column, and return those that are asked for as numbers."""
        self.check(table)
        columns: dict[int, Any] = {}
        for position in positions:
            if self.columns[position].kind == "empty":
                columns[position] = np.full(table.n_rows, np.nan)
                continue
            numbers = self.columns[position].read(table.column(position), is_new)
            columns[position] = laid_out(numbers, table.stored_rows(position))
        return Values(columns, table.n_rows)

    def without_levels(self) -> Schema:
        """Return a schema that only checks types, and so stores no identifiers."""
        return Schema(
            tuple(replace(c, levels=(), pooled=(), spellings=()) for c in self.columns)
        )


def fit_schema(
    table: Table,
    weights: NDArray[np.float64],
    *,
    categorical_features: Any = None,
    exclude: Any = None,
    categories: Any = None,
    special_codes: Any = None,
) -> tuple[Schema, Values]:
    """Type each column, with all its levels, and return the rows as numbers too."""
    categorical = settings.listed_positions(
        table, categorical_features, "categorical_features"
    )
    excluded = settings.listed_positions(table, exclude, "exclude")
    orders = settings.lists_by_position(table, categories, "categories")
    special = settings.lists_by_position(table, special_codes, "special_codes")
    table.lay_out_by_column()
    diagnoses: list[str] = []
    columns, numbers, total = [], {}, weights.sum()
    for position, name in enumerate(table.names):
        if position in excluded:
            columns.append(Column(name, position, "empty", _content(table, position)))
            continue
        raw, rows = table.column(position), table.stored_rows(position)
        by_value = weights
        if rows is not None:
            by_value = np.append(weights[rows], total - weights[rows].sum())
            by_value = by_value[: len(raw.values)]
        column = fit_column(
            raw, position, position in categorical, orders.get(position)
        )
        if column.kind == "unordered" and not (
            position in categorical or raw.is_declared
        ):
            diagnoses += filter(None, [misread.diagnose(raw)])
        if position in special:
            codes = settings.read_special_codes(column, special[position])
            column = replace(column, special=codes)
        read = column.read(raw)
        columns.append(_with_statistics(column, read, by_value))
        numbers[position] = laid_out(read, rows)
    if diagnoses:
        raise ValueError("\n".join(diagnoses))
    return Schema(tuple(columns)), Values(numbers, table.n_rows)


def with_spellings(column: Column, table: Table) -> Column:
    """Note the other ways in which training wrote a level or a gap, for exports."""
    if not column.has_levels or column.content not in ("text", "mixed"):
        return column
    levels = set(column.levels)
    others = [
        (str(value), float(column.code_of(value)))
        for value in table.column(column.position).factorized[1]
        if isinstance(value, str) and value not in levels
    ]
    return replace(column, spellings=tuple(sorted(p for p in others if p[1] != OTHER)))


def _with_statistics(
    column: Column, numbers: NDArray[Any], weights: NDArray[np.float64]
) -> Column:
    has_gaps = numbers.dtype.kind == "f" and bool(np.isnan(numbers).any())
    if column.kind in ("unordered", "empty"):
        return replace(column, has_gaps=has_gaps)
    ordinary = column.ordinary(np.asarray(numbers, dtype=np.float64))
    median = median_of(ordinary, weights, column.kind)
    return replace(column, has_gaps=has_gaps, median=median)


def laid_out(
    numbers: NDArray[Any], rows: NDArray[np.intp] | None
) -> NDArray[Any] | SparseColumn:
    if rows is None:
        return numbers
    return SparseColumn(rows, numbers[: len(rows)], float(numbers[-1]))


def _content(table: Table, position: int) -> Content:
    """Say what an excluded column holds, which is the type of its input in ONNX."""
    try:
        return table.column(position).content
    except ValueError:
        return "mixed"
