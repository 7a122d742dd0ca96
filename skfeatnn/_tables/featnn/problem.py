"""What all the members of an ensemble share: the code, and an additive fit to it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.design import Design
from skfeatnn._additive.interactions import InteractionSearch
from skfeatnn._additive.parts import STATE, ColumnPart, column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import Binning
from skfeatnn._constructor.construction import Recipe
from skfeatnn._constructor.stages import Limits
from skfeatnn._features.coding import listed_codes, merged_codes
from skfeatnn._features.monotone import Signs
from skfeatnn._features.thermometer import Code
from skfeatnn._input.pooling import FEW_LEVELS
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Formula, state_test
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._network.estimator import Backprop
from skfeatnn._selector.choice import choose
from skfeatnn._selector.scoring import score_columns
from skfeatnn._tables.featnn.members import Terms
from skfeatnn._tables.model import Constraints
from skfeatnn._target.training_set import TrainingSet

# The most columns whose every pair the constructor's parity search can try. A wider
# table is screened down to these.
MAX_COLUMNS = 4096
# Rows that features, and the additive model, are learned from. Networks train on all.
_SEARCH_ROWS, _ADDITIVE_ROWS = 20_000, 200_000
# The bins of a column for a network, and for the additive model.
_COARSE_BINS, _FINE_BINS = 8, 32
# A column with no more bits than this has few values.
_FEW_VALUES = 8
# An additive model that leaves this share of the loss has found nothing.
_FLAT = 0.97
# The share of an effect that a network learns again for itself, if it reads the whole
# column. Its units then carry the effects that interact, which adds 0.002 of R² on the
# regression sets and changes nothing on the panel.
_HANDED_OVER = 0.35
# A network reads this many columns at most: those that the additive model uses most.
MAX_NETWORK_COLUMNS = 300


@dataclass(frozen=True)
class Problem:
    """What every member learns from. `recipe` is None if nothing is constructed.

    `validation` holds the user's own rows for stopping.
    The networks read `codes`, and the additive models `fine_codes`.
    """

    data: BinnedTable
    validation: TrainingSet | None
    codes: list[Code]
    fine_codes: list[Code]
    initial_features: tuple[Formula, ...]
    recipe: Recipe | None
    network: Backprop
    signs: Signs

    @cached_property
    def bits(self) -> list[tuple[AnyFeature, ...]]:
        """Each column's inputs to a network."""
        return [_network_bits(code, self.data) for code in self.codes]

    def held(self, is_held_out: NDArray[np.bool_]) -> TrainingSet:
        return self.validation or self.data.take(np.flatnonzero(is_held_out))


class Additive(NamedTuple):
    """An additive model, its evidence for each column, and the noise that it leaves.

    `offset` is the part of it that a network is trained on top of. Its scores on the
    training rows are kept if the fit had them all.
    """

    terms: Terms
    offset: Terms
    offset_scores: Floats | None
    strengths: dict[int, float]
    spread: float


def prepare(
    data: BinnedTable,
    constraints: Constraints,
    network: Backprop,
    *,
    validation: TrainingSet | None = None,
    interpolate: bool = True,
    construct: bool = True,
) -> Problem:
    _, barriers, initial, signs = constraints
    if len(data.columns) > MAX_COLUMNS:
        cuts = {
            position: binned.merged(_COARSE_BINS, jumps=True)
            for position, binned in data.columns.items()
            if binned.column.kind != "unordered"
        }
        scores = score_columns(data, Binning(), cuts)
        best = choose(scores, "gain", "auto", MAX_COLUMNS, []).kept
        kept = {scores[i].column.position for i in best}
        data = data.select(
            sorted(kept.union(*(feature.columns for feature in initial)))
        )
    codes = listed_codes(merged_codes(data, interpolate, _COARSE_BINS))
    # The additive model can afford more knots, and so can follow a spike.
    fine = listed_codes(
        merged_codes(data, interpolate, _FINE_BINS, tails=True, jumps=True)
    )
    limits = Limits(barriers=barriers)
    recipe = Recipe(limits=limits, initial_features=initial, max_rows=_SEARCH_ROWS)
    searched = recipe if construct else None
    return Problem(
        data,
        validation,
        codes,
        fine,
        tuple(initial),
        searched,
        network,
        signs,
    )


