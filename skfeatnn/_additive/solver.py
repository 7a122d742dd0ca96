"""Fitting an additive model by Newton's method, and its penalties by MacKay's."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.curvature import Covariance
from skfeatnn._additive.design import STATE, TERM, Design, Part
from skfeatnn._data.losses import Floats, Loss

# The next two were set for log loss on the benchmark panel. Each kind's prior variance
# starts here, in the order of the kinds: step, trend, level, state and term.
FIRST_VARIANCES = np.array([0.1, 0.2, 0.3, 0.5, 1.0])
# How many well-measured parameters a shared variance counts for, against a column's
# own.
_SHARING = 6.0
# Past these, a variance is as good as zero, or lets separable classes run away.
_VARIANCE_RANGE = 1e-5, 100.0
# Newton's method has converged when a step gains under this many nats.
_TOLERANCE = 0.02
# Each step is solved until its residual is this share of what it was.
_CG_TOLERANCE = 0.01
_MAX_STEPS, _MAX_CG_STEPS, _MAX_HALVINGS = 30, 40, 12


class AdditiveFit:
    """A model's parameters, (n_parameters, n_scores), as they stand in training."""

    def __init__(
        self, design: Design, y: NDArray[Any], weights: Floats, loss: Loss
    ) -> None:
        self.design, self.y, self.weights, self.loss = design, y, weights, loss
        self.parameters = np.zeros((len(design.kinds), loss.n_scores))
        self.constant = loss.best_constant(y, weights)
        self.scores = np.tile(self.constant, (design.n_rows, 1))
        # How much noise is left, against what the loss expects.
        self.spread = 1.0
        self.shared_variances = FIRST_VARIANCES.copy()
        self.variances = FIRST_VARIANCES[design.kinds]

    @property
    def precisions(self) -> Floats:
        return 1 / (self.variances * self.design.scales)

    @property
    def intercept(self) -> Floats:
        """The constant that goes with the features' own weights."""
        return self.constant - self.design.origin @ self.parameters

    def derivatives(self) -> tuple[Floats, Floats]:
        """Return each row's weighted gradient and curvature, (n_rows, n_scores)."""
        gradients, curvatures = self.loss.derivatives(self.scores, self.y)
        weights = self.weights[:, None] / self.spread
        return gradients * weights, np.maximum(curvatures, 1e-9) * weights

    @property
    def term_weights(self) -> Floats:
        return self.parameters[self.design.kinds == TERM]

    def replace_terms(self, terms: list[Part], weights: list[Floats]) -> None:
        """Put other constructed terms after the columns, with weights to start from."""
        columns = [part for part in self.design.parts if part.kinds[0] != TERM]
        is_kept = self.design.kinds != TERM
        variances = np.append(
            self.variances[is_kept], [FIRST_VARIANCES[TERM]] * len(terms)
        )
        self._restart(
            columns + terms, np.vstack([self.parameters[is_kept], *weights]), variances
        )

    def keep_parts(self, indices: list[int]) -> None:
        is_kept = np.isin(self.design.part_of, indices)
        parts = [self.design.parts[index] for index in sorted(indices)]
        self._restart(parts, self.parameters[is_kept], self.variances[is_kept])

    def _restart(
        self, parts: list[Part], parameters: Floats, variances: Floats
    ) -> None:
        self.design = Design(parts, self.design.n_rows)
        self.parameters, self.variances = parameters, variances
        self.parameters[self.design.signs[:, None] * parameters < 0] = 0
        # The rows keep their mean score, which is close to the best constant.
        scores = self.design.scores(parameters)
        self.constant = np.average(self.scores - scores, axis=0, weights=self.weights)
        self.scores = scores + self.constant

    def learn(self, n_rounds: int = 6, tolerance: float = _TOLERANCE) -> None:
        """Fit the parameters and their prior variances in turn."""
        self.step()
        for _ in range(n_rounds):
            self._update_variances(self.step()[1])
        self.solve(tolerance)

    def solve(self, tolerance: float = _TOLERANCE) -> None:
        for _ in range(_MAX_STEPS):
            if self.step()[0] < tolerance:
                return

    def step(self) -> tuple[float, Covariance]:
        """Take one projected Newton step, and return what it gained."""
        design, precisions = self.design, self.precisions[:, None]
        gradients, curvatures = self.derivatives()
        total, signs = curvatures.sum(axis=0), design.signs[:, None]
        # The constant is solved for in closed form, which centres every parameter.
        shift = -gradients.sum(axis=0) / total
        slope = (
            design.sums(gradients + curvatures * shift) + precisions * self.parameters
        )
        is_free = (signs * self.parameters > 0) | (signs * slope <= 0)
        covariance = Covariance(design, curvatures, precisions[:, 0], is_free)
        direction = self._direction(-slope * is_free, curvatures, covariance)

        before = self._objective(self.scores, self.parameters)
        for size in 0.5 ** np.arange(_MAX_HALVINGS):
            parameters = self.parameters + size * direction
            parameters[signs * parameters < 0] = 0
            change = design.scores(parameters - self.parameters)
            offset = size * shift - np.einsum("ik,ik->k", curvatures, change) / total
            change += offset
            change += self.scores
            if (after := self._objective(change, parameters)) <= before:
                self.parameters, self.scores = parameters, change
                self.constant = self.constant + offset
                return before - after, covariance
        return 0.0, covariance

    def _objective(self, scores: Floats, parameters: Floats) -> float:
        penalty = (self.precisions @ parameters**2).sum() / 2
        return float(self.misfit(scores) / self.spread + penalty)

    def misfit(self, scores: Floats) -> float:
        return float(self.weights @ self.loss.pointwise(scores, self.y))

    def _direction(
        self, residual: Floats, curvatures: Floats, covariance: Covariance
    ) -> Floats:
        """Solve Newton's equations roughly, by preconditioned conjugate gradients."""
        design, precisions = self.design, self.precisions[:, None]
        shares = curvatures / curvatures.sum(axis=0)
        solution, search = np.zeros_like(residual), covariance.times(residual)
        size = first_size = np.vdot(residual, search)
        for _ in range(_MAX_CG_STEPS):
            if size <= _CG_TOLERANCE * first_size or size < 1e-16:
                break
            change = design.scores(search)
            change -= np.einsum("ik,ik->k", shares, change)
            change *= curvatures
            product = design.sums(change) + precisions * search
            length = size / np.vdot(search, product)
            solution += length * search
            residual = residual - length * product
            scaled = covariance.times(residual)
            size, last_size = np.vdot(residual, scaled), size
            search = scaled + size / last_size * search
        return solution

    def _update_variances(self, covariance: Covariance) -> None:
        """Move each column's variances towards those of most marginal likelihood."""
        design, kinds = self.design, self.design.kinds
        # MacKay's gamma: the share of a parameter that the data, not the prior, decide.
        measured = 1 - self.precisions[:, None] * covariance.variances
        measured = (measured * (covariance.variances > 0)).sum(axis=1).clip(0)
        self.spread = self.loss.spread(
            self.scores, self.y, self.weights, measured.sum()
        )
        squares = (self.parameters**2).sum(axis=1) / design.scales

        n_kinds = len(self.shared_variances)
        relative = np.bincount(kinds, squares / self.variances, n_kinds)
        self.shared_variances = (
            self.shared_variances * relative + _SHARING * FIRST_VARIANCES
        ) / (np.bincount(kinds, measured, n_kinds) + _SHARING)
        component = design.part_of * n_kinds + kinds
        variances = (
            np.bincount(component, squares)[component]
            + _SHARING * self.shared_variances[kinds]
        ) / (np.bincount(component, measured)[component] + _SHARING)
        # A state is often a handful of rows, which must not loosen their own prior.
        variances = np.where(kinds == STATE, FIRST_VARIANCES[kinds], variances)
        self.variances = np.clip(variances, *_VARIANCE_RANGE)
