"""A target that is a number, or several, on a scale that suits training."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from skfeatnn._data.caller import warn
from skfeatnn._data.cuts import quantile_boundaries
from skfeatnn._data.deviance import Deviance
from skfeatnn._data.histogram import histogram_of
from skfeatnn._data.losses import Floats
from skfeatnn._data.raw import RawColumn
from skfeatnn._data.target import Target, check_length, read_target
from skfeatnn._storage.registry import stored

TARGET_TYPES = ("auto", "continuous", "binary", "multiclass")
# Whole numbers are classes if they are this few, or if they number up to this many
# classes from 0 or 1.
_FEW_VALUES, _MAX_NUMBERED = 20, 100
# A value is wild if it lies this many times further from the others than those span,
# and they have this many distinct values.
_WILD_SPANS, _MIN_OTHERS = 10, 5
# In a stream, it lies this many deviations from this many earlier rows.
_WILD_DEVIATIONS, _MIN_EARLIER = 50, 20
_RANGES = {
    "poisson": "at least 0",
    "gamma": "above 0",
    "log_loss": "a share from 0 to 1",
}


@stored
@dataclass(frozen=True, eq=False)
class Scale:
    """The mean and deviation of each output over some rows, for the loss `name`.

    Training measures scores in a unit that makes them about as large, and as noisy, as
    log-odds are. The same priors and learning rates then suit every loss.
    """

    name: Any
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    n_rows: int

    def merged(self, other: Scale) -> Scale:
        n_rows = self.n_rows + other.n_rows
        share, gap = other.n_rows / n_rows, other.mean - self.mean
        variance = (1 - share) * (self.deviation**2 + share * gap**2)
        variance += share * other.deviation**2
        return Scale(self.name, self.mean + share * gap, np.sqrt(variance), n_rows)

    def standardised(self, numbers: Floats) -> Floats:
        return (numbers - self.mean * (self.name == "squared_error")) / self._divisor

    @cached_property
    def loss(self) -> Deviance:
        # A standardised target's variance at its mean, and the link's slope, are both:
        size = (
            (self.mean * (1 - self.mean)).clip(1e-9) if self.name == "log_loss" else 1
        )
        noise = (self.deviation / self._divisor) ** 2 / size
        noise = np.where(self._is_constant, 1e-4, noise)
        unit = min(float(np.sqrt(np.mean(noise / size))) / 2, 1.0)
        return Deviance(self.name, len(self.mean), unit, float(np.mean(noise)))

    @cached_property
    def to_raw(self) -> tuple[Floats, Floats]:
        """The factor and shift from training's scores to the link of the user's y."""
        unit = np.full(len(self.mean), self.loss.unit)
        if self.name == "squared_error":
            return unit * self._divisor, self.mean
        return unit, np.log(self._divisor)

    @property
    def _is_constant(self) -> NDArray[np.bool_]:
        return self.deviation <= 1e-14 * np.abs(self.mean)

    @cached_property
    def _divisor(self) -> Floats:
        if self.name == "log_loss":
            return np.ones(len(self.mean))
        if self.name != "squared_error":
            return np.where(self.mean > 0, self.mean, 1e-9)
        least = np.where(self.mean == 0, 1e-9, 1e-9 * np.abs(self.mean))
        return np.where(self._is_constant, least, self.deviation)


@dataclass(frozen=True, kw_only=True)
class Quantity(Target):
    """`numbers` has shape (n_rows, n_outputs).

    The classes are quantile bins, which stratify folds and measure information.
    """

    numbers: Floats
    scale: Scale
    spread: float = 1.0

    @property
    def loss(self) -> Deviance:
        loss = self.scale.loss
        return replace(loss, dispersion=loss.dispersion * self.spread)

    @property
    def class_names(self) -> list[str]:
        return [f"from {lowest:.4g}" for lowest in self.classes]

    @property
    def observed(self) -> Floats:
        return self.scale.standardised(self.numbers)

    @property
    def to_raw(self) -> tuple[Floats, Floats]:
        return self.scale.to_raw

    @property
    def outcomes(self) -> NDArray[np.intp]:
        codes = np.zeros(self.n_rows, np.intp)
        for own in self.numbers.T:
            ranks = np.unique(own, return_inverse=True)[1]
            codes = np.unique(codes * self.n_rows + ranks, return_inverse=True)[1]
        return codes

    def variables(self) -> NDArray[Any]:
        return self.observed.T

    def tallies(self) -> Floats:
        return np.column_stack([self.weights, self.weights * self.numbers[:, 0]])

    def take(self, rows: Any) -> Self:
        return replace(super().take(rows), numbers=self.numbers[rows])

    def with_evidence(
        self, evidence: Floats, case_weight: float, freedom: float
    ) -> Self:
        # Many copies of one row must not shrink the unit that effects are measured in.
        scale = _scale_of(self.scale.name, self.numbers, evidence)
        found = super().with_evidence(evidence, case_weight, freedom)
        return replace(found, scale=replace(scale, n_rows=self.scale.n_rows))

    def with_spread(self, spread: float) -> Self:
        return replace(self, spread=spread)

    def reweighted(self, by_class: Floats) -> Self:
        """Bins have no weights of their own."""
        return self

    def sample(self, max_rows: int, rng: np.random.Generator) -> NDArray[np.intp]:
        return np.sort(rng.permutation(self.n_rows)[:max_rows])

    def coarsened(self, n_classes: int) -> Self:
        return replace(self, **_strata(self.numbers[:, 0], self.weights, n_classes))

    def like(self, y: Any, weights: Floats) -> Quantity:
        other = read_quantity(y, weights, self.scale.name, self.numbers.shape[1] > 1)
        return replace(_checked(other, self.scale), scale=self.scale)

    def following(self, earlier: Scale) -> Quantity:
        """Return a chunk of a stream, on the scale of all the rows so far."""
        is_known = (earlier.n_rows >= _MIN_EARLIER) & (earlier.deviation > 0)
        reach = np.where(is_known, _WILD_DEVIATIONS * earlier.deviation, np.inf)
        # A far value is trained on as it is, but moves the scale only so far.
        near = _checked(self, earlier).numbers.clip(
            earlier.mean - reach, earlier.mean + reach
        )
        if (is_far := near != self.numbers).any():
            row, output = np.argwhere(is_far)[0]
            _warn_that_it_stands(self.numbers[row, output], row, "the earlier rows")
        scale = earlier.merged(_scale_of(earlier.name, near, self.weights))
        return replace(self, scale=scale)


def _checked(target: Quantity, scale: Scale) -> Quantity:
    if target.numbers.shape[1] != len(scale.mean):
        raise ValueError(
            f"y has {target.numbers.shape[1]} outputs, but training had "
            f"{len(scale.mean)}."
        )
    return target


def read_quantity(
    y: Any, weights: Floats, loss: str, allows_several: bool = False
) -> Quantity:
    """Read numbers in the loss's range, leaving out the rows of weight 0."""
    check_length(y, len(weights))
    cells = np.asarray(y, dtype=object if isinstance(y, list) else None)
    if cells.ndim != 2 or not allows_several:
        cells = column_or_1d(cells, warn=True)[:, None]
    rows = np.flatnonzero(weights)
    numbers = np.column_stack([_as_numbers(output) for output in cells.T])[rows]
    _check_range(numbers, loss)
    for output in numbers.T:
        _warn_of_wild_value(output, rows)
    weights = weights[rows]
    n_strata = int(np.clip(np.sqrt(len(np.unique(numbers))) / 5, 4, 16))
    return Quantity(
        **_strata(numbers[:, 0], weights, n_strata),
        weights=weights,
        evidence=np.ones(len(weights)),
        numbers=numbers,
        scale=_scale_of(loss, numbers, weights),
    )


