"""Reading a folder of TabArena's sets. docs/benchmarks.md gives its layout."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from benchmarks.panel import Fold, sources


def first_splits(folder: Path) -> dict[str, Fold]:
    """Return each set's first split. A regression's target is of floats."""
    splits = {}
    for name, about in sources(folder).iterrows():
        types = dict.fromkeys(filter(None, about.categorical.split(",")), "category")
        X = pd.read_csv(
            folder / f"{name}.csv.gz",
            dtype=types,
            keep_default_na=False,
            na_values=[""],
        )
        is_test, y = X.pop("is_test").astype(bool), X.pop("target")
        y = (
            y.astype(float)
            if about.task == "regression"
            else y.rank(method="dense").astype(int) - 1
        )
        splits[name] = Fold(X[~is_test], y[~is_test], X[is_test], y[is_test])
    return splits


def error(model: Any, fold: Fold) -> float:
    """Return TabArena's error: the RMSE, 1 - AUC, or for more classes the log loss."""
    if not is_classifier(model):
        return root_mean_squared_error(fold.y_test, model.predict(fold.X_test))
    proba = model.predict_proba(fold.X_test)
    if proba.shape[1] == 2:
        return 1 - roc_auc_score(fold.y_test, proba[:, 1])
    return log_loss(fold.y_test, proba, labels=model.classes_)
