"""One-component classifiers: the direction eta, and when it serves."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.summaries import (
    a_friendly_covariance,
    cases_with,
    column,
    inverse_tex,
    nonzero,
)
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

TOPIC = "binary-opls"
OTHER_WAY = "Subtract group 0 from group 1, not the other way round."


def two_groups_with(sizes: Vector, means: Matrix, covariances: Matrix) -> tuple[Matrix, Vector]:
    """X and a 0/1 response, with exactly these summaries for group 0 and then group 1."""
    return np.vstack(list(map(cases_with, covariances, means, sizes))), np.repeat([0, 1], sizes)


def two_group_means(rng: Rng) -> Givens:
    n, share = rng.choice([20, 30, 40, 50]), rng.choice([2, 3, 4, 6, 7, 8])
    mean = rng.integers(10, 30, 2)
    return {
        "sizes": np.array([10 - share, share]) * n // 10,
        "means": np.array([mean, mean + nonzero(rng, 9, 2)]),
    }


@question("binary-covariance", draw=two_group_means, title="Covariance with a label", topic=TOPIC)
def binary_covariance(sizes: Vector, means: Matrix) -> Problem:
    X, y = two_groups_with(sizes, means, np.array([np.eye(2)] * 2))
    n, covariance, difference = sizes.sum(), f.binary_covariance(X, y), means[1] - means[0]
    return Problem(
        f"The {sizes[0]} cases with $Y = 0$ have mean ${tex(means[0])}$, and the {sizes[1]} cases "
        f"with $Y = 1$ have mean ${tex(means[1])}$.",
        Array(
            "eta",
            ask="Find the sample covariance of $x$ with $Y$, using the divisor $n$.",
            answer=covariance,
            steps=[
                r"$\hat\pi_1 \hat\pi_0 (\bar x_1 - \bar x_0) = "
                f"({num(sizes[1] / n)})({num(sizes[0] / n)}){tex(difference)}$"
            ],
            mistakes={
                r"Multiply the difference of the means by $\hat\pi_1 \hat\pi_0$.": difference,
                OTHER_WAY: -covariance,
                "The groups are not of equal size.": difference / 4,
            },
        ),
        Array(
            "recoded",
            ask="Software recodes the groups as $Z = -1$ and $Z = 1$, and divides by $n - 1$. What "
            "covariance of $x$ with $Z$ does it report?",
            answer=f.cross_covariance(X, 2 * y - 1),
            follow=lambda eta: 2 * eta * n / (n - 1),
            steps=[
                "$Z = 2Y - 1$ doubles the covariance, and the divisor multiplies it by "
                f"${n}/{n - 1}$. The direction does not change."
            ],
            mistakes={
                "The divisor changes too.": 2 * covariance,
                "The labels are now 2 apart, which doubles it.": f.cross_covariance(X, y),
            },
        ),
        hint="With a 0/1 response, the covariance needs only the group sizes and means.",
    )


# Each line of the proof: as it should be, with a slip, and what the slip is.
PROOF = [
    (
        r"\frac1n \sum_i x_i Y_i - \bar x \bar Y",
        r"\frac1n \sum_i x_i Y_i - n \bar x \bar Y",
        r"The divisor $n$ applies to both terms of $\sum_i x_i Y_i - n \bar x \bar Y$.",
    ),
    (
        r"\frac{n_1}{n} \bar x_1 - \hat\pi_1 \bar x",
        r"\frac{n_1}{n} \bar x_1 - \hat\pi_0 \bar x",
        r"The mean of a 0/1 variable is its share of ones, $\hat\pi_1$.",
    ),
    (
        r"\hat\pi_1 \bar x_1 - \hat\pi_1 (\hat\pi_1 \bar x_1 + \hat\pi_0 \bar x_0)",
        r"\hat\pi_1 \bar x_1 - \hat\pi_1 (\bar x_1 + \bar x_0) / 2",
        "The overall mean weights each group's mean by its share of the cases.",
    ),
    (
        r"\hat\pi_1 (1 - \hat\pi_1) \bar x_1 - \hat\pi_1 \hat\pi_0 \bar x_0",
        r"\hat\pi_1 (1 - \hat\pi_1) \bar x_1 + \hat\pi_1 \hat\pi_0 \bar x_0",
        "The minus sign applies to both terms of the overall mean.",
    ),
    (
        r"\hat\pi_1 \hat\pi_0 (\bar x_1 - \bar x_0)",
        r"\hat\pi_1^2 (\bar x_1 - \bar x_0)",
        r"$1 - \hat\pi_1$ is $\hat\pi_0$.",
    ),
]


@question(
    "binary-proof",
    draw=lambda rng: {"_wrong": rng.integers(len(PROOF))},
    title="Find the wrong line of the proof",
    topic=TOPIC,
)
def binary_proof(_wrong: int) -> Problem:
    right, _, why = PROOF[_wrong]
    return Problem(
        r"Of $n$ cases, $n_j$ have $Y = j$, for $j = 0, 1$. Their share is $\hat\pi_j$ and their "
        r"mean is $\bar x_j$. A student simplifies "
        r"$C = \frac1n \sum_i (x_i - \bar x)(Y_i - \bar Y)$ "
        "correctly, but miscopies one line.",
        "\n".join(f"{i + 1}. $C = {line[i == _wrong]}$" for i, line in enumerate(PROOF)),
        Label(
            "line",
            ask="Which line is not true in general?",
            options=list(range(1, len(PROOF) + 1)),
            answer=_wrong + 1,
            steps=[f"{why} The line should read $C = {right}$."],
        ),
        hint=r"Only group 1 adds to $\sum_i x_i Y_i$. Write $\bar x$ in terms of the group means.",
    )


def a_fit_on_the_score(rng: Rng) -> Givens:
    eta, x = nonzero(rng, 9, 2) / 10, rng.integers(1, 9, 2)
    multiplier = rng.integers(5, 30) / 10
    return {
        "eta": eta,
        "intercept": round(rng.uniform(-2, 2) - multiplier * eta @ x, 1),
        "multiplier": multiplier,
        "share": rng.choice([0.2, 0.3, 0.4, 0.6, 0.7]),
        "x": x,
    }


@question("binary-score", draw=a_fit_on_the_score, title="Classify by one score", topic=TOPIC)
def binary_score(
    eta: Vector, intercept: float, multiplier: float, share: float, x: Vector
) -> Problem:
    esp, factor = f.esp(intercept, multiplier * eta, x), share * (1 - share)
    return Problem(
        rf"In an iid sample, a share {share} of the cases have $Y = 1$. The covariance of $x$ with "
        rf"$Y$ (divisor $n$) is $\hat\eta = {tex(eta)}$. Logistic regression of $Y$ on the score "
        rf"$w = \hat\eta^T x$ has intercept ${num(intercept)}$ and slope "
        rf"$\hat\lambda = {num(multiplier)}$.",
        Number(
            "rho",
            ask=f"Estimate $P(Y = 1)$ at $x = {tex(x)}$.",
            answer=f.rho_hat(esp),
            steps=[
                f"The score is $w = {num(eta @ x)}$, so $ESP = {num(intercept)} + "
                f"{num(multiplier)}({num(eta @ x)}) = {num(esp)}$.",
                r"Then $\hat\rho = e^{ESP} / (1 + e^{ESP})$.",
            ],
            mistakes={
                r"Multiply the score by $\hat\lambda$.": f.rho_hat(intercept + eta @ x),
                "That is the probability of group 0.": f.rho_hat(-esp),
            },
        ),
        Number(
            "rescaled",
            ask=r"A colleague uses the score $(\bar x_1 - \bar x_0)^T x$ instead. What slope does "
            "logistic regression give that score?",
            answer=multiplier * factor,
            steps=[
                rf"$\hat\eta = \hat\pi_1 \hat\pi_0 (\bar x_1 - \bar x_0)$, so the new score is "
                f"$w / {num(factor)}$.",
                f"The fitted model is the same, so the slope is "
                f"${num(multiplier)}({num(factor)})$.",
            ],
            mistakes={
                "The new score is larger, so its slope is smaller.": multiplier / factor,
                "The slopes on $x$ stay the same, but the slope on the score changes.": multiplier,
            },
        ),
        hint=r"The slopes on $x$ are $\hat\lambda \hat\eta$, however the direction is scaled.",
    )


def a_shift_and_a_shape(rng: Rng) -> Givens:
    return {"difference": nonzero(rng, 4, 2), "covariance": a_friendly_covariance(rng)}


@question(
    "mean-difference-direction",
    draw=a_shift_and_a_shape,
    title="A good direction or a bad one",
    topic=TOPIC,
)
def mean_difference_direction(difference: Vector, covariance: Matrix) -> Problem:
    best = np.linalg.solve(covariance, difference)
    gap, variance = difference @ difference, difference @ covariance @ difference
    along, most = gap / np.sqrt(variance), np.sqrt(best @ difference)
    ratio = along / most

    def verdict_for(along: float, best: float) -> str:
        return "good" if along / best > 0.9 else "bad"

    return Problem(
        rf"Two groups have $\mu_1 - \mu_0 = {tex(difference)}$ and share the covariance matrix "
        rf"$\Sigma = {tex(covariance)}$. The *separation* of a score $a^T x$ is the distance "
        "between its two group means, divided by its standard deviation within a group.",
        Number(
            "along",
            ask=r"Find the separation for $a = \mu_1 - \mu_0$.",
            answer=along,
            decimals=2,
            steps=[
                rf"The means are $a^T a = {gap}$ apart, and the variance is $a^T \Sigma a = "
                rf"{variance}$. That gives ${gap} / \sqrt{{{variance}}}$."
            ],
            mistakes={
                "Divide by the standard deviation, not the variance.": gap / variance,
                "That is the distance between the means. It ignores the spread.": np.sqrt(gap),
            },
        ),
        Number(
            "best",
            ask=r"Find it for the LDA direction, $a = \Sigma^{-1} (\mu_1 - \mu_0)$.",
            answer=most,
            decimals=2,
            steps=[
                f"$a = {inverse_tex(covariance)}{column(difference)} = {column(best)}$",
                f"The distance between the means and the variance are both {num(most**2)}, so the "
                "separation is the root of that.",
            ],
            mistakes={
                "That is the squared separation.": most**2,
                r"Use the inverse of $\Sigma$.": np.sqrt(variance),
            },
        ),
        Label(
            "verdict",
            ask="Call the difference of the means a good direction if it keeps over 90% of the "
            "best separation. Is it good or bad here?",
            options=["good", "bad"],
            answer=verdict_for(along, most),
            follow=verdict_for,
            steps=[
                f"It keeps ${num(along)} / {num(most)}$ of it, or {ratio:.0%}. Nothing is lost "
                "when the difference lies along an axis of the groups' ellipses, which is an "
                r"eigenvector of $\Sigma$."
            ],
        ),
        hint=r"The score $a^T x$ has mean $a^T \mu_j$ and variance $a^T \Sigma a$ in group $j$.",
        fair=abs(ratio - 0.9) > 0.03 and ratio < 0.99,
    )


def nearly_proportional_slopes(rng: Rng) -> Givens:
    ols = nonzero(rng, 9, 3) / 50
    logistic = (ols * rng.integers(10, 19) / 2).round(2)
    return {"ols": ols, "logistic": logistic[0], "x": rng.integers(2, 6)}


@question(
    "ols-and-logistic",
    draw=nearly_proportional_slopes,
    title="From least squares to logistic slopes",
    topic=TOPIC,
)
def ols_and_logistic(ols: Vector, logistic: float, x: float) -> Problem:
    ratio = logistic / ols[0]
    slopes = ratio * ols[1:]
    return Problem(
        "A 0/1 response was fitted by least squares and by logistic regression, but two slopes "
        "were lost. Use the rule of thumb that the two slope vectors are proportional.",
        pd.DataFrame(
            {"Least squares": ols, "Logistic": [logistic, np.nan, np.nan]},
            index=["x1", "x2", "x3"],
        ),
        Array(
            "slopes",
            ask="Estimate the two missing slopes.",
            answer=slopes,
            decimals=2,
            steps=[
                f"The first row gives the ratio $({num(logistic)}) / ({num(ols[0])}) = "
                f"{num(ratio)}$. Multiply the other least squares slopes by it."
            ],
            mistakes={
                "You used the ratio upside down.": ols[1:] / ratio,
                "The slopes differ by a factor, not by a constant.": ols[1:] + logistic - ols[0],
            },
        ),
        Number(
            "change",
            ask=f"If $x_2$ rises by {x}, by how much must $x_3$ change to leave the estimated "
            "probability as it was? A fall is negative.",
            answer=-x * ols[1] / ols[2],
            decimals=2,
            follow=lambda slopes: -x * slopes[0] / slopes[1],
            steps=[
                f"Solve ${num(ols[1])}({x}) + ({num(ols[2])}) d = 0$. The common "
                f"factor cancels, so "
                "either fit gives the same answer."
            ],
            mistakes={
                "The two changes in the ESP must cancel, so check the sign.": x * ols[1] / ols[2],
                "You swapped the two slopes.": -x * ols[2] / ols[1],
            },
        ),
        hint="One complete row fixes the constant of proportionality.",
    )
