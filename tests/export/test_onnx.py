"""onnxruntime gives what Python gives."""

import pickle
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FeatNNClassifier,
    FeatNNRegressor,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    ThermometerEncoder,
    to_onnx,
)

pytestmark = pytest.mark.filterwarnings("ignore:Column .* differ only in case")


def assert_matches(run, model, X, atol=1e-9):
    labels, probabilities, *_ = run(model, X)
    assert_allclose(probabilities, model.predict_proba(X), atol=atol)
    assert_array_equal(labels, model.predict(X))


@pytest.mark.parametrize(
    "model",
    [
        FeatNNClassifier(n_members=2, random_state=0),
        FeatNNClassifier(
            n_members=1, interpolate=False, hidden_layer_sizes=(8, 4), random_state=0
        ),
        NeuroRuleClassifier(class_weight="balanced", random_state=0),
        ScorecardClassifier(),
        ScorecardClassifier(interpolate=True),
    ],
    ids=str,
)
@settings(max_examples=settings().max_examples // 10)
@given(seed=st.integers(0, 10**6))
def test_labels_and_probabilities_match(onnx_outputs, mixed_case, model, seed):
    X, score, options, new = mixed_case(seed, has_times=False)
    labels = np.array([["é", "b", "c"], [7, 3, 5], [True, False, True]][seed % 3])
    y = labels[pd.qcut(score, 2 + (seed % 4 < 2), labels=False)]
    assert_matches(onnx_outputs, clone(model).set_params(**options).fit(X, y), new)


def test_thresholds_are_compared_in_double(onnx_outputs, table_model):
    X = pd.DataFrame({"t0": [16777216.0, 16777217.0] * 100})
    table_model.fit(X, [0, 1] * 100)
    assert onnx_outputs(table_model, X[:2])[0].tolist() == [0, 1]


def test_columns_that_are_not_read(onnx_outputs, table_model, loans):
    X, y = loans
    assert_matches(
        onnx_outputs,
        table_model.set_params(exclude=list(X)).fit(X, y),
        X.assign(opened=0),
    )


def test_a_stored_ensemble_that_averages_probabilities(onnx_outputs):
    stored = Path(__file__).parents[1] / "storage/stored/0.1.0-wide.pickle"
    model, _ = pickle.loads(stored.read_bytes())["screened"]
    X = pd.DataFrame(np.random.default_rng(0).random(size=(50, model.n_features_in_)))
    assert_allclose(
        onnx_outputs(model, X)[1], model.predict_proba(X.to_numpy()), atol=1e-9
    )


def test_errors_say_what_to_do(table_model, loans, monkeypatch):
    with pytest.raises(ValueError, match="'opened' holds datetime"):
        table_model.fit(*loans).to_onnx()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ModuleNotFoundError, match="pip install onnx"):
        table_model.to_onnx()


@pytest.mark.parametrize("kind", [FeatNNRegressor, ScorecardRegressor])
@pytest.mark.parametrize("loss", ["squared_error", "tweedie", "quantile", "log_loss"])
def test_a_regressors_prediction_matches(onnx_outputs, mixed_case, seeded, kind, loss):
    X, score, options, new = mixed_case(0, has_times=False)
    model = seeded(kind(loss=loss, **options)).fit(X, expit(score / 3))
    assert_allclose(onnx_outputs(model, new)[0][:, 0], model.predict(new), atol=1e-9)


def network(**settings):
    return BackpropClassifier(random_state=0, **settings)


