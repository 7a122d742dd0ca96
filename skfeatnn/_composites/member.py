"""The whole method, once: screen, encode, construct, and train one network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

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
_BIT_SWING, _FEATURE_SWING = 2.0, 1.0
# The L2 penalty, against the sum of the rows' losses.
_PRIOR = 0.5


@dataclass(frozen=True)
class Member:
    """Fitted estimators that work in a row. `selector` is None unless X was wide.

    The network's inputs are the encoder's outputs and then the features that the
    constructor's last tree tests, each scaled to a whole number from 0 to 255.
    `encoder` is None where the features alone did clearly better on held-out rows.
    """

    selector: InfoGainSelector | None
    encoder: ThermometerEncoder | None
    constructor: FringeFeatureConstructor | None
    network: BackpropClassifier

    @property
    def bits(self) -> tuple[Any, ...]:
        return () if self.encoder is None else self.encoder.bits_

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
        return [str(source) for source in (*self.bits, *self.formulas)]

    def input_columns(self) -> list[frozenset[int]]:
        """Return the positions in X that each input of the network reads."""
        kept = self._kept_positions()
        return [frozenset([kept[bit.column.position]]) for bit in self.bits] + [
            frozenset(c.column.position for c in formula.conditions)
            for formula in self.formulas
        ]

    def inputs(self, table: Table) -> NDArray[np.uint8]:
        """Return the network's inputs."""
        bits, formulas = self.bits, self.formulas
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
        return max(1, _CHUNK_CELLS // (len(self.bits) + len(self.formulas)))

    def predict_proba(self, table: Table) -> NDArray[np.float64]:
        chunks = table.chunks(self.chunk_rows())
        return np.vstack(
            [self.network.predict_proba(self.inputs(part)) for _, part in chunks]
        )

    def _kept_positions(self) -> list[int]:
        if self.selector is None:
            return list(range(self.encoder.n_features_in_)) if self.encoder else []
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

    def rows_of(rows: NDArray[np.intp]) -> _Rows:
        inputs = np.empty(
            (len(rows), len(member.bits) + len(member.formulas)), np.uint8
        )
        for start in range(0, len(rows), size := member.chunk_rows()):
            part = slice(start, start + size)
            inputs[part] = member.inputs(table.take_rows(rows[part]))
        return _Rows(inputs, labels.classes[labels.y[rows]], loss_weights[rows])

    training, validation = rows_of(kept), rows_of(held)
    _train(member, training, validation, seed)
    if not (member.formulas and len(held)):
        return member
    # Where the features say it all, the other inputs only help to memorise noise.
    lean = replace(member, encoder=None, network=clone(template.network))
    lean_training, lean_validation = (
        rows._replace(X=rows.X[:, len(member.bits) :])
        for rows in (training, validation)
    )
    _train(lean, lean_training, lean_validation, seed)
    gains = _losses(member, validation) - _losses(lean, lean_validation)
    return lean if gains.mean() > gains.std() / np.sqrt(len(gains)) else member


class _Rows(NamedTuple):
    X: NDArray[np.uint8]
    y: NDArray[Any]
    weights: NDArray[np.float64]


def _train(member: Member, training: _Rows, validation: _Rows, seed: int) -> None:
    swings = [_BIT_SWING] * len(member.bits)
    swings += [_FEATURE_SWING if swings else _BIT_SWING] * len(member.formulas)
    batch_size = automatic_batch_size(len(training.y))
    member.network.set_params(
        scale_inputs=_ON / np.array(swings),
        max_iter=100_000,  # Never reached: the loss stops falling long before.
        random_state=seed,
    )
    if not len(validation.y):
        member.network.fit(*training)
        return
    member.network.set_params(alpha=_PRIOR * batch_size / len(training.y))
    X_val, y_val, weights_val = validation
    member.network.fit(
        *training, X_val=X_val, y_val=y_val, sample_weight_val=weights_val
    )


def _losses(member: Member, rows: _Rows) -> NDArray[np.float64]:
    network = member.network
    right = network.predict_proba(rows.X)[network.classes_ == rows.y[:, None]]
    return -rows.weights * np.log(right.clip(1e-12))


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
