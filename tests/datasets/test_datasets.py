import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skfeatnn import datasets


def test_german_credit_has_its_published_figures():
    bunch = datasets.load_german_credit()
    X = bunch.data
    assert X.checking_status.value_counts(sort=False).tolist() == [274, 269, 63, 394]
    assert X[["duration", "credit_amount", "age"]].sum().tolist() == [
        20_903,
        3_271_258,
        35_546,
    ]
    assert bunch.frame.iloc[1, [0, 1, 4, -1]].tolist() == ["0<=X<200", 48, 5951, "bad"]
    assert not bunch.frame.isna().any(axis=None)
    assert X.savings_status.cat.ordered
    assert not X.purpose.cat.ordered
    assert_array_equal(
        datasets.load_german_credit(return_X_y=True, as_frame=False)[0], X.to_numpy()
    )


@pytest.mark.parametrize("name", ["y1", "y2", "y3"])
def test_concepts_are_whole_truth_tables(name):
    X, y = datasets.load_dnf_concept(name, return_X_y=True)
    assert (len(X.drop_duplicates()), y.sum()) == (512, 192)


def test_dnf_labels_follow_the_terms():
    X, y, terms = datasets.make_dnf(
        200, n_features=10, n_terms=3, return_terms=True, random_state=0
    )
    assert y.tolist() == [
        any(all(row[abs(k) - 1] == (k > 0) for k in term) for term in terms)
        for row in X
    ]


@pytest.mark.parametrize(
    "make", [datasets.make_dnf, datasets.make_multiplexer, datasets.make_parity]
)
def test_noise_changes_only_its_share_of_labels(make):
    (X, y), (same, noisy) = (
        make(5000, flip_y=flip, random_state=0) for flip in (0, 0.1)
    )
    assert_array_equal(X, same)
    assert np.mean(y != noisy) == pytest.approx(0.1, abs=0.015)
    with pytest.raises(ValueError, match="flip_y"):
        make(flip_y=2)
    with pytest.raises(ValueError, match=r"n_features|n_literals"):
        make(n_features=2)


@pytest.mark.parametrize(
    "load", [datasets.load_german_credit, datasets.load_toy_credit]
)
def test_target_names_are_in_the_order_of_the_categories_and_of_classes(load):
    bunch = load()
    assert (
        bunch.target_names
        == list(bunch.target.cat.categories)
        == sorted(set(bunch.target))
    )
