"""Quiz 11: kernels, many classes, ROC curves, trees and ensembles, with a calculator."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit import plots
from coursekit.problems import (
    Array,
    Count,
    Figure,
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

from ._common import lead, some_rows
from ._drawn_trees import LEFT_IF_TRUE, described, leaf, prediction_part, tree_figure

PAIRS = np.array(list(combinations(range(1, 5), 2)))


def three_points(rng: Rng) -> Givens:
    x, u, v = rng.integers(-2, 4, (3, 2))
    return {"x": x, "u": u, "v": v, "k_xu": rng.integers(15, 70) / 100}


@question("quiz11-lost-gamma", draw=three_points, title="A lost setting", topic="kernels")
def lost_gamma(x: Vector, u: Vector, v: Vector, k_xu: float) -> Problem:
    to_u, to_v = max(np.sum((x - u) ** 2), 1), np.sum((x - v) ** 2)
    gamma = -np.log(k_xu) / to_u
    return Problem(
        f"Let $x = {tex(x)}^T$, $u = {tex(u)}^T$ and $v = {tex(v)}^T$. A radial kernel gives "
        f"$K(x, u) = {k_xu}$.",
        Number(
            "gamma",
            ask=r"Find $\gamma$.",
            answer=gamma,
            weight=2,
            steps=[rf"$\|x - u\|^2 = {to_u}$, so $\gamma = -\log({k_xu}) / {to_u}$."],
            mistakes={
                "The kernel uses the squared distance, not the distance.": gamma * np.sqrt(to_u),
                "Use the natural logarithm, not base 10.": gamma / np.log(10),
            },
        ),
        Number(
            "k_xv",
            ask="Find $K(x, v)$.",
            answer=f.radial_kernel(x, v, gamma=gamma),
            slack=0.0005,
            follow=lambda gamma: f.radial_kernel(x, v, gamma=gamma),
            steps=[rf"$\|x - v\|^2 = {to_v}$, so $K = \exp(-{num(gamma, 4)} \times {to_v})$."],
            mistakes={
                "You did not square the distance.": np.exp(-gamma * np.sqrt(to_v)),
                "You lost the minus sign in the exponent.": np.exp(gamma * to_v),
            },
        ),
        fair=2 <= to_u <= 10 and to_v not in (0, to_u) and gamma * to_v < 3,
    )


def ten_classifiers(rng: Rng) -> Givens:
    return {
        "pair_esps": rng.choice([-1, 1], 6) * rng.integers(2, 25, 6) / 10,
        "all_esps": rng.integers(-22, 6, 4) / 10,
    }


@question("quiz11-four-classes", draw=ten_classifiers, title="Four classes", topic="kernels")
def four_classes(pair_esps: Vector, all_esps: Vector) -> Problem:
    winners = np.where(pair_esps > 0, PAIRS[:, 1], PAIRS[:, 0])
    votes = np.bincount(winners, minlength=5)[1:]
    classes = [1, 2, 3, 4]
    reversed_votes, positive_votes = 3 - votes, np.bincount(winners[pair_esps > 0], minlength=5)[1:]

    def winner_of(class_votes: Vector) -> int | None:
        """Follow a count with one pair misread, or with a named mistake, but no made-up one."""
        is_close = class_votes.sum() == len(PAIRS) and np.abs(class_votes - votes).sum() <= 2
        is_an_attempt = is_close or any(
            np.array_equal(class_votes, slip) for slip in (reversed_votes, positive_votes)
        )
        return int(class_votes.argmax()) + 1 if is_an_attempt else None

    return Problem(
        "One case is scored by ten SVMs. In the table of pairs, a positive ESP favours the "
        "higher-numbered class.",
        pd.Series(pair_esps, [f"{a} v {b}" for a, b in PAIRS], name="ESP"),
        "In this table, each class in turn is coded 1 and the other three $-1$.",
        pd.Series(all_esps, [f"{a} v rest" for a in classes], name="ESP"),
        Array(
            "class_votes",
            ask="Count the one-versus-one votes for classes 1 to 4.",
            answer=votes,
            steps=[f"The six pairs go to classes {', '.join(map(str, winners))}."],
            mistakes={
                "A positive ESP is a vote for the higher-numbered class.": reversed_votes,
                "You counted only the positive ESPs. A negative one is a vote too.": positive_votes,
            },
        ),
        Label(
            "one_vs_one",
            ask="Which class does one-versus-one choose?",
            options=classes,
            answer=f.majority_vote(winners),
            follow=winner_of,
            steps=["Take the class with the most votes."],
            mistakes={
                "The votes decide, not the size of an ESP.": winners[np.abs(pair_esps).argmax()]
            },
        ),
        Label(
            "one_vs_all",
            ask="Which class does one-versus-all choose?",
            options=classes,
            answer=all_esps.argmax() + 1,
            steps=[f"Take the largest ESP, ${num(all_esps.max())}$, whatever its sign."],
            mistakes={
                "Take the largest ESP, not the one farthest from 0.": np.abs(all_esps).argmax() + 1
            },
        ),
        fair=lead(votes) > 0 and lead(all_esps) > 0,
    )


def a_roc_curve(rng: Rng) -> Givens:
    negatives, positives = 10 * rng.choice(np.arange(3, 13), 2, replace=False)
    return {
        "fpr": (some_rows(rng, 7, 2) + 1) / 10,
        "tpr": (some_rows(rng, 6, 2) + 4) / 10,
        "negatives": negatives,
        "positives": positives,
    }


@question("quiz11-roc-curve", draw=a_roc_curve, title="Read a ROC curve", topic="error-rates")
def roc_curve(fpr: Vector, tpr: Vector, negatives: int, positives: int) -> Problem:
    across, up = np.r_[0, fpr, 1], np.r_[0, tpr, 1]
    strips = np.diff(across) * (up[1:] + up[:-1]) / 2

    def errors(negatives: int, positives: int) -> Vector:
        return (negatives * across + positives * (1 - up)).round()

    counts = errors(negatives, positives)
    corners = ", ".join(f"({num(x)}, {num(y)})" for x, y in zip(across, up, strict=True))
    return Problem(
        f"This ROC curve comes from a validation set of {negatives} negative and {positives} "
        "positive cases. Its corners lie on the grid of tenths.",
        Figure(
            lambda ax: plots.plot_roc_points(fpr=fpr, tpr=tpr, ax=ax),
            alt=f"True against false positive rate: straight lines through {corners}.",
            size=(4.2, 4.2),
        ),
        Number(
            "roc_area",
            ask="Find the AUC.",
            answer=strips.sum(),
            steps=[f"Add the areas of the three strips: ${' + '.join(map(num, strips))}$."],
            mistakes={
                "That is the area above the curve.": 1 - strips.sum(),
                "You used rectangles. The sloping lines make trapezoids.": np.diff(across) @ up[1:],
                "That is only the area above the diagonal.": strips.sum() - 0.5,
            },
        ),
        Count(
            "fewest_errors",
            ask="Each point of the curve, its ends included, is a rule. How many of the "
            "validation cases does the best of them misclassify?",
            answer=counts.min(),
            steps=[
                rf"A rule makes ${negatives}\,\mathrm{{FPR}} + {positives}(1 - \mathrm{{TPR}})$ "
                f"errors. The four corners give ${tex(counts)}$, and no point between does better."
            ],
            mistakes={
                "The false positive rate is a share of the negatives, and the true positive rate "
                "of the positives.": errors(positives, negatives).min(),
                "That is the number classified correctly.": negatives + positives - counts.min(),
            },
        ),
        fair=(tpr > fpr + 0.15).all() and counts.argmin() in (1, 2),
    )


def a_sales_tree(rng: Rng) -> Givens:
    price, age, high_price = rng.integers([18, 8, 24], [23, 13, 29]) * 5
    low_price = price - 5 * rng.integers(3, 7)
    a, b, c, d, e, g = (np.sort(rng.choice(np.arange(30, 120, 4), 6, replace=False)) / 10).tolist()
    tree = [
        "Shelf = Bad, Medium",
        [f"Price < {price}", [f"Price > {low_price}", c, e], [f"Age < {age}", b, a]],
        [f"Price > {high_price}", d, g],
    ]
    shelves = ["Bad", "Medium", "Good"]
    hidden_price = rng.choice([low_price - 1, price - 1, high_price - 1])
    other = {"Shelf": rng.choice(shelves), "Age": age + rng.integers(-15, 15)}
    return {
        "tree": tree,
        "store": {
            "Shelf": rng.choice(shelves),
            "Price": rng.choice([low_price, price, high_price]),
            "Age": age + rng.choice([-8, 0, 6]),
        },
        "other": other,
        "other_sales": leaf(tree, other | {"Price": hidden_price}),
    }


@question("quiz11-sales-tree", draw=a_sales_tree, title="Read a tree", topic="trees")
def sales_tree(
    tree: list[Any], store: dict[str, Any], other: dict[str, Any], other_sales: float
) -> Problem:
    region = next(r for r in f.Tree.from_list(tree).regions() if r.prediction == other_sales)
    low, high = region.bounds("Price")
    has_top = np.isfinite(high)
    on_edge = has_top and leaf(tree, other | {"Price": high}) == other_sales
    highest = (high if on_edge else high - 1) if has_top else 0
    return Problem(
        f"This tree predicts a store's sales. Shelf is Bad, Medium or Good. {LEFT_IF_TRUE}",
        tree_figure(tree),
        prediction_part("store_sales", tree, store),
        Count(
            "highest_price",
            ask=rf"Another store has {described(other)} and $\hat Y = {other_sales}$. What is the "
            "highest whole-number Price that it can have?",
            answer=highest,
            steps=[f"That leaf needs `{' and '.join(map(str, region.conditions))}`."],
            mistakes={
                "Check whether a Price equal to the threshold reaches this leaf.": (
                    high - 1 if on_edge else high
                ),
                "That is the lowest Price in the leaf.": low + 1 if np.isfinite(low) else None,
            },
        ),
        fair=has_top,
    )


def a_small_bagging(rng: Rng) -> Givens:
    y = rng.integers(3, 16, 4)
    return {
        "y": y,
        "samples": np.sort(rng.integers(1, 5, (3, 4))),
        "predictions": y + rng.integers(-3, 4, (3, 4)),
    }


@question("quiz11-out-of-bag", draw=a_small_bagging, title="Out of bag", topic="ensembles")
def out_of_bag(y: Vector, samples: Matrix, predictions: Matrix) -> Problem:
    cases = np.arange(1, len(y) + 1)
    seen = np.array([np.isin(cases, sample) for sample in samples])
    unseen = np.ma.array(predictions, mask=seen)
    means = unseen.mean(axis=0).filled(np.nan)
    table = pd.DataFrame(
        np.vstack([predictions, y]),
        ["Tree 1", "Tree 2", "Tree 3", "True Y"],
        [f"Case {case}" for case in cases],
    )
    table.insert(0, "Grown on cases", [*(", ".join(map(str, sample)) for sample in samples), ""])
    fair = not seen.all(axis=0).any()
    return Problem(
        "This toy example of bagging has three trees and four training cases. The table shows each "
        "tree's bootstrap sample and its predictions.",
        table,
        Number(
            "oob_mse",
            ask="Find the out-of-bag MSE.",
            answer=np.mean((y - means) ** 2) if fair else 0,
            decimals=2,
            steps=[
                "For each case, average the trees that were not grown on it: "
                f"${tex(means)}$. Then average the squares of the errors ${tex(y - means)}$."
            ],
            mistakes={
                "You used every tree. A case is judged only by those that never saw it.": np.mean(
                    (y - predictions.mean(axis=0)) ** 2
                ),
                "Average a case's predictions first, and then square the error.": (
                    ((y - unseen) ** 2).mean(axis=0).mean() if fair else None
                ),
                "That is the sum of the squared errors, not their mean.": np.sum((y - means) ** 2),
            },
        ),
        fair=fair,
    )


def six_cases(rng: Rng) -> Givens:
    y = np.cumsum(rng.integers(1, 6, 6))
    shrinkage = rng.choice([0.2, 0.4, 0.5])
    stumps = f.fit_boosting(np.arange(1, 7), y, trees=2, shrinkage=shrinkage).trees
    return {
        "y": y,
        "shrinkage": shrinkage,
        "x_new": rng.integers(1, 7),
        "thresholds": np.array([stump.regions()[0].bounds("x1")[1] for stump in stumps]),
    }


@question("quiz11-two-stumps", draw=six_cases, title="Two rounds of boosting", topic="ensembles")
def two_stumps(y: Vector, shrinkage: float, x_new: int, thresholds: Vector) -> Problem:
    x = np.arange(1, 7)

    def stump(threshold: float, values: Vector) -> Vector:
        left = x < threshold
        return np.where(left, values[left].mean(), values[~left].mean())

    def after_two(first: Vector, residuals: Vector) -> float:
        leaves = [first[x_new - 1], stump(thresholds[1], residuals)[x_new - 1]]
        return f.boosted_prediction(leaves, shrinkage)

    first = stump(thresholds[0], y)
    residuals = y - shrinkage * first

    def boosted_from(first_residuals: Vector) -> float | None:
        # A stump takes one of two amounts off each Y. Two more allow for slips.
        amounts = np.unique((y - first_residuals).round(6))
        return after_two(first, first_residuals) if len(amounts) <= 4 else None

    return Problem(
        rf"Boost with stumps and $\lambda = {shrinkage}$, starting at $\hat f = 0$. The first "
        f"stump splits at $x < {thresholds[0]}$ and the second at $x < {thresholds[1]}$. A leaf "
        "predicts the mean of the values that its stump is fitted to.",
        pd.DataFrame([y], pd.Index(["Y"], name="x"), x),
        Array(
            "first_residuals",
            ask="Find the six residuals after the first round.",
            answer=residuals,
            decimals=2,
            steps=[
                f"The stump's leaves are ${num(first[0])}$ and ${num(first[-1])}$. From each $Y$, "
                f"subtract {shrinkage} times its leaf."
            ],
            mistakes={
                r"You subtracted the whole stump. Shrink it by $\lambda$ first.": y - first,
                "You started at the mean of $Y$, not at zero.": (
                    residuals - (1 - shrinkage) * y.mean()
                ),
            },
        ),
        Number(
            "boosted",
            ask=rf"Find $\hat f({x_new})$ after the second round.",
            answer=after_two(first, residuals),
            decimals=2,
            weight=2,
            follow=boosted_from,
            steps=[
                f"The second stump is fitted to the residuals. At $x = {x_new}$, "
                rf"$\hat f = {shrinkage}({num(first[x_new - 1])} + "
                f"{num(stump(thresholds[1], residuals)[x_new - 1])})$."
            ],
            mistakes={
                "You fitted the second stump to $Y$, not to the residuals.": after_two(first, y),
                r"You left out $\lambda$ when you added the stumps.": (
                    after_two(first, residuals) / shrinkage
                ),
            },
        ),
        fair=thresholds[0] != thresholds[1],
    )
