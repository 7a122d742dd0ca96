"""Boosting libraries on one thread, behind one interface for raw frames."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.model_selection import train_test_split

# A peer that stops early holds out this share of the rows, and ends after this many
# rounds with no gain on them, or at the most rounds.
HELD_OUT, PATIENCE, MAX_ROUNDS = 0.15, 30, 2000


class Booster:
    """A peer at its defaults, or with early stopping too. Floats in y are numbers."""

    def __init__(self, stops_early: bool = False, **settings: Any) -> None:
        self.stops_early, self.settings = stops_early, settings
        self.model: Any = None

    def predict(self, X: Any) -> Any:
        return self.model.predict(self.prepared(X))

    def predict_proba(self, X: Any) -> Any:
        return self.model.predict_proba(self.prepared(X))

    def prepared(self, X: Any) -> Any:
        return X

    @property
    def classes_(self) -> Any:
        return self.model.classes_

    def split(self, X: Any, y: Any) -> list[Any]:
        strata = None if is_number(y) else y
        return train_test_split(
            self.prepared(X), y, test_size=HELD_OUT, stratify=strata, random_state=0
        )


def is_number(y: Any) -> bool:
    return np.asarray(y).dtype.kind == "f"


class HistogramBoosting(Booster):
    """It takes 255 levels at most, so the rarer ones become gaps."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        levels = pd.DataFrame(X).select_dtypes("category")
        self.kept = {
            name: column.value_counts().index[:255].tolist()
            for name, column in levels.items()
            if len(column.cat.categories) > 255
        }
        stopping = {
            "early_stopping": True,
            "validation_fraction": HELD_OUT,
            "n_iter_no_change": PATIENCE,
            "max_iter": MAX_ROUNDS,
        }
        kind = (
            HistGradientBoostingRegressor
            if is_number(y)
            else HistGradientBoostingClassifier
        )
        self.model = kind(
            random_state=0, **self.settings, **(stopping if self.stops_early else {})
        )
        self.model.fit(self.prepared(X), y, sample_weight)
        return self

    def prepared(self, X: Any) -> Any:
        cut = {
            name: X[name].cat.set_categories(kept) for name, kept in self.kept.items()
        }
        return X.assign(**cut) if cut else X


class LightGBM(Booster):
    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.model = (LGBMRegressor if is_number(y) else LGBMClassifier)(
            n_jobs=1, verbose=-1
        )
        if not self.stops_early:
            self.model.fit(X, y)
            return self
        X, X_held, y, y_held = self.split(X, y)
        stop = early_stopping(PATIENCE, verbose=False)
        self.model.set_params(n_estimators=MAX_ROUNDS)
        # The newer `eval_y` is not encoded as y is, so it misreads class labels.
        self.model.fit(X, y, eval_set=[(X_held, y_held)], callbacks=[stop])
        return self


class CatBoost(Booster):
    """It needs to be told the categories, and takes no gap among them."""

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.names = X.select_dtypes("category").columns.tolist()
        kind = CatBoostRegressor if is_number(y) else CatBoostClassifier
        self.model = kind(
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
            cat_features=self.names,
        )
        if not self.stops_early:
            self.model.fit(self.prepared(X), y)
            return self
        X, X_held, y, y_held = self.split(X, y)
        self.model.set_params(iterations=MAX_ROUNDS, early_stopping_rounds=PATIENCE)
        self.model.fit(X, y, eval_set=(X_held, y_held))
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return self.model.predict(self.prepared(X), thread_count=1)

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.model.predict_proba(self.prepared(X), thread_count=1)

    def prepared(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].cat.codes for name in self.names})


BOOSTERS = {"boosting": HistogramBoosting, "LightGBM": LightGBM, "CatBoost": CatBoost}
