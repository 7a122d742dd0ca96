"""Cutting a quantity where its classes change, by Fayyad and Irani's MDL rule."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.information import Contingency, entropy_of, xlog2x


def mdl_boundaries(cells: Contingency, max_bins: int) -> NDArray[np.intp]:
    """Return the rank of the first value in each bin but the lowest."""
    found: list[int] = []
    pending = [_merge_runs(cells)] if len(cells.bin) else []
    while pending and len(found) < max_bins - 1:
        part = pending.pop(0)
        if part.bin[0] == part.bin[-1]:
            continue
        rank, _ = best_boundary(part)
        middle = np.searchsorted(part.bin, rank)
        below = Contingency(*(array[:middle] for array in part))  # type: ignore[arg-type]
        above = Contingency(*(array[middle:] for array in part))  # type: ignore[arg-type]
        n_classes = int(part.label.max()) + 1
        sides = (np.bincount(s.label, s.weight, n_classes) for s in (below, above))
        if _cut_pays(*sides):
            found.append(rank)
            pending += [below, above]
    return np.array(sorted(found), dtype=np.intp)


def _merge_runs(cells: Contingency) -> Contingency:
    """Join neighbouring values of one class, as the best cut never parts them."""
    rank, label, weight = cells
    shares_value = rank[1:] == rank[:-1]
    is_mixed = np.append(False, shares_value) | np.append(shares_value, False)
    is_new = (label[1:] != label[:-1]) | is_mixed[1:] | is_mixed[:-1]
    starts = np.flatnonzero(np.append(True, is_new))
    return Contingency(rank[starts], label[starts], np.add.reduceat(weight, starts))


def best_boundary(cells: Contingency) -> tuple[int, float]:
    """Return the rank just above the best cut, and the labels' code length after it.

    The cut sweeps upwards, and each cell that it passes changes one class's counts.
    """
    rank, label, weight = cells
    totals = np.bincount(label, weight)
    by_class = np.argsort(label.astype(np.int16), kind="stable")
    earlier_classes = np.cumsum(totals) - totals
    sorted_label = label[by_class]
    passed = np.cumsum(weight[by_class]) - earlier_classes[sorted_label]
    terms = xlog2x(passed) + xlog2x(totals[sorted_label] - passed)
    # A class's term is the same before its first cell as after its last.
    before = np.append(0.0, terms[:-1])
    is_first = np.append(True, sorted_label[1:] != sorted_label[:-1])
    before[is_first] = xlog2x(totals[sorted_label[is_first]])
    changes = np.empty(len(terms))
    changes[by_class] = terms - before

    below, total = np.cumsum(weight[:-1]), totals.sum()
    length = xlog2x(below) + xlog2x(total - below) - np.cumsum(changes[:-1])
    length[rank[1:] == rank[:-1]] = np.inf
    # The lowest of tied cuts wins, whatever the rounding.
    best = int(np.argmax(length <= length.min() + 1e-11 * total))
    return int(rank[best + 1]), float(length[best] - xlog2x(totals).sum())


def _cut_pays(below: NDArray[Any], above: NDArray[Any]) -> bool:
    parts = (below + above, below, above)
    n, n_below, n_above = (part.sum() for part in parts)
    h, h_below, h_above = (entropy_of(part) for part in parts)
    k, k_below, k_above = (int(np.count_nonzero(part)) for part in parts)
    saving = n * h - n_below * h_below - n_above * h_above
    delta = math.log2(3**k - 2) - (k * h - k_below * h_below - k_above * h_above)
    return bool(saving > max(math.log2(max(n - 1, 1)) + delta, 1e-9))
