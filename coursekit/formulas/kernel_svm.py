"""Support vector machines with a polynomial or a radial kernel."""

from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np
import pandas as pd

from coursekit.formulas.fits import Shown, sign_rule_labels
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Grouped,
    Labels,
    Matrix,
    Positions,
    Vector,
    as_cases,
    listed,
)
from coursekit.formulas.kernels import Polynomial, Radial
from coursekit.formulas.least_squares import centre
from coursekit.formulas.libsvm import libsvm_weights, sharpened_weights
from coursekit.formulas.margins import slack_and_support
from coursekit.formulas.svm_solver import (
    NEAR_FENCE,
    ON_FENCE,
    TOLERANCE,
    best_intercept,
    duality_gap,
    not_converged,
    solve,
    take_in_more,
    weights_for_gram,
)

Kernel = Polynomial | Radial

_BLOCK_ENTRIES = 2**17
_LARGEST_STORED_KERNEL = 3000
_FEW_VARIABLES = 20  # below this, libsvm's few columns of the kernel cost less than all of ours
_MOST_MONOMIAL_ENTRIES = 10**7
_MOST_SUPPORT_VECTORS = 10_000  # for a fit that libsvm cannot finish


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KernelSVM(Shown):
    """ESP = intercept + the sum of weights_i K(x, support_vectors_i).

    `support` lists the training rows on or past their fence, counting from 0. `slack` has each
    training case's hinge loss, and `objective` is their sum + lam weights' K weights.
    """

    kernel: Kernel
    lam: float
    intercept: float
    support: Positions
    weights: Vector
    support_vectors: Matrix
    slack: Vector
    objective: float
    classes: Labels
    columns: Columns
    # On raw data a polynomial kernel's terms are huge and cancel, so the fit keeps its monomials.
    _monomial_slopes: Vector | None = None

    def esp(self, X: Cases) -> Vector:
        """The estimated sufficient predictor of each case."""
        cases = as_cases(X, self.columns, self.support_vectors.shape[1])
        if isinstance(self.kernel, Polynomial) and self._monomial_slopes is not None:
            return self.intercept + self.kernel.monomials(cases) @ self._monomial_slopes
        return self.intercept + _expansion(self.kernel, cases, self.support_vectors, self.weights)

    def predict(self, X: Cases) -> Labels:
        """The group of each case."""
        return sign_rule_labels(self.classes, self.esp(X))

    def _title(self) -> str:
        return (
            f"SVM, {self.kernel}, lam = {self.lam:g}: intercept {self.intercept:.6g}, "
            f"{len(self.support)} support vectors, ESP >= 0 predicts {listed(self.classes[1:])}"
        )

    def to_frame(self) -> pd.DataFrame:
        """The weight and slack of each support vector."""
        columns = {"weight": self.weights, "slack": self.slack[self.support]}
        return pd.DataFrame(columns, pd.Index(self.support, name="row"))


def fit_kernel_svm(data: Grouped, lam: float, kernel: Kernel) -> KernelSVM:
    X, z, cost = data.X, 2.0 * data.codes - 1, 1 / (2 * lam)
    weights, scores = _by_libsvm(kernel, X, z, cost)
    squared_norm, monomial_slopes = float(weights @ scores), None
    # A large lam leaves the penalty a tiny part of the objective, so the gap must beat it too.
    if not _is_optimal(scores, z, weights, cost, at_most=10 * TOLERANCE * squared_norm):
        if isinstance(kernel, Polynomial) and _has_few_monomials(kernel, *X.shape):
            weights, scores, monomial_slopes = _by_monomials(kernel, X, z, cost)
            squared_norm = float(monomial_slopes @ monomial_slopes)
        else:
            weights, scores = _by_gram(kernel, X, z, cost, scores)
            squared_norm = float(weights @ scores)
    intercept = best_intercept(scores, z)
    slack, support = slack_and_support(z, _snapped(intercept + scores, z, weights, cost), weights)
    return KernelSVM(
        kernel=kernel,
        lam=lam,
        intercept=intercept,
        support=support,
        weights=weights[support],
        support_vectors=X[support],
        slack=slack,
        objective=float(slack.sum() + lam * squared_norm),
        classes=data.classes,
        columns=data.columns,
        _monomial_slopes=monomial_slopes,
    )