def fit_additive(
    problem: Problem, held_out: list[NDArray[np.bool_]], rng: np.random.Generator
) -> tuple[list[Additive], bool]:
    """Fit an additive model for each member, without the rows that it holds out.

    Also say whether a search for features could add to them.
    """
    data, rows = problem.data, np.arange(problem.data.target.n_rows)
    if len(rows) > _ADDITIVE_ROWS:
        rows = np.sort(rng.permutation(rows)[:_ADDITIVE_ROWS])
        data = data.take(rows)
    target = data.target.reweighted()
    weights = target.likelihood_weights()
    parts = column_parts(data, problem.fine_codes, weights, problem.signs)
    design = Design(parts, len(rows))
    feature_map = FeatureMap(tuple(f for part in parts for f in _features_of(part)))

    def terms_of(parameters: Floats, constant: Floats) -> Terms:
        by_feature = [np.empty((0, len(constant)))]
        for index, part in enumerate(parts):
            effects = part.basis @ parameters[design.of_part(index)]
            by_feature.append(_weights_of(part, effects))
            constant = constant + effects[0] * (part.code.column.kind != "unordered")
        return Terms(feature_map, np.vstack(by_feature), constant)

    fit = AdditiveFit(design, target)
    baseline = fit.misfit(fit.scores)
    fit.learn()
    may_pay = problem.recipe is not None and _search_may_pay(
        problem, fit, data, baseline
    )
    is_handed = (design.kinds != STATE) & (len(problem.codes) <= MAX_NETWORK_COLUMNS)
    is_handed &= np.bincount(design.part_of)[design.part_of] <= FEW_LEVELS
    # Held-out groups stop a network before it has learned the effects within them.
    is_handed &= target.groups is None
    # So does a far value that goes against its column's trend.
    farness = np.array([part.farness for part in parts])[design.part_of]
    additives = []
    for is_held_out in held_out:
        fit.weights = weights * ~is_held_out[rows]
        fit.solve(tolerance=1.0)
        evidence = np.bincount(
            design.part_of, fit.precisions * (fit.parameters**2).sum(1)
        )
        strengths = {
            part.code.column.position: float(strength)
            for part, strength in zip(parts, evidence, strict=True)
        }
        terms = terms_of(fit.parameters, fit.constant)
        given = fit.parameters * _HANDED_OVER * (is_handed * (1 - farness))[:, None]
        usual = np.average(design.scores(given), axis=0, weights=weights)
        offset = terms_of(fit.parameters - given, fit.constant + usual)
        scores = None
        if data is problem.data:
            scores = fit.scores - design.scores(given) + usual
        additives.append(Additive(terms, offset, scores, strengths, fit.spread))
    return additives, may_pay


def _features_of(part: ColumnPart) -> list[AnyFeature]:
    """Return a column's steps or levels, and then a test for each state."""
    code, states = part.code, part.bins.examples[part.bins.n_seen :]
    seen = code.flags[: part.n_seen] if code.column.kind == "unordered" else code.steps
    return [*seen, *(state_test(code.column, state) for state in states)]


def _weights_of(part: ColumnPart, effects: Floats) -> Floats:
    """Turn the slots' effects into weights. A state takes the median's steps."""
    code = part.code
    if code.column.kind == "unordered":
        return effects
    rises = np.diff(effects[: part.n_seen], axis=0)
    if len(rises) > len(code.steps):
        rises = rises[np.isin(code.cuts, [step.operand[0] for step in code.steps])]  # type: ignore[union-attr]
    at_median = [step.passes(code.column.median) for step in code.steps] @ rises
    return np.vstack([rises, effects[part.n_seen :] - effects[0] - at_median])


def _search_may_pay(
    problem: Problem, fit: AdditiveFit, data: BinnedTable, baseline: float
) -> bool:
    """Look for a pair that interacts, unless the concept could hide from that test.

    It could if no column says anything alone, as in parity, or if every column has few
    values, as in a long DNF.
    """
    is_discrete = all(len(code.bits) <= _FEW_VALUES for code in problem.fine_codes)
    is_flat = fit.misfit(fit.scores) > _FLAT * baseline
    # On a wide table the test would cost more than the search.
    if is_discrete or is_flat or len(problem.codes) > MAX_NETWORK_COLUMNS:
        return True
    return InteractionSearch(fit, data, TermRules(1)).has_pair()


def _network_bits(code: Code, data: BinnedTable) -> tuple[AnyFeature, ...]:
    """Return a column's bits, less its rarer levels if it has very many."""
    column = code.column
    if column.kind != "unordered":
        return code.bits
    commonest = data.columns[column.position].commonest_levels(FEW_LEVELS)
    levels = (code.flags[level] for level in sorted(commonest))
    return (*code.first, *levels, *code.flags[len(column.levels) :])
