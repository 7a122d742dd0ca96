"""The papers' data, generators of boolean concepts, and a simulated portfolio."""

from skfeatnn.datasets._concepts import (
    load_dnf_concept,
    make_dnf,
    make_multiplexer,
    make_parity,
)
from skfeatnn.datasets._credit import load_german_credit, load_toy_credit
from skfeatnn.datasets._motor import make_motor_portfolio

__all__ = [
    "load_dnf_concept",
    "load_german_credit",
    "load_toy_credit",
    "make_dnf",
    "make_motor_portfolio",
    "make_multiplexer",
    "make_parity",
]
