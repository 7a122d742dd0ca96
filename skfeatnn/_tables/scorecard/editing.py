"""Reading an edited table back into a card."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._features.monotone import Signs, sign_of
from skfeatnn._input.levels import canonical
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._tables.scorecard.card import by_term

_N_NAMED = 5
# A figure may have been rounded by this much on its way through a spreadsheet.
_ROUNDING = 0.01


class EditedTable:
    """A user's table, with its lines put in the order of the card's own."""

    def __init__(self, given: Any, card: pd.DataFrame) -> None:
        self._card, self._table = card, Table(given)
        self._keys = [
            (_text(f), _text(c))
            for f, c in zip(card.feature, card.condition, strict=True)
        ]
        self._lines = self._matched(self._cells("feature"), self._cells("condition"))

    def has(self, name: str) -> bool:
        return name in self._table.names

    def numbers(self, name: str, is_whole: bool = False) -> Floats:
        cells = self._cells(name)[self._lines]
        numbers = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(
            float, na_value=np.nan
        )
        is_needed = self._card[name].notna().to_numpy()
        is_wrong = is_needed & ~np.isfinite(numbers)
        is_wrong |= is_needed & is_whole & (numbers != numbers.round())
        for index in np.flatnonzero(is_wrong)[:1]:
            raise ValueError(
                f"The row {_named(self._keys[index])} has {cells[index]!r} as "
                f"`{name}`, which is no {'whole ' * is_whole}number."
            )
        return np.where(is_needed, numbers, np.nan)

    def effects_or_multipliers(self) -> Floats:
        """Read a tariff's effects from whichever of the two columns was edited."""
        if not self.has("multiplier"):
            return self.ends("effect")
        multipliers = self.ends("multiplier")
        for index in np.flatnonzero((multipliers <= 0).any(axis=1))[:1]:
            raise ValueError(
                f"The row {_named(self._keys[index])} needs a `multiplier` above 0."
            )
        if not self.has("effect"):
            return np.log(multipliers)
        both = np.array([self.ends("effect"), np.log(multipliers)])
        before = self._card[
            ["effect", "effect_at_high" if "effect_at_high" in self._card else "effect"]
        ]
        changes = np.abs(both - before.to_numpy())
        is_unclear = (changes.min(axis=0) > _ROUNDING) & (
            np.abs(both[0] - both[1]) > _ROUNDING
        )
        for index in np.flatnonzero(is_unclear.any(axis=1))[:1]:
            raise ValueError(
                f"The row {_named(self._keys[index])} has a new `effect` and a new "
                "`multiplier`, which disagree. Edit one, or drop the other column."
            )
        return np.where(changes[0] > changes[1], *both)

    def ends(self, name: str, is_whole: bool = False) -> Floats:
        """Return each row's figure at its start and at its end, as (n_rows, 2)."""
        start = self.numbers(name, is_whole)
        is_sloped = f"{name}_at_high" in self._card
        return np.column_stack(
            [start, self.numbers(f"{name}_at_high", is_whole) if is_sloped else start]
        )

    def _cells(self, name: str) -> NDArray[np.object_]:
        if not self.has(name):
            raise ValueError(
                f"The table has no column {name!r}, only {self._table.names}."
            )
        codes, distinct = self._table.column(self._table.names.index(name)).factorized
        return np.fromiter([*distinct, None], object)[codes]

    def _matched(self, features: NDArray[Any], conditions: NDArray[Any]) -> list[int]:
        """Return the line that stands for each row of the card."""
        features_of = defaultdict(list)
        for feature, condition in self._keys:
            features_of[condition].append(feature)
        lines: dict[tuple[str, str], list[int]] = defaultdict(list)
        for line, (feature, condition) in enumerate(
            zip(map(_text, features), map(_text, conditions), strict=True)
        ):
            if not (feature or condition):
                continue
            if not feature:
                # Readers of CSV take a name such as "NA" for a gap. Its rows are
                # together.
                above = next(reversed(lines), ("", ""))[0]
                feature = (
                    above
                    if above in features_of[condition]
                    else [*features_of[condition], ""][0]
                )
            lines[feature, condition].append(line)
        known = set(self._keys)
        for problem, keys in (
            ("has unknown rows", [key for key in lines if key not in known]),
            ("repeats rows", [key for key in lines if len(lines[key]) > 1]),
            ("lacks rows", [key for key in self._keys if key not in lines]),
        ):
            if keys:
                more = f" and {len(keys) - _N_NAMED} more" * (len(keys) > _N_NAMED)
                raise ValueError(
                    f"The table {problem}: "
                    f"{', '.join(map(_named, keys[:_N_NAMED]))}{more}. It needs each "
                    "row of `table()` once. To change the rows, refit with `cuts`."
                )
        return [lines[key][0] for key in self._keys]


def _text(cell: Any) -> str:
    if isinstance(cell, str | Real):
        return canonical(cell, True) or ""
    return "" if cell is None else str(cell)


def _named(key: tuple[str, str]) -> str:
    return f'"{key[1]}" of "{key[0]}"'


def with_effects(head: AdditiveHead, ends: Floats) -> AdditiveHead:
    """Give the intercept and each row new effects, of shape (n_rows, 2, n_scores)."""
    terms = tuple(
        replace(
            term,
            rows=tuple(
                replace(row, effect=start, end=end if row.ramp else None)
                for row, (start, end) in zip(term.rows, of_term, strict=True)
            ),
        )
        for term, of_term in zip(head.terms, by_term(head, ends[1:]), strict=True)
    )
    return replace(head, terms=terms, intercept=ends[0, 0])


def broken_directions(head: AdditiveHead, signs: Signs) -> list[str]:
    """Name the monotone columns that some term now runs against."""
    broken = []
    for term in head.terms:
        first = term.rows[0]
        if term.position is None:
            is_broken = (sign_of(first.formula, signs) or 0) * first.effect[0] < 0
        else:
            ends = np.ravel([row.ends for row in term.rows if row.is_ordinary])
            is_broken = (signs.get(term.position, 0) * np.diff(ends) < -1e-12).any()
        if is_broken:
            broken += [
                c.column.name
                for c in first.formula.conditions
                if c.column.position in signs
            ]
    return list(dict.fromkeys(broken))
