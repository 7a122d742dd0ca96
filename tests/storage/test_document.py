"""The stored form: what it names, that it is exact, and how it fails."""

import copy
import datetime as dt
import enum
import io
import json
import pickle
import runpy
import sys
from decimal import Decimal
from functools import cache
from pathlib import Path
from uuid import UUID

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal, assert_equal

import skfeatnn
from skfeatnn import BackpropClassifier, ThermometerEncoder, from_json
from skfeatnn._storage import document
from skfeatnn._storage.registry import Record

RECIPES = runpy.run_path(str(Path(__file__).parent / "recipes.py"))
CASES, outputs = RECIPES["cases"](), RECIPES["outputs"]
pytestmark = pytest.mark.filterwarnings("ignore:Column .(town|home)")
# These hold the same classes as the others do, and take long to fit.
ALIKE = (
    "smooth",
    "screened",
    "costed rules",
    "no features",
    "monotone",
    "many classes",
)
OURS = [
    pytest.param(name, marks=[pytest.mark.slow] * name.startswith(ALIKE))
    for name in CASES
    if name not in ("pipeline", "four parts")
]


@cache
def fitted(name):
    return RECIPES["fit"](name, *CASES[name][:3])


def through_joblib(model):
    joblib.dump(model, "model.joblib")
    return joblib.load("model.joblib", mmap_mode="r")


def through_skops(model):
    stored = skops.io.dumps(model)
    return skops.io.loads(stored, trusted=[f"skfeatnn.{type(model).__name__}"])


ROUTES = {
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "joblib": through_joblib,
    "skops": through_skops,
    "json": lambda model: from_json(model.to_json()),
    "deepcopy": copy.deepcopy,
}


def named_by_pickle(model):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(model))).load()
    return named


@pytest.mark.parametrize("name", OURS)
def test_round_trips_are_exact_and_name_nothing_private(name):
    model, new = fitted(name), CASES[name][3]
    for route in ROUTES.values():
        loaded = route(model)
        assert_equal(outputs(loaded, new), outputs(model, new))
        assert loaded.to_json() == model.to_json()
    for module, attribute in named_by_pickle(model):
        is_public = module == "skfeatnn" and attribute in skfeatnn.__all__
        assert is_public or module.split(".")[0] in {"numpy", *sys.stdlib_module_names}
    joblib.dump(model, "model.joblib")
    # An unfitted model is smaller than the zip file that skops wraps it in.
    if new is not None:
        assert len(skops.io.dumps(model)) <= 3 * Path("model.joblib").stat().st_size


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_a_stream_goes_on_as_if_it_had_not_been_stored(route):
    _, X, y, _ = CASES["streaming"]
    model = BackpropClassifier(random_state=0).partial_fit(X, y, [0, 1, 2])
    loaded = route(model)
    assert_array_equal(
        loaded.partial_fit(X, y).predict_proba(X),
        model.partial_fit(X, y).predict_proba(X),
    )


@pytest.mark.parametrize(
    "values",
    [
        [Decimal("0.5"), Decimal("1.5")],
        [b"a", b"b"],
        [UUID(int=1), UUID(int=2)],
        [2**70, -np.inf],
        [dt.date(2020, 1, 1), dt.date(2021, 1, 1)],
        [dt.time(8, 30), dt.time(9, 15, 1, 7)],
        [
            dt.datetime(2020, 1, 1, tzinfo=dt.UTC),
            dt.datetime(2021, 1, 1, tzinfo=dt.UTC),
        ],
        pd.to_datetime([1, 2 * 10**18]).tz_localize("Europe/Paris"),
        pd.to_datetime([1, 200], unit="D").tz_localize("dateutil/Europe/Paris"),
        pd.to_datetime([1, 2], unit="D").tz_localize("+05:30"),
        pd.to_timedelta([1, 2], unit="h"),
        pd.period_range("2020-01", periods=2, freq="M"),
        pd.cut([1, 7], [0, 5, 10]),
        ["\ud800 \0 é", 1.5],
    ],
    ids=lambda values: type(values[0]).__name__,
)
@pytest.mark.parametrize("declared", [None, "all"])
def test_every_kind_of_value_is_stored_without_its_library(values, declared):
    X = pd.DataFrame({"x": pd.Series(values, dtype=getattr(values, "dtype", object))})
    encoder = ThermometerEncoder(categorical_features=declared).fit(X)
    assert named_by_pickle(encoder) == {("skfeatnn", "ThermometerEncoder")}
    for route in ROUTES.values():
        loaded = route(encoder)
        assert_array_equal(loaded.transform(X), encoder.transform(X))
        assert list(map(str, loaded.bits_)) == list(map(str, encoder.bits_))
        assert loaded.bits_ == encoder.bits_


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_parameters_of_any_usual_type_are_stored(make):
    X, y = pd.DataFrame({"a": [1, 2] * 9, "b": [3, 4] * 9}), [0, 1] * 9
    model = skfeatnn.FeatNNClassifier(
        n_members=np.int64(1),
        hidden_layer_sizes=range(2, 4),
        class_weight={0: 2.5},
        categorical_features=X.columns[:1],
        random_state=make(0),
    )
    assert not any("pandas" in module for module, _ in named_by_pickle(model))
    loaded = from_json(model.to_json())
    assert_array_equal(
        loaded.fit(X, y).predict_proba(X), model.fit(X, y).predict_proba(X)
    )


