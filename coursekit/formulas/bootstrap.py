"""The within-group bootstrap and the prediction region method."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import LinearFit, Shown, variable_names
from coursekit.formulas.inputs import (
    PANDAS,
    Cases,
    Columns,
    Matrix,
    Seed,
    Vector,
    as_array,
    as_cases,
    as_count,
    as_fraction,
    as_groups,
    as_matrix,
    check_paired,
    column_names,
)
from coursekit.formulas.least_squares import SampleSizeWarning, inverse_root
from coursekit.formulas.scatter import centre
from coursekit.formulas.subsets import as_table

__all__ = ["bootstrap_within_groups", "prediction_region"]


def bootstrap_within_groups(
    statistic: Callable[[Any, Any], Any],
    X: Cases,
    groups: ArrayLike,
    *,
    resamples: int = 1000,
    seed: Seed = 0,
) -> Matrix:
    """`statistic(X, groups)` on resamples that draw n_j cases, with replacement, from each group j.

    The result has a row for each resample. A statistic that returns a linear fit stands for its
    intercept and slopes; it gives a warning if some n_j < 20p.

    >>> def mean_of_b(X, groups):
    ...     return X[groups == "b"].mean()
    >>> bootstrap_within_groups(mean_of_b, [1, 2, 7, 7], ["a", "a", "b", "b"], resamples=2)
    array([[7.],
           [7.]])
    """
    classes, codes = as_groups(groups)
    check_paired(X=X, groups=groups)
    table, rng = as_table(X), np.random.default_rng(seed)
    sizes, by_group = np.bincount(codes), codes.argsort(kind="stable")
    starts, choices = (sizes.cumsum() - sizes)[codes], sizes[codes]
    replicates = []
    for _ in range(as_count(resamples, "resamples")):
        # Each case is replaced by a random member of its own group, so the labels stay put.
        rows = by_group[starts + (rng.random(len(codes)) * choices).astype(int)]
        resample = table.take(rows, axis=0)
        if isinstance(resample, PANDAS):
            resample = resample.reset_index(drop=True)
        value = statistic(resample, classes[codes])
        is_fit = isinstance(value, LinearFit)
        replicates.append(np.append(value.intercept, value.slopes) if is_fit else value)
    if is_fit and sizes.min() < (wanted := 20 * len(value.slopes)):
        warnings.warn(
            f"This bootstrap calls for 20p = {wanted} cases a group, and one has {sizes.min()}.",
            SampleSizeWarning,
            stacklevel=2,
        )
    return as_array(replicates, "The statistic").reshape(resamples, -1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PredictionRegion(Shown):
    """Every w with (w - centre)' covariance^-1 (w - centre) <= cutoff.

    `cutoff` is the `rank`-th smallest squared distance of the B replicates, with rank = ceil(Bq).
    """

    centre: Vector
    covariance: Matrix
    delta: float
    q: float
    rank: int
    cutoff: float
    columns: Columns
    _whitener: Matrix

    def squared_distance(self, w: Cases) -> Any:
        """D^2 from the centre: a number for one point, and an array for a table of points."""
        points = as_cases(w, self.columns, len(self.centre), "w")
        squares = (((points - self.centre) @ self._whitener) ** 2).sum(axis=1)
        return float(squares[0]) if len(squares) == 1 and np.asarray(w).ndim < 2 else squares

    def contains(self, w: Cases) -> Any:
        """Whether w is in the region. Reject the hypothesis theta = w if it is not."""
        return self.squared_distance(w) <= self.cutoff * (1 + 1e-9)

    def _title(self) -> str:
        return f"{100 * (1 - self.delta):g}% prediction region: D^2 <= {self.cutoff:.6g}"

    def to_frame(self) -> pd.DataFrame:
        """The centre, and how far the region reaches in each coordinate."""
        reach = np.sqrt(self.cutoff * self.covariance.diagonal())
        return pd.DataFrame(
            {"centre": self.centre, "lowest": self.centre - reach, "highest": self.centre + reach},
            variable_names(self.columns, len(reach), "T"),
        )


def prediction_region(replicates: Cases, delta: float = 0.05) -> PredictionRegion:
    """The 1 - delta confidence region from B bootstrap replicates of a statistic with g entries.

    It is centred at the replicates' mean. B < 50g gives a warning.

    >>> region = prediction_region(np.random.default_rng(1).normal(size=(100, 2)))
    >>> region.rank, region.contains([0, 0]), region.contains([3, 3])
    (96, True, False)
    """
    table, delta = as_matrix(replicates, "replicates"), as_fraction(delta, "delta")
    if delta > 0.5:
        raise ValueError(f"delta is 1 minus the level, so a 95% region has 0.05. It is {delta}.")
    B, g = table.shape
    mean, centred = centre(table)
    whitener = np.sqrt(B - 1) * inverse_root(
        centred,
        "The replicates' covariance matrix is singular: an entry never varies (as when the lasso "
        "always drops it), depends on the others, or there are too few resamples. Leave it out.",
    )
    if 50 * g > B:
        warnings.warn(
            f"A region in {g} dimension(s) calls for {50 * g} resamples, and there are {B}.",
            SampleSizeWarning,
            stacklevel=2,
        )
    q = _raised_level(delta, g, B)
    rank = ceil(B * q - 1e-9)
    return PredictionRegion(
        centre=mean,
        covariance=centred.T @ centred / (B - 1),
        delta=delta,
        q=q,
        rank=rank,
        cutoff=float(np.sort(((centred @ whitener) ** 2).sum(axis=1))[rank - 1]),
        columns=column_names(replicates),
        _whitener=whitener,
    )


def _raised_level(delta: float, g: int, B: int) -> float:
    """A little over 1 - delta, since the region was fitted to the replicates that it covers."""
    level = 1 - delta
    rise = min(0.05, g / B) if delta > 0.1 else min(delta / 2, 10 * delta * g / B)
    return level if level < 0.999 and rise < 0.001 else level + rise
