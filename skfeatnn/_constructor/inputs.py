"""The constructor's input, which it passes on unless its features say it all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._export.onnx_features import FeatureNodes
from skfeatnn._export.onnx_graph import Graph
from skfeatnn._features.thermometer import code_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats, SparseColumn, Values
from skfeatnn._model.conditions import Condition, Junction, condition_on, is_missing
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._storage.registry import stored

_LARGEST = float(np.finfo(np.float32).max)


@stored
@dataclass(frozen=True, repr=False)
class Input:
    """A column as a number. A gap is the median, and infinity the nearer of `ends`."""

    column: Column
    ends: tuple[float, float]

    @property
    def columns(self) -> frozenset[int]:
        return frozenset([self.column.position])

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return ()

    def of(self, numbers: Any) -> Floats:
        low, high = self.ends
        numbers = np.nan_to_num(
            numbers, nan=self.column.median, neginf=low, posinf=high
        )
        return numbers.clip(-_LARGEST, _LARGEST)

    def to_text(self, names: Sequence[str] | None = None) -> str:
        return self.column.name if names is None else names[self.column.position]

    def __repr__(self) -> str:
        return self.to_text()


def inputs_of(table: BinnedTable) -> list[Input | Condition]:
    """Return each number as it is, and a bit for each level and for gaps."""
    found: list[Input | Condition] = []
    for binned in table.columns.values():
        column, seen = binned.column, binned.histogram.values
        if column.kind in ("unordered", "empty"):
            found += code_of(column, binned.histogram, binned.cuts).flags
            continue
        if binned.is_bit:
            found.append(condition_on(column, "true"))
        elif len(seen):
            found.append(Input(column, (float(seen[0]), float(seen[-1]))))
        found += [is_missing(column)] * column.has_gaps
    return found


def output_matrix(
    outputs: Sequence[Any], formulas: FeatureMap, values: Values
) -> NDArray[np.float32]:
    """Return the outputs on each row. `formulas` maps those that are no `Input`."""
    if len(formulas) == len(outputs):
        return formulas.matrix(values)
    matrix = np.empty((values.n_rows, len(outputs)), np.float32, order="F")
    is_input = np.array([isinstance(output, Input) for output in outputs])
    matrix[:, ~is_input] = formulas.matrix(values)
    for index in np.flatnonzero(is_input).tolist():
        matrix[:, index] = outputs[index].of(values[outputs[index].column.position])
    return matrix


def sparse_output(outputs: Sequence[Any], values: Values) -> sparse.csr_array:
    """Like `output_matrix`, in time and memory that follow the entries."""
    rows, entries = [], []
    for output in outputs:
        stored_rows, numbers = np.arange(values.n_rows), None
        if not isinstance(output, Junction):
            read = output.of if isinstance(output, Input) else output.passes
            column = values.columns[output.column.position]
            if isinstance(column, SparseColumn) and not read(np.float64(column.fill)):
                stored_rows, numbers = column.rows, read(column.entries.astype(float))
            else:
                numbers = read(values[output.column.position])
        if numbers is None:
            (numbers,) = FeatureMap((output,)).holds(values)
        rows.append(stored_rows[numbers != 0])
        entries.append(numbers[numbers != 0].astype(np.float32))
    starts = np.cumsum([0, *map(len, rows)])
    parts = np.concatenate(entries), np.concatenate(rows), starts
    return sparse.csr_array(sparse.csc_array(parts, (values.n_rows, len(outputs))))


def onnx_blocks(
    graph: Graph, nodes: FeatureNodes, outputs: Sequence[Any]
) -> Iterator[tuple[list[int], str]]:
    """Like `output_matrix`, in a graph. `nodes` has the outputs that are no `Input`."""
    of_formulas = [
        i for i, output in enumerate(outputs) if not isinstance(output, Input)
    ]
    for indices, block in nodes.blocks():
        yield [of_formulas[index] for index in indices], block
    for index, output in enumerate(outputs):
        if isinstance(output, Input):
            numbers = nodes.quantities(output.column)
            for infinity, end in zip((-np.inf, np.inf), output.ends, strict=True):
                numbers = graph.add(
                    "Where", graph.add("Equal", numbers, infinity), float(end), numbers
                )
            numbers = graph.add(
                "Where", graph.is_gap(numbers), float(output.column.median), numbers
            )
            yield [index], graph.add("Clip", numbers, -_LARGEST, _LARGEST)
