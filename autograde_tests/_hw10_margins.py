"""Homework 10: separating hyperplanes and the hard margin."""

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Example,
    Givens,
    Indices,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

from ._plane import case_table, grid_points, margin_figure

RANGE_RULE = "Keep each coordinate between -100 and 100."
IN_RANGE = {RANGE_RULE: lambda x: np.abs(x).max() <= 100}


def widest_gap(X: Matrix, z: Vector) -> float:
    """The hard margin's fence gap in the plane; 0 or less if no line separates the groups.

    The best normal lies along or across a pair of cases. Trying them all, unlike a solver, cannot
    fail on a student's case that all but touches the other group.
    """
    along = (X[:, None] - X).reshape(-1, 2)
    normals = np.vstack([along, along[:, ::-1] * [1, -1]])
    lengths = np.linalg.norm(normals, axis=1)
    heights = X @ normals[lengths > 0].T / lengths[lengths > 0]
    return float(np.max(heights[z == 1].min(0) - heights[z == -1].max(0)))


def separated_groups(rng: Rng) -> Givens | None:
    X = grid_points(rng, 30)
    angle = rng.uniform(0, 2 * np.pi)
    height = (X - rng.uniform(3, 5, 2)) @ [np.cos(angle), np.sin(angle)]
    chosen = np.flatnonzero(np.abs(height) > 0.9)[:8]
    X, z = X[chosen], f.sign_rule(height[chosen])
    return {"X": X, "z": z} if abs(z.sum()) <= 2 else None


@question("hw10-hard-margin", draw=separated_groups, title="The widest street", topic="svm")
def hard_margin(X: Matrix, z: Vector) -> Problem:
    fit = f.fit_hard_margin(X, z)
    support, gap, length = fit.support, fit.fence_gap, np.linalg.norm(fit.slopes)
    coefficients, weights = np.r_[fit.intercept, fit.slopes], np.zeros(len(X))
    weights[support] = fit.weights
    apart = np.where(z[:, None] > z, np.linalg.norm(X[:, None] - X, axis=2), np.inf)
    closest_pair = np.array(np.unravel_index(apart.argmin(), apart.shape))
    central = np.argsort(np.linalg.norm(X - X.mean(0), axis=1), kind="stable")[:3]

    design = np.column_stack([np.ones(len(X)), X])

    def fence_holders(support_set: frozenset[int]) -> Vector | None:
        """The positions of the named cases, if they fix a pair of fences."""
        cases = np.flatnonzero(np.isin(np.arange(1, len(X) + 1), list(support_set)))
        fixed = len(cases) == np.linalg.matrix_rank(design[cases]) == 3 and np.ptp(z[cases])
        return cases if fixed else None

    def coefficients_for(support_set: frozenset[int]) -> Vector | None:
        cases = fence_holders(support_set)
        return None if cases is None else np.linalg.solve(design[cases], z[cases])

    def gap_for(margin_coefficients: Vector) -> float | None:
        slopes = margin_coefficients[1:]
        # With one slope, or slopes of length 1, there is no length to work out.
        trivial = np.abs(slopes).min() < 0.05 or abs(np.linalg.norm(slopes) - 1) < 0.01
        return None if trivial else f.fence_gap(slopes)

    def weights_for(support_set: frozenset[int], margin_coefficients: Vector) -> Vector:
        own = fence_holders(support_set)
        cases = support if own is None else own
        solved = np.linalg.lstsq(design[cases].T, [0, *margin_coefficients[1:]])[0]
        return np.eye(len(X))[:, cases] @ solved

    def gap_with(x: Vector) -> float:
        return widest_gap(np.vstack([X, x]), np.append(z, 1))

    on_far_fence = X[support][z[support] == -1][0]
    return Problem(
        "Find the optimal separating hyperplane for these cases. Scale its ESP to be 1 on the "
        "fence of group 1 and $-1$ on the other fence.",
        case_table(X, z),
        margin_figure(None, X, z),
        Indices(
            "support_set",
            ask="Which cases are support vectors?",
            answer=support + 1,
            start=1,
            steps=["They are the cases on the fences.", margin_figure(fit, X, z, rings=True)],
            mistakes={
                "That is only the closest pair. A third case also holds a fence.": closest_pair + 1,
                "Those are nearest the centre of the data, not the boundary.": central + 1,
            },
        ),
        Array(
            "margin_coefficients",
            ask=r"Find $\hat\beta_0$, $\hat\beta_1$ and $\hat\beta_2$.",
            answer=coefficients,
            decimals=2,
            follow=coefficients_for,
            steps=[
                r"Solve $\beta_0 + \beta^Tx_i = Z_i$ for the three support vectors, and check "
                r"that every other case has $Z_i\,ESP_i > 1$."
            ],
            mistakes={
                "You scaled the slopes to length 1. Put the fences at 1 and $-1$.": (
                    coefficients / length
                ),
                "Your signs are reversed. Group 1 has the positive ESP.": -coefficients,
            },
        ),
        Number(
            "fence_gap",
            ask="How far is it from one fence to the other?",
            answer=gap,
            decimals=2,
            follow=gap_for,
            steps=[rf"$2 / \|\hat\beta\| = 2 / {num(length)}$"],
            mistakes={
                "That is from the boundary to one fence. Double it.": fit.half_width,
                "You divided by the squared length of the slopes.": gap / length,
            },
        ),
        Array(
            "case_weights",
            ask=r"Find the eight weights $\hat\alpha_i$ with $\hat\beta = \sum_i\hat\alpha_ix_i$. "
            "They sum to 0, and are 0 outside the support set.",
            answer=weights,
            slack=0.001,
            follow=weights_for,
            steps=[
                r"Three weights are unknown. $\sum_i\hat\alpha_i = 0$ and "
                rf"$\sum_i\hat\alpha_ix_i = {tex(fit.slopes)}^T$ give three equations."
            ],
            mistakes={"Each weight carries the sign of its case's group.": np.abs(weights)},
        ),
        Example(
            "intruder",
            ask="Give $(x_1, x_2)$ for one more case of group 1 that leaves the groups separable, "
            "but cuts the distance between the fences to under a quarter of what it is now. "
            + RANGE_RULE,
            answer=(on_far_fence + 0.3 * fit.slopes / length**2).round(4),
            weight=2,
            requires={
                **IN_RANGE,
                "With your case, no line separates the groups.": lambda x: gap_with(x) > 1e-9,
                "With your case, the fences are still too far apart.": (
                    lambda x: gap_with(x) < gap / 4
                ),
            },
            steps=[
                f"Start from the support vector ${tex(on_far_fence)}$ of group $-1$ and take a "
                "short step towards the boundary. The fences must pass between the two cases. "
                "That one case can do this is a reason to prefer a soft margin."
            ],
        ),
        fair=len(support) == 3
        and np.abs(fit.weights).min() > 0.02
        and np.abs(fit.slopes).min() > 0.1
        and gap_for(coefficients) is not None
        and np.sort(z * fit.esp(X))[3] > 1.3
        and set(closest_pair) < set(support),
    )


