"""The FeatNNClassifier estimator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._constructor.report import Feature
from skfeatnn._constructor.table_settings import ConstrainedModel
from skfeatnn._featnn.ensemble import fit_members
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.problem import prepare
from skfeatnn._model.conditions import Condition
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._storage.registry import public_estimator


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

    def __init__(
        self,
        *,
        n_members: int = 6,
        hidden_layer_sizes: int | Sequence[int] = (64,),
        construct: bool = True,
        interpolate: bool = True,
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
        _, data, constraints = self._read_training(X, y, sample_weight, groups)
        schema, _, target = data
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
            self._predictor_ = predictor_of(self.members_, schema, target.loss)
        return self

    @property
    def constructed_features_(self) -> pd.DataFrame:
        """The constructed features, and how many members found each.

        Features that differ only in their thresholds count as one, and the first
        member's is shown.
        """
        check_is_fitted(self)
        found: dict[Any, dict[int, Feature]] = defaultdict(dict)
        for index, member in enumerate(self.members_):
            for feature in member.constructed:
                if len(feature.conditions) > 1:
                    key = frozenset(map(_without_threshold, feature.conditions))
                    found[key].setdefault(index, feature)
        rows = [(str(f[min(f)]), len(f), f[min(f)].support) for f in found.values()]
        rows.sort(key=lambda row: (-row[1], row[0]))
        return pd.DataFrame(rows, columns=["feature", "n_members", "support"])


def _without_threshold(condition: Condition) -> tuple[Any, ...]:
    value = None if condition.column.is_quantity else condition.value
    return condition.column.position, condition.test, value
