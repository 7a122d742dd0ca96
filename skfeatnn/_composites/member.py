"""The whole method, once: screen, encode, construct, and train one network."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skfeatnn._algorithms.network.training import automatic_batch_size
from skfeatnn._estimators.backprop import BackpropClassifier
from skfeatnn._estimators.constructor import FringeFeatureConstructor
from skfeatnn._estimators.encoder import ThermometerEncoder
from skfeatnn._estimators.selector import InfoGainSelector
from skfeatnn._vocabulary.columns import TypedTable
from skfeatnn._vocabulary.conditions import Formula
from skfeatnn._vocabulary.labels import Labels, capped_sample
from skfeatnn._vocabulary.table import Table

# A wider table is screened down to this many columns at most.
MAX_COLUMNS = 300
# Rows that cuts and features are learned from. The network trains on all.
_SAMPLE_ROWS = 50_000
_CHUNK_CELLS = 2**23

# Inputs are bytes, so that a million rows fit in memory.
_ON = 255
# How far an input swings from off to on. Constructed features were fitted to the
# labels already, so at full strength the network would trust them too much.
_QUANTITY_SWING, _LEVEL_SWING, _FEATURE_SWING = 3.0, 2.0, 1.0
# The L2 penalty, against the sum of the rows' losses.
_PRIOR = 0.5


@dataclass(frozen=True)
class Member:
    """Fitted estimators that work in a row. `selector` is None unless X was wide.

    The network's inputs are the encoder's outputs and then the features that the
    constructor's last tree tests, each scaled to a whole number from 0 to 255.
    """

    selector: InfoGainSelector | None
    encoder: ThermometerEncoder
    constructor: FringeFeatureConstructor | None
    network: BackpropClassifier

    @property
    def formulas(self) -> list[Formula]:
        if self.constructor is None:
            return []
        return [
            feature.formula for feature in self.constructor.generations_[-1].features
        ]

    @property
    def input_names(self) -> list[str]:
        """A name for each input of the network."""
        return [*self.encoder.get_feature_names_out(), *map(str, self.formulas)]

    def input_columns(self) -> list[frozenset[int]]:
        """Return the positions in X that each input of the network reads."""
        kept = self._kept_positions()
        return [
            frozenset([kept[bit.column.position]]) for bit in self.encoder.bits_
        ] + [
            frozenset(c.column.position for c in formula.conditions)
            for formula in self.formulas
        ]

    def inputs(self, table: Table) -> NDArray[np.uint8]:
        """Return the network's inputs."""
        bits, formulas = self.encoder.bits_, self.formulas
        kept = table if self.selector is None else table.select(self._kept_positions())
        encoded = TypedTable(kept, {bit.column for bit in bits})
        tested = TypedTable(table, {c.column for f in formulas for c in f.conditions})
        by_input = np.empty((len(bits) + len(formulas), table.n_rows), dtype=np.uint8)
        sources = [(bit, encoded) for bit in bits] + [(f, tested) for f in formulas]
        for row, (source, values) in zip(by_input, sources, strict=True):
            holds = source.evaluate(values)
            row[:] = (
                holds.view(np.uint8) * _ON if holds.dtype == bool else holds * _ON + 0.5
            )
        return by_input.T

    def chunk_rows(self) -> int:
        return max(1, _CHUNK_CELLS // (len(self.encoder.bits_) + len(self.formulas)))

    def predict_proba(self, table: Table) -> NDArray[np.float64]:
        chunks = table.chunks(self.chunk_rows())
        return np.vstack(
            [self.network.predict_proba(self.inputs(part)) for _, part in chunks]
        )

    def _kept_positions(self) -> list[int]:
        if self.selector is None:
            return list(range(self.encoder.n_features_in_))
        return self.selector.get_support(indices=True).tolist()


def fit_member(
    template: Member,
    table: Table,
    labels: Labels,
    loss_weights: NDArray[np.float64],
    is_held_out: NDArray[np.bool_],
    categorical: NDArray[np.bool_],
    seed: int,
) -> Member:
    """Fit copies of a template's estimators. Held-out rows only stop the network."""
    kept, held = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    sample = kept[
        capped_sample(labels.y[kept], _SAMPLE_ROWS, np.random.default_rng(seed))
    ]
    member = _fit_transformers(
        template, table.take_rows(sample), labels.take(sample), categorical
    )

    swings = [
        _QUANTITY_SWING if bit.column.is_quantity else _LEVEL_SWING
        for bit in member.encoder.bits_
    ] + [_FEATURE_SWING] * len(member.formulas)
    batch_size = automatic_batch_size(len(kept))
    member.network.set_params(
        scale_inputs=_ON / np.array(swings),
        batch_size=batch_size,
        alpha=_PRIOR * batch_size / len(kept),
        early_stopping=len(held) > 0,
        max_iter=100_000,  # Never reached: the loss stops falling long before.
        random_state=seed,
    )

    def rows_of(rows: NDArray[np.intp]) -> tuple[Any, Any, Any]:
        inputs = np.empty((len(rows), len(swings)), dtype=np.uint8)
        for start in range(0, len(rows), size := member.chunk_rows()):
            part = slice(start, start + size)
            inputs[part] = member.inputs(table.take_rows(rows[part]))
        return inputs, labels.classes[labels.y[rows]], loss_weights[rows]

    names = ("X_val", "y_val", "sample_weight_val")
    validation = dict(zip(names, rows_of(held), strict=True)) if len(held) else {}
    member.network.fit(*rows_of(kept), **validation)
    return member


def _fit_transformers(
    template: Member, table: Table, labels: Labels, categorical: NDArray[np.bool_]
) -> Member:
    X, y, weights = table.native, labels.classes[labels.y], labels.weights
    selector, is_kept = None, np.ones(table.n_columns, dtype=bool)
    if table.n_columns > MAX_COLUMNS:
        selector = InfoGainSelector(criterion="gain", categorical_features=categorical)
        if selector.fit(X, y, weights).get_support().sum() > MAX_COLUMNS:
            selector.set_params(k=MAX_COLUMNS).fit(X, y, weights)
        is_kept = selector.get_support()
    encoder = clone(template.encoder).set_params(
        categorical_features=categorical[is_kept]
    )
    encoder.fit(
        X if selector is None else table.select(np.flatnonzero(is_kept)).native,
        None,
        weights,
    )
    constructor = None
    if template.constructor is not None:
        constructor = clone(template.constructor).set_params(
            categorical_features=categorical, exclude=~is_kept
        )
        constructor.fit(X, y, weights)
    return Member(selector, encoder, constructor, clone(template.network))
