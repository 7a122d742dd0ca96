"""Plots of the papers' parts and studies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skfeatnn.plot._canvas import (
    BLUE,
    GREY,
    ORANGE,
    height_for,
    new_axes,
    new_grid,
    wrap,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from skfeatnn import BackpropClassifier, InfoGainSelector
    from skfeatnn.studies import DnfStudy

_MAX_NETWORK_INPUTS = 150


def plot_scores(
    selector: InfoGainSelector, *, max_columns: int = 40, ax: Axes | None = None
) -> Axes:
    """Draw each column's score, with the threshold that selection applied.

    Parameters
    ----------
    selector : InfoGainSelector
        A fitted selector.
    max_columns : int, default=40
        Draw only this many of the best columns.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from skfeatnn import InfoGainSelector
    >>> from skfeatnn.datasets import load_german_credit
    >>> from skfeatnn.plot import plot_scores
    >>> selector = InfoGainSelector().fit(*load_german_credit(return_X_y=True))
    >>> len(plot_scores(selector).patches)
    20
    """
    support = selector.get_support()
    shown = np.lexsort((~support, -selector.scores_))[:max_columns]
    labels = wrap(_input_names(selector)[shown])
    ax = ax or new_axes(8, height_for(labels))
    for is_kept, colour, label in ((True, BLUE, "kept"), (False, GREY, "dropped")):
        if len(places := np.flatnonzero(support[shown] == is_kept)):
            scores = selector.scores_[shown[places]]
            ax.barh(places, scores, color=colour, label=label)
            # A score of 0 has no bar to show its colour.
            ax.plot(scores, places, "o", color=colour, markersize=4, clip_on=False)
    ax.axvline(
        selector.threshold_,
        color=ORANGE,
        linestyle="--",
        label="threshold",
        clip_on=False,
        zorder=3,
    )
    ax.set_yticks(range(len(shown)), labels, parse_math=False)
    is_corrected = selector.k is not None or selector.threshold == "auto"
    measure = selector.criterion.replace("_", " ") + (
        " beyond chance" if is_corrected else ""
    )
    ax.set(xlabel=measure, xlim=(0, None), ylim=(len(shown) - 0.4, -0.6))
    ax.legend(loc="lower right")
    return ax


def plot_generations(
    study: DnfStudy, *, ax: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Draw dispersion, epochs and time by generation: the first paper's Figures 2 to 4.

    Parameters
    ----------
    study : DnfStudy
        The result of :func:`~skfeatnn.studies.run_dnf_study`.
    ax : sequence of three matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    sequence of matplotlib.axes.Axes
        The three axes drawn on.

    Examples
    --------
    >>> from skfeatnn.plot import plot_generations
    >>> from skfeatnn.studies import run_dnf_study
    >>> [ax.get_ylabel() for ax in plot_generations(run_dnf_study(n_runs=1))]
    ['dispersion (bits)', 'epochs', 'training time (ms)']
    """
    if ax is None:
        ax = new_grid(3, 3, 3.7, 3.5)
    ours = study.training.dropna(subset="dispersion")
    measures = {
        "dispersion": "dispersion (bits)",
        "epochs": "epochs",
        "ms": "training time (ms)",
    }
    for axes, (column, label) in zip(ax, measures.items(), strict=True):
        for (concept, rows), marker in zip(
            ours.groupby("concept"), "os^", strict=False
        ):
            axes.plot(rows.generation, rows[column], marker=marker, label=concept)
        axes.set(xlabel="generation", ylabel=label, xticks=ours.generation.unique())
        if column != "dispersion":
            axes.set_ylim(0)
    ax[0].legend()
    return ax


def plot_loss(network: BackpropClassifier, *, ax: Axes | None = None) -> Axes:
    """Draw the training loss by epoch, and the validation loss if rows were held out.

    Parameters
    ----------
    network : BackpropClassifier
        A fitted network.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from skfeatnn import BackpropClassifier
    >>> from skfeatnn.datasets import make_dnf
    >>> from skfeatnn.plot import plot_loss
    >>> network = BackpropClassifier(random_state=0).fit(*make_dnf(random_state=0))
    >>> [line.get_label() for line in plot_loss(network).lines]
    ['training', 'validation']
    """
    check_is_fitted(network)
    ax = ax or new_axes(6, 4)
    for curve, colour, label in (
        (network.loss_curve_, BLUE, "training"),
        (network.validation_loss_curve_, ORANGE, "validation"),
    ):
        if curve:
            ax.plot(range(1, len(curve) + 1), curve, color=colour, label=label)
    ax.set(xlabel="epoch", ylabel=network.loss.replace("_", " "))
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend()
    return ax


def plot_network(
    network: BackpropClassifier,
    input_names: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the links and units that remain in a network, usually a pruned one.

    Blue links are positive and orange ones negative. Their width shows their weight
    against the largest in the layer.

    Parameters
    ----------
    network : BackpropClassifier
        A fitted network that uses at most 150 inputs.
    input_names : sequence of str, optional
        A name for each input, such as an encoder's ``get_feature_names_out()``.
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
    check_is_fitted(network)
    names = _input_names(network) if input_names is None else np.asarray(input_names)
    if len(names) != network.n_features_in_:
        raise ValueError(f"Got {len(names)} names for {network.n_features_in_} inputs.")
    coefs = network.coefs_
    units = [np.flatnonzero(coef.any(axis=1)) for coef in coefs]
    units.append(np.arange(coefs[-1].shape[1]))
    if len(units[0]) > _MAX_NETWORK_INPUTS:
        raise ValueError(
            f"The network uses {len(units[0])} inputs, and a plot can show "
            f"{_MAX_NETWORK_INPUTS}. Fit it with prune=True, or on fewer inputs."
        )
    labels = wrap(names[units[0]])
    ax = ax or new_axes(9, height_for(labels))
    heights = [(np.arange(len(layer)) + 0.5) / max(len(layer), 1) for layer in units]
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
    right = ax.secondary_yaxis("right")
    right.set_yticks(
        heights[-1], wrap(network.classes_[-len(units[-1]) :]), parse_math=False
    )
    ax.set(xticks=[], ylim=(1, 0), frame_on=False)
    right.spines["right"].set_visible(False)
    for side in (ax, right):
        side.tick_params(length=0)
    return ax


def _input_names(estimator: Any) -> np.ndarray:
    numbered = [f"x{position}" for position in range(estimator.n_features_in_)]
    return np.asarray(getattr(estimator, "feature_names_in_", numbered))
