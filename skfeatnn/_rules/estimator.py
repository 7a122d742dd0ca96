"""The NeuroRuleClassifier estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.classifier import Classifier
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import with_callbacks
from skfeatnn._base.table_model import TableModel
from skfeatnn._constructor.construction import Recipe
from skfeatnn._constructor.primitives import MAX_LEVELS
from skfeatnn._data.schema import fit_schema
from skfeatnn._featnn.training import SEARCH_ROWS
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.rules import first_to_fire
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._rules import report
from skfeatnn._rules.report import Rule, RuleList
from skfeatnn._rules.training import fit_rules
from skfeatnn._storage.registry import public_estimator


@public_estimator
class NeuroRuleClassifier(Classifier, TableModel):
    """A short ordered list of rules, extracted from a pruned network.

    It constructs features, trains and prunes a small network, and searches for the
    rules that best reproduce that network's outputs. Prediction uses the rules alone:
    the first whose conditions hold decides, or else the default.

    Parameters
    ----------
    max_rules : int, default=12
        Most rules, not counting the default.
    class_weight : dict or "balanced", optional
        The cost of getting each class wrong, such as ``{"bad": 5, "good": 1}``.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.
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
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_rules = max_rules
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.random_state = random_state

    @with_callbacks
    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train and prune the network, and extract its rules.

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
        checks.check_integer(self, "max_rules", 1, 200)
        rng = checks.make_generator(self.random_state)
        table, target = self._open_labelled(X, y, sample_weight)
        schema, values = fit_schema(
            table,
            target.weights,
            categorical_features=self.categorical_features,
            max_levels=MAX_LEVELS,
        )
        with self._progress("stage", 2, X, y, sample_weight) as progress:
            self._predictor_, self._teacher_, member = fit_rules(
                schema,
                values,
                target,
                self.class_weight,
                Recipe(max_rows=SEARCH_ROWS),
                self.max_rules,
                rng,
                progress,
            )
            self.classes_ = target.classes
            self.network_, self.network_input_names_ = (
                member.network,
                member.input_names,
            )
            *rules, self.default_rule_ = report.describe(
                self._predictor_, values, target
            )
            self.rules_ = RuleList(rules)
            ours, theirs = (
                predictor.predictions(values).argmax(axis=1)
                for predictor in (self._predictor_, self._teacher_)
            )
            self.fidelity_ = float(np.average(ours == theirs, weights=target.weights))
        return self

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
        return self._predictor_.map_sums(values, first_to_fire)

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
