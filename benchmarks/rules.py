"""NeuroRuleClassifier beside a small tree, FIGS and RIPPER."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import panel
from benchmarks.peers import rule_learners
from benchmarks.report import show
from skfeatnn import NeuroRuleClassifier
from skfeatnn.datasets import load_dnf_concept

PEERS = {
    "tree": rule_learners.tree,
    "FIGS": rule_learners.figs,
    "RIPPER": rule_learners.ripper,
}


def measure_ours(fold: panel.Fold) -> dict[str, float]:
    model = NeuroRuleClassifier(random_state=0).fit(fold.X_train, fold.y_train)
    predictions = model.predict(fold.X_test)
    network = model.classes_[model.network_proba(fold.X_test).argmax(axis=1)]
    return {
        "accuracy": np.mean(predictions == fold.y_test),
        "rules": len(model.rules_),
        "conditions": sum(len(rule.conditions) for rule in model.rules_),
        "fidelity": np.mean(predictions == network),
    }


def measure(fold: panel.Fold) -> dict[str, float]:
    result = measure_ours(fold)
    for name, learner in PEERS.items():
        with warnings.catch_warnings(action="ignore"):
            predictions, n_rules, n_conditions = learner(fold)
        result[f"{name} accuracy"] = np.mean(predictions == fold.y_test)
        result[f"{name} rules"], result[f"{name} conditions"] = n_rules, n_conditions
    return result


def run(folder: Path) -> None:
    concepts = (
        (name, load_dnf_concept(name, return_X_y=True)) for name in ("y1", "y2", "y3")
    )
    show("Rules for the DNF concepts", panel.mean_over_folds(measure_ours, concepts))
    names = list(panel.sources(folder).query("classes <= 4").index)
    table = panel.mean_over_folds(measure, panel.every_set(folder, names))
    table["boosting accuracy"] = panel.baselines(folder).loc["hgb"].accuracy
    means = {"mean": table.mean(), "mean of noisy sets": table.loc[panel.NOISY].mean()}
    show(
        "Rules on sets of up to four classes",
        pd.concat([table, pd.DataFrame(means).T]).rename_axis("set"),
    )
