"""The leading principal components of a centred table."""

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.least_squares import WELL_CONDITIONED, principal_axes
from coursekit.formulas.threads import quiet_scipy

_TIE = 1e-9


def leading_components(X: Matrix, k: int) -> tuple[Vector, Matrix]:
    """The k largest eigenvalues of X'X, and eigenvectors whose largest entries are positive."""
    wide = X.shape[1] > len(X)
    cross = X @ X.T if wide else X.T @ X
    with quiet_scipy():
        found = _by_lanczos(cross, k)
    squares, vectors = found or _with_the_next(cross, k)
    squares, vectors = squares[::-1], vectors[:, ::-1][:, :k]
    if squares[k - 1] <= squares[0] / WELL_CONDITIONED:
        _, lengths, axes = principal_axes(X)
        squares, vectors = lengths**2, axes[:k].T
    elif wide:
        vectors = X.T @ vectors / np.sqrt(squares[:k])
    if len(squares) < k:
        raise ValueError(f"X varies in only {len(squares)} direction(s). Use k no larger.")
    if len(squares) > k and squares[k] > squares[k - 1] * (1 - _TIE):
        raise ValueError(
            f"Components {k} and {k + 1} have the same variance, so the data do not say which "
            "comes first. Choose a k that keeps both or neither."
        )
    return squares[:k], vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(k)])


def _with_the_next(cross: Matrix, k: int) -> tuple[Vector, Matrix]:
    """The k + 1 largest eigenvalues in rising order, and their vectors."""
    from scipy.linalg import eigh

    with quiet_scipy(len(cross)):
        return eigh(cross, subset_by_index=[max(len(cross) - k - 1, 0), len(cross) - 1])


def _by_lanczos(cross: Matrix, k: int) -> tuple[Vector, Matrix] | None:
    """The k largest, if they are a few of many and it is certain that all others are smaller."""
    if len(cross) < max(1000, 50 * k):
        return None
    from scipy.linalg import blas, lapack
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    times = LinearOperator(cross.shape, lambda v: blas.dsymv(1, cross.T, v), dtype=float)
    start = np.random.default_rng(0).normal(size=len(cross))
    try:
        squares, vectors = eigsh(times, k, v0=start, ncv=2 * k + 30, maxiter=50, tol=1e-14)
    except ArpackError:
        return None
    # Lanczos can miss a repeated eigenvalue. If it has missed none, this is positive definite.
    margin = blas.dsyrk(1, vectors * np.sqrt(np.abs(squares)), -1, cross.T)
    margin[np.diag_indices_from(margin)] += squares[0] * (1 - _TIE)
    return None if lapack.dpotrf(margin, overwrite_a=True, clean=False)[1] else (squares, vectors)
