"""What each part of FeatNNClassifier buys on the panel."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import panel
from benchmarks.report import show
from skfeatnn import FeatNNClassifier

VARIANTS: dict[str, dict[str, Any]] = {
    "defaults": {},
    'effort="quick"': {"effort": "quick"},
    "construct=False": {"construct": False},
    "interpolate=False": {"interpolate": False},
    "n_members=1": {"n_members": 1},
}


def measure(settings: dict[str, Any], fold: panel.Fold) -> dict[str, float]:
    model = FeatNNClassifier(random_state=0, **settings)
    return panel.scores(model.fit(fold.X_train, fold.y_train), fold)


def run(folder: Path) -> None:
    results = {
        name: panel.mean_over_folds(partial(measure, settings), panel.every_set(folder))
        for name, settings in VARIANTS.items()
    }
    rows = []
    for name, result in results.items():
        change = 100 * (result.accuracy - results["defaults"].accuracy)
        worst = f"{change.idxmin()} ({change.min():+.1f})" if change.any() else ""
        rows.append({"variant": name, **result.mean(), "largest loss (points)": worst})
    show("Ablation: means over the panel", pd.DataFrame(rows))
