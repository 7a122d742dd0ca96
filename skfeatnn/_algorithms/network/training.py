"""The loop over epochs, and when it stops."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import minimize

from skfeatnn._algorithms.network.backprop import (
    ADAM,
    AVERAGE,
    FIRST_MOMENT,
    GRADIENT,
    IS_LIVE,
    PARAMETERS,
    SGD,
    Step,
    penalty,
)
from skfeatnn._algorithms.network.inputs import Rows
from skfeatnn._algorithms.network.layers import Floats
from skfeatnn._algorithms.network.model import Network


@dataclass(frozen=True)
class Schedule:
    """How to train. Every "auto" of the estimator is resolved here."""

    solver: str
    batch_size: int
    rate: float
    momentum: float
    alpha: float
    max_epochs: int
    patience: float
    tol: float
    target_error: float | None
    lasso: float = 0.0


@dataclass
class History:
    """The losses after each epoch, and whether a stopping rule ended the run."""

    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    has_converged: bool = False


def automatic_batch_size(n_rows: int) -> int:
    """Small batches suit small data. Large ones are faster, once rows are plenty."""
    return int(np.clip(2 ** round(math.log2(math.sqrt(n_rows) * 1.5)), 16, 512))


def automatic_patience(n_rows: int, batch_size: int) -> int:
    """Wait for a few hundred steps, in no fewer than 3 epochs."""
    return int(np.clip(round(300 * batch_size / n_rows), 3, 30))


def with_small_data_penalty(schedule: Schedule, rows: Rows) -> Schedule:
    """Penalise the links enough to do without early stopping, yet still learn XOR."""
    per_row = min(0.015, 2 / max(rows.total_weight, rows.n_rows))
    return replace(schedule, alpha=per_row * min(schedule.batch_size, rows.n_rows))


def train(
    network: Network,
    rows: Rows,
    validation: Rows | None,
    schedule: Schedule,
    rng: np.random.Generator,
    after_epoch: Callable[[], bool],
) -> History:
    """Train in place. With `validation`, end on the weights that did best there."""
    monitor = _Monitor(network, rows, validation, schedule, after_epoch)
    if schedule.solver == "lbfgs":
        _minimise(network, rows, schedule, monitor)
    else:
        _descend(network, rows, schedule, rng, monitor)
    if monitor.best_parameters is not None:
        network.state[PARAMETERS] = monitor.best_parameters
    if not np.isfinite(network.state[PARAMETERS]).all():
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
        network: Network,
        rows: Rows,
        validation: Rows | None,
        schedule: Schedule,
        after_epoch: Callable[[], bool],
    ) -> None:
        self.network, self.rows, self.validation = network, rows, validation
        self.schedule, self.after_epoch = schedule, after_epoch
        self.history = History()
        self.best_parameters: Floats | None = None
        self.best_loss = self.last_progress = math.inf
        self.n_stale_epochs = 0

    def should_stop(self, loss: float) -> bool:
        history, schedule = self.history, self.schedule
        # A blown-up network can stay finite, but no sane one's loss is this large.
        if not loss < (1e6 if schedule.solver != "lbfgs" else math.inf):
            raise _divergence(schedule)
        history.losses.append(loss)
        if self.validation is not None:
            loss = self.network.evaluate(self.validation)[0]
            history.validation_losses.append(loss)
            if loss < self.best_loss:
                self.best_loss = loss
                self.best_parameters = self.network.state[PARAMETERS].copy()
        self.n_stale_epochs += 1
        if loss < self.last_progress - schedule.tol:
            self.last_progress, self.n_stale_epochs = loss, 0
        is_on_target = (
            schedule.target_error is not None
            and self.network.evaluate(self.rows)[1] <= schedule.target_error
        )
        history.has_converged = (
            self.after_epoch()
            or is_on_target
            or self.n_stale_epochs >= schedule.patience
        )
        return history.has_converged


def _descend(
    network: Network,
    rows: Rows,
    schedule: Schedule,
    rng: np.random.Generator,
    monitor: _Monitor,
) -> None:
    step = _descent_step(network, rows, schedule, monitor.validation is not None)
    state = network.state
    state[AVERAGE] = state[PARAMETERS]
    order = np.arange(rows.n_rows)
    for _ in range(schedule.max_epochs):
        rng.shuffle(order)
        loss, _ = network.run(rows, order, step)
        if step.averaging:
            # The running average is what is judged and kept; training goes on without.
            latest = state[PARAMETERS].copy()
            state[PARAMETERS] = state[AVERAGE]
        if monitor.should_stop(loss):
            return
        if step.averaging:
            state[PARAMETERS] = latest


def _descent_step(
    network: Network,
    rows: Rows,
    schedule: Schedule,
    is_validated: bool,
) -> Step:
    batch_size = min(schedule.batch_size, rows.n_rows)
    window = np.clip(2 * rows.n_rows / batch_size, 50, 1000)
    return network.step(
        ADAM if schedule.solver == "adam" else SGD,
        batch_size,
        rate=float(schedule.rate),
        momentum=float(schedule.momentum),
        ridge=schedule.alpha / batch_size,
        lasso=float(schedule.lasso),
        averaging=float(1 / window) if is_validated else 0.0,
    )


def loss_and_gradient(
    network: Network, rows: Rows, alpha: float, lasso: float
) -> tuple[float, Floats]:
    """Return the penalised mean loss over all rows, and its gradient."""
    state = network.state
    state[FIRST_MOMENT] = 0
    loss, _ = network.run(rows, np.arange(rows.n_rows), network.step(GRADIENT, 256))
    gradient = state[FIRST_MOMENT] / rows.n_rows
    links = state[PARAMETERS, : network.n_links]
    cost, slope = penalty(links, alpha / rows.total_weight, lasso)
    gradient[: network.n_links] += slope
    return loss + cost, gradient * state[IS_LIVE]


def _minimise(
    network: Network, rows: Rows, schedule: Schedule, monitor: _Monitor
) -> None:
    def objective(parameters: Floats) -> tuple[float, Floats]:
        network.state[PARAMETERS] = parameters
        return loss_and_gradient(network, rows, schedule.alpha, schedule.lasso)

    def after_iteration(intermediate_result: dict[str, Floats]) -> None:
        network.state[PARAMETERS] = intermediate_result["x"]
        if monitor.should_stop(float(intermediate_result["fun"])):
            raise StopIteration

    result = minimize(
        objective,
        network.state[PARAMETERS].copy(),
        jac=True,
        method="L-BFGS-B",
        callback=after_iteration,
        options={
            "maxiter": schedule.max_epochs,
            "maxfun": 20 * schedule.max_epochs,
            "gtol": 0 if schedule.target_error else schedule.tol,
        },
    )
    network.state[PARAMETERS] = result.x
    if not monitor.history.losses:
        monitor.should_stop(float(result.fun))
    monitor.history.has_converged |= result.nit < schedule.max_epochs
