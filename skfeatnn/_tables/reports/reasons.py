"""The terms that count most against each case, as data and as sentences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.caller import warn
from skfeatnn._input.levels import plain
from skfeatnn._input.schema import Schema
from skfeatnn._input.settings import likely_meant
from skfeatnn._input.values import Floats, Values
from skfeatnn._tables.explaining import size_text, value_texts
from skfeatnn._tables.reports.breakdown import Breakdown

AGAINST = ("mean", "best")
# Sizes are ranked to this share of the largest effect, so that ties do not hang on
# rounding.
_PRECISION = 1e-9
_BLOCK_CELLS = 2**17


class Reasons(NamedTuple):
    """Each case's reasons, the largest first, in arrays of shape (n_rows, top).

    A reason is a row of a term, by its `place`. Where there are no more, the size is 0.
    """

    terms: NDArray[Any]
    places: NDArray[Any]
    sizes: Floats


def references(breakdown: Breakdown, sign: int, against: str) -> Floats:
    """Return what each term is measured from, of shape (n_terms, n_scores)."""
    if against == "best":
        return np.array([p.extremes[int(sign < 0)] for p in breakdown.profiles])
    means = np.array([profile.mean for profile in breakdown.profiles])
    return means.round() if breakdown.has_points else means


def resolution(breakdown: Breakdown) -> float:
    """Return the least difference between two sizes that counts."""
    largest = max(
        (float(np.abs(p.effects).max()) for p in breakdown.profiles), default=0
    )
    return _PRECISION * largest or 1.0


def top_reasons(
    breakdown: Breakdown,
    values: Values,
    scores: NDArray[np.intp],
    sign: int,
    top: int,
    against: str,
) -> Reasons:
    """Rank the terms by `sign` times their part of one score, given for each case.

    Of equal terms, the earlier comes first.
    """
    shape = values.n_rows, min(top, len(breakdown.profiles))
    found = Reasons(
        np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.zeros(shape)
    )
    if not breakdown.profiles:
        return found
    usual, unit = references(breakdown, sign, against), resolution(breakdown)
    size = max(_BLOCK_CELLS // len(usual), 4096)
    for score in np.flatnonzero(np.bincount(scores)).tolist():
        rows = np.flatnonzero(scores == score)
        of_score = values if len(rows) == values.n_rows else values.take(rows)
        for block, chunk in of_score.chunks(size):
            places = breakdown.places(chunk)
            sizes = np.ascontiguousarray(breakdown.parts(chunk, places, score).T)
            sizes -= usual[:, [score]]
            terms, is_reason = _largest(sizes * (sign / unit), shape[1])
            cells = terms * chunk.n_rows + np.arange(chunk.n_rows)
            at = block if of_score is values else rows[block]
            found.terms[at], found.places[at] = terms.T, places.take(cells).T
            found.sizes[at] = (sizes.take(cells) * (sign * is_reason)).T
    return found


def _largest(sizes: Floats, top: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return the terms of the largest rounded sizes, and which of those are above 0.

    `sizes` has shape (n_terms, n_rows), and is overwritten. The results have `top`
    rows.
    """
    n_terms, n_rows = sizes.shape
    # A key's fraction names its term, so that a plain maximum finds both.
    scale = 1 << n_terms.bit_length()
    keys = np.rint(sizes, out=sizes)
    keys -= np.arange(n_terms)[:, None] / scale
    terms, is_positive = np.empty((top, n_rows), np.intp), np.empty((top, n_rows), bool)
    for rank in range(top):
        best = keys.max(axis=0)
        terms[rank], is_positive[rank] = (np.ceil(best) - best) * scale, best > 0
        keys.put(terms[rank] * n_rows + np.arange(n_rows), -np.inf)
    return terms, is_positive


def check_codes(given: Any) -> None:
    is_mapping = isinstance(given, Mapping)
    if given is not None and not (
        is_mapping and all(isinstance(c, str | Integral) for c in given.values())
    ):
        raise TypeError(
            f"`reason_codes` must map terms to text or to whole numbers, not {given!r}."
        )


def read_codes(given: Any, names: Sequence[str], schema: Schema) -> list[Any]:
    """Return the code for each of some terms, from the setting `reason_codes`."""
    if given is None:
        return list(names)
    check_codes(given)
    by_name = {
        schema.names[key]
        if isinstance(key, Integral) and key < len(schema.names)
        else key: plain(code)
        for key, code in given.items()
    }
    known = [
        name for name in dict.fromkeys([*names, *schema.names]) if name not in by_name
    ]
    for key in by_name.keys() - {*names, *schema.names}:
        if twin := likely_meant(str(key), known):
            warn(
                f"`reason_codes` names {key!r}, which is no term. Did you mean "
                f"{twin!r}?"
            )
    return [by_name.get(name, name) for name in names]


def reason_frame(
    reasons: Reasons,
    index: Any,
    names: Sequence[str],
    conditions: Sequence[Sequence[str]],
    codes: Sequence[Any],
    size_name: str,
) -> pd.DataFrame:
    """Return a row for each reason. Text is categorical, as it repeats."""
    cells = np.flatnonzero(reasons.sizes > 0)
    rows = cells // max(reasons.sizes.shape[1], 1)
    terms = reasons.terms.take(cells).astype(np.intp)
    places = reasons.places.take(cells)
    firsts = np.cumsum([0, *map(len, conditions)])
    return pd.DataFrame(
        {
            "row": rows
            if index is None
            else pd.Series(index.to_flat_index().take(rows), copy=False),
            "rank": cells - rows * reasons.sizes.shape[1] + 1,
            "feature": _chosen(names, terms),
            "condition": _chosen(
                [text for each in conditions for text in each],
                firsts.take(terms) + places,
            ),
            size_name: reasons.sizes.take(cells),
            "code": _chosen(codes, terms),
        },
        copy=False,
    )


def _chosen(texts: Sequence[Any], indices: NDArray[np.intp]) -> pd.Categorical:
    listed = pd.Categorical(list(texts))
    return pd.Categorical.from_codes(
        listed.codes.take(indices), dtype=listed.dtype, validate=False
    )


def reason_sentences(
    reasons: Reasons,
    breakdown: Breakdown,
    schema: Schema,
    values: Values,
    unit: str,
    top: int,
) -> NDArray[np.object_]:
    """Name each reason's value and size, and in an additive model a number's bin."""
    texts = np.full((values.n_rows, top), None, dtype=object)
    is_reason = reasons.sizes > 0
    for term in np.unique(reasons.terms[is_reason]).tolist():
        at = np.nonzero(is_reason & (reasons.terms == term))
        profile = breakdown.profiles[term]
        what = conditions = [
            profile.conditions[place] for place in reasons.places[at].tolist()
        ]
        if profile.position is not None:
            column = schema.columns[profile.position]
            numbers = values[profile.position][at[0]]
            what = value_texts(column, numbers)
            if breakdown.is_additive and column.is_quantity:
                is_state = np.isnan(column.ordinary(numbers)).tolist()
                what = [
                    w if s else f"{w} ({c})"
                    for w, c, s in zip(what, conditions, is_state, strict=True)
                ]
        sizes = reasons.sizes[at].tolist()
        texts[at] = [
            f"{w}: {size_text(size)} {unit}"
            for w, size in zip(what, sizes, strict=True)
        ]
    return texts
