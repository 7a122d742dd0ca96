"""A fitted list of rules: its figures, and its forms as text, SQL or a frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._data.formatting import sql_value, text_value
from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.rules import RuleHead, first_to_fire
from skfeatnn._storage.registry import stored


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

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions that must all hold."""
        return self.premise.conditions if self.premise else ()

    def __str__(self) -> str:
        label = text_value(self.label)
        return f"if {self.premise} then {label}" if self.premise else f"else {label}"


@stored
class RuleList(list[Rule]):
    """A list of :class:`Rule` that converts to a frame."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule."""
        return pd.DataFrame(
            [
                (str(r.premise), len(r.conditions), r.label, r.support, r.precision)
                for r in self
            ],
            columns=["rule", "n_conditions", "label", "support", "precision"],
        )


def describe(predictor: Predictor, values: Values, target: Target) -> list[Rule]:
    """Return the rules with their support and precision. The default comes last."""
    assert isinstance(predictor.head, RuleHead)
    shares, decisions = predictor.head.shares, predictor.head.decisions
    counts = np.zeros(shares.shape)
    np.add.at(
        counts,
        (predictor.sums.of_rows(values, first_to_fire), target.y),
        target.weights,
    )
    premises: list[Any] = [*predictor.feature_map.features, None]
    return [
        Rule(
            premise,
            target.classes.tolist()[decision],
            float(count.sum() / counts.sum()),
            float(count[decision] / (count.sum() or 1)),
            tuple(share.tolist()),
        )
        for premise, share, count, decision in zip(
            premises, shares, counts, decisions, strict=True
        )
    ]


def as_text(rules: Sequence[Rule], default: Rule) -> str:
    lines = []
    for index, rule in enumerate([*rules, default]):
        keyword = "el" if rule.premise and index else ""
        text = f"{keyword}{rule}" if rules else f"always {text_value(rule.label)}"
        figures = f"support {rule.support:.1%}, precision {rule.precision:.1%}"
        lines.append(f"{index}: {text}  [{figures}]")
    columns = {c.column for rule in rules for c in rule.conditions}
    stand_ins = [
        f"{column.name} = {text_value(column.to_value(column.median))}"
        for column in sorted(columns, key=lambda column: column.position)
        if not column.has_gaps and not np.isnan(column.median)
    ]
    if stand_ins:
        lines.append(f"A missing value is read as: {', '.join(stand_ins)}")
    return "\n".join(lines)


def as_sql(rules: Sequence[Rule], default: Rule) -> str:
    # CASE needs at least one WHEN.
    branches = [
        f"  WHEN {rule.premise.to_sql()} THEN {sql_value(rule.label)}"
        for rule in rules
        if rule.premise
    ] or [f"  WHEN 1 = 1 THEN {sql_value(default.label)}"]
    return "\n".join(["CASE", *branches, f"  ELSE {sql_value(default.label)}", "END"])
