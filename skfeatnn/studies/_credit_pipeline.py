"""O'Dea, Griffith and O'Riordan's method, with their settings for German credit."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline

from skfeatnn import BackpropClassifier, InfoGainSelector, ThermometerEncoder
from skfeatnn.datasets import load_german_credit
from skfeatnn.studies._credit_paper import TABLE_2

PAPER_ATTRIBUTES = list(TABLE_2)

_CUTS = {
    "duration": [20, 40, 60],
    "credit_amount": [5000, 10_000, 15_000],
    "age": [30, 40, 50, 60],
    # The paper counts these four as discrete.
    "installment_commitment": [2, 3, 4],
    "residence_since": [2, 3, 4],
    "existing_credits": [2, 3, 4],
    "num_dependents": [2],
}


def paper_pipeline(
    hidden: int, *, selects: bool = True, random_state: Any = None
) -> Pipeline:
    """Build the paper's method for German credit.

    Parameters
    ----------
    hidden : int
        Hidden units.
    selects : bool, default=True
        Keep the attributes whose gain ratio is above the mean, and not all.
    random_state : int, optional
        Seeds the network.

    Returns
    -------
    sklearn.pipeline.Pipeline
        With the steps "select", "encode" and "network".

    Examples
    --------
    >>> from skfeatnn.datasets import load_german_credit
    >>> from skfeatnn.studies.german_credit import PAPER_ATTRIBUTES, paper_pipeline
    >>> X, y = load_german_credit(return_X_y=True)
    >>> coding = paper_pipeline(3, selects=False)[:-1]
    >>> coding.fit_transform(X[PAPER_ATTRIBUTES], y).shape
    (1000, 25)
    """
    X = load_german_credit().data
    orders = {
        name: list(X[name].cat.categories) for name in X.select_dtypes("category")
    }
    lacks_first = ("checking_status", "foreign_worker")
    encoder = ThermometerEncoder(
        cuts=_CUTS,
        categories=orders,
        keep_first=[name for name in PAPER_ATTRIBUTES if name not in lacks_first],
    )
    network = BackpropClassifier(
        hidden_layer_sizes=hidden,
        activation="tanh",
        loss="squared_error",
        output_units="per_class",
        fit_intercept=False,
        scale_inputs=False,
        init_range=1.0,
        solver="sgd",
        nesterovs_momentum=False,
        batch_size=32,
        learning_rate_init=0.02,
        alpha=0.0,
        early_stopping=False,
        n_iter_no_change=20,
        tol=2e-4,
        max_iter=3000,
        random_state=random_state,
    )
    selector = InfoGainSelector(
        threshold="mean", k=None if selects else "all", cuts=_CUTS
    )
    return Pipeline([("select", selector), ("encode", encoder), ("network", network)])
