"""Homework 10: least squares with several responses, from cross-products, moments and data."""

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

from ._common import unless_near
from ._smokers import PRESSURES, a_sample, predictors_text, sample_text, smokers


def a_small_study(rng: Rng) -> Givens | None:
    n = rng.integers(6, 10)
    x = rng.integers(-2, 5, n)
    design = np.column_stack([np.ones_like(x), x])
    Z = design @ rng.integers(-1, 3, (2, 2)) + rng.integers(-3, 4, (n, 2))
    if np.ptp(x) < 3 or np.linalg.matrix_rank(np.column_stack([design, Z])) < 4:
        return None
    return {"XtX": design.T @ design, "XtZ": design.T @ Z, "ZtZ": Z.T @ Z, "_x": x, "_Z": Z}


@question(
    "hw10-cross-products", draw=a_small_study, title="Only the sums survive", topic="regression"
)
def cross_products(XtX: Matrix, XtZ: Matrix, ZtZ: Matrix, _x: Vector, _Z: Matrix) -> Problem:
    fit, n = f.fit_mreg(_x, _Z), len(_x)
    B, sigma = fit.coefficients, fit.residual_covariance
    sums = sigma * (n - 2)
    # A calculator's four-decimal inverse must still lead to the key, by either formula.
    by_hand = (np.linalg.inv(XtX).round(4) @ XtZ).round(4)
    explained = np.array([by_hand.T @ XtZ, by_hand.T @ XtX @ by_hand])
    drift = max(np.abs(by_hand - B).max(), np.abs((ZtZ - explained) / (n - 2) - sigma).max())

    def three_covariances(sigma_eps: Matrix) -> list[float] | None:
        entries = [sigma_eps[0, 1], 0.0, sigma_eps[1, 1]]
        # With two entries alike, a wrong choice among them would pass.
        return entries if np.diff(np.sort(entries)).min() > 0.05 else None

    return Problem(
        "The mreg1 model $Z = XB + E$ has two responses. The first column of $X$ is all ones and "
        "the second is a predictor. The cases are lost, but these products were saved.",
        rf"$$X^TX = {tex(XtX)}, \quad X^TZ = {tex(XtZ)}, \quad Z^TZ = {tex(ZtZ)}$$",
        Array(
            "b_hat",
            ask=r"Find $\hat B$, with a column for each response and the intercepts in row one.",
            answer=B,
            decimals=2,
            slack=0.005,
            weight=2,
            steps=[rf"$\hat B = (X^TX)^{{-1}}X^TZ = {tex(np.linalg.inv(XtX))}{tex(XtZ)}$"],
            mistakes={
                "That is the transpose. Each response has a column.": B.T,
                "You divided by the diagonal of $X^TX$. Invert the whole matrix.": (
                    XtZ / np.diag(XtX)[:, None]
                ),
            },
        ),
        Array(
            "sigma_eps",
            ask=r"Estimate $\Sigma_\epsilon$ by $\hat E^T\hat E$ over the residual degrees of "
            "freedom, which are $n$ less the number of columns of $X$.",
            answer=sigma,
            decimals=2,
            slack=0.01,
            weight=2,
            follow=lambda b_hat: unless_near((ZtZ - b_hat.T @ XtZ) / (n - 2), ZtZ / (n - 2)),
            steps=[
                f"The first entry of $X^TX$ adds up the ones, so $n = {n}$.",
                rf"$\hat E^T\hat E = Z^TZ - \hat B^TX^TZ = {tex(sums)}$. Divide by {n - 2}.",
            ],
            mistakes={
                "You divided by $n - 1$. The ones count as a column of $X$ too.": sums / (n - 1),
                "You divided by $n$, not by the residual degrees of freedom.": sums / n,
                r"That is $\hat E^T\hat E$, not yet divided.": sums,
            },
        ),
        Array(
            "error_covariances",
            ask=r"Let $\epsilon_{ij}$ be the error of case $i$ in response $j$. Under the model, "
            r"estimate $\mathrm{Cov}(\epsilon_{31}, \epsilon_{32})$, "
            r"$\mathrm{Cov}(\epsilon_{31}, \epsilon_{41})$ and $\mathrm{Var}(\epsilon_{42})$.",
            answer=[sigma[0, 1], 0.0, sigma[1, 1]],
            decimals=2,
            slack=0.01,
            follow=three_covariances,
            steps=[
                r"The errors of one case have covariance matrix $\Sigma_\epsilon$. Those of "
                "different cases are uncorrelated."
            ],
            mistakes={
                "Different cases have uncorrelated errors, even in the same response.": (
                    [sigma[0, 1], sigma[0, 0], sigma[1, 1]]
                ),
                "The two errors of one case may be correlated.": [0, 0, sigma[1, 1]],
            },
        ),
        fair=drift < 0.009 and three_covariances(sigma) is not None,
    )


