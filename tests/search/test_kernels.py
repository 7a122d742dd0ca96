"""Each packed-bit kernel against a twin on plain booleans."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

from skfeatnn._search.beam import beam_search
from skfeatnn._search.description import _weigh_terms, description_length
from skfeatnn._search.packing import Layout
from skfeatnn._search.parity import strongest_parities
from skfeatnn._search.polish import Grammar, polish
from skfeatnn._search.tree import LEAF, grow_tree, prune_tree

N_FEATURES = 6
GRAMMAR = Grammar(
    6, np.arange(N_FEATURES), np.zeros(N_FEATURES, np.intp), np.zeros((1, 1), bool)
)
seeds = st.integers(0, 10**6)


class Case:
    def __init__(self, seed, n_classes=2, weights=(0.5, 1, 3)):
        rng = np.random.default_rng(seed)
        n = rng.integers(40, 300)
        self.rng, self.X = rng, rng.random((n, N_FEATURES)) < 0.5
        concept = (
            self.X[:, 0] & ~self.X[:, 1] | self.X[:, 2] & self.X[:, 3] & self.X[:, 4]
        )
        self.y = np.where(rng.random(n) < 0.2, rng.integers(n_classes, size=n), concept)
        self.weights, self.n_classes = rng.choice(weights, n).astype(float), n_classes
        self.layout = Layout(self.y, self.weights, n_classes)
        self.packed = self.layout.packed(map(self.layout.pack, self.X.T))
        self.rows = self.layout.rows
        self.all = np.ones(n, bool)

    def counts(self, rows):
        return np.bincount(self.y[rows], self.weights[rows], self.n_classes)

    def label_length(self, rows):
        return (
            self.counts(rows).sum() * entropy(self.counts(rows), base=2)
            if rows.any()
            else 0
        )

    def cell_length(self, rows):
        return self.label_length(rows) + math.log2(self.counts(rows).sum() + 1) / 2

    def passing(self, term):
        return np.all([self.all] + [self.X[:, k >> 1] != k & 1 for k in term], axis=0)

    def is_richer(self, rows, others):
        (a_0, a_1), (b_0, b_1) = self.counts(rows), self.counts(others)
        return a_1 * b_0 > a_0 * b_1


@given(seeds)
def test_packing_round_trip(seed):
    case = Case(seed, 3)
    words = case.packed.passing([0, 3], case.rows)
    assert_array_equal(
        np.sort(case.layout.unpack(words)), np.flatnonzero(case.passing([0, 3]))
    )
    assert_allclose(case.packed.class_totals(words), case.counts(case.passing([0, 3])))


def test_continuous_weights_stay_compact_and_close():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=50_000)
    weights = rng.exponential(size=50_000)
    holds = rng.random(50_000) < 0.1
    layout = Layout(y, weights, 2)
    assert len(layout.rows) < 2 * 50_000 / 64
    assert_allclose(
        layout.packed([]).class_totals(layout.pack(holds)),
        np.bincount(y[holds], weights[holds]),
        rtol=1e-3,
    )


@given(seeds, st.sampled_from([2, 4]))
def test_tree_matches_naive_id3(seed, n_classes):
    case = Case(seed, n_classes)
    tree = grow_tree(case.packed, case.rows)

    def check(node, rows):
        assert_array_equal(case.passing(tree.path(node)), rows)
        assert tree.label_length[node] == pytest.approx(
            case.label_length(rows), abs=1e-8
        )
        costs = {
            f: round(case.label_length(rows & on) + case.label_length(rows & ~on), 8)
            for f, on in enumerate(case.X.T)
            if (rows & on).any() and (rows & ~on).any()
        }
        is_leaf = not costs or len(set(case.y[rows])) == 1
        assert tree.feature[node] == (LEAF if is_leaf else min(costs, key=costs.get))
        if not is_leaf:
            on = case.X[:, tree.feature[node]]
            check(tree.on_child[node], rows & on)
            check(tree.on_child[node] + 1, rows & ~on)

    check(0, case.all)


@given(seeds)
def test_pruning_keeps_the_shortest_subtree(seed):
    case = Case(seed)
    tree = grow_tree(case.packed, case.rows)

    def shortest(node):
        as_leaf = case.cell_length(case.passing(tree.path(node))), set()
        if tree.feature[node] == LEAF:
            return as_leaf
        (a, in_a), (b, in_b) = (shortest(tree.on_child[node] + side) for side in (0, 1))
        return min(
            as_leaf,
            (a + b + 3, in_a | in_b | {tree.feature[node]}),
            key=lambda pair: pair[0],
        )

    assert set(prune_tree(tree, 3).tested()) == shortest(0)[1]


@given(seeds)
def test_polish_ends_where_no_literal_should_come_or_go(seed):
    case, price = Case(seed), 4.0
    term = polish(case.packed, case.rows, (0, 10), GRAMMAR, price)

    def saving(literal, others):
        rows, on = case.passing(others), case.passing([literal])
        if not case.is_richer(rows & on, rows & ~on):
            return -math.inf
        return (
            case.cell_length(rows)
            - case.cell_length(rows & on)
            - case.cell_length(rows & ~on)
        )

    assert all(saving(literal, set(term) - {literal}) >= price for literal in term)
    inside = case.passing(term)
    best = min(
        range(N_FEATURES),
        key=lambda f: round(
            sum(case.label_length(inside & (case.X[:, f] == v)) for v in (0, 1)), 8
        ),
    )
    assert max(saving(2 * best, term), saving(2 * best + 1, term)) <= price


@given(seeds)
def test_beam_finds_the_best_extension(seed):
    case = Case(seed)
    beam = [()]
    for best in beam_search(case.packed, case.rows, GRAMMAR, 3, 3):
        children = [
            (*parent, k) for parent in beam for k in range(12)
            if case.counts(case.passing((*parent, k)))[1] > 0
            and case.passing((*parent, k)).sum() < case.passing(parent).sum()
        ]  # fmt: skip

        def correlation(term):
            matrix = np.cov(case.passing(term), case.y, aweights=case.weights)
            return matrix[0, 1] / np.sqrt(matrix[0, 0])

        assert correlation(best[0]) == pytest.approx(max(map(correlation, children)))
        beam = best


@given(seeds)
def test_parity_search_matches_brute_force(seed):
    case = Case(seed, weights=[1])

    def gap(subset):
        is_odd = case.X[:, list(subset)].sum(axis=1) % 2
        return abs(is_odd[case.y == 1].mean() - is_odd[case.y == 0].mean())

    found = strongest_parities(case.packed, case.rows, list(range(N_FEATURES)), 6, 50)
    assert [len(subset) for subset in found] == [2, 3, 4]
    for subset in found:
        assert gap(subset) == pytest.approx(
            max(map(gap, combinations(range(N_FEATURES), len(subset))))
        )


@given(seeds)
def test_description_length_and_each_terms_worth(seed):
    case = Case(seed)
    terms = [(0, 3), (4, 6, 8), *map(tuple, case.rng.integers(12, size=(2, 2)))]
    covers = np.array([case.packed.passing(term, case.rows) for term in terms])

    def cells(terms):
        rest, found = case.all, []
        for term in terms:
            found.append(rest & case.passing(term))
            rest = rest & ~case.passing(term)
        return [*found, rest]

    def label_length(terms):
        return sum(map(case.cell_length, cells(terms)))

    for n in (2, 4):
        *owned, rest = cells(terms[:n])
        owned = [cell for cell in owned if cell.any()]
        is_valid = all(case.is_richer(cell, rest) for cell in owned)
        expected = label_length(terms[:n]) + 5 * len(owned) if is_valid else math.inf
        assert description_length(
            case.packed, case.rows, covers[:n], np.full(n, 5.0)
        ) == pytest.approx(expected)
    worth = np.empty(4)
    _weigh_terms(case.packed, case.rows, covers, worth, np.empty(4, bool))
    assert_allclose(
        worth,
        [
            label_length(terms[:i] + terms[i + 1 :]) - label_length(terms)
            for i in range(4)
        ],
        atol=1e-8,
    )
