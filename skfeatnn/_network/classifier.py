"""The BackpropClassifier estimator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.callback import with_callbacks
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import is_multilabel

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._export.onnx_model import class_outputs
from skfeatnn._input.values import Floats
from skfeatnn._network.batches import Batches
from skfeatnn._network.estimator import Backprop
from skfeatnn._network.settings import Settings
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.labels import label_array, read_target
from skfeatnn._target.quantity import read_quantity
from skfeatnn._target.scale import Scale
from skfeatnn._target.target import Target


@public_estimator
class BackpropClassifier(Classifier, Backprop):
    """A feed-forward network trained by back-propagation, on compiled kernels.

    It takes numbers, dense or sparse, on any scale. For text, dates or gaps, put a
    :class:`ThermometerEncoder` in front, or use :class:`FeatNNClassifier`. The target
    is one label a row, or a matrix of 0 and 1 with a column for each label.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(64,)
        Units in each hidden layer. An empty sequence gives a linear model.
    activation : {"relu", "tanh", "logistic", "identity"}, default="relu"
        The hidden units' function.
    loss : {"log_loss", "squared_error"}, default="log_loss"
        Squared error is half the sum over logistic output units.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        "sgd" is descent with momentum. "lbfgs" uses all rows in each step.
    alpha : float or "auto", default="auto"
        Strength of the L2 penalty on the links. As in MLPClassifier, it is set against
        the weighted sum of the losses in one step: a batch, or under "lbfgs" all rows.
        "auto" is 1e-4 at a mean weight of 1, or strong enough to stand in for early
        stopping where ``early_stopping="auto"`` finds too few rows.
    batch_size : int or "auto", default="auto"
        Rows in a step; 1 is online descent. "auto" grows from 16 to 512 with the rows.
    learning_rate_init : float, default=0.003
        The first step size. "lbfgs" ignores it.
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
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        How the step size of "sgd" changes. "invscaling" divides the first by ``(t_ + 1)
        ** power_t``. "adaptive" divides it by 5 whenever progress stalls, down to 1e-6.
    power_t : float, default=0.5
        The power under "invscaling".
    shuffle : bool, default=True
        Visit the rows in a new order in each epoch.
    verbose : bool, default=False
        Print each epoch's loss and validation score.
    nesterovs_momentum : bool, default=True
        Whether the momentum of "sgd" is Nesterov's.
    beta_1, beta_2 : float, default=0.9 and 0.999
        How slowly "adam" forgets the gradient's first and second moments.
    epsilon : float, default=1e-8
        What "adam" adds to the root of the second moment.
    max_fun : int, default=15000
        Most evaluations of the loss under "lbfgs".

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, or for a multilabel y the numbers of its columns.
    coefs_ : list of ndarray of shape (n_inputs, n_outputs)
        Each layer's weights. The first layer's apply to the raw inputs.
    intercepts_ : list of ndarray of shape (n_outputs,)
        Each layer's biases.
    n_links_ : int
        Links between units, without biases or pruned links.
    inputs_used_ : ndarray of bool of shape (n_features,)
        The inputs that have a link with any weight.
    n_iter_ : int
        Epochs run in the last `fit`, or in all the calls of a stream.
    t_ : int
        Rows visited, over all calls that trained these weights.
    n_layers_, n_outputs_ : int
        Layers, with the inputs', and units in the last.
    out_activation_ : str
        The last layer's function: "logistic" or "softmax".
    feature_importances_ : ndarray of shape (n_features,)
        Each input's share of how far the scores move when it is drawn anew.
    n_connection_updates_ : int
        All epochs times units, with the inputs: Ragavan and Piramuthu's measure.
    loss_curve_ : list of float
        The mean training loss in each epoch. Only "lbfgs" includes the penalty.
    validation_loss_curve_ : list of float
        The loss on held-out rows after each epoch, or empty if there were none.
    loss_, best_loss_ : float
        The last training loss, and the lowest, which is None if rows were held out.
    validation_scores_ : list of float or None
        The accuracy on held-out rows after each epoch.
    best_validation_score_ : float or None
        The highest of those. The weights that are kept had the lowest loss.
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

    _is_multilabel_: bool

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (64,),
        activation: str = "relu",
        *,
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
        learning_rate: str = "constant",
        power_t: float = 0.5,
        shuffle: bool = True,
        verbose: bool | int = False,
        nesterovs_momentum: bool = True,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        max_fun: int = 15000,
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
            Class labels, or a matrix of 0 and 1 with a column for each label.
        classes : array-like of shape (n_classes,), optional
            Every label that any chunk will hold. The first call needs it.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs, against the others in its chunk.

        Returns
        -------
        self
            The fitted estimator.
        """
        goes_on = hasattr(self, "_network_")
        if is_multilabel(y):
            return self._fit_chunk(
                X, y, sample_weight, partial(self._read_target, goes_on=goes_on)
            )
        if goes_on and self._is_multilabel_:
            raise ValueError("y has one label a row, but earlier calls had several.")
        self._set_stream_classes(classes, is_first=not goes_on)
        return self._fit_chunk(
            X, y, sample_weight, partial(read_target, classes=self.classes_)
        )

    def _settings(self) -> Settings:
        checks.check_option(self, "loss", ("log_loss", "squared_error"))
        checks.check_option(self, "output_units", ("auto", "per_class"))
        checks.check_real(self, "target_error", 0, 1, closed="neither", also=[None])
        return super()._settings()._replace(is_squared=self.loss == "squared_error")

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class, or each label whose chance is over a half.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_labels)
            Labels, or 0 and 1.
        """
        if getattr(self, "_is_multilabel_", False):
            return (self._scores(X) > 0).astype(int)
        return super().predict(X)

    def _scores(self, X: Any) -> Floats:
        scores = super()._scores(X)
        # A label's chance has no complement beside it, so it must not round to 1.
        return scores.clip(max=30) if self._is_multilabel_ else scores

    def _log_probabilities(self, scores: Floats) -> Floats:
        if self._is_multilabel_:
            return np.log(expit(scores.clip(-700)))
        return super()._log_probabilities(scores)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def out_activation_(self) -> str:
        is_exclusive = self.n_outputs_ > 1 and not self._is_multilabel_
        return (
            "softmax" if is_exclusive and not self._network_.is_squared else "logistic"
        )

    @property
    def _loss(self) -> Any:
        if self._is_multilabel_:
            return Deviance("log_loss", len(self.classes_))
        return super()._loss

    def _onnx_outputs(self, graph: Graph, columns: Columns) -> None:
        probabilities = self._onnx_predictions(graph, columns)
        if not self._is_multilabel_:
            class_outputs(graph, probabilities, self.classes_)
            return
        shape = ["n", len(self.classes_)]
        labels = graph.add("Greater", probabilities, 0.5)
        graph.output("label", graph.cast(labels, np.int64), np.int64, shape)
        graph.output("probabilities", probabilities, float, shape)

    def _score_held_out(self, scores: Floats, rows: Batches) -> float:
        if self._is_multilabel_:
            is_right = ((scores > 0) == rows.y).all(axis=1)
        else:
            is_right = (
                scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(1)
            ) == rows.y[:, 0]
        return float(rows.weights @ is_right / rows.n_rows)

    def _read_target(self, y: Any, weights: Floats, goes_on: bool) -> Target:
        target = (
            self._read_indicators(y, weights)
            if is_multilabel(y)
            else read_target(y, weights)
        )
        classes = _classes_of(target)
        if goes_on and not (
            np.array_equal(classes, self.classes_)
            and target.has_classes != self._is_multilabel_
        ):
            raise ValueError(
                "warm_start can only be used where `y` has the same classes as in the "
                f"previous call to fit. Previously got {self.classes_}, `y` has "
                f"{classes}. Give the classes of the last fit."
            )
        return target

    def _read_indicators(self, y: Any, weights: Floats) -> Target:
        """Read each label as a share of 0 or 1, whose scores are plain log-odds."""
        for name in ("class_weight", "monotonic_cst", "target_error"):
            if getattr(self, name) is not None:
                raise ValueError(f"`{name}` is for one label a row, but y has several.")
        if self.loss != "log_loss":
            raise ValueError("A y with several labels a row needs loss='log_loss'.")
        target = read_quantity(y, weights, Deviance("log_loss", 1), allows_several=True)
        half = np.full(target.y.shape[1], 0.5)
        return replace(target, scale=Scale("log_loss", half, half, target.n_rows))

    def _keep_target(self, target: Target) -> None:
        self.classes_ = _classes_of(target)
        self._is_multilabel_ = not target.has_classes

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


def _classes_of(target: Target) -> NDArray[Any]:
    return target.classes if target.has_classes else np.arange(target.y.shape[1])
