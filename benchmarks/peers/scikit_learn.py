"""scikit-learn's models, with the preparation that a raw table needs."""

from __future__ import annotations

from typing import Any

from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def one_hot_and_scaled() -> ColumnTransformer:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("levels", levels, make_column_selector(dtype_exclude="number")),
        ]
    )


def prepared(model: Any) -> Pipeline:
    return make_pipeline(one_hot_and_scaled(), model)


def mlp(stops_early: bool) -> Pipeline:
    return prepared(MLPClassifier(early_stopping=stops_early, random_state=0))
