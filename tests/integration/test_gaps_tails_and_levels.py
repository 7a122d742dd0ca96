"""Rare states, wild values, many levels and many columns, in every estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skfeatnn import BackpropClassifier, FeatNNClassifier, ThermometerEncoder

RAW = pytest.mark.parametrize(
    "model", ["featnn", "rules", "scorecard", "pipeline"], indirect=True
)
SMOOTH = pytest.mark.parametrize(
    "model", ["featnn", "scorecard", "pipeline"], indirect=True
)


def risk(model, **columns):
    return model.predict_proba(pd.DataFrame(columns))[:, 1]


def debts():
    rng = np.random.default_rng(0)
    debt = rng.uniform(0, 100, 3000)
    return debt, rng.random(3000) < expit((debt - 40) / 8)


@pytest.mark.slow
@RAW
@pytest.mark.parametrize("state", [np.nan, -999])
@pytest.mark.parametrize(("n_rows", "is_bad"), [(1, False), (3, False), (3, True)])
def test_a_rare_state_starts_near_the_middle(model, state, n_rows, is_bad):
    debt, y = debts()
    debt[:n_rows], y[:n_rows] = state, is_bad
    coder = model[0] if hasattr(model, "steps") else model
    coder.set_params(special_codes={"debt": [-999]})
    at_state, at_median = risk(
        model.fit(pd.DataFrame({"debt": debt}), y), debt=[state, 50]
    )
    assert min(at_median, y.mean()) - 0.12 < at_state < at_median + 0.12


@RAW
@pytest.mark.parametrize("state", [np.nan, -999])
def test_a_common_state_earns_its_own_rate(model, state):
    debt, y = debts()
    debt[:300], y[:300] = state, np.arange(300) % 10 == 0
    coder = model[0] if hasattr(model, "steps") else model
    coder.set_params(special_codes={"debt": [-999]})
    model.fit(pd.DataFrame({"debt": debt}), y)
    assert risk(model, debt=[state])[0] == pytest.approx(0.1, abs=0.07)


@RAW
def test_a_rare_level_starts_from_the_others(model):
    debt, y = debts()
    home = np.array(["own", "rent"] * 1500, dtype=object)
    home[:2], debt[:2], y[:2] = "boat", 60, False
    model.fit(pd.DataFrame({"debt": debt, "home": home}), y)
    rare, usual = risk(model, debt=[60, 60], home=["boat", "own"])
    assert rare > usual - 0.12


@SMOOTH
@pytest.mark.parametrize("n_codes", [1, 5, 200])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_undeclared_codes_do_not_flatten_the_riskiest_bin(model, n_codes, sign):
    rng, probes, found = np.random.default_rng(0), sign * np.array([470, 500, 530]), []
    # Some 25 rows lie past the middle probe, so one draw is not enough.
    for _ in range(3):
        score = rng.normal(650, 60, 4000 + n_codes).round()
        y = rng.random(len(score)) < expit(-3.5 - (score - 650) / 35)
        score[4000:] = -99999
        X = pd.DataFrame({"score": sign * score})
        found.append(
            [risk(model.fit(X[:n], y[:n]), score=probes) for n in (None, 4000)]
        )
    # A lone network, with no additive model, stops before it has learned the turn.
    tolerance = 0.12 if hasattr(model, "steps") else 0.03
    truth = expit(-3.5 - (sign * probes - 650) / 35)
    errors = np.abs(np.array(found) - truth).mean(axis=(0, 2))
    assert errors[0] < errors[1] + tolerance


@SMOOTH
def test_a_long_tail_keeps_its_shape(model):
    rng = np.random.default_rng(0)
    # About 150 of these lie near the last probe, so their rate is good to 0.03.
    ratio = rng.lognormal(0, 2, 32_000)
    y = rng.random(len(ratio)) < expit(-5.5 + 1.3 * np.log(ratio))
    probes = np.array([15.0, 50, 200])
    model.fit(pd.DataFrame({"ratio": ratio}), y)
    # One network, or one flat bin, is further off than an average of six.
    tolerance = 0.08 if hasattr(model, "n_members") else 0.18
    expected = expit(-5.5 + 1.3 * np.log(probes))
    assert_allclose(risk(model, ratio=probes), expected, atol=tolerance)


def test_no_single_value_ends_a_ramp():
    X = np.random.default_rng(0).normal(size=(500, 1))
    codes = []
    for wild in (1e3, 1e9):
        X[0] = wild
        codes.append(ThermometerEncoder(interpolate=True).fit_transform(X))
    assert_array_equal(*codes)
    assert codes[0][1:, -1].max() == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("n_cells", "wild", "is_bit"),
    [(1, 999_999_999, False), (300, -99999, False), (1, 1e300, False), (2, 1e9, True)],
)
def test_wild_cells_do_not_set_the_networks_scale(form, n_cells, wild, is_bit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    X[:, 0] = X[:, 0] > 0 if is_bit else X[:, 0]
    y = rng.random(4000) < expit(4 * (X[:, 0] - X[:, 0].mean()) + X[:, 1])
    damaged = X[:2000].copy()
    damaged[:n_cells, 0] = wild
    clean, found = (
        BackpropClassifier(random_state=0)
        .fit(form(rows), y[:2000])
        .predict_proba(form(X))
        for rows in (X[:2000], damaged)
    )
    assert roc_auc_score(y, found[:, 1]) > roc_auc_score(y, clean[:, 1]) - 0.01


@SMOOTH
@pytest.mark.parametrize(("n_levels", "size"), [(400, 40), (1000, 20)])
def test_many_levels_keep_their_signal(model, n_levels, size):
    rng = np.random.default_rng(0)
    n = n_levels * size
    codes = rng.integers(n_levels, size=n + 5000)
    y = rng.random(n + 5000) < expit(rng.normal(-1, 1.3, n_levels)[codes])
    X = pd.DataFrame({"place": [f"P{code}" for code in codes]})
    peer = make_pipeline(OneHotEncoder(), LogisticRegression())
    if isinstance(model, FeatNNClassifier):
        model.set_params(n_members=2)
    ours, theirs = (
        roc_auc_score(y[n:], each.fit(X[:n], y[:n]).predict_proba(X[n:])[:, 1])
        for each in (model, peer)
    )
    assert ours > theirs - 0.02


@pytest.mark.parametrize("n_bits", [301, 1000])
@pytest.mark.slow
def test_width_is_no_cliff(n_bits):
    X = np.random.default_rng(0).integers(2, size=(2000, n_bits))
    y = X[:, 0] ^ X[:, -1]
    model = FeatNNClassifier(n_members=2, random_state=0).fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) == 1


@pytest.mark.slow
def test_many_weak_columns_add_up():
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.random((6000, 1500)) < 0.02, dtype=float)
    y = rng.random(6000) < expit(X @ rng.normal(0, 0.7, 1500))
    ours, theirs = (
        roc_auc_score(y[3000:], m.fit(X[:3000], y[:3000]).predict_proba(X[3000:])[:, 1])
        for m in (FeatNNClassifier(n_members=2, random_state=0), LogisticRegression())
    )
    # Over seeds, two members are 0.028 to 0.032 behind the true kind of model.
    assert ours > theirs - 0.035
