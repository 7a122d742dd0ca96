"""Allowing for an offset and an exposure, in every step of a fit at once.

Under a log or an identity link, the loss of a total is exactly that of its rate under
another weight. So the trainers see rates, and only log-odds need a true offset.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skfeatnn._input.columns import Column
from skfeatnn._input.offsets import check_offsets
from skfeatnn._input.schema import laid_out
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats, Values
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.links import IDENTITY, LOG, LOGIT
from skfeatnn._target.losses import LogLoss
from skfeatnn._target.target import Target

# An offset on the log scale that is larger than this was surely not a logarithm.
_MAX_LOG_OFFSET = 100


class Offsets(NamedTuple):
    """The columns that a model is given as they are."""

    offset: Column | None = None
    exposure: Column | None = None

    @property
    def columns(self) -> list[Column]:
        return [column for column in self if column is not None]

    def check(self, values: Values) -> None:
        for column, is_exposure in zip(self, (False, True), strict=True):
            if column is not None:
                check_offsets(column, values[column.position], is_exposure)

    def applied(
        self, target: Target, values: Values, weights: Floats
    ) -> tuple[Target, Floats]:
        """Return the target to train on, and the weights, which are 0 with no exposure.

        `values` and `weights` have all the rows, and `target` those with weight.
        """
        if not self.columns:
            return target, weights
        rows, loss = np.flatnonzero(weights), target.raw_loss
        self.check(
            Values(
                {p: np.where(weights > 0, values[p], 0) for p in values.columns},
                values.n_rows,
            )
        )
        offset = (
            np.zeros(len(rows))
            if self.offset is None
            else values[self.offset.position][rows]
        )
        exposure = (
            np.ones(len(rows))
            if self.exposure is None
            else values[self.exposure.position][rows]
        )
        if loss.link is not IDENTITY and (np.abs(offset) > _MAX_LOG_OFFSET).any():
            assert self.offset is not None
            row = np.abs(offset).argmax()
            raise ValueError(
                f"The offset in column {self.offset.name!r} is {offset[row]:g} in row "
                f"{rows[row]}, but it must be a logarithm or log-odds. Convert it, or "
                "make it an ordinary column."
            )
        if isinstance(loss, LogLoss) or loss.link is LOGIT:
            if loss.n_scores > 1 or self.exposure is not None:
                raise ValueError(
                    "`offset` is for one score, not more than two classes, and "
                    "`exposure` is for totals, not shares."
                )
            return replace(target, offset=offset[:, None]), weights
        if (is_empty := exposure == 0).any():
            assert self.exposure is not None
            if is_empty.all() or target.y[is_empty].any():
                row = np.argmax(is_empty * (1 + (target.y[:, 0] != 0)))
                raise ValueError(
                    f"The exposure in column {self.exposure.name!r} is 0 in row "
                    f"{rows[row]}, where y is {target.y[row, 0]:g}. Correct the row, "
                    "or drop it."
                )
            weights = np.where(values[self.exposure.position] == 0, 0, weights)
            return self.applied(target.take(~is_empty), values, weights)
        return _as_rates(loss, target, offset, exposure), weights


def _as_rates(
    loss: Deviance, target: Target, offset: Floats, exposure: Floats
) -> Target:
    totals = target.y[:, 0]
    size = exposure * np.exp(offset) if loss.link is LOG else exposure
    rates = totals / size - (offset if loss.link is IDENTITY else 0)
    factors = size**loss.size_power
    amounts = (
        np.column_stack([np.ones(len(size)), totals, exposure, size]) / factors[:, None]
    )
    return replace(
        Target.of_numbers(loss, rates[:, None], target.weights * factors),
        amounts=amounts,
    )


def in_training_units(target: Target) -> Target:
    """Put a true offset on the scale that the target's scores are trained on."""
    if target.offset is None:
        return target
    return replace(target, offset=target.offset / target.to_raw[0])


def read_offsets(table: Table, offsets: Offsets) -> Values:
    """Read just the offsets, before the other columns have been typed."""
    columns = {}
    for column in offsets.columns:
        numbers = column.read(table.column(column.position))
        columns[column.position] = laid_out(numbers, table.stored_rows(column.position))
    return Values(columns, table.n_rows)
