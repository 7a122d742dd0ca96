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
from benchmarks.accuracy import peer
from benchmarks.peers import scorecards
from benchmarks.report import seconds, show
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
CREDIT = [
    "german",
    "crx",
    "hmeq",
    "taiwan_default",
    "telco_churn",
    "bank_marketing",
    "adult",
]
SHORT = {
    "max_features": 10,
    "max_bins": 5,
    "min_bin_size": 0.05,
    "monotonic_cst": "auto",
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
BASELINES = {"optbinning": "optbinning", "EBM": "ebm4"}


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
    """Take costs from the first fold, and EBM's and optbinning's scores as recorded."""
    fit, sets = MODELS[model], list(panel.every_set(folder, names))
    if model in BASELINES:
        scores = panel.baselines(folder).loc[BASELINES[model]][
            ["accuracy", "auc", "log_loss"]
        ]
    elif model == "boosting":
        scores = peer(model, folder, names)[panel.METRICS]
    else:
        scores = panel.mean_over_folds(partial(accuracy, fit), sets)
    return panel.mean_over_folds(partial(cost, fit), sets, n_folds=1).join(scores)


def short_cards(folder: Path) -> None:
    def on_fold(
        fit: Callable[..., tuple[Any, int]], fold: panel.Fold
    ) -> dict[str, float]:
        event = fold.y_train.max()
        fold = fold._replace(y_train=fold.y_train == event, y_test=fold.y_test == event)
        with warnings.catch_warnings(action="ignore"):
            return panel.scores(fit(fold.X_train, fold.y_train)[0], fold)

    sets, results = list(panel.every_set(folder, CREDIT)), {}
    for name, fit in {
        "default card": ours,
        "short card": partial(ours, **SHORT),
        "short card, no interactions": partial(ours, max_interactions=0, **SHORT),
        "optbinning": scorecards.short_optbinning,
    }.items():
        costs = pd.DataFrame([cost(fit, panel.folds(*data)[0]) for _, data in sets])
        scores = panel.mean_over_folds(partial(on_fold, fit), sets)
        results[name] = pd.concat([scores[["auc", "log_loss"]].mean(), costs.mean()])
    show("Means for short cards", pd.DataFrame(results).T.rename_axis("model"))


def after_the_fit(folder: Path) -> None:
    X, y = panel.load(folder, "adult")
    many, ratios = X.sample(1_000_000, replace=True, random_state=0), {}
    for name, settings in {"default card": {}, "short card": SHORT}.items():
        model = ScorecardClassifier(**settings).fit(X, y)
        ratios[name] = {
            method: seconds(partial(getattr(model, method), many), 3)
            / seconds(partial(model.predict_proba, many), 3)
            for method in ("reason_table", "monitor")
        }
    show(
        "Time over scoring's, on a million rows",
        pd.DataFrame(ratios).T.rename_axis("model"),
        2,
    )


def run(folder: Path) -> None:
    short_cards(folder)
    after_the_fit(folder)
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
