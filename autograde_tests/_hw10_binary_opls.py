"""Homework 10: the mean difference as a direction, and inference for it."""

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Array,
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

from ._smokers import a_sample, predictors_text, sample_text, smokers


def two_summaries(rng: Rng) -> Givens | None:
    means = rng.integers(2, 8, (2, 2))
    variances, covariances = rng.integers(8, 20, (2, 2)), rng.integers(2, 7, 2)
    if not np.all(means[1] - means[0]):
        return None
    return {
        "sizes": rng.choice([20, 25, 40, 50], 2, replace=False),
        "means": means,
        "covariances": np.array(
            [[[a, c], [c, b]] for (a, b), c in zip(variances, covariances, strict=True)]
        ),
        "share": rng.integers(30, 81) / 100,
    }


def poor_direction_part(eta: Vector, share: float) -> Example:
    def share_kept(sigma: Matrix) -> float:
        return eta @ eta / np.sqrt((eta @ sigma @ eta) * (eta @ np.linalg.solve(sigma, eta)))

    stretch = ((1 + np.sqrt(1 - share**2)) / share) ** 2
    slanted = np.array([eta[0] - eta[1], eta[0] + eta[1]])
    return Example(
        "awkward_sigma",
        ask=r"Now let two populations have these means and one covariance matrix $\Sigma$. A "
        r"score $a^Tx$ separates them by $|a^T\eta| / \sqrt{a^T\Sigma a}$, which is at best "
        rf"$\sqrt{{\eta^T\Sigma^{{-1}}\eta}}$. Give a $\Sigma$ for which $a = \eta$ reaches only "
        f"{share} of the best, to within 0.01.",
        answer=(np.eye(2) + (stretch - 1) * np.outer(slanted, slanted) / (slanted @ slanted)).round(
            4
        ),
        weight=2,
        requires={
            "A covariance matrix is symmetric.": (
                lambda S: abs(S[0, 1] - S[1, 0]) <= 1e-5 * np.abs(S).max()
            ),
            "The matrix must be positive definite.": (
                lambda S: np.linalg.eigvalsh(S + S.T)[0] > 1e-12 * np.abs(S).max()
            ),
            "The mean difference reaches another share of the best separation.": (
                lambda S: abs(share_kept(S + S.T) - share) <= 0.0101
            ),
        },
        steps=[
            r"The mean difference is best when it is an eigenvector of $\Sigma$, and poor when "
            r"the groups are stretched at a slant to it. Put the eigenvectors at 45 degrees to "
            rf"$\eta$, with eigenvalues 1 and $t$. The share is $2\sqrt t / (1 + t)$, so take "
            f"$t = {num(stretch, 2)}$."
        ],
    )


@question("hw10-two-samples", draw=two_summaries, title="The mean difference", topic="binary-opls")
def two_samples(sizes: Vector, means: Matrix, covariances: np.ndarray, share: float) -> Problem:
    n, eta = sizes.sum(), means[1] - means[0]
    sigma = np.tensordot(n / sizes, covariances, 1)

    def wald(sigma_w: Matrix) -> float:
        return n * eta @ np.linalg.solve(sigma_w, eta)

    by_hand = n * eta @ np.linalg.inv(sigma).round(4) @ eta
    return Problem(
        "Two variables were measured in two independent samples.",
        *(
            rf"Group {j}: $n_{j} = {size}$, $\bar x_{j} = {tex(mean)}^T$, $S_{j} = {tex(S)}$"
            for j, (size, mean, S) in enumerate(zip(sizes, means, covariances, strict=True))
        ),
        r"Let $\eta = \mu_1 - \mu_0$ and $n = n_0 + n_1$, so that $\sqrt n(\hat\eta - \eta)$ is "
        r"about $N_2(0, \Sigma_w)$. Do not assume that the groups have equal covariance matrices.",
        Array(
            "sigma_w",
            ask=r"Find $\hat\Sigma_w$.",
            answer=sigma,
            decimals=2,
            steps=[rf"$\hat\Sigma_w = {n}\,S_0 / {sizes[0]} + {n}\,S_1 / {sizes[1]}$"],
            mistakes={
                r"That is the covariance of $\hat\eta$. Multiply it by $n$.": sigma / n,
                "You pooled the two matrices.": (
                    f.pool_covariances(covariances, sizes) * np.sum(n / sizes)
                ),
            },
        ),
        Number(
            "wald",
            ask=r"Find the chi-square Wald statistic for $H_0: \eta = 0$.",
            answer=wald(sigma),
            decimals=1,
            slack=0.05,
            # A diagonal matrix leaves nothing to invert.
            follow=lambda sigma_w: wald(sigma_w) if abs(sigma_w[0, 1]) > 0.01 else None,
            steps=[
                rf"With $\hat\eta = {tex(eta)}^T$, work out "
                rf"${n}\,\hat\eta^T\hat\Sigma_w^{{-1}}\hat\eta$. It has 2 degrees of freedom."
            ],
            mistakes={
                "You left out the factor $n$.": wald(sigma) / n,
                "You added two squared $z$ statistics, but the estimates are correlated.": (
                    wald(np.diag(np.diag(sigma)))
                ),
            },
        ),
        poor_direction_part(eta, share),
        fair=wald(sigma) < 30 and abs(by_hand - wald(sigma)) < 0.05,
    )


