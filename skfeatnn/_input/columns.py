"""Typed columns: what fitting learns about a column, so later rows read the same."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.caller import warn
from skfeatnn._input.levels import (
    canonical,
    loose_key,
    loses_digits,
    lower_cases,
    plain,
)
from skfeatnn._input.raw import Content, RawColumn
from skfeatnn._input.singles import decimal_of, twin_of
from skfeatnn._storage.registry import stored

Kind = Literal[
    "number", "boolean", "datetime", "duration", "time", "ordered", "unordered", "empty"
]
TEMPORAL_KINDS = ("datetime", "duration", "time")

# The code of a rare or unseen level of an unordered column.
OTHER = -1.0

# A state, such as a gap, is rare if it has less of the weight than a default bin does.
RARE_SHARE = 1 / 8
# With this many cases its rate is known to about a tenth, and it stands on its own.
ENOUGH_CASES = 20
# A batch of this many values gets a warning if most are new, though under this share
# were rare in training.
_SIZEABLE_BATCH, _FEW_RARE = 30, 0.2
_CONTENT_WORDS = {
    "number": "numbers",
    "boolean": "booleans",
    "datetime": "dates",
    "duration": "durations",
    "time": "times of day",
    "text": "text",
    "mixed": "a mix of types",
}


@stored
@dataclass(frozen=True)
class Column:
    """How to read one column as floats: quantities, or indices into `levels`.

    NaN means missing. `median` stands in for a gap where training had none, and
    `pooled` holds a value to stand for the pooled levels, if any were pooled.
    `special` holds the codes, such as -999, that stand outside the column's order.
    A comparison reads those in `rare_states`, where NaN is the gap, as the median.

    `spellings` pairs other forms that training had with their codes, and `rare_share`
    is the share of training in rare levels. `matching` says what else is a level: a
    value in another case or type ("loose"), none ("exact"), or also text that is the
    same number ("numerals"). Only stored models have the last two, and those do not
    take a number's twin in single precision for the number.
    """

    name: str
    position: int
    kind: Kind
    content: Content = field(default="empty", compare=False, repr=False)
    levels: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    pooled: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    zone: dt.tzinfo | None = field(default=None, compare=False, repr=False)
    has_gaps: bool = field(default=False, compare=False, repr=False)
    median: float = field(default=np.nan, compare=False, repr=False)
    special: tuple[float, ...] = field(default=(), compare=False, repr=False)
    rare_states: tuple[float, ...] = field(default=(), compare=False, repr=False)
    spellings: tuple[tuple[str, float], ...] = field(
        default=(), compare=False, repr=False
    )
    rare_share: float = field(default=0.0, compare=False, repr=False)
    matching: Literal["loose", "exact", "numerals"] = field(
        default="loose", compare=False, repr=False
    )

    @property
    def is_quantity(self) -> bool:
        return self.kind == "number" or self.kind in TEMPORAL_KINDS

    @property
    def has_levels(self) -> bool:
        return self.kind in ("ordered", "unordered")

    @property
    def reads_gaps_as_median(self) -> bool:
        return not self.has_gaps or any(state != state for state in self.rare_states)

    def with_rare_states(
        self, numbers: NDArray[np.float64], weights: NDArray[np.float64], limit: float
    ) -> Column:
        """Mark the gaps and special codes that have less weight than `limit`."""
        if not (self.has_gaps or self.special) or np.isnan(self.median):
            return self
        totals = [(code, weights @ (numbers == code)) for code in self.special]
        totals += [(np.nan, weights @ np.isnan(numbers))] * self.has_gaps
        return replace(
            self, rare_states=tuple(s for s, total in totals if total < limit)
        )

    def ordinary(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the numbers with NaN in place of the special codes."""
        if not self.special:
            return numbers
        return np.where(np.isin(numbers, self.special), np.nan, numbers)

    def check(self, raw: RawColumn) -> None:
        """Refuse values of another type than training had."""
        contents = {self.content, raw.content}
        if "empty" in contents or self.content == "mixed":
            return
        if len(contents) > 1 and not self._can_convert(raw):
            raise ValueError(
                f"Column {self.name!r} held {_CONTENT_WORDS[self.content]} in fit, but "
                f"got {_CONTENT_WORDS[raw.content]}. Convert it to the fitted type."
            )
        if (self.zone is None) != (raw.zone is None):
            raise ValueError(
                f"Column {self.name!r} has a time zone either in fit or here, but not "
                "in both. Give it a zone in both, or in neither."
            )

    def _can_convert(self, raw: RawColumn) -> bool:
        """Say whether a reader of files may have given the same values another type."""
        contents = {self.content, raw.content}
        if contents == {"number", "boolean"}:
            return True
        is_plain = contents <= {"number", "boolean", "text", "mixed"}
        if self.matching == "exact" or not (self.has_levels and is_plain):
            return False
        # The number 3.1 does not say whether it was "3.1" or "3.10".
        is_numeral = raw.content == "number" and not self._reads_numerals
        if is_numeral and any(map(loses_digits, self.levels)):
            return False
        # A selector keeps no levels, and leaves the matching to the next step.
        codes = map(self.code_of, raw.factorized[1])
        return not self.levels or any(code != OTHER for code in codes)

    def read(self, raw: RawColumn, is_new: bool = False) -> NDArray[Any]:
        """Return the column as numbers, which the caller must not change."""
        if self.kind == "empty" or raw.content == "empty":
            return np.full(len(raw.values), np.nan)
        if not self.has_levels:
            numbers = raw.to_quantities()
            for twin, code in self.twin_codes.items():
                numbers = numbers.astype(np.float64)
                numbers[numbers == twin] = code
            return numbers
        codes, distinct = raw.factorized
        recoded = [self.code_of(value) for value in distinct]
        # float32 halves the memory, and holds every code below 2**24 exactly.
        dtype = np.float32 if len(self.levels) < 2**24 else np.float64
        numbers = np.array([*recoded, np.nan], dtype).take(codes)
        if OTHER in recoded:
            self._report_unseen(distinct[recoded.index(OTHER)], numbers, is_new)
        return numbers

    def with_twins(self, numbers: Iterable[float]) -> list[float]:
        """Return some numbers of a quantity, and their twins in single precision."""
        numbers = list(numbers)
        if self.kind != "number" or self.matching != "loose":
            return numbers
        return list(dict.fromkeys([*numbers, *map(twin_of, numbers)]))

    @cached_property
    def twin_codes(self) -> dict[float, float]:
        """The special code that each twin is read as."""
        return {
            twin: code for code in self.special for twin in self.with_twins([code])[1:]
        }

    def code_of(self, value: Any) -> float:
        """Return the code of the level that a value is, or that it alone resembles."""
        code = self._codes.get(value)
        if code is not None or self.matching == "exact":
            return OTHER if code is None else code
        level = canonical(value, self.content in ("text", "mixed"))
        if level is None or level in self._codes:
            return self._codes.get(level, np.nan)
        similar = self._loose_codes.get(loose_key(value, self._reads_numerals), ())
        return similar[0] if len(similar) == 1 else OTHER

    @cached_property
    def forms(self) -> dict[Any, float]:
        """The code of each value that an export has to know, with NaN for a gap."""
        forms: dict[Any, float] = dict(self._codes) | dict(self.spellings)
        if self.content in ("text", "mixed"):
            return forms if self.matching == "exact" else {"": np.nan} | forms
        # A database may hold a float in single precision, or widen one by its digits.
        for code, level in enumerate(self.levels):
            is_float = isinstance(level, float) and abs(level) < 1e38
            if is_float and self._loose_codes[loose_key(level, True)] == [code]:
                single = np.float32(level)
                for twin in (float(single), float(str(single))):
                    if twin % 1:
                        forms.setdefault(twin, code)
        return forms

    @cached_property
    def folded_forms(self) -> tuple[dict[str, float], dict[str, float]] | None:
        """Like `forms`, for text without outer spaces, and then also in lower case.

        The second leaves out the levels that only case tells apart.
        """
        is_text = all(isinstance(form, str) for form in self.forms)
        if self.matching == "exact" or not (self.levels and is_text):
            return None
        trimmed = {form.strip(" "): code for form, code in self.forms.items()}
        lowered = {
            key: code
            for form, code in trimmed.items()
            if len(self._loose_codes.get(loose_key(form, self._reads_numerals), ())) < 2
            for key in lower_cases(form)
        }
        return trimmed, lowered

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _loose_codes(self) -> dict[Any, list[int]]:
        codes = defaultdict(list)
        for code, level in enumerate(self.levels):
            codes[loose_key(level, self._reads_numerals)].append(code)
        return dict(codes)

    @property
    def _reads_numerals(self) -> bool:
        return self.content not in ("text", "mixed") or self.matching == "numerals"

    def _report_unseen(self, example: Any, numbers: NDArray[Any], is_new: bool) -> None:
        if self.kind == "ordered":
            raise ValueError(
                f"Column {self.name!r} holds {example!r}, which has no place in its "
                "order. Fit with an order that lists every level."
            )
        if is_new and len(numbers) >= _SIZEABLE_BATCH and self.rare_share < _FEW_RARE:
            n_unseen = np.count_nonzero(numbers == OTHER)
            if n_unseen > max(int(np.sum(numbers >= 0)), _SIZEABLE_BATCH // 2):
                warn(
                    f"Most values in column {self.name!r} are levels that fit did not "
                    f"see, such as {example!r}. Check that it is coded as it was then."
                )

    def to_numbers(self, values: Sequence[Any]) -> NDArray[np.float64]:
        """Read the values in a setting, where dates may also be ISO text."""
        if self.kind == "datetime":
            instants = [pd.Timestamp(value) for value in values]
            values = [t if t.tz else t.tz_localize(self.zone) for t in instants]
        raw = RawColumn.of(self.name, values)
        self.check(raw)
        numbers = self.read(raw).astype(np.float64)
        return (
            np.array([*map(decimal_of, numbers.tolist())])
            if self.kind == "number"
            else numbers
        )

    def to_value(self, number: float) -> Any:
        """Turn one float back into the user's terms."""
        if np.isnan(number):
            return None
        if self.has_levels:
            if number == OTHER:
                return self.pooled[0] if self.pooled else None
            return self.levels[int(number)]
        if self.kind == "boolean":
            return bool(number >= 0.5)
        if self.kind == "duration":
            return pd.Timedelta(np.timedelta64(int(number), "us"))
        if self.kind == "time":
            return (dt.datetime.min + dt.timedelta(microseconds=int(number))).time()
        if self.kind == "datetime":
            instant = pd.Timestamp(np.datetime64(int(number), "us"))
            if self.zone is None:
                return instant
            return instant.tz_localize("UTC").tz_convert(self.zone)
        return plain(
            decimal_of(float(number)) if self.matching == "loose" else float(number)
        )


def fit_column(
    raw: RawColumn, position: int, is_categorical: bool, order: Sequence[Any] | None
) -> Column:
    """Decide a column's kind, and list all of its levels."""
    order, content = raw.order if order is None else order, raw.content
    is_text = content in ("text", "mixed")
    column = Column(raw.name, position, "unordered", content, zone=raw.zone)
    is_declared = is_categorical or raw.is_declared
    if (
        order is None
        and not is_text
        and (not is_declared or content in ("empty", "boolean"))
    ):
        return replace(column, kind=content)  # type: ignore[arg-type]
    found = (
        canonical(v, is_text) for v in (raw.factorized[1] if order is None else order)
    )
    levels = [level for level in dict.fromkeys(found) if level is not None]
    if order is not None:
        return replace(column, kind="ordered", levels=tuple(levels))
    if not levels:
        return Column(raw.name, position, "empty")
    return replace(column, levels=tuple(sorted(levels, key=str if is_text else None)))
