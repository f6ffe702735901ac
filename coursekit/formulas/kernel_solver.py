"""Solve the SVM problem for a polynomial or a radial kernel, by the quickest way that works."""

from typing import NamedTuple

import numpy as np

from coursekit.formulas.active_set import MOST_CASES, Attempt, between_bounds, exact_weights
from coursekit.formulas.gram import expansion
from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.kernel_attempts import MANY_CASES, rough_attempt, tight_attempt
from coursekit.formulas.kernels import Kernel, Polynomial
from coursekit.formulas.scatter import centre
from coursekit.formulas.svm_solver import (
    NEAR_FENCE,
    TOLERANCE,
    agreement,
    duality_gap,
    not_converged,
    solve,
    take_in_more,
    weights_for_gram,
)

_DEAR_TO_CORRECT = 3000  # cases on a fence
_FEW_MONOMIALS = 60  # for many cases, these are quicker than libsvm
_MOST_MONOMIAL_ENTRIES = 10**7


class KernelSolution(NamedTuple):
    """`scores` are the training cases' ESPs without the intercept."""

    weights: Vector
    scores: Vector
    monomial_slopes: Vector | None = None

    @property
    def squared_norm(self) -> float:
        slopes = self.monomial_slopes
        return float(self.weights @ self.scores if slopes is None else slopes @ slopes)


def solve_with_kernel(kernel: Kernel, X: Matrix, z: Vector, cost: float) -> KernelSolution:
    n, p = X.shape
    if isinstance(kernel, Polynomial) and kernel.terms(p) * max(n, p) <= _MOST_MONOMIAL_ENTRIES:
        if n > MANY_CASES and kernel.terms(p) <= _FEW_MONOMIALS:
            found = _by_monomials(kernel, X, z, cost) or _from_rough_fit(kernel, X, z, cost)
        else:
            found = _from_rough_fit(kernel, X, z, cost) or _by_monomials(kernel, X, z, cost)
        found = found or _from_tight_fit(tight_attempt(kernel, X, z, cost), z, cost)
    elif not (found := _from_rough_fit(kernel, X, z, cost)):
        tight = tight_attempt(kernel, X, z, cost)
        found = _from_tight_fit(tight, z, cost) or _by_gram(kernel, X, z, cost, tight.scores)
    if not found:
        raise not_converged()
    return found


def _from_rough_fit(kernel: Kernel, X: Matrix, z: Vector, cost: float) -> KernelSolution | None:
    rough = rough_attempt(kernel, X, z, cost)
    return _corrected(rough, z, cost) if rough else None


def _from_tight_fit(tight: Attempt, z: Vector, cost: float) -> KernelSolution | None:
    as_it_is = _if_accurate(KernelSolution(tight.weights, tight.scores), z, cost)
    if as_it_is and between_bounds(tight.weights, cost).sum() > _DEAR_TO_CORRECT:
        return as_it_is
    return _corrected(tight, z, cost) or as_it_is


def _corrected(attempt: Attempt, z: Vector, cost: float) -> KernelSolution | None:
    exact = exact_weights(attempt, z, cost)
    return _if_accurate(KernelSolution(*exact), z, cost) if exact else None


def _by_monomials(kernel: Polynomial, X: Matrix, z: Vector, cost: float) -> KernelSolution | None:
    """The linear SVM on the kernel's monomials."""
    mean, features = centre(kernel.monomials(X))
    _, slopes, weights, gap = solve(features, z, cost)
    if gap > TOLERANCE:
        return None
    return KernelSolution(weights, features @ slopes + mean @ slopes, slopes)


def _by_gram(
    kernel: Kernel, X: Matrix, z: Vector, cost: float, rough_scores: Vector
) -> KernelSolution | None:
    """The linear SVM on a factor of the kernel matrix of the cases near or past their fence."""
    chosen, weights = ~(agreement(rough_scores, z) > NEAR_FENCE), np.zeros(len(z))
    chosen[[z.argmin(), z.argmax()]] = True
    while chosen.sum() <= MOST_CASES:
        weights[chosen] = weights_for_gram(kernel(X[chosen], X[chosen]), z[chosen], cost)
        found = KernelSolution(weights, expansion(kernel, X, X[chosen], weights[chosen]))
        if not take_in_more(chosen, found.scores, z):
            return found if _is_optimal(found, z, cost) else None
    raise ValueError(
        f"Over {MOST_CASES:,} cases lie near or past a fence, too many to fit "
        "accurately with this kernel and lam. Fit a random sample of the cases."
    )


def _if_accurate(found: KernelSolution, z: Vector, cost: float) -> KernelSolution | None:
    # A large lam leaves the penalty a tiny part of the objective, so the gap must beat it too.
    return found if _is_optimal(found, z, cost, 10 * TOLERANCE * found.squared_norm) else None


def _is_optimal(found: KernelSolution, z: Vector, cost: float, at_most: float = np.inf) -> bool:
    gap, loss = duality_gap(found.scores, z, found.weights, cost)
    return gap <= min(at_most, TOLERANCE * (loss + found.squared_norm / 2))
