"""The loop over epochs, and when it stops."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import Bounds, minimize

from skfeatnn._base.progress import Progress
from skfeatnn._network.backprop import (
    ACCUMULATE,
    ADAM,
    AVERAGE,
    FIRST_MOMENT,
    IS_LIVE,
    PARAMETERS,
    SGD,
    SIGN,
    Step,
    penalty,
)
from skfeatnn._network.batches import Batches
from skfeatnn._network.learner import Learner
from skfeatnn._network.products import Array
from skfeatnn._storage.registry import stored

# SciPy's status when a line search fails.
_ABNORMAL = 2
# An adaptive rate is divided by this whenever progress stalls, down to the least.
_SLOWDOWN, _LEAST_RATE = 5, 1e-6
# The weights are averaged over about two epochs, and within these numbers of steps.
_AVERAGED_STEPS = 50, 1000


@dataclass(frozen=True)
class Schedule:
    """How to train, with every "auto" resolved.

    `ridge` and `lasso` are the penalties' strengths against the mean loss of a row.
    """

    solver: str
    batch_size: int
    rate: float
    momentum: float
    ridge: float
    max_epochs: int
    patience: float
    tol: float
    target_error: float | None
    lasso: float = 0.0
    allows_any_loss: bool = False
    learning_rate: str = "constant"
    power_t: float = 0.5
    nesterovs_momentum: bool = False
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    shuffle: bool = True
    max_fun: int = 15_000
    verbose: bool = False
    # Gives the accuracy or R² of the held-out rows' raw scores.
    scorer: Callable[[Array, Batches], float] | None = None


@stored
@dataclass
class Pace:
    """What the learning rate follows, which outlasts a call to `partial_fit`."""

    n_epochs: int = 0
    n_rows_seen: int = 0
    n_slowdowns: int = 0
    n_stale_epochs: int = 0
    last_fall: float = math.inf

    def rate(self, schedule: Schedule) -> float:
        if schedule.solver == "sgd" and schedule.learning_rate == "invscaling":
            return schedule.rate / (self.n_rows_seen + 1) ** schedule.power_t
        return schedule.rate / _SLOWDOWN**self.n_slowdowns


@dataclass
class History:
    """The losses after each epoch, and why the run did not converge, if it did not."""

    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    validation_scores: list[float] = field(default_factory=list)
    failure: str | None = None
    pace: Pace = field(default_factory=Pace)


def train(
    learner: Learner,
    rows: Batches,
    validation: Batches | None,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
    pace: Pace | None = None,
) -> History:
    """Train in place. With `validation`, end on the weights that did best there."""
    monitor = _Monitor(learner, rows, validation, schedule, progress)
    monitor.history.pace = replace(pace or Pace())
    if schedule.solver == "lbfgs":
        _minimise(learner, rows, schedule, monitor)
    else:
        _descend(learner, rows, schedule, rng, monitor)
    if monitor.best_parameters is not None:
        learner.state[PARAMETERS] = monitor.best_parameters
    if not np.isfinite(learner.state[PARAMETERS]).all():
        raise _divergence(schedule)
    return monitor.history


def _divergence(schedule: Schedule) -> ValueError:
    return ValueError(
        f"Training diverged with learning_rate_init={schedule.rate}. Lower that "
        "learning rate, and leave scale_inputs=True unless the inputs are small."
    )


class _Monitor:
    """Records each epoch, keeps the best weights and says when to stop."""

    def __init__(
        self,
        learner: Learner,
        rows: Batches,
        validation: Batches | None,
        schedule: Schedule,
        progress: Progress,
    ) -> None:
        self.learner, self.rows, self.validation = learner, rows, validation
        self.schedule, self.progress = schedule, progress
        self.history = History()
        self.best_parameters: Array | None = None
        self.best_loss = math.inf

    def should_stop(self, loss: float) -> bool:
        history, schedule, pace = self.history, self.schedule, self.history.pace
        # A blown-up network can stay finite, but no sane one's loss is this large.
        is_bounded = schedule.solver != "lbfgs" and not schedule.allows_any_loss
        if not loss < (1e6 if is_bounded else math.inf):
            raise _divergence(schedule)
        history.losses.append(loss)
        pace.n_epochs += 1
        pace.n_rows_seen += self.rows.n_rows
        self._say(f"Iteration {pace.n_epochs}, loss = {loss:.8f}")
        if self.validation is not None:
            loss = self._validate(self.validation)
        pace.n_stale_epochs += 1
        if loss < pace.last_fall - schedule.tol:
            pace.last_fall, pace.n_stale_epochs = loss, 0
        is_on_target = (
            schedule.target_error is not None
            and self.learner.evaluate(self.rows)[1] <= schedule.target_error
        )
        is_asked = self.progress.end()
        is_done = is_on_target or (
            pace.n_stale_epochs >= schedule.patience and self._gives_up()
        )
        if is_asked or is_on_target or (is_done and schedule.target_error is None):
            history.failure = None
        elif schedule.target_error is not None:
            history.failure = (
                f"Training did not reach target_error={schedule.target_error}."
            )
        else:
            history.failure = _unfinished(schedule)
        return is_asked or is_done

    def _validate(self, validation: Batches) -> float:
        scorer = self.schedule.scorer
        scores = np.empty((validation.n_rows, self.learner.sizes[-1] if scorer else 0))
        loss = self.learner.evaluate(validation, scores)[0]
        self.history.validation_losses.append(loss)
        if scorer:
            self.history.validation_scores.append(scorer(scores, validation))
            self._say(f"Validation score: {self.history.validation_scores[-1]:f}")
        if loss < self.best_loss:
            self.best_loss = loss
            self.best_parameters = self.learner.state[PARAMETERS].copy()
        return loss

    def _gives_up(self) -> bool:
        """Progress has stalled. Slow an adaptive rate down, or else say to stop."""
        schedule, pace = self.schedule, self.history.pace
        stalled = (
            f"{'Training' if self.validation is None else 'Validation'} loss did not "
            f"improve more than tol={schedule.tol:f} for {schedule.patience} "
            "consecutive epochs."
        )
        is_adaptive = schedule.solver == "sgd" and schedule.learning_rate == "adaptive"
        if not is_adaptive or pace.rate(schedule) <= _LEAST_RATE:
            self._say(f"{stalled} Stopping.")
            return True
        pace.n_slowdowns, pace.n_stale_epochs = pace.n_slowdowns + 1, 0
        self._say(f"{stalled} Setting learning rate to {pace.rate(schedule):f}")
        return False

    def _say(self, message: str) -> None:
        if self.schedule.verbose:
            print(message)


def _unfinished(schedule: Schedule) -> str:
    # Programs that were written for MLPClassifier filter its warnings by these words.
    if schedule.solver == "lbfgs":
        return (
            f"lbfgs failed to converge within max_iter={schedule.max_epochs} and "
            f"max_fun={schedule.max_fun}."
        )
    return (
        f"Stochastic Optimizer: Maximum iterations ({schedule.max_epochs}) reached and "
        "the optimization hasn't converged yet. Raise max_iter."
    )


def _descend(
    learner: Learner,
    rows: Batches,
    schedule: Schedule,
    rng: np.random.Generator,
    monitor: _Monitor,
) -> None:
    step = _descent_step(learner, rows, schedule, monitor.validation is not None)
    state = learner.state
    state[AVERAGE] = state[PARAMETERS]
    order = np.arange(rows.n_rows)
    for _ in range(schedule.max_epochs):
        monitor.progress.begin()
        if schedule.shuffle:
            rng.shuffle(order)
        if (rate := float(monitor.history.pace.rate(schedule))) != step.rate:
            step = step._replace(rate=rate)
        loss, _ = learner.run(rows, order, step)
        if step.averaging:
            # The running average is what is judged and kept; training goes on without.
            latest = state[PARAMETERS].copy()
            state[PARAMETERS] = state[AVERAGE]
        if monitor.should_stop(loss):
            return
        if step.averaging:
            state[PARAMETERS] = latest


def _descent_step(
    learner: Learner,
    rows: Batches,
    schedule: Schedule,
    is_validated: bool,
) -> Step:
    batch_size = min(schedule.batch_size, rows.n_rows)
    window = np.clip(2 * rows.n_rows / batch_size, *_AVERAGED_STEPS)
    return learner.step(
        ADAM if schedule.solver == "adam" else SGD,
        batch_size,
        rate=float(schedule.rate),
        momentum=float(schedule.momentum),
        is_nesterov=bool(schedule.nesterovs_momentum),
        beta_1=float(schedule.beta_1),
        beta_2=float(schedule.beta_2),
        epsilon=float(schedule.epsilon),
        ridge=float(schedule.ridge),
        lasso=float(schedule.lasso),
        averaging=float(1 / window) if is_validated else 0.0,
    )


def loss_and_gradient(
    learner: Learner, rows: Batches, ridge: float, lasso: float
) -> tuple[float, Array]:
    """Return the penalised mean loss over all rows, and its gradient."""
    state = learner.state
    state[FIRST_MOMENT] = 0
    loss, _ = learner.run(rows, np.arange(rows.n_rows), learner.step(ACCUMULATE, 256))
    gradient = state[FIRST_MOMENT] / rows.n_rows
    links = state[PARAMETERS, : learner.n_links]
    cost, of_penalty = penalty(links, ridge, lasso)
    gradient[: learner.n_links] += of_penalty
    return loss + cost, gradient * state[IS_LIVE]


def _minimise(
    learner: Learner, rows: Batches, schedule: Schedule, monitor: _Monitor
) -> None:
    def objective(parameters: Array) -> tuple[float, Array]:
        monitor.progress.begin()
        learner.state[PARAMETERS] = parameters
        return loss_and_gradient(learner, rows, schedule.ridge, schedule.lasso)

    def after_iteration(intermediate_result: dict[str, Array]) -> None:
        learner.state[PARAMETERS] = intermediate_result["x"]
        if monitor.should_stop(float(intermediate_result["fun"])):
            raise StopIteration

    signs = learner.state[SIGN]
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    result = minimize(
        objective,
        learner.state[PARAMETERS].copy(),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds if learner.has_signs else None,
        callback=after_iteration,
        options={
            "maxiter": schedule.max_epochs,
            "maxfun": schedule.max_fun,
            "gtol": 0 if schedule.target_error else schedule.tol,
        },
    )
    learner.state[PARAMETERS] = result.x
    if not monitor.history.losses:
        monitor.should_stop(float(result.fun))
    if result.success and schedule.target_error is None:
        monitor.history.failure = None
    elif result.status == _ABNORMAL and monitor.history.failure:
        monitor.history.failure = f"L-BFGS ended abnormally ({result.message})."
