"""What each heuristic buys: the change in the error when it alone is switched off."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

import skfeatnn
from benchmarks import noise, panel, tabarena
from benchmarks.report import show

NO_RANKS = np.empty(0, np.intp)


def gives(value: Any) -> Callable[..., Any]:
    return lambda *_: value


# Each switch is a private name, and the value that turns its heuristic off.
SWITCHES: dict[str, dict[str, tuple[str, Any]]] = {
    "scorecard": {
        "cuts in the tails": (
            "_binning.binned_column._tail_boundaries",
            gives(NO_RANKS),
        ),
        "cuts at jumps": ("_binning.binned_column.mdl_boundaries", gives(NO_RANKS)),
        "steps on a normal scale": (
            "_additive.parts._normal_rises",
            lambda shares, _: np.full(len(shares), 4 / len(shares)),
        ),
        "flat steps": ("_additive.merging._STEPS_MARGIN", np.inf),
        "prior odds of a column": (
            "_additive.column_rows._log_odds_of_mattering",
            gives(0.0),
        ),
        "refined thresholds": ("_additive.interactions._PROMISE", float("inf")),
        "sets of levels": ("_additive.axes._MAX_SET", 1),
        "building on runners-up": ("_additive.interactions._N_RUNNERS_UP", 0),
        "cheaper later terms": ("_additive.interactions._RICH_SHARE", 1),
        "cheaper known columns": (
            "_additive.interactions._columns_in_common",
            gives(0),
        ),
        "distrust of extreme rows": (
            "_additive.projection.Projection._trust",
            gives(1),
        ),
    },
    "constructor": {
        "beam search": ("_constructor.proposals.from_beam", gives(set())),
        "parity search": ("_constructor.proposals.from_parity", gives(set())),
        "search inside a term": (
            "_constructor.pruned._Search._from_inside",
            gives(set()),
        ),
        "finer thresholds": ("_constructor.pruned.sharper_threshold", gives(None)),
    },
    "network": {
        "averaged weights": ("_network.training._AVERAGED_STEPS", (1, 1)),
        "damped rare bits": ("_network.scaling.trust_in_bits", gives(1)),
        "penalty on small tables": ("_network.settings._SMALL_DATA_ALPHA", 0),
    },
    "rules": {
        "replacing rules": ("_tables.rules.search._MAX_SWEEPS", 0),
        "the teacher's conjunctions": (
            "_tables.rules.search.RuleSearch._seeded",
            gives([]),
        ),
    },
}


def make_model(kind: str, fold: panel.Fold) -> Any:
    is_number = fold.y_train.dtype.kind == "f"
    if kind == "scorecard":
        return (
            skfeatnn.ScorecardRegressor if is_number else skfeatnn.ScorecardClassifier
        )()
    if kind == "rules":
        return skfeatnn.NeuroRuleClassifier(random_state=0)
    first = skfeatnn.ThermometerEncoder()
    if kind == "constructor":
        first = skfeatnn.FringeFeatureConstructor(keep="selected")
    return make_pipeline(first, skfeatnn.BackpropClassifier(random_state=0))


def measure(kind: str, switch: str | None, suite: str, fold: panel.Fold) -> float:
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if switch:
            name, value = SWITCHES[kind][switch]
            stack.enter_context(mock.patch(f"skfeatnn.{name}", value))
        model = make_model(kind, fold).fit(fold.X_train, fold.y_train)
    if suite == "TabArena":
        return np.log(tabarena.error(model, fold))
    if suite == "noise":
        return 1 - model.score(fold.X_test, fold.y_test)
    return log_loss(fold.y_test, model.predict_proba(fold.X_test))


def noisy_concept(concept: str, seed: int) -> panel.Fold:
    make, n = noise.CONCEPTS[concept]
    X, clean = make(n + 5000, random_state=seed)
    _, noisy = make(n + 5000, flip_y=0.1, random_state=seed)
    return panel.Fold(X[:n], noisy[:n], X[n:], clean[n:])


def run(folder: Path, arena: Path) -> None:
    suites = {
        "panel": [
            f for _, data in panel.every_set(folder) for f in panel.folds(*data)[:2]
        ],
        "TabArena": list(tabarena.first_splits(arena).values()),
        "noise": [
            noisy_concept(c, s) for c in noise.CONCEPTS for s in noise.SEEDS[:10]
        ],
    }
    second = {"scorecard": ["TabArena"], "constructor": ["noise"]}
    rows: dict[tuple[str, str], dict[str, float]] = {}
    for kind, switches in SWITCHES.items():
        for suite in ["panel", *second.get(kind, [])]:
            usual, *errors = (
                np.array(
                    Parallel(-1)(
                        delayed(measure)(kind, s, suite, f) for f in suites[suite]
                    )
                )
                for s in (None, *switches)
            )
            for switch, error in zip(switches, errors, strict=True):
                rows.setdefault((kind, switch), {})[suite] = round(
                    (error - usual).mean(), 4
                )
                if suite == "panel":
                    rows[kind, switch]["worst fold"] = round((error - usual).max(), 3)
    table = pd.DataFrame(rows).T.rename_axis(["model", "without"])
    show("Rise in the error without each heuristic", table)
