"""The NeuroRuleClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._constructor.table_settings import ConstrainedModel
from skfeatnn._data.values import Values
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.rules import RuleHead, first_to_fire
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._rules import report
from skfeatnn._rules.report import Rule, RuleList
from skfeatnn._rules.training import fit_rules
from skfeatnn._storage.registry import public_estimator


@public_estimator
class NeuroRuleClassifier(Classifier, ConstrainedModel):
    """A short ordered list of rules, extracted from a pruned network.

    It constructs features, trains and prunes a small network, and searches for the
    rules that best reproduce that network's outputs. Prediction uses the rules alone:
    the first whose conditions hold decides, or else the default.

    Parameters
    ----------
    max_rules : int, default=12
        Most rules, not counting the default.
    event_label : label, optional
        The class that reasons explain. By default the rarer of two.
    class_weight : dict or "balanced", optional
        The cost of getting each class wrong, such as ``{"bad": 5, "good": 1}``.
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
    random_state : int, RandomState or Generator, optional
        Seeds the network and the rows that it holds out.

    Attributes
    ----------
    rules_ : list of Rule
        The rules in order, without the default. ``rules_.to_frame()`` gives a frame.
    default_rule_ : Rule
        What is predicted when no rule fires.
    fidelity_ : float
        The share of the training weight on which rules and network agree.
    network_ : BackpropClassifier
        The pruned network.
    network_input_names_ : list of str
        A name for each of its inputs.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import NeuroRuleClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> model = NeuroRuleClassifier(random_state=0).fit(X, y)
    >>> sorted(str(rule) for rule in model.rules_)
    ['if not x1 and x4 and x8 then 1', 'if x1 and not x6 and x8 then 1',
     'if x1 and not x8 and not x9 then 1']
    """

    rules_: RuleList
    default_rule_: Rule
    fidelity_: float
    network_: BackpropClassifier
    network_input_names_: list[str]
    _teacher_: Predictor

    def __init__(
        self,
        *,
        max_rules: int = 12,
        event_label: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        exclude: Sequence[Any] | None = None,
        never_combine: Sequence[Any] | None = None,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_rules = max_rules
        self.event_label = event_label
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.cuts = cuts
        self.exclude = exclude
        self.never_combine = never_combine
        self.initial_features = initial_features
        self.random_state = random_state

    @with_callbacks
    @all_or_nothing
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
    ) -> Self:
        """Train and prune the network, and extract its rules.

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

        Returns
        -------
        self
            The fitted classifier.
        """
        checks.check_integer(self, "max_rules", 1, 200)
        rng = checks.make_generator(self.random_state)
        _, data, constraints = self._read_training(X, y, sample_weight, groups)
        _, values, target = data
        with self._progress("stage", None, X, y, sample_weight) as progress:
            self._predictor_, self._teacher_, member = fit_rules(
                data, constraints, self.class_weight, self.max_rules, rng, progress
            )
            self.network_, self.network_input_names_ = (
                member.network,
                member.input_names,
            )
            *rules, self.default_rule_ = report.describe(
                self._predictor_, values, target
            )
            self.rules_ = RuleList(rules)
            ours = self._decide(values)
            theirs = self._teacher_.predictions(values).argmax(axis=1)
            self.fidelity_ = float(np.average(ours == theirs, weights=target.weights))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the label of the rule that decides each row.

        Under `class_weight` that is the cheapest class, which need not be the
        likeliest.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels.
        """
        decisions = self._decide(self._read(X))
        return self.classes_[decisions]

    def _decide(self, values: Values) -> NDArray[np.intp]:
        predictor = self._predictor_
        assert isinstance(predictor.head, RuleHead)
        return predictor.head.decisions[predictor.sums.of_rows(values, first_to_fire)]

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the rule that decides each row.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            An index into `rules_`, or ``len(rules_)`` for the default.
        """
        values = self._read(X)
        return self._predictor_.sums.of_rows(values, first_to_fire)

    def network_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the pruned network's own probabilities, to check the rules against.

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
        return self._teacher_.predictions(self._teacher_.read(table))

    def to_text(self) -> str:
        """Return the rules, one a line, numbered as `apply` numbers them.

        Returns
        -------
        str
            The rules with their support and precision, and how gaps are read.
        """
        check_is_fitted(self)
        return report.as_text(self.rules_, self.default_rule_)

    def to_sql(self) -> str:
        """Return one SQL ``CASE`` expression that gives the same labels as `predict`.

        Returns
        -------
        str
            Standard SQL, with every name and value quoted.
        """
        check_is_fitted(self)
        return report.as_sql(self.rules_, self.default_rule_)
