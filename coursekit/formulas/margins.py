"""The geometry of a separating hyperplane, and the losses of a two-group classifier."""

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coursekit.formulas.inputs import (
    Cases,
    Positions,
    Vector,
    as_array,
    as_grouped,
    as_vector,
    check_paired,
    listed,
)
from coursekit.formulas.least_squares import principal_axes
from coursekit.formulas.logistic import esp as linear_esp
from coursekit.formulas.scatter import centre
from coursekit.formulas.svm_solver import ON_FENCE, column_spread

__all__ = [
    "fence_gap",
    "hinge_loss",
    "is_separable",
    "logistic_loss",
    "margin_half_width",
    "sign_rule",
    "signed_distance",
    "slack",
]


def sign_rule(esp: ArrayLike) -> Any:
    """Group 1 if ESP >= 0, and group -1 otherwise.

    >>> sign_rule([-0.1, 0, 2])
    array([-1,  1,  1])
    """
    group = np.where(as_array(esp, "esp") >= 0, 1, -1)
    return group if group.ndim else int(group)


def signed_distance(intercept: float, slopes: Cases, x: Cases) -> Any:
    """The distance of x from the hyperplane ESP = 0, positive on group 1's side.

    >>> signed_distance(-5, [3, 4], [1, 3])
    2.0
    """
    if (length := _length(slopes)) == 0:
        raise ValueError("Every slope is 0, so there is no hyperplane. In a fit, lower lam.")
    return linear_esp(intercept, slopes, x) / length


def margin_half_width(slopes: Cases) -> float:
    """The distance from the hyperplane to a fence ESP = 1 or -1, which is 1 / ||slopes||.

    >>> margin_half_width([3, 4])
    0.2
    """
    return 1 / length if (length := _length(slopes)) else inf


def fence_gap(slopes: Cases) -> float:
    """The distance between the two fences, 2 / ||slopes||.

    >>> fence_gap([3, 4])
    0.4
    """
    return 2 * margin_half_width(slopes)


def hinge_loss(z: ArrayLike, esp: ArrayLike) -> Any:
    """Each case's hinge loss [1 - z ESP]_+, for z = -1 or 1.

    >>> hinge_loss([1, 1, -1], [2, 0.25, 0.5])
    array([0.  , 0.75, 1.5 ])
    """
    loss = np.maximum(0, 1 - _agreement(z, esp))
    return loss if loss.ndim else float(loss)


def slack(z: ArrayLike, esp: ArrayLike) -> Any:
    """The least slack with z ESP >= 1 - slack: the hinge loss. Above 1 means misclassified.

    >>> slack(-1, 0.5)
    1.5
    """
    return hinge_loss(z, esp)


def logistic_loss(z: ArrayLike, esp: ArrayLike) -> Any:
    """Each case's logistic loss log(1 + exp(-z ESP)), for z = -1 or 1.

    >>> logistic_loss([1, -1], [0, 1000]).round(4).tolist()
    [0.6931, 1000.0]
    """
    loss = np.logaddexp(0, -_agreement(z, esp))
    return loss if loss.ndim else float(loss)


def is_separable(X: Cases, z: ArrayLike) -> bool:
    """Whether some hyperplane has each of the two groups strictly on its own side.

    Having n <= p + 1 and no ties is not enough, as three points on a line show:

    >>> is_separable([[0, 0], [1, 1], [2, 2]], [1, -1, 1])
    False
    """
    from scipy.optimize import linprog

    data = as_grouped(X, z, "z", two=True)
    _, centred = centre(data.X)
    basis, lengths, _ = principal_axes(centred / column_spread(centred))
    basis = basis[:, lengths > 1e-10 * lengths.max(initial=0)]  # separability ignores the axes
    n, rank = basis.shape
    if rank == n - 1:  # affinely independent points separate under any labels
        return True
    # Maximise t subject to Z ESP >= t, with the coefficients kept in a box.
    rows = (2 * data.codes - 1)[:, None] * np.column_stack([np.ones(n), basis * np.sqrt(n)])
    result = linprog(
        np.r_[np.zeros(rank + 1), -1],
        A_ub=np.column_stack([-rows, np.ones(n)]),
        b_ub=np.zeros(n),
        bounds=(-1e3, 1e3),
    )
    if not result.success:
        raise ValueError("The test for separability failed. Look for extreme outliers in X.")
    return bool((rows @ result.x[:-1]).min() > 1e-6)


def slack_and_support(z: Vector, esp: Vector, weights: Vector) -> tuple[Vector, Positions]:
    """A fit's slacks, and its cases on or past their fence (whether or not they need a weight)."""
    past_fence = 1 - z * esp
    support = np.flatnonzero((weights != 0) | (past_fence > -ON_FENCE))
    return np.where(past_fence > ON_FENCE, past_fence, 0), support


def _length(slopes: Cases) -> float:
    values: Any = list(slopes.values()) if isinstance(slopes, Mapping) else slopes
    return float(np.linalg.norm(as_vector(values, "slopes")))


def _agreement(z: ArrayLike, esp: ArrayLike) -> Vector:
    """z ESP, where one z or one ESP may stand for all the cases."""
    signs, scores = as_array(z, "z"), as_array(esp, "esp")
    if (wrong := np.abs(signs) != 1).any():
        raise ValueError(
            f"z must be -1 or 1, but it holds {listed(np.unique(signs[wrong]))}. "
            "For labels y of 0 and 1, use z = 2 * y - 1. The order of the arguments is z, esp."
        )
    if signs.ndim == 0 or scores.ndim == 0:
        return signs * scores
    check_paired(z=z, esp=esp)
    if signs.ndim == scores.ndim == 1:
        return signs * scores
    return as_vector(signs, "z") * as_vector(scores, "esp")
