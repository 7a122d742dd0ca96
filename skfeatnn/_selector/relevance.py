"""Which columns may matter, alone or with others.

A column that fails its own test is searched for among pairs, in a pruned tree and in
parities. If none of them shows it, it goes only if that much data would have.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space
from scipy.special import chdtrc, chdtri, expit, logit

from skfeatnn._binning.information import contingency_of, information_of
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._search.packing import Layout
from skfeatnn._search.parity import strongest_parities
from skfeatnn._search.tree import LEAF, grow_tree, prune_tree
from skfeatnn._selector.scoring import Score, coarse_bins
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet

# The searches read the best of the columns, and a share of the rows within limits.
_MAX_COLUMNS, _SEARCHED_SHARE, _SEARCHED_ROWS = 256, 1 / 40, (5000, 20_000)
# A number is read in quartiles, and a category in this many of its commonest levels.
_MAX_BINS = 8
# A truth table has a row for each combination, to within this factor.
_TRUTH_TABLE_FILL = 6
_MAX_TARGETS, _MAX_PARITY, _PARITY_BUDGET = 3, 5, 2**18
# The chance that any column of noise is taken for one of a pair, or of a parity.
_FALSE_ALARMS = 0.05
# A weak column that is still worth keeping explains this share of the target's variance
# for each degree of freedom. One goes if its chance of being that is under the second.
_WEAK_EFFECT, _LEAST_CHANCE = 0.01, 0.15


def relevant_columns(
    data: TrainingSet, scores: list[Score], margins: Floats
) -> list[int]:
    """Return the positions of all but the columns that are shown to add nothing."""
    is_kept = margins > 1e-14
    best_first = np.argsort(-margins.round(12), kind="stable")[:_MAX_COLUMNS]
    # An identifier says everything about the training rows, and cannot be tested.
    searched = [
        position
        for position in sorted(best_first.tolist())
        if np.isfinite(margins[position]) or not scores[position].information.gain
    ]
    if is_kept[searched].all():
        return np.flatnonzero(is_kept).tolist()
    n_rows = int(np.clip(data.target.n_rows * _SEARCHED_SHARE, *_SEARCHED_ROWS))
    data = replace(data, values=data.values.select(searched)).sample(n_rows)
    target, columns = data.target, data.schema.columns
    binned = {
        p: coarse_bins(data.values, columns[p], None, target.evidence, _MAX_BINS)
        for p in searched
    }
    searched = [position for position in searched if binned[position].any()]
    bins = [binned[position] for position in searched]
    if not bins:
        return np.flatnonzero(is_kept).tolist()
    with single_threaded_blas():
        alone, freedom, in_pair = _tests(bins, target)
    is_found = in_pair | _found_by_search(bins, target)
    is_clear = is_found | (chdtrc(freedom, alone) < _FALSE_ALARMS / len(bins))
    # With little sign of what the target depends on, it may be any columns together.
    is_open = not is_clear.any() or _is_unexplained_truth_table(
        data, searched, bins, is_clear
    )
    if is_open and len(scores) <= _MAX_COLUMNS:
        return searched
    is_found |= is_kept[searched]
    chances = _chances_of_mattering(alone, freedom, is_clear, target.evidence.sum())
    is_kept[searched] = is_found | (chances > _LEAST_CHANCE)
    return np.flatnonzero(is_kept).tolist()


def _is_unexplained_truth_table(
    data: TrainingSet,
    positions: list[int],
    bins: list[NDArray[np.uint8]],
    is_clear: NDArray[np.bool_],
) -> bool:
    """Say whether the rows list most combinations of a few values, about once each.

    A network can learn a concept of all such columns, which no search here could show,
    unless the clear columns already explain most of the target.
    """
    weights, sizes = data.target.evidence, [int(column.max()) + 1 for column in bins]
    fill = np.log(weights.sum()) - np.log(sizes).sum()
    if abs(fill) > np.log(_TRUTH_TABLE_FILL) or any(
        len(np.unique(data.values[p])) > size
        for p, size in zip(positions, sizes, strict=True)
    ):
        return False
    cells = np.unique(np.transpose(bins)[:, is_clear], axis=0, return_inverse=True)[
        1
    ].ravel()
    information = information_of(contingency_of(cells, data.target.strata, weights))
    return information.gain < information.class_entropy / 2


def _tests(
    bins: list[NDArray[np.uint8]], target: Target
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Return each column's chi-squared and its freedom, and whether it is in a pair."""
    weights = target.evidence.astype(np.float32)
    sizes = np.array([int(column.max()) + 1 for column in bins])
    owner = np.repeat(np.arange(len(bins)), sizes)
    is_in = np.vstack(
        [
            column == np.arange(size, dtype=np.uint8)[:, None]
            for column, size in zip(bins, sizes, strict=True)
        ],
        dtype=np.float32,
    )
    totals = (is_in @ weights).clip(1e-30)
    scores = np.vstack(
        [
            _contrasts(totals[owner == i]).take(column, axis=1)
            for i, column in enumerate(bins)
        ],
        dtype=np.float32,
    )
    by_bin = (owner == np.arange(len(bins))[:, None]).astype(np.float32)
    by_score = by_bin[:, np.diff(owner, append=-1) == 0]

    variables = target.variables()[:_MAX_TARGETS].astype(np.float32)
    alone, beside = np.zeros(len(bins)), np.zeros((len(bins), len(bins)))
    for y in variables:
        centred = y - weights @ y / weights.sum()
        spread = weights @ centred**2 / weights.sum() + 1e-30
        alone += by_score @ (scores @ (weights * centred)) ** 2 / spread
        # Within each bin of one column, does the target follow another's contrasts?
        means = (is_in @ (weights * centred) / totals)[:, None]
        residuals = centred - means
        residuals *= is_in
        weighted = residuals * weights
        sums = weighted @ scores.T
        weighted *= residuals
        variances = weighted @ (scores**2).T
        beside += by_bin @ (sums**2 / (variances + 1e-9)) @ by_score.T
    freedom = (sizes - 1) * len(variables)
    # What a column does alone, it also does within each bin of another.
    beside = (beside - alone).clip(0)
    np.fill_diagonal(beside, 0)
    chances = chdtrc(np.outer(sizes - 1, freedom).clip(1), np.minimum(beside, beside.T))
    in_pair = (chances < 2 * _FALSE_ALARMS / len(bins) ** 2).any(axis=0)
    return alone, freedom.clip(1), in_pair


