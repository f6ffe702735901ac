"""A quick attempt at an SVM by libsvm, whose result the caller must check.

libsvm keeps the kernel in single precision, and crawls on raw data or under a small lam.
"""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector

_CORRECTIONS = 8
_ROUNDING = 1e-10


def libsvm_weights(
    data: Matrix, z: Vector, cost: float, spread: float, *, rough: bool = False, **kernel: Any
) -> Vector:
    """A signed weight for each case, from X or a Gram matrix, with SVC's `kernel` options.

    `spread` is about the range of the kernel's values.
    """
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    tolerance, steps = (1e-3, 20) if rough else (1e-6, 100)
    tolerance *= np.clip(cost * spread, 1e-6, 1)  # how far one case can move an ESP
    machine = SVC(C=cost, tol=tolerance, max_iter=steps * (200 + len(z)), **kernel)
    weights = np.zeros(len(z))
    with warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        with suppress(ValueError):  # the kernel overflowed single precision
            used = machine.fit(data, z).support_
            weights[used] = machine.dual_coef_[0]
    weights[np.abs(weights) < 1e-12 * np.abs(weights).max()] = 0
    return weights


def sharpened_weights(gram: Matrix, z: Vector, cost: float) -> Vector:
    """Rough weights, made exact by correcting their guess at which cases lie on a fence."""
    spread = gram.diagonal().mean()
    finite_cost = cost if cost < np.inf else 1e12 / (1 + spread)
    weights = libsvm_weights(gram, z, finite_cost, spread, rough=True, kernel="precomputed")
    on_fence = (weights != 0) & (np.abs(weights) < cost)
    for _ in range(_CORRECTIONS):
        equations = np.pad(gram[np.ix_(on_fence, on_fence)], (0, 1), constant_values=1)
        np.fill_diagonal(equations, equations.diagonal() * (1 + 1e-12))  # cases may repeat
        equations[-1, -1] = 0
        misses = np.append((z - gram @ weights)[on_fence], -weights.sum())
        try:
            *change, intercept = np.linalg.solve(equations, misses)
        except np.linalg.LinAlgError:
            break
        weights[on_fence] += change
        alpha, past = z * weights, 1 - z * (gram @ weights + intercept)
        weights = z * np.clip(alpha, 0, cost)
        wrong_side = np.where(alpha == 0, past, -past) > _ROUNDING
        misplaced = np.where(on_fence, z * weights != alpha, wrong_side)
        if not 0 < misplaced.sum() < on_fence.sum() / 2:  # finished, or the guess was far out
            break
        on_fence ^= misplaced
    return weights
