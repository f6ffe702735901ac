"""The three logistic objectives, handed to SciPy's L-BFGS-B in well-scaled coordinates.

Each answer is checked against its optimality conditions before it is returned.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from coursekit.formulas.inputs import Grouped, Matrix, Vector
from coursekit.formulas.scatter import (
    SINGULAR,
    centre,
    check_varying,
    sums_of_squares,
    whitener,
)
from coursekit.formulas.threads import quiet_scipy

Objective: TypeAlias = Callable[[Vector], tuple[float, Vector]]  # the value and the gradient

# Sizes of gradient, in coordinates where the loss starts with curvature about 1. Rounding in the
# objective often stops a search short of its aim; one that stops far short is started afresh.
AIM, RESTART, REFUSE = 1e-8, 1e-6, 1e-4
SEARCHES = 6
NEWTON_STEPS = 20

SEPARATED = (
    "A hyperplane separates the two groups (perhaps with some cases on it), so the likelihood "
    "has no maximum. Use fewer variables, fit_ridge_logistic or fit_svm."
)


def maximum_likelihood(data: Grouped) -> tuple[float, Vector, Vector, float]:
    """The intercept, slopes, standard errors and deviance."""
    n, p = data.X.shape
    if n <= p + 1:
        raise ValueError(
            f"{n} cases are too few for {p} variables: such data is separated or collinear, and "
            "has no estimate. Use fewer variables, fit_ridge_logistic or fit_lasso_logistic."
        )
    design, means, z = _centred_design(data)
    curvature = design.T @ design / 4
    check_varying(curvature.diagonal()[1:], data.columns, "(the fit adds its own intercept)")
    scaling = whitener(curvature)
    if scaling is None:
        raise ValueError(
            "The columns of X are collinear: one is a linear combination of the others. "
            "Leave it out, or use fit_ridge_logistic."
        )
    design = design @ scaling
    # Newton's method finishes the job, so a rough answer will do.
    theta = _search(lambda theta: _loss(design, z, theta), np.zeros(p + 1), aim=1e-4).x
    theta, root = _confirm_maximum(design, z, theta)
    to_original = np.vstack([scaling[0] - means @ scaling[1:], scaling[1:]])
    coefficients = to_original @ theta
    std_errors = np.linalg.norm(to_original @ root, axis=1)
    return float(coefficients[0]), coefficients[1:], std_errors, 2 * _loss(design, z, theta)[0]


def ridge_estimate(data: Grouped, lam: float) -> tuple[float, Vector]:
    """The intercept and slopes under the penalty lam * sum(slopes^2)."""
    design, means, z = _centred_design(data)
    n, p = data.X.shape
    start = _ridge_on_components(design[:, 1:], z, lam) if p > 5 * n else np.zeros(p + 1)
    return _uncentred(_ridge(design, z, lam, start), means)


def lasso_estimate(data: Grouped, lam: float) -> tuple[float, Vector]:
    """The intercept and slopes under the penalty lam * sum(|slopes|).

    Most slopes of wide data stay at zero, so variables join the problem only as their
    gradients show that they should.
    """
    design, means, z = _centred_design(data)
    scale = np.sqrt(sums_of_squares(design) / 4)
    scale[scale == 0] = 1
    design /= scale
    penalty = np.append(0, lam / scale[1:])
    theta = np.zeros(len(scale))
    active = np.array([0])
    while True:
        theta[active] = _weighted_lasso(design[:, active], z, penalty[active], theta[active])
        pull = np.abs(_loss(design, z, theta)[1]) - penalty
        pull[active] = 0
        wanted = np.flatnonzero(pull > AIM * penalty)
        if not wanted.size:
            return _uncentred(theta / scale, means)
        strongest = wanted[np.argsort(-pull[wanted])[: max(50, len(active))]]
        active = np.append(active, strongest)


def _ridge(design: Matrix, z: Vector, lam: float, start: Vector) -> Vector:
    penalty = np.append(0, np.full(len(start) - 1, lam))
    scale = np.sqrt(sums_of_squares(design) / 4 + 2 * penalty)

    def objective(scaled: Vector) -> tuple[float, Vector]:
        theta = scaled / scale
        loss, gradient = _loss(design, z, theta)
        return float(loss + penalty @ theta**2), (gradient + 2 * penalty * theta) / scale

    return _minimise(objective, start * scale) / scale


def _ridge_on_components(X: Matrix, z: Vector, lam: float) -> Vector:
    """The slopes lie in the span of the cases, so wide data has fewer than n unknowns."""
    eigenvalues, U = np.linalg.eigh(X @ X.T)
    kept = eigenvalues > SINGULAR * eigenvalues[-1]
    U, d = U[:, kept], np.sqrt(eigenvalues[kept])
    theta = _ridge(np.column_stack([np.ones(len(X)), U * d]), z, lam, np.zeros(len(d) + 1))
    return np.append(theta[0], U @ (theta[1:] / d) @ X)


def _weighted_lasso(design: Matrix, z: Vector, penalty: Vector, start: Vector) -> Vector:
    """With theta = plus - minus and both parts non-negative, the penalty is smooth."""

    def objective(parts: Vector) -> tuple[float, Vector]:
        plus, minus = parts.reshape(2, -1)
        loss, gradient = _loss(design, z, plus - minus)
        value = float(loss + penalty @ (plus + minus))
        return value, np.append(penalty + gradient, penalty - gradient)

    plus, minus = _minimise(objective, np.append(start, -start).clip(0), floor=0).reshape(2, -1)
    return plus - minus


def _centred_design(data: Grouped) -> tuple[Matrix, Vector, Vector]:
    """The matrix [1, X - means], the means, and the groups as -1 and 1."""
    n, p = data.X.shape
    design = np.empty_like(data.X, shape=(n, p + 1))
    design[:, 0] = 1
    means, _ = centre(data.X, out=design[:, 1:])
    return design, means, 2.0 * data.codes - 1


def _uncentred(theta: Vector, means: Vector) -> tuple[float, Vector]:
    return float(theta[0] - means @ theta[1:]), theta[1:]


def _loss(design: Matrix, z: Vector, theta: Vector) -> tuple[float, Vector]:
    """The sum of log(1 + exp(-z ESP)) and its gradient, written so that nothing overflows."""
    margins = z * (design @ theta)
    losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
    return float(losses.sum()), (z * np.expm1(-losses)) @ design


def _search(objective: Objective, start: Vector, aim: float, floor: float = -np.inf) -> Any:
    from scipy.optimize import Bounds, minimize

    bounds = None if floor == -np.inf else Bounds(floor, np.inf)
    options = {"gtol": aim, "ftol": 0, "maxls": 50}
    with quiet_scipy():
        return minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )


def _minimise(objective: Objective, start: Vector, floor: float = -np.inf) -> Vector:
    """The minimiser with no entry below `floor`, or an error if it cannot be pinned down."""
    x, (value, gradient) = start, objective(start)
    for searches in range(SEARCHES + 1):
        # A tiny penalty on separable data leaves a tiny objective, and a curvature to match.
        size = min(1, value)
        steepest = np.abs(np.minimum(gradient, x - floor)).max()
        if steepest < RESTART * size or searches == SEARCHES:
            break
        found = _search(objective, x, AIM * size, floor)
        x, value, gradient = found.x, found.fun, found.jac
    if not steepest < REFUSE * size:
        raise ValueError("The fit did not converge. Standardise the columns of X, or raise lam.")
    return x


def _confirm_maximum(design: Matrix, z: Vector, theta: Vector) -> tuple[Vector, Matrix]:
    """The exact maximum near theta, and a square root of its covariance matrix.

    A small gradient proves nothing, as it also fades under separation. But there every Newton
    step moves some ESP by 1 or more, so a tiny step proves that the maximum exists.
    """
    for _ in range(NEWTON_STEPS):
        odds = np.exp(-np.abs(design @ theta))
        weighted = design * (np.sqrt(odds) / (1 + odds))[:, None]
        root = whitener(weighted.T @ weighted)
        if root is None:
            break
        step = root @ (_loss(design, z, theta)[1] @ root)
        theta = theta - step
        if np.abs(design @ step).max() < 1e-8:
            return theta, root
        if (z * (design @ theta)).min() > 0:  # this very hyperplane separates the groups
            break
    raise ValueError(SEPARATED)
