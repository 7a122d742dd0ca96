from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skfeatnn._algorithms.selection.chance import (
    excess_trend,
    pearson_with_null_moments,
)
from skfeatnn._algorithms.selection.levels import level_counts
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.raw import RawColumn


@pytest.mark.parametrize("last", [3, -1, 0.5, 256, np.nan])
def test_level_counts_match_pandas(last):
    rng, n = np.random.default_rng(0), 10_000
    x, y, weights = (
        np.append(rng.integers(5, size=n - 1), last),
        rng.integers(2, size=n),
        rng.random(n),
    )
    counts = level_counts(RawColumn("x", x), Labels(np.arange(2), y, weights))
    expected = pd.crosstab(x.astype(str), y, weights, aggfunc="sum").fillna(0)
    assert_allclose(
        np.sort(counts[counts.any(axis=1)], axis=0), np.sort(expected, axis=0)
    )


def test_null_moments_match_every_permutation():
    bins, y = [0, 0, 0, 1, 1, 2, 3], [0, 0, 0, 0, 1, 1, 2]
    tables = [
        stats.contingency.crosstab(bins, order).count for order in set(permutations(y))
    ]
    statistics = [stats.chi2_contingency(table).statistic for table in tables]
    assert_allclose(
        pearson_with_null_moments(tables[0][None].astype(float)),
        [statistics[0], np.mean(statistics), np.var(statistics)],
    )


def test_trend_turns_positive_at_the_kruskal_wallis_p_value():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    x = rng.integers(10, size=200) + y
    counts = stats.contingency.crosstab(y, x).count.astype(float)
    p_value = stats.kruskal(*(x[y == label] for label in range(3))).pvalue
    assert excess_trend(counts, p_value) == pytest.approx(0, abs=1e-12)
    assert excess_trend(counts, p_value * 2) > 0 > excess_trend(counts, p_value / 2)
