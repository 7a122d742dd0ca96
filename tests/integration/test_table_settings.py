"""The settings that mean the same on every table model, and the limits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone

from skfeatnn import (
    BackpropClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    ThermometerEncoder,
)
from skfeatnn._model.conditions import Condition, Junction

ROWS = np.random.default_rng(0).integers(100, size=(1500, 4))
X = pd.DataFrame(ROWS, columns=list("abcd"))
y = ((X.a >= 37) & (X.b >= 61)).to_numpy()


def features(model):
    """Return the model's features, and each tree as the conjunction of its tests."""
    found, forest = model._predictor_.feature_map.features, model._predictor_.forest
    for trees in forest.members if forest else ():
        for views, ranks in zip(trees.view, trees.threshold, strict=True):
            tests = [
                Condition(
                    view.column, ">=", (view.cuts[np.argmax(view.ranks > rank) - 1],)
                )
                for view, rank in zip(
                    [trees.views[v] for v in views], ranks, strict=True
                )
                if view.ranks.max() > rank
            ]
            found += (Junction("and", tuple(tests)),) if tests else ()
    return found


def test_an_excluded_column_has_no_effect(table_model):
    without = clone(table_model).fit(X.drop(columns="b"), y)
    table_model.set_params(exclude=["b"]).fit(X, y)
    expected = without.predict_proba(X.drop(columns="b"))
    for rows in (X, X.assign(b=[[1]] * len(X)), X.drop(columns="b").to_dict("records")):
        assert_array_equal(table_model.predict_proba(rows), expected)


def test_with_every_column_excluded_the_base_rate_is_left(table_model):
    table_model.set_params(exclude=list(X)).fit(X, y)
    assert table_model.predict_proba(X)[:, 1] == pytest.approx(y.mean(), abs=0.02)


def test_cuts_are_the_only_thresholds(table_model):
    table_model.set_params(cuts={"a": [30, 50]}).fit(X, (X.a >= 37) ^ (X.b >= 61))
    conditions = [
        c for f in features(table_model) for c in getattr(f, "conditions", ())
    ]
    thresholds = {c.value for c in conditions if c.column.name == "a" and c.operand}
    assert thresholds
    assert thresholds <= {30, 50}


def test_barred_columns_do_not_meet(table_model):
    y = (X.a >= 37) ^ (X.b >= 61)
    assert any(f.columns == {0, 1} for f in features(table_model.fit(X, y)))
    table_model.set_params(never_combine=[("a", "b")]).fit(X, y)
    assert not any(f.columns >= {0, 1} for f in features(table_model))


def test_a_starting_feature_is_used_where_search_would_not_find_it(table_model):
    bits = np.random.default_rng(0).random((500, 14)) < 0.85
    known = [[(column, "==", True) for column in range(12)]]
    table_model.set_params(initial_features=known).fit(bits, bits[:, :12].all(axis=1))
    assert any(len(feature.columns) == 12 for feature in features(table_model))


def test_a_special_code_is_no_quantity(table_model):
    coded = X.assign(a=X.a.where(X.c >= 20, 50))
    labels = (coded.a >= 37) & (coded.a != 50)
    table_model.set_params(special_codes={"a": [50]}).fit(coded, labels)
    assert table_model.predict(X[:3].assign(a=[49, 50, 51])).tolist() == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("estimator", "shape"),
    [
        (FringeFeatureConstructor(), (200_000, 100_000)),
        (InfoGainSelector(conditional=True), (200_000, 100_000)),
        (ThermometerEncoder(), (1000, 300_000)),
    ],
)
def test_a_table_past_a_limit_is_refused_before_any_column_is_read(
    estimator, shape, monkeypatch
):
    monkeypatch.delattr("skfeatnn._input.table.Table.column")
    columns = np.arange(shape[1])
    wide = sparse.coo_array((np.ones(shape[1]), (columns % shape[0], columns)), shape)
    with pytest.raises(ValueError, match="limit"):
        estimator.fit(wide, np.arange(shape[0]) % 2)


def test_a_network_past_its_limit_is_refused_before_any_row_is_read(monkeypatch):
    monkeypatch.delattr("skfeatnn._network.fitting.find_cases")
    with pytest.raises(ValueError, match="limit"):
        BackpropClassifier().fit(sparse.eye_array(100, 2_000_000), np.arange(100) % 2)


def test_a_warning_points_at_the_line_that_called_fit(table_model):
    with pytest.warns(UserWarning, match="Column 'id' is text") as caught:
        table_model.fit(X.assign(id="case " + X.index.astype(str)), y)
    assert {warning.filename for warning in caught} == {__file__}
