"""Constructing conjunctions on an additive model's residuals.

As in FRINGE, each round's conjunctions are primitives for the next.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache, cached_property, reduce
from itertools import islice, product
from operator import and_

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.axes import LEVEL_PRICE, Axis
from skfeatnn._additive.grouping import Variation
from skfeatnn._additive.parts import Part, term_part
from skfeatnn._additive.projection import Projection
from skfeatnn._additive.screening import Conjunction, best_pairs, refine
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.simplify import conjoin

# The search reads about this many conditions, rows and classes at most.
_N_CONDITIONS, _MAX_CELLS, _MAX_ROWS, _MAX_CLASSES = 256, 2**25, 50_000, 8
# The next three were set on the panel and on additive synthetic tables. Pairs that get
# an exact gain in a round, and those of them that are kept to build on if they do not
# pay.
_N_PAIRS, _N_RUNNERS_UP = 40, 8
# A pair has its thresholds refined if it gains this share of the price of a condition.
_PROMISE = 0.8
# The search ends when a round lowers the mean loss by less than this.
_LEAST_FALL = 1e-4
# Admitting only a few at a time leaves room for longer terms that are built on them.
_MAX_ADMITTED = 5
# Once this many terms have paid in full, the table is rich in interactions, and a
# further one is far likelier to be real. It costs this share of its price.
_RICH, _RICH_SHARE = 4, 0.6


class InteractionSearch:
    """Adds terms to a fit, after its columns' parts. `terms` lists them in order."""

    def __init__(self, fit: AdditiveFit, data: BinnedTable, rules: TermRules) -> None:
        self.fit, self.data, self.rules = fit, data, rules
        self.terms: list[Conjunction] = []
        self.worths: list[float] = []
        self._parts: dict[Conjunction, Part] = {}
        self._runners_up: list[Conjunction] = []
        # The projection of the fit as it stands, if one has been made.
        self._latest: Projection | None = None
        self._tallied: dict[Conjunction, NDArray[np.float32]] = {}
        self._variations: dict[Conjunction, Variation] = {}
        columns = [data.schema.columns[position] for position in data.values.columns]
        columns = [column for column in columns if column.kind != "empty"]
        each = int(np.clip(_N_CONDITIONS // max(len(columns), 1), 1, 7))
        n_rows = min(_MAX_ROWS, _MAX_CELLS // (each * max(len(columns), 1)))
        self.rows = np.arange(data.target.n_rows)
        if len(self.rows) > n_rows:
            self.rows = np.sort(
                np.random.default_rng(0).permutation(self.rows)[:n_rows]
            )
            data = data.take(self.rows)
        self.axes = {c.position: Axis(data, c.position) for c in columns}
        singles = [
            c for axis in self.axes.values() for c in axis.first_conditions(each)
        ]
        self.singles = [(condition,) for condition in singles]
        self.matrix = FeatureMap(tuple(singles)).holds(data.values)
        # Naming one of m conditions, or its negation, costs ln(2m) nats.
        self.unit_price = math.log(2 * max(len(singles), 1))
        self._given = {tuple(f.conditions): f for f in rules.initial_features}

    def run(self, progress: Progress) -> list[list[Conjunction]]:
        """Search while that pays, and return the terms after each round."""
        history: list[list[Conjunction]] = []
        while (
            self.singles
            and len(self.terms) < self.rules.max_terms
            and not progress.is_stopped
            and len(history) < self.rules.max_rounds
        ):
            progress.begin()
            spread = self.fit.spread
            before = self._cost(spread)
            self._round()
            fall = before - self._cost(spread)
            history.append(list(self.terms))
            # A first round that finds nothing still leaves runners-up to build on.
            is_stable = fall < _LEAST_FALL * self.fit.weights.sum() and len(history) > 1
            if progress.end() or is_stable:
                break
        return history

    def adopt_given(self) -> list[float]:
        """Fit the initial features whether or not they pay, and return their worths."""
        self._set_terms(list(self._given))
        self.fit.learn(2)
        projection = self._projection()
        weights = self.fit.term_weights[:, self.classes].T
        return list(
            projection.eliminate(weights, np.full(len(self.terms), -np.inf)).values()
        )

    def sign_of(self, term: Conjunction) -> int | None:
        """Return the sign that a term's weight must have: 0 for any, None for none."""
        sign = self.rules.sign_of(term)
        if sign is None or not self.rules.follows_rates:
            return sign
        if term not in self._tallied:
            self._tallied[term] = self._tallies @ self.holds(term).astype(np.float32)
        share, *excess = self._tallied[term]
        if share < self.rules.min_share:
            return None
        observed = int(np.sign(excess[0])) if len(excess) == 1 else 0
        return None if sign * observed < 0 else sign or observed

    @cached_property
    def _tallies(self) -> NDArray[np.float32]:
        """Each searched row's share of the weight, and its excess of the target."""
        target = self.data.target.take(self.rows)
        shares = np.vstack([target.counts, target.excess().T]) / target.counts.sum()
        return shares.astype(np.float32)

    def paying(self, terms: list[Conjunction]) -> list[Conjunction]:
        """Return the terms that add to the fit what naming a pair would cost."""
        admitted, _ = self._projection().admit(
            np.array([self.holds(term) for term in terms]),
            np.array([min(self.price(term), 2 * self.unit_price) for term in terms]),
            np.zeros(len(terms)),
            len(terms),
        )
        return [terms[index] for index in admitted]

    def _cost(self, spread: float) -> float:
        return self.fit.misfit(self.fit.scores) / spread + sum(
            map(self.price, self.terms)
        )

    def price(self, term: Conjunction) -> float:
        """Return the nats that a term must gain: roughly, the length of its name."""
        if term in self._given:
            return 0.0
        n_levels = sum(max(len(condition.operand) - 1, 0) for condition in term)
        n_scores = min(self.fit.loss.n_scores, _MAX_CLASSES)
        price = (
            len(term) * self.unit_price + LEVEL_PRICE * n_levels + max(n_scores - 2, 0)
        )
        # Columns that an earlier term has joined already need not be named again.
        earlier = (
            self.terms[: self.terms.index(term)] if term in self.terms else self.terms
        )
        columns = _columns(term)
        n_known = max((len(columns & _columns(t)) for t in earlier), default=0)
        price -= max(n_known - 1, 0) * math.log(len(self.axes))
        if (grouping := self.fit.grouping) is not None:
            if term not in self._variations:
                self._variations[term] = grouping.variation(
                    self._holds_on_all(term)[None]
                )
            price *= max(grouping.design_effect(self._variations[term]), 1)
        return price * (_RICH_SHARE if len(earlier) >= _RICH else 1)

    def _round(self) -> None:
        projection = self._latest or self._projection()
        candidates = self._candidates(projection, self._primitives())
        self._latest = None
        admitted = self._admit(projection, candidates) if candidates else []
        if not admitted:
            return
        self._set_terms(self.terms + admitted)
        self.fit.learn(1, tolerance=0.5)
        self._latest = self._projection()
        kept = self._latest.eliminate(
            self.fit.term_weights[:, self.classes].T,
            np.array([self.price(term) for term in self.terms]),
        )
        self.worths = list(kept.values())
        if len(kept) < len(self.terms):
            self._set_terms([self.terms[index] for index in kept])
            self.fit.solve(0.5)
            self._latest = None

    def _primitives(self) -> list[Conjunction]:
        return [term for term in self._runners_up if term not in self.terms]

    def _projection(self) -> Projection:
        holds = (
            [self.holds(term) for term in terms]
            for terms in (self.terms, self._primitives())
        )
        gradients, curvatures = self._derivatives()
        return Projection(self.matrix, gradients, curvatures, *holds)

    def _admit(
        self, projection: Projection, candidates: list[Conjunction]
    ) -> list[Conjunction]:
        admitted, gains = projection.admit(
            np.array([self.holds(term) for term in candidates]),
            np.array([self.price(term) for term in candidates]),
            np.array([self.sign_of(term) for term in candidates]),
            min(self.rules.max_terms - len(self.terms), _MAX_ADMITTED),
        )
        best_first = np.argsort(-gains, kind="stable")[:_N_RUNNERS_UP]
        self._runners_up = [candidates[i] for i in best_first if gains[i] > -np.inf]
        return [candidates[index] for index in admitted]

    def _derivatives(self) -> tuple[Floats, ...]:
        gradients, curvatures = self.fit.derivatives()
        classes = np.sort(
            np.argsort(-curvatures.sum(axis=0), kind="stable")[:_MAX_CLASSES]
        )
        self.classes = classes
        return tuple(
            each.take(self.rows, 0).take(classes, 1) for each in (gradients, curvatures)
        )

    def holds(self, term: Conjunction) -> NDArray[np.bool_]:
        return reduce(and_, (self.axes[c.column.position].holds(c) for c in term))

    def _holds_on_all(self, term: Conjunction) -> NDArray[np.bool_]:
        if len(self.rows) == self.data.target.n_rows:
            return self.holds(term)
        return FeatureMap((self.formula(term),)).holds(self.data.values)[0]

    def _candidates(
        self,
        projection: Projection,
        others: list[Conjunction],
    ) -> list[Conjunction]:
        primitives = [*self.singles, *self.terms, *others]
        derivatives = np.ascontiguousarray(np.hstack(self._derivatives()))
        totals_of = cache(lambda axis: axis.bin_sums(derivatives))
        gains = projection.pair_gains()
        pairs = best_pairs(gains, primitives, len(self.singles))
        joined = (
            (primitives[one], primitives[other][0], gains[one, other])
            for one, other in pairs
            if self.rules.allows(primitives[one] + primitives[other])
        )
        candidates = [*self._given, *others]
        for first, last, gain in islice(joined, _N_PAIRS):
            if gain > _PROMISE * self.unit_price and first not in self._given:
                *rest, last = refine((*first, last), self.axes, derivatives, totals_of)
                first = tuple(rest)
            # Each corner of the 2 x 2 table has the same contrast. The prior on the
            # columns' own shapes decides which is the simplest account.
            firsts = [first, (first[0].negate(),)] if len(first) == 1 else [first]
            for start, end in product(firsts, (last, last.negate())):
                candidates.append(_tidy((*start, end)))
        return [
            term
            for term in dict.fromkeys(candidates)
            if term not in self.terms
            and (term in self._given or self.rules.allows(term))
            and self.sign_of(term) is not None
        ]

    def _set_terms(self, terms: list[Conjunction]) -> None:
        """Put new terms in the fit. Those that were there keep their weights."""
        old = dict(zip(self.terms, self.fit.term_weights, strict=True))
        self.terms = list(dict.fromkeys(terms))
        new = [term for term in self.terms if term not in self._parts]
        for term in new:
            holds = self._holds_on_all(term)
            self._parts[term] = term_part(holds, self.sign_of(term) or 0)
        self._parts = {term: self._parts[term] for term in self.terms}
        weights = [
            old.get(term, np.zeros(self.fit.loss.n_scores)) for term in self.terms
        ]
        self.fit.replace_terms([self._parts[term] for term in self.terms], weights)

    def formula(self, term: Conjunction) -> Formula:
        return self._given.get(term) or conjoin(term)


def _columns(term: Conjunction) -> set[int]:
    return {condition.column.position for condition in term}


def _tidy(conditions: Conjunction) -> Conjunction:
    return conjoin(map(_plainly, conditions)).conditions


def _plainly(condition: Condition) -> Condition:
    """A gap that training never saw meets no threshold. It goes with new levels."""
    column = condition.column
    is_stray = condition.missing and not column.has_gaps and column.kind != "unordered"
    return replace(condition, missing=False) if is_stray else condition
