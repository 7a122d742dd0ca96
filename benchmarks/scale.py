"""Fitting a million rows of 50 mixed columns, each model in a fresh process."""

from __future__ import annotations

import resource
import sys

import pandas as pd
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from benchmarks.ours import table_models
from benchmarks.peers.boosting import BOOSTERS
from benchmarks.report import in_fresh_process, seconds, show
from benchmarks.tables import mixed_table

N_ROWS = 1_000_000


def measure(name: str) -> dict[str, float]:
    threadpool_limits(1)
    X, y = mixed_table(N_ROWS + 20_000)
    peer = BOOSTERS.get(name.split(",")[0])
    model = peer("early" in name) if peer else table_models()[name]
    model.fit(X[:5000], y[:5000])
    elapsed = seconds(lambda: model.fit(X[:N_ROWS], y[:N_ROWS]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": elapsed,
        "process peak, GB": peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        "test log loss": log_loss(y[N_ROWS:], model.predict_proba(X[N_ROWS:])),
    }


def run() -> None:
    # CatBoost is left out, as its thousand rounds would take most of the run.
    names = pd.Index(
        [
            "boosting",
            "boosting, stopped early",
            "LightGBM",
            "LightGBM, stopped early",
            "FeatNN",
            "scorecard",
        ],
        name="model",
    )
    table = pd.DataFrame([in_fresh_process(measure, name) for name in names], names)
    table.insert(0, "time over boosting's", table.seconds / table.seconds["boosting"])
    show("A million rows", table, 3)
