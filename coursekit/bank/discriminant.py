"""Discriminant analysis: pooling, the functions d_j, and the group that they choose."""

from functools import cache, partial

import numpy as np
import pandas as pd

from coursekit import datasets
from coursekit import formulas as f
from coursekit.bank.logistic import written_sum
from coursekit.problems import (
    Array,
    Givens,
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

TOPIC = "discriminant"
D_J = r"d_j(w) = \bar x_j^T S^{-1} w - \frac12 \bar x_j^T S^{-1} \bar x_j"


def allocation(scores: Vector) -> Label:
    """The part that follows a part called `scores`, with the groups numbered from 1."""
    return Label(
        "group",
        ask="To which group is $w$ allocated?",
        options=list(range(1, len(scores) + 1)),
        answer=scores.argmax() + 1,
        follow=lambda scores: scores.argmax() + 1 if np.ptp(scores) else None,
        steps=[f"The largest score is {num(scores.max())}."],
        mistakes={"The largest score wins, not the smallest.": scores.argmin() + 1},
    )


def has_clear_winner(scores: Vector) -> bool:
    return bool(np.diff(np.sort(scores))[-1] > 0.1)


def means_text(means: Matrix) -> str:
    return " and ".join(rf"$\bar x_{j} = {tex(mean)}$" for j, mean in enumerate(means, 1))


def a_covariance(rng: Rng) -> Matrix:
    a, d = rng.integers(2, 10, 2)
    b = rng.choice([-1, 1]) * rng.integers(1, min(a, d))
    return np.array([[a, b], [b, d]])


def some_covariances(rng: Rng) -> Givens:
    sizes = rng.choice(np.arange(4, 22), rng.integers(2, 4), replace=False)
    return {"covariances": np.array([a_covariance(rng) for _ in sizes]), "sizes": sizes}


@question("pooled-covariance", draw=some_covariances, title="Pool the covariances", topic=TOPIC)
def pooled_covariance(covariances: Matrix, sizes: Vector) -> Problem:
    n, G = sum(sizes), len(sizes)
    pooled = f.pool_covariances(covariances, sizes)
    groups = list(zip(sizes, covariances, strict=True))
    return Problem(
        f"Here are the sizes and sample covariance matrices of {G} groups.",
        *(rf"$$n_{j} = {size}, \quad S_{j} = {tex(S)}$$" for j, (size, S) in enumerate(groups, 1)),
        Array(
            "pooled",
            ask="Find $S_{pool}$.",
            answer=pooled,
            steps=[
                "Weight each $S_j$ by $n_j - 1$, and add.",
                f"$${' + '.join(f'{size - 1}{tex(S)}' for size, S in groups)} = "
                f"{tex(pooled * (n - G))}$$",
                f"Divide by $n - G = {n - G}$.",
            ],
            mistakes={
                "A plain average ignores the groups' sizes.": np.mean(covariances, axis=0),
                "The weights are $n_j - 1$, not $n_j$.": np.average(covariances, 0, sizes),
                "Divide by $n - G$, not by $n$.": pooled * (n - G) / n,
                "Divide by $n - G$, not by $n - 1$.": pooled * (n - G) / (n - 1),
            },
        ),
        hint="It is a weighted average. Each group has $n_j - 1$ degrees of freedom.",
    )


def two_means_and_a_case(rng: Rng) -> Givens | None:
    S = a_covariance(rng)
    if 200 % round(np.linalg.det(S)):  # so that the inverse is an exact decimal
        return None
    return {"means": rng.integers(0, 7, (2, 2)), "covariance": S, "w": rng.integers(1, 7, 2)}


@question("lda-scores", draw=two_means_and_a_case, title="LDA from means and S", topic=TOPIC)
def lda_scores(means: Matrix, covariance: Matrix, w: Vector) -> Problem:
    rule, inverse = f.lda_from_moments(means, covariance), np.linalg.inv(covariance)
    scores = rule.scores(w)[0]
    return Problem(
        f"Two groups have means {means_text(means)}, and equal priors. A new case is "
        f"$w = {tex(w)}$. The pooled covariance matrix is",
        f"$$S = {tex(covariance)}.$$",
        Array(
            "scores",
            ask=f"Find $(d_1(w), d_2(w))$, where ${D_J}$.",
            answer=scores,
            decimals=2,
            steps=[
                f"$$S^{{-1}} = {tex(inverse)}$$",
                *(
                    rf"Group {j}: $\hat\beta_{j} = S^{{-1}} \bar x_{j} = {tex(beta)}$ and "
                    rf"$\hat\alpha_{j} = -\frac12 \hat\beta_{j}^T \bar x_{j} = {num(alpha)}$, so "
                    f"$d_{j} = {written_sum(alpha, beta, w)} = {num(scores[j - 1])}$."
                    for j, alpha, beta in zip((1, 2), rule.intercept, rule.slopes.T, strict=True)
                ),
            ],
            mistakes={
                "You dropped the factor of one half.": scores + rule.intercept,
                "You used $S$ in place of its inverse.": f.lda_from_moments(means, inverse).scores(
                    w
                )[0],
                "The off-diagonal entries change sign in the inverse.": f.lda_from_moments(
                    means, covariance * np.array([[1, -1], [-1, 1]])
                ).scores(w)[0],
                "You left out the second term.": scores - rule.intercept,
            },
        ),
        allocation(scores),
        hint=r"Find $\hat\beta_j = S^{-1} \bar x_j$ first. Both terms of $d_j$ use it.",
        fair=has_clear_winner(scores),
    )


def three_functions(rng: Rng) -> Givens:
    rule = f.lda_from_moments(rng.uniform(2, 9, (3, 2)), a_covariance(rng))
    return {"functions": rule.to_frame().round(2), "w": rng.uniform(2, 9, 2).round(1)}


@question("lda-functions", draw=three_functions, title="Three discriminant functions", topic=TOPIC)
def lda_functions(functions: pd.DataFrame, w: Vector) -> Problem:
    alpha, beta = functions.to_numpy()[0], functions.to_numpy()[1:].T
    scores = np.array([f.esp(a, b, w) for a, b in zip(alpha, beta, strict=True)])
    constant, slopes = alpha[0] - alpha[1], beta[0] - beta[1]
    run = slopes[0] or np.nan
    tie = -f.esp(constant, slopes, [0, w[1]]) / run
    return Problem(
        r"Each column holds the coefficients of one group's linear discriminant function, "
        rf"$d_j(w) = \hat\alpha_j + \hat\beta_j^T w$. A new case is $w = (x_1, x_2) = {tex(w)}$.",
        functions.add_prefix("group "),
        Array(
            "scores",
            ask="Find $(d_1(w), d_2(w), d_3(w))$.",
            answer=scores,
            decimals=2,
            steps=[
                f"$d_{j + 1} = {written_sum(alpha[j], beta[j], w)} = {num(scores[j])}$"
                for j in range(3)
            ],
            mistakes={
                "You left out the constants.": scores - alpha,
                "The constants already hold the factor of one half.": scores - alpha / 2,
                "You swapped $x_1$ and $x_2$.": alpha + beta @ w[::-1],
            },
        ),
        allocation(scores),
        Number(
            "tie",
            ask=f"Keep $x_2 = {num(w[1])}$. At what $x_1$ do groups 1 and 2 have the same score?",
            answer=tie,
            decimals=2,
            steps=[f"Solve $d_1 - d_2 = {written_sum(constant, slopes, ['x_1', w[1]])} = 0$."],
            mistakes={
                "A sign was lost in moving terms across the equation.": -tie,
                "You left out the $x_2$ terms.": -constant / run,
            },
        ),
        hint="Each column works like an ESP. Two groups tie where their difference is zero.",
        fair=has_clear_winner(scores) and abs(slopes[0]) > 0.2 and 0 < tie < 12,
    )


def two_small_samples(rng: Rng) -> Givens:
    sizes, start = rng.permutation([3, 5]), rng.integers(1, 12)
    return {
        "first": np.sort(start + rng.choice(9, sizes[0], replace=False)),
        "second": np.sort(start + 5 + rng.choice(9, sizes[1], replace=False)),
    }


@question("lda-cut", draw=two_small_samples, title="LDA on one variable", topic=TOPIC)
def lda_cut(first: Vector, second: Vector) -> Problem:
    n1, n2 = len(first), len(second)
    x, groups = np.append(first, second), np.repeat([1, 2], [n1, n2])
    variance = f.pooled_covariance(x, groups).item()
    low, high = np.mean(first), np.mean(second)
    cut = (low + high) / 2
    shift = np.log(n1 / n2) / (high - low or np.nan)
    return Problem(
        f"One variable has the values ${tex(first)}$ in group 1 and ${tex(second)}$ in group 2.",
        Number(
            "variance",
            ask="Find the pooled variance $s^2$.",
            answer=variance,
            steps=[
                f"The means are {num(low)} and {num(high)}. The sums of squares about them are "
                f"{num(n1 * np.var(first))} and {num(n2 * np.var(second))}.",
                f"Add these, and divide by $n - G = {x.size - 2}$.",
            ],
            mistakes={
                "Measure each case from its own group's mean.": x.var(ddof=1),
                "A plain average of the variances ignores the groups' sizes.": (
                    np.var(first, ddof=1) + np.var(second, ddof=1)
                )
                / 2,
                "Divide by $n - G$, not by $n$.": variance * (x.size - 2) / x.size,
            },
        ),
        Number(
            "cut",
            ask="With equal priors, at what $w$ does LDA change from one group to the other?",
            answer=cut,
            decimals=2,
            slack=0.01,
            steps=[
                r"$d_2 - d_1 = (\bar x_2 - \bar x_1)(w - (\bar x_1 + \bar x_2)/2) / s^2$, "
                "which is zero midway between the means."
            ],
            mistakes={
                "That is the mean of all the cases, which leans to the larger group.": x.mean(),
                "That is half the distance between the means, not their midpoint.": cut - low,
            },
        ),
        Number(
            "moved",
            ask=r"Proportional priors add $\ln(n_j / n)$ to $d_j$. Where is the change then?",
            answer=cut + variance * shift,
            decimals=2,
            slack=0.01,
            follow=lambda variance, cut: cut + variance * shift,
            steps=[
                rf"Solve ${num(high - low)}(w - {num(cut)}) / {num(variance)} + \ln({n2}/{n1}) "
                "= 0$. The larger group gains ground."
            ],
            mistakes={
                "The cut should move away from the larger group.": cut - variance * shift,
                "The shift is multiplied by the pooled variance.": cut + shift,
            },
        ),
        hint=r"With one variable, $d_j(w) = \bar x_j w / s^2 - \bar x_j^2 / (2 s^2)$.",
        fair=high - low > 2,
    )


def a_narrow_and_a_wide_group(rng: Rng) -> Givens:
    means = np.sort(rng.choice(np.arange(4, 12), 2, replace=False))
    variances = rng.permutation([rng.choice([2, 3, 4]), rng.choice([9, 16, 20, 25])])
    return {"means": means, "variances": variances, "w": rng.integers(2, 28) / 2}


@question("qda-scores", draw=a_narrow_and_a_wide_group, title="QDA on one variable", topic=TOPIC)
def qda_scores(means: Vector, variances: Vector, w: float) -> Problem:
    logs, distances = np.log(variances), (w - np.asarray(means)) ** 2 / variances
    scores = -(logs + distances) / 2
    return Problem(
        f"On one variable, two groups have means {means_text(means)}, and variances "
        f"$s_1^2 = {variances[0]}$ and $s_2^2 = {variances[1]}$. The priors are equal. QDA scores "
        r"each group by $-\frac12 \ln \det S_j - \frac12 D_j^2$, where $D_j$ is the Mahalanobis "
        "distance from that group's mean.",
        Array(
            "scores",
            ask=f"Find the two scores of $w = {num(w)}$.",
            answer=scores,
            steps=[
                rf"Group {j + 1}: $\ln {variances[j]} = {num(logs[j])}$ and $D^2 = ({num(w)} - "
                f"{means[j]})^2 / {variances[j]} = {num(distances[j])}$. "
                "Add, and multiply by $-1/2$."
                for j in range(2)
            ],
            mistakes={
                "You left out the logarithm, which charges a group for being wide.": -distances / 2,
                "Divide the squared distance by the variance, not the standard deviation.": (
                    -(logs + distances * np.sqrt(variances)) / 2
                ),
                "Use the natural logarithm, not base 10.": -(np.log10(variances) + distances) / 2,
            },
        ),
        allocation(scores),
        hint=r"With one variable, $\det S_j = s_j^2$ and $D_j^2 = (w - \bar x_j)^2 / s_j^2$.",
        fair=has_clear_winner(scores),
    )


MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def variables_to_leave_out(rng: Rng) -> Givens:
    left_out = np.sort(rng.choice([1, 2, 3, 4], 2, replace=False))
    return {"left_out": left_out, "year": rng.integers(2007, 2010)}


@cache
def penguin_aer(numbers: frozenset[int], year: int, proportional: bool = False) -> float:
    birds = datasets.penguins().query("year != @year")
    X = birds[[MEASUREMENTS[number - 1] for number in sorted(numbers)]]
    fit = partial(f.fit_lda, priors="proportional" if proportional else "equal")
    return f.apparent_error(fit, X, birds["species"])


@question(
    "lda-penguins",
    draw=variables_to_leave_out,
    title="LDA without some variables",
    topic=TOPIC,
    calculator=False,
)
def lda_penguins(left_out: Vector, year: int) -> Problem:
    kept = frozenset({1, 2, 3, 4} - set(left_out))
    names = [MEASUREMENTS[number - 1] for number in sorted(kept)]
    aer = penguin_aer(kept, year)
    return Problem(
        f"From `ck.datasets.penguins()`, drop the birds whose `year` is {year}. Write "
        + ", ".join(f"$x_{j}$ for `{name}`" for j, name in enumerate(MEASUREMENTS, 1))
        + ".",
        Number(
            "aer",
            ask="Find the apparent error rate of LDA for `species`, with equal priors, when "
            f"$x_{left_out[0]}$ and $x_{left_out[1]}$ are left out.",
            answer=aer,
            steps=[
                f'```python\nbirds = ck.datasets.penguins().query("year != {year}")\n'
                f'X = birds[{names}]\nck.apparent_error(ck.fit_lda, X, birds["species"])\n```'
            ],
            mistakes={
                "That uses proportional priors, the default in R and scikit-learn.": penguin_aer(
                    kept, year, proportional=True
                ),
                "You kept the two variables that were to be left out.": penguin_aer(
                    frozenset(left_out), year
                ),
                "That is the proportion classified correctly.": 1 - aer,
            },
        ),
        hint="Select columns by name: a negative index drops one in R, but picks one in Python.",
    )