def read_any_target(y: Any, weights: Floats, target_type: str) -> Target:
    """Read a transformer's target, which is classes or a quantity."""
    if target_type == "continuous" or (target_type == "auto" and _is_continuous(y)):
        target: Target = read_quantity(y, weights, "squared_error")
        if target.n_classes < 2:
            raise ValueError("y is constant, so no column can say anything about it.")
        return target
    target = read_target(y, weights)
    if target_type == "binary" and target.n_classes > 2:
        raise ValueError(f"target_type='binary', but y has {target.n_classes} classes.")
    return target


def _is_continuous(y: Any) -> bool:
    if y is None or str(getattr(y, "dtype", "")).lower().startswith(("categ", "enum")):
        return False
    raw = RawColumn("y", np.asarray(y).ravel())
    if raw.content != "number":
        return False
    values = np.unique(raw.to_quantities())
    if not np.isfinite(values).all() or (values % 1).any():
        return bool((values[np.isfinite(values)] % 1).any())
    is_numbered = 0 <= values[0] <= 1 and values[-1] <= 1.1 * len(values)
    if is_numbered and _FEW_VALUES < len(values) <= _MAX_NUMBERED:
        warn(
            f"y holds {len(values)} whole numbers from {values[0]:g} to {values[-1]:g}"
            ", which are read as classes. If they are amounts, such as marks, pass "
            'target_type="continuous", and otherwise target_type="multiclass".'
        )
        return False
    return len(values) > _FEW_VALUES


