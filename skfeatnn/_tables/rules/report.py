"""The figures of a fitted list of rules: counts, rates and importances."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.information import xlog2x
from skfeatnn._input.formatting import unique_names
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.wording import short_text
from skfeatnn._tables.reports.breakdown import Breakdown, Profile, rest_of
from skfeatnn._tables.rules.head import RuleHead, first_to_fire
from skfeatnn._tables.rules.rule import Rule, RuleList
from skfeatnn._target.target import Target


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
    scores = rule_scores(predictor)
    supports = np.array([rule.support for rule in rules])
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
