"""Time and memory as a table grows, each in a fresh process."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import skfeatnn
from benchmarks.report import in_fresh_process, seconds, show
from benchmarks.tables import mixed_table

ESTIMATORS = (
    "InfoGainSelector",
    "ThermometerEncoder",
    "FringeFeatureConstructor",
    "BackpropClassifier",
    "FeatNNClassifier",
    "NeuroRuleClassifier",
    "ScorecardClassifier",
)
WHOLE_MODELS = "FeatNNClassifier", "ScorecardClassifier"


# Rows, columns, levels and classes, before and after one of them grows tenfold.
SIZES = {
    "rows": [(100_000, 50, 8), (1_000_000, 50, 8)],
    "columns": [(10_000, 50, 8), (10_000, 500, 8)],
    "levels": [(50_000, 20, 100), (50_000, 20, 1000)],
    "classes": [(10_000, 20, 8, 3), (10_000, 20, 8, 30)],
}


def cost(work: Callable[[], Any]) -> tuple[float, float]:
    """Return seconds and peak allocations, both while allocations are traced."""
    tracemalloc.start()
    found = seconds(work), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return found


def measure(name: str, size: tuple[int, ...]) -> list[tuple[float, float]]:
    """Return the cost of fitting and predicting, and then of each report and export."""
    threadpool_limits(1)
    X, y = mixed_table(*size)
    if name == "BackpropClassifier":
        X = X.apply(
            lambda c: c.cat.codes if c.dtype == "category" else c.fillna(0)
        ).to_numpy(float)
    model = getattr(skfeatnn, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)

    def costs(X: Any, y: Any) -> list[tuple[float, float]]:
        method = "transform" if hasattr(model, "transform") else "predict"
        calls = [lambda: getattr(model.fit(X, y), method)(X)]
        if name in WHOLE_MODELS:
            calls += [
                partial(model.reason_table, X[: len(X) // 10]),
                partial(model.to_html, X, y),
                model.to_json,
                model.to_onnx,
            ]
        return [
            cost(call)
            for call in calls + ([model.to_sql] if hasattr(model, "to_pmml") else [])
        ]

    costs(X[:1000], y[:1000])
    return costs(X, y)


def run() -> None:
    rows = []
    for name in ESTIMATORS:
        rows.append({"estimator": name})
        rows += [{"estimator": "its reports and exports, at most"}] * (
            name in WHOLE_MODELS
        )
        for what in SIZES if name in WHOLE_MODELS else ["rows"]:
            small, large = (
                in_fresh_process(measure, name, size) for size in SIZES[what]
            )
            of_fit, *of_reports = np.divide(large, small)
            found = [of_fit, np.max(of_reports, axis=0)] if of_reports else [of_fit]
            for row, ratios in zip(rows[-len(found) :], found, strict=True):
                row[what] = " / ".join(f"{x:.1f}" for x in ratios)
    show("Growth in time / memory, for ten times as many", pd.DataFrame(rows), 3)

    wide = sparse.random_array(
        (50_000, 20_000), density=0.001, format="csr", random_state=0
    )
    labels = wide[:, :200].sum(axis=1) > 0
    elapsed = seconds(lambda: skfeatnn.InfoGainSelector().fit_transform(wide, labels))
    print(
        f"\nSelecting among 20,000 sparse columns of 50,000 rows takes {elapsed:.1f} s."
    )

    X, y = mixed_table(50_000)
    models = [skfeatnn.FeatNNClassifier(n_jobs=n, random_state=0) for n in (1, 2)]
    serial, parallel = (seconds(lambda m=m: m.fit(X, y), 2) for m in models)
    is_same = np.array_equal(*(model.predict_proba(X[:5000]) for model in models))
    print(
        f"n_jobs=2 is {serial / parallel:.2f} times as fast on 50,000 rows. "
        f"Same results: {is_same}."
    )
