"""The linear, polynomial and radial kernels."""

from typing import Any

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Example,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

RADIAL = r"K(x, w) = \exp(-\gamma \|x - w\|^2)"
NOT_SQUARED = "The radial kernel uses the squared distance. Do not take the square root."
NO_ONE = "You left out the 1 that the polynomial kernel adds before taking the power."


def squared_distance(x: Any, w: Any) -> Any:
    return np.sum((x - w) ** 2, axis=-1)


def products_worked(first: Vector, second: Vector) -> str:
    return " + ".join(f"({num(a)})({num(b)})" for a, b in zip(first, second, strict=True))


def _squares(differences: Vector) -> str:
    return " + ".join(f"({num(difference)})^2" for difference in differences)


def two_cases(rng: Rng) -> Givens:
    x = rng.integers(-3, 4, 3)
    return {
        "x": x,
        "w": x + rng.integers(-2, 3, 3),
        "degree": rng.integers(2, 4),
        "gamma": rng.choice([0.05, 0.1, 0.2, 0.25, 0.3]),
    }


@question("kernel-values", draw=two_cases, title="Three kernels", topic="kernels")
def kernel_values(x: Vector, w: Vector, degree: int, gamma: float) -> Problem:
    inner, squared = f.linear_kernel(x, w), squared_distance(x, w)
    return Problem(
        f"Two cases are $x = {tex(x)}$ and $w = {tex(w)}$.",
        Number(
            "linear",
            ask="Find the linear kernel $K(x, w)$.",
            answer=inner,
            decimals=1,
            steps=[rf"$x^T w = {products_worked(x, w)}$."],
            mistakes={
                "The linear kernel is the inner product alone, with no 1 added.": 1 + inner,
                "That is the squared distance, not the inner product.": squared,
            },
        ),
        Number(
            "polynomial",
            ask=f"Find the polynomial kernel of degree {degree}, with constant term 1.",
            answer=f.polynomial_kernel(x, w, degree=degree),
            decimals=1,
            follow=lambda linear: (1 + linear) ** degree,
            steps=[rf"$(1 + x^T w)^{degree} = ({num(1 + inner)})^{degree}$."],
            mistakes={
                NO_ONE: inner**degree,
                "Add the 1 before taking the power, not after.": 1 + inner**degree,
            },
        ),
        Number(
            "radial",
            ask=rf"Find the radial kernel ${RADIAL}$ with $\gamma = {gamma}$.",
            answer=f.radial_kernel(x, w, gamma=gamma),
            steps=[
                rf"$\|x - w\|^2 = {_squares(x - w)} = {squared}$, so "
                rf"$K = \exp(-{gamma} \times {squared})$."
            ],
            mistakes={
                NOT_SQUARED: np.exp(-gamma * np.sqrt(squared)),
                "You lost the minus sign. A radial kernel is at most 1.": np.exp(gamma * squared),
            },
        ),
        hint="Two of the kernels start from the inner product, and one from the squared distance.",
    )


def a_kernel_value(rng: Rng) -> Givens:
    x = rng.integers(-3, 4, 2)
    return {
        "x": x,
        "w": x + rng.choice([-2, -1, 1, 2], 2),
        "value": rng.integers(50, 91) / 100,
        "times": rng.choice([2, 3]),
    }


@question("kernel-gamma", draw=a_kernel_value, title="Recover gamma", topic="kernels")
def kernel_gamma(x: Vector, w: Vector, value: float, times: int) -> Problem:
    squared, exponent = squared_distance(x, w), -np.log(value)
    gamma = exponent / squared
    return Problem(
        f"A radial kernel ${RADIAL}$ gives the value {value} to $x = {tex(x)}$ and $w = {tex(w)}$.",
        Number(
            "gamma",
            ask=r"Find $\gamma$.",
            answer=gamma,
            steps=[
                rf"$\|x - w\|^2 = {_squares(x - w)} = {squared}$. Take logs: "
                rf"$\gamma = -\ln({value})/{squared}$."
            ],
            mistakes={
                NOT_SQUARED: exponent / np.sqrt(squared),
                "Use the natural logarithm, not base 10.": -np.log10(value) / squared,
                "You lost the minus sign. Gamma is positive.": -gamma,
            },
        ),
        Number(
            "further",
            ask=f"Find the kernel between $x$ and a case {times} times as far from it as $w$ is.",
            answer=f.radial_kernel(x, x + times * (w - x), gamma=gamma),
            slack=0.0015,
            follow=lambda gamma: np.exp(-gamma * times**2 * squared),
            steps=[
                f"The squared distance is multiplied by {times**2}, so the kernel is "
                f"${value}^{times**2}$. Influence fades quickly with distance."
            ],
            mistakes={
                "The squared distance grows by the square of that factor.": value**times,
                "The kernel falls exponentially, not in proportion to distance.": value / times,
            },
        ),
        hint="Take the natural logarithm of both sides.",
        fair=value ** (times**2) > 0.02,
    )


def a_far_case(rng: Rng) -> Givens | None:
    x, w = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4], 2), rng.integers(-6, 7, 2)
    if not 1 <= x @ w <= 9 or squared_distance(x, w) < 30:
        return None
    return {"x": x, "value": (1 + x @ w) ** 2, "_w": w}


@question("kernel-far-but-alike", draw=a_far_case, title="Two kinds of likeness", topic="kernels")
def kernel_far_but_alike(x: Vector, value: int, _w: Vector) -> Problem:
    return Problem(
        rf"Let $x = {tex(x)}$. Compare the polynomial kernel $(1 + x^T w)^2$ with the radial "
        r"kernel $\exp(-0.1 \|x - w\|^2)$.",
        Example(
            "w",
            ask=f"Give a case $w$ whose polynomial kernel with $x$ is {value} (to within 0.05) and "
            "whose radial kernel with $x$ is below 0.05. Keep each coordinate within 100 of 0.",
            answer=_w,
            requires={
                "Keep each coordinate within 100 of 0.": lambda w: np.abs(w).max() <= 100,
                "The polynomial kernel does not have the value asked for.": (
                    lambda w: abs(f.polynomial_kernel(x, w, degree=2) - value) <= 0.05
                ),
                "The radial kernel is too large. Move further away, at right angles to x.": (
                    lambda w: f.radial_kernel(x, w, gamma=0.1) < 0.05
                ),
            },
            steps=[
                rf"The polynomial kernel is {value} all along the line $x^T w = {x @ _w}$.",
                r"The radial kernel is below 0.05 once $\|x - w\|^2 > -10 \ln 0.05 = "
                f"{num(-10 * np.log(0.05), 2)}$. So walk along that line until you are far enough "
                f"away: ${tex(_w)}$ is at squared distance {squared_distance(x, _w)}.",
            ],
        ),
        hint="Moving $w$ at right angles to $x$ changes the distance but not the inner product.",
    )
