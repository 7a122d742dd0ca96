"""Estimators as ONNX models, of standard operators on doubles."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from skfeatnn._export.onnx_features import FeatureNodes
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._input.columns import Column
from skfeatnn._input.formatting import unique_names
from skfeatnn._model.predictor import Predictor
from skfeatnn._sql.syntax import is_text


def to_onnx(model: Any) -> Any:
    """Return a fitted estimator, or a Pipeline of them, in ONNX.

    It needs the `onnx` extra. See :doc:`deployment`.

    Parameters
    ----------
    model : estimator
        One of skfeatnn's, or a Pipeline or FeatureUnion of them.

    Returns
    -------
    onnx.ModelProto
        It has one input of shape (n, 1) for each column, in order: double for numbers
        and booleans, with NaN as a gap, and string for text, with "" as a gap. Its
        outputs are `label` and `probabilities`, then a scorecard's `points`, or else
        `prediction`, or a transformer's `features`.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skfeatnn import BackpropClassifier, ThermometerEncoder, to_onnx
    >>> from skfeatnn.datasets import load_german_credit
    >>> pipeline = make_pipeline(ThermometerEncoder(), BackpropClassifier())
    >>> exported = to_onnx(pipeline.fit(*load_german_credit(return_X_y=True)))
    >>> [output.name for output in exported.graph.output]
    ['label', 'probabilities']
    """
    steps = list(_estimators(model))
    if not steps:
        raise ValueError("The model has no step to export.")
    first = steps[0]
    if hasattr(first, "_schema_"):
        names = first._schema_.names
        texts = [is_text(c) for c in first._schema_.columns]
    else:
        numbered = [f"x{position}" for position in range(first.n_features_in_)]
        names = list(getattr(first, "feature_names_in_", numbered))
        texts = [False] * len(numbered)
    names = unique_names(
        name or f"x{position}" for position, name in enumerate(names)
    ).tolist()
    graph = Graph(names)
    for name, has_text in zip(names, texts, strict=True):
        graph.input(name, object if has_text else float)
    columns = _through(graph, model, Columns(graph, names, compress(names, texts)))
    if columns is not None and not any(map(columns.is_text, range(len(columns)))):
        graph.output("features", columns.matrix(), float, ["n", len(columns)])
    elif columns is not None:
        for position in range(len(columns)):
            kind = object if columns.is_text(position) else float
            graph.output(f"feature_{position}", columns[position], kind, ["n", 1])
    return graph.model()


def _parts(model: Pipeline | FeatureUnion) -> list[Any]:
    named = model.steps if isinstance(model, Pipeline) else model.transformer_list
    return [part for _, part in named if part is not None and part != "drop"]


def _estimators(model: Any) -> Iterator[Any]:
    if isinstance(model, Pipeline | FeatureUnion):
        if getattr(model, "transformer_weights", None):
            raise TypeError("to_onnx takes no FeatureUnion with weights.")
        for part in _parts(model):
            yield from _estimators(part)
    elif hasattr(model, "_onnx_outputs") or hasattr(model, "_onnx_transform"):
        check_is_fitted(model)
        yield model
    elif model != "passthrough":
        hint = (
            " Pass its `best_estimator_`." if hasattr(model, "best_estimator_") else ""
        )
        raise TypeError(
            "to_onnx takes skfeatnn's estimators, and Pipelines of them, not a "
            f"{type(model).__name__}.{hint}"
        )


def _through(graph: Graph, model: Any, columns: Any) -> Columns | None:
    """Return what a model makes of some columns, or None once it has given outputs."""
    if isinstance(model, Pipeline):
        return reduce(
            lambda given, step: _through(graph, step, given), _parts(model), columns
        )
    if isinstance(model, FeatureUnion):
        tables: list[Any] = [_through(graph, part, columns) for part in _parts(model)]
        return Columns.side_by_side(graph, tables)
    if hasattr(model, "_onnx_outputs"):
        return model._onnx_outputs(graph, columns)
    return columns if model == "passthrough" else model._onnx_transform(graph, columns)


def feature_columns(graph: Graph, blocks: Iterable[tuple[list[int], str]]) -> Columns:
    """Put blocks of a transformer's outputs in order, in its single precision."""
    indices, tensors = zip(*blocks, strict=True)
    order = np.argsort(np.concatenate(indices)).astype(np.int64)
    matrix = graph.add("Gather", graph.add("Concat", *tensors, axis=1), order, axis=1)
    return Columns.of_matrix(
        graph, graph.cast(graph.cast(matrix, np.float32), float), len(order)
    )


def predictor_outputs(
    graph: Graph,
    columns: Columns,
    predictor: Predictor,
    classes: NDArray[Any] | None,
    points: Predictor | None = None,
) -> None:
    nodes, add = FeatureNodes(graph, predictor.feature_map, columns), graph.add

    def given(column: Column, least: float) -> str:
        tensor = columns[column.position]
        return graph.checked(
            tensor,
            add(
                "And", add("GreaterOrEqual", tensor, least), add("Less", tensor, np.inf)
            ),
        )

    def scores_of(model: Predictor) -> tuple[str, str | None]:
        weights = model.head.first_layer(len(model.feature_map))
        # A model that reads no column still gives a row for each row.
        parts = nodes.sums(weights) or [
            add("Expand", np.zeros((1, weights.shape[1])), add("Shape", columns[0]))
        ]
        scores, decisions = model.head.onnx_outputs(add, add("Sum", *parts), model.loss)
        if model.forest is not None:
            scores = add("Add", scores, nodes.of_forest(model.forest))
        if model.offset is not None:
            offset = given(model.offset.column, -sys.float_info.max)
            scores = add("Add", scores, add("Mul", offset, model.offset.factor))
        return scores, decisions

    scores, decisions = scores_of(predictor)
    predictions = predictor.loss.onnx_inverse_link(add, scores)
    if predictor.exposure is not None:
        predictions = add("Mul", predictions, given(predictor.exposure, 0.0))
    if classes is None:
        graph.output("prediction", predictions, float, ["n", 1])
        return
    class_outputs(graph, predictions, classes, decisions)
    if points is not None:
        graph.output(
            "points",
            add("Reshape", scores_of(points)[0], np.array([-1], np.int64)),
            float,
            ["n"],
        )


def class_outputs(
    graph: Graph,
    probabilities: str,
    classes: NDArray[Any],
    decisions: str | None = None,
) -> None:
    decisions = decisions or graph.add("ArgMax", probabilities, axis=1, keepdims=0)
    labels = _as_labels(classes)
    graph.output("label", graph.add("Gather", labels, decisions), labels.dtype, ["n"])
    graph.output("probabilities", probabilities, float, ["n", len(classes)])


def _as_labels(classes: NDArray[Any]) -> NDArray[Any]:
    dtypes = {"b": bool, "i": np.int64, "u": np.int64, "f": float}
    if classes.dtype.kind in dtypes:
        return classes.astype(dtypes[classes.dtype.kind])
    return np.array([str(label) for label in classes], dtype=object)
