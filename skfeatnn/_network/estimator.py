"""The BackpropClassifier estimator."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.estimator import Estimator
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import ProgressMixin, with_callbacks
from skfeatnn._data.evidence import read_groups
from skfeatnn._data.losses import Floats
from skfeatnn._data.settings import signs_by_position
from skfeatnn._data.table import Table
from skfeatnn._data.target import label_array, read_target, read_weights
from skfeatnn._model.network import Network
from skfeatnn._network.fitting import (
    Examples,
    Fit,
    Start,
    Stream,
    fit_chunk,
    fit_network,
)
from skfeatnn._network.layers import ACTIVATIONS
from skfeatnn._network.learner import count_links
from skfeatnn._network.numeric import read_numbers
from skfeatnn._network.settings import Settings
from skfeatnn._storage.registry import public_estimator


@public_estimator
class BackpropClassifier(ProgressMixin, Classifier, Estimator):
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
        Centre and scale the inputs internally, and clip values that lie far outside
        the range of the others. An array gives what to divide each by, with no
        clipping; the network leans less on an input with a larger divisor.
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

    loss_curve_: list[float]
    validation_loss_curve_: list[float]
    inputs_used_: NDArray[np.bool_]
    n_links_: int
    n_iter_: int
    n_connection_updates_: int
    _network_: Network
    _stream_: Stream | None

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

    @with_callbacks
    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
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
            What each row weighs. See :doc:`input` for how much evidence it is.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one customer's, are held out together.
        X_val, y_val, sample_weight_val : array-like, optional
            Rows for early stopping, used in place of a held-out share of X.

        Returns
        -------
        self
            The fitted estimator.
        """
        settings, rng = self._settings(), checks.make_generator(self.random_state)
        start = self._start() if self.warm_start else None
        examples = self._read(X, y, sample_weight, None, reset=start is None)
        classes = examples.target.classes
        if start is not None and not np.array_equal(classes, self.classes_):
            raise ValueError(
                f"warm_start needs the classes of the last fit, {self.classes_}, but y "
                f"has {classes}."
            )
        self.classes_ = classes
        settings = self._with_signs(settings, X)
        # A network past the limit is refused before any slow work.
        settings.layer_sizes(self.n_features_in_, examples.target)
        validation = self._read_validation(X_val, y_val, sample_weight_val)
        grouped = read_groups(
            groups, read_weights(sample_weight, len(label_array(y))) > 0
        )
        if validation is None and settings.may_hold_out_rows:
            examples = examples.as_cases(grouped)
        n_steps = None if self.prune else self.max_iter
        with self._progress("epoch", n_steps, X, y, sample_weight) as progress:
            progress.attributes_of = _as_attributes
            fit = fit_network(settings, examples, validation, rng, start, progress)
            self._keep(fit, classes)
        if fit.history.failure:
            message = f"Training {fit.history.failure}."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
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
            What each row weighs, against the others in its chunk.

        Returns
        -------
        self
            The fitted estimator.
        """
        settings, start = self._settings(), self._start()
        self._set_stream_classes(classes, is_first=start is None)
        examples = self._read(X, y, sample_weight, self.classes_, reset=start is None)
        settings = self._with_signs(settings, X)
        with self._progress("epoch", 1, X, y, sample_weight) as progress:
            progress.attributes_of = _as_attributes
            fit = fit_chunk(settings, examples, self.random_state, start, progress)
            self._keep(fit, self.classes_)
        return self

    @property
    def coefs_(self) -> list[NDArray[np.float64]]:
        return self._network_.coefs

    @property
    def intercepts_(self) -> list[NDArray[np.float64]]:
        return self._network_.intercepts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _scores(self, X: Any) -> Floats:
        if not hasattr(self, "_network_"):
            check_is_fitted(self)
        return self._network_.apply(read_numbers(self, X, reset=False), self._loss)

    def _settings(self) -> Settings:
        checks.check_option(self, "activation", ACTIVATIONS)
        checks.check_option(self, "loss", ("log_loss", "squared_error"))
        checks.check_option(self, "solver", ("adam", "sgd", "lbfgs"))
        checks.check_option(self, "early_stopping", ("auto", True, False))
        checks.check_option(self, "output_units", ("auto", "per_class"))
        checks.check_flags(self, "prune", "fit_intercept", "warm_start")
        checks.check_integer(self, "batch_size", 1, also=["auto"])
        checks.check_integer(self, "max_iter", 1)
        checks.check_integer(self, "n_iter_no_change", 1, also=["auto", math.inf])
        checks.check_real(self, "alpha", 0, also=["auto"])
        checks.check_real(self, "tol", 0)
        checks.check_real(self, "momentum", 0, 1)
        checks.check_real(self, "learning_rate_init", 0, closed="neither")
        checks.check_real(self, "validation_fraction", 0, 1, closed="neither")
        checks.check_real(self, "target_error", 0, 1, closed="neither", also=[None])
        checks.check_real(self, "init_range", 0, closed="neither", also=[None])
        return Settings(*(getattr(self, name) for name in Settings._fields))

    def _with_signs(self, settings: Settings, X: Any) -> Settings:
        if self.monotonic_cst is None:
            return settings
        signs = signs_by_position(Table(X), self.monotonic_cst, len(self.classes_))
        return settings._replace(monotonic_cst=signs)

    def _start(self) -> Start | None:
        """Return what training goes on from, if there has been any."""
        if not hasattr(self, "_network_"):
            return None
        is_pruned = self.n_links_ < count_links(self._network_.sizes)
        return Start(self._network_, is_pruned, self._stream_)

    def _keep(self, fit: Fit, classes: NDArray[Any]) -> Self:
        """Set the fitted attributes. The curves go on from any that are there."""
        self._network_, self._stream_, history, self.n_links_ = fit
        self.classes_, self.n_features_in_ = classes, len(self.coefs_[0])
        self.loss_curve_ = getattr(self, "loss_curve_", []) + history.losses
        self.validation_loss_curve_ = (
            getattr(self, "validation_loss_curve_", []) + history.validation_losses
        )
        self.n_iter_ = len(self.loss_curve_)
        self.n_connection_updates_ = self.n_iter_ * sum(self._network_.sizes)
        self.inputs_used_ = np.count_nonzero(self.coefs_[0], axis=1) > 0
        return self

    def _read(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, *, reset: bool
    ) -> Examples:
        numbers = read_numbers(self, X, reset=reset)
        weights = read_weights(sample_weight, numbers.shape[0])
        target = read_target(y, weights, classes)
        kept = numbers if weights.all() else numbers[np.flatnonzero(weights)]
        return Examples(kept, target)

    def _read_validation(self, X: Any, y: Any, sample_weight: Any) -> Examples | None:
        if not checks.is_validation_given(X, y, sample_weight):
            return None
        if not self.early_stopping:
            raise ValueError("X_val is for early stopping, but early_stopping=False.")
        return self._read(X, y, sample_weight, self.classes_, reset=False)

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


def _as_attributes(network: Network) -> dict[str, Any]:
    return {"_network_": network}
