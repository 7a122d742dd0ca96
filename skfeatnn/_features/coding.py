"""The thermometer codes of a whole table."""

from __future__ import annotations

from collections.abc import Container

from skfeatnn._binning.cuts import Binning, Cuts
from skfeatnn._features.thermometer import Code, Style, fit_code
from skfeatnn._target.training_set import TrainingSet

MAX_BITS = 200_000
REMEDY = "lower `n_bins` or `max_categories`, or select columns first"


def fit_codes(
    data: TrainingSet,
    binning: Binning,
    cuts: Cuts,
    style: Style,
    *,
    has_first: Container[int] = (),
) -> list[Code]:
    """Return a code for each column that is read, with at least one bit among them."""
    schema, values, target = data
    # A description length counts cases, and a quantile follows the weights.
    weights = target.evidence if binning.is_supervised else target.weights
    codes, n_bits = [], 0
    for position, compact in values.each_compact(weights, target.strata):
        column = schema.columns[position]
        own = binning._replace(cuts=cuts.get(position))
        code = fit_code(column, compact, own, style)
        if position in has_first and column.kind not in ("unordered", "empty"):
            code = code.with_first_bit()
        codes.append(code)
        n_bits += len(code.bits)
        check_code_length(n_bits, column.name)
    if not n_bits:
        # The next step needs an input, if only to learn the class shares.
        codes[:1] = [(codes[0] if codes else Code(schema.columns[0])).with_first_bit()]
    return codes


def check_code_length(n_bits: int, name: str) -> None:
    if n_bits > MAX_BITS:
        raise ValueError(
            f"The code passes the limit of {MAX_BITS:,} bits at column {name!r}. To "
            f"shorten it, {REMEDY}."
        )
