"""The four parts in one pipeline, and the models under scikit-learn's selectors."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    ThermometerEncoder,
    from_json,
)
from skfeatnn.datasets import load_german_credit, make_dnf

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
ROBOTS = np.array(list(itertools.product(*map(range, [3, 3, 2, 3, 4, 2]))))
LEVELS = np.random.default_rng(0).integers(4, size=(2000, 25))


def four_parts(**settings):
    return make_pipeline(
        InfoGainSelector(**settings),
        ThermometerEncoder(),
        FringeFeatureConstructor(),
        BackpropClassifier(random_state=0),
    )


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (ROBOTS, (ROBOTS[:, 0] == ROBOTS[:, 1]) | (ROBOTS[:, 4] == 0)),
        (ROBOTS, (ROBOTS == 0).sum(axis=1) == 2),
        (LEVELS, LEVELS[:, 3] == LEVELS[:, 17]),
    ],
    ids=["monks1", "monks2", "two of 25 are equal"],
)
def test_columns_that_matter_only_together(X, y):
    X = pd.DataFrame(X).add_prefix("a").astype("category")
    assert cross_val_score(four_parts(), X, y, cv=FOLDS).mean() > 0.97


def test_no_part_costs_anything_on_noisy_data():
    X, y = load_german_credit(return_X_y=True)
    whole = four_parts()
    two = make_pipeline(whole[1], whole[3])
    scores = [
        cross_val_score(m, X, y, cv=FOLDS, scoring="neg_log_loss") for m in (whole, two)
    ]
    assert scores[0].mean() > scores[1].mean() - 0.02


@pytest.mark.parametrize("concept", ["pair", "parity", "branch", "product"])
def test_the_selector_keeps_a_hidden_concept_and_drops_noise(concept):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 30)).astype(float)
    X[:, [0, 1]] = rng.normal(size=(4000, 2)) if concept == "product" else X[:, :2]
    n_hidden, hidden = {
        "pair": (2, X[:, 0] == X[:, 1]),
        "parity": (4, X[:, :4].sum(axis=1) % 2),
        "branch": (4, 2 * X[:, :3].all(axis=1) * (2 * X[:, 3] - 1)),
        "product": (2, X[:, 0] * X[:, 1]),
    }[concept]
    y = 2 * hidden + 2 * X[:, -1] + rng.logistic(size=4000) > 2
    is_kept = InfoGainSelector().fit(X, y).get_support()
    assert is_kept[:n_hidden].all()
    assert is_kept[n_hidden:-1].sum() <= 7


def test_with_no_sign_of_anything_only_untestable_columns_go():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 4))).add_prefix("x")
    X = X.assign(constant=1, id=pd.Categorical(range(500)))
    kept = [
        InfoGainSelector().fit(X, y).get_support() for y in rng.random((20, 500)) < 0.5
    ]
    # About one draw in ten shows something by chance.
    assert np.mean(kept, axis=0).round().tolist() == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(("slope", "n_inputs"), [(0, 0), (1, 20)])
def test_the_input_goes_only_where_the_features_suffice(slope, n_inputs):
    X, y = make_dnf(3000, n_features=20, n_terms=3, random_state=0)
    noise = np.random.default_rng(0).logistic(size=3000)
    y = 4 * y - 2 + slope * 0.3 * (X.sum(axis=1) - 10) + noise > 0
    constructor = FringeFeatureConstructor().fit(X, y)
    assert_array_equal(constructor.transform(X)[:, :n_inputs], X[:, :n_inputs])
    lengths = [len(feature.conditions) for feature in constructor.features_]
    assert lengths.count(1) == n_inputs
    assert lengths.count(4) >= 3


def test_a_raw_input_is_passed_on_as_numbers():
    X = pd.DataFrame(
        {
            "income": [10.5, 20, np.nan, 40, np.inf],
            "home": ["own", "rent", "own", None, "own"],
            "size": pd.Categorical([*"SMLMS"], [*"SML"], ordered=True),
            "secret": range(5),
        }
    )
    constructor = FringeFeatureConstructor(keep="added", exclude=["secret"])
    out = constructor.set_output(transform="pandas").fit_transform(X, [0, 1, 0, 1, 0])
    assert out.iloc[:, :6].to_dict("list") == {
        "income": [10.5, 20, 30, 40, 40],
        "income is missing": [0, 0, 1, 0, 0],
        "home == 'own'": [1, 0, 1, 0, 1],
        "home == 'rent'": [0, 1, 0, 0, 0],
        "home is missing": [0, 0, 0, 1, 0],
        "size": [0, 1, 2, 1, 0],
    }
    assert not out.columns.str.contains("secret").any()
    assert from_json(constructor.to_json()).transform(X).equals(out)


def test_a_wide_sparse_input_stays_sparse():
    X = sparse.random_array((300, 1100), density=0.05, format="csr", rng=0)
    y = (X[:, :20].sum(axis=1) > 0.5).astype(int)
    constructor = FringeFeatureConstructor().fit(X, y)
    assert_array_equal(
        constructor.transform(X).toarray(), constructor.transform(X.toarray())
    )
    assert_allclose(
        constructor.transform(X)[:, :1100].toarray(), X.toarray(), atol=1e-7
    )


rng = np.random.default_rng(0)
PLAIN = pd.DataFrame(
    {"noise": rng.normal(size=600), "branch": rng.integers(20, size=600)}
)
TYPED = PLAIN.astype({"branch": "category"}).set_axis(range(600, 0, -1))


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize(
    ("X", "declared"),
    [
        (TYPED, "from_dtype"),
        (pa.Table.from_pandas(TYPED, preserve_index=False), None),
        (
            pl.from_pandas(PLAIN).with_columns(
                pl.col("branch").cast(str).cast(pl.Categorical)
            ),
            None,
        ),
        (PLAIN, ["branch"]),
        (pl.from_pandas(PLAIN), ["branch"]),
        (PLAIN.to_numpy(), np.array([False, True])),
        (PLAIN.to_dict("records"), ["branch"]),
    ],
    ids=["pandas", "arrow", "polars", "named", "named in polars", "mask", "dicts"],
)
def test_a_categorical_column_stays_one(X, declared, output):
    pipeline = four_parts(categorical_features=declared).set_output(transform=output)
    y = PLAIN.branch % 3 == 0
    assert pipeline.fit(X, y).score(X, y) == 1
    assert sum(" == " in name for name in pipeline[:2].get_feature_names_out()) == 20


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_an_order_and_other_types_pass_between_libraries(output):
    X = pd.DataFrame(
        {
            "size": pd.Categorical([*"SML", None] * 30, [*"SML"], ordered=True),
            "day": pd.date_range("2020", periods=120),
            "home": ["own", None, "rent"] * 40,
        }
    )
    given = (
        pl.from_pandas(X).cast({"size": pl.Enum([*"SML"])}) if output == "pandas" else X
    )
    steps = make_pipeline(InfoGainSelector(k="all"), ThermometerEncoder())
    found = steps.set_output(transform=output).fit_transform(given, [0, 1] * 60)
    assert_array_equal(found, ThermometerEncoder().fit_transform(X))


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        BackpropClassifier(random_state=0),
        BackpropRegressor(random_state=0),
        ScorecardClassifier(),
        ScorecardRegressor(interpolate=True),
        NeuroRuleClassifier(random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_selectors_find_the_columns(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 7))
    y = 2 * X[:, 1] + 3 * np.abs(X[:, 4]) + rng.logistic(size=1500) / 2
    y = y > 2 if hasattr(model, "predict_proba") else y
    X = X * [1e3, 1e-3, 1, 50, 1e4, 1e-2, 1]
    for selector in (
        RFE(model, n_features_to_select=2, step=3),
        SelectFromModel(model),
    ):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [1, 4]
    assert selector.estimator_.feature_importances_.sum() == pytest.approx(1)


def test_a_scorecards_importances_are_its_terms_deviations():
    X, y = load_german_credit(return_X_y=True)
    model = ScorecardClassifier(max_interactions=0).fit(X, y)
    deviations = model.explain(X)[X.columns].std()
    assert_allclose(
        model.feature_importances_, deviations / deviations.sum(), atol=1e-9
    )
