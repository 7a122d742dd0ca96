"""Plots of the papers' parts and studies."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from skfeatnn import BackpropClassifier, BackpropRegressor, InfoGainSelector
from skfeatnn.plot._canvas import (
    BLUE,
    GREY,
    ORANGE,
    check_kind,
    height_for,
    input_names,
    new_axes,
    new_grid,
    wrap,
)
from skfeatnn.studies import DnfStudy

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes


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
    check_kind(selector, "plot_scores", InfoGainSelector)
    support = selector.get_support()
    shown = np.lexsort((~support, -selector.scores_))[:max_columns]
    labels = wrap(input_names(selector)[shown])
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
    is_corrected = selector.k is not None or selector.threshold in (
        "auto",
        "significant",
    )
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
    check_kind(study, "plot_generations", DnfStudy)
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
            ours.groupby("concept"), cycle("os^Dv"), strict=False
        ):
            axes.plot(rows.generation, rows[column], marker=marker, label=concept)
        axes.set(xlabel="generation", ylabel=label)
        axes.locator_params("x", integer=True)
        if column != "dispersion":
            axes.set_ylim(0)
    ax[0].legend()
    return ax


def plot_loss(
    network: BackpropClassifier | BackpropRegressor, *, ax: Axes | None = None
) -> Axes:
    """Draw the training loss by epoch, and the validation loss if rows were held out.

    Parameters
    ----------
    network : BackpropClassifier or BackpropRegressor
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
    check_kind(network, "plot_loss", BackpropClassifier, BackpropRegressor)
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