def three_cases_in_space(rng: Rng) -> Givens | None:
    X, z = rng.integers(-5, 6, (3, 3)), rng.permutation([1, 1, -1])
    ones_separate = np.all(z * (1 + X.sum(axis=1)) > 0)
    return None if ones_separate or np.linalg.matrix_rank(X) < 3 else {"X": X, "z": z}


@question(
    "hw10-separability", draw=three_cases_in_space, title="When wide data separate", topic="svm"
)
def separability(X: Matrix, z: Vector) -> Problem:
    return Problem(
        "Three cases have $p = 3$ predictors.",
        case_table(X, z),
        Example(
            "separator",
            ask=r"Give $(\beta_0, \beta_1, \beta_2, \beta_3)$ for a hyperplane that has each case "
            "strictly on its own side, with a positive SP for group 1.",
            answer=np.r_[0, np.linalg.solve(X, z)].round(4),
            requires={
                "Z times SP must be positive for every case.": (
                    lambda b: np.all(z * (b[0] + X @ b[1:]) > 1e-12 * np.abs(b).max())
                )
            },
            steps=[
                r"There are more coefficients than cases, so set $\beta_0 = 0$ and solve "
                r"$\beta^Tx_i = Z_i$ exactly."
            ],
        ),
        Example(
            "spoiler",
            ask=r"With a fourth case there are still only $n = p + 1$. Give $(x_1, x_2, x_3)$ for "
            "a case of group $-1$, at least 0.1 away from each of the others, after which no "
            f"hyperplane separates the groups. Do not round it. {RANGE_RULE}",
            answer=X[z == 1].mean(0),
            weight=2,
            requires={
                **IN_RANGE,
                "Your case must be at least 0.1 away from each of the others.": (
                    lambda x: np.linalg.norm(X - x, axis=1).min() > 0.0999
                ),
                "A hyperplane still separates the groups.": (
                    lambda x: not f.is_separable(np.vstack([X, x.round(12)]), np.append(z, -1))
                ),
            },
            steps=[
                "An SP that is positive at both cases of group 1 is positive all along the "
                "segment between them. So put the new case there, say at the midpoint."
            ],
        ),
    )
