"""The kernel SVM's competitors, and classifiers for many groups."""

from functools import partial
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.clues import a_clue, name_it
from coursekit.bank.slips import that_show
from coursekit.plots import plot_margin
from coursekit.problems import (
    Array,
    Count,
    Figure,
    Givens,
    Indices,
    Label,
    Matrix,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

GROUPS = ["A", "B", "C", "D"]
PAIRS = np.array(list(combinations(range(len(GROUPS)), 2)))

KERNELS = {
    "linear": "The linear kernel gives a hyperplane, so it competes with LDA and logistic "
    "regression.",
    "quadratic": "The polynomial kernel of degree 2 gives an ESP with squares and products of the "
    "predictors, so it competes with QDA.",
    "radial": "The radial kernel fades with distance, so nearby cases decide, as they do in KNN.",
}
CLUES = {
    "linear": [
        "Its boundaries have the same shapes as those of LDA.",
        "It needs one slope for each predictor and an intercept, like logistic regression.",
        "With one predictor, its class can change at most once along the line.",
    ],
    "quadratic": [
        "Its boundaries have the same shapes as those of QDA.",
        "Its boundary is an exact ellipse, and its ESP grows without limit away from the data.",
        "With one predictor, its class can change twice along the line, but never three times.",
    ],
    "radial": [
        "Like KNN, it all but ignores the training cases that are far from the new one.",
        "Far from the data in any direction, its ESP settles at the intercept.",
        "It draws a separate island around each of five clusters of one group.",
    ],
}


@question("kernel-name", draw=partial(a_clue, CLUES), title="Name the kernel", topic="kernels")
def kernel_name(clue: str, _name: str) -> Problem:
    return Problem(
        "An SVM has a linear kernel, a polynomial kernel of degree 2 (quadratic) or a radial "
        f"kernel. *{clue}*",
        name_it("kernel", _name, KERNELS),
        hint="The ESP is a weighted sum of kernels. What kind of function of $x$ is each kernel?",
    )


def nine_cases(rng: Rng) -> Givens:
    spots = np.column_stack(np.divmod(rng.choice(64, 10, replace=False), 8)) + 1
    x = spots[np.abs(spots - 4.5).sum(axis=1).argmin()]
    return {
        "cases": spots[(spots != x).any(axis=1)],
        "groups": rng.permutation([*"AAAABBBB", rng.choice(GROUPS[:2])]).tolist(),
        "x": x,
        "k": rng.choice([3, 5]),
    }


@question("kernel-rival-knn", draw=nine_cases, title="KNN by hand", topic="kernels")
def kernel_rival_knn(cases: Matrix, groups: list[str], x: Vector, k: int) -> Problem:
    def nearest(distances: Vector) -> Vector:
        return np.sort(np.argsort(distances, kind="stable")[:k]) + 1

    def vote(neighbours: Any) -> str | None:
        voters = [group for i, group in enumerate(groups, 1) if i in neighbours]
        return f.majority_vote(voters) if len(voters) == len(neighbours) == k else None

    def draw(ax: Any) -> None:
        ax.plot(*x, "k*", markersize=13, label="New case")
        plot_margin(None, table[["X1", "X2"]], groups, names=table.index, ax=ax)

    index = pd.RangeIndex(1, len(cases) + 1, name="Case")
    table = pd.DataFrame({"X1": cases[:, 0], "X2": cases[:, 1], "Group": groups}, index)
    squared = np.sum((cases - x) ** 2, axis=1)
    neighbours, ranked = nearest(squared), np.sort(squared)
    return Problem(
        f"KNN with $K = {k}$ and Euclidean distance is to classify $x = {tex(x)}$.",
        Figure(draw, "The cases of the table, numbered, and the new case as a star.", (5, 3.6)),
        table.T,
        Indices(
            "neighbours",
            ask="Which cases vote?",
            answer=neighbours,
            start=1,
            steps=[
                f"Squared distances rank the cases just as distances do. Keep the {k} smallest.",
                pd.DataFrame({"Squared distance": squared}, index).T,
            ],
            mistakes=that_show(
                neighbours,
                {
                    "You added the absolute differences. Euclidean distance adds their squares.": (
                        nearest(np.abs(cases - x).sum(axis=1))
                    ),
                    "You measured along X1 only. Use both predictors.": (
                        nearest(np.abs(cases - x)[:, 0])
                    ),
                    "Those are the furthest cases. The nearest ones vote.": nearest(-squared),
                },
            ),
        ),
        Label(
            "group",
            ask="Classify $x$.",
            options=GROUPS[:2],
            answer=f.fit_knn(cases, groups, k).predict([x])[0],
            follow=vote,
            steps=[f"The votes are {', '.join(table['Group'][neighbours])}. The majority wins."],
            mistakes={
                "That is the group of the single nearest case. All K have an equal vote.": (
                    groups[squared.argmin()]
                )
            },
        ),
        hint="Compare squared distances, and skip the square roots.",
        fair=ranked[k - 1] < ranked[k],
    )


def six_contests(rng: Rng) -> Givens:
    return {"esps": rng.choice([-1, 1], len(PAIRS)) * rng.integers(1, 30, len(PAIRS)) / 10}


@question("one-vs-one", draw=six_contests, title="One versus one", topic="kernels")
def one_vs_one(esps: Vector) -> Problem:
    first, second = PAIRS.T
    winners = np.where(esps >= 0, second, first)
    votes = np.bincount(winners, minlength=len(GROUPS))
    names = np.array(GROUPS)
    table = pd.DataFrame({"Coded -1": names[first], "Coded 1": names[second], "ESP": esps})
    return Problem(
        "One SVM was fitted to each pair of four groups. Here are their ESPs for a new case.",
        table,
        Array(
            "votes",
            ask="Count the votes for A, B, C and D, in that order.",
            answer=votes,
            steps=[
                "A positive ESP votes for the group coded 1, and a negative one for the other.",
                table.assign(Vote=names[winners]),
            ],
            mistakes={
                "You gave each vote to the loser. A positive ESP favours the group coded 1.": (
                    len(GROUPS) - 1 - votes
                ),
                "A negative ESP is a vote too, for the group coded -1.": (
                    np.bincount(second[esps >= 0], minlength=len(GROUPS))
                ),
            },
        ),
        Label(
            "group",
            ask="Classify the case by one versus one.",
            options=GROUPS,
            answer=GROUPS[votes.argmax()],
            follow=lambda votes: GROUPS[votes.argmax()],
            steps=[f"The most votes, {votes.max()}, win. The sizes of the ESPs play no part."],
            mistakes={
                "That group won the most lopsided contest. Only the number of wins counts.": (
                    GROUPS[winners[np.abs(esps).argmax()]]
                )
            },
        ),
        hint="Each row is a contest with one winner. Only the sign of the ESP matters.",
        fair=np.sum(votes == votes.max()) == 1,
    )


def four_linear_rules(rng: Rng) -> Givens:
    return {
        "intercepts": rng.integers(-35, 0, len(GROUPS)) / 10,
        "slopes": rng.integers(-12, 13, (len(GROUPS), 2)) / 10,
        "x": rng.choice([-3, -2, -1, 1, 2, 3], 2, replace=False),
    }


@question("one-vs-all", draw=four_linear_rules, title="One versus all", topic="kernels")
def one_vs_all(intercepts: Vector, slopes: Matrix, x: Vector) -> Problem:
    esps = intercepts + slopes @ x
    return Problem(
        "Each row is a linear SVM for one group, coded 1, against the other three, coded -1.",
        pd.DataFrame(
            np.column_stack([intercepts, slopes]),
            pd.Index(GROUPS, name="Group"),
            ["Constant", "X1", "X2"],
        ),
        Array(
            "esps",
            ask=f"Find the four ESPs at $x = {tex(x)}$, in order.",
            answer=esps,
            decimals=1,
            steps=[
                f"{group}: ${num(constant)} + ({num(a)})({x[0]}) + ({num(b)})({x[1]})$."
                for group, constant, (a, b) in zip(GROUPS, intercepts, slopes, strict=True)
            ],
            mistakes={
                "You left out the constants.": slopes @ x,
                "You swapped X1 and X2.": intercepts + slopes @ x[::-1],
            },
        ),
        Label(
            "group",
            ask="Classify $x$ by one versus all.",
            options=GROUPS,
            answer=GROUPS[esps.argmax()],
            follow=lambda esps: GROUPS[esps.argmax()],
            steps=[
                f"The largest ESP, ${num(esps.max())}$, wins. That holds whether none, one or "
                "several of them are positive."
            ],
            mistakes={
                "That ESP is largest in size, but negative: a firm vote against the group.": (
                    GROUPS[np.abs(esps).argmax()]
                ),
                "That ESP is the nearest to 0. Take the largest.": GROUPS[np.abs(esps).argmin()],
            },
        ),
        hint="Compare the ESPs themselves, signs included.",
        fair=np.diff(np.sort(esps))[-1] > 0.15,
    )


def many_groups(rng: Rng) -> Givens:
    groups = int(rng.integers(5, 21))
    return {"classifiers": comb(groups, 2), "size": 5 * rng.integers(4, 20), "_groups": groups}


@question("many-groups-count", draw=many_groups, title="How many classifiers?", topic="kernels")
def many_groups_count(classifiers: int, size: int, _groups: int) -> Problem:
    return Problem(
        f"One versus one fits {classifiers} classifiers. Each group has {size} training cases.",
        Count(
            "one_vs_all",
            ask="How many classifiers would one versus all fit?",
            answer=_groups,
            steps=[
                f"$G(G - 1)/2 = {classifiers}$ gives $G = {_groups}$ groups, and one versus all "
                "fits a classifier for each."
            ],
            mistakes={
                "Every group gets a classifier, the last one included.": _groups - 1,
                "Each pair is fitted once, so there are G(G - 1)/2 pairs, not G(G - 1).": round(
                    0.5 + np.sqrt(0.25 + classifiers)
                ),
            },
        ),
        Count(
            "negatives",
            ask="How many training cases are coded -1 in each of those classifiers?",
            answer=(_groups - 1) * size,
            follow=lambda one_vs_all: (one_vs_all - 1) * size,
            steps=[rf"All the other groups are: ${_groups - 1} \times {size}$, against {size}."],
            mistakes={
                "That is every case. The group's own cases are coded 1.": _groups * size,
                "That would be one versus one. Here all the other groups are pooled.": size,
            },
        ),
        hint="Work out the number of groups from the number of pairs.",
    )


def three_groups_on_a_line(rng: Rng) -> Givens:
    means = rng.choice(np.arange(1, 13), 3, replace=False)
    sizes = rng.permutation([10, 30, rng.choice([10, 30])])
    return {"means": means, "sizes": sizes, "x": rng.integers(means.min(), means.max() + 1)}


@question(
    "many-groups-lda", draw=three_groups_on_a_line, title="Both schemes with LDA", topic="kernels"
)
def many_groups_lda(means: Vector, sizes: Vector, x: int) -> Problem:
    names, lda = GROUPS[:3], partial(f.fit_lda, dispersion="identity")
    cases, groups = np.repeat(means, sizes), np.repeat(names, sizes)
    votes = f.fit_one_vs_one(lda, cases, groups).votes([x])[0]
    esps = f.fit_one_vs_all(lda, cases, groups).scores([x])[0]
    rest = (sizes @ means - sizes * means) / (sizes.sum() - sizes)
    plain, distances = (means.sum() - means) / 2, np.abs(x - means)
    return Problem(
        r"For two groups coded 0 and 1, LDA with the identity has $ESP = (\bar x_1 - \bar x_0)"
        r"\{x - (\bar x_0 + \bar x_1)/2\}$, so it chooses the nearer mean. Use it to classify "
        f"$x = {x}$ among three groups.",
        pd.DataFrame({"Cases": sizes, "Mean": means}, pd.Index(names, name="Group")),
        Array(
            "votes",
            ask="Count the votes for A, B and C under one versus one.",
            answer=votes,
            steps=[
                f"The distances from $x$ to the means are ${tex(distances)}$. Each of the three "
                "pairs votes for its nearer group."
            ],
            mistakes={
                "Each pair votes for the nearer mean, not the further.": 2 - votes,
                "The pair without the overall winner casts a vote too.": 2 * (votes == 2),
            },
        ),
        Array(
            "esps",
            ask="Find the three ESPs of one versus all. Each codes its own group 1, and all the "
            "other cases 0.",
            answer=esps,
            decimals=2,
            steps=[
                rf"{name}: the other cases have mean {num(other)}, so the ESP is "
                rf"$({mean} - {num(other)})({x} - {num((mean + other) / 2)})$."
                for name, mean, other in zip(names, means, rest, strict=True)
            ],
            mistakes={
                "The other groups differ in size, so weight their means.": (
                    (means - plain) * (x - (means + plain) / 2)
                ),
                "The group itself is coded 1, and the rest 0.": -esps,
            },
        ),
        Label(
            "group",
            ask="Classify $x$ by one versus all.",
            options=names,
            answer=names[esps.argmax()],
            follow=lambda esps: names[esps.argmax()],
            steps=[
                f"The largest ESP wins. One versus one chose {names[votes.argmax()]}. The schemes "
                "need not agree: a group in the middle is hard to tell from the rest."
            ],
        ),
        hint="For one versus all, first find the mean of all the cases outside each group.",
        fair=len(set(distances)) == 3 and np.diff(np.sort(esps))[-1] > 0.1,
    )