def _contrasts(totals: Floats) -> Floats:
    """Return centred scores of the bins, whose weighted products are the identity."""
    roots = np.sqrt(totals)
    return null_space(roots[None]).T / roots


def _found_by_search(
    bins: list[NDArray[np.uint8]], target: Target
) -> NDArray[np.bool_]:
    """Mark the columns that a pruned tree tests, and those of a parity."""
    target = target.as_classes(3)
    layout = Layout(target.y, target.evidence, target.n_classes)
    tests = [
        (i, level)
        for i, column in enumerate(bins)
        for level in range(max(column.max(), 1) + (column.max() > 1))
    ]
    owner = np.array([index for index, _ in tests])
    packed = layout.packed(layout.pack(bins[i] == level) for i, level in tests)
    price = math.log2(2 * len(tests)) + 1
    tree = prune_tree(grow_tree(packed, layout.rows), price)
    # On its way to a hidden concept, a tree also makes splits that gain nothing.
    splits, length = np.flatnonzero(tree.feature != LEAF), tree.label_length
    below = length[tree.on_child[splits]] + length[tree.on_child[splits] + 1]
    is_found = np.zeros(len(bins), bool)
    is_found[owner[tree.feature[splits[length[splits] - below > price]]]] = True

    packed = packed.one_against_rest(int(target.class_totals.argmax()))
    commonest = np.searchsorted(owner, range(len(bins))).tolist()
    totals = packed.class_totals(layout.rows)

    def chi_squared(subset: Any) -> float:
        odd = packed.class_totals(np.bitwise_xor.reduce(packed.matrix[:, subset], 1))
        share = odd.sum() / totals.sum()
        variance = share * (1 - share) * (1 / totals).sum()
        return np.diff(odd / totals)[0] ** 2 / (variance + 1e-30)

    for subset in strongest_parities(
        packed, layout.rows, commonest, _MAX_PARITY, _PARITY_BUDGET
    ):
        # Every column must be needed, as the best subset may just hold a strong one.
        without = max(map(chi_squared, combinations(subset, len(subset) - 1)))
        if chi_squared(subset) - 2 * without > chdtri(
            1, _FALSE_ALARMS / _PARITY_BUDGET
        ):
            is_found[owner[subset]] = True
    return is_found


def _chances_of_mattering(
    statistics: Floats, freedom: Floats, is_clear: NDArray[np.bool_], n_cases: float
) -> Floats:
    """Weigh a weak effect against none, at the odds that a column has a clear one."""
    gain = n_cases * _WEAK_EFFECT
    log_factors = (statistics * gain / (1 + gain) - freedom * np.log1p(gain)) / 2
    return expit(log_factors + logit((is_clear.sum() + 1) / (len(is_clear) + 2)))
