"""Regression on constructed predictors: OPLS, PCR and their sample size, and the MMLE."""

from itertools import count

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.shrinkage import TOPIC
from coursekit.bank.slips import that_show
from coursekit.bank.summaries import (
    a_friendly_covariance,
    column,
    inverse_tex,
    nonzero,
    regression_with,
)
from coursekit.problems import (
    Array,
    Count,
    Example,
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

ALL_OF_X = "That is least squares on all of $x$."


def moments_text(sigma_x: Matrix, sigma_xy: Vector) -> str:
    return (
        rf"Two predictors have $\hat\Sigma_x = {tex(sigma_x)}$, and their covariances with a "
        rf"response are $\hat\Sigma_{{xY}} = {column(sigma_xy)}$."
    )


def two_predictors(rng: Rng) -> Givens:
    return {"sigma_x": a_friendly_covariance(rng), "sigma_xy": nonzero(rng, 6, 2)}


@question("opls-slopes", draw=two_predictors, title="OPLS by hand", topic=TOPIC)
def opls_slopes(sigma_x: Matrix, sigma_xy: Vector) -> Problem:
    X, y = regression_with(sigma_x, sigma_xy)
    fit = f.fit_opls(X, y)
    shared, variance = sigma_xy @ sigma_xy, sigma_xy @ sigma_x @ sigma_xy
    return Problem(
        moments_text(sigma_x, sigma_xy),
        r"OPLS regresses $Y$ on the score $w = \hat\eta^T x$, where $\hat\eta = \hat\Sigma_{xY}$.",
        Number(
            "multiplier",
            ask=r"Find the slope $\hat\lambda$ of $Y$ on $w$.",
            answer=fit.multiplier,
            steps=[
                rf"The covariance of $w$ and $Y$ is $\hat\eta^T \hat\eta = {shared}$.",
                rf"The variance of $w$ is $\hat\eta^T \hat\Sigma_x \hat\eta = {tex(sigma_xy)}"
                f"{column(sigma_x @ sigma_xy)} = {variance}$.",
                f"The slope is their ratio, ${shared} / {variance}$.",
            ],
            mistakes={
                "The slope is the covariance over the variance. You inverted it.": variance
                / shared,
                "The variance of $w$ includes the covariance of the predictors.": shared
                / (sigma_xy**2 @ sigma_x.diagonal()),
            },
        ),
        Array(
            "slopes",
            ask="Find the OPLS slopes on $x_1$ and $x_2$.",
            answer=fit.slopes,
            decimals=2,
            follow=lambda multiplier: multiplier * sigma_xy,
            steps=[rf"$\hat\lambda \hat\eta = {num(fit.multiplier)} {tex(sigma_xy)}$"],
            mistakes={
                ALL_OF_X: f.fit_mreg(X, y).slopes,
                r"That is only the direction. Multiply it by $\hat\lambda$.": sigma_xy,
            },
        ),
        hint="A simple regression slope is a covariance over a variance. Nothing is inverted.",
    )


def a_tilted_covariance(rng: Rng) -> Givens:
    axis = rng.permutation([1, nonzero(rng, 3, 1)[0]])
    sigma_x = rng.integers(1, 5) * np.eye(2) + np.outer(axis, axis)
    return {"sigma_x": sigma_x, "first": rng.integers(1, 10)}


@question("opls-equals-ols", draw=a_tilted_covariance, title="When OPLS is OLS", topic=TOPIC)
def opls_equals_ols(sigma_x: Matrix, first: float) -> Problem:
    values, vectors = np.linalg.eigh(sigma_x)
    seconds = first * vectors[1] / vectors[0]
    return Problem(
        rf"Two predictors have $\Sigma_x = {tex(sigma_x)}$, and $Cov(x_1, Y) = {first}$.",
        Example(
            "second",
            ask="Give a value of $Cov(x_2, Y)$, to at least 2 decimals, for which the OPLS slopes "
            "equal the least squares slopes.",
            answer=seconds[1].round(4),
            requires={
                "The slopes differ, since Cov(x, Y) is not an eigenvector of the covariance "
                "matrix of x.": lambda second: np.abs(second - seconds).min() < 0.01
            },
            steps=[
                r"With $\eta = \Sigma_{xY}$, we need "
                r"$\lambda \eta = \Sigma_x^{-1} \eta$. So $\eta$ "
                r"must be an eigenvector of $\Sigma_x$.",
                f"The eigenvalues are ${num(values[1])}$ and ${num(values[0])}$. The eigenvectors "
                f"with the given first entry are ${tex([first, seconds[1]])}$ and "
                f"${tex([first, seconds[0]])}$. Either will do.",
            ],
        ),
        hint=r"OPLS points along $\Sigma_{xY}$. When does $\Sigma_x^{-1}$ leave a direction alone?",
    )


@question("marginal-slopes", draw=two_predictors, title="One predictor at a time", topic=TOPIC)
def marginal_slopes(sigma_x: Matrix, sigma_xy: Vector) -> Problem:
    X, y = regression_with(sigma_x, sigma_xy)
    marginal, ols = f.fit_mmle(X, y).slopes, f.fit_mreg(X, y).slopes
    variances = sigma_x.diagonal()
    return Problem(
        moments_text(sigma_x, sigma_xy),
        Array(
            "marginal",
            ask="Find the marginal estimator: the slope of $Y$ on each predictor alone.",
            answer=marginal,
            steps=[
                f"Divide each covariance by that predictor's variance: ${sigma_xy[0]} / "
                f"{variances[0]}$ and ${sigma_xy[1]} / {variances[1]}$."
            ],
            mistakes={
                "Divide by the variances, not the standard deviations.": sigma_xy
                / np.sqrt(variances),
                ALL_OF_X: ols,
            },
        ),
        Array(
            "joint",
            ask="Find the least squares slopes of $Y$ on both together.",
            answer=ols,
            steps=[
                f"${inverse_tex(sigma_x)}{column(sigma_xy)}$",
                "The two estimators differ because the predictors are correlated.",
            ],
            mistakes={
                "The off-diagonal entries change sign in the inverse.": np.linalg.solve(
                    sigma_x * [[1, -1], [-1, 1]], sigma_xy
                ),
                "Those slopes ignore the covariance of the predictors.": marginal,
            },
        ),
        hint=r"One inverts only the diagonal of $\hat\Sigma_x$, and the other all of it.",
    )


def two_components(rng: Rng) -> Givens:
    a, b = rng.permutation([0.6, 0.8]) * [1, rng.choice([-1, 1])]
    return {
        "eigenvalues": rng.permutation([rng.choice([1, 2]), rng.choice([4, 5, 8, 10])]),
        "eigenvectors": np.array([[a, b], [-b, a]]),
        "sigma_xy": nonzero(rng, 9, 2),
    }


@question("pcr-slopes", draw=two_components, title="PCR by hand", topic=TOPIC)
def pcr_slopes(eigenvalues: Vector, eigenvectors: Matrix, sigma_xy: Vector) -> Problem:
    X, y = regression_with(eigenvectors.T * eigenvalues @ eigenvectors, sigma_xy)
    one, both = (f.fit_pcr(X, y, k).slopes for k in (1, 2))
    minor, major = eigenvalues.argsort()
    shared = eigenvectors @ sigma_xy
    return Problem(
        r"Two predictors have these eigenvalues and unit eigenvectors of $\hat\Sigma_x$. Their "
        rf"covariances with a response are $\hat\Sigma_{{xY}} = {tex(sigma_xy)}$.",
        pd.DataFrame(
            {"Eigenvalue": eigenvalues, "Eigenvector": [f"${tex(e)}$" for e in eigenvectors]}
        ),
        Array(
            "one",
            ask="Find the slopes on $x_1$ and $x_2$ from PCR with one component.",
            answer=one,
            steps=[
                f"The first component has the larger eigenvalue, "
                f"{eigenvalues[major]}, which is its "
                rf"variance. Its covariance with $Y$ is $e^T \hat\Sigma_{{xY}} = "
                f"{num(shared[major])}$.",
                f"Multiply its slope by its direction: $({num(shared[major])} / "
                f"{eigenvalues[major]}) {tex(eigenvectors[major])}$.",
            ],
            mistakes={
                "The first component is the one with the larger eigenvalue.": both - one,
                "Divide by the component's variance, its eigenvalue.": one * eigenvalues[major],
            },
        ),
        Array(
            "both",
            ask="Find them with both components.",
            answer=both,
            follow=lambda one: one + shared[minor] / eigenvalues[minor] * eigenvectors[minor],
            steps=[
                "The components are uncorrelated, so the first keeps its slope. Add "
                f"$({num(shared[minor])} / {eigenvalues[minor]}) {tex(eigenvectors[minor])}$.",
                "With every component in, this is least squares.",
            ],
            mistakes={
                "Those are the slopes on the components. Carry them back to $x$.": (
                    shared / eigenvalues
                )[[major, minor]],
                "Add the first component's share too.": both - one,
            },
        ),
        hint="Regress $Y$ on $w = e^T x$, and then write $w$ in terms of $x$ again.",
    )


def a_chosen_direction(rng: Rng) -> Givens:
    return two_predictors(rng) | {"direction": nonzero(rng, 3, 2)}


@question(
    "constructed-predictor",
    draw=a_chosen_direction,
    title="Least squares on a constructed predictor",
    topic=TOPIC,
)
def constructed_predictor(sigma_x: Matrix, sigma_xy: Vector, direction: Vector) -> Problem:
    X, y = regression_with(sigma_x, sigma_xy)
    slopes, ols = f.fit_constructed(X, y, direction).slopes, f.fit_mreg(X, y).slopes
    shared, variance = direction @ sigma_xy, direction @ sigma_x @ direction
    explained, most = slopes @ sigma_xy, ols @ sigma_xy
    return Problem(
        moments_text(sigma_x, sigma_xy),
        f"An earlier fit suggests the direction $d = {tex(direction)}$. Regress $Y$ on the "
        "constructed predictor $w = d^T x$ and a constant.",
        Array(
            "slopes",
            ask="Find the slopes on $x_1$ and $x_2$ that this fit implies.",
            answer=slopes,
            decimals=2,
            steps=[
                rf"The slope on $w$ is $d^T \hat\Sigma_{{xY}} / d^T \hat\Sigma_x d = {shared} / "
                f"{variance}$. Multiply $d$ by it."
            ],
            mistakes={
                "Divide by the variance of $w$, not by the squared length of $d$.": direction
                * shared
                / (direction @ direction),
                ALL_OF_X: ols,
            },
        ),
        Number(
            "kept",
            ask="Find the variance of its fitted values, as a share of the variance of the fitted "
            "values from least squares on both predictors.",
            answer=explained / most,
            decimals=2,
            steps=[
                f"The fit on $w$ explains $({shared})^2 / {variance} = {num(explained)}$.",
                rf"Least squares has $\hat\beta = {tex(ols)}$, and explains "
                rf"$\hat\beta^T \hat\Sigma_{{xY}} = {num(most)}$. Divide.",
            ],
            mistakes={
                "That is the share that is lost.": 1 - explained / most,
                "That is a ratio of standard deviations.": np.sqrt(explained / most),
            },
        ),
        hint=r"Slopes $b$ give fitted values with variance $b^T \hat\Sigma_x b$.",
        fair=explained / most > 0.1,
    )


def some_directions(rng: Rng) -> Givens:
    return {"directions": rng.integers(1, 4, rng.integers(2, 6)), "n": rng.integers(60, 400)}


@question("enough-cases", draw=some_directions, title="How many cases", topic=TOPIC)
def enough_cases(directions: Vector, n: int) -> Problem:
    m, k = len(directions), directions.sum()
    wanted = f.required_sample_size(m, k)
    most = next(size for size in count(1) if f.required_sample_size(m, size + 1) > n)
    return Problem(
        f"Each of {m} responses supplies some constructed predictors: "
        f"{', '.join(map(str, directions))}, "
        "in turn. All the responses are then regressed on all $k$ of them. The rule of thumb for "
        r"$m$ responses is $n \ge \max((m + k)^2, mk + 30, 10k)$.",
        Count(
            "wanted",
            ask="How many cases does the rule call for?",
            answer=wanted,
            steps=[
                f"Adding up gives $k = {k}$. The three terms are {(m + k) ** 2}, {m * k + 30} and "
                f"{10 * k}, and all must be met."
            ],
            mistakes=that_show(
                wanted,
                {
                    "Add up the constructed predictors of all the responses.": (
                        f.required_sample_size(m, directions.max())
                    ),
                    "The constant does not count in $k$.": f.required_sample_size(m, k + 1),
                    "Take the largest of the three terms.": min((m + k) ** 2, m * k + 30, 10 * k),
                },
            ),
        ),
        Count(
            "most",
            ask=f"With {n} cases and these responses, what is the largest $k$ that it allows?",
            answer=most,
            steps=[
                f"$k = {most}$ calls for {f.required_sample_size(m, most)} cases, and "
                f"$k = {most + 1}$ for {f.required_sample_size(m, most + 1)}."
            ],
            mistakes=that_show(
                most,
                {
                    "That meets $10k$, but the other terms must be met too.": n // 10,
                    "Round down. That $k$ needs more cases than there are.": most + 1,
                },
            ),
        ),
        hint="Work out all three terms. The largest is the one that binds.",
    )
