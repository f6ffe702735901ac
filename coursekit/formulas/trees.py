"""A binary tree, typed in by hand or fitted: its paths, regions and predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from coursekit.formulas.conditions import Condition
from coursekit.formulas.fits import Shown
from coursekit.formulas.inputs import Cases, Labels, column_names, listed

__all__ = ["Tree", "TreePath"]


@dataclass(frozen=True, repr=False)
class TreePath(Shown):
    """The way from the root to a leaf. A step is a condition and whether it was true."""

    steps: tuple[tuple[Condition, bool], ...]
    prediction: Any
    size: int | None = None  # training cases in the leaf of a fitted tree

    @property
    def turns(self) -> list[str]:
        return ["left" if true else "right" for _, true in self.steps]

    @property
    def variables(self) -> list[str]:
        """The variables that this path needs, in order of first use."""
        return list(dict.fromkeys(condition.variable for condition, _ in self.steps))

    @property
    def conditions(self) -> list[Condition]:
        """What is true of every case in the leaf's region, less thresholds that others tighten."""
        kept: dict[object, Condition] = {}
        for condition in (asked if true else ~asked for asked, true in self.steps):
            side = (condition.variable, condition.operator[0], condition.levels)
            if side not in kept or not condition.holds(kept[side].threshold or 0):
                kept[side] = condition
        return list(kept.values())

    def bounds(self, variable: str) -> tuple[float, float]:
        """The sides of the region along a quantitative variable."""
        low, high = -inf, inf
        for condition in self.conditions:
            if condition.variable == variable and condition.threshold is not None:
                if condition.operator.startswith("<"):
                    high = condition.threshold
                else:
                    low = condition.threshold
        return low, high

    def _title(self) -> str:
        return f"Path to the prediction {leaf_text(self.prediction)}"

    def to_frame(self) -> pd.DataFrame:
        """A row for each step."""
        rows = [
            (str(condition), true, turn)
            for (condition, true), turn in zip(self.steps, self.turns, strict=True)
        ]
        return pd.DataFrame(rows, range(1, len(rows) + 1), ["Condition", "True?", "Go"])


