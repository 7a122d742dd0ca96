"""Estimators that take a raw table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skfeatnn._base.checks import check_argument
from skfeatnn._base.estimator import Estimator
from skfeatnn._export.onnx_features import FeatureNodes
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._export.onnx_model import feature_columns
from skfeatnn._input.formatting import unique_names
from skfeatnn._input.schema import Schema
from skfeatnn._input.table import Table
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._target.quantity import TARGET_TYPES, read_any_target
from skfeatnn._target.target import Target
from skfeatnn._target.weights import read_weights

MAX_OUTPUT_CELLS = 2**31


class TableEstimator(Estimator):
    """Opens tables as scikit-learn expects. A fitted subclass has a `_schema_`."""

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
        if table.is_records and table.has_names:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        weights = read_weights(sample_weight, table.n_rows)
        table = table.with_weight(weights)
        return table, weights

    def _open_labelled(
        self, X: Any, y: Any, sample_weight: Any, target_type: str
    ) -> tuple[Table, Target]:
        check_argument(target_type, "target_type", TARGET_TYPES)
        table, weights = self._open_weighted(X, sample_weight)
        return table, read_any_target(y, weights, target_type)

    def _open_fitted(self, X: Any) -> Table:
        """Open rows to transform or predict, whose columns must be as in fit."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._open_like(self._schema_, X)

    def _open_like(self, schema: Schema, X: Any) -> Table:
        table = Table(X, schema.names, schema.unread_names)
        if not table.is_records:
            validate_data(self, table.native, skip_check_array=True, reset=False)
        return table

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_schema_")


class FeatureTransformer(TransformerMixin, TableEstimator):
    """A transformer whose outputs are the features of a feature map."""

    _schema_: Schema
    _feature_map_: FeatureMap

    # What a user can do about an output that is too large.
    _REMEDY = ""

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Evaluate the outputs on each row.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of float32 of shape (n_samples, n_features_out)
            1 where a condition holds and 0 elsewhere, or a ramp's height.
        """
        table = self._open_fitted(X)
        return self._evaluate(table, self._feature_map_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name each output by what it tests.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names for the columns, if `fit` saw none.

        Returns
        -------
        ndarray of str
            Unique names, such as ``duration >= 20``.
        """
        check_is_fitted(self)
        names = list(OneToOneFeatureMixin.get_feature_names_out(self, input_features))
        return unique_names(f.to_text(names) for f in self._outputs())

    def _outputs(self) -> Sequence[Any]:
        return self._feature_map_.features

    def _onnx_transform(self, graph: Graph, columns: Columns) -> Columns:
        return feature_columns(
            graph, FeatureNodes(graph, self._feature_map_, columns).blocks()
        )

    def _evaluate(self, table: Table, feature_map: FeatureMap) -> NDArray[np.float32]:
        self._check_size(table, len(feature_map))
        return feature_map.matrix(self._schema_.read(table, feature_map.positions))

    def _check_size(self, table: Table, n_outputs: int) -> None:
        if table.n_rows * n_outputs > MAX_OUTPUT_CELLS:
            raise ValueError(
                f"The output would have {table.n_rows:,} rows of {n_outputs:,} "
                f"columns, and the limit is {MAX_OUTPUT_CELLS:,} cells (8 GiB). "
                f"Transform fewer rows at a time, or {self._REMEDY}."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
