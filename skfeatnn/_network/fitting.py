"""Fitting a network to numbers: all at once, or a chunk at a time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._base.checks import make_generator
from skfeatnn._base.progress import Progress
from skfeatnn._input.values import Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.network import Network
from skfeatnn._network.batches import Batches
from skfeatnn._network.bounds import input_bounds
from skfeatnn._network.learner import Learner
from skfeatnn._network.products import Array
from skfeatnn._network.pruning import train_and_prune
from skfeatnn._network.scaling import TOTAL, Scaling, implied_summary, summarise
from skfeatnn._network.settings import Settings
from skfeatnn._network.training import History, Pace, train
from skfeatnn._storage.registry import stored
from skfeatnn._target.cases import find_cases
from skfeatnn._target.folds import held_out_rows
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.target import Target
from skfeatnn._target.weights import class_factors


class Examples(NamedTuple):
    """An array or a CSR matrix of shape (n_rows, n_inputs), and its target."""

    X: Any
    target: Target

    def as_cases(self, groups: NDArray[np.intp] | None, keeps_order: bool) -> Examples:
        """Merge copies and share out counts, so that rows can be held out fairly."""
        values = Values.of_matrix(self.X)
        rows, target, _ = find_cases(values, self.target, groups, splits_counts=True)
        if rows is None:
            return Examples(self.X, target)
        order = np.argsort(rows, kind="stable") if keeps_order else slice(None)
        return Examples(self.X[rows[order]], target.take(order))


@stored
@dataclass(frozen=True, eq=False)
class Stream:
    """What `partial_fit` goes on from. `state` is the optimiser's, after a chunk."""

    summary: NDArray[np.float64]
    class_totals: NDArray[np.float64]
    seed: int
    state: NDArray[Any] | None = None
    n_steps: int = 0
    pace: Pace = field(default_factory=Pace)


class Start(NamedTuple):
    """An earlier fit to go on from."""

    network: Network
    is_pruned: bool
    stream: Stream | None


class Fit(NamedTuple):
    network: Network
    stream: Stream | None
    history: History
    n_links: int


