"""Growing a tree: what a leaf predicts, which split wins, and when CART stops."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.programs import a_hidden_seed, listing
from coursekit.bank.slips import that_show
from coursekit.bank.tree_pictures import (
    GO_LEFT,
    WENT_RIGHT,
    backwards,
    commas,
    mean_worked,
    misread,
    path_in_words,
    random_tree,
    tree_figure,
)
from coursekit.problems import (
    Count,
    Function,
    Givens,
    Indices,
    Label,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
)

GROUPS = ["A", "B", "C"]


def training_cases(rng: Rng) -> Givens | None:
    tree = random_tree(rng, ["R1", "R2", "R3"], dict.fromkeys(["X1", "X2"], (3.5, 4.5, 5.5, 6.5)))
    cases = pd.DataFrame(
        rng.integers(1, 10, (10, 2)), pd.RangeIndex(1, 11, name="Case"), ["X1", "X2"]
    )
    _, leaf, sizes = np.unique(
        f.Tree.from_list(tree).predict(cases), return_inverse=True, return_counts=True
    )
    if sorted(sizes) != [3, 3, 4]:
        return None
    cases["Y"] = rng.permutation([10, 20, 30])[leaf] + rng.integers(-6, 7, 10)
    return {"tree": tree, "cases": cases, "chosen": rng.integers(1, 11)}


@question("tree-leaf-mean", draw=training_cases, title="Fill in a leaf", topic="trees")
def tree_leaf_mean(tree: list[Any], cases: pd.DataFrame, chosen: int) -> Problem:
    drawn, case, y = f.Tree.from_list(tree), cases.loc[chosen].to_dict(), cases["Y"]
    regions = drawn.predict(cases)
    leaf = y[regions == drawn.trace(case).prediction]
    return Problem(
        f"A regression tree has these splits and these training cases. {GO_LEFT}",
        tree_figure(drawn),
        cases.T,
        Number(
            "fitted",
            ask=f"Find the fitted value of case {chosen}.",
            answer=leaf.mean(),
            decimals=2,
            steps=[
                path_in_words(drawn, case),
                f"That region holds the cases {commas(leaf.index)}, and predicts "
                f"their mean, ${mean_worked(leaf)}$.",
            ],
            mistakes={
                "That is the mean of all the cases. Use only those in the same leaf.": y.mean(),
                WENT_RIGHT: y[regions == misread(drawn, case, backwards)].mean(),
                "The case itself belongs in its leaf's mean.": leaf.drop(chosen).mean(),
            },
        ),
        Number(
            "residual",
            ask="Find its residual.",
            answer=case["Y"] - leaf.mean(),
            decimals=2,
            follow=lambda fitted: case["Y"] - fitted,
            steps=[rf"$r = Y - \hat Y = {case['Y']} - {num(leaf.mean())}$."],
            mistakes={"A residual is observed minus fitted.": leaf.mean() - case["Y"]},
        ),
        hint="Find the case's region, then every training case that shares it.",
    )


def six_cases(rng: Rng) -> Givens:
    y = rng.integers(1, 10, 6) + 4 * (np.arange(6) >= rng.integers(1, 6))
    return {"x": np.sort(rng.choice(np.arange(1, 21), 6, replace=False)), "y": y}


@question("tree-best-split", draw=six_cases, title="Find the best split", topic="trees")
def tree_best_split(x: Vector, y: Vector) -> Problem:
    def cost(threshold: float) -> float:
        return f.rss(y[x < threshold]) + f.rss(y[x >= threshold])

    midpoints = (x[:-1] + x[1:]) / 2
    costs = np.array([cost(t) for t in midpoints])
    best = midpoints[costs.argmin()]
    sides = y[x < best], y[x >= best]
    table = {
        "t": midpoints,
        "Left RSS": [f.rss(y[x < t]) for t in midpoints],
        "Right RSS": [f.rss(y[x >= t]) for t in midpoints],
        "Total": costs,
    }
    return Problem(
        "A node of a regression tree holds six cases. CART tries $x < t$ for each $t$ midway "
        "between neighbouring values of $x$, and keeps the split with the smallest residual sum of "
        "squares (RSS). A leaf may hold a single case.",
        pd.DataFrame([x, y], pd.Index(["x", "Y"], name="Case"), range(1, 7)),
        Number(
            "threshold",
            ask="Find $t$.",
            answer=best,
            decimals=1,
            steps=[
                r"On each side of each $t$, find $\sum (Y_i - \bar Y)^2$ about that side's mean.",
                pd.DataFrame(table),
            ],
            mistakes=that_show(
                best,
                {
                    "The biggest jump between neighbours need not give the smallest RSS.": (
                        midpoints[np.abs(np.diff(y)).argmax()]
                    ),
                    "The threshold lies midway between two values of x.": x[x > best][0],
                    "CART does not aim for sides of equal size. Compare the RSS.": midpoints[2],
                },
            ),
        ),
        Number(
            "rss",
            ask="Find the RSS after that split.",
            answer=cost(best),
            decimals=2,
            slack=0.005,
            follow=lambda threshold: cost(threshold) if x[0] < threshold <= x[-1] else None,
            steps=[
                f"The leaves predict ${num(sides[0].mean())}$ and ${num(sides[1].mean())}$, and "
                f"the RSS is ${num(f.rss(sides[0]))} + {num(f.rss(sides[1]))}$."
            ],
            mistakes={
                "That is the RSS before the split. Each side has its own mean.": f.rss(y),
                "That is the fall in the RSS, not what remains.": f.rss(y) - cost(best),
                "That is a mean square. The RSS is not divided by n.": cost(best) / len(y),
            },
        ),
        hint=r"There are five candidates. A side's RSS is $\sum Y_i^2 - (\sum Y_i)^2 / n$.",
        fair=np.sort(costs)[1] - costs.min() > 0.5,
    )


def a_split_of_groups(rng: Rng) -> Givens:
    return {"counts": np.array([rng.choice(16, 3, replace=False) for _ in range(2)])}


@question("tree-gini", draw=a_split_of_groups, title="Score a split by Gini", topic="trees")
def tree_gini(counts: Matrix) -> Problem:
    left, right, parent = (f.gini(np.repeat(GROUPS, row)) for row in (*counts, counts.sum(axis=0)))
    sizes, n = counts.sum(axis=1), counts.sum()
    after = sizes @ [left, right] / n

    def worked(row: Vector) -> str:
        return "1 - " + " - ".join(f"({count}/{row.sum()})^2" for count in row)

    return Problem(
        "A split sends the training cases of three groups to two leaves. The Gini index of a node "
        r"is $\sum_k \hat p_k (1 - \hat p_k)$, where $\hat p_k$ is the share of group $k$ in it.",
        pd.DataFrame(counts, pd.Index(["Left", "Right"], name="Leaf"), GROUPS),
        Number(
            "gini_left",
            ask="Find the Gini index of the left leaf.",
            answer=left,
            steps=[
                rf"The shares add up to 1, so it is $1 - \sum \hat p_k^2 = {worked(counts[0])}$."
            ],
            mistakes={
                "That is the sum of the squared shares. Subtract it from 1.": 1 - left,
                "That is the leaf's error rate, not its Gini index.": (
                    1 - counts[0].max() / sizes[0]
                ),
            },
        ),
        Number(
            "gini_after",
            ask="Find the average Gini index of the two leaves, weighted by their sizes.",
            answer=after,
            follow=lambda gini_left: sizes @ [gini_left, right] / n,
            steps=[
                f"The right leaf has ${worked(counts[1])} = {num(right)}$.",
                rf"The average is $({sizes[0]} \times {num(left)} + {sizes[1]} \times "
                f"{num(right)})/{n}$, down from ${num(parent)}$ before the split.",
            ],
            mistakes={
                "Weight each leaf by its number of cases.": (left + right) / 2,
                "That is the index before the split, with the leaves pooled.": parent,
            },
        ),
        Label(
            "group",
            ask="Which group does the right leaf predict?",
            options=GROUPS,
            answer=GROUPS[counts[1].argmax()],
            steps=[f"A leaf predicts its commonest group, which here has {counts[1].max()} cases."],
            mistakes={
                "That group is the commonest before the split. Count in the right leaf only.": (
                    GROUPS[counts.sum(axis=0).argmax()]
                )
            },
        ),
        hint="Turn each row into shares of that row's total.",
    )


def some_leaves(rng: Rng) -> Givens:
    def mixed(size: Any) -> list[int]:
        first = rng.integers(1, size)
        return [first, size - first]

    pure = rng.permutation([0, int(rng.integers(6, 20))])
    others = [mixed(size) for size in rng.integers(2, 14, rng.integers(2, 7))]
    return {"counts": rng.permutation(np.array([mixed(5), mixed(6), pure, *others]))}


@question("tree-stopping", draw=some_leaves, title="When does CART stop?", topic="trees")
def tree_stopping(counts: Matrix) -> Problem:
    leaves, sizes, mixed = np.arange(1, len(counts) + 1), counts.sum(axis=1), counts.min(axis=1) > 0
    to_split = leaves[mixed & (sizes > 5)]
    so_far = len(leaves) - 1
    return Problem(
        "A classification tree is partly grown, and the table counts the training cases in all of "
        "its leaves. CART leaves a node alone once it is homogeneous or has at most 5 cases. "
        "Every other node has a useful split.",
        pd.DataFrame(counts.T, pd.Index(["Group A", "Group B"], name="Leaf"), leaves),
        Indices(
            "to_split",
            ask="Which leaves will be split?",
            answer=to_split,
            start=1,
            steps=[
                f"The sizes are {commas(sizes)}. Keep the leaves that have 6 or more "
                "cases and hold both groups."
            ],
            mistakes={
                "A node with exactly 5 cases is not split.": leaves[mixed & (sizes >= 5)],
                "A node that holds one group only is not split, however large.": leaves[sizes > 5],
                "A mixed node stays as it is when it has 5 cases or fewer.": leaves[mixed],
            },
        ),
        Count(
            "splits",
            ask="After each of those is split once, how many splits does the whole tree have?",
            answer=so_far + len(to_split),
            follow=lambda to_split: so_far + len(to_split),
            steps=[f"{len(leaves)} leaves took {so_far} splits. Add {len(to_split)}."],
            mistakes={
                "That is the number of leaves, which is one more.": len(leaves) + len(to_split),
                "Count the splits that the tree already had, too.": len(to_split),
            },
        ),
        hint="Either condition is enough to stop. A tree with $d$ splits has $d + 1$ leaves.",
    )


def best_threshold(x: np.ndarray, y: np.ndarray) -> float:
    values = np.unique(x)
    midpoints = (values[:-1] + values[1:]) / 2
    costs = [sum(len(side) * np.var(side) for side in (y[x < t], y[x >= t])) for t in midpoints]
    return midpoints[np.argmin(costs)]


def threshold_by_variances(x: Vector, y: Vector) -> float:
    values = np.unique(x)
    midpoints = (values[:-1] + values[1:]) / 2
    return midpoints[np.argmin([np.var(y[x < t]) + np.var(y[x >= t]) for t in midpoints])]


def threshold_at_a_case(x: Vector, y: Vector) -> float:
    values = np.unique(x)[1:]
    costs = [sum(len(side) * np.var(side) for side in (y[x < t], y[x >= t])) for t in values]
    return values[np.argmin(costs)]


@question(
    "tree-write-split",
    draw=a_hidden_seed,
    title="Write CART's search",
    topic="trees",
    calculator=False,
)
def tree_write_split(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)
    hidden = [
        (rng.integers(-5, 9, n).astype(float), rng.normal(size=n)) for n in (7, 9, 12, 15, 20)
    ]
    return Problem(
        "The arrays `x` and `y` hold a predictor and a response. `x` is in any order and may "
        "repeat values, but has at least two distinct ones. The candidate thresholds lie midway "
        "between neighbouring distinct values of `x`.",
        Function(
            "best_threshold",
            ask="Return the candidate $t$ for which the split $x < t$ leaves the smallest residual "
            "sum of squares. You may assume that only one does.",
            answer=best_threshold,
            examples=[(np.array([8.0, 1, 2, 6]), np.array([9.0, 1, 2, 8]))],
            hidden=[*hidden, (np.array([3.0, 1, 3]), np.array([2.0, 5, 4]))],
            steps=[
                "A side's RSS is its size times its variance with divisor $n$.",
                listing(best_threshold),
            ],
            mistakes={
                "You added the two variances. Add sums of squares, so that a larger side counts "
                "for more.": threshold_by_variances,
                "You returned a value of x. The threshold is a midpoint.": threshold_at_a_case,
            },
        ),
        hint="`np.unique` sorts and drops repeats. Then try every midpoint.",
        fair=all(np.ptp(x) > 0 for x, _ in hidden),
    )
