"""Models stored by each release open whole, and keep their outputs."""

import json
import pickle
import runpy
import sqlite3
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils import estimator_html_repr

import skfeatnn

FOLDER = Path(__file__).parent / "stored"
RECIPES = runpy.run_path(str(Path(__file__).parent / "recipes.py"))
CASES, outputs = RECIPES["cases"](), RECIPES["outputs"]
pytestmark = pytest.mark.filterwarnings("ignore:Column .(town|home)")
RELEASES = {
    path.stem.removesuffix("-wide"): pickle.loads(path.read_bytes())
    for path in sorted(FOLDER.glob("*-wide.pickle"))
}
WIDE = [(release, name) for release, models in RELEASES.items() for name in models]


def assert_same(found, expected):
    for key, value in expected.items():
        if isinstance(value, str):
            assert found[key] == value, key
        elif key == "table":
            # A later release may add figures after those that were stored.
            assert_allclose(found[key][:, : value.shape[1]], value, rtol=0, atol=1e-6)
        else:
            assert_allclose(found[key], value, rtol=0, atol=1e-6, err_msg=key)


def parameters(model, as_then=False):
    """Print the parameters, or those that stand for them under the old defaults."""
    # A Pipeline's own defaults change with scikit-learn.
    if steps := getattr(model, "steps", getattr(model, "transformer_list", None)):
        return [parameters(step, as_then) for _, step in steps]
    if as_then and getattr(model, "keep", None) == "auto":
        model = clone(model).set_params(keep="selected")
    if as_then and getattr(model, "solver", None) == "sgd":
        model = clone(model).set_params(nesterovs_momentum=False)
    if as_then and hasattr(model, "effort"):
        default = type(model)().get_params()
        then = {"n_members": 6, "hidden_layer_sizes": (64,)}
        model = clone(model).set_params(
            **{k: v for k, v in then.items() if getattr(model, k) == default[k]}
        )
    return repr(model)


@pytest.mark.parametrize(("release", "name"), WIDE)
def test_a_stored_model_opens_whole(release, name):
    model, expected = RELEASES[release][name]
    template, *_, new = CASES[name]
    assert_same(outputs(model, new), expected)
    assert_same(outputs(pickle.loads(pickle.dumps(model)), new), expected)
    if hasattr(model, "to_json"):
        assert_same(outputs(skfeatnn.from_json(model.to_json()), new), expected)
    is_old = release in ("0.1.0", "0.2.0")
    assert parameters(model) == parameters(template, as_then=is_old)
    assert type(model).__name__ in estimator_html_repr(model)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "name"), WIDE)
def test_a_stored_model_refits_as_its_clone_does(release, name):
    model, (_, X, y, _) = deepcopy(RELEASES[release][name][0]), CASES[name]
    refits = [outputs(m.fit(X, y), X) for m in (clone(model), model)]
    assert_same(*refits)


def test_a_stored_stream_goes_on():
    model, _ = pickle.loads((FOLDER / "0.1.0-wide.pickle").read_bytes())["streaming"]
    _, X, y, _ = CASES["streaming"]
    before = model.predict_proba(X)
    after = model.partial_fit(X[300:400], y[300:400]).predict_proba(X)
    assert model.n_iter_ == 4
    assert 0 < np.abs(after - before).max() < 0.05


@pytest.mark.parametrize("n_rows", [1, 2])
def test_a_stored_network_takes_a_small_step_on_a_short_chunk(n_rows):
    model, _ = pickle.loads((FOLDER / "0.1.0-wide.pickle").read_bytes())["pipeline"]
    _, X, y, _ = CASES["pipeline"]
    inputs, network = model[:-1].transform(X), model[-1]
    before = network.predict_proba(inputs)
    network.partial_fit(inputs[:n_rows] * [[1], [0.999]][:n_rows], y[:n_rows])
    assert 0 < np.abs(network.predict_proba(inputs) - before).mean() < 0.02


def test_stored_members_read_their_own_inputs():
    stored = pickle.loads((FOLDER / "0.1.0-wide.pickle").read_bytes())
    for name in ("featnn", "smooth", "screened"):
        model, new = stored[name][0], CASES[name][3]
        each = [m.network.predict_proba(m.transform(new)) for m in model.members_]
        assert_allclose(np.mean(each, axis=0), model.predict_proba(new), atol=1e-6)


