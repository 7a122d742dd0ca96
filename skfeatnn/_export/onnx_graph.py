"""Collecting the nodes and constants of an ONNX graph."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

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
        taken = set(reserved)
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

    def input(self, name: str, dtype: Any) -> None:
        self._inputs.append(self._described(name, dtype, ["n", 1]))

    def output(self, name: str, tensor: str, dtype: Any, shape: list[Any]) -> None:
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
