"""Collecting the nodes and constants of an ONNX graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from skfeatnn._input.formatting import unique_names

_OPSETS = {"": 17, "ai.onnx.ml": 2}


class Graph:
    """A tensor is its name. An operand that is no name becomes a constant."""

    def __init__(self, reserved: Sequence[str]) -> None:
        try:
            import onnx
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "to_onnx needs onnx. Install it with `python -m pip install onnx`, or "
                'with `python -m pip install ".[onnx]"` in a clone of skfeatnn.',
                name="onnx",
            ) from error
        self._onnx: Any = onnx
        self._taken = taken = set(reserved)
        self._names = (name for i in count() if (name := f"t{i}") not in taken)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        name = attributes.pop("output", None) or next(self._names)
        inputs = [o if isinstance(o, str) else self._constant(o) for o in operands]
        self._nodes.append(
            self._onnx.helper.make_node(operator, inputs, [name], **attributes)
        )
        return name

    def cast(self, tensor: str, dtype: Any) -> str:
        return self.add("Cast", tensor, to=self._type(dtype))

    def is_gap(self, tensor: str) -> str:
        return self.add("Not", self.add("Equal", tensor, tensor))

    def count_reached(self, tensor: str, edges: Sequence[float]) -> str:
        """Count the rising edges that each number has reached, by binary search.

        NaN reaches none.
        """
        n_steps = len(edges).bit_length()
        padded = np.full(1 << n_steps, np.nan)
        padded[1 : len(edges) + 1] = edges
        count = self.add("Expand", np.int64(0), self.add("Shape", tensor))
        for step in np.int64(1) << np.arange(n_steps)[::-1]:
            tried = self.add("Add", count, step)
            count = self.add(
                "Where",
                self.add("GreaterOrEqual", tensor, self.add("Gather", padded, tried)),
                tried,
                count,
            )
        return count

    def checked(self, tensor: str, is_right: str) -> str:
        """Return a tensor, but make the runtime fail on a row that is not right."""
        return self.add(
            "Add",
            tensor,
            self.add("Gather", [0.0], self.cast(self.add("Not", is_right), np.int64)),
        )

    def input(self, name: str, dtype: Any) -> None:
        self._inputs.append(self._described(name, dtype, ["n", 1]))

    def output(self, name: str, tensor: str, dtype: Any, shape: list[Any]) -> None:
        """Inputs keep their names, so an output that shares one is numbered."""
        name = unique_names([*self._taken, name])[-1]
        self._taken.add(name)
        self.add("Identity", tensor, output=name)
        self._outputs.append(self._described(name, dtype, shape))

    def model(self) -> Any:
        helper = self._onnx.helper
        graph = helper.make_graph(
            self._nodes, "skfeatnn", self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
        return helper.make_model_gen_version(
            graph, opset_imports=opsets, producer_name="skfeatnn"
        )

    def _constant(self, value: Any) -> str:
        name = next(self._names)
        self._constants.append(
            self._onnx.numpy_helper.from_array(np.asarray(value), name)
        )
        return name

    def _type(self, dtype: Any) -> int:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _described(self, name: str, dtype: Any, shape: list[Any]) -> Any:
        return self._onnx.helper.make_tensor_value_info(name, self._type(dtype), shape)


class Columns:
    """A table in a graph: tensors of shape (n, 1), or a matrix of doubles."""

    def __init__(
        self,
        graph: Graph,
        tensors: Sequence[str | None],
        texts: Iterable[str] = (),
        matrix: str | None = None,
    ) -> None:
        self._graph, self._tensors, self._matrix = graph, list(tensors), matrix
        self._texts = frozenset(texts)

    @classmethod
    def of_matrix(cls, graph: Graph, matrix: str, width: int) -> Columns:
        return cls(graph, [None] * width, matrix=matrix)

    @classmethod
    def side_by_side(cls, graph: Graph, tables: Sequence[Columns]) -> Columns:
        if not (texts := [text for table in tables for text in table._texts]):
            matrix = graph.add("Concat", *(table.matrix() for table in tables), axis=1)
            return cls.of_matrix(graph, matrix, sum(map(len, tables)))
        return cls(
            graph, [table[p] for table in tables for p in range(len(table))], texts
        )

    def __len__(self) -> int:
        return len(self._tensors)

    def __getitem__(self, position: int) -> str:
        if (tensor := self._tensors[position]) is None:
            tensor = self._graph.add(
                "Gather", self._matrix, np.array([position], np.int64), axis=1
            )
            self._tensors[position] = tensor
        return tensor

    def is_text(self, position: int) -> bool:
        return self._tensors[position] in self._texts

    def select(self, positions: Iterable[int]) -> Columns:
        tensors = [self[position] for position in positions]
        return Columns(self._graph, tensors, self._texts.intersection(tensors))

    def matrix(self) -> str:
        return self._matrix or self._graph.add("Concat", *self._tensors, axis=1)
