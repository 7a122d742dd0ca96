"""The single conditions that construction starts from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.thermometer import MAX_ORDERED_LEVELS
from skfeatnn._vocabulary import cuts as cutting
from skfeatnn._vocabulary.columns import Column, fit_column
from skfeatnn._vocabulary.conditions import Condition, condition_on, is_missing
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.table import Table

MAX_LEVELS = 128


def primitives_by_column(
    table: Table, labels: Labels, categorical: set[int], excluded: set[int], n_bins: int
) -> Iterator[tuple[Column, NDArray[np.float64], list[Condition]]]:
    """Yield each typed column, its values, and the conditions worth testing on it."""
    for position in range(table.n_columns):
        if position in excluded:
            yield Column(table.names[position], position, "empty"), np.empty(0), []
            continue
        column, values = fit_column(
            table.column(position),
            position,
            labels.weights,
            is_categorical=position in categorical,
            max_levels=MAX_LEVELS,
        )
        conditions: list[Condition] = []
        if column.kind == "unordered":
            codes = range(len(column.levels))
            conditions = [condition_on(column, "in", [code]) for code in codes]
        elif column.kind != "empty":
            column, conditions = _thresholds(column, values, labels, n_bins)
        if column.has_gaps:
            if column.kind != "unordered":
                # Gaps may belong on either side of a threshold.
                conditions += [replace(each, missing=True) for each in conditions]
            conditions.insert(0, is_missing(column))
        yield column, values, conditions


def _thresholds(
    column: Column, values: NDArray[np.float64], labels: Labels, n_bins: int
) -> tuple[Column, list[Condition]]:
    distribution = cutting.distribution_of(values, labels.weights)
    seen = distribution.values
    column = replace(column, median=distribution.median(column.kind))
    if column.kind == "boolean" or (
        column.kind == "number" and seen.tolist() == [0, 1]
    ):
        return column, [condition_on(column, "true")]
    if column.kind == "ordered":
        n_bins = MAX_ORDERED_LEVELS
    above = cutting.quantile_boundaries(distribution, n_bins)
    if len(seen) > n_bins:
        _, counts = cutting.class_counts_by_value(values, labels.y, labels.weights)
        above = np.union1d(above, cutting.mdl_boundaries(counts))
    cuts = [cutting.cut_between(seen[i - 1], seen[i], column.kind) for i in above]
    return column, [condition_on(column, ">=", [cut]) for cut in cuts]
