"""The fine bins, against plain counting, and that a fit makes them only once."""

import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skfeatnn import (
    FeatNNClassifier,
    FringeFeatureConstructor,
    NeuroRuleClassifier,
    ScorecardClassifier,
)
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._input.table import Table
from skfeatnn._target.labels import read_target
from skfeatnn._target.training_set import read_training_set

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": rng.lognormal(10, 1, 3000),
        "age": np.where(rng.random(3000) < 0.1, np.nan, rng.integers(18, 80, 3000)),
        "score": np.where(rng.random(3000) < 0.1, -9, rng.normal(size=3000)),
    }
)
y = (X.income > 31234.5) & (X.age > 30)
DATA = read_training_set(
    Table(X), read_target(y, np.ones(3000)), special_codes={"score": [-9]}
)


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("n_bins", [2, 8, 32])
def test_merged_bins_are_those_of_the_raw_values(position, n_bins):
    table = BinnedTable.of(DATA, {})
    fine, numbers = table.columns[position], X.iloc[:, position].to_numpy()
    cuts = fine.merged(n_bins)
    expected = (numbers[:, None] >= cuts).sum(axis=1)
    expected[np.isnan(numbers)], expected[numbers == -9] = len(cuts) + 1, len(cuts) + 2
    assert_array_equal(table.merged_bins(Bins(fine.column, cuts)), expected)
    sizes = np.bincount(expected)[: len(cuts) + 1]
    assert len(sizes) == n_bins
    assert sizes.max() < 2 * sizes.mean()


def test_merged_cuts_are_round_and_a_jump_is_exact():
    income = BinnedTable.of(DATA, {}).columns[0]
    assert income.merged(4).tolist() == [10_000, 20_000, 40_000]
    last_below, first_above = X.income[X.income < 31234.5].max(), X.income[y].min()
    assert any(last_below < cut <= first_above for cut in income.merged(4, jumps=True))


def test_given_cuts_are_never_merged():
    given = np.arange(20.0, 70, 5)
    assert_array_equal(BinnedTable.of(DATA, {1: given}).columns[1].merged(2), given)


@pytest.mark.parametrize(
    "model",
    [
        ScorecardClassifier,
        FeatNNClassifier,
        NeuroRuleClassifier,
        FringeFeatureConstructor,
    ],
)
def test_a_profile_shows_each_column_cut_once(model):
    calls, estimator = Counter(), model()
    estimator.fit(X, y)
    sys.setprofile(
        lambda frame, event, _: calls.update([(event, frame.f_code.co_name)])
    )
    try:
        estimator.fit(X, y)
    finally:
        sys.setprofile(None)
    for function in ("bin_column", "cuts_below", "mdl_boundaries"):
        assert calls["call", function] == X.shape[1]
