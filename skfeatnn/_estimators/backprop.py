"""The BackpropClassifier estimator."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skfeatnn._algorithms.jit import single_threaded_blas
from skfeatnn._algorithms.network import inputs, model, training
from skfeatnn._algorithms.network.backprop import IS_LIVE
from skfeatnn._algorithms.network.inputs import Rows, Scaling
from skfeatnn._algorithms.network.model import Network
from skfeatnn._algorithms.network.pruning import train_and_prune
from skfeatnn._estimators import checks
from skfeatnn._estimators import network_setup as setup
from skfeatnn._estimators.base import all_or_nothing
from skfeatnn._estimators.numeric import read_numbers
from skfeatnn._estimators.progress import ProgressMixin, with_callbacks
from skfeatnn._vocabulary.labels import (
    Labels,
    apply_class_weight,
    class_factors,
    label_array,
    read_labels,
    read_weights,
)


class BackpropClassifier(ProgressMixin, ClassifierMixin, BaseEstimator):
    """A feed-forward network trained by back-propagation, on compiled kernels.

    It takes numbers, dense or sparse, on any scale. For text, dates or gaps, put a
    :class:`ThermometerEncoder` in front, or use :class:`FeatNNClassifier`.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(64,)
        Units in each hidden layer. An empty sequence gives a linear model.
    activation : {"relu", "tanh", "logistic"}, default="relu"
        The hidden units' function.
    loss : {"log_loss", "squared_error"}, default="log_loss"
        Squared error is half the sum over logistic output units.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        "sgd" is plain descent with momentum. "lbfgs" uses all rows in each step.
    alpha : float or "auto", default="auto"
        Strength of the L2 penalty on the links, on MLPClassifier's scale. "auto" is
        1e-4, or strong enough to stand in for early stopping where
        ``early_stopping="auto"`` finds too few rows.
    batch_size : int or "auto", default="auto"
        Rows in a step; 1 is online descent. "auto" grows from 16 to 512 with the rows.
    learning_rate_init : float, default=0.003
        The step size, which stays constant. "lbfgs" ignores it.
    momentum : float, default=0.9
        Share of the last step that "sgd" repeats.
    max_iter : int, default=1000
        Most epochs, or L-BFGS iterations.
    tol : float, default=1e-4
        The least fall in the loss that counts as progress.
    n_iter_no_change : int or "auto", default="auto"
        Epochs without progress that end training. "auto" allows 3 to 30, more on
        small data, and never stops a run that has a `target_error`.
    early_stopping : bool or "auto", default="auto"
        Hold out rows, watch their loss, and end on the running average of the
        weights that did best there. "auto" does so from 200 rows with 10 outside the
        largest class, except under "lbfgs" or `target_error`. It also uses `X_val`.
    validation_fraction : float, default=0.15
        Share of the rows to hold out, stratified.
    target_error : float, optional
        Stop once every output on every training row is this close to its target.
    prune : bool, default=False
        Train with an L1 penalty, then cut weak links and dead units and retrain,
        for as long as the validation loss holds. Cut links are 0 in `coefs_`.
    class_weight : dict or "balanced", optional
        Weights for the classes, rescaled to a mean of 1 over the rows.
    scale_inputs : bool or array-like of shape (n_features,), default=True
        Centre and scale the inputs internally. An array gives what to divide each by;
        the network leans less on an input with a larger divisor.
    fit_intercept : bool, default=True
        Whether units have biases.
    output_units : {"auto", "per_class"}, default="auto"
        "auto" gives two classes a single output.
    init_range : float, optional
        Draw the first weights from [-init_range, init_range], not Glorot's range.
    warm_start : bool, default=False
        Let `fit` go on from the current weights.
    random_state : int, RandomState or Generator, optional
        Seeds the first weights, the held-out rows and the order of rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    coefs_ : list of ndarray of shape (n_inputs, n_outputs)
        Each layer's weights. The first layer's apply to the raw inputs.
    intercepts_ : list of ndarray of shape (n_outputs,)
        Each layer's biases.
    n_links_ : int
        Links between units, without biases or pruned links.
    inputs_used_ : ndarray of bool of shape (n_features,)
        The inputs that have a link with any weight.
    n_iter_ : int
        Epochs run, over all calls that trained these weights.
    n_connection_updates_ : int
        Epochs times units, inputs included: Ragavan and Piramuthu's measure of work.
    loss_curve_ : list of float
        The mean training loss in each epoch. Only "lbfgs" includes the penalty.
    validation_loss_curve_ : list of float
        The loss on held-out rows after each epoch, or empty if there were none.
    n_features_in_ : int
        Number of inputs.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import BackpropClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y1", return_X_y=True)
    >>> network = BackpropClassifier(hidden_layer_sizes=16, random_state=0).fit(X, y)
    >>> network.score(X, y), network.n_links_
    (1.0, 160)
    """

    classes_: NDArray[Any]
    coefs_: list[NDArray[np.float64]]
    intercepts_: list[NDArray[np.float64]]
    loss_curve_: list[float]
    validation_loss_curve_: list[float]
    inputs_used_: NDArray[np.bool_]
    n_links_: int
    n_iter_: int
    _units_: tuple[str, str]

    def __init__(
        self,
        *,
        hidden_layer_sizes: int | Sequence[int] = (64,),
        activation: str = "relu",
        loss: str = "log_loss",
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
        target_error: float | None = None,
        prune: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        scale_inputs: Any = True,
        fit_intercept: bool = True,
        output_units: str = "auto",
        init_range: float | None = None,
        warm_start: bool = False,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.loss = loss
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
        self.target_error = target_error
        self.prune = prune
        self.class_weight = class_weight
        self.scale_inputs = scale_inputs
        self.fit_intercept = fit_intercept
        self.output_units = output_units
        self.init_range = init_range
        self.warm_start = warm_start
        self.random_state = random_state

    @with_callbacks
    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts.
        X_val, y_val, sample_weight_val : array-like, optional
            Rows for early stopping, used in place of a held-out share of X.

        Returns
        -------
        self
            The fitted estimator.
        """
        setup.check_parameters(self)
        rng = checks.make_generator(self.random_state)
        is_warm = self.warm_start and hasattr(self, "coefs_")
        numbers, labels = self._read(X, y, sample_weight, None, reset=not is_warm)
        if is_warm and not np.array_equal(labels.classes, self.classes_):
            raise ValueError(
                f"warm_start needs the classes of the last fit, {self.classes_}, but y "
                f"has {labels.classes}."
            )
        self.classes_ = labels.classes
        weighted = apply_class_weight(labels, self.class_weight)
        scaling = setup.input_scaling(self, inputs.summarise(numbers, weighted.weights))
        network = setup.new_network(self, rng)
        if is_warm:
            setup.load_weights(self, network, scaling)
        elif self.fit_intercept and self.init_range is None:
            network.start_at_class_shares(weighted.class_totals)

        dtype = network.state.dtype
        kept, held_out = None, None
        if X_val is not None or y_val is not None or sample_weight_val is not None:
            given = self._read_validation(X_val, y_val, sample_weight_val, labels)
            held_out = Rows(*given, scaling, dtype)
        elif (is_held := setup.rows_to_hold_out(self, weighted, rng)).any():
            kept = np.flatnonzero(~is_held)
            held = np.flatnonzero(is_held)
            held_out = Rows(numbers, *weighted[1:], scaling, dtype, held)
        rows = Rows(numbers, *weighted[1:], scaling, dtype, kept)

        self.__dict__.pop("_stream_", None)
        schedule = setup.make_schedule(self, rows.n_rows)
        lacks_rows = held_out is None and setup.stops_early_by_default(self)
        if lacks_rows and self.alpha == "auto" and self.loss == "log_loss":
            schedule = training.with_small_data_penalty(schedule, rows)
        if not self._train(network, scaling, rows, held_out, schedule, rng, (X, y)):
            warnings.warn(
                f"Training reached max_iter={self.max_iter} while still improving.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return self

    def _can_stream(self) -> bool:
        if self.solver == "lbfgs" or self.prune:
            raise AttributeError("partial_fit needs 'adam' or 'sgd', and prune=False.")
        return True

    @available_if(_can_stream)
    @with_callbacks
    @all_or_nothing
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Train for one epoch on a chunk of rows, holding none out.

        The inputs' scale is a running estimate over all chunks so far.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,)
            Class labels.
        classes : array-like of shape (n_classes,), optional
            Every label that any chunk will hold. The first call needs it.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        setup.check_parameters(self)
        is_first = not hasattr(self, "coefs_")
        self._set_stream_classes(classes, is_first)
        numbers, labels = self._read(X, y, sample_weight, self.classes_, reset=is_first)
        stream: dict[str, Any] = getattr(self, "_stream_", {})
        rng = checks.make_generator(stream.get("seed", self.random_state))
        summary = inputs.summarise(numbers, labels.weights, stream.get("summary"))
        scaling = setup.input_scaling(self, summary)
        network = setup.new_network(self, rng)
        if not is_first:
            setup.load_weights(self, network, scaling)
        elif self.fit_intercept and self.init_range is None:
            network.start_at_class_shares(labels.class_totals + 1)
        if stream:
            network.state[...], network.n_steps = stream["state"], stream["n_steps"]

        # A chunk's own class shares must not rescale the class weights.
        totals = stream.get("class_totals", 0) + labels.class_totals
        weights = labels.weights * self._class_factors(totals)[labels.y]
        rows = Rows(numbers, labels.y, weights, scaling, network.state.dtype)
        rows.weights *= rows.total_weight / labels.weights.sum()
        schedule = replace(setup.make_schedule(self, rows.n_rows), max_epochs=1)
        self._train(network, scaling, rows, None, schedule, rng, (X, y))
        self._stream_ = {
            "state": network.state,
            "n_steps": network.n_steps,
            "summary": summary,
            "class_totals": totals,
            "seed": int(rng.integers(2**31)),
        }
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        X = read_numbers(self, X, reset=False)
        activation, loss = self._units_
        logits = np.empty((X.shape[0], len(self.intercepts_[-1])))
        n_rows = max(1, 2**21 // max(max(coef.shape) for coef in self.coefs_))
        with single_threaded_blas(), np.errstate(all="ignore"):
            for start in range(0, len(logits), n_rows):
                rows = slice(start, start + n_rows)
                logits[rows] = model.layer_outputs(
                    X[rows], self.coefs_, self.intercepts_, activation
                )[-1]
        if not np.isfinite(logits).all():
            raise ValueError("X holds values so large that the network overflows.")
        return model.probabilities(logits, loss == "squared_error")

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, *, reset: bool
    ) -> tuple[Any, Labels]:
        if y is None:
            raise ValueError(
                "This fit requires y to be passed, but the target y is None."
            )
        numbers = read_numbers(self, X, reset=reset)
        weights = read_weights(sample_weight, numbers.shape[0])
        labels = read_labels(y, weights, classes)
        return numbers if weights.all() else numbers[np.flatnonzero(weights)], labels

    def _read_validation(
        self, X: Any, y: Any, sample_weight: Any, training_labels: Labels
    ) -> tuple[Any, NDArray[np.intp], NDArray[np.float64]]:
        if X is None or y is None:
            raise ValueError("X_val and y_val must be passed together.")
        if not self.early_stopping:
            raise ValueError("X_val is for early stopping, but early_stopping=False.")
        numbers, labels = self._read(X, y, sample_weight, self.classes_, reset=False)
        factors = self._class_factors(training_labels.class_totals)
        return numbers, labels.y, labels.weights * factors[labels.y]

    def _class_factors(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        return class_factors(self.classes_, totals, self.class_weight)

    def _set_stream_classes(self, classes: Any, is_first: bool) -> None:
        if classes is None and is_first:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if classes is None:
            return
        listed = read_labels(classes, np.ones(len(label_array(classes)))).classes
        if not is_first and not np.array_equal(listed, self.classes_):
            raise ValueError(
                f"`classes` is {listed}, but earlier calls had {self.classes_}."
            )
        self.classes_ = listed

    def _train(
        self,
        network: Network,
        scaling: Scaling,
        rows: Rows,
        held_out: Rows | None,
        schedule: training.Schedule,
        rng: np.random.Generator,
        user_data: tuple[Any, Any],
    ) -> bool:
        """Train, set the fitted attributes, and say whether training converged."""

        def weights() -> dict[str, Any]:
            coefs, intercepts = network.raw_weights(scaling)
            units = (self.activation, self.loss)
            return {"coefs_": coefs, "intercepts_": intercepts, "_units_": units}

        train = train_and_prune if self.prune else training.train
        max_steps = None if self.prune else schedule.max_epochs
        with (
            self._progress("epoch", max_steps, *user_data) as progress,
            single_threaded_blas(),
        ):
            history = train(
                network, rows, held_out, schedule, rng, lambda: progress.step(weights)
            )
            self.__dict__.update(weights())
        self.loss_curve_ = getattr(self, "loss_curve_", []) + history.losses
        self.validation_loss_curve_ = (
            getattr(self, "validation_loss_curve_", []) + history.validation_losses
        )
        self.n_iter_ = len(self.loss_curve_)
        self.n_connection_updates_ = self.n_iter_ * int(network.sizes.sum())
        self.n_links_ = int(np.count_nonzero(network.state[IS_LIVE, : network.n_links]))
        self.inputs_used_ = np.count_nonzero(self.coefs_[0], axis=1) > 0
        return history.has_converged
