"""Reading a folder of data sets. docs/benchmarks.md gives its layout."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils.parallel import Parallel, delayed

NOISY = [
    "german",
    "crx",
    "pima",
    "heart_cleveland",
    "vote",
    "telco_churn",
    "adult",
    "bank_marketing",
    "taiwan_default",
]


METRICS = ["accuracy", "auc", "log_loss"]


class Fold(NamedTuple):
    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


def sources(folder: Path) -> pd.DataFrame:
    return pd.read_csv(
        folder / "SOURCES.tsv", sep="\t", index_col="name", na_filter=False
    )


def baselines(folder: Path) -> pd.DataFrame:
    return pd.read_csv(
        folder / "baselines.csv", index_col=["model", "dataset"]
    ).sort_index()


def load(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    categorical = filter(None, sources(folder).categorical[name].split(","))
    frame = pd.read_csv(folder / f"{name}.csv.gz").astype(
        dict.fromkeys(categorical, "category")
    )
    if "classes" not in sources(folder):
        return frame.drop(columns="target"), frame.target.astype(float)
    frame = frame[frame.groupby("target").target.transform("size") >= 5]
    return frame.drop(columns="target"), frame.target


def folds(X: pd.DataFrame, y: pd.Series) -> list[Fold]:
    """Return the folds that the baselines were measured on."""
    splitter = KFold if y.dtype.kind == "f" else StratifiedKFold
    splits = splitter(5, shuffle=True, random_state=0).split(X, y)
    return [Fold(X.iloc[a], y.iloc[a], X.iloc[b], y.iloc[b]) for a, b in splits]


def mean_over_folds(
    measure: Callable[[Fold], dict[str, float]],
    sets: Iterable[tuple[str, tuple[pd.DataFrame, pd.Series]]],
    n_folds: int = 5,
) -> pd.DataFrame:
    tasks = [(name, fold) for name, data in sets for fold in folds(*data)[:n_folds]]
    results = Parallel(-1)(delayed(measure)(fold) for _, fold in tasks)
    names = pd.Index([name for name, _ in tasks], name="set")
    return pd.DataFrame(results, index=names).groupby("set").mean()


def every_set(folder: Path, names: Iterable[str] | None = None) -> Any:
    return ((name, load(folder, name)) for name in names or sources(folder).index)


def scores(model: Any, fold: Fold) -> dict[str, float]:
    proba = model.predict_proba(fold.X_test)
    is_right = model.classes_[proba.argmax(axis=1)] == fold.y_test.to_numpy()
    confidence = proba.max(axis=1)
    gaps = pd.Series(is_right - confidence).groupby(
        (confidence * 10).astype(int).clip(max=9)
    )
    ranked = proba[:, 1] if proba.shape[1] == 2 else proba
    return {
        "accuracy": is_right.mean(),
        "auc": roc_auc_score(fold.y_test, ranked, multi_class="ovr"),
        "log_loss": log_loss(fold.y_test, proba),
        "calibration_error": gaps.sum().abs().sum() / len(proba),
    }


def at_its_better(
    measure: Callable[[bool, Fold], dict[str, float]],
    sets: list[Any],
    error: str,
    recorded: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Measure a peer with and without early stopping, and keep its better on each set.

    `recorded` holds results at its defaults, which need not be measured again.
    """
    known = pd.DataFrame() if recorded is None else recorded.filter(dict(sets), axis=0)
    rest = [each for each in sets if each[0] not in known.index]
    both = pd.concat(
        [
            known,
            mean_over_folds(partial(measure, False), rest),
            mean_over_folds(partial(measure, True), sets),
        ]
    )
    return both.sort_values(error).groupby(level=0).head(1).sort_index()


def numbered(fold: Fold) -> Fold:
    """Rename the columns, since LightGBM refuses punctuation in their names."""
    names = [f"x{position}" for position in range(fold.X_train.shape[1])]
    return fold._replace(
        X_train=fold.X_train.set_axis(names, axis=1),
        X_test=fold.X_test.set_axis(names, axis=1),
    )
