"""What the two composite classifiers share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from skfeatnn._estimators.base import TableEstimator
from skfeatnn._estimators.progress import ProgressMixin
from skfeatnn._vocabulary.columns import bare_column, kind_of
from skfeatnn._vocabulary.labels import Labels, stratified_folds
from skfeatnn._vocabulary.settings import listed_positions
from skfeatnn._vocabulary.table import Table

# With fewer rows, a fold is too small to stop a network on.
_MIN_ROWS_TO_SPLIT = 50


class TableClassifier(ProgressMixin, ClassifierMixin, TableEstimator):
    """A classifier that takes a raw table."""

    categorical_features: Any
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _type_columns(self, table: Table, labels: Labels) -> NDArray[np.bool_]:
        """Judge each column on all rows, and mark those that are unordered."""
        declared = listed_positions(
            table, self.categorical_features, "categorical_features"
        )
        self._columns_ = tuple(
            bare_column(
                raw := table.column(position),
                position,
                kind_of(raw, position in declared),
            )
            for position in range(table.n_columns)
        )
        self.classes_ = labels.classes
        return np.array([column.kind == "unordered" for column in self._columns_])


def deal_folds(
    labels: Labels, n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return each row's fold, or -1 for a row that is never held out."""
    if len(labels.y) < _MIN_ROWS_TO_SPLIT:
        return np.full(len(labels.y), -1)
    return stratified_folds(labels.y, n_folds, rng)
