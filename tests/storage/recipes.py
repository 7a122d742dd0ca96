"""The wide set of models that each release stores, and the outputs that they must keep.

Run this file at a release to add its set: `python tests/storage/recipes.py`.
"""

import datetime as dt
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline, make_pipeline, make_union

import skfeatnn
from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FeatNNClassifier,
    FeatNNRegressor,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    ThermometerEncoder,
)

FOLDER = Path(__file__).parent / "stored"


def draws(n_rows, n_columns, seed):
    """Return whole numbers from the one generator whose stream NumPy has frozen."""
    return np.random.RandomState(seed).randint(10**6, size=(n_columns, n_rows))


def loans(n_rows, seed):
    d = draws(n_rows, 12, seed)
    X = pd.DataFrame(
        {
            "amount": np.where(d[0] % 7, d[0] % 1009 / 4, np.nan),
            "score": np.where(
                d[1] % 9, 400 + d[1] % 401, np.where(d[1] % 2, -999, 999)
            ),
            "grade": pd.Categorical.from_codes(
                d[2] % 3, ["low", "mid", "high"], ordered=True
            ),
            "home": np.array(["own", "rent", "free", "Own", None])[d[3] % 5],
            "town": [f"town {int((n % 1000) ** 2 / 4000)}" for n in d[4]],
            "opened": pd.to_datetime(d[5] % 9000, unit="h", utc=True).tz_convert(
                "Europe/Paris"
            ),
            "waited": pd.to_timedelta(d[6] % 5000, unit="min"),
            "called": [dt.time(n % 24, n % 59) for n in d[7]],
            "insured": d[8] % 5 < 2,
            "branch": pd.Categorical(d[9] % 4 * 10),
            "rarely_blank": np.where(np.arange(n_rows) == 5, np.nan, d[10] % 50),
        }
    )
    is_bad = (
        (X.amount > 150) & (X.grade > "low")
        | (X.home == "rent") & (X.called >= dt.time(12))
        | (X.waited > "60h") & (X.opened < "1970-06-01")
    ) ^ (d[11] % 20 == 0)
    y = np.where(is_bad, "bad", "good")
    many = np.select([is_bad, X.insured, X.branch == 10], [3, 2, 1], 0)
    return X, y, many


def unseen_loans():
    """Return new rows, with gaps and spellings that training did not have."""
    X = loans(60, 1)[0].astype({"score": float, "insured": "boolean"})
    for row, name in enumerate(X):
        X.loc[row, name] = None
    X.loc[20:23, "home"] = [" rent", "RENT", "boat", "own "]
    X.loc[24:25, "amount"] = [np.inf, -1e9]
    return X


