"""The linear algebra that regressions, Wald tests and regions share."""

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.scatter import inverse_triangle, sums_of_squares

__all__ = ["SampleSizeWarning"]

# Columns of length 1 that a combination brings this close to zero are collinear, as in R's lm.
COLLINEAR = 1e-7
_FAR_FROM_COLLINEAR = 0.03
# Past this condition number a cross-product matrix has lost too many digits, and the SVD is used.
WELL_CONDITIONED = 1e7


class SampleSizeWarning(UserWarning):
    """The result is computed correctly, but the course's rule of thumb asks for more data."""


def column_lengths(table: Matrix) -> Vector:
    return np.sqrt(sums_of_squares(table))


def inverse_root(table: Matrix, if_singular: str) -> Matrix:
    """A matrix R with R R' = (table' table)^-1, without the loss of digits in forming that."""
    n, p = table.shape
    root = _well_conditioned_root(table) if n >= p else None
    if root is None and n >= p:
        root = inverse_triangle(np.linalg.qr(table, mode="r"), COLLINEAR)
    if root is None:
        raise ValueError(if_singular)
    return root


def _well_conditioned_root(table: Matrix) -> Matrix | None:
    """The quick way, where the columns are so far from collinear that it loses few digits."""
    try:
        return inverse_triangle(
            np.linalg.cholesky(table.T @ table, upper=True), _FAR_FROM_COLLINEAR
        )
    except np.linalg.LinAlgError:
        return None


def least_squares(X: Matrix, Z: Matrix, if_singular: str) -> tuple[Matrix, Matrix]:
    """(X'X)^-1 X'Z, and the `inverse_root` of X."""
    root = inverse_root(X, if_singular)
    B = root @ (root.T @ (X.T @ Z))
    B += root @ (root.T @ (X.T @ (Z - X @ B)))  # wins back the digits that forming X'Z loses
    return B, root


def principal_axes(centred: Matrix) -> tuple[Matrix, Vector, Matrix]:
    """The thin SVD (U, singular values, V'), without directions that hold only rounding error."""
    left, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    rank = np.count_nonzero(lengths > lengths[0] * 1e-13)
    return left[:, :rank], lengths[:rank], axes[:rank]
