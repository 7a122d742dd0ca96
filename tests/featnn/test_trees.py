"""The oblivious trees, against plain loops."""

import itertools

import numba
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfeatnn import FeatNNClassifier, FeatNNRegressor
from skfeatnn._lanes import lane_adder
from skfeatnn._model.forest import NEVER
from skfeatnn._trees.boosting import monotone_leaves
from skfeatnn._trees.kernels import Candidates, choose_tests, count_leaves, draw_rows

N_VIEWS, N_ROWS, DEPTH = 5, 400, 4


def naive_tests(ranks, derivatives, is_barred):
    def quality(leaf):
        *gradients, curvatures = (np.bincount(leaf, each) for each in derivatives)
        return (np.square(gradients) / (curvatures + 1)).sum()

    leaf, tests = np.zeros(ranks.shape[1], int), []
    for level in range(DEPTH):
        splits = {
            (view, rank): leaf + 2**level * (ranks[view] > rank)
            for view in range(N_VIEWS)
            if not any(is_barred[view, above] for above, _ in tests)
            for rank in range(ranks[view].max())
        }
        tests.append(max(splits, key=lambda test: quality(splits[test])))
        leaf = splits[tests[-1]]
    return tests, leaf


@pytest.mark.parametrize("n_scores", [1, 3])
@pytest.mark.parametrize("has_barriers", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_equals_a_naive_one(seed, has_barriers, n_scores):
    rng = np.random.default_rng(seed)
    ranks = rng.integers(9, size=(N_VIEWS, N_ROWS), dtype=np.uint8)
    gradients = rng.normal(size=(N_ROWS, n_scores)) + (ranks[0] > ranks[1])[:, None]
    curvatures, weights = rng.random((2, N_ROWS))
    rows = np.flatnonzero((draws := rng.random(N_ROWS, np.float32)) < 0.7)
    derivatives = (weights * np.vstack([gradients.T, curvatures]))[:, rows]
    is_barred = np.zeros((N_VIEWS, N_VIEWS), bool)
    is_barred[0, 1] = is_barred[1, 0] = has_barriers
    views = np.arange(N_VIEWS)
    candidates = Candidates(ranks, np.full(N_VIEWS, 9), 0 * views, views, is_barred)
    view, threshold = np.empty(DEPTH, np.int32), np.empty(DEPTH, np.uint8)
    offered = np.tile(views, (DEPTH, 1))
    drawn, pairs = np.empty(N_ROWS, np.uintp), np.empty((n_scores, N_ROWS, 2), "f4")
    curvatures = np.tile(curvatures[:, None], n_scores)
    n_drawn = draw_rows(
        np.arange(N_ROWS), draws, 0.7, weights, gradients, curvatures, drawn, pairs
    )
    assert drawn[:n_drawn].tolist() == rows.tolist()
    choose_tests(candidates, drawn[:n_drawn], pairs, offered, 1.0, view, threshold)
    tests, expected = naive_tests(ranks[:, rows], derivatives, is_barred)
    assert list(zip(view, threshold, strict=True)) == tests

    leaf, sums = np.empty(N_ROWS, np.uint8), np.zeros((2**DEPTH, 2 * n_scores + 1))
    count_leaves(ranks, view, threshold, weights, gradients, curvatures, leaf, sums)
    assert (leaf[rows] == expected).all()
    terms = np.column_stack([gradients, curvatures, np.ones(N_ROWS)])
    assert_allclose(sums, np.eye(2**DEPTH)[leaf].T @ (weights[:, None] * terms))


@pytest.mark.parametrize(
    "signs", list(itertools.product([-1, 0, 1], repeat=3)), ids=str
)
def test_leaves_follow_their_signs_and_stay_if_they_do_already(signs):
    rng, signs = np.random.default_rng(0), np.array(signs)
    weights = rng.random((8, 1))
    leaves = monotone_leaves(rng.normal(size=(8, 1)), weights, signs)
    for leaf, level in itertools.product(range(8), range(3)):
        assert signs[level] * (leaves[leaf | 1 << level] - leaves[leaf]) >= 0
    assert_allclose(monotone_leaves(leaves, weights, signs), leaves)


def products(n=3000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=[*"abcd"])
    return X, X.a + X.a * X.b + X.c * X.d + rng.normal(0, 0.3, n)


def columns_by_tree(model):
    for member in model.members_:
        trees = member.trees
        for views, thresholds in zip(trees.view, trees.threshold, strict=True):
            yield {trees.views[v].column.name for v in views[thresholds != NEVER]}


def test_never_combine_holds_in_every_tree():
    model = FeatNNRegressor(effort="quick", random_state=0)
    assert any({"a", "b"} <= names for names in columns_by_tree(model.fit(*products())))
    model.set_params(never_combine=[("a", "b"), "c"]).fit(*products())
    for names in columns_by_tree(model):
        assert not {"a", "b"} <= names
        assert "c" not in names or len(names) == 1


def test_trees_split_only_at_the_given_cuts():
    model = FeatNNRegressor(effort="quick", cuts={"a": [-1, 0.5]}, random_state=0)
    views = model.fit(*products()).members_[0].trees.views
    assert [v.cuts.tolist() for v in views if v.column.name == "a"] == [[-1, 0.5]]


def test_more_effort_gives_less_error():
    X, y = products(4000)

    def error(effort, seed):
        model = FeatNNRegressor(effort=effort, n_members=2, random_state=seed)
        return 1 - model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])

    quick, normal = (
        np.mean([error(effort, seed) for seed in range(3)])
        for effort in ("quick", "normal")
    )
    assert normal < quick < 0.1


def test_a_level_for_each_few_rows_does_not_give_its_target_away():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=8000),
            "agent": pd.Categorical(rng.integers(1000, size=8000)),
        }
    )
    y = X.x + rng.logistic(size=8000) > 0
    model = FeatNNClassifier(random_state=0).fit(X[:4000], y[:4000])
    assert np.std(model.decision_function(X[4000:]) - X.x[4000:]) < 0.2


@pytest.mark.parametrize("n_lanes", [2, 4, 8])
def test_compiled_lanes_add_just_their_entries(n_lanes):
    add, source = lane_adder(n_lanes), np.arange(20, dtype=np.float32)
    expected = np.ones(20, np.float32)
    expected[3 : 3 + n_lanes] += source[5 : 5 + n_lanes] / 2
    for run in (add, numba.njit(lambda a, i, b, j, c: add(a, i, b, j, c))):
        run(out := np.ones(20, np.float32), 3, source, 5, np.float32(0.5))
        assert out.tolist() == expected.tolist()
