"""The FringeFeatureConstructor estimator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from skfeatnn._algorithms.bits.packing import Layout, Words
from skfeatnn._algorithms.bits.tree import grow_tree
from skfeatnn._algorithms.fringe.features import Describer, Feature, without_redundant
from skfeatnn._algorithms.fringe.pool import Limits, Pool, Stage, columns_of
from skfeatnn._algorithms.fringe.primitives import primitives_by_column
from skfeatnn._algorithms.fringe.pruned import run_pruned
from skfeatnn._algorithms.fringe.published import run_published
from skfeatnn._estimators import checks, knowledge
from skfeatnn._estimators.base import TableEstimator, all_or_nothing, allocate_output
from skfeatnn._estimators.progress import ProgressMixin, with_callbacks
from skfeatnn._vocabulary import settings
from skfeatnn._vocabulary.columns import Column, TypedTable
from skfeatnn._vocabulary.conditions import Formula, Junction, always_on
from skfeatnn._vocabulary.cuts import MAX_BINS
from skfeatnn._vocabulary.labels import Labels, capped_sample
from skfeatnn._vocabulary.spelling import unique_names
from skfeatnn._vocabulary.table import Table

MAX_SEARCH_ROWS = 250_000


class FringeFeatureConstructor(ProgressMixin, TransformerMixin, TableEstimator):
    """Build readable boolean features from the fringes of decision trees.

    Each generation grows a tree, joins the tests near its leaves into new features,
    and lets the next tree use them. The output is what the last tree tests, and
    always has at least one column.

    Parameters
    ----------
    pattern : {"auto", "fringe", "symmetric", "dcfringe"}, default="auto"
        Which leaves are read. "fringe" reads those of the positive class,
        ``classes_[1]``, and "symmetric" those of both. "dcfringe" also builds
        disjunctions. "auto" keeps the class that has the shorter description, or is
        "symmetric" without pruning. Among more than two classes, none is positive.
    prune : bool, default=True
        Keep only the features and conditions that shorten the description of the
        labels, which withstands noise. False runs the published loops, on trees that
        are grown to purity.
    keep : {"selected", "constructed", "all"}, default="selected"
        The output: what the last tree tests; only those of them that join several
        conditions; or those, the starting features and every single condition.
    max_generations : int, default=30
        Most trees in a run.
    max_features : int, default=350
        Most constructed features. Pruning keeps the best, at most 64 for each class;
        without it, construction ends at the limit.
    max_literals : int, optional
        Most conditions in a feature: by default 8 with pruning, and 64 without.
    n_bins : int, default=16
        Quantile bins whose edges are the first thresholds tried on a number or date.
        More thresholds are chosen with the labels.
    initial_features : list of lists of (column, test, value), optional
        Starting features, each a conjunction that a tree can test in one step, as in
        ``[[("age", "<", 25), ("housing", "==", "rent")]]``. The tests are ``<``,
        ``<=``, ``>``, ``>=``, ``==``, ``!=``, ``in`` and ``not in``.
    never_combine : list, optional
        Each entry is a column that may join no other, or a tuple of columns of which
        no two may be in one feature.
    exclude : list of columns, optional
        Columns that no feature may use.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.
    random_state : int, RandomState or Generator, optional
        Draws the 250,000 rows that are searched, if there are more. Nothing else is
        random.

    Attributes
    ----------
    features_ : list of Feature
        One for each output column. ``features_.to_frame()`` gives a data frame.
    generations_ : list of Generation
        Each tree's features, the new ones built from it, and its dispersion.
    dispersion_ : ndarray of shape (n_generations,)
        The mean of H(class | feature) over each tree's features, in bits.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> FringeFeatureConstructor().fit(X, y).get_feature_names_out().tolist()
    ['x1 and not x6 and x8', 'x1 and not x8 and not x9', 'not x1 and x4 and x8']
    """

    def __init__(
        self,
        *,
        pattern: str = "auto",
        prune: bool = True,
        keep: str = "selected",
        max_generations: int = 30,
        max_features: int = 350,
        max_literals: int | None = None,
        n_bins: int = 16,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
        never_combine: Sequence[Any] | None = None,
        exclude: Sequence[Any] | None = None,
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.pattern = pattern
        self.prune = prune
        self.keep = keep
        self.max_generations = max_generations
        self.max_features = max_features
        self.max_literals = max_literals
        self.n_bins = n_bins
        self.initial_features = initial_features
        self.never_combine = never_combine
        self.exclude = exclude
        self.categorical_features = categorical_features
        self.random_state = random_state

    @with_callbacks
    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Construct the features.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table, or bits.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts. Larger weights pay for more features.

        Returns
        -------
        self
            The fitted constructor.
        """
        self._check_parameters()
        rng = checks.make_generator(self.random_state)
        table, labels = self._open_labelled(X, y, sample_weight)
        searched = table, labels
        if table.n_rows > MAX_SEARCH_ROWS:
            rows = capped_sample(labels.y, MAX_SEARCH_ROWS, rng)
            searched = table.take_rows(rows), labels.take(rows)
        self.classes_ = labels.classes
        with self._progress("generation", None, X, y) as progress:
            pool = self._first_pool(*searched)
            self._check_types(table)
            stages = self._construct(pool, *searched, progress.step)
            describer = Describer(TypedTable(table, self._columns_), labels)
            self.generations_ = describer.generations(stages)
            self.dispersion_ = np.array([g.dispersion for g in self.generations_])
            self.features_ = describer.features(self._output(stages[-1].tested, pool))
        return self

    def _check_parameters(self) -> None:
        checks.check_option(
            self, "pattern", ("auto", "fringe", "symmetric", "dcfringe")
        )
        checks.check_option(self, "keep", ("selected", "constructed", "all"))
        checks.check_flags(self, "prune")
        checks.check_integer(self, "max_generations", 1)
        checks.check_integer(self, "max_features", 1, 100_000)
        checks.check_integer(self, "max_literals", 1, 1024, also=[None])
        checks.check_integer(self, "n_bins", 2, MAX_BINS)

    def _first_pool(self, table: Table, labels: Labels) -> Pool:
        """Type the columns, and pack their conditions and the starting features."""
        categorical = settings.listed_positions(
            table, self.categorical_features, "categorical_features"
        )
        excluded = settings.listed_positions(table, self.exclude, "exclude")
        layout = Layout(labels.y, labels.weights, labels.n_classes)
        columns: list[Column] = []

        def packed() -> Iterator[tuple[Formula, Words]]:
            for column, values, conditions in primitives_by_column(
                table, labels, categorical, excluded, self.n_bins
            ):
                columns.append(column)
                for condition in conditions:
                    yield (
                        condition,
                        layout.pack(condition.evaluate({column.position: values})),
                    )
            typed = TypedTable(table, columns)
            for formula in knowledge.read_features(
                table, columns, self.initial_features
            ):
                yield formula, layout.pack(formula.evaluate(typed))

        pool = Pool.of(layout, packed())
        self._columns_ = tuple(columns)
        return pool

    def _construct(
        self,
        pool: Pool,
        table: Table,
        labels: Labels,
        after_generation: Callable[[], bool],
    ) -> list[Stage]:
        if not pool.formulas:
            return [Stage((always_on(self._columns_[0]),), ())]
        limits = Limits(
            self.max_generations,
            self.max_features,
            self.max_literals or (8 if self.prune else 64),
            knowledge.read_barriers(table, self.never_combine),
        )
        if any(limits.barriers.forbid(columns_of(f)) for f in pool.formulas):
            raise ValueError(
                "`initial_features` joins columns that `never_combine` bars."
            )
        if not self.prune:
            return run_published(pool, self.pattern, limits, after_generation)
        values = TypedTable(table, self._columns_)
        stages = run_pruned(
            pool, values, labels, self.pattern, limits, after_generation
        )
        best_single = pool.formulas[
            grow_tree(pool.bits, pool.layout.rows, 1).feature[0]
        ]
        stages = [
            replace(stage, tested=stage.tested or (best_single,)) for stage in stages
        ]
        stages[-1] = Stage(without_redundant(stages[-1].tested, values), ())
        return stages

    def _output(self, selected: Sequence[Formula], pool: Pool) -> Sequence[Formula]:
        if self.keep == "all":
            return [*pool.formulas, *selected]
        if self.keep == "constructed":
            return [f for f in selected if isinstance(f, Junction)] or selected[:1]
        return selected

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Evaluate the features.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of float32 of shape (n_samples, n_features_out)
            1 where a feature holds, and 0 elsewhere.
        """
        return self._evaluate(self._open_fitted(X), self.features_)

    def staged_transform(self, X: Any) -> Iterator[NDArray[np.float32]]:
        """Evaluate the features of each generation in turn.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Yields
        ------
        ndarray of float32 of shape (n_samples, n_features_out)
            The matrix of each of `generations_`.
        """
        table = self._open_fitted(X)
        for generation in self.generations_:
            yield self._evaluate(table, generation.features)

    def _evaluate(
        self, table: Table, features: Sequence[Feature]
    ) -> NDArray[np.float32]:
        matrix = allocate_output(table.n_rows, len(features), "lower `max_features`")
        for rows, chunk in table.chunks(2**18):
            values = TypedTable(chunk, self._columns_)
            for index, feature in enumerate(features):
                matrix[rows, index] = feature.formula.evaluate(values)
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name each feature by its formula.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names for the columns, if `fit` saw none.

        Returns
        -------
        ndarray of str
            Unique names, such as ``duration >= 20 and housing == 'rent'``.
        """
        names = self._input_names(input_features)
        return unique_names(
            feature.formula.to_text(names) for feature in self.features_
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
