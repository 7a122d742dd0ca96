import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neural_network import MLPClassifier

from skfeatnn import BackpropClassifier
from skfeatnn._network import training
from skfeatnn.datasets import load_dnf_concept


def network(**settings):
    return BackpropClassifier(**{"random_state": 0} | settings)


@pytest.fixture
def data():
    X, y = make_classification(2000, n_features=8, n_informative=5, random_state=0)
    return X[:1000], y[:1000], X[1000:], y[1000:]


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_every_setting_learns_three_classes(solver, activation, loss):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = np.where(X[:, 0] > 1, 2, X[:, 0] * X[:, 1] > 0)
    rate = {"adam": 0.03, "sgd": 0.05 if loss == "log_loss" else 0.3, "lbfgs": 1}[
        solver
    ]
    fitted = network(
        hidden_layer_sizes=(12, 8),
        solver=solver,
        activation=activation,
        loss=loss,
        learning_rate_init=rate,
        init_range=1,
        batch_size=16,
    ).fit(X, y)
    assert fitted.score(X, y) > 0.9
    assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)


def test_without_hidden_units_it_is_logistic_regression(data):
    X, y, *_ = data
    ours = network(
        hidden_layer_sizes=(), solver="lbfgs", alpha=1.0, scale_inputs=False, tol=1e-12
    ).fit(X, y)
    theirs = LogisticRegression(tol=1e-10).fit(X, y)
    assert_allclose(ours.coefs_[0].T, theirs.coef_, atol=2e-3)


def test_weights_apply_to_raw_inputs_of_any_scale(data):
    X, y, X_test, y_test = data
    scales = np.logspace(-6, 9, 8)
    plain, scaled = network().fit(X, y), network().fit((X + 50) * scales, y)
    raw = (X_test + 50) * scales
    hidden = np.maximum(raw @ scaled.coefs_[0] + scaled.intercepts_[0], 0)
    assert_allclose(
        scaled.predict_proba(raw)[:, 1:],
        expit(hidden @ scaled.coefs_[1] + scaled.intercepts_[1]),
    )
    assert scaled.score(raw, y_test) == pytest.approx(
        plain.score(X_test, y_test), abs=0.01
    )


def test_a_column_that_was_constant_has_no_say(data):
    X, y, *_ = data
    fitted = network().fit(np.c_[X, np.full(len(X), 0.1)], y)
    assert fitted.inputs_used_.tolist() == [True] * 8 + [False]


def test_the_papers_shapes():
    X, y = load_dnf_concept("y1", return_X_y=True)
    first = network(
        hidden_layer_sizes=5,
        activation="logistic",
        loss="squared_error",
        solver="sgd",
        batch_size=1,
        learning_rate_init=0.25,
        momentum=0.5,
        alpha=0,
        target_error=0.1,
    ).fit(X, y)
    assert np.abs(first.predict_proba(X)[:, 1] - y).max() <= 0.1 + 1e-6
    assert (
        first.n_connection_updates_ == 15 * first.n_iter_ == 15 * len(first.loss_curve_)
    )
    second = network(
        hidden_layer_sizes=3, output_units="per_class", fit_intercept=False
    ).fit(X, y)
    assert second.n_links_ == 9 * 3 + 3 * 2
    assert not np.concatenate(second.intercepts_).any()


def test_first_weights_fill_their_range(data):
    with pytest.warns(ConvergenceWarning):
        fitted = network(
            init_range=3, scale_inputs=False, learning_rate_init=1e-12, max_iter=1
        ).fit(*data[:2])
    assert 2.9 < np.abs(fitted.coefs_[0]).max() <= 3


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_early_stopping_restores_the_best_weights(data, solver):
    X, y, X_val, y_val = data
    weights = np.arange(1000) % 3
    fitted = network(solver=solver).fit(
        X, y, X_val=X_val, y_val=y_val, sample_weight_val=weights
    )
    curve = fitted.validation_loss_curve_
    assert np.argmin(curve) < len(curve) - 1
    assert log_loss(
        y_val, fitted.predict_proba(X_val), sample_weight=weights
    ) == pytest.approx(min(curve), rel=1e-4)


def test_rows_are_held_out_only_if_they_can_be_spared(data):
    X, y, *_ = data
    assert network().fit(X, y).validation_loss_curve_
    assert not network().fit(X[:150], y[:150]).validation_loss_curve_
    assert not network().fit(X, np.arange(1000) < 5).validation_loss_curve_
    assert network(early_stopping=True).fit(X[:50], y[:50]).validation_loss_curve_