class Tree(Shown):
    """A condition, where to go if it is true (left), and where to go if it is false (right).

    A branch is a leaf's number or label, another `Tree`, or the same three things in a list.
    Conditions read like "Hits > 117", "Shelf = Bad, Medium" or "Shelf != Good".

    >>> tree = Tree("Years < 4.5", 5.11, ["Hits < 117.5", 6.0, 6.74])
    >>> tree.trace(Years=3).prediction
    5.11
    >>> tree.trace(Years=4.5, Hits=100).turns
    ['right', 'left']
    >>> Tree.from_list(tree.to_list()) == tree
    True
    """

    condition: Condition | None = None  # None at a leaf
    branches: "tuple[Tree, ...]" = ()  # left, then right
    value: Any = None
    size: int | None = None

    def __init__(self, root: Any, left: Any = None, right: Any = None) -> None:
        if left is None and right is None:
            self.value = _as_leaf(root)
        elif left is None or right is None:
            raise ValueError(f"The split {root!r} needs two branches: if true, then if false.")
        else:
            self.condition = Condition.read(root)
            self.branches = Tree.from_list(left), Tree.from_list(right)

    @staticmethod
    def from_list(nested: Any) -> "Tree":
        """The tree of [condition, left, right] lists, as `to_list` or JSON gives them."""
        if isinstance(nested, Tree):
            return nested
        if not isinstance(nested, list | tuple):
            return Tree(nested)
        if len(nested) != 3:
            raise ValueError(f"A split is [condition, if true, if false], but one is {nested!r}.")
        return Tree(*nested)

    def to_list(self) -> Any:
        """Nested [condition, left, right] lists of plain values, fit for JSON."""
        if self.condition is None:
            return self.value
        return [self.condition.written(), *(branch.to_list() for branch in self.branches)]

    def trace(self, case: Any = None, /, **values: Any) -> TreePath:
        """Follow one case to its leaf. Only the variables on its path are needed.

        Give the values as keywords, a dict or a row of a data frame.
        """
        cases = [{}] if case is None else self._records(case)
        if len(cases) != 1:
            raise ValueError(f"A path is for one case, not {len(cases)}. Use predict for several.")
        return self._follow(cases[0] | values)

    def predict(self, X: Cases) -> Labels:
        """The value of each case's leaf."""
        leaves = [self._follow(case).prediction for case in self._records(X)]
        return np.array(leaves, object if any(isinstance(leaf, str) for leaf in leaves) else None)

    def regions(self) -> list[TreePath]:
        """The path to each leaf, from left to right: the regions R1, R2, ..."""
        paths = []
        waiting: list[tuple[Tree, tuple[tuple[Condition, bool], ...]]] = [(self, ())]
        while waiting:
            node, steps = waiting.pop()
            if node.condition is None:
                paths.append(TreePath(steps, node.value, node.size))
            else:
                left, right = node.branches
                waiting.append((right, (*steps, (node.condition, False))))
                waiting.append((left, (*steps, (node.condition, True))))
        return paths

    @property
    def leaves(self) -> int:
        return len(self.regions())

    @property
    def splits(self) -> int:
        return self.leaves - 1

    @property
    def depth(self) -> int:
        return max(len(path.steps) for path in self.regions())

    @property
    def variables(self) -> list[str]:
        """The variables that the tree splits on."""
        return list(dict.fromkeys(name for path in self.regions() for name in path.variables))

    def to_frame(self) -> pd.DataFrame:
        """A row for each region."""
        rows = {
            f"R{j}": (" and ".join(map(str, path.conditions)) or "all", path.prediction, path.size)
            for j, path in enumerate(self.regions(), start=1)
        }
        table = pd.DataFrame(rows.values(), list(rows), ["Region", "Prediction", "Cases"])
        return table.dropna(axis="columns")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.to_list() == other.to_list()

    def _title(self) -> str:
        leaves = self.leaves
        return f"Tree with {leaves} {'leaf' if leaves == 1 else 'leaves'}"

    def _follow(self, case: dict[str, Any]) -> TreePath:
        node, steps = self, []
        while (condition := node.condition) is not None:
            if condition.variable not in case:
                raise ValueError(
                    f"This case reaches '{condition}', so it needs {condition.variable!r}. "
                    f"It has {listed(case) or 'no values'}."
                )
            true = self._holds(condition, case[condition.variable])
            steps.append((condition, true))
            node = node.branches[0 if true else 1]
        return TreePath(tuple(steps), node.value, node.size)

    def _holds(self, condition: Condition, value: Any) -> bool:
        return condition.holds(value)

    def _records(self, X: Cases) -> list[dict[str, Any]]:
        """Each case as a dict."""
        if is_one_named_case(X):
            return [{str(name): value for name, value in dict(X).items()}]  # type: ignore[arg-type]
        if column_names(X) is not None:
            return pd.DataFrame(X).rename(columns=str).to_dict("records")
        return self._unnamed_records(np.atleast_2d(np.asarray(X, dtype=object)))

    def _unnamed_records(self, rows: Labels) -> list[dict[str, Any]]:
        """Values without names stand for X1, X2, ... or x1, x2, ..."""
        letters = ("X", "x", "X_", "x_")
        return [{f"{x}{j}": v for x in letters for j, v in enumerate(row, start=1)} for row in rows]


def is_one_named_case(X: object) -> bool:
    """Whether X is a dict of single values, or a row of a data frame."""
    if isinstance(X, pd.Series):
        return all(isinstance(name, str) for name in X.index)
    return isinstance(X, Mapping) and all(np.ndim(value) == 0 for value in X.values())


def leaf_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _as_leaf(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str) or (isinstance(value, Real) and isfinite(value)):
        return value
    raise ValueError(
        f"A leaf holds a number or a label, not {value!r}. Write Tree(condition, left, right), "
        "or Tree.from_list(nested) for nested lists."
    )