def test_set_output_and_a_users_own_attributes_are_kept():
    encoder = ThermometerEncoder().set_output(transform="pandas").fit([[1], [2]])
    encoder.owner = Path("risk")
    assert pickle.loads(pickle.dumps(encoder)).owner == Path("risk")
    assert isinstance(from_json(encoder.to_json()).transform([[1]]), pd.DataFrame)


def test_json_refuses_what_it_cannot_restore():
    colours = list(enum.Enum("Colour", "RED BLUE"))
    encoder = ThermometerEncoder().fit(pd.DataFrame({"x": colours}))
    with pytest.raises(TypeError, match=r"Colour in Column's `levels`.*joblib"):
        encoder.to_json()
    assert copy.deepcopy(encoder).transform(pd.DataFrame({"x": colours})).trace() == 0

    class Mine(ThermometerEncoder):
        pass

    with pytest.raises(TypeError, match="Mine is a subclass"):
        Mine().to_json()
    assert type(copy.deepcopy(Mine().fit([[1], [2]]))) is Mine


@pytest.mark.parametrize("name", OURS)
def test_json_is_strict(name):
    def refuse(name):
        raise AssertionError(name)

    json.loads(fitted(name).to_json(), parse_constant=refuse)


def test_a_later_version_says_so():
    stored = json.loads(ThermometerEncoder().to_json()) | {"version": 99}
    with pytest.raises(ValueError, match="later version of skfeatnn"):
        from_json(json.dumps(stored))
    state = ThermometerEncoder().__getstate__() | {"version": 99}
    with pytest.raises(ValueError, match="later version of skfeatnn"):
        ThermometerEncoder().__setstate__(state)


def test_upgrades_run_from_the_stored_version_on(monkeypatch):
    text = ThermometerEncoder(n_bins=3).to_json()

    def double(record):
        return Record(
            record.name, record.fields | {"n_bins": 2 * record.fields["n_bins"]}
        )

    monkeypatch.setattr(document, "VERSION", document.VERSION + 2)
    monkeypatch.setattr(document, "UPGRADES", [*document.UPGRADES, double, double])
    assert from_json(text).n_bins == 12


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{}",
        '{"format": "skfeatnn"}',
        '{"format": "skfeatnn", "version": "1", "objects": []}',
        '{"format": "skfeatnn", "version": 1, "objects": []}',
        '{"format": "skfeatnn", "version": 1, "objects": [NaN]}',
        '{"format": "skfeatnn", "version": 1, "objects": [{"class": "os.system", '
        '"fields": {}}]}',
        "[" * 100_000,
        ThermometerEncoder().to_json().replace("n_bins", "transform"),
        ThermometerEncoder().to_json()[:-9],
    ],
    ids=lambda text: text[-20:],
)
def test_malformed_text_gets_one_clear_error(text):
    with pytest.raises(ValueError, match="malformed"):
        from_json(text)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ramps", "selector", "featnn", "rules", "pruned"])
def test_a_lost_or_mistyped_field_is_caught_on_loading(name):
    whole = json.loads(fitted(name).to_json())
    objects = whole["objects"]

    def refuse(index, fields, field):
        # Objects are built in turn, so those after the damaged one are left out.
        damaged = [*objects[:index], objects[index] | {"fields": fields}]
        with pytest.raises(ValueError, match=f"malformed.*`{field}`"):
            from_json(json.dumps(whole | {"objects": damaged}))

    firsts = {entry["class"]: i for i, entry in reversed([*enumerate(objects)])}
    for index in firsts.values():
        fields = objects[index]["fields"]
        for field in fields.keys() - {"feature_names_in_"}:
            refuse(index, {k: v for k, v in fields.items() if k != field}, field)
            if field.endswith("_") or field in ("coefs", "columns", "features"):
                refuse(index, fields | {field: "text"}, field)


def test_weights_of_the_wrong_shape_are_caught_on_loading():
    stored = json.loads(fitted("featnn").to_json())
    network = next(e for e in stored["objects"] if e["class"] == "Network")
    network["fields"]["coefs"][0]["array"][1].reverse()
    with pytest.raises(ValueError, match=r"malformed.*layers do not fit"):
        from_json(json.dumps(stored))


@pytest.mark.parametrize(
    "array", [["<U250000000", [1], ["a"]], ["<U9", [3001], ["a" * 10**5, *[""] * 3000]]]
)
def test_a_small_document_cannot_declare_a_huge_array(array):
    fields = {"classes_": {"array": array}}
    objects = [{"class": "BackpropClassifier", "fields": fields}]
    with pytest.raises(ValueError, match=r"wider than its text|all padding"):
        from_json(json.dumps({"format": "skfeatnn", "version": 1, "objects": objects}))
