"""Figures, colours and labels."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

try:
    import matplotlib.pyplot as plt
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Plots need matplotlib. Install it with `python -m pip install matplotlib`, or "
        'with `python -m pip install ".[plot]"` in a clone of skfeatnn.',
        name="matplotlib",
    ) from error

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#B0B0B0"
_MAX_LINES, _LINE_INCHES = 4, 0.17


def new_grid(n_panels: int, n_across: int, width: float, height: float) -> list[Axes]:
    """Return the axes of a new figure. `width` and `height` are one panel's."""
    n_across = min(n_across, n_panels)
    n_down = math.ceil(n_panels / n_across)
    figure = plt.figure(
        figsize=(width * n_across, height * n_down), layout="constrained"
    )
    return [
        figure.add_subplot(n_down, n_across, place + 1) for place in range(n_panels)
    ]


def new_axes(width: float, height: float) -> Axes:
    return new_grid(1, 1, width, height)[0]


def wrap(names: Any, width: int = 48) -> list[str]:
    return [
        textwrap.fill(str(name), width, max_lines=_MAX_LINES, placeholder=" …")
        for name in names
    ]


def height_for(labels: list[str]) -> float:
    tallest = max((label.count("\n") + 1 for label in labels), default=1)
    return max(3.0, 0.8 + len(labels) * (0.06 + tallest * _LINE_INCHES))
