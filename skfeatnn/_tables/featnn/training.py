"""One member: construct features, and train a network on what is left to explain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skfeatnn._constructor.construction import construct
from skfeatnn._constructor.report import Describer, FeatureList
from skfeatnn._features.monotone import sign_of
from skfeatnn._input.values import Floats
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.simplify import is_conjunction
from skfeatnn._network.fitting import Examples, Fit, fit_network
from skfeatnn._network.scaling import trust_in_bits
from skfeatnn._network.settings import automatic_batch_size
from skfeatnn._tables.featnn.members import Member
from skfeatnn._tables.featnn.problem import MAX_NETWORK_COLUMNS, Additive, Problem
from skfeatnn._target.evidence import occupancy_of
from skfeatnn._target.folds import stratified_folds
from skfeatnn._target.training_set import TrainingSet

# A smaller table that lists most combinations, as a truth table does, needs every row.
_MIN_ROWS_TO_SPLIT = 50
# Training rows are held as bytes from 0 to this, so that a million fit in memory.
_BYTE = 255
# The next three were tuned for log loss on the benchmark panel. An input moves this
# far from off to on. Constructed features were fitted to the labels already, so at
# full strength the network would trust them too much.
_BIT_RANGE, _FEATURE_RANGE = 2.0, 1.0
# The L2 penalty, against the sum of the rows' losses.
_PRIOR = 0.5
# One epoch of this many steps is enough to show that the loss has stopped falling.
_LONG_EPOCH = 600


class Trained(NamedTuple):
    """A member, and its weighted loss on each held-out row."""

    member: Member
    losses: Floats


class Candidates(NamedTuple):
    """A network on all the inputs, and perhaps one on constructed features alone."""

    full: Trained
    alone: Trained | None


def deal_folds(
    data: TrainingSet, n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return each row's fold, or -1 for a row that is never held out."""
    schema, values, target = data.schema, data.values, data.target
    unordered = {c.position for c in schema.columns if c.kind == "unordered"}
    if target.n_rows < _MIN_ROWS_TO_SPLIT and occupancy_of(values, unordered) > 0.5:
        return np.full(target.n_rows, -1)
    return stratified_folds(target, n_folds, rng)


class Plan(NamedTuple):
    """A member's features, or None to search its own rows for them."""

    constructed: FeatureList | None = None
    tries_features_alone: bool = True
    has_searched: bool = True


def search(
    problem: Problem, is_held_out: NDArray[np.bool_], rng: np.random.Generator
) -> FeatureList:
    if problem.recipe is None:
        return FeatureList()
    data = problem.data
    found = construct(data, problem.recipe, rng, rows=np.flatnonzero(~is_held_out))
    # A negated starting feature is a disjunction, and adds nothing to the feature.
    usable = [
        f
        for f in found.selected
        if is_conjunction(f) and sign_of(f, problem.signs) is not None
    ]
    return Describer(data.values, data.target).features(usable)


def fit_candidates(
    problem: Problem,
    is_held_out: NDArray[np.bool_],
    additive: Additive | None,
    plan: Plan,
    rng: np.random.Generator,
) -> Candidates:
    """Held-out rows only stop the networks, and judge between them."""
    data, constructed = problem.data, plan.constructed
    if constructed is None:
        constructed = search(problem, is_held_out, rng)
    formulas = constructed.formulas()
    bits = _bits(problem, additive)
    bits += tuple(f for f in problem.initial_features if f not in formulas)
    inputs = FeatureMap(bits + formulas)
    training, validation = _split(problem, inputs, is_held_out, additive)
    ranges = np.repeat([_BIT_RANGE, _FEATURE_RANGE], [len(bits), len(formulas)])
    network, losses = _train(
        problem, inputs.features, training, validation, ranges, rng
    )
    member = Member(
        network, constructed, data.schema, inputs, has_searched=plan.has_searched
    )
    if additive is not None:
        member = replace(member, additive=additive.offset)
    if not (plan.tries_features_alone and formulas and len(losses)):
        return Candidates(Trained(member, losses), None)
    # Where the features say it all, the other inputs only help to memorise noise.
    training, validation = (
        Examples(X[:, len(bits) :], replace(target, offset=None))
        for X, target in (training, validation)
    )
    network, losses_alone = _train_on_features(
        problem, formulas, training, validation, rng
    )
    alone = replace(
        member, network=network, feature_map=FeatureMap(formulas), additive=None
    )
    return Candidates(Trained(member, losses), Trained(alone, losses_alone))


