"""Homework 9: linear discriminant analysis, by hand and as a function."""

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Function,
    Givens,
    Label,
    Matrix,
    Problem,
    Rng,
    Vector,
    question,
    tex,
)

from ._common import a_seed, lead, looks_worked


def three_groups(rng: Rng) -> Givens:
    variances, covariances = rng.integers(3, 10, (3, 2)), rng.integers(-1, 3, 3)
    return {
        "sizes": rng.choice(np.arange(5, 26), 3, replace=False),
        "means": rng.integers(-4, 6, (3, 2)),
        "covariances": np.array(
            [[[a, c], [c, b]] for (a, b), c in zip(variances, covariances, strict=True)]
        ),
        "w": rng.integers(-3, 5, 2),
    }


@question("hw09-lda-by-hand", draw=three_groups, title="LDA from summaries", topic="discriminant")
def lda_by_hand(sizes: Vector, means: Matrix, covariances: np.ndarray, w: Vector) -> Problem:
    def scores_with(s_pool: Matrix) -> Vector:
        return f.lda_from_moments(means, s_pool).scores([w])[0]

    pooled = f.pool_covariances(covariances, sizes)
    rule, scores = f.lda_from_moments(means, pooled), scores_with(pooled)
    weighted = " + ".join(rf"{n - 1}\,S_{j}" for j, n in enumerate(sizes, 1))
    return Problem(
        "Two variables were measured in three groups.",
        *(
            rf"Group {j}: $n_{j} = {n}$, $\bar x_{j} = {tex(mean)}^T$, $S_{j} = {tex(S)}$"
            for j, (n, mean, S) in enumerate(zip(sizes, means, covariances, strict=True), 1)
        ),
        rf"A new case is $w = {tex(w)}^T$. Use LDA with equal priors, so that "
        r"$d_j(w) = \hat\alpha_j + \hat\beta_j^T w$ has no term for the prior.",
        Array(
            "s_pool",
            ask="Find the pooled covariance matrix.",
            answer=pooled,
            steps=[rf"$S_{{pool}} = ({weighted}) / ({sizes.sum()} - 3)$"],
            mistakes={
                "You took a plain average. Weight each matrix by $n_j - 1$.": covariances.mean(0),
                "You divided by $n$. The divisor is $n - G$.": pooled * (1 - 3 / sizes.sum()),
                "You weighted by $n_j$, not by $n_j - 1$.": np.average(covariances, 0, sizes),
            },
        ),
        Array(
            "d_scores",
            ask="Find $d_1(w)$, $d_2(w)$ and $d_3(w)$.",
            answer=scores,
            decimals=2,
            slack=0.005,
            weight=2,
            follow=lambda s_pool: scores_with(s_pool) if looks_worked(s_pool) else None,
            steps=[
                r"$\hat\beta_j = S_{pool}^{-1}\bar x_j$ and "
                r"$\hat\alpha_j = -\hat\beta_j^T \bar x_j / 2$, with a column for each group:",
                rule.to_frame(),
                rf"Now work out $\hat\alpha_j + \hat\beta_j^T w$ at $w = {tex(w)}^T$.",
            ],
            mistakes={
                r"You left out the half in $\hat\alpha_j$.": scores + rule.intercept,
                r"You left out the constants $\hat\alpha_j$.": scores - rule.intercept,
                "You used the pooled matrix where its inverse belongs.": (
                    np.vecdot(means @ pooled, w - means / 2)
                ),
            },
        ),
        Label(
            "lda_group",
            ask="To which group is $w$ allocated?",
            options=[1, 2, 3],
            answer=rule.predict([w])[0],
            follow=lambda d_scores: d_scores.argmax() + 1 if looks_worked(d_scores) else None,
            steps=[f"Take the largest of ${tex(scores, 2)}$."],
            mistakes={"The largest score wins, not the smallest.": scores.argmin() + 1},
        ),
        fair=lead(scores) > 0.1 and looks_worked(pooled, covariances.mean(0), scores.round(2)),
    )


def lda_scores(X: Matrix, groups: Vector, w: Vector, diagonal: bool) -> Vector:
    return f.fit_lda(X, groups, "diagonal" if diagonal else "pooled").scores([w])[0]


def divides_by_n(X: Matrix, groups: Vector, w: Vector, diagonal: bool) -> Vector:
    parts = [X[groups == label] for label in np.unique(groups)]
    S = sum(len(part) * np.cov(part.T, ddof=0) for part in parts) / len(X)
    inverse = np.linalg.inv(S * np.eye(len(w)) if diagonal else S)
    return np.array([part.mean(0) @ inverse @ (w - part.mean(0) / 2) for part in parts])


def averages_covariances(X: Matrix, groups: Vector, w: Vector, diagonal: bool) -> Vector:
    means = np.array([X[groups == label].mean(0) for label in np.unique(groups)])
    S = np.mean([np.cov(X[groups == label].T) for label in np.unique(groups)], axis=0)
    slopes = means / np.diag(S) if diagonal else means @ np.linalg.inv(S)
    return np.sum(slopes * (w - means / 2), axis=1)


@question(
    "hw09-lda-function", draw=a_seed, title="Write LDA", topic="discriminant", calculator=False
)
def lda_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)

    def case(labels: list[int], sizes: list[int], p: int, diagonal: bool) -> tuple[object, ...]:
        groups = rng.permutation(np.repeat(labels, sizes))
        X = rng.normal(groups[:, None] / 2, size=(len(groups), p))
        return X.round(2), groups, rng.normal(size=p).round(2), diagonal

    X = np.array([[0.0, 0], [2, 2], [4, 1], [6, 3], [5, 5]])
    example = (X, np.array([0, 0, 1, 1, 1]), np.array([3.0, 1]))
    return Problem(
        "`X` is an $n \\times p$ array with $p \\ge 2$, `groups` an array of $n$ whole-number "
        "labels in no particular order, and `w` one new case. There are two or more groups, of "
        "any sizes from 2 up.",
        Function(
            "lda_scores",
            ask="Return the linear discriminant scores $d_j(w)$ with equal priors and no term "
            "for the prior, one for each group in increasing order of label. The dispersion is "
            "$S_{pool}$, or only its diagonal if `diagonal` is true, and then $p$ may exceed $n$.",
            answer=lda_scores,
            examples=[(*example, False), (*example, True)],
            hidden=[
                case([1, 2, 3], [3, 7, 4], 3, diagonal=False),
                case([-1, 1], [6, 2], 2, diagonal=False),
                case([2, 5, 7, 8], [2, 3, 2, 4], 2, diagonal=True),
                case([0, 1], [2, 3], 7, diagonal=True),
            ],
            steps=[
                "Subtract its group's mean from each row, to get a matrix $R$. Then "
                r"$S_{pool} = R^T R / (n - G)$. With $D$ for that matrix or its diagonal, "
                r"$d_j(w) = \bar x_j^T D^{-1} (w - \bar x_j / 2)$."
            ],
            mistakes={
                "Your pooled covariance divides by $n$, not by $n - G$.": divides_by_n,
                "You averaged the groups' matrices. Weight each by $n_j - 1$.": (
                    averages_covariances
                ),
            },
        ),
    )
