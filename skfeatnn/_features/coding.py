"""The thermometer codes of a whole table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import Binning, Cuts, choose_cuts, parting_cuts
from skfeatnn._binning.histogram import Histogram, histogram_of
from skfeatnn._features.knots import knots_around, ramp_knots
from skfeatnn._features.thermometer import Code, code_of
from skfeatnn._input.columns import RARE_SHARE
from skfeatnn._target.training_set import TrainingSet

MAX_BITS = 200_000
REMEDY = "lower `n_bins` or `max_categories`, or select columns first"


def textbook_codes(
    data: TrainingSet, binning: Binning, cuts: Cuts, interpolate: bool
) -> Iterator[Code]:
    """Yield the encoder's code for each column, cut by a textbook strategy."""
    target = data.target
    # A description length counts cases, and a quantile follows the weights.
    by_row = target.evidence if binning.is_supervised else target.weights
    for position, compact in data.values.each_compact(by_row, target.strata):
        column, (numbers, weights, strata) = data.schema.columns[position], compact
        if column.kind in ("unordered", "empty"):
            yield code_of(column, Histogram(numbers[:0], weights[:0]), np.empty(0))
            continue
        given = binning._replace(cuts=cuts.get(position))
        labels = strata if given.is_supervised else None
        histogram = histogram_of(column.ordinary(numbers), weights, labels)
        column = column.with_rare_states(numbers, weights, RARE_SHARE * weights.sum())
        chosen, knots = choose_cuts(column, histogram, given), None
        if interpolate:
            knots = ramp_knots(column, histogram, chosen, position in cuts)
        yield code_of(column, histogram, chosen, knots)


def merged_codes(
    table: BinnedTable,
    interpolate: bool,
    n_bins: int,
    *,
    keeps_cuts: bool = False,
    **detail: bool,
) -> Iterator[Code]:
    """Yield a code for each column's merged bins. States take the median's steps.

    With `keeps_cuts`, a ramp ends at every cut, even where there are no values.
    """
    for binned in table.columns.values():
        column, histogram = binned.column, binned.histogram
        if not np.isnan(column.median):
            states = (*column.special, *[np.nan] * column.has_gaps)
            column = replace(column, rare_states=states)
        cuts, knots = binned.merged(n_bins, **detail), None
        if column.kind == "unordered":
            yield code_of(column, histogram, cuts)
            continue
        if interpolate:
            knots = ramp_knots(column, histogram, cuts, binned.is_fixed)
        if keeps_cuts and knots is not None:
            knots = knots_around(cuts, histogram.values)
        steps_at = parting_cuts(cuts, histogram.values) if binned.is_fixed else cuts
        yield code_of(column, histogram, cuts, knots, steps_at)


def listed_codes(codes: Iterable[Code]) -> list[Code]:
    """Refuse too long a code as soon as it shows, and give an empty one a bit."""
    listed, n_bits = [], 0
    for code in codes:
        listed.append(code)
        n_bits += len(code.bits)
        check_code_length(n_bits, code.column.name)
    if listed and not n_bits:
        # The next step needs an input, if only to learn the class shares.
        listed[0] = listed[0].with_first_bit()
    return listed


def check_code_length(n_bits: int, name: str) -> None:
    if n_bits > MAX_BITS:
        raise ValueError(
            f"The code passes the limit of {MAX_BITS:,} bits at column {name!r}. To "
            f"shorten it, {REMEDY}."
        )
