"""ROC curves and the area under them."""

import numpy as np

from coursekit import formulas as f
from coursekit import plots
from coursekit.bank.error_rates import TOPIC
from coursekit.bank.programs import listing
from coursekit.problems import (
    Array,
    Count,
    Figure,
    Function,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

TIES_LOST = "A tie between a positive and a negative case counts one half, not zero."
TIES_WON = "A tie between a positive and a negative case counts one half, not one."
ABOVE = "That is the area above the curve. The axes or the groups are swapped."


def two_sets_of_scores(rng: Rng) -> Givens:
    positives, negatives = (
        np.sort(rng.choice(np.arange(low, low + 13), rng.integers(4, 7), replace=False)) / 20
        for low in (7, 1)
    )
    return {"positives": positives, "negatives": negatives, "threshold": rng.choice(positives)}


@question("roc-from-scores", draw=two_sets_of_scores, title="From scores to ROC", topic=TOPIC)
def roc_from_scores(positives: Vector, negatives: Vector, threshold: float) -> Problem:
    P, N = len(positives), len(negatives)
    truth, scores = np.repeat([1, 0], [P, N]), np.append(positives, negatives)

    def rates(called: Vector) -> Vector:
        return np.array([called[P:].mean(), called[:P].mean()])

    point, area = rates(scores >= threshold), f.auc(truth=truth, scores=scores)
    gaps = np.subtract.outer(positives, negatives)
    wins = (gaps > 0).sum(axis=1) + (gaps == 0).sum(axis=1) / 2
    tied_share = np.mean(gaps == 0)
    return Problem(
        f"On a validation set, the positive cases have scores ${tex(positives)}$ and the negative "
        f"cases ${tex(negatives)}$.",
        Array(
            "point",
            ask=f"A case is called positive when its score is at least {threshold}. Find this "
            "rule's point on the ROC curve, as (horizontal, vertical).",
            answer=point,
            steps=[
                f"The rule calls {round(point[0] * N)} of the {N} negative cases positive, and "
                f"{round(point[1] * P)} of the {P} positive cases. The point is (FPR, TPR)."
            ],
            mistakes={
                "The false positive rate is the horizontal axis.": point[::-1],
                "A score equal to the threshold is called positive.": rates(scores > threshold),
                "The horizontal axis is 1 minus the specificity.": [1 - point[0], point[1]],
            },
        ),
        Number(
            "auc",
            ask="Find the AUC. A tied pair counts one half.",
            answer=area,
            steps=[
                "For each positive case, count the negative cases that it outscores: "
                f"${tex(wins)}$.",
                f"Divide the total by the number of pairs: ${num(wins.sum())} / {P * N}$.",
                Figure(
                    lambda ax: plots.plot_roc(truth=truth, scores=scores, ax=ax),
                    alt=f"The ROC curve of these scores, with area {num(area, 3)}.",
                ),
            ],
            mistakes={
                ABOVE: 1 - area,
                TIES_LOST: area - tied_share / 2 if tied_share else None,
                TIES_WON: area + tied_share / 2 if tied_share else None,
                "That counts the pairs won. Divide by the number of pairs.": wins.sum(),
            },
        ),
        hint="The AUC is the share of (positive, negative) pairs that the positive case wins.",
    )


def a_drawn_curve(rng: Rng) -> Givens | None:
    fpr = np.sort(rng.choice(np.arange(1, 8), 2, replace=False)) / 10
    tpr = np.sort(rng.choice(np.arange(4, 10), 2, replace=False)) / 10
    sizes = {"positives": 10 * rng.integers(3, 12), "negatives": 10 * rng.integers(8, 30)}
    return {"fpr": fpr, "tpr": tpr, **sizes} if np.all(tpr > fpr) else None


@question("roc-read", draw=a_drawn_curve, title="Read an ROC curve", topic=TOPIC)
def roc_read(fpr: Vector, tpr: Vector, positives: int, negatives: int) -> Problem:
    across, up = np.r_[0, fpr, 1], np.r_[0, tpr, 1]
    widths, heights = np.diff(across), (up[1:] + up[:-1]) / 2
    corners = ", ".join(f"({num(x)}, {num(y)})" for x, y in zip(across, up, strict=True))
    fp, tp = round(fpr[0] * negatives), round(tpr[0] * positives)
    fn = positives - tp
    return Problem(
        f"This ROC curve comes from {positives} positive and {negatives} negative test cases. "
        "Its corners lie on the grid lines, which are 0.1 apart.",
        Figure(
            lambda ax: plots.plot_roc_points(fpr=fpr, tpr=tpr, ax=ax),
            alt=f"True against false positive rate: straight lines through {corners}.",
            size=(4, 4),
        ),
        Number(
            "auc",
            ask="Find the AUC.",
            answer=widths @ heights,
            steps=[
                f"The curve passes through {corners}.",
                f"Under it lie strips of widths ${tex(widths)}$ and mean heights ${tex(heights)}$. "
                "Multiply, and add.",
            ],
            mistakes={
                "Each strip is a trapezoid, so average its two heights.": widths @ up[1:],
                "You left out the triangles under the sloping lines.": widths @ up[:-1],
                "The area under the diagonal counts too.": widths @ heights - 0.5,
                ABOVE: 1 - widths @ heights,
            },
        ),
        Count(
            "errors",
            ask=f"How many cases are misclassified at the corner where the FPR is {fpr[0]}?",
            answer=fp + fn,
            steps=[
                f"$FP = {fpr[0]}({negatives}) = {fp}$. The true positive rate there is {tpr[0]}, "
                f"so $FN = (1 - {tpr[0]})({positives}) = {fn}$. Add them."
            ],
            mistakes={
                "The false negatives are errors too.": fp,
                "You added the true positives. The errors are the other positive cases.": fp + tp,
            },
        ),
        hint="Cut the area into trapezoids. Each axis is a share of one true group.",
        # The curve must really bend at both of its corners.
        fair=np.diff(np.diff(up) / widths).round(9).all(),
    )


def area_under_roc(truth: np.ndarray, scores: np.ndarray) -> float:
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    return np.mean(gaps > 0) + np.mean(gaps == 0) / 2


def area_with_ties_lost(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.mean(scores[truth == 1][:, None] > scores[truth == 0])


def area_with_ties_won(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.mean(scores[truth == 1][:, None] >= scores[truth == 0])


def area_flipped_upwards(truth: np.ndarray, scores: np.ndarray) -> float:
    return 0.5 + abs(np.sign(scores[truth == 1][:, None] - scores[truth == 0]).mean()) / 2


def a_scored_example(rng: Rng) -> Givens:
    truth = rng.permutation([0, 0, 0, 1, 1, 1])
    return {"truth": truth, "scores": (rng.integers(1, 7, 6) + 3 * truth) / 10}


@question("write-auc", draw=a_scored_example, title="Write the AUC", topic=TOPIC, calculator=False)
def write_auc(truth: Vector, scores: Vector) -> Problem:
    mixed, tied = np.array([1, 0, 0, 1, 0, 1, 0]), np.array([2.0, 2, -1, 5, 3, 0, 0])
    return Problem(
        "`truth` is an array of zeros and ones that holds both, and `scores` is an array of the "
        "same length. High scores are meant to point to group 1.",
        Function(
            "area_under_roc",
            ask="Return the AUC. A tied pair counts one half, and an area below 0.5 is returned "
            "as it is.",
            answer=area_under_roc,
            examples=[(truth, scores)],
            hidden=[(mixed, tied), (mixed, -tied), (mixed, np.ones(7)), (1 - truth, scores)],
            steps=[
                "Compare every positive case with every negative case.",
                listing(area_under_roc),
            ],
            mistakes={
                TIES_LOST: area_with_ties_lost,
                TIES_WON: area_with_ties_won,
                "An area below 0.5 must not be flipped.": area_flipped_upwards,
            },
        ),
        hint="You need no curve. `a[:, None] - b` holds the difference for every pair.",
    )
