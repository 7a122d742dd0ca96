"""Whole models' times to fit and predict, as ratios to histogram boosting's."""

from __future__ import annotations

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from benchmarks import panel
from benchmarks.ours import table_models
from benchmarks.peers.boosting import BOOSTERS
from benchmarks.report import seconds, show
from benchmarks.tables import mixed_scores, mixed_table
from skfeatnn import ScorecardClassifier
from skfeatnn.datasets import make_parity

PREDICTED, BESIDE_EBM = ["german", "hmeq", "adult"], ["german", "crx", "hmeq"]


def prediction_times(name: str, model: Any, X: pd.DataFrame) -> dict[str, float]:
    many, one = X.sample(100_000, replace=True, random_state=0), X[:1]
    # The peers take no dict, and keep their one-row frame.
    record = (
        one.to_dict("records")[0] if name.startswith(("FeatNN", "scorecard")) else one
    )
    return {
        work: seconds(partial(model.predict, rows), repeats)
        for work, rows, repeats in (
            ("100,000 rows", many, 2),
            ("one row", one, 50),
            ("one dict", record, 50),
        )
    }


def times(
    sets: dict[str, Any], predicted: list[str], is_regression: bool
) -> pd.DataFrame:
    """Return seconds by model, summed over the sets.

    On each, a peer has its shorter time: with early stopping, or without.
    """
    rows = []
    for set_name, (X, y) in sets.items():
        X = X.set_axis([f"x{i}" for i in range(X.shape[1])], axis=1)
        peers = [
            (name, make(stops))
            for name, make in BOOSTERS.items()
            for stops in (False, True)
        ]
        for name, model in [*table_models(is_regression).items(), *peers]:
            rows.append(
                {
                    "model": name,
                    "set": set_name,
                    "fit": seconds(partial(model.fit, X, y)),
                }
            )
            if set_name in predicted:
                rows[-1] |= prediction_times(name, model, X)
    least = pd.DataFrame(rows).groupby(["model", "set"], sort=False).min()
    return least.groupby("model", sort=False).sum()


def as_ratios(table: pd.DataFrame) -> pd.DataFrame:
    ratios = table.loc["boosting"] / table
    ratios["fit"] = 1 / ratios.fit
    return ratios.drop("boosting")


def through_each_interface(X: pd.DataFrame, y: Any) -> pd.DataFrame:
    """Return each call's time over that of the same call on the pandas frame."""
    text = X.astype(dict.fromkeys(X.select_dtypes("category"), str))
    numbers = X.apply(lambda c: c.cat.codes if c.dtype == "category" else c)
    levels = np.flatnonzero(X.dtypes == "category").tolist()
    rows = {}
    for name in ("FeatNN, quick", "scorecard"):
        model = table_models()[name]
        ways = {
            "pandas": (model, X),
            "pandas, text": (model, text),
            "polars": (model, pl.DataFrame(text.to_dict("list"))),
            "array": (
                clone(model).set_params(categorical_features=levels),
                numbers.to_numpy(float),
            ),
            "Pipeline": (make_pipeline(model), X),
        }
        calls = {
            "fit": [seconds(partial(m.fit, data, y), 2) for m, data in ways.values()],
            "predict": [
                seconds(partial(m.fit(data, y).predict, data), 3)
                for m, data in ways.values()
            ],
        }
        for call, found in calls.items():
            rows[name, call] = dict(zip(ways, np.divide(found, found[0]), strict=True))
    return pd.DataFrame(rows).T.rename_axis(["model", "call"])


def run(folder: Path) -> None:
    names = list(panel.sources(folder).query("classes == 2").index)
    sets = {
        name: panel.folds(*data)[0][:2] for name, data in panel.every_set(folder, names)
    }
    warnings.simplefilter("ignore")
    for data in (make_parity(random_state=0), sets["hmeq"]):
        for model in (BOOSTERS["boosting"](), *table_models().values()):
            model.fit(*data)
    title = "fit time over boosting's, and times as fast to predict"
    show(f"Classifiers: {title}", as_ratios(times(sets, PREDICTED, False)), 3)
    mixed = {"mixed": mixed_scores(20_000)}
    show(f"Regressors: {title}", as_ratios(times(mixed, ["mixed"], True)), 3)
    show("Time over that on pandas", through_each_interface(*mixed_table(20_000)), 2)
    ratios = {
        name: seconds(partial(ExplainableBoostingClassifier(n_jobs=1).fit, *sets[name]))
        / seconds(partial(ScorecardClassifier().fit, *sets[name]), 2)
        for name in BESIDE_EBM
    }
    show("Times as fast to fit as default EBM", pd.DataFrame([ratios]), 3)
