"""One row takes a shorter path, to the same result."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skfeatnn import BackpropClassifier


def test_a_row_alone_scores_as_it_does_in_a_table(table_model, loans, monkeypatch):
    X, y = loans
    X["amount"] = X.amount.mask(X.index % 11 == 0, -1)
    X["branch"] = pd.Categorical(X.index % 5 / 10)
    table_model.set_params(special_codes={"amount": [-1]}).fit(X, y)
    new = X[:150].mask(np.random.default_rng(0).random((150, X.shape[1])) < 0.1)
    new.loc[:9, "home"] = " OWN"
    new.loc[10:19, "home"] = "new"
    new.loc[20:29, "amount"] = np.inf
    expected = table_model.predict_proba(new)
    cells = new.astype(object).where(new.notna(), None).to_dict("records")
    monkeypatch.delattr("skfeatnn._base.table_estimator.Table")
    for rows in (
        cells,
        [new[i : i + 1] for i in range(150)],
        [pl.DataFrame([row]) for row in cells],
    ):
        found = [table_model.predict_proba(row)[0] for row in rows]
        assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"months": "many"}, "'months' held numbers"),
        ({"grade": "unheard of"}, "'grade'"),
        ({"opened": pd.Timestamp("2020", tz="UTC")}, "time zone"),
        ({"other": 1}, "unknown keys"),
    ],
)
def test_an_odd_row_is_still_refused(table_model, loans, change, message):
    X, y = loans
    with pytest.raises(ValueError, match=message):
        table_model.fit(X, y).predict_proba(X.iloc[0].to_dict() | change)


def test_the_bare_network_still_checks_a_row():
    network = BackpropClassifier(random_state=0).fit(np.eye(4), [0, 1, 0, 1])
    for row in ([[1.0, 0, 0]], [[1.0, 0, 0, np.nan]]):
        with pytest.raises(ValueError, match=r"features|NaN"):
            network.predict(np.array(row))
