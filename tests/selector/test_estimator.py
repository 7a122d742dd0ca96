import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skfeatnn import InfoGainSelector

# Weka 3.6.14 on credit-g.arff, after its supervised Discretize filter at the defaults:
# InfoGainAttributeEval, GainRatioAttributeEval and SymmetricalUncertAttributeEval.
WEKA = {
    "checking_status": (0.09473884155263956, 0.05257301743857387, 0.07061278451927325),
    "duration": (0.023329147015652585, 0.023655145196891096, 0.02498423223783375),
    "purpose": (0.024893540002035475, 0.009335038667521434, 0.0140325591311585),
    "credit_amount": (0.018708664175437484, 0.02262926672303636, 0.021906622864924084),
    "age": (0.0, 0.0, 0.0),
    "foreign_worker": (
        0.005822991014284851,
        0.025498722895824288,
        0.010495138412348236,
    ),
}


def kept(X, y, **settings):
    return InfoGainSelector(**settings).fit(X, y).get_feature_names_out().tolist()


def test_scores_and_cuts_equal_wekas(frame, german):
    X, y = german
    selector = InfoGainSelector(
        criterion="symmetric_uncertainty", threshold="mean"
    ).fit(frame(X[list(WEKA)]), y)
    assert_allclose(
        np.c_[selector.gains_, selector.gain_ratios_, selector.scores_],
        list(WEKA.values()),
        atol=1e-12,
    )
    assert {name: list(cuts) for name, cuts in selector.cuts_.items()} == {
        "duration": [15.5],
        "credit_amount": [3913.5],
        "age": [],
    }


def test_each_rule_selects_by_its_scores(german):
    for settings in (
        {"threshold": "significant"},
        {"threshold": "mean"},
        {"threshold": 0.02},
    ):
        selector = InfoGainSelector(**settings).fit(*german)
        assert_array_equal(
            selector.get_support(), selector.scores_ > selector.threshold_
        )
        if settings["threshold"] != "significant":
            assert_array_equal(selector.scores_, selector.gain_ratios_)
    assert [len(kept(*german, k=k, threshold=1)) for k in (3, 99, "all")] == [3, 20, 20]


@pytest.mark.parametrize(
    "settings", [{}, {"k": 1}, {"criterion": "gain"}, {"conditional": True}]
)
def test_an_identifier_does_not_win(frame, settings):
    y = np.arange(200) % 2
    X = frame(
        {
            "id": [f"row {i}" for i in range(200)],
            "real": np.where(np.arange(200) < 130, y, 1 - y).astype(bool),
        }
    )
    assert kept(X, y, **settings) == ["real"]
    assert kept(X, y, threshold="mean") == ["id"]


@pytest.mark.parametrize("positives", [0.5, 0.03])
def test_noise_columns_are_dropped(positives):
    rng, n = np.random.default_rng(0), 1000
    X = np.hstack(
        [
            rng.normal(size=(n, 200)),
            *(rng.integers(levels, size=(n, 100)) for levels in (2, 10, 300)),
        ]
    )
    selector = InfoGainSelector(categorical_features=range(200, 500)).fit(
        X, rng.random(n) < positives
    )
    assert selector.get_support().mean() < 0.05


def test_a_faint_trend_is_kept_though_mdl_makes_no_cut(german):
    selector = InfoGainSelector().fit(*german)
    assert not len(selector.cuts_["age"])
    assert "age" in selector.get_feature_names_out()


def test_zeros_and_ones_score_as_booleans_do():
    rng = np.random.default_rng(0)
    flag = rng.random(500) < 0.5
    gains = (
        InfoGainSelector()
        .fit(
            pd.DataFrame({"a": flag, "b": flag * 1}),
            rng.random(500) < 0.45 + 0.1 * flag,
        )
        .gains_
    )
    assert gains[0] == gains[1] > 0


@given(st.integers(0, 10**6), st.booleans())
def test_scores_ignore_row_order_and_level_names(frame, seed, conditional):
    rng = np.random.default_rng(seed)
    codes, x = rng.integers(5, size=150), rng.normal(size=150).round(1)
    y, order = (codes % 2 + x + rng.normal(size=150) > 0), rng.permutation(150)
    selector = InfoGainSelector(conditional=conditional)
    expected = selector.fit(
        frame({"c": np.array(list("abcde"))[codes], "x": x}), y
    ).scores_
    renamed = rng.permutation(list("vwxyz"))[codes]
    assert_allclose(
        selector.fit(frame({"c": renamed[order], "x": x[order]}), y[order]).scores_,
        expected,
        atol=1e-12,
    )


