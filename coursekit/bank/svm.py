"""Hyperplanes and the hard margin."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit import plots
from coursekit.bank.logistic import written_sum
from coursekit.bank.summaries import nonzero
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Example,
    Figure,
    Givens,
    Indices,
    Label,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

TOPIC = "svm"
HALF_THE_GAP = "That is from the boundary to one fence. Fence to fence is twice as far."
SQUARED_LENGTH = "Divide by the length of the slope vector, not by its square."
GRID = np.array([(across, up) for across in range(8) for up in range(7)])


def esp_tex(intercept: float, slopes: Vector) -> str:
    return written_sum(intercept, slopes, [f"x_{j + 1}" for j in range(len(slopes))])


def cases_table(X: Matrix, z: Vector) -> pd.DataFrame:
    numbers = pd.RangeIndex(1, len(z) + 1)
    return pd.DataFrame([*X.T, z], pd.Index(["$x_1$", "$x_2$", "$Z$"], name="Case"), numbers)


def cases_figure(X: Matrix, z: Vector, line: tuple[float, Vector] | None = None) -> Figure:
    """The numbered cases, with a boundary and its fences if `line` is given."""
    groups = "; ".join(
        f"Z = {group}: "
        + ", ".join(f"case {i + 1} at ({X[i, 0]}, {X[i, 1]})" for i in np.flatnonzero(z == group))
        for group in (1, -1)
    )
    lines = "" if line is None else " The boundary is a solid line, between two dashed fences."
    names = np.arange(len(z)) + 1
    return Figure(
        lambda ax: plots.plot_margin(line, X, z, support=False, names=names, ax=ax),
        alt=f"Cases in the plane. {groups}.{lines}",
    )


def a_hyperplane_and_a_case(rng: Rng) -> Givens:
    slopes = rng.permutation([(3, 4), (1, 2), (1, 3), (2, 4)][rng.integers(4)])
    return {
        "intercept": nonzero(rng, 9, 1)[0],
        "slopes": slopes * rng.choice([-1, 1], 2),
        "x": nonzero(rng, 5, 2),
    }


@question(
    "svm-distance", draw=a_hyperplane_and_a_case, title="Distance from a hyperplane", topic=TOPIC
)
def svm_distance(intercept: float, slopes: Vector, x: Vector) -> Problem:
    esp, distance = f.esp(intercept, slopes, x), f.signed_distance(intercept, slopes, x)
    squared = slopes @ slopes
    unit = slopes / np.sqrt(squared)
    return Problem(
        f"A classifier for $Z = -1$ or $1$ has $ESP = {esp_tex(intercept, slopes)}$. "
        f"A new case has "
        f"$x = {tex(x)}$.",
        Label(
            "group",
            ask="Classify it.",
            options=[-1, 1],
            answer=f.sign_rule(esp),
            steps=[f"$ESP = {written_sum(intercept, slopes, x)} = {num(esp)}$. Take its sign."],
        ),
        Number(
            "distance",
            ask="Find its signed distance from the boundary, positive on group 1's side.",
            answer=distance,
            decimals=2,
            steps=[rf"$ESP / \|\hat\beta\| = {num(esp)} / \sqrt{{{squared}}}$"],
            mistakes={
                "That is the ESP. Divide it by the length of the slope vector.": esp,
                SQUARED_LENGTH: esp / squared,
                "The intercept is no part of the length.": esp / np.sqrt(squared + intercept**2),
            },
        ),
        Array(
            "nearest",
            ask="Find the point of the boundary that is nearest to it.",
            answer=x - distance * unit,
            decimals=2,
            follow=lambda distance: x - distance * unit,
            steps=[
                r"The slope vector is perpendicular to the boundary. Go back along it: "
                rf"$x - ESP \, \hat\beta / \|\hat\beta\|^2 = {tex(x)} - ({num(esp)} / {squared})"
                f"{tex(slopes)}$."
            ],
            mistakes={
                "You moved away from the boundary.": x + distance * unit,
                "Move that distance along a vector of length 1.": x - distance * slopes,
            },
        ),
        hint="The ESP gives the side. It is a distance only when the slope vector has length 1.",
    )


def separable_cases(rng: Rng) -> Givens | None:
    """Two cases on one fence, one opposite them on the other, and four further back."""
    normal = rng.permutation([1, rng.choice([-2, -1, 1, 2])])
    level, along = GRID @ normal, GRID @ [-normal[1], normal[0]]
    low = rng.choice(level)
    high = low + rng.choice([2, 4, 5] if normal @ normal == 2 else [4, 5, 8])
    pair = rng.permutation(np.flatnonzero(level == low))[:2]
    facing = (level == high) & (along > along[pair].min()) & (along < along[pair].max())
    behind, beyond = level < low - 1, level > high + 1
    if not facing.any() or min(behind.sum(), beyond.sum()) < 2:
        return None
    others = [
        rng.choice(np.flatnonzero(where), size, replace=False)
        for where, size in [(facing, 1), (behind, 2), (beyond, 2)]
    ]
    chosen = rng.permutation(np.concatenate([pair, *others]))
    return {"X": GRID[chosen], "z": np.where(level[chosen] > low, 1, -1) * rng.choice([-1, 1])}


@question("hard-margin", draw=separable_cases, title="Find the hard margin", topic=TOPIC)
def hard_margin(X: Matrix, z: Vector) -> Problem:
    fit = f.fit_hard_margin(X, z)
    coefficients = np.append(fit.intercept, fit.slopes).round(6)
    support = fit.support + 1
    distances = np.linalg.norm(X[z == 1][:, None] - X[z == -1], axis=2)
    closest = np.unravel_index(distances.argmin(), distances.shape)
    pair = [np.flatnonzero(z == group)[i] + 1 for group, i in zip((1, -1), closest, strict=True)]
    betas = [r"\beta_0", r"\beta_1", r"\beta_2"]
    equations = [
        f"${written_sum(0, [1, *X[i]], betas)} = {z[i]}$ (case {i + 1})" for i in fit.support
    ]
    return Problem(
        "Find the optimal separating hyperplane for these cases.",
        cases_table(X, z),
        cases_figure(X, z),
        Indices(
            "support",
            ask="Which cases are the support vectors?",
            answer=support,
            start=1,
            steps=[
                "Lay the widest empty strip that you can between the groups. The support vectors "
                "are the cases that touch its edges.",
                cases_figure(X, z, (coefficients[0], coefficients[1:])),
            ],
            mistakes={
                "The closest pair is not enough: another case touches a fence.": pair,
                "Cases behind their fence are not support vectors.": np.arange(len(z)) + 1,
            },
        ),
        Array(
            "coefficients",
            ask=r"Find $(\hat\beta_0, \hat\beta_1, \hat\beta_2)$, scaled so that "
            r"each group's fence "
            "is $ESP = Z$.",
            answer=coefficients,
            decimals=2,
            steps=[f"Each support vector lies on its fence. Solve {', '.join(equations)}."],
            mistakes={
                "The ESP must be positive for group 1.": -coefficients,
                "The ESP changes by 2 from fence to fence, not by 1.": coefficients / 2,
            },
        ),
        Number(
            "gap",
            ask="Find the distance between the two fences.",
            answer=fit.fence_gap,
            decimals=2,
            follow=lambda coefficients: f.fence_gap(coefficients[1:]),
            steps=[
                rf"$2 / \|\hat\beta\| = 2 / \sqrt{{{num(coefficients[1:] @ coefficients[1:])}}}$"
            ],
            mistakes={
                HALF_THE_GAP: fit.half_width,
                SQUARED_LENGTH: 2 * fit.half_width**2,
            },
        ),
        hint="One fence passes through two cases of a group. The other is parallel to it.",
    )


def one_more_case(rng: Rng) -> Givens | None:
    """The new case faces the other group's two support vectors, so the fences do not turn."""
    if (givens := separable_cases(rng)) is None:
        return None
    X, z = givens["X"], givens["z"]
    fit = f.fit_hard_margin(X, z)
    group = -z[fit.support].sum()
    start, end = X[fit.support[z[fit.support] != group]]
    share = (GRID - start) @ (end - start) / ((end - start) ** 2).sum()
    agreement = group * fit.esp(GRID)
    side = abs(agreement) < 0.99 if rng.random() < 0.6 else agreement > 1.01
    unused = (GRID[:, None] != X).any(axis=2).all(axis=1)
    places = GRID[side & unused & (share > 0) & (share < 1)]
    return givens | {"new": rng.choice(places), "group": group} if len(places) else None


