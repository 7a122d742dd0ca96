"""A fitted table model. It alone predicts, so nothing can differ from a prediction."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from skfeatnn._data.losses import Floats, LogLoss
from skfeatnn._data.schema import Schema
from skfeatnn._data.table import Table
from skfeatnn._data.values import Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.network import NetworkHead
from skfeatnn._model.rules import RuleHead
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._storage.registry import stored

# A head takes weighted sums of the features. It gives the weights in `first_layer`, of
# shape (n_features, width), turns the sums into raw scores in `scores`, and says in
# `check` whether it fits the rest of a predictor.
Head = NetworkHead | RuleHead


@stored
@dataclass(frozen=True, eq=False)
class Predictor:
    """From a table to numbers, features, raw scores and, by a link, predictions."""

    schema: Schema
    feature_map: FeatureMap
    head: Head
    loss: LogLoss

    def __post_init__(self) -> None:
        self.head.check(len(self.feature_map), self.loss)
        if not set(self.feature_map.positions) <= set(range(len(self.schema.columns))):
            raise ValueError("a feature reads a column that the schema lacks")

    def read(self, table: Table) -> Values:
        return self.schema.read(table, self.feature_map.positions)

    def scores(self, values: Values) -> Floats:
        """Return raw scores, of shape (n_rows, n_scores)."""
        return self.sums.of_rows(values, lambda sums: self.head.scores(sums, self.loss))

    def predictions(self, values: Values) -> Floats:
        return self.loss.inverse_link(self.scores(values))

    @cached_property
    def sums(self) -> WeightedSums:
        weights = self.head.first_layer(len(self.feature_map))
        return WeightedSums(self.feature_map, weights)
