"""A fitted table model. It alone predicts, so nothing can differ from a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from skfeatnn._input.schema import Schema
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.row_sums import RowSums
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import Loss


class Explainer(Protocol):
    def contributions(
        self, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Split a raw score into an intercept, and a part for each column and term."""


@runtime_checkable
class Head(Protocol):
    """What turns weighted sums of the features into raw scores."""

    @property
    def n_linear(self) -> int:
        """How many of the last sums read many more features than the others do."""

    def first_layer(self, n_features: int) -> Floats:
        """Return the weights of the sums, of shape (n_features, width)."""

    def scores(self, sums: Floats, loss: Loss) -> Floats: ...

    def check(self, feature_map: FeatureMap, loss: Loss) -> None:
        """Refuse a stored head that does not fit the rest of its predictor."""

    def explainer(self, feature_map: FeatureMap) -> Explainer: ...

    def onnx_outputs(
        self, add: AddNode, sums: str, loss: Loss
    ) -> tuple[str, str | None]:
        """Build the predictions, and the class if that is not the likeliest."""


@stored
@dataclass(frozen=True, eq=False)
class Predictor:
    """From a table to numbers, features, raw scores and, by a link, predictions."""

    schema: Schema
    feature_map: FeatureMap
    head: Head
    loss: Loss

    def __post_init__(self) -> None:
        self.head.check(self.feature_map, self.loss)
        if not set(self.feature_map.positions) <= set(range(len(self.schema.columns))):
            raise ValueError("a feature reads a column that the schema lacks")

    def read(self, table: Table) -> Values:
        return self.schema.read(table, self.feature_map.positions)

    def scores(self, values: Values) -> Floats:
        """Return raw scores, of shape (n_rows, n_scores)."""
        return self.sums.of_rows(values, lambda sums: self.head.scores(sums, self.loss))

    def scores_of_row(self, row: Mapping[int, float]) -> Floats:
        return self.head.scores(self.row_sums.of(row), self.loss)

    def predictions(self, values: Values) -> Floats:
        return self.loss.inverse_link(self.scores(values))

    def contributions(self, values: Values, score: int) -> tuple[float, Floats]:
        """Split a raw score into an intercept, and a part for each column and term."""
        with single_threaded_blas():
            return self._explainer.contributions(
                values, len(self.schema.columns), score
            )

    def contributions_to_likeliest(self, values: Values) -> Floats:
        """Return each row's parts of the score of its own likeliest class."""
        likeliest = self.scores(values).argmax(axis=1)
        order = np.argsort(likeliest, kind="stable")
        parts = [
            self.contributions(values.take(order[likeliest[order] == score]), score)[1]
            for score in np.unique(likeliest)
        ]
        return np.vstack(parts)[np.argsort(order)]

    @cached_property
    def _explainer(self) -> Explainer:
        return self.head.explainer(self.feature_map)

    @cached_property
    def sums(self) -> WeightedSums:
        weights = self.head.first_layer(len(self.feature_map))
        return WeightedSums(self.feature_map, weights, self.head.n_linear)

    @cached_property
    def row_sums(self) -> RowSums:
        return RowSums(self.feature_map, self.head.first_layer(len(self.feature_map)))
