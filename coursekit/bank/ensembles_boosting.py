"""Boosting, and how it differs from the other ways of combining trees."""

from functools import partial

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.clues import a_clue, name_it
from coursekit.bank.tree_pictures import random_tree
from coursekit.problems import (
    Array,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

NO_SHRINKAGE = "You left out the shrinkage. Each tree is multiplied by lambda."


def two_steps(rng: Rng) -> Givens:
    x = np.arange(1, 7)
    first, second = rng.choice(np.arange(2, 6), 2, replace=False)
    y = rng.integers(2, 7, 6) + 7 * (x > first) + 6 * (x > second)
    return {"y": y, "shrinkage": rng.choice([0.2, 0.4, 0.5, 0.6]), "x_new": rng.integers(1, 7)}


@question("boosting-two-rounds", draw=two_steps, title="Boost by hand", topic="ensembles")
def boosting_two_rounds(y: Vector, shrinkage: float, x_new: int) -> Problem:
    x, at = np.arange(1, len(y) + 1), x_new - 1
    fit = f.fit_boosting(x, y, trees=2, shrinkage=shrinkage)
    cuts = [tree.regions()[0].bounds("x1")[1] for tree in fit.trees]
    first, second = (tree.predict(x) for tree in fit.trees)
    residuals = y - shrinkage * first
    same_leaf = (x < cuts[1]) == (x_new < cuts[1])

    def after_two(residuals: Vector) -> float:
        return f.boosted_prediction([first[at], residuals[same_leaf].mean()], shrinkage)

    return Problem(
        rf"We boost stumps on these cases with $\lambda = {shrinkage}$, starting from "
        rf"$\hat f = 0$. The first stump splits at $x < {num(cuts[0])}$, and the second at "
        f"$x < {num(cuts[1])}$.",
        pd.DataFrame([y], pd.Index(["Y"], name="x"), x),
        Array(
            "residuals",
            ask="Find the six residuals after the first round.",
            answer=residuals,
            decimals=2,
            steps=[
                "At the start the residuals are the responses, so the first stump predicts their "
                f"mean on each side: ${num(first[0])}$ and ${num(first[-1])}$.",
                rf"Subtract ${shrinkage}$ times that: ${num(shrinkage * first[0])}$ on the left "
                f"and ${num(shrinkage * first[-1])}$ on the right.",
            ],
            mistakes={
                NO_SHRINKAGE: y - first,
                "Shrink the stump, not the residual.": shrinkage * (y - first),
                "You started from the mean of Y. Here boosting starts from zero.": (
                    y - y.mean() - shrinkage * (first - y.mean())
                ),
            },
        ),
        Number(
            "y_hat",
            ask=rf"Find $\hat f({x_new})$ after the second round.",
            answer=fit.predict(x)[at],
            decimals=2,
            follow=after_two,
            steps=[
                f"The second stump is fitted to the residuals. The leaf of $x = {x_new}$ holds "
                f"${tex(residuals[same_leaf])}$, with mean ${num(second[at])}$.",
                rf"$\hat f({x_new}) = {shrinkage} \times {num(first[at])} + {shrinkage} \times "
                f"{num(second[at])}$.",
            ],
            mistakes={
                "The second stump is fitted to the residuals, not to Y.": after_two(y),
                NO_SHRINKAGE: first[at] + second[at],
                "That is the second round alone. Add the first.": shrinkage * second[at],
            },
        ),
        hint=r"A leaf predicts the mean of the current residuals, and only $\lambda$ times that is "
        "added to the fit.",
        fair=cuts[0] != cuts[1] and second[at] > 0,
    )


def five_stumps(rng: Rng) -> Givens:
    room = dict.fromkeys(["X1", "X2", "X3"], range(2, 9))
    leaves = np.round(rng.uniform(5, 30, (5, 2)) * 0.85 ** np.arange(5)[:, None], 1).tolist()
    return {
        "stumps": [random_tree(rng, pair, room) for pair in leaves],
        "case": {name: rng.integers(1, 9) + 0.5 for name in room},
        "shrinkage": rng.choice([0.01, 0.05, 0.1, 0.15]),
    }


@question("boosting-sum", draw=five_stumps, title="Add up boosted stumps", topic="ensembles")
def boosting_sum(stumps: list[list], case: dict[str, float], shrinkage: float) -> Problem:
    leaves = np.array([f.Tree.from_list(stump).trace(case).prediction for stump in stumps])
    rounds = pd.RangeIndex(1, len(stumps) + 1, name="Round")
    return Problem(
        rf"Boosting from $\hat f = 0$ with $\lambda = {shrinkage}$ gave these stumps, shown before "
        "shrinkage. A new case follows them.",
        pd.DataFrame(stumps, rounds, ["Condition", "If true", "If false"]),
        pd.DataFrame([case]),
        Number(
            "y_hat",
            ask=rf"Find $\hat f$ for this case after the {len(stumps)} rounds.",
            answer=f.boosted_prediction(leaves, shrinkage),
            steps=[
                f"The stumps give ${tex(leaves)}$.",
                rf"Shrink each and add: ${shrinkage} \times {num(leaves.sum())}$.",
            ],
            mistakes={
                "You averaged, as in bagging. Boosting adds up shrunken trees.": leaves.mean(),
                NO_SHRINKAGE: leaves.sum(),
                "Do not divide by the number of trees.": shrinkage * leaves.mean(),
            },
        ),
        hint=r"$\hat f(x) = \sum_b \lambda \hat f_b(x)$.",
    )


def an_additive_table(rng: Rng) -> Givens:
    across, down = (rng.choice(np.arange(20, 150), 3, replace=False) for _ in range(2))
    table = np.add.outer(down, across) / 10
    known = [[1, 1, 0], [0, 1, 1], [1, 0, 0]]
    return {"table": np.where(known, table, np.nan)}


@question(
    "boosting-additive", draw=an_additive_table, title="Stumps are additive", topic="ensembles"
)
def boosting_additive(table: np.ndarray) -> Problem:
    (a, b, _), (_, c, d), (e, _, _) = table
    return Problem(
        "A model was built by boosting stumps ($d = 1$) on $X_1$ and $X_2$. The table gives some "
        "of its predictions.",
        pd.DataFrame(table, pd.Index([1, 2, 3], name="X1"), pd.Index([10, 20, 30], name="X2")),
        Number(
            "middle",
            ask="Find the prediction at $X_1 = 3$, $X_2 = 20$.",
            answer=e + b - a,
            decimals=1,
            steps=[
                r"A stump uses one predictor, so $\hat f = \hat f_1(X_1) + \hat f_2(X_2)$: a move "
                "in $X_2$ has the same effect in every row.",
                f"The first row shows the move from 10 to 20. So take ${e} + ({b} - {a})$.",
            ],
            mistakes={
                "The effects add; they do not multiply.": e * b / a,
                "You applied the change in the wrong direction.": e - b + a,
            },
        ),
        Number(
            "corner",
            ask="Find the prediction at $X_1 = 3$, $X_2 = 30$.",
            answer=e + b - a + d - c,
            decimals=1,
            follow=lambda middle: middle + d - c,
            steps=[
                f"The second row shows the move from 20 to 30: ${num(e + b - a)} + ({d} - {c})$."
            ],
            mistakes={
                "Additive does not mean linear: equal steps can have unequal effects.": (
                    e + 2 * (b - a)
                ),
                "You left out the move from 10 to 20.": e + d - c,
            },
        ),
        hint="Can a sum of stumps let the effect of $X_2$ depend on $X_1$?",
    )


def a_short_run(rng: Rng) -> Givens:
    return {
        "mean": rng.integers(8, 60),
        "shrinkage": rng.choice([0.005, 0.01, 0.02]),
        "trees": 10 * rng.integers(3, 11),
        "percent": rng.choice([90, 95, 98, 99]),
    }


@question("boosting-zero-start", draw=a_short_run, title="Too few trees", topic="ensembles")
def boosting_zero_start(mean: int, shrinkage: float, trees: int, percent: int) -> Problem:
    short, allowed = f.boosting_shortfall(trees, shrinkage), 1 - percent / 100
    return Problem(
        rf"The training responses have mean {mean}. We boost $B = {trees}$ regression trees, "
        r"starting from $\hat f = 0$.",
        Number(
            "mean_fitted",
            ask=rf"Find the mean of the fitted values when $\lambda = {shrinkage}$.",
            answer=mean * (1 - short),
            decimals=2,
            steps=[
                "A tree's fitted values have the same mean as the residuals that it was given, so "
                r"each round multiplies the mean residual by $1 - \lambda$.",
                rf"That leaves ${num(1 - shrinkage)}^{{{trees}}} = {num(short)}$ of it, and the "
                rf"fitted values average ${mean} \times (1 - {num(short)})$.",
            ],
            mistakes={
                "That would need very many trees. The fit is still climbing from zero.": mean,
                "That is the mean residual.": mean * short,
                "Each round takes a share of what is left, not of the original mean.": (
                    mean * shrinkage * trees
                ),
            },
        ),
        Number(
            "needed",
            ask=rf"Which $\lambda$ would bring it to {percent}% of {mean} with the same $B$?",
            answer=1 - allowed ** (1 / trees),
            steps=[
                rf"Solve $(1 - \lambda)^{{{trees}}} = {num(allowed)}$: "
                rf"$\lambda = 1 - {num(allowed)}^{{1/{trees}}}$."
            ],
            mistakes={
                "The steps shrink as the residuals do, so they are not B equal shares.": (
                    (1 - allowed) / trees
                ),
                "That is 1 minus lambda.": allowed ** (1 / trees),
            },
        ),
        hint="Follow the mean of the residuals. What does one round do to it?",
    )


METHODS = {
    "single tree": "One tree is grown on all the cases, and is simple to read but unstable.",
    "bagging": "Bagging grows unpruned trees on bootstrap samples, with every predictor a "
    "candidate at every split.",
    "random forest": "A random forest is bagging with a fresh random subset of the predictors as "
    "candidates at each split, which makes its trees less correlated.",
    "boosting": "Boosting fits small trees one after another, each to the residuals left by the "
    "shrunken sum of those before it.",
}
CLUES = {
    "single tree": [
        "Every prediction is the mean response of the training cases in one box.",
        "Its whole rule fits in one diagram, and dropping a few cases can redraw that diagram.",
    ],
    "bagging": [
        "It has an out-of-bag error, and each split is the best over all the predictors.",
        "It averages deep trees. One predictor is strong, and every tree splits on it first.",
    ],
    "random forest": [
        "It has an out-of-bag error, and a split often cannot use the best predictor.",
        "It averages deep trees. One predictor is strong, yet most trees split first on another.",
    ],
    "boosting": [
        "Its 200th tree cannot be grown until the first 199 are known.",
        "Its training error falls with every tree, but too many trees can overfit.",
        "Its many trees have one split each, and together they compete with an additive model.",
    ],
}


@question("ensemble-name", draw=partial(a_clue, CLUES), title="Name the method", topic="ensembles")
def ensemble_name(clue: str, _name: str) -> Problem:
    return Problem(
        f"A colleague describes a regression method with many predictors. *{clue}*",
        name_it("method", _name, METHODS),
        hint="Ask what each tree is fitted to, and which predictors each split may use.",
    )
