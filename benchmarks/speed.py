"""Whole calls beside their peers, on one thread, after a warm-up."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier

from benchmarks.peers.pytorch import TorchLoop
from benchmarks.peers.scikit_learn import one_hot_and_scaled, prepared
from benchmarks.report import seconds, show
from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ThermometerEncoder,
)
from skfeatnn.datasets import load_german_credit, make_dnf

# Inputs, hidden units, rows, batch size, epochs.
NETWORKS = [
    (9, 5, 512, 1, 30),
    (25, 3, 666, 32, 200),
    (72, 32, 1000, 200, 200),
    (100, 100, 50_000, 200, 10),
]


def numbers(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (
        X[:, 0] * X[:, 1] + X[:, 2:8].sum(axis=1) + rng.normal(size=n_rows) > 0
    ).astype(int)


def fixed_run(
    hidden: tuple[int, ...], batch: int, epochs: int, activation: str
) -> dict[str, Any]:
    return {
        "hidden_layer_sizes": hidden,
        "activation": activation,
        "batch_size": batch,
        "max_iter": epochs,
        "n_iter_no_change": epochs,
        "early_stopping": False,
        "learning_rate_init": 0.001,
        "random_state": 0,
    }


def networks() -> pd.DataFrame:
    rows = []
    for n_inputs, hidden, n, batch, epochs in NETWORKS:
        X, y = numbers(n + 5000, n_inputs)
        for activation in ("relu", "tanh"):
            settings = fixed_run((hidden,), batch, epochs, activation)
            models = (
                BackpropClassifier(**settings),
                MLPClassifier(**settings),
                TorchLoop(settings),
            )
            times = [seconds(partial(model.fit, X[:n], y[:n]), 3) for model in models]
            losses = [log_loss(y[n:], model.predict_proba(X[n:])) for model in models]
            regressors = BackpropRegressor(**settings), MLPRegressor(**settings)
            ours, theirs = (
                seconds(partial(m.fit, X[:n], X[:n, :8].sum(axis=1)), 2)
                for m in regressors
            )
            rows.append(
                {
                    "network": f"{n_inputs}-{hidden}-1, {n:,} rows, batch {batch}",
                    "units": activation,
                    "x MLPClassifier": times[1] / times[0],
                    "regressor, x MLPRegressor": theirs / ours,
                    "x PyTorch": times[2] / times[0],
                    "test loss: ours / MLP / PyTorch": " / ".join(
                        f"{x:.3f}" for x in losses
                    ),
                }
            )
    return pd.DataFrame(rows)


def share_of_matrix_rate() -> float:
    n, epochs = 20_000, 10
    X, y = numbers(n, 100)
    model = BackpropClassifier(**fixed_run((256, 256), 200, epochs, "relu"))
    # A layer has three products a step, but no error goes back to the inputs.
    flops = 2 * n * epochs * (2 * 100 * 256 + 3 * 256 * 256 + 3 * 256)
    square = np.ones((2000, 2000), dtype=np.float32)
    peak = 2 * 2000**3 / seconds(lambda: square @ square, 5)
    return flops / seconds(lambda: model.fit(X, y), 3) / peak


def ratio(
    work: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any]
) -> dict[str, Any]:
    return {
        "work": work,
        "peer": peer,
        "times faster": seconds(theirs, 2) / seconds(ours, 3),
    }


def construction() -> list[dict[str, Any]]:
    rows = []
    for flipped in (0, 0.1):
        X, y, terms = make_dnf(
            200_000,
            n_features=100,
            n_terms=10,
            n_literals=5,
            flip_y=flipped,
            return_terms=True,
            random_state=0,
        )
        X, default = X.astype(float), FringeFeatureConstructor()
        one_tree = FringeFeatureConstructor(prune=False, max_generations=1)
        peer = partial(DecisionTreeClassifier(criterion="entropy").fit, X, y)
        for work, model in (
            ("One tree to purity", one_tree),
            ("Default construction", default),
        ):
            work = f"{work}, 200,000 x 100 bits, {flipped:.0%} flipped"
            rows.append(
                ratio(
                    work, "one DecisionTreeClassifier", partial(model.fit, X, y), peer
                )
            )
        found = {
            tuple(
                (c.column.position + 1) * (1 if c.test == "true" else -1)
                for c in feature.conditions
            )
            for feature in default.features_
        }
        rows[-1]["work"] += (
            ", concept recovered" if found == set(terms) else ", concept MISSED"
        )
    return rows


def selection_and_encoding() -> list[dict[str, Any]]:
    X, y = numbers(200_000, 50)
    levels, few = np.round(X * 2).clip(-5, 5) + 5, X[:, :20].copy()
    discretiser = KBinsDiscretizer(16, encode="onehot-dense")
    return [
        ratio(
            "Selection, 200,000 x 50 categories",
            "mutual_info_classif",
            lambda: InfoGainSelector(categorical_features="all").fit(levels, y),
            lambda: mutual_info_classif(levels, y, discrete_features=True),
        ),
        ratio(
            "Selection, 50,000 x 20 numbers",
            "mutual_info_classif",
            lambda: InfoGainSelector().fit(few[:50_000], y[:50_000]),
            lambda: mutual_info_classif(few[:50_000], y[:50_000], random_state=0),
        ),
        ratio(
            "Encoding, 200,000 x 20 numbers, 16 bins",
            "KBinsDiscretizer",
            lambda: ThermometerEncoder(n_bins=16).fit_transform(few),
            lambda: discretiser.fit_transform(few),
        ),
    ]


def german_credit() -> list[dict[str, Any]]:
    X, y = load_german_credit(return_X_y=True)
    ours = Pipeline(
        [
            ("select", InfoGainSelector()),
            ("encode", ThermometerEncoder()),
            ("net", BackpropClassifier(random_state=0)),
        ]
    )
    select = SelectKBest(partial(mutual_info_classif, random_state=0))
    theirs = Pipeline(
        [
            ("encode", one_hot_and_scaled()),
            ("select", select),
            ("net", MLPClassifier(random_state=0)),
        ]
    )
    # The peer selects among one-hot columns, about three to an attribute.
    searches = [
        GridSearchCV(
            model,
            {
                "select__k": [scale * k for k in (3, 7, 12, 20)],
                "net__hidden_layer_sizes": [1, 2, 3, 4],
            },
        )
        for model, scale in (
            (ours, 1),
            (theirs, 3),
            (clone(theirs).set_params(net__early_stopping=True), 3),
        )
    ]
    rows = []
    for name, peer in zip(("", ", stopped early"), searches[1:], strict=True):
        calls = (partial(search.fit, X, y) for search in (searches[0], peer))
        rows.append(
            ratio("German credit grid search", f"scikit-learn parts{name}", *calls)
        )
        rows[-1]["work"] += (
            f" (best accuracy {searches[0].best_score_:.3f} / {peer.best_score_:.3f})"
        )

    bits = ThermometerEncoder().fit_transform(X)
    for model, peer, data in (
        (BackpropClassifier(), MLPClassifier(), bits),
        (NeuroRuleClassifier(), prepared(MLPClassifier()), X),
    ):
        mine, other = (
            seconds(partial(m.fit(data, y).predict, data[:1]), 50)
            for m in (model, peer)
        )
        work = f"Predict one row, {type(model).__name__} ({mine * 1e3:.2f} ms)"
        rows.append(
            {"work": work, "peer": "MLPClassifier", "times faster": other / mine}
        )
    return rows


def run() -> None:
    with warnings.catch_warnings(action="ignore"):
        show("Training a network", networks(), 3)
        print(
            f"\n100-256-256-1 reaches {share_of_matrix_rate():.0%} of the float32 "
            "matrix-product rate."
        )
        show(
            "Other work",
            pd.DataFrame(construction() + selection_and_encoding() + german_credit()),
            3,
        )
