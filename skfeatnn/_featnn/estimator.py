"""The FeatNNClassifier estimator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._base.table_model import TableModel
from skfeatnn._constructor.construction import Recipe
from skfeatnn._constructor.primitives import MAX_LEVELS
from skfeatnn._constructor.report import Feature
from skfeatnn._data.schema import fit_schema
from skfeatnn._featnn.ensemble import fit_members
from skfeatnn._featnn.members import Member, predictor_of
from skfeatnn._featnn.training import SEARCH_ROWS, prepare
from skfeatnn._model.conditions import Condition
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._storage.registry import public_estimator


@public_estimator
class FeatNNClassifier(Classifier, TableModel):
    """The whole method on a raw table: encode, construct features, average networks.

    The columns are thermometer-coded once. Each member holds out its own fold,
    constructs features on the other rows, and trains a network on the code and the
    features until the loss on the fold stops falling.
    If the constructed features alone do clearly better there, it
    keeps only those. A table of over 300 columns is screened first.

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
    class_weight : dict or "balanced", optional
        Weights for the classes in the networks' loss. They distort the probabilities,
        so prefer a decision threshold for costs.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.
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
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_members = n_members
        self.hidden_layer_sizes = hidden_layer_sizes
        self.construct = construct
        self.interpolate = interpolate
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    @with_callbacks
    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the members.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts.

        Returns
        -------
        self
            The fitted classifier.
        """
        checks.check_integer(self, "n_members", 1, 1000)
        checks.check_integer(self, "n_jobs", -1024, also=[None])
        checks.check_flags(self, "construct", "interpolate")
        rng = checks.make_generator(self.random_state)
        table, target = self._open_labelled(X, y, sample_weight)
        schema, values = fit_schema(
            table,
            target.weights,
            categorical_features=self.categorical_features,
            max_levels=MAX_LEVELS,
        )
        problem = prepare(
            schema,
            values,
            target,
            self.class_weight,
            self.interpolate,
            Recipe(max_rows=SEARCH_ROWS) if self.construct else None,
            BackpropClassifier(hidden_layer_sizes=self.hidden_layer_sizes),
        )
        with self._progress("member", self.n_members, X, y, sample_weight) as progress:
            self.members_, self.feature_importances_ = fit_members(
                problem, self.n_members, self.n_jobs, rng, progress
            )
            self.classes_ = target.classes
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
