"""What an export needs, to give the same reasons as `reason_table`."""

from __future__ import annotations

from typing import Any, NamedTuple


class ReasonPlan(NamedTuple):
    """A term's reason has the size `sign * (part - usual)`, in whole `unit`s if equal.

    The lists have an entry for each term, and lastly for any offset. The parts are
    those of the model in points, if it has points, at `points_factor` for a unit of
    the raw score.
    """

    names: list[str]
    codes: list[Any]
    usual: list[float]
    sign: int
    unit: float
    top: int
    points_factor: float = 1.0

    @property
    def code_texts(self) -> list[str]:
        return [str(code) for code in self.codes]
