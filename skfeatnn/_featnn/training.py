"""The whole method: screen, encode, construct, and train a network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skfeatnn._base.progress import Progress
from skfeatnn._constructor.construction import Construction, Recipe, construct
from skfeatnn._constructor.report import Describer, FeatureList
from skfeatnn._data.cuts import Binning
from skfeatnn._data.folds import stratified_folds
from skfeatnn._data.schema import Schema
from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._encoder.coding import fit_codes
from skfeatnn._featnn.members import Member
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._network.fitting import Examples, Fit, fit_network
from skfeatnn._network.settings import automatic_batch_size
from skfeatnn._selector.choice import choose
from skfeatnn._selector.scoring import score_columns

# A wider table is screened down to this many columns at most.
MAX_COLUMNS = 300
# Rows that features are learned from. The network trains on all.
SEARCH_ROWS = 50_000
# With fewer rows, a fold is too small to stop a network on.
_MIN_ROWS_TO_SPLIT = 50
# Training rows are held as bytes from 0 to this, so that a million fit in memory.
_BYTE = 255
# The next three were tuned for log loss on the benchmark panel. An input swings this
# far from off to on. Constructed features were fitted to the labels already, so at
# full strength the network would trust them too much.
_BIT_SWING, _FEATURE_SWING = 2.0, 1.0
# The L2 penalty, against the sum of the rows' losses.
_PRIOR = 0.5


@dataclass(frozen=True)
class Problem:
    """What every member learns from. `recipe` is None if nothing is constructed."""

    schema: Schema
    values: Values
    target: Target
    class_weight: Any
    bits: tuple[AnyFeature, ...]
    recipe: Recipe | None
    network: BackpropClassifier


def prepare(
    schema: Schema,
    values: Values,
    target: Target,
    class_weight: Any,
    interpolate: bool,
    recipe: Recipe | None,
    network: BackpropClassifier,
) -> Problem:
    """Screen and encode the columns, which all the members then share."""
    if len(values.columns) > MAX_COLUMNS:
        scores = score_columns(schema, values, target, Binning("mdl"), {})
        kept = choose(scores, "gain", "auto", None, []).kept
        if len(kept) > MAX_COLUMNS:
            kept = choose(scores, "gain", "auto", MAX_COLUMNS, []).kept
        values = values.select(sorted(scores[i].column.position for i in kept))
    codes = fit_codes(schema, values, target.weights, None, Binning(), {}, interpolate)
    bits = tuple(bit for code in codes for bit in code.bits)
    return Problem(schema, values, target, class_weight, bits, recipe, network)


def deal_folds(
    target: Target, n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return each row's fold, or -1 for a row that is never held out."""
    if target.n_rows < _MIN_ROWS_TO_SPLIT:
        return np.full(target.n_rows, -1)
    return stratified_folds(target.y, n_folds, rng)


def fit_member(
    problem: Problem,
    is_held_out: NDArray[np.bool_],
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> tuple[Member, Construction | None]:
    """Construct features and train a network. Held-out rows only stop the network."""
    kept, held = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    constructed, found = FeatureList(), None
    if problem.recipe is not None:
        values, target = problem.values.take(kept), problem.target.take(kept)
        found = construct(problem.schema, values, target, problem.recipe, rng)
        constructed = Describer(values, target).features(found.selected)
        del values
    formulas = tuple(feature.formula for feature in constructed)
    inputs = FeatureMap(problem.bits + formulas)
    weighted = problem.target.with_class_weight(problem.class_weight)
    training, validation = (
        Examples(_as_bytes(inputs, problem.values, rows), weighted.take(rows))
        for rows in (kept, held)
    )
    swings = np.repeat([_BIT_SWING, _FEATURE_SWING], [len(problem.bits), len(formulas)])
    network, losses = _train(problem, training, validation, swings, rng, progress)

    if formulas and len(held):
        # Where the features say it all, the other inputs only help to memorise noise.
        training, validation = (
            examples._replace(X=examples.X[:, len(problem.bits) :])
            for examples in (training, validation)
        )
        swings = np.full(len(formulas), _BIT_SWING)
        lean, lean_losses = _train(problem, training, validation, swings, rng, progress)
        if _is_clearly_better(losses - lean_losses):
            network, inputs = lean, FeatureMap(formulas)
    return Member(network, constructed, problem.schema, inputs), found


def _is_clearly_better(gains: NDArray[np.float64]) -> bool:
    """Say whether the held-out rows' mean gain is over one standard error."""
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


def _as_bytes(
    inputs: FeatureMap, values: Values, rows: NDArray[np.intp]
) -> NDArray[np.uint8]:
    matrix = np.empty((len(rows), len(inputs)), np.uint8)
    for start in range(0, len(rows), size := 2**16):
        part = slice(start, start + size)
        inputs.matrix(values.take(rows[part]), matrix[part], _BYTE)
    return matrix


def _train(
    problem: Problem,
    training: Examples,
    validation: Examples,
    swings: NDArray[np.float64],
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[BackpropClassifier, NDArray[np.float64]]:
    """Return a network for inputs from 0 to 1, and its loss on each held-out row."""
    target, is_validated = training.target, validation.target.n_rows > 0
    # The loss stops falling long before the last epoch.
    estimator = clone(problem.network).set_params(
        scale_inputs=1 / swings, max_iter=10**5
    )
    if is_validated:
        step_share = min(automatic_batch_size(target.n_rows) / target.n_rows, 1)
        estimator.set_params(alpha=_PRIOR * step_share * float(target.weights.mean()))
    settings = estimator._settings()._replace(scale_inputs=_BYTE / swings)
    fit = fit_network(
        settings, training, validation if is_validated else None, rng, None, progress
    )
    losses = np.empty(0)
    if is_validated:
        scores = fit.network.apply(validation.X, target.loss)
        losses = target.loss.pointwise(scores, validation.target.y)
        losses *= validation.target.weights
    first, *later = fit.network.coefs
    network = replace(fit.network, coefs=[first * _BYTE, *later])
    return estimator._keep(Fit(network, None, *fit[2:]), target.classes), losses
