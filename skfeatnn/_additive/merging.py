"""Deciding which of a column's bins share a row of the table."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from skfeatnn._input.values import Floats

# A row has to gain this many nats on the smoothed shape, and this many for each unit of
# curvature, which bounds its cost in mean log loss. Set on the benchmark panel.
_ROW_PRICE, _ROW_PRICE_BY_SIZE = 0.015, 4e-5
# The prior variance of one step of a shape that has only a few: an ordinary step's,
# or that of a step which all but parts the classes.
_STEP_VARIANCES = 1.0, 16.0
# Flat steps replace a smooth shape only if they are this many nats likelier. On a few
# hundred rows they often win by less, and then predict worse.
_STEPS_MARGIN = 2.0
# More levels than this are first put in this many groups, in order of effect.
_MAX_PIECES = 256


class Saturation(NamedTuple):
    """What keeps a bin of one class from joining a bin of the other.

    Such a bin has almost no curvature, so any move of its effect would look free. So
    effects are also compared on the scale of a rate, around the usual score `base`,
    with these small `weights`.
    """

    base: Floats
    weights: Floats

    def of(self, effects: Floats) -> Floats:
        return 2 * np.tanh((self.base + effects) / 2)


class Shape(NamedTuple):
    """A column's ordinary bins, in order. Arrays have shape (n_bins, n_scores).

    `fitted` is the smoothed effect, and `observed` what each bin's own rows say. An
    error is made `n_alike` times over, by the columns that share this one's effect.
    """

    fitted: Floats
    observed: Floats
    curvatures: Floats
    n_alike: float
    saturation: Saturation


class Merged(NamedTuple):
    """Each bin's row, each row's effect, and the log evidence for having any rows."""

    row_of_bin: NDArray[np.intp]
    effects: Floats
    evidence: float


class RowLimits(NamedTuple):
    """The most rows, and how much of the least size of a row each bin holds."""

    max_rows: int
    sizes: Floats | None = None


def merge(
    shape: Shape, smooth_evidence: float, is_ordered: bool, sign: int, limits: RowLimits
) -> Merged:
    """Follow the smooth shape closely, unless a few flat steps are likelier."""
    fitted, observed, curvatures, n_alike, saturation = shape
    order = np.arange(len(fitted)) if is_ordered else _by_effect(shape)
    runs = _Runs(
        np.hstack([fitted, saturation.of(fitted)])[order],
        np.hstack([curvatures, saturation.weights])[order],
    )
    if limits.sizes is not None:
        runs.forbid_small(limits.sizes[order])

    def rows_at(price: float) -> NDArray[np.intp]:
        rows = np.empty(len(order), np.intp)
        rows[order] = runs.best(price, limits.max_rows)
        return rows

    price = row_price(curvatures) / n_alike
    rows = rows_at(price)
    best = Merged(rows, _means(rows, fitted, curvatures), smooth_evidence)
    while rows.max() > 0:
        steps = _as_steps(rows, observed, curvatures, is_ordered)
        if (
            steps.evidence > best.evidence
            and (sign * np.diff(steps.effects, axis=0) >= 0).all()
        ):
            best = steps
        n_tried = rows.max()
        while rows.max() == n_tried:
            rows = rows_at(price := 3 * price)
    return best


def row_price(curvatures: Floats) -> float:
    return _ROW_PRICE * curvatures.shape[1] + _ROW_PRICE_BY_SIZE * curvatures.sum()


def _by_effect(shape: Shape) -> NDArray[np.intp]:
    """Order levels along the direction in which their effects differ most."""
    centred = shape.fitted - _means(
        np.zeros(len(shape.fitted), np.intp), shape.fitted, shape.curvatures
    )
    direction = np.linalg.svd(centred, full_matrices=False)[2][0]
    direction *= np.sign(direction[np.abs(direction).argmax()])
    return np.argsort((centred @ direction).round(9), kind="stable")


def _totals(rows: NDArray[np.intp], by_bin: Floats) -> Floats:
    totals = np.zeros((rows.max() + 1, by_bin.shape[1]))
    np.add.at(totals, rows, by_bin)
    return totals


def _means(rows: NDArray[np.intp], effects: Floats, curvatures: Floats) -> Floats:
    return _totals(rows, effects * curvatures) / _totals(rows, curvatures)


def _as_steps(
    rows: NDArray[np.intp],
    observed: Floats,
    curvatures: Floats,
    is_ordered: bool,
) -> Merged:
    """Weigh the account in which each row is flat, and independent of the others."""
    centre = _means(0 * rows, observed, curvatures)
    totals, n_rows = _totals(rows, curvatures), rows.max() + 1
    sums = _totals(rows, (observed - centre) * curvatures)
    variances = np.reshape(_STEP_VARIANCES, (-1, 1, 1))
    precisions = totals + 1 / variances
    occam = np.log(variances * precisions) * (n_rows - 1) / n_rows
    if is_ordered:
        which_bins = math.log(math.comb(len(rows) - 1, n_rows - 1)) + _STEPS_MARGIN
    else:
        which_bins = len(rows) * entr(np.bincount(rows) / len(rows)).sum()
    evidence = (sums**2 / precisions - occam).sum(axis=(1, 2)) / 2 - which_bins
    best = evidence.argmax()
    return Merged(rows, centre + sums / precisions[best], float(evidence[best]))


class _Runs:
    """Parts a sequence into runs with the least weighted squared error, exactly."""

    def __init__(self, effects: Floats, curvatures: Floats) -> None:
        n_pieces = min(len(effects), _MAX_PIECES)
        self.ends = np.linspace(0, len(effects), n_pieces + 1).round().astype(np.intp)
        weight, first, second = (
            np.vstack(
                [0 * effects[:1], np.cumsum(curvatures * effects**power, axis=0)]
            )[self.ends]
            for power in range(3)
        )
        # errors[stop, start] is the error of the run of pieces from `start` to `stop`.
        weight, first, second = (
            each[:, None] - each for each in (weight, first, second)
        )
        self.errors = (second - first**2 / np.maximum(weight, 1e-12)).sum(axis=2) / 2
        self._starts: list[NDArray[np.intp]] = []

    def forbid_small(self, sizes: Floats) -> None:
        """Allow only runs whose sizes add up to 1, or else one run of everything."""
        below, whole = np.append(0, np.cumsum(sizes))[self.ends], self.errors[-1, 0]
        self.errors[below[:, None] - below < 1 - 1e-12] = np.inf
        self.errors[-1, 0] = whole

    def best(self, price: float, max_runs: int) -> NDArray[np.intp]:
        """Return each element's run, where every run costs `price`."""
        if not self._starts:
            self._tabulate(max_runs)
        n_runs = int(np.argmin(self._totals + price * np.arange(len(self._totals)))) + 1
        chosen = [len(self.ends) - 1]
        for starts in self._starts[n_runs - 1 :: -1]:
            chosen.append(starts[chosen[-1]])
        sizes = np.diff(self.ends[chosen[::-1]])
        return np.repeat(np.arange(n_runs), sizes)

    def _tabulate(self, max_runs: int) -> None:
        """Find the least error of each number of runs, and where the last starts."""
        errors = np.where(np.tri(len(self.ends), k=-1, dtype=bool), self.errors, np.inf)
        costs, totals = np.append(0, np.full(len(self.ends) - 1, np.inf)), []
        for _ in range(min(max_runs, len(self.ends) - 1)):
            options = costs + errors
            self._starts.append(options.argmin(axis=1))
            costs = options.min(axis=1)
            totals.append(costs[-1])
        self._totals = np.array(totals)


def needed_knots(
    knots: Floats,
    effects: Floats,
    curvatures: Floats,
    saturation: Saturation,
    max_rows: int,
) -> list[int]:
    """Drop the knots of a sloped shape that a straight line between others can replace.

    `effects` and `curvatures` have shape (n_knots, n_scores).
    """
    price, halves = row_price(curvatures), knots / 2

    def error(start: int, stop: int) -> float:
        inside = slice(start, stop)
        shares = (halves[inside, None] - halves[start]) / (halves[stop] - halves[start])
        line = effects[start] + shares * (effects[stop] - effects[start])
        in_rates = saturation.of(effects[inside]) - saturation.of(line)
        squares = curvatures[inside] * (effects[inside] - line) ** 2
        return float((squares + saturation.weights[inside] * in_rates**2).sum() / 2)

    kept = list(range(len(knots)))
    while len(kept) > 2:
        now = [error(*ends) for ends in pairwise(kept)]
        rises = [
            error(kept[i], kept[i + 2]) - now[i] - now[i + 1]
            for i in range(len(kept) - 2)
        ]
        if min(rises) > price and len(kept) <= max_rows + 1:
            break
        del kept[int(np.argmin(rises)) + 1]
    return kept
