import inspect

import numpy as np
import pytest
from sklearn import config_context
from sklearn.callback import FitCallback, ProgressBar, ScoringMonitor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_is_fitted

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    NeuroRuleClassifier,
    ScorecardClassifier,
)
from skfeatnn._network.learner import Learner
from skfeatnn.datasets import make_dnf

X, y = make_dnf(400, n_features=10, n_terms=2, random_state=0)


class Listener(FitCallback):
    def __init__(self, react):
        self.react = react

    def setup(self, estimator, context):
        self.steps = 0

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        pass

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.steps += context.parent is not None
        return self.react(self.steps, fitted_estimator)


@pytest.fixture(
    params=[
        BackpropClassifier,
        FringeFeatureConstructor,
        FeatNNClassifier,
        NeuroRuleClassifier,
        ScorecardClassifier,
    ]
)
def estimator(request, seeded):
    return seeded(request.param())


def test_progress_bar(estimator, capsys):
    estimator.set_callbacks(ProgressBar()).fit(X, y)
    shown = capsys.readouterr().out
    assert type(estimator).__name__ in shown
    assert "100%" in shown


def test_an_interrupted_fit_leaves_nothing_fitted(estimator):
    def interrupt(steps, fitted):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, y).set_callbacks(Listener(interrupt)).fit(X, y)
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)


def test_a_callback_sees_each_epochs_network_and_can_stop_it():
    scores = []

    def react(steps, fitted):
        scores.append(fitted.predict_proba(X)[np.arange(len(y)), y].mean())
        return steps == 7

    assert (
        BackpropClassifier(random_state=0)
        .set_callbacks(Listener(react))
        .fit(X, y)
        .n_iter_
        == 7
    )
    assert scores[0] < scores[6] == scores[7]


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("last_step", [3, 150])
def test_a_callback_stops_pruning(solver, last_step):
    network = BackpropClassifier(prune=True, solver=solver, random_state=0)
    network.set_callbacks(Listener(lambda steps, _: steps == last_step)).fit(X, y)
    assert network.n_iter_ == last_step


@pytest.mark.parametrize("last_step", [1, 2])
def test_a_callback_stops_every_estimator_and_leaves_it_usable(estimator, last_step):
    listener = Listener(lambda steps, _: steps == last_step)
    estimator.set_callbacks(listener).fit(X, y)
    assert listener.steps == last_step
    assert (
        len(getattr(estimator, "predict", getattr(estimator, "transform", None))(X))
        == 400
    )


def test_a_step_begins_before_its_work(monkeypatch):
    events, run = [], Learner.run

    class Recorder(Listener):
        def on_fit_task_begin(self, estimator, context):
            events.append("begin")

    monkeypatch.setattr(Learner, "run", lambda *a: events.append("work") or run(*a))
    recorder = Recorder(lambda steps, _: events.append("end") or steps == 2)
    BackpropClassifier(early_stopping=False).set_callbacks(recorder).fit(X, y)
    assert events == ["begin", *["begin", "work", "end"] * 2, "end"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [BackpropClassifier, FeatNNClassifier, NeuroRuleClassifier, ScorecardClassifier],
)
@pytest.mark.parametrize("routes", [False, True])
def test_a_scoring_monitor_gets_the_weights(kind, seeded, routes):
    seen, weights = [], np.arange(400) % 3

    def metric(y, predicted, sample_weight=None):
        seen.append(sample_weight)
        return 0.0

    # Its first parameter was renamed in scikit-learn 1.10.
    name = next(iter(inspect.signature(ScoringMonitor).parameters))
    with config_context(enable_metadata_routing=routes):
        scorer = make_scorer(metric)
        if routes:
            scorer.set_score_request(sample_weight=True)
        monitor = ScoringMonitor(**{name: scorer})
        seeded(kind()).set_callbacks(monitor).fit(X, y, weights)
    assert seen
    assert all(given is weights for given in seen)
