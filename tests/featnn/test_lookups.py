"""The look-up network, against finite differences and the plain network it becomes."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfeatnn import FeatNNClassifier, FeatNNRegressor
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._tables.featnn import ensemble, networks
from skfeatnn._tables.featnn.lookups import kernels, optimisers, training


def mixed(kind, n=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "coded": np.where(rng.random(n) < 0.1, -9, rng.lognormal(size=n)),
            "count": rng.integers(4, size=n),
            "plain": rng.normal(size=n),
            "level": rng.choice([*"abcde"], n),
        }
    )
    score = X.gappy.fillna(1) * X["count"] + (X.level < "c") + rng.normal(size=n)
    if kind == "number":
        return FeatNNRegressor, X, score
    return FeatNNClassifier, X, pd.qcut(score, kind, labels=False)


@pytest.fixture(params=[2, 3, "number"])
def trained(request, monkeypatch):
    """Return a fit's values, and the arguments of its network's training."""
    outer, inner = (
        Mock(wraps=networks.train_networks),
        Mock(wraps=training.train_lookups),
    )
    monkeypatch.setattr(ensemble, "train_networks", outer)
    monkeypatch.setattr(networks, "train_lookups", lambda *given: inner(*given))
    kind, X, y = mixed(request.param)
    model = kind(
        effort="quick",
        n_members=1,
        hidden_layer_sizes=(6, 5),
        special_codes={"coded": [-9]},
        random_state=0,
    )
    model.fit(X, y)
    return outer.call_args.args[0].table.values, inner.call_args.args


def random_state_of(network):
    rng = np.random.default_rng(0)
    state = network.first_state(rng)
    state[optimisers.PARAMETERS] += rng.normal(0, 0.2, state.shape[1]) * (
        state[optimisers.RATE] > 0
    )
    return state


def test_the_folded_network_is_the_same_function(trained):
    values, (slots, target, hidden, *_) = trained
    network = training.LookupNetwork(slots, target, hidden)
    parameters = random_state_of(network)[optimisers.PARAMETERS]
    folded = network.folded(parameters)
    units = FeatureMap(tuple(f for each in slots for f in each.features)).matrix(values)
    for layer, (links, biases) in enumerate(
        zip(folded.coefs, folded.intercepts, strict=True)
    ):
        units = (np.maximum(units, 0) if layer else units) @ links + biases
    expected = network.scores(parameters, np.arange(len(units))) - target.offset
    # Training rounds a value's place in its bin to 255ths.
    assert_allclose(units, expected, atol=0.02 * expected.std())


def test_gradients_equal_finite_differences(trained):
    *_, (slots, target, hidden, rows, *_) = trained
    network = training.LookupNetwork(slots, target, hidden)
    state = random_state_of(network)
    task = training.task_of(target, rows)

    def step(parameters):
        copy = state.copy()
        copy[optimisers.PARAMETERS] = parameters
        schedule = rows[None], np.zeros(1), 0
        no_dropout = np.empty(0, np.float32)
        loss = kernels.train(
            network.inputs, task, *schedule, network.sizes, copy, no_dropout, 0.1
        )
        return loss, copy[optimisers.FIRST_MOMENT]

    # The look-ups come first, and their gradient has passed through every layer.
    start = state[optimisers.PARAMETERS]
    n_look_ups = (len(network.inputs.shares) + len(slots)) * kernels.WIDTH
    gradient = step(start)[1][:n_look_ups] / 0.1
    moves = 2e-3 * np.eye(n_look_ups, len(start))
    slopes = [(step(start + move)[0] - step(start - move)[0]) / 4e-3 for move in moves]
    assert_allclose(gradient, slopes, atol=0.02 * np.abs(slopes).max())
