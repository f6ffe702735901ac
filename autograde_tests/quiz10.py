"""Quiz 10: multivariate regression, OPLS, confusion matrices and SVMs, with a calculator."""

from itertools import count

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Count,
    Givens,
    Indices,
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
from ._plane import grid_points, margin_figure


def one_prediction(rng: Rng) -> Givens:
    mu_x, mu_y, step = rng.integers(3, 12), rng.integers(20, 60), rng.choice([-4, -2, 2, 4, 5])
    return {
        "mu_x": mu_x,
        "mu_y": mu_y,
        "var_x": rng.integers(3, 9),
        "cov_x_y2": rng.choice([-4, -3, -2, 2, 3, 4]),
        "cov_y1_y2": rng.integers(2, 9),
        "x": mu_x + step,
        "expected": round(mu_y + step * rng.integers(3, 18) / 10, 1),
    }


@question(
    "quiz10-lost-covariance", draw=one_prediction, title="A lost covariance", topic="regression"
)
def lost_covariance(
    mu_x: int, mu_y: int, var_x: int, cov_x_y2: int, cov_y1_y2: int, x: int, expected: float
) -> Problem:
    slope = (expected - mu_y) / (x - mu_x)
    explained = slope * cov_x_y2
    return Problem(
        rf"$(Y_1, Y_2, x)$ is multivariate normal, with $E(Y_1) = {mu_y}$, $E(x) = {mu_x}$, "
        rf"$\mathrm{{Var}}(x) = {var_x}$, $\mathrm{{Cov}}(x, Y_2) = {cov_x_y2}$ and "
        rf"$\mathrm{{Cov}}(Y_1, Y_2) = {cov_y1_y2}$. Also $E(Y_1 \mid x = {x}) = {num(expected)}$.",
        Number(
            "cov_x_y1",
            ask=r"Find $\mathrm{Cov}(x, Y_1)$.",
            answer=slope * var_x,
            decimals=2,
            steps=[
                f"The slope is $({num(expected)} - {mu_y}) / ({x} - {mu_x}) = {num(slope)}$. It "
                f"is the covariance over the variance of $x$, so multiply by {var_x}."
            ],
            mistakes={
                "That is the slope. Multiply it by the variance of $x$.": slope,
                "You did not subtract the mean of $x$.": (
                    (expected - mu_y) / x * var_x if x else None
                ),
                "You multiplied by the standard deviation, not the variance.": slope * var_x**0.5,
            },
        ),
        Number(
            "error_covariance",
            ask=r"Find $\mathrm{Cov}(Y_1, Y_2 \mid x)$.",
            answer=cov_y1_y2 - explained,
            decimals=2,
            follow=lambda cov_x_y1: unless_near(cov_y1_y2 - cov_x_y1 * cov_x_y2 / var_x, cov_y1_y2),
            steps=[
                r"Take the off-diagonal entry of $\Sigma_y - \Sigma_{yx}\Sigma_x^{-1}\Sigma_{xy}$: "
                f"${cov_y1_y2} - ({num(slope * var_x)})({cov_x_y2}) / {var_x}$."
            ],
            mistakes={
                "You did not divide by the variance of $x$.": cov_y1_y2 - explained * var_x,
                "Subtract the part that $x$ explains. You added it.": cov_y1_y2 + explained,
            },
        ),
    )


def sample_moments(rng: Rng) -> Givens:
    (a, b), c = rng.choice(np.arange(3, 9), 2, replace=False), rng.choice([-2, -1, 1, 2])
    return {
        "sigma_x": np.array([[a, c], [c, b]]),
        "sigma_xy": rng.choice([-3, -2, 1, 2, 3, 4], 2, replace=False),
        "n": rng.integers(45, 260),
        "m": rng.integers(3, 9),
    }


