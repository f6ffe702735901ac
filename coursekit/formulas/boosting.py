"""Boosted regression trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas import inputs
from coursekit.formulas.cart import Grown, TreeFit
from coursekit.formulas.fits import Shown
from coursekit.formulas.growing import Grower
from coursekit.formulas.inputs import Cases, Vector
from coursekit.formulas.tree_data import as_training

__all__ = ["BoostingFit", "boosted_prediction", "boosting_shortfall", "fit_boosting"]


def boosted_prediction(tree_predictions: ArrayLike, shrinkage: float) -> float:
    """The sum of shrinkage times each tree's prediction at x.

    >>> boosted_prediction([8, 4, -2], shrinkage=0.5)
    5.0
    """
    values = inputs.as_vector(tree_predictions, "tree_predictions")
    return float(_as_shrinkage(shrinkage) * values.sum())


def boosting_shortfall(trees: int, shrinkage: float) -> float:
    """The share of the mean of Y that boosting, having started at zero, has yet to reach.

    >>> round(boosting_shortfall(trees=100, shrinkage=0.01), 3)
    0.366
    """
    return (1 - _as_shrinkage(shrinkage)) ** inputs.as_count(trees, "trees", least=0)


@dataclass(frozen=True, eq=False, repr=False)
class BoostingFit(Shown):
    """A sum of small trees, each fitted to the residuals of those before it."""

    _grown: Grown
    splits: int
    shrinkage: float
    training_errors: Vector  # the MSE after 1, 2, ... trees

    @property
    def columns(self) -> inputs.Columns:
        return self._grown.coding.columns

    @cached_property
    def trees(self) -> list[TreeFit]:
        """The trees, before shrinkage."""
        return self._grown.trees()

    def predict(self, X: Cases) -> Vector:
        """The sum of shrinkage times each tree's prediction."""
        matrix = self._grown.coding.matrix(X)
        total = np.zeros(len(matrix))
        for leaves in self._grown.leaves(matrix):
            total += self._grown.value.take(leaves)
        return self.shrinkage * total

    def errors(self, X: Cases, y: ArrayLike) -> Vector:
        """The MSE on these cases after 1, 2, ... trees."""
        matrix, residuals = self._grown.coding.matrix(X), inputs.as_vector(y, "y")
        inputs.check_paired(X=X, y=y)
        errors = []
        for leaves in self._grown.leaves(matrix):
            residuals = residuals - self.shrinkage * self._grown.value.take(leaves)
            errors.append(np.mean(residuals**2))
        return np.array(errors)

    def _title(self) -> str:
        return "Boosted regression trees"

    def to_frame(self) -> pd.DataFrame:
        trees = len(self.training_errors)
        rows = {
            "Trees": trees,
            "Splits in a tree": self.splits,
            "Shrinkage": self.shrinkage,
            "Training MSE": self.training_errors[-1],
            "Share of the mean not yet reached": boosting_shortfall(trees, self.shrinkage),
        }
        return pd.DataFrame({"Value": rows})


def fit_boosting(
    X: Cases, y: ArrayLike, trees: int = 1000, splits: int = 1, shrinkage: float = 0.01
) -> BoostingFit:
    """Start at zero, and add shrinkage times a tree of `splits` splits fitted to the residuals.

    >>> fit = fit_boosting([1, 2, 3, 4, 5, 6], [4, 4, 4, 8, 8, 8], trees=2, shrinkage=0.5)
    >>> fit.predict([1, 6])
    array([3., 6.])
    """
    trees, splits = inputs.as_count(trees, "trees"), inputs.as_count(splits, "splits")
    shrinkage, data = _as_shrinkage(shrinkage), as_training(X, y, "regression")
    grower, residuals, roots, errors = Grower(data.predictors()), data.y, [], []
    for _ in range(trees):
        root, fitted = grower.best_first(residuals, splits)
        residuals = residuals - shrinkage * fitted
        roots.append(root)
        errors.append(np.mean(residuals**2))
    grown = Grown(grower.nodes(), np.array(roots), data.coding, classes=None)
    return BoostingFit(grown, splits, shrinkage, np.array(errors))


def _as_shrinkage(shrinkage: float) -> float:
    if inputs.as_positive(shrinkage, "shrinkage") > 1:
        raise ValueError(f"shrinkage must be at most 1 (0.01 is usual), but it is {shrinkage!r}.")
    return float(shrinkage)
