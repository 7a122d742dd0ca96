"""Reading X for the bare network, which takes only finite numbers."""

from __future__ import annotations

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from skfeatnn._input.table import Table

# uint8 stays narrow until a batch needs it.
_DTYPES = [np.float64, np.float32, np.uint8]
_REMEDY = (
    "The bare network takes finite numbers only. Put a ThermometerEncoder before it "
    "in a Pipeline, or use FeatNNClassifier or FeatNNRegressor."
)


def read_numbers(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Return an array or CSR matrix, or refuse X and name the column at fault."""
    if not reset and _needs_no_checks(estimator, X):
        return X
    is_frame = nw.dependencies.is_into_dataframe(X)
    if is_frame:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    if not _is_plainly_numeric(X):
        _refuse_non_numbers(Table(X))
    numbers = check_array(
        X, accept_sparse="csr", dtype=_DTYPES, ensure_all_finite=False, input_name="X"
    )
    if not is_frame:
        validate_data(estimator, numbers, reset=reset, skip_check_array=True)
    stored = numbers.data if sparse.issparse(numbers) else numbers
    with np.errstate(all="ignore"):
        if stored.dtype.kind == "f" and not np.isfinite(stored.sum()):
            _refuse_non_numbers(Table(X))
    return numbers


def _needs_no_checks(estimator: Any, X: Any) -> bool:
    """Pass a few finite rows as fit had them, as checking them would cost the most."""
    return (
        type(X) is np.ndarray
        and X.dtype in _DTYPES
        and X.shape[1:] == (estimator.n_features_in_,)
        and 0 < len(X) < 100
        and not hasattr(estimator, "feature_names_in_")
        and bool(np.isfinite(X).all())
    )


def _is_plainly_numeric(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return all(dtype.kind in "biuf" for dtype in set(X.dtypes))
    if isinstance(X, np.ma.MaskedArray):
        return False
    return (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in "biuf"


def _refuse_non_numbers(table: Table) -> None:
    for position, name in enumerate(table.names):
        try:
            raw = table.column(position)
            content = "categorical" if raw.is_declared else raw.content
        except ValueError as error:
            raise UnreadableColumnError(
                f"{error} Every argument must be neither a string nor nested, but a "
                "number."
            ) from None
        if content not in ("number", "boolean", "empty"):
            raise ValueError(f"Column {name!r} holds {content} values. {_REMEDY}")
        values = raw.to_quantities().astype(float)
        if np.isnan(values).any():
            raise ValueError(f"Column {name!r} has missing values (NaN). {_REMEDY}")
        if np.isinf(values).any():
            raise ValueError(f"Column {name!r} holds infinity. {_REMEDY}")


class UnreadableColumnError(ValueError, TypeError):
    """A nested value. scikit-learn expects a TypeError of a numeric estimator."""
