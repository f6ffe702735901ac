"""Give libsvm a kernel SVM in the form that it gets through most quickly."""

from functools import partial

import numpy as np

from coursekit.formulas.active_set import Attempt, between_bounds
from coursekit.formulas.gram import ComputedGram, Gram, StoredGram
from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.kernels import Kernel, Radial
from coursekit.formulas.libsvm import ROUGH, TIGHT, Effort, libsvm_weights
from coursekit.formulas.svm_solver import NEAR_FENCE, agreement, take_in_more

MANY_CASES = 1000
_PILOT_STRIDE = 8
_LARGEST_STORED_KERNEL = 5000
# libsvm needs only the support vectors' columns of the kernel, but is slow to work them out.
_SUPPORT_WORTH_STORING = 0.3
_MILD_SLACK = 0.5  # a case left out with less than this is cheap to take in afterwards


def rough_attempt(kernel: Kernel, X: Matrix, z: Vector, cost: float) -> Attempt | None:
    """A rough fit to as few of the cases as a pilot fit to a sample shows to matter.

    None if so many will lie on a fence that correcting a rough fit would take too much memory.
    """
    if len(z) <= MANY_CASES:
        return _attempt(kernel, X, z, cost, ROUGH, len(z))
    sample = np.concatenate([np.flatnonzero(z == sign)[::_PILOT_STRIDE] for sign in (-1, 1)])
    gram, weights = ComputedGram(kernel, X), np.zeros(len(z))
    # A heavier penalty than the whole fit's widens the margin, so that it errs towards more cases.
    if (pilot := rough_attempt(kernel, X[sample], z[sample], 2 * cost)) is None:
        return None
    weights[sample] = pilot.weights
    support = _PILOT_STRIDE * int(np.count_nonzero(weights))
    on_fence = _PILOT_STRIDE * between_bounds(weights, 2 * cost).sum()
    if isinstance(kernel, Radial) and on_fence > max(_LARGEST_STORED_KERNEL, len(z) / 2):
        return None
    if 0 < support < len(z) / 2:
        chosen = (weights != 0) | (agreement(gram.times(weights), z, sample) < NEAR_FENCE)
        while chosen.mean() < 0.5:
            weights[chosen] = _fit(kernel, X[chosen], z[chosen], cost, ROUGH, support)[1]
            scores = gram.times(weights)
            if not take_in_more(chosen, scores, z, _MILD_SLACK):
                return Attempt(gram, weights, scores)
    return _attempt(kernel, X, z, cost, ROUGH, support)


def tight_attempt(kernel: Kernel, X: Matrix, z: Vector, cost: float) -> Attempt:
    """The best that libsvm can do with all the cases."""
    return _attempt(kernel, X, z, cost, TIGHT, len(z))


def _attempt(
    kernel: Kernel, X: Matrix, z: Vector, cost: float, effort: Effort, support: int
) -> Attempt:
    gram, weights = _fit(kernel, X, z, cost, effort, support)
    return Attempt(gram, weights, gram.times(weights))


def _fit(
    kernel: Kernel, X: Matrix, z: Vector, cost: float, effort: Effort, support: int
) -> tuple[Gram, Vector]:
    """`support` is a guess at the number of support vectors."""
    spread = np.ptp(kernel(X[:50], X[:50]))
    fit = partial(libsvm_weights, z=z, cost=cost, spread=spread, effort=effort)
    computed = ComputedGram(kernel, X)
    if len(X) <= min(_LARGEST_STORED_KERNEL, support / _SUPPORT_WORTH_STORING):
        stored = computed.among(np.arange(len(X)))
        return StoredGram(stored), fit(stored, kernel="precomputed")
    if isinstance(kernel, Radial):
        return computed, fit(X - X[0], gamma=kernel.gamma)
    return computed, fit(X, kernel="poly", degree=kernel.degree, gamma=1, coef0=1)
