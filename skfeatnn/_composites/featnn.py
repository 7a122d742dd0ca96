"""The FeatNNClassifier estimator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skfeatnn._algorithms.fringe.features import Feature
from skfeatnn._composites.base import TableClassifier, deal_folds
from skfeatnn._composites.importance import loss_when_shuffled
from skfeatnn._composites.member import Member, fit_member
from skfeatnn._estimators import checks
from skfeatnn._estimators.backprop import BackpropClassifier
from skfeatnn._estimators.base import all_or_nothing
from skfeatnn._estimators.constructor import FringeFeatureConstructor
from skfeatnn._estimators.encoder import ThermometerEncoder
from skfeatnn._estimators.progress import with_callbacks
from skfeatnn._vocabulary.conditions import Condition
from skfeatnn._vocabulary.labels import Labels, apply_class_weight
from skfeatnn._vocabulary.table import Table

_IMPORTANCE_ROWS = 500


class FeatNNClassifier(TableClassifier):
    """The whole method on a raw table: encode, construct features, average networks.

    Each member holds out its own fold. On the other rows it fits an encoder and a
    constructor, and trains a network on both of their outputs until the loss on the
    fold stops falling. If the constructed features alone do clearly better there, it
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
    members_ : list
        Each member's fitted `selector`, `encoder`, `constructor` and `network`, with
        the network's `input_names`. A part that the member does without is None.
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
        table, labels = self._open_labelled(X, y, sample_weight)
        weighted = apply_class_weight(labels, self.class_weight)
        categorical = self._type_columns(table, labels)
        folds = deal_folds(labels, max(self.n_members, 5), rng)
        template = Member(
            None,
            ThermometerEncoder(interpolate=self.interpolate),
            FringeFeatureConstructor() if self.construct else None,
            BackpropClassifier(hidden_layer_sizes=self.hidden_layer_sizes),
        )
        shared = template, table.native, labels, weighted, categorical
        tasks = (
            delayed(_fit_and_probe)(*shared, folds == fold, int(seed))
            for fold, seed in enumerate(rng.integers(2**31, size=self.n_members))
        )
        with self._progress("member", self.n_members, X, y) as progress:
            members, rises = [], np.zeros(table.n_columns)
            for member, rise in Parallel(self.n_jobs, return_as="generator")(tasks):
                members.append(member)
                rises += rise
                if progress.step():
                    break
            self.members_ = members
            self.feature_importances_ = rises.clip(0) / (rises.clip(0).sum() or 1)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the members' mean probability of each class.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        table = self._open_fitted(X)
        total = np.zeros((table.n_rows, len(self.classes_)))
        for rows, chunk in table.chunks(min(m.chunk_rows() for m in self.members_)):
            for member in self.members_:
                total[rows] += member.predict_proba(chunk)
        return total / len(self.members_)

    @property
    def constructed_features_(self) -> pd.DataFrame:
        """The constructed features, and how many members found each.

        Features that differ only in their thresholds count as one, and the first
        member's is shown.
        """
        check_is_fitted(self)
        found: dict[Any, dict[int, Feature]] = defaultdict(dict)
        for index, member in enumerate(self.members_):
            for feature in member.constructor.features_ if member.constructor else []:
                if len(feature.conditions) > 1:
                    key = frozenset(map(_without_threshold, feature.conditions))
                    found[key].setdefault(index, feature)
        rows = [(str(f[min(f)]), len(f), f[min(f)].support) for f in found.values()]
        rows.sort(key=lambda row: (-row[1], row[0]))
        return pd.DataFrame(rows, columns=["feature", "n_members", "support"])


def _without_threshold(condition: Condition) -> tuple[Any, ...]:
    value = None if condition.column.is_quantity else condition.value
    return condition.column.position, condition.test, value


def _fit_and_probe(
    template: Member,
    X: Any,
    labels: Labels,
    weighted: Labels,
    categorical: NDArray[np.bool_],
    is_held_out: NDArray[np.bool_],
    seed: int,
) -> tuple[Member, NDArray[np.float64]]:
    table, rng = Table(X), np.random.default_rng(seed)
    member = fit_member(
        template, table, labels, weighted.weights, is_held_out, categorical, seed
    )
    probed = np.flatnonzero(is_held_out if is_held_out.any() else ~is_held_out)
    probed = np.sort(rng.permutation(probed)[:_IMPORTANCE_ROWS])
    return member, loss_when_shuffled(
        member, table.take_rows(probed), weighted.take(probed), rng
    )
