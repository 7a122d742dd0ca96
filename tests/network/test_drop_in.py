"""MLPClassifier's parameters and attributes, against MLPClassifier itself."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor

from skfeatnn import BackpropClassifier, BackpropRegressor, from_json

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = make_classification(120, 6, n_informative=4, n_classes=3, random_state=0)
X_MANY, Y_MANY = make_multilabel_classification(400, 12, n_classes=4, random_state=0)
PAIRS = [(BackpropClassifier, MLPClassifier), (BackpropRegressor, MLPRegressor)]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_every_parameter_is_taken_in_its_place(ours, theirs):
    def positional(kind):
        given = inspect.signature(kind).parameters.values()
        return [p.name for p in given if p.kind is p.POSITIONAL_OR_KEYWORD]

    assert positional(ours) == positional(theirs)
    peer = theirs(max_iter=3, early_stopping=True).fit(X, y)
    model = ours(**peer.get_params()).fit(X, y)
    for name in [name for name in vars(peer) if name[0] != "_" and name[-1] == "_"]:
        assert (
            type(getattr(model, name)).__name__[:3]
            == type(getattr(peer, name)).__name__[:3]
        ), name
    for name in ("n_layers_", "n_outputs_", "out_activation_", "n_iter_"):
        assert getattr(model, name) == getattr(peer, name)
    assert model.t_ == pytest.approx(peer.t_, rel=0.03)


@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "sgd"},
        {"solver": "sgd", "nesterovs_momentum": False, "activation": "identity"},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
        {"solver": "adam", "beta_1": 0.5, "beta_2": 0.8, "epsilon": 1e-2},
    ],
    ids=str,
)
@pytest.mark.parametrize("target", [y, np.eye(3, dtype=int)[y] | (X[:, :3] > 0)])
def test_steps_are_mlps_from_the_same_weights(settings, target):
    shared = settings | {"shuffle": False, "batch_size": 30, "alpha": 0.1}
    shared |= {"hidden_layer_sizes": (5,), "learning_rate_init": 0.02}
    ours = BackpropClassifier(scale_inputs=False, early_stopping=False, **shared)
    theirs = MLPClassifier(**shared)
    # One epoch makes the weights, and then both start afresh from ours.
    for model in (ours, theirs):
        model.set_params(warm_start=True, max_iter=1).fit(X, target)
    for mine, peers in zip(
        ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True
    ):
        peers[...] = mine
    if "power_t" in settings:
        # MLPClassifier's warm start forgets the rate for one epoch.
        theirs.set_params(learning_rate_init=0.02 / 121**0.2)
    n_epochs = 1 if "power_t" in settings else 4
    for model in (ours, theirs):
        model.set_params(max_iter=n_epochs).fit(X, target)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("streams", [False, True])
def test_an_adaptive_rate_falls_by_fifths(capsys, streams):
    model = BackpropClassifier(solver="sgd", learning_rate="adaptive", verbose=True)
    model.set_params(learning_rate_init=0.001, tol=10, n_iter_no_change=2)
    for _ in range(13 * streams):
        model.partial_fit(X, y, classes=range(3))
    if not streams:
        model.fit(X, y)
    lines = capsys.readouterr().out.splitlines()
    rates = [float(line.split()[-1]) for line in lines if "Setting" in line]
    assert_allclose(rates, 0.001 / 5.0 ** np.arange(1, 6), atol=1e-6)
    assert lines[0] == f"Iteration 1, loss = {model.loss_curve_[0]:.8f}"
    assert (len(model.loss_curve_), model.t_) == (13, 13 * 120)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (BackpropClassifier, (X, y)),
        (BackpropClassifier, (X, y == 1)),
        (BackpropClassifier, (X_MANY, Y_MANY)),
        (BackpropRegressor, (X, 100 * X[:, :2] ** 2)),
    ],
)
def test_validation_scores_are_the_scores(kind, data):
    rows, target = data
    model = kind(fit_intercept=False, max_iter=30, random_state=0)
    model.fit(rows[:80], target[:80], X_val=rows[80:], y_val=target[80:])
    kept = model.validation_scores_[np.argmin(model.validation_loss_curve_)]
    assert kept == pytest.approx(model.score(rows[80:], target[80:]), abs=1e-4)
    assert model.best_validation_score_ == max(model.validation_scores_)
    assert model.best_loss_ is None


def test_several_labels_a_row():
    model = BackpropClassifier(random_state=0).fit(X_MANY[:300], Y_MANY[:300])
    peer = MLPClassifier(random_state=0).fit(X_MANY[:300], Y_MANY[:300])
    ours, theirs = (
        log_loss(Y_MANY[300:].ravel(), m.predict_proba(X_MANY[300:]).ravel())
        for m in (model, peer)
    )
    assert ours < theirs + 0.03
    assert_array_equal(model.predict(X_MANY), model.predict_proba(X_MANY) > 0.5)
    again = BackpropClassifier(random_state=0)
    again.fit(X_MANY[:300], sparse.csr_array(Y_MANY[:300]))
    assert_array_equal(
        from_json(again.to_json()).predict(X_MANY), model.predict(X_MANY)
    )
    with pytest.raises(ValueError, match="class_weight"):
        BackpropClassifier(class_weight="balanced").fit(X_MANY, Y_MANY)


def test_limits_warn_in_mlps_words():
    with pytest.warns(ConvergenceWarning, match=r"Maximum iterations \(2\) reached"):
        BackpropClassifier(max_iter=2).fit(X, y)
    with pytest.warns(ConvergenceWarning, match="lbfgs failed to converge"):
        assert BackpropClassifier(solver="lbfgs", max_fun=4).fit(X, y).n_iter_ <= 4


def test_early_stopping_is_never_passed_over():
    with pytest.raises(ValueError, match="partial_fit does not support"):
        BackpropRegressor(early_stopping=True).partial_fit(X, y)
    with pytest.raises(ValueError, match="too small"):
        BackpropRegressor(early_stopping=True).fit(X[:3], [1, 2, 3])
