"""Homework 11: reading, splitting and fitting regression trees."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Count,
    Example,
    Function,
    Givens,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    Written,
    num,
    question,
)

from ._common import a_seed, pick, some_rows
from ._data import hitters
from ._drawn_trees import LEFT_IF_TRUE, described, leaf, prediction_part, tree_figure

RECORD = ["Years", "Hits", "Walks"]


def a_salary_tree(rng: Rng) -> Givens:
    years, hits, walks, more_hits, more_years = (
        rng.integers([3, 8, 7, 22, 8], [7, 20, 13, 32, 13]) * [1, 5, 5, 5, 1]
    ).tolist()
    a, b, c, d, e, g = (np.sort(rng.choice(np.arange(45, 75, 3), 6, replace=False)) / 10).tolist()
    tree = [
        f"Years < {years}",
        [f"Hits < {hits}", a, b],
        [f"Walks > {walks}", [f"Hits > {more_hits}", g, e], [f"Years < {more_years}", c, d]],
    ]

    def a_player(spread: list[int]) -> dict[str, int]:
        centre = [rng.choice([years, more_years]), rng.choice([hits, more_hits]), walks]
        values = centre + rng.integers(-1, 2, 3) * spread
        return dict(zip(RECORD, values.tolist(), strict=True))

    riser, (variable, gain) = a_player([1, 4, 6]), [("Years", 1), ("Hits", 5)][rng.integers(2)]
    return {
        "tree": tree,
        "player": a_player([1, 12, 7]),
        "variable": variable,
        "gain": gain,
        "before": leaf(tree, riser),
        "after": leaf(tree, riser | {variable: riser[variable] + gain}),
        "_riser": riser,
    }


@question("hw11-read-a-tree", draw=a_salary_tree, title="Read a tree", topic="trees")
def read_a_tree(
    tree: list[Any],
    player: dict[str, int],
    variable: str,
    gain: int,
    before: float,
    after: float,
    _riser: dict[str, int],
) -> Problem:
    def predicted(record: Vector, extra: int) -> float:
        case = dict(zip(RECORD, record, strict=True))
        return leaf(tree, case | {variable: case[variable] + extra})

    regions = {path.prediction: path.conditions for path in f.Tree.from_list(tree).regions()}
    return Problem(
        f"This tree predicts a baseball player's log salary. {LEFT_IF_TRUE}",
        tree_figure(tree),
        prediction_part("tree_prediction", tree, player),
        Example(
            "rising_player",
            ask=f"Invent a player `[Years, Hits, Walks]` whose prediction is {before}, and would "
            f"be {after} if his {variable} rose by {gain} with nothing else changed.",
            answer=list(_riser.values()),
            requires={
                "Years, hits and walks cannot be negative.": lambda record: record.min() >= 0,
                "This player does not start with the prediction asked for.": lambda record: (
                    predicted(record, 0) == before
                ),
                "After the rise, this player does not get the prediction asked for.": (
                    lambda record: predicted(record, gain) == after
                ),
            },
            steps=[
                *(
                    f"The leaf {value} needs `{' and '.join(map(str, regions[value]))}`."
                    for value in (before, after)
                ),
                f"Start just short of the side that they share, as at {described(_riser)}.",
            ],
        ),
        fair=before != after,
    )


def best_threshold(x: Vector, y: Vector) -> float:
    condition = f.fit_tree(x, y, max_depth=1, kind="regression").condition
    assert condition is not None and condition.threshold is not None
    return condition.threshold


def adds_variances(x: Vector, y: Vector) -> float:
    cuts = np.convolve(np.unique(x), [0.5, 0.5], "valid")
    return min(cuts, key=lambda t: y[x < t].var() + y[x >= t].var())


def inflates_the_squares(x: Vector, y: Vector) -> float:
    def cost(leaf: Vector) -> float:
        return len(leaf) * leaf.var(ddof=1) if len(leaf) > 1 else 0

    cuts = np.convolve(np.unique(x), [0.5, 0.5], "valid")
    return min(cuts, key=lambda t: cost(y[x < t]) + cost(y[x >= t]))


def cuts_at_a_value(x: Vector, y: Vector) -> float:
    return min(np.unique(x)[1:], key=lambda t: sum(s.sum() * y[s].var() for s in (x < t, x >= t)))


def splits_equal_values(x: Vector, y: Vector) -> float:
    order = np.argsort(x, kind="stable")
    costs = [sum(len(s) * s.var() for s in np.split(y[order], [k])) for k in range(1, len(x))]
    return x[order][np.argmin(costs) :][:2].mean()


@question(
    "hw11-split-function", draw=a_seed, title="Write CART's step", topic="trees", calculator=False
)
def split_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)

    def noisy(x: Vector, y: Vector) -> tuple[Vector, Vector]:
        return x, (y + rng.normal(0, 0.3, len(x))).round(3)

    line, wide = rng.permutation(np.arange(12.0)), rng.uniform(-5, 5, 25).round(2)
    # On these values absolute errors, standard deviations and divisors of n - 1 all cut elsewhere.
    close_call = np.array([6.0, 8, 1, 4, 2, 7, 9, 4]) + rng.integers(10)
    places = some_rows(rng, 40, len(close_call)) / 2
    return Problem(
        "`x` and `y` are arrays of the same length, at least 6, in no particular order. `x` may "
        "repeat values but is not constant. The candidate thresholds $t$ are the midpoints "
        "between its neighbouring distinct values, and one of them is strictly best.",
        Function(
            "best_threshold",
            ask=r"Return the $t$ for which the two leaves $x < t$ and $x \ge t$, each predicted by "
            "its mean, have the least total residual sum of squares.",
            answer=best_threshold,
            examples=[(np.array([7.0, 1, 2, 9, 4, 8]), np.array([6.0, 1, 2, 7, 1, 8]))],
            hidden=[
                noisy(wide, np.sin(wide)),
                (places, close_call),
                noisy(line, 3.0 * (line > 5) + 5 * (line == 11)),
                noisy(line, 9.0 * (line == 0)),
                noisy(line, -9.0 * (line == 11)),
                noisy(np.array([1.0, 2, 2, 2, 2, 3, 5]), np.array([0.0, 0, 0, 9, 9, 9, 9])),
            ],
            steps=[
                "Take the midpoints of `np.unique(x)`. For each, add the two leaves' sums of "
                "squared deviations from their own means, and keep the one with the least."
            ],
            mistakes={
                "You added the leaves' variances. Add their sums of squares.": adds_variances,
                "A leaf's sum of squares is $n - 1$ times its sample variance, not $n$ times.": (
                    inflates_the_squares
                ),
                "You returned a value of `x`, not a midpoint.": cuts_at_a_value,
                "You split between equal values of `x`, which no threshold can do.": (
                    splits_equal_values
                ),
            },
        ),
    )


def salary_data(columns: list[str], validation: Vector) -> tuple[Matrix, Vector, Vector]:
    """The predictors, the log salaries and the training rows."""
    X, y = hitters()[columns].to_numpy(), np.log(hitters().Salary.to_numpy())
    return X, y, np.delete(np.arange(len(y)), validation)


def hinges_on_a_tie(fit: Callable[..., Any], columns: list[str], validation: Vector) -> bool:
    """Whether a tied split, or a value on a threshold, would let libraries disagree."""
    X, y, training = salary_data(columns, validation)
    flipped = -X[:, ::-1]  # turns every tie the other way
    ours, theirs = (fit(Z[training], y[training]).predict(Z[validation]) for Z in (X, flipped))
    return not np.allclose(ours, theirs)


def players_and_settings(rng: Rng) -> Givens | None:
    columns = ["Years", *pick(rng, ["Hits", "Runs", "RBI", "Walks", "AtBat"], 2)]
    validation = some_rows(rng, 263, 80)
    settings = {"trees": rng.choice([20, 22, 25]), "shrinkage": rng.integers(7, 11) / 100}
    fits = partial(f.fit_tree, max_depth=2), partial(f.fit_boosting, **settings)
    if any(hinges_on_a_tie(fit, columns, validation) for fit in fits):
        return None
    goal = rng.choice([0.002, 0.005, 0.02, 0.05])
    return {"columns": columns, "validation": validation, **settings, "goal": goal}


@question(
    "hw11-salary-models",
    draw=players_and_settings,
    title="One tree against boosting",
    topic="ensembles",
    calculator=False,
)
def salary_models(
    columns: list[str], validation: Vector, trees: int, shrinkage: float, goal: float
) -> Problem:
    X, y, training = salary_data(columns, validation)

    def mse(predictions: Vector, rows: Vector) -> float:
        return np.mean((y - predictions)[rows] ** 2)

    def boosted_from(start: float) -> Vector:
        fit = f.fit_boosting(X[training], y[training] - start, trees, 1, shrinkage)
        return start + fit.predict(X)

    def mse_part(name: str, ask: str, predictions: Vector, slip: dict[str, Vector]) -> Number:
        error = mse(predictions, validation)
        return Number(
            name,
            ask=f"{ask} Find its validation MSE.",
            answer=error,
            steps=[
                f"The squared errors add up to {num(len(validation) * error)}"
                f" over the {len(validation)} validation players."
            ],
            mistakes={
                "That is the training MSE.": mse(predictions, training),
                **{message: mse(other, validation) for message, other in slip.items()},
            },
        )

    tree = f.fit_tree(X[training], y[training], max_depth=2)
    boosted = boosted_from(0)
    mean, shortfall = y[training].mean(), f.boosting_shortfall(trees, shrinkage)
    needed = np.log(goal / mean) / np.log(1 - shrinkage)
    return Problem(
        "In `ck.datasets.hitters()` let $Y$ be the natural log of `Salary`, and use the predictors "
        f"{', '.join(columns)}. Set aside the {len(validation)} players whose row positions, "
        "counted from 0, are in the given `validation`, and train on the others. Trees split at "
        "midpoints by least RSS, send $x < t$ left, and do not split a node of 5 cases or fewer, "
        "as in `ck.fit_tree` and `ck.fit_boosting`.",
        mse_part(
            "tree_mse",
            "Grow one tree to depth 2.",
            tree.predict(X),
            {"You grew the tree on all the players.": f.fit_tree(X, y, max_depth=2).predict(X)},
        ),
        mse_part(
            "boosting_mse",
            rf"Boost $B = {trees}$ stumps with $\lambda = {shrinkage}$, starting at $\hat f = 0$.",
            boosted,
            {"You started at the mean, as scikit-learn does, not at zero.": boosted_from(mean)},
        ),
        Count(
            "stumps_needed",
            ask=r"With the same $\lambda$, what is the least $B$ that brings the mean of the "
            f"training residuals below {goal}?",
            answer=np.ceil(needed),
            weight=2,
            steps=[
                "A stump's fitted values have the same mean as the residuals that it fits, so "
                rf"each round multiplies that mean by $1 - \lambda$. Solve ${num(mean)} \times "
                rf"{num(1 - shrinkage)}^B < {goal}$, which gives $B > {num(needed, 2)}$."
            ],
            mistakes={
                "With that many, the mean residual is still just above the goal.": np.floor(needed),
                "The mean residual starts at the mean of $Y$, not at 1.": np.ceil(
                    np.log(goal) / np.log(1 - shrinkage)
                ),
            },
        ),
        Written(
            "ensemble_advice",
            ask="A colleague sees your two MSEs and concludes that many trees are worse than one. "
            "Explain what went wrong and how to mend it. Then explain why bagging usually beats "
            "one deep tree, and why a random forest often beats bagging.",
            answer="Boosting starts at zero, and each round closes only a share $\\lambda$ of the "
            "gap to the mean. After $B$ rounds the predictions are still too low, on average by "
            "$(1 - \\lambda)^B \\bar Y$, and the square of that bias inflates the MSE. The mend is "
            "many more rounds, with $B$ chosen by validation. A deep tree has little bias but "
            "varies greatly from sample to sample; averaging trees from bootstrap samples cuts "
            "the variance. Bagged trees tend to split on the same strong predictor and so are "
            "correlated, which limits the gain. A forest offers each split only a random subset "
            "of the predictors, so its trees are less correlated and their average varies less.",
            steps=[f"Your predictions are too low by about {num(shortfall * mean, 2)} on average."],
            rubric=[
                "2 points: boosting from zero has not yet reached the level of $Y$ (1); use more "
                r"rounds, a larger $\lambda$ or a start at the mean (1).",
                "1 point: averaging bootstrapped trees reduces variance.",
                "1 point: random split candidates make the trees less correlated.",
            ],
        ),
        fair=0.05 < needed % 1 < 0.95
        and mse(boosted, validation) > mse(tree.predict(X), validation) + 0.05,
    )
