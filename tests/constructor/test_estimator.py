import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skfeatnn import BackpropClassifier, FringeFeatureConstructor, ThermometerEncoder
from skfeatnn._constructor.construction import Recipe
from skfeatnn.datasets import load_dnf_concept, make_dnf, make_multiplexer, make_parity
from skfeatnn.metrics import concept_dispersion


def names(X, y, **settings):
    return set(FringeFeatureConstructor(**settings).fit(X, y).get_feature_names_out())


def spell(terms, offset=0):
    return {
        " and ".join(
            f"{'not ' * (k < 0)}x{abs(k) + offset}" for k in sorted(t, key=abs)
        )
        for t in terms
    }


@pytest.fixture(params=["y1", "y2", "y3"])
def concept(request):
    return load_dnf_concept(request.param)


def test_default_returns_the_true_terms_either_way_round(concept, frame):
    for y in (concept.target, 1 - concept.target):
        assert names(frame(concept.data), y) == spell(concept.terms)


def test_published_fringe(concept):
    X, y = concept.data, concept.target
    fringe = FringeFeatureConstructor(pattern="fringe", prune=False).fit(X, y)
    assert len(fringe.features_) <= 4
    assert fringe.dispersion_[0] > 0.9
    assert fringe.dispersion_[-1] < 0.8
    assert not fringe.generations_[-1].new_features
    matrices = list(fringe.staged_transform(X))
    assert_allclose(
        fringe.dispersion_, [concept_dispersion(matrix, y) for matrix in matrices]
    )
    assert_array_equal(matrices[-1], fringe.transform(X))
    for number, generation in enumerate(fringe.generations_, 1):
        assert all(feature.generation == number for feature in generation.new_features)


def test_patterns_read_the_leaves_that_they_should():
    X = np.array(list(product((0, 1), repeat=2)))

    def first_built(y, pattern):
        fitted = FringeFeatureConstructor(pattern=pattern, prune=False).fit(X, y)
        return set(map(str, fitted.generations_[0].new_features))

    either = X.any(axis=1)
    assert first_built(either, "fringe") == {"not x0 and x1"}
    assert first_built(either, "symmetric") == {"not x0 and x1", "not x0 and not x1"}
    assert first_built(either, "dcfringe") == {"x0 or x1"}


def test_patterns_with_pruning_on_a_cnf():
    X = np.random.default_rng(0).integers(2, size=(1500, 8))
    y = X[:, :2].any(axis=1) & X[:, 2:4].any(axis=1) & X[:, 4:6].any(axis=1)
    assert names(X, y) == {f"not x{i} and not x{i + 1}" for i in (0, 2, 4)}
    assert names(X, y, pattern="dcfringe") == {f"x{i} or x{i + 1}" for i in (0, 2, 4)}
    assert not any("not" in name for name in names(X, y, pattern="fringe"))


@pytest.mark.parametrize("seed", range(3))
def test_noisy_dnf_is_recovered(seed):
    X, y, terms = make_dnf(
        2700,
        n_features=64,
        n_terms=10,
        flip_y=0.1,
        return_terms=True,
        random_state=seed,
    )
    assert len(names(X, y) ^ spell(terms, -1)) <= 2
    assert names(X, y) == names(X, np.where(y, "a", "b"))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("make", "settings", "n"),
    [
        (make_multiplexer, {}, 1600),
        (make_parity, {}, 1300),
        (make_parity, {"n_features": 32, "n_relevant": 5}, 4000),
    ],
)
def test_interactions_with_no_first_step(make, settings, n, seed):
    X, clean = make(n + 1000, random_state=seed, **settings)
    _, noisy = make(n + 1000, flip_y=0.1, random_state=seed, **settings)
    model = make_pipeline(
        FringeFeatureConstructor(), BackpropClassifier(random_state=0)
    )
    assert model.fit(X[:n], noisy[:n]).score(X[n:], clean[n:]) > 0.99


def test_parity_inside_a_term_is_found():
    X = np.random.default_rng(0).integers(2, size=(3000, 12))
    y = X[:, 0] & (X[:, 1] ^ X[:, 2] ^ X[:, 3])
    assert_array_equal(
        FringeFeatureConstructor(pattern="fringe").fit_transform(X, y).max(axis=1), y
    )


