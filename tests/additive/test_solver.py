"""The Newton solver against a general optimiser on the written-out objective."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax

from skfeatnn._additive.design import Design
from skfeatnn._additive.parts import column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import merged_codes
from skfeatnn._input.table import Table
from skfeatnn._target.labels import read_target
from skfeatnn._target.training_set import read_training_set


@pytest.mark.parametrize(("n_classes", "signs"), [(2, {}), (2, {0: 1}), (3, {})])
def test_the_optimum_is_scipys(n_classes, signs):
    rng, n = np.random.default_rng(0), 300
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.choice([*"pqr"], n)})
    y = pd.qcut(
        np.sin(2 * X.a) + (X.b == "p") + rng.normal(size=n), n_classes, labels=False
    )
    data = read_training_set(
        Table(X.mask(rng.random(X.shape) < 0.1)), read_target(y, np.ones(n))
    )
    target, weights = data.target, rng.uniform(0.5, 2, data.target.n_rows)
    table = BinnedTable.of(data, {})
    codes = merged_codes(table, True, 5)
    design = Design(column_parts(table, codes, weights, signs), target.n_rows)
    fit = AdditiveFit(design, replace(target, weights=weights, case_weight=1))
    fit.solve(1e-10)

    matrix = design.scores(np.eye(len(design.kinds)))

    def log_probabilities(scores):
        return log_softmax(
            scores if n_classes > 2 else np.hstack([0 * scores, scores]), axis=1
        )

    def scores_at(flat):
        parameters = flat.reshape(len(design.kinds) + 1, -1)
        return matrix @ parameters[1:] + parameters[0]

    def objective(flat):
        own = log_probabilities(scores_at(flat))[np.arange(target.n_rows), target.y]
        squares = flat.reshape(len(design.kinds) + 1, -1)[1:] ** 2
        return (fit.precisions @ squares).sum() / 2 - weights @ own

    lows = np.where(np.append(0, design.signs) > 0, 0, -np.inf).repeat(
        target.loss.n_scores
    )
    best = minimize(
        objective, np.zeros(len(lows)), bounds=[(low, None) for low in lows], tol=1e-12
    )
    assert_allclose(
        log_probabilities(fit.scores), log_probabilities(scores_at(best.x)), atol=2e-3
    )
