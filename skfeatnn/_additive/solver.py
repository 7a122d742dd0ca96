"""Fitting an additive model by Newton's method, and its penalties by MacKay's."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from skfeatnn._additive.curvature import Covariance
from skfeatnn._additive.design import Design
from skfeatnn._additive.grouping import Grouping
from skfeatnn._additive.parts import STATE, TERM, Part
from skfeatnn._input.values import Floats
from skfeatnn._target.target import Target

# The next two were set for log loss on the benchmark panel. Each kind's prior variance
# starts here, in the order of the kinds: step, trend, level, state and term.
FIRST_VARIANCES = np.array([0.1, 0.2, 0.3, 0.5, 1.0])
# How many well-measured parameters a shared variance counts for, against a column's
# own.
_SHARING = 6.0
# What a well-measured parameter costs in marginal likelihood, in nats.
_PARAMETER_PRICE = 1.5
# A strong effect has this many times the first variance.
_STRONG = 16.0
# Past these, a variance is as good as zero, or lets separable classes run away.
_VARIANCE_RANGE = 1e-5, 100.0
# Newton's method has converged when a step gains under this many nats.
_TOLERANCE = 0.02
# Each step is solved until its residual is this share of what it was.
_CG_TOLERANCE = 0.01
_MAX_STEPS, _MAX_CG_STEPS, _MAX_HALVINGS = 30, 40, 12


class AdditiveFit:
    """A model's parameters, (n_parameters, n_scores), as they stand in training."""

    def __init__(self, design: Design, target: Target) -> None:
        self.design, self.y, self.loss = design, target.observed, target.loss
        self.weights = target.likelihood_weights()
        self.freedom = target.freedom * target.n_rows
        self.parameters = np.zeros((len(design.kinds), self.loss.n_scores))
        self.with_offset, self.constant = target.with_offset, target.constant()
        self.scores = self.with_offset(np.tile(self.constant, (design.n_rows, 1)))
        # How much noise is left, against what the loss expects.
        self.spread = 1.0
        self.null_curvatures = self.derivatives()[1]
        # The columns that stand out alone share variances, and the others share theirs.
        self.shared_variances = np.tile(FIRST_VARIANCES, (2, 1))
        self.variances = FIRST_VARIANCES[design.kinds]
        self.grouping = None if target.groups is None else Grouping(target.groups)
        self._measure_groups(np.zeros(len(design.kinds)))
        self._standing_out = self._chances_of_standing_out()
        # Very many columns must start small, or together they would fit every row.
        n_others = sum(1 - chance for chance in self._standing_out.values())
        self.shared_variances[1] /= 1 + (4 * n_others / target.evidence.sum()) ** 2
        self.variances = self._usual_variances(self._shares())

    @property
    def precisions(self) -> Floats:
        """Each parameter's penalty. Less evidence has the effect of a larger one."""
        effects = self.design_effects[self.design.part_of]
        return effects / (self.variances * self.design.scales)

    def derivatives(self) -> tuple[Floats, Floats]:
        """Return each row's weighted gradient and curvature, (n_rows, n_scores)."""
        gradients, curvatures = self.loss.derivatives(self.scores, self.y)
        weights = self.weights[:, None] / self.spread
        return gradients * weights, np.maximum(curvatures, 1e-9) * weights

    def derivatives_by_part(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield `derivatives` as each part counts them, under its own design effect."""
        gradients, curvatures = self.derivatives()
        if self.grouping is None:
            yield from [(gradients, curvatures)] * len(self.design.parts)
            return
        shared = self.grouping.shared(gradients, curvatures)
        for part, effect in zip(self.design.parts, self.design_effects, strict=True):
            within = self.grouping.of_part(part).within
            yield (gradients - within * shared) / effect, curvatures / effect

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
        scores = self.with_offset(self.design.scores(parameters))
        self.constant = np.average(self.scores - scores, axis=0, weights=self.weights)
        self.scores = scores + self.constant
        self._set_design_effects()

    def _set_design_effects(self) -> None:
        self.design_effects = np.ones(len(self.design.parts))
        if (grouping := self.grouping) is not None:
            variations = map(grouping.of_part, self.design.parts)
            self.design_effects[:] = [*map(grouping.design_effect, variations)]

    def _measure_groups(self, measured: Floats) -> None:
        if self.grouping is not None:
            n_fitted = self._variations()[0] @ measured / self.loss.n_scores
            self.grouping.measure(*self.derivatives(), n_fitted)
        self._set_design_effects()

    def _variations(self) -> Floats:
        """Return each parameter's `between` and `within`, as (2, n_parameters)."""
        assert self.grouping is not None
        by_part = [*map(self.grouping.of_part, self.design.parts)]
        return np.reshape(by_part, (-1, 2))[self.design.part_of].T

    def _chances_of_standing_out(self) -> dict[Part, float]:
        """Test each column alone, and allow for how many were tested."""
        design, (gradients, curvatures) = self.design, self.derivatives()
        slope, gains = design.sums(gradients), np.full(len(design.parts), -np.inf)
        for precisions in (self.precisions, self.precisions / _STRONG):
            covariance = Covariance(design, curvatures, precisions, np.isfinite(slope))
            each = slope * covariance.times(slope) / 2
            each /= self.design_effects[design.part_of, None]
            each -= _PARAMETER_PRICE * (1 - precisions[:, None] * covariance.variances)
            gains = np.fmax(gains, np.bincount(design.part_of, each.sum(1), len(gains)))
        chances = expit(gains - np.log(max(len(gains), 1)))
        return dict(zip(design.parts, chances, strict=True))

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
        # What a group's rows share says nothing of a part that varies among them.
        pull = np.zeros(slope.shape)
        if self.grouping is not None:
            shared = self.grouping.shared(gradients, curvatures)
            shared -= curvatures * shared.sum(axis=0) / total
            pull = self._variations()[1][:, None] * design.sums(shared)
        slope -= pull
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
            after = self._objective(change, parameters)
            after -= np.vdot(pull, parameters - self.parameters)
            if after <= before:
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

    def _shares(self) -> Floats:
        """Return each parameter's chances of standing out and of not, as (2, n)."""
        chances = np.array([self._standing_out.get(p, 1.0) for p in self.design.parts])
        return np.array([chances, 1 - chances])[:, self.design.part_of]

    def _usual_variances(self, shares: Floats) -> Floats:
        return (shares * self.shared_variances[:, self.design.kinds]).sum(axis=0)

    def _update_variances(self, covariance: Covariance) -> None:
        """Move each column's variances towards those of most marginal likelihood."""
        design, kinds = self.design, self.design.kinds
        # MacKay's gamma: the share of a parameter that the data, not the prior, decide.
        measured = 1 - self.precisions[:, None] * covariance.variances
        measured = (measured * (covariance.variances > 0)).sum(axis=1).clip(0)
        n_spare = max(self.freedom - measured.sum(), 0.1 * self.freedom)
        self.spread = self.loss.spread(self.scores, self.y, self.weights, n_spare)
        self._measure_groups(measured)
        squares = (self.parameters**2).sum(axis=1) / design.scales

        n_kinds = len(FIRST_VARIANCES)
        shares = self._shares()
        for shared, share in zip(self.shared_variances, shares, strict=True):
            shared *= np.bincount(kinds, share * squares / self.variances, n_kinds)
            shared += _SHARING * FIRST_VARIANCES
            shared /= np.bincount(kinds, share * measured, n_kinds) + _SHARING
        component = design.part_of * n_kinds + kinds
        variances = (
            np.bincount(component, squares)[component]
            + _SHARING * self._usual_variances(shares)
        ) / (np.bincount(component, measured)[component] + _SHARING)
        # A state is often a handful of rows, which must not loosen their own prior.
        variances = np.where(kinds == STATE, FIRST_VARIANCES[kinds], variances)
        self.variances = np.clip(variances, *_VARIANCE_RANGE)
