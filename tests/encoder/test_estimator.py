import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skfeatnn import ThermometerEncoder

columns = st.lists(
    st.floats(-1e9, 1e9, width=32) | st.integers(-3, 3).map(float),
    min_size=2,
    max_size=60,
)


@given(
    columns, st.sampled_from(["quantile", "uniform"]), st.booleans(), st.integers(2, 12)
)
def test_codes_are_monotone_and_invert_to_their_bin(
    frame, values, strategy, interpolate, n_bins
):
    X = frame({"x": sorted(values)})
    encoder = ThermometerEncoder(
        n_bins=n_bins, strategy=strategy, interpolate=interpolate
    )
    bits = encoder.fit_transform(X)
    assert bits.dtype == np.float32
    assert (np.diff(bits, axis=0) >= 0).all()
    assert (np.diff(bits, axis=1) <= 0).all()
    assert_allclose(encoder.transform(encoder.inverse_transform(bits)), bits, atol=1e-5)
    if not interpolate and len(set(values)) > 1:
        assert_array_equal(
            bits.sum(axis=1), np.digitize(sorted(values), encoder.cuts_["x"])
        )
        assert np.unique(bits, axis=1).shape == bits.shape


@pytest.mark.parametrize("interpolate", [False, True])
def test_a_mixed_table_round_trips(frame, loans, interpolate):
    X = loans[0]
    encoder = ThermometerEncoder(interpolate=interpolate, keep_first=True).fit(frame(X))
    bits = encoder.transform(frame(X))
    restored = encoder.inverse_transform(bits)
    assert_allclose(encoder.transform(restored), bits, atol=1e-5)
    assert_array_equal(restored.isna(), X.isna())
    assert restored.grade.equals(X.grade)


def test_interpolation_ramps_across_the_values_own_bin(frame):
    encoder = ThermometerEncoder(cuts={"x": [10, 20]}, interpolate=True)
    bits = encoder.fit_transform(frame({"x": [0, 5, 12.5, 40, None]}))
    assert bits.tolist() == [
        [0, 0, 0, 0],
        [0.5, 0, 0, 0],
        [1, 0.25, 0, 0],
        [1, 1, 1, 0],
        [0, 0, 0, 1],
    ]
    assert encoder.get_feature_names_out()[1] == "x from 10 to 20"
    assert encoder.fit_transform(frame({"x": [0, 40]})).tolist() == [[0], [1]]


@pytest.mark.parametrize("interpolate", [False, True])
def test_special_codes_get_their_own_bits(frame, interpolate):
    X = frame({"x": [-999, 1, 2, 999], "other": [-999, -999, 0, 0]})
    encoder = ThermometerEncoder(
        special_codes={"x": [-999, 999]}, interpolate=interpolate
    )
    bits = encoder.fit_transform(X)
    assert bits.tolist() == [[0, 1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1]]
    assert encoder.inverse_transform(bits).x.tolist() == [-999, 1, 2, 999]


def test_keep_first_gives_the_papers_codes(frame):
    X = frame({"duration": [12, 30], "amount": [1, 9]})
    encoder = ThermometerEncoder(
        cuts={"duration": [20, 40, 60]}, keep_first=["duration"]
    )
    assert encoder.fit_transform(X).tolist() == [[1, 0, 0, 0, 0], [1, 1, 0, 0, 1]]


def test_a_long_order_is_cut_like_a_number():
    X = pd.DataFrame({"x": pd.Categorical(range(5000), ordered=True)})
    assert ThermometerEncoder(n_bins=4).fit(X).get_feature_names_out().tolist() == [
        "x >= 1250",
        "x >= 2500",
        "x >= 3750",
    ]


def test_limits_refuse_before_allocating(monkeypatch):
    X = np.arange(2048.0).reshape(-1, 2)
    encoder = ThermometerEncoder(n_bins=1024).fit(X)
    with pytest.raises(ValueError, match=r"limit is .* Transform fewer rows"):
        encoder.transform(sparse.csr_array((2_000_000, 2)))
    monkeypatch.setattr("skfeatnn._features.coding.MAX_BITS", 1500)
    with pytest.raises(ValueError, match=r"limit of 1,500 bits at column 'x1'.*n_bins"):
        encoder.fit(X)


def test_mdl_needs_labels():
    with pytest.raises(ValueError, match="requires y"):
        ThermometerEncoder(strategy="mdl").fit([[1], [2]])