def test_tic_tac_toe_gives_the_eight_lines():
    lines = [
        (0, 1, 2),
        (3, 4, 5),
        (6, 7, 8),
        (0, 3, 6),
        (1, 4, 7),
        (2, 5, 8),
        (0, 4, 8),
        (2, 4, 6),
    ]
    ends, boards = {}, {"b" * 9}
    for mark in "xoxoxoxox":
        boards = {
            b[:i] + mark + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"
        }
        won = {
            b for b in boards if any(all(b[i] == mark for i in line) for line in lines)
        }
        ends |= dict.fromkeys(won, mark == "x")
        boards -= won
    ends = dict(sorted((ends | dict.fromkeys(boards, False)).items()))
    assert len(ends) == 958
    expected = {" and ".join(f"x{i} == 'x'" for i in line) for line in lines}
    assert names([list(board) for board in ends], list(ends.values())) == expected


def test_random_labels_give_one_plain_column():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.integers(2, size=(600, 15)), rng.normal(size=(600, 5))]
        features = (
            FringeFeatureConstructor(keep="constructed")
            .fit(X, rng.integers(2, size=600))
            .features_
        )
        assert [len(feature.conditions) for feature in features] == [1]


def test_thresholds_are_found_exactly(frame):
    X = pd.DataFrame(
        np.random.default_rng(0).integers(1000, size=(20_000, 3)), columns=list("abc")
    )
    y = ((X.a >= 371) & (X.a < 777) & (X.b < 623)) | (X.c >= 913)
    assert names(frame(X), y) == {"a >= 371 and a < 777 and b < 623", "c >= 913"}


def test_features_of_a_raw_table(frame, loans):
    X, y = loans
    constructor = FringeFeatureConstructor().fit(frame(X), y)
    pattern = r"\(amount >= \d+ or amount is missing\) and grade < 'mid'"
    assert any(re.fullmatch(pattern, str(f)) for f in constructor.features_)
    table, on = constructor.features_.to_frame(), constructor.transform(frame(X))
    assert_allclose(table.support, on.mean(axis=0), rtol=1e-6)
    assert_allclose(table.share_bad, (y == "bad") @ on / on.sum(axis=0), rtol=1e-6)


def test_multi_class_and_a_rare_class_with_nothing_redundant():
    X = np.random.default_rng(0).integers(2, size=(4000, 12))
    y = np.select(
        [X[:, :6].all(axis=1), X[:, 6:8].all(axis=1)], ["rare", "common"], "rest"
    )
    on = FringeFeatureConstructor().fit_transform(X, y)
    n_patterns = len(np.unique(on, axis=0))
    assert len(np.unique(np.c_[on, pd.factorize(y)[0]], axis=0)) == n_patterns
    assert all(
        len(np.unique(np.delete(on, i, 1), axis=0)) < n_patterns
        for i in range(on.shape[1])
    )
    assert names(X, y) == {"x0 and x1 and x2 and x3 and x4 and x5", "x6 and x7"}


def test_keep():
    X = np.random.default_rng(0).integers(2, size=(500, 4))
    y = X[:, 0] | X[:, 1] & X[:, 2]
    assert names(X, y, pattern="fringe") == {"x0", "x1 and x2"}
    assert names(X, y, pattern="fringe", keep="constructed") == {"x1 and x2"}
    assert names(X, y, pattern="fringe", keep="all") == {
        "x0",
        "x1",
        "x2",
        "x3",
        "x1 and x2",
    }


@pytest.mark.parametrize("prune", [True, False])
def test_limits_hold(prune):
    X, y = make_dnf(2000, n_features=20, flip_y=0.1, random_state=0)
    fitted = FringeFeatureConstructor(
        prune=prune, max_generations=3, max_features=4, max_literals=3
    ).fit(X, y)
    sizes = [len(feature.conditions) for feature in fitted.features_]
    assert len(fitted.generations_) <= 3
    assert max(sizes) <= 3
    assert 0 < sum(size > 1 for size in sizes) <= 4


@pytest.mark.parametrize("prune", [True, False])
def test_barriers_hold(prune, frame):
    X, y = load_dnf_concept("y2", return_X_y=True)
    fitted = FringeFeatureConstructor(
        prune=prune, exclude=["x9"], never_combine=["x4", ("x1", "x6")]
    ).fit(frame(X), y)
    spans = [
        {c.column.name for c in f.conditions}
        for g in fitted.generations_
        for f in g.features + g.new_features
    ]
    assert any(len(span) > 1 for span in spans)
    assert not any(
        "x9" in span or {"x1", "x6"} <= span or {"x4"} < span for span in spans
    )


