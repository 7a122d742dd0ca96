"""Plots of fitted estimators and studies. They need matplotlib.

Each function draws on `ax`, or on a new figure, and returns the axes that it drew on.
"""

from skfeatnn.plot._effects import plot_effects, plot_explanation
from skfeatnn.plot._fringe import plot_fringe
from skfeatnn.plot._network import plot_network
from skfeatnn.plot._parts import plot_generations, plot_loss, plot_scores

__all__ = [
    "plot_effects",
    "plot_explanation",
    "plot_fringe",
    "plot_generations",
    "plot_loss",
    "plot_network",
    "plot_scores",
]
