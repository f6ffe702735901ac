"""Out-of-bag cases, predictions and error."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.tree_pictures import commas, mean_worked
from coursekit.problems import (
    Array,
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

USED_EVERY_TREE = "You used every tree. Keep only the trees whose sample missed the case."
USED_IN_BAG = "You used the trees that saw the case. Out of bag means the others."


def a_bootstrap(rng: Rng) -> Givens:
    return {"n": rng.integers(7, 25), "trees": 50 * rng.integers(2, 11)}


@question("oob-chance", draw=a_bootstrap, title="How often out of bag?", topic="ensembles")
def oob_chance(n: int, trees: int) -> Problem:
    chance = f.oob_probability(n)
    return Problem(
        f"We bag $B = {trees}$ regression trees on $n = {n}$ cases. Use exact probabilities, not "
        "their limit for large $n$.",
        Number(
            "chance",
            ask="Find the probability that one bootstrap sample misses case 1.",
            answer=chance,
            slack=0.0002,
            steps=[
                f"Each of the {n} independent draws must miss it: $(1 - 1/{n})^{{{n}}}$. "
                "That tends to $1/e$, a little over a third."
            ],
            mistakes={
                "That is the limit 1/e. Use the exact probability for this n.": np.exp(-1),
                "That is the chance that the case is in the sample.": 1 - chance,
                "That is the chance that one draw misses it. A sample has n draws.": 1 - 1 / n,
            },
        ),
        Number(
            "expected",
            ask="How many trees do you expect to contribute to its out-of-bag prediction?",
            answer=trees * chance,
            decimals=1,
            slack=0.2,
            follow=lambda chance: trees * chance,
            steps=[rf"Only the trees that missed it count: ${trees} \times {num(chance)}$."],
            mistakes={
                "B/3 is only a rule of thumb. Use the exact probability.": trees / 3,
                USED_IN_BAG: trees * (1 - chance),
            },
        ),
        hint="A bootstrap sample is $n$ independent draws, each from all $n$ cases.",
    )


def _missed(samples: Matrix) -> Matrix:
    """Whether each sample (a row) misses each case (a column). Cases count from 1."""
    return (samples[:, :, None] != np.arange(1, samples.shape[1] + 1)).all(axis=1)


def four_fitted_trees(rng: Rng) -> Givens | None:
    samples = np.sort(rng.integers(1, 7, (4, 6)))
    if not np.isin(_missed(samples).sum(axis=0), [1, 2, 3]).all():
        return None
    x, y = np.arange(6), np.sort(rng.choice(np.arange(2, 25), 6, replace=False))
    fits = [f.fit_tree(x[rows], y[rows]) for rows in samples - 1]
    return {"y": y, "samples": samples, "predictions": np.round([t.predict(x) for t in fits], 1)}


@question("oob-mse", draw=four_fitted_trees, title="Out-of-bag MSE", topic="ensembles")
def oob_mse(y: Vector, samples: Matrix, predictions: Matrix) -> Problem:
    missed = _missed(samples)
    oob = np.average(predictions, axis=0, weights=missed)
    squares = (y - oob) ** 2
    cases = [f"Case {i}" for i in range(1, len(y) + 1)]
    table = pd.DataFrame(predictions, pd.RangeIndex(1, len(samples) + 1, name="Tree"), cases)
    table.insert(0, "Bootstrap sample", list(map(commas, samples)))
    return Problem(
        f"Six cases have the responses $Y = {tex(y)}$. The table gives the cases in each bagged "
        "tree's sample, and what that tree predicts for every case.",
        table,
        Array(
            "oob",
            ask="Find the out-of-bag prediction of each case, in order.",
            answer=oob,
            decimals=2,
            steps=[
                "Average over the trees whose sample does not hold the case.",
                "\n".join(
                    f"- {case}, missed by tree{'s' if out.sum() > 1 else ''} "
                    f"{commas(table.index[out])}: "
                    f"${mean_worked(column[out])}$."
                    for case, column, out in zip(cases, predictions.T, missed.T, strict=True)
                ),
            ],
            mistakes={
                USED_EVERY_TREE: predictions.mean(axis=0),
                USED_IN_BAG: np.average(predictions, axis=0, weights=~missed),
            },
        ),
        Number(
            "mse",
            ask="Find the out-of-bag mean squared error.",
            answer=squares.mean(),
            decimals=1,
            follow=lambda oob: np.mean((y - oob) ** 2),
            steps=[f"Average the squared errors: ${mean_worked(squares.round(4))}$."],
            mistakes={
                "That is the sum of the squared errors. Divide by n.": squares.sum(),
                "Divide by n, not n - 1.": squares.sum() / (len(y) - 1),
                USED_EVERY_TREE: np.mean((y - predictions.mean(axis=0)) ** 2),
            },
        ),
        hint="Take one case at a time, and cross out every tree that has it in its sample.",
    )


def votes_in_and_out_of_bag(rng: Rng) -> Givens:
    n, trees = int(rng.integers(5, 9)), 8
    truth = rng.integers(1, 4, (n, 1))
    missed = rng.permuted(np.tile(np.arange(trees) < 3, (n, 1)), axis=1)
    favourite = np.where(rng.random((n, 1)) < 0.45, rng.integers(1, 4, (n, 1)), truth)
    # At most one of a case's three out-of-bag votes strays, so that there is no tie.
    strays = missed & (missed.cumsum(axis=1) == rng.integers(1, 4, (n, 1)))
    outside = np.where(strays, rng.integers(1, 4, (n, trees)), favourite)
    return {"truth": truth.ravel(), "votes": np.where(missed, outside, truth), "in_bag": ~missed}


@question(
    "oob-error-rate", draw=votes_in_and_out_of_bag, title="Out-of-bag error rate", topic="ensembles"
)
def oob_error_rate(truth: Vector, votes: Matrix, in_bag: Matrix) -> Problem:
    kept = [row[~seen] for row, seen in zip(votes, in_bag, strict=True)]
    modes = np.array([f.majority_vote(row) for row in kept])
    error, cases = np.mean(modes != truth), pd.RangeIndex(1, len(truth) + 1, name="Case")
    shown = [
        [f"({v})" if seen else str(v) for v, seen in zip(*pair, strict=True)]
        for pair in zip(votes, in_bag, strict=True)
    ]
    table = pd.DataFrame(shown, cases, [f"Tree {b}" for b in range(1, votes.shape[1] + 1)])
    table.insert(0, "True group", truth)
    return Problem(
        "The table shows the group that each bagged tree gives to some of the training cases. "
        "Parentheses mean that the case was in that tree's bootstrap sample.",
        table,
        Number(
            "error",
            ask="Find the out-of-bag error rate over these cases, as a proportion.",
            answer=error,
            steps=[
                "Ignore the votes in parentheses, and take the mode of the rest.",
                pd.DataFrame(
                    {"Votes": list(map(commas, kept)), "Mode": modes, "Truth": truth}, cases
                ),
                f"The mode is wrong for {np.sum(modes != truth)} of the {len(truth)} cases.",
            ],
            mistakes={
                USED_EVERY_TREE: np.mean([f.majority_vote(row) for row in votes] != truth),
                "You scored single votes. Combine each case's votes first, then score the case.": (
                    np.mean((votes != truth[:, None])[~in_bag])
                ),
                "That is the share classified correctly.": 1 - error,
            },
        ),
        hint="Each case gets one prediction, from the trees that never saw it.",
    )
