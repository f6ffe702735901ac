"""Linear support vector machines: the hard margin, the soft margin and the lasso-SVM."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from coursekit.formulas.fits import LinearClassifier
from coursekit.formulas.inputs import (
    Cases,
    Grouped,
    Matrix,
    Positions,
    Vector,
    as_cases,
    as_count,
    as_grouped,
    as_positive,
    listed,
)
from coursekit.formulas.kernel_svm import KernelSVM, fit_kernel_svm
from coursekit.formulas.kernels import Polynomial, Radial
from coursekit.formulas.margins import (
    fence_gap,
    is_separable,
    margin_half_width,
    signed_distance,
    slack_and_support,
)
from coursekit.formulas.scatter import centre
from coursekit.formulas.svm_solver import TOLERANCE, Solution, column_spread, not_converged, solve

__all__ = ["fit_hard_margin", "fit_lasso_svm", "fit_svm"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MarginClassifier(LinearClassifier):
    """A hyperplane ESP = 0 between the fences ESP = -1 and ESP = 1.

    `support` lists the training rows on or past their fence, counting from 0. `slack` has each
    training case's hinge loss, and `objective` is the value that the fit minimised.
    """

    method: str
    support: Positions
    slack: Vector
    objective: float

    @property
    def half_width(self) -> float:
        """The distance from the hyperplane to a fence."""
        return margin_half_width(self.slopes)

    @property
    def fence_gap(self) -> float:
        """The distance between the two fences."""
        return fence_gap(self.slopes)

    def signed_distance(self, X: Cases) -> Vector:
        """Each case's distance from the hyperplane, positive on the later label's side."""
        cases = as_cases(X, self.columns, len(self.slopes))
        return signed_distance(self.intercept, self.slopes, cases)

    def _title(self) -> str:
        return (
            f"{self.method}: {len(self.support)} support vectors, "
            f"ESP >= 0 predicts {listed(self.classes[1:])}"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearSVM(MarginClassifier):
    """Has the expansion slopes = weights @ support_vectors. The weights include Z and sum to 0."""

    weights: Vector
    support_vectors: Matrix


@overload
def fit_svm(X: Cases, z: ArrayLike, lam: float) -> LinearSVM: ...
@overload
def fit_svm(
    X: Cases,
    z: ArrayLike,
    lam: float,
    *,
    kernel: str,
    degree: int | None = None,
    gamma: float | None = None,
) -> Any: ...
def fit_svm(
    X: Cases,
    z: ArrayLike,
    lam: float,
    *,
    kernel: str = "linear",
    degree: int | None = None,
    gamma: float | None = None,
) -> LinearSVM | KernelSVM:
    """The soft margin: minimise the sum of hinge losses + lam ||slopes||^2.

    The later of z's two labels is Z = 1. X is not rescaled and the intercept is not penalised.
    `kernel="polynomial"` needs a `degree`, and `kernel="radial"` a `gamma`.

    >>> fit = fit_svm([0, 1, 3, 4], [-1, -1, 1, 1], lam=2)
    >>> fit.slopes.round(9), fit.support, fit.slack.round(9)
    (array([0.5]), array([0, 1, 2, 3]), array([0. , 0.5, 0.5, 0. ]))
    >>> xor = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> fit_svm(xor, [1, 1, -1, -1], lam=0.01, kernel="radial", gamma=1).predict(xor)
    array([ 1,  1, -1, -1])
    """
    data = as_grouped(X, z, "z", two=True)
    if np.isscalar(lam) and lam == 0:
        raise ValueError("lam must be above 0. For the limit as lam shrinks, use fit_hard_margin.")
    lam = as_positive(lam, "lam")
    match kernel, degree, gamma:
        case "linear", None, None:
            return _fit_linear(data, lam)
        case "polynomial", power, None if power is not None:
            return fit_kernel_svm(data, lam, Polynomial(as_count(power, "degree")))
        case "radial", None, rate if rate is not None:
            return fit_kernel_svm(data, lam, Radial(as_positive(rate, "gamma")))
    raise ValueError(
        "Use kernel='linear' alone, kernel='polynomial' with a degree, or kernel='radial' with a "
        f"gamma. This call has {kernel=}, {degree=} and {gamma=}."
    )


def fit_hard_margin(X: Cases, z: ArrayLike) -> LinearSVM:
    """The optimal separating hyperplane: minimise ||slopes||^2 subject to Z ESP >= 1.

    >>> fit = fit_hard_margin([[0, 0], [1, 0], [3, 0], [5, 1]], ["no", "no", "yes", "yes"])
    >>> fit.support, round(fit.half_width, 9), round(fit.fence_gap, 9)
    (array([1, 2]), 1.0, 2.0)
    """
    return _fit_linear(as_grouped(X, z, "z", two=True), lam=0)


def _fit_linear(data: Grouped, lam: float) -> LinearSVM:
    z = 2.0 * data.codes - 1
    mean, centred = centre(data.X)
    cost = 1 / (2 * lam) if lam else np.inf
    intercept, slopes, weights, gap = solve(centred, z, cost)
    if gap > TOLERANCE:
        if lam == 0 and not is_separable(centred, z):
            raise ValueError(
                "No hyperplane separates the two groups, so there is no hard margin. "
                "Use the soft margin, fit_svm(X, z, lam)."
            )
        raise not_converged()
    slack, support = slack_and_support(z, intercept + centred @ slopes, weights)
    return LinearSVM(
        method=f"Linear SVM, lam = {lam:g}" if lam else "Hard margin classifier",
        intercept=float(intercept - mean @ slopes),
        slopes=slopes,
        columns=data.columns,
        classes=data.classes,
        support=support,
        slack=slack,
        objective=float(slack.sum() + lam * slopes @ slopes if lam else slopes @ slopes),
        weights=weights[support],
        support_vectors=data.X[support],
    )


def fit_lasso_svm(X: Cases, z: ArrayLike, lam: float) -> MarginClassifier:
    """Minimise the sum of hinge losses + lam ||slopes||_1, which sets some slopes to exactly 0.

    The least objective is unique, but the coefficients that reach it need not be.

    >>> fit_lasso_svm([[0, 1], [1, 0], [3, 1], [4, 0]], [-1, -1, 1, 1], lam=0.5).slopes.round(9)
    array([1., 0.])
    """
    data = as_grouped(X, z, "z", two=True)
    lam = as_positive(lam, "lam")
    signs = 2.0 * data.codes - 1
    mean, centred = centre(data.X)
    intercept, slopes, weights, _ = _solve_lasso(centred, signs, lam)
    slack, support = slack_and_support(signs, intercept + centred @ slopes, weights)
    objective = float(slack.sum() + lam * np.abs(slopes).sum())
    if abs(objective - signs @ weights) > TOLERANCE * objective:  # the duality gap
        raise not_converged()
    return MarginClassifier(
        method=f"Lasso-SVM, lam = {lam:g}",
        intercept=float(intercept - mean @ slopes),
        slopes=slopes,
        columns=data.columns,
        classes=data.classes,
        support=support,
        slack=slack,
        objective=objective,
    )


def _solve_lasso(centred: Matrix, z: Vector, lam: float) -> Solution:
    """At most n slopes are not 0, so take in the most promising columns, n at a time."""
    n, p = centred.shape
    chosen, pull = np.zeros(p, dtype=bool), np.abs(z @ centred)
    waiting = np.arange(p)
    while len(waiting):
        chosen[waiting[np.argsort(-pull[waiting])[:n]]] = True
        solution = _lasso_programme(centred[:, chosen], z, lam)
        pull = np.abs(solution.weights @ centred)
        waiting = np.flatnonzero(~chosen & (pull > lam))
    slopes = np.zeros(p)
    slopes[chosen] = solution.slopes
    return solution._replace(slopes=slopes)


def _lasso_programme(centred: Matrix, z: Vector, lam: float) -> Solution:
    """Solve the dual linear programme, whose multipliers are the coefficients.

    It maximises the sum of alpha, for 0 <= alpha <= 1, z'alpha = 0 and |X'(z alpha)| <= lam.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    n, p = centred.shape
    spread = column_spread(centred)
    # A small lam makes alpha small too. Measuring it in these units keeps it above the tolerances.
    unit = min(1.0, np.median(lam / spread))
    limits = lam / spread / unit
    rows = sparse.csr_array(z * np.vstack([np.ones(n), (centred / spread).T]))
    result = linprog(
        np.r_[-np.ones(n), np.zeros(p)],
        A_eq=sparse.hstack([rows, sparse.eye_array(p + 1, p, k=-1)]),
        b_eq=np.zeros(p + 1),
        bounds=np.c_[np.r_[np.zeros(n), -limits], np.r_[np.full(n, 1 / unit), limits]],
        options={"presolve": False, "maxiter": 100 * (n + p)},
    )
    if not result.success:
        raise not_converged()
    coefficients = 0.0 - result.eqlin.marginals
    coefficients[np.abs(coefficients) < 1e-12] = 0
    return Solution(coefficients[0], coefficients[1:] / spread, z * result.x[:n] * unit)
