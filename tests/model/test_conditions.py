"""A condition's printed and exported forms select the rows that it does."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skfeatnn import FringeFeatureConstructor, ThermometerEncoder
from skfeatnn._input.table import Table
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.simplify import conjoin

seeds = st.integers(0, 10**6)


def random_table(seed):
    rng, n = np.random.default_rng(seed), 80
    X = pd.DataFrame(
        {
            "x": rng.normal(size=n) * 10.0 ** rng.integers(-9, 9),
            "count": rng.choice([1, 2, 3, 999, np.nan], n),
            "town": rng.choice(np.array(["a", "b", "it's", "d", None]), n),
            "flag": pd.array(
                rng.choice(np.array([True, False, None]), n), dtype="boolean"
            ),
            "bit": rng.integers(2, size=n),
        }
    )
    return X, rng.integers(2, size=n)


def read_aloud(text, X):
    """Evaluate printed text as Python, in which a gap is NaN."""
    code = re.sub(r"\w+ \(always (on|off)\)", r"('\1' == 'on')", text)
    code = re.sub(r"\bflag\b(?! is)", "(flag == True)", code)
    code = re.sub(r"(\w+) is not missing", r"(\1 == \1)", code)
    code = re.sub(r"(\w+) is missing", r"(\1 != \1)", code)
    rows = X.astype(object).where(X.notna(), np.nan).to_dict("records")
    return [bool(eval(code, row)) for row in rows]


def ask_sqlite(sql, X):
    with sqlite3.connect(":memory:") as database:
        X.to_sql("t", database)
        return [bool(holds) for (holds,) in database.execute(f"SELECT {sql} FROM t")]


@given(seeds)
def test_bits_print_and_export_truly(frame, seed):
    X, _ = random_table(seed)
    encoder = ThermometerEncoder(special_codes={"count": [999]}, max_categories=3).fit(
        frame(X)
    )
    for name, bit, column in zip(
        encoder.get_feature_names_out(),
        encoder.bits_,
        encoder.transform(frame(X)).T,
        strict=True,
    ):
        assert_array_equal(read_aloud(name, X), column, name)
        assert_array_equal(ask_sqlite(bit.to_sql(), X), column, name)


@given(seeds, st.sampled_from(["fringe", "dcfringe"]))
def test_nested_features_print_and_export_truly(frame, seed, pattern):
    X, y = random_table(seed)
    constructor = FringeFeatureConstructor(
        pattern=pattern, prune=False, max_generations=4
    ).fit(frame(X), y)
    for feature, column in zip(
        constructor.features_, constructor.transform(frame(X)).T, strict=True
    ):
        assert_array_equal(read_aloud(str(feature), X), column, str(feature))
        assert_array_equal(
            ask_sqlite(feature.formula.to_sql(), X), column, str(feature)
        )


@given(seeds)
def test_merging_and_negating_keep_the_rows(seed):
    X, _ = random_table(seed)
    special = {"count": [999, 2]}
    encoder = ThermometerEncoder(n_bins=3, special_codes=special).fit(X)
    conditions = [*encoder.bits_, *(bit.negate() for bit in encoder.bits_)]
    bits = encoder.transform(X).T == 1
    truth = np.vstack([bits, ~bits])
    values = encoder._schema_.read(Table(X), range(X.shape[1]))
    for chosen in np.random.default_rng(seed).integers(len(conditions), size=(20, 3)):
        joined = conjoin(conditions[index] for index in chosen)
        expected = truth[chosen].all(axis=0)
        holds = FeatureMap((joined, joined.negate())).holds(values)
        assert_array_equal(holds, [expected, ~expected], str(joined))
        assert_array_equal(read_aloud(str(joined), X), expected, str(joined))
        assert_array_equal(ask_sqlite(joined.negate().to_sql(), X), ~expected)


def test_a_special_code_passes_either_a_condition_or_its_negation():
    X = pd.DataFrame({"x": [1, 2, 999, -999]})
    bit = ThermometerEncoder(special_codes={"x": [999, -999]}).fit(X).bits_[0]
    assert bit.evaluate({0: X.x}).tolist() == [False, True, False, False]
    assert bit.negate().evaluate({0: X.x}).tolist() == [True, False, True, True]
    assert str(bit.negate()) == "x < 2 or x == 999"
    assert bit.negate().negate() == bit


def test_conditions_from_two_fits_are_equal_by_their_levels():
    def bits(levels, **settings):
        X = pd.DataFrame({"h": levels})
        return ThermometerEncoder(**settings).fit(X).bits_

    (own, _), (free, also_own) = bits(["own", "rent"]), bits(["free", "own"])
    assert own != free
    assert own == also_own
    assert len({own, free, also_own}) == 2
    one, other = (
        bits(order, categories={"h": order}) for order in (list("abc"), list("cba"))
    )
    assert str(one[0]) == str(other[0])
    assert one[0] != other[0]


def test_bounds_merge_to_the_tightest():
    three, five = (
        ThermometerEncoder(cuts={"x": [3, 5]}).fit(pd.DataFrame({"x": [0, 9]})).bits_
    )
    assert str(conjoin([three, five])) == "x >= 5"
    assert str(conjoin([five.negate(), three])) == "x >= 3 and x < 5"


def test_negation_shows_where_gaps_go():
    bit = ThermometerEncoder().fit(pd.DataFrame({"x": [1, 2, None]})).bits_[0]
    assert str(bit.negate()) == "x < 2 or x is missing"
    assert bit.negate().to_sql().startswith('("x" < 2 OR "x" IS NULL')


def test_sql_refuses_what_it_cannot_hold():
    bit = ThermometerEncoder().fit(pd.DataFrame({"a\0b": [1, 2]})).bits_[0]
    with pytest.raises(ValueError, match="NUL"):
        bit.to_sql()
