"""Quantiles 0.1 and 0.9 on the regression sets, beside histogram boosting."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_pinball_loss

from benchmarks import panel
from benchmarks.report import show
from skfeatnn import FeatNNRegressor, ScorecardRegressor

MODELS = {
    "FeatNN": FeatNNRegressor(random_state=0),
    "scorecard": ScorecardRegressor(),
    "boosting": HistGradientBoostingRegressor(random_state=0),
    "boosting, stopped early": HistGradientBoostingRegressor(
        max_iter=1000, early_stopping=True, random_state=0
    ),
}


def with_commonest_levels(fold: panel.Fold) -> panel.Fold:
    """Boosting takes 255 levels at most, so the rarer ones become gaps."""
    train, test = fold.X_train.copy(), fold.X_test.copy()
    for name in train.select_dtypes("category"):
        kept = train[name].value_counts().index[:255].tolist()
        for X in (train, test):
            X[name] = X[name].cat.set_categories(kept)
    return fold._replace(X_train=train, X_test=test)


def measure(model: Any, level: float, fold: panel.Fold) -> dict[str, float]:
    model = clone(model).set_params(loss="quantile", quantile=level)
    if isinstance(model, HistGradientBoostingRegressor):
        fold = with_commonest_levels(fold)
    found = model.fit(fold.X_train, fold.y_train).predict(fold.X_test)
    constant = np.full(len(found), fold.y_train.quantile(level))
    ours, flat = (
        mean_pinball_loss(fold.y_test, each, alpha=level) for each in (found, constant)
    )
    return {
        "loss": ours / flat,
        "covered": np.mean(fold.y_test <= found),
        "rows": len(fold.y_train) + len(found),
    }


def run(folder: Path) -> None:
    sets = list(panel.every_set(folder))
    for level in (0.1, 0.9):
        table = pd.concat(
            {
                name: panel.mean_over_folds(partial(measure, model, level), sets)
                for name, model in MODELS.items()
            },
            axis=1,
        ).swaplevel(axis=1)
        table.loc["mean"] = table.mean()
        show(f"Pinball loss at {level}, over a constant's", table.loss, 3)
        show(
            f"Share covered at {level}",
            table.covered.assign(rows=table.rows.FeatNN.astype(int)),
            3,
        )
