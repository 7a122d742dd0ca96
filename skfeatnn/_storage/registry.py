"""The classes that a document may name. Loading builds these, and no others."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T", bound=type)

CLASSES: dict[str, type] = {}


@dataclass(eq=False)
class Record:
    """An object as a document holds it: a class's name, and its fields."""

    name: str
    fields: dict[str, Any]


def records_in(root: Record) -> list[Record]:
    """Return a record, and each that it holds, once."""
    found: dict[Record, None] = {}
    pending: list[Any] = [root]
    while pending:
        value = pending.pop()
        if isinstance(value, Record) and value not in found:
            found[value] = None
            pending += value.fields.values()
        elif type(value) in (list, tuple, dict):
            pending += value.values() if type(value) is dict else value
    return list(found)


def stored(cls: T) -> T:
    """Let documents hold a dataclass, a list subclass or an estimator.

    The class's name and its fields' names become part of the stored form. Its module
    does not.
    """
    if cls.__name__ in CLASSES:
        raise TypeError(f"Two stored classes are named {cls.__name__}.")
    CLASSES[cls.__name__] = cls
    return cls


def public_estimator(cls: T) -> T:
    """Store an estimator, and make pickles name it by its public path."""
    # Annotations are resolved in the class's module, so before that is renamed.
    field_types(cls)
    cls.__module__ = "skfeatnn"
    return stored(cls)


def is_stored(cls: type) -> bool:
    return CLASSES.get(cls.__name__) is cls


@cache
def field_types(cls: type) -> dict[str, Any]:
    return get_type_hints(cls)
