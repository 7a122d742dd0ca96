"""One member's boosted trees, grown in rounds so that members can stop together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._features.constraints import Barriers
from skfeatnn._features.monotone import Signs
from skfeatnn._input.values import Floats
from skfeatnn._model.forest import Trees
from skfeatnn._target.target import Target
from skfeatnn._trees.kernels import Candidates, choose_tests, count_leaves, draw_rows
from skfeatnn._trees.views import Viewed

DEPTH = 7
# A level chooses among this share of the views, within these numbers.
_OFFERED_SHARE, _OFFERED = 0.25, (3, 64)
# A tree is shaped on the first share of the rows. Past the number, the second will do.
_ROW_SHARE, _ENOUGH_ROWS, _LEAST_ROW_SHARE = 0.7, 8000, 0.2
# The L2 penalty on a leaf, in units of curvature, and the longest Newton step.
_PENALTY, _MAX_STEP = 1.0, 4.0
# A tree is shaped for this many of the classes, which take turns.
_MAX_CHANNELS = 8
# Leaves and their covers are stored as whole numbers up to these.
_LARGEST_LEAF, _COVER_STEPS = 2**15 - 1, 10_000


class Booster:
    """Adds trees to the target's offset, for the rows that have `weights`."""

    def __init__(
        self,
        viewed: Sequence[Viewed],
        target: Target,
        weights: Floats,
        rate: float,
        signs: Signs,
        barriers: Barriers,
        rng: np.random.Generator,
    ) -> None:
        assert target.offset is not None
        self.scores, self._views = target.offset.copy(), [each.view for each in viewed]
        self._loss, self._y, self._weights = target.loss, target.observed, weights
        self._rate, self._rng = rate, rng
        positions = [view.column.position for view in self._views]
        self._candidates = Candidates(
            np.array([each.ranks for each in viewed]),
            np.array([int(view.ranks.max()) + 1 for view in self._views]),
            np.array(
                [
                    signs.get(p, 0) * v.is_rising
                    for p, v in zip(positions, viewed, strict=True)
                ]
            ),
            *barriers.table([frozenset([position]) for position in positions]),
        )
        self._has_signs = bool(self._candidates.signs.any())
        self._rows = np.flatnonzero(weights)
        n_rows = len(self._rows)
        self._share = max(min(_ROW_SHARE, _ENOUGH_ROWS / n_rows), _LEAST_ROW_SHARE)
        self._n_offered = int(np.clip(round(_OFFERED_SHARE * len(viewed)), *_OFFERED))
        self._leaf = np.empty(len(weights), np.uint8)
        self._grown: list[tuple[Any, ...]] = []

    def grow(self, n_trees: int) -> None:
        orders = self._rng.random((n_trees, DEPTH, len(self._views))).argsort()
        for offered in orders[..., : self._n_offered].copy():
            gradients, curvatures = self._loss.derivatives(self.scores, self._y)
            view, threshold = self._tests(gradients, curvatures, offered)
            n_scores = gradients.shape[1]
            sums = np.zeros((2**DEPTH, 2 * n_scores + 1))
            ranks, weights = self._candidates.ranks, self._weights
            count_leaves(
                ranks, view, threshold, weights, gradients, curvatures, self._leaf, sums
            )
            precisions = sums[:, n_scores:-1] + _PENALTY
            steps = (-sums[:, :n_scores] / precisions).clip(-_MAX_STEP, _MAX_STEP)
            if self._has_signs and (signs := self._candidates.signs[view]).any():
                steps = monotone_leaves(steps, sums[:, n_scores:-1] + 1e-3, signs)
            self.scores += (steps := steps * self._rate).take(self._leaf, axis=0)
            self._grown.append((view, threshold, steps.astype(np.float32), sums[:, -1]))

    def _tests(
        self, gradients: Floats, curvatures: Floats, offered: NDArray[np.intp]
    ) -> tuple[Any, Any]:
        if gradients.shape[1] > _MAX_CHANNELS:
            chosen = self._rng.permutation(gradients.shape[1])[:_MAX_CHANNELS]
            gradients = gradients.take(chosen, 1)
            curvatures = curvatures.take(chosen, 1)
        rows = np.empty(len(self._rows), np.uintp)
        derivatives = np.empty((gradients.shape[1], len(rows), 2), np.float32)
        draws = self._rng.random(len(rows), np.float32)
        n_drawn = draw_rows(
            self._rows,
            draws,
            self._share,
            self._weights,
            gradients,
            curvatures,
            rows,
            derivatives,
        )
        view, threshold = np.empty(DEPTH, np.int32), np.empty(DEPTH, np.uint8)
        choose_tests(
            self._candidates,
            rows[:n_drawn],
            derivatives,
            offered,
            _PENALTY,
            view,
            threshold,
        )
        return view, threshold

    def trees(self) -> Trees:
        """Return the trees, with the views that they test."""
        view, threshold, steps, sizes = map(np.array, zip(*self._grown, strict=True))
        used, view = np.unique(view, return_inverse=True)
        unit = float(np.abs(steps).max()) / _LARGEST_LEAF or 1.0
        covers = np.ceil(sizes / sizes.sum(axis=1, keepdims=True) * _COVER_STEPS)
        return Trees(
            tuple(self._views[index] for index in used),
            view.reshape(threshold.shape).astype(np.int32),
            threshold,
            np.rint(steps / unit).astype(np.int16),
            covers.astype(np.uint16),
            unit,
        )


def monotone_leaves(values: Floats, weights: Floats, signs: NDArray[np.intp]) -> Floats:
    """Return leaves near `values` that follow the sign of each level that has one."""
    shape = [2] * len(signs)
    values, weights = values.reshape(shape).copy(), weights.reshape(shape)

    def sides(array: Floats, level: int) -> Floats:
        """The leaves that must be lower, and then those that must be higher."""
        return np.moveaxis(array, len(signs) - 1 - level, 0)[:: signs[level]]

    for level in np.tile(np.flatnonzero(signs), 3).tolist():
        pair, sizes = sides(values, level), sides(weights, level)
        pooled = (pair * sizes).sum(axis=0) / sizes.sum(axis=0)
        np.copyto(pair, pooled, where=pair[0] > pair[1])
    # Pooling can undo another level's order. Raising or lowering leaves cannot.
    raised, lowered = values.copy(), values
    for level in np.flatnonzero(signs).tolist():
        sides(raised, level)[1] = sides(raised, level).max(axis=0)
        sides(lowered, level)[0] = sides(lowered, level).min(axis=0)
    return ((raised + lowered) / 2).reshape(-1, 1)