def four_normal_variables(rng: Rng) -> Givens | None:
    loadings = rng.integers(-2, 3, (4, 3))
    covariance = loadings @ loadings.T + np.diag(rng.integers(1, 4, 4))
    if not covariance.all() or np.abs(covariance - np.diag(np.diag(covariance))).max() > 6:
        return None
    if abs(covariance[0, 2]) == abs(covariance[0, 3]):  # a guess of (1, 1) or (1, -1) could win
        return None
    return {
        "mean": rng.integers(1, 6, 4),
        "covariance": covariance,
        "A": np.array([rng.integers(1, 3), rng.choice([-2, -1, 1, 3])]),
        "w": rng.integers(-4, 12),
    }


@question(
    "hw10-normal-moments",
    draw=four_normal_variables,
    title="Regression from moments",
    topic="regression",
)
def normal_moments(mean: Vector, covariance: Matrix, A: Vector, w: int) -> Problem:
    model = f.mreg_from_moments(mean, covariance, 2)
    mu_y, mu_x = mean[:2], mean[2:]
    sigma_y, sigma_xy, sigma_x = covariance[:2, :2], covariance[2:, :2], covariance[2:, 2:]
    given_w = f.conditional_normal(mean, covariance, 2, [w], A=[A]).mean
    sigma_wy, variance, surprise = A @ sigma_xy, A @ sigma_x @ A, w - A @ mu_x
    with_y1 = sigma_xy[:, 0]
    return Problem(
        r"The vector $(Y_1, Y_2, x_1, x_2)^T$ is multivariate normal, with",
        rf"$$\mu = {tex(mean)}^T, \quad \Sigma = {tex(covariance)}.$$",
        Array(
            "population_b",
            ask=r"Find the mreg2 coefficients of $y = (Y_1, Y_2)^T$ on $x = (x_1, x_2)^T$: the row "
            r"$\alpha^T$, and under it $B_S$.",
            answer=model.coefficients,
            decimals=2,
            slack=0.005,
            steps=[
                rf"$B_S = \Sigma_x^{{-1}}\Sigma_{{xy}} = {tex(sigma_x)}^{{-1}}{tex(sigma_xy)}$",
                rf"$\alpha = \mu_y - B_S^T\mu_x = {tex(model.intercept)}^T$",
            ],
            mistakes={
                r"The intercepts are $\mu_y - B_S^T\mu_x$, not $\mu_y$.": [mu_y, *model.slopes],
                "You took the predictors to come first. Here the responses do.": (
                    f.mreg_from_moments(np.roll(mean, 2), np.roll(covariance, 2, (0, 1)), 2)
                ).coefficients,
            },
        ),
        Array(
            "covariance_given_x",
            ask=r"Find $\mathrm{Cov}(y \mid x)$.",
            answer=model.conditional_covariance,
            decimals=2,
            slack=0.005,
            follow=lambda population_b: unless_near(
                sigma_y - sigma_xy.T @ population_b[1:], sigma_y
            ),
            steps=[rf"$\Sigma_y - \Sigma_{{yx}}B_S = {tex(sigma_y)} - {tex(sigma_xy.T)}B_S$"],
            mistakes={
                r"That is the part that $x$ explains. Subtract it from $\Sigma_y$.": (
                    sigma_y - model.conditional_covariance
                ),
                r"That is $\Sigma_y$. Knowing $x$ reduces it.": sigma_y,
            },
        ),
        Array(
            "mean_given_w",
            ask=rf"Only $w = Ax$ is recorded, with $A = {tex(A)}$. Find $E(y \mid w = {w})$.",
            answer=given_w,
            decimals=2,
            slack=5e-5 * np.abs(sigma_wy * surprise).max(),  # from a four-decimal 1 / variance
            steps=[
                rf"$\mu_w = A\mu_x = {A @ mu_x}$, $\Sigma_w = A\Sigma_xA^T = {variance}$ and "
                rf"$\Sigma_{{yw}} = \Sigma_{{yx}}A^T = {tex(sigma_wy)}^T$.",
                rf"Now use $\mu_y + \Sigma_{{yw}}\Sigma_w^{{-1}}({w} - \mu_w)$.",
            ],
            mistakes={
                "You did not subtract the mean of $w$.": mu_y + sigma_wy * w / variance,
                "Your variance of $w$ leaves out the covariance of the predictors.": (
                    mu_y + sigma_wy * surprise / (A**2 @ np.diag(sigma_x))
                ),
            },
        ),
        Example(
            "useless_a",
            ask="Give another $A$, not all zeros, for which $Y_1$ is independent of $Ax$. Use "
            "whole numbers, or at least four significant digits.",
            answer=[with_y1[1], -with_y1[0]],
            weight=2,
            requires={
                "A must not be all zeros.": np.any,
                "Your Ax is still correlated with the first response.": (
                    lambda a: abs(a @ with_y1) <= 1e-3 * np.abs(a) @ np.abs(with_y1)
                ),
            },
            steps=[
                "Jointly normal variables are independent when they are uncorrelated. So $A$ must "
                rf"be orthogonal to $\mathrm{{Cov}}(x, Y_1) = {tex(with_y1)}^T$."
            ],
        ),
        # The printed A must not answer the last part, nor the printed Cov(y) the second.
        fair=sigma_wy.all() and unless_near(model.conditional_covariance, sigma_y) is not None,
    )


