"""NeuroRuleClassifier beside small trees, also where the positive class is rare."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks import panel
from benchmarks.peers.scikit_learn import prepared
from benchmarks.report import show
from skfeatnn import NeuroRuleClassifier, ScorecardClassifier

# The noisy sets that still have over 30 positives when those are 5%.
THINNED = ["german", "telco_churn", "adult", "bank_marketing", "taiwan_default"]


def measure(fold: panel.Fold, compares_seeds: bool = False) -> dict[str, float]:
    model = NeuroRuleClassifier(random_state=0).fit(*fold[:2])
    result = panel.scores(model, fold) | {
        "rules": len(model.rules_),
        "conditions": sum(len(rule.conditions) for rule in model.rules_),
    }
    if compares_seeds:
        other = NeuroRuleClassifier(random_state=1).fit(*fold[:2])
        result["seeds differ"] = np.mean(
            other.predict(fold.X_test) != model.predict(fold.X_test)
        )
    return result


def thinned(X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    is_kept = (y != y.value_counts().idxmin()).to_numpy(copy=True)
    rare = np.random.default_rng(0).permutation(np.flatnonzero(~is_kept))
    is_kept[rare[: is_kept.sum() // 19]] = True
    return X[is_kept], y[is_kept]


def measure_thinned(fold: panel.Fold) -> dict[str, float]:
    tree = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=13, random_state=0
    )
    models = {
        "rules": NeuroRuleClassifier(random_state=0),
        "tree": prepared(tree),
        "scorecard": ScorecardClassifier(),
    }
    scores = {name: panel.scores(m.fit(*fold[:2]), fold) for name, m in models.items()}
    return {
        f"{name} {m}": own[m] for m in panel.METRICS for name, own in scores.items()
    }


def run(folder: Path) -> None:
    others = panel.sources(folder).query("classes <= 4").index.difference(panel.NOISY)
    noisy = panel.mean_over_folds(
        partial(measure, compares_seeds=True), panel.every_set(folder, panel.NOISY)
    )
    table = pd.concat(
        [noisy, panel.mean_over_folds(measure, panel.every_set(folder, list(others)))]
    )
    show(
        "Rules on sets of up to four classes",
        table.drop(columns="calibration_error"),
        3,
    )
    peers, rows = panel.baselines(folder), []
    for group, names in (("noisy", panel.NOISY), ("all", table.index)):
        for name, own in (
            ("rules", table),
            *((p, peers.loc[p]) for p in ("tree12", "figs")),
        ):
            own = own.filter(names, axis=0).filter(
                [*panel.METRICS, "rules", "seeds differ"]
            )
            rows.append({"sets": f"{group} ({len(own)})", "model": name, **own.mean()})
    show("Means", pd.DataFrame(rows))
    sets = ((name, thinned(*data)) for name, data in panel.every_set(folder, THINNED))
    table = panel.mean_over_folds(measure_thinned, sets)
    table.loc["mean"] = table.mean()
    show("Thinned to 5% positives", table, 3)
