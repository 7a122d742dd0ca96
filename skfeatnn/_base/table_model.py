"""Models that take a raw table, and keep a predictor."""

from __future__ import annotations

from typing import Any

from skfeatnn._base.progress import ProgressMixin
from skfeatnn._base.table_estimator import TableEstimator
from skfeatnn._data.losses import Floats
from skfeatnn._data.schema import Schema
from skfeatnn._data.values import Values
from skfeatnn._model.predictor import Predictor


class TableModel(ProgressMixin, TableEstimator):
    """Checks its parameters, calls a trainer, and keeps the predictor it returns."""

    _predictor_: Predictor

    @property
    def _schema_(self) -> Schema:
        return self._predictor_.schema

    def _read(self, X: Any) -> Values:
        table = self._open_fitted(X)
        return self._predictor_.read(table)

    def _scores(self, X: Any) -> Floats:
        values = self._read(X)
        return self._predictor_.scores(values)
