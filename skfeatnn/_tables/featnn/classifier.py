"""The FeatNNClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._storage.registry import public_estimator
from skfeatnn._tables import explaining
from skfeatnn._tables.featnn.estimator import FeatNN
from skfeatnn._tables.featnn.findings import Reading
from skfeatnn._tables.tasks import TableClassifier


@public_estimator
class FeatNNClassifier(FeatNN, TableClassifier):
    """The most accurate model for a raw table: additive effects, trees and networks.

    Each member holds out its own fold. On the other rows it fits an additive model, and
    on top of that boosted trees and a network that reads thermometer codes. The
    held-out rows weigh the three parts, and the members' log-odds are averaged.

    Parameters
    ----------
    effort : {"quick", "normal", "best"}, default="normal"
        How much time to spend on accuracy. See :doc:`featnn`.
    n_members : int or "auto", default="auto"
        Members to average. Each holds out this share of the rows, or a fifth at most.
        "auto" is 6, or 24 at the best effort.
    hidden_layer_sizes : int or sequence of int, default=(64, 64)
        ReLU units in each hidden layer.
    construct : bool, default=True
        Construct features: grow the trees, and search for crisp concepts.
    interpolate : bool, default=True
        Code numbers as ramps, and not as bits.
    monotonic_cst : "auto", or dict of column to "rises", "falls", "auto", 1 or -1
        The event's chance only rises, or only falls, with the column. As in
        scikit-learn, 1 and -1 say that of ``classes_[1]``. "auto" takes the direction
        from the data, and as the whole setting does so for every column with an order.
        Gaps and special codes stand outside this. For two classes only.
    reason_codes : dict of term to str or int, optional
        Your own code for each column or interaction, for `reason_table`.
    offset : column, optional
        A column of X, such as another model's log-odds, that is added to the log-odds
        of ``classes_[1]`` as it is. It is no feature. For two classes only.
    event_label : label, optional
        The class that reasons explain. By default it is 1 or True among labels 0 and
        1, and otherwise a class with under 40% of the weight, if there is one.
    class_weight : dict or "balanced", optional
        Weights for the classes in the loss. They distort the probabilities, so
        prefer a decision threshold for costs.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.
    special_codes : dict of column to list, optional
        Values such as -999 that are no quantities. Each gets an effect of its own.
    cuts : dict of column to list, optional
        Rising cuts, or groups of levels such as ``[["car", "van"], ["tv"]]``, in place
        of learned ones. Levels that are not named form one more group.
    exclude : list of columns, optional
        Columns that have no effect on any output.
    never_combine : list, optional
        Each entry is a column that may join no other in a feature, or a tuple of
        columns of which no two may be in one feature.
    initial_features : list of lists of (column, test, value), optional
        Conjunctions to start from, as in :class:`FringeFeatureConstructor`.
    n_jobs : int, optional
        Cores for the fit and for large predictions. It does not change the result.
    random_state : int, RandomState or Generator, optional
        Seeds the folds, the trees and the networks.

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
    monotonic_cst_ : dict of str to int
        The direction of each monotone column, as scikit-learn's 1 or -1.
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
        effort: str = "normal",
        n_members: int | str = "auto",
        hidden_layer_sizes: int | Sequence[int] = (64, 64),
        construct: bool = True,
        interpolate: bool = True,
        monotonic_cst: Mapping[Any, int | str] | str | None = None,
        reason_codes: Mapping[Any, str | int] | None = None,
        offset: str | int | None = None,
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
        self.effort = effort
        self.n_members = n_members
        self.hidden_layer_sizes = hidden_layer_sizes
        self.construct = construct
        self.interpolate = interpolate
        self.monotonic_cst = monotonic_cst
        self.reason_codes = reason_codes
        self.offset = offset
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

    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """Split each row's log-odds among the columns, exactly.

        The reference is the average applicant: every bit, ramp and tree stands at its
        training mean. The parts are close to Shapley values.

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
        check_is_fitted(self)
        return self._explain(X, *explaining.chosen_score(self.classes_, label))

    def _network(self) -> BackpropClassifier:
        return BackpropClassifier(hidden_layer_sizes=self.hidden_layer_sizes)

    def _effect_names(self) -> list[str]:
        return explaining.effect_names(self.classes_)

    def _reading(self) -> Reading:
        label, name = self.event_label_, "event_rate"
        if label is None:
            label = self.classes_.tolist()[1]
            name = f"rate_{label}"
        score, sign = explaining.chosen_score(self.classes_, label)
        return Reading(score, sign, name, lambda feature: feature.class_shares[label])
