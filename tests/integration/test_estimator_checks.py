import pytest
from sklearn.utils import estimator_checks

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
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRANSFORMERS = [
    ThermometerEncoder(),
    ThermometerEncoder(strategy="mdl", interpolate=True),
    InfoGainSelector(),
    InfoGainSelector(conditional=True),
    FringeFeatureConstructor(),
    FringeFeatureConstructor(pattern="fringe", prune=False),
    FringeFeatureConstructor(pattern="residual"),
]
PREDICTORS = [
    BackpropClassifier(),
    BackpropClassifier(solver="lbfgs"),
    FeatNNClassifier(n_members=2),
    NeuroRuleClassifier(),
    ScorecardClassifier(),
    ScorecardClassifier(interpolate=True),
    BackpropRegressor(),
    BackpropRegressor(solver="lbfgs"),
    FeatNNRegressor(n_members=2),
    ScorecardRegressor(),
    ScorecardRegressor(loss="gamma"),
]


# The first of each class.
USUAL = list({type(e): e for e in reversed(TRANSFORMERS + PREDICTORS)}.values())


@pytest.mark.slow
@estimator_checks.parametrize_with_checks(
    [each for each in TRANSFORMERS + PREDICTORS if each not in USUAL]
)
def test_common_checks_under_other_settings(estimator, check):
    check(estimator)


@estimator_checks.parametrize_with_checks(USUAL)
def test_common_checks(estimator, check, at_effort):
    check(at_effort(estimator))


@pytest.mark.parametrize("estimator", TRANSFORMERS + PREDICTORS, ids=str)
def test_column_names(estimator):
    estimator_checks.check_dataframe_column_names_consistency(
        type(estimator).__name__, estimator
    )


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=str)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_global_set_output_transform_polars,
    ],
)
def test_transformer_checks(transformer, check):
    check(type(transformer).__name__, transformer)
