"""The forms in which a loader returns its data."""

from __future__ import annotations

from typing import Any

import pandas as pd
from sklearn.utils import Bunch


def package(
    frame: pd.DataFrame, return_X_y: bool, as_frame: bool, **extras: Any
) -> Any:
    """Return a frame whose last column is the label, as scikit-learn's loaders do."""
    features, labels = frame.iloc[:, :-1], frame.iloc[:, -1]
    X, y = (features, labels) if as_frame else (features.to_numpy(), labels.to_numpy())
    if return_X_y:
        return X, y
    return Bunch(
        data=X,
        target=y,
        frame=frame if as_frame else None,
        feature_names=list(features.columns),
        **extras,
    )