def test_a_hundred_noisy_rows_are_not_memorised():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2120, 4))
    y = rng.random(2120) < expit(2 * X[:, 0])
    proba = network().fit(X[:120], y[:120]).predict_proba(X[120:])
    assert log_loss(y[120:], proba) < 0.6


def test_rare_positives_rank_as_well_as_under_logistic_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24_000, 10))
    y = rng.random(24_000) < expit(X[:, :4].sum(axis=1) * 0.7 - 4.3)
    ours, theirs = (
        roc_auc_score(y[4000:], m.fit(X[:4000], y[:4000]).predict_proba(X[4000:])[:, 1])
        for m in (network(), LogisticRegression())
    )
    assert ours > theirs - 0.03


def test_class_weight_is_sample_weight(data):
    X, y, *_ = data
    # Weighted rows are sorted before some are held out, which would change the folds.
    whole = {
        "early_stopping": False,
        "max_iter": 20,
        "tol": 1.0,
        "n_iter_no_change": 10,
    }
    expected = network(**whole).fit(X, y, np.where(y, 5, 1)).predict_proba(X)
    weighted = network(class_weight={1: 5}, **whole).fit(X, y).predict_proba(X)
    assert_allclose(weighted, expected, atol=1e-4)
    assert (
        weighted[:, 1].mean() > network().fit(X, y).predict_proba(X)[:, 1].mean() + 0.03
    )


@pytest.mark.parametrize(
    "form",
    [
        sparse.csr_array,
        sparse.csc_matrix,
        np.asfortranarray,
        np.uint8,
        np.float32,
        np.ndarray.tolist,
    ],
)
def test_forms_of_numbers_agree(form):
    X, y = load_dnf_concept("y1", return_X_y=True, as_frame=False)
    assert_allclose(
        network().fit(form(X), y).predict_proba(form(X)),
        network().fit(X, y).predict_proba(X),
        atol=1e-9,
    )


@pytest.mark.parametrize(
    "odd",
    [
        ["a", "b"],
        ["1", "2"],
        [1, None],
        [1, np.inf],
        pd.to_datetime([1, 2]),
        pd.Categorical(["a", "b"]),
        pd.array([1, None], dtype="Int64"),
    ],
)
def test_other_input_points_to_the_encoder(frame, odd):
    X = frame({"fine": [1, 2], "odd": odd})
    with pytest.raises(ValueError, match=r"'odd'.*ThermometerEncoder"):
        network().fit(X, [0, 1])
    with pytest.raises(ValueError, match=r"'odd'.*ThermometerEncoder"):
        network().fit(frame({"fine": [1, 2], "odd": [1, 2]}), [0, 1]).predict(X)


