"""The selector, the constructor and MDL cuts on a continuous target."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union

from skfeatnn import FringeFeatureConstructor, InfoGainSelector, ThermometerEncoder

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(100, size=(3000, 6)), columns=[*"abcdef"])
IS_MET = (X.a >= 60) & (X.b < 40)
PRICES = (1000 + 600 * IS_MET + 200 * (X.c >= 30) + RNG.normal(size=3000) * 50).round()


@pytest.mark.parametrize("pattern", ["auto", "residual"])
def test_a_pipeline_on_whole_number_prices(pattern):
    both = make_union(
        ThermometerEncoder(strategy="mdl"), FringeFeatureConstructor(pattern=pattern)
    )
    model = make_pipeline(InfoGainSelector(), both, Ridge())
    model.fit(X[:2000], PRICES[:2000].astype(int))
    assert model[0].get_feature_names_out().tolist() == [*"abc"]
    assert 29.5 in both.transformer_list[0][1].cuts_["c"]
    assert model.score(X[2000:], PRICES[2000:]) > 0.94


def test_reports_give_means():
    table = (
        FringeFeatureConstructor(pattern="residual").fit(X, PRICES).features_.to_frame()
    )
    assert table["mean"].max() == pytest.approx(PRICES[IS_MET].mean())
    bins = InfoGainSelector(cuts={"c": [30]}).fit(X, PRICES).bin_table(X, PRICES)
    expected = PRICES.groupby(X.c >= 30).mean().tolist()
    assert bins.query("feature == 'c'")["mean"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "target_type", "is_continuous"),
    [
        (X.a % 26, "multiclass", False),
        (X.a % 5 * 100, "auto", False),
        (X.a * 10, "auto", True),
        (X.a + 100 * (X.b % 3), "auto", True),
        (X.a % 3 / 2, "auto", True),
        ((X.a % 30 * 10).astype("category"), "auto", False),
        (X.a % 30 * 10, "multiclass", False),
        (X.a % 5, "continuous", True),
    ],
)
def test_target_type(y, target_type, is_continuous):
    constructor = FringeFeatureConstructor(max_generations=1, target_type=target_type)
    assert (constructor.fit(X, y).classes_ is None) == is_continuous


def test_a_target_of_the_wrong_type_is_refused():
    for target_type, y, message in (
        ("binary", X.a % 3, "has 3 classes"),
        ("continuous", ["text"] * 3000, "needs numbers"),
        ("auto", [0.5] * 3000, "constant"),
    ):
        with pytest.raises(ValueError, match=message):
            InfoGainSelector(target_type=target_type).fit(X, y)


@pytest.mark.parametrize("lowest", [0, 1])
def test_marks_that_could_be_class_numbers_get_a_warning(lowest):
    marks = X.a % 61 + lowest
    with pytest.warns(UserWarning, match="target_type"):
        InfoGainSelector().fit(X, marks)
    declared = InfoGainSelector(target_type="continuous").fit(X, marks)
    assert (declared.scores_ == InfoGainSelector().fit(X, marks + 0.5).scores_).all()
