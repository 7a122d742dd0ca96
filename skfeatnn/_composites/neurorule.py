"""The NeuroRuleClassifier estimator."""

from __future__ import annotations

from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._algorithms.fringe.pool import columns_of
from skfeatnn._algorithms.rules import rule_list
from skfeatnn._algorithms.rules.extraction import describe_rules, mimic, settle
from skfeatnn._algorithms.rules.probes import probe_rows
from skfeatnn._composites.base import TableClassifier, deal_folds
from skfeatnn._composites.member import Member, fit_member
from skfeatnn._estimators import checks
from skfeatnn._estimators.backprop import BackpropClassifier
from skfeatnn._estimators.base import all_or_nothing
from skfeatnn._estimators.constructor import FringeFeatureConstructor
from skfeatnn._estimators.encoder import ThermometerEncoder
from skfeatnn._estimators.progress import with_callbacks
from skfeatnn._vocabulary.columns import TypedTable
from skfeatnn._vocabulary.labels import Labels, apply_class_weight, held_out_rows
from skfeatnn._vocabulary.table import Table

# Pruning retrains many times, and a few rules gain nothing from more rows than this.
_MAX_NETWORK_ROWS = 200_000


class NeuroRuleClassifier(TableClassifier):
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
        table, labels = self._open_labelled(X, y, sample_weight)
        weighted = apply_class_weight(labels, self.class_weight)
        categorical = self._type_columns(table, labels)
        template = Member(
            None,
            ThermometerEncoder(interpolate=True),
            FringeFeatureConstructor(keep="all"),
            BackpropClassifier(hidden_layer_sizes=16, prune=True),
        )
        with self._progress("stage", 2, X, y) as progress:
            rows = np.arange(table.n_rows)
            if table.n_rows > _MAX_NETWORK_ROWS:
                spare = 1 - _MAX_NETWORK_ROWS / table.n_rows
                rows = rows[~held_out_rows(labels.y, spare, rng)]
            member = fit_member(
                template,
                table.take_rows(rows),
                labels.take(rows),
                weighted.weights[rows],
                deal_folds(labels.take(rows), 6, rng) == 0,
                categorical,
                int(rng.integers(2**31)),
            )
            self.network_, self.network_input_names_ = (
                member.network,
                member.input_names,
            )
            progress.step()
            self._extract(member, table, labels, weighted, rng)
            progress.step()
        return self

    def _extract(
        self,
        member: Member,
        table: Table,
        labels: Labels,
        weighted: Labels,
        rng: np.random.Generator,
    ) -> None:
        assert member.constructor is not None
        is_used = member.network.inputs_used_
        used = frozenset().union(*compress(member.input_columns(), is_used))
        features = list(compress(member.formulas, is_used[len(member.bits) :]))
        offered = [feature.formula for feature in member.constructor.features_]
        conditions = [c for f in offered if columns_of(f) <= used for c in f.conditions]
        columns = {condition.column for condition in conditions}
        values = TypedTable(table, columns)
        outputs = member.predict_proba(table)
        probes, probe_weights = probe_rows(table, labels.weights, rng)
        search = mimic(
            conditions,
            features,
            TypedTable(probes, columns),
            member.predict_proba(probes),
            probe_weights,
            table.n_rows,
            self.max_rules,
        )
        premises, shares = settle(*search, values, outputs, weighted)
        fired = rule_list.first_to_fire(premises, values, table.n_rows)
        *rules, self.default_rule_ = describe_rules(premises, shares, fired, labels)
        self.rules_ = rule_list.RuleList(rules)
        agrees = shares.argmax(axis=1)[fired] == outputs.argmax(axis=1)
        self.fidelity_ = float(np.average(agrees, weights=labels.weights))
        self._member_ = member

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
        table = self._open_fitted(X)
        columns = {
            condition.column for rule in self.rules_ for condition in rule.conditions
        }
        premises = [rule.premise for rule in self.rules_]
        return rule_list.first_to_fire(
            premises, TypedTable(table, columns), table.n_rows
        )

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the smoothed class shares of the rule that decides each row.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        fired = self.apply(X)
        return np.array([r.probabilities for r in (*self.rules_, self.default_rule_)])[
            fired
        ]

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
        return self._member_.predict_proba(table)

    def to_text(self) -> str:
        """Return the rules, one a line, numbered as `apply` numbers them.

        Returns
        -------
        str
            The rules with their support and precision, and how gaps are read.
        """
        check_is_fitted(self)
        return rule_list.as_text(self.rules_, self.default_rule_)

    def to_sql(self) -> str:
        """Return one SQL ``CASE`` expression that gives the same labels as `predict`.

        Returns
        -------
        str
            Standard SQL, with every name and value quoted.
        """
        check_is_fitted(self)
        return rule_list.as_sql(self.rules_, self.default_rule_)
