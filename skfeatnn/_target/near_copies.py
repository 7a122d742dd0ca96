"""Noticing rows that are nearly the same case, such as one customer's snapshots.

Nothing is fitted differently for them. The user is asked for `groups`.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Values
from skfeatnn._target.ranks import ranks_of, varied_positions
from skfeatnn._target.target import Target

_WINDOW, _N_PROBES, _N_NEIGHBOURS = 512, 64, 64
# Few-valued columns agree by chance, so only those with this many values are read.
_MIN_VALUES = 20
# A copy differs by this share of the ranks, in the two thirds of the columns that
# change least. Clusters are looser. Evenly spread rows have this many so near.
_MAX_DISTANCE, _CHANCE = 0.005, 0.005
# Copies matter where this share of the rows has one, and where their targets differ
# under this share as much as those of ordinary neighbours do.
_MIN_SHARE, _MAX_DISAGREEMENT = 0.25, 0.3


def share_of_near_copies(quantities: Values, target: Target) -> float:
    """Return the share of the rows that have a near copy, or 0 if it does no harm."""
    positions = varied_positions(quantities, _MIN_VALUES)
    if quantities.n_rows <= _N_NEIGHBOURS or len(positions) < 2:
        return 0.0
    values = quantities.select(positions)
    rows = _window(values, target.strata)
    ranks = ranks_of(values, rows).T
    probes = np.linspace(0, len(rows) - 1, _N_PROBES).astype(np.intp)
    # A Euclidean shortlist costs one matrix product.
    lengths = (ranks**2).sum(axis=1) - 2 * ranks[probes] @ ranks.T
    lengths[np.arange(_N_PROBES), probes] = np.inf
    neighbours = np.argsort(lengths)[:, :_N_NEIGHBOURS]
    steps = np.abs(ranks[neighbours] - ranks[probes, None])
    # Twice the neighbours lie 2 ** (1 / dimension) times as far away.
    radii = np.linalg.norm(steps[:, [31, 63]], axis=2) + 1e-9
    inverse_dimension = np.median(np.log2(radii[:, 1] / radii[:, 0]))
    # A value that many rows have is equal by chance.
    ties = (ranks[probes, None] == ranks[:: -(-len(rows) // 128)]).mean(axis=1)
    steps = np.sort(steps + ties[:, None] / 4)
    distances = steps[..., : -(-2 * len(positions) // 3)].mean(axis=2)
    nearest, rising = distances.argmin(axis=1), np.sort(distances)
    by_chance = rising[:, 31] * (_CHANCE / 32) ** inverse_dimension
    has_copy = rising[:, 0] < np.minimum(_MAX_DISTANCE, by_chance)
    y = target.take(rows).variables().astype(float)
    gaps = np.abs(y[:, neighbours] - y[:, probes, None]).sum(axis=0)[has_copy]
    of_copies = np.take_along_axis(gaps, nearest[has_copy, None], axis=1).sum()
    usual = gaps[:, _N_NEIGHBOURS // 2 :].mean(axis=1).sum()
    is_harmful = has_copy.mean() >= _MIN_SHARE and of_copies < _MAX_DISAGREEMENT * usual
    return float(has_copy.mean() * is_harmful)


def _window(values: Values, y: NDArray[np.intp]) -> NDArray[np.intp]:
    """Halve the rows by one column after another, which keeps most copies together."""
    rows = np.arange(values.n_rows)
    for position in list(values.columns) * 16:
        if len(rows) <= _WINDOW:
            break
        numbers = values.select([position]).take(rows)[position]
        sample = np.sort(numbers[:: -(-len(rows) // 64)])
        is_low = numbers < sample[len(sample) // 2]
        halves = [rows[side] for side in (is_low, ~is_low) if side.sum() > _WINDOW / 3]
        # Only where the labels are mixed can they show that rows are copies.
        rows = min(halves, key=lambda half: np.bincount(y[half]).max() / len(half))
    return rows[:_WINDOW]
