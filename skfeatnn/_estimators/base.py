"""What the estimators share: all-or-nothing fits, and reading tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skfeatnn._vocabulary.columns import Column
from skfeatnn._vocabulary.labels import Labels, read_labels, read_weights
from skfeatnn._vocabulary.table import Table

Method = TypeVar("Method", bound=Callable[..., Any])

MAX_OUTPUT_CELLS = 2**31


def all_or_nothing(fit: Method) -> Method:
    """Start a fit unfitted, and leave it so if it fails.

    Where training goes on from an earlier fit, a failure brings that fit back.
    """

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        continues = fit.__name__ == "partial_fit" or getattr(self, "warm_start", False)
        if not continues:
            _forget(self)
        before = _fitted_state(self)
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            _forget(self)
            vars(self).update(before)
            raise

    return cast(Method, guarded)


def _fitted_state(estimator: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name[-1] == "_"}


def _forget(estimator: Any) -> None:
    for name in _fitted_state(estimator):
        delattr(estimator, name)


class TableEstimator(BaseEstimator):
    """An estimator that takes a raw table."""

    n_features_in_: int
    _columns_: Sequence[Column]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def _open_weighted(
        self, X: Any, sample_weight: Any
    ) -> tuple[Table, NDArray[np.float64]]:
        """Return the rows that have weight, and the weight of every row of X."""
        table = Table(X)
        validate_data(self, table.native, skip_check_array=True)
        weights = read_weights(sample_weight, table.n_rows)
        if not weights.all():
            table = table.take_rows(np.flatnonzero(weights))
        return table, weights

    def _open_labelled(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Table, Labels]:
        if y is None:
            raise ValueError(
                f"This {type(self).__name__} requires y to be passed, but the target "
                "y is None."
            )
        table, weights = self._open_weighted(X, sample_weight)
        return table, read_labels(y, weights)

    def _open_fitted(self, X: Any) -> Table:
        """Open rows to transform or predict, whose columns must be as in fit."""
        check_is_fitted(self)
        table = Table(X, [column.name for column in self._columns_])
        validate_data(self, table.native, skip_check_array=True, reset=False)
        self._check_types(table)
        return table

    def _check_types(self, table: Table) -> None:
        for column in self._columns_:
            # Opening each of a sparse table's columns would make it dense.
            if not table.is_sparse or column.content not in ("number", "empty"):
                column.check(table.column(column.position))

    def _input_names(self, input_features: Any = None) -> list[str]:
        check_is_fitted(self)
        return list(OneToOneFeatureMixin.get_feature_names_out(self, input_features))


def allocate_output(n_rows: int, n_columns: int, remedy: str) -> NDArray[np.float32]:
    """Return an empty result, laid out to be filled a column at a time."""
    if n_rows * n_columns > MAX_OUTPUT_CELLS:
        raise ValueError(
            f"The output would have {n_rows:,} rows of {n_columns:,} columns, and the "
            f"limit is {MAX_OUTPUT_CELLS:,} cells (8 GiB). Transform fewer rows at a "
            f"time, or {remedy}."
        )
    return np.empty((n_rows, n_columns), dtype=np.float32, order="F")
