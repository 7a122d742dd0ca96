import numpy as np
import pandas as pd
import polars as pl
import pytest

from skfeatnn import (
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ThermometerEncoder,
)
from skfeatnn.datasets import load_german_credit

TABLE_ESTIMATORS = {
    "encoder": ThermometerEncoder,
    "selector": InfoGainSelector,
    "constructor": FringeFeatureConstructor,
    "featnn": lambda: FeatNNClassifier(n_members=2, random_state=0),
    "neurorule": lambda: NeuroRuleClassifier(random_state=0),
    "scorecard": ScorecardClassifier,
}


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    """Build a frame of each library, from a dict of columns or a pandas frame."""

    def build(data):
        data = pd.DataFrame(data)
        if request.param == "pandas":
            return data
        enums = {
            name: pl.Enum(list(column.cat.categories))
            for name, column in data.items()
            if column.dtype == "category" and column.cat.ordered
        }
        return pl.from_pandas(data).cast(enums)

    return build


@pytest.fixture(params=TABLE_ESTIMATORS)
def table_estimator(request, at_effort):
    return at_effort(TABLE_ESTIMATORS[request.param]())


@pytest.fixture(params=["featnn", "neurorule", "scorecard"])
def table_model(request, at_effort):
    return at_effort(TABLE_ESTIMATORS[request.param]())


@pytest.fixture
def seeded():
    """Fix an estimator's seed, if it has one."""

    def seed(estimator):
        has_seed = "random_state" in estimator.get_params()
        return estimator.set_params(random_state=0) if has_seed else estimator

    return seed


@pytest.fixture
def output():
    """Return what a fitted estimator makes of a table, as floats."""

    def of(estimator, X):
        if isinstance(estimator, InfoGainSelector):
            assert estimator.transform(X).shape == (
                np.shape(X)[0],
                estimator.get_support().sum(),
            )
            return np.concatenate([estimator.scores_, estimator.gains_])
        return getattr(
            estimator, "predict_proba", getattr(estimator, "transform", None)
        )(X)

    return of


@pytest.fixture
def german():
    return load_german_credit(return_X_y=True)


@pytest.fixture
def loans():
    """A table as an analyst has it, with a class that depends on most columns."""
    rng, n = np.random.default_rng(0), 900
    X = pd.DataFrame(
        {
            "id": [f"L{number:05}" for number in range(n)],
            "amount": np.where(
                rng.random(n) < 0.15, np.nan, rng.integers(1, 90, n) * 100
            ),
            "months": rng.integers(6, 60, n),
            "grade": pd.Categorical.from_codes(
                rng.integers(3, size=n), ["low", "mid", "high"], ordered=True
            ),
            "home": rng.choice(np.array(["own", "rent", "free", None]), n),
            "opened": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "insured": rng.random(n) < 0.5,
        }
    )
    is_bad = (
        ((X.months >= 36) & (X.home != "own"))
        | (~(X.amount < 6000) & (X.grade == "low"))
        | ((X.opened >= "2022-01-01") & ~X.insured)
    )
    return X, np.where(is_bad ^ (rng.random(n) < 0.03), "bad", "good")
