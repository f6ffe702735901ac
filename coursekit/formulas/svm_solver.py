"""Solve the linear SVM problem, and measure how far a solution can be from the optimum.

The problem is min ||slopes||^2 / 2 + cost * (sum of hinge losses), and an infinite cost is the
hard margin. Solutions are judged by the duality gap, which bounds the error in the objective
even where the weights or the intercept are not unique.
"""

from typing import NamedTuple

import numpy as np

from coursekit.formulas.active_set import Attempt, between_bounds, exact_weights
from coursekit.formulas.gram import StoredGram
from coursekit.formulas.inputs import Mask, Matrix, Positions, Vector
from coursekit.formulas.interior_point import interior_point
from coursekit.formulas.least_squares import column_lengths
from coursekit.formulas.libsvm import BRIEF, libsvm_weights
from coursekit.formulas.scatter import centre
from coursekit.formulas.threads import quiet_scipy

TOLERANCE = 1e-6  # the largest duality gap, as a share of the objective
ON_FENCE = 1e-9  # an ESP this close to a fence is on it
NEAR_FENCE = 1.2  # a case with Z ESP below this may yet become a support vector
_EXACT = 1e-13
_FIRST_ROUND = 400  # cases from each group


class Solution(NamedTuple):
    """`weights` has one entry a case, sign included: slopes = features' weights."""

    intercept: float
    slopes: Vector
    weights: Vector
    gap: float = 0.0


def solve(features: Matrix, z: Vector, cost: float) -> Solution:
    """The best solution found for centred features. The caller must look at its `gap`."""
    with np.errstate(all="ignore"):  # a hopeless problem ends with an infinite gap
        if _worth_trying_libsvm(*features.shape):
            weights = _by_libsvm(features @ features.T, z, cost)
            if (found := _judged(features, z, weights @ features, weights, cost)).gap < _EXACT:
                return found
        chosen, weights = _nearest_the_other_group(features, z), np.zeros(len(z))
        while True:
            _, slopes, weights[chosen], gap = _solve_all(
                centre(features[chosen])[1], z[chosen], cost
            )
            if gap == np.inf or not take_in_more(chosen, features @ slopes, z):
                return _judged(features, z, slopes, weights, cost)


def weights_for_gram(gram: Matrix, z: Vector, cost: float) -> Vector:
    """The weights for features with these inner products. The caller must check their gap."""
    from scipy.linalg.lapack import dpstrf

    with quiet_scipy(len(gram)):
        factor, order, rank, _ = dpstrf(gram, lower=True, tol=1e-15 * gram.diagonal().max())
    _, features = centre(np.tril(factor[:, : max(rank, 1)])[order.argsort()])
    with np.errstate(all="ignore"):
        return _solve_tall(features, z, cost).weights


def take_in_more(chosen: Mask, scores: Vector, z: Vector, slack: float = 0) -> bool:
    """If a fit to the chosen cases leaves another over `slack` past its fence, choose all near it.

    Cases behind their fence play no part, so a large problem is solved without most of them.
    """
    agreed = agreement(scores, z, chosen)
    if missing := bool((agreed[~chosen] < 1 - slack).any()):
        chosen |= agreed < NEAR_FENCE
    return missing


def agreement(scores: Vector, z: Vector, fitted: Mask | Positions | slice = slice(None)) -> Vector:
    """Z ESP for every case, with the intercept that is best for the `fitted` ones."""
    return z * (scores + best_intercept(scores[fitted], z[fitted]))


def best_intercept(scores: Vector, z: Vector) -> float:
    """The intercept with the least hinge loss. Where several tie, the middle one."""
    k = np.count_nonzero(z > 0)
    return float(np.partition(z - scores, [k - 1, k])[k - 1 : k + 1].mean())


def duality_gap(scores: Vector, z: Vector, weights: Vector, cost: float) -> tuple[float, float]:
    """The gap for scores that are the weights' own expansion, and cost times the hinge losses."""
    alpha, behind = z * weights, agreement(scores, z) - 1
    if not (np.isfinite(behind).all() and abs(weights.sum()) < 1e-7 * alpha.sum()):
        return np.inf, 0.0
    clear, past = behind > ON_FENCE, behind < -ON_FENCE
    gap = alpha[clear] @ behind[clear] + (alpha[past] - cost) @ behind[past]
    return float(gap), float(-cost * behind[past].sum()) if past.any() and cost < np.inf else 0.0


