"""What selection costs ahead of logistic regression, and how much noise it drops."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import panel
from benchmarks.peers.scikit_learn import prepared
from benchmarks.report import show
from skfeatnn import InfoGainSelector


def noise_columns(index: pd.Index) -> pd.DataFrame:
    rng, n = np.random.default_rng(int(index.to_numpy().sum())), len(index)
    columns = {}
    for copy in range(10):
        columns[f"normal {copy}"] = rng.normal(size=n)
        columns[f"count {copy}"] = rng.poisson(2, n)
        for levels in (2, 10, 200):
            columns[f"{levels} levels {copy}"] = pd.Categorical(
                rng.integers(levels, size=n)
            )
    return pd.DataFrame(columns, index=index)


def measure(fold: panel.Fold) -> dict[str, float]:
    result = {}
    for name, settings in (
        ("AUC, all columns", {"k": "all"}),
        ("AUC, default", {}),
        ("AUC, mean rule", {"threshold": "mean"}),
    ):
        model = make_pipeline(
            InfoGainSelector(**settings), prepared(LogisticRegression(max_iter=1000))
        )
        result[name] = panel.scores(model.fit(fold.X_train, fold.y_train), fold)["auc"]
    noisy = fold.X_train.join(noise_columns(fold.X_train.index))
    support = InfoGainSelector().fit(noisy, fold.y_train).get_support()
    return result | {"noise dropped": 1 - support[fold.X_train.shape[1] :].mean()}


def run(folder: Path) -> None:
    table = panel.mean_over_folds(measure, panel.every_set(folder, panel.NOISY))
    table.loc["mean"] = table.mean()
    show("Selection", table)

    weka = pd.read_csv(folder / "weka_scores.tsv", sep="\t", na_filter=False)
    gaps = []
    for name, expected in weka.groupby("dataset"):
        selector = InfoGainSelector().fit(*panel.load(folder, str(name)))
        gaps += [
            *(selector.gains_ - expected.gain),
            *(selector.gain_ratios_ - expected.gain_ratio),
        ]
        for column, cuts in zip(expected.column, expected.mdl_cuts, strict=True):
            pairs = zip(selector.cuts_.get(column, []), cuts.split(), strict=True)
            gaps += [ours - float(theirs) for ours, theirs in pairs]
    print(f"\nThe largest gap from Weka's scores and cuts is {np.abs(gaps).max():.1e}.")
