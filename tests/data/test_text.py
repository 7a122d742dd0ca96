"""Text as files deliver it."""

import unicodedata
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skfeatnn import InfoGainSelector, ThermometerEncoder

ROW = np.arange(120)
JOBS = np.array(["Private", "Café", "State"], dtype=object)[ROW % 3]
y = (ROW % 3 == 0) | (ROW % 3 == 1) & (ROW % 2 == 0)


def table(jobs):
    return pd.DataFrame({"job": jobs, "odd": ROW % 2 == 1})


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    "respell", [" {}".format, "{}\xa0".format, str.upper, decomposed]
)
def test_a_respelled_level_is_the_fitted_one(table_estimator, output, frame, respell):
    table_estimator.fit(frame(table(JOBS)), y)
    assert_array_equal(
        output(table_estimator, frame(table([*map(respell, JOBS)]))),
        output(table_estimator, frame(table(JOBS))),
    )


def test_a_value_like_two_levels_is_neither():
    with pytest.warns(UserWarning, match=r"'x' has the levels \['AA', 'Aa'\]"):
        encoder = ThermometerEncoder().fit(pd.DataFrame({"x": ["Aa", "AA"]}))
    found = encoder.transform(pd.DataFrame({"x": ["aa", " Aa", "AA"]}))
    assert found.tolist() == [[0, 0], [0, 1], [1, 0]]


def test_spaces_and_unicode_form_make_no_level(table_estimator, output):
    messy = [decomposed(f" {job} ") if row % 5 else job for row, job in enumerate(JOBS)]
    expected = output(clone(table_estimator).fit(table(JOBS), y), table(JOBS))
    assert_array_equal(
        output(table_estimator.fit(table(messy), y), table(JOBS)), expected
    )


def test_blank_text_is_a_gap():
    X = pd.DataFrame({"x": ["a", "", " ", None]})
    assert ThermometerEncoder().fit_transform(X).tolist() == [[1, 0], *[[0, 1]] * 3]


def test_an_order_is_matched_in_the_same_way():
    encoder = ThermometerEncoder(categories={"x": ["low", "high"]})
    assert encoder.fit_transform(pd.DataFrame({"x": ["LOW", " high"]})).tolist() == [
        [0],
        [1],
    ]


def test_case_twins_get_one_warning(table_estimator):
    with pytest.warns(UserWarning, match=r"'job'.*'Private', 'private'") as caught:
        table_estimator.fit(table(["private ", *JOBS[1:]]), y)
    assert len(caught) == 1


def test_labels_follow_the_same_rules(table_model):
    labels = np.where(y, " good", "bad").astype(object)
    labels[0] = "good "
    assert table_model.fit(table(JOBS), labels).classes_.tolist() == [" good", "bad"]
    labels[0] = "Bad"
    with pytest.warns(
        UserWarning, match=r"y has the labels \['Bad', 'bad'\]"
    ) as caught:
        table_model.fit(table(JOBS), labels)
    assert len(caught) == 1


def test_a_batch_of_unseen_levels_gets_a_warning(table_model):
    table_model.fit(table(JOBS), y)
    recoded = table([job[:2] for job in JOBS])
    with pytest.warns(UserWarning, match="Most values in column 'job'") as caught:
        table_model.predict(recoded)
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        table_model.predict(recoded[:5])


def test_new_identifiers_are_expected():
    X = pd.DataFrame({"id": pd.Categorical(range(400))})
    with warnings.catch_warnings(action="error"):
        assert ThermometerEncoder().fit(X[:200]).transform(X[200:]).all()


@pytest.mark.parametrize(
    ("fitted", "given", "expected"),
    [
        (["0", "1", "2", "3+"], [2, 0], [2, 0]),
        (["0", "1", "2", "3+"], [2.0, 1.0], [2, 1]),
        (["0", 1, 2, "2", "3+"], ["2", 1], [2, 1]),
        (["False", "True", "unknown"], [True, False], [1, 0]),
        ([1, 2], ["2", "1"], [1, 0]),
        ([0.1, 0.2, 0.3], np.float32([0.3, 0.1]), [2, 0]),
        (np.float32([0.1, 0.2, 0.3]), [0.3, 0.1], [2, 0]),
    ],
)
def test_a_level_survives_a_change_of_type(fitted, given, expected):
    encoder = ThermometerEncoder(categorical_features="all").fit(
        pd.DataFrame({"x": fitted})
    )
    found = encoder.transform(pd.DataFrame({"x": given}))
    assert_array_equal(found, np.eye(len(encoder.bits_))[expected])