@question(
    "hw10-high-pressure",
    draw=lambda rng: a_sample(rng, 300),
    title="One score for high blood pressure",
    topic="binary-opls",
    calculator=False,
)
def high_pressure(rows: Vector, columns: list[str]) -> Problem:
    X, y = smokers()[columns].to_numpy()[rows], (smokers().systolic.to_numpy()[rows] >= 140) * 1
    fit, logistic, ols = f.fit_binary_opls(X, y), f.fit_logistic(X, y), f.fit_mreg(X, y)
    estimate, ratios = fit.inference, ols.slopes / logistic.slopes
    error = estimate.standard_errors[0]
    return Problem(
        f"{sample_text(rows)} Treat them as iid cases, with $Y = 1$ if `systolic` is 140 or more "
        f"and $Y = 0$ otherwise. {predictors_text(columns)} "
        r"Let $\hat\eta = \hat\pi_1\hat\pi_0(\bar x_1 - \bar x_0)$.",
        Array(
            "age_interval",
            ask=r"Find the large-sample 95% interval for the entry of $\eta$ that belongs to age.",
            answer=estimate.intervals()[0],
            decimals=2,
            slack=0.005,
            steps=[
                f"The estimate is ${num(fit.eta[0])}$. "
                r"The products $(x_i - \bar x)(Y_i - \bar Y)$ "
                rf"have sample variance ${num(estimate.sigma_w[0, 0])}$, so its standard error is "
                f"${num(error)}$. Go 1.96 standard errors each way."
            ],
            mistakes={
                r"That is the two-sample interval, for $\mu_1 - \mu_0$.": (
                    f.binary_eta(X, y, sampling="two-sample").intervals()[0]
                ),
                r"You did not divide $\hat\Sigma_w$ by $n$.": (
                    fit.eta[0] + np.array([-1.96, 1.96]) * error * np.sqrt(len(y))
                ),
            },
        ),
        Array(
            "opls_slopes",
            ask=r"Fit a logistic regression, with an intercept, on the one score $\hat\eta^Tx$. "
            "Find the slopes that it gives to the three predictors.",
            answer=fit.slopes,
            decimals=4,
            steps=[
                rf"The score's slope is $\hat\lambda = {num(fit.multiplier)}$. Multiply "
                rf"$\hat\eta = {tex(fit.eta)}^T$ by it."
            ],
            mistakes={
                "Those come from logistic regression on all three predictors.": logistic.slopes,
                "You regressed on the score by least squares.": f.fit_opls(X, y).slopes,
                r"That is $\hat\eta$. Multiply it by $\hat\lambda$.": fit.eta,
            },
        ),
        Array(
            "slope_ratios",
            ask="Now regress $Y$ on all three predictors, by least squares and by unpenalised "
            "logistic regression, run to full convergence as `ck.fit_logistic` does. Divide each "
            "least squares slope by its logistic slope.",
            answer=ratios,
            slack=0.002,  # scikit-learn's default solver stops early on unscaled predictors
            steps=[
                f"Divide ${tex(ols.slopes)}$ by ${tex(logistic.slopes)}$. The ratios are often "
                "alike, for the two fits tend to point the same way. No theorem makes them equal."
            ],
            mistakes={
                "You divided the logistic slopes by the least squares slopes.": 1 / ratios,
                "You divided by the OPLS slopes.": ols.slopes / fit.slopes,
            },
        ),
        fair=np.abs(logistic.slopes).min() > 0.003,
    )
