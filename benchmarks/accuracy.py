"""Our classifiers on the panel, beside their peers."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import panel
from benchmarks.peers.boosting import CatBoost, HistogramBoosting, LightGBM
from benchmarks.peers.scikit_learn import mlp
from benchmarks.report import show
from skfeatnn import FeatNNClassifier, ScorecardClassifier

OURS = {
    "FeatNN": partial(FeatNNClassifier, random_state=0),
    "scorecard": ScorecardClassifier,
}
# Each peer that can stop early, with its name among the baselines.
STOPPABLE = {
    "CatBoost": (CatBoost, "catboost"),
    "LightGBM": (LightGBM, None),
    "boosting": (HistogramBoosting, "hgb"),
    "MLPClassifier": (mlp, "mlp"),
}
# EBM stops early at its defaults, and the others have no rounds to stop.
RECORDED = {"EBM": "ebm4", "random forest": "rf", "logistic regression": "logreg"}


def measure(make: Callable[..., Any], *arguments: Any) -> dict[str, float]:
    *settings, fold = arguments
    fold = panel.numbered(fold)
    with warnings.catch_warnings(action="ignore"):
        return panel.scores(make(*settings).fit(*fold[:2]), fold)


def peer(name: str, folder: Path, names: list[str] | None = None) -> pd.DataFrame:
    make, key = STOPPABLE[name]
    recorded = panel.baselines(folder).loc[key] if key else None
    sets = list(panel.every_set(folder, names))
    return panel.at_its_better(partial(measure, make), sets, "log_loss", recorded)


def run(folder: Path) -> None:
    results = {
        name: panel.mean_over_folds(partial(measure, make), panel.every_set(folder))
        for name, make in OURS.items()
    }
    for name in STOPPABLE:
        # CatBoost would take hours on the whole panel.
        results[name] = peer(name, folder, panel.NOISY if name == "CatBoost" else None)
    results |= {
        name: panel.baselines(folder).loc[key] for name, key in RECORDED.items()
    }
    losses = pd.DataFrame({name: table.log_loss for name, table in results.items()})
    show("Log loss by set", losses.rename_axis("set"))
    for group, names in (("the noisy sets", panel.NOISY), ("all sets", losses.index)):
        means = {
            name: table.loc[names, panel.METRICS].mean()
            for name, table in results.items()
            if set(names) <= set(table.index)
        }
        show(f"Means over {group}", pd.DataFrame(means).T.rename_axis("model"))
