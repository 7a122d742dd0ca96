"""The features that a search may test, as formulas and as packed rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skfeatnn._features.constraints import Barriers
from skfeatnn._input.values import Values
from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import each_holds
from skfeatnn._model.simplify import conjoin
from skfeatnn._search.literals import Term, feature_of, is_negation
from skfeatnn._search.packing import Layout, Packed, Words
from skfeatnn._search.polish import Grammar

MAX_POOL_BYTES = 2**31


def check_pool_size(n_conditions: int, n_rows: int) -> None:
    if n_conditions * n_rows / 8 > MAX_POOL_BYTES:
        raise ValueError(
            f"The table gives {n_conditions:,} conditions or more on {n_rows:,} rows, "
            f"which passes the limit of {MAX_POOL_BYTES >> 30} GiB once packed. Lower "
            "`n_bins`, or select columns first."
        )


@dataclass(frozen=True)
class Pool:
    """Feature `f` is `formulas[f]`, and column `f` of `packed.matrix`."""

    formulas: tuple[Formula, ...]
    packed: Packed
    layout: Layout

    @classmethod
    def of(cls, layout: Layout, offered: Sequence[Formula], values: Values) -> Pool:
        """Take the formulas that are no constants, copies or complements."""
        check_pool_size(len(offered), values.n_rows)
        seen = {layout.fingerprint(layout.rows)}
        formulas, features = [], []
        for formula, holds in zip(offered, each_holds(offered, values), strict=True):
            words = layout.pack(holds)
            if (key := layout.fingerprint(words)) not in seen:
                seen.add(key)
                formulas.append(formula)
                features.append(words)
        return cls(tuple(formulas), layout.packed(features), layout)

    def extended(self, formulas: Iterable[Formula], features: Iterable[Words]) -> Pool:
        packed = self.packed.with_features(features)
        return replace(self, formulas=(*self.formulas, *formulas), packed=packed)

    def pack(self, formulas: Sequence[Formula], values: Values) -> list[Words]:
        return [self.layout.pack(holds) for holds in each_holds(formulas, values)]

    def passing(self, term: Term) -> Words:
        return self.packed.passing(term, self.layout.rows)

    def literal(self, literal: int) -> Formula:
        formula = self.formulas[feature_of(literal)]
        return formula.negate() if is_negation(literal) else formula

    def formula(self, term: Term) -> Formula:
        return conjoin(map(self.literal, term))

    def grammar(self, max_literals: int, barriers: Barriers) -> Grammar:
        spans = [formula.columns for formula in self.formulas]
        columns = {span: index for index, span in enumerate(dict.fromkeys(spans))}
        return Grammar(
            int(max_literals),
            np.array([columns[span] for span in spans], dtype=np.intp),
            *barriers.table(spans),
        )
