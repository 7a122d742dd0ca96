"""The BackpropRegressor estimator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.callback import with_callbacks
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.regressor import Regressor
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._input.values import Floats
from skfeatnn._network.batches import Batches
from skfeatnn._network.estimator import Backprop
from skfeatnn._network.settings import Settings
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.quantity import following, read_quantity
from skfeatnn._target.scale import Scale
from skfeatnn._target.target import Target


@public_estimator
class BackpropRegressor(Regressor, Backprop):
    """A feed-forward network for one number or several, on compiled kernels.

    Neither inputs nor targets need scaling. Each output is standardised internally, so
    all count alike, and `tol` and the curves are relative to the target's variance.

    Parameters
    ----------
    loss, power, quantile
        As in :class:`ScorecardRegressor`.
    hidden_layer_sizes, activation, solver, alpha, batch_size, learning_rate_init
        As in :class:`BackpropClassifier`.
    momentum, max_iter, tol, n_iter_no_change, early_stopping, validation_fraction
        As in :class:`BackpropClassifier`.
    prune, monotonic_cst, scale_inputs, fit_intercept, init_range, warm_start
        As in :class:`BackpropClassifier`.
    random_state, learning_rate, power_t, shuffle, verbose, nesterovs_momentum
        As in :class:`BackpropClassifier`.
    beta_1, beta_2, epsilon, max_fun
        As in :class:`BackpropClassifier`.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        Each layer's weights and biases, from the raw inputs to the link of the raw y.
    n_links_, inputs_used_, n_iter_, loss_curve_, validation_loss_curve_
        As in :class:`BackpropClassifier`.
    t_, n_layers_, n_outputs_, loss_, best_loss_, feature_importances_
        As in :class:`BackpropClassifier`.
    validation_scores_, best_validation_score_
        As in :class:`BackpropClassifier`, with R² for the accuracy.
    out_activation_ : str
        The last layer's function: "identity", "exp" or "logistic".
    n_features_in_ : int
        Number of inputs.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from skfeatnn import BackpropRegressor
    >>> X, y = make_friedman1(2000, random_state=0)
    >>> BackpropRegressor(random_state=0).fit(X, 1e6 * y).score(X, 1e6 * y) > 0.98
    True
    """

    _scale_: Scale

    def __init__(
        self,
        loss: str = "squared_error",
        hidden_layer_sizes: int | Sequence[int] = (64,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float | str = "auto",
        batch_size: int | str = "auto",
        learning_rate_init: float = 0.003,
        momentum: float = 0.9,
        max_iter: int = 1000,
        tol: float = 1e-4,
        n_iter_no_change: int | str = "auto",
        early_stopping: bool | str = "auto",
        validation_fraction: float = 0.15,
        prune: bool = False,
        monotonic_cst: Any = None,
        scale_inputs: Any = True,
        fit_intercept: bool = True,
        init_range: float | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        learning_rate: str = "constant",
        power_t: float = 0.5,
        shuffle: bool = True,
        verbose: bool | int = False,
        nesterovs_momentum: bool = True,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_fun: int = 15000,
        power: float = 1.5,
        quantile: float = 0.5,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.loss = loss
        self.power = power
        self.quantile = quantile
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.prune = prune
        self.monotonic_cst = monotonic_cst
        self.scale_inputs = scale_inputs
        self.fit_intercept = fit_intercept
        self.init_range = init_range
        self.warm_start = warm_start
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.power_t = power_t
        self.shuffle = shuffle
        self.verbose = verbose
        self.nesterovs_momentum = nesterovs_momentum
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.max_fun = max_fun

    @available_if(Backprop._can_stream)
    @with_callbacks
    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one epoch on a chunk of rows, holding none out.

        The scales of X and y are running estimates over all chunks so far.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs, against the others in its chunk.

        Returns
        -------
        self
            The fitted estimator.
        """
        read = partial(self._read_target, goes_on=hasattr(self, "_network_"))
        return self._fit_chunk(X, y, sample_weight, read)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @property
    def _loss(self) -> Deviance:
        return self._scale_.raw_loss

    @property
    def _to_raw(self) -> tuple[Any, Any]:
        return self._scale_.to_raw

    @property
    def out_activation_(self) -> str:
        return self._loss.link.activation

    def _onnx_outputs(self, graph: Graph, columns: Columns) -> None:
        graph.output(
            "prediction",
            self._onnx_predictions(graph, columns),
            float,
            ["n", self.n_outputs_],
        )

    def _score_held_out(self, scores: Floats, rows: Batches) -> float:
        # R² is the same on the standardised scale.
        errors = rows.weights @ (self._scale_.loss.inverse_link(scores) - rows.y) ** 2
        spread = rows.weights @ (rows.y - rows.weights @ rows.y / rows.n_rows) ** 2
        return float(
            np.mean(1 - errors / np.where(spread > 0, spread, errors + 1e-300))
        )

    def _settings(self) -> Settings:
        return super()._settings()._replace(balances_total=True)

    def _read_target(self, y: Any, weights: Floats, goes_on: bool) -> Target:
        target = read_quantity(y, weights, self._checked_loss(), allows_several=True)
        if goes_on and self._checked_loss() != replace(self._loss, n_scores=1):
            raise ValueError("`loss` cannot change while training goes on.")
        return following(self._scale_, target) if goes_on else target

    def _keep_target(self, target: Target) -> None:
        assert target.scale is not None
        self._scale_ = target.scale
