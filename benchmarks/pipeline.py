"""What each of the four parts adds at its defaults, beside MLPClassifier."""

from __future__ import annotations

import time
import warnings
from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

from benchmarks import panel
from benchmarks.peers.scikit_learn import mlp
from benchmarks.report import show
from skfeatnn import (
    BackpropClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    ThermometerEncoder,
)


def measure(fold: panel.Fold) -> dict[str, float]:
    select, encode = InfoGainSelector(), ThermometerEncoder()
    construct, network = FringeFeatureConstructor(), BackpropClassifier(random_state=0)
    models = {
        "encoder, network": make_pipeline(encode, network),
        "with the selector": make_pipeline(select, encode, network),
        "all four": make_pipeline(select, encode, construct, network),
        "MLPClassifier": mlp(False),
        "MLPClassifier, stopped early": mlp(True),
    }
    found = {}
    for name, model in models.items():
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            model.fit(fold.X_train, fold.y_train)
        figures = {"seconds": time.process_time() - start} | panel.scores(model, fold)
        found |= {f"{name}|{key}": value for key, value in figures.items()}
    return found


def run(folder: Path) -> None:
    table = panel.mean_over_folds(measure, panel.every_set(folder))
    table.columns = table.columns.str.split("|", expand=True)
    losses = table.xs("log_loss", axis=1, level=1)
    show("Log loss", losses, 3)
    means = table.mean().unstack(sort=False)
    rises = losses.sub(losses["encoder, network"], axis=0)
    summary = pd.DataFrame(
        {
            **means[panel.METRICS],
            "largest rise in log loss": rises.max(),
            "time over MLPClassifier's": means.seconds / means.seconds["MLPClassifier"],
        }
    )
    show("Means over the panel", summary.loc[losses.columns].rename_axis("model"))