def _as_numbers(cells: NDArray[Any]) -> Floats:
    raw = RawColumn("y", cells)
    if raw.content not in ("number", "boolean", "empty"):
        raise ValueError(
            f"y holds {raw.content} values, such as {raw.factorized[1][0]!r}, but a "
            "regression needs numbers. Convert it, or use a classifier."
        )
    return raw.to_quantities().astype(np.float64)


def _check_range(y: Floats, loss: str) -> None:
    if n_missing := int(pd.isna(y).any(axis=1).sum()):
        raise ValueError(
            f"Input y contains NaN or other missing values, in {n_missing} rows. "
            "Drop those rows."
        )
    if np.isinf(y).any():
        raise ValueError("Input y contains infinity. Drop those rows, or cap them.")
    is_outside = (y <= 0 if loss == "gamma" else y < 0) | (y > 1) & (loss == "log_loss")
    if loss in _RANGES and is_outside.any():
        raise ValueError(
            f"loss={loss!r} needs every y to be {_RANGES[loss]}, but "
            f"{y[is_outside][0]:g} is outside that range."
        )


def _warn_of_wild_value(numbers: Floats, rows: NDArray[np.intp]) -> None:
    # Halves, because the difference of two floats can overflow.
    halves = np.unique(numbers) / 2
    if len(halves) <= _MIN_OTHERS + 1:
        return
    span = halves[-2] - halves[1]
    for end, nearest in ((-1, -2), (0, 1)):
        if abs(halves[end] - halves[nearest]) / _WILD_SPANS > span:
            index = int(numbers.argmax() if end else numbers.argmin())
            others = f"the next value, {2 * halves[nearest]:.6g}"
            _warn_that_it_stands(numbers[index], rows[index], others)
            return


def _warn_that_it_stands(value: float, row: int, others: str) -> None:
    warn(
        f"y is {value:.15g} in row {row}, far from {others}. It stands, and can rule "
        "the fit. If it is a code or a typing error, correct it or drop the row."
    )


def _strata(numbers: Floats, weights: Floats, n_strata: int) -> dict[str, Any]:
    """Return the lowest value of each quantile bin, and each row's bin."""
    histogram = histogram_of(numbers, weights)
    lowest = histogram.values[np.append(0, quantile_boundaries(histogram, n_strata))]
    return {"classes": lowest, "y": np.searchsorted(lowest, numbers, "right") - 1}


def _scale_of(loss: str, numbers: Floats, weights: Floats) -> Scale:
    mean = np.average(numbers, axis=0, weights=weights)
    # Dividing first keeps the squares of very large or small numbers finite.
    size = np.abs(numbers - mean).max(axis=0).clip(1e-300)
    variance = np.average(((numbers - mean) / size) ** 2, axis=0, weights=weights)
    return Scale(loss, mean, size * np.sqrt(variance), len(numbers))
