"""A predictor as an ONNX model, of standard operators on doubles."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._export.onnx_features import FeatureNodes, is_text
from skfeatnn._export.onnx_graph import Graph
from skfeatnn._input.formatting import unique_names
from skfeatnn._model.predictor import Predictor


def to_onnx(predictor: Predictor, classes: NDArray[Any] | None) -> Any:
    columns, head = predictor.schema.columns, predictor.head
    outputs = ["prediction"] if classes is None else ["label", "probabilities"]
    names = unique_names([*outputs, *(c.name or f"x{c.position}" for c in columns)])
    graph, inputs = Graph(names.tolist()), names[len(outputs) :].tolist()
    for name, column in zip(inputs, columns, strict=True):
        graph.input(name, object if is_text(column) else float)

    weights = head.first_layer(len(predictor.feature_map))
    nodes = FeatureNodes(graph, predictor.feature_map, inputs)
    parts = nodes.sums(weights)
    # A model that reads no column still gives a row for each row.
    zeros = graph.add(
        "Expand", np.zeros((1, weights.shape[1])), graph.add("Shape", inputs[0])
    )
    sums = graph.add("Sum", *(parts or [zeros]))
    scores, decisions = head.onnx_outputs(graph.add, sums, predictor.loss)
    if predictor.forest is not None:
        scores = graph.add("Add", scores, nodes.of_forest(predictor.forest))
    if predictor.offset is not None:
        scores = graph.add("Add", scores, inputs[predictor.offset.column.position])
    predictions = predictor.loss.onnx_inverse_link(graph.add, scores)
    if predictor.exposure is not None:
        predictions = graph.add("Mul", predictions, inputs[predictor.exposure.position])
    if classes is None:
        graph.output("prediction", predictions, float, ["n", 1])
        return graph.model()
    decisions = decisions or graph.add("ArgMax", predictions, axis=1, keepdims=0)
    labels = _as_labels(classes)
    graph.output("label", graph.add("Gather", labels, decisions), labels.dtype, ["n"])
    graph.output("probabilities", predictions, float, ["n", len(classes)])
    return graph.model()


def _as_labels(classes: NDArray[Any]) -> NDArray[Any]:
    dtypes = {"b": bool, "i": np.int64, "u": np.int64, "f": float}
    if classes.dtype.kind in dtypes:
        return classes.astype(dtypes[classes.dtype.kind])
    return np.array([str(label) for label in classes], dtype=object)
