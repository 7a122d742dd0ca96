"""The pairs of tests that interact most in an ensemble's trees, as features to show."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, cast

import numpy as np

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor.report import Describer, Feature
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._features.monotone import sign_of
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, Formula, condition_on, state_test
from skfeatnn._model.forest import Trees, View
from skfeatnn._model.simplify import conjoin
from skfeatnn._storage.registry import stored
from skfeatnn._tables.featnn.members import Member
from skfeatnn._tables.featnn.problem import Fold, Problem

# Pairs of columns that each member names, and those that are then tested.
_N_NAMED, _N_TESTED = 10, 20
# A reader can take in a set of this many levels.
_MAX_SET = 8
_MAX_TREES, _MAX_ROWS = 100, 50_000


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
    """Return the pairs that beat the additive model on held-out rows, best first."""
    named = [_pairs_of(member.trees) for member in members if member.trees]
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
    by_row = np.hstack(
        [weights * gradients, weights * curvatures, weights * (whole - plain), weights]
    )
    # The pair was chosen among all these tests, so it must pay for naming them.
    price = 2 * np.log(
        2 * sum(len(b.cuts) + len(b.column.levels) + 1 for b in data.columns.values())
    )

    found = []
    for columns, n_members in counts.most_common(_N_TESTED):
        options = (
            _corner(pairs[columns], data, by_row, problem)
            for pairs in named
            if columns in pairs
        )
        best = max(filter(None, options), key=itemgetter(0), default=None)
        if best is not None and best[0] > price + target.loss.n_scores - 1:
            found.append((*best, n_members))
    found.sort(key=lambda each: -each[0])
    describer = Describer(problem.training.values, problem.training.target)
    return [Conjunction(describer.features([f])[0], n, e) for _, f, e, n in found]


def _pairs_of(trees: Trees) -> dict[frozenset[int], tuple[Condition, Condition]]:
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
        (each @ cells).reshape(*each.shape[:2], -1, 4) for each in (covers, masses)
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
            _condition(trees.views[v], t)
            for v, t in zip(*strongest[columns], strict=True)
        )
        if first and second:
            pairs[columns] = first, second
    return pairs


def _condition(view: View, threshold: int) -> Condition | None:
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
    if column.kind == "boolean":
        return condition_on(column, "true")
    return condition_on(column, ">=", [view.cuts[n_below - 1]])


def _corner(
    tests: tuple[Condition, Condition],
    data: BinnedTable,
    by_row: Floats,
    problem: Problem,
) -> tuple[float, Formula, Floats] | None:
    """Return a pair's gain, the corner that stands out, and that one's effect."""
    cell = 2 * tests[0].evaluate(data.values) + tests[1].evaluate(data.values)
    sums = np.transpose([np.bincount(cell, each, 4) for each in by_row.T])
    if not sums[:, -1].all():
        return None
    gradients, curvatures, excess = np.hsplit(sums[:, :-1], 3)
    contrast = np.array([1, -1, -1, 1])
    gain = (contrast @ (gradients / (curvatures + 0.5))) ** 2 / (
        2 * (1 / (curvatures + 0.5)).sum(axis=0)
    )
    # Every corner has the same contrast. The one whose target is most unusual is shown.
    y, weights = data.target.variables()[0], data.target.weights
    means = np.bincount(cell, weights * y) / np.bincount(cell, weights)
    for corner in np.argsort(-np.abs(means - np.median(means)), kind="stable").tolist():
        formula = conjoin(
            t if corner & bit else t.negate()
            for t, bit in zip(tests, (2, 1), strict=True)
        )
        if sign_of(formula, problem.constraints.signs) is not None:
            return (
                float(gain.sum()),
                formula,
                contrast[corner] * contrast @ (excess / sums[:, -1:]),
            )
    return None
