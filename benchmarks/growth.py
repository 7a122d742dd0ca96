"""Time and memory from 100,000 to 1,000,000 rows, each in a fresh process."""

from __future__ import annotations

import resource
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import skfeatnn
from benchmarks.report import seconds, show
from benchmarks.tables import mixed_table

ESTIMATORS = (
    "InfoGainSelector",
    "ThermometerEncoder",
    "FringeFeatureConstructor",
    "BackpropClassifier",
    "FeatNNClassifier",
    "NeuroRuleClassifier",
)


def measure(name: str, n_rows: int) -> tuple[float, float, float]:
    """Return seconds, the call's peak allocation, and the process's peak bytes."""
    threadpool_limits(1)
    X, y = mixed_table(n_rows)
    if name == "BackpropClassifier":
        X = X.apply(
            lambda c: c.cat.codes if c.dtype == "category" else c.fillna(0)
        ).to_numpy(float)
    model = getattr(skfeatnn, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)

    def work(rows: slice) -> None:
        fitted = clone(model).fit(X[rows], y[rows])
        (fitted.transform if hasattr(fitted, "transform") else fitted.predict)(X[rows])

    work(slice(5000))
    elapsed = seconds(lambda: work(slice(None)))
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    tracemalloc.start()
    work(slice(None))
    return (
        elapsed,
        tracemalloc.get_traced_memory()[1],
        resident * (1 if sys.platform == "darwin" else 1024),
    )


def in_fresh_process(*arguments: Any) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def run() -> None:
    rows = []
    for name in ESTIMATORS:
        small, large = (
            in_fresh_process(name, n_rows) for n_rows in (100_000, 1_000_000)
        )
        rows.append(
            {
                "estimator": name,
                "time grows": large[0] / small[0],
                "memory grows": large[1] / small[1],
                "seconds at a million": large[0],
                "process peak, GB": large[2] / 1e9,
            }
        )
    show("Fit, then transform or predict, on 50 mixed columns", pd.DataFrame(rows), 3)

    wide = sparse.random_array(
        (50_000, 20_000), density=0.001, format="csr", random_state=0
    )
    labels = wide[:, :200].sum(axis=1) > 0
    elapsed = seconds(lambda: skfeatnn.InfoGainSelector().fit_transform(wide, labels))
    print(
        f"\nSelecting among 20,000 sparse columns of 50,000 rows takes {elapsed:.1f} s."
    )

    X, y = mixed_table(200_000)
    models = [skfeatnn.FeatNNClassifier(n_jobs=n, random_state=0) for n in (1, 2)]
    serial, parallel = (seconds(lambda m=m: m.fit(X, y), 2) for m in models)
    is_same = np.array_equal(*(model.predict_proba(X[:5000]) for model in models))
    print(
        f"n_jobs=2 is {serial / parallel:.2f} times as fast on 200,000 rows. "
        f"Same results: {is_same}."
    )