ROW = np.arange(240)
X = pd.DataFrame(
    {
        "amount": np.where(ROW % 7, ROW * 37 % 101, np.nan),
        "grade": pd.Categorical.from_codes(
            ROW % 3, ["low", "mid", "high"], ordered=True
        ),
        "home": np.array(["own", "rent", "free", "other"])[ROW // 3 % 4],
        "opened": pd.to_datetime(ROW * 11 % 97, unit="D", utc=True),
        "insured": ROW % 5 < 2,
    }
)
y = np.where(
    (X.amount > 50) & (X.grade > "low") | (X.home == "rent") & X.insured, "bad", "good"
)
NUMBERS = np.c_[X.amount.fillna(0), X.insured]


def ask_sqlite(sql):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("loans", database)
        return database.execute(f"SELECT {sql} FROM loans").fetchall()


def first_outputs(model):
    if isinstance(model, skfeatnn.BackpropClassifier):
        return model.predict_proba(NUMBERS), [model.n_links_]
    if isinstance(model, skfeatnn.InfoGainSelector):
        return model.scores_, list(model.transform(X))
    if isinstance(model, skfeatnn.FeatNNClassifier):
        return model.predict_proba(X), list(model.constructed_features_.feature)
    if isinstance(model, skfeatnn.NeuroRuleClassifier):
        return np.c_[model.predict_proba(X), model.network_proba(X)], ask_sqlite(
            model.to_sql()
        )
    return model.transform(X), list(model.get_feature_names_out())


def test_the_first_file_of_0_1_0_opens_whole():
    for model, (numbers, words) in pickle.loads((FOLDER / "0.1.0.pickle").read_bytes()):
        if hasattr(model, "to_sql"):
            words = ask_sqlite(*words)
        for copy in (model, pickle.loads(pickle.dumps(model))):
            assert_allclose(first_outputs(copy)[0], numbers, rtol=0, atol=1e-7)
            assert first_outputs(copy)[1] == words
        assert model.get_params().keys() == type(model)().get_params().keys()
        assert type(model).__name__ in estimator_html_repr(model)
        data = NUMBERS if hasattr(model, "partial_fit") else X
        if hasattr(model, "partial_fit"):
            assert model.n_iter_ + 1 == model.partial_fit(NUMBERS, y).n_iter_
        refits = [first_outputs(m.fit(data, y))[0] for m in (clone(model), model)]
        assert_array_equal(*refits)


def test_a_zoned_model_from_pandas_2_opens_and_then_needs_no_pytz():
    stored = (FOLDER / "0.1.0-pandas-2.2.pickle").read_bytes()
    encoder, expected = pickle.loads(stored)
    times = pd.date_range("2020-01-01", periods=300, tz="Europe/Paris")
    rows = {
        "t": times,
        "a": np.arange(300) % 7,
        "c": [*"xyz"] * 100,
        "s": [*"ab"] * 150,
    }
    assert_array_equal(encoder.transform(pd.DataFrame(rows)), expected)
    assert b"pytz" in stored
    assert b"pytz" not in pickle.dumps(encoder)


def test_a_release_has_stored_models():
    is_stored = (FOLDER / f"{skfeatnn.__version__}-wide.pickle").exists()
    assert is_stored != ("dev" in skfeatnn.__version__)


def test_a_stored_model_keeps_its_event_and_its_points():
    model, expected = pickle.loads((FOLDER / "0.2.0-wide.pickle").read_bytes())[
        "scorecard"
    ]
    _, X, y, _ = CASES["scorecard"]
    assert model.event_label_ == pd.Series(y).value_counts().idxmin()
    assert model.table().points.tolist() == expected["table"][:, -1].tolist()
    points = model.points(X)
    assert np.corrcoef(points, y == model.event_label_)[0, 1] < -0.5


def test_a_stored_model_keeps_how_it_read_numerals_and_far_values():
    encoder = skfeatnn.ThermometerEncoder().fit(pd.DataFrame({"v": ["3.1", "4"]}))
    network = skfeatnn.BackpropClassifier().fit([[0], [1]], [0, 1])
    stored = [
        json.loads(model.to_json()) | {"version": 1} for model in (encoder, network)
    ]
    for entry in stored[0]["objects"] + stored[1]["objects"]:
        if entry["fields"].pop("matching", None):
            entry["fields"]["is_exact"] = False
        if entry["class"] == "Network":
            entry["fields"]["bounds"] = {"array": ["<f8", [2, 1], [-1.0, 2.0]]}
    encoder, network = (skfeatnn.from_json(json.dumps(each)) for each in stored)
    assert encoder.transform(pd.DataFrame({"v": ["3.10"]})).tolist() == [[1, 0]]
    assert_array_equal(
        network.predict_proba([[-1], [2]]), network.predict_proba([[-9], [9]])
    )
