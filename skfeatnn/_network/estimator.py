"""What the classifying and the regressing network share."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.estimator import Estimator
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import tracked
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._features.monotone import read_signs, warn_of_erased
from skfeatnn._input.caller import warn
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.network import Network
from skfeatnn._network.batches import Batches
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
from skfeatnn._network.sensitivity import sensitivities
from skfeatnn._network.settings import Settings
from skfeatnn._target.groups import read_groups
from skfeatnn._target.losses import Loss
from skfeatnn._target.quantity import read_like
from skfeatnn._target.target import Target
from skfeatnn._target.weights import read_weights

Reader = Callable[[Any, Floats], Target]


class Backprop(CallbackSupportMixin, Estimator):
    """Fits and keeps a network. A subclass reads its own kind of target."""

    if TYPE_CHECKING:
        early_stopping: bool | str
        max_iter: int
        monotonic_cst: Any
        prune: bool
        random_state: Any
        solver: str
        warm_start: bool

        @property
        def _loss(self) -> Loss: ...

        def _read_target(self, y: Any, weights: Floats, goes_on: bool) -> Target: ...

        def _keep_target(self, target: Target) -> None: ...
        def _score_held_out(self, scores: Floats, rows: Batches) -> float: ...

    loss_curve_: list[float]
    validation_loss_curve_: list[float]
    inputs_used_: NDArray[np.bool_]
    n_links_: int
    validation_scores_: list[float] | None
    n_iter_: int
    t_: int
    n_connection_updates_: int
    _network_: Network
    _stream_: Stream | None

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
            Class labels, or for a regressor numbers, which may have several columns.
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
        goes_on = self.warm_start and hasattr(self, "_network_")
        read = partial(self._read_target, goes_on=goes_on)
        examples = self._read(X, y, sample_weight, read, reset=not goes_on)
        settings = self._with_signs(settings, X, examples.target)
        # A network past the limit is refused before any slow work.
        settings.layer_sizes(self.n_features_in_, examples.target)
        validation = self._read_validation(
            X_val, y_val, sample_weight_val, examples.target
        )
        grouped = read_groups(
            groups,
            read_weights(
                sample_weight, (y if sparse.issparse(y) else np.asarray(y)).shape[0]
            )
            > 0,
        )
        if validation is None and settings.may_hold_out_rows:
            scale = examples.target.scale
            examples = examples.as_cases(grouped, not settings.shuffle)
            if is_classifier(self):
                # Several labels stay on the scale of plain log-odds.
                examples = Examples(examples.X, replace(examples.target, scale=scale))
        start = self._start(examples.target) if goes_on else None
        n_steps = None if self.prune else self.max_iter
        with tracked(self, "epoch", n_steps, X, y, sample_weight) as progress:
            self._keep_target(examples.target)
            progress.attributes_of = _as_attributes
            fit = fit_network(settings, examples, validation, rng, start, progress)
            self._keep(fit, examples.target)
        if signs := settings.monotonic_cst:
            names, values = Table(X).names, Values.of_matrix(examples.X)
            factor, shift = self._to_raw
            scores = fit.network.apply(examples.X, self._loss) * factor + shift
            signed = {names[p]: (sign, values[p]) for p, sign in signs.items()}
            warn_of_erased(signed, examples.target, scores)
        if fit.history.failure:
            warn(fit.history.failure, ConvergenceWarning)
        return self

    def _can_stream(self) -> bool:
        if self.solver == "lbfgs" or self.prune:
            raise AttributeError("partial_fit needs 'adam' or 'sgd', and prune=False.")
        return True

    def _fit_chunk(self, X: Any, y: Any, sample_weight: Any, read: Reader) -> Self:
        settings, goes_on = self._settings(), hasattr(self, "_network_")
        if settings.is_asked_to_hold_out:
            raise ValueError(
                "partial_fit does not support early_stopping=True, as it holds no rows "
                "out. Set it to 'auto' or False."
            )
        examples = self._read(X, y, sample_weight, read, reset=not goes_on)
        start = self._start(examples.target) if goes_on else None
        settings = self._with_signs(settings, X, examples.target)
        with tracked(self, "epoch", 1, X, y, sample_weight) as progress:
            self._keep_target(examples.target)
            progress.attributes_of = _as_attributes
            fit = fit_chunk(settings, examples, self.random_state, start, progress)
            self._keep(fit, examples.target)
            self.n_iter_ = len(self.loss_curve_)
        return self

    @property
    def _to_raw(self) -> tuple[Any, Any]:
        return 1.0, 0.0

    @property
    def coefs_(self) -> list[NDArray[np.float64]]:
        return self._network_.rescaled(*self._to_raw).coefs

    @property
    def intercepts_(self) -> list[NDArray[np.float64]]:
        return self._network_.rescaled(*self._to_raw).intercepts

    @property
    def n_layers_(self) -> int:
        return len(self._network_.sizes)

    @property
    def n_outputs_(self) -> int:
        return self._network_.sizes[-1]

    @property
    def loss_(self) -> float:
        return self.loss_curve_[-1]

    @property
    def best_loss_(self) -> float | None:
        return None if self.validation_loss_curve_ else min(self.loss_curve_)

    @property
    def best_validation_score_(self) -> float | None:
        return max(self.validation_scores_ or [], default=None)

    @property
    def feature_importances_(self) -> Floats:
        if self._stream_ is None:
            raise AttributeError(
                "This network has not kept its inputs' spread. Fit it again."
            )
        return sensitivities(self._network_, self._stream_.summary, self._loss)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _scores(self, X: Any) -> Floats:
        if not hasattr(self, "_network_"):
            check_is_fitted(self)
        factor, shift = self._to_raw
        return (
            self._network_.apply(read_numbers(self, X, reset=False), self._loss)
            * factor
            + shift
        )

    def _onnx_predictions(self, graph: Graph, columns: Columns) -> str:
        if any(map(columns.is_text, range(len(columns)))):
            raise ValueError(
                "A network takes numbers, but the step before it gives text."
            )
        inputs, (factor, shift) = columns.matrix(), self._to_raw
        inputs = graph.checked(
            inputs, graph.add("Less", graph.add("Abs", inputs), np.inf)
        )
        scores = self._network_.onnx_scores(graph.add, inputs, self._loss)
        scores = graph.add("Add", graph.add("Mul", scores, factor), shift)
        return self._loss.onnx_inverse_link(graph.add, scores)

    def _settings(self) -> Settings:
        checks.check_option(self, "activation", ACTIVATIONS)
        checks.check_option(self, "solver", ("adam", "sgd", "lbfgs"))
        checks.check_option(self, "early_stopping", ("auto", True, False))
        checks.check_flags(
            self,
            "prune",
            "fit_intercept",
            "warm_start",
            "shuffle",
            "nesterovs_momentum",
        )
        checks.check_option(
            self, "learning_rate", ("constant", "invscaling", "adaptive")
        )
        checks.check_integer(self, "verbose", 0, also=[True, False])
        checks.check_integer(self, "max_fun", 1)
        checks.check_real(self, "power_t", 0)
        checks.check_real(self, "beta_1", 0, 1)
        checks.check_real(self, "beta_2", 0, 1)
        checks.check_real(self, "epsilon", 0, closed="neither")
        checks.check_integer(self, "batch_size", 1, also=["auto"])
        checks.check_integer(self, "max_iter", 1)
        checks.check_integer(self, "n_iter_no_change", 1, also=["auto", math.inf])
        checks.check_real(self, "alpha", 0, also=["auto"])
        checks.check_real(self, "tol", 0)
        checks.check_real(self, "momentum", 0, 1, closed="both")
        checks.check_real(self, "learning_rate_init", 0, closed="neither")
        checks.check_real(self, "validation_fraction", 0, 1, closed="neither")
        checks.check_real(self, "init_range", 0, closed="neither", also=[None])
        return Settings(
            **{n: v for n, v in vars(self).items() if n in Settings._fields},
            scorer=self._score_held_out,
        )

    def _with_signs(self, settings: Settings, X: Any, target: Target) -> Settings:
        if self.monotonic_cst is None:
            return settings
        signs = read_signs(Table(X), target, self.monotonic_cst)
        return settings._replace(monotonic_cst=signs)

    def _start(self, target: Target) -> Start:
        """Return the fitted network, on the scale of the next target."""
        (factor, shift), (new_factor, new_shift) = self._to_raw, target.to_raw
        network = self._network_.rescaled(
            factor / new_factor, (shift - new_shift) / new_factor
        )
        return Start(network, self.n_links_ < count_links(network.sizes), self._stream_)

    def _keep(self, fit: Fit, target: Target) -> Self:
        """Set the fitted attributes. The curves go on from any that are there."""
        self._keep_target(target)
        self._network_, self._stream_, history, self.n_links_ = fit
        self.n_features_in_ = len(self.coefs_[0])
        self.loss_curve_ = getattr(self, "loss_curve_", []) + history.losses
        self.validation_loss_curve_ = (
            getattr(self, "validation_loss_curve_", []) + history.validation_losses
        )
        earlier = getattr(self, "validation_scores_", None) or []
        self.validation_scores_ = earlier + history.validation_scores or None
        self.n_iter_, self.t_ = len(history.losses), history.pace.n_rows_seen
        self.n_connection_updates_ = len(self.loss_curve_) * sum(self._network_.sizes)
        self.inputs_used_ = np.count_nonzero(self.coefs_[0], axis=1) > 0
        return self

    def _read(
        self, X: Any, y: Any, sample_weight: Any, read: Reader, *, reset: bool
    ) -> Examples:
        numbers = read_numbers(self, X, reset=reset)
        weights = read_weights(sample_weight, numbers.shape[0])
        target = read(y, weights)
        kept = numbers if weights.all() else numbers[np.flatnonzero(weights)]
        return Examples(kept, target)

    def _read_validation(
        self, X: Any, y: Any, sample_weight: Any, training: Target
    ) -> Examples | None:
        if not checks.is_validation_given(X, y, sample_weight):
            return None
        if not self.early_stopping:
            raise ValueError("X_val is for early stopping, but early_stopping=False.")
        return self._read(
            X, y, sample_weight, partial(read_like, training), reset=False
        )


def _as_attributes(network: Network) -> dict[str, Any]:
    return {"_network_": network}
