"""Support vector machines with a polynomial or a radial kernel."""

from dataclasses import dataclass
from math import comb
from typing import Any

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
from coursekit.formulas.margins import slack_and_support
from coursekit.formulas.svm_solver import (
    LARGEST_STORED_KERNEL,
    libsvm_weights,
    not_converged,
    optimal_intercept,
    solve_by_interior_point,
)

Kernel = Polynomial | Radial

# libsvm keeps the kernel in single precision, which limits how closely it can meet the conditions.
_TOLERANCE = 1e-4
_BLOCK_ENTRIES = 2**17
# An interior-point step costs about (cases) x (features)^2. Past this a fit would take minutes.
_MOST_WORK = 4e9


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
    n, p = X.shape
    weights, scores = _by_libsvm(kernel, X, z, cost)
    intercept = optimal_intercept(scores, z, weights, cost, _TOLERANCE)
    squared_norm, monomial_slopes = weights @ scores, None
    if intercept is None and isinstance(kernel, Polynomial):
        count = comb(p + kernel.degree, p)
        if count <= 5000 and n * count * min(n, count) <= _MOST_WORK:
            mean, features = centre(kernel.monomials(X))
            at_mean, monomial_slopes, weights = solve_by_interior_point(features, z, cost)
            shift = float(mean @ monomial_slopes)
            intercept, scores = at_mean - shift, features @ monomial_slopes + shift
            squared_norm = monomial_slopes @ monomial_slopes
    if intercept is None and n**3 <= _MOST_WORK:
        weights, scores = _by_eigenvectors(kernel(X, X), z, cost)
        intercept = optimal_intercept(scores, z, weights, cost, _TOLERANCE)
        squared_norm = weights @ scores
    if intercept is None:
        raise not_converged()
    slack, support = slack_and_support(z, intercept + scores, weights)
    return KernelSVM(
        kernel=kernel,
        lam=lam,
        intercept=float(intercept),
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
    """The weights, and the training cases' ESP without the intercept."""
    limits: dict[str, Any] = {"steps": 20_000 + 100 * len(z), "tol": 1e-5 * np.clip(cost, 1e-6, 1)}
    if len(X) <= LARGEST_STORED_KERNEL:
        gram = kernel(X, X)
        weights = libsvm_weights(gram, z, cost, kernel="precomputed", **limits)
        return weights, gram @ weights
    if isinstance(kernel, Radial):
        weights = libsvm_weights(X - X[0], z, cost, kernel="rbf", gamma=kernel.gamma, **limits)
    else:
        settings: dict[str, Any] = {
            "kernel": "poly",
            "degree": kernel.degree,
            "gamma": 1,
            "coef0": 1,
        }
        weights = libsvm_weights(X, z, cost, **settings, **limits)
    used = weights != 0
    return weights, _expansion(kernel, X, X[used], weights[used]) if used.any() else 0 * z


def _by_eigenvectors(gram: Matrix, z: Vector, cost: float) -> tuple[Vector, Vector]:
    """The same, from the linear SVM on features whose inner products are the kernel."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > values[-1] * 1e-15
    _, features = centre(vectors[:, kept] * np.sqrt(values[kept]))
    weights = solve_by_interior_point(features, z, cost).weights
    return weights, gram @ weights


def _expansion(kernel: Kernel, X: Matrix, support_vectors: Matrix, weights: Vector) -> Vector:
    """K(X, support_vectors) @ weights, a block of rows at a time to keep memory small."""
    rows = max(256, _BLOCK_ENTRIES // len(weights))
    blocks = np.split(X, range(rows, len(X), rows))
    return np.concatenate([kernel(block, support_vectors) @ weights for block in blocks])
