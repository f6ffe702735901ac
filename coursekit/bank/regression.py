"""Multivariate regression: the shapes of the model, least squares, and the errors."""

from functools import cache

import numpy as np
import pandas as pd

from coursekit import datasets
from coursekit import formulas as f
from coursekit.bank.summaries import a_friendly_covariance, determinant, inverse_tex, nonzero
from coursekit.problems import (
    Array,
    Count,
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

TOPIC = "regression"
PRESSURES = ["systolic", "diastolic"]
PREDICTORS = ["age", "height", "weight_1971", "weight_1982", "cigarettes", "years_smoked"]
TRANSPOSED = "That is the transpose. Each response has a column of coefficients, not a row."
NO_INTERCEPT = "You left out the intercept."


def a_study_size(rng: Rng) -> Givens:
    return {
        "n": rng.integers(60, 400),
        "measured": rng.integers(3, 13),
        "m": rng.integers(2, 8),
        "matrix": rng.choice(["X", "B", "B_S", "X^T Z"]),
    }


@question("mreg-dimensions", draw=a_study_size, title="The sizes of the matrices", topic=TOPIC)
def mreg_dimensions(n: int, measured: int, m: int, matrix: str) -> Problem:
    def shape_with(columns: int) -> list[int]:
        return [n, columns] if matrix == "X" else [columns, m]

    slopes_only = matrix == "B_S"
    shape = shape_with(measured + (not slopes_only))
    coefficients, covariances = (measured + 1) * m, m * (m + 1) // 2
    return Problem(
        f"A study records {m} responses and {measured} nontrivial predictors on each of {n} cases. "
        r"It fits $Z = XB + E$ with a constant for each response. $B_S$ is the matrix of slopes, "
        r"and $\Sigma_\epsilon$ is the covariance matrix of a row of $E$.",
        Array(
            "shape",
            ask=f"Give the numbers of rows and of columns of ${matrix}$.",
            answer=shape,
            steps=[
                rf"$Z$ and $E$ are ${n} \times {m}$. With its column of ones, $X$ is "
                rf"${n} \times {measured + 1}$.",
                rf"So $B$ and $X^T Z$ are ${measured + 1} \times {m}$. Without the row of "
                rf"constants, $B_S$ is ${measured} \times {m}$.",
            ],
            mistakes={
                "The constant counts in $X$ and $B$, but not in $B_S$.": shape_with(
                    measured + slopes_only
                ),
                "You swapped the rows and the columns.": shape[::-1],
            },
        ),
        Count(
            "parameters",
            ask=r"How many distinct unknown numbers are there in $B$ and $\Sigma_\epsilon$ "
            "together?",
            answer=coefficients + covariances,
            steps=[
                rf"$B$ has {coefficients}. $\Sigma_\epsilon$ is ${m} \times {m}$ and symmetric, so "
                f"it has ${m}({m + 1})/2 = {covariances}$."
            ],
            mistakes={
                r"$\Sigma_\epsilon$ is symmetric, so count each covariance once.": coefficients
                + m * m,
                "Each response has a constant too.": measured * m + covariances,
                r"You left out $\Sigma_\epsilon$.": coefficients,
            },
        ),
        hint="Rows of $Z$ are cases. For $XB$ to exist, $B$ needs a row for each column of $X$.",
    )


def four_cases(rng: Rng) -> Givens | None:
    x = np.sort(rng.integers(-1, 5, 4))
    if x.sum() == 0 or 4 * x @ x - x.sum() ** 2 not in (8, 16, 20, 40):
        return None
    return {"x": x, "Z": rng.integers(0, 10, (4, 2))}


@question("mreg-design", draw=four_cases, title="Least squares from the design", topic=TOPIC)
def mreg_design(x: Vector, Z: Matrix) -> Problem:
    X = np.column_stack([np.ones(len(x)), x])
    coefficients = f.mreg_coefficients(X, Z)
    fitted = X[-1] @ coefficients
    return Problem(
        "Regress the two responses on $x$ and a constant.",
        pd.DataFrame({"$x$": x, "$Y_1$": Z[:, 0], "$Y_2$": Z[:, 1]}),
        Array(
            "B",
            ask=r"Find $\hat B$, with the constants in its first row.",
            answer=coefficients,
            steps=[
                f"Put a column of ones before $x$. Then $X^T X = {tex(X.T @ X)}$ and "
                f"$X^T Z = {tex(X.T @ Z)}$.",
                rf"$\hat B = (X^T X)^{{-1}} X^T Z = {inverse_tex(X.T @ X)}{tex(X.T @ Z)}$",
            ],
            mistakes={
                TRANSPOSED: coefficients.T,
                "Divide by the determinant when you invert $X^T X$.": coefficients
                * determinant(X.T @ X),
                "The constants go in the first row.": coefficients[::-1],
            },
        ),
        Array(
            "residual",
            ask=r"Find the residual vector $\hat\epsilon$ of the last case.",
            answer=Z[-1] - fitted,
            follow=lambda B: Z[-1] - X[-1] @ B,
            steps=[
                rf"Its fitted values are ${tex(X[-1])} \hat B = {tex(fitted)}$. Take them from the "
                f"observed ${tex(Z[-1])}$."
            ],
            mistakes={
                "A residual is observed minus fitted.": fitted - Z[-1],
                "Those are the fitted values.": fitted,
            },
        ),
        hint="Both responses share $X$, so one inverse of a 2 by 2 matrix serves for both.",
    )


def residual_products(rng: Rng) -> Givens:
    products = a_friendly_covariance(rng) * rng.integers(30, 70) + np.diag(rng.integers(1, 30, 2))
    return {"n": rng.integers(20, 45), "measured": rng.integers(2, 7), "products": products}


@question(
    "mreg-residual-covariance",
    draw=residual_products,
    title="The covariance of the errors",
    topic=TOPIC,
)
def mreg_residual_covariance(n: int, measured: int, products: Matrix) -> Problem:
    def correlation_of(sigma: Matrix) -> float:
        return sigma[0, 1] / np.sqrt(sigma[0, 0] * sigma[1, 1])

    left = n - measured - 1
    sigma = products / left
    return Problem(
        f"Two responses are regressed on {measured} nontrivial predictors and a constant, with "
        rf"$n = {n}$. The residuals give $\hat E^T \hat E = {tex(products)}$.",
        Array(
            "sigma",
            ask=r"Find the unbiased estimate of $\Sigma_\epsilon$.",
            answer=sigma,
            decimals=2,
            steps=[
                f"$X$ has {measured + 1} columns, so divide by ${n} - {measured + 1} = {left}$."
            ],
            mistakes={
                "The constant uses a degree of freedom too.": products / (left + 1),
                "Each coefficient of a response uses a degree of freedom, so $n - 1$ is too "
                "many.": products / (n - 1),
                "Dividing by $n$ gives a biased estimate.": products / n,
            },
        ),
        Number(
            "correlation",
            ask="Estimate the correlation between the two errors of one case.",
            answer=correlation_of(sigma),
            decimals=2,
            follow=correlation_of,
            steps=[
                rf"${num(sigma[0, 1])} / \sqrt{{{num(sigma[0, 0])} \times {num(sigma[1, 1])}}}$"
            ],
            mistakes={
                "Divide by the standard deviations, not the variances.": sigma[0, 1]
                / sigma.diagonal().prod(),
                "That is the covariance. Scale it by both standard deviations.": sigma[0, 1],
            },
        ),
        hint="On the diagonal you should get each response's usual mean squared error.",
    )


def three_errors(rng: Rng) -> Givens:
    upper = np.triu(nonzero(rng, 4, (3, 3)), 1)
    return {
        "sigma": upper + upper.T + np.diag(rng.integers(9, 25, 3)),
        "responses": np.sort(rng.choice(3, 2, replace=False)) + 1,
        "cases": rng.choice(6, 2, replace=False) + 4,
    }


@question("mreg-errors", draw=three_errors, title="Which errors are correlated", topic=TOPIC)
def mreg_errors(sigma: Matrix, responses: Vector, cases: Vector) -> Problem:
    (j, k), (i, other) = responses, cases
    (first, between), (_, second) = sigma[np.ix_(responses - 1, responses - 1)]
    total = first + second
    return Problem(
        rf"In a multivariate regression the error vectors are iid with $\Sigma_\epsilon = "
        rf"{tex(sigma)}$. Write $\epsilon_{{i,j}}$ for the error of case $i$ on response $j$, "
        "counting from 1.",
        Number(
            "same_case",
            ask=rf"Find the variance of $\epsilon_{{{i},{j}}} - \epsilon_{{{i},{k}}}$.",
            answer=total - 2 * between,
            decimals=1,
            steps=[
                rf"Errors of one case have covariance $\sigma_{{{j}{k}}}$, so this is "
                f"${first} + {second} - 2({between})$."
            ],
            mistakes={
                "Two errors of the same case are correlated.": total,
                "For a difference, subtract twice the covariance.": total + 2 * between,
                "The covariance counts twice.": total - between,
            },
        ),
        Number(
            "two_cases",
            ask=rf"Find the variance of $\epsilon_{{{i},{j}}} - \epsilon_{{{other},{k}}}$.",
            answer=total,
            decimals=1,
            steps=[
                rf"$Cov(e_{j}, e_{k}) = \sigma_{{{j}{k}}} I_n$ is zero off its diagonal: different "
                f"cases are independent. That leaves ${first} + {second}$."
            ],
            mistakes={
                "Errors of different cases are independent.": total - 2 * between,
                "Variances add, even for a difference.": first - second,
            },
        ),
        hint="Look at the first subscript. Do the two errors lie in the same row of $E$?",
    )


def some_predictors(rng: Rng) -> Givens:
    return {
        "predictors": rng.choice(PREDICTORS, 3, replace=False).tolist(),
        "rows": rng.integers(4, 16) * 100,
    }


@cache
def first_smokers(rows: int, *predictors: str) -> tuple[Matrix, Matrix]:
    """X and Z for the first rows of the blood pressure data."""
    smokers = datasets.blood_pressure().head(rows)
    return smokers[list(predictors)].to_numpy(float), smokers[PRESSURES].to_numpy(float)


def smokers_text(rows: int, predictors: list[str]) -> str:
    return (
        f"Take the first {rows} rows of `ck.datasets.blood_pressure()`. The responses `Z` are "
        f"`{PRESSURES}`, and the predictors `X` are `{predictors}`, unscaled, with a constant."
    )


@question(
    "mreg-blood-pressure",
    draw=some_predictors,
    title="Fit the two blood pressures",
    topic=TOPIC,
    calculator=False,
)
def mreg_blood_pressure(predictors: list[str], rows: int) -> Problem:
    X, Z = first_smokers(rows, *predictors)
    fit = f.fit_mreg(X, Z)
    contrast = np.array([1, -1])
    sigma = fit.residual_covariance
    variance, slope = contrast @ sigma @ contrast, fit.slopes[0] @ contrast
    return Problem(
        smokers_text(rows, predictors),
        "Fit least squares. *Pulse pressure* is systolic minus diastolic pressure.",
        Number(
            "slope",
            ask=f"Find the slope of pulse pressure on `{predictors[0]}`, given the other two.",
            answer=slope,
            steps=[
                f"`ck.fit_mreg(X, Z).slopes[0]` is ${tex(fit.slopes[0])}$. Least squares is linear "
                "in the response, so subtract."
            ],
            mistakes={
                "That is the slope for systolic pressure alone.": fit.slopes[0, 0],
                "That slope ignores the other two predictors.": f.fit_mmle(X, Z).slopes[0]
                @ contrast,
            },
        ),
        Number(
            "sd",
            ask="Estimate the standard deviation of its error, from the unbiased estimate of "
            r"$\Sigma_\epsilon$.",
            answer=np.sqrt(variance),
            decimals=2,
            steps=[
                f"`.residual_covariance` is ${tex(sigma)}$.",
                rf"Take the root of $\hat\sigma_{{11}} + \hat\sigma_{{22}} - 2\hat\sigma_{{12}} = "
                f"{num(variance)}$.",
            ],
            mistakes={
                "The two errors are correlated. Use their covariance.": np.sqrt(sigma.trace()),
                "That is the variance.": variance,
            },
        ),
        hint="`ck.fit_mreg(X, Z)` has `.slopes` and `.residual_covariance`. Combine the responses.",
    )
