"""FeatNN among TabArena's published results. docs/benchmarks.md gives the method."""

from __future__ import annotations

import contextlib
import time
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.ours import table_models
from benchmarks.panel import Fold, sources
from benchmarks.peers.boosting import CatBoost
from benchmarks.report import show
from skfeatnn import FeatNNClassifier
from skfeatnn._tables.featnn import ensemble

EFFORTS = ["quick", "normal", "best"]
SEEDS = range(3)
CATBOOSTS = {"CatBoost": False, "CatBoost, stopped early": True}
# The parts that the blend may use: the additive model, the network and the trees.
ABLATIONS = {
    "additive model alone": [0],
    "without the trees": [0, 1],
    "without the network": [0, 2],
}
ANCHOR, CATBOOST = "RF (default)", "CAT (default)"
LANDMARKS = {
    "AutoGluon 1.5 (extreme, 4h)": "AutoGluon 1.5",
    "TA-TABPFN-3 (default)": "TabPFN-3",
    "REALMLP_GPU (tuned + ensemble)": "RealMLP, tuned and ensembled",
    "GBM (tuned + ensemble)": "LightGBM, tuned and ensembled",
    "CAT (tuned + ensemble)": "CatBoost, tuned and ensembled",
    CATBOOST: "CatBoost",
    "EBM (default)": "EBM",
    "GBM (default)": "LightGBM",
    ANCHOR: "random forest",
}
PLOT = Path("docs/images/tabarena.png")


def first_splits(folder: Path) -> dict[str, Fold]:
    """Return each set's first split. A regression's target is of floats."""
    splits = {}
    for name, about in sources(folder).iterrows():
        types = dict.fromkeys(filter(None, about.categorical.split(",")), "category")
        X = pd.read_csv(
            folder / f"{name}.csv.gz",
            dtype=types,
            keep_default_na=False,
            na_values=[""],
        )
        is_test, y = X.pop("is_test").astype(bool), X.pop("target")
        y = (
            y.astype(float)
            if about.task == "regression"
            else y.rank(method="dense").astype(int) - 1
        )
        splits[name] = Fold(X[~is_test], y[~is_test], X[is_test], y[is_test])
    return splits


def error(model: Any, fold: Fold) -> float:
    """Return TabArena's error: the RMSE, 1 - AUC, or for more classes the log loss."""
    if fold.y_train.dtype.kind == "f":
        return root_mean_squared_error(fold.y_test, model.predict(fold.X_test))
    proba = model.predict_proba(fold.X_test)
    if proba.shape[1] == 2:
        return 1 - roc_auc_score(fold.y_test, proba[:, 1])
    return log_loss(fold.y_test, proba, labels=range(proba.shape[1]))


def ratings(errors: pd.DataFrame) -> pd.Series:
    """Return each column's Bradley-Terry rating, with the random forest at 1000."""
    # A method that has no result on a set plays no game there.
    gaps = errors.to_numpy()[:, None, :] - errors.to_numpy()[:, :, None]
    wins = np.nansum(1 + np.sign(gaps), axis=0) / 2
    np.fill_diagonal(wins, 0)
    # Half a win for each method keeps one that never wins finite.
    won, games, strengths = wins.sum(axis=1) + 0.5, wins + wins.T, np.ones(len(wins))
    for _ in range(1000):
        strengths = won / (games / np.add.outer(strengths, strengths)).sum(axis=1)
        strengths /= strengths[errors.columns.get_loc(ANCHOR)]
    return pd.Series(1000 + 400 * np.log10(strengths), errors.columns)


def blending_only(kept: list[int]) -> Any:
    blend = ensemble.blend_weights

    def restricted(parts: list[Any], *rest: Any) -> Any:
        weights = np.zeros(len(parts))
        weights[kept] = blend([parts[index] for index in kept], *rest)
        return weights

    return mock.patch.object(ensemble, "blend_weights", restricted)


@cache
def warm_up() -> None:
    X = np.random.default_rng(0).normal(size=(300, 3))
    FeatNNClassifier(effort="quick").fit(X, X[:, 0] * X[:, 1] > 0)


