"""O'Dea, Griffith and O'Riordan, "Combining Feature Selection and Neural Networks"."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from skfeatnn import BackpropClassifier, InfoGainSelector, ThermometerEncoder
from skfeatnn.datasets import load_german_credit
from skfeatnn.studies._credit_paper import TABLE_1, TABLE_2, TABLES_3_AND_4
from skfeatnn.studies._credit_pipeline import PAPER_ATTRIBUTES, paper_pipeline
from skfeatnn.studies._results import OnProgress, Study, ignore_progress

# The paper tests on 334 rows of 1,000.
_TEST_SHARE = 0.334
_HIDDEN = (1, 2, 3, 4)


@dataclass(frozen=True)
class CreditStudy(Study):
    """The results of :func:`run_credit_study`; ``str`` prints them.

    Accuracies are percentages, and means over the splits.

    Attributes
    ----------
    gains : pandas.DataFrame
        Each attribute's scores, and the share of splits that select it (Table 1).
    coding : pandas.DataFrame
        The inputs of the paper's seven attributes (Table 2).
    accuracy : pandas.DataFrame
        Networks on selected and on all attributes (Tables 3 and 4).
    differences : pandas.DataFrame
        Selected less all, paired by split, with a 95% interval.
    grid : pandas.DataFrame
        Cross-validated accuracy on the first split's training rows, by the number of
        attributes and hidden units.
    comparison : pandas.DataFrame
        Other classifiers, on the same splits.
    claims : pandas.DataFrame
        Each of the paper's claims, whether it holds, and the evidence.
    network : BackpropClassifier
        A 25-3-2 network on the first split, for its loss curve (Figure 1).

    Examples
    --------
    >>> from skfeatnn.studies import run_credit_study
    >>> import pandas as pd
    >>> X = pd.DataFrame({"months": range(60), "home": ["own", "rent"] * 30})
    >>> study = run_credit_study(X, X.months > 20, n_splits=2, n_networks=1)
    >>> study.coding.attribute.tolist()
    ['months']
    """

    gains: pd.DataFrame = field(
        metadata={"title": "Table 1: gains on the training rows, and selection"}
    )
    coding: pd.DataFrame = field(
        metadata={"title": "Table 2: inputs for the selected attributes"}
    )
    accuracy: pd.DataFrame = field(metadata={"title": "Tables 3 and 4: accuracy (%)"})
    differences: pd.DataFrame = field(
        metadata={"title": "Test accuracy, selected less all, paired by split"}
    )
    grid: pd.DataFrame = field(
        metadata={"title": "GridSearchCV on the first split's training rows (%)"}
    )
    comparison: pd.DataFrame = field(
        metadata={"title": "Test accuracy (%) of other classifiers"}
    )
    claims: pd.DataFrame
    network: BackpropClassifier


def run_credit_study(
    X: Any = None,
    y: Any = None,
    *,
    n_splits: int = 10,
    n_networks: int = 5,
    n_jobs: int | None = None,
    random_state: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> CreditStudy:
    """Compare networks on selected and on all attributes, over random 2:1 splits.

    Selection and coding are fitted on each split's training rows.

    Parameters
    ----------
    X, y : pandas.DataFrame or array-like, optional
        Your own table and its classes, which get the default cuts and a network with
        biases. By default German credit, coded as in the paper and set beside it.
    n_splits : int, default=10
        Splits, at least 2. The paper has one.
    n_networks : int, default=5
        Networks of each size on each split.
    n_jobs : int, optional
        Splits to run at once. It does not change the results.
    random_state : int, default=0
        Seeds the splits and the networks.
    on_progress : callable, optional
        Called with the steps that are done, and their total.

    Returns
    -------
    CreditStudy
        Tables of results.

    Examples
    --------
    >>> from skfeatnn.studies import run_credit_study
    >>> int(run_credit_study(n_splits=2, n_networks=1).coding.inputs.sum())
    25
    """
    if n_splits < 2 or n_networks < 1:
        raise ValueError("`n_splits` must be at least 2, and `n_networks` at least 1.")
    if (X is None) != (y is None):
        raise ValueError("X and y must be passed together.")
    template, is_papers = paper_pipeline(3, random_state=random_state), X is None
    if is_papers:
        X, y = load_german_credit(return_X_y=True)
    else:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        X = (
            frame.to_pandas()
            if isinstance(frame, nw.DataFrame)
            else pd.DataFrame(X).infer_objects().add_prefix("x")
        )
        X, y = X.rename(columns=str), pd.Series(np.asarray(y))
        template.set_params(
            select=InfoGainSelector(threshold="mean"),
            encode=ThermometerEncoder(),
            network__fit_intercept=True,
        )
    on_progress(0, n_splits + 1)
    splits = list(
        ShuffleSplit(
            n_splits, test_size=round(_TEST_SHARE * len(X)), random_state=random_state
        ).split(X)
    )
    generators = np.random.default_rng(random_state).spawn(n_splits)
    results = Parallel(n_jobs, prefer="threads", return_as="generator")(
        delayed(_networks_on_split)(template, X, y, train, test, n_networks, rng)
        for (train, test), rng in zip(splits, generators, strict=True)
    )
    rows = []
    for index, runs in enumerate(results):
        rows += [{"split": index} | run for run in runs]
        on_progress(index + 1, n_splits + 1)
    runs = pd.DataFrame(rows)
    by_split = runs.groupby(["attributes", "hidden", "split"], sort=False).mean()
    accuracy = by_split.groupby(["attributes", "hidden"], sort=False).mean()
    accuracy["test_sd"] = by_split.test.groupby(["attributes", "hidden"]).std()
    effect = by_split.loc["selected"] - by_split.loc["all"]
    differences = [(hidden, *_interval(effect.test[hidden])) for hidden in _HIDDEN]

    X_first, y_first = X.iloc[splits[0][0]], y.iloc[splits[0][0]]
    first = clone(template)
    if is_papers:
        first.set_params(select__k="all").fit(X_first[PAPER_ATTRIBUTES], y_first)
    else:
        first.fit(X_first, y_first)
    inputs = Counter(bit.column.name for bit in first["encode"].bits_)
    coding = pd.DataFrame(inputs.items(), columns=["attribute", "inputs"])
    gains, accuracy = _gains(template, X, y, splits), accuracy.reset_index()
    if is_papers:
        ratios = TABLE_1.paper_gain_ratio
        gains = TABLE_1.assign(paper_selected=ratios > ratios.mean()).merge(gains)
        coding["paper_inputs"] = coding.attribute.map(TABLE_2)
        accuracy = accuracy.merge(TABLES_3_AND_4)
    study = CreditStudy(
        gains.round(4),
        coding,
        accuracy,
        pd.DataFrame(differences, columns=["hidden", "difference", "low", "high"]),
        _grid(template, X_first, y_first),
        _comparison(X, y, splits),
        _claims(by_split, effect),
        first["network"],
    )
    on_progress(n_splits + 1, n_splits + 1)
    return study


def _networks_on_split(
    template: Pipeline,
    X: Any,
    y: Any,
    train: Any,
    test: Any,
    n_networks: int,
    rng: np.random.Generator,
) -> list[dict[str, Any]]:
    runs = []
    y_train = y.to_numpy()[train]
    for attributes in ("selected", "all"):
        pipeline = clone(template).set_params(
            select__k="all" if attributes == "all" else None
        )
        bits = pipeline[:-1].fit(X.iloc[train], y_train).transform(X)
        for hidden in np.repeat(_HIDDEN, n_networks).tolist():
            network = clone(pipeline["network"]).set_params(
                hidden_layer_sizes=hidden, random_state=int(rng.integers(2**31))
            )
            network.fit(bits[train], y_train)
            is_right = network.predict(bits) == y.to_numpy()
            runs.append(
                {
                    "attributes": attributes,
                    "hidden": hidden,
                    "links": network.n_links_,
                    "epochs": network.n_iter_,
                    "train": 100 * is_right[train].mean(),
                    "test": 100 * is_right[test].mean(),
                }
            )
    return runs


def _gains(template: Pipeline, X: Any, y: Any, splits: list[Any]) -> pd.DataFrame:
    selectors = [
        clone(template["select"]).fit(X.iloc[train], y.iloc[train])
        for train, _ in splits
    ]
    return pd.DataFrame({"attribute": X.columns}).assign(
        gain=np.mean([selector.gains_ for selector in selectors], axis=0),
        gain_ratio=np.mean([selector.gain_ratios_ for selector in selectors], axis=0),
        selected=np.mean([selector.get_support() for selector in selectors], axis=0),
    )


def _grid(template: Pipeline, X: Any, y: Any) -> pd.DataFrame:
    settings = {
        "select__k": sorted({min(k, X.shape[1]) for k in (3, 5, 7, 10, X.shape[1])}),
        "network__hidden_layer_sizes": _HIDDEN,
    }
    search = GridSearchCV(template, settings, refit=False).fit(X, y)
    results = pd.DataFrame(search.cv_results_["params"]).set_axis(
        ["hidden", "attributes"], axis=1
    )
    results["accuracy"] = 100 * search.cv_results_["mean_test_score"]
    table = results.pivot(index="attributes", columns="hidden", values="accuracy")
    return table.add_suffix(" hidden").rename_axis(columns=None).reset_index()


def _comparison(X: Any, y: Any, splits: list[Any]) -> pd.DataFrame:
    models = {
        "majority class": DummyClassifier(),
        "logistic regression, default thermometer code": make_pipeline(
            ThermometerEncoder(), LogisticRegression(max_iter=1000)
        ),
    }
    scores = {
        name: 100 * cross_val_score(m, X, y, cv=splits) for name, m in models.items()
    }
    return pd.DataFrame(
        [(name, s.mean(), s.std(ddof=1)) for name, s in scores.items()],
        columns=["classifier", "test", "test_sd"],
    )


def _interval(by_split: pd.Series) -> tuple[float, float, float]:
    """Return a mean and Nadeau and Bengio's 95% interval for overlapping splits."""
    error = by_split.std() * np.sqrt(
        1 / len(by_split) + _TEST_SHARE / (1 - _TEST_SHARE)
    )
    reach = stats.t.ppf(0.975, len(by_split) - 1) * error
    return by_split.mean(), by_split.mean() - reach, by_split.mean() + reach


def _claims(by_split: pd.DataFrame, effect: pd.DataFrame) -> pd.DataFrame:
    def claim(
        text: str, change: pd.Series, sign: int, unit: str
    ) -> tuple[str, str, str]:
        change = change.groupby("split").mean()
        mean, low, high = _interval(change)
        verdict = "yes" if low * high > 0 else "on average, but within chance"
        evidence = f"{mean:+.1f} {unit}, from {low:+.1f} to {high:+.1f}"
        return text, verdict if sign * mean > 0 else "no", evidence

    widening = by_split.test.xs(4, level="hidden") - by_split.test.xs(1, level="hidden")
    return pd.DataFrame(
        [
            claim("Selection raises test accuracy", effect.test, 1, "points"),
            claim("Selection lowers training accuracy", effect.train, -1, "points"),
            claim("Selection needs fewer epochs", effect.epochs, -1, "epochs"),
            claim("Four hidden units test worse than one", widening, -1, "points"),
        ],
        columns=["claim", "holds", "evidence"],
    )