@question("hard-margin-shift", draw=one_more_case, title="One more case", topic=TOPIC)
def hard_margin_shift(X: Matrix, z: Vector, new: Vector, group: int) -> Problem:
    old = f.fit_hard_margin(X, z)
    refit = f.fit_hard_margin(np.vstack([X, new]), np.append(z, group))
    intercept, slopes = round(old.intercept, 6), old.slopes.round(6)
    agreement = group * f.esp(intercept, slopes, new)
    moves = agreement < 1
    opposite = (
        f"It faces the segment between the other group's two support vectors, so "
        f"their fence stays, "
        "and its own fence moves in to meet it. In units of the old ESP the gap shrinks from 2 to "
        f"{num(1 + agreement)}."
    )
    return Problem(
        f"The hard margin classifier for these cases is $ESP = {esp_tex(intercept, slopes)}$, with "
        f"fences at $-1$ and $1$. A new case with $Z = {group}$ arrives at ${tex(new)}$, and the "
        "hard margin is fitted again.",
        cases_table(X, z),
        cases_figure(X, z, (intercept, slopes)),
        Label(
            "moves",
            ask="Does the boundary move?",
            options=["yes", "no"],
            answer="yes" if moves else "no",
            steps=[
                rf"The new case has $Z \cdot ESP = {num(agreement)}$. The old fit stands exactly "
                "when that is at least 1."
            ],
        ),
        Number(
            "gap",
            ask="Find the distance between the fences after the refit.",
            answer=refit.fence_gap,
            decimals=2,
            steps=[
                opposite if moves else "It is behind its own fence, so nothing changes.",
                rf"Divide by the old $\|\hat\beta\|$: ${num(1 + min(agreement, 1))} / "
                rf"\sqrt{{{num(slopes @ slopes)}}}$.",
            ],
            mistakes={
                HALF_THE_GAP: refit.half_width,
                "The new case is past its fence, so the margin must narrow.": old.fence_gap
                if moves
                else None,
                "A case behind its fence cannot widen the margin.": None
                if moves
                else (1 + agreement) * old.half_width,
            },
        ),
        hint="Plot the new case. Is it behind its own group's fence?",
    )


