"""A fitted rule and a list of them, as text or as a frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._input.formatting import text_value
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._storage.registry import stored
from skfeatnn._tables.display import html_table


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