def test_gaps_and_constants(frame):
    y = np.arange(40) % 2
    alone = InfoGainSelector().fit(frame({"real": y}), y)
    X = frame(
        {
            "constant": [1] * 40,
            "empty": [None] * 40,
            "gappy": np.where(y, np.nan, 1),
            "real": y,
        }
    )
    selector = InfoGainSelector().fit(X, y)
    assert selector.gains_.tolist() == [0, 0, 1, 1]
    assert selector.scores_[[0, 1, 3]].tolist() == [0, 0, alone.scores_[0]]


@pytest.mark.parametrize(
    "settings", [{}, {"threshold": "mean"}, {"threshold": 5}, {"conditional": True}]
)
def test_one_column_is_always_kept(settings):
    assert kept(np.ones((20, 3)), [0, 1] * 10, **settings) == ["x0"]


def test_always_keep(german):
    assert kept(*german, k=2, always_keep=["job"]) == ["checking_status", "job"]
    assert set(kept(*german, always_keep=["job"])) == {"job", *kept(*german)}


def test_conditional_skips_copies_and_finds_partners(frame):
    rng = np.random.default_rng(0)
    strong, weak, partner, noise = rng.random((4, 3000)) < 0.5
    y = rng.random(3000) < 0.05 + 0.45 * strong + 0.2 * weak + 0.25 * (strong ^ partner)
    X = frame(
        {
            "strong": strong,
            "copy": ~strong,
            "noise": noise,
            "weak": weak,
            "partner": partner,
        }
    )
    assert kept(X, y, k=2) == ["strong", "copy"]
    assert "partner" not in kept(X, y, threshold="significant")
    assert "partner" in kept(X, y)
    assert "copy" not in kept(X, y, k=2, conditional=True)
    assert kept(X, y, conditional=True) == ["strong", "weak", "partner"]


def test_conditional_finds_a_numeric_partner_of_a_kept_column():
    X = np.random.default_rng(0).normal(size=(2000, 5))
    assert kept(X, X[:, 1] * X[:, 3] > 0, conditional=True, always_keep=[1], k=2) == [
        "x1",
        "x3",
    ]


def test_a_frame_stays_a_frame_with_its_dtypes(frame, loans):
    X = frame(loans[0])
    selector = InfoGainSelector(k="all").fit(X, loans[1])
    assert selector.transform(X).equals(X)
    assert (
        InfoGainSelector(k=2)
        .fit(X, loans[1])
        .inverse_transform(X[["id", "home"]])
        .shape
        == X.shape
    )


@pytest.mark.slow
def test_wide_sparse_input_is_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random_array((100_000, 600), density=0.001, random_state=rng).tocsr()
    tracemalloc.start()
    selected = InfoGainSelector(k=2).fit_transform(X, X[:, [5, 7]].sum(axis=1) > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (selected != X[:, [5, 7]]).nnz == 0
    assert peak < 100_000 * 600


@pytest.mark.parametrize("declared", [None, "all"])
def test_memory_follows_the_rows_and_not_the_classes(declared):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 2)), rng.integers(900, size=20_000)
    tracemalloc.start()
    InfoGainSelector(categorical_features=declared).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 900


def test_the_bin_table_counts_the_bins_that_were_scored(frame, loans):
    X, y = loans
    X = X.drop(columns="id")
    selector = InfoGainSelector().fit(frame(X), y)
    table = selector.bin_table(frame(X), y, event_label="bad")
    assert (table.groupby("feature")["count"].sum() == len(X)).all()
    for name in ("months", "opened", "home", "insured"):
        cuts = selector.cuts_.get(name)
        bins = X[name] if cuts is None else np.searchsorted(cuts, X[name], side="right")
        rates = pd.Series(y == "bad").groupby(bins, dropna=False).mean()
        own = table[table.feature == name]
        assert_allclose(np.sort(own.event_rate), np.sort(rates))
        odds = (1 - own.event_rate) / own.event_rate
        assert_allclose(own.woe, np.log(odds * np.sum(y == "bad") / np.sum(y != "bad")))
    assert "home is missing" in set(table.condition)