def cases():
    """Return each model's name, template, training rows and labels, and new rows."""
    X, y, many = loans(500, 0)
    new = unseen_loans()
    flags = draws(560, 310, 2).T % 2
    concept = flags[:, 0] & flags[:, 1] | flags[:, 2] & flags[:, 3] & flags[:, 305]
    noisy = concept ^ (draws(560, 1, 3)[0] % 12 == 0)
    wide = flags[:500], noisy[:500], flags[500:]
    crisp = flags[:500, [*range(30), 305]], noisy[:500], flags[500:, [*range(30), 305]]
    sums = flags[:500, [*range(8), 305]].sum(axis=1) + draws(500, 1, 5)[0] % 3 > 5
    smooth = (X.amount.fillna(9) / 60 + X.waited.dt.days + X.score % 3 + many) > 6
    numbers = draws(560, 4, 4).T / 1e6 * [1, 10, 1e3, 1e-3]
    three = np.digitize(numbers[:500, 0] + numbers[:500, 1] / 10, [0.7, 1.2])
    plain = numbers[:500], three, numbers[500:]
    price = 100.5 + X.amount.fillna(9) * (1 + many)
    given, given_new = (
        each.assign(
            years=1 + np.arange(len(each)) % 4, prior=np.arange(len(each)) % 5 / 4
        )
        for each in (X, new)
    )
    short = {"max_features": 4, "max_bins": 3, "monotonic_cst": "auto"}
    small = {"hidden_layer_sizes": 4, "random_state": 0}
    coding = {"special_codes": {"score": [-999, 999]}, "max_categories": 6, "n_bins": 3}
    both = make_union(
        ThermometerEncoder(n_bins=3, max_categories=128), FringeFeatureConstructor()
    )
    return {
        "special codes": (
            ThermometerEncoder(**coding, keep_first=["grade"]),
            X,
            y,
            new,
        ),
        "ramps": (ThermometerEncoder(**coding, interpolate=True), X, y, new),
        "mdl": (ThermometerEncoder(strategy="mdl", max_categories=6), X, many, new),
        "selector": (InfoGainSelector(conditional=True, k=4), X, many, new),
        "published": (
            FringeFeatureConstructor(pattern="dcfringe", prune=False, max_features=12),
            X.drop(columns="town"),
            y,
            new.drop(columns="town"),
        ),
        "informed": (
            FringeFeatureConstructor(
                initial_features=[[("amount", ">", 150), ("grade", "!=", "low")]],
                exclude=["town"],
                never_combine=[("home", "score")],
            ),
            X,
            many,
            new,
        ),
        "featnn": (FeatNNClassifier(n_members=3, **small), X, y, new),
        "smooth": (FeatNNClassifier(n_members=3, **small), X, smooth, new),
        "smooth rules": (NeuroRuleClassifier(random_state=0), X, smooth, new),
        "many classes": (
            FeatNNClassifier(n_members=2, interpolate=False, **small),
            X,
            many,
            new,
        ),
        "no features": (
            FeatNNClassifier(n_members=1, construct=False, **small),
            numbers[:500],
            three,
            numbers[500:],
        ),
        "screened": (
            FeatNNClassifier(n_members=2, **small),
            flags[:500],
            sums,
            flags[500:],
        ),
        "screened features": (FeatNNClassifier(n_members=1, **small), *wide),
        "features only": (FeatNNClassifier(n_members=3, **small), *crisp),
        "rules": (NeuroRuleClassifier(random_state=0), X, y, new),
        "costed rules": (
            NeuroRuleClassifier(class_weight={3: 4}, random_state=0),
            X,
            many,
            new,
        ),
        "pruned": (BackpropClassifier(prune=True, **small), *plain),
        "squared error": (
            BackpropClassifier(
                loss="squared_error", activation="tanh", solver="lbfgs", **small
            ),
            *plain,
        ),
        "streaming": (BackpropClassifier(class_weight={0: 2}, **small), *plain),
        "pipeline": (
            make_pipeline(InfoGainSelector(k=6), both, BackpropClassifier(**small)),
            X,
            y,
            new,
        ),
        "scorecard": (ScorecardClassifier(monotonic_cst={"amount": -1}), X, y, new),
        "sloped scorecard": (ScorecardClassifier(interpolate=True), X, many, new),
        "monotone": (
            FeatNNClassifier(n_members=2, monotonic_cst={"amount": -1}, **small),
            X,
            y,
            new,
        ),
        "residual": (FringeFeatureConstructor(pattern="residual"), X, price, new),
        "price table": (ScorecardRegressor(loss="gamma"), X, price, new),
        "price": (FeatNNRegressor(n_members=2, **small), X, price, new),
        "two outputs": (
            BackpropRegressor(loss="poisson", **small),
            numbers[:500],
            numbers[:500, :2],
            numbers[500:],
        ),
        "short card": (
            ScorecardClassifier(**short, reason_codes={"amount": 7}),
            X,
            y,
            new,
        ),
        "edited card": (
            ScorecardClassifier(
                offset="prior", cuts={"grade": [["low"], ["mid", "high"]]}
            ),
            given,
            y,
            given_new,
        ),
        "tariff": (
            ScorecardRegressor(loss="tweedie", exposure="years"),
            given,
            price * given.years,
            given_new,
        ),
        "quantile": (
            FeatNNRegressor(
                loss="quantile",
                quantile=0.8,
                offset="prior",
                effort="quick",
                n_members=2,
                **small,
            ),
            given,
            price,
            given_new,
        ),
        "recalibrated": (
            FeatNNClassifier(effort="quick", n_members=2, **small),
            X,
            smooth,
            new,
        ),
        "several labels": (
            BackpropClassifier(**small),
            numbers[:500],
            flags[:500, :3],
            numbers[500:],
        ),
        "four parts": (
            make_pipeline(
                InfoGainSelector(categorical_features=["score"]),
                ThermometerEncoder(),
                FringeFeatureConstructor(),
                BackpropClassifier(**small),
            ),
            X,
            y,
            new,
        ),
        "unfitted": (FeatNNClassifier(n_members=2, **small), X, y, None),
    }


