"""Explanations, reasons and the features that are reported."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

from skfeatnn import FeatNNClassifier


def fit(X, y, **settings):
    return FeatNNClassifier(**{"n_members": 2, "random_state": 0} | settings).fit(X, y)


@pytest.mark.parametrize("hidden", [(), 16, (8, 8)])
def test_a_row_sums_to_its_score_and_an_unused_column_gets_nothing(loans, hidden):
    X, y = loans
    model = fit(X, y, hidden_layer_sizes=hidden, exclude=["insured"])
    parts = model.explain(X)
    assert list(parts) == ["intercept", *X]
    assert_allclose(parts.sum(axis=1), model.decision_function(X), atol=1e-9)
    assert not parts[["id", "insured"]].any(axis=None)
    assert_allclose(model.explain(X, label="bad"), -parts)


def test_an_additive_model_gets_its_exact_terms(german):
    X, y = german
    model = fit(X, y, hidden_layer_sizes=(), construct=False)
    parts = model.explain(X)
    for name in ("duration", "purpose"):
        swapped = [X.assign(**{name: X[name].iloc[[i] * 1000].array}) for i in (0, 1)]
        rise = model.decision_function(swapped[0]) - model.decision_function(swapped[1])
        assert_allclose(rise, parts[name][0] - parts[name][1], atol=1e-9)
    assert_allclose(parts.iloc[:, 1:].mean(), 0, atol=1e-9)


def test_parts_are_close_to_exact_shapley_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = X[:, 0] + 3 * ((X[:, 1] > 0) & (X[:, 2] > 0)) + rng.logistic(size=3000) > 1
    model = fit(X, y)

    def worth(row, known):
        return model.decision_function(np.where(known, row, X[:500])).mean()

    exact = np.zeros((20, 3))
    for row, own in zip(X, exact, strict=False):
        for order in map(list, permutations(range(3))):
            known = [np.isin(range(3), order[:size]) for size in range(4)]
            own[order] += np.diff([worth(row, each) for each in known]) / 6
    assert (
        model.explain(X[:20])
        .iloc[:, 1:]
        .corrwith(pd.DataFrame(exact, columns=["x0", "x1", "x2"]))
        .min()
        > 0.97
    )


def test_many_classes_need_a_label():
    X, y = load_iris(return_X_y=True)
    model = fit(X, y)
    assert_allclose(model.explain(X, 2).sum(axis=1), model.decision_function(X)[:, 2])
    assert model.reasons(X).reason_1.notna().all()
    with pytest.raises(ValueError, match="give `label`"):
        model.explain(X)


def test_reasons_are_the_largest_pushes_towards_the_event(german):
    X, y = german
    model = fit(X, y)
    parts, reasons = model.explain(X, "bad").iloc[:, 1:], model.reasons(X, top=2)
    assert reasons.reason_1.str.split().str[0].tolist() == parts.idxmax(axis=1).tolist()
    name = parts.iloc[0].idxmax()
    assert reasons.reason_1[0] == (
        f"{name} = {X[name][0]!r}: {parts[name][0]:.3g} log-odds"
    )


def test_only_a_real_conjunction_is_listed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(4000, 8)), columns=[*"abcdefgh"])
    is_met = (X.a & X.b & X.c) == 1
    y = 3 * is_met + 0.3 * X.d + rng.logistic(size=4000) > 2
    found = fit(X, y, n_members=6).constructed_features_.set_index("feature")
    assert list(found.index) == ["a and b and c"]
    assert found.event_rate.item() == pytest.approx(y[is_met].mean())
    assert found.effect.item() > 0.5
