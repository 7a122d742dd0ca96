import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skfeatnn import ThermometerEncoder


def names(X, **settings):
    return ThermometerEncoder(**settings).fit(X).get_feature_names_out().tolist()


def test_only_declared_orders_are_kept(frame):
    levels = ["low", "mid", "high"]
    X = frame({"a": pd.Categorical(levels, levels, ordered=True), "b": levels})
    assert names(X) == [
        "a >= 'mid'",
        "a >= 'high'",
        "b == 'high'",
        "b == 'low'",
        "b == 'mid'",
    ]


@pytest.mark.parametrize("declared", [["x"], [0], [True], "all"])
def test_integers_are_quantities_unless_declared(frame, declared):
    assert names(frame({"x": [1, 2, 10]})) == ["x >= 2", "x >= 6"]
    assert names(frame({"x": [1, 2, 10]}), categorical_features=declared) == [
        "x == 1",
        "x == 2",
        "x == 10",
    ]


def test_large_integer_labels_stay_apart(frame):
    X = frame({"x": pd.array([2**60, 2**60 + 1, None], dtype="Int64")})
    assert_array_equal(
        ThermometerEncoder(categorical_features="all").fit_transform(X), np.eye(3)
    )


@pytest.mark.parametrize("interpolate", [False, True])
def test_unseen_gap_reads_as_the_median(frame, interpolate):
    def table(x, grade, flag):
        grades = pd.Categorical(grade, ["low", "mid", "high"], ordered=True)
        return frame({"x": x, "grade": grades, "flag": pd.array(flag, dtype="boolean")})

    X = table([1, 5, 9], ["low", "mid", "high"], [True, True, False])
    encoder = ThermometerEncoder(interpolate=interpolate).fit(X)
    assert_array_equal(
        encoder.transform(table([None], [None], [None])), encoder.transform(X)[[1]]
    )


def test_new_level_joins_the_pool_or_matches_nothing(frame):
    X, new = frame({"x": ["a", "a", "b"]}), frame({"x": ["new", None]})
    assert ThermometerEncoder().fit(X).transform(new).tolist() == [[0, 0], [0, 0]]
    assert ThermometerEncoder(min_frequency=2).fit(X).transform(new).tolist() == [
        [0, 1],
        [0, 0],
    ]


def test_new_ordered_level_has_no_place(frame):
    encoder = ThermometerEncoder(categories={"x": ["a", "b"]}).fit(
        frame({"x": ["a", "b"]})
    )
    with pytest.raises(ValueError, match="'x' holds 'c'"):
        encoder.transform(frame({"x": ["c"]}))


def test_identifiers_are_pooled_and_balanced_levels_are_capped(frame):
    X = frame({"id": [f"id{i}" for i in range(100_000)]})
    assert ThermometerEncoder().fit_transform(X).shape == (100_000, 1)
    towns = frame({"x": [f"town {i % 500}" for i in range(5000)]})
    assert len(names(towns)) == 500
    assert len(names(towns, max_categories=128)) == 128


@pytest.mark.parametrize(
    "spell",
    [
        "{}.85",
        "1,{}34.50",
        "{},5",
        " {} ",
        "${}",
        "{}%",
        "({})",
        "2020-01-{:02}",
        "{}/1/2020 10:00",
    ],
)
def test_text_that_looks_like_quantities_is_refused(table_estimator, frame, spell):
    X = frame({"charges": [spell.format(i) for i in range(1, 29)] + [" ", "n/a"]})
    with pytest.raises(ValueError, match=r"'charges'.*convert.*categorical_features"):
        table_estimator.fit(X, [0, 1] * 15)
    table_estimator.set_params(categorical_features=["charges"]).fit(X, [0, 1] * 15)


def test_few_numerals_are_levels(frame):
    assert names(frame({"doors": ["2", "4", "5more"]}))[2] == "doors == '5more'"


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        ([1, 2], ["1", "2"]),
        (pd.to_datetime([1, 2], unit="D"), [1, 2]),
        (pd.to_datetime([1, 2], unit="D"), pd.to_datetime([1, 2], unit="D", utc=True)),
    ],
)
def test_changed_type_names_the_column(table_estimator, output, frame, fitted, given):
    table_estimator.fit(frame({"fine": [1, 2], "odd": fitted}), [0, 1])
    with pytest.raises(ValueError, match="Column 'odd'"):
        output(table_estimator, frame({"fine": [1, 2], "odd": given}))


def test_numbers_that_are_none_of_the_fitted_text_name_the_column(table_model):
    table_model.fit(pd.DataFrame({"odd": ["a", "b"]}), [0, 1])
    with pytest.raises(ValueError, match="Column 'odd' held text"):
        table_model.predict(pd.DataFrame({"odd": [0, 1]}))


def test_one_and_one_point_zero_are_one_level(frame):
    encoder = ThermometerEncoder(categorical_features="all").fit(frame({"x": [1, 2]}))
    assert encoder.transform(frame({"x": [2.0, 1.0]})).tolist() == [[0, 1], [1, 0]]


def test_useless_columns_still_give_a_model(table_estimator, output, frame):
    X = frame({"constant": [3] * 60, "text": ["a"] * 60, "empty": [None] * 60})
    result = output(table_estimator.fit(X, [0, 0, 1] * 20), X)
    assert result.size
    assert np.isfinite(result).all()
    if hasattr(table_estimator, "predict"):
        assert table_estimator.predict_proba(X)[0, 0] == pytest.approx(2 / 3, abs=0.1)


def test_infinity_falls_in_the_outer_bins(frame):
    X = frame({"ratio": [-np.inf, 1, 2, np.inf]})
    for interpolate in (False, True):
        assert ThermometerEncoder(interpolate=interpolate).fit_transform(
            X
        ).ravel().tolist() == [0, 0, 1, 1]
    assert ThermometerEncoder().fit_transform(
        frame({"x": [0, 0, np.inf]})
    ).ravel().tolist() == [0, 0, 1]


def test_names_are_kept_as_typed_and_made_unique(frame):
    X = frame({"a": [1, 2], "a >= 2": [False, True], "é \"q\" 'x'": [1, 2]})
    assert names(X) == ["a >= 2", "a >= 2 (2)", "é \"q\" 'x' >= 2"]
