"""No input breaks a monotone constraint, in any model that takes one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skfeatnn import BackpropClassifier, FeatNNClassifier, NeuroRuleClassifier

# The constraints here go against the data on purpose.
pytestmark = pytest.mark.filterwarnings("ignore:`monotonic_cst` lets")


def contrary(rng, sign, n=1200):
    """Return a table whose every effect runs against the constraints somewhere."""
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=[*"abc"])
    score = sign * (X.a + 2 * np.sin(3 * X.a)) - X.b + 2 * np.sin(2 * X.b)
    score += rng.choice([-4, 4]) * ((X.a > 0) & (X.b > 0)) + 3 * X.a * X.c
    return X, score + rng.logistic(size=n) > np.median(score)


def assert_monotone(model, X, sign, rng):
    for name, way in (("a", sign), ("b", -1)):
        values = np.append(rng.normal(size=300), [-1e6, -100, -98, 1e6] * 20)
        low, high = (
            model.decision_function(X.assign(**{name: each}))
            for each in np.sort(rng.choice(values, (2, len(X))), axis=0)
        )
        assert (way * (high - low)).min() >= -1e-7
    assert np.ptp(model.decision_function(X)) > 0.1


@pytest.mark.parametrize(
    "model",
    [
        FeatNNClassifier(n_members=2),
        FeatNNClassifier(effort="quick"),
        FeatNNClassifier(effort="best", n_members=1),
        FeatNNClassifier(n_members=1, interpolate=False, hidden_layer_sizes=(8, 8)),
        NeuroRuleClassifier(),
    ],
    ids=str,
)
@settings(max_examples=settings().max_examples // 6)
@given(st.integers(0, 10**6), st.sampled_from([1, -1]))
def test_table_models(model, seed, sign):
    rng = np.random.default_rng(seed)
    X, y = contrary(rng, sign)
    X["a"] = X.a.mask(rng.random(len(X)) < 0.05).mask(rng.random(len(X)) < 0.05, -99)
    model.set_params(
        monotonic_cst={"a": sign, "b": -1},
        special_codes={"a": [-99]},
        random_state=seed,
    )
    assert_monotone(model.fit(X, y), X, sign, rng)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "solver": "sgd",
            "learning_rate_init": 0.1,
            "activation": "tanh",
            "hidden_layer_sizes": (6, 5),
        },
        {"solver": "lbfgs", "hidden_layer_sizes": 8, "max_iter": 50},
        {
            "output_units": "per_class",
            "loss": "squared_error",
            "activation": "logistic",
        },
        {"prune": True, "hidden_layer_sizes": 8},
        {"hidden_layer_sizes": ()},
    ],
    ids=str,
)
@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from([1, -1]))
def test_the_network(options, seed, sign):
    rng = np.random.default_rng(seed)
    X, y = contrary(rng, sign)
    network = BackpropClassifier(monotonic_cst=[sign, -1, 0], random_state=0, **options)
    assert_monotone(network.fit(X, y), X, sign, rng)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_free_network_that_goes_on_under_a_constraint(method):
    rng = np.random.default_rng(0)
    X, y = contrary(rng, 1)
    network = BackpropClassifier(warm_start=True, random_state=0).fit(X, y)
    with pytest.raises(AssertionError):
        assert_monotone(network, X, 1, rng)
    getattr(network.set_params(monotonic_cst={"a": 1, "b": -1}), method)(X, y)
    assert_monotone(network, X, 1, rng)


def test_many_classes_are_refused(table_model):
    X = np.arange(90)[:, None]
    with pytest.raises(ValueError, match="for two classes"):
        table_model.set_params(monotonic_cst={0: 1}).fit(X, X[:, 0] % 3)
