"""Reading the weights of rows and of classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from skfeatnn._input.values import Floats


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


def class_factors(
    labels: NDArray[Any], totals: NDArray[np.float64], class_weight: Any
) -> Floats | None:
    """Return a weight for each class that keeps the total weight, if any are asked."""
    if class_weight is None:
        return None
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
