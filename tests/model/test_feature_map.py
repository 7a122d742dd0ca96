"""The compiled evaluator against a twin that tests one value at a time."""

import math
import operator
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skfeatnn._input.columns import Column
from skfeatnn._input.values import SparseColumn, Values
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.ramp import Ramp
from skfeatnn._model.weighted_sums import WeightedSums

COLUMNS = [
    Column("a", 0, "number"),
    Column("b", 1, "number"),
    Column("c", 2, "unordered", levels=tuple(range(300))),
]
COMPARE = {">=": operator.ge, "<": operator.lt, ">": operator.gt, "<=": operator.le}
NUMBERS = [-math.inf, -999, -1, 0, 0.25, 1, 2, 7, 999, math.inf, math.nan]
seeds = st.integers(0, 10**6)


def naive(feature, row):
    if isinstance(feature, Junction):
        join = all if feature.operator == "and" else any
        return join(naive(part, row) for part in feature.parts)
    x = row[feature.column.position]
    if isinstance(feature, Ramp):
        x = feature.gap if math.isnan(x) else dict(feature.special).get(x, x)
        height = min(max((x - feature.low) / (feature.high - feature.low), 0), 1)
        steps = feature.n_steps
        return math.floor(height * steps + 0.5) / steps if steps else height
    if math.isnan(x):
        return feature.missing
    if x in feature.excluded + feature.included:
        return x in feature.included
    if feature.test in COMPARE:
        return COMPARE[feature.test](x, feature.operand[0])
    if feature.test in ("true", "false"):
        return (x >= 0.5) == (feature.test == "true")
    return (x in feature.operand) == (feature.test == "in")


def random_condition(rng):
    column = COLUMNS[rng.integers(3)]
    test = rng.choice(["in", "not in", *([] if column.levels else [*COMPARE, "true"])])
    pool = np.arange(300.0) if column.levels else NUMBERS[1:-2]
    size = 1 if test in COMPARE else 0 if test == "true" else rng.integers(4)
    operand = tuple(rng.choice(pool, size, replace=False).tolist())
    condition = Condition(column, str(test), operand, bool(rng.integers(2)))
    if test in COMPARE and condition.passes(999) and rng.integers(2):
        condition = Condition(column, str(test), operand, condition.missing, (999.0,))
    return condition.negate() if rng.integers(2) else condition


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return random_condition(rng)
    parts = tuple(random_formula(rng, depth - 1) for _ in range(rng.integers(2, 5)))
    return Junction(str(rng.choice(["and", "or"])), parts)


def random_case(seed):
    rng = np.random.default_rng(seed)
    features = [random_formula(rng, 3) for _ in range(rng.integers(12))]
    features += [Condition(COLUMNS[2], "in", (float(c),)) for c in range(seed % 300)]
    for column in COLUMNS[: rng.integers(3)] * 2:
        knots = np.unique(rng.normal(size=rng.choice([2, 5, 90]))).tolist()
        rest = rng.choice([-math.inf, 0.1]), ((999.0, 0.0),), int(rng.choice([0, 255]))
        features += [Ramp(column, a, b, *rest) for a, b in pairwise(knots)]
    rows = rng.choice(NUMBERS + rng.normal(size=5).tolist(), (40, 3))
    rows[:, 2] = rng.choice([math.nan, -1, *range(0, 300, 7)], 40)
    expected = np.array([[naive(f, row) for f in features] for row in rows], float)
    return FeatureMap(tuple(features)), Values(dict(enumerate(rows.T)), 40), expected


@given(seeds)
def test_the_matrix_matches_its_twin(seed):
    feature_map, values, expected = random_case(seed)
    assert_allclose(feature_map.matrix(values), expected, atol=1e-7)
    as_bytes = feature_map.matrix(values, np.empty(expected.shape, np.uint8), 255)
    assert_allclose(as_bytes, 255 * expected, atol=0.501)


@given(seeds)
def test_weighted_sums_equal_the_matrix_product(seed):
    feature_map, values, expected = random_case(seed)
    weights = np.random.default_rng(seed).normal(size=(len(feature_map), seed % 50 + 1))
    sums = WeightedSums(feature_map, weights).of_rows(values)
    assert_allclose(sums, expected @ weights, atol=1e-11)


@given(seeds)
def test_a_sparse_column_is_taken_and_sliced_as_a_dense_one_is(seed):
    rng = np.random.default_rng(seed)
    rows = np.flatnonzero(rng.random(50) < 0.3)
    values = Values({0: SparseColumn(rows, rng.normal(size=len(rows)), 2.0)}, 50)
    chosen = rng.integers(50, size=70)
    assert_allclose(values.take(chosen)[0], values[0][chosen])
    parts = [chunk[0] for _, chunk in values.take(chosen).chunks(16)]
    assert_allclose(np.concatenate(parts), values[0][chosen])
