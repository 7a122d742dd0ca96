"""Models stored by each release still give their outputs. Run this file to add one."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skfeatnn

FOLDER = Path(__file__).parent / "stored"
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


def outputs(model):
    if isinstance(model, skfeatnn.BackpropClassifier):
        return model.predict_proba(NUMBERS).tolist(), [model.n_links_]
    if isinstance(model, skfeatnn.InfoGainSelector):
        return model.scores_.tolist(), list(model.transform(X))
    if isinstance(model, skfeatnn.FeatNNClassifier):
        return model.predict_proba(X).tolist(), list(
            model.constructed_features_.feature
        )
    if isinstance(model, skfeatnn.NeuroRuleClassifier):
        return np.c_[model.predict_proba(X), model.network_proba(X)].tolist(), [
            model.to_sql()
        ]
    return model.transform(X).tolist(), list(model.get_feature_names_out())


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.pickle")), ids=lambda path: path.stem
)
def test_stored_models_open_whole(path):
    for model, (numbers, words) in pickle.loads(path.read_bytes()):
        assert_allclose(outputs(model)[0], numbers, atol=1e-9)
        assert outputs(model)[1] == words
        assert model.get_params().keys() == type(model)().get_params().keys()
        if hasattr(model, "partial_fit"):
            assert model.n_iter_ + 1 == model.partial_fit(NUMBERS, y).n_iter_


def test_this_release_has_stored_models():
    assert (FOLDER / f"{skfeatnn.__version__}.pickle").exists()


if __name__ == "__main__":
    small = {"hidden_layer_sizes": 4, "random_state": 0}
    models = [
        skfeatnn.ThermometerEncoder(n_bins=3, interpolate=True, max_categories=3).fit(
            X
        ),
        skfeatnn.InfoGainSelector().fit(X, y),
        skfeatnn.FringeFeatureConstructor().fit(X, y),
        skfeatnn.BackpropClassifier(**small).fit(NUMBERS, y),
        skfeatnn.BackpropClassifier(**small).partial_fit(NUMBERS, y, ["bad", "good"]),
        skfeatnn.FeatNNClassifier(n_members=2, **small).fit(X, y),
        skfeatnn.NeuroRuleClassifier(random_state=0).fit(X, y),
    ]
    with (FOLDER / f"{skfeatnn.__version__}.pickle").open("xb") as file:
        pickle.dump([(model, outputs(model)) for model in models], file)
