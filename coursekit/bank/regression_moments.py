"""Multivariate regression from means and covariances, and the conditional normal."""

import numpy as np

from coursekit import formulas as f
from coursekit.bank.regression import NO_INTERCEPT, TOPIC, TRANSPOSED
from coursekit.bank.summaries import a_friendly_covariance, column, inverse_tex, nonzero
from coursekit.problems import (
    Array,
    Givens,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

NOT_CENTRED = "Subtract the predictor's mean from its given value first."


def a_joint_covariance(rng: Rng, m: int, sigma_x: Matrix) -> Matrix:
    """Whole numbers for Cov(y, x), with the responses first."""
    sigma_xy = nonzero(rng, 4, (len(sigma_x), m))
    explained = np.round(sigma_xy.T @ np.linalg.solve(sigma_x, sigma_xy) + 1e-9)
    sigma_y = explained + np.diag(rng.integers(2, 8, m))
    return np.block([[sigma_y, sigma_xy.T], [sigma_xy, sigma_x]])


def two_on_two(rng: Rng) -> Givens:
    return {
        "mean": np.append(rng.integers(10, 30, 2), rng.integers(1, 6, 2)),
        "covariance": a_joint_covariance(rng, 2, a_friendly_covariance(rng)),
        "x": rng.integers(1, 7, 2),
    }


@question("mreg-moments", draw=two_on_two, title="Least squares from the moments", topic=TOPIC)
def mreg_moments(mean: Vector, covariance: Matrix, x: Vector) -> Problem:
    fit = f.mreg_from_moments(mean, covariance, m=2)
    y_mean, x_mean, sigma_x, sigma_xy = mean[:2], mean[2:], covariance[2:, 2:], covariance[2:, :2]
    return Problem(
        rf"A sample of $v = (Y_1, Y_2, x_1, x_2)^T$ has mean ${tex(mean)}$ and covariance matrix",
        covariance,
        Array(
            "slopes",
            ask=r"Find the least squares slopes $\hat B_S$, with a column for each response.",
            answer=fit.slopes,
            steps=[
                r"$\hat\Sigma_x$ is the lower right block, and $\hat\Sigma_{xy}$ the lower left.",
                rf"$\hat B_S = \hat\Sigma_x^{{-1}} \hat\Sigma_{{xy}} = "
                f"{inverse_tex(sigma_x)}{tex(sigma_xy)}$",
            ],
            mistakes={
                r"You used the upper right block, $\hat\Sigma_{yx}$.": np.linalg.solve(
                    sigma_x, sigma_xy.T
                ),
                TRANSPOSED: fit.slopes.T,
                "Dividing by each variance ignores the covariance of the predictors.": sigma_xy
                / sigma_x.diagonal()[:, None],
            },
        ),
        Array(
            "alpha",
            ask=r"Find the intercepts $\hat\alpha$.",
            answer=fit.intercept,
            decimals=2,
            follow=lambda slopes: y_mean - x_mean @ slopes,
            steps=[
                rf"$\bar y - \hat B_S^T \bar x = {column(y_mean)} - "
                f"{tex(fit.slopes.T)}{column(x_mean)}$"
            ],
            mistakes={
                r"Transpose $\hat B_S$ before you multiply.": y_mean - fit.slopes @ x_mean,
                r"Subtract $\hat B_S^T \bar x$. You added it.": y_mean + x_mean @ fit.slopes,
            },
        ),
        Array(
            "prediction",
            ask=f"Predict both responses at $x = {tex(x)}$.",
            answer=fit.predict(x)[0],
            decimals=2,
            follow=lambda slopes, alpha: alpha + x @ slopes,
            steps=[
                rf"$\hat\alpha + \hat B_S^T x = {column(fit.intercept)} + "
                f"{tex(fit.slopes.T)}{column(x)}$"
            ],
            mistakes={
                NO_INTERCEPT: x @ fit.slopes,
                r"Start from $\hat\alpha$, not from $\bar y$.": y_mean + x @ fit.slopes,
            },
        ),
        hint="Cut the matrix into four 2 by 2 blocks. The responses come first.",
    )


def a_fit_without_its_data(rng: Rng) -> Givens:
    return {
        "coefficients": np.vstack([rng.integers(5, 30, 2), nonzero(rng, 6, (2, 2)) / 2]),
        "x_mean": rng.integers(2, 9, 2),
        "sigma_x": a_friendly_covariance(rng),
        "response": rng.integers(1, 3),
    }


@question("mreg-recover", draw=a_fit_without_its_data, title="Recover the moments", topic=TOPIC)
def mreg_recover(coefficients: Matrix, x_mean: Vector, sigma_x: Matrix, response: int) -> Problem:
    intercept, slopes = coefficients[0, response - 1], coefficients[1:, response - 1]
    return Problem(
        rf"A report on two responses gives the least squares fit $\hat B = {tex(coefficients)}$, "
        rf"with the constants in the first row. It also gives $\bar x = {tex(x_mean)}$ and "
        rf"$\hat\Sigma_x = {tex(sigma_x)}$, but nothing else about the responses.",
        Number(
            "y_mean",
            ask=f"Find the sample mean of $Y_{response}$.",
            answer=f.esp(intercept, slopes, x_mean),
            decimals=1,
            steps=[
                rf"The fit passes through the means. Column {response} gives $\bar Y_{response} = "
                f"{num(intercept)} + {tex(slopes)}{column(x_mean)}$."
            ],
            mistakes={
                "The intercept is the fitted value at $x = 0$, not at the mean.": intercept,
                r"Rearranging gives $\bar Y = \hat\alpha + \hat\beta^T \bar x$, with a plus.": (
                    intercept - slopes @ x_mean
                ),
            },
        ),
        Array(
            "covariances",
            ask=f"Find the sample covariances of $Y_{response}$ with $x_1$ and with $x_2$.",
            answer=sigma_x @ slopes,
            decimals=1,
            steps=[
                r"Multiply $\hat\beta = \hat\Sigma_x^{-1} \hat\Sigma_{xY}$ on the left by "
                rf"$\hat\Sigma_x$ to get ${tex(sigma_x)}{column(slopes)}$."
            ],
            mistakes={
                "Use the whole covariance matrix, not just the variances.": sigma_x.diagonal()
                * slopes,
                "A response's slopes are in a column, not a row.": sigma_x @ coefficients[response],
            },
        ),
        hint=r"Write down the formulas for $\hat\alpha$ and $\hat B_S$, and solve them backwards.",
    )


def two_given_one(rng: Rng) -> Givens:
    mean = np.append(rng.integers(10, 40, 2), rng.integers(5, 12))
    return {
        "mean": mean,
        "covariance": a_joint_covariance(rng, 2, np.array([[rng.choice([2, 4, 5])]])),
        "x": mean[2] + nonzero(rng, 4, 1)[0],
    }


@question("conditional-normal", draw=two_given_one, title="A conditional normal", topic=TOPIC)
def conditional_normal(mean: Vector, covariance: Matrix, x: float) -> Problem:
    y = f.conditional_normal(mean, covariance, m=2, given=[x])
    sigma_y, sigma_yx, variance = covariance[:2, :2], covariance[:2, 2], covariance[2, 2]
    weights = rf"{column(sigma_yx)} \frac{{1}}{{{num(variance)}}}"
    return Problem(
        f"$(Y_1, Y_2, x)^T$ is multivariate normal with mean ${tex(mean)}$ and covariance matrix",
        covariance,
        Array(
            "centre",
            ask=f"Find the mean of $(Y_1, Y_2)$ given $x = {x}$.",
            answer=y.mean,
            decimals=2,
            steps=[
                r"$\mu_y + \Sigma_{yx} \Sigma_x^{-1} (x - \mu_x) = "
                f"{column(mean[:2])} + {weights} ({x} - {mean[2]})$"
            ],
            mistakes={
                NOT_CENTRED: mean[:2] + sigma_yx / variance * x,
                "Divide by the variance of $x$.": mean[:2] + sigma_yx * (x - mean[2]),
            },
        ),
        Array(
            "spread",
            ask="Find their conditional covariance matrix.",
            answer=y.covariance,
            decimals=2,
            steps=[
                r"$\Sigma_y - \Sigma_{yx} \Sigma_x^{-1} \Sigma_{xy} = "
                f"{tex(sigma_y)} - {weights} {tex([sigma_yx])}$",
                "It is the same for every value of $x$.",
            ],
            mistakes={
                "Knowing $x$ removes some of the variation. That is still $\\Sigma_y$.": sigma_y,
                "Subtract the explained part. You added it.": 2 * sigma_y - y.covariance,
                r"That is the part that $x$ explains. Take it from $\Sigma_y$.": sigma_y
                - y.covariance,
            },
        ),
        hint=r"Here $\Sigma_x$ is one number, and $\Sigma_{yx}$ is a column of two.",
    )


def one_given_a_combination(rng: Rng) -> Givens:
    mean, a = np.append(rng.integers(10, 40), rng.integers(1, 7, 2)), nonzero(rng, 2, 2)
    return {
        "mean": mean,
        "covariance": a_joint_covariance(rng, 1, a_friendly_covariance(rng)),
        "a": a,
        "w": a @ mean[1:] + nonzero(rng, 5, 1)[0],
    }


@question(
    "conditional-given-ax",
    draw=one_given_a_combination,
    title="Condition on a combination",
    topic=TOPIC,
)
def conditional_given_ax(mean: Vector, covariance: Matrix, a: Vector, w: float) -> Problem:
    y = f.conditional_normal(mean, covariance, m=1, given=[w], A=[a])
    given_x = f.mreg_from_moments(mean, covariance, m=1).conditional_covariance[0, 0]
    sigma_x, total = covariance[1:, 1:], covariance[0, 0]
    w_mean, variance, shared = a @ mean[1:], a @ sigma_x @ a, a @ covariance[1:, 0]
    return Problem(
        f"$(Y, x_1, x_2)^T$ is multivariate normal with mean ${tex(mean)}$ and covariance matrix",
        covariance,
        f"Only $w = Ax$ is recorded, where $A = {tex([a])}$.",
        Number(
            "var_w",
            ask="Find the variance of $w$.",
            answer=variance,
            decimals=1,
            steps=[rf"$A \Sigma_x A^T = {tex([a])}{tex(sigma_x)}{column(a)}$"],
            mistakes={
                "You left out the covariance of $x_1$ and $x_2$.": a**2 @ sigma_x.diagonal(),
                "The covariance counts twice.": variance - a.prod() * sigma_x[0, 1],
            },
        ),
        Number(
            "centre",
            ask=f"Find the mean of $Y$ given $w = {w}$.",
            answer=y.mean[0],
            decimals=2,
            follow=lambda var_w: mean[0] + shared / var_w * (w - w_mean),
            steps=[
                rf"$\mu_w = A \mu_x = {w_mean}$ and $\Sigma_{{wy}} = A \Sigma_{{xy}} = "
                f"{num(shared)}$.",
                f"The mean is ${mean[0]} + ({num(shared)} / {num(variance)})({w} - ({w_mean}))$.",
            ],
            mistakes={
                NOT_CENTRED: mean[0] + shared / variance * w,
                "Divide by the variance of $w$.": mean[0] + shared * (w - w_mean),
            },
        ),
        Number(
            "spread",
            ask="Find the variance of $Y$ given $w$.",
            answer=y.covariance[0, 0],
            decimals=2,
            slack=0.005,
            follow=lambda var_w: total - shared**2 / var_w,
            steps=[
                f"${num(total)} - ({num(shared)})^2 / {num(variance)}$. Knowing all of $x$ would "
                f"bring it down to {num(given_x)}."
            ],
            mistakes={
                "That is the variance given all of $x$, but only $w$ is known.": given_x,
                "Square the covariance.": total - shared / variance,
            },
        ),
        hint="$(Y, w)$ is normal too. Find its mean and covariance, and then condition as usual.",
    )
