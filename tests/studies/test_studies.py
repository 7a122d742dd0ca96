import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from skfeatnn import BackpropClassifier
from skfeatnn.datasets import make_dnf
from skfeatnn.studies import run_credit_study, run_dnf_study
from skfeatnn.studies.german_credit import PAPER_ATTRIBUTES, paper_pipeline


def test_construction_speeds_up_the_papers_network():
    study = run_dnf_study()
    ours = study.training.dropna(subset="epochs").groupby("concept")
    first, last = ours.first(), ours.last()
    assert (ours.accuracy.min() == 1).all()
    assert (first[["inputs", "hidden"]] == [9, 5]).all(axis=None)
    assert (last.epochs <= first.epochs / 2).all()
    assert (last.updates <= first.updates / 10).all()
    assert study.training.paper_epochs.count() == 17


@pytest.mark.slow
def test_credit_study():
    study = run_credit_study(n_splits=4, n_networks=1)
    assert (
        study.gains.attribute[study.gains.paper_selected].tolist() == PAPER_ATTRIBUTES
    )
    assert study.coding.inputs.tolist() == [3, 4, 5, 4, 5, 3, 1]
    test = study.accuracy.set_index(["attributes", "hidden"]).test
    assert study.differences.difference.tolist() == pytest.approx(
        (test["selected"] - test["all"]).tolist()
    )
    assert study.grid.shape == (5, 5)
    assert 0.25 < 2 * study.network.loss_curve_[-1] < 0.35
    assert all(isinstance(table, pd.DataFrame) for table in study.tables().values())

    # Its claims follow from its tables.
    means = study.accuracy.groupby("attributes")[["test", "train", "epochs"]].mean()
    by_hidden = study.accuracy.groupby("hidden").test.mean()
    changes = [*(means.loc["selected"] - means.loc["all"]), by_hidden[4] - by_hidden[1]]
    stated = study.claims.evidence.str.split().str[0].astype(float)
    assert stated.tolist() == pytest.approx(changes, abs=0.051)
    raises_test, lowers_training, fewer_epochs, wider_is_worse = study.claims.holds
    assert lowers_training == "yes"
    assert changes[1] < -5
    assert fewer_epochs != "no"
    assert changes[2] < -100
    # Neither of these is more than chance, as docs/papers.md says.
    assert "yes" not in (raises_test, wider_is_worse)


def test_pruning_the_papers_network(german):
    X, y = german[0][PAPER_ATTRIBUTES], german[1]
    whole = paper_pipeline(3, selects=False, random_state=0)
    pruned = clone(whole).set_params(network__prune=True)
    before, after = (
        cross_validate(m, X, y, cv=10, return_estimator=True) for m in (whole, pruned)
    )
    assert sum(model[-1].n_links_ for model in after["estimator"]) <= 0.3 * 81 * 10
    assert after["test_score"].mean() > before["test_score"].mean() - 0.01


def test_published_fringe_fails_under_noise_and_the_default_does_not():
    concepts = {
        "<mine>": [(1, -2, 3), (4, 5, -11)],
        "drawn": make_dnf(900, n_features=15, n_terms=3, random_state=0),
    }
    network = BackpropClassifier(hidden_layer_sizes=4)
    study = run_dnf_study(concepts, flip_y=0.1, network=network, n_runs=1)
    found = study.recovery.set_index(["constructor", "concept"])
    assert found.loc["default"].accuracy.min() > 0.99
    assert found.loc["published"].accuracy.max() < 0.99
    assert found.features["default"].tolist() == [2, 3]
    assert set(study.training.hidden) == {4}
    assert "withstands noise better: yes" in study.verdict
    assert "&lt;mine&gt;" in study._repr_html_()
    with pytest.raises(ValueError, match="'bad' must be"):
        run_dnf_study({"bad": [(1, 0)]})


@pytest.mark.slow
def test_the_credit_study_on_another_table(frame, loans):
    X, y = loans
    study = run_credit_study(
        frame(X[:300].drop(columns="id")), y[:300], n_splits=2, n_networks=1
    )
    assert study.gains.attribute.tolist() == list(X)[1:]
    assert study.accuracy.test.max() > study.comparison.test[0] + 10
    assert "paper_" not in str(study)


def test_numbers_end_under_the_end_of_their_heading():
    heading, *rows = (
        str(run_dnf_study("y2", n_runs=1)).split("\n\n")[-1].splitlines()[1:]
    )
    assert heading.endswith("accuracy")
    assert {len(row) for row in rows} == {len(heading)}
