"""Whole models at their defaults, on one thread, that take the same raw frames."""

from __future__ import annotations

from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)


class CatBoost:
    """It needs to be told the categories, and takes no gap among them."""

    def __init__(self, kind: type) -> None:
        self.model = kind(thread_count=1, verbose=False, allow_writing_files=False)

    def fit(self, X: pd.DataFrame, y: Any) -> CatBoost:
        self.names = X.select_dtypes("category").columns.tolist()
        self.model.fit(self._coded(X), y, cat_features=self.names)
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return self.model.predict(self._coded(X), thread_count=1)

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.model.predict_proba(self._coded(X), thread_count=1)

    def _coded(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].cat.codes for name in self.names})


def models(is_regression: bool = False) -> dict[str, Any]:
    pairs = {
        "boosting": (HistGradientBoostingClassifier, HistGradientBoostingRegressor),
        "FeatNN": (FeatNNClassifier, FeatNNRegressor),
        "scorecard": (ScorecardClassifier, ScorecardRegressor),
        "LightGBM": (LGBMClassifier, LGBMRegressor),
        "CatBoost": (CatBoostClassifier, CatBoostRegressor),
    }
    kinds = {name: pair[is_regression] for name, pair in pairs.items()}
    return {
        "boosting": kinds["boosting"](random_state=0),
        "FeatNN": kinds["FeatNN"](random_state=0),
        "FeatNN, quick": kinds["FeatNN"](effort="quick", random_state=0),
        "scorecard": kinds["scorecard"](),
        "LightGBM": kinds["LightGBM"](n_jobs=1, verbose=-1),
        "CatBoost": CatBoost(kinds["CatBoost"]),
    }
