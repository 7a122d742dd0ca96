"""Constructing features as the first paper does, and plain networks that read them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor.construction import Recipe, construct
from skfeatnn._constructor.report import Describer, FeatureList
from skfeatnn._constructor.stages import Limits
from skfeatnn._features.monotone import sign_of
from skfeatnn._input.values import Floats
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.simplify import is_conjunction
from skfeatnn._network.fitting import Examples, Fit, fit_network
from skfeatnn._network.scaling import trust_in_bits
from skfeatnn._network.settings import automatic_batch_size
from skfeatnn._tables.featnn.members import Member
from skfeatnn._tables.featnn.problem import Fold, Problem, losses_of

_SEARCH_ROWS = 20_000
# Training rows are held as bytes from 0 to this, so that a million fit in memory.
_BYTE = 255
# The L2 penalty, against the sum of the rows' losses.
_PRIOR = 0.5
# One epoch of this many steps is enough to show that the loss has stopped falling.
_LONG_EPOCH = 600


class Trained(NamedTuple):
    """A member, and its weighted loss on each row that it held out."""

    member: Member
    losses: Floats


def search(problem: Problem, fold: Fold, rng: np.random.Generator) -> FeatureList:
    _, barriers, initial, signs, _ = problem.constraints
    limits, data = Limits(barriers=barriers), problem.training
    recipe = Recipe(limits=limits, initial_features=initial, max_rows=_SEARCH_ROWS)
    found = construct(data, recipe, rng, rows=fold.training).selected
    # A negated starting feature is a disjunction, and adds nothing to the feature.
    usable = [f for f in found if is_conjunction(f) and sign_of(f, signs) is not None]
    return Describer(data.values, data.target).features(usable)


def train_on_features(
    problem: Problem, fold: Fold, constructed: FeatureList, rng: np.random.Generator
) -> Trained:
    """Where features say it all, other inputs would only help to memorise noise."""
    # A few features cannot overfit, so their network can take longer steps.
    return train_plain(problem, fold, (), constructed, rng, learning_rate_init=0.012)


def train_plain(
    problem: Problem,
    fold: Fold,
    bits: tuple[AnyFeature, ...],
    constructed: FeatureList,
    rng: np.random.Generator,
    **options: Any,
) -> Trained:
    """Train the problem's bare network on some bits and features, all from 0 to 1."""
    inputs, table = FeatureMap(bits + constructed.formulas()), problem.table
    training, validation = (_examples(inputs, table, rows) for rows in fold)
    target, is_validated = training.target, len(fold.held_out) > 0
    n_cases = float(target.evidence.sum())
    # Features were fitted to the labels already, so beside bits they move less.
    ranges = np.repeat([2.0, 1.0 if bits else 2.0], [len(bits), len(constructed)])
    ranges *= trust_in_bits(training.X.mean(axis=0) / _BYTE, n_cases)
    signs = [sign_of(feature, problem.constraints.signs) for feature in inputs.features]
    # The loss stops falling long before the last epoch.
    estimator = clone(problem.network).set_params(
        scale_inputs=1 / ranges,
        max_iter=10**5,
        monotonic_cst={i: sign for i, sign in enumerate(signs) if sign} or None,
        **options,
    )
    if is_validated:
        step_share = min(automatic_batch_size(target.n_rows) / target.n_rows, 1)
        estimator.set_params(
            alpha=_PRIOR * step_share * float(target.weights.sum()) / n_cases
        )
        if step_share < 1 / _LONG_EPOCH:
            estimator.set_params(n_iter_no_change=1)
    settings = estimator._settings()._replace(scale_inputs=_BYTE / ranges, scorer=None)
    fit = fit_network(settings, training, validation if is_validated else None, rng)
    losses = np.empty(0)
    if is_validated:
        losses = losses_of(
            fit.network.apply(validation.X, target.loss), validation.target
        )
    first, *later = fit.network.coefs
    network = replace(fit.network, coefs=[first * _BYTE, *later])
    estimator._keep(Fit(network, None, *fit[2:]), target)
    return Trained(Member(estimator, constructed, table.schema, inputs), losses)


def _examples(
    inputs: FeatureMap, table: BinnedTable, rows: NDArray[np.intp]
) -> Examples:
    matrix = np.empty((len(rows), len(inputs)), np.uint8)
    for start in range(0, len(rows), size := 2**14):
        block = slice(start, start + size)
        inputs.matrix(table.values.take(rows[block]), matrix[block], _BYTE)
    return Examples(matrix, table.target.take(rows))
