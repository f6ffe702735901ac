"""Questions that give means and covariance matrices, where the library wants cases."""

import numpy as np
from numpy.typing import ArrayLike

from coursekit.problems import Matrix, Rng, Vector, num, tex


def determinant(matrix: Matrix) -> float:
    return matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]


# Their inverses are short decimals, so a student's working needs no rounding.
_FRIENDLY = [
    matrix
    for a in range(1, 10)
    for d in range(1, 10)
    for b in (-3, -2, -1, 1, 2, 3)
    if determinant(matrix := np.array([[a, b], [b, d]])) in (2, 4, 5, 8, 10, 20)
]


def a_friendly_covariance(rng: Rng) -> Matrix:
    return _FRIENDLY[rng.integers(len(_FRIENDLY))].copy()


def nonzero(rng: Rng, most: int, shape: int | tuple[int, ...]) -> Vector:
    """Whole numbers from -most to most, none of them 0."""
    return rng.choice([-1, 1], shape) * rng.integers(1, most + 1, shape)


def inverse_tex(matrix: Matrix) -> str:
    """The inverse of a 2 x 2 matrix, as it is worked by hand."""
    (a, b), (c, d) = matrix
    divisor = num(determinant(matrix))
    return ("" if divisor == "1" else rf"\frac{{1}}{{{divisor}}}") + tex([[d, -b], [-c, a]])


def column(vector: ArrayLike) -> str:
    return tex(np.reshape(vector, (-1, 1)))


def cases_with(covariance: Matrix, mean: ArrayLike = 0, n: int = 60) -> Matrix:
    """n cases with exactly this sample mean and sample covariance matrix.

    >>> np.cov(cases_with(np.array([[2, 1], [1, 3]])).T).round(9)
    array([[2., 1.],
           [1., 3.]])
    """
    noise = np.random.default_rng(0).standard_normal((n, len(covariance)))
    orthonormal, _ = np.linalg.qr(noise - noise.mean(axis=0))
    return np.sqrt(n - 1) * orthonormal @ np.linalg.cholesky(covariance).T + np.asarray(mean)


def regression_with(sigma_x: Matrix, sigma_xy: Matrix, n: int = 60) -> tuple[Matrix, Matrix]:
    """Centred X and Z with exactly these sample covariances."""
    X = cases_with(sigma_x, n=n)
    return X, X @ np.linalg.solve(sigma_x, sigma_xy)
