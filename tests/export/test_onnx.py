"""onnxruntime gives what Python gives."""

import pickle
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
)

pytestmark = pytest.mark.filterwarnings("ignore:Column .* differ only in case")


def run(model, X):
    exported = model.to_onnx()
    onnx.checker.check_model(exported, full_check=True)
    assert {node.domain for node in exported.graph.node} <= {"", "ai.onnx.ml"}
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    feed = {
        own.name: column.astype(object).fillna("").to_numpy()[:, None]
        if own.type == "tensor(string)"
        else column.astype(float).to_numpy()[:, None]
        for own, (_, column) in zip(session.get_inputs(), X.items(), strict=True)
    }
    return session.run(None, feed)


def assert_matches(model, X):
    labels, probabilities = run(model, X)
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-9)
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
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6))
def test_labels_and_probabilities_match(mixed_case, model, seed):
    X, score, options, new = mixed_case(seed, has_times=False)
    labels = np.array([["é", "b", "c"], [7, 3, 5], [True, False, True]][seed % 3])
    y = labels[pd.qcut(score, 2 + (seed % 4 < 2), labels=False)]
    assert_matches(clone(model).set_params(**options).fit(X, y), new)


def test_thresholds_are_compared_in_double(table_model):
    X = pd.DataFrame({"t0": [16777216.0, 16777217.0] * 100})
    table_model.fit(X, [0, 1] * 100)
    assert run(table_model, X[:2])[0].tolist() == [0, 1]


def test_columns_that_are_not_read(table_model, loans):
    X, y = loans
    assert_matches(
        table_model.set_params(exclude=list(X)).fit(X, y), X.assign(opened=0)
    )


def test_a_stored_ensemble_that_averages_probabilities():
    stored = Path(__file__).parents[1] / "storage/stored/0.1.0-wide.pickle"
    model, _ = pickle.loads(stored.read_bytes())["screened"]
    X = pd.DataFrame(np.random.default_rng(0).random(size=(50, model.n_features_in_)))
    assert_allclose(run(model, X)[1], model.predict_proba(X.to_numpy()), atol=1e-9)


def test_errors_say_what_to_do(table_model, loans, monkeypatch):
    with pytest.raises(ValueError, match="'opened' holds datetime"):
        table_model.fit(*loans).to_onnx()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ModuleNotFoundError, match="pip install onnx"):
        table_model.to_onnx()


@pytest.mark.parametrize("kind", [FeatNNRegressor, ScorecardRegressor])
@pytest.mark.parametrize("loss", ["squared_error", "poisson", "log_loss"])
def test_a_regressors_prediction_matches(mixed_case, seeded, kind, loss):
    X, score, options, new = mixed_case(0, has_times=False)
    model = seeded(kind(loss=loss, **options)).fit(X, expit(score / 3))
    assert_allclose(run(model, new)[0][:, 0], model.predict(new), atol=1e-9)
