"""What monotone effects cost, and how close FeatNN's explanations are to SHAP's."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import panel
from benchmarks.peers.boosting import HistogramBoosting
from benchmarks.report import seconds, show
from skfeatnn import FeatNNClassifier, ScorecardClassifier

# The direction of the risk of default, as a lender would set it.
RISKS = {
    "german": {
        "duration": 1,
        "credit_amount": 1,
        "installment_commitment": 1,
        "age": -1,
    },
    "hmeq": {"DEROG": 1, "DELINQ": 1, "NINQ": 1, "DEBTINC": 1, "CLAGE": -1, "YOJ": -1},
    "taiwan_default": {"LIMIT_BAL": -1}
    | {f"PAY_AMT{month}": -1 for month in range(1, 7)}
    | {f"PAY_{month}": 1 for month in (0, 2, 3, 4, 5, 6)},
}


EXPLAINED = [*RISKS, "adult", "telco_churn", "magic"]


def monotone_cost(risks: dict[str, int], fold: panel.Fold) -> dict[str, float]:
    result = {}
    for name, free in (
        ("scorecard", ScorecardClassifier()),
        ("FeatNN", FeatNNClassifier(random_state=0)),
        ("boosting", HistGradientBoostingClassifier(random_state=0)),
        ("boosting, stopped early", HistogramBoosting(True).fit(*fold[:2]).model),
    ):
        free.fit(*fold[:2])
        sign = 1 if fold.y_train.value_counts().idxmin() == free.classes_[1] else -1
        signs = {column: sign * risk for column, risk in risks.items()}
        bound = clone(free).set_params(monotonic_cst=signs).fit(*fold[:2])
        result[name] = panel.scores(free, fold)["auc"]
        result[f"monotone {name}"] = panel.scores(bound, fold)["auc"]
    return result


def against_shap(fold: panel.Fold) -> dict[str, float]:
    """shap masks numbers, so it is given each cell's row number in one table."""
    model = FeatNNClassifier(random_state=0).fit(*fold[:2])
    rows = fold.X_test.sample(30, random_state=0)
    table = pd.concat([rows, fold.X_train.sample(100, random_state=0)])
    numbers = np.tile(np.arange(len(table), dtype=float)[:, None], table.shape[1])

    def score(mixed: np.ndarray) -> np.ndarray:
        cells = zip(table, mixed.T.astype(int), strict=True)
        return model.decision_function(
            pd.DataFrame({name: table[name].array[at] for name, at in cells})
        )

    explainer = shap.PermutationExplainer(score, numbers[len(rows) :], seed=0)
    theirs = explainer(numbers[: len(rows)], silent=True).values
    ours = model.explain(rows).to_numpy()[:, 1:]
    explain, predict = (
        seconds(partial(call, fold.X_train), 3)
        for call in (model.explain, model.predict_proba)
    )
    return {
        "correlation within rows": np.mean(
            [np.corrcoef(*pair)[0, 1] for pair in zip(ours, theirs, strict=True)]
        ),
        "time over predicting": explain / predict,
    }


def run(folder: Path) -> None:
    costs = [
        panel.mean_over_folds(
            partial(monotone_cost, risks), panel.every_set(folder, [name])
        )
        for name, risks in RISKS.items()
    ]
    show("AUC with and without monotone constraints", pd.concat(costs))
    table = panel.mean_over_folds(against_shap, panel.every_set(folder, EXPLAINED), 1)
    table.loc["mean"] = table.mean()
    show("FeatNNClassifier.explain beside shap's permutation values", table, 3)
