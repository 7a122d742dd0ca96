"""A fitted table model. It alone predicts, so nothing can differ from a prediction."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from skfeatnn._input.columns import Column
from skfeatnn._input.schema import Schema
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.forest import Forest
from skfeatnn._model.offset import Offset
from skfeatnn._model.row_sums import RowSums
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import Loss
from skfeatnn._target.offsets import Offsets
from skfeatnn._threads import map_in_threads

_BLOCK_ROWS = 2**14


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

    def rescaled(self, factor: Any, shift: Any) -> Head:
        """Return the head whose scores are `factor` times these, plus `shift`."""

    def onnx_outputs(
        self, add: AddNode, sums: str, loss: Loss
    ) -> tuple[str, str | None]:
        """Build the raw scores, and the class if that is not the likeliest."""


@stored
@dataclass(frozen=True, eq=False)
class Predictor:
    """From a table to numbers, features, raw scores and, by a link, predictions.

    A `forest` and an `offset` add to the head's scores, and an `exposure` multiplies
    the predictions.
    """

    schema: Schema
    feature_map: FeatureMap
    head: Head
    loss: Loss
    forest: Forest | None = None
    offset: Offset | None = None
    exposure: Column | None = None

    def __post_init__(self) -> None:
        self.head.check(self.feature_map, self.loss)
        if not set(self.positions) <= set(range(len(self.schema.columns))):
            raise ValueError("a feature reads a column that the schema lacks")

    @cached_property
    def positions(self) -> list[int]:
        """The columns that the model reads."""
        return sorted(
            {*self.feature_positions, *(c.position for c in self.offsets.columns)}
        )

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self.offset.column if self.offset else None, self.exposure)

    @cached_property
    def feature_positions(self) -> list[int]:
        of_trees = self.forest.positions if self.forest else []
        return sorted({*self.feature_map.positions, *of_trees})

    @property
    def is_stepped(self) -> bool:
        """Whether scores take only a table's numbers, with no slope and no offset."""
        return not (self.offset or self.feature_map.ramps.codes)

    def read(self, table: Table) -> Values:
        values = self.schema.read(table, self.positions)
        self.offsets.check(values)
        return values

    def accepts(self, row: Mapping[int, float]) -> bool:
        """Say whether a row has an offset and an exposure that `read` would take."""
        if self.offset is None and self.exposure is None:
            return True
        is_finite = all(math.isfinite(row[c.position]) for c in self.offsets.columns)
        return is_finite and (self.exposure is None or row[self.exposure.position] >= 0)

    def scores(self, values: Values, n_jobs: int | None = 1) -> Floats:
        """Return raw scores, of shape (n_rows, n_scores)."""
        # The blocks are the same for any `n_jobs`, and so is the rounding.
        blocks = (block for _, block in values.chunks(_BLOCK_ROWS))
        scores = np.concatenate(map_in_threads(n_jobs, self.fitted_scores, blocks))
        return scores + self.offset.parts(values)[:, None] if self.offset else scores

    def fitted_scores(self, values: Values) -> Floats:
        """Return the raw scores without the offset."""
        scores = self.sums.of_rows(values, lambda s: self.head.scores(s, self.loss))
        return scores + self.forest.scores(values) if self.forest else scores

    def scores_of_row(self, row: Mapping[int, float]) -> Floats:
        scores = self.head.scores(self.row_sums.of(row), self.loss)
        scores = scores + self.offset.parts(row) if self.offset else scores
        return scores + self.forest.scores_of_row(row) if self.forest else scores

    def rescaled(self, factor: Any, shift: Any) -> Predictor:
        """Return the model whose scores are `factor` times these, plus `shift`."""
        forest = self.forest
        if forest is not None:
            forest = replace(forest, factor=forest.factor * float(np.ravel(factor)[0]))
        return replace(self, head=self.head.rescaled(factor, shift), forest=forest)

    def predictions(self, values: Values, n_jobs: int | None = 1) -> Floats:
        rates = self.loss.inverse_link(self.scores(values, n_jobs))
        return (
            rates * values[self.exposure.position][:, None] if self.exposure else rates
        )

    def predictions_of_row(self, row: Mapping[int, float]) -> Floats:
        rates = self.loss.inverse_link(self.scores_of_row(row))
        return rates * row[self.exposure.position] if self.exposure else rates

    def contributions(self, values: Values, score: int) -> tuple[float, Floats]:
        """Split a raw score into an intercept, and a part for each column and term."""
        arguments = values, len(self.schema.columns), score
        with single_threaded_blas():
            intercept, parts = self._explainer.contributions(*arguments)
        mean, of_trees = (
            self.forest.contributions(*arguments) if self.forest else (0, 0)
        )
        parts += of_trees
        if self.offset:
            parts[:, self.offset.column.position] = self.offset.parts(values)
        return intercept + mean, parts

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
