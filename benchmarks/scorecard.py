"""ScorecardClassifier beside EBM, optbinning and boosting."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import panel
from benchmarks.peers import scorecards
from benchmarks.report import show
from skfeatnn import ScorecardClassifier

GROUPS = {
    "nearly additive": [
        "german",
        "crx",
        "pima",
        "heart_cleveland",
        "telco_churn",
        "taiwan_default",
    ],
    "rich in interactions": ["hmeq", "phoneme", "magic", "bank_marketing", "adult"],
}


def ours(X: pd.DataFrame, y: pd.Series, **settings: Any) -> tuple[Any, int]:
    model = ScorecardClassifier(**settings).fit(X, y)
    return model, len(model.table())


MODELS = {
    "scorecard": ours,
    "no interactions": partial(ours, max_interactions=0),
    "optbinning": scorecards.optbinning,
    "boosting": scorecards.boosting,
    "EBM": scorecards.ebm,
}
BASELINES = {"optbinning": "optbinning", "boosting": "hgb", "EBM": "ebm4"}


def cost(fit: Callable[..., tuple[Any, int]], fold: panel.Fold) -> dict[str, float]:
    X, y = fold.X_train, fold.y_train == fold.y_train.max()
    with warnings.catch_warnings(action="ignore"):
        # Keeps imports and the loading of compiled code out of the time.
        fit(X.iloc[:: len(X) // 200, :2], y[:: len(X) // 200])
        start = time.perf_counter()
        _, n_numbers = fit(X, y)
    return {"seconds": time.perf_counter() - start, "numbers": n_numbers}


def accuracy(fit: Callable[..., tuple[Any, int]], fold: panel.Fold) -> dict[str, float]:
    model, n_rows = fit(fold.X_train, fold.y_train)
    n_terms = len(model.interactions_)
    sizes = {
        "interactions": n_terms,
        "rows a column": (n_rows - 1 - n_terms) / model.n_features_in_,
    }
    return panel.scores(model, fold) | sizes


def measure(model: str, folder: Path, names: list[str]) -> pd.DataFrame:
    """Take a peer's accuracy from the baselines, and all costs from the first fold."""
    fit, sets = MODELS[model], list(panel.every_set(folder, names))
    if model in BASELINES:
        scores = panel.baselines(folder).loc[BASELINES[model]][
            ["accuracy", "auc", "log_loss"]
        ]
    else:
        scores = panel.mean_over_folds(partial(accuracy, fit), sets)
    return panel.mean_over_folds(partial(cost, fit), sets, n_folds=1).join(scores)


def run(folder: Path) -> None:
    for group, names in GROUPS.items():
        results = {model: measure(model, folder, names) for model in MODELS}
        for result in results.values():
            result["time over boosting's"] = (
                result.seconds / results["boosting"].seconds
            )
        table = pd.concat(results, names=["model"]).drop(columns="seconds")
        show(f"Log loss on sets that are {group}", table.log_loss.unstack("model"))
        show(
            f"Means on sets that are {group}", table.groupby("model", sort=False).mean()
        )
