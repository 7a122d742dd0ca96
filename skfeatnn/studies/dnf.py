"""Ragavan and Piramuthu, "The Utility of Feature Construction for Back-Propagation"."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_scalar

from skfeatnn import BackpropClassifier, FringeFeatureConstructor, Generation
from skfeatnn.studies._concepts import Concepts, flipped, read_concepts
from skfeatnn.studies._dnf_paper import FIGURE_1, TABLE_1
from skfeatnn.studies._results import OnProgress, Study, ignore_progress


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
    recovery : pandas.DataFrame
        For published FRINGE and for the default constructor, fitted on two thirds of
        the rows: its features, and a network's accuracy on the rest, with clean labels.
    generations : dict of str to list of Generation
        Each concept's generations, for :func:`~skfeatnn.plot.plot_fringe`.

    Examples
    --------
    >>> from skfeatnn.studies import run_dnf_study
    >>> list(run_dnf_study(n_runs=1).tables())
    ['features', 'paper_features', 'training', 'claims', 'recovery']
    """

    features: pd.DataFrame = field(
        metadata={"title": "Figure 1: features by generation"}
    )
    paper_features: pd.DataFrame = field(
        metadata={"title": "Figure 1 in the paper: what y1's trees test"}
    )
    training: pd.DataFrame = field(
        metadata={"title": "Figure 2 and Table 1: training by generation"}
    )
    claims: pd.DataFrame
    recovery: pd.DataFrame = field(
        metadata={
            "title": "Published FRINGE and the default, on clean rows that neither saw"
        }
    )
    generations: dict[str, list[Generation]]


def run_dnf_study(
    concepts: Concepts | None = None,
    *,
    flip_y: float = 0.0,
    network: BackpropClassifier | None = None,
    n_runs: int = 5,
    random_state: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> DnfStudy:
    """Train a network on each generation of published FRINGE.

    Parameters
    ----------
    concepts : dict or list of str, optional
        A name for each concept, with its ``(X, y)``, or with its terms, such as
        ``[(1, -2), (3, 4)]`` for x1 and not x2, or x3 and x4. Terms get a table over at
        least nine attributes. By default, or by name, the paper's y1, y2 and y3.
    flip_y : float, default=0
        The share of training labels to flip. Accuracy is against the clean ones.
    network : BackpropClassifier, optional
        The network to train. By default the paper's, which under noise stops once it
        makes no progress.
    n_runs : int, default=5
        Networks to average in each generation.
    random_state : int, default=0
        Seeds their first weights, and the noise.
    on_progress : callable, optional
        Called with the steps that are done, and their total.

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
    check_scalar(flip_y, "flip_y", Real, min_val=0, max_val=0.5)
    check_scalar(n_runs, "n_runs", Integral, min_val=1)
    rng = np.random.default_rng(random_state)
    seeds = rng.integers(2**31, size=n_runs).tolist()
    tables = read_concepts(concepts, rng)
    features, training, recovery, generations = [], [], [], {}
    for done, (concept, (X, clean)) in enumerate(tables.items()):
        on_progress(done, len(tables))
        y = flipped(clean, flip_y, rng)
        # Compile before anything is timed.
        _network(1, False).fit(np.array([[0], [1]] * 64, np.float32), [0, 1] * 64)
        constructor = _published().fit(X, y)
        generations[concept] = constructor.generations_
        matrices = [
            np.asarray(X, np.float32),
            *list(constructor.staged_transform(X))[1:],
        ]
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
            template = (
                _network(matrix.shape[1], flip_y > 0) if network is None else network
            )
            training.append(
                key
                | {"dispersion": generation.dispersion}
                | _train(template, matrix, y, clean, seeds)
            )
        recovery += [{"concept": concept} | row for row in _recovery(X, y, clean, rng)]
    on_progress(len(tables), len(tables))
    ours, recovered = pd.DataFrame(training), pd.DataFrame(recovery)
    is_papers = concepts is None and not flip_y and network is None
    return DnfStudy(
        pd.DataFrame(features),
        FIGURE_1.copy() if is_papers else FIGURE_1[:0],
        ours.merge(TABLE_1, how="outer") if is_papers else ours,
        _claims(ours, recovered if flip_y else None),
        recovered,
        generations,
    )


def _published() -> FringeFeatureConstructor:
    return FringeFeatureConstructor(pattern="fringe", prune=False)


def _recovery(
    X: Any, y: Any, clean: Any, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    seed = int(rng.integers(2**31))
    X, X_test, y, _, _, y_test = train_test_split(
        X, y, clean, test_size=1 / 3, random_state=seed
    )
    for name, constructor in (
        ("published", _published()),
        ("default", FringeFeatureConstructor(keep="selected")),
    ):
        model = make_pipeline(constructor, BackpropClassifier(random_state=seed)).fit(
            X, y
        )
        yield {
            "constructor": name,
            "features": len(constructor.features_),
            "longest": max(
                len(feature.conditions) for feature in constructor.features_
            ),
            "accuracy": model.score(X_test, y_test),
        }


def _network(n_inputs: int, is_noisy: bool) -> BackpropClassifier:
    network = BackpropClassifier(
        hidden_layer_sizes=math.ceil((n_inputs + 1) / 2),
        activation="logistic",
        loss="squared_error",
        solver="sgd",
        nesterovs_momentum=False,
        batch_size=1,
        learning_rate_init=0.25,
        momentum=0.5,
        alpha=0.0,
        init_range=0.5,
        scale_inputs=False,
        target_error=0.1,
        max_iter=2000,
    )
    # No network can meet every noisy label.
    stopping = {
        "target_error": None,
        "early_stopping": False,
        "n_iter_no_change": 3,
        "tol": 0.002,
    }
    return network.set_params(**stopping) if is_noisy else network


def _train(
    template: Any, X: Any, y: Any, clean: Any, seeds: list[int]
) -> dict[str, Any]:
    runs = []
    for seed in seeds:
        start = time.perf_counter()
        network = clone(template).set_params(random_state=seed).fit(X, y)
        elapsed = 1000 * (time.perf_counter() - start)
        runs.append(
            (
                network.n_iter_,
                elapsed,
                network.n_connection_updates_,
                network.score(X, clean),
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


def _claims(training: pd.DataFrame, recovery: pd.DataFrame | None) -> pd.DataFrame:
    by_concept = training.groupby("concept")
    first, last = by_concept.first(), by_concept.last()

    def falls(claim: str, column: str, to_share: float) -> tuple[str, bool, str]:
        pairs = zip(first[column], last[column], strict=True)
        evidence = ", ".join(f"{a:.4g} to {b:.4g}" for a, b in pairs)
        return claim, bool((last[column] < to_share * first[column]).all()), evidence

    lowest = training.accuracy.min()
    rows = [
        falls("Dispersion falls", "dispersion", 1),
        falls("The network has fewer inputs", "inputs", 1),
        falls("Epochs fall to half or less", "epochs", 0.5),
        falls("Connection updates fall tenfold", "updates", 0.1),
        falls("Time (ms) falls tenfold", "ms", 0.1),
        ("Accuracy stays 100%", lowest == 1, f"the lowest of any run is {lowest:.1%}"),
    ]
    if recovery is not None:
        default, published = recovery.groupby("constructor").accuracy.mean()
        evidence = f"{default:.1%} against {published:.1%} on unseen rows"
        rows.append(
            ("The default withstands noise better", default > published, evidence)
        )
    claims = pd.DataFrame(rows, columns=["claim", "holds", "evidence"])
    return claims.assign(holds=claims.holds.map({True: "yes", False: "no"}))
