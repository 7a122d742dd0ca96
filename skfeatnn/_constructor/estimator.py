"""The FringeFeatureConstructor estimator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.utils import Tags

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.progress import tracked
from skfeatnn._base.table_estimator import FeatureTransformer
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import MAX_BINS
from skfeatnn._constructor.construction import Construction, Recipe, construct
from skfeatnn._constructor.inputs import (
    inputs_of,
    onnx_blocks,
    output_matrix,
    sparse_output,
)
from skfeatnn._constructor.report import Describer, FeatureList, Generation
from skfeatnn._constructor.residual import construct_on_residuals
from skfeatnn._constructor.stages import Limits
from skfeatnn._constructor.sufficiency import beyond_the_input, features_suffice
from skfeatnn._export.onnx_features import FeatureNodes
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._export.onnx_model import feature_columns
from skfeatnn._features.constraints import read_barriers, read_features
from skfeatnn._input.pooling import FEW_LEVELS, Pooling
from skfeatnn._input.table import Table
from skfeatnn._model.conditions import Junction
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._search.pool import check_pool_size
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.training_set import read_training_set

# A sparse input that is passed on stays sparse past this many outputs.
_MAX_DENSE = 1000


@public_estimator
class FringeFeatureConstructor(CallbackSupportMixin, FeatureTransformer):
    """Build readable boolean features from the fringes of decision trees.

    Each generation grows a tree, joins the tests near its leaves into new features,
    and lets the next tree use them. The output is the input and then the features, or
    the features alone where they clearly suffice. It always has at least one column.

    Parameters
    ----------
    pattern : {"auto", "fringe", "symmetric", "dcfringe", "residual"}, default="auto"
        Which leaves are read. "fringe" reads those of the positive class,
        ``classes_[1]``, and "symmetric" those of both. "dcfringe" also builds
        disjunctions. "auto" keeps the class that has the shorter description, or is
        "symmetric" without pruning. Among more than two classes, none is positive.
        "residual" grows no trees. It gives the rows of a :class:`ScorecardClassifier`,
        for any linear model: conjunctions that are built on an additive model's
        residuals, and each column's merged bins. It needs ``prune=True``.
    prune : bool, default=True
        Keep only the features and conditions that shorten the description of the
        labels, which withstands noise. False runs the published loops, on trees that
        are grown to purity.
    keep : {"auto", "added", "selected", "constructed", "all"}, default="auto"
        The output. "selected" is what the last tree tests. "added" puts the input
        before those: each number as it is, and a bit for each level and for gaps.
        "auto" is "selected" where those clearly suffice, or under ``prune=False`` or
        "residual", and otherwise "added" without the conjunctions that add nothing to
        the input. "constructed" is the features that join
        several conditions, and "all" adds the starting ones and every single one.
    max_generations : int, default=30
        Most trees in a run.
    max_features : int, default=350
        Most constructed features. Pruning keeps the best, at most 64 for each class;
        without it, construction ends at the limit.
    max_literals : int, optional
        Most conditions in a feature: by default 8 with pruning, 64 without, and 4
        on residuals.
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
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.
    random_state : int, RandomState or Generator, optional
        Draws the 250,000 rows that are searched, if there are more. Nothing else is
        random.
    target_type : {"auto", "continuous", "binary", "multiclass"}, default="auto"
        As in TargetEncoder. A continuous y is read in quantile bins. "auto" takes whole
        numbers as continuous if there are over 20, or over 100 that count from 0 or 1.

    Attributes
    ----------
    features_ : list of Feature
        One for each output column. ``features_.to_frame()`` gives a data frame.
    generations_ : list of Generation
        Each tree's features, the new ones built from it, and its dispersion.
    dispersion_ : ndarray of shape (n_generations,)
        The mean of H(class | feature) over each tree's features, in bits.
    classes_ : ndarray of shape (n_classes,) or None
        The labels, or None for a continuous target.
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

    features_: FeatureList
    generations_: list[Generation]
    dispersion_: NDArray[np.float64]
    classes_: NDArray[Any] | None
    _passes_input_: bool

    _REMEDY = "lower `max_features`, or set keep='selected'"

    def __init__(
        self,
        *,
        pattern: str = "auto",
        prune: bool = True,
        keep: str = "auto",
        max_generations: int = 30,
        max_features: int = 350,
        max_literals: int | None = None,
        n_bins: int = 16,
        initial_features: Sequence[Sequence[tuple[Any, str, Any]]] | None = None,
        never_combine: Sequence[Any] | None = None,
        exclude: Sequence[Any] | None = None,
        categorical_features: Any = None,
        random_state: Any = None,
        target_type: str = "auto",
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
        self.target_type = target_type

    @with_callbacks
    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Construct the features.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table, or bits.
        y : array-like of shape (n_samples,)
            Class labels, or numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.

        Returns
        -------
        self
            The fitted constructor.
        """
        self._check_parameters()
        rng = checks.make_generator(self.random_state)
        table, target = self._open_labelled(X, y, sample_weight, self.target_type)
        n_searched = min(table.n_rows, Recipe.max_rows)
        check_pool_size(len(table.varied_columns()), n_searched)
        data = read_training_set(
            table,
            target,
            pooling=Pooling(FEW_LEVELS),
            categorical_features=self.categorical_features,
            exclude=self.exclude,
        )
        self._schema_ = data.schema
        recipe = self._recipe(table)
        with tracked(self, "generation", None, X, y, sample_weight) as progress:
            binned = BinnedTable.of(data, {}, self.n_bins)
            if self.pattern == "residual":
                found = construct_on_residuals(binned, recipe, progress)
            else:
                found = construct(binned, recipe, rng, progress)
            describer = Describer(data.values, data.target)
            self.classes_ = target.classes if target.has_classes else None
            self.generations_ = describer.generations(found.stages)
            self.dispersion_ = np.array([g.dispersion for g in self.generations_])
            self._passes_input_ = self.keep == "added" or (
                self.keep == "auto"
                and bool(self.prune)
                and self.pattern != "residual"
                and not features_suffice(found.selected, found.offered, binned)
            )
            self.features_ = describer.features(self._output(found, binned))
            self._feature_map_ = FeatureMap(self.features_.formulas())
        return self

    def _check_parameters(self) -> None:
        checks.check_option(
            self, "pattern", ("auto", "fringe", "symmetric", "dcfringe", "residual")
        )
        checks.check_option(
            self, "keep", ("auto", "added", "selected", "constructed", "all")
        )
        checks.check_flags(self, "prune")
        checks.check_integer(self, "max_generations", 1)
        checks.check_integer(self, "max_features", 1, 100_000)
        checks.check_integer(self, "max_literals", 1, 1024, also=[None])
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        if self.pattern == "residual" and not self.prune:
            raise ValueError("pattern='residual' needs prune=True.")

    def _recipe(self, table: Table) -> Recipe:
        barriers = read_barriers(table, self.never_combine)
        usual = 4 if self.pattern == "residual" else 8 if self.prune else 64
        max_literals = self.max_literals or usual
        columns = self._schema_.columns
        initial = read_features(table, columns, self.initial_features, barriers)
        longest = max((len(feature.conditions) for feature in initial), default=0)
        if self.max_literals is not None and longest > self.max_literals:
            raise ValueError(
                f"`initial_features` has a feature of {longest} conditions, but "
                f"max_literals={self.max_literals}. Shorten it, or raise the limit."
            )
        limits = Limits(self.max_generations, self.max_features, max_literals, barriers)
        return Recipe(self.pattern, self.prune, self.n_bins, limits, initial)

    def _output(self, found: Construction, data: BinnedTable) -> Sequence[Any]:
        selected = found.selected
        if self._passes_input_ and (inputs := inputs_of(data)):
            if self.keep == "auto":
                selected = tuple(beyond_the_input(selected, data, found.offered))
            # A test of a bit or of a level is an input already.
            known = {
                each
                for bit in inputs
                for c in bit.conditions
                for each in (c, c.negate())
            }
            return [*inputs, *(f for f in selected if f not in known and found.offered)]
        if self.keep == "all":
            return [*found.offered, *selected]
        if self.keep == "constructed":
            # On residuals, a bin between two cuts is given, not constructed.
            least = 2 if self.pattern == "residual" else 1
            joined = [f for f in selected if isinstance(f, Junction)]
            return [f for f in joined if len(f.columns) >= least] or selected[:1]
        return selected

    def transform(self, X: Any) -> Any:
        """Evaluate the outputs on each row.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray or sparse matrix of float32 of shape (n_samples, n_features_out)
            The numbers that are passed on, and 1 or 0 for each feature. It is sparse if
            X is, and over 1,000 columns are passed on.
        """
        table, outputs = self._open_fitted(X), self._outputs()
        positions = sorted(set().union(*(output.columns for output in outputs)))
        if table.is_sparse and self._passes_input_ and len(outputs) > _MAX_DENSE:
            return sparse_output(outputs, self._schema_.read(table, positions))
        self._check_size(table, len(outputs))
        values = self._schema_.read(table, positions)
        return output_matrix(outputs, self._feature_map_, values)

    def _outputs(self) -> list[Any]:
        return [feature.formula for feature in self.features_]

    def _onnx_transform(self, graph: Graph, columns: Columns) -> Columns:
        nodes = FeatureNodes(graph, self._feature_map_, columns)
        return feature_columns(graph, onnx_blocks(graph, nodes, self._outputs()))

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
            yield self._evaluate(table, FeatureMap(generation.features.formulas()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
