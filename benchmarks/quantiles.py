"""Quantiles 0.1 and 0.9 on the regression sets, beside histogram boosting."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import mean_pinball_loss

from benchmarks import panel
from benchmarks.peers.boosting import HistogramBoosting
from benchmarks.report import show
from skfeatnn import FeatNNRegressor, ScorecardRegressor

OURS = {
    "FeatNN": partial(FeatNNRegressor, random_state=0),
    "scorecard": ScorecardRegressor,
}


def measure(make: Any, level: float, *arguments: Any) -> dict[str, float]:
    *settings, fold = arguments
    model = make(*settings, loss="quantile", quantile=level)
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
        results = {
            name: panel.mean_over_folds(partial(measure, make, level), sets)
            for name, make in OURS.items()
        }
        results["boosting"] = panel.at_its_better(
            partial(measure, HistogramBoosting, level), sets, "loss"
        )
        table = pd.concat(results, axis=1).swaplevel(axis=1)
        table.loc["mean"] = table.mean()
        show(f"Pinball loss at {level}, over a constant's", table.loss, 3)
        show(
            f"Share covered at {level}",
            table.covered.assign(rows=table.rows.FeatNN.astype(int)),
            3,
        )
