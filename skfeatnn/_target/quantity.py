"""Reading a target that is a number, or several."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from skfeatnn._input.caller import warn
from skfeatnn._input.raw import RawColumn
from skfeatnn._input.values import Floats
from skfeatnn._target.deviance import Deviance, family_of
from skfeatnn._target.labels import check_length, read_target
from skfeatnn._target.scale import Scale, scale_of
from skfeatnn._target.target import Target

TARGET_TYPES = ("auto", "continuous", "binary", "multiclass")
# Whole numbers are classes if they are this few, or if they number up to this many
# classes from 0 or 1.
_FEW_VALUES, _MAX_NUMBERED = 20, 100
# A value is wild if it lies this many times further from the others than those span,
# and they have this many distinct values.
_WILD_SPANS, _MIN_OTHERS = 10, 5
# In a stream, it lies this many deviations from this many earlier rows.
_WILD_DEVIATIONS, _MIN_EARLIER = 50, 20

SQUARED_ERROR = Deviance("squared_error", 1)


def read_quantity(
    y: Any,
    weights: Floats,
    loss: Deviance = SQUARED_ERROR,
    allows_several: bool = False,
) -> Target:
    """Read numbers in the loss's range, leaving out the rows of weight 0."""
    y = y.toarray() if sparse.issparse(y) else y
    check_length(y, len(weights))
    cells = np.asarray(y, dtype=object if isinstance(y, list) else None)
    if cells.ndim != 2 or not allows_several:
        cells = column_or_1d(cells, warn=True)[:, None]
    rows = np.flatnonzero(weights)
    numbers = np.column_stack([_as_numbers(output) for output in cells.T])[rows]
    _check_range(numbers, loss)
    for output in numbers.T:
        _warn_of_wild_value(output, rows)
    return Target.of_numbers(loss, numbers, weights[rows])


def read_like(training: Target, y: Any, weights: Floats) -> Target:
    """Read other rows' targets as those of training were read."""
    if (scale := training.scale) is None:
        target = read_target(y, weights, training.classes)
        return replace(target, class_weight=training.class_weight)
    target = read_quantity(y, weights, scale.raw_loss, len(scale.mean) > 1)
    _check_outputs(target, scale)
    return replace(target, scale=scale)


def following(earlier: Scale, chunk: Target) -> Target:
    """Return a chunk of a stream, on the scale of all the rows so far."""
    _check_outputs(chunk, earlier)
    is_known = (earlier.n_rows >= _MIN_EARLIER) & (earlier.deviation > 0)
    reach = np.where(is_known, _WILD_DEVIATIONS * earlier.deviation, np.inf)
    # A far value is trained on as it is, but moves the scale only so far.
    near = chunk.y.clip(earlier.mean - reach, earlier.mean + reach)
    if (is_far := near != chunk.y).any():
        row, output = np.argwhere(is_far)[0]
        _warn_that_it_stands(chunk.y[row, output], row, "the earlier rows")
    scale = earlier.merged(scale_of(earlier.raw_loss, near, chunk.weights))
    return replace(chunk, scale=scale)


def _check_outputs(target: Target, scale: Scale) -> None:
    if target.y.shape[1] != len(scale.mean):
        raise ValueError(
            f"y has {target.y.shape[1]} outputs, but training had {len(scale.mean)}."
        )


def read_any_target(y: Any, weights: Floats, target_type: str) -> Target:
    """Read a transformer's target, which is classes or a quantity."""
    if target_type == "continuous" or (target_type == "auto" and _is_continuous(y)):
        target = read_quantity(y, weights)
        if not target.strata.any():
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


def _check_range(y: Floats, loss: Deviance) -> None:
    if n_missing := int(pd.isna(y).any(axis=1).sum()):
        raise ValueError(
            f"Input y contains NaN or other missing values, in {n_missing} rows. "
            "Drop those rows."
        )
    if np.isinf(y).any():
        raise ValueError("Input y contains infinity. Drop those rows, or cap them.")
    family = family_of(loss.name, loss.parameter)
    if (is_outside := ~family.contains(y)).any():
        raise ValueError(
            f"loss={loss.name!r} needs every y to be {family.range}, but "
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