@question("quiz10-one-component", draw=sample_moments, title="Few components", topic="shrinkage")
def one_component(sigma_x: Matrix, sigma_xy: Vector, n: int, m: int) -> Problem:
    length, spread = sigma_xy @ sigma_xy, sigma_xy @ sigma_x @ sigma_xy
    marginal, ols = sigma_xy / np.diag(sigma_x), np.linalg.solve(sigma_x, sigma_xy)
    most = next(k for k in count(1) if f.required_sample_size(m, k) > n) - 1
    by_ols = {"Those are the least squares slopes.": ols}
    return Problem(
        rf"Two predictors and one response have $\hat\Sigma_x = {tex(sigma_x)}$ and "
        rf"$\hat\Sigma_{{xY}} = {tex(sigma_xy)}^T$.",
        Array(
            "opls_slopes",
            ask="Find the two OPLS slopes.",
            answer=length / spread * sigma_xy,
            weight=2,
            steps=[
                r"With $\hat\eta = \hat\Sigma_{xY}$, the slopes are $\hat\lambda\hat\eta$, where "
                r"$\hat\lambda = \hat\eta^T\hat\eta / \hat\eta^T\hat\Sigma_x\hat\eta = "
                f"{length} / {spread}$."
            ],
            mistakes={
                **by_ols,
                r"You turned $\hat\lambda$ upside down.": spread / length * sigma_xy,
                "The score's variance must include the covariance of the predictors.": (
                    length / (sigma_xy**2 @ np.diag(sigma_x)) * sigma_xy
                ),
            },
        ),
        Array(
            "marginal_slopes",
            ask="Find the two slopes of the marginal estimator.",
            answer=marginal,
            steps=[
                f"Divide each covariance by its predictor's variance, ${tex(np.diag(sigma_x))}$."
            ],
            mistakes={
                **by_ols,
                "You divided by standard deviations, not variances.": (
                    sigma_xy / np.sqrt(np.diag(sigma_x))
                ),
            },
        ),
        Count(
            "most_components",
            ask=f"A wider study has $n = {n}$ cases and $m = {m}$ responses. What is the largest "
            r"number $k$ of principal components that $n \ge \max((m + k)^2,\ mk + 30,\ 10k)$ "
            "allows?",
            answer=most,
            steps=[
                f"$k = {most + 1}$ would need {f.required_sample_size(m, most + 1)} cases, and "
                "every smaller $k$ meets all three bounds."
            ],
            mistakes={
                "That is the first $k$ that needs too many cases.": most + 1,
                "You used only $10k$. All three bounds must hold.": n // 10,
            },
        ),
        fair=most >= 2,
    )


def a_binary_study(rng: Rng) -> Givens:
    return {
        "n_1": 10 * rng.integers(3, 9),
        "n_0": 10 * rng.integers(10, 18),
        "mean_0": rng.integers(20, 60),
        "eta": rng.choice([-1, 1]) * rng.integers(40, 160) / 100,
        "sigma_w": rng.integers(20, 60),
    }


@question("quiz10-lost-mean", draw=a_binary_study, title="A lost mean", topic="binary-opls")
def lost_mean(n_1: int, n_0: int, mean_0: int, eta: float, sigma_w: int) -> Problem:
    n = n_0 + n_1
    shares, error = n_1 * n_0 / n**2, np.sqrt(sigma_w / n)
    return Problem(
        f"Of {n} iid cases, {n_1} have $Y = 1$ and {n_0} have $Y = 0$. Among the latter, a "
        f"predictor $x$ has mean {mean_0}. The sample covariance of $x$ and $Y$, with divisor $n$, "
        rf"is $\hat\eta = {eta}$. The variance of $\sqrt n(\hat\eta - \eta)$ is estimated "
        f"as {sigma_w}.",
        Number(
            "mean_1",
            ask="Find the mean of $x$ among the cases with $Y = 1$.",
            answer=mean_0 + eta / shares,
            decimals=2,
            slack=0.005,
            weight=2,
            steps=[
                r"$\hat\eta = \hat\pi_1\hat\pi_0(\bar x_1 - \bar x_0)$, so "
                rf"$\bar x_1 = {mean_0} + ({eta}) / {num(shares)}$."
            ],
            mistakes={
                r"You left out the factor $\hat\pi_1\hat\pi_0$.": mean_0 + eta,
                "The difference is group 1 minus group 0.": mean_0 - eta / shares,
                "That is the difference between the means.": eta / shares,
            },
        ),
        Number(
            "z_statistic",
            ask=r"Find the $z$ statistic, with its sign, for $H_0: \eta = 0$.",
            answer=eta / error,
            decimals=2,
            steps=[rf"$z = {eta} / \sqrt{{{sigma_w} / {n}}}$"],
            mistakes={
                "You did not divide the variance by $n$.": eta / np.sqrt(sigma_w),
                "You divided by the variance, not the standard error.": eta / error**2,
                "That is $z^2$, the chi-square statistic.": (eta / error) ** 2,
            },
        ),
    )