def fit_network(
    settings: Settings,
    examples: Examples,
    validation: Examples | None,
    rng: np.random.Generator,
    start: Start | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Train to the end, holding out a share of the rows if there is no `validation`."""
    X, given = examples
    factors = class_factors(given.classes, given.class_totals, settings.class_weight)
    target = given.reweighted(factors)
    learner = settings.learner(X.shape[1], target, rng)
    summary, scaling = _scale(settings, X, target, start)
    if target.offset is None:
        _initialise(learner, settings, target, 0, scaling, start)
    else:
        learner.start_near_zero()

    def batches(examples: Examples, chosen: Any = None) -> Batches:
        X, target = examples
        weights, dtype = target.reweighted(factors).weights, learner.state.dtype
        return Batches(
            X, target.observed, weights, scaling, dtype, chosen, target.offset
        )

    # A warm start keeps count, but its patience and its rate start afresh.
    earlier = start.stream.pace if start and start.stream else Pace()
    pace = Pace(earlier.n_epochs, earlier.n_rows_seen)
    kept, held_out = np.arange(target.n_rows), None
    if validation is not None:
        held_out = batches(validation)
    elif settings.holds_out_rows(target):
        is_held = held_out_rows(target, settings.validation_fraction, rng)
        is_short = (
            settings.validation_fraction * target.n_rows <= 1 or not is_held.any()
        )
        if settings.is_asked_to_hold_out and is_short:
            raise ValueError(
                "The validation set is too small to stop on. Raise "
                "`validation_fraction`, or set early_stopping='auto'."
            )
        kept = np.flatnonzero(~is_held)
        held_out = batches(examples, np.flatnonzero(is_held)) if is_held.any() else None
    schedule = settings.schedule(target.take(kept), lacks_validation=held_out is None)

    progress = progress or Progress()
    progress.current_model = lambda: learner.to_network(
        scaling, start and start.network
    )
    with single_threaded_blas():
        rows = batches(examples, kept)
        if settings.prune:
            history = train_and_prune(learner, rows, held_out, schedule, rng, progress)
        else:
            history = train(learner, rows, held_out, schedule, rng, progress, pace)
        network = progress.current_model()
    is_alone = target.offset is None and settings.fit_intercept
    if is_alone and settings.balances_total:
        # Early stopping, or a few large values among the held-out rows, leave a bias.
        scores = network.apply(X, target.loss)
        shift = balancing_shift(target.loss, scores, target.observed, target.weights)
        network = network.rescaled(1, shift)
    pace = Pace(history.pace.n_epochs, history.pace.n_rows_seen)
    stream = Stream(summary, given.class_totals, int(rng.integers(2**31)), pace=pace)
    return Fit(network, stream, history, learner.count_live_links())


def fit_chunk(
    settings: Settings,
    examples: Examples,
    random_state: Any,
    start: Start | None,
    progress: Progress,
) -> Fit:
    """Train for one epoch. Scales and class weights follow all the rows so far."""
    X, given = examples
    stream = start and start.stream
    rng = make_generator(stream.seed if stream else random_state)
    earlier = stream.summary if stream else None
    if start and not stream:
        earlier = implied_summary(summarise(X, given.evidence), start.network.coefs[0])
    learner = settings.learner(X.shape[1], given, rng)
    summary, scaling = _scale(settings, X, given, start, earlier)
    _initialise(learner, settings, given, 1, scaling, start)
    if stream and stream.state is not None:
        learner.restore_moments(stream.state, stream.n_steps)

    totals = given.class_totals + (stream.class_totals if stream else 0)
    target = given.reweighted(
        class_factors(given.classes, totals, settings.class_weight)
    )
    batches = Batches(X, target.observed, target.weights, scaling, learner.state.dtype)
    # Batches have a mean weight of 1, which would undo the class weights of a pure
    # chunk.
    batches.weights *= target.weights.sum() / given.weights.sum()
    schedule = replace(
        settings.schedule(given),
        max_epochs=1,
        allows_any_loss=bool(start) and not given.has_classes,
    )
    progress.current_model = lambda: learner.to_network(
        scaling, start and start.network
    )
    with single_threaded_blas():
        history = train(
            learner,
            batches,
            None,
            schedule,
            rng,
            progress,
            stream.pace if stream else None,
        )
        network = progress.current_model()
    seed = int(rng.integers(2**31))
    stream = Stream(summary, totals, seed, learner.state, learner.n_steps, history.pace)
    return Fit(network, stream, history, learner.count_live_links())


def _scale(
    settings: Settings,
    X: Any,
    target: Target,
    start: Start | None,
    earlier: Array | None = None,
) -> tuple[Array, Scaling]:
    """Return the summary of the inputs so far, and the scaling that follows from it."""
    # Rows count by their evidence, so that the scale of the weights cannot matter.
    weights = target.weights * (target.evidence.sum() / target.weights.sum())
    summary, bounds = summarise(X, weights, earlier), None
    # A network that was trained without bounds would change its outputs with them.
    if settings.scales_itself and not (start and start.network.bounds is None):
        chunk = summary if earlier is None else summarise(X, weights)
        bounds = input_bounds(X, chunk, earlier, start and start.network.bounds)
        if np.isfinite(bounds[:2]).any():
            summary = summarise(X, weights, earlier, bounds)
    return summary, settings.scaling(summary, bounds, summary[TOTAL, 0])


def _initialise(
    learner: Learner,
    settings: Settings,
    target: Target,
    smoothing: float,
    scaling: Scaling,
    start: Start | None,
) -> None:
    if start is not None:
        learner.load(start.network, scaling, start.is_pruned)
    elif settings.fit_intercept and settings.init_range is None:
        learner.start_at_mean(target, smoothing)
