import numpy as np
import pandas as pd
import pytest

from skfeatnn import FringeFeatureConstructor, InfoGainSelector, ThermometerEncoder

X = pd.DataFrame({"duration": [1, 9], "pay_1": [1, 9], "town": ["a", "b"]})


def test_absent_names_are_passed_over():
    encoder = ThermometerEncoder(cuts={"age": [30], "pay_2": [3], "duration": [2]}).fit(
        X
    )
    assert {name: list(cuts) for name, cuts in encoder.cuts_.items()} == {
        "duration": [2],
        "pay_1": [5],
    }


@pytest.mark.parametrize("slip", ["durtion", "Duration", "duration "])
def test_a_misspelling_is_pointed_out(slip):
    with pytest.warns(UserWarning, match="Did you mean 'duration'"):
        ThermometerEncoder(cuts={slip: [2]}).fit(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cuts": {"duration": [3, 2]}}, "'duration' must be finite and rising"),
        ({"cuts": {"duration": [np.nan]}}, "'duration' must be finite and rising"),
        (
            {"cuts": {"duration": ["a"]}},
            "'duration', which holds values of another kind",
        ),
        ({"cuts": {"duration": range(2000)}}, "over 1024 bins"),
        ({"cuts": {"town": [1]}}, "'town', which is unordered"),
        ({"cuts": {"duration": 3}}, "must map each column to a list"),
        ({"cuts": {7: [1]}}, "position 7"),
        ({"categories": {"town": ["a", "a"]}}, "repeats a value"),
        ({"categories": {"town": ["a"]}}, "'town' holds 'b'"),
        ({"categorical_features": "town"}, "must be a list"),
        ({"categorical_features": [True]}, "mask of 1"),
    ],
)
def test_bad_settings_name_the_cause(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ThermometerEncoder(**settings).fit(X)


@pytest.mark.parametrize(
    "estimator",
    [
        FringeFeatureConstructor(exclude=["Town"]),
        FringeFeatureConstructor(never_combine=[("Town", "duration")]),
        InfoGainSelector(always_keep=["Town"]),
    ],
)
def test_a_misspelled_guarantee_is_an_error(estimator):
    with pytest.raises(ValueError, match="Did you mean 'town'"):
        estimator.fit(X, [0, 1])


def test_names_need_a_frame():
    with pytest.raises(ValueError, match="no column names"):
        ThermometerEncoder(cuts={"duration": [2]}).fit([[1], [9]])


def test_date_cuts_may_be_text(frame):
    days = frame(
        {
            "day": pd.to_datetime(["2020-01-01", "2021-06-01"]).tz_localize(
                "Europe/Paris"
            )
        }
    )
    encoder = ThermometerEncoder(cuts={"day": ["2021-01-01"]}).fit(days)
    assert encoder.cuts_["day"].tolist() == [
        pd.Timestamp("2021-01-01", tz="Europe/Paris")
    ]
