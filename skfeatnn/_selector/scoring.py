"""Each column's bins, and what they say about the class."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.columns import Column
from skfeatnn._data.cuts import Binning, bin_indices, choose_cuts
from skfeatnn._data.histogram import histogram_of
from skfeatnn._data.information import Information, contingency_of, information_of
from skfeatnn._data.settings import Cuts
from skfeatnn._data.training_set import TrainingSet
from skfeatnn._data.values import Compact
from skfeatnn._selector.chance import excess_gain, excess_trend

# The share of pure noise columns that pass for informative.
SIGNIFICANCE = 0.025
# The part of that which goes to the test of trend, as most weak effects are trends.
_TREND_SHARE = 0.8


@dataclass(frozen=True)
class Score:
    """A column's textbook information, and each test's view of it beyond chance.

    `cuts` is None where each level is a bin.
    """

    column: Column
    cuts: NDArray[np.float64] | None
    information: Information
    beyond_chance: tuple[Information, ...]

    def margin(self, criterion: str) -> float:
        """Return the criterion less chance, which is negative if chance is more."""
        views = [view for view in self.beyond_chance if view.gain > -math.inf]
        return max((view.score(criterion) for view in views), default=-math.inf)


def score_columns(data: TrainingSet, binning: Binning, cuts: Cuts) -> list[Score]:
    """Cut and test the columns on the evidence. Textbook scores follow the weights."""
    schema, values, target = data
    is_same = np.array_equal(target.weights, target.evidence)
    weighted = None if is_same else values.each_compact(target.weights, target.y)
    return [
        _score(
            schema.columns[position],
            compact,
            None if weighted is None else next(weighted)[1].weights,
            binning._replace(cuts=cuts.get(position)),
        )
        for position, compact in values.each_compact(target.evidence, target.y)
    ]


def _score(
    column: Column,
    compact: Compact,
    loss_weights: NDArray[np.float64] | None,
    binning: Binning,
) -> Score:
    values, weights, y = compact
    cuts, trend = binning.cuts, None
    if cuts is None and column.is_quantity:
        histogram = histogram_of(values, weights, y if binning.is_supervised else None)
        if column.kind == "number" and histogram.is_zero_one:
            cuts = np.array([0.5])
        else:
            cuts = choose_cuts(column, histogram, binning)
            trend = histogram if binning.is_supervised else None
    bins = bin_indices(values, cuts)
    table = contingency_of(bins, y, weights)
    textbook = information = information_of(table)
    if loss_weights is not None:
        textbook = information_of(contingency_of(bins, y, loss_weights))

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
    return Score(column, cuts, textbook, tuple(views))
