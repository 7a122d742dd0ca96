"""Links: how a raw score becomes a prediction, in Python and in each export."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from skfeatnn._input.values import Floats

_LARGEST_EXPONENT = np.log(np.finfo(float).max) - 1


# Adds a node to an ONNX graph, given its operator and operands, and returns its output.
AddNode = Callable[..., str]


class Link(NamedTuple):
    """`of_mean` gives the score, `inverse` the mean, and `slope` how fast that rises.

    `activation` names the inverse, `sql` writes it with {} for the score, and `onnx`
    builds it. `unit` follows a reason's size.
    """

    of_mean: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    activation: str
    unit: str
    sql: str
    onnx: Callable[[AddNode, str], str]


IDENTITY = Link(
    of_mean=lambda mean: mean,
    inverse=lambda score: score,
    slope=np.ones_like,
    activation="identity",
    unit="more",
    sql="{}",
    onnx=lambda add, score: score,
)
LOG = Link(
    of_mean=lambda mean: np.log(mean.clip(1e-9)),
    inverse=lambda score: np.exp(np.minimum(score, _LARGEST_EXPONENT)),
    slope=lambda mean: mean,
    activation="exp",
    unit="on the log scale",
    sql="EXP({})",
    onnx=lambda add, score: add("Exp", score),
)
LOGIT = Link(
    of_mean=lambda mean: logit(mean.clip(1e-9, 1 - 1e-9)),
    inverse=expit,
    slope=lambda mean: mean * (1 - mean),
    activation="logistic",
    unit="log-odds",
    sql="1 / (1 + EXP(-{}))",
    onnx=lambda add, score: add(
        "Div", 1.0, add("Add", add("Exp", add("Neg", score)), 1.0)
    ),
)
