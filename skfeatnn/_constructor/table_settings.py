"""The settings that every table model has, and that mean the same on each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skfeatnn._additive.terms import TermRules
from skfeatnn._base.table_model import TableModel
from skfeatnn._constructor.constraints import read_barriers, read_features
from skfeatnn._data import settings
from skfeatnn._data.evidence import read_groups
from skfeatnn._data.losses import Floats
from skfeatnn._data.pooling import Pooling
from skfeatnn._data.target import Target, read_weights
from skfeatnn._data.training_set import TrainingSet, read_training_set
from skfeatnn._data.values import Values
from skfeatnn._model.conditions import Formula
from skfeatnn._model.monotone import Signs, sign_of
from skfeatnn._search.pool import Barriers


class Constraints(NamedTuple):
    """What a user asks of a model's features."""

    cuts: settings.Cuts
    barriers: Barriers
    initial_features: list[Formula]
    signs: Signs

    def term_rules(self, max_terms: int) -> TermRules:
        return TermRules(
            max_terms,
            barriers=self.barriers,
            signs=self.signs,
            cuts=self.cuts,
            initial_features=self.initial_features,
        )


class ConstrainedModel(TableModel):
    """A table model that reads the shared settings."""

    categorical_features: Any
    special_codes: Any
    cuts: Any
    exclude: Any
    never_combine: Any
    initial_features: Any
    monotonic_cst: Any

    if TYPE_CHECKING:

        def _read_target(self, y: Any, weights: Floats) -> Target: ...

        def _read_later_target(self, y: Any, weights: Floats) -> Target: ...

        def _keep_target(self, target: Target) -> None: ...

        def _class_factors(self, target: Target) -> Floats: ...

        def _reasons(self, values: Values) -> tuple[Floats, str]: ...

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[TrainingSet, Constraints]:
        table, weights = self._open_weighted(X, sample_weight)
        data = read_training_set(
            table,
            self._read_target(y, weights),
            read_groups(groups, weights > 0),
            pooling=Pooling(),
            for_folds=True,
            categorical_features=self.categorical_features,
            special_codes=self.special_codes,
            exclude=self.exclude,
        )
        columns = data.schema.columns
        barriers = read_barriers(table, self.never_combine)
        constraints = Constraints(
            settings.read_cuts(table, columns, self.cuts),
            barriers,
            read_features(table, columns, self.initial_features, barriers),
            settings.read_signs(table, columns, self.monotonic_cst, data.target.loss),
        )
        for feature in constraints.initial_features:
            if sign_of(feature, constraints.signs) is None:
                raise ValueError(
                    f"`initial_features` has {feature}, which would break "
                    "`monotonic_cst` whatever its weight."
                )
        self._keep_target(data.target)
        return data, constraints

    def _read_labelled(
        self, X: Any, y: Any, sample_weight: Any, data: TrainingSet | None = None
    ) -> TrainingSet:
        """Read other rows and their labels as the model does, or as `data` was read."""
        if data is None:
            table, schema = self._open_fitted(X), self._schema_
            values = self._predictor_.read(table)
        else:
            table, schema = self._open_like(data.schema, X), data.schema
            values = schema.read(table, data.values.columns)
        weights = read_weights(sample_weight, table.n_rows)
        target = (data.target.like if data else self._read_later_target)(y, weights)
        kept = values if weights.all() else values.take(np.flatnonzero(weights))
        return TrainingSet(schema, kept, target)
