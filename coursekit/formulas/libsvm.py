"""A quick attempt at an SVM by libsvm, whose result the caller must check.

libsvm keeps the kernel in single precision, and crawls on raw data or under a small lam.
"""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector


class Effort(NamedTuple):
    tolerance: float
    steps_per_case: int


ROUGH = Effort(0.005, 50)  # enough to guess which cases lie on a fence
BRIEF = Effort(0.001, 20)  # where another method is not much slower
TIGHT = Effort(1e-6, 100)


def libsvm_weights(
    data: Matrix, z: Vector, cost: float, spread: float, effort: Effort, **kernel: Any
) -> Vector:
    """A signed weight for each case, from X or a Gram matrix, with SVC's `kernel` options.

    `spread` is about the range of the kernel's values.
    """
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    cost = cost if cost < np.inf else 1e12 / (1 + spread)
    tolerance = effort.tolerance * np.clip(cost * spread, 1e-6, 1)  # one case's pull on an ESP
    steps = effort.steps_per_case * (200 + len(z))
    machine = SVC(C=cost, tol=tolerance, max_iter=steps, **kernel)
    weights = np.zeros(len(z))
    with warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        with suppress(ValueError):  # the kernel overflowed single precision
            used = machine.fit(data, z).support_
            weights[used] = machine.dual_coef_[0]
    weights[np.abs(weights) < 1e-12 * np.abs(weights).max()] = 0
    return weights
