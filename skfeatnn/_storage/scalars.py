"""Values that JSON lacks, each as a tag and a list of simpler values."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

_BIT_GENERATORS = {
    name: getattr(np.random, name)
    for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


class Codec(NamedTuple):
    """`join(*split(value))` equals the value."""

    kind: type
    split: Callable[[Any], list[Any]]
    join: Callable[..., Any]


def portable_zone(zone: dt.tzinfo) -> str | float | None:
    """Return a zone's IANA name or its fixed offset in seconds, if it has either."""
    # zoneinfo has `key` and pytz has `zone`. dateutil shows only the path of its file.
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if path := re.fullmatch(r"tzfile\('(?:.*zoneinfo/)?([\w/+-]+)'\)", repr(zone)):
        name = path[1]
    offset = zone.utcoffset(None)
    return name or (None if offset is None else offset.total_seconds())


def _join_zone(zone: str | float) -> dt.tzinfo:
    if isinstance(zone, str):
        return ZoneInfo(zone)
    return dt.timezone(dt.timedelta(seconds=zone))


def _join_timestamp(utc: np.datetime64, zone: dt.tzinfo | None) -> pd.Timestamp:
    instant = pd.Timestamp(utc)
    return instant if zone is None else instant.tz_localize("UTC").tz_convert(zone)


def _split_clock(value: dt.datetime | dt.time) -> list[Any]:
    return [value.replace(tzinfo=None).isoformat(), value.tzinfo, value.fold]


def _clock_codec(kind: Any) -> Codec:
    def join(text: str, zone: dt.tzinfo | None, fold: int) -> Any:
        return kind.fromisoformat(text).replace(tzinfo=zone, fold=fold)

    return Codec(kind, _split_clock, join)


def _join_generator(state: dict[str, Any]) -> np.random.Generator:
    source = _BIT_GENERATORS[state["bit_generator"]](0)
    source.state = state
    return np.random.Generator(source)


def _join_random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_BIT_GENERATORS[state["bit_generator"]](0))
    generator.set_state(state)
    return generator


CODECS = {
    "float": Codec(float, lambda v: [repr(v)], float),
    "tuple": Codec(tuple, list, lambda *items: items),
    "set": Codec(set, list, lambda *items: set(items)),
    "frozenset": Codec(frozenset, list, lambda *items: frozenset(items)),
    "range": Codec(range, lambda v: [v.start, v.stop, v.step], range),
    "dict": Codec(dict, lambda v: [*map(list, v.items())], lambda *pairs: dict(pairs)),
    "bytes": Codec(bytes, lambda v: [v.hex()], bytes.fromhex),
    "decimal": Codec(Decimal, lambda v: [str(v)], Decimal),
    "uuid": Codec(UUID, lambda v: [str(v)], UUID),
    "date": Codec(dt.date, lambda v: [v.isoformat()], dt.date.fromisoformat),
    "time": _clock_codec(dt.time),
    "datetime": _clock_codec(dt.datetime),
    "timedelta": Codec(
        dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], dt.timedelta
    ),
    "zone": Codec(dt.tzinfo, lambda v: [portable_zone(v)], _join_zone),
    "timestamp": Codec(
        pd.Timestamp, lambda v: [v.to_datetime64(), v.tz], _join_timestamp
    ),
    "duration": Codec(pd.Timedelta, lambda v: [v.to_timedelta64()], pd.Timedelta),
    "period": Codec(
        pd.Period,
        lambda v: [v.ordinal, v.freqstr],
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    "interval": Codec(pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "NA": Codec(type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": Codec(type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "scalar": Codec(np.generic, lambda v: [np.asarray(v)], lambda array: array[()]),
    "generator": Codec(
        np.random.Generator, lambda v: [v.bit_generator.state], _join_generator
    ),
    "random_state": Codec(
        np.random.RandomState, lambda v: [v.get_state(legacy=False)], _join_random_state
    ),
}
_TAG_OF_TYPE = {codec.kind: tag for tag, codec in CODECS.items()}


def tag_of(value: Any) -> str | None:
    """Return the codec that restores a value exactly, if one does."""
    if isinstance(value, np.generic):
        return "scalar"
    if isinstance(value, dt.tzinfo):
        return None if portable_zone(value) is None else "zone"
    return _TAG_OF_TYPE.get(type(value))
