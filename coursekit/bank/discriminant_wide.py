"""Discriminant analysis with many variables: when S_pool fails, and what replaces it."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.discriminant import D_J, TOPIC, means_text
from coursekit.problems import (
    Choice,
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

CONTRAST = r"d_2 - d_1 = \sum_k (\bar x_{2k} - \bar x_{1k})(w_k - c_k) / s_k^2"
USABLE = (
    "QDA, LDA and diagonal LDA.",
    "LDA and diagonal LDA, but not QDA.",
    "Diagonal LDA, but neither LDA nor QDA.",
)


def sizes_and_a_dimension(rng: Rng) -> Givens:
    sizes = rng.integers(12, 45, rng.integers(2, 5))
    edges = [3, sizes.min(), sizes.sum() - sizes.size + 1, 3 * sizes.sum()]
    kind = rng.integers(3)
    return {"sizes": sizes, "p": rng.integers(edges[kind], edges[kind + 1])}


@question("lda-singular", draw=sizes_and_a_dimension, title="Too many variables", topic=TOPIC)
def lda_singular(sizes: Vector, p: int) -> Problem:
    n, G, smallest = sum(sizes), len(sizes), min(sizes)
    return Problem(
        f"A study has {G} groups, of sizes ${tex(sizes)}$. Its variables are continuous, and none "
        "is a linear function of the others in the population.",
        Count(
            "most",
            ask="What is the largest number of variables for which $S_{pool}$ has an inverse?",
            answer=n - G,
            steps=[
                "A group's deviations from its own mean sum to zero, so they span at most "
                f"$n_j - 1$ dimensions. Together the groups span at most ${n} - {G}$."
            ],
            mistakes={
                "Each group's mean uses up one dimension, not just the overall mean.": n - 1,
                "Estimating the means uses up some dimensions.": n,
                "That is the limit for QDA. Pooling lets the groups add up.": smallest - 1,
            },
        ),
        Choice(
            "usable",
            ask=f"Which rules can be computed with $p = {p}$ variables?",
            options=USABLE,
            answer=USABLE[int(p >= smallest) + int(p > n - G)],
            steps=[
                rf"QDA inverts every $S_j$, so it needs $p \le {smallest - 1}$. LDA needs "
                rf"$p \le {n - G}$. Diagonal LDA only divides by variances, and works for any $p$."
            ],
        ),
        hint="A covariance matrix from $n_j$ cases has rank at most $n_j - 1$.",
    )


def diagonal_rule(means: Matrix, variances: Vector) -> f.LdaFit:
    return f.lda_from_moments(means, np.diag(variances))


def three_genes(rng: Rng) -> Givens:
    first = rng.integers(4, 10, 3)
    return {
        "means": np.array([first, first + rng.choice([-3, -2, -1, 1, 2, 3], 3)]),
        "variances": rng.choice([0.25, 0.5, 2, 4, 5, 10], 3, replace=False),
        "w": first + rng.integers(-3, 4, 3),
    }


@question("lda-diagonal", draw=three_genes, title="Diagonal and identity LDA", topic=TOPIC)
def lda_diagonal(means: Matrix, variances: Vector, w: Vector) -> Problem:
    def contrast(divisors: Vector) -> float:
        return diagonal_rule(means, divisors).esp(w)[0]

    centre = np.mean(means, axis=0)
    products = np.subtract(means[1], means[0]) * (w - centre)
    diagonal, identity = contrast(variances), contrast(np.ones(len(w)))
    backwards = "That is $d_1 - d_2$."
    return Problem(
        f"Each group's score is ${D_J}$, for some choice of $S$.",
        pd.DataFrame(
            np.vstack([means, variances, w]),
            ["mean of group 1", "mean of group 2", "pooled variance", "new case w"],
            [f"gene {k}" for k in range(1, len(w) + 1)],
        ),
        Number(
            "diagonal",
            ask=r"Find $d_2(w) - d_1(w)$ when $S = \mathrm{diag}(S_{pool})$.",
            answer=diagonal,
            decimals=2,
            steps=[
                f"For a diagonal $S$, ${CONTRAST}$, with the midpoint $c = {tex(centre)}$.",
                f"The products are ${tex(products)}$. Divided by the variances, they are "
                f"${tex(products / variances)}$. Add these: a positive sum chooses group 2.",
            ],
            mistakes={
                "Divide by the variances. You multiplied.": contrast(np.divide(1, variances)),
                "Divide by the variances, not the standard deviations.": contrast(
                    np.sqrt(variances)
                ),
                backwards: -diagonal,
            },
        ),
        Number(
            "identity",
            ask="Find it when $S$ is the identity matrix.",
            answer=identity,
            decimals=2,
            steps=[f"Add the products ${tex(products)}$ as they stand."],
            mistakes={
                backwards: -identity,
                "The difference of the squared distances must be halved.": 2 * identity,
            },
        ),
        hint="A diagonal matrix is inverted entry by entry, so each gene contributes its own term.",
    )


def two_unequal_scales(rng: Rng) -> Givens:
    first = rng.integers(4, 12, 2)
    return {
        "means": np.array([first, first + rng.choice([-4, -2, 2, 4], 2)]),
        "variances": rng.permutation([1, rng.choice([2, 4, 8])]),
    }


@question("lda-disagree", draw=two_unequal_scales, title="Make two rules disagree", topic=TOPIC)
def lda_disagree(means: Matrix, variances: Vector) -> Problem:
    identity, diagonal = diagonal_rule(means, np.ones(2)), diagonal_rule(means, variances)
    centre, gap = np.mean(means, axis=0), np.subtract(means[1], means[0])
    step = np.linalg.solve([gap, gap / variances], [-1, 1]).round(2)
    w = centre + step
    return Problem(
        f"Two groups have means {means_text(means)}, and equal priors. The pooled variances of "
        f"the two variables are ${tex(variances)}$.",
        Example(
            "w",
            ask="Give a case that LDA with the identity matrix puts in group 1, and LDA with "
            r"$\mathrm{diag}(S_{pool})$ puts in group 2. Neither may be a tie.",
            answer=w,
            requires={
                "The identity rule must put it in group 1, so it must be nearer that mean.": (
                    lambda w: identity.esp(w)[0] < -1e-9
                ),
                "The diagonal rule must put it in group 2.": lambda w: diagonal.esp(w)[0] > 1e-9,
            },
            steps=[
                f"Both boundaries pass through the midpoint $c = {tex(centre)}$, and ${CONTRAST}$.",
                f"So a step $v = w - c$ needs ${tex(gap)} \\cdot v < 0$ for the identity rule, and "
                f"${tex(gap / variances)} \\cdot v > 0$ for the diagonal one.",
                f"The step $v = {tex(step)}$ gives {num(gap @ step)} and "
                f"{num(gap / variances @ step)}.",
            ],
        ),
        hint="Start midway between the means. Move towards group 2 in the variable with the small "
        "variance, and towards group 1 in the other.",
    )
