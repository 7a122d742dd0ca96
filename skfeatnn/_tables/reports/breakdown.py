"""A model as terms with rows, which is how every report sees it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.offset import Offset
from skfeatnn._model.partitions import sums_by_place
from skfeatnn._model.wording import short_text


class Profile(NamedTuple):
    """One term's rows, of which the last is for cases that meet none of the others.

    `counts` is their training weight, and `effects` their mean part of the scores, of
    shape (n_rows, n_scores). `mean` is the term's usual part, and `extremes` its least
    and greatest. A column's term has its `position`.
    """

    name: str
    position: int | None
    conditions: list[str]
    counts: Floats
    effects: Floats
    mean: Floats
    extremes: Floats

    @classmethod
    def of(
        cls,
        name: str,
        position: int | None,
        conditions: list[str],
        counts: Floats,
        effects: Floats,
    ) -> Profile:
        seen = effects[counts > 1e-9 * counts.sum()]
        extremes = np.array([seen.min(axis=0), seen.max(axis=0)])
        return cls(
            name,
            position,
            conditions,
            counts,
            effects,
            counts @ effects / counts.sum(),
            extremes,
        )


class Breakdown(NamedTuple):
    """`places` gives the row of each term that each case meets, as (n_terms, n_rows).

    Where a case's part is not simply its row's effect, `explain` gives the parts of one
    score, as (n_rows, n_terms). `is_additive` says that a term's part depends on
    nothing but the term's own columns.
    """

    profiles: list[Profile]
    places: Callable[[Values], NDArray[Any]]
    explain: Callable[[Values, int], Floats] | None = None
    is_additive: bool = True
    has_points: bool = False

    def parts(self, values: Values, places: NDArray[Any], score: int) -> Floats:
        if self.explain is not None:
            return self.explain(values, score)
        parts = np.empty(places.shape)
        for profile, of_term, out in zip(self.profiles, places, parts, strict=True):
            profile.effects[:, score].take(of_term, out=out, mode="clip")
        return parts.T

    def with_offset(self, offset: Offset | None) -> Breakdown:
        """Add the offset as the last term, whose rows are its deciles in training."""
        if offset is None:
            return self
        bins = Bins(offset.column, offset.cuts)
        profile = Profile.of(
            offset.column.name,
            offset.column.position,
            [
                short_text(formula_of(bins, [index]))
                for index in range(bins.n_ordinary + 1)
            ],
            np.append(offset.counts, 0),
            np.append(offset.means, 0)[:, None] * offset.factor,
        )._replace(extremes=np.sort(offset.extremes * offset.factor)[:, None])

        def places(values: Values) -> NDArray[Any]:
            return np.vstack(
                [self.places(values), bins.of(values[offset.column.position])]
            )

        def explain(values: Values, score: int) -> Floats:
            return np.column_stack(
                [self.parts(values, self.places(values), score), offset.parts(values)]
            )

        return self._replace(
            profiles=[*self.profiles, profile], places=places, explain=explain
        )

    def counts(self, places: NDArray[Any], by_row: Floats) -> list[Floats]:
        """Add up some numbers of each case, (n_rows, n), in each row of each term."""
        pairs = zip(self.profiles, places, strict=True)
        return [
            sums_by_place(of_term, len(p.conditions), by_row) for p, of_term in pairs
        ]


def rest_of(total: float, counts: Floats) -> float:
    """Return the weight that some rows leave over, without rounding error."""
    rest = float(total - counts.sum())
    return rest if rest > 1e-9 * total else 0.0
