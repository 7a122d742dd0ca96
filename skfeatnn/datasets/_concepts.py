"""Boolean concepts. A term is a tuple of attribute numbers, negative where negated."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state, check_scalar

from skfeatnn.datasets._bunch import package

_PAPER_TERMS = {
    "y1": ((-6, -7, 8), (4, -7, -8), (-3, 5, 7)),
    "y2": ((1, -6, 8), (-1, 4, 8), (1, -8, -9)),
    "y3": ((1, -8, -9), (-1, -2, -6), (-1, 2, 8)),
}


def load_dnf_concept(
    name: str, *, return_X_y: bool = False, as_frame: bool = True
) -> Any:
    """Load the truth table of one of Ragavan and Piramuthu's three concepts.

    Each has 512 rows over the attributes x1 to x9, and 192 of them are positive.

    Parameters
    ----------
    name : {"y1", "y2", "y3"}
        The concept.
    return_X_y : bool, default=False
        Return ``(data, target)`` and not a Bunch.
    as_frame : bool, default=True
        Return pandas objects, and not arrays.

    Returns
    -------
    Bunch or tuple
        With `data`, `target`, `frame`, `feature_names` and `terms`. In a term, 8
        stands for x8 and -6 for not x6.

    Examples
    --------
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> load_dnf_concept("y1").terms
    ((-6, -7, 8), (4, -7, -8), (-3, 5, 7))
    """
    if name not in _PAPER_TERMS:
        raise ValueError(f"`name` must be one of {list(_PAPER_TERMS)}, not {name!r}.")
    X = np.array(list(product((0, 1), repeat=9)))
    frame = pd.DataFrame(X, columns=[f"x{number}" for number in range(1, 10)])
    frame[name] = any_term(X, _PAPER_TERMS[name])
    return package(frame, return_X_y, as_frame, terms=_PAPER_TERMS[name])


def make_dnf(
    n_samples: int = 1000,
    *,
    n_features: int = 40,
    n_terms: int = 8,
    n_literals: int = 4,
    flip_y: float = 0.0,
    return_terms: bool = False,
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Draw random bits, labelled by a random formula in disjunctive normal form.

    Parameters
    ----------
    n_samples : int, default=1000
        Rows.
    n_features : int, default=40
        Attributes.
    n_terms : int, default=8
        Conjunctions in the formula.
    n_literals : int, default=4
        Attributes in each, drawn at random and negated half of the time.
    flip_y : float, default=0.0
        Chance that a label is inverted. For one seed, it changes nothing else.
    return_terms : bool, default=False
        Also return the terms. In each, 1 stands for the first column and -1 for its
        negation.
    random_state : int or RandomState, optional
        Seeds the formula, the rows and the noise.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Bits.
    y : ndarray of shape (n_samples,)
        Labels, 0 or 1.
    terms : list of tuple of int
        Only with `return_terms`.

    Examples
    --------
    >>> from skfeatnn.datasets import make_dnf
    >>> X, y = make_dnf(500, n_features=20, flip_y=0.1, random_state=0)
    >>> X.shape, y.shape
    ((500, 20), (500,))
    """
    check_scalar(n_terms, "n_terms", Integral, min_val=1)
    check_scalar(n_literals, "n_literals", Integral, min_val=1, max_val=n_features)
    rng = _generator(random_state)
    terms = []
    for _ in range(n_terms):
        numbers = np.sort(rng.choice(n_features, n_literals, replace=False)) + 1
        terms.append(tuple((numbers * rng.choice([-1, 1], n_literals)).tolist()))
    X = _random_bits(n_samples, n_features, n_literals, rng)
    y = _flip(any_term(X, terms), flip_y, rng)
    return (X, y, terms) if return_terms else (X, y)


def make_multiplexer(
    n_samples: int = 1000,
    *,
    n_features: int = 32,
    n_address_bits: int = 3,
    flip_y: float = 0.0,
    random_state: Any = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Draw random bits, labelled by the data bit that the address bits point to.

    Parameters
    ----------
    n_samples : int, default=1000
        Rows.
    n_features : int, default=32
        Attributes: the address bits, highest first, then the data bits, then noise.
    n_address_bits : int, default=3
        3 gives the 11-multiplexer.
    flip_y : float, default=0.0
        Chance that a label is inverted. For one seed, it changes nothing else.
    random_state : int or RandomState, optional
        Seeds the rows and the noise.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Bits.
    y : ndarray of shape (n_samples,)
        Labels, 0 or 1.

    Examples
    --------
    >>> from skfeatnn.datasets import make_multiplexer
    >>> X, y = make_multiplexer(n_features=3, n_address_bits=1, random_state=0)
    >>> bool((y == (1 - X[:, 0]) * X[:, 1] + X[:, 0] * X[:, 2]).all())
    True
    """
    check_scalar(n_address_bits, "n_address_bits", Integral, min_val=1)
    rng = _generator(random_state)
    X = _random_bits(n_samples, n_features, n_address_bits + 2**n_address_bits, rng)
    address = X[:, :n_address_bits] @ 2 ** np.arange(n_address_bits)[::-1]
    return X, _flip(X[np.arange(n_samples), n_address_bits + address], flip_y, rng)


def make_parity(
    n_samples: int = 1000,
    *,
    n_features: int = 16,
    n_relevant: int = 4,
    flip_y: float = 0.0,
    random_state: Any = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Draw random bits, labelled 1 where an odd number of the first few are on.

    Parameters
    ----------
    n_samples : int, default=1000
        Rows.
    n_features : int, default=16
        Attributes.
    n_relevant : int, default=4
        How many of them decide the label.
    flip_y : float, default=0.0
        Chance that a label is inverted. For one seed, it changes nothing else.
    random_state : int or RandomState, optional
        Seeds the rows and the noise.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Bits.
    y : ndarray of shape (n_samples,)
        Labels, 0 or 1.

    Examples
    --------
    >>> from skfeatnn.datasets import make_parity
    >>> X, y = make_parity(n_relevant=2, random_state=0)
    >>> bool((y == X[:, 0] ^ X[:, 1]).all())
    True
    """
    check_scalar(n_relevant, "n_relevant", Integral, min_val=1)
    rng = _generator(random_state)
    X = _random_bits(n_samples, n_features, n_relevant, rng)
    return X, _flip(X[:, :n_relevant].sum(axis=1) % 2, flip_y, rng)


def _generator(random_state: Any) -> np.random.RandomState:
    # check_random_state(None) would draw from NumPy's global generator.
    return (
        np.random.RandomState()
        if random_state is None
        else check_random_state(random_state)
    )


def _random_bits(
    n_samples: int, n_features: int, n_needed: int, rng: np.random.RandomState
) -> NDArray[np.int64]:
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_features, "n_features", Integral, min_val=n_needed)
    return rng.randint(2, size=(n_samples, n_features), dtype=np.int64)


def any_term(X: NDArray[Any], terms: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    holds = [(X[:, np.abs(t) - 1] == np.greater(t, 0)).all(axis=1) for t in terms]
    return np.any(holds, axis=0).astype(np.int64)


def _flip(y: NDArray[np.int64], chance: float, rng: np.random.RandomState) -> Any:
    if not 0 <= chance <= 1:
        raise ValueError(f"`flip_y` must be between 0 and 1, not {chance!r}.")
    return y ^ (rng.random_sample(len(y)) < chance)