def _by_libsvm(kernel: Kernel, X: Matrix, z: Vector, cost: float) -> tuple[Vector, Vector]:
    """Weights, and the training cases' ESP without the intercept. Quick, but not always optimal."""
    attempt = partial(libsvm_weights, z=z, cost=cost, spread=np.ptp(kernel(X[:50], X[:50])))
    if len(X) <= _LARGEST_STORED_KERNEL and X.shape[1] >= _FEW_VARIABLES:
        gram = kernel(X, X.copy())  # given one array twice, NumPy mirrors a triangle, slowly
        if isinstance(kernel, Polynomial):  # libsvm is slow to find its last digits
            weights = sharpened_weights(gram, z, cost)
        else:
            weights = attempt(gram, kernel="precomputed")
        return weights, gram @ weights
    if isinstance(kernel, Radial):
        weights = attempt(X - X[0], gamma=kernel.gamma)
    else:
        weights = attempt(X, kernel="poly", degree=kernel.degree, gamma=1, coef0=1)
    if not (used := weights != 0).any():
        return weights, np.zeros(len(z))
    return weights, _expansion(kernel, X, X[used], weights[used])


def _by_monomials(
    kernel: Polynomial, X: Matrix, z: Vector, cost: float
) -> tuple[Vector, Vector, Vector]:
    """The same from the linear SVM on the kernel's monomials, and their slopes."""
    mean, features = centre(kernel.monomials(X))
    _, slopes, weights, gap = solve(features, z, cost)
    if gap > TOLERANCE:
        raise not_converged()
    return weights, features @ slopes + mean @ slopes, slopes


def _by_gram(
    kernel: Kernel, X: Matrix, z: Vector, cost: float, rough_scores: Vector
) -> tuple[Vector, Vector]:
    """The same from the kernel matrix of the cases near or past their fence."""
    agreement, weights = z * (rough_scores + best_intercept(rough_scores, z)), np.zeros(len(z))
    chosen = ~(agreement > NEAR_FENCE)
    chosen[[z.argmin(), z.argmax()]] = True
    while chosen.sum() <= _MOST_SUPPORT_VECTORS:
        gram, signs = kernel(X[chosen], X[chosen]), z[chosen]
        quick = sharpened_weights(gram, signs, cost)
        exact = _is_optimal(gram @ quick, signs, quick, cost, at_most=0)
        weights[chosen] = quick if exact else weights_for_gram(gram, signs, cost)
        scores = _expansion(kernel, X, X[chosen], weights[chosen])
        if not take_in_more(chosen, scores, z):
            if not _is_optimal(scores, z, weights, cost):
                raise not_converged()
            return weights, scores
    raise ValueError(
        f"Over {_MOST_SUPPORT_VECTORS:,} cases lie near or past a fence, too many to fit "
        "accurately with this kernel and lam. Fit a random sample of the cases."
    )


def _snapped(esp: Vector, z: Vector, weights: Vector, cost: float) -> Vector:
    """The ESPs, with those that miss their fence only by the solver's rounding put on it."""
    miss = np.abs(esp - z)
    surely_on = (weights != 0) & (np.abs(weights) < cost)
    rounding = min(miss[surely_on].max(initial=0), 10 * TOLERANCE)
    return np.where(miss <= rounding + ON_FENCE, z, esp)


def _is_optimal(
    scores: Vector, z: Vector, weights: Vector, cost: float, at_most: float = np.inf
) -> bool:
    gap, loss = duality_gap(scores, z, weights, cost)
    return gap <= min(at_most, TOLERANCE * (loss + float(weights @ scores) / 2))


def _has_few_monomials(kernel: Polynomial, n: int, p: int) -> bool:
    return comb(p + kernel.degree, p) * max(n, p) <= _MOST_MONOMIAL_ENTRIES


def _expansion(kernel: Kernel, X: Matrix, support_vectors: Matrix, weights: Vector) -> Vector:
    """K(X, support_vectors) @ weights, a block of rows at a time to keep memory small."""
    rows = max(256, _BLOCK_ENTRIES // len(weights))
    blocks = np.split(X, range(rows, len(X), rows))
    return np.concatenate([kernel(block, support_vectors) @ weights for block in blocks])
