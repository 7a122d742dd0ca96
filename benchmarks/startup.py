"""What compilation costs a first fit, and a later process."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

import pandas as pd

from benchmarks.report import show

PROBE = """
import time, skfeatnn
from skfeatnn.datasets import load_german_credit
X, y = load_german_credit(return_X_y=True)
if "{name}" == "BackpropClassifier":
    X = X.select_dtypes("number")
times = []
for _ in range(2):
    start = time.perf_counter()
    skfeatnn.{name}(random_state=0).fit(X, y)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""


def extra_seconds(name: str, cache: str) -> float:
    command = [sys.executable, "-c", PROBE.format(name=name)]
    return float(
        subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    )


def run() -> None:
    rows = []
    for name in (
        "BackpropClassifier",
        "FringeFeatureConstructor",
        "FeatNNClassifier",
        "NeuroRuleClassifier",
    ):
        with tempfile.TemporaryDirectory() as cache:
            first, later = extra_seconds(name, cache), extra_seconds(name, cache)
        rows.append(
            {"estimator": name, "first fit ever": first, "later process": later}
        )
    show("Extra seconds in a process's first fit", pd.DataFrame(rows), 3)
