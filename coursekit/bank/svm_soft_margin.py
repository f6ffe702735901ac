"""The soft margin: slack, the penalised losses, and the support-vector expansion."""

from functools import cache

import numpy as np
import pandas as pd

from coursekit import datasets
from coursekit import formulas as f
from coursekit.bank.summaries import nonzero
from coursekit.bank.svm import GRID, TOPIC, cases_figure, cases_table, esp_tex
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

CRITERION = r"$\sum_i [1 - Z_i SP_i]_+ + \lambda \|\beta\|_2^2$"
NEGATIVE_LOSS = "A case behind its fence has a loss of 0, not a negative one."


def overlapping_cases(rng: Rng) -> Givens | None:
    X = rng.choice(GRID, 7, replace=False)
    slopes = rng.permutation([0.5, rng.choice([0.25, 0.5])]) * rng.choice([-1, 1], 2)
    intercept = -slopes @ rng.integers(3, 5, 2)
    esp = f.esp(intercept, slopes, X)
    z = f.sign_rule(esp) * np.where(rng.random(7) < 0.25, -1, 1)
    if not esp.all() or abs(z.sum()) > 3 or (z * esp < 0).sum() > 3:
        return None
    return {"X": X, "z": z, "intercept": intercept, "slopes": slopes}


@question("svm-slack", draw=overlapping_cases, title="Slack and mistakes", topic=TOPIC)
def svm_slack(X: Matrix, z: Vector, intercept: float, slopes: Vector) -> Problem:
    esp = f.esp(intercept, slopes, X)
    slack = f.slack(z, esp)
    wrong, past, inside = (np.flatnonzero(c) + 1 for c in (slack > 1, slack > 0, abs(esp) < 1))
    return Problem(
        f"A candidate for a soft margin classifier has $ESP = {esp_tex(intercept, slopes)}$. It "
        r"must satisfy $Z_i ESP_i \ge 1 - \epsilon_i$, with each $\epsilon_i \ge 0$.",
        cases_table(X, z),
        cases_figure(X, z, (intercept, slopes)),
        Array(
            "slack",
            ask=r"Find the least slack $\epsilon_i$ of each case, in order.",
            answer=slack,
            decimals=2,
            steps=[
                f"The ESPs are ${tex(esp)}$.",
                f"Multiplying by $Z$ gives ${tex(z * esp)}$. The slack is the shortfall from 1.",
            ],
            mistakes={
                NEGATIVE_LOSS: 1 - z * esp,
                "Multiply each ESP by its $Z$ first.": f.slack(1, esp),
                "Slack is measured from the fence, not the boundary.": np.maximum(0, -z * esp),
            },
        ),
        Indices(
            "wrong",
            ask="Which cases are misclassified?",
            answer=wrong,
            start=1,
            follow=lambda slack: np.flatnonzero(slack > 1) + 1,
            steps=["A slack above 1 puts a case on the wrong side of the boundary."],
            mistakes={
                "A case can pass its fence and still be on the right side of the boundary.": past,
                "Those are the cases between the fences.": inside,
            },
        ),
        Number(
            "budget",
            ask="What is the smallest budget $D$ for the slacks that allows this classifier?",
            answer=slack.sum(),
            decimals=2,
            follow=lambda slack: slack.sum(),
            steps=[r"The budget requires $\sum_i \epsilon_i \le D$, so add up the slacks."],
            mistakes={
                "Correctly classified cases past their fence use the budget too.": slack[
                    slack > 1
                ].sum(),
                "The budget limits the total slack, not the number of errors.": len(wrong),
            },
        ),
        hint=r"Work out $Z \cdot ESP$ for each case. It is 1 on its fence and 0 on the boundary.",
        fair=len(wrong) > 0 and len(inside) > 0,
    )


def four_scores(rng: Rng) -> Givens:
    z = rng.permutation([-1, -1, 1, 1])
    agreement = rng.permutation(rng.integers([-12, 1, 11, -5], [0, 10, 30, 20])) / 10
    return {
        "z": z,
        "esp": z * agreement,
        "slopes": rng.permutation([*nonzero(rng, 4, 2) / 2, 0]),
        "lam": rng.choice([0.5, 2, 3, 4]),
    }