def fit(name, model, X, y):
    if name == "streaming":
        for start in range(0, 300, 100):
            model.partial_fit(X[start : start + 100], y[start : start + 100], [0, 1, 2])
        return model
    if name == "edited card":
        table = model.fit(X, y).table()
        return model.with_points(table.assign(points=table.points // 5 * 5))
    if name == "recalibrated":
        return model.fit(X, y).recalibrated(event_rate=0.1)
    return model if name == "unfitted" else model.fit(X, y)


def outputs(model, X):
    """Return what a user can read from a model, as arrays of floats and as text."""
    if X is None:
        return {"parameters": repr(model)}
    found = {}
    for name in ("predict_proba", "network_proba", "apply", "transform"):
        if hasattr(model, name) and not isinstance(model, InfoGainSelector):
            found[name] = np.asarray(getattr(model, name)(X), dtype=np.float64)
    for name in ("scores_", "gains_", "dispersion_", "feature_importances_"):
        if hasattr(model, name):
            found[name] = np.array(getattr(model, name))
    for name in ("fidelity_", "loss_curve_", "n_links_", "n_connection_updates_"):
        if hasattr(model, name):
            found[name] = np.array(getattr(model, name), dtype=np.float64)
    if is_regressor(model):
        found["predict"] = model.predict(X)
    elif hasattr(model, "predict"):
        found["predict"] = repr(model.predict(X).tolist())
    elif not isinstance(model, Pipeline):
        found["names"] = repr(model.get_feature_names_out().tolist())
    if isinstance(model, ThermometerEncoder):
        restored = model.inverse_transform(model.transform(X))
        found["restored"] = np.asarray(model.transform(restored), dtype=np.float64)
        found["cuts"] = repr({k: list(map(str, v)) for k, v in model.cuts_.items()})
    if isinstance(model, FringeFeatureConstructor):
        found["staged"] = np.hstack(list(model.staged_transform(X))).astype(np.float64)
        found["supports"] = np.array([feature.support for feature in model.features_])
    if isinstance(model, FeatNNClassifier):
        table = model.constructed_features_
        found["features"] = repr(table[["feature", "n_members"]].to_numpy().tolist())
    if hasattr(model, "effects_") or hasattr(model, "table"):
        label = [] if is_regressor(model) else [model.classes_[0]]
        found["explain"] = model.explain(X, *label).to_numpy()
    if hasattr(model, "table"):
        found["table"] = model.table().select_dtypes("number").to_numpy(np.float64)
    if getattr(model, "_baseline_", None) is not None:
        found["monitor"] = model.monitor(X).to_numpy(np.float64)
    if isinstance(model, NeuroRuleClassifier):
        found["rules"] = repr([*map(str, model.rules_), str(model.default_rule_)])
        found["precisions"] = np.array([rule.precision for rule in model.rules_])
        found["inputs"] = repr(list(model.network_input_names_))
    return found


if __name__ == "__main__":
    stored = {}
    for name, (model, X, y, new) in cases().items():
        fitted = fit(name, model, X, y)
        stored[name] = fitted, outputs(fitted, new)
    with (FOLDER / f"{skfeatnn.__version__}-wide.pickle").open("xb") as file:
        pickle.dump(stored, file)
