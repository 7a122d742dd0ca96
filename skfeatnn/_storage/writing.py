"""From an estimator to a document."""

from __future__ import annotations

import math
from collections.abc import KeysView, Mapping, ValuesView
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._storage.registry import is_stored
from skfeatnn._storage.scalars import CODECS, tag_of

# The kinds of dtype whose arrays are written as lists of their own values.
ARRAY_KINDS = "biufUSmM"
# skops spends about 600 bytes on each array that it stores, so short ones are text.
_MIN_ATTACHED_SIZE = 64
_LIST_LIKE = (
    pd.Index,
    pd.Series,
    pd.api.extensions.ExtensionArray,
    KeysView,
    ValuesView,
)


class Writer:
    """Lists objects as JSON values, each object once and after those that it holds.

    With `attachments`, long arrays and objects of unknown types are put there for
    pickle to store. Without, arrays are written out and unknown types are refused.
    """

    def __init__(self, attachments: list[Any] | None) -> None:
        self.objects: list[dict[str, Any]] = []
        self.attachments = attachments
        # The objects are kept too, or a temporary one's id could be used again.
        self._written: dict[int, tuple[Any, Any]] = {}

    def add(self, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
        written = {}
        for field, value in values.items():
            try:
                written[field] = self._write(value)
            except _UnknownTypeError as error:
                raise TypeError(
                    f"JSON cannot hold the {error} in {name}'s `{field}`. Make it "
                    "text or a number before fitting, or store the model with joblib."
                ) from None
        self.objects.append({"class": name, "fields": written})
        return {"object": len(self.objects) - 1}

    def _write(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float and math.isfinite(value):
            return value
        if kind is list or isinstance(value, _LIST_LIKE):
            return [self._write(item) for item in value]
        if tag := tag_of(value):
            return {tag: self._write(CODECS[tag].split(value))}
        if id(value) not in self._written:
            self._written[id(value)] = value, self._write_shared(value)
        return self._written[id(value)][1]

    def _write_shared(self, value: Any) -> Any:
        if is_stored(type(value)):
            return self.add(type(value).__name__, self._fields_of(value))
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS + "O":
            is_long = value.size >= _MIN_ATTACHED_SIZE and value.dtype.kind in "biuf"
            if self.attachments is None or not is_long:
                return self._write_array(value)
        if self.attachments is not None:
            self.attachments.append(value)
            return {"attachment": len(self.attachments) - 1}
        if isinstance(value, Mapping):
            return self._write(dict(value))
        raise _UnknownTypeError(type(value).__name__)

    def _fields_of(self, value: Any) -> Mapping[str, Any]:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, list):
            return {"items": list(value)}
        return vars(value) if self.attachments is not None else model_attributes(value)

    def _write_array(self, array: np.ndarray) -> Any:
        flat = array.ravel()
        items = (flat.view(np.int64) if array.dtype.kind in "mM" else flat).tolist()
        return {"array": [array.dtype.str, list(array.shape), self._write(items)]}


def model_attributes(estimator: Any) -> dict[str, Any]:
    """Return parameters, fitted attributes and `set_output`, but not callbacks."""
    parameters = estimator.get_params(deep=False)
    return {
        name: value
        for name, value in vars(estimator).items()
        if name in parameters or name.endswith(("_", "_output_config"))
    }


class _UnknownTypeError(Exception):
    pass
