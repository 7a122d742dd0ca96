"""Models that take a raw table, and keep a predictor."""

from __future__ import annotations

from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base.explaining import explanation_frame
from skfeatnn._base.progress import ProgressMixin
from skfeatnn._base.table_estimator import TableEstimator
from skfeatnn._data.losses import Floats
from skfeatnn._data.schema import Schema
from skfeatnn._data.single_row import read_row
from skfeatnn._data.values import Values
from skfeatnn._export.onnx_model import to_onnx
from skfeatnn._model.predictor import Predictor


class TableModel(ProgressMixin, TableEstimator):
    """Checks its parameters, calls a trainer, and keeps the predictor it returns."""

    _predictor_: Predictor

    @property
    def _schema_(self) -> Schema:
        return self._predictor_.schema

    def to_onnx(self) -> Any:
        """Return the model in ONNX, which needs the `onnx` extra.

        Returns
        -------
        onnx.ModelProto
            It has one input of shape (n, 1) for each column, in order: double for
            numbers and booleans, with NaN as a gap, and string for text, with "" as a
            gap. Its outputs are `label` and `probabilities`, or `prediction`.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months, "home": "own"} for months in range(60)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 40 for r in rows])
        >>> [each.name for each in model.to_onnx().graph.input]
        ['months', 'home']
        """
        check_is_fitted(self)
        return to_onnx(self._predictor_, getattr(self, "classes_", None))

    def _read(self, X: Any) -> Values:
        table = self._open_fitted(X)
        return self._predictor_.read(table)

    def _scores(self, X: Any) -> Floats:
        if (row := self._read_row(X)) is not None:
            return self._predictor_.scores_of_row(row)
        values = self._read(X)
        return self._predictor_.scores(values)

    def _read_row(self, X: Any) -> dict[int, float] | None:
        has_names = hasattr(self, "feature_names_in_") and hasattr(self, "_predictor_")
        return read_row(self._schema_, X) if has_names else None

    def _term_names(self) -> list[str]:
        return self._schema_.names

    def _explain(self, X: Any, score: int, sign: int) -> pd.DataFrame:
        values = self._read(X)
        intercept, parts = self._predictor_.contributions(values, score)
        return explanation_frame(X, self._term_names(), sign * intercept, sign * parts)
