"""The thermometer codes of a whole table."""

from __future__ import annotations

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.cuts import Binning
from skfeatnn._data.schema import Schema
from skfeatnn._data.settings import Cuts
from skfeatnn._data.values import Values
from skfeatnn._encoder.thermometer import Code, fit_code

MAX_BITS = 200_000
REMEDY = "lower `n_bins` or `max_categories`, or select columns first"


def fit_codes(
    schema: Schema,
    values: Values,
    weights: NDArray[np.float64],
    y: NDArray[np.intp] | None,
    binning: Binning,
    cuts: Cuts,
    interpolate: bool,
    has_first: Container[int] = (),
) -> list[Code]:
    """Return a code for each column of `values`, with at least one bit among them."""
    codes, n_bits = [], 0
    for position, compact in values.each_compact(weights, y):
        column = schema.columns[position]
        own = binning._replace(cuts=cuts.get(position))
        code = fit_code(column, compact, own, interpolate)
        if position in has_first and column.kind not in ("unordered", "empty"):
            code = code.with_first_bit()
        codes.append(code)
        if (n_bits := n_bits + len(code.bits)) > MAX_BITS:
            raise ValueError(
                f"The code passes the limit of {MAX_BITS:,} bits at column "
                f"{column.name!r}. To shorten it, {REMEDY}."
            )
    if not n_bits:
        # The next step needs an input, if only to learn the class shares.
        codes[:1] = [(codes[0] if codes else Code(schema.columns[0])).with_first_bit()]
    return codes
