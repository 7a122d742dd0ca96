"""One output of an interpolated thermometer code."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from skfeatnn._input.columns import Column
from skfeatnn._input.formatting import text_value
from skfeatnn._storage.registry import stored

_READING = attrgetter("column", "gap", "special", "n_steps")


@stored
@dataclass(frozen=True, repr=False)
class Ramp:
    """An output that rises from 0 at `low` to 1 at `high`.

    A gap is read as the value `gap`, and `special` pairs each special code with the
    value that it is read as. With `n_steps`, the rise is rounded to that many steps.
    """

    column: Column
    low: float
    high: float
    gap: float = -math.inf
    special: tuple[tuple[float, float], ...] = ()
    n_steps: int = 0

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"a ramp runs from {self.low} to {self.high}")

    @property
    def columns(self) -> frozenset[int]:
        return frozenset([self.column.position])

    def passes(self, number: float) -> float:
        """Return the height at an ordinary value."""
        height = (number / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return min(max(height, 0), 1)

    def continues(self, other: Ramp) -> bool:
        """Say whether this is the next output of the same code."""
        return self.low == other.high and _READING(self) == _READING(other)

    def to_text(self, names: Sequence[str] | None = None) -> str:
        name = self.column.name if names is None else names[self.column.position]
        low, high = (text_value(self.column.to_value(x)) for x in (self.low, self.high))
        return f"{name} from {low} to {high}"

    def __repr__(self) -> str:
        return self.to_text()
