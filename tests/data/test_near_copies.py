"""Finding one case's rows when nobody names the groups."""

import numpy as np
import pytest
from scipy.special import expit

from skfeatnn._data.near_copies import link_near_copies
from skfeatnn._data.values import Values


def customers(rng, n):
    X = rng.normal(size=(n, 10))
    return X, 1 * (rng.random(n) < expit(X[:, 0] - 3.3))


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_minority_of_customers_are_found(seed):
    rng = np.random.default_rng(seed)
    X, y = customers(rng, 4000)
    owners = np.append(np.arange(4000), np.arange(400))
    X = X[owners] + rng.normal(0, 0.03, (len(owners), 10))
    groups = link_near_copies(Values.of_matrix(X), y[owners])
    assert groups is not None
    assert np.mean(groups[:400] == groups[4000:]) > 0.9
    assert len(np.unique(groups)) > 3900


def test_separate_customers_are_left_alone():
    for seed in range(20):
        X, y = customers(np.random.default_rng(seed), 3000)
        assert link_near_copies(Values.of_matrix(X), y) is None
