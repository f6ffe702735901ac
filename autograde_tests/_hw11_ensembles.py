"""Homework 11: bagging, out-of-bag error and random forests."""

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
    num,
    question,
)

from ._common import Line, a_seed, listing, spoil_a_line, wrong_line_part

BAGGING = [
    Line(
        "groups = [np.flatnonzero(y == j) for j in range(G)]",
        "groups = [np.arange(len(y))]",
        "the resampling is done within each group",
    ),
    Line("for b in range(B):", "for b in range(G):", "B trees are grown"),
    Line(
        "    draws = [rng.choice(g, len(g), replace=True) for g in groups]",
        "    draws = [rng.choice(g, len(g), replace=False) for g in groups]",
        "each group is drawn with replacement, at its own size",
    ),
    Line(
        "    rows = np.concatenate(draws)",
        "    rows = np.unique(np.concatenate(draws))",
        "a case that is drawn twice counts twice",
    ),
    Line(
        "    tree = ck.fit_tree(X[rows], y[rows], kind='classification')",
        "    tree = ck.fit_tree(X[rows], y, kind='classification')",
        "each resampled case keeps its own label",
    ),
    Line(
        "    votes[b] = tree.predict([w])[0]",
        "    votes[b] = tree.predict(X[rows])[0]",
        "each tree classifies the new case",
    ),
    Line(
        "result = np.bincount(votes).argmax()",
        "result = round(votes.mean())",
        "the group with the most votes wins",
    ),
]


@question(
    "hw11-bagging-line",
    draw=lambda rng: spoil_a_line(rng, BAGGING),
    title="Review a bagging loop",
    topic="ensembles",
)
def bagging_line(lines: list[str], _spoiled: int) -> Problem:
    return Problem(
        "This code should classify a new case `w` by bagging `B` trees, with the bootstrap that "
        "this course uses for classification. `y` holds groups 0 to `G - 1`, with `G` at least 3, "
        "and `votes` starts as `B` integer zeros.",
        listing(lines),
        wrong_line_part(BAGGING, _spoiled),
    )


def a_split_decision(rng: Rng) -> Givens:
    trees = rng.choice([7, 9, 11])
    ones = trees // 2 + rng.choice([-1, 0, 1, 2])
    mean = rng.integers(40, 48) if ones > trees / 2 else rng.integers(53, 61)
    return {"trees": trees, "ones": ones, "mean": mean / 100}


@question("hw11-two-rules", draw=a_split_decision, title="Vote or average", topic="ensembles")
def two_rules(trees: int, ones: int, mean: float) -> Problem:
    zeros, vote = trees - ones, int(ones > trees / 2)
    # The majority only just holds its view, and the minority makes up the mean.
    high = 0.51 if vote else (trees * mean - 0.49 * zeros) / ones
    low = (trees * mean - high * ones) / zeros
    return Problem(
        r"Each bagged tree estimates $P(Y = 1 \mid x)$, and votes for 1 if its estimate is at "
        "least 0.5. Counting the votes and averaging the estimates can give different classes.",
        Example(
            "tree_estimates",
            ask=f"Invent estimates for {trees} trees so that exactly {ones} vote for 1, which "
            f"makes the class {vote}, while their average is within 0.005 of {mean}, which makes "
            f"it {1 - vote}.",
            answer=np.repeat([high, low], [ones, zeros]).round(3),
            requires={
                "A probability lies between 0 and 1.": lambda p: p.min() >= 0 and p.max() <= 1,
                "A different number of these vote for 1.": lambda p: np.sum(p >= 0.5) == ones,
                "Their average is off the target.": lambda p: abs(p.mean() - mean) < 0.005 + 1e-9,
            },
            steps=[
                f"The estimates must add up to {num(trees * mean)}. Keep the majority close to "
                "0.5, and let the minority be confident enough to make up that sum."
            ],
        ),
        fair=low >= 0 and high <= 1,
    )


def oob_mse(y: Vector, predictions: Matrix, samples: Matrix) -> float:
    left_out = np.array([~np.isin(np.arange(len(y)), sample) for sample in samples])
    judged = left_out.any(axis=0)
    means = np.average(predictions[:, judged], axis=0, weights=left_out[:, judged])
    return np.mean((y[judged] - means) ** 2)


def uses_every_tree(y: Vector, predictions: Matrix, samples: Matrix) -> float:
    return np.mean((y - predictions.mean(axis=0)) ** 2)


def squares_first(y: Vector, predictions: Matrix, samples: Matrix) -> float:
    squares = np.ma.array((y - predictions) ** 2)
    np.put_along_axis(squares, samples, np.ma.masked, axis=1)
    return squares.mean(axis=0).mean()


