"""Intervals and tests for eta, from iid cases and from two samples."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.binary_opls import OTHER_WAY, TOPIC, two_group_means, two_groups_with
from coursekit.bank.summaries import a_friendly_covariance, column, inverse_tex, nonzero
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

Z_95 = NormalDist().inv_cdf(0.975)
CHI_SQUARE_2_DF = round(-2 * np.log(0.05), 2)
DIVIDE_BY_N = r"$\Sigma_w$ is the covariance of $\sqrt n \hat\eta$, so divide it by $n$."


def five_cases(rng: Rng) -> Givens | None:
    x = rng.integers(0, 13, 5)
    y = rng.permutation(np.append([0, 0, 1, 1], rng.integers(2)))
    return {"x": x, "y": y} if x.sum() % 5 == 0 else None


@question("eta-iid", draw=five_cases, title="A standard error from iid cases", topic=TOPIC)
def eta_iid(x: Vector, y: Vector) -> Problem:
    estimate, n = f.binary_eta(x, y), len(x)
    eta, variance = estimate.eta[0], estimate.sigma_w[0, 0]
    products = (x - x.mean()) * (y - y.mean())
    return Problem(
        r"These few iid cases are for practising the arithmetic. Let $\eta = Cov(x, Y)$.",
        pd.DataFrame({"$x$": x, "$Y$": y}),
        Number(
            "eta",
            ask=r"Find $\hat\eta$, with the divisor $n$.",
            answer=eta,
            decimals=2,
            steps=[
                rf"With $\bar x = {num(x.mean())}$ and $\bar Y = {num(y.mean())}$, the products "
                rf"$v_i = (x_i - \bar x)(Y_i - \bar Y)$ are ${tex(products)}$. Take their mean."
            ],
            mistakes={
                "That has the divisor $n - 1$.": f.cross_covariance(x, y)[0],
                "The difference of the means is the two-sample estimate.": eta / y.var(),
            },
        ),
        Number(
            "se",
            ask=r"Find its standard error. Estimate $\Sigma_w$ by the sample variance (divisor "
            r"$n - 1$) of $v_i = (x_i - \bar x)(Y_i - \bar Y)$.",
            answer=estimate.standard_errors[0],
            decimals=2,
            steps=[
                rf"The $v_i$ have sample variance $\hat\Sigma_w = {num(variance)}$. "
                rf"Since $\hat\eta$ "
                rf"is their mean, its standard error is $\sqrt{{{num(variance)} / {n}}}$."
            ],
            mistakes={
                DIVIDE_BY_N: np.sqrt(variance),
                "Take the square root.": variance / n,
                "The sample variance has the divisor $n - 1$.": np.sqrt(products.var() / n),
            },
        ),
        hint=r"$\hat\eta$ is a mean of $n$ products, so treat it like any other sample mean.",
    )


def two_samples(rng: Rng) -> Givens:
    return two_group_means(rng) | {
        "sizes": rng.choice([20, 25, 40, 50, 100], 2, replace=False),
        "covariances": np.array([a_friendly_covariance(rng) for _ in range(2)]) * 4,
        "variable": rng.integers(1, 3),
    }


@question("eta-two-sample", draw=two_samples, title="An interval from two samples", topic=TOPIC)
def eta_two_sample(sizes: Vector, means: Matrix, covariances: Matrix, variable: int) -> Problem:
    estimate = f.binary_eta(*two_groups_with(sizes, means, covariances), sampling="two-sample")
    n, j = sizes.sum(), variable - 1
    eta, variance = estimate.eta[j], estimate.sigma_w[j, j]

    def interval_for(sigma_w: Matrix) -> Vector:
        return eta + np.array([-Z_95, Z_95]) * np.sqrt(sigma_w[j, j] / n)

    return Problem(
        r"Two independent samples are taken, to estimate $\eta = \mu_1 - \mu_0$.",
        *(
            rf"Group {g}: $n_{g} = {sizes[g]}$, $\bar x_{g} = {tex(means[g])}$ and "
            f"$S_{g} = {tex(covariances[g])}$."
            for g in (0, 1)
        ),
        Array(
            "sigma_w",
            ask=r"Estimate $\Sigma_w$, the covariance matrix of $\sqrt n (\hat\eta - \eta)$, where "
            "$n = n_0 + n_1$. Do not pool.",
            answer=estimate.sigma_w,
            decimals=1,
            steps=[
                rf"$\frac{{n}}{{n_1}} S_1 + \frac{{n}}{{n_0}} S_0 = {num(n / sizes[1])} "
                f"{tex(covariances[1])} + {num(n / sizes[0])} {tex(covariances[0])}$"
            ],
            mistakes={
                r"That is the covariance of $\hat\eta$. Multiply by $n$.": estimate.sigma_w / n,
                "Divide each matrix by its group's share. You multiplied.": np.average(
                    covariances, axis=0, weights=sizes
                ),
            },
        ),
        Array(
            "interval",
            ask=rf"Give the large-sample 95% interval for $\eta_{variable}$, lower end first. Use "
            "1.96.",
            answer=estimate.intervals()[j],
            decimals=2,
            follow=interval_for,
            steps=[rf"${num(eta)} \pm 1.96 \sqrt{{{num(variance)} / {n}}}$"],
            mistakes={
                DIVIDE_BY_N: interval_for(n * estimate.sigma_w),
                OTHER_WAY: -estimate.intervals()[j][::-1],
            },
        ),
        hint="The two means are independent, so their covariance matrices $S_j / n_j$ add.",
    )


def three_estimates(rng: Rng) -> Givens:
    tested = np.sort(rng.choice(3, 2, replace=False))
    sigma_w = np.diag(rng.integers(2, 9, 3))
    sigma_w[np.ix_(tested, tested)] = a_friendly_covariance(rng)
    return {
        "n": rng.integers(2, 9) * 25,
        "eta": nonzero(rng, 3, 3) / 10,
        "sigma_w": sigma_w,
        "tested": tested + 1,
    }


@question("eta-wald", draw=three_estimates, title="A Wald test for two slopes", topic=TOPIC)
def eta_wald(n: int, eta: Vector, sigma_w: Matrix, tested: Vector) -> Problem:
    A = np.eye(len(eta))[tested - 1]
    part, block = A @ eta, A @ sigma_w @ A.T
    statistic = n * part @ np.linalg.solve(block, part)

    def decision_for(statistic: float) -> str:
        return "reject" if statistic > CHI_SQUARE_2_DF else "do not reject"

    return Problem(
        rf"An OPLS model has $\beta = \lambda \eta$ with $\lambda \ne 0$. From {n} cases, "
        rf"$\hat\eta = {tex(eta)}$, and $\sqrt n (\hat\eta - \eta)$ has estimated "
        rf"covariance matrix "
        rf"$\hat\Sigma_w = {tex(sigma_w)}$.",
        Number(
            "statistic",
            ask=rf"Find the Wald chi-square statistic for $H_0: \beta_{tested[0]} = "
            rf"\beta_{tested[1]} = 0$, counting from 1.",
            answer=statistic,
            decimals=2,
            steps=[
                rf"$A\beta = 0$ exactly when $A\eta = 0$, and here $A = {tex(A)}$.",
                r"$n (A\hat\eta)^T (A \hat\Sigma_w A^T)^{-1} A\hat\eta = "
                f"{n} {tex([part])} {inverse_tex(block)} {column(part)}$",
            ],
            mistakes={
                "You left out the factor $n$.": statistic / n,
                "The two estimates are correlated, so their squared z statistics do not add.": n
                * (part**2 / block.diagonal()).sum(),
                "Invert the covariance matrix.": n * part @ block @ part,
            },
        ),
        Label(
            "decision",
            ask=f"Decide at the 5% level. With 2 degrees of freedom the cutoff is "
            f"{CHI_SQUARE_2_DF}.",
            options=["reject", "do not reject"],
            answer=decision_for(statistic),
            follow=decision_for,
            steps=[
                f"Reject if {num(statistic)} is above the cutoff. The test is about each "
                "predictor's own covariance with $Y$, not its effect given the others."
            ],
        ),
        hint=r"You do not need $\lambda$. Pick out the tested entries and their 2 by 2 block.",
        fair=abs(statistic - CHI_SQUARE_2_DF) > 0.1,
    )
