"""A predictor as an ONNX model, of standard operators on doubles."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._export.onnx_features import FeatureNodes, is_text
from skfeatnn._export.onnx_graph import Graph
from skfeatnn._input.formatting import unique_names
from skfeatnn._model.network import Network, NetworkHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.rules import RuleHead


def to_onnx(predictor: Predictor, classes: NDArray[Any] | None) -> Any:
    columns, head = predictor.schema.columns, predictor.head
    outputs = ["prediction"] if classes is None else ["label", "probabilities"]
    names = unique_names([*outputs, *(c.name or f"x{c.position}" for c in columns)])
    graph, inputs = Graph(names.tolist()), names[len(outputs) :].tolist()
    for name, column in zip(inputs, columns, strict=True):
        graph.input(name, object if is_text(column) else float)

    weights = head.first_layer(len(predictor.feature_map))
    parts = FeatureNodes(graph, predictor.feature_map, inputs).sums(weights)
    # A model that reads no column still gives a row for each row.
    zeros = graph.add(
        "Expand", np.zeros((1, weights.shape[1])), graph.add("Shape", inputs[0])
    )
    sums, decisions = _total(graph, parts or [zeros]), None
    if isinstance(head, RuleHead):
        holds = graph.add("Add", sums, np.eye(len(head.shares))[-1])
        rule = graph.add("ArgMax", holds, axis=1, keepdims=0)
        predictions = graph.add("Gather", head.shares, rule)
        decisions = graph.add("Gather", head.decisions.astype(np.int64), rule)
    elif isinstance(head, NetworkHead):
        predictions = _of_networks(graph, head, sums, predictor)
    else:
        predictions = predictor.loss.onnx_inverse_link(
            graph.add, graph.add("Add", sums, head.intercept)
        )

    if classes is None:
        graph.output("prediction", predictions, float, ["n", 1])
        return graph.model()
    decisions = decisions or graph.add("ArgMax", predictions, axis=1, keepdims=0)
    labels = _as_labels(classes)
    graph.output("label", graph.add("Gather", labels, decisions), labels.dtype, ["n"])
    graph.output("probabilities", predictions, float, ["n", len(classes)])
    return graph.model()


def _of_networks(
    graph: Graph, head: NetworkHead, sums: str, predictor: Predictor
) -> str:
    widths = [len(network.intercepts[0]) for network in head.networks]
    ends = np.cumsum([0, *widths, len(head.intercept)], dtype=np.int64)
    *firsts, linear = (
        graph.add("Slice", sums, ends[[i]], ends[[i + 1]], np.ones(1, np.int64))
        for i in range(len(ends) - 1)
    )
    each = [_scores(graph, *own) for own in zip(head.networks, firsts, strict=True)]
    if not head.averages_scores:
        each = [predictor.loss.onnx_inverse_link(graph.add, scores) for scores in each]
    mean = graph.add("Div", _total(graph, each), float(len(each)))
    if not head.averages_scores:
        return mean
    return predictor.loss.onnx_inverse_link(
        graph.add, _total(graph, [mean, linear, head.intercept])
    )


def _scores(graph: Graph, network: Network, first_sums: str) -> str:
    assert network.activation == "relu"
    sums = graph.add("Add", first_sums, network.intercepts[0])
    for coef, intercept in zip(network.coefs[1:], network.intercepts[1:], strict=True):
        sums = graph.add("Gemm", graph.add("Max", sums, 0.0), coef, intercept)
    return sums


def _total(graph: Graph, parts: list[Any]) -> str:
    return reduce(lambda one, other: graph.add("Add", one, other), parts)


def _as_labels(classes: NDArray[Any]) -> NDArray[Any]:
    dtypes = {"b": bool, "i": np.int64, "u": np.int64, "f": float}
    if classes.dtype.kind in dtypes:
        return classes.astype(dtypes[classes.dtype.kind])
    return np.array([str(label) for label in classes], dtype=object)
