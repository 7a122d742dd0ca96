"""The NeuroRuleClassifier estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.callback import with_callbacks
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import tracked
from skfeatnn._export.sql import SqlWriter
from skfeatnn._input.caller import warn
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.wording import short_text
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._storage.registry import public_estimator
from skfeatnn._tables import explaining
from skfeatnn._tables.featnn.members import predictor_of
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._tables.reports.reasons import Reasons
from skfeatnn._tables.rules import report
from skfeatnn._tables.rules.head import RuleHead, first_to_fire
from skfeatnn._tables.rules.reasons import (
    chosen_conditions,
    listed_conditions,
    reason_texts,
)
from skfeatnn._tables.rules.rule import Rule, RuleList, as_text
from skfeatnn._tables.rules.teacher import fit_teachers
from skfeatnn._tables.rules.training import fit_rules
from skfeatnn._tables.tasks import TableClassifier
from skfeatnn._target.rates import rate_columns
from skfeatnn._target.weights import class_factors


@public_estimator
class NeuroRuleClassifier(TableClassifier):
    """A short ordered list of rules, each a segment with its own calibrated rate.

    It fits a scorecard and a small pruned network, and searches for the rules that best
    reproduce the better one's probabilities. Prediction uses the rules alone: the first
    whose conditions hold decides, or else the default.

    Parameters
    ----------
    max_rules : int, default=12
        Most rules, not counting the default.
    monotonic_cst : "auto", or dict of column to "rises", "falls", "auto", 1 or -1
        The event's chance only rises, or only falls, with the column. As in
        scikit-learn, 1 and -1 say that of ``classes_[1]``. "auto" takes the direction
        from the data, and as the whole setting does so for every column with an order.
        Gaps and special codes stand outside this. For two classes only.
    reason_codes : dict of term to str or int, optional
        Your own code for each column or interaction, for `reason_table`.
    event_label : label, optional
        The class that reasons explain. By default it is 1 or True among labels 0 and
        1, and otherwise a class with under 40% of the weight, if there is one.
    class_weight : dict or "balanced", optional
        The cost of getting each class wrong, such as ``{"bad": 5, "good": 1}``. It
        moves the rules' labels, and neither their conditions nor their rates.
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
    random_state : int, RandomState or Generator, optional
        Seeds the network and the rows that it holds out.

    Attributes
    ----------
    rules_ : list of Rule
        The rules in order, without the default. ``rules_.to_frame()`` gives a frame.
    default_rule_ : Rule
        What is predicted when no rule fires.
    fidelity_ : float
        The share of the training weight on which the rules and their teacher agree.
    teacher_ : {"scorecard", "network"}
        The model that the rules were fitted to.
    network_ : BackpropClassifier
        The pruned network.
    network_input_names_ : list of str
        A name for each of its inputs.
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
    teacher_: Literal["scorecard", "network"]
    network_: BackpropClassifier
    network_input_names_: list[str]
    _network_predictor_: Predictor

    def __init__(
        self,
        *,
        max_rules: int = 12,
        monotonic_cst: Mapping[Any, int | str] | str | None = None,
        reason_codes: Mapping[Any, str | int] | None = None,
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
        self.monotonic_cst = monotonic_cst
        self.reason_codes = reason_codes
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
        """Fit the teachers, and extract the rules.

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
        data, constraints = self._read_training(X, y, sample_weight, groups)
        schema, values, target = data.schema, data.values, data.target
        # The cost of each error moves only the decisions, so the rates stay calibrated.
        by_class = np.ones(1) if target.class_weight is None else target.class_weight
        data = replace(data, target=replace(target, class_weight=None))
        if target.n_classes > self.max_rules + 1:
            warn(
                f"y has {target.n_classes} classes, but max_rules={self.max_rules} "
                "leaves some that no rule can predict. Raise it."
            )
        with tracked(self, "stage", None, X, y, sample_weight) as progress:
            progress.begin()
            teacher, member = fit_teachers(data, constraints, rng)
            progress.end()
            self.teacher_ = teacher.name
            self.network_ = cast(BackpropClassifier, member.network)
            self.network_input_names_ = member.input_names
            self._network_predictor_ = predictor_of([member], schema, target.loss)
            self._predictor_ = fit_rules(
                data,
                teacher,
                constraints,
                by_class,
                self._event_,
                self.max_rules,
                progress,
            )
            *rules, self.default_rule_ = self._described(
                report.class_counts(self._predictor_, values, target)
            )
            self.rules_ = RuleList(rules)
            theirs = teacher.predictor.predictions(values) * by_class
            is_same = self._decide(values) == theirs.argmax(axis=1)
            self.fidelity_ = float(np.average(is_same, weights=target.weights))
        self._finish(
            data, constraints, self._predictor_.scores(values), X, sample_weight
        )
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

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Give the conditions that each row met, with its values.

        A row that reaches the default gets the conditions that it came closest to
        meeting, from the rules with a lower rate of the event if there are any.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        top : int, default=4
            Most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            `reason_1` and so on. None where a row has no more.
        """
        values = self._read(X)
        fired, chosen = self._chosen_conditions(values, top)
        return explaining.reasons_frame(
            X, reason_texts(self._with_default(), fired, values, chosen)
        )

    def _chosen_conditions(
        self, values: Values, top: int
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        explaining.check_top(top)
        fired = self._predictor_.sums.of_rows(values, first_to_fire)
        # With more than two classes there may be no event, and no rule is safer.
        event = self._event("Reasons") if len(self.classes_) == 2 else self._event_ or 0
        return fired, chosen_conditions(self._with_default(), fired, values, event, top)

    def _listed_reasons(
        self, values: Values, top: int, against: str
    ) -> tuple[Reasons, list[str], list[list[str]], str]:
        """Each condition has the effect of the rule that decided the row."""
        fired, chosen = self._chosen_conditions(values, top)
        rules = self._with_default()
        explained, sign = self._adverse(values)
        scores = sign * report.rule_scores(self._predictor_)
        usual = (
            scores.min(axis=0)
            if against == "best"
            else [r.support for r in rules] @ scores
        )
        sizes = (scores - usual).round(9)[fired, explained, None] * (chosen >= 0)
        is_missed = np.broadcast_to((fired == len(self.rules_))[:, None], chosen.shape)
        conditions = [condition for _, condition in listed_conditions(rules)]
        return (
            Reasons(chosen, is_missed.astype(np.intp), sizes),
            [condition.column.name for condition in conditions],
            [[short_text(c), short_text(c.negate())] for c in conditions],
            "effect",
        )

    def _breakdown(self) -> Breakdown:
        total = 1.0 if self._baseline_ is None else self._baseline_.counts.sum()
        return report.breakdown_of(self._predictor_, self._with_default(), total)

    def _rescale(self, factor: float, shift: Floats) -> None:
        counts = report.training_counts(self._with_default(), self.classes_.tolist())
        head = cast(RuleHead, self._predictor_.head).rescaled(factor, shift)
        costs = class_factors(
            self.classes_, counts.sum(axis=1) @ head.shares, self.class_weight
        )
        decisions = (head.shares * (1 if costs is None else costs)).argmax(axis=1)
        self._predictor_ = replace(
            self._predictor_, head=replace(head, decisions=decisions)
        )
        *rules, self.default_rule_ = self._described(counts)
        self.rules_ = RuleList(rules)

    def _card(self) -> tuple[str, pd.DataFrame]:
        return "The rules, of which the first that holds decides", self._shown_table()

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Measure the rules, and the default, on other data.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.

        Returns
        -------
        pandas.DataFrame
            Each rule's `label` and fitted `rate`, and on these rows its `support`,
            `precision`, `count`, and `event_rate` and `woe` or a rate for each class.
        """
        data, _ = self._read_labelled(X, y, sample_weight)
        values, target = data.values, data.target
        counts = report.class_counts(self._predictor_, values, target)
        rates = rate_columns(counts, target.class_totals, self.classes_, self._event_)
        return self._described(counts).to_frame().assign(**rates)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the entropy that the rules remove in training.

        A rule's part is shared equally among its columns.
        """
        check_is_fitted(self)
        return report.importances(self._with_default(), self.n_features_in_)

    def _described(self, counts: NDArray[np.float64]) -> RuleList:
        return report.describe(
            self._predictor_, counts, self.classes_.tolist(), self._event_
        )

    def _with_default(self) -> RuleList:
        return RuleList([*self.rules_, self.default_rule_])

    def _shown_table(self) -> pd.DataFrame:
        return self._with_default().to_frame()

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
        return self._network_predictor_.predictions(
            self._network_predictor_.read(table)
        )

    def to_text(self) -> str:
        """Return the rules, one a line, numbered as `apply` numbers them.

        Returns
        -------
        str
            The rules with their support and rates, how gaps are read, and any class
            that no rule predicts.
        """
        check_is_fitted(self)
        return as_text(self._with_default(), self.classes_.tolist())

    def to_sql(
        self, output: str = "label", dialect: str | None = None, *, label: Any = None
    ) -> str:
        """Return one SQL expression that scores a row. See :doc:`deployment`.

        Parameters
        ----------
        output : {"label", "probability", "rule"}, default="label"
            What `predict`, `predict_proba` or `apply` gives.
        dialect : str, optional
            One of sqlglot's, such as "postgres" or "spark", which needs the `sql`
            extra. By default the text is standard SQL.
        label : label, optional
            The class whose probability is given: by default ``classes_[1]``, of two.

        Returns
        -------
        str
            An expression, with every name and value quoted.

        Examples
        --------
        >>> from skfeatnn import NeuroRuleClassifier
        >>> rows = [{"months": months} for months in range(60)]
        >>> model = NeuroRuleClassifier().fit(rows, [r["months"] >= 40 for r in rows])
        >>> "`months` >= 40" in model.to_sql("rule", "spark")
        True
        """
        check_is_fitted(self)
        checks.check_argument(output, "output", ("label", "probability", "rule"))
        rules = self._with_default()
        outputs: list[Any] = [rule.label for rule in rules]
        if output == "rule":
            outputs = list(range(len(rules)))
        elif output == "probability":
            index = explaining.chosen_class(self.classes_, label)
            outputs = [rule.probabilities[index] for rule in rules]
        return SqlWriter(self._predictor_, dialect).by_rule(outputs)