def two_rates(rng: Rng) -> Givens:
    negatives, positives = 10 * rng.integers(9, 20), 10 * rng.integers(3, 8)
    fp, fn = rng.integers(5, 25), rng.integers(3, 14)
    table = [[negatives - fp, fn], [fp, positives - fn]]
    return {
        "negatives": negatives,
        "positives": positives,
        "specificity": round(f.specificity(table), 4),
        "rate": round(f.error_rate(table), 4),
    }


@question("quiz10-lost-table", draw=two_rates, title="A lost table", topic="error-rates")
def lost_table(negatives: int, positives: int, specificity: float, rate: float) -> Problem:
    fp, errors = round((1 - specificity) * negatives), round(rate * (negatives + positives))
    fn = errors - fp
    table = np.array([[negatives - fp, fn], [fp, positives - fn]])
    tpr = f.true_positive_rate(table)

    def tpr_for(counts: Matrix) -> float | None:
        # A table that fits neither the whole set nor its positives was made up.
        fits = counts.sum() == table.sum() or counts[:, 1].sum() == positives
        return f.true_positive_rate(counts) if fits else None

    return Problem(
        f"A validation set has {negatives} cases of group $-1$ and {positives} of group 1, the "
        f"positive group. To four decimals, an SVM has specificity {specificity} and error rate "
        f"{rate} on it.",
        Array(
            "counts",
            ask="Find the confusion matrix in whole numbers, with predictions in rows and the "
            "truth in columns, each in the order $-1$, 1.",
            answer=table,
            weight=2,
            steps=[
                rf"There are $(1 - {specificity}) \times {negatives} = {fp}$ false positives and "
                rf"${rate} \times {negatives + positives} = {errors}$ errors, which leaves {fn} "
                "false negatives. Each column adds up to its group's size."
            ],
            mistakes={
                "You put the truth in rows.": table.T,
                "You put group 1 first.": table[::-1, ::-1],
            },
        ),
        Number(
            "tpr",
            ask="Find the true positive rate.",
            answer=tpr,
            follow=tpr_for,
            steps=[f"$TP / P = {positives - fn} / {positives}$"],
            mistakes={
                "The true positive rate is the sensitivity, not 1 minus it.": 1 - tpr,
                "You divided by the number predicted positive.": table[1, 1] / table[1].sum(),
            },
        ),
    )


def a_line_and_six_cases(rng: Rng) -> Givens | None:
    slopes = rng.choice([0.25, 0.5, 0.75], 2, replace=False) * rng.choice([-1, 1], 2)
    intercept, X = np.round(-slopes @ [4, 4]) + rng.choice([-0.5, 0.5]), grid_points(rng, 6)
    esp = f.esp(intercept, slopes, X)
    z = f.sign_rule(esp)
    wrong = rng.integers(6)
    z[wrong] *= -1
    if abs(z.sum()) > 2 or not esp.all() or abs(esp[wrong]) > 2 or np.sum(z * esp < 1) > 3:
        return None
    return {"X": X, "z": z, "intercept": intercept, "slopes": slopes, "case": rng.integers(6) + 1}


