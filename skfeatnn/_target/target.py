"""What is predicted, what each row weighs, and which rows belong together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Floats
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.losses import LogLoss, Loss, balancing_shift
from skfeatnn._target.scale import Scale, scale_of


@dataclass(frozen=True)
class Target:
    """Classes or numbers, with a value of each array for every row.

    `y` holds indices into `classes`, or else numbers of shape (n_rows, n_outputs) with
    a `scale`. `strata` are the classes, or quantile bins of the numbers. An `offset` is
    added to a model's scores. Rows with the same number in `groups` share a fold.

    `weights` are what rows weigh in the loss, before any `class_weight`, and `evidence`
    is how many independent cases each is worth. One case weighs `case_weight`, and a
    row's residual has `freedom` degrees of freedom on average. The textbooks' measures
    count a row for each `row_weight`. `find_cases` works out those four. The noise in
    numbers is `spread` times what their scale expects.

    If `y` and `weights` were made from totals, `amounts` holds what each unit of a
    row's weight stands for: its count, total, exposure, and prediction at a rate of 1.
    """

    y: NDArray[Any]
    weights: Floats
    evidence: Floats
    strata: NDArray[np.intp]
    classes: NDArray[Any]
    scale: Scale | None = None
    offset: Floats | None = None
    groups: NDArray[np.intp] | None = None
    class_weight: Floats | None = None
    case_weight: float = 1.0
    freedom: float = 1.0
    row_weight: float = 1.0
    spread: float = 1.0
    amounts: Floats | None = None

    @classmethod
    def of_classes(
        cls, classes: NDArray[Any], y: NDArray[np.intp], weights: Floats
    ) -> Target:
        return cls(y, weights, np.ones(len(y)), y, classes)

    @classmethod
    def of_numbers(cls, loss: Deviance, y: Floats, weights: Floats) -> Target:
        n_strata = int(np.clip(np.sqrt(len(np.unique(y))) / 5, 4, 16))
        strata, _ = _quantile_bins(y[:, 0], weights, n_strata)
        scale = scale_of(loss, y, weights)
        return cls(y, weights, np.ones(len(y)), strata, np.empty(0), scale)

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def has_classes(self) -> bool:
        return self.scale is None

    @property
    def is_quantile(self) -> bool:
        return self.scale is not None and self.scale.name == "quantile"

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def class_totals(self) -> NDArray[Any]:
        if not self.has_classes:
            return np.empty(0)
        return np.bincount(self.y, self.weights, self.n_classes)

    @property
    def loss(self) -> Loss:
        if self.scale is None:
            return LogLoss(self.n_classes)
        loss = self.scale.loss
        return replace(loss, dispersion=loss.dispersion * self.spread)

    @property
    def observed(self) -> NDArray[Any]:
        """What the loss compares scores with."""
        return self.y if self.scale is None else self.scale.standardised(self.y)

    @property
    def to_raw(self) -> tuple[Any, Any]:
        """The factor and shift from training's scores to those that users see."""
        return (1.0, 0.0) if self.scale is None else self.scale.to_raw

    @property
    def raw_loss(self) -> Loss:
        """The loss of the scores that users see."""
        return self.loss if self.scale is None else self.scale.raw_loss

    @property
    def counts(self) -> Floats:
        """The weights that the user gave."""
        return (
            self.weights if self.amounts is None else self.weights * self.amounts[:, 0]
        )

    @property
    def exposures(self) -> Floats:
        return (
            self.weights if self.amounts is None else self.weights * self.amounts[:, 2]
        )

    @property
    def total_weights(self) -> Floats:
        """The weights under which rates add up to totals. A quantile counts rows."""
        if self.is_quantile:
            return self.counts
        return (
            self.weights if self.amounts is None else self.weights * self.amounts[:, 3]
        )

    def with_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else scores + self.offset

    def constant(self) -> Floats:
        """Return the best scores of a model with no columns, without the offset."""
        if self.offset is None:
            return self.loss.best_constant(self.observed, self.weights)
        mean = np.average(self.offset, axis=0, weights=self.weights)
        return (
            balancing_shift(self.loss, self.offset - mean, self.observed, self.weights)
            - mean
        )

    def null_scores(self) -> Floats:
        """Return each row's scores under a model with no columns."""
        return self.with_offset(np.tile(self.constant(), (self.n_rows, 1)))

    def variables(self) -> NDArray[Any]:
        """Return the target as a few numbers a row, of shape (n, n_rows)."""
        if self.offset is not None or self.is_quantile:
            return (self.excess() / self.weights[:, None]).T
        if not self.has_classes:
            return self.observed.T
        commonest = np.argsort(-np.bincount(self.y), kind="stable")
        return self.y == commonest[: 1 if self.n_classes == 2 else 10, None]

    def tallies(self) -> Floats:
        """Return what reports sum: each class's weight, or count, total, exposure."""
        if not self.has_classes:
            total = self.weights * (
                self.y[:, 0] if self.amounts is None else self.amounts[:, 1]
            )
            return np.column_stack([self.counts, total, self.exposures])
        return (self.y[:, None] == np.arange(self.n_classes)) * self.weights[:, None]

    def excess(self) -> Floats:
        """Return each row's weighted target, less what no column would predict."""
        gradients, _ = self.loss.derivatives(self.null_scores(), self.observed)
        return -self.weights[:, None] * gradients

    def take(self, rows: Any) -> Target:
        names = "y", "weights", "evidence", "strata", "offset", "groups", "amounts"
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{n: a[rows] for n, a in arrays.items() if a is not None})

    def followed_by(self, other: Target) -> Target:
        """Return these rows and then others, read alike but with no groups."""
        # Their weights may be on another scale.
        weights = other.weights * (self.weights.mean() / other.weights.mean())
        groups = self.groups
        if groups is not None:
            groups = np.append(groups, groups.max() + 1 + np.arange(other.n_rows))
        names = [n for n in ("y", "offset", "amounts") if getattr(self, n) is not None]
        joined: dict[str, Any] = {
            n: np.concatenate([getattr(self, n), getattr(other, n)]) for n in names
        }
        return replace(
            self,
            **joined,
            weights=np.append(self.weights, weights),
            evidence=np.append(self.evidence, other.evidence),
            strata=np.append(self.strata, other.strata),
            groups=groups,
        )

    def as_classes(self, n_bins: int) -> Target:
        """Return classes as they are, or numbers as classes that are quantile bins."""
        if self.has_classes:
            return self
        bins, lowest = _quantile_bins(self.y[:, 0], self.weights, n_bins)
        names = np.array([f"from {number:.4g}" for number in lowest])
        return replace(self, y=bins, strata=bins, classes=names, scale=None)

    def as_evidence(self) -> Target:
        """Return the target that tests of chance and description lengths count."""
        return replace(self, weights=self.evidence, case_weight=1.0)

    def likelihood_weights(self) -> Floats:
        """Return the weights in cases, as a loss is when set against a penalty."""
        return self.weights / self.case_weight

    def reweighted(self, by_class: Floats | None = None) -> Target:
        """Weigh the classes, by default by `class_weight`. That adds no evidence."""
        if by_class is None and self.class_weight is not None:
            return replace(self, class_weight=None).reweighted(self.class_weight)
        if by_class is None or not self.has_classes:
            return self
        totals = self.class_totals * by_class
        mean_factor = totals @ by_class / (totals.sum() or 1) or 1
        return replace(
            self,
            weights=self.weights * by_class[self.y],
            case_weight=self.case_weight * mean_factor,
        )


def _quantile_bins(
    numbers: Floats, weights: Floats, n_bins: int
) -> tuple[NDArray[np.intp], Floats]:
    """Return each row's bin, and the lowest value in each bin."""
    distinct, ranks = np.unique(numbers, return_inverse=True)
    totals = np.bincount(ranks, weights).astype(float)
    starts = np.append(0, quantile_boundaries(totals, n_bins))
    return np.searchsorted(starts, ranks, "right") - 1, distinct[starts]
