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
if {is_parity}:
    X, y = skfeatnn.datasets.make_parity(random_state=0)
times = []
for _ in range(2):
    start = time.perf_counter()
    skfeatnn.{name}().fit(X, y)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""


def extra_seconds(name: str, cache: str) -> float:
    command = [
        sys.executable,
        "-c",
        PROBE.format(name=name.split(",")[0], is_parity="," in name),
    ]
    return float(
        subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    )


def run() -> None:
    rows = []
    for name in (
        "BackpropClassifier",
        "FringeFeatureConstructor",
        "FeatNNClassifier",
        "FeatNNClassifier, on parity",
        "ScorecardClassifier",
        "NeuroRuleClassifier",
    ):
        with tempfile.TemporaryDirectory() as cache:
            first, later = extra_seconds(name, cache), extra_seconds(name, cache)
        rows.append(
            {"estimator": name, "first fit ever": first, "later process": later}
        )
    show("Extra seconds in a process's first fit", pd.DataFrame(rows), 3)
