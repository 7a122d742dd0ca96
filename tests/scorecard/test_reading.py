"""The table's wording, and its standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from skfeatnn import ScorecardClassifier, ScorecardRegressor


def test_conditions_read_as_people_write_them():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.choice([-9, *range(18, 70)], 900),
            "job": rng.choice(["a", "b", "c", "d, or e", "missing"], 900),
            "since": pd.to_datetime(rng.choice(["2020-01-01", "2022-01-01"], 900)),
        }
    )
    model = ScorecardClassifier(
        fixed_rows=True,
        cuts={
            "age": [25, 40],
            "job": [["a", "b", "c"], ["d, or e", "missing"]],
            "since": ["2021-01-01"],
        },
        special_codes={"age": [-9]},
        initial_features=[
            [
                ("age", ">=", 30, [None, -9]),
                ("age", "<", 50, [None, -9]),
                ("job", "!=", "a"),
            ]
        ],
    ).fit(X, rng.random(900) < 0.3)
    assert model.table().condition.tolist()[1:] == [
        "age < 25, except -9",
        "25 <= age < 40",
        "age >= 40",
        "age is missing",
        "age = -9",
        "job in (a, b, c)",
        "job in ('d, or e', 'missing')",
        "all others, or missing",
        "since < 2021-01-01",
        "since >= 2021-01-01",
        "since is missing",
        "(30 <= age < 50, or -9, or missing) and job != a",
    ]


@pytest.mark.parametrize(
    ("name", "stem"),
    [("town", "town "), ("n" * 300, "t"), ("town", "x" * 300)],
    ids=range(3),
)
def test_long_conditions_are_shortened_and_stay_distinct(name, stem):
    rng = np.random.default_rng(0)
    codes = rng.integers(100, size=8000)
    X = pd.DataFrame({name: [f"{stem}{code}{stem}." for code in codes]})
    model = ScorecardClassifier().fit(X, 2 * (codes % 3) + rng.logistic(size=8000) > 2)
    table = model.table()
    assert table.condition.str.len().max() <= 160
    assert table.condition.is_unique
    assert table.condition.str.contains(r"and \d+ more\)").any()
    assert all(
        table.full_condition[1:-1].str.contains(level, regex=False).sum() == 1
        or stem == "t"
        for level in set(X[name])
    )
    assert model.with_points(table).table().points.equals(table.points)


GIVEN = {
    "cuts": {"x": [-1, 0, 0.5, 1.5], "job": [["a"], ["b", "c"], ["d"]]},
    "max_interactions": 0,
}
OF_X, OF_JOB = np.array([-0.8, 0.1, -0.2, 0.5, 1.0]), np.array([0.4, -0.3, 0.1])


def draw(rng, n, repeats=1):
    """Return a table, the row that it meets in each column, and its true scores."""
    x = rng.normal(size=n)
    job = np.digitize(x + rng.normal(size=n), [-1, 0, 1.2])
    X = pd.DataFrame({"x": x, "job": np.array([*"abcd"])[job]}).loc[
        np.arange(n).repeat(repeats)
    ]
    rows = (
        np.digitize(X.x, GIVEN["cuts"]["x"]),
        np.array([0, 1, 1, 2])[job].repeat(repeats),
    )
    return X, rows, OF_X[rows[0]] + OF_JOB[rows[1]] - 1


def test_standard_errors_are_those_of_a_plain_regression():
    rng = np.random.default_rng(0)
    X, (of_x, of_job), scores = draw(rng, 20_000)
    y = scores + rng.logistic(size=len(X)) > 0
    table = ScorecardClassifier(**GIVEN).fit(X, y).table()
    inputs = np.hstack([np.eye(5)[of_x], np.eye(3)[of_job][:, 1:]])
    covariance = sm.Logit(y, inputs).fit(disp=False).cov_params()
    contrasts = np.zeros((9, 7))
    contrasts[0] = inputs.mean(axis=0)
    contrasts[1:6, :5] = np.eye(5) - contrasts[0, :5]
    contrasts[6:, 5:] = np.eye(3)[:, 1:] - contrasts[0, 5:]
    expected = np.sqrt(np.diag(contrasts @ covariance @ contrasts.T))
    assert_allclose(table.std_error[table["count"] > 0], expected, rtol=0.01)
    assert table.std_error[table["count"] == 0].isna().all()


@pytest.mark.parametrize(
    "case", ["classes", "weights", "uneven noise", "groups", "poisson"]
)
@pytest.mark.slow
def test_two_standard_errors_cover_the_truth_95_times_in_100(case):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        X, rows, scores = draw(rng, *((400, 5) if case == "groups" else (2000,)))
        model, options, weights = ScorecardRegressor(**GIVEN), {}, np.ones(len(X))
        if case in ("classes", "weights"):
            model, y = (
                ScorecardClassifier(**GIVEN),
                scores + rng.logistic(size=len(X)) > 0,
            )
            weights = (
                1000 * rng.lognormal(0, 0.5, len(X)) if case == "weights" else weights
            )
        elif case == "poisson":
            model, y = model.set_params(loss="poisson"), rng.poisson(np.exp(scores))
        elif case == "groups":
            X["x"] += rng.normal(size=len(X)) * 1e-9
            y = scores + rng.normal(size=400).repeat(5) + rng.normal(size=len(X)) / 2
            options = {"groups": X.index}
        else:
            y = scores + rng.normal(size=len(X)) * (0.3 + rows[0] ** 2 / 4)
        table = model.fit(X, y, weights, **options).table().query("count > 0")
        truth = [
            e - np.average(e[r], weights=weights)
            for e, r in zip((OF_X, OF_JOB), rows, strict=True)
        ]
        truth = np.concatenate([[np.average(scores, weights=weights)], *truth])
        found = table.get("effect", table.get("log_odds"))
        covered += list(np.abs(found - truth) < 1.96 * table.std_error)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_sloped_card_has_standard_errors_at_its_knots():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 4000)
    y = np.abs(x - 1) + rng.normal(size=4000)
    table = (
        ScorecardRegressor(interpolate=True, cuts={"x": [1, 2]})
        .fit(pd.DataFrame({"x": x}), y)
        .table()
    )
    hats = np.column_stack([np.interp(x, range(4), each) for each in np.eye(4)])
    contrasts = np.eye(4)[:3] - hats.mean(axis=0)
    expected = np.sqrt(
        np.diag(
            contrasts @ sm.OLS(y, hats).fit(cov_type="HC0").cov_params() @ contrasts.T
        )
    )
    assert_allclose(table.std_error[1:4], expected, rtol=0.03)
