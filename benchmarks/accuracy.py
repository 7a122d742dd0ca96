"""FeatNNClassifier on the panel, beside recorded peers and a timed MLPClassifier."""

from __future__ import annotations

import warnings
from functools import cache
from pathlib import Path

import pandas as pd
from sklearn.neural_network import MLPClassifier

from benchmarks import panel
from benchmarks.peers.scikit_learn import prepared
from benchmarks.report import seconds, show
from skfeatnn import FeatNNClassifier
from skfeatnn.datasets import make_parity

METRICS = ["accuracy", "auc", "log_loss"]


@cache
def warm_up() -> None:
    FeatNNClassifier(n_members=1, random_state=0).fit(*make_parity(random_state=0))


def measure(fold: panel.Fold) -> dict[str, float]:
    warm_up()
    model, peer = (
        FeatNNClassifier(random_state=0),
        prepared(MLPClassifier(random_state=0)),
    )
    ours = seconds(lambda: model.fit(fold.X_train, fold.y_train))
    with warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: peer.fit(fold.X_train, fold.y_train))
    return panel.scores(model, fold) | {"fit_s": ours, "mlp_fit_s": theirs}


def run(folder: Path) -> None:
    ours, peers = (
        panel.mean_over_folds(measure, panel.every_set(folder)),
        panel.baselines(folder),
    )
    show(
        "FeatNNClassifier by set",
        ours.assign(boosting_accuracy=peers.loc["hgb"].accuracy).round(4),
    )
    rows = []
    for group, names in (("all", ours.index), ("noisy", panel.NOISY)):
        for peer in ("hgb", "catboost", "rf", "mlp", "logreg"):
            theirs = peers.loc[peer].filter(names, axis=0)
            mine = ours.loc[theirs.index]
            pairs = {
                m: f"{mine[m].mean():.4f} / {theirs[m].mean():.4f}" for m in METRICS
            }
            rows.append({"sets": f"{group} ({len(theirs)})", "peer": peer} | pairs)
    show("Means, ours / the peer's", pd.DataFrame(rows))
    totals = ours[["fit_s", "mlp_fit_s"]].sum()
    print(
        f"\nTotal fit time is {totals.fit_s / totals.mlp_fit_s:.2f} of MLPClassifier's."
    )
