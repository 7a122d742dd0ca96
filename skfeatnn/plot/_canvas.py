"""Figures, colours and labels, and the check of what a plot was given."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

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
    figure.get_layout_engine().set(h_pad=0.15)  # type: ignore[union-attr, call-arg]
    grid = figure.add_gridspec(n_down, n_across)
    return [figure.add_subplot(grid[place]) for place in range(n_panels)]


def new_axes(width: float, height: float) -> Axes:
    return new_grid(1, 1, width, height)[0]


def wrap(names: Any, width: int = 48, max_lines: int = _MAX_LINES) -> list[str]:
    return [
        textwrap.fill(str(name), width, max_lines=max_lines, placeholder=" …")
        for name in names
    ]


def height_for(labels: list[str]) -> float:
    tallest = max((label.count("\n") + 1 for label in labels), default=1)
    return max(3.0, 0.8 + len(labels) * (0.06 + tallest * _LINE_INCHES))


def add_legend(ax: Axes, colours: dict[str, str]) -> None:
    lines = [
        plt.Line2D([], [], color=colour, linewidth=3) for colour in colours.values()
    ]
    ax.legend(
        lines,
        colours,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=len(lines),
        frameon=False,
    )


def check_kind(given: Any, plot: str, *kinds: type) -> None:
    if not isinstance(given, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        hint = " Pass one of its steps." if hasattr(given, "steps") else ""
        if hasattr(given, "network_") and hasattr(kinds[0], "coefs_"):
            hint = " Pass its `network_`."
        raise TypeError(f"{plot} takes a {names}, not a {type(given).__name__}.{hint}")
    if hasattr(given, "fit"):
        check_is_fitted(given)


def input_names(estimator: Any) -> np.ndarray:
    numbered = [f"x{position}" for position in range(estimator.n_features_in_)]
    return np.asarray(getattr(estimator, "feature_names_in_", numbered))
