"""The base of the table models, whose settings mean the same on each."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import estimator_html_repr

from skfeatnn._base.table_estimator import TableEstimator
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._export.onnx_model import predictor_outputs, to_onnx
from skfeatnn._features.monotone import warn_of_erased
from skfeatnn._input.offsets import offset_column
from skfeatnn._input.schema import Schema
from skfeatnn._input.single_row import read_row
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.offset import Offset
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.constraints import Constraints, TableSettings, read_training
from skfeatnn._tables.display import html_table
from skfeatnn._tables.explaining import explanation_frame
from skfeatnn._tables.reports.baseline import Baseline
from skfeatnn._target.groups import read_groups
from skfeatnn._target.links import LOG
from skfeatnn._target.offsets import Offsets, in_training_units, read_offsets
from skfeatnn._target.quantity import read_like
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet
from skfeatnn._target.weights import read_weights


class TableModel(TableSettings, CallbackSupportMixin, TableEstimator):
    """Reads the shared settings, calls a trainer, and keeps its predictor."""

    if TYPE_CHECKING:

        def _read_target(self, y: Any, weights: Floats) -> Target: ...

        def _read_later_target(self, y: Any, weights: Floats) -> Target: ...

    monotonic_cst_: dict[str, int]
    _predictor_: Predictor
    # A model from before 0.3.0 has no baseline. The changes are those since the fit.
    _baseline_: Baseline | None
    _changes_: tuple[str, ...]

    @property
    def _schema_(self) -> Schema:
        return self._predictor_.schema

    def to_onnx(self) -> Any:
        """Return the model in ONNX, which needs the `onnx` extra.

        Returns
        -------
        onnx.ModelProto
            As from :func:`skfeatnn.to_onnx`.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> rows = [{"months": months, "home": "own"} for months in range(60)]
        >>> model = ScorecardClassifier().fit(rows, [r["months"] >= 40 for r in rows])
        >>> [each.name for each in model.to_onnx().graph.input]
        ['months', 'home']
        """
        return to_onnx(self)

    def _onnx_outputs(self, graph: Graph, columns: Columns) -> None:
        predictor_outputs(
            graph, columns, self._predictor_, getattr(self, "classes_", None)
        )

    def _read(self, X: Any) -> Values:
        table = self._open_fitted(X)
        return self._predictor_.read(table)

    def _scores(self, X: Any) -> Floats:
        if (row := self._read_row(X)) is not None:
            return self._predictor_.scores_of_row(row)
        values = self._read(X)
        return self._predictor_.scores(values, getattr(self, "n_jobs", 1))

    def _read_row(self, X: Any) -> dict[int, float] | None:
        has_names = hasattr(self, "feature_names_in_") and hasattr(self, "_predictor_")
        row = read_row(self._schema_, X) if has_names else None
        return row if row is not None and self._predictor_.accepts(row) else None

    def _shown_table(self) -> pd.DataFrame | None:
        """Return what a notebook shows in place of scikit-learn's diagram, if any."""
        return None

    def _repr_html_(self) -> str:
        table = self._shown_table() if hasattr(self, "_predictor_") else None
        return estimator_html_repr(self) if table is None else html_table(table)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _term_names(self) -> list[str]:
        return self._schema_.names

    def _explain(self, X: Any, score: int, sign: int) -> pd.DataFrame:
        values = self._read(X)
        intercept, parts = self._predictor_.contributions(values, score)
        if (exposure := self._predictor_.exposure) is not None:
            sizes = values[exposure.position]
            is_log = self._predictor_.loss.link is LOG
            with np.errstate(divide="ignore"):
                parts[:, exposure.position] = (
                    np.log(sizes)
                    if is_log
                    else (sizes - 1) * (intercept + parts.sum(axis=1))
                )
        return explanation_frame(X, self._term_names(), sign * intercept, sign * parts)

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, **options: Any
    ) -> tuple[BinnedTable, Constraints]:
        table, weights = self._open_weighted(X, sample_weight)
        target = self._read_target(y, weights)
        offsets = Offsets(
            *(
                offset_column(table, getattr(self, name, None), name)
                for name in Offsets._fields
            )
        )
        if offsets.columns:
            if len({*offsets.columns}) < len(offsets.columns):
                raise ValueError("`offset` and `exposure` must be different columns.")
            table = Table(X)
            target, weights = offsets.applied(
                target, read_offsets(table, offsets), weights
            )
            table = table.with_weight(weights)
        groups = read_groups(groups, weights > 0)
        return read_training(self, table, target, groups, offsets, **options)

    def _finish(
        self,
        data: TrainingSet,
        constraints: Constraints,
        scores: Floats,
        X: Any,
        sample_weight: Any,
    ) -> None:
        """Add the offsets, and keep what reports compare with.

        `scores` are the training cases' raw scores, without the offset.
        """
        schema, values, target = data.schema, data.values, data.target
        signs, (offset, exposure) = constraints.signs, constraints.offsets
        self.monotonic_cst_ = {schema.names[p]: sign for p, sign in signs.items()}
        if signs:
            ordinary = {
                schema.names[p]: (sign, schema.columns[p].ordinary(values[p]))
                for p, sign in signs.items()
                if p in values.columns
            }
            warn_of_erased(ordinary, target, scores)
        predictor, weights = replace(self._predictor_, exposure=exposure), target.counts
        if offset is not None:
            table = Table(X)
            weights = read_weights(sample_weight, table.n_rows)
            values = schema.read(
                table, [*predictor.feature_positions, offset.position], is_new=False
            )
            values, weights = values.with_weight(weights), weights[weights > 0]
            predictor = replace(
                predictor, offset=Offset.of(offset, values[offset.position], weights)
            )
            scores = predictor.scores(values)
        self._keep(predictor)
        self._baseline_, self._changes_ = Baseline.of(scores, weights, target), ()

    def _keep(self, predictor: Predictor) -> None:
        self._predictor_ = predictor

    def _read_labelled(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[TrainingSet, NDArray[np.intp]]:
        """Read other labelled rows. Return those with weight, and their places."""
        table, predictor = self._open_fitted(X), self._predictor_
        values = self._schema_.read(table, predictor.positions)
        weights = read_weights(sample_weight, table.n_rows)
        target = self._read_later_target(y, weights)
        given = values.select(column.position for column in predictor.offsets.columns)
        target, weights = predictor.offsets.applied(target, given, weights)
        data = TrainingSet(self._schema_, values.with_weight(weights), target)
        return data, np.flatnonzero(weights)

    def _read_validation(
        self, X: Any, y: Any, sample_weight: Any, data: TrainingSet, offsets: Offsets
    ) -> TrainingSet:
        """Read rows to stop on, as `data` was read."""
        table = self._open_like(data.schema, X)
        values = data.schema.read(table, data.values.columns)
        weights = read_weights(sample_weight, table.n_rows)
        target = read_like(data.target, y, weights)
        target, weights = offsets.applied(target, read_offsets(table, offsets), weights)
        target = in_training_units(replace(target, scale=data.target.scale))
        return TrainingSet(data.schema, values.with_weight(weights), target)
