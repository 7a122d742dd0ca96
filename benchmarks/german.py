"""Repeated cross-validation on the bundled German credit data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate

from benchmarks.report import show
from skfeatnn import BackpropClassifier, FeatNNClassifier, NeuroRuleClassifier
from skfeatnn.datasets import load_german_credit
from skfeatnn.studies.german_credit import PAPER_ATTRIBUTES, paper_pipeline


def measure(name: str, model: Any, X: Any, y: Any, n_folds: int) -> dict[str, Any]:
    result = cross_validate(
        model,
        X,
        y,
        cv=RepeatedStratifiedKFold(n_splits=n_folds, n_repeats=10, random_state=0),
        scoring=["accuracy", "roc_auc"],
        return_estimator=True,
        n_jobs=-1,
    )
    last = [
        fitted[-1] if hasattr(fitted, "steps") else fitted
        for fitted in result["estimator"]
    ]
    size = ""
    if hasattr(last[0], "rules_"):
        size = f"{np.mean([len(fitted.rules_) for fitted in last]):.1f} rules"
    elif hasattr(last[0], "n_links_"):
        size = f"{np.mean([fitted.n_links_ for fitted in last]):.1f} links"
    return {
        "model": name,
        "folds": f"10 x {n_folds}",
        "accuracy": result["test_accuracy"].mean(),
        "AUC": result["test_roc_auc"].mean(),
        "size": size,
    }


def run() -> None:
    X, y = load_german_credit(return_X_y=True)
    unordered = X.apply(lambda c: c.cat.as_unordered() if c.dtype == "category" else c)
    featnn = FeatNNClassifier(random_state=0)
    rules = NeuroRuleClassifier(max_rules=8, random_state=0)
    papers = paper_pipeline(3, selects=False, random_state=0)
    defaults = clone(papers)
    defaults.steps[-1] = (
        "network",
        BackpropClassifier(
            hidden_layer_sizes=3, output_units="per_class", random_state=0
        ),
    )
    rows = [
        measure("FeatNNClassifier", featnn, X, y, 5),
        measure("FeatNNClassifier, no column ordered", featnn, unordered, y, 5),
        measure("NeuroRuleClassifier(max_rules=8)", rules, X, y, 10),
        measure(
            "NeuroRuleClassifier(max_rules=8), no column ordered",
            rules,
            unordered,
            y,
            10,
        ),
    ]
    for name, network in (("paper's settings", papers), ("default settings", defaults)):
        for prune in (False, True):
            model = clone(network).set_params(network__prune=prune)
            rows.append(
                measure(
                    f"25-3-2, {name}, prune={prune}", model, X[PAPER_ATTRIBUTES], y, 10
                )
            )
    show("German credit", pd.DataFrame(rows))
