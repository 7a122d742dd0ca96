import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ThermometerEncoder,
)
from skfeatnn._target.folds import capped_sample
from skfeatnn._target.labels import read_target
from skfeatnn._target.weights import class_factors

X = np.tile([[0.0], [1.0]], (20, 1))


@pytest.fixture(
    params=[
        BackpropClassifier,
        FeatNNClassifier,
        NeuroRuleClassifier,
        ScorecardClassifier,
    ]
)
def classifier(request, seeded):
    return seeded(request.param())


@pytest.mark.parametrize(
    "y",
    [
        ["no", "yes"] * 20,
        [True, False] * 20,
        pd.Series(["b", "a"] * 20, dtype="category"),
        pd.Series([3, 1] * 20, dtype="Int64"),
        pd.Series([True, False] * 20, dtype="boolean"),
        pd.Series(["b", "a"] * 20, dtype="string[pyarrow]"),
        pl.Series(["b", "a"] * 20, dtype=pl.Enum(["b", "a"])),
    ],
)
def test_predict_returns_the_labels(classifier, y):
    predicted = classifier.fit(X, y).predict(X)
    assert [repr(label) for label in predicted.tolist()] == [
        repr(np.array(v).item()) for v in y
    ]
    assert_array_equal(
        predicted, classifier.classes_[classifier.predict_proba(X).argmax(axis=1)]
    )
    assert classifier.score(X, y) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1] * 40, "only one class"),
        (["a", "b", None, np.nan] * 10, "missing labels, in 20 rows"),
        (pd.Series([0, 1, None, 1] * 10, dtype="Int64"), "missing labels"),
        (pl.Series(["a", "b", None, "a"] * 10), "missing labels"),
        (np.linspace(0, 1, 40), "continuous"),
        ([0, 1] * 19, "X has 40 rows and y has 38"),
        (["a", 1] * 20, "mixes types"),
    ],
)
@pytest.mark.parametrize(
    "estimator",
    [
        BackpropClassifier,
        FeatNNClassifier,
        NeuroRuleClassifier,
        ScorecardClassifier,
        lambda: InfoGainSelector(target_type="multiclass"),
        lambda: FringeFeatureConstructor(target_type="multiclass"),
    ],
)
def test_bad_labels_say_why_and_leave_nothing_fitted(estimator, y, message):
    estimator = estimator().fit(X, [0, 1] * 20)
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)
    with pytest.raises(NotFittedError):
        getattr(estimator, "predict", getattr(estimator, "transform", None))(X)


def test_too_many_classes():
    with pytest.raises(ValueError, match="limit is 1000"):
        BackpropClassifier().fit(np.zeros((1001, 1)), np.arange(1001))


@pytest.mark.filterwarnings("ignore:The label 2")
@pytest.mark.parametrize("n_rows", [10, 300])
def test_a_class_with_one_row(classifier, n_rows):
    rows = np.random.default_rng(0).normal(size=(n_rows, 2))
    y = np.r_[2, rows[1:, 0] > 0]
    assert classifier.fit(rows, y).predict_proba(rows).shape == (n_rows, 3)


def test_weight_zero_is_an_absent_row(table_estimator, output, loans):
    X, y = loans
    weights = np.arange(len(y)) % 3 > 0
    y = np.where(weights, y, "gone")
    expected = output(clone(table_estimator).fit(X[weights], y[weights]), X)
    assert_allclose(output(table_estimator.fit(X, y, weights), X), expected)


@pytest.mark.parametrize(
    "estimator",
    [
        ThermometerEncoder(min_frequency=2, max_categories=1000),
        ThermometerEncoder(strategy="mdl"),
        InfoGainSelector(),
        InfoGainSelector(conditional=True),
        FringeFeatureConstructor(),
        FringeFeatureConstructor(prune=False),
    ],
)
def test_weight_two_is_a_repeated_row(estimator, output, loans):
    X, y = loans
    weights = np.arange(len(y)) % 3 + 1
    repeated = np.repeat(np.arange(len(y)), weights)
    expected = output(clone(estimator).fit(X.iloc[repeated], y[repeated]), X)
    assert_allclose(output(estimator.fit(X, y, weights), X), expected, atol=1e-9)


@pytest.mark.parametrize(
    "weights", [-np.ones(40), np.full(40, np.nan), np.ones(3), np.zeros(40)]
)
def test_bad_weights(classifier, weights):
    with pytest.raises(ValueError, match=r"sample.weight"):
        classifier.fit(X, [0, 1] * 20, weights)


def test_class_weights_keep_the_total():
    classes, totals = np.array(["bad", "good"]), np.array([300.0, 700.0])
    assert_allclose(class_factors(classes, totals, {"bad": 5}), np.array([5, 1]) / 2.2)
    assert_allclose(class_factors(classes, totals, "balanced") * totals, [500, 500])
    for wrong in ({"Bad": 5}, {"bad": -1}, "even"):
        with pytest.raises(ValueError, match="class_weight"):
            class_factors(classes, totals, wrong)


def test_a_capped_sample_keeps_rare_classes_whole():
    y = np.repeat([0, 1, 2], [900, 10, 500])
    assert np.bincount(
        y[capped_sample(read_target(y, np.ones(len(y))), 210, np.random.default_rng(0))]
    ).tolist() == [
        100,
        10,
        100,
    ]
    assert len(
        capped_sample(read_target(y, np.ones(len(y))), 2000, np.random.default_rng(0))
    ) == len(y)
