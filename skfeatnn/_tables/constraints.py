"""Reading a training table under the settings that every table model has."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.directions import with_directions
from skfeatnn._additive.quantiles import with_residual_size
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import Cuts
from skfeatnn._binning.given_cuts import (
    Groups,
    cuts_of_groups,
    levels_named,
    read_cuts,
    split_cuts,
)
from skfeatnn._features.constraints import (
    Barriers,
    levels_tested,
    read_barriers,
    read_features,
)
from skfeatnn._features.monotone import Signs, read_signs, sign_of
from skfeatnn._input.caller import warn
from skfeatnn._input.columns import Column
from skfeatnn._input.pooling import Pooling
from skfeatnn._input.schema import Schema
from skfeatnn._input.settings import listed_positions
from skfeatnn._input.table import Table
from skfeatnn._model.conditions import Formula
from skfeatnn._target.near_copies import share_of_near_copies
from skfeatnn._target.offsets import Offsets, in_training_units
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet, read_training_set


class Constraints(NamedTuple):
    """What a user asks of a model's features."""

    cuts: Cuts
    barriers: Barriers
    initial_features: list[Formula]
    signs: Signs
    offsets: Offsets

    def term_rules(self, max_terms: int) -> TermRules:
        return TermRules(
            max_terms,
            barriers=self.barriers,
            signs=self.signs,
            cuts=self.cuts,
            initial_features=self.initial_features,
        )


class TableSettings:
    """The settings that every table model has."""

    categorical_features: Any
    special_codes: Any
    cuts: Any
    exclude: Any
    never_combine: Any
    initial_features: Any
    monotonic_cst: Any


def read_training(
    model: TableSettings,
    table: Table,
    target: Target,
    groups: NDArray[np.intp] | None,
    offsets: Offsets,
    n_bins: int = 0,
    fixed_rows: bool = False,
    follows_rates: bool = False,
) -> tuple[BinnedTable, Constraints]:
    thresholds, level_groups = split_cuts(table, model.cuts)
    tested = levels_tested(table, model.initial_features)
    named = {
        p: levels_named(each) + tested.get(p, []) for p, each in level_groups.items()
    }
    categorical = listed_positions(
        table, model.categorical_features, "categorical_features"
    )
    given = {column.position: column for column in offsets.columns}
    excluded = listed_positions(table, model.exclude, "exclude")
    data = read_training_set(
        table,
        target,
        groups,
        pooling=Pooling(),
        for_folds=True,
        named_levels=tested | named if fixed_rows else named,
        categorical_features=sorted(categorical | level_groups.keys()),
        special_codes=model.special_codes,
        exclude=sorted(excluded | given.keys()),
    )
    data = replace(data, schema=_with_rows_for(data.schema, level_groups, fixed_rows))
    columns = data.schema.columns
    cuts = read_cuts(table, columns, thresholds)
    cuts |= {p: cuts_of_groups(columns[p], each) for p, each in level_groups.items()}
    barriers = read_barriers(table, model.never_combine)
    features = read_features(table, columns, model.initial_features, barriers)
    if fixed_rows:
        _check_none_lost(model, [columns[position] for position in cuts], features)
    event_label = getattr(model, "event_label", None)
    signs = read_signs(table, data.target, model.monotonic_cst, event_label, columns)
    if groups is None:
        _warn_of_near_copies(data)
    schema = Schema(tuple(given.get(column.position, column) for column in columns))
    binned = BinnedTable.of(
        replace(data, target=in_training_units(data.target)), cuts, n_bins
    )
    binned = with_residual_size(binned)
    signs = with_directions(binned, signs, follows_rates)
    for feature in features:
        if sign_of(feature, signs) is None:
            raise ValueError(
                f"`initial_features` has {feature}, which would break "
                "`monotonic_cst` whatever its weight."
            )
    return replace(binned, schema=schema), Constraints(
        cuts, barriers, features, signs, offsets
    )


def _with_rows_for(schema: Schema, level_groups: Groups, fixed_rows: bool) -> Schema:
    """Let the groups say whether gaps have a row, where the data would otherwise."""
    columns = list(schema.columns)
    for position, groups in level_groups.items():
        column = columns[position]
        if column.kind != "unordered":
            continue
        if [None] in groups:
            # With no level named, all of them are "all others".
            pooled = column.pooled or (
                () if levels_named(groups) else column.levels[:1]
            )
            columns[position] = replace(column, has_gaps=True, pooled=pooled)
        elif fixed_rows:
            columns[position] = replace(column, has_gaps=False, pooled=())
    return Schema(tuple(columns))


def _check_none_lost(
    model: TableSettings, cut: list[Column], features: list[Formula]
) -> None:
    """Other fits pass over a column that an earlier step may have dropped."""
    usable = {k for c in cut if c.kind != "empty" for k in (c.name, c.position)}
    lost = [key for key in model.cuts or () if key not in usable]
    if not lost and len(features) < len(model.initial_features or ()):
        read = {
            k
            for f in features
            for c in f.conditions
            for k in (c.column.name, c.column.position)
        }
        lost = [
            key
            for tests in model.initial_features
            for key, *_ in tests
            if key not in read
        ]
    if lost:
        raise ValueError(
            f"`fixed_rows` needs the columns {[*dict.fromkeys(lost)]}, but one or more "
            "is absent from X, excluded or empty."
        )


def _warn_of_near_copies(data: TrainingSet) -> None:
    columns = data.schema.columns
    quantities = data.values.select(
        p for p in data.values.columns if columns[p].is_quantity
    )
    if share := share_of_near_copies(quantities, data.target):
        warn(
            f"About {share:.0%} of the rows are near copies of another, with much "
            "the same target. They are fitted as separate cases. If they are one "
            "case, such as a customer's snapshots, pass `groups` to `fit`, and to "
            "your cross-validation. If not, pass `groups=range(len(X))`."
        )
