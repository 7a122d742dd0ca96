"""Counting a column's bins by class, for the reports that credit analysts read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import Binning, choose_cuts
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats
from skfeatnn._target.rates import log_ratios, mean_columns, rate_columns, read_event
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet


def bins_at(column: Column, cuts: Floats | None) -> Bins:
    """Without `cuts`, each level is a bin."""
    if cuts is None:
        n_levels = {"boolean": 2, "ordered": len(column.levels)}.get(column.kind, 0)
        cuts = np.arange(1.0, n_levels)
    return Bins(column, cuts)


def quantile_bins(
    column: Column, numbers: Floats, weights: Floats, n_bins: int
) -> Bins:
    if not column.is_quantity:
        return bins_at(column, None)
    histogram = histogram_of(numbers, weights, None)
    return Bins(column, choose_cuts(column, histogram, Binning("quantile", n_bins)))


def bin_tallies(bins: Bins, numbers: Floats, target: Target) -> Floats:
    """Add up the target's tallies in each bin."""
    of_row = bins.of(numbers)
    if target.has_classes:
        # One pass, however many classes there are.
        cells, size = of_row * target.n_classes + target.y, len(bins) * target.n_classes
        return (
            np.bincount(cells, target.weights, size)
            .reshape(len(bins), -1)
            .astype(float)
        )
    return np.transpose([np.bincount(of_row, each) for each in target.tallies().T])


def bin_table(
    data: TrainingSet, cuts: Mapping[int, NDArray[Any]], event_label: Any
) -> pd.DataFrame:
    """Describe each bin that has any rows."""
    schema, values, target = data.schema, data.values, data.target
    frames = []
    for column in schema.columns:
        bins = bins_at(column, cuts.get(column.position))
        filled, figures = _figures(bins, values[column.position], target, event_label)
        conditions = [str(formula_of(bins, [index])) for index in filled.tolist()]
        frames.append(
            pd.DataFrame({"feature": column.name, "condition": conditions} | figures)
        )
    return pd.concat(frames, ignore_index=True)


def _figures(
    bins: Bins, numbers: Floats, target: Target, event_label: Any
) -> tuple[NDArray[np.intp], dict[str, Any]]:
    counts = bin_tallies(bins, numbers, target)
    filled = np.flatnonzero(counts.any(axis=1))
    if not target.has_classes:
        return filled, mean_columns(counts[filled])
    event = read_event(target.classes, target.class_totals, event_label)
    figures = rate_columns(counts[filled], target.class_totals, target.classes, event)
    if target.n_classes == 2:
        figures["information_value"] = np.multiply(*log_ratios(*counts[filled].T))
    return filled, figures
