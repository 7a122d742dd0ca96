"""The standard errors of a card's effects, with its rows taken as given."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import block_diag

from skfeatnn._additive.kernels import add_outer_products
from skfeatnn._additive.model import Fitted
from skfeatnn._additive.parts import slot_matrix
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.additive import AdditiveHead, Row, Term
from skfeatnn._target.links import IDENTITY

# Inverting the curvature takes time with the cube of this.
MAX_CARD_ROWS = 2000
# A vague prior keeps a row with no events, or two rows of the same cases, finite.
_PRIOR_VARIANCE = 16.0


def with_std_errors(head: AdditiveHead, fitted: Fitted) -> AdditiveHead:
    """Add those of an unpenalised regression on the card's rows, centred alike."""
    fit, values = fitted.fit, fitted.data.values
    if fit.loss.n_scores > 1 or sum(len(t.rows) for t in head.terms) > MAX_CARD_ROWS:
        return head
    weights = fitted.data.target.reweighted().exposures
    weights = weights / weights.sum()
    places = head.partitions.places(values)
    pairs = [
        _inputs_of(*each, values, weights)
        for each in zip(head.terms, places, strict=True)
    ]
    ones = sparse.csc_array(np.ones((values.n_rows, 1)))
    inputs = sparse.hstack([ones, *(each for each, _ in pairs)], "csc")
    # The intercept is the score of a case whose columns each have their mean effect.
    is_column = [
        term.position is not None
        for term, (each, _) in zip(head.terms, pairs, strict=True)
        for _ in range(each.shape[1])
    ]
    contrasts = block_diag([[1.0]], *(each for _, each in pairs))
    contrasts[0, 1:] = (weights @ inputs)[1:] * is_column
    covariance = _covariance(inputs.tocsr(), fit)
    errors = iter(
        np.sqrt(((contrasts @ covariance) * contrasts).sum(axis=1).clip(0)).tolist()
    )
    return replace(
        head,
        std_error=next(errors),
        terms=tuple(
            replace(
                term, rows=tuple(_with_error(row, next(errors)) for row in term.rows)
            )
            for term in head.terms
        ),
    )


def _with_error(row: Row, error: float) -> Row:
    return (
        replace(row, std_error=error)
        if row.counts is not None and row.counts.any()
        else row
    )


def _inputs_of(
    term: Term, places: NDArray[Any], values: Values, weights: Floats
) -> tuple[sparse.csc_array, Floats]:
    """Return a term's inputs, and the mix of their weights that is each row's effect.

    A sloped column has an input for each knot. A column leaves its commonest out.
    """
    cases = np.arange(values.n_rows)
    slots = places.astype(np.intp)
    shares = np.ones(values.n_rows)
    starts = np.arange(len(term.rows))
    if (heights := term.heights(places, values)) is not None:
        starts += starts >= sum(row.ramp is not None for row in term.rows)
        slots, cases = np.append(starts[slots], starts[slots] + 1), np.tile(cases, 2)
        shares = np.append(1 - heights, heights)
    totals = np.bincount(slots, shares * weights[cases], starts[-1] + 2)
    left_out = 1 if term.position is None else totals.argmax()
    is_used = (totals > 0) & (np.arange(len(totals)) != left_out)
    numbers, shape = np.cumsum(is_used) - 1, (values.n_rows, int(is_used.sum()))
    inputs = slot_matrix(cases, numbers[slots], shares * (slots != left_out), shape)
    contrasts = np.eye(len(totals))[starts] - totals * (term.position is not None)
    return inputs, contrasts[:, is_used]


def _covariance(inputs: sparse.csr_array, fit: AdditiveFit) -> Floats:
    gradients, curvatures = (each[:, 0] for each in fit.derivatives())
    prior = np.diag(np.append(1e-9, np.full(inputs.shape[1] - 1, 1 / _PRIOR_VARIANCE)))
    inverse: Any = np.linalg.inv(_gram(inputs, curvatures) + prior)
    # A group's rows err together, and squared error does not say where the noise is
    # larger. In both cases the residuals say, by Huber's and White's sandwich.
    if fit.grouping is not None:
        groups = fit.grouping.groups
        totals = (
            sparse.csr_array((gradients, (groups, np.arange(len(groups))))) @ inputs
        )
        n_groups = len(np.unique(groups))
        noise = _gram(totals, np.full(totals.shape[0], n_groups / max(n_groups - 1, 1)))
    elif fit.loss.link is IDENTITY:
        noise = _gram(inputs, gradients**2 * len(gradients) / fit.freedom)
    else:
        return inverse
    # One more case, of the usual noise, keeps a row that fits exactly from being
    # certain.
    return (
        inverse @ (noise + prior + np.median(curvatures) * np.eye(len(prior))) @ inverse
    )


def _gram(matrix: sparse.csr_array, weights: Floats) -> Floats:
    matrix.sort_indices()
    lower = np.zeros((matrix.shape[1], matrix.shape[1]))
    indices = matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp)
    add_outer_products(*indices, matrix.data, np.ascontiguousarray(weights), lower)
    return lower + np.tril(lower, -1).T
