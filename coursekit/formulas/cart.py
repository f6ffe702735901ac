"""Regression and classification trees, grown by CART."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coursekit.formulas import inputs
from coursekit.formulas.conditions import Condition
from coursekit.formulas.growing import Grower
from coursekit.formulas.inputs import Cases, Labels, Matrix, Positions
from coursekit.formulas.nodes import Nodes
from coursekit.formulas.tree_data import Coding, Kind, as_training, is_binary_code
from coursekit.formulas.trees import Tree, is_one_named_case

__all__ = ["TreeFit", "fit_tree", "gini", "rss"]


def rss(y: ArrayLike) -> float:
    """The sum of squares about the mean: what a regression tree pays for a leaf.

    >>> rss([1, 2, 6])
    14.0
    """
    values = inputs.as_vector(y, "y")
    return float(np.sum((values - values.mean()) ** 2))


def gini(groups: ArrayLike) -> float:
    """The Gini index, the sum of p(1 - p). A classification tree pays it once per case of a leaf.

    >>> gini(["a", "a", "a", "b"])
    0.375
    """
    _, codes = inputs.encode(inputs.as_labels(groups))
    shares = np.bincount(codes) / len(codes)
    return float(np.sum(shares * (1 - shares)))


def modal_group(scores: NDArray, classes: Labels, *, even_goes_to_one: bool) -> Positions:
    """The best group in each column of scores. A tie goes to the first, or to a label of 1."""
    if even_goes_to_one and is_binary_code(classes):
        return (scores[1] >= scores[0] * (1 - 1e-12)).astype(np.intp)
    return (scores >= scores.max(axis=0) * (1 - 1e-12)).argmax(axis=0)


@dataclass(frozen=True, eq=False)
class Grown:
    """Trees grown on one data set, and what their nodes mean."""

    nodes: Nodes
    roots: Positions
    coding: Coding
    classes: Labels | None
    bagged: bool = False

    @cached_property
    def group(self) -> Positions:
        """The group that each node of a classification tree votes for."""
        assert self.classes is not None
        return modal_group(self.nodes.mean, self.classes, even_goes_to_one=self.bagged)

    @cached_property
    def value(self) -> Labels:
        """What each node predicts."""
        return self.nodes.mean[0] if self.classes is None else self.classes[self.group]

    def leaves(self, matrix: Matrix) -> Iterator[Positions]:
        return self.nodes.leaves(matrix, self.roots)

    def trees(self) -> list["TreeFit"]:
        return [TreeFit(self, root) for root in self.roots]


class TreeFit(Tree):
    """A fitted `Tree`. Its leaves also know their size and, for groups, their proportions."""

    def __init__(self, grown: Grown, node: int) -> None:
        self._grown, self._node = grown, node
        self.classes = grown.classes
        self.columns = grown.coding.columns
        self.value = grown.value.item(node)
        self.size = int(grown.nodes.size[node])

    @cached_property
    def branches(self) -> tuple[Tree, ...]:  # type: ignore[override]
        return tuple(
            TreeFit(self._grown, child) for child in self._grown.nodes.children(self._node)
        )

    @cached_property
    def condition(self) -> Condition | None:  # type: ignore[override]
        if not self.branches:
            return None
        nodes, coding = self._grown.nodes, self._grown.coding
        column = nodes.column[self._node]
        members = 0 if nodes.levels is None else nodes.levels[self._node]
        if not members:
            return Condition(coding.names[column], "<", float(nodes.threshold[self._node]))
        levels = (level for j, level in enumerate(coding.levels[column]) if members >> j & 1)
        return Condition(coding.names[column], "=", levels=tuple(levels))

    def predict(self, X: Cases) -> Labels:
        """The mean or the modal group of each case's region."""
        if is_one_named_case(X) and self._names_a_variable(X):
            return super().predict(X)
        return self._grown.value.take(self._leaves(X))

    def probabilities(self, X: Cases) -> Matrix:
        """The share of each group in each case's leaf: a column for each of `classes`."""
        if self.classes is None:
            raise ValueError("A regression tree has no probabilities. Use predict.")
        return self._grown.nodes.mean.T[self._leaves(X)]

    def _names_a_variable(self, case: Any) -> bool:
        return any(name in case for name in self._grown.coding.names)

    def _leaves(self, X: Cases) -> Positions:
        matrix = self._grown.coding.matrix(X)
        return next(self._grown.nodes.leaves(matrix, np.array([self._node])))

    def _holds(self, condition: Condition, value: Any) -> bool:
        true, coding = condition.holds(value), self._grown.coding
        if condition.levels:
            coding.check_levels(coding.names.index(condition.variable), [value])
        return true

    def _unnamed_records(self, rows: Labels) -> list[dict[str, Any]]:
        self._grown.coding.matrix(rows)  # refuses rows of the wrong length
        return [dict(zip(self._grown.coding.names, row, strict=True)) for row in rows]

    def _title(self) -> str:
        kind = "Regression" if self.classes is None else "Classification"
        return f"{kind} {super()._title().lower()}"


def fit_tree(
    X: Cases, y: ArrayLike, max_depth: int | None = None, *, kind: Kind | None = None
) -> TreeFit:
    """Split by RSS or Gini until every leaf is pure, has at most 5 cases or is at `max_depth`.

    Labels, and the codes 0/1 and -1/1, give a classification tree, and measurements a regression
    tree. Codes such as 1, 2, 3 could be either, so they need `kind`. Columns of text are split by
    sets of categories.

    >>> fit_tree({"Age": [1, 2, 3, 7, 8, 9]}, ["no", "no", "no", "yes", "yes", "yes"]).to_list()
    ['Age < 5', 'no', 'yes']
    """
    data = as_training(X, y, kind)
    grower = Grower(data.predictors())
    roots = grower.by_level(data.y, np.arange(len(data.matrix))[None], as_depth(max_depth))
    return Grown(grower.nodes(), roots, data.coding, data.classes).trees()[0]


def as_depth(max_depth: int | None) -> int | None:
    return None if max_depth is None else inputs.as_count(max_depth, "max_depth", least=0)
