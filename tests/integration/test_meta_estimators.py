import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline, make_union

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ThermometerEncoder,
)


def chain():
    both = make_union(ThermometerEncoder(), FringeFeatureConstructor())
    return make_pipeline(InfoGainSelector(), both, BackpropClassifier(random_state=0))


@pytest.fixture(
    params=[
        chain,
        lambda: FeatNNClassifier(n_members=2, random_state=0),
        lambda: NeuroRuleClassifier(random_state=0),
    ],
    ids=["chain", "featnn", "neurorule"],
)
def model(request, at_effort):
    return at_effort(request.param())


def test_set_output_changes_no_prediction(frame, loans):
    X, y = frame(loans[0]), loans[1]
    library = type(X).__module__.split(".")[0]
    plain, framed = chain().fit(X, y), chain().set_output(transform=library).fit(X, y)
    assert_array_equal(plain.predict_proba(X), framed.predict_proba(X))
    assert list(framed[-1].feature_names_in_) == list(
        plain[:-1].get_feature_names_out()
    )
    assert plain.score(X, y) > 0.9


def test_names_are_readable_at_the_far_end(frame):
    X = frame({"age": [20, 20, 40, 40] * 30, "home": ["own", "rent"] * 60})
    steps = InfoGainSelector(), ThermometerEncoder(), FringeFeatureConstructor()
    pipeline = make_pipeline(*steps).fit(X, [0, 0, 0, 1] * 30)
    assert pipeline.get_feature_names_out().tolist() == [
        "(age >= 30) and not (home == 'own')"
    ]


def test_column_transformer(frame, loans):
    X, y = frame(loans[0]), loans[1]
    columns = make_column_transformer(
        (ThermometerEncoder(), ["grade"]),
        (FringeFeatureConstructor(), ["months", "home"]),
        verbose_feature_names_out=False,
    )
    assert (
        columns.fit_transform(X, y)[:, 0].tolist() == (loans[0].grade >= "mid").tolist()
    )
    assert columns.get_feature_names_out()[0] == "grade >= 'mid'"


@pytest.mark.slow
def test_grid_search_is_the_same_on_two_jobs(frame, loans):
    grid = {
        "infogainselector__k": [1, 6],
        "backpropclassifier__hidden_layer_sizes": [4, 200],
    }
    serial, parallel = (
        GridSearchCV(chain(), grid, cv=2, scoring="neg_log_loss", n_jobs=n).fit(
            frame(loans[0]), loans[1]
        )
        for n in (1, 2)
    )
    assert_array_equal(
        serial.cv_results_["mean_test_score"], parallel.cv_results_["mean_test_score"]
    )
    assert serial.best_params_["infogainselector__k"] == 6


def test_sample_weight_is_routed_to_every_step(frame, loans):
    X, y = loans
    weights = np.arange(len(y)) % 2
    with config_context(enable_metadata_routing=True):
        steps = (
            InfoGainSelector(),
            ThermometerEncoder(),
            FringeFeatureConstructor(),
            BackpropClassifier(random_state=0),
        )
        pipeline = make_pipeline(
            *(step.set_fit_request(sample_weight=True) for step in steps)
        )
        routed = (
            clone(pipeline)
            .fit(frame(X), y, sample_weight=weights)
            .predict_proba(frame(X))
        )
        assert_array_equal(
            routed, pipeline.fit(frame(X[1::2]), y[1::2]).predict_proba(frame(X))
        )


@pytest.mark.parametrize("wrap", [CalibratedClassifierCV, TunedThresholdClassifierCV])
@pytest.mark.slow
def test_calibration_and_thresholds(model, frame, loans, wrap):
    X, y = frame(loans[0]), loans[1]
    assert wrap(model, cv=2).fit(X, y).score(X, y) > 0.85


def test_permutation_importance(model, loans):
    X, y = loans
    result = permutation_importance(model.fit(X, y), X, y, n_repeats=1, random_state=0)
    assert result.importances_mean[0] == 0
    assert result.importances_mean[2] > 0.1


@pytest.mark.slow
def test_copies_agree_and_the_global_generator_is_untouched(model, frame, loans):
    X, y = frame(loans[0]), loans[1]
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    expected = model.fit(X, y).predict_proba(X)
    for copy in (
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(X, y),
        model.fit(X, y),
    ):
        assert_array_equal(copy.predict_proba(X), expected)
    FeatNNClassifier(n_members=1).fit(X, y)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
