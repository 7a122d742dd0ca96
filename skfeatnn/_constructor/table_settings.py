"""The settings that every table model has, and that mean the same on each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skfeatnn._additive.terms import TermRules
from skfeatnn._base.table_model import TableModel
from skfeatnn._constructor.constraints import read_barriers, read_features
from skfeatnn._data import settings
from skfeatnn._data.caller import warn
from skfeatnn._data.groups import read_groups
from skfeatnn._data.losses import Floats
from skfeatnn._data.near_copies import share_of_near_copies
from skfeatnn._data.pooling import Pooling
from skfeatnn._data.target import Target, read_weights
from skfeatnn._data.training_set import TrainingSet, read_training_set
from skfeatnn._data.values import Values
from skfeatnn._model.conditions import Formula
from skfeatnn._model.monotone import Signs, sign_of, warn_of_erased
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
            settings.read_signs(
                table,
                data.target,
                self.monotonic_cst,
                getattr(self, "event_label", None),
                columns,
            ),
        )
        for feature in constraints.initial_features:
            if sign_of(feature, constraints.signs) is None:
                raise ValueError(
                    f"`initial_features` has {feature}, which would break "
                    "`monotonic_cst` whatever its weight."
                )
        self._keep_target(data.target)
        quantities = data.values.select(
            p for p in data.values.columns if columns[p].is_quantity
        )
        if groups is None and (share := share_of_near_copies(quantities, data.target)):
            warn(
                f"About {share:.0%} of the rows are near copies of another, with much "
                "the same target. They are fitted as separate cases. If they are one "
                "case, such as a customer's snapshots, pass `groups` to `fit`, and to "
                "your cross-validation. If not, pass `groups=range(len(X))`."
            )
        return data, constraints

    def _check_directions(self, data: TrainingSet, signs: Signs) -> None:
        if signs:
            schema, values, target = data
            ordinary = {
                schema.names[p]: (sign, schema.columns[p].ordinary(values[p]))
                for p, sign in signs.items()
                if p in values.columns
            }
            warn_of_erased(ordinary, target, self._predictor_.scores(values))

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
