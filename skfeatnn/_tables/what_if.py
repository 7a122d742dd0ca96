"""A model's scores on some rows, had one column been otherwise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.columns import ENOUGH_CASES, OTHER, Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.predictor import Predictor
from skfeatnn._target.training_set import TrainingSet


class WhatIf:
    """The first layer is linear, so only the changed features' part is redone."""

    def __init__(self, predictor: Predictor, values: Values) -> None:
        self._predictor, self._values = predictor, values
        feature_map = predictor.feature_map
        self.inputs = feature_map.matrix(values)
        self._weights = predictor.head.first_layer(len(feature_map))
        self._sums = self.inputs @ self._weights
        self.scores = predictor.head.scores(self._sums, predictor.loss)
        # The features that read each column.
        self.readers: dict[int, list[int]] = defaultdict(list)
        for index, feature in enumerate(feature_map.features):
            for position in feature.columns:
                self.readers[position].append(index)
        self._at_number: dict[float, Floats] = {}
        if (forest := predictor.forest) is not None:
            self._ranks = forest.ranks(values)
            self._leaves = forest.leaves_reached(self._ranks)
            self._of_trees = forest.total(self._leaves)
            self.scores = self.scores + self._of_trees

    def with_shuffled(self, position: int, rows: NDArray[np.intp]) -> Floats:
        """Return the scores, with all that reads a column taken from other rows."""
        inputs = self.inputs[:, self.readers[position]][rows]
        return self._with(position, inputs, self._values[position][rows])

    def _with(self, position: int, inputs: Floats, numbers: Floats) -> Floats:
        indices, forest = self.readers[position], self._predictor.forest
        change = (inputs - self.inputs[:, indices]) @ self._weights[indices]
        scores = self._predictor.head.scores(self._sums + change, self._predictor.loss)
        if forest is None:
            return scores
        trees = np.flatnonzero((forest.columns_tested == position).any(axis=1))
        ranks = self._ranks.copy()
        for index, view in enumerate(forest.views):
            if view.column.position == position:
                ranks[index] = view.ranks[view.bins.of(numbers)]
        before = forest.total(self._leaves[trees], trees)
        return (
            scores
            + self._of_trees
            - before
            + forest.total(forest.leaves_reached(ranks, trees), trees)
        )

    def with_number(self, position: int, number: float) -> Floats:
        """Return the scores, with one value in every row of a column."""
        feature_map, values = self._predictor.feature_map, self._values
        features = tuple(feature_map.features[i] for i in self.readers[position])
        if any(len(feature.columns) > 1 for feature in features):
            columns = {**values.columns, position: np.full(values.n_rows, number)}
            inputs = FeatureMap(features).matrix(Values(columns, values.n_rows))
            return self._with(position, inputs, np.array([number]))
        if number not in self._at_number:
            row = dict.fromkeys(feature_map.positions, np.array([number]))
            self._at_number[number] = feature_map.matrix(Values(row, 1))
        inputs = self._at_number[number][:, self.readers[position]]
        return self._with(position, inputs, np.array([number]))


def rare_states(column: Column) -> list[float]:
    """Return the gap, codes and new level that training seldom or never saw."""
    states = [code for code in column.rare_states if code == code]
    states += [np.nan] * (column.reads_gaps_as_median or column.kind == "unordered")
    return states + [OTHER] * (column.kind == "unordered" and not column.pooled)


def shortfalls(
    predictor: Predictor, data: TrainingSet, max_rows: int
) -> Iterator[tuple[Column, float, Floats]]:
    """Yield each rare state, and what brings its mean score to that of all the rows.

    The amount fades as the state's own cases grow, since a fit has followed those.
    """
    schema, values, target = data.schema, data.values, data.target
    sample = data.take(np.arange(0, target.n_rows, -(-target.n_rows // max_rows)))
    what_if = WhatIf(predictor, sample.values)
    for position in predictor.positions:
        column, numbers = schema.columns[position], values[position]
        for state in rare_states(column):
            is_state = np.isnan(numbers) if state != state else numbers == state
            if (share := 1 - target.evidence @ is_state / ENOUGH_CASES) > 0:
                gaps = what_if.scores - what_if.with_number(position, state)
                yield column, state, share * np.average(gaps, 0, sample.target.weights)
