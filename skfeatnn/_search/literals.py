"""A literal is a feature or its negation, held as one whole number.

These work in kernels, in plain Python, and on arrays.
"""

from __future__ import annotations

from typing import Any

from skfeatnn._jit import helper

# Literals that must all hold, usually rising.
Term = tuple[int, ...]


@helper
def literal_of(feature: Any, is_negated: Any) -> Any:
    return 2 * feature + is_negated


@helper
def feature_of(literal: Any) -> Any:
    return literal >> 1


@helper
def is_negation(literal: Any) -> Any:
    return literal & 1


@helper
def opposite(literal: Any) -> Any:
    return literal ^ 1


@helper
def passing_words(words: Any, literal: int) -> Any:
    """Return the rows that pass a literal, given those on which its feature is on."""
    return ~words if is_negation(literal) else words
