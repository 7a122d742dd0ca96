"""Each column's bins, and what they say about the class."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.selection.chance import excess_gain, excess_trend
from skfeatnn._algorithms.selection.levels import level_counts
from skfeatnn._vocabulary import cuts as cutting
from skfeatnn._vocabulary.columns import Column, bare_column, fit_column, kind_of
from skfeatnn._vocabulary.information import Information, count_table, information_of
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.raw import RawColumn
from skfeatnn._vocabulary.settings import read_cuts
from skfeatnn._vocabulary.table import Table

# The share of pure noise columns that pass for informative.
SIGNIFICANCE = 0.025


@dataclass(frozen=True)
class Score:
    """A column's textbook information, and each test's view of it beyond chance."""

    column: Column
    cuts: NDArray[np.float64]
    information: Information
    beyond_chance: tuple[Information, ...]

    def margin(self, criterion: str) -> float:
        """Return the criterion less chance, which is negative if chance is more."""
        return max(
            (
                view.score(criterion)
                for view in self.beyond_chance
                if view.gain > -math.inf
            ),
            default=-math.inf,
        )


def score_columns(
    table: Table,
    labels: Labels,
    categorical: set[int],
    strategy: str = "mdl",
    n_bins: int = 0,
    cuts: Mapping[int, list[Any]] | None = None,
) -> list[Score]:
    scores = []
    for position, (raw, rows) in enumerate(_columns_with_labels(table, labels)):
        is_categorical, listed = position in categorical, (cuts or {}).get(position)
        if listed is None and kind_of(raw, is_categorical) == "unordered":
            scores.append(_score_levels(raw, position, rows))
            continue
        column, values = fit_column(
            raw, position, rows.weights, is_categorical=is_categorical
        )
        scores.append(
            _score(column, values, rows, strategy, n_bins, read_cuts(column, listed))
        )
    return scores


def _columns_with_labels(
    table: Table, labels: Labels
) -> Iterator[tuple[RawColumn, Labels]]:
    """Yield each column. A sparse one's zeros shrink to one weighted row a class."""
    totals, sizes = labels.class_totals, np.bincount(labels.y)
    for position, name in enumerate(table.names):
        if not table.is_sparse:
            yield table.column(position), labels
            continue
        rows, values = table.stored_entries(position)
        stored = labels.take(rows)
        with_zeros = np.flatnonzero(np.bincount(stored.y, None, len(sizes)) < sizes)
        zero_weights = (totals - stored.class_totals)[with_zeros]
        yield (
            RawColumn(name, np.append(values, np.zeros(len(with_zeros), values.dtype))),
            Labels(
                labels.classes,
                np.append(stored.y, with_zeros),
                np.append(stored.weights, zero_weights),
            ),
        )


def level_bins(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Give each level a bin, and gaps bin 0."""
    return np.fmax(values + 1, 0).astype(np.intp)


def _score_levels(raw: RawColumn, position: int, labels: Labels) -> Score:
    """Score an unordered column from its codes, with no need to sort its levels."""
    counts = level_counts(raw, labels)
    information = information_of(counts)
    view = information._replace(gain=excess_gain(counts[None], SIGNIFICANCE))
    return Score(
        bare_column(raw, position, "unordered"), np.empty(0), information, (view,)
    )


def _is_bit(values: NDArray[np.float64]) -> bool:
    """Say whether a column is a boolean written as 0 and 1, which needs no cutting."""
    is_off, is_on = values == 0, values == 1
    return bool(
        is_off.any() and is_on.any() and (is_off | is_on | np.isnan(values)).all()
    )


def _score(
    column: Column,
    values: NDArray[np.float64],
    labels: Labels,
    strategy: str,
    n_bins: int,
    cuts: NDArray[np.float64] | None,
) -> Score:
    _, y, weights = labels
    by_value = None
    if cuts is None and column.kind == "number" and _is_bit(values):
        cuts = np.array([0.5])
    if cuts is None and column.is_quantity and strategy == "mdl":
        distinct, by_value = cutting.class_counts_by_value(values, y, weights)
        cuts = cutting.mdl_cuts(distinct, by_value, column.kind)
    elif cuts is None and column.is_quantity:
        distribution = cutting.distribution_of(values, weights)
        cuts = cutting.UNSUPERVISED[strategy](distribution, n_bins, column.kind)
    bins = level_bins(values) if cuts is None else cutting.bin_indices(values, cuts)
    counts = count_table(bins, y, weights, labels.n_classes)
    information = information_of(counts)

    level = SIGNIFICANCE
    views = []
    if by_value is not None:
        # Two tests share the level. Cuts made with the labels had many tries at it.
        trend = (
            excess_trend(by_value, 0.8 * level) * (by_value.sum() or 1) / counts.sum()
        )
        views.append(Information(trend, 1.0, information.class_entropy))
        level *= 0.2 / (by_value.shape[1] - 1 if cuts is not None and len(cuts) else 1)
    views.append(information._replace(gain=excess_gain(counts[None], level)))
    return Score(
        replace(column, levels=(), pooled=()),
        np.empty(0) if cuts is None else cuts,
        information,
        tuple(views),
    )
