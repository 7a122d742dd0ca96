"""The whole models that are timed, at their defaults."""

from __future__ import annotations

from typing import Any

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)


def table_models(is_regression: bool = False) -> dict[str, Any]:
    featnn = FeatNNRegressor if is_regression else FeatNNClassifier
    return {
        "FeatNN": featnn(random_state=0),
        "FeatNN, quick": featnn(effort="quick", random_state=0),
        "scorecard": ScorecardRegressor() if is_regression else ScorecardClassifier(),
    }
