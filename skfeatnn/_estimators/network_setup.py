"""Turning BackpropClassifier's parameters into a network and a way to train it."""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.network import inputs, model, training
from skfeatnn._algorithms.network.backprop import IS_LIVE
from skfeatnn._algorithms.network.inputs import Scaling
from skfeatnn._algorithms.network.layers import ACTIVATIONS
from skfeatnn._algorithms.network.model import Network
from skfeatnn._estimators import checks
from skfeatnn._vocabulary.labels import Labels, held_out_rows


def check_parameters(estimator: Any) -> None:
    checks.check_option(estimator, "activation", ACTIVATIONS)
    checks.check_option(estimator, "loss", ("log_loss", "squared_error"))
    checks.check_option(estimator, "solver", ("adam", "sgd", "lbfgs"))
    checks.check_option(estimator, "early_stopping", ("auto", True, False))
    checks.check_option(estimator, "output_units", ("auto", "per_class"))
    checks.check_flags(estimator, "prune", "fit_intercept", "warm_start")
    checks.check_integer(estimator, "batch_size", 1, also=["auto"])
    checks.check_integer(estimator, "max_iter", 1)
    checks.check_integer(estimator, "n_iter_no_change", 1, also=["auto", math.inf])
    checks.check_real(estimator, "alpha", 0, also=["auto"])
    checks.check_real(estimator, "tol", 0)
    checks.check_real(estimator, "momentum", 0, 1)
    checks.check_real(estimator, "learning_rate_init", 0, closed="neither")
    checks.check_real(estimator, "validation_fraction", 0, 1, closed="neither")
    checks.check_real(estimator, "target_error", 0, 1, closed="neither", also=[None])
    checks.check_real(estimator, "init_range", 0, closed="neither", also=[None])


def input_scaling(estimator: Any, summary: NDArray[np.float64]) -> Scaling:
    given, n_inputs = estimator.scale_inputs, estimator.n_features_in_
    if isinstance(given, bool | np.bool_):
        if given:
            return inputs.scaling_from(summary, estimator.fit_intercept)
        return Scaling(np.zeros(n_inputs), np.ones(n_inputs))
    divisors = np.asarray(given)
    if divisors.shape != (n_inputs,) or not np.all(
        np.isfinite(divisors) & (divisors > 0)
    ):
        raise ValueError(
            f"`scale_inputs` must be a bool or {n_inputs} positive numbers, "
            f"not {given!r}."
        )
    offset, factor = inputs.scaling_from(summary, estimator.fit_intercept)
    return Scaling(offset, (factor > 0) / divisors)


def new_network(estimator: Any, rng: np.random.Generator) -> Network:
    given: Any = estimator.hidden_layer_sizes
    hidden = list(given) if np.iterable(given) else [given]
    if not all(isinstance(n, Integral) and int(n) > 0 for n in hidden):
        raise ValueError(
            f"`hidden_layer_sizes` must be positive integers, not {given!r}."
        )
    is_single = len(estimator.classes_) == 2 and estimator.output_units == "auto"
    sizes = [
        estimator.n_features_in_,
        *hidden,
        1 if is_single else len(estimator.classes_),
    ]
    dtype = np.float64 if estimator.solver == "lbfgs" else np.float32
    state = model.initial_state(
        sizes, estimator.fit_intercept, estimator.init_range, dtype, rng
    )
    is_squared = estimator.loss == "squared_error"
    return Network(
        np.array(sizes, dtype=np.intp), estimator.activation, is_squared, state
    )


def load_weights(estimator: Any, network: Network, scaling: Scaling) -> None:
    if [c.shape for c in estimator.coefs_] != [w.shape for w in network.links()]:
        raise ValueError(
            "`hidden_layer_sizes` and `output_units` cannot change while training "
            "goes on from fitted weights."
        )
    network.load_raw_weights(estimator.coefs_, estimator.intercepts_, scaling)
    if estimator.n_links_ < network.n_links:
        for mask, coef in zip(network.links(IS_LIVE), estimator.coefs_, strict=True):
            mask[...] = coef != 0


def stops_early_by_default(estimator: Any) -> bool:
    is_descent = estimator.solver != "lbfgs"
    return (
        estimator.early_stopping == "auto" and is_descent and not estimator.target_error
    )


def rows_to_hold_out(
    estimator: Any, labels: Labels, rng: np.random.Generator
) -> NDArray[np.bool_]:
    counts = np.bincount(labels.y)
    can_spare = counts.sum() >= 200 and counts.sum() - counts.max() >= 10
    is_asked = estimator.early_stopping != "auto" and estimator.early_stopping
    if not (is_asked or (can_spare and stops_early_by_default(estimator))):
        return np.zeros(len(labels.y), dtype=bool)
    return held_out_rows(labels.y, estimator.validation_fraction, rng)


def make_schedule(estimator: Any, n_rows: int) -> training.Schedule:
    batch_size: Any = estimator.batch_size
    if batch_size == "auto":
        batch_size = training.automatic_batch_size(n_rows)
    patience: Any = estimator.n_iter_no_change
    if patience == "auto" and estimator.target_error:
        patience = math.inf
    elif patience == "auto" and estimator.solver == "lbfgs":
        patience = 10
    elif patience == "auto":
        patience = training.automatic_patience(n_rows, batch_size)
    return training.Schedule(
        solver=estimator.solver,
        batch_size=batch_size,
        rate=estimator.learning_rate_init,
        momentum=estimator.momentum,
        alpha=1e-4 if estimator.alpha == "auto" else float(estimator.alpha),
        max_epochs=estimator.max_iter,
        patience=patience,
        tol=estimator.tol,
        target_error=estimator.target_error,
    )
