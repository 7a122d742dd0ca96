"""Recovering boolean concepts from noisy labels, scored on clean test rows."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.peers.boosting import HistogramBoosting
from benchmarks.report import show
from skfeatnn import BackpropClassifier, FeatNNClassifier, FringeFeatureConstructor
from skfeatnn.datasets import make_dnf, make_multiplexer, make_parity

CONCEPTS = {
    "DNF, 8 terms of 4": (partial(make_dnf, n_features=40, n_terms=8), 2200),
    "DNF, 10 terms of 4": (partial(make_dnf, n_features=64, n_terms=10), 2700),
    "DNF, 9 terms of 6": (
        partial(make_dnf, n_features=80, n_terms=9, n_literals=6),
        3300,
    ),
    "11-multiplexer": (partial(make_multiplexer, n_features=32), 1600),
    "Parity of 4": (partial(make_parity, n_features=16, n_relevant=4), 1300),
    "Parity of 5": (partial(make_parity, n_features=32, n_relevant=5), 4000),
}
SEEDS = range(1000, 1020)


def measure(concept: str, flipped: float, seed: int) -> dict[str, Any]:
    make, n = CONCEPTS[concept]
    X, clean = make(n + 5000, random_state=seed)
    _, noisy = make(n + 5000, flip_y=flipped, random_state=seed)
    network = partial(BackpropClassifier, random_state=seed)
    published = FringeFeatureConstructor(pattern="fringe", prune=False)
    models = {
        "default": make_pipeline(FringeFeatureConstructor(), network()),
        "published FRINGE": make_pipeline(published, network()),
        "bare network": network(),
        "boosting": HistogramBoosting(),
        "boosting, stopped early": HistogramBoosting(stops_early=True),
        "FeatNNClassifier": FeatNNClassifier(random_state=seed),
    }
    with warnings.catch_warnings(action="ignore"):
        scores = {
            name: np.mean(m.fit(X[:n], noisy[:n]).predict(X[n:]) == clean[n:])
            for name, m in models.items()
        }
    return {"concept": concept, "flipped": flipped} | scores


def constructs_from_noise(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    X, y = rng.integers(2, size=(2000, 40)), rng.integers(2, size=2000)
    return any(
        len(f.conditions) > 1 for f in FringeFeatureConstructor().fit(X, y).features_
    )


def run() -> None:
    tasks = [
        (c, flipped, seed) for c in CONCEPTS for flipped in (0, 0.1) for seed in SEEDS
    ]
    results = pd.DataFrame(Parallel(-1)(delayed(measure)(*task) for task in tasks))
    show(
        f"Accuracy over {len(SEEDS)} seeds",
        results.groupby(["concept", "flipped"], sort=False).mean(),
    )
    n_false = sum(map(constructs_from_noise, SEEDS))
    print(f"\nOn random labels, {n_false} of {len(SEEDS)} runs constructed a feature.")
