"""From a document to an estimator: first to records, and then to objects."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from skfeatnn._storage.registry import CLASSES, Record, field_types
from skfeatnn._storage.scalars import CODECS
from skfeatnn._storage.writing import ARRAY_KINDS

_MAX_PADDING = 1000


def read_records(objects: list[Any], attachments: Sequence[Any] = ()) -> Record:
    """Return the last record, which holds the others."""
    records: list[Record] = []

    def read(node: Any) -> Any:
        if isinstance(node, list):
            return [read(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, content),) = node.items()
        if tag in ("object", "attachment"):
            return (records if tag == "object" else attachments)[content]
        if tag == "array":
            return _array(*read(content))
        return CODECS[tag].join(*read(content))

    for entry in objects:
        values = {name: read(node) for name, node in entry["fields"].items()}
        records.append(Record(entry["class"], values))
    return records[-1]


def _array(dtype_name: str, shape: list[int], items: list[Any]) -> np.ndarray:
    dtype = np.dtype(dtype_name)
    if dtype.kind == "O":
        return np.fromiter(items, dtype, len(items)).reshape(shape)
    if dtype.kind not in ARRAY_KINDS:
        raise ValueError(f"an array has the dtype {dtype_name!r}")
    kinds = {"f": (float, int), "b": (bool,), "U": (str,), "S": (bytes,)}
    if not set(map(type, items)) <= set(kinds.get(dtype.kind, [int])):
        raise ValueError(f"an array of {dtype} holds values of another type")
    if dtype.kind in "US":
        # Each item is padded to the longest, whatever width the document declares.
        lengths = [len(item) + 1 for item in items]
        if max(lengths, default=0) * len(items) > _MAX_PADDING * sum(lengths):
            raise ValueError("an array of text is nearly all padding")
        if dtype.itemsize > _MAX_PADDING * 4 * max(lengths, default=1):
            raise ValueError(f"an array of {dtype} is far wider than its text")
        return np.array(items, dtype.kind).reshape(shape)
    if dtype.kind in "mM":
        return np.array(items, np.int64).view(dtype).reshape(shape)
    return np.array(items, dtype).reshape(shape)


class Builder:
    """Turns records into objects. One that is `strict` trusts nothing in them."""

    def __init__(self, *, strict: bool) -> None:
        self.strict = strict
        self._built: dict[Record, Any] = {}

    def build(self, value: Any) -> Any:
        if isinstance(value, Record):
            if value not in self._built:
                self._built[value] = self._object(value)
            return self._built[value]
        if type(value) in (list, tuple):
            return type(value)(map(self.build, value))
        if type(value) is dict:
            return {key: self.build(item) for key, item in value.items()}
        return value

    def _object(self, record: Record) -> Any:
        if record.name not in CLASSES:
            raise ValueError(f"it names the unknown class {record.name!r}")
        cls, values = CLASSES[record.name], self.build(record.fields)
        if self.strict:
            _check_fields(cls, values)
        if is_dataclass(cls):
            return cls(**values)
        if issubclass(cls, list):
            return cls(values["items"])
        estimator: Any = object.__new__(cls)
        vars(estimator).update(values)
        return estimator


def _check_fields(cls: type, values: dict[str, Any]) -> None:
    if issubclass(cls, list):
        types = {"items": cls.__orig_bases__[0]}  # type: ignore[attr-defined]
    elif is_dataclass(cls):
        types = {field.name: field_types(cls)[field.name] for field in fields(cls)}
    else:
        types = _estimator_types(cls, values)
    if odd := sorted(types.keys() ^ values.keys()):
        state = "lacks" if odd[0] in types else "has the unknown field"
        raise ValueError(f"a {cls.__name__} {state} `{odd[0]}`")
    for name, expected in types.items():
        if not _conforms(values[name], expected):
            raise ValueError(f"`{name}` of a {cls.__name__} has the wrong type")


def _estimator_types(cls: type, values: dict[str, Any]) -> dict[str, Any]:
    """Expect the parameters and, once there is any, each annotated fitted attribute."""
    types: dict[str, Any] = dict.fromkeys(inspect.signature(cls).parameters, Any)
    if any(name.endswith("_") for name in values):
        types |= {n: t for n, t in field_types(cls).items() if n.endswith("_")}
    optional = {"feature_names_in_": np.ndarray, "_sklearn_output_config": dict}
    return types | {name: kind for name, kind in optional.items() if name in values}


def _conforms(value: Any, expected: Any) -> bool:
    """Say whether a value has an annotated type."""
    # Where NDArray is made by a `type` statement, its meaning is in __value__.
    origin, arguments = get_origin(expected) or expected, get_args(expected)
    origin = get_origin(getattr(origin, "__value__", None)) or origin
    if expected is Any:
        return True
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin in (float, NoneType):
        return isinstance(value, float | int) if origin is float else value is None
    if not isinstance(value, origin):
        return False
    if origin is np.ndarray and arguments:
        (scalar,) = get_args(arguments[-1]) or arguments[-1:]
        return scalar is Any or value.dtype.kind == np.dtype(scalar).kind
    if origin is tuple and arguments and arguments[-1] is not Ellipsis:
        return len(value) == len(arguments) and all(map(_conforms, value, arguments))
    if origin in (tuple, list) and arguments:
        return all(_conforms(item, arguments[0]) for item in value)
    return True
