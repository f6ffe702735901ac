"""Mehrotra's interior-point method for the SVM problem.

It minimises ||slopes||^2 / 2 + cost * sum(slack) subject to Z ESP + slack - 1 = room, with
slack and room not negative. Unlike libsvm, it takes a few dozen steps whatever the scales of
the features, the overlap of the groups or the cost.
"""

from typing import Any

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector

_STEPS = 200
_AIM = 1e-14
_ROUNDING = 1e-12
_NEAR = 1e-7  # from here on, rounding can spoil a step


def interior_point(features: Matrix, z: Vector, cost: float) -> tuple[Vector, Vector, Vector]:
    """Nearly optimal slopes, each case's unsigned weight, and each case's Z ESP - 1."""
    n, p = features.shape
    rows = z[:, None] * np.column_stack([np.ones(n), features])
    penalty = np.r_[0.0, np.ones(p)]
    lengths = np.maximum(np.abs(rows).max(axis=0), np.finfo(float).tiny)
    theta = np.zeros(p + 1)
    # The rows of `primal` are room and slack, and those of `dual` are alpha and cost - alpha.
    # The hard margin has only the first of each.
    soft = np.isfinite(cost)
    primal = np.ones((1 + soft, n))
    dual = np.full(primal.shape, cost / 2 if soft else 1 / features.var(axis=0).sum())
    signs = np.array([[1.0], [-1.0]])[: len(primal)]
    best, least, stalled = (theta, dual[0]), np.inf, 0
    for _ in range(_STEPS):
        products = primal * dual
        unbalanced = dual[0] @ rows - penalty * theta
        missed = 1 - rows @ theta + (signs * primal).sum(axis=0)
        gap, norm = products.sum(), theta[1:] @ theta[1:] / 2
        objective = norm + (cost * primal[1].sum() if soft else 0)
        imbalance = np.abs(unbalanced / lengths).max() / dual[0].sum()
        error = np.max([gap / objective, imbalance, np.abs(missed).max() / 100, _ROUNDING])
        if error <= least:
            best, least, stalled = (theta, dual[0]), error, 0
        stalled += least < _NEAR
        # The slopes may make up a tiny part of the objective, and they must settle too.
        settled = error == _ROUNDING and gap < _AIM * (norm + _ROUNDING * objective)
        if settled or stalled > 4 or np.isnan(error):
            break
        ease = 1 / (primal / dual).sum(axis=0)
        root = _triangle(rows * np.sqrt(ease)[:, None], penalty)
        change = -products  # first aim at the optimum itself, to see how far a step can go
        for correcting in (False, True):
            wanted = missed + (signs * change / dual).sum(axis=0)
            d_theta, d_alpha = np.zeros(p + 1), ease * wanted
            for _ in range(1 + 2 * correcting):  # further passes win back lost digits
                more = _solve(root, unbalanced + d_alpha @ rows - penalty * d_theta)
                d_theta, d_alpha = d_theta + more, d_alpha - ease * (rows @ more)
            d_dual = signs * d_alpha
            d_primal = (change - primal * d_dual) / dual
            step = 1 / max(1, -(d_primal / primal).min() / 0.995, -(d_dual / dual).min() / 0.995)
            if not correcting:
                reached = ((primal + step * d_primal) * (dual + step * d_dual)).mean()
                target = reached * (reached / products.mean()) ** 2
                change = target - products - step * d_primal * d_dual
        theta, primal, dual = theta + step * d_theta, primal + step * d_primal, dual + step * d_dual
    theta, alpha = best
    return theta[1:], alpha, rows @ theta - 1


def _triangle(rows: Matrix, penalty: Vector) -> Any:
    """The upper triangle R with R'R = rows' rows + diag(penalty)."""
    try:
        return np.linalg.cholesky(rows.T @ rows + np.diag(penalty), upper=True)
    except np.linalg.LinAlgError:  # forming the product rounded the penalty away
        return np.linalg.qr(np.vstack([rows, np.diag(penalty)]), mode="r")


def _solve(triangle: Matrix, right: Vector) -> Vector:
    from scipy.linalg.lapack import dpotrs

    return dpotrs(triangle.T, right, lower=True)[0]
