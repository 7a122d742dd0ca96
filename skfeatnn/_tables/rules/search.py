"""Local search for the short list whose segments best match some probabilities."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from skfeatnn._base.progress import Progress
from skfeatnn._input.values import Floats
from skfeatnn._jit import kernel
from skfeatnn._search.literals import Term, feature_of, is_negation
from skfeatnn._tables.rules.segments import impurity, made_falling

MAX_CONDITIONS = 5
# On the panel's crisp sets, a beam of 4 is half a point less accurate.
_BEAM_WIDTH, _MAX_SWEEPS = 12, 3
# A rule costs as much as this many conditions, on top of its own.
_RULE_PRICE = 2


@dataclass
class RuleSearch:
    """Minimises the segments' impurity, plus a `price` for each condition.

    `truths` has shape (n_rows, n_conditions), and `masses`, each row's weight times its
    probabilities, (n_rows, n_classes). `allowed` says which literals may join a term.
    `seeds` are tried whole. With `falling`, that class's rate falls down the list.
    """

    truths: NDArray[np.uint8]
    masses: Floats
    allowed: Callable[[Term], NDArray[np.bool_]]
    seeds: Sequence[Term]
    max_rules: int
    price: float
    falling: int | None = None
    _holds: dict[Term, NDArray[np.bool_]] = field(default_factory=dict)

    def run(self, progress: Progress) -> list[Term]:
        if progress.is_stopped:
            return self._seeded()
        progress.begin()
        rules = min(self._filled([]), self._filled(self._seeded()), key=self.cost)
        for _ in range(_MAX_SWEEPS):
            if progress.end():
                return rules
            progress.begin()
            before, rules = self.cost(rules), self._swept(rules)
            if self.cost(rules) > before - self.price:
                break
        progress.end()
        return rules

    def cost(self, rules: list[Term]) -> float:
        totals = self.totals(self.segments(rules), len(rules) + 1)
        if self.falling is not None:
            totals = (
                made_falling(totals, totals.sum(axis=1), self.falling)
                * totals.sum(axis=1)[:, None]
            )
        price = self.price * sum(_RULE_PRICE + len(term) for term in rules)
        return round(float(impurity(totals.T).sum()) + price, 6)

    def holds(self, term: Term) -> NDArray[np.bool_]:
        if term not in self._holds:
            if len(term) == 1:
                is_on = self.truths[:, feature_of(term[0])]
                self._holds[term] = is_on != is_negation(term[0])
            else:
                self._holds[term] = np.logical_and.reduce(
                    [self.holds((i,)) for i in term]
                )
        return self._holds[term]

    def segments(self, rules: list[Term]) -> NDArray[np.intp]:
        """Return the first rule that each row meets, or else the number of rules."""
        is_left = np.ones(len(self.masses), bool)
        counts = np.zeros(len(self.masses), np.uint8)
        for term in rules:
            is_left &= ~self.holds(term)
            counts += is_left
        return counts.astype(np.intp)

    def totals(
        self,
        segments: NDArray[np.intp],
        n_segments: int,
        rows: NDArray[np.intp] | None = None,
    ) -> Floats:
        totals = np.zeros((n_segments, self.masses.shape[1]))
        _add_rows(
            np.arange(len(segments)) if rows is None else rows,
            segments,
            self.masses,
            totals,
        )
        return totals

    def _seeded(self) -> list[Term]:
        """Start from the purest seeds, as plain greed prefers broad rules."""

        def purity(term: Term) -> float:
            totals = self.masses[self.holds(term)].sum(axis=0)
            return totals.max() / (totals.sum() + 1)

        purest = sorted(self.seeds, key=purity, reverse=True)
        return self._trimmed(purest[: min(2 * self.max_rules, 250)])

    def _filled(self, rules: list[Term]) -> list[Term]:
        while len(rules) < self.max_rules:
            longer = self._with_best_rule(rules)
            if self.cost(longer) >= self.cost(rules):
                break
            rules = longer
        return rules

    def _swept(self, rules: list[Term]) -> list[Term]:
        """Take out each rule in turn, and put in the best that can replace it."""
        for term in list(rules):
            if term in rules:
                others = [other for other in rules if other != term]
                rules = min(rules, self._with_best_rule(others, term), key=self.cost)
        return self._filled(self._trimmed(rules))

    def _with_best_rule(self, rules: list[Term], old: Term = ()) -> list[Term]:
        """Search a beam of terms, each at its best place, starting also near `old`."""
        segments, n_places = self.segments(rules), len(rules) + 1
        totals = self.totals(segments, n_places)
        found: dict[Term, tuple[float, int]] = {}
        for seed in self.seeds:
            inside = self.totals(segments, n_places, np.flatnonzero(self.holds(seed)))
            (gain,), (place,) = self._gains(inside[:, :, None], totals)
            found[seed] = gain, place
        beam: list[Term] = [()]
        near = [
            tuple(i for i in old if i != literal) for literal in old if len(old) > 1
        ]
        for _ in range(MAX_CONDITIONS):
            longer: dict[Term, tuple[float, int]] = {}
            for term in beam + near:
                longer |= dict(
                    self._extensions(term, segments, totals, found.get(term, (0, 0))[0])
                )
            found |= longer
            beam = sorted(longer, key=lambda term: -longer[term][0])[:_BEAM_WIDTH]
            near = []
            beam = [term for term in beam if len(term) < MAX_CONDITIONS]
        if not found:
            return rules
        best = max(found, key=lambda term: found[term][0] - self.price * len(term))
        place = found[best][1]
        longer_list = [*rules[:place], best, *rules[place:]]
        return self._trimmed(longer_list) if not old else longer_list

    def _extensions(
        self, term: Term, segments: NDArray[np.intp], totals: Floats, to_beat: float
    ) -> Iterator[tuple[Term, tuple[float, int]]]:
        """Yield the best terms that are one condition longer, with gains and places."""
        rows = np.flatnonzero(self.holds(term)) if term else np.arange(len(segments))
        passing = np.zeros((*totals.shape, self.truths.shape[1]), np.float32)
        _add_truths(rows, segments, self.masses, self.truths, passing)
        failing = self.totals(segments, len(totals), rows)[:, :, None] - passing
        inside = np.stack([passing, failing.clip(0)], axis=-1).reshape(
            *totals.shape, -1
        )
        gains, places = self._gains(inside, totals)
        gains = np.where(self.allowed(term), gains.round(3), -np.inf)
        for literal in np.argsort(-gains, kind="stable")[:_BEAM_WIDTH].tolist():
            if gains[literal] > to_beat + self.price / 4 and literal not in term:
                yield tuple(sorted((*term, literal))), (gains[literal], places[literal])

    def _gains(self, inside: Floats, totals: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """Return what each term gains at its best place in the list, and that place.

        `inside`, of shape (n_segments, n_classes, n_terms), holds the mass that meets
        each. A new rule takes that from every segment from its place on.
        """
        inside, whole = inside.swapaxes(0, 1), totals.T[:, :, None]
        eased = impurity(whole) - impurity((whole - inside).clip(0))
        taken = np.cumsum(inside[:, ::-1], axis=1)[:, ::-1]
        gains = np.cumsum(eased[::-1], axis=0)[::-1] - impurity(taken)
        if self.falling is not None:
            rates = totals[:, self.falling] / (totals.sum(axis=1) + 1e-9)
            new_rates = taken[self.falling] / (taken.sum(axis=0) + 1e-9)
            gains *= (new_rates >= rates[:, None]) & (
                new_rates <= np.append(1, rates[:-1])[:, None]
            )
        # Among equal places the last is taken, so that stronger rules stay first.
        places = len(gains) - 1 - gains[::-1].round(3).argmax(axis=0)
        return gains.max(axis=0), places

    def _trimmed(self, rules: list[Term]) -> list[Term]:
        """Drop the rules and conditions that do not pay their price."""
        while rules:
            is_long = len(rules) > self.max_rules
            best = min(_shortenings(rules, is_long), key=self.cost)
            if not is_long and self.cost(best) > self.cost(rules):
                break
            rules = best
        return rules


def _shortenings(rules: list[Term], only_whole: bool) -> Iterator[list[Term]]:
    for index, term in enumerate(rules):
        before, after = rules[:index], rules[index + 1 :]
        yield before + after
        for literal in term if len(term) > 1 and not only_whole else ():
            yield [*before, tuple(i for i in term if i != literal), *after]


@kernel
def _add_rows(
    rows: NDArray[np.intp], segments: NDArray[np.intp], masses: Floats, totals: Floats
) -> None:
    for row in rows:
        for label in range(masses.shape[1]):
            totals[segments[row], label] += masses[row, label]


@kernel
def _add_truths(
    rows: NDArray[np.intp],
    segments: NDArray[np.intp],
    masses: Floats,
    truths: NDArray[np.uint8],
    sums: NDArray[np.float32],
) -> None:
    for row in rows:
        for label in range(masses.shape[1]):
            if masses[row, label] > 0:
                segment = sums[segments[row], label]
                mass = np.float32(masses[row, label])
                for index in range(truths.shape[1]):
                    segment[index] += mass * np.float32(truths[row, index])
