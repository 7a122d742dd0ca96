"""The regressors' R², beside their peers'."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from sklearn.metrics import r2_score

from benchmarks import panel
from benchmarks.peers.boosting import BOOSTERS
from benchmarks.report import show
from skfeatnn import FeatNNRegressor, ScorecardRegressor


def measure(fold: panel.Fold) -> dict[str, float]:
    models = {
        "FeatNN": FeatNNRegressor(random_state=0),
        "scorecard": ScorecardRegressor(),
        "sloped scorecard": ScorecardRegressor(interpolate=True),
    }
    return {name: m.fit(*fold[:2]).score(*fold[2:]) for name, m in models.items()}


def measure_peer(name: str, stops_early: bool, fold: panel.Fold) -> dict[str, float]:
    X, y, X_test, y_test = panel.numbered(fold)
    return {
        "error": 1
        - r2_score(y_test, BOOSTERS[name](stops_early).fit(X, y).predict(X_test))
    }


def run(folder: Path) -> None:
    sets, recorded = list(panel.every_set(folder)), panel.baselines(folder)
    table, errors = (
        panel.mean_over_folds(measure, sets),
        recorded.assign(error=1 - recorded.r2),
    )
    for name, key in (
        ("CatBoost", "catboost"),
        ("LightGBM", None),
        ("boosting", "hgb"),
    ):
        known = errors.loc[key] if key else None
        table[name] = (
            1
            - panel.at_its_better(
                partial(measure_peer, name), sets, "error", known
            ).error
        )
    table["ridge"] = recorded.r2["ridge"]
    table.loc["mean"] = table.mean()
    show("R²", table)
