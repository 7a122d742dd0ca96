import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skfeatnn import InfoGainSelector, ThermometerEncoder
from skfeatnn._binning.rounding import cuts_between

STRATEGIES = ["quantile", "uniform", "mdl"]


def cut_between(low, high, kind):
    return cuts_between(np.array([low], float), np.array([high], float), kind).cuts[0]


def fitted(values, y=None, **settings):
    return ThermometerEncoder(**settings).fit(np.reshape(values, (-1, 1)), y)


@pytest.mark.parametrize(
    ("values", "n_bins", "strategy", "cuts"),
    [
        ([0] * 8 + [1, 2], 3, "quantile", [1, 2]),
        ([-1] * 5 + [1] * 5, 8, "quantile", [0]),
        ([0.05, 0.05, 0.95], 10, "quantile", [0.5]),
        ([0.05, 0.05, 0.95], 10, "uniform", [0.14]),
        ([16777216, 16777217], 2, "quantile", [16777217]),
        (range(100), 4, "quantile", [25, 50, 75]),
        (range(100), 4, "uniform", [24.75, 49.5, 74.25]),
        ([0] * 900 + list(range(1, 91)), 4, "quantile", [1, 31, 61]),
    ],
)
def test_known_cuts(values, n_bins, strategy, cuts):
    assert (
        fitted(list(values), n_bins=n_bins, strategy=strategy).cuts_[0].tolist() == cuts
    )


@pytest.mark.parametrize(
    "pair", [(0, 1e-7), (1, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0, 5e-324)]
)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_neighbours_are_told_apart(pair, strategy):
    encoder = fitted(pair * 10, [0, 1] * 10, strategy=strategy)
    assert encoder.transform(np.reshape(pair, (2, 1))).tolist() == [[0], [1]]


@pytest.mark.parametrize("scale", [1e-9, 1e12, 3.7])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_scale_changes_no_bit(scale, strategy):
    X = np.random.default_rng(0).integers(0, 41, (300, 1))
    encoder = ThermometerEncoder(strategy=strategy)
    y = X[:, 0] // 10 % 2
    assert_array_equal(encoder.fit_transform(X * scale, y), encoder.fit_transform(X, y))


def test_a_cut_belongs_to_the_bin_above_and_outer_bins_are_open():
    encoder = fitted([0, 30], cuts={0: [10, 20]})
    assert encoder.transform([[-99], [10], [20], [99]]).sum(axis=1).tolist() == [
        0,
        1,
        2,
        2,
    ]


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(0.1 + 0.2, 0.43, 0.4), (0.3699, 0.3702, 0.37), (1987, 2021, 2000), (-3, 4, 0)],
)
def test_cuts_are_short(low, high, cut):
    assert cut_between(low, high, "number") == cut


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_a_cut_always_separates(pair):
    low, high = sorted(pair)
    assert low < cut_between(low, high, "number") <= high


def test_cuts_hold_for_float32_copies():
    X = np.arange(1, 9).reshape(-1, 1) / 10
    encoder = fitted(X)
    assert_array_equal(encoder.transform(X.astype(np.float32)), encoder.transform(X))


def test_cuts_come_from_the_known_values():
    x = np.r_[np.arange(100.0), np.full(900, np.nan)]
    y = np.r_[np.arange(100) >= 40, np.arange(900) % 2]
    assert fitted(x, y, strategy="mdl").cuts_[0].tolist() == [39.5]


def entropy(rows):
    return -sum(
        n / len(rows) * math.log2(n / len(rows))
        for n in Counter(y for _, y in rows).values()
    )


def naive_mdl(rows):
    splits = [
        (rows[:i], rows[i:]) for i in range(1, len(rows)) if rows[i - 1][0] < rows[i][0]
    ]
    if not splits:
        return []
    low, high = min(splits, key=lambda s: round(sum(len(p) * entropy(p) for p in s), 9))
    k, k_low, k_high = (len({y for _, y in part}) for part in (rows, low, high))
    saving = (
        len(rows) * entropy(rows) - len(low) * entropy(low) - len(high) * entropy(high)
    )
    delta = (
        math.log2(3**k - 2)
        - k * entropy(rows)
        + k_low * entropy(low)
        + k_high * entropy(high)
    )
    if saving <= max(math.log2(len(rows) - 1) + delta, 1e-9):
        return []
    return [*naive_mdl(low), (low[-1][0] + high[0][0]) / 2, *naive_mdl(high)]


@given(st.integers(0, 10**6))
def test_mdl_matches_a_naive_twin(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(30, size=120)
    y = (x + rng.integers(5, size=120)) // 8 % 3
    expected = naive_mdl(sorted(zip(x, y, strict=True)))
    assert_allclose(InfoGainSelector().fit(x[:, None], y).cuts_[0], expected)
    # For the encoder, rows that are identical would be less evidence.
    encoder = ThermometerEncoder(strategy="mdl").fit(np.c_[x, range(120)], y)
    assert_allclose(encoder.cuts_[0], expected)