@question("quiz10-fences", draw=a_line_and_six_cases, title="Past the fence", topic="svm")
def fences(X: Matrix, z: Vector, intercept: float, slopes: Vector, case: int) -> Problem:
    esp = f.esp(intercept, slopes, X)
    slack, length = f.slack(z, esp), np.linalg.norm(slopes)
    distance = f.signed_distance(intercept, slopes, X[case - 1])
    return Problem(
        f"A classifier has $ESP = {num(intercept)} {slopes[0]:+}x_1 {slopes[1]:+}x_2$ and fences "
        r"at $ESP = \pm 1$. The six cases have whole-number coordinates.",
        margin_figure((intercept, slopes), X, z),
        Indices(
            "slack_cases",
            ask="Which cases have a slack greater than 0?",
            answer=np.flatnonzero(slack) + 1,
            start=1,
            steps=[rf"$Z \times ESP$ is ${tex(z * esp)}$. A case needs slack if that is below 1."],
            mistakes={
                "Those are misclassified. Any case past its own fence needs slack.": (
                    np.flatnonzero(slack > 1) + 1
                ),
                "You left out the misclassified case.": (
                    np.flatnonzero((slack > 0) & (slack < 1)) + 1
                ),
            },
        ),
        Number(
            "total_hinge",
            ask="Find the sum of the six hinge losses.",
            answer=slack.sum(),
            decimals=2,
            weight=2,
            steps=[rf"Add up $[1 - Z \times ESP]_+$, which is ${tex(slack)}$."],
            mistakes={
                "You counted only the misclassified case.": slack.max(),
                "A case on the safe side of its fence costs 0, not less.": np.sum(1 - z * esp),
                "You measured from the boundary, not from each case's fence.": slack.max() - 1,
            },
        ),
        Number(
            "distance",
            ask=f"Find the signed distance of case {case} from the boundary, positive on the side "
            "that is classified as group 1.",
            answer=distance,
            decimals=2,
            steps=[rf"$ESP / \|\hat\beta\| = {num(esp[case - 1])} / {num(length)}$"],
            mistakes={
                "That is the ESP. Divide it by the length of the slopes.": esp[case - 1],
                "You divided by the squared length of the slopes.": distance / length,
                "You included the intercept in the length.": (
                    esp[case - 1] / np.hypot(intercept, length)
                ),
            },
        ),
        fair=np.count_nonzero(slack) >= 2,
    )


def two_candidates(rng: Rng) -> Givens:
    steep = [rng.integers(3, 7) / 2, -rng.integers(1, 4) / 2]
    return {
        "intercepts": rng.choice([-2, -1, 0.5, 1.5, 3], 2, replace=False),
        "slopes": np.array([steep, [rng.choice([0.5, 1.5]), 0]]),
        "hinge": np.array([rng.integers(10, 50), rng.integers(70, 160)]) / 10,
    }


@question("quiz10-break-even", draw=two_candidates, title="The price of a slope", topic="svm")
def break_even(intercepts: Vector, slopes: Matrix, hinge: Vector) -> Problem:
    extra_loss, with_intercepts = hinge[1] - hinge[0], np.column_stack([intercepts, slopes])

    def tie(penalties: Vector) -> float | None:
        saving = penalties[0] - penalties[1]
        return extra_loss / saving if saving else None

    def tie_part(name: str, ask: str, power: int, mistakes: dict[str, float | None]) -> Number:
        penalties = np.sum(np.abs(slopes) ** power, axis=1)
        return Number(
            name,
            ask=ask,
            answer=tie(penalties),
            decimals=2,
            steps=[
                rf"Solve ${num(hinge[0])} + {num(penalties[0])}\lambda = {num(hinge[1])} + "
                rf"{num(penalties[1])}\lambda$. Any larger $\lambda$ favours B."
            ],
            mistakes={
                **mistakes,
                "You penalised the intercept.": tie(np.sum(np.abs(with_intercepts) ** power, 1)),
            },
        )

    columns = [r"$\beta_0$", r"$\beta_1$", r"$\beta_2$", "Sum of hinge losses"]
    return Problem(
        r"Two hyperplanes are compared by the sum of hinge losses plus $\lambda$ times a penalty.",
        pd.DataFrame(np.column_stack([with_intercepts, hinge]), ["A", "B"], columns),
        tie_part(
            "svm_lambda",
            r"At what $\lambda$ do they tie on the objective of the soft-margin SVM?",
            2,
            {"The penalty is the squared length.": tie(np.linalg.norm(slopes, axis=1))},
        ),
        tie_part(
            "lasso_lambda",
            r"At what $\lambda$ do they tie on the objective of the lasso-SVM?",
            1,
            {"The lasso adds up absolute values.": tie(slopes.sum(axis=1))},
        ),
    )
