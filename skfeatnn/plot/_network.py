"""A network's units and links."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from skfeatnn import BackpropClassifier, BackpropRegressor
from skfeatnn.plot import _canvas
from skfeatnn.plot._canvas import (
    BLUE,
    ORANGE,
    add_legend,
    check_kind,
    height_for,
    new_axes,
    wrap,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_network(
    network: BackpropClassifier | BackpropRegressor,
    input_names: Sequence[str] | None = None,
    *,
    max_inputs: int = 25,
    max_links: int = 90,
    ax: Axes | None = None,
) -> Axes:
    """Draw the links and units that remain in a network, usually a pruned one.

    A link's width shows its weight against the largest in the layer.

    Parameters
    ----------
    network : BackpropClassifier or BackpropRegressor
        A fitted network.
    input_names : sequence of str, optional
        A name for each input, such as an encoder's ``get_feature_names_out()``.
    max_inputs, max_links : int, default=25 and 90
        A larger network is drawn by the inputs and links that move its output most.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from skfeatnn import NeuroRuleClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> from skfeatnn.plot import plot_network
    >>> X, y = load_dnf_concept("y1", return_X_y=True)
    >>> model = NeuroRuleClassifier(random_state=0).fit(X, y)
    >>> ax = plot_network(model.network_, model.network_input_names_)
    >>> len(ax.lines) == model.network_.n_links_
    True
    """
    check_kind(network, "plot_network", BackpropClassifier, BackpropRegressor)
    names = (
        _canvas.input_names(network) if input_names is None else np.asarray(input_names)
    )
    if len(names) != network.n_features_in_:
        raise ValueError(f"Got {len(names)} names for {network.n_features_in_} inputs.")
    coefs = _strongest(network.coefs_, max_inputs, max_links)
    units = [np.flatnonzero(coef.any(axis=1)) for coef in coefs]
    units.append(np.arange(coefs[-1].shape[1]))
    heights = [(np.arange(len(layer)) + 0.5) / max(len(layer), 1) for layer in units]
    for depth in range(1, len(coefs)):
        # A unit sits among its inputs, which leaves fewer crossings.
        pulls = np.abs(coefs[depth - 1][np.ix_(units[depth - 1], units[depth])])
        units[depth] = units[depth][
            np.argsort(heights[depth - 1] @ pulls / (pulls.sum(axis=0) + 1e-300))
        ]
    labels = wrap(names[units[0]], 60, 2)
    ax = ax or new_axes(10, height_for(labels))
    for depth, coef in enumerate(coefs):
        weights = coef[np.ix_(units[depth], units[depth + 1])]
        for source, target in np.argwhere(weights):
            weight = weights[source, target]
            ax.plot(
                [depth, depth + 1],
                [heights[depth][source], heights[depth + 1][target]],
                color=BLUE if weight > 0 else ORANGE,
                linewidth=0.4 + 3.6 * abs(weight) / np.abs(weights).max(),
            )
    for depth, height in enumerate(heights):
        ax.scatter(
            np.full(len(height), depth),
            height,
            90,
            "white",
            edgecolors="black",
            zorder=3,
        )
    ax.set_yticks(heights[0], labels, parse_math=False)
    outputs = getattr(network, "classes_", [f"output {unit}" for unit in units[-1]])
    right = ax.secondary_yaxis("right")
    right.set_yticks(heights[-1], wrap(outputs[-len(units[-1]) :]), parse_math=False)
    ax.set(xticks=[], ylim=(1, 0), frame_on=False)
    right.spines["right"].set_visible(False)
    for side in (ax, right):
        side.tick_params(length=0)
    n_drawn = sum(map(np.count_nonzero, coefs))
    if n_drawn < (n_links := sum(map(np.count_nonzero, network.coefs_))):
        ax.set_title(f"The strongest {n_drawn} of {n_links:,} links")
    add_legend(ax, {"positive weight": BLUE, "negative weight": ORANGE})
    return ax


def _strongest(coefs: list[Any], max_inputs: int, max_links: int) -> list[Any]:
    """Zero the links with the least weight on any path to an output."""
    if (
        coefs[0].any(axis=1).sum() <= max_inputs
        and sum(map(np.count_nonzero, coefs)) <= max_links
    ):
        return coefs
    strengths: list[Any] = []
    onward = np.ones(coefs[-1].shape[1])
    for coef in reversed(coefs):
        strengths.insert(0, np.abs(coef) * onward)
        onward = np.linalg.norm(strengths[0], axis=1)
    is_live = np.isin(range(len(onward)), np.argsort(-onward)[:max_inputs])
    kept = []
    for coef, strength in zip(coefs, strengths, strict=True):
        strength = strength * is_live[:, None]
        size = max_links // len(coefs)
        kept.append(
            coef * (strength > np.sort(np.append(strength, [0] * size))[-size - 1])
        )
        is_live = kept[-1].any(axis=0)
    for depth in range(len(kept) - 1, 0, -1):
        kept[depth - 1] *= kept[depth].any(axis=1)
    return kept