def divides_by_all(y: Vector, predictions: Matrix, samples: Matrix) -> float:
    seen = (samples[:, :, None] == np.arange(len(y))).any(axis=1)
    return np.sum((y - np.ma.array(predictions, mask=seen).mean(axis=0)) ** 2) / len(y)


@question(
    "hw11-oob-function",
    draw=a_seed,
    title="Write the out-of-bag error",
    topic="ensembles",
    calculator=False,
)
def oob_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)

    def case(trees: int, n: int, always_drawn: bool) -> tuple[Vector, Matrix, Matrix]:
        y, samples = rng.normal(5, 2, n).round(2), rng.integers(n - 1, size=(trees, n))
        samples[1:, 1] = n - 1  # so at least the first tree misses the last case
        if always_drawn:
            samples[:, 0] = 0
        return y, rng.normal(y, size=(trees, n)).round(2), samples

    example = (
        np.array([1.0, 4, 6]),
        np.array([[1.0, 4, 3], [2, 5, 6], [2, 3, 5]]),
        np.array([[0, 1, 1], [2, 2, 0], [1, 1, 1]]),
    )
    return Problem(
        r"`y` holds $n$ responses, and the other two arrays are $B \times n$. Row $b$ of `samples` "
        "lists the positions, counted from 0, of the cases in bootstrap sample $b$. Row $b$ of "
        "`predictions` holds that sample's tree's prediction for each of the $n$ original cases.",
        Function(
            "oob_mse",
            ask="Return the out-of-bag MSE. A case that is in every sample has no out-of-bag "
            "prediction: average over the other cases, of which there is at least one.",
            answer=oob_mse,
            examples=[example],
            hidden=[case(30, 6, False), case(4, 9, True), case(1, 5, True)],
            steps=[
                "For each case, average the predictions of the trees whose sample lacks it. "
                "Square the error of that average, and take the mean over the cases that have one."
            ],
            mistakes={
                "You used every tree. A case is judged only by those that never saw it.": (
                    uses_every_tree
                ),
                "Average a case's predictions first, and then square the error.": squares_first,
                "Divide by the number of cases that have an out-of-bag prediction.": divides_by_all,
            },
        ),
    )


def a_forest_plan(rng: Rng) -> Givens:
    return {"n": rng.integers(40, 3000), "p": rng.integers(11, 120), "splits": rng.integers(3, 8)}


@question("hw11-forest-chances", draw=a_forest_plan, title="Plan a forest", topic="ensembles")
def forest_chances(n: int, p: int, splits: int) -> Problem:
    m, left_out = f.forest_candidates(p), f.oob_probability(n)

    def offered(candidates: int) -> float:
        return 1 - (1 - candidates / p) ** splits

    def trees_for(in_a_sample: float) -> float:
        return np.log(0.01 / n) / np.log(in_a_sample)

    needed = trees_for(1 - left_out)
    return Problem(
        f"A regression forest is grown on $n = {n}$ cases and $p = {p}$ predictors. Each split "
        r"draws its own $m = \lfloor \sqrt{p} \rfloor$ candidates.",
        Number(
            "offered_chance",
            ask=f"Find the probability that a given predictor is a candidate in at least one of "
            f"{splits} splits.",
            answer=offered(m),
            steps=[
                f"One split offers it with probability ${m}/{p}$, and the splits draw "
                f"independently: $1 - (1 - {m}/{p})^{splits}$."
            ],
            mistakes={
                "That is for one split. Each split draws new candidates.": m / p,
                "You added the splits' chances, but it can be offered twice.": splits * m / p,
                "That is the chance that it is never offered.": 1 - offered(m),
            },
        ),
        Count(
            "trees_needed",
            ask="What is the least number of trees for which the expected number of cases with "
            "no out-of-bag prediction is below 0.01? Use the exact probability that a bootstrap "
            "sample omits a case.",
            answer=np.ceil(needed),
            steps=[
                f"A sample omits a case with probability $(1 - 1/{n})^{{{n}}} = {num(left_out)}$. "
                rf"Solve ${n} \times {num(1 - left_out)}^B < 0.01$, which gives "
                f"$B > {num(needed, 2)}$."
            ],
            mistakes={
                "A case has no such prediction when it is in every sample, not in none.": np.ceil(
                    trees_for(left_out)
                ),
                "You used 1/3, which is only a rough guide to the chance.": np.ceil(
                    trees_for(2 / 3)
                ),
                "With that many, the expected number is still just above 0.01.": np.floor(needed),
            },
        ),
        fair=0.05 < needed % 1 < 0.95,
    )