@pytest.mark.parametrize(
    ("solver", "rate"), [("sgd", 100), ("sgd", 1e30), ("adam", 1e6)]
)
def test_divergence_names_the_learning_rate(data, solver, rate):
    with pytest.raises(ValueError, match="learning_rate_init"):
        network(solver=solver, learning_rate_init=rate).fit(*data[:2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_warm_start_goes_on(data):
    X, y, *_ = data
    fitted = network(warm_start=True, max_iter=5).fit(X, y).fit(X, y)
    assert (fitted.n_iter_, len(fitted.loss_curve_)) == (5, 10)
    assert fitted.loss_curve_[5] < fitted.loss_curve_[4]
    before = fitted.predict_proba(X)
    with pytest.raises(ValueError, match="hidden_layer_sizes"):
        fitted.set_params(hidden_layer_sizes=3).fit(X, y)
    with pytest.raises(ValueError, match="classes of the last fit"):
        fitted.fit(X, y + 1)
    assert_array_equal(fitted.predict_proba(X), before)


@pytest.mark.parametrize("chunk", [1, 100])
def test_partial_fit_learns_from_chunks_of_any_scale(data, chunk):
    X, y, X_test, y_test = data
    fitted = network()
    for start in [*range(0, 1000, chunk)] * (1 if chunk == 1 else 5):
        fitted.partial_fit(
            X[start : start + chunk] * 1e6, y[start : start + chunk], classes=[0, 1]
        )
    assert fitted.score(X_test * 1e6, y_test) > LogisticRegression().fit(X, y).score(
        X_test, y_test
    )


def test_partial_fit_survives_a_bad_chunk(data):
    X, y, *_ = data
    with pytest.raises(ValueError, match="classes must be passed"):
        network().partial_fit(X, y)
    fitted = network().fit(X, y)
    before = fitted.predict_proba(X)
    with pytest.raises(ValueError, match="not among the classes"):
        fitted.partial_fit(X, y + 1)
    assert_array_equal(fitted.predict_proba(X), before)
    assert not hasattr(network(solver="lbfgs"), "partial_fit")


@pytest.mark.parametrize("n_rows", [1, 2, 3, 100])
@pytest.mark.parametrize("form", [np.asarray, lambda X: X > 0], ids=["numbers", "bits"])
def test_partial_fit_after_fit_takes_one_small_step(data, n_rows, form):
    X, y = form(data[0]), data[1]
    fitted = network().fit(X, y)
    before = fitted.predict_proba(X)
    after = fitted.partial_fit(X[:n_rows], y[:n_rows]).predict_proba(X)
    assert 0 < np.abs(after - before).mean() < 0.04


@pytest.mark.parametrize("first", ["fit", "partial_fit"])
@pytest.mark.parametrize("n_rows", [1, 100])
def test_a_wild_chunk_does_not_change_the_function(data, first, n_rows):
    X, y, *_ = data
    fitted = (
        network().fit(X, y) if first == "fit" else network().partial_fit(X, y, [0, 1])
    )
    before, chunk = fitted.predict_proba(X), X[:n_rows].copy()
    chunk[0] *= 1e4
    fitted.set_params(learning_rate_init=1e-12).partial_fit(chunk, y[:n_rows])
    assert_allclose(fitted.predict_proba(X), before, atol=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_warm_start_keeps_the_links_of_a_column_that_is_now_constant(data):
    X, y, *_ = data
    fitted = network(warm_start=True).fit(X, y)
    before = fitted.coefs_[0][0].copy()
    fitted.set_params(max_iter=1).fit(np.c_[np.ones(1000), X[:, 1:]], y)
    assert_array_equal(fitted.coefs_[0][0], before)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_alpha_is_set_against_the_weighted_loss_as_in_mlp(data, solver):
    X, y, *_ = data
    weights = np.linspace(1, 9, 1000)
    settings = {"hidden_layer_sizes": (), "alpha": 500, "batch_size": 1000, "tol": 0}
    settings |= {
        "solver": solver,
        "learning_rate_init": 0.01,
        "max_iter": 1500,
        "n_iter_no_change": 1500,
    }
    ours = network(scale_inputs=False, early_stopping=False, **settings).fit(
        X, y, weights
    )
    theirs = MLPClassifier(random_state=0, **settings).fit(X, y, weights)
    assert_allclose(ours.coefs_[0], theirs.coefs_[0], atol=5e-3)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_missing_the_target_error_is_no_convergence(data, solver):
    fitted = network(
        hidden_layer_sizes=(), solver=solver, target_error=0.01, n_iter_no_change=3
    )
    with pytest.warns(ConvergenceWarning, match="did not reach target_error"):
        fitted.fit(*data[:2])


def test_an_abnormal_end_of_lbfgs_is_no_convergence(data, monkeypatch):
    true = training.loss_and_gradient

    def flat(*arguments):
        # No step can lower this loss, so the line search fails.
        return 1.0, true(*arguments)[1]

    monkeypatch.setattr(training, "loss_and_gradient", flat)
    with pytest.warns(ConvergenceWarning, match="ended abnormally"):
        network(solver="lbfgs").fit(*data[:2])


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_pruning_leaves_the_inputs_that_matter(solver):
    X, y = load_dnf_concept("y2", return_X_y=True)
    pruned = network(
        hidden_layer_sizes=12, prune=True, solver=solver, learning_rate_init=0.01
    ).fit(X, y)
    assert pruned.score(X, y) == 1
    assert X.columns[pruned.inputs_used_].tolist() == ["x1", "x4", "x6", "x8", "x9"]
    assert pruned.n_links_ == sum(map(np.count_nonzero, pruned.coefs_)) < 36
    assert_array_equal(pruned.coefs_[0].any(axis=0), pruned.coefs_[1].any(axis=1))


def test_a_huge_network_is_refused(data):
    with pytest.raises(ValueError, match=r"limit is .*hidden_layer_sizes"):
        network(hidden_layer_sizes=(10**6, 10**6)).fit(*data[:2])
