import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit, softmax

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    NeuroRuleClassifier,
    ScorecardClassifier,
)

CLASSIFIERS = [
    BackpropClassifier(),
    BackpropClassifier(output_units="per_class"),
    BackpropClassifier(output_units="per_class", loss="squared_error"),
    FeatNNClassifier(n_members=2),
    NeuroRuleClassifier(),
    ScorecardClassifier(),
]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", CLASSIFIERS, ids=str)
def test_scores_are_log_odds(model, n_classes, seeded):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    y = np.digitize(X[:, 0] + rng.normal(size=400), [0, 1][: n_classes - 1])
    seeded(model).fit(X, y)
    proba, scores = model.predict_proba(X), model.decision_function(X)
    assert_allclose(model.predict_log_proba(X), np.log(proba))
    if n_classes == 2:
        assert_allclose(scores, logit(proba[:, 1]), atol=1e-9)
    else:
        assert_allclose(softmax(scores, axis=1), proba)


def test_log_probabilities_stay_finite_however_sure_the_model_is():
    X = np.array([[-1.0], [1.0]] * 20)
    network = BackpropClassifier(
        hidden_layer_sizes=(), scale_inputs=False, solver="lbfgs", random_state=0
    ).fit(X, X[:, 0] > 0)
    assert network.decision_function([[1e4]]) > 1000
    assert -1000 < network.predict_log_proba([[1e4]])[0, 0] < -700


def test_a_table_model_scores_dicts(table_model, loans):
    X, y = loans
    records = X[:40].to_dict("records")
    expected = table_model.fit(X, y).predict_proba(X[:40])
    assert_allclose(table_model.predict_proba(records), expected)
    for row in (0, int(X.amount.isna().argmax()), int(X.home.isna().argmax())):
        backwards = dict(reversed(records[row].items()))
        assert_allclose(table_model.predict_proba(backwards), expected[[row]])
    assert_array_equal(table_model.predict(records[0]), table_model.predict(X[:1]))


def test_a_bad_dict_names_its_key(table_model, loans):
    X, y = loans
    table_model.fit(X, y)
    record = X.iloc[0].to_dict()
    lacking = {key: value for key, value in record.items() if key != "months"}
    for rows, message in (
        ([record, lacking], r"Row 1 of X lacks \['months'\]"),
        (record | {"age": 3}, r"unknown keys \['age'\]"),
        (record | {"months": "12"}, "Column 'months' held numbers"),
        (record | {"months": [12]}, "Column 'months' holds complex numbers or nested"),
    ):
        with pytest.raises(ValueError, match=message):
            table_model.predict(rows)
