"""Reading a tree: its paths, its regions and its residuals."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit.bank import tree_pictures as pictures
from coursekit.bank.slips import that_show
from coursekit.bank.tree_pictures import (
    GO_LEFT,
    WENT_RIGHT,
    condition_text,
    misread,
    path_in_words,
    random_tree,
    tree_figure,
)
from coursekit.formulas import Tree, TreePath
from coursekit.problems import (
    Array,
    Count,
    Example,
    Figure,
    Givens,
    Indices,
    Number,
    Problem,
    Rng,
    Vector,
    question,
)

TENS = range(10, 100, 10)
LEVELS = list("abcde")
SIDE = 10  # of the square that tree-regions divides
IGNORED_SIGN = "You sent the smaller values left at every split. Some conditions use `>`."


def _quantitative(p: int) -> dict[str, Any]:
    return {f"X{j}": TENS for j in range(1, p + 1)}


def _region_in_words(path: TreePath) -> str:
    return " and ".join(map(condition_text, path.conditions))


def a_tree_and_a_case(rng: Rng) -> Givens:
    leaves = (rng.choice(np.arange(20, 400), rng.integers(6, 9), replace=False) / 10).tolist()
    tree = random_tree(rng, leaves, _quantitative(4) | {"X5": LEVELS})
    case: dict[str, Any] = {name: int(rng.integers(2, 99)) for name in _quantitative(4)}
    case["X5"] = str(rng.choice(LEVELS))
    condition, _ = Tree.from_list(tree).trace(case).steps[1]
    if condition.threshold and rng.random() < 0.4:
        case[condition.variable] = int(condition.threshold)
    return {"tree": tree, "case": case}


@question("tree-predict", draw=a_tree_and_a_case, title="Follow a tree", topic="trees")
def tree_predict(tree: list[Any], case: dict[str, Any]) -> Problem:
    drawn = Tree.from_list(tree)
    answer = drawn.trace(case).prediction
    readings = {
        WENT_RIGHT: pictures.backwards,
        "A value equal to the threshold makes a strict inequality false, so it goes right.": (
            pictures.equal_as_true
        ),
        IGNORED_SIGN: pictures.smaller_goes_left,
        "A condition with ≠ is true of the categories that it does not list.": (
            pictures.listed_goes_left
        ),
    }
    slips = that_show(answer, {text: misread(drawn, case, way) for text, way in readings.items()})
    return Problem(
        f"Here are a regression tree and a new case. {GO_LEFT} "
        "A condition with = or ≠ asks whether a category is, or is not, among those listed.",
        tree_figure(drawn),
        pd.DataFrame([case]),
        Number(
            "y_hat",
            ask=r"Find $\hat Y$ for this case.",
            answer=answer,
            decimals=1,
            steps=[f"Start at the top. {path_in_words(drawn, case)}", tree_figure(drawn, case)],
            mistakes=slips,
        ),
        hint="Start at the top and ask one question at a time. You will not need every predictor.",
        fair=sum(leaf is not None for leaf in slips.values()) >= 2,
    )


@question("tree-needed", draw=a_tree_and_a_case, title="Which measurements matter?", topic="trees")
def tree_needed(tree: list[Any], case: dict[str, Any]) -> Problem:
    drawn = Tree.from_list(tree)
    used = drawn.trace(case).variables

    def numbers(names: Any) -> list[int]:
        return sorted(int(name[1:]) for name in names)

    return Problem(
        f"A laboratory measures a predictor only when this tree asks for it. {GO_LEFT} "
        "X5 is a category. The table shows what each measurement of one specimen would be.",
        tree_figure(drawn),
        pd.DataFrame([case]),
        Indices(
            "measured",
            ask="Which predictors get measured? Write 1 for X1, and so on.",
            answer=numbers(used),
            start=1,
            steps=[path_in_words(drawn, case), f"That path asks about {', '.join(used)} only."],
            mistakes={
                "Those are all the predictors in the tree. Keep those on this case's path.": (
                    numbers(drawn.variables)
                ),
                "Those are the predictors that the path does not need.": (
                    numbers(case.keys() - set(used))
                ),
            },
        ),
        hint="Trace the path, and note the predictor at each split that you pass.",
    )


def a_tree_and_test_cases(rng: Rng) -> Givens:
    leaves = [int(group) for _ in range(2) for group in rng.permutation(3) + 1][
        : rng.integers(5, 7)
    ]
    tree = random_tree(rng, leaves, _quantitative(3))
    n = rng.integers(5, 9)
    values = 10 * rng.integers(10, size=(n, 3)) + rng.integers(1, 10, size=(n, 3))
    cases = pd.DataFrame(values, pd.RangeIndex(1, n + 1, name="Case"), list(_quantitative(3)))
    predicted = Tree.from_list(tree).predict(cases)
    cases["Group"] = np.where(rng.random(n) < 0.5, predicted, rng.integers(1, 4, n))
    return {"tree": tree, "cases": cases}


@question(
    "tree-test-error", draw=a_tree_and_test_cases, title="Test a classification tree", topic="trees"
)
def tree_test_error(tree: list[Any], cases: pd.DataFrame) -> Problem:
    drawn, truth = Tree.from_list(tree), cases["Group"].to_numpy()
    predicted = drawn.predict(cases)
    wrong = int(np.sum(predicted != truth))
    records = cases.to_dict("records")
    readings = {WENT_RIGHT: pictures.backwards, IGNORED_SIGN: pictures.smaller_goes_left}
    return Problem(
        f"This tree assigns a case to group 1, 2 or 3. {GO_LEFT} "
        "The table holds validation cases with their true groups.",
        tree_figure(drawn),
        cases,
        Array(
            "predicted",
            ask="Classify the cases, in order.",
            answer=predicted,
            steps=[
                "\n".join(
                    f"- Case {i}: {path_in_words(drawn, case)}" for i, case in enumerate(records, 1)
                )
            ],
            mistakes=that_show(
                predicted,
                {
                    text: [misread(drawn, case, way) for case in records]
                    for text, way in readings.items()
                },
            ),
        ),
        Number(
            "error",
            ask="Find the validation error rate, as a proportion.",
            answer=wrong / len(truth),
            follow=lambda predicted: np.mean(predicted != truth),
            steps=[f"The tree is wrong on {wrong} of the {len(truth)}: ${wrong}/{len(truth)}$."],
            mistakes={
                "That is the share classified correctly.": 1 - wrong / len(truth),
                "That is the number of errors. Divide by the number of cases.": wrong,
            },
        ),
        hint="Send each case down the tree, then compare its leaf with the last column.",
        fair=wrong > 0 and not _has_idle_split(drawn),
    )


def _has_idle_split(tree: Tree) -> bool:
    """Whether two sister leaves agree, which would look like a misprint."""
    return bool(tree.branches) and (
        tree.branches[0] == tree.branches[1] or any(map(_has_idle_split, tree.branches))
    )


def a_tree_and_a_leaf(rng: Rng) -> Givens:
    leaves = rng.choice(np.arange(10, 60), 8, replace=False).tolist()
    return {"tree": random_tree(rng, leaves, _quantitative(3)), "target": rng.choice(leaves)}


@question("tree-reach-leaf", draw=a_tree_and_a_leaf, title="Reach a given leaf", topic="trees")
def tree_reach_leaf(tree: list[Any], target: int) -> Problem:
    drawn = Tree.from_list(tree)
    path = next(region for region in drawn.regions() if region.prediction == target)
    centre = {name: float(np.clip(path.bounds(name), 0, 100).mean()) for name in _quantitative(3)}
    return Problem(
        f"Each of X1, X2 and X3 lies between 0 and 100. {GO_LEFT}",
        tree_figure(drawn),
        Example(
            "case",
            ask=rf"Give values of X1, X2 and X3, in that order, for which $\hat Y = {target}$.",
            answer=list(centre.values()),
            requires={
                "Each value must lie between 0 and 100.": lambda x: np.all((x >= 0) & (x <= 100)),
                "Your case lands in another leaf. Where the path turns right, the condition must "
                "be false.": lambda x: drawn.predict(x)[0] == target,
            },
            steps=[
                f"Climb from the leaf {target} to the top. Keep a condition where the path is a "
                f"left branch, and negate it where it is a right one: `{_region_in_words(path)}`.",
                "Any point of that box will do, such as its centre.",
                tree_figure(drawn, centre),
            ],
        ),
        hint="Work up from the leaf, and write down what must be true at each split.",
    )


def a_partition(rng: Rng) -> Givens:
    names = list("ABCDEF"[: rng.integers(5, 7)])
    return {
        "tree": random_tree(rng, names, dict.fromkeys(["X1", "X2"], range(2, SIDE - 1))),
        "_values": rng.choice(np.arange(11, 60), len(names), replace=False),
    }


@question("tree-regions", draw=a_partition, title="From boxes to leaves", topic="trees")
def tree_regions(tree: list[Any], _values: Vector) -> Problem:
    drawn = Tree.from_list(tree)
    regions = drawn.regions()
    boxes = np.clip([[path.bounds("X1"), path.bounds("X2")] for path in regions], 0, SIDE)
    centres = boxes.mean(axis=2)
    names = [path.prediction for path in regions]

    def draw(ax: Any) -> None:
        for ((left, right), (low, high)), centre, value in zip(
            boxes, centres, _values, strict=True
        ):
            ax.fill([left, right, right, left], [low, low, high, high], fill=False, linewidth=1.5)
            ax.text(*centre, str(value), ha="center", va="center")
        ticks = range(SIDE + 1)
        ax.set(xlabel="X1", ylabel="X2", xticks=ticks, yticks=ticks, xlim=(0, SIDE), ylim=(0, SIDE))

    def placed(way: pictures.Reading) -> list[int] | None:
        found = {
            misread(drawn, {"X1": x1, "X2": x2}, way): value
            for (x1, x2), value in zip(centres, _values, strict=True)
        }
        return [found[name] for name in names] if len(found) == len(names) else None

    described = "; ".join(
        "{} for X1 from {:g} to {:g} and X2 from {:g} to {:g}".format(_values[j], *boxes[j].ravel())
        for j in np.argsort(_values)
    )
    return Problem(
        "The two pictures show the same regression tree. The boxes hold its predictions, but the "
        f"leaves of the diagram have letters in their place. {GO_LEFT}",
        Figure(draw, f"A square cut into boxes that predict {described}.", (3.8, 3.6)),
        tree_figure(drawn),
        Array(
            "leaves",
            ask=f"Give the predictions at the leaves {', '.join(names)}, in that order.",
            answer=_values,
            steps=[
                "Each leaf is the box where every statement on its path holds.",
                "\n".join(
                    f"- {path.prediction}: `{_region_in_words(path)}`, which is the box of {value}."
                    for path, value in zip(regions, _values, strict=True)
                ),
            ],
            mistakes=that_show(
                _values,
                {
                    WENT_RIGHT: _values[::-1],
                    IGNORED_SIGN: placed(pictures.smaller_goes_left),
                    "You read the boxes from left to right. The conditions decide the order.": (
                        _values[np.lexsort(centres.T[::-1])]
                    ),
                },
            ),
        ),
        hint="The top split is a line that crosses the whole square. Find it, then repeat inside "
        "each side.",
        fair=np.ptp(boxes, axis=2).min() >= 2 and len(drawn.variables) == 2,
    )


def a_residual_plot(rng: Rng) -> Givens | None:
    fitted = np.sort(rng.choice(np.arange(10, 42, 2), rng.integers(3, 9), replace=False))
    residuals: list[list[int]] = []
    while len(residuals) < len(fitted):
        column = rng.choice(np.arange(-6, 7), rng.integers(3, 6), replace=False)
        if column.sum() == 0:
            residuals.append(column.tolist())
    leaf = rng.integers(len(fitted))
    if residuals[leaf].pop() == 0:
        return None
    return {"fitted": fitted, "residuals": list(map(sorted, residuals)), "short": fitted[leaf]}


@question(
    "tree-residual-plot", draw=a_residual_plot, title="Read a tree's residual plot", topic="trees"
)
def tree_residual_plot(fitted: Vector, residuals: list[list[int]], short: int) -> Problem:
    columns = dict(zip(fitted.tolist(), residuals, strict=True))
    total = sum(columns[short])

    def draw(ax: Any) -> None:
        for value, column in columns.items():
            ax.plot([value] * len(column), column, "ko")
        ax.axhline(0, color="black", linewidth=1)
        ax.set(xlabel="Fitted value", ylabel="Residual", xticks=fitted, yticks=range(-6, 7))
        ax.grid(color="0.85")

    described = "; ".join(f"at {value}: {column}" for value, column in columns.items())
    return Problem(
        "This is the residual plot of a regression tree on its training data. No two leaves have "
        "the same prediction, and every residual is a whole number. One case, from the leaf that "
        f"predicts {short}, has been left off the plot.",
        Figure(draw, f"Residuals stacked over fitted values, {described}."),
        Count(
            "splits",
            ask="How many splits does the tree have?",
            answer=len(fitted) - 1,
            steps=[
                f"Each column of dots is a leaf, so there are {len(fitted)} leaves. A tree starts "
                "as one leaf and each split adds one."
            ],
            mistakes={
                "That is the number of leaves, which is one more.": len(fitted),
                "A tree with d splits has d + 1 leaves, so subtract one.": len(fitted) + 1,
            },
        ),
        Number(
            "response",
            ask="Find the response $Y$ of the missing case.",
            answer=short - total,
            decimals=1,
            steps=[
                "A leaf predicts the mean of its cases, so its residuals add up to zero. Those "
                f"shown over {short} add up to ${total}$, so the missing one is ${-total}$.",
                rf"$Y = \hat Y + r = {short} {-total:+d}$.",
            ],
            mistakes={
                "That is the residual. Add the fitted value.": -total,
                r"The sign is wrong: $r = Y - \hat Y$, and a leaf's residuals add up to zero.": (
                    short + total
                ),
            },
        ),
        hint="What do the residuals about a sample mean add up to?",
    )


def a_cube(rng: Rng) -> Givens:
    return {"n": 100 * rng.integers(2, 51), "p": rng.integers(3, 13), "cuts": rng.integers(2, 6)}


@question("tree-dimension", draw=a_cube, title="How wide is a leaf?", topic="trees")
def tree_dimension(n: int, p: int, cuts: int) -> Problem:
    return Problem(
        f"{n} cases are spread evenly over the unit cube in $p = {p}$ dimensions, so the share of "
        "them in a box equals its volume. Suppose that every leaf of a tree is a cube of 5 cases.",
        Number(
            "side",
            ask="How long is the side of a leaf?",
            answer=(5 / n) ** (1 / p),
            slack=0.003,
            steps=[
                f"The volume is $s^{{{p}}} = 5/{n}$, so $s = (5/{n})^{{1/{p}}}$. Compare that with "
                "1, the whole range of a predictor."
            ],
            mistakes={
                "That is the volume of the leaf. Take its p-th root.": 5 / n,
                "You gave each leaf one case. It has 5.": n ** (-1 / p),
            },
        ),
        Count(
            "needed",
            ask=f"How many cases would bring that side down to $1/{cuts}$?",
            answer=5 * cuts**p,
            steps=[rf"There would be ${cuts}^{{{p}}}$ leaves, and so $5 \times {cuts**p}$ cases."],
            mistakes={
                "That is the number of leaves. Each holds 5 cases.": cuts**p,
                "The number of boxes multiplies with each dimension; it does not add.": 5
                * cuts
                * p,
            },
        ),
        hint="A cube of side $s$ in $p$ dimensions has volume $s^p$.",
        fair=n < 5 * cuts**p < 10**8,
    )
