"""FeatNNClassifier on the panel, beside the recorded scores of its peers."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from benchmarks import panel
from benchmarks.report import show
from skfeatnn import FeatNNClassifier, ScorecardClassifier

PEERS = ("hgb", "catboost", "ebm4", "rf", "mlp", "logreg")


def featnn(fold: panel.Fold) -> dict[str, float]:
    return panel.scores(FeatNNClassifier(random_state=0).fit(*fold[:2]), fold)


def scorecard(fold: panel.Fold) -> dict[str, float]:
    return panel.scores(ScorecardClassifier().fit(*fold[:2]), fold)


def run(folder: Path) -> None:
    ours = panel.mean_over_folds(featnn, panel.every_set(folder))
    peers = panel.baselines(folder)
    show(
        "FeatNNClassifier by set",
        ours.assign(boosting_log_loss=peers.loc["hgb"].log_loss),
    )
    cards = panel.mean_over_folds(scorecard, panel.every_set(folder, panel.NOISY))
    rows = []
    for group, names, models in (
        ("noisy", panel.NOISY, {"FeatNN": ours, "scorecard": cards}),
        ("all", ours.index, {"FeatNN": ours}),
    ):
        for peer in PEERS:
            theirs = peers.loc[peer].filter(names, axis=0)
            tables = [*(table.loc[theirs.index] for table in models.values()), theirs]
            means = {
                m: " / ".join(f"{t[m].mean():.4f}" for t in tables)
                for m in panel.METRICS
            }
            rows.append({"sets": f"{group} ({len(theirs)})", "peer": peer} | means)
    show("Means: FeatNN, on noisy sets the scorecard, and the peer", pd.DataFrame(rows))
