"""A fitted table model. It alone predicts, so nothing can differ from a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skfeatnn._input.schema import Schema
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.attribution import Attribution, Factors
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.network import NetworkHead
from skfeatnn._model.row_sums import RowSums
from skfeatnn._model.rules import RuleHead
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._storage.registry import stored
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.losses import Loss
from skfeatnn._target.target import Target

# A head takes weighted sums of the features. It gives the weights in `first_layer`, of
# shape (n_features, width), turns the sums into raw scores in `scores`, and says in
# `check` whether it fits the rest of a predictor.
Head = NetworkHead | AdditiveHead | RuleHead

NO_REFERENCE = (
    "This model was stored without the training means that explanations are measured "
    "from. Fit it again."
)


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
        n_columns = len(self.schema.columns)
        if not isinstance(self.head, AdditiveHead):
            return self._attribution.contributions(values, n_columns, score)
        with single_threaded_blas():
            return self.head.contributions(values, n_columns, score)

    def contributions_to_likeliest(self, values: Values) -> Floats:
        """Return each row's parts of the score of its own likeliest class."""
        likeliest = self.scores(values).argmax(axis=1)
        order = np.argsort(likeliest, kind="stable")
        parts = [
            self.contributions(values.take(order[likeliest[order] == score]), score)[1]
            for score in np.unique(likeliest)
        ]
        return np.vstack(parts)[np.argsort(order)]

    def in_units_of(self, target: Target) -> Predictor:
        """Fold the scale that training gave a target into the weights."""
        if not isinstance(self.loss, Deviance) or isinstance(self.head, RuleHead):
            return self
        loss = Deviance(self.loss.name, self.loss.n_scores)
        return replace(self, head=self.head.rescaled(*target.to_raw), loss=loss)

    def with_reference(self, values: Values, weights: Floats) -> Predictor:
        """Return an ensemble that is explained against the mean of these rows."""
        assert isinstance(self.head, NetworkHead)
        means = Factors.of(self.feature_map).means(values, weights)
        return replace(self, head=replace(self.head, reference=means))

    @cached_property
    def _attribution(self) -> Attribution:
        assert isinstance(self.head, NetworkHead)
        if self.head.reference is None:
            raise ValueError(NO_REFERENCE)
        return Attribution(self.feature_map, self.head, self.head.reference)

    @cached_property
    def sums(self) -> WeightedSums:
        weights = self.head.first_layer(len(self.feature_map))
        return WeightedSums(
            self.feature_map,
            weights,
            self.loss.n_scores * isinstance(self.head, NetworkHead),
        )

    @cached_property
    def row_sums(self) -> RowSums:
        return RowSums(self.feature_map, self.head.first_layer(len(self.feature_map)))
