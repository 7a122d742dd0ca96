"""The network's kernels against finite differences and plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax

from skfeatnn._network import batches, scaling
from skfeatnn._network.backprop import ADAM, PARAMETERS, SGD
from skfeatnn._network.batches import Batches
from skfeatnn._network.learner import Learner, initial_state
from skfeatnn._network.scaling import Scaling
from skfeatnn._network.training import loss_and_gradient

UNITS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "logistic": expit}
SLOPES = {
    "relu": lambda a: a > 0,
    "tanh": lambda a: 1 - a**2,
    "logistic": lambda a: a * (1 - a),
}
seeds = st.integers(0, 10**6)


def problem(sizes, activation, is_squared, dtype, seed, n_rows=23):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n_rows, sizes[0])), rng.uniform(0.5, 2, n_rows)
    y = rng.integers(max(sizes[-1], 2), size=n_rows)
    state = initial_state(sizes, True, None, dtype, rng)
    rows = Batches(X, y, weights, Scaling(np.zeros(sizes[0]), np.ones(sizes[0])), dtype)
    return Learner(np.array(sizes), activation, is_squared, state), rows, X


def naive_pass(network, X, y, weights):
    """Return the summed loss, its gradient and the largest error."""
    links, outputs, y = network.links(), [X], y[:, 0].astype(int)
    for layer, bias in zip(links, network.biases(), strict=True):
        sums = outputs[-1] @ layer + bias
        outputs.append(UNITS[network.activation](sums))
    targets = y[:, None] if sums.shape[1] == 1 else np.eye(sums.shape[1])[y]
    is_softmax = sums.shape[1] > 1 and not network.is_squared
    out = softmax(sums, axis=1) if is_softmax else expit(sums)
    delta = (out - targets) * weights[:, None]
    if network.is_squared:
        losses, delta = ((out - targets) ** 2).sum(axis=1) / 2, delta * out * (1 - out)
    else:
        losses = -np.log(
            (out * targets).sum(1) if is_softmax else 1 - abs(out - targets)[:, 0]
        )
    of_links, of_biases = [], []
    for layer, below in zip(links[::-1], outputs[-2::-1], strict=True):
        of_links.insert(0, (below.T @ delta).ravel())
        of_biases.insert(0, delta.sum(axis=0))
        delta = delta @ layer.T * SLOPES[network.activation](below)
    return (
        losses @ weights,
        np.concatenate(of_links + of_biases),
        abs(out - targets).max(),
    )


@pytest.mark.parametrize("activation", UNITS)
@pytest.mark.parametrize("is_squared", [False, True])
@pytest.mark.parametrize("sizes", [[3, 1], [4, 3, 1], [3, 9, 2, 2], [2, 4, 3]])
def test_gradient_matches_finite_differences(activation, is_squared, sizes):
    network, rows, _ = problem(sizes, activation, is_squared, np.float64, 0)
    start = network.state[PARAMETERS].copy()

    def loss_at(parameters):
        network.state[PARAMETERS] = parameters
        return loss_and_gradient(network, rows, 0.03, 0.01)

    steps = 1e-6 * np.eye(len(start))
    numeric = [(loss_at(start + h)[0] - loss_at(start - h)[0]) / 2e-6 for h in steps]
    assert_allclose(loss_at(start)[1], numeric, atol=1e-7)


@given(
    st.lists(st.sampled_from([1, 2, 7, 8, 9, 16, 17, 41, 130]), min_size=2, max_size=4),
    st.sampled_from(list(UNITS)),
    st.booleans(),
    st.sampled_from([1, 5, 6, 7, 70, 300]),
    seeds,
)
def test_any_shape_matches_numpy(sizes, activation, is_squared, n_rows, seed):
    for dtype, tolerance in ((np.float64, 1e-10), (np.float32, 1e-4)):
        network, rows, X = problem(sizes, activation, is_squared, dtype, seed, n_rows)
        loss, gradient, worst = naive_pass(network, X, rows.y, rows.weights)
        assert_allclose(
            loss_and_gradient(network, rows, 0, 0)[1], gradient / n_rows, atol=tolerance
        )
        assert_allclose(network.evaluate(rows), [loss / n_rows, worst], atol=tolerance)


@given(st.sampled_from([SGD, ADAM]), st.sampled_from([1, 4, 23]), seeds)
def test_an_epoch_matches_a_naive_optimiser(mode, batch_size, seed):
    network, rows, X = problem([4, 5, 3], "tanh", False, np.float32, seed)
    twin, *_ = problem([4, 5, 3], "tanh", False, np.float64, seed)
    order = np.random.default_rng(seed).permutation(len(X))
    network.run(
        rows, order, network.step(mode, batch_size, rate=0.01, momentum=0.5, ridge=0.1)
    )

    parameters, first, second = twin.state[PARAMETERS], 0, 0
    for t, start in enumerate(range(0, len(X), batch_size), 1):
        batch = order[start : start + batch_size]
        slope = (
            naive_pass(twin, X[batch], rows.y[batch], rows.weights[batch])[1]
            / batch_size
        )
        slope[: twin.n_links] += 0.1 * parameters[: twin.n_links]
        if mode == SGD:
            first = 0.5 * first - 0.01 * slope
            parameters += first
        else:
            first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
            parameters -= (
                0.01
                * np.sqrt(1 - 0.999**t)
                / (1 - 0.9**t)
                * first
                / (np.sqrt(second) + 1e-8)
            )
    assert_allclose(network.state[PARAMETERS], parameters, atol=2e-5)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_fast_units_are_right_far_from_zero(activation):
    network, *_ = problem([1, 1, 1], activation, False, np.float32, 0)
    network.state[PARAMETERS] = 1, 1, 0, 0
    for x in [*np.linspace(-20, 20, 161), -1e30, 1e30]:
        rows = Batches(
            np.array([[x]]),
            np.array([1]),
            np.ones(1),
            Scaling(np.zeros(1), np.ones(1)),
            np.float32,
        )
        assert network.evaluate(rows)[1] == pytest.approx(
            expit(-UNITS[activation](x)), abs=2e-7
        )


@given(seeds)
def test_summary_matches_numpy_over_chunks(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(1e6, 3, (50, 3)), rng.uniform(0.1, 2, 50)
    summary = scaling.summarise(
        X[20:], weights[20:], scaling.summarise(X[:20], weights[:20])
    )
    mean = np.average(X, 0, weights)
    assert_allclose(summary[1:], [mean, weights @ (X - mean) ** 2, X.min(0), X.max(0)])


@pytest.mark.parametrize("form", [np.uint8, sparse.csr_array])
def test_blocks_train_as_a_whole_copy_does(form, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(500, 6)) * 1.0
    y = rng.integers(2, size=500)
    order = rng.permutation(400)
    monkeypatch.setattr(batches, "_COPY_CELLS", 0)
    monkeypatch.setattr(batches, "_BLOCK_CELLS", 400)
    states = []
    for data in (X, form(X)):
        network, *_ = problem([6, 4, 1], "relu", False, np.float32, 0)
        rows = Batches(
            data,
            y,
            np.ones(500),
            Scaling(np.ones(6), np.full(6, 0.5)),
            np.float32,
            np.arange(100, 500),
        )
        network.run(rows, order, network.step(ADAM, 32, rate=0.01))
        states.append(network.state)
    assert_array_equal(*states)
