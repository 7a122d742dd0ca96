"""The versioned document that both pickles and JSON hold."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NoReturn

from skfeatnn._storage import release_0_1_0, release_0_2_0
from skfeatnn._storage.reading import Builder, read_records
from skfeatnn._storage.registry import Record, is_stored
from skfeatnn._storage.writing import Writer, model_attributes

VERSION = 2

# UPGRADES[n] turns an estimator's record of version n into one of version n + 1.
# Version 0 is a pickle from before there were versions.
UPGRADES: list[Callable[[Record], Record]] = [
    release_0_1_0.upgrade,
    release_0_2_0.upgrade,
]


def pickle_state(estimator: Any) -> dict[str, Any]:
    """Return an estimator's attributes as JSON text, beside their long arrays."""
    writer = Writer(attachments=[])
    writer.add(_stored_name(estimator), vars(estimator))
    return {
        "version": VERSION,
        "objects": _dumps(writer.objects).encode(),
        "attachments": writer.attachments,
    }


def load_state(estimator: Any, state: dict[str, Any]) -> None:
    """Fill an empty estimator from the pickled state of any release."""
    if {"version", "objects"} <= state.keys():
        version = _check_version(state["version"])
        record = read_records(json.loads(state["objects"]), state["attachments"])
    else:
        version = 0
        record = release_0_1_0.read_state(estimator, _stored_name(estimator), state)
    vars(estimator).update(
        Builder(strict=False).build(_upgrade(record, version).fields)
    )


def to_json(estimator: Any) -> str:
    if not is_stored(type(estimator)):
        raise TypeError(
            f"JSON holds only skfeatnn's estimators, and {type(estimator).__name__} "
            "is a subclass. Store it with joblib."
        )
    writer = Writer(attachments=None)
    writer.add(type(estimator).__name__, model_attributes(estimator))
    return _dumps({"format": "skfeatnn", "version": VERSION, "objects": writer.objects})


def from_json(text: str | bytes) -> Any:
    """Load an estimator from the text that its ``to_json`` gave.

    Unlike unpickling, this runs no code that the text names.

    Parameters
    ----------
    text : str or bytes
        JSON from this version of skfeatnn or an earlier one.

    Returns
    -------
    estimator
        With its parameters, and fitted if it was.

    Raises
    ------
    ValueError
        If the text is malformed, or comes from a later version.

    Examples
    --------
    >>> from skfeatnn import ThermometerEncoder, from_json
    >>> text = ThermometerEncoder().fit([[6], [24]]).to_json()
    >>> from_json(text).get_feature_names_out().tolist()
    ['x0 >= 20']
    """
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"from_json takes JSON text, not a {type(text).__name__}.")
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
        if not isinstance(document, dict) or document.get("format") != "skfeatnn":
            raise ValueError('it does not have "format": "skfeatnn"')
        version = _check_version(document["version"])
        record = _upgrade(read_records(document["objects"]), version)
        estimator = Builder(strict=True).build(record)
        if not hasattr(estimator, "fit"):
            raise ValueError("its last object is no estimator")
    except LaterVersionError:
        raise
    except Exception as error:
        # Damage can show in any step, and as any kind of error.
        cause = f"{error} is missing or unknown" if type(error) is KeyError else error
        raise ValueError(
            f"The text is malformed, or is not a skfeatnn model's JSON: {cause}."
        ) from error
    return estimator


class LaterVersionError(ValueError):
    """A stored model is newer than this code."""


def _check_version(version: Any) -> int:
    if type(version) is not int or version < 1:
        raise ValueError(f"its version is {version!r}, not a positive whole number")
    if version > VERSION:
        raise LaterVersionError(
            f"This model was stored by a later version of skfeatnn, in format version "
            f"{version}. This one reads up to {VERSION}. Upgrade skfeatnn to open it."
        )
    return version


def _upgrade(record: Record, version: int) -> Record:
    for upgrade in UPGRADES[version:]:
        record = upgrade(record)
    return record


def _stored_name(estimator: Any) -> str:
    """Return the estimator's class, or the one of ours that it is a subclass of."""
    return next(cls.__name__ for cls in type(estimator).__mro__ if is_stored(cls))


def _dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not strict JSON")