def measure(name: str, seed: int, fold: Fold) -> tuple[float, float]:
    """Return a model's test error, and the processor seconds of its fit."""
    warm_up()
    model = table_models(fold.y_train.dtype.kind == "f")["FeatNN"]
    model.set_params(effort=name if name in EFFORTS else "normal", random_state=seed)
    if name in CATBOOSTS:
        model = CatBoost(CATBOOSTS[name])
    is_ablated = name in ABLATIONS
    with blending_only(ABLATIONS[name]) if is_ablated else contextlib.nullcontext():
        start = time.process_time()
        model.fit(fold.X_train, fold.y_train)
        seconds = time.process_time() - start
    return error(model, fold), seconds


def plot(published: pd.DataFrame, ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="Seconds to fit all the sets", ylabel="Elo"
    )
    label = "Published: most are eight fits, on eight cores or a GPU"
    axes.plot(published.seconds, published.Elo, ".", color="silver", label=label)
    named = published.loc[list(LANDMARKS)].rename(LANDMARKS)
    axes.plot(named.seconds, named.Elo, "o", color="dimgray")
    axes.plot(ours.seconds, ours.Elo, "o-", label="FeatNN, on one core")
    axes.plot(
        peers.seconds,
        peers.Elo,
        "s",
        color="C1",
        label="One fit of a peer, on one core",
    )
    for name, row in pd.concat([named, ours, peers]).iterrows():
        is_ours = name in ours.index
        side = "center" if is_ours else "right" if row.seconds > 1e4 else "left"
        axes.annotate(
            f"  {name}  ",
            (row.seconds, row.Elo),
            (0, 10 * is_ours),
            textcoords="offset points",
            ha=side,
            va="center_baseline",
            size=8,
        )
    axes.set_ylim(bottom=900)
    axes.legend(loc="lower right")
    figure.savefig(PLOT, dpi=110)


def run(folder: Path) -> None:
    splits, table = first_splits(folder), pd.read_csv(folder / "published.csv")
    # The largest go first, so that the workers finish together.
    splits = dict(sorted(splits.items(), key=lambda item: -item[1].X_train.size))
    errors = table.pivot(index="dataset", columns="method", values="metric_error")
    runs = [(effort, seed) for effort in EFFORTS for seed in SEEDS]
    runs += [(name, 0) for name in (*CATBOOSTS, *ABLATIONS)]
    rows, ratios = [], {}
    for name, seed in runs:
        found = pd.DataFrame(
            Parallel(-1)(delayed(measure)(name, seed, f) for f in splits.values()),
            list(splits),
            ["error", "seconds"],
        )
        ratios[name, seed] = np.log(found.error / errors[CATBOOST])
        rating = ratings(errors.assign(ours=found.error))["ours"]
        rows.append((name, rating, ratios[name, seed].mean(), found.seconds.sum()))
    columns = ["model", "Elo", "log ratio", "seconds"]
    ours = pd.DataFrame(rows, columns=columns).groupby("model", sort=False).mean()
    ours["published ahead"] = [(ratings(errors) > rating).sum() for rating in ours.Elo]
    ours["Elo by seed"] = (
        pd.DataFrame(rows, columns=columns)
        .groupby("model")
        .Elo.agg(lambda each: " ".join(f"{x:.0f}" for x in each))
    )
    show("TabArena: run here", ours)
    published = pd.DataFrame(
        {
            "Elo": ratings(errors),
            "log ratio": np.log(errors.div(errors[CATBOOST], axis=0)).mean(),
            "seconds": table.groupby("method").time_train_s.sum(),
        }
    )
    show(
        "TabArena: published",
        published.sort_values("Elo", ascending=False).rename(LANDMARKS),
    )
    by_set = pd.DataFrame(ratios).T.groupby(level=0).mean().T[EFFORTS]
    show("TabArena: log ratio by set", by_set.rename_axis("set").round(3))
    plot(published, ours.loc[EFFORTS], ours.loc[list(CATBOOSTS)].nlargest(1, "Elo"))
