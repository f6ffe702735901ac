"""Centring within groups, and inverting a covariance matrix safely."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from coursekit.formulas.inputs import Columns, Grouped, Matrix, Vector, listed

# Below this ratio of eigenvalues, an inverse has hardly a correct digit to offer.
SINGULAR = 1e-12
_NARROW = 6  # NumPy is slow to loop along rows this short


def centre(table: Matrix, out: Matrix | None = None) -> tuple[Vector, Matrix]:
    """The column means and the centred table, in which a constant column is exactly zero."""
    order: Literal["F", "K"] = "F" if table.shape[1] <= _NARROW else "K"
    ones = np.ones(len(table))
    means = ones @ table / len(table)
    if not _any_column_hugs(means, table):
        return means, np.subtract(table, means, out=out, order=order)
    # The rounding of a mean is large beside these deviations, so first bring the mean near zero.
    first = table[0].copy()
    centred = np.subtract(table, first, out=out, order=order)
    means = ones @ centred / len(table)
    return first + means, np.subtract(centred, means, out=centred, order=order)


def _any_column_hugs(means: Vector, table: Matrix) -> bool:
    """Whether a column's first few values are all within 1% of its mean."""
    reach = np.abs(means) / 100
    close = np.flatnonzero(np.abs(table[0] - means) <= reach)
    return bool((np.abs(table[:8, close] - means[close]) <= reach[close]).all(axis=0).any())


def centred_groups(data: Grouped) -> Iterator[tuple[Vector, Matrix]]:
    """For each group in turn, its mean and its cases' deviations from that mean."""
    for code in range(len(data.classes)):
        cases = data.X[data.codes == code]
        yield centre(cases, out=cases)


def pooled_moments(data: Grouped, *, diagonal: bool = False) -> tuple[Matrix, Matrix]:
    """The G x p group means, and S_pool or only its diagonal."""
    n, G = len(data.X), len(data.classes)
    if n == G:
        raise ValueError("Each group has one case, so no variance can be estimated. Add cases.")
    means, scatter = [], np.zeros(())
    for mean, deviations in centred_groups(data):
        means.append(mean)
        scatter = scatter + (sums_of_squares(deviations) if diagonal else deviations.T @ deviations)
    return np.array(means), scatter / (n - G)


def sums_of_squares(X: Matrix) -> Vector:
    """The sum of squares of each column."""
    return np.einsum("ij,ij->j", X, X)


def check_varying(variances: Vector, columns: Columns, where: str) -> None:
    """Refuse variables with no variance, and name them."""
    if not variances.all():
        flat = np.flatnonzero(variances == 0)
        names = listed(flat if columns is None else columns[flat])
        raise ValueError(f"Column {names} of X is constant {where}. Leave it out.")


def whitener(S: Matrix) -> Matrix | None:
    """A matrix A with A A' equal to the inverse of S, or None if S is singular."""
    try:
        return inverse_triangle(np.linalg.cholesky(S, upper=True), SINGULAR**0.5)
    except np.linalg.LinAlgError:
        return None


def inverse_triangle(triangle: Any, collinear: float) -> Matrix | None:
    """The inverse, or None if a column comes within `collinear` of the span of the others.

    The test is made on columns of length 1, so the variables' units do not matter.
    """
    lengths = np.sqrt(sums_of_squares(triangle))
    if not (np.abs(triangle.diagonal()) > collinear * lengths).all():
        return None
    root = np.linalg.inv(triangle / lengths)
    return root / lengths[:, None] if np.abs(root).max() * collinear < 1 else None