def losses_of_features_alone(
    problem: Problem,
    is_held_out: NDArray[np.bool_],
    constructed: FeatureList,
    additive: Additive,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return the held-out losses of a network on features alone, and the additive's."""
    inputs = FeatureMap(constructed.formulas())
    training, validation = _split(problem, inputs, is_held_out, None)
    _, losses = _train_on_features(problem, inputs.features, training, validation, rng)
    held = validation.target
    scores = additive.terms.scores(problem.held(is_held_out).values)
    return losses, held.weights * held.loss.pointwise(scores, held.observed)


def choose_members(candidates: list[Candidates]) -> list[Member]:
    """Keep the networks on features alone if they are clearly better over all folds."""
    pairs = [(each.full, each.alone) for each in candidates if each.alone is not None]
    if len(pairs) == len(candidates):
        gains = np.concatenate([full.losses - alone.losses for full, alone in pairs])
        if is_clearly_better(gains):
            return [alone.member for _, alone in pairs]
    return [each.full.member for each in candidates]


def is_clearly_better(gains: Floats, standard_errors: float = 2.0) -> bool:
    """Say whether the held-out rows' mean gain is over so many standard errors."""
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))


def _bits(problem: Problem, additive: Additive | None) -> tuple[AnyFeature, ...]:
    bits = problem.bits
    if additive is not None and len(bits) > MAX_NETWORK_COLUMNS:
        strengths = [
            -additive.strengths.get(c.column.position, 0) for c in problem.codes
        ]
        strongest = np.argsort(strengths, kind="stable")[:MAX_NETWORK_COLUMNS]
        bits = [bits[index] for index in np.sort(strongest)]
    return tuple(bit for of_column in bits for bit in of_column)


def _split(
    problem: Problem,
    inputs: FeatureMap,
    is_held_out: NDArray[np.bool_],
    additive: Additive | None,
) -> list[Examples]:
    """Return a member's training rows, and those that it stops on."""
    rows = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    parts: list[tuple[TrainingSet, Any]] = [(problem.data, each) for each in rows]
    if problem.validation is not None:
        parts[1] = problem.validation, np.arange(problem.validation.target.n_rows)
    return [_examples(problem, inputs, *part, additive) for part in parts]


def _examples(
    problem: Problem,
    inputs: FeatureMap,
    data: TrainingSet,
    rows: NDArray[np.intp],
    additive: Additive | None,
) -> Examples:
    blocks = np.array_split(rows, len(rows) // 2**14 + 1)
    matrix, start = np.empty((len(rows), len(inputs)), np.uint8), 0
    for block in blocks:
        inputs.matrix(
            data.values.take(block), matrix[start : start + len(block)], _BYTE
        )
        start += len(block)
    target = data.target.take(rows).reweighted()
    if additive is None:
        return Examples(matrix, target)
    if data is problem.data and additive.offset_scores is not None:
        offsets = additive.offset_scores[rows]
    else:
        offsets = np.vstack(
            [additive.offset.scores(data.values.take(b)) for b in blocks]
        )
    return Examples(matrix, replace(target, spread=additive.spread, offset=offsets))


def _train_on_features(
    problem: Problem,
    inputs: Sequence[AnyFeature],
    training: Examples,
    validation: Examples,
    rng: np.random.Generator,
) -> tuple[Any, Floats]:
    # A few features cannot overfit, so their network can take longer steps.
    ranges = np.full(len(inputs), _BIT_RANGE)
    return _train(
        problem, inputs, training, validation, ranges, rng, learning_rate_init=0.012
    )


def _train(
    problem: Problem,
    inputs: Sequence[AnyFeature],
    training: Examples,
    validation: Examples,
    ranges: Floats,
    rng: np.random.Generator,
    **options: Any,
) -> tuple[Any, Floats]:
    """Return a network for inputs from 0 to 1, and its loss on each held-out row."""
    target, is_validated = training.target, validation.target.n_rows > 0
    n_cases = float(target.evidence.sum())
    ranges = ranges * trust_in_bits(training.X.mean(axis=0) / _BYTE, n_cases)
    signs = {
        i: sign for i, f in enumerate(inputs) if (sign := sign_of(f, problem.signs))
    }
    # The loss stops falling long before the last epoch.
    estimator = clone(problem.network).set_params(
        scale_inputs=1 / ranges, max_iter=10**5, monotonic_cst=signs or None, **options
    )
    if is_validated:
        step_share = min(automatic_batch_size(target.n_rows) / target.n_rows, 1)
        step_weight = step_share * float(target.weights.sum())
        estimator.set_params(alpha=_PRIOR * step_weight / n_cases)
        if step_share < 1 / _LONG_EPOCH:
            estimator.set_params(n_iter_no_change=1)
    settings = estimator._settings()._replace(scale_inputs=_BYTE / ranges, scorer=None)
    fit = fit_network(settings, training, validation if is_validated else None, rng)
    losses = np.empty(0)
    if is_validated:
        X, held = validation
        scores = fit.network.apply(X, held.loss) + (
            0 if held.offset is None else held.offset
        )
        losses = held.weights * held.loss.pointwise(scores, held.observed)
    first, *later = fit.network.coefs
    network = replace(fit.network, coefs=[first * _BYTE, *later])
    return estimator._keep(Fit(network, None, *fit[2:]), target), losses