def test_a_starting_feature_is_found_where_search_cannot(frame):
    X = pd.DataFrame(
        np.random.default_rng(0).integers(3, size=(600, 12)),
        columns=list("abcdefghijkl"),
    )
    y = (X.iloc[:, :10] > 0).all(axis=1) | (X.l == 2) & (X.k <= 1)
    known = [[(name, ">", 0) for name in "abcdefghij"], [("absent", "==", 1)]]
    name = " and ".join(f"{name} > 0" for name in "abcdefghij")
    assert name in names(frame(X), y, initial_features=known)


def test_starting_features_take_every_test(loans):
    X, y = loans
    known = [
        [
            ("grade", ">", "low"),
            ("home", "in", ["own", "unheard of"]),
            ("months", "<=", 30),
        ],
        [
            ("amount", "==", None),
            ("opened", ">=", "2021-01-01"),
            ("insured", "!=", True),
        ],
    ]
    constructor = FringeFeatureConstructor(initial_features=known, keep="all").fit(X, y)
    columns = constructor.transform(X).T.tolist()
    assert list((X.grade > "low") & (X.home == "own") & (X.months <= 30)) in columns
    assert list(X.amount.isna() & (X.opened >= "2021-01-01") & ~X.insured) in columns


@pytest.mark.parametrize(
    "settings",
    [
        {"initial_features": ["months < 3"]},
        {"initial_features": [[("months", "~", 3)]]},
        {"initial_features": [[("home", "<", "own")]]},
        {"initial_features": [[("months", "<", "three")]]},
        {
            "initial_features": [[("months", "<", 30), ("insured", "==", True)]],
            "never_combine": ["months"],
        },
    ],
)
def test_bad_starting_features(loans, settings):
    with pytest.raises(ValueError, match="initial_features"):
        FringeFeatureConstructor(**settings).fit(*loans)


def test_a_large_table_is_searched_on_a_sample_and_measured_whole(monkeypatch):
    monkeypatch.setattr("skfeatnn._constructor.estimator.Recipe", SmallRecipe)
    X = np.random.default_rng(0).integers(2, size=(5000, 30))
    y = X[:, :3].all(axis=1)
    (feature,) = FringeFeatureConstructor(random_state=0).fit(X, y).features_
    assert (str(feature), feature.support) == ("x0 and x1 and x2", y.mean())


@dataclass(frozen=True)
class SmallRecipe(Recipe):
    max_rows: int = 500


def test_the_beam_finds_terms_that_a_greedy_tree_misses(monkeypatch):
    def n_wrong_terms():
        cases = (
            make_dnf(
                1500,
                n_features=80,
                n_terms=5,
                n_literals=6,
                flip_y=0.1,
                return_terms=True,
                random_state=seed,
            )
            for seed in range(8)
        )
        return sum(len(names(X, y) ^ spell(terms, -1)) for X, y, terms in cases)

    with_beam = n_wrong_terms()
    monkeypatch.setattr("skfeatnn._constructor.proposals.from_beam", lambda *_: set())
    assert with_beam < 0.7 * n_wrong_terms()


@pytest.mark.parametrize("prune", [True, False])
def test_max_literals_counts_a_starting_features_conditions(prune):
    X = np.random.default_rng(0).integers(2, size=(3000, 8))
    known = [[(column, "==", 1) for column in range(3)]]
    fitted = FringeFeatureConstructor(
        initial_features=known, max_literals=3, prune=prune
    )
    features = fitted.fit(X, X[:, :5].all(axis=1)).features_
    assert max(len(feature.conditions) for feature in features) == 3
    with pytest.raises(ValueError, match="3 conditions, but max_literals=2"):
        fitted.set_params(max_literals=2).fit(X, X[:, 0])


@pytest.mark.parametrize("prune", [True, False])
def test_max_features_holds_across_classes(prune):
    X = np.random.default_rng(0).integers(2, size=(3000, 8))
    y = np.select([X[:, i] & X[:, i + 1] > 0 for i in (0, 2, 4, 6)], [1, 2, 3, 4])
    features = FringeFeatureConstructor(max_features=1, prune=prune).fit(X, y).features_
    assert sum(len(feature.conditions) > 1 for feature in features) == 1


@pytest.mark.parametrize("setting", ["exclude", "never_combine"])
@pytest.mark.parametrize(
    "encoder", [ThermometerEncoder(), OneHotEncoder(sparse_output=False)]
)
def test_a_barred_column_cannot_return_as_its_bits(german, setting, encoder):
    constructor = FringeFeatureConstructor(**{setting: ["checking_status"]})
    pipeline = make_pipeline(encoder, constructor).set_output(transform="pandas")
    with pytest.raises(
        ValueError, match=rf"`{setting}` names 'checking_status'.*named after"
    ):
        pipeline.fit(*german)
