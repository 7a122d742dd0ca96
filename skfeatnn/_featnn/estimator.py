"""The FeatNNClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks, explaining
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._constructor.table_settings import ConstrainedModel
from skfeatnn._featnn.effects import Effects, measure_effects
from skfeatnn._featnn.ensemble import fit_members
from skfeatnn._featnn.findings import trusted_features
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.problem import prepare
from skfeatnn._model.predictor import NO_REFERENCE
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._storage.registry import public_estimator

# These give each mean to within 0.003.
_REFERENCE_ROWS = 30_000


@public_estimator
class FeatNNClassifier(Classifier, ConstrainedModel):
    """The whole method on a raw table: encode, construct features, average networks.

    The columns are thermometer-coded once. Each member holds out its own fold. On the
    other rows it fits an additive model and constructs features, and then trains a
    network on the code and the features, to explain what the additive model does not.
    The members' log-odds are averaged.

    Parameters
    ----------
    n_members : int, default=6
        Networks to average. Each holds out this share of the rows, or a fifth at most.
    hidden_layer_sizes : int or sequence of int, default=(64,)
        ReLU units in each hidden layer.
    construct : bool, default=True
        Add constructed features to the networks' inputs.
    interpolate : bool, default=True
        Code numbers as ramps, and not as bits.
    monotonic_cst : dict of column to 1 or -1, optional
        The probability of ``classes_[1]`` never falls (1) or never rises (-1) with the
        column. Gaps and special codes stand outside this. For two classes only.
    event_label : label, optional
        The class that reasons explain. By default the rarer of two.
    class_weight : dict or "balanced", optional
        Weights for the classes in the networks' loss. They distort the probabilities,
        so prefer a decision threshold for costs.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.
    special_codes : dict of column to list, optional
        Values such as -999 that are no quantities. Each gets an effect of its own.
    cuts : dict of column to list, optional
        Rising cuts to use for a column, in place of learned ones.
    exclude : list of columns, optional
        Columns that have no effect on any output.
    never_combine : list, optional
        Each entry is a column that may join no other in a feature, or a tuple of
        columns of which no two may be in one feature.
    initial_features : list of lists of (column, test, value), optional
        Conjunctions to start from, as in :class:`FringeFeatureConstructor`.
    n_jobs : int, optional
        Members to train at once, through joblib. It does not change the result.
    random_state : int, RandomState or Generator, optional
        Seeds the folds and the networks.

    Attributes
    ----------
    members_ : list of Member
        Each member's `network`, with its `input_names` and a `transform` that gives
        them.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the rise in held-out log loss when all the inputs that
        read it are shuffled.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import FeatNNClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> model = FeatNNClassifier(random_state=0).fit(X, y)
    >>> model.constructed_features_[["feature", "n_members"]]
                        feature  n_members
    0      not x1 and x4 and x8          6
    1      x1 and not x6 and x8          6
    2  x1 and not x8 and not x9          6
    """

    members_: list[Member]
    feature_importances_: NDArray[np.float64]
    _effects_: Effects | None

    def __init__(
        self,
        *,
        n_members: int = 6,
        hidden_layer_sizes: int | Sequence[int] = (64,),
        construct: bool = True,
        interpolate: bool = True,
        monotonic_cst: Mapping[Any, int] | None = None,
        event_label: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        exclude: Sequence[Any] | None = None,
        never_combine: Sequence[Any] | None = None,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_members = n_members
        self.hidden_layer_sizes = hidden_layer_sizes
        self.construct = construct
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.event_label = event_label
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features
        self.n_jobs = n_jobs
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
        """Train the members.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value, such as one customer's, are held out together.
        X_val, y_val, sample_weight_val : array-like, optional
            Rows to stop on, such as later months'. Every member then trains on all of
            X.

        Returns
        -------
        self
            The fitted classifier.
        """
        checks.check_integer(self, "n_members", 1, 1000)
        checks.check_integer(self, "n_jobs", -1024, also=[None])
        checks.check_flags(self, "construct", "interpolate")
        rng = checks.make_generator(self.random_state)
        data, constraints = self._read_training(X, y, sample_weight, groups)
        schema, values, target = data
        validation = None
        if checks.is_validation_given(X_val, y_val, sample_weight_val):
            validation = self._read_labelled(X_val, y_val, sample_weight_val, data)
        problem = prepare(
            data,
            constraints,
            BackpropClassifier(hidden_layer_sizes=self.hidden_layer_sizes),
            validation=validation,
            class_weight=self.class_weight,
            interpolate=self.interpolate,
            construct=self.construct,
        )
        with self._progress("member", self.n_members, X, y, sample_weight) as progress:
            self.members_, self.feature_importances_ = fit_members(
                problem, self.n_members, self.n_jobs, rng, progress
            )
            predictor = predictor_of(self.members_, schema, target.loss)
            rows = np.sort(rng.permutation(target.n_rows)[:_REFERENCE_ROWS])
            self._predictor_ = predictor.with_reference(
                values.take(rows), target.weights[rows]
            )
            self._effects_ = measure_effects(
                self._predictor_, data, self.feature_importances_, rng
            )
        return self

    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """Split each row's log-odds among the columns, exactly.

        The reference is the average applicant: the row whose every bit and ramp stands
        at its training mean. The parts are close to Shapley values.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        label : label, optional
            The class whose log-odds are split: by default ``classes_[1]``, of two.

        Returns
        -------
        pandas.DataFrame
            The reference's `intercept`, and each column's part. A row sums to
            `decision_function`.

        Examples
        --------
        >>> from skfeatnn import FeatNNClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = FeatNNClassifier(random_state=0).fit(X, y)
        >>> model.explain(X).iloc[:, 1:].abs().mean().idxmax()
        'checking_status'
        """
        values = self._read(X)
        score, sign = explaining.chosen_score(self.classes_, label)
        intercept, parts = self._predictor_.contributions(values, score)
        return explaining.explanation_frame(
            X, self._schema_.names, sign * intercept, sign * parts
        )

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Name the columns that add most to each row's log-odds of the event.

        With more than two classes, those are the log-odds of the predicted class.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        top : int, default=4
            Most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            `reason_1` and so on, the largest first. None where a row has no more.
        """
        values = self._read(X)
        explaining.check_top(top)
        if len(self.classes_) > 2:
            sizes = self._predictor_.contributions_to_likeliest(values)
        else:
            sizes = (2 * self._event_ - 1) * self._predictor_.contributions(values, 0)[
                1
            ]
        texts = explaining.column_reasons(self._schema_.columns, values, sizes, top)
        return explaining.reasons_frame(X, texts)

    @property
    def effects_(self) -> pd.DataFrame:
        """Each column's bins, with their counts and their rows' mean in `explain`.

        It covers the 300 most important columns, and 20 commonest levels of each.
        """
        check_is_fitted(self)
        if self._effects_ is None:
            raise AttributeError(NO_REFERENCE)
        return self._effects_.to_frame(self.classes_)

    @property
    def constructed_features_(self) -> pd.DataFrame:
        """The constructed features that most members found, or held-out rows confirm.

        Features that differ only in their thresholds count as one, and the first
        member's is shown, with its `support` and `event_rate`. `effect` is what it adds
        to the log-odds of the event, beyond its columns, in the members that have it.
        """
        check_is_fitted(self)
        return trusted_features(self.members_, self.classes_.tolist(), self._event_)
