"""The features that a search may test, as formulas and as packed bits."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from skfeatnn._algorithms.bits.packing import Bits, Layout, Term, Words
from skfeatnn._algorithms.bits.polish import Grammar
from skfeatnn._vocabulary.conditions import Formula, Values
from skfeatnn._vocabulary.simplify import conjoin

MAX_POOL_BYTES = 2**31


@dataclass(frozen=True)
class Barriers:
    """Columns that may join no other, and groups whose columns may not meet."""

    alone: frozenset[int] = frozenset()
    apart: tuple[frozenset[int], ...] = ()

    def forbid(self, columns: frozenset[int]) -> bool:
        if len(columns) > 1 and columns & self.alone:
            return True
        return any(len(columns & group) > 1 for group in self.apart)


def columns_of(formula: Formula) -> frozenset[int]:
    return frozenset(condition.column.position for condition in formula.conditions)


@dataclass(frozen=True)
class Pool:
    """Feature `f` is `formulas[f]`, and column `f` of `bits.matrix`."""

    formulas: tuple[Formula, ...]
    bits: Bits
    layout: Layout

    @classmethod
    def of(cls, layout: Layout, packed: Iterable[tuple[Formula, Words]]) -> Pool:
        """Take the features that are no constants, copies or complements."""
        seen = {layout.fingerprint(layout.rows)}
        formulas, features = [], []
        for formula, words in packed:
            if (key := layout.fingerprint(words)) not in seen:
                seen.add(key)
                formulas.append(formula)
                features.append(words)
            if len(features) * words.nbytes > MAX_POOL_BYTES:
                raise ValueError(
                    f"The table gives over {len(features):,} conditions, whose bits "
                    f"pass the limit of {MAX_POOL_BYTES >> 30} GiB. Lower `n_bins`, or "
                    "select columns first."
                )
        return cls(tuple(formulas), layout.bits(features), layout)

    def extended(self, formulas: Iterable[Formula], features: Iterable[Words]) -> Pool:
        bits = self.bits.with_features(features)
        return replace(self, formulas=(*self.formulas, *formulas), bits=bits)

    def pack(self, formula: Formula, values: Values) -> Words:
        return self.layout.pack(formula.evaluate(values))

    def passing(self, term: Term) -> Words:
        return self.bits.passing(term, self.layout.rows)

    def literal(self, literal: int) -> Formula:
        formula = self.formulas[literal >> 1]
        return formula.negate() if literal & 1 else formula

    def formula(self, term: Term) -> Formula:
        return conjoin(map(self.literal, term))

    def grammar(self, max_literals: int, barriers: Barriers) -> Grammar:
        spans = [columns_of(formula) for formula in self.formulas]
        barred = barriers.alone.union(*barriers.apart)
        # All the features that no barrier touches can share one group.
        free = frozenset([-1])
        keys = [span if span & barred else free for span in spans]
        groups = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        columns = {span: index for index, span in enumerate(dict.fromkeys(spans))}
        return Grammar(
            int(max_literals),
            np.array([columns[span] for span in spans], dtype=np.intp),
            np.array([groups[key] for key in keys], dtype=np.intp),
            np.array([[barriers.forbid(a | b) for a in groups] for b in groups]),
        )


@dataclass(frozen=True)
class Limits:
    max_generations: int
    max_features: int
    max_literals: int
    barriers: Barriers


@dataclass(frozen=True)
class Stage:
    """One generation: what its tree tests, and what was built from that tree."""

    tested: tuple[Formula, ...]
    built: tuple[Formula, ...]
