"""A synthetic table of any size."""

from __future__ import annotations

import numpy as np
import pandas as pd


def mixed_table(
    n_rows: int, n_columns: int = 50, n_levels: int = 8, n_classes: int = 2
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return a table, and classes that are ranges of `mixed_scores`."""
    X, scores = mixed_scores(n_rows, n_columns, n_levels)
    if n_classes == 2:
        return X, scores > 1
    return X, pd.qcut(scores, n_classes, labels=False)


def mixed_scores(
    n_rows: int, n_columns: int = 50, n_levels: int = 8
) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten columns hold six numbers (two with gaps), three categories and a flag."""
    rng, tens = np.random.default_rng(0), n_columns // 10
    X = {f"number {i}": rng.normal(size=n_rows) for i in range(6 * tens)}
    signal = sum(X[f"number {i}"] for i in range(6))
    signal += 2 * ((X["number 6"] > 0.5) & (X["number 7"] < 0))
    for i in range(2 * tens):
        X[f"number {i}"][rng.random(n_rows) < 0.05] = np.nan
    levels = ["a", *(f"b{i}" for i in range(1, n_levels))]
    for i in range(3 * tens):
        codes = rng.integers(n_levels, size=n_rows)
        X[f"category {i}"] = pd.Categorical.from_codes(codes, levels)
    for i in range(tens):
        X[f"flag {i}"] = rng.random(n_rows) < 0.3
    signal += 2 * (X["category 0"].codes % 8 == 0) - X["flag 0"]
    return pd.DataFrame(X, copy=False), signal + rng.logistic(size=n_rows)
