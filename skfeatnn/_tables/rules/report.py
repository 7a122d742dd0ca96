"""A fitted list of rules: its figures, and its forms as text or a frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._binning.information import xlog2x
from skfeatnn._input.formatting import text_value, unique_names
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.wording import short_text
from skfeatnn._storage.registry import stored
from skfeatnn._tables.display import html_table
from skfeatnn._tables.reports.breakdown import Breakdown, Profile, rest_of
from skfeatnn._tables.rules.head import RuleHead, first_to_fire
from skfeatnn._target.target import Target


@stored
@dataclass(frozen=True)
class Rule:
    """One rule of a :class:`NeuroRuleClassifier`; ``str`` prints it.

    Its figures are over the training rows for which it is the first rule to fire.

    Attributes
    ----------
    premise : object or None
        A :class:`Condition`, or several joined by "and". The default rule has None.
    label : object
        The class that it predicts.
    support : float
        The share of the training weight that it decides.
    precision : float
        The share of that weight that it gets right.
    probabilities : tuple of float
        Its smoothed class shares. `class_weight` moves only `label`.
    rate : float
        The one of those for `rate_of`.
    rate_of : object
        The event, or with more than two classes `label`.

    Examples
    --------
    >>> from skfeatnn import NeuroRuleClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y3", return_X_y=True)
    >>> rule = NeuroRuleClassifier(random_state=0).fit(X, y).rules_[0]
    >>> len(rule.conditions), rule.label, rule.support, rule.precision
    (3, 1, 0.125, 1.0)
    """

    premise: Formula | None
    label: Any
    support: float
    precision: float
    probabilities: tuple[float, ...]
    rate: float
    rate_of: Any

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions that must all hold."""
        return self.premise.conditions if self.premise else ()

    def __str__(self) -> str:
        label = text_value(self.label)
        return f"if {self.premise} then {label}" if self.premise else f"else {label}"


@stored
class RuleList(list[Rule]):
    """A list of :class:`Rule` that prints a rule a line, and converts to a frame."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule."""
        return pd.DataFrame(
            [
                (
                    str(r.premise or "else"),
                    len(r.conditions),
                    r.label,
                    r.support,
                    r.precision,
                    r.rate,
                )
                for r in self
            ],
            columns=["rule", "n_conditions", "label", "support", "precision", "rate"],
        )

    def __repr__(self) -> str:
        return "\n".join(map(_line, range(len(self)), self)) or "[]"

    def _repr_html_(self) -> str:
        return html_table(self.to_frame())


def class_counts(predictor: Predictor, values: Values, target: Target) -> Floats:
    """Return each class's weight among the rows that each rule decides."""
    counts = np.zeros((len(predictor.feature_map) + 1, target.n_classes))
    fired = predictor.sums.of_rows(values, first_to_fire)
    np.add.at(counts, (fired, target.y), target.weights)
    return counts


def describe(
    predictor: Predictor, counts: Floats, classes: list[Any], event: int | None
) -> RuleList:
    """Return the rules with their figures. The default comes last."""
    head, rules = predictor.head, RuleList()
    assert isinstance(head, RuleHead)
    premises: list[Any] = [*predictor.feature_map.features, None]
    for premise, shares, decided, decision in zip(
        premises, head.shares.tolist(), counts, head.decisions, strict=True
    ):
        support = float(decided.sum() / counts.sum())
        rated = decision if len(classes) > 2 else 1 if event is None else event
        precision = float(decided[decision] / (decided.sum() or 1))
        rules.append(
            Rule(
                premise,
                classes[decision],
                support,
                precision,
                tuple(shares),
                shares[rated],
                classes[rated],
            )
        )
    return rules


def importances(rules: RuleList, n_columns: int) -> Floats:
    """Credit each rule with the gain of parting its rows from those of later rules."""
    masses = np.array([np.multiply(rule.support, rule.probabilities) for rule in rules])
    left, found = np.cumsum(masses[::-1], axis=0)[::-1], np.zeros(n_columns)
    rule_length, left_length = (
        xlog2x(m.sum(1)) - xlog2x(m).sum(1) for m in (masses, left)
    )
    gains = (left_length[:-1] - left_length[1:] - rule_length[:-1]).clip(0)
    for rule, gain in zip(rules, gains, strict=False):
        columns = list({condition.column.position for condition in rule.conditions})
        found[columns] += gain / len(columns)
    return found / (found.sum() or 1)


def _line(index: int, rule: Rule) -> str:
    test = f"if {rule.premise} then" if index == 0 else f"elif {rule.premise} then"
    test = test if rule.premise else "else" if index else "always"
    figures = (
        f"support {rule.support:.1%}, P({text_value(rule.rate_of)}) = {rule.rate:.1%}"
    )
    return f"rule {index}: {test} predict {text_value(rule.label)}  [{figures}]"


def as_text(rules: RuleList, classes: list[Any]) -> str:
    """Print rules whose last is the default."""
    lines = [repr(rules)]
    columns = {c.column for rule in rules for c in rule.conditions}
    for subject, is_read in (
        ("A missing value", lambda column: not column.has_gaps),
        ("A new level", lambda column: column.kind == "unordered"),
    ):
        stand_ins = [
            f"{column.name} = {text_value(column.to_value(column.median))}"
            for column in sorted(columns, key=lambda column: column.position)
            if is_read(column) and not np.isnan(column.median)
        ]
        if stand_ins:
            lines.append(f"{subject} is read as: {', '.join(stand_ins)}")
    predicted = {rule.label for rule in rules}
    if unnamed := [label for label in classes if label not in predicted]:
        lines.append(f"No rule predicts: {', '.join(map(text_value, unnamed))}")
    return "\n".join(lines)


def training_counts(rules: RuleList, classes: list[Any]) -> Floats:
    """Return each class's share of the training weight under each rule.

    A rule knows its own label's. It shares the rest out as its probabilities do.
    """
    is_label = np.array([[rule.label == label for label in classes] for rule in rules])
    support, precision = np.array([(rule.support, rule.precision) for rule in rules]).T[
        ..., None
    ]
    others = np.array([rule.probabilities for rule in rules]) * ~is_label
    return support * np.where(
        is_label, precision, (1 - precision) * others / others.sum(1, keepdims=True)
    )


def rule_scores(predictor: Predictor) -> Floats:
    """Return the raw scores of each rule, and of the default."""
    return predictor.head.scores(np.eye(len(predictor.feature_map) + 1), predictor.loss)


def breakdown_of(predictor: Predictor, rules: RuleList, total: float) -> Breakdown:
    """Make a term of each rule, which a row meets if that rule decides it."""
    scores, supports = (
        rule_scores(predictor),
        np.array([rule.support for rule in rules]),
    )
    names = unique_names(short_text(r.premise) if r.premise else "else" for r in rules)
    profiles = [
        Profile.of(
            name,
            None,
            [name, f"not ({name})"],
            total * np.array([support, rest_of(1, support)]),
            np.array([effect, 0 * effect]),
        )
        for name, support, effect in zip(
            names, supports, scores - supports @ scores, strict=True
        )
    ]

    def places(values: Values) -> NDArray[np.uint8]:
        fired = predictor.sums.of_rows(values, first_to_fire)
        return (fired != np.arange(len(rules))[:, None]).view(np.uint8)

    return Breakdown(profiles, places)
