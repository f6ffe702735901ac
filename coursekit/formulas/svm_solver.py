"""Solve the SVM problem, and check the solution before anyone sees it.

The problem is min ||slopes||^2 / 2 + cost * (sum of hinge losses), and an infinite cost is the
hard margin. libsvm is quick on well-scaled data, but on raw measurements it runs for minutes or
stops far from the optimum. So it gets a fixed number of steps, and Clarabel's interior-point
method takes over when the result fails the optimality (KKT) conditions.
"""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from coursekit.formulas.inputs import Matrix, Vector
from coursekit.formulas.least_squares import column_lengths

TOLERANCE = 1e-6
LARGEST_STORED_KERNEL = 3000
_FEW_FEATURES = 30


class Solution(NamedTuple):
    """`weights` has one entry a case, sign included: slopes = features' weights."""

    intercept: float
    slopes: Vector
    weights: Vector


def libsvm_weights(
    data: Matrix, z: Vector, cost: float, *, steps: int, tol: float, **kernel: Any
) -> Vector:
    """libsvm's dual weights after at most `steps` steps. They may be far from optimal."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    weights = np.zeros(len(z))
    machine = SVC(C=min(cost, 1e100), tol=tol, max_iter=steps, **kernel)
    with warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            machine.fit(data, z)
        except ValueError:  # the kernel overflowed libsvm's single precision
            return weights
    weights[machine.support_] = machine.dual_coef_[0]
    return weights


def optimal_intercept(
    scores: Vector, z: Vector, weights: Vector, cost: float, tolerance: float = TOLERANCE
) -> float | None:
    """The intercept that makes scores and weights optimal, or None if there is no such number.

    A case with any weight must be on or past its fence, and a case with less than the full weight
    must be on or behind it. Each bounds the intercept on one side; take the middle of what is left.
    """
    onto_fence = z - scores
    some, not_full = z * weights > 0, z * weights < cost
    lowest = onto_fence[np.where(z > 0, not_full, some)].max(initial=-np.inf)
    highest = onto_fence[np.where(z > 0, some, not_full)].min(initial=np.inf)
    # A heavy penalty shrinks all the scores, and the allowance must shrink with them.
    allowance = tolerance * min(1.0, np.ptp(scores)) + 1e-12
    if np.isfinite(lowest - highest) and lowest - highest <= allowance:
        return float(lowest + highest) / 2
    return None


def solve_by_libsvm(features: Matrix, z: Vector, cost: float) -> Solution | None:
    """The solution for centred features, if libsvm soon finds which cases are on the fences."""
    n, p = features.shape
    if p <= _FEW_FEATURES:  # an interior-point finish is cheap, so a rough start will do
        weights = libsvm_weights(features, z, cost, steps=1000 + 3 * n, tol=1e-3, kernel="linear")
    elif n > max(p, LARGEST_STORED_KERNEL):
        weights = libsvm_weights(features, z, cost, steps=1000 * n, tol=1e-3, kernel="linear")
    else:
        gram = features @ features.T
        tol = 1e-5 if p > n else 1e-3
        weights = libsvm_weights(gram, z, cost, steps=1000 * n, tol=tol, kernel="precomputed")
        if p > n:
            weights = _through_fences_by_gram(gram, z, weights, cost)
            return _checked(features, z, weights @ features, weights, cost)
    return _through_fences(features, z, weights, cost) or _near_fences(features, z, weights, cost)


def _near_fences(features: Matrix, z: Vector, rough: Vector, cost: float) -> Solution | None:
    """Solve again for just the cases that rough weights put near a fence.

    Cases well behind their fence drop out. The loss is linear in those well past it, so in each
    group their mean, at their total cost, can stand for them.
    """
    n, p = features.shape
    scores = rough @ features @ features.T
    unsettled = (rough != 0) & (np.abs(rough) < cost)
    count = unsettled.sum() + (n // 5 if p <= _FEW_FEATURES else 10 + n // 100)
    if count >= n or not unsettled.any():
        return None
    behind = z * (scores + np.median((z - scores)[unsettled])) - 1
    near = unsettled | (np.abs(behind) <= np.partition(np.abs(behind), count)[count])
    sides = [side for sign in (-1, 1) if (side := ~near & (behind < 0) & (z == sign)).any()]
    rows = np.vstack([features[near], *(side @ features / side.sum() for side in sides)])
    signs = np.r_[z[near], [z[side][0] for side in sides]]
    costs = cost * np.r_[np.ones(near.sum()), [side.sum() for side in sides]]
    size = cost if np.isfinite(cost) else np.abs(rough).sum()
    weights = np.where(behind < 0, z * cost, 0)
    weights[near] = _clarabel(rows, signs, costs, size)[1][: near.sum()]
    return _through_fences(features, z, weights, cost) if np.isfinite(weights).all() else None


def solve_by_interior_point(features: Matrix, z: Vector, cost: float) -> Solution:
    """The solution for centred features on any scales."""
    # The penalty does not see a rotation, and on their principal axes the features can be scaled.
    _, lengths, axes = np.linalg.svd(features, full_matrices=False)
    axes = axes[lengths >= lengths[0] * 1e-15]
    rotated = features @ axes.T
    # The solver's tolerances suit an objective near 1, so each try is scaled by the last one's.
    size = cost if np.isfinite(cost) else column_spread(rotated).min() ** -2
    limit = cost
    for _ in range(5):
        slopes, weights, size = _clarabel(rotated, z, np.full(len(z), limit), size)
        found = _through_fences(rotated, z, weights, cost) or _checked(
            rotated, z, slopes, weights, cost
        )
        if found:
            return found._replace(slopes=axes.T @ found.slopes)
        scores = rotated @ slopes
        gap = (scores[z > 0].min() - scores[z < 0].max()) / 2
        if gap > 0 and slopes @ slopes < cost * gap**2:
            # No weight can reach so high a cost: this is the hard margin, an easier problem.
            limit, size = np.inf, slopes @ slopes / gap**2
        if not 0 < size < np.inf:
            break
    raise not_converged()


def not_converged() -> ValueError:
    return ValueError(
        "The SVM could not be solved accurately: the predictors' scales are too extreme for this "
        "penalty and kernel. Standardise the columns of X, or use a larger lam."
    )


def column_spread(features: Matrix) -> Vector:
    """What to divide each centred column by, to bring it to unit size."""
    spread = column_lengths(features) / np.sqrt(len(features))
    return np.where(spread > 0, spread, 1.0)


def _clarabel(
    features: Matrix, z: Vector, costs: Vector, size: float
) -> tuple[Vector, Vector, float]:
    """Slopes, weights and the objective. `size` is a guess at the objective, to scale it by."""
    import clarabel
    from scipy import sparse

    n, p = features.shape
    scale = np.hypot(column_spread(features), size**-0.5)
    rows = sparse.csc_array(z[:, None] * np.column_stack([np.ones(n), features / scale]))
    slacks = n if np.isfinite(costs).all() else 0
    if slacks:
        rows = sparse.block_array([[rows, sparse.eye_array(n)], [None, sparse.eye_array(n)]])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    result = clarabel.DefaultSolver(
        sparse.diags_array(np.r_[0, 1 / (size * scale**2), np.zeros(slacks)], format="csc"),
        np.r_[np.zeros(p + 1), costs[:slacks] / size],
        -rows.tocsc(),
        np.r_[-np.ones(n), np.zeros(slacks)],
        [clarabel.NonnegativeConeT(n + slacks)],
        settings,
    ).solve()
    intercept, slopes = result.x[0], np.array(result.x[1 : p + 1]) / scale
    alpha = size * np.array(result.z[:n])
    # Interior points only approach their bounds. Of a weight's distance from a bound and the
    # case's distance from its fence one is truly zero: the smaller.
    scores = features @ slopes
    behind_fence = (z * (intercept + scores) - 1) / np.clip(np.ptp(scores), 1e-6, 1)
    alpha[alpha < behind_fence * alpha.max()] = 0
    alpha = np.where(1 - alpha / costs < -behind_fence, costs, alpha)
    return slopes, z * alpha, size * result.obj_val


def _through_fences(features: Matrix, z: Vector, weights: Vector, cost: float) -> Solution | None:
    """Sharpen rough weights: once the cases on the fences are known, the problem is linear."""
    on_fence = (weights != 0) & (np.abs(weights) < cost)
    if not on_fence.any():
        return _checked(features, z, weights @ features, weights, cost)
    scale = np.r_[1, column_spread(features)]
    penalty = np.r_[0, scale[1:] ** -2]
    rows = np.column_stack([np.ones(on_fence.sum()), features[on_fence]]) / scale
    left, lengths, right = np.linalg.svd(rows, full_matrices=len(rows) < len(scale))
    rank = np.count_nonzero(lengths > lengths[0] * 1e-12)
    inverse, unpinned = right[:rank].T / lengths[:rank] @ left[:, :rank].T, right[rank:]

    def pull(by: Vector) -> Vector:
        return np.r_[by.sum(), by @ features] / scale

    coefficients = inverse @ z[on_fence]
    gradient = penalty * coefficients - pull(np.where(on_fence, 0, weights))
    try:
        step = np.linalg.solve(unpinned * penalty @ unpinned.T, unpinned @ gradient)
    except np.linalg.LinAlgError:
        return None
    coefficients -= step @ unpinned
    weights = weights.copy()
    weights[on_fence] += (penalty * coefficients - pull(weights)) @ inverse
    return _checked(features, z, (coefficients / scale)[1:], weights, cost)


def _through_fences_by_gram(gram: Matrix, z: Vector, weights: Vector, cost: float) -> Vector:
    """The same for wide data, where nothing may be p x p."""
    on_fence = np.flatnonzero((weights != 0) & (np.abs(weights) < cost))
    system = np.pad(gram[np.ix_(on_fence, on_fence)], (0, 1), constant_values=1)
    system[-1, -1] = 0
    misses = np.append((z - gram @ weights)[on_fence], -weights.sum())
    sharpened = weights.copy()
    with suppress(np.linalg.LinAlgError):
        sharpened[on_fence] += np.linalg.solve(system, misses)[:-1]
    return sharpened


def _checked(
    features: Matrix, z: Vector, slopes: Vector, weights: Vector, cost: float
) -> Solution | None:
    """The solution, if these slopes and weights meet every optimality condition."""
    if not np.isfinite(weights).all():
        return None
    weights = z * np.clip(z * weights, 0, cost)
    allowance = TOLERANCE / 100 * np.abs(weights).sum()
    balanced = abs(weights.sum()) <= allowance
    expands = (np.abs(slopes - weights @ features) <= allowance * column_spread(features)).all()
    intercept = optimal_intercept(features @ slopes, z, weights, cost)
    if balanced and expands and intercept is not None:
        return Solution(intercept, slopes, weights)
    return None
