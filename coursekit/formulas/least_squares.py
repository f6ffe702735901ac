"""The linear algebra that regressions, Wald tests and regions share."""

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.scatter import inverse_triangle, subtract_means, sums_of_squares

__all__ = ["SampleSizeWarning"]

# Columns of length 1 that a combination brings this close to zero are collinear, as in R's lm.
COLLINEAR = 1e-7


class SampleSizeWarning(UserWarning):
    """The result is computed correctly, but the course's rule of thumb asks for more data."""


def centre(table: Matrix) -> tuple[Vector, Matrix]:
    """The column means and the centred table, in which a constant column is exactly zero."""
    centred = table - table[0]
    return table[0] + subtract_means(centred), centred


def column_lengths(table: Matrix) -> Vector:
    return np.sqrt(sums_of_squares(table))


def inverse_root(table: Matrix, if_singular: str) -> Matrix:
    """A matrix R with R R' = (table' table)^-1, without the loss of digits in forming that."""
    n, p = table.shape
    root = inverse_triangle(_qr_triangle(table), COLLINEAR) if n >= p else None
    if root is None:
        raise ValueError(if_singular)
    return root


def _qr_triangle(table: Matrix) -> Matrix:
    """R of the QR decomposition, by blocks of rows that fit the cache."""
    blocks = len(table) // max(2000, 20 * table.shape[1])
    if blocks > 1:
        table = np.vstack([np.linalg.qr(rows, mode="r") for rows in np.array_split(table, blocks)])
    return np.linalg.qr(table, mode="r")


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