def not_converged() -> ValueError:
    return ValueError(
        "The SVM could not be solved accurately: the predictors' scales are too extreme for this "
        "penalty and kernel. Standardise the columns of X, or use a larger lam."
    )


def column_spread(features: Matrix) -> Vector:
    """What to divide each centred column by, to bring it to unit size."""
    spread = column_lengths(features) / np.sqrt(len(features))
    return np.where(spread > 0, spread, 1.0)


def _worth_trying_libsvm(n: int, p: int) -> bool:
    """Many variables make an interior-point step dear. libsvm needs the n x n Gram matrix."""
    return p >= 100 and 200 <= n <= min(20 * p, 5000)


def _by_libsvm(gram: Matrix, z: Vector, cost: float) -> Vector:
    rough = libsvm_weights(gram, z, cost, gram.diagonal().mean(), BRIEF, kernel="precomputed")
    exact = exact_weights(Attempt(StoredGram(gram), rough, gram @ rough), z, cost)
    return rough if exact is None else exact[0]


def _nearest_the_other_group(features: Matrix, z: Vector) -> Mask:
    depth = z * (features @ (z @ features / column_spread(features) ** 2))
    chosen = np.zeros(len(z), dtype=bool)
    for group in (np.flatnonzero(z < 0), np.flatnonzero(z > 0)):
        chosen[group[depth[group].argsort()[:_FIRST_ROUND]]] = True
    return chosen


def _solve_all(features: Matrix, z: Vector, cost: float) -> Solution:
    """Solve in rotated coordinates, which the penalty cannot tell from the given ones."""
    n, p = features.shape
    if p > n:  # the Gram matrix is the quick way to n coordinates, but it loses small columns
        weights = weights_for_gram(features @ features.T, z, cost)
        if (found := _judged(features, z, weights @ features, weights, cost)).gap < _EXACT:
            return found
    axes = np.linalg.svd(features, full_matrices=False)[2]
    found = _solve_tall(features @ axes.T, z, cost)
    return found._replace(slopes=found.slopes @ axes)


def _solve_tall(features: Matrix, z: Vector, cost: float) -> Solution:
    with quiet_scipy():
        slopes, alpha, behind = interior_point(features, z, cost)
    # Interior points only approach their bounds. Of a weight's distance from a bound and the
    # case's distance from its fence, one is truly zero: the smaller.
    behind /= np.clip(np.ptp(features @ slopes), 1e-6, 1)
    for caution in (1, 1e-4, 1e-8, 1e-12):
        kept = np.where(alpha < caution * behind * alpha.max(), 0, alpha)
        snapped = np.where(1 - alpha / cost < -caution * behind, cost, kept)
        sharp = _judged(features, z, *_through_fences(features, z, z * snapped, cost), cost)
        if sharp.gap < _EXACT:
            return sharp
    # The cases on the fences cannot be told apart, so keep the interior point.
    negligible = (behind > 1e-6) & (alpha < 1e-12 * alpha.max())
    return _judged(features, z, slopes, z * np.where(negligible, 0, alpha), cost)


def _through_fences(
    features: Matrix, z: Vector, weights: Vector, cost: float
) -> tuple[Vector, Vector]:
    """Exact slopes and weights: once the cases on the fences are known, the problem is linear."""
    on_fence = between_bounds(weights, cost)
    if not on_fence.any() or not np.isfinite(weights).all():
        return weights @ features, weights
    scale = np.r_[1, np.maximum(column_spread(features), np.abs(weights).sum() ** -0.5)]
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
        return weights @ features, weights
    coefficients -= step @ unpinned
    weights = weights.copy()
    weights[on_fence] += (penalty * coefficients - pull(weights)) @ inverse
    return (coefficients / scale)[1:], weights


def _judged(features: Matrix, z: Vector, slopes: Vector, weights: Vector, cost: float) -> Solution:
    """These slopes and weights, with their best intercept and their relative duality gap."""
    weights = z * np.clip(z * weights, 0, cost)
    expansion, scores = weights @ features, features @ slopes
    rounding = 1e-12 * np.abs(weights).sum() * column_spread(features)
    if np.ptp(scores) < ON_FENCE and (np.abs(expansion) < rounding).all():
        slopes, scores = np.zeros_like(slopes), np.zeros_like(scores)
    astray = np.maximum(np.abs(slopes - expansion) - rounding, 0)
    gap, loss = duality_gap(scores, z, weights, cost)
    share = (gap + astray @ astray / 2) / (loss + slopes @ slopes / 2)
    return Solution(best_intercept(scores, z), slopes, weights, share if share >= 0 else np.inf)
