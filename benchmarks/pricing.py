"""Claim frequency and pure premium, beside early-stopped LightGBM and a GLM."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import panel
from benchmarks.report import show
from skfeatnn import FeatNNRegressor, ScorecardRegressor
from skfeatnn.datasets import make_motor_portfolio

Predict = Callable[[pd.DataFrame], Any]


def portfolios(folder: Path) -> dict[str, tuple[pd.DataFrame, pd.Series, float]]:
    """Return each task's table with its `years`, its totals, and Tweedie's power."""
    french = pd.read_csv(folder / "freMTPLmini.csv").rename(
        columns={"Exposure": "years"}
    )
    american = pd.read_csv(folder / "AutoClaim.csv").assign(years=5.0)
    outcomes = ["CLM_FREQ5", "CLM_AMT5", "CLM_AMT", "CLM_FLAG"]
    drivers = american.drop(columns=[*outcomes, "POLICYNO", "PLCYDATE", "IN_YY"])
    simulated = make_motor_portfolio(200_000, random_state=0)
    policies = simulated.drop(columns=["claims", "cost"])
    tasks = {
        "French, frequency": (french.drop(columns="ClaimNb"), french.ClaimNb, 1),
        "AutoClaim, frequency": (drivers, american.CLM_FREQ5, 1),
        "AutoClaim, premium": (drivers, american.CLM_AMT5, 1.5),
        "simulated, frequency": (policies, simulated.claims, 1),
        "simulated, premium": (policies, simulated.cost, 1.5),
    }
    return {
        name: (
            X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")),
            y * 1.0,
            power,
        )
        for name, (X, y, power) in tasks.items()
    }


def ours(kind: Any, X: pd.DataFrame, y: pd.Series, power: float) -> Predict:
    return kind(loss="tweedie", power=power, exposure="years").fit(X, y).predict


def on_rates(X: pd.DataFrame, y: pd.Series, power: float) -> tuple[Any, ...]:
    """Rates under these weights have the same loss as the totals."""
    return X.drop(columns="years"), y / X.years, X.years ** (2 - power)


def boosting(X: pd.DataFrame, y: pd.Series, power: float, **settings: Any) -> Predict:
    rows, held, rates, held_rates, weights, held_weights = train_test_split(
        *on_rates(X, y, power), test_size=0.15, random_state=0
    )
    parameters = {
        "objective": "poisson" if power == 1 else "tweedie",
        "tweedie_variance_power": power,
    }
    model = lightgbm.train(
        parameters
        | {"learning_rate": 0.05, "num_threads": 1, "verbose": -1}
        | settings,
        lightgbm.Dataset(rows, rates, weight=weights),
        2000,
        valid_sets=[lightgbm.Dataset(held, held_rates, weight=held_weights)],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )
    return lambda X: model.predict(X.drop(columns="years")) * X.years


def glm(X: pd.DataFrame, y: pd.Series, power: float) -> Predict:
    columns = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    linear = TweedieRegressor(
        power=power, alpha=1e-4, link="log", solver="newton-cholesky"
    )
    rows, rates, weights = on_rates(X, y, power)
    model = make_pipeline(columns, linear).fit(
        rows, rates, tweedieregressor__sample_weight=weights
    )
    return lambda X: model.predict(X.drop(columns="years")) * X.years


MODELS: dict[str, Callable[..., Predict]] = {
    "FeatNN": partial(ours, partial(FeatNNRegressor, random_state=0)),
    "LightGBM": boosting,
    "LightGBM, 7 leaves": partial(boosting, num_leaves=7),
    "scorecard": partial(ours, ScorecardRegressor),
    "GLM": glm,
}


def measure(
    fit: Callable[..., Predict], power: float, fold: panel.Fold
) -> dict[str, float]:
    # Keeps the loading of compiled code out of the time.
    fit(fold.X_train[:500], np.resize([0.0, 1.0, 2.0], 500), power)
    start = time.process_time()
    predict = fit(fold.X_train, fold.y_train, power)
    seconds = time.process_time() - start
    return {
        "deviance": mean_tweedie_deviance(
            fold.y_test, predict(fold.X_test), power=power
        ),
        "seconds": seconds,
    }


def run(folder: Path) -> None:
    results = {
        model: pd.concat(
            panel.mean_over_folds(partial(measure, fit, power), [(name, (X, y))])
            for name, (X, y, power) in portfolios(folder).items()
        )
        for model, fit in MODELS.items()
    }
    table = pd.concat(results, axis=1).swaplevel(axis=1)
    show("Test deviance", table.deviance, 5)
    show("Seconds to fit", table.seconds, 2)
