"""A table gives one result in any container, or an error that names the column."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from skfeatnn import InfoGainSelector, ThermometerEncoder
from skfeatnn._input.table import Table

CONTAINERS = {
    "object": lambda X: X.astype(object),
    "category": lambda X: X.astype({"home": "category"}),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "pyarrow": lambda X: pa.Table.from_pandas(X),
    "polars": pl.from_pandas,
    "polars NaN": lambda X: pl.from_pandas(X, nan_to_null=False),
    "polars categorical": lambda X: pl.from_pandas(X).cast({"home": pl.Categorical}),
    "object array": lambda X: X.to_numpy(dtype=object),
    "rows": lambda X: X.to_numpy(dtype=object).tolist(),
    "integer labels": lambda X: X.set_axis(range(5, 0, -1), axis=1),
    "odd index": lambda X: X.set_axis([7] * len(X)),
}


@pytest.mark.slow
@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_containers_agree(table_estimator, output, loans, container):
    X, y = loans[0].drop(columns=["id", "grade"])[:300], loans[1][:300]
    expected = output(clone(table_estimator).fit(X, y), X)
    assert_allclose(
        output(table_estimator.fit(container(X), y), container(X)), expected, atol=1e-9
    )


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize(
    "form",
    [
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
        read_only,
        np.asfortranarray,
        np.float32,
    ],
)
def test_numeric_forms_give_the_dense_result(table_estimator, output, form):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (200, 5)) * (rng.random((200, 5)) < 0.5) * 0.5
    y = (X[:, 0] > 0) | (X[:, 1] < -0.5)
    given = form(X)
    expected = output(clone(table_estimator).fit(X, y), X)
    assert_allclose(output(table_estimator.fit(given, y), given), expected, atol=1e-9)
    assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


def test_duplicate_sparse_entries_are_summed_without_changing_the_input():
    X = sparse.csc_array(([1.0, 2.0, 1.0], [0, 0, 1], [0, 3]), shape=(3, 1))
    assert ThermometerEncoder().fit_transform(X).tolist() == [[1, 1], [1, 0], [0, 0]]
    assert X.nnz == 3


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA, pd.NaT])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        (1, 2),
        (False, True),
        (Decimal("0.5"), Decimal("1.5")),
        (dt.date(2020, 1, 1), dt.date(2021, 1, 1)),
    ],
)
def test_every_gap_differs_from_the_lowest_bin(gap, low, high):
    X = np.array([[low], [high], [gap]], dtype=object)
    assert ThermometerEncoder().fit_transform(X).tolist() == [[0, 0], [1, 0], [0, 1]]


def test_masked_cells_are_gaps():
    X = np.ma.array([[1.0], [2.0], [9.0]], mask=[[0], [0], [1]])
    assert ThermometerEncoder().fit_transform(X).tolist() == [[0, 0], [1, 0], [0, 1]]


def test_arrow_order_and_nan():
    grade = pa.DictionaryArray.from_arrays(
        [2, 0, 1], ["low", "mid", "high"], ordered=True
    )
    table = pa.table({"grade": grade, "x": pa.array([1.0, np.nan, None])})
    for X in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert ThermometerEncoder().fit_transform(X).tolist() == [
            [1, 1, 0],
            [0, 0, 1],
            [1, 0, 1],
        ]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_dates_read_the_same_in_any_unit(frame, unit, zone):
    days = pd.to_datetime(
        ["2020-01-01", "2020-01-02", None, "2020-01-03"], utc=zone is not None
    )
    encoder = ThermometerEncoder().fit(frame({"day": days}))
    other = days.as_unit(unit).tz_convert(zone) if zone else days.as_unit(unit)
    assert encoder.transform(frame({"day": other})).tolist() == [
        [0, 0, 0],
        [1, 0, 0],
        [0, 0, 1],
        [1, 1, 0],
    ]
    assert encoder.get_feature_names_out()[0].startswith("day >= 2020-01-02")


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ([dt.timedelta(hours=20), dt.timedelta(hours=30)], "x >= 1 days 00:00:00"),
        ([dt.time(8, 30), dt.time(9, 15)], "x >= 09:00:00"),
        ([dt.date(1500, 1, 1), dt.date(1500, 1, 2)], "x >= 1500-01-02"),
        ([dt.date(9999, 12, 30), dt.date(9999, 12, 31)], "x >= 9999-12-31"),
    ],
)
def test_times_are_quantities(values, name):
    for X in (pd.DataFrame({"x": values}), pl.DataFrame({"x": values})):
        encoder = ThermometerEncoder().fit(X)
        assert encoder.get_feature_names_out().tolist() == [name]
        assert encoder.transform(X).tolist() == [[0], [1]]


@pytest.mark.parametrize("dtype", [pl.UInt8, pl.Int128, pl.Decimal(5, 2)])
def test_polars_numbers(dtype):
    X = pl.DataFrame({"x": [1, 5, None]}).cast(dtype)
    assert ThermometerEncoder().fit_transform(X).tolist() == [[0, 0], [1, 0], [0, 1]]


def test_periods_and_intervals():
    X = pd.DataFrame(
        {
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "band": pd.cut([1, 7], [0, 5, 10]),
        }
    )
    assert ThermometerEncoder().fit_transform(X).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(
    "odd",
    [
        [1j, 2j],
        [[1], [2]],
        [{"a": 1}, {"a": 2}],
        [(1, 2), (3, 4)],
        [1, 2j],
        ["a", {1}],
        [np.ones(2), np.ones(3)],
    ],
)
def test_complex_and_nested_values_name_the_column(table_estimator, odd):
    with pytest.raises(ValueError, match="olumn 'odd'"):
        table_estimator.fit(pd.DataFrame({"fine": [1, 2], "odd": odd}), [0, 1])


def test_nested_polars_column_and_lazy_frame():
    X = pl.DataFrame({"odd": [[1], [2]]})
    with pytest.raises(ValueError, match="olumn 'odd'"):
        InfoGainSelector().fit(X, [0, 1])
    with pytest.raises(TypeError, match="lazy"):
        InfoGainSelector().fit(X.lazy(), [0, 1])


@pytest.mark.parametrize("columns", [["b", "a"], ["a"], ["a", "b", "c"]])
def test_changed_columns_get_the_usual_error(table_estimator, output, frame, columns):
    table_estimator.fit(frame({"a": [1, 2], "b": [3, 4]}), [0, 1])
    with pytest.raises(ValueError, match="feature names should match"):
        output(table_estimator, frame({name: [1, 2] for name in columns}))


@pytest.mark.parametrize("last", [3, 127, -128, 128, -129, 259, 0.5, np.nan, np.inf])
def test_an_array_by_rows_keeps_its_values_whether_or_not_they_fit_a_byte(last):
    X = np.arange(1200.0).reshape(600, 2) % 7
    X[-1, -1] = last
    (table := Table(X)).lay_out_by_column()
    assert_array_equal(np.column_stack([table.column(p).values for p in (0, 1)]), X)
    assert table.native.dtype == X.dtype


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["", "b", "é"])])
@pytest.mark.parametrize("copies", [1, 5])
def test_polars_text_is_read_alike_whether_or_not_it_repeats(dtype, copies):
    cells = ["é", None, "b", ""] * copies
    raw = Table(pl.DataFrame({"a": pl.Series(cells, dtype=dtype)})).column(0)
    codes, distinct = raw.factorized
    assert [[*distinct, None][code] for code in codes] == cells
    assert (raw.content, raw.is_declared) == ("text", dtype != pl.String)
