"""Classifiers for many groups, built from any classifier for two."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import Fitter, Shown
from coursekit.formulas.inputs import Cases, Labels, Matrix, as_groups, check_paired
from coursekit.formulas.subsets import as_table, check_function

__all__ = ["fit_one_vs_all", "fit_one_vs_one"]


@dataclass(frozen=True, eq=False, repr=False)
class OneVsOne(Shown):
    """`fits[a, b]` is the classifier for the groups a and b, with a before b in `classes`."""

    classes: Labels
    fits: dict[tuple[Any, Any], Any]

    def votes(self, X: Cases) -> Matrix:
        """How many of the classifiers choose each group: a row a case, a column a group."""
        choices = (np.asarray(fit.predict(X)).reshape(-1, 1) for fit in self.fits.values())
        return sum((choice == self.classes for choice in choices), np.zeros(1, dtype=int))

    def predict(self, X: Cases) -> Labels:
        """The group with the most votes. A tie goes to the first in sorted order."""
        return self.classes[self.votes(X).argmax(axis=1)]

    def _title(self) -> str:
        return f"One versus one: {len(self.fits)} classifiers for {len(self.classes)} groups"

    def to_frame(self) -> pd.DataFrame:
        """The pair of groups for each classifier."""
        return pd.DataFrame(list(self.fits), columns=["group", "versus"])


@dataclass(frozen=True, eq=False, repr=False)
class OneVsAll(Shown):
    """`fits[a]` is the classifier for the group a (coded 1) against all the others (coded -1)."""

    classes: Labels
    fits: dict[Any, Any]

    def scores(self, X: Cases) -> Matrix:
        """Each classifier's ESP: a row a case, a column a group."""
        return np.column_stack([_esp_method(fit)(X) for fit in self.fits.values()])

    def predict(self, X: Cases) -> Labels:
        """The group with the largest ESP. A tie goes to the first in sorted order."""
        return self.classes[self.scores(X).argmax(axis=1)]

    def _title(self) -> str:
        return f"One versus all: {len(self.fits)} classifiers"

    def to_frame(self) -> pd.DataFrame:
        """The group for each classifier."""
        return pd.DataFrame({"group": self.classes, "versus": "all the others"})


def fit_one_vs_one(fit: Fitter, X: Cases, groups: ArrayLike) -> OneVsOne:
    """Call `fit(X, labels)` on the cases of each pair of groups, and let the classifiers vote.

    >>> from coursekit import fit_hard_margin
    >>> fit_one_vs_one(fit_hard_margin, [0, 2, 4], ["a", "b", "c"]).votes([2.5])
    array([[0, 2, 1]])
    """
    check_function(fit)
    classes, codes = as_groups(groups)
    check_paired(X=X, groups=groups)
    table, labels = as_table(X), classes.tolist()
    fits = {}
    for a, b in combinations(range(len(classes)), 2):
        rows = np.flatnonzero((codes == a) | (codes == b))
        fits[labels[a], labels[b]] = fit(table.take(rows, axis=0), classes[codes[rows]])
    _check_separate(fits.values())
    return OneVsOne(classes, fits)


def fit_one_vs_all(fit: Fitter, X: Cases, groups: ArrayLike) -> OneVsAll:
    """Call `fit(X, z)` for each group, with z = 1 in the group and -1 elsewhere.

    The classifiers need an `esp` method, or scikit-learn's `decision_function`.

    >>> from coursekit import fit_hard_margin
    >>> corners = [[0, 0], [2, 0], [0, 2]]
    >>> fit_one_vs_all(fit_hard_margin, corners, ["a", "b", "c"]).predict([3, 1]).tolist()
    ['b']
    """
    check_function(fit)
    classes, codes = as_groups(groups)
    check_paired(X=X, groups=groups)
    fits = {label: fit(X, np.where(codes == j, 1, -1)) for j, label in enumerate(classes.tolist())}
    _check_separate(fits.values())
    _esp_method(next(iter(fits.values())))
    return OneVsAll(classes, fits)


def _esp_method(fit: Any) -> Any:
    method = getattr(fit, "esp", None) or getattr(fit, "decision_function", None)
    if method is None:
        raise ValueError(
            f"One versus all compares ESPs, and a {type(fit).__name__} has no esp method. "
            "Use fit_one_vs_one, which needs only predictions."
        )
    return method


def _check_separate(fits: Iterable[Any]) -> None:
    identities = [id(fit) for fit in fits]
    if len(set(identities)) < len(identities):
        raise ValueError(
            "fit returned the same object each time, so each classifier overwrote the last. "
            "Make a new one in each call, as in lambda X, z: SVC().fit(X, z)."
        )
