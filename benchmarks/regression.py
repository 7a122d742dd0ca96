"""The regressors' R², beside the recorded scores of their peers."""

from __future__ import annotations

from pathlib import Path

from benchmarks import panel
from benchmarks.report import show
from skfeatnn import FeatNNRegressor, ScorecardRegressor


def measure(fold: panel.Fold) -> dict[str, float]:
    models = {
        "FeatNN": FeatNNRegressor(random_state=0),
        "scorecard": ScorecardRegressor(),
        "sloped scorecard": ScorecardRegressor(interpolate=True),
    }
    return {name: m.fit(*fold[:2]).score(*fold[2:]) for name, m in models.items()}


def run(folder: Path) -> None:
    table = panel.mean_over_folds(measure, panel.every_set(folder))
    table = table.join(panel.baselines(folder).r2.unstack("model"))
    table.loc["mean"] = table.mean()
    show("R²", table)