@question("svm-criteria", draw=four_scores, title="Three penalised losses", topic=TOPIC)
def svm_criteria(z: Vector, esp: Vector, slopes: Vector, lam: float) -> Problem:
    hinge, logistic = f.hinge_loss(z, esp), f.logistic_loss(z, esp)
    ridge, lasso = lam * slopes @ slopes, lam * np.abs(slopes).sum()
    loss = hinge.sum()
    return Problem(
        rf"A linear classifier with slopes ${tex(slopes)}$ gives its four training cases these "
        rf"ESPs. Each criterion below is a sum of losses plus $\lambda = {num(lam)}$ times a "
        "penalty on the slopes, with no factor of one half.",
        pd.DataFrame({"$Z$": z, "ESP": esp}),
        Number(
            "svm",
            ask="Evaluate the criterion of the soft margin SVM.",
            answer=loss + ridge,
            decimals=2,
            steps=[
                rf"The hinge losses $[1 - Z \cdot ESP]_+$ are ${tex(hinge)}$, with "
                rf"sum {num(loss)}.",
                rf"Add $\lambda \|\beta\|_2^2 = {num(lam)}({num(slopes @ slopes)})$.",
            ],
            mistakes={
                NEGATIVE_LOSS: (1 - z * esp).sum() + ridge,
                "The penalty is the squared length.": loss + lam * np.linalg.norm(slopes),
                "Add up the losses. Do not average them.": hinge.mean() + ridge,
            },
        ),
        Number(
            "lasso_svm",
            ask="Evaluate the criterion of the lasso-SVM.",
            answer=loss + lasso,
            decimals=2,
            follow=lambda svm: svm - ridge + lasso,
            steps=[
                rf"The losses are the same. Add $\lambda \|\beta\|_1 = "
                f"{num(lam)}({num(lasso / lam)})$."
            ],
            mistakes={
                "Add the absolute values of the slopes.": loss + lam * slopes.sum()
                if slopes.min() < 0
                else None,
                "The lasso penalty is not squared.": loss + lasso**2 / lam,
            },
        ),
        Number(
            "ridge_logistic",
            ask="Evaluate the criterion of ridge logistic regression.",
            answer=logistic.sum() + ridge,
            decimals=2,
            steps=[
                rf"The losses $\ln(1 + e^{{-Z \cdot ESP}})$ are ${tex(logistic)}$. None is exactly "
                f"0. Add the same penalty as the SVM's, {num(ridge)}."
            ],
            mistakes={
                r"The exponent is minus $Z \cdot ESP$.": f.logistic_loss(-z, esp).sum() + ridge,
                "Use the natural logarithm.": logistic.sum() / np.log(10) + ridge,
            },
        ),
        hint=r"Both losses depend on a case only through $Z \cdot ESP$.",
    )


def two_clumps(rng: Rng) -> Givens:
    left, half, each = rng.integers(0, 6), rng.integers(2, 5), rng.integers(2, 5)
    return {
        "places": np.array([left, left + 2 * half]),
        "each": each,
        "lam": each * half**2 + rng.integers(3, 30),
    }


@question("svm-lambda", draw=two_clumps, title="When the margin turns soft", topic=TOPIC)
def svm_lambda(places: Vector, each: int, lam: float) -> Problem:
    half = (places[1] - places[0]) / 2
    fit = f.fit_svm(np.repeat(places, each), np.repeat([-1, 1], each), lam)
    slope, pull, limit = fit.slopes[0], each * half, each * half**2
    return Problem(
        f"With one predictor, {each} cases of group $-1$ lie at $x = {places[0]}$, and {each} of "
        f"group 1 at $x = {places[1]}$. An SVM minimises {CRITERION}. By symmetry, you may take "
        rf"$SP = \beta (x - {num(places.mean())})$.",
        Number(
            "slope",
            ask=rf"Find $\hat\beta$ when $\lambda = {lam}$.",
            answer=slope,
            steps=[
                rf"Every case has $Z \cdot SP = {num(half)}\beta$. Up to the hard margin's slope, "
                rf"$1/{num(half)}$, the criterion is ${2 * each}(1 - {num(half)}\beta) + "
                rf"{lam}\beta^2$. Beyond it, only the penalty is left, and that rises.",
                rf"The derivative is 0 at $\beta = {num(pull)} / {lam}$, which is in that range.",
            ],
            mistakes={
                "That is the hard margin. Here the penalty makes a smaller slope pay.": 1 / half,
                r"The derivative of $\lambda \beta^2$ is $2 \lambda \beta$.": 2 * slope,
                "Add the losses of all the cases.": slope / each,
            },
        ),
        Number(
            "limit",
            ask=r"Find the largest $\lambda$ at which the SVM is the hard margin classifier.",
            answer=limit,
            decimals=1,
            steps=[
                rf"The slope is the smaller of ${num(pull)} / \lambda$ and "
                rf"$1/{num(half)}$. Set the "
                "two equal."
            ],
            mistakes={
                r"The limit is reached before $\lambda$ gets to 0.": 0,
                r"The derivative of $\lambda \beta^2$ is $2 \lambda \beta$.": 2 * limit,
            },
        ),
        hint=r"All the cases have the same hinge loss. Write the criterion as a "
        r"function of $\beta$.",
    )


def three_support_vectors(rng: Rng) -> Givens | None:
    X, z = rng.choice(GRID[GRID.max(axis=1) < 5], 3, replace=False), np.array([1, 1, -1])
    z = z * rng.choice([-1, 1])
    if np.linalg.matrix_rank(X - X[0]) < 2:
        return None
    weights = f.fit_hard_margin(X, z).weights.round(6)
    if len(weights) < 3 or not weights.all() or (weights != weights.round(3)).any():
        return None
    return {"X": X, "known": weights[:2], "x": rng.integers(1, 7, 2)}


