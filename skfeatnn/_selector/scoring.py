"""Each column's bins, and what they say about the class."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.cuts import Binning, Cuts, bin_indices, choose_cuts
from skfeatnn._binning.histogram import histogram_of
from skfeatnn._binning.information import Information, contingency_of, information_of
from skfeatnn._input.columns import Column
from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Compact, Floats, Values
from skfeatnn._selector.chance import excess_gain, excess_trend
from skfeatnn._target.training_set import TrainingSet

# The share of pure noise columns that pass for informative.
SIGNIFICANCE = 0.025
# The part of that which goes to the test of trend, as most weak effects are trends.
_TREND_SHARE = 0.8


@dataclass(frozen=True)
class Score:
    """A column's textbook information, and each test's view of it beyond chance.

    `cuts` is None where each level is a bin. The tests use `tested_cuts`, for which
    copies of a row are no evidence.
    """

    column: Column
    cuts: NDArray[np.float64] | None
    information: Information
    beyond_chance: tuple[Information, ...]
    tested_cuts: NDArray[np.float64] | None

    def margin(self, criterion: str) -> float:
        """Return the criterion less chance, which is negative if chance is more."""
        views = [view for view in self.beyond_chance if view.gain > -math.inf]
        return max((view.score(criterion) for view in views), default=-math.inf)


def score_columns(data: TrainingSet, binning: Binning, cuts: Cuts) -> list[Score]:
    """Test the columns on the evidence. Textbook scores and cuts follow the rows."""
    schema, values, target = data.schema, data.values, data.target
    tested = values.each_compact(target.evidence, target.strata)
    counts = target.weights / target.row_weight
    is_same = np.allclose(counts, target.evidence, rtol=1e-9, atol=0)
    counted = values.each_compact(counts, target.strata)
    scores = []
    for position, compact in tested:
        column = schema.columns[position]
        given = binning._replace(cuts=cuts.get(position))
        score = _score(column, compact, given)
        if not is_same:
            textbook = _score(column, next(counted)[1], given)
            score = replace(score, cuts=textbook.cuts, information=textbook.information)
        scores.append(score)
    return scores


def _score(column: Column, compact: Compact, binning: Binning) -> Score:
    values, weights, y = compact
    cuts, trend = binning.cuts, None
    if cuts is None and column.is_quantity:
        histogram = histogram_of(values, weights, y if binning.is_supervised else None)
        if column.kind == "number" and histogram.is_zero_one:
            cuts = np.array([0.5])
        else:
            cuts = choose_cuts(column, histogram, binning)
            trend = histogram if binning.is_supervised else None
    table = contingency_of(bin_indices(values, cuts), y, weights)
    information = information_of(table)

    significance, views = SIGNIFICANCE, []
    if trend is not None and cuts is not None:
        gain = excess_trend(trend, _TREND_SHARE * SIGNIFICANCE)
        known_share = (trend.weights.sum() or 1) / table.weight.sum()
        views.append(Information(gain * known_share, 1.0, information.class_entropy))
        # MDL tried every cut, so its bins get a Bonferroni correction for that.
        n_tries = len(trend.values) - 1 if len(cuts) else 1
        significance *= (1 - _TREND_SHARE) / n_tries
    gain = excess_gain(table, int(table.bin[-1]) + 1, significance)
    views.append(information._replace(gain=gain))
    return Score(column, cuts, information, tuple(views), cuts)


def coarse_bins(
    values: Values, column: Column, cuts: Floats | None, weights: Floats, max_bins: int
) -> NDArray[np.uint8]:
    """Number the bins, the commonest first. A quantity with no cuts is in quartiles."""
    numbers = values[column.position]
    is_long = column.kind == "ordered" and len(column.levels) > max_bins
    if (column.is_quantity or is_long) and (cuts is None or not len(cuts)):
        histogram = histogram_of(numbers, weights)
        cuts = histogram.values[quantile_boundaries(histogram.weights, 4)]
    bins = bin_indices(numbers, cuts)
    ranks = np.argsort(np.argsort(-np.bincount(bins, weights), kind="stable"))
    return np.minimum(ranks, max_bins - 1).astype(np.uint8)[bins]