@question("separate-them", draw=separable_cases, title="Build a separating line", topic=TOPIC)
def separate_them(X: Matrix, z: Vector) -> Problem:
    fit = f.fit_hard_margin(X, z)
    coefficients = np.append(fit.intercept, fit.slopes).round(6)

    def agreement(line: Vector) -> Vector:
        return z * f.esp(line[0], line[1:], X)

    return Problem(
        "Many lines separate these two groups.",
        cases_table(X, z),
        cases_figure(X, z),
        Example(
            "line",
            ask=r"Give $(\beta_0, \beta_1, \beta_2)$ with $Z_i SP_i \ge 1$ for every case. It need "
            "not have the widest margin.",
            answer=coefficients,
            requires={
                "The sides are swapped. Change all three signs.": lambda line: (
                    agreement(line).max() >= 0
                ),
                "Some case is on the line, or on its wrong side.": lambda line: (
                    agreement(line).min() > 1e-9
                ),
                "The line separates the groups, but some Z times SP is below 1. Scale all three "
                "coefficients up.": lambda line: agreement(line).min() >= 1 - 1e-6,
            },
            steps=[
                "Draw a line between the groups, and write it as $SP = 0$ with group 1 positive. "
                "Then divide the coefficients by the least $Z_i SP_i$.",
                f"For $SP = {esp_tex(coefficients[0], coefficients[1:])}$ the products are "
                f"${tex(agreement(coefficients).round(6))}$.",
            ],
        ),
        hint="Multiplying all three coefficients by a positive number does not move the line.",
    )


ALWAYS, NEVER, DEPENDS = OUTCOMES = (
    "Yes, whatever the labels are.",
    "No hyperplane can.",
    "It depends on the labels and the positions.",
)
INDEPENDENT = (
    "The $x_i$ are drawn independently from a distribution with a density. Ignore events of "
    "probability 0."
)
SITUATIONS = {
    "wide": (INDEPENDENT, ALWAYS, r"Such cases are affinely independent when $n \le p + 1$."),
    "tall": (INDEPENDENT, DEPENDS, "With $n > p + 1$, some labellings separate and others do not."),
    "tie": (
        "Two cases from opposite groups have exactly the same $x$.",
        NEVER,
        "The tied cases have the same SP, and it cannot be both positive and negative.",
    ),
    "between": (
        "No two cases are tied, but one case of group 1 is the average of two from group -1.",
        NEVER,
        "The SP is linear, so that case has the average of two negative values.",
    ),
}


def a_shape_of_data(rng: Rng) -> Givens:
    kind = rng.choice(list(SITUATIONS), p=[1 / 3, 1 / 3, 1 / 6, 1 / 6])
    n = rng.integers(20, 90)
    p = rng.integers(2, n // 3) if kind == "tall" else rng.choice([n - 1, n * 10, n * 50])
    return {"n": n, "p": p, "_kind": kind}


@question("wide-separable", draw=a_shape_of_data, title="Must they be separable?", topic=TOPIC)
def wide_separable(n: int, p: int, _kind: str) -> Problem:
    situation, outcome, why = SITUATIONS[_kind]
    size = min(n, p)
    return Problem(
        f"Two groups have $n = {n}$ cases in all, with $p = {p}$ predictors. {situation}",
        Choice(
            "separable",
            ask="Can a hyperplane separate the groups?",
            options=OUTCOMES,
            answer=outcome,
            steps=[why],
        ),
        Count(
            "work",
            ask="An SVM can start from $XX^T$ or from $X^T X$, where $X$ is $n$ by $p$. How many "
            "multiplications does it take to form the cheaper one, with no use of symmetry?",
            answer=size * n * p,
            steps=[f"$XX^T$ takes $n^2 p = {n * n * p}$, and $X^T X$ takes $np^2 = {n * p * p}$."],
            mistakes={
                "That is the dearer of the two.": max(n, p) * n * p,
                "That is the number of entries. Each is an inner product.": size**2,
            },
        ),
        hint="Compare $n$ with $p + 1$. Then ask whether any case is pinned down by others.",
    )
