"""Time and memory as a table grows, each in a fresh process."""

from __future__ import annotations

import tracemalloc

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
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


# Rows, columns and levels, before and after one of them grows tenfold.
SIZES = {
    "rows": [(100_000, 50, 8), (1_000_000, 50, 8)],
    "columns": [(10_000, 50, 8), (10_000, 500, 8)],
    "levels": [(50_000, 20, 100), (50_000, 20, 1000)],
}


def measure(name: str, size: tuple[int, int, int]) -> tuple[float, float]:
    """Return seconds and peak allocations, both while allocations are traced."""
    threadpool_limits(1)
    X, y = mixed_table(*size)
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

    work(slice(3000))
    tracemalloc.start()
    return seconds(lambda: work(slice(None))), tracemalloc.get_traced_memory()[1]


def run() -> None:
    rows = []
    for name in ESTIMATORS:
        rows.append({"estimator": name})
        is_whole_model = name in ("FeatNNClassifier", "ScorecardClassifier")
        for what in SIZES if is_whole_model else ["rows"]:
            small, large = (
                in_fresh_process(measure, name, size) for size in SIZES[what]
            )
            rows[-1][what] = " / ".join(f"{x:.1f}" for x in np.divide(large, small))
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
