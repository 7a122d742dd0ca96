"""Reading class labels."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from skfeatnn._input.caller import warn
from skfeatnn._input.levels import canonical, case_twins
from skfeatnn._target.target import Target

MAX_CLASSES = 1000


# A label in one row is suspect beside two classes that weigh this many times as much.
_LARGE_CLASS = 30


def read_target(
    y: Any, weights: NDArray[np.float64], classes: NDArray[Any] | None = None
) -> Target:
    """Encode `y`, leaving out the rows of weight 0 and any class that only they have.

    With `classes` given, `y` may hold any subset of them.
    """
    check_length(y, len(weights))
    y = label_array(y)
    rows = np.flatnonzero(weights)
    if not weights.all():
        y, weights = y[rows], weights[rows]
    codes, distinct = pd.factorize(y)
    distinct = np.asarray(distinct, dtype=y.dtype)
    if y.dtype.kind in "OU":
        distinct = _usual_spellings(distinct, np.bincount(codes), classes)
    is_unchecked = classes is None
    if classes is None:
        classes = np.unique(distinct)
        _check_class_count(classes)
        if twins := case_twins(classes.tolist()):
            is_unchecked = False
            warn(
                f"y has the labels {twins}, which differ only in case and are kept "
                "apart. If they are one class, spell them alike."
            )
    positions = pd.Index(classes).get_indexer(pd.Index(distinct))
    if (positions < 0).any():
        raise ValueError(
            f"y holds {distinct[positions < 0].tolist()}, which is not among the "
            f"classes {classes.tolist()}."
        )
    target = Target.of_classes(classes, positions[codes], weights)
    if is_unchecked and len(classes) > 2:
        _warn_of_lone_label(target, rows)
    return target


def _warn_of_lone_label(target: Target, rows: NDArray[np.intp]) -> None:
    sizes, totals = np.bincount(target.y), target.class_totals
    is_lone = (sizes == 1) & (totals * _LARGE_CLASS <= np.sort(totals)[-2])
    if is_lone.any():
        index = int(np.argmax(is_lone[target.y]))
        warn(
            f"The label {target.classes.tolist()[target.y[index]]!r} is only in row "
            f"{rows[index]} of y, beside much larger classes. It stands as a class of "
            "its own. If it is a typing error, correct it."
        )


def check_length(y: Any, n_rows: int) -> None:
    if y is None:
        raise ValueError("This fit requires y to be passed, but the target y is None.")
    if (
        n_given := len(y if hasattr(y, "__len__") else np.atleast_1d(np.asarray(y)))
    ) != n_rows:
        raise ValueError(
            "X and y have inconsistent numbers of samples: X has "
            f"{n_rows} rows and y has {n_given}."
        )


def _usual_spellings(
    labels: NDArray[Any], counts: NDArray[np.intp], classes: NDArray[Any] | None
) -> NDArray[Any]:
    """Give labels that differ only in spaces or Unicode form their commonest form."""
    usual: dict[Any, Any] = {}
    known = [] if classes is None else classes.tolist()
    for label in known + labels[np.argsort(-counts, kind="stable")].tolist():
        usual.setdefault(canonical(label, False), label)
    spelled = [x if x in known else usual[canonical(x, False)] for x in labels.tolist()]
    return np.array(spelled, dtype=object if labels.dtype == object else None)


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
