"""The support-vector expansion of the kernel SVM."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.kernels import NO_ONE, NOT_SQUARED, RADIAL, products_worked, squared_distance
from coursekit.bank.programs import a_hidden_seed, listing
from coursekit.problems import (
    Array,
    Count,
    Function,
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

EXPANSION = r"\mathrm{ESP} = \hat\beta_0 + \sum_i \hat\alpha_i K(x, x_i)"
NO_INTERCEPT = "You left out the intercept."


def _a_small_svm(rng: Rng) -> tuple[Matrix, Vector, float, Any]:
    """Six distinct cases on a grid, their labels, a gamma and the radial SVM fitted to them."""
    cases = np.column_stack(np.divmod(rng.choice(25, 6, replace=False), 5))
    order = np.argsort(np.argsort(cases @ rng.normal(size=2)))
    z = np.where(order < 3, -1, 1)
    gamma = float(rng.choice([0.1, 0.2, 0.25]))
    return cases, z, gamma, f.fit_svm(cases, z, lam=0.2, kernel="radial", gamma=gamma)


def a_fitted_expansion(rng: Rng) -> Givens | None:
    cases, z, gamma, fit = _a_small_svm(rng)
    weights, x = np.zeros(len(z)), rng.integers(0, 5, 2)
    weights[fit.support] = fit.weights.round(2)
    if np.count_nonzero(weights) > 4 or squared_distance(cases, x).min() == 0:
        return None
    intercept = round(fit.intercept, 2)
    return {
        "cases": cases,
        "z": z,
        "weights": weights,
        "intercept": intercept,
        "gamma": gamma,
        "x": x,
    }


@question(
    "kernel-esp", draw=a_fitted_expansion, title="Classify with a kernel SVM", topic="kernels"
)
def kernel_esp(
    cases: Matrix, z: Vector, weights: Vector, intercept: float, gamma: float, x: Vector
) -> Problem:
    kernel, squared = f.radial_kernel(x, cases, gamma=gamma), squared_distance(cases, x)
    esp = intercept + weights @ kernel
    index = pd.RangeIndex(1, len(z) + 1, name="Case")
    work = {"Squared distance": squared, "Kernel": kernel, "Weight times kernel": weights * kernel}
    return Problem(
        rf"An SVM has ${EXPANSION}$, with $\hat\beta_0 = {num(intercept)}$, ${RADIAL}$ and "
        rf"$\gamma = {gamma}$. Here are its training cases, with weights $\hat\alpha_i$.",
        pd.DataFrame({"X1": cases[:, 0], "X2": cases[:, 1], "Z": z, "Weight": weights}, index),
        Number(
            "esp",
            ask=f"Find the ESP at $x = {tex(x)}$.",
            answer=esp,
            slack=0.0005,
            steps=[
                "Only the support vectors, which have weights other than 0, need any work.",
                pd.DataFrame(work, index)[weights != 0].round(4),
                f"The last column adds up to ${num(weights @ kernel)}$. Add the intercept, "
                f"${num(intercept)}$.",
            ],
            mistakes={
                NO_INTERCEPT: esp - intercept,
                "The weights already carry the sign of Z. Do not multiply by it again.": (
                    intercept + (z * weights) @ kernel
                ),
                NOT_SQUARED: intercept + weights @ np.exp(-gamma * np.sqrt(squared)),
            },
        ),
        Label(
            "group",
            ask="Classify $x$.",
            options=[-1, 1],
            answer=f.sign_rule(esp),
            follow=lambda esp: f.sign_rule(esp),
            steps=[f"The class is the sign of the ESP, ${num(esp)}$."],
            mistakes={"The cutoff for an ESP is 0, not 0.5.": 1 if esp >= 0.5 else -1},
        ),
        hint="Skip the cases whose weight is 0. For the others, start with the squared distance.",
        fair=abs(esp) > 0.05,
    )


def a_smudged_fit(rng: Rng) -> Givens | None:
    _, z, gamma, fit = _a_small_svm(rng)
    weights = fit.weights.round(2)
    on_fence = np.flatnonzero(fit.slack[fit.support] < 1e-4)
    if len(weights) > 4 or not on_fence.size or np.abs(weights).min() < 0.1:
        return None
    return {
        "z": z[fit.support],
        "known": weights[:-1],
        "gram": f.radial_kernel(fit.support_vectors, gamma=gamma).round(2),
        "on_fence": rng.choice(on_fence) + 1,
    }


@question("kernel-intercept", draw=a_smudged_fit, title="Rebuild a kernel SVM", topic="kernels")
def kernel_intercept(z: Vector, known: Vector, gram: Matrix, on_fence: int) -> Problem:
    weight, row, label = -known.sum(), gram[on_fence - 1], z[on_fence - 1]
    total = np.r_[known, weight] @ row
    index = pd.RangeIndex(1, len(z) + 1, name="i")
    table = pd.DataFrame(gram, index, [f"$K(x_i, x_{j})$" for j in index])
    table.insert(0, "Weight", np.r_[known, np.nan])
    table.insert(0, "Z", z)
    return Problem(
        f"An SVM has ${EXPANSION}$. The table lists all its support vectors, but the last weight "
        f"and the intercept are lost. Support vector {on_fence} lies exactly on its fence.",
        table,
        Number(
            "weight",
            ask=rf"Find $\hat\alpha_{len(z)}$.",
            answer=weight,
            decimals=2,
            steps=[f"An SVM's weights add up to 0, and the others add up to ${num(known.sum())}$."],
            mistakes={
                "The weights add up to 0, not to 1.": 1 + weight,
                "That is the sum of the others. The last weight must cancel it.": -weight,
            },
        ),
        Number(
            "intercept",
            ask=r"Find $\hat\beta_0$.",
            answer=label - total,
            follow=lambda weight: label - np.r_[known, weight] @ row,
            steps=[
                f"On its fence a case has ESP equal to its $Z$, here ${label}$.",
                rf"Its sum is ${products_worked(np.r_[known, weight], row)} = {num(total)}$, so "
                rf"$\hat\beta_0 = {label} - ({num(total)})$.",
            ],
            mistakes={
                "You set the ESP to 0, which is the boundary. A fence has ESP 1 or -1.": -total,
                "That is the other group's fence.": -label - total,
                "The sum includes the case's kernel with itself.": (
                    label - total + np.r_[known, weight][on_fence - 1] * row[on_fence - 1]
                ),
            },
        ),
        hint="What do the weights add up to? And what is the ESP of a case on its fence?",
    )


def a_quadratic_rule(rng: Rng) -> Givens:
    left, right = rng.integers(1, 7, 2) / 10
    sign = rng.choice([-1, 1])
    return {
        "points": np.sort(rng.choice(np.arange(-3, 5), 3, replace=False)),
        "weights": sign * np.array([left, -left - right, right]).round(1),
        "intercept": -sign * rng.integers(5, 40) / 10,
    }


@question("kernel-boundary", draw=a_quadratic_rule, title="A curved boundary", topic="kernels")
def kernel_boundary(points: Vector, weights: Vector, intercept: float) -> Problem:
    def zeros(coefficients: Any) -> Vector | None:
        found = np.roots(coefficients)
        return np.sort(found) if len(found) == 2 and np.isrealobj(found) else None

    a, b, c = weights @ points**2, 2 * weights @ points, intercept + weights.sum()
    discriminant = b**2 - 4 * a * c
    flips = zeros([a, b, c])
    return Problem(
        rf"With one predictor and the kernel $K(x, w) = (1 + xw)^2$, a classifier has "
        rf"${EXPANSION}$. Here $\hat\beta_0 = {num(intercept)}$, the support vectors are "
        f"${tex(points)}$, and their weights are ${tex(weights)}$.",
        Array(
            "coefficients",
            ask="Write the ESP as $ax^2 + bx + c$, and give $a$, $b$ and $c$.",
            answer=[a, b, c],
            decimals=1,
            steps=[
                "Expand each kernel: $(1 + x x_i)^2 = x_i^2 x^2 + 2 x_i x + 1$.",
                f"$a = {products_worked(weights, points**2)}$.",
                f"$b = 2[{products_worked(weights, points)}]$.",
                r"$c = \hat\beta_0 + \sum_i \hat\alpha_i$, and the weights add up to 0.",
            ],
            mistakes={
                "The cross term of a square has a factor 2.": [a, b / 2, c],
                NO_ONE: [a, 0.0, c],
                NO_INTERCEPT: [a, b, 0.0],
            },
        ),
        Array(
            "flips",
            ask="Find the two values of $x$ at which the class changes, the smaller first.",
            answer=np.zeros(2) if flips is None else flips,
            decimals=2,
            follow=zeros,
            steps=[
                "Solve ESP = 0: "
                rf"$x = ({num(-b)} \pm \sqrt{{{num(discriminant)}}})/({num(2 * a)})$. "
                "A linear kernel could change class only once."
            ],
            mistakes={
                "The quadratic formula starts with minus b.": zeros([a, -b, c]),
                "The quadratic formula divides by 2a, not a.": zeros([a, 2 * b, 4 * c]),
            },
        ),
        hint="Multiply out the three squares, and collect the powers of $x$.",
        fair=abs(a) > 0.45 and discriminant > 1,
    )


def a_fit_size(rng: Rng) -> Givens:
    n = rng.integers(40, 300)
    return {"n": n, "support": rng.integers(8, n // 2), "new": rng.integers(5, 40)}


@question("kernel-count", draw=a_fit_size, title="Count the kernel values", topic="kernels")
def kernel_count(n: int, support: int, new: int) -> Problem:
    pairs = n * (n - 1) // 2
    return Problem(
        f"A polynomial-kernel SVM is fitted to {n} cases, and has {support} support vectors.",
        Count(
            "to_fit",
            ask="How many values $K(x_i, x_j)$ does the fit use? Count $K(x_i, x_j)$ and "
            "$K(x_j, x_i)$ as one, and include $i = j$.",
            answer=pairs + n,
            steps=[rf"There are ${n} \times {n - 1}/2 = {pairs}$ pairs, and {n} diagonal values."],
            mistakes={
                "That counts pairs of different cases only. Add the n values with i = j.": pairs,
                "The kernel is symmetric, so each pair counts once.": n**2,
            },
        ),
        Count(
            "to_predict",
            ask=f"How many kernel values does the expansion need to classify {new} new cases?",
            answer=support * new,
            steps=[rf"The other weights are 0, so it needs ${new} \times {support}$."],
            mistakes={
                "Only the support vectors enter the ESP.": n * new,
                "That is for one new case.": support,
            },
        ),
        hint="Picture the symmetric table of kernel values. Which weights are 0 after the fit?",
    )


def radial_esp(
    x: np.ndarray, vectors: np.ndarray, weights: np.ndarray, intercept: float, gamma: float
) -> float:
    squared_distances = np.sum((vectors - x) ** 2, axis=1)
    return intercept + weights @ np.exp(-gamma * squared_distances)


def esp_unsquared(
    x: Vector, vectors: Matrix, weights: Vector, intercept: float, gamma: float
) -> float:
    return intercept + weights @ np.exp(-gamma * np.linalg.norm(vectors - x, axis=1))


def esp_no_intercept(
    x: Vector, vectors: Matrix, weights: Vector, intercept: float, gamma: float
) -> float:
    return weights @ np.exp(-gamma * np.sum((vectors - x) ** 2, axis=1))


@question(
    "kernel-write-esp",
    draw=a_hidden_seed,
    title="Write the expansion",
    topic="kernels",
    calculator=False,
)
def kernel_write_esp(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)
    hidden = [
        (rng.normal(size=p), rng.normal(size=(n, p)), rng.normal(size=n), *rng.uniform(0.1, 0.9, 2))
        for n, p in ((4, 2), (3, 3), (2, 5), (6, 1))
    ]
    example = np.array([0.0, 1]), np.array([[0.0, 1], [2, 1]]), np.array([1.0, -1]), 0.5, 0.25
    return Problem(
        f"A radial SVM has ${EXPANSION}$, with ${RADIAL}$. The array `vectors` has a row for each "
        "support vector, `weights` has an entry for each, and `x` is one new case.",
        Function(
            "radial_esp",
            ask="Return the ESP of `x`.",
            answer=radial_esp,
            examples=[example],
            hidden=hidden,
            steps=[listing(radial_esp)],
            mistakes={NOT_SQUARED: esp_unsquared, NO_INTERCEPT: esp_no_intercept},
        ),
        hint="`vectors - x` subtracts `x` from every row. Sum the squares along `axis=1`.",
    )