@question(
    "hw10-blood-pressure",
    draw=lambda rng: a_sample(rng, 80),
    title="Two blood pressures at once",
    topic="regression",
    calculator=False,
)
def blood_pressure_fit(rows: Vector, columns: list[str]) -> Problem:
    people = smokers().iloc[rows]
    X, Z = people[columns], people[PRESSURES]
    fit, contrast = f.fit_mreg(X, Z), np.array([1, -1])
    sigma, n = fit.residual_covariance, len(rows)
    variance = contrast @ sigma @ contrast
    return Problem(
        f"{sample_text(rows)} Regress `systolic` and `diastolic` by least squares, with an "
        f"intercept. {predictors_text(columns)}",
        Array(
            "pressure_slopes",
            ask=r"Find $\hat B_S$: a row for each predictor, and the columns systolic, diastolic.",
            answer=fit.slopes,
            columns=PRESSURES,
            steps=[
                r"$\hat B_S = \hat\Sigma_x^{-1}\hat\Sigma_{xy}$, the rows under the constant:",
                fit.to_frame(),
            ],
            mistakes={
                "You left out the intercept.": np.linalg.lstsq(X, Z)[0],
                "Those are marginal slopes, from one predictor at a time.": f.fit_mmle(X, Z).slopes,
            },
        ),
        Number(
            "error_correlation",
            ask="Estimate the correlation between a person's two errors.",
            answer=sigma[0, 1] / np.sqrt(sigma[0, 0] * sigma[1, 1]),
            steps=[
                rf"$\hat\Sigma_\epsilon = {tex(sigma, 2)}$. Divide the covariance by the two "
                "standard deviations."
            ],
            mistakes={
                "That is the correlation of the responses. Use the residuals.": (
                    np.corrcoef(Z.T)[0, 1]
                ),
                "That is the covariance, not the correlation.": sigma[0, 1],
            },
        ),
        Number(
            "pulse_sd",
            ask="Pulse pressure is systolic minus diastolic. Estimate the standard deviation of "
            "its error, given the predictors, on the residual degrees of freedom.",
            answer=np.sqrt(variance),
            decimals=2,
            steps=[
                rf"With the divisor ${n} - 4$, its variance is "
                rf"$\hat\sigma_{{11}} + \hat\sigma_{{22}} - 2\hat\sigma_{{12}} = {num(variance)}$."
            ],
            mistakes={
                "You treated the two errors as uncorrelated.": np.sqrt(sigma.trace()),
                "You divided by $n - 1$. Each slope costs a degree of freedom too.": (
                    np.std(fit.residuals @ contrast, ddof=1)
                ),
                "That is the variance.": variance,
            },
        ),
    )