def test_a_selector_passes_such_a_batch_on():
    selector = InfoGainSelector().fit(pd.DataFrame({"x": ["1", "3+"]}), [0, 1])
    assert selector.transform(pd.DataFrame({"x": [1]})).x.tolist() == [1]


@pytest.mark.parametrize("spell", ["{}.92 EUR", "{} days", "25FEB{}", "a;{};b"])
def test_a_column_of_rare_text_is_never_ignored_silently(table_estimator, spell):
    X = table(JOBS).assign(odd=[spell.format(1900 + row) for row in ROW])
    with pytest.warns(UserWarning, match=rf"'odd'.*'{spell.format('19..')}'") as caught:
        table_estimator.fit(X, y)
    assert len(caught) == 1


def test_one_error_names_every_misread_column_with_advice_that_works():
    n = np.arange(1, 29)
    columns = {
        "percent": ([f"{i}.70%" for i in n], (10 * n + 7) / 10),
        "dollars": ([f"$1,{i:03}.50" for i in n], n + 1000.5),
        "euros": ([f"1.{i:03},5 €" for i in n], n + 1000.5),
        "losses": ([f"({i}.25)" if i % 2 else f"{i}.25-" for i in n], -n - 0.25),
        "plain": ([f" {i}.5" for i in n], n + 0.5),
        "day": ([f"{i}/02/2020" for i in n], pd.date_range("2020-02-01", periods=28)),
    }
    X = pd.DataFrame({name: [*texts, " "] for name, (texts, _) in columns.items()})
    with pytest.raises(ValueError, match="categorical_features") as error:
        ThermometerEncoder().fit(X)
    lines = str(error.value).splitlines()
    for line, (name, (_, expected)) in zip(lines, columns.items(), strict=True):
        converted = eval(line.split("Try ")[1], {"pd": pd, "X": X})
        assert f"Column {name!r}" in line
        assert converted[:-1].tolist() == list(expected)
        assert pd.isna(converted.iloc[-1])


@pytest.mark.parametrize("as_pandas", [False, True])
def test_arrow_string_views_are_text(table_estimator, output, as_pandas):
    X = pa.table({"job": pa.array(JOBS, pa.string_view()), "odd": ROW % 2 == 1})
    X = X.to_pandas(types_mapper=pd.ArrowDtype) if as_pandas else X
    weights = ROW > 0
    expected = output(clone(table_estimator).fit(table(JOBS), y, weights), table(JOBS))
    assert_allclose(output(table_estimator.fit(X, y, weights), X), expected)


@pytest.mark.parametrize("given", ["3.10", "03.1", "7.0", "007"])
def test_text_levels_are_never_matched_as_numbers(given):
    encoder = ThermometerEncoder().fit(pd.DataFrame({"x": ["3.1", "7", "b"]}))
    assert not encoder.transform(pd.DataFrame({"x": [given, "b"]}))[0].any()


@pytest.mark.parametrize("fitted", [["01", "02", "3"], ["3.1", "3.10", "3"]])
def test_numbers_cannot_stand_for_text_that_would_lose_digits(fitted):
    encoder = ThermometerEncoder().fit(pd.DataFrame({"x": fitted}))
    with pytest.raises(ValueError, match="'x' held text in fit, but got numbers"):
        encoder.transform(pd.DataFrame({"x": [3, 3.1, 1]}))


@pytest.mark.parametrize("form", ["{:.1f}", "{:.2f}", "{:,.2f}"])
def test_amounts_with_spreadsheet_errors_show_the_cells_at_fault(form):
    cells = [form.format(1000 + 7.3 * n) for n in range(100)] + ["#DIV/0!", "#N/A"]
    with pytest.raises(ValueError, match=r"like numbers.* not: '#DIV/0!', '#N/A'"):
        ThermometerEncoder().fit(pd.DataFrame({"amount": cells}))
