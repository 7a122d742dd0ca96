"""Rule learners. Each returns its test predictions, rules and total conditions."""

from __future__ import annotations

from typing import Any

import numpy as np
from imodels import FIGSClassifier
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

from benchmarks.panel import Fold
from benchmarks.peers.scikit_learn import one_hot_and_scaled, prepared

Result = tuple[np.ndarray, int, int]


def tree(fold: Fold) -> Result:
    learner = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=12, random_state=0
    )
    predictions = prepared(learner).fit(fold.X_train, fold.y_train).predict(fold.X_test)
    depths = learner.tree_.compute_node_depths()[learner.tree_.children_left < 0] - 1
    return predictions, len(depths), int(depths.sum())


def figs(fold: Fold) -> Result:
    encoder = one_hot_and_scaled().fit(fold.X_train)
    classes, codes = np.unique(fold.y_train, return_inverse=True)
    learner = FIGSClassifier(random_state=0).fit(encoder.transform(fold.X_train), codes)

    def leaf_depths(node: Any, depth: int = 0) -> list[int]:
        if node.left is None:
            return [depth]
        return leaf_depths(node.left, depth + 1) + leaf_depths(node.right, depth + 1)

    depths = [depth for root in learner.trees_ for depth in leaf_depths(root)]
    predicted = learner.predict(encoder.transform(fold.X_test)).astype(int)
    return classes[predicted], len(depths), sum(depths)


def ripper(fold: Fold) -> Result:
    """Learn the classes from the rarest up, as RIPPER does, sharing 12 rules."""
    X, X_test = (
        part.astype(dict.fromkeys(part.select_dtypes("category"), object))
        for part in (fold.X_train, fold.X_test)
    )
    *rare, commonest = fold.y_train.value_counts(ascending=True).index
    predictions = np.full(len(X_test), commonest, dtype=object)
    is_open, is_left = np.ones(len(X_test), bool), np.ones(len(X), bool)
    rules: list[Any] = []
    for place, label in enumerate(rare):
        learner = RIPPER(
            max_rules=(12 - len(rules)) // (len(rare) - place), random_state=0
        )
        is_label = (fold.y_train == label).to_numpy()
        learner.fit(
            X[is_left].reset_index(drop=True),
            is_label[is_left].astype(int),
            pos_class=1,
        )
        fires = np.array(learner.predict(X_test.reset_index(drop=True)), dtype=bool)
        predictions[is_open & fires] = label
        is_open, is_left = is_open & ~fires, is_left & ~is_label
        rules += learner.ruleset_.rules
    return predictions, len(rules), sum(len(rule.conds) for rule in rules)
