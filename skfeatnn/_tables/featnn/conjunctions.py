"""The tests that interact most in an ensemble's trees, as features to show."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, cast

import numpy as np

from skfeatnn._additive.projection import Projection
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor.report import Describer, Feature
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._features.monotone import sign_of
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, condition_on, state_test
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.forest import Trees, View
from skfeatnn._model.simplify import conjoin
from skfeatnn._storage.registry import stored
from skfeatnn._tables.featnn.members import Member
from skfeatnn._tables.featnn.problem import Fold, Problem

# Pairs of columns that a member names, that are tested, and that join in threes.
_N_NAMED, _N_TESTED, _N_JOINED = 10, 12, 6
# A reader can take in a set of this many levels.
_MAX_SET = 8
_MAX_TREES, _MAX_ROWS, _MAX_SCORES = 100, 20_000, 8


@stored
@dataclass(frozen=True, eq=False)
class Conjunction:
    """A feature, the members whose trees make much of its columns, and its effects."""

    feature: Feature
    n_members: int
    effect: Floats


def strongest_conjunctions(
    problem: Problem,
    members: list[Member],
    folds: list[Fold],
    additive: list[Floats],
    blended: list[Floats],
) -> list[Conjunction]:
    """Return those that add to the additive model on held-out rows, best first."""
    named = [
        _pairs_of(member.trees, problem.table) for member in members if member.trees
    ]
    counts = Counter(columns for pairs in named for columns in pairs)
    if not counts or not len(folds[0].held_out):
        return []
    # Each row is judged once, by a member that never saw it.
    rows, first = np.unique(
        np.concatenate([f.held_out for f in folds]), return_index=True
    )
    rows, first = (each[:: -(-len(rows) // _MAX_ROWS)] for each in (rows, first))
    plain, whole = (
        np.vstack([s[f.held_out] for s, f in zip(scores, folds, strict=False)])[first]
        for scores in (additive, blended)
    )
    data = problem.table.take(rows)
    target = data.target
    gradients, curvatures = target.loss.derivatives(plain, target.observed)
    # Numbers are as noisy as what the whole model leaves of them.
    noise = target.loss.spread(whole, target.observed, np.ones(len(rows)), len(rows))
    weights = (
        target.weights[:, None] * target.evidence.sum() / target.weights.sum() / noise
    )
    # Members that name the same columns may differ in the thresholds.
    pairs = [
        tests
        for columns, _ in counts.most_common(_N_TESTED)
        for tests in [
            *dict.fromkeys(each[columns] for each in named if columns in each)
        ][:2]
    ]
    joined = (
        tuple(dict.fromkeys(a + b)) for a, b in combinations(pairs[:_N_JOINED], 2)
    )
    triples = [
        tests for tests in joined if len({t.column for t in tests}) == len(tests) == 3
    ]
    corners = (
        conjoin(corner)
        for tests in pairs + triples
        for corner in product(*((test, test.negate()) for test in tests))
    )
    signs = problem.constraints.signs
    formulas = [
        f
        for f in dict.fromkeys(corners)
        if sign_of(f, signs) is not None
        and not problem.constraints.barriers.forbid(f.columns)
    ]
    if not formulas:
        return []
    singles = FeatureMap(
        tuple(dict.fromkeys(test for tests in pairs for test in tests))
    )
    of_singles, holds = (
        m.holds(data.values) for m in (singles, FeatureMap(tuple(formulas)))
    )
    # Each test was chosen among all these, so it must pay for naming one of them.
    n_tests = sum(len(b.cuts) + len(b.column.levels) + 1 for b in data.columns.values())
    prices = np.log(2 * n_tests) * np.array([len(f.conditions) for f in formulas])
    scores = slice(_MAX_SCORES)
    projection = Projection(
        of_singles,
        (weights * gradients)[:, scores],
        (weights * curvatures)[:, scores],
        [],
        [],
    )
    admitted, _ = projection.admit(holds, prices, np.zeros(len(prices)), _N_NAMED)
    # An effect is what the trees and networks make of the feature, beyond its columns.
    roots = np.sqrt(weights)
    design = np.vstack([holds[admitted], of_singles, np.ones(len(rows))]).T * roots
    effects = np.linalg.lstsq(design.T @ design, design.T @ ((whole - plain) * roots))[
        0
    ]
    describer = Describer(problem.training.values, problem.training.target)
    found = []
    for index, effect in zip(admitted, effects, strict=False):
        parts = combinations(formulas[index].columns, 2)
        n_members = max(counts[frozenset(columns)] for columns in parts)
        found.append(
            Conjunction(describer.features([formulas[index]])[0], n_members, effect)
        )
    return found


def _pairs_of(
    trees: Trees, table: BinnedTable
) -> dict[frozenset[int], tuple[Condition, Condition]]:
    """Return the pairs of columns that interact most, each with its strongest tests."""
    view, threshold = trees.view[:_MAX_TREES], trees.threshold[:_MAX_TREES]
    covers, depth = trees.covers[:_MAX_TREES, None] + 1e-3, view.shape[1]
    one, other = np.triu_indices(depth, 1)
    bits = np.arange(2**depth) >> np.arange(depth)[:, None] & 1
    # For each pair of levels, which leaves lie in each cell of its 2 x 2 table.
    cells = (2 * bits[one] + bits[other])[:, None] == np.arange(4)[:, None]
    cells = cells.reshape(-1, 2**depth).T.astype(float)
    masses = trees.leaves[:_MAX_TREES].swapaxes(1, 2) * covers
    sizes, sums = (
        (each.reshape(-1, 2**depth) @ cells).reshape(*each.shape[:2], -1, 4)
        for each in (covers, masses)
    )
    energies = (((sums / sizes) @ [1, -1, -1, 1]) ** 2 / (1 / sizes).sum(axis=3)).sum(
        axis=1
    )
    positions = np.array([each.column.position for each in trees.views])[view]
    totals: Counter[frozenset[int]] = Counter()
    strongest: dict[frozenset[int], tuple[Any, Any]] = {}
    for place in np.argsort(-energies, axis=None, kind="stable")[:500].tolist():
        tree, pair = divmod(place, len(one))
        levels = [one[pair], other[pair]]
        if len(columns := frozenset(positions[tree, levels].tolist())) == 2:
            totals[columns] += energies[tree, pair]
            strongest.setdefault(columns, (view[tree, levels], threshold[tree, levels]))
    pairs = {}
    for columns, _ in totals.most_common(_N_NAMED):
        first, second = (
            _condition(trees.views[v], t, table)
            for v, t in zip(*strongest[columns], strict=True)
        )
        if first and second:
            pairs[columns] = (
                (first, second)
                if first.column.position < second.column.position
                else (second, first)
            )
    return pairs


def _condition(view: View, threshold: int, table: BinnedTable) -> Condition | None:
    """Return a test, or its negation, if it is short enough to read."""
    column, bins, passes = view.column, view.bins, view.ranks > threshold
    if passes.all() or not passes.any():
        return None
    if column.kind == "unordered":
        named = np.flatnonzero(passes != passes[bins.n_ordinary - 1])
        return (
            cast(Condition, formula_of(bins, named)) if len(named) <= _MAX_SET else None
        )
    n_below = np.count_nonzero(~passes[: bins.n_ordinary])
    if n_below in (0, bins.n_ordinary):
        return state_test(column, bins.examples[(passes != passes[0]).argmax()])
    if table.columns[column.position].is_bit:
        return condition_on(column, "true")
    return condition_on(column, ">=", [view.cuts[n_below - 1]])
