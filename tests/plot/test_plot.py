import importlib
import sys
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    metrics,
    plot,
)
from skfeatnn.datasets import load_dnf_concept

NAMES = [r"cost in $ or $\bad{", "a very long column name " * 4, *"cdefghi"]


@pytest.fixture
def data():
    X, y = load_dnf_concept("y2", return_X_y=True)
    return X[["x1", "x8", "x2", "x3", "x4", "x5", "x6", "x7", "x9"]].set_axis(
        NAMES, axis=1
    ), y.map({0: "$0", 1: r"$\x$"})


def assert_labels_are_whole(ax):
    ax.figure.canvas.draw()
    labels = ax.get_yticklabels()
    assert {NAMES[0], NAMES[1].strip()} <= {
        label.get_text().replace("\n", " ") for label in labels
    }
    assert min(label.get_window_extent().x0 for label in labels) >= 0


def test_scores(data):
    selector = InfoGainSelector(threshold="mean").fit(*data)
    ax = plot.plot_scores(selector)
    assert_allclose(
        [bar.get_width() for bar in ax.patches], sorted(selector.scores_, reverse=True)
    )
    assert ax.lines[-1].get_xdata()[0] == selector.threshold_
    assert_labels_are_whole(ax)


@pytest.mark.parametrize("threshold", ["auto", "significant", "mean", 0.01])
def test_the_axis_says_when_scores_are_less_their_chance_level(data, threshold):
    selector = InfoGainSelector(criterion="gain", threshold=threshold).fit(*data)
    is_plain = np.allclose(selector.scores_, metrics.information_gain(*data))
    label = plot.plot_scores(selector).get_xlabel()
    assert label == ("gain" if is_plain else "gain beyond chance")


def test_network_and_loss(data):
    network = BackpropClassifier(hidden_layer_sizes=8, prune=True, random_state=0).fit(
        *data
    )
    ax = plot.plot_network(network)
    assert len(ax.lines) == network.n_links_
    assert len(ax.get_yticks()) == network.inputs_used_.sum()
    assert_labels_are_whole(ax)
    given = plt.subplots()[1]
    assert plot.plot_loss(network, ax=given) is given
    assert_allclose(given.lines[1].get_ydata(), network.validation_loss_curve_)
    with pytest.raises(ValueError, match="2 names for 9 inputs"):
        plot.plot_network(network, ["a", "b"])


def test_missing_matplotlib_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    for name in [name for name in sys.modules if name.startswith("skfeatnn.plot")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ModuleNotFoundError, match="pip install matplotlib"):
        importlib.import_module("skfeatnn.plot")


def test_effects_are_the_tables_rows(data):
    scorecard = ScorecardClassifier(max_interactions=0).fit(*data)
    rows = scorecard.table().query("feature == @NAMES[0]")
    (ax,) = plot.plot_effects(scorecard, NAMES[:1])
    ax.figure.canvas.draw()
    assert [line.get_xdata()[0] for line in ax.lines[:-1]] == rows.points.tolist()
    assert [bar.get_width() for bar in ax.figure.axes[1].patches] == rows[
        "count"
    ].tolist()
    with pytest.raises(ValueError, match="no rows for"):
        plot.plot_effects(scorecard, ["absent"])


@pytest.mark.parametrize("kind", [ScorecardClassifier, FeatNNClassifier])
def test_an_explanation_adds_up(data, seeded, kind):
    X, y = data
    scorecard = seeded(kind()).fit(X, y)
    ax = plot.plot_explanation(
        scorecard, X.iloc[-1], label=scorecard.classes_[1], max_terms=1
    )
    ax.figure.canvas.draw()
    total = scorecard.explain(X[-1:]).intercept.item() + sum(
        bar.get_width() for bar in ax.patches
    )
    assert_allclose(total, scorecard.decision_function(X[-1:]))
    with pytest.raises(ValueError, match="one row"):
        plot.plot_explanation(scorecard, X)


def test_an_ensembles_effects_are_its_mean_explanations(german):
    X, y = german
    model = FeatNNClassifier(n_members=2, random_state=0).fit(X, y)
    (ax,) = plot.plot_effects(model, ["checking_status"])
    means = model.explain(X, "bad").checking_status.groupby(X.checking_status).mean()
    assert_allclose([line.get_xdata()[0] for line in ax.lines[:-1]], means)


@pytest.mark.parametrize("name", plot.__all__)
def test_the_wrong_kind_of_model_is_named(name):
    row = [{}] if name == "plot_explanation" else []
    with pytest.raises(
        TypeError, match=f"{name} takes a .*, not a NeuroRuleClassifier"
    ):
        getattr(plot, name)(NeuroRuleClassifier(), *row)


def test_a_large_network_is_drawn_by_its_strongest_links():
    X = np.random.default_rng(0).normal(size=(2000, 200))
    network = BackpropClassifier(random_state=0).fit(X, X[:, 150] > 0)
    ax = plot.plot_network(network)
    assert 0 < len(ax.lines) <= 90
    assert "x150" in [label.get_text() for label in ax.get_yticklabels()]
    assert ax.figure.get_figheight() < 12
    assert len(ax.get_legend().get_texts()) == 2


@pytest.mark.parametrize("prune", [False, True])
def test_each_tree_sorts_the_rows_as_it_says(data, prune):
    X, y = data
    constructor = FringeFeatureConstructor(pattern="fringe", prune=prune).fit(X, y)
    for generation in constructor.generations_[: None if prune else 1]:
        tree, reached = generation.tree, {0: np.ones(512, bool)}
        for node, row in tree.to_frame().iterrows():
            assert row.weight == reached[node].sum()
            if row.test:
                conditions = tree.tests[tree.test[node]].conditions
                holds = np.all([c.evaluate(X.to_numpy().T) for c in conditions], axis=0)
                reached |= {
                    row.if_true: reached[node] & holds,
                    row.if_false: reached[node] & ~holds,
                }
            else:
                assert (y[reached[node]] == row.label).mean() >= 0.5


def test_the_fringe_is_the_last_two_tests_above_a_positive_leaf():
    X = np.array(list(product((0, 1), repeat=3)))
    published = FringeFeatureConstructor(pattern="fringe", prune=False)
    ax = plot.plot_fringe(published.fit(X, X.all(axis=1)))
    ax.figure.canvas.draw()
    marked = [
        t.get_text() for t in ax.texts if t.get_bbox_patch().get_edgecolor()[2] == 0
    ]
    assert sorted(marked) == ["True", "x1", "x2"]
    assert ax.get_title() == "New features: x1 and x2"
