"""A model's document: one page of HTML, which loads nothing."""

from __future__ import annotations

import math
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.schema import Schema
from skfeatnn._input.values import Floats, Values
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._tables.reports.validation import Outcomes, measures
from skfeatnn._target.ranking import gains

_N_BANDS, _N_CURVE_POINTS = 10, 100
_KINDS = {
    "unordered": "category",
    "ordered": "ordered category",
    "empty": "excluded or empty",
}


class Chart(NamedTuple):
    """Points on two axes that share a range, so that the diagonal means something."""

    points: list[tuple[float, float]]
    ticks: list[tuple[float, str]]

    @classmethod
    def of(cls, x: Any, y: Any) -> Chart:
        """Place the points and the ticks from 0 to 1."""
        low, high = min(*x, *y, 0), max(*x, *y)
        rough = (high - low) / 5 or 1
        power = 10 ** math.floor(math.log10(rough))
        step = next(
            power * each for each in (1, 2, 5, 10) if power * each >= rough * (1 - 1e-9)
        )
        first = math.floor(low / step)
        ticks = step * np.arange(
            first, max(math.ceil(high / step - 1e-9), first + 1) + 1
        )
        places = (
            (np.asarray(each) - ticks[0]) / np.ptp(ticks) for each in (x, y, ticks)
        )
        across, up, at = (each.round(4).tolist() for each in places)
        return cls(
            list(zip(across, up, strict=True)),
            [(a, f"{t:.4g}") for a, t in zip(at, ticks, strict=True)],
        )


def shapes(
    breakdown: Breakdown,
    places: NDArray[Any],
    outcomes: Outcomes,
    counts: Floats,
    mix: Floats,
) -> list[tuple[str, pd.DataFrame]]:
    """Return each column's rows, and then together the terms that are met or not.

    `mix` weighs the raw scores, to give the effect that is drawn.
    """
    y, score, weights = outcomes.ranked()
    by_row = np.column_stack([weights, weights * y, weights * score, counts])
    columns, conditions = [], []
    for profile, sums in zip(
        breakdown.profiles, breakdown.counts(places, by_row), strict=True
    ):
        means = sums[:, 1:3] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)
        rows = pd.DataFrame(
            {
                "condition": profile.conditions,
                "training": profile.counts / profile.counts.sum(),
                "share": sums[:, 3] / counts.sum(),
                "observed": means[:, 0],
                "predicted": means[:, 1],
                "effect": profile.effects @ mix + 0.0,
            }
        )
        if profile.position is None:
            conditions.append(rows[:1])
        else:
            is_used = rows.training.iat[-1] + rows.share.iat[-1] > 1e-9
            columns.append((profile.name, rows if is_used else rows[:-1]))
    return [*columns, ("Conditions", pd.concat(conditions))] if conditions else columns


def described_columns(schema: Schema, values: Values, weights: Floats) -> pd.DataFrame:
    """Describe the columns, of which `values` has those that the model reads."""
    gaps = {p: np.average(np.isnan(values[p]), weights=weights) for p in values.columns}
    return pd.DataFrame(
        {
            "Column": column.name,
            "Read as": _KINDS.get(column.kind, column.kind),
            "In the model": "yes" if column.position in values.columns else "no",
            "Missing here": f"{gaps[column.position]:.1%}"
            if column.position in values.columns
            else "",
        }
        for column in schema.columns
    )


def render(
    outcomes: Outcomes, by_term: list[tuple[str, pd.DataFrame]], **parts: Any
) -> str:
    bands, curve = (
        gains(*outcomes.ranked(), n, outcomes.has_classes)
        for n in (_N_BANDS, _N_CURVE_POINTS)
    )
    observed = bands["event_rate" if outcomes.has_classes else "mean"]
    gain = curve.cumulative_gain.fillna(0)
    return _template().render(
        measures=measures(outcomes),
        threshold=outcomes.threshold,
        shapes=by_term,
        largest=max((rows.effect.abs().max() for _, rows in by_term), default=0) or 1,
        bands=bands.reset_index(),
        calibration=Chart.of(bands.mean_score, observed),
        curve=Chart.of([0, *curve.cumulative_share], [0, *gain]),
        **parts,
    )


def _cell(value: Any) -> str:
    if (
        value is None
        or value is pd.NaT
        or (isinstance(value, float) and math.isnan(value))
    ):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    number = float(value)
    if number.is_integer() or abs(number) >= 1000:
        return f"{number + 0.0:,.0f}"
    return f"{number:.3f}" if abs(number) >= 0.001 else f"{number:.2g}"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("skfeatnn._tables", "reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("document.html")
