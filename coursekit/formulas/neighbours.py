"""The K nearest neighbours classifier."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import Shown
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Labels,
    Matrix,
    Positions,
    as_cases,
    as_count,
    as_grouped,
)
from coursekit.formulas.scatter import sums_of_squares

__all__ = ["KnnFit", "fit_knn"]

TIE = 1e-9  # squared distances this close, relative to their size, are equal
DISTANCES_AT_ONCE = 100_000
_WORTH_A_SEARCH = 1_000_000  # differences, where sorting a distance costs as much as 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KnnFit(Shown):
    """A vote among the k training cases nearest in Euclidean distance."""

    k: int
    classes: Labels
    columns: Columns
    _X: Matrix
    _codes: Positions

    def predict(self, W: Cases) -> Labels:
        """The group with the most votes. A tie goes to the first label."""
        return self.classes[self.votes(W).argmax(axis=1)]

    def votes(self, W: Cases) -> Positions:
        """The neighbours of each case (rows) in each group (columns).

        Every training case that ties with the kth nearest votes too, so their order is irrelevant.
        """
        n, p = self._X.shape
        cases = as_cases(W, self.columns, p, "W")
        votes = np.zeros((len(cases), len(self.classes)), dtype=np.intp)
        pending = np.arange(len(cases))
        if len(cases) * n * (p + 10) > _WORTH_A_SEARCH and self.k < n:
            nearest, clear = self._search(cases)
            np.add.at(votes, (pending[:, None], self._codes[nearest]), 1)
            pending = pending[~clear]
        batch = max(1, DISTANCES_AT_ONCE // n)
        for start in range(0, len(pending), batch):
            rows = pending[start : start + batch]
            votes[rows] = self._votes_by_definition(cases[rows])
        return votes

    def _search(self, cases: Matrix) -> tuple[Positions, np.ndarray]:
        """The k nearest by a fast search, and whether the next is clearly further away."""
        from sklearn import config_context
        from sklearn.neighbors import NearestNeighbors

        # The search expands |w - x|^2, which loses digits far from the origin.
        X, centre = self._X, self._X[:8].mean(axis=0)
        if (centre**2).sum() > 100 * ((X[0] - centre) ** 2).sum():
            X, cases = X - centre, cases - centre
        with config_context(assume_finite=True):
            distances, nearest = NearestNeighbors(n_neighbors=self.k + 1).fit(X).kneighbors(cases)
        last, following = distances[:, -2:].T ** 2
        return nearest[:, :-1], following - last > 2 * TIE * (following + sums_of_squares(cases.T))

    def _votes_by_definition(self, cases: Matrix) -> Matrix:
        from scipy.spatial.distance import cdist

        squared = cdist(cases, self._X, "sqeuclidean")
        radius = np.partition(squared, self.k - 1, axis=1)[:, [self.k - 1]]
        case, neighbour = np.nonzero(squared <= radius * (1 + TIE))
        votes = np.zeros((len(cases), len(self.classes)))
        np.add.at(votes, (case, self._codes[neighbour]), 1)
        return votes

    def _title(self) -> str:
        return f"Nearest neighbours (K = {self.k})"

    def to_frame(self) -> pd.DataFrame:
        """The size of each group."""
        return pd.DataFrame({"training cases": np.bincount(self._codes)}, self.classes)


def fit_knn(X: Cases, groups: ArrayLike, k: int) -> KnnFit:
    """K nearest neighbours. X is not rescaled, so standardise variables whose units differ.

    >>> fit_knn([1, 2, 3, 8, 9], ["a", "a", "b", "b", "b"], k=3).predict([2.9, 7])
    array(['a', 'b'], dtype=object)
    """
    data = as_grouped(X, groups)
    return KnnFit(
        k=as_count(k, "k", most=len(data.X)),
        classes=data.classes,
        columns=data.columns,
        _X=data.X.copy(),
        _codes=data.codes,
    )
