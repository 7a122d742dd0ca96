"""The panel's noisy sets, damaged as working tables are, beside boosting."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from benchmarks import panel
from benchmarks.peers.boosting import HistogramBoosting
from benchmarks.report import show
from skfeatnn import FeatNNClassifier, ScorecardClassifier

# The large sets are thinned to this many rows, as damage can multiply them.
MAX_ROWS = 5000
OURS: dict[str, Callable[[], Any]] = {
    "FeatNN": partial(FeatNNClassifier, random_state=0),
    "scorecard": ScorecardClassifier,
}


class Damaged(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    weights: Any = None
    groups: Any = None


def numbers(X: pd.DataFrame) -> pd.Index:
    return X.select_dtypes("number").columns


def categories(X: pd.DataFrame) -> pd.Index:
    return X.select_dtypes("category").columns


def repeated(fold: panel.Fold, rows: np.ndarray) -> Damaged:
    X, y = (part.iloc[rows].reset_index(drop=True) for part in fold[:2])
    return Damaged(X, y, fold.X_test)


def clean(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    return Damaged(*fold[:3])


def rows_twice(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    return repeated(fold, np.tile(np.arange(len(fold.y_train)), 2))


def near_copies(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """Four rows a customer, with noise of 2% on each many-valued number.

    Our models get the customers as `groups`, which boosting cannot take.
    """
    damaged = repeated(fold, np.tile(np.arange(len(fold.y_train)), 4))
    for name in numbers(damaged.X):
        if damaged.X[name].nunique() > 20:
            damaged.X[name] = damaged.X[name] * rng.normal(1, 0.02, len(damaged.X))
    return damaged._replace(groups=np.tile(np.arange(len(fold.y_train)), 4))


def oversampled(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """The rarer class is drawn again up to the other's size, and weighted back down."""
    is_rare = (fold.y_train == fold.y_train.value_counts().idxmin()).to_numpy()
    extra = rng.choice(np.flatnonzero(is_rare), len(is_rare) - 2 * is_rare.sum())
    rows = np.append(np.arange(len(is_rare)), extra)
    weights = np.where(is_rare[rows], is_rare.sum() / (~is_rare).sum(), 1)
    return repeated(fold, rows)._replace(weights=weights)


def table_of_counts(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """The first four columns, with numbers split at the median, grouped and counted."""
    X, X_test = (part.iloc[:, :4].copy() for part in (fold.X_train, fold.X_test))
    for name in numbers(X):
        middle = X[name].median()
        X[name], X_test[name] = (1.0 * (part[name] > middle) for part in (X, X_test))
    keys = [*X, "target"]
    groups = X.assign(target=fold.y_train).groupby(keys, observed=True, dropna=False)
    counts = groups.size().reset_index(name="n").astype(X.dtypes.to_dict())
    return Damaged(counts[X.columns], counts.target, X_test, counts.n.to_numpy())


def amounts_as_weights(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    return Damaged(*fold[:3], rng.lognormal(9, 1, len(fold.y_train)).round())


def weights_sum_to_one(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    return Damaged(*fold[:3], np.full(len(fold.y_train), 1 / len(fold.y_train)))


def rare_blanks(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """Two blanks a column in training, and a tenth of the cells blank afterwards."""
    X, X_test = fold.X_train, fold.X_test
    is_blank = rng.random(X.shape).argsort(axis=0) < 2
    return Damaged(
        X.mask(is_blank), fold.y_train, X_test.mask(rng.random(X_test.shape) < 0.1)
    )


def undeclared_codes(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    def coded(X: pd.DataFrame) -> pd.DataFrame:
        own = X[numbers(X)]
        return X.assign(**own.mask(rng.random(own.shape) < 0.005, -99999))

    return Damaged(coded(fold.X_train), fold.y_train, coded(fold.X_test))


def wild_cells(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    own = fold.X_train[numbers(fold.X_train)]
    wild = own.mask(rng.random(own.shape).argsort(axis=0) == 0, 999_999_999)
    return Damaged(fold.X_train.assign(**wild), fold.y_train, fold.X_test)


def respelled_levels(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """Each text level is padded at predict."""
    X_test = fold.X_test.copy()
    for name in categories(X_test):
        if X_test[name].cat.categories.dtype.kind not in "iuf":
            X_test[name] = X_test[name].cat.rename_categories(" {} ".format)
    return Damaged(fold.X_train, fold.y_train, X_test)


def many_levels(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """One column is split at random into 250 levels, near boosting's limit."""
    X = pd.concat([fold.X_train, fold.X_test])
    name = [*categories(X), *X][0]
    codes = (
        pd.factorize(X[name].rank(pct=True) // 0.1 if name in numbers(X) else X[name])[
            0
        ]
        + 1
    )
    parts = 250 // (codes.max() + 1)
    X[name] = pd.Categorical(codes * parts + rng.integers(parts, size=len(X)))
    n_train = len(fold.y_train)
    return Damaged(X[:n_train], fold.y_train, X[n_train:])


def many_columns(fold: panel.Fold, rng: np.random.Generator) -> Damaged:
    """There are 320 more columns, of noise."""

    def widened(X: pd.DataFrame) -> pd.DataFrame:
        noise = pd.DataFrame(rng.integers(2, size=(len(X), 320)), index=X.index)
        return X.join(noise.add_prefix("noise "))

    return Damaged(widened(fold.X_train), fold.y_train, widened(fold.X_test))


DAMAGES = [
    clean,
    rows_twice,
    near_copies,
    oversampled,
    table_of_counts,
    amounts_as_weights,
    weights_sum_to_one,
    rare_blanks,
    undeclared_codes,
    wild_cells,
    respelled_levels,
    many_levels,
    many_columns,
]


def measure(damage: Callable[..., Damaged], fold: panel.Fold) -> dict[str, float]:
    X, y, X_test, weights, groups = damage(fold, np.random.default_rng(0))
    with warnings.catch_warnings(action="ignore"):
        models = {
            n: make().fit(X, y, weights, groups=groups) for n, make in OURS.items()
        }
        for name, stops_early in (("boosting", False), ("stopped early", True)):
            models[name] = HistogramBoosting(stops_early).fit(X, y, weights)
        return {
            n: log_loss(fold.y_test, m.predict_proba(X_test)) for n, m in models.items()
        }


def run(folder: Path, n_folds: int = 2) -> None:
    sets = [
        (name, (X.iloc[rows], y.iloc[rows]))
        for name, (X, y) in panel.every_set(folder, panel.NOISY)
        for rows in [np.random.default_rng(0).permutation(len(y))[:MAX_ROWS]]
    ]
    rows = []
    for damage in DAMAGES:
        by_set = panel.mean_over_folds(partial(measure, damage), sets, n_folds)
        by_set["boosting"] = by_set.boosting.clip(upper=by_set.pop("stopped early"))
        behind = {
            f"sets where {name} is behind": " ".join(
                by_set.index[by_set[name] > by_set.boosting]
            )
            for name in OURS
        }
        rows.append(
            {"damage": damage.__name__.replace("_", " "), **by_set.mean(), **behind}
        )
    show("Mean log loss on damaged tables", pd.DataFrame(rows), 3)
