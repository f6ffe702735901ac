"""Homework 11: from a tree's response plot to its residual plot."""

from typing import Any

import numpy as np

from coursekit.problems import Array, Figure, Givens, Problem, Rng, Vector, num, question, tex

from ._common import lead, some_rows


def three_leaves(rng: Rng) -> Givens:
    lowest = np.array([1, 4, 7]) + rng.integers(2, size=3)
    return {"leaves": [(low + some_rows(rng, 9, rng.integers(3, 6))).tolist() for low in lowest]}


@question("hw11-tree-plots", draw=three_leaves, title="A tree's two plots", topic="trees")
def tree_plots(leaves: list[list[int]]) -> Problem:
    lows, highs = (np.array([end(leaf) for leaf in leaves]) for end in (min, max))
    fits, sizes = np.array([np.mean(leaf) for leaf in leaves]), [len(leaf) for leaf in leaves]
    y, fitted = np.concatenate(leaves), np.repeat(fits, sizes)
    residuals = y - fitted
    far = np.abs(residuals).argmax()

    def farthest(leaf_fits: Vector) -> list[float] | None:
        if not ((lows < leaf_fits) & (leaf_fits < highs)).all():
            return None
        across = np.repeat(leaf_fits, sizes)
        case = np.abs(y - across).argmax()
        return [across[case], y[case] - across[case]]

    def draw(ax: Any) -> None:
        ax.plot(fitted, y, "ko")
        ax.set(xlabel="Fitted value", ylabel="Y", xticks=[], yticks=range(y.min(), y.max() + 1))
        ax.grid(color="0.85")

    return Problem(
        "This is the response plot of a regression tree on its training data. The horizontal "
        "scale and the identity line have been rubbed out. Each dot is one case, and every $Y$ is "
        "a whole number.",
        Figure(
            draw,
            alt="Three columns of dots. From left to right, their heights are "
            f"{'; then '.join(', '.join(map(str, leaf)) for leaf in leaves)}.",
            size=(5, 4),
        ),
        Array(
            "leaf_fits",
            ask="At which fitted values do the three columns stand, from left to right?",
            answer=fits,
            decimals=2,
            steps=[f"Each column is a leaf, which predicts the mean of its cases: ${tex(fits)}$."],
            mistakes={
                "A regression tree's leaf predicts its mean, not its median.": [
                    np.median(leaf) for leaf in leaves
                ],
                "Average all the dots of a column, not just its two ends.": (lows + highs) / 2,
            },
        ),
        Array(
            "farthest_point",
            ask="Picture the tree's residual plot. Which of its points lies farthest from the "
            "horizontal line that they scatter about? Give it as `[across, up]`.",
            answer=farthest(fits),
            decimals=2,
            weight=2,
            follow=farthest,
            steps=[
                r"The residual plot has $\hat Y$ across and $r = Y - \hat Y$ up, so each column "
                "slides down until it is centred on $r = 0$. The largest $|r|$ comes from "
                f"${y[far]} - {num(fitted[far])} = {num(residuals[far])}$."
            ],
            mistakes={
                r"The sign is wrong: $r = Y - \hat Y$.": [fitted[far], -residuals[far]],
                r"The residual plot has $\hat Y$ across, not $Y$.": [y[far], residuals[far]],
                "That is the point in the response plot.": [fitted[far], y[far]],
                r"You swapped the axes. $\hat Y$ goes across.": [residuals[far], fitted[far]],
            },
        ),
        fair=np.diff(fits).min() > 1 and lead(np.abs(residuals)) > 0.1,
    )