PIPELINES = {
    "four parts": [
        InfoGainSelector(),
        ThermometerEncoder(),
        FringeFeatureConstructor(random_state=0),
        network(),
    ],
    "ramps": [ThermometerEncoder(interpolate=True), InfoGainSelector(k=9), network()],
    "raw constructor": [
        FringeFeatureConstructor(random_state=0),
        "passthrough",
        network(),
    ],
    "union": [
        make_union(
            ThermometerEncoder(),
            FringeFeatureConstructor(keep="selected", random_state=0),
        ),
        network(),
    ],
    "card": [make_pipeline(InfoGainSelector(k=4)), ScorecardClassifier()],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_matches(onnx_outputs, mixed_case, name, seed):
    X, score, _, new = mixed_case(seed, has_times=False)
    model = clone(make_pipeline(*PIPELINES[name])).fit(
        X, pd.qcut(score, 2 + seed, labels=False)
    )
    assert [each.name for each in to_onnx(model).graph.input] == [*X]
    assert_matches(onnx_outputs, model, new, atol=1e-5)
    if name != "card":
        assert_allclose(
            onnx_outputs(model[:-1], new)[0], model[:-1].transform(new), atol=1e-6
        )


def test_a_selector_gives_its_columns_and_their_categories(onnx_outputs):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": rng.random(600),
            "branch": rng.integers(5, size=600),
            "home": rng.choice([*"ab"], 600),
        }
    )
    y = (X.branch % 2 == 0) & (X.home == "a")
    selector = InfoGainSelector(k=2, categorical_features=["branch"])
    assert [each[:, 0].tolist() for each in onnx_outputs(selector.fit(X, y), X)] == [
        X.branch.tolist(),
        X.home.tolist(),
    ]
    for library in ("pandas", "polars"):
        model = make_pipeline(
            selector.set_output(transform=library), ScorecardClassifier()
        )
        assert_matches(onnx_outputs, model.fit(X, y), X)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"activation": "tanh", "hidden_layer_sizes": (5, 4)},
        {
            "activation": "logistic",
            "loss": "squared_error",
            "output_units": "per_class",
        },
        {"hidden_layer_sizes": ()},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_a_bare_classifier_matches(onnx_outputs, settings, n_classes):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((600, 3))
    model = network(max_iter=30, **settings).fit(
        X, np.array([*"abc"])[(X > 0).sum(axis=1).clip(max=n_classes - 1)]
    )
    assert_matches(onnx_outputs, model, 5 * X)
    with pytest.raises(Exception, match="out of data bounds"):
        onnx_outputs(model, X * np.nan)


def test_bare_networks_with_several_outputs_match(onnx_outputs):
    X = np.random.default_rng(0).normal(size=(300, 3))
    assert_matches(onnx_outputs, network().fit(X, (X > 0).astype(int)), X)
    for loss in ("squared_error", "gamma"):
        model = BackpropRegressor(loss=loss, random_state=0).fit(
            X, 100 * np.exp(X[:, :2] / 2)
        )
        assert_allclose(onnx_outputs(model, X)[0], model.predict(X))


def test_an_input_keeps_its_name_beside_an_output_that_has_it():
    X = pd.DataFrame({"label": range(100), "points": 0})
    graph = ScorecardClassifier().fit(X, X.label > 50).to_onnx().graph
    assert [each.name for each in graph.input] == ["label", "points"]
    assert [each.name for each in graph.output] == [
        "label (2)",
        "probabilities",
        "points (2)",
    ]


def test_thousands_of_whole_levels_are_looked_up(onnx_outputs):
    X = pd.DataFrame({"v": np.arange(24_000) % 3000 * 7})
    model = ScorecardClassifier(categorical_features=["v"]).fit(X, X.v % 3 == 0)
    assert_matches(onnx_outputs, model, X[:500] + np.arange(500)[:, None] % 3 // 2)
    shapes = onnx.shape_inference.infer_shapes(model.to_onnx()).graph.value_info
    assert (
        max(d.dim_value for each in shapes for d in each.type.tensor_type.shape.dim)
        <= 2
    )


def test_a_step_of_another_library_is_named():
    model = make_pipeline(StandardScaler(), network()).fit([[0], [1]], [0, 1])
    with pytest.raises(TypeError, match="not a StandardScaler"):
        to_onnx(model)