@question(
    "svm-expansion", draw=three_support_vectors, title="The support-vector expansion", topic=TOPIC
)
def svm_expansion(X: Matrix, known: Vector, x: Vector) -> Problem:
    weights = np.append(known, -known.sum())
    z = f.sign_rule(weights)
    fit = f.fit_hard_margin(X, z)
    slopes, esp = weights @ X, fit.esp(x)[0]
    return Problem(
        r"A hard margin classifier has three support vectors, and $\hat\beta = \sum_i \hat\gamma_i "
        r"x_i$. Each weight $\hat\gamma_i$ includes the sign $Z_i$. One was lost.",
        pd.DataFrame(
            {"$x_1$": X[:, 0], "$x_2$": X[:, 1], "$Z$": z, "Weight": np.append(known, np.nan)}
        ),
        Array(
            "slopes",
            ask=r"Find $\hat\beta$.",
            answer=fit.slopes,
            steps=[
                f"The weights sum to 0, so the last is ${num(weights[2])}$.",
                "$"
                + " + ".join(f"({num(w)}){tex(row)}" for w, row in zip(weights, X, strict=True))
                + "$",
            ],
            mistakes={
                "The weights already include their signs.": (weights * z) @ X,
                "The weights sum to 0, not to 1.": slopes + X[2],
            },
        ),
        Number(
            "esp",
            ask=f"Find the ESP at $x = {tex(x)}$.",
            answer=esp,
            decimals=2,
            follow=lambda slopes: z[0] + slopes @ (x - X[0]),
            steps=[
                f"The first support vector is on its fence, $ESP = {z[0]}$. So "
                rf"$\hat\beta_0 = {z[0]} - ({num(slopes @ X[0])}) = {num(z[0] - slopes @ X[0])}$.",
                rf"The inner products $x_i^T x$ are ${tex(X @ x)}$, and their weighted sum is "
                f"${num(slopes @ x)}$. Add the intercept.",
            ],
            mistakes={
                "You left out the intercept.": slopes @ x,
                "A support vector lies on a fence, not on the boundary.": esp - z[0],
            },
        ),
        hint="The weights sum to zero. For the intercept, use the ESP of any support vector.",
    )


def a_lasso_penalty(rng: Rng) -> Givens:
    names = rng.choice(["Length", "Left", "Right", "Bottom", "Top", "Diagonal"], 4, replace=False)
    return {"columns": names.tolist(), "lam": rng.choice([2, 3, 5, 8, 12])}


@cache
def banknote_criteria(lam: float, *columns: str) -> tuple[float, float, float, int, int]:
    """The lasso-SVM's criterion and loss; the SVM's criterion, cases past a fence and errors."""
    notes = datasets.banknote()
    X, z = notes[list(columns)], notes["Status"]
    lasso, svm = f.fit_lasso_svm(X, z, lam), f.fit_svm(X, z, lam)
    past_fence, errors = (int((svm.slack > least).sum()) for least in (0.001, 1))
    return lasso.objective, lasso.slack.sum(), svm.objective, past_fence, errors


@question(
    "svm-banknote",
    draw=a_lasso_penalty,
    title="Two SVMs for the banknotes",
    topic=TOPIC,
    calculator=False,
)
def svm_banknote(columns: list[str], lam: float) -> Problem:
    lasso, loss, ridge, past_fence, errors = banknote_criteria(lam, *columns)
    return Problem(
        f"In `ck.datasets.banknote()`, classify `Status` by the unscaled columns `{columns}`. Use "
        rf"$\lambda = {lam}$, with the hinge losses summed and the intercept unpenalised. "
        "Call those columns `X`, and let `z` be 1 for a counterfeit and -1 for a genuine note.",
        Count(
            "past_fence",
            ask=f"Fit the SVM that minimises {CRITERION}. How many notes have a slack above 0.001?",
            answer=past_fence,
            steps=[f"`(ck.fit_svm(X, z, {lam}).slack > 0.001).sum()`"],
            mistakes={
                "Those are only the misclassified notes, whose slack is above 1.": errors,
                "Those are the notes on or behind their fence.": len(datasets.banknote())
                - past_fence,
            },
        ),
        Number(
            "least",
            ask="Fit the lasso-SVM. What is the least value of its criterion?",
            answer=lasso,
            decimals=2,
            steps=[
                f"`ck.fit_lasso_svm(X, z, {lam}).objective` is the total hinge loss, {num(loss)}, "
                f"plus the penalty, {num(lasso - loss)}."
            ],
            mistakes={
                "That is the criterion with the squared penalty.": ridge,
                "Add the penalty to the hinge losses.": loss,
            },
        ),
        hint="`ck.fit_svm` and `ck.fit_lasso_svm` return fits with `.slack` and `.objective`.",
    )
