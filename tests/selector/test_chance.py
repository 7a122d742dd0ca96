from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skfeatnn._binning.histogram import histogram_of
from skfeatnn._binning.information import Contingency
from skfeatnn._selector.chance import excess_trend, pearson_with_null_moments


def test_null_moments_match_every_permutation():
    bins, y = [0, 0, 0, 1, 1, 2, 3], [0, 0, 0, 0, 1, 1, 2]
    tables = [
        stats.contingency.crosstab(bins, order).count for order in set(permutations(y))
    ]
    statistics = [stats.chi2_contingency(table).statistic for table in tables]
    assert_allclose(
        pearson_with_null_moments(
            Contingency(*np.nonzero(tables[0]), tables[0][tables[0] > 0] * 1.0), 4
        )[:3],
        [statistics[0], np.mean(statistics), np.var(statistics)],
    )


def test_trend_turns_positive_at_the_kruskal_wallis_p_value():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    x = rng.integers(10, size=200) + y
    counts = histogram_of(x.astype(float), np.ones(200), y)
    p_value = stats.kruskal(*(x[y == label] for label in range(3))).pvalue
    assert excess_trend(counts, p_value) == pytest.approx(0, abs=1e-12)
    assert excess_trend(counts, p_value * 2) > 0 > excess_trend(counts, p_value / 2)
