"""Other tools' additive models and scorecards, and how many numbers each one holds."""

from __future__ import annotations

from typing import Any

import pandas as pd
from optbinning import BinningProcess
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def ebm(X: pd.DataFrame, y: pd.Series) -> tuple[Any, int]:
    """Four outer bags, as in the panel's baselines. Its default of 14 is slower."""
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1).fit(X, y)
    return model, 1 + sum(scores.size for scores in model.term_scores_)


def optbinning(X: pd.DataFrame, y: pd.Series, **limits: Any) -> tuple[Any, int]:
    labels = X.select_dtypes(exclude="number").columns.tolist()
    binning = BinningProcess(X.columns.tolist(), categorical_variables=labels, **limits)
    model = make_pipeline(
        FunctionTransformer(lambda X: X.astype(dict.fromkeys(labels, object))),
        binning,
        LogisticRegression(max_iter=1000),
    ).fit(X, y.astype(int))
    n_bins = int(binning.summary().query("selected").n_bins.sum())
    return model, 1 + n_bins


def short_optbinning(X: pd.DataFrame, y: pd.Series) -> tuple[Any, int]:
    """The ten columns of most information value, each in up to five monotone bins."""
    trends = {"monotonic_trend": "auto_asc_desc"}
    return optbinning(
        X,
        y,
        max_n_bins=5,
        min_bin_size=0.05,
        selection_criteria={"iv": {"strategy": "highest", "top": min(10, X.shape[1])}},
        binning_fit_params=dict.fromkeys(X.select_dtypes("number"), trends),
    )


def boosting(X: pd.DataFrame, y: pd.Series) -> tuple[Any, int]:
    model = HistGradientBoostingClassifier(random_state=0).fit(X, y)
    # The leaves have no public count, so this is the most that its trees can hold.
    return model, model.n_iter_ * model.max_leaf_nodes
