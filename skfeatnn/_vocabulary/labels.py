"""Class labels and row weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

MAX_CLASSES = 1000


class Labels(NamedTuple):
    """The classes, and each row's index into them and weight."""

    classes: NDArray[Any]
    y: NDArray[np.intp]
    weights: NDArray[np.float64]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def class_totals(self) -> NDArray[Any]:
        return np.bincount(self.y, self.weights, self.n_classes)

    def take(self, rows: Any) -> Labels:
        return Labels(self.classes, self.y[rows], self.weights[rows])


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but X has {n_rows} rows."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to learn.")
    return weights


def read_labels(
    y: Any, weights: NDArray[np.float64], classes: NDArray[Any] | None = None
) -> Labels:
    """Encode `y`, leaving out the rows of weight 0 and any class that only they have.

    With `classes` given, `y` may hold any subset of them.
    """
    y = label_array(y)
    if len(y) != len(weights):
        raise ValueError(
            "X and y have inconsistent numbers of samples: X has "
            f"{len(weights)} rows and y has {len(y)}."
        )
    if not weights.all():
        y, weights = y[weights > 0], weights[weights > 0]
    codes, distinct = pd.factorize(y)
    distinct = np.asarray(distinct, dtype=y.dtype)
    if classes is None:
        classes = np.sort(distinct)
        _check_class_count(classes)
    positions = pd.Index(classes).get_indexer(pd.Index(distinct))
    if (positions < 0).any():
        raise ValueError(
            f"y holds {distinct[positions < 0].tolist()}, which is not among the "
            f"classes {classes.tolist()}."
        )
    return Labels(classes, positions[codes], weights)


def label_array(y: Any) -> NDArray[Any]:
    """Return labels as a 1-D array of their own type, refusing gaps and quantities."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.to_numpy(dtype=object)
    # Through objects, nullable types stay what they are and NaN does not become "nan".
    is_nullable = isinstance(
        getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype
    )
    y = np.asarray(y, dtype=object if is_nullable or isinstance(y, list) else None)
    y = column_or_1d(y, warn=True)
    if n_missing := int(pd.isna(y).sum()):
        raise ValueError(
            f"Input y contains NaN or other missing labels, in {n_missing} rows. Drop "
            "those rows, or give them a class."
        )
    if y.dtype == object:
        content = pd.api.types.infer_dtype(y)
        if content in ("mixed", "mixed-integer"):
            raise ValueError("Unknown label type: y mixes types. Convert it to one.")
        if content != "string":
            y = np.array(y.tolist())
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise ValueError("Input y contains infinity, which is no class label.")
    if y.dtype.kind not in "biuUO":
        check_classification_targets(y)
    return y


def _check_class_count(classes: NDArray[Any]) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, among the rows with "
            "weight. At least two are needed."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and the limit is {MAX_CLASSES}. If it is a "
            "continuous quantity or an identifier, group it into classes first."
        )


def apply_class_weight(labels: Labels, class_weight: Any) -> Labels:
    factors = class_factors(labels.classes, labels.class_totals, class_weight)
    return labels._replace(weights=labels.weights * factors[labels.y])


def class_factors(
    labels: NDArray[Any], totals: NDArray[np.float64], class_weight: Any
) -> NDArray[np.float64]:
    """Return a weight for each class that keeps the total, as weights are counts."""
    if class_weight is None:
        return np.ones(len(labels))
    if isinstance(class_weight, str) and class_weight == "balanced":
        factors = 1 / np.where(totals > 0, totals, 1)
    elif isinstance(class_weight, Mapping):
        classes = labels.tolist()
        unknown = [label for label in class_weight if label not in classes]
        # A fold may lack a rare class, but then every class it has is named.
        if unknown and any(label not in class_weight for label in classes):
            raise ValueError(
                f"`class_weight` names {unknown}, but the classes are {classes}."
            )
        factors = np.array([class_weight.get(c, 1) for c in classes], dtype=float)
        if not (np.isfinite(factors) & (factors > 0)).all():
            raise ValueError(
                "`class_weight` needs finite weights above 0. To leave a class out, "
                "drop its rows."
            )
    else:
        raise ValueError(
            f"`class_weight` must be None, 'balanced' or a dict, not {class_weight!r}."
        )
    return factors * totals.sum() / (factors @ totals)


def stratified_folds(
    y: NDArray[np.intp], n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Deal the rows into folds. A class's only row is in none, and gets -1."""
    folds = _places_by_class(y, rng) % n_folds
    folds[np.bincount(y)[y] == 1] = -1
    return folds


def held_out_rows(
    y: NDArray[np.intp], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark a stratified share of the rows, leaving each class at least one."""
    places = _places_by_class(y, rng)
    is_held = np.floor((places + 1) * share) > np.floor(places * share)
    return is_held & (places != np.cumsum(np.bincount(y))[y] - 1)


def capped_sample(
    y: NDArray[np.intp], max_rows: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw at most `max_rows` rows, thinning only the largest classes."""
    counts = np.bincount(y)
    rising = np.sort(counts)
    room = (max_rows - np.cumsum(rising) + rising) // np.arange(len(counts), 0, -1)
    places = _places_by_class(y, rng) - (np.cumsum(counts) - counts)[y]
    return np.flatnonzero(places < room.max())


def _places_by_class(y: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Return each row's place when the rows are shuffled, then grouped by class."""
    shuffled = rng.permutation(len(y))
    places = np.empty(len(y), dtype=np.intp)
    places[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y))
    return places
