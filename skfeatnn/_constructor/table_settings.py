"""The settings that every table model has, and that mean the same on each."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.terms import TermRules
from skfeatnn._base.table_model import TableModel
from skfeatnn._constructor.constraints import read_barriers, read_features
from skfeatnn._data import settings
from skfeatnn._data.evidence import read_groups
from skfeatnn._data.pooling import Pooling
from skfeatnn._data.rates import read_event
from skfeatnn._data.target import read_target, read_weights
from skfeatnn._data.training_set import TrainingSet, read_training_set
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
    event_label: Any
    classes_: NDArray[Any]
    _event_: int

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[TrainingSet, Constraints]:
        table, weights = self._open_weighted(X, sample_weight)
        data = read_training_set(
            table,
            read_target(y, weights),
            read_groups(groups, weights > 0),
            pooling=Pooling(),
            for_folds=True,
            categorical_features=self.categorical_features,
            special_codes=self.special_codes,
            exclude=self.exclude,
        )
        columns, barriers = (
            data.schema.columns,
            read_barriers(table, self.never_combine),
        )
        constraints = Constraints(
            settings.read_cuts(table, columns, self.cuts),
            barriers,
            read_features(table, columns, self.initial_features, barriers),
            settings.read_signs(
                table, columns, self.monotonic_cst, data.target.n_classes
            ),
        )
        for feature in constraints.initial_features:
            if sign_of(feature, constraints.signs) is None:
                raise ValueError(
                    f"`initial_features` has {feature}, which would break "
                    "`monotonic_cst` whatever its weight."
                )
        self.classes_ = data.target.classes
        self._event_ = read_event(
            self.classes_, data.target.class_totals, self.event_label
        )
        return data, constraints

    @property
    def event_label_(self) -> Any:
        """The class that reasons explain: `event_label`, or else the rarest."""
        return self.classes_.tolist()[self._event_]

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
        target = read_target(y, weights, self.classes_)
        kept = values if weights.all() else values.take(np.flatnonzero(weights))
        return TrainingSet(schema, kept, target)
