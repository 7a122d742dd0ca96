"""A fitted scorecard's terms: their names, their counts and their sizes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.formatting import unique_names
from skfeatnn._input.schema import Schema
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.additive import AdditiveHead
from skfeatnn._model.partitions import sums_by_place
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.reports.breakdown import Breakdown, Profile, rest_of
from skfeatnn._target.losses import LogLoss, Loss
from skfeatnn._target.target import Target


def card_of(schema: Schema, head: AdditiveHead, loss: Loss) -> Predictor:
    return Predictor(schema, head.feature_map, head, loss)


def head_of(predictor: Predictor) -> AdditiveHead:
    assert isinstance(predictor.head, AdditiveHead)
    return predictor.head


def term_names(predictor: Predictor) -> list[str]:
    """Name each column, and then each interaction by its text."""
    terms = head_of(predictor).terms
    texts = [term.texts[0] for term in terms if term.position is None]
    return unique_names(predictor.schema.names + texts).tolist()


def names_of_terms(predictor: Predictor) -> list[str]:
    """Name just the terms that the card has."""
    names = term_names(predictor)
    return [names[n] for n in head_of(predictor).numbers(len(predictor.schema.columns))]


def counted(
    head: AdditiveHead, target: Target, places: NDArray[Any], rates: Floats
) -> AdditiveHead:
    """Return a head whose counts are those of some rows, given their places.

    A regressor's last count is the total that it expects, from its predicted `rates`.
    """
    tallies, terms = target.tallies(), []
    if not target.has_classes:
        size = target.weights * (1 if target.amounts is None else target.amounts[:, 3])
        tallies = np.column_stack(
            [tallies, tallies[:, 1] + size * (rates - target.y)[:, 0]]
        )
    by_row = np.hstack([tallies, target.excess()])
    for term, of_term in zip(head.terms, places, strict=True):
        counts, excess = np.hsplit(
            sums_by_place(of_term, len(term.rows), by_row), [tallies.shape[1]]
        )
        rows = zip(term.rows, counts, excess, strict=True)
        terms.append(
            replace(
                term, rows=tuple(replace(r, counts=c, excess=e) for r, c, e in rows)
            )
        )
    return replace(head, terms=tuple(terms), counts=tallies.sum(axis=0))


def with_expected(head: AdditiveHead, factor: float) -> AdditiveHead:
    """Multiply the totals that a regressor expects, by NaN if they are now unknown."""
    scale = np.array([1, 1, 1, factor])
    terms = tuple(
        replace(
            term,
            rows=tuple(replace(row, counts=scale * row.counts) for row in term.rows),
        )
        for term in head.terms
    )
    return replace(head, terms=terms, counts=scale * head.counts)


def counts_of(head: AdditiveHead) -> Floats:
    """Return the counts of all the rows, and of each row of the table."""
    return np.array([head.counts, *(r.counts for t in head.terms for r in t.rows)])


def row_weights(head: AdditiveHead, has_classes: bool) -> Floats:
    """Return the weight of all the rows, and of each row of the table."""
    counts = counts_of(head)
    return counts.sum(axis=1) if has_classes else counts[:, 0]


def by_term(head: AdditiveHead, by_row: NDArray[Any]) -> list[NDArray[Any]]:
    """Split an array that has an entry for each row after the intercept."""
    return np.split(
        by_row, np.cumsum([len(term.rows) for term in head.terms], dtype=np.intp)
    )[:-1]


def breakdown_of(predictor: Predictor, has_points: bool) -> Breakdown:
    head, profiles = head_of(predictor), []
    weights = row_weights(head, isinstance(predictor.loss, LogLoss))
    for term, name, counts in zip(
        head.terms, names_of_terms(predictor), by_term(head, weights[1:]), strict=True
    ):
        effects = np.array([*(row.mean for row in term.rows), 0 * head.intercept])
        counts = np.append(counts, rest_of(weights[0], counts))
        profile = Profile.of(
            name, term.position, [*term.texts, f"not ({name})"], counts, effects
        )
        if term.rows[0].ramp:
            ends = np.vstack(
                [
                    row.ends
                    for row, count in zip(term.rows, counts, strict=False)
                    if count
                ]
            )
            profile = profile._replace(
                extremes=np.array([ends.min(axis=0), ends.max(axis=0)])
            )
        profiles.append(profile)
    numbers = head.numbers(len(predictor.schema.columns))

    def explain(values: Values, score: int) -> Floats:
        return predictor.contributions(values, score)[1][:, numbers]

    is_sloped = any(term.rows[0].ramp for term in head.terms)
    breakdown = Breakdown(
        profiles,
        head.partitions.places,
        explain if is_sloped else None,
        has_points=has_points,
    )
    return breakdown.with_offset(predictor.offset)


def reversed_terms(head: AdditiveHead) -> NDArray[np.bool_]:
    """Mark the terms whose effects and raw rates have opposite trends."""
    products = np.array(
        [np.vdot(np.add(*row.ends), row.excess) for t in head.terms for row in t.rows]
    )  # type: ignore[arg-type]
    by_terms = np.array([each.sum() for each in by_term(head, products)])
    return by_terms < -1e-9 * np.abs(products).sum()


def importances(predictor: Predictor) -> Floats:
    """Return each column's share of the terms' standard deviations in training."""
    head, found = head_of(predictor), np.zeros(len(predictor.schema.columns))
    sizes = row_weights(head, isinstance(predictor.loss, LogLoss))
    for term, share in zip(
        head.terms, by_term(head, sizes[1:] / sizes[0]), strict=True
    ):
        start, end = np.array([row.ends for row in term.rows]).swapaxes(0, 1)
        # A sloped row's values are taken as evenly spread along it.
        squares = share @ (start**2 + start * end + end**2) / 3
        variance = (squares - (share @ (start + end) / 2) ** 2).clip(0).sum()
        columns = list(term.rows[0].formula.columns)
        found[columns] += np.sqrt(variance) / len(columns)
    return found / (found.sum() or 1)
