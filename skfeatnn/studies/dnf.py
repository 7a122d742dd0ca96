"""Ragavan and Piramuthu, "The Utility of Feature Construction for Back-Propagation"."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn import BackpropClassifier, FringeFeatureConstructor
from skfeatnn.datasets import load_dnf_concept
from skfeatnn.studies._results import Study

# The paper's Table 1: inputs, epochs, seconds and connection updates by generation.
_PAPER = {
    "y1": [
        (9, 107.0, 57.6, 1605),
        (4, 136.4, 4.2, 1091),
        (4, 95.4, 3.2, 763),
        (3, 76.4, 2.0, 458),
        (3, 76.4, 2.0, 458),
    ],
    "y2": [
        (9, 111.2, 58.4, 1668),
        (6, 123.4, 13.6, 1357),
        (7, 99.0, 10.2, 1188),
        (5, 62.8, 3.2, 565),
        (4, 52.8, 3.0, 422),
        (4, 52.8, 3.0, 422),
    ],
    "y3": [
        (9, 115.4, 61.8, 1731),
        (6, 115.8, 8.6, 1274),
        (6, 77.6, 5.4, 854),
        (5, 66.0, 4.6, 594),
        (4, 57.2, 2.4, 458),
        (4, 57.2, 2.4, 458),
    ],
}
# What each tree tests in the paper's Figure 1, with its numbered features written out.
_PAPER_FIGURE_1 = [
    "x3; x4; x5; x6; x7; x8",
    "x7; not x3 and x5; x4 and not x8; not x6 and x8",
    "x7; not x6 and x8; not x3 and x5 and x7; x4 and not x7 and not x8",
    *["not x3 and x5 and x7; x4 and not x7 and not x8; not x6 and not x7 and x8"] * 2,
]


@dataclass(frozen=True)
class DnfStudy(Study):
    """The results of :func:`run_dnf_study`; ``str`` prints them.

    Attributes
    ----------
    features : pandas.DataFrame
        What each generation's tree tests, and what was built from it (Figure 1).
    paper_features : pandas.DataFrame
        What the paper's trees for y1 test.
    training : pandas.DataFrame
        Dispersion, network, epochs, time and connection updates by generation, beside
        the paper's (Figures 2 to 4, Table 1).
    claims : pandas.DataFrame
        Each of the paper's claims, whether it holds, and the evidence.

    Examples
    --------
    >>> from skfeatnn.studies import run_dnf_study
    >>> list(run_dnf_study(n_runs=1).tables())
    ['features', 'paper_features', 'training', 'claims']
    """

    features: pd.DataFrame = field(
        metadata={"title": "Figure 1: features by generation"}
    )
    paper_features: pd.DataFrame = field(
        metadata={"title": "Figure 1 in the paper: what y1's trees test"}
    )
    training: pd.DataFrame = field(
        metadata={"title": "Figure 2 and Table 1: ours, then the paper's"}
    )
    claims: pd.DataFrame = field(metadata={"title": "Claims"})


def run_dnf_study(*, n_runs: int = 5, random_state: int = 0) -> DnfStudy:
    """Train the paper's network on each generation of FRINGE, for y1, y2 and y3.

    Parameters
    ----------
    n_runs : int, default=5
        Networks to average in each generation.
    random_state : int, default=0
        Seeds their first weights.

    Returns
    -------
    DnfStudy
        Tables of results.

    Examples
    --------
    >>> from skfeatnn.studies import run_dnf_study
    >>> float(run_dnf_study(n_runs=1).training.accuracy.min())
    1.0
    """
    seeds = np.random.default_rng(random_state).integers(2**31, size=n_runs).tolist()
    features, training = [], []
    for concept in _PAPER:
        X, y = load_dnf_concept(concept, return_X_y=True, as_frame=True)
        # Compile before anything is timed.
        _network(1, 0).fit(y.to_frame().astype(np.float32), y)
        constructor = FringeFeatureConstructor(pattern="fringe", prune=False).fit(X, y)
        matrices = [X.to_numpy(np.float32), *list(constructor.staged_transform(X))[1:]]
        for number, (generation, matrix) in enumerate(
            zip(constructor.generations_, matrices, strict=True), 1
        ):
            key = {"concept": concept, "generation": number}
            for role, listed in (
                ("tests", generation.features),
                ("builds", generation.new_features),
            ):
                features += [
                    key | {"role": role, "features": text} for text in _lines(listed)
                ]
            training.append(
                key | {"dispersion": generation.dispersion} | _train(matrix, y, seeds)
            )
    ours = pd.DataFrame(training)
    paper = pd.DataFrame(
        [
            (concept, n, *row)
            for concept, rows in _PAPER.items()
            for n, row in enumerate(rows, 1)
        ],
        columns=[
            "concept",
            "generation",
            "paper_inputs",
            "paper_epochs",
            "paper_seconds",
            "paper_updates",
        ],
    )
    figure_1 = pd.DataFrame(
        enumerate(_PAPER_FIGURE_1, 1), columns=["generation", "features"]
    )
    return DnfStudy(
        pd.DataFrame(features), figure_1, ours.merge(paper, how="outer"), _claims(ours)
    )


def _network(n_inputs: int, seed: int) -> BackpropClassifier:
    return BackpropClassifier(
        hidden_layer_sizes=math.ceil((n_inputs + 1) / 2),
        activation="logistic",
        loss="squared_error",
        solver="sgd",
        batch_size=1,
        learning_rate_init=0.25,
        momentum=0.5,
        alpha=0.0,
        init_range=0.5,
        scale_inputs=False,
        target_error=0.1,
        max_iter=2000,
        random_state=seed,
    )


def _train(X: Any, y: Any, seeds: list[int]) -> dict[str, Any]:
    runs = []
    for seed in seeds:
        start = time.perf_counter()
        network = _network(X.shape[1], seed).fit(X, y)
        elapsed = 1000 * (time.perf_counter() - start)
        runs.append(
            (
                network.n_iter_,
                elapsed,
                network.n_connection_updates_,
                network.score(X, y),
            )
        )
    epochs, milliseconds, updates, accuracy = np.transpose(runs)
    return {
        "inputs": X.shape[1],
        "hidden": len(network.intercepts_[0]),
        "epochs": epochs.mean(),
        "epochs_sd": epochs.std(),
        "ms": milliseconds.mean(),
        "updates": updates.mean(),
        "accuracy": accuracy.min(),
    }


def _lines(features: list[Any], width: int = 80) -> Iterator[str]:
    """Join the features' names into lines that fit a terminal."""
    line: list[str] = []
    for name in map(str, features):
        if line and len("; ".join([*line, name])) > width:
            yield "; ".join(line)
            line = []
        line.append(name)
    if line:
        yield "; ".join(line)


def _claims(training: pd.DataFrame) -> pd.DataFrame:
    by_concept = training.groupby("concept")
    first, last = by_concept.first(), by_concept.last()

    def falls(claim: str, column: str, to_share: float) -> tuple[str, bool, str]:
        pairs = zip(first[column], last[column], strict=True)
        evidence = ", ".join(f"{a:.4g} to {b:.4g}" for a, b in pairs)
        return claim, bool((last[column] < to_share * first[column]).all()), evidence

    lowest = training.accuracy.min()
    claims = pd.DataFrame(
        [
            falls("Dispersion falls", "dispersion", 1),
            falls("The network has fewer inputs", "inputs", 1),
            falls("Epochs fall to half or less", "epochs", 0.5),
            falls("Connection updates fall tenfold", "updates", 0.1),
            falls("Time (ms) falls tenfold", "ms", 0.1),
            (
                "Accuracy stays 100%",
                lowest == 1,
                f"the lowest of any run is {lowest:.1%}",
            ),
        ],
        columns=["claim", "holds", "evidence"],
    )
    return claims.assign(holds=claims.holds.map({True: "yes", False: "no"}))
