"""The BackpropClassifier estimator."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.callback import with_callbacks
from sklearn.utils.metaestimators import available_if

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._input.values import Floats
from skfeatnn._network.estimator import Backprop
from skfeatnn._network.settings import Settings
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.labels import label_array, read_target
from skfeatnn._target.target import Target


@public_estimator
class BackpropClassifier(Classifier, Backprop):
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
        Strength of the L2 penalty on the links. As in MLPClassifier, it is set against
        the weighted sum of the losses in one step: a batch, or under "lbfgs" all rows.
        "auto" is 1e-4 at a mean weight of 1, or strong enough to stand in for early
        stopping where ``early_stopping="auto"`` finds too few rows.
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
    monotonic_cst : dict of input to 1 or -1, or array-like of 1, 0 and -1, optional
        The probability of ``classes_[1]`` never falls (1) or never rises (-1) with the
        input, whatever the others are. For two classes only.
    class_weight : dict or "balanced", optional
        Weights for the classes, rescaled to a mean of 1 over the rows.
    scale_inputs : bool or array-like of shape (n_features,), default=True
        Centre and scale the inputs internally, and compress values that lie far outside
        the range of the others. An array gives what to divide each by, with no
        compression; the network relies less on an input with a larger divisor.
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
        monotonic_cst: Any = None,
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
        self.monotonic_cst = monotonic_cst
        self.class_weight = class_weight
        self.scale_inputs = scale_inputs
        self.fit_intercept = fit_intercept
        self.output_units = output_units
        self.init_range = init_range
        self.warm_start = warm_start
        self.random_state = random_state

    @available_if(Backprop._can_stream)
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
            What each row weighs, against the others in its chunk.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._set_stream_classes(classes, is_first=not hasattr(self, "_network_"))
        return self._fit_chunk(
            X, y, sample_weight, partial(read_target, classes=self.classes_)
        )

    def _settings(self) -> Settings:
        checks.check_option(self, "loss", ("log_loss", "squared_error"))
        checks.check_option(self, "output_units", ("auto", "per_class"))
        checks.check_real(self, "target_error", 0, 1, closed="neither", also=[None])
        return super()._settings()._replace(is_squared=self.loss == "squared_error")

    def _read_target(self, y: Any, weights: Floats, goes_on: bool) -> Target:
        target = read_target(y, weights)
        if goes_on and not np.array_equal(target.classes, self.classes_):
            raise ValueError(
                f"warm_start needs the classes of the last fit, {self.classes_}, but y "
                f"has {target.classes}."
            )
        return target

    def _keep_target(self, target: Target) -> None:
        self.classes_ = target.classes

    def _set_stream_classes(self, classes: Any, is_first: bool) -> None:
        if classes is None and is_first:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if classes is None:
            return
        listed = read_target(classes, np.ones(len(label_array(classes)))).classes
        if not is_first and not np.array_equal(listed, self.classes_):
            raise ValueError(
                f"`classes` is {listed}, but earlier calls had {self.classes_}."
            )
        self.classes_ = listed
