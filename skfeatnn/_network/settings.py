"""A network's settings, and what each "auto" among them comes to."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from skfeatnn._network.batches import Batches
from skfeatnn._network.learner import Learner, count_links, initial_state
from skfeatnn._network.products import Array
from skfeatnn._network.scaling import Scaling, scaling_from
from skfeatnn._network.training import Schedule
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.target import Target

MAX_LINKS = 100_000_000

# The numbers below were tuned for log loss on the benchmark panel.
# With fewer rows, or fewer outside the largest class, a held-out share is mostly noise.
_MIN_ROWS_TO_SPARE, _MIN_MINORITY_TO_SPARE = 200, 10
# MLPClassifier's default.
_ALPHA = 1e-4
# The L2 penalty that stands in for early stopping, against the summed loss. It is
# capped against the mean loss, or the smallest tables could not learn XOR.
_SMALL_DATA_ALPHA, _MAX_SMALL_DATA_RIDGE = 2.0, 0.015


class Settings(NamedTuple):
    """A network's parameters, which BackpropClassifier's docstring describes.

    By the time that a learner is made, `monotonic_cst` maps positions to signs.
    """

    hidden_layer_sizes: Any
    activation: str
    solver: str
    alpha: Any
    batch_size: Any
    learning_rate_init: float
    momentum: float
    max_iter: int
    tol: float
    n_iter_no_change: Any
    early_stopping: bool | str
    validation_fraction: float
    prune: bool
    scale_inputs: Any
    fit_intercept: bool
    init_range: float | None
    monotonic_cst: Any
    learning_rate: str
    power_t: float
    shuffle: bool
    verbose: bool
    nesterovs_momentum: bool
    beta_1: float
    beta_2: float
    epsilon: float
    max_fun: int
    balances_total: bool = False
    scorer: Callable[[Array, Batches], float] | None = None
    # The rest are for classes only.
    is_squared: bool = False
    target_error: float | None = None
    class_weight: Any = None
    output_units: str = "auto"

    @property
    def scales_itself(self) -> bool:
        return isinstance(self.scale_inputs, bool | np.bool_) and bool(
            self.scale_inputs
        )

    @property
    def stops_early_by_default(self) -> bool:
        is_descent = self.solver != "lbfgs"
        return self.early_stopping == "auto" and is_descent and not self.target_error

    @property
    def is_asked_to_hold_out(self) -> bool:
        return self.early_stopping != "auto" and bool(self.early_stopping)

    @property
    def may_hold_out_rows(self) -> bool:
        return self.is_asked_to_hold_out or self.stops_early_by_default

    def holds_out_rows(self, target: Target) -> bool:
        if self.early_stopping != "auto":
            return bool(self.early_stopping)
        counts = np.bincount(target.strata)
        return (
            self.stops_early_by_default
            and counts.sum() >= _MIN_ROWS_TO_SPARE
            and counts.sum() - counts.max() >= _MIN_MINORITY_TO_SPARE
        )

    def scaling(self, summary: Array, bounds: Array | None, n_cases: float) -> Scaling:
        given, n_inputs = self.scale_inputs, summary.shape[1]
        if isinstance(given, bool | np.bool_) and not given:
            return Scaling(np.zeros(n_inputs), np.ones(n_inputs))
        offset, factor, _ = scaling_from(summary, self.fit_intercept, n_cases)
        if self.scales_itself:
            return Scaling(offset, factor, bounds)
        divisors = np.asarray(given)
        is_shaped = divisors.shape == (n_inputs,)
        if not (is_shaped and np.all(np.isfinite(divisors) & (divisors > 0))):
            raise ValueError(
                f"`scale_inputs` must be a bool or {n_inputs} positive numbers, "
                f"not {given!r}."
            )
        return Scaling(offset, (factor > 0) / divisors)

    def layer_sizes(self, n_inputs: int, target: Target) -> list[int]:
        given = self.hidden_layer_sizes
        hidden: list[Any] = list(given) if np.iterable(given) else [given]
        if not all(isinstance(n, Integral) and int(n) > 0 for n in hidden):
            raise ValueError(
                f"`hidden_layer_sizes` must be positive integers, not {given!r}."
            )
        is_auto = self.output_units == "auto"
        sizes = [
            n_inputs,
            *hidden,
            target.loss.n_scores
            if is_auto or not target.has_classes
            else target.n_classes,
        ]
        if (n_links := count_links(sizes)) > MAX_LINKS:
            raise ValueError(
                f"A network of layers {sizes} has {n_links:,} links, and the limit is "
                f"{MAX_LINKS:,}. Lower `hidden_layer_sizes`, or pass fewer inputs."
            )
        return sizes

    def learner(
        self, n_inputs: int, target: Target, rng: np.random.Generator
    ) -> Learner:
        sizes = self.layer_sizes(n_inputs, target)
        dtype = np.float64 if self.solver == "lbfgs" else np.float32
        state = initial_state(sizes, self.fit_intercept, self.init_range, dtype, rng)
        deviance = target.loss if isinstance(target.loss, Deviance) else None
        learner = Learner(
            np.array(sizes, np.intp), self.activation, self.is_squared, state, deviance
        )
        if signs := self.monotonic_cst:
            learner.make_monotone(np.array([signs.get(i, 0) for i in range(n_inputs)]))
        return learner

    def schedule(self, target: Target, lacks_validation: bool = False) -> Schedule:
        """Return how to train on the rows of `target`."""
        n_rows = target.n_rows
        batch_size = self.batch_size
        if batch_size == "auto":
            batch_size = automatic_batch_size(n_rows)
        step_share = 1.0 if self.solver == "lbfgs" else min(batch_size / n_rows, 1.0)
        if self.alpha != "auto":
            ridge = self.alpha / (step_share * target.weights.sum())
        elif lacks_validation and self.stops_early_by_default and not self.is_squared:
            ridge = min(
                _MAX_SMALL_DATA_RIDGE, _SMALL_DATA_ALPHA / target.evidence.sum()
            )
        elif self.solver == "lbfgs":
            # Whole weights then equal repeated rows exactly.
            ridge = _ALPHA / max(n_rows, target.weights.sum())
        else:
            ridge = _ALPHA / (step_share * n_rows)
        return Schedule(
            solver=self.solver,
            batch_size=batch_size,
            rate=self.learning_rate_init,
            momentum=self.momentum,
            ridge=ridge,
            max_epochs=self.max_iter,
            patience=self._patience(n_rows, batch_size),
            tol=self.tol,
            target_error=self.target_error,
            learning_rate=self.learning_rate,
            power_t=self.power_t,
            shuffle=self.shuffle,
            verbose=self.verbose,
            nesterovs_momentum=self.nesterovs_momentum,
            beta_1=self.beta_1,
            beta_2=self.beta_2,
            epsilon=self.epsilon,
            max_fun=self.max_fun,
            scorer=self.scorer,
        )

    def _patience(self, n_rows: int, batch_size: int) -> float:
        if self.n_iter_no_change != "auto":
            return self.n_iter_no_change
        if self.target_error:
            return math.inf
        if self.solver == "lbfgs":
            return 10
        # Wait for about 300 steps, in 3 to 30 epochs.
        return int(np.clip(round(300 * batch_size / n_rows), 3, 30))


def automatic_batch_size(n_rows: int) -> int:
    """Small batches suit small data. Large ones are faster, once rows are plenty."""
    return int(np.clip(2 ** round(math.log2(math.sqrt(n_rows) * 1.5)), 16, 512))
