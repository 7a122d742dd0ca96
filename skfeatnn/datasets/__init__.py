"""The papers' data, and generators of boolean concepts."""

from skfeatnn.datasets._concepts import (
    load_dnf_concept,
    make_dnf,
    make_multiplexer,
    make_parity,
)
from skfeatnn.datasets._credit import load_german_credit, load_toy_credit

__all__ = [
    "load_dnf_concept",
    "load_german_credit",
    "load_toy_credit",
    "make_dnf",
    "make_multiplexer",
    "make_parity",
]
