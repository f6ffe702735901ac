"""What an SVM's score says about probability, and the bootstrap for its coefficients."""

from math import ceil, floor

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.slips import that_show
from coursekit.bank.summaries import a_friendly_covariance, cases_with, column, inverse_tex, nonzero
from coursekit.bank.svm import TOPIC
from coursekit.problems import (
    Choice,
    Count,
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

SLICES = ["below -1", "-1 to 0", "0 to 1", "above 1"]


def counts_by_slice(rng: Rng) -> Givens:
    ones = rng.integers([0, 2, 12, 30], [3, 9, 25, 50])
    return {
        "ones": ones,
        "others": rng.integers([30, 12, 2, 0], [50, 25, 9, 3]),
        "esp": nonzero(rng, 8, 1)[0] / 10,
        "height": nonzero(rng, 9, 1)[0] / 10,
    }


@question("svm-response", draw=counts_by_slice, title="From a score to a probability", topic=TOPIC)
def svm_response(ones: Vector, others: Vector, esp: float, height: float) -> Problem:
    where = 2 if esp > 0 else 1
    size = ones[where] + others[where]
    return Problem(
        r"An SVM leaves $\rho = P(Z = 1 \mid x)$ unspecified, so it is estimated from the response "
        "plot of $Z$ against the ESP. Here are the counts in four slices of the ESP.",
        pd.DataFrame([ones, others], ["$Z = 1$", "$Z = -1$"], SLICES),
        Number(
            "step",
            ask=rf"Use the step function of these slices to estimate $\rho$ at $ESP = {esp}$.",
            answer=ones[where] / size,
            steps=[
                f"In the slice from {SLICES[where]}, {ones[where]} of {size} cases have $Z = 1$."
            ],
            mistakes={
                "An SVM's score is not a log odds, so the logistic curve does not apply.": (
                    f.rho_hat(esp)
                ),
                "Divide by the cases in the slice, not by all of group 1.": ones[where]
                / ones.sum(),
            },
        ),
        Number(
            "smooth",
            ask=f"At another ESP, a lowess curve through the plot has height ${height}$ on the $Z$ "
            r"axis. What does it estimate $\rho$ to be there?",
            answer=(1 + height) / 2,
            decimals=2,
            steps=[
                rf"Lowess estimates the mean of $Z$, which is $\rho - (1 - \rho)$. Solve "
                rf"$2\rho - 1 = {height}$."
            ],
            mistakes={
                "The axis runs from -1 to 1, so the height is not a probability.": height,
                "That is the probability of group -1.": (1 - height) / 2,
            },
        ),
        hint="Recode $Z$ as $Y = (Z + 1)/2$. The local mean of $Y$ is a probability.",
    )


VERDICTS = {
    "sound": "Nothing: it is the bootstrap within groups.",
    "mixed": "The sizes of the groups change from one resample to the next.",
    "unreplaced": "Every resample is just the original data.",
    "balanced": "The sizes of the groups are fixed, but at the wrong values.",
}


def a_bootstrap_plan(rng: Rng) -> Givens:
    sizes = rng.permutation(rng.integers([45, 260], [240, 600]))
    return {"sizes": sizes, "_plan": rng.choice(list(VERDICTS))}


@question("svm-bootstrap", draw=a_bootstrap_plan, title="Plan a bootstrap", topic=TOPIC)
def svm_bootstrap(sizes: Vector, _plan: str = "mixed") -> Problem:
    n, least = sizes.sum(), sizes.min()
    own_sizes = f"{sizes[0]} cases from group $-1$ and {sizes[1]} from group 1"
    plans = {
        "sound": f"{own_sizes}, with replacement",
        "mixed": f"{n} cases from all the data, with replacement",
        "unreplaced": f"{own_sizes}, without replacement",
        "balanced": f"{least} cases from each group, with replacement",
    }
    return Problem(
        f"A linear SVM is fitted to {sizes[0]} cases of group $-1$ and {sizes[1]} of group 1. Its "
        "coefficients are to be bootstrapped within groups. For each resample, a colleague draws "
        f"{plans[_plan]}.",
        Choice(
            "plan",
            ask="What is wrong with that plan?",
            options=list(VERDICTS.values()),
            answer=VERDICTS[_plan],
            steps=[
                "Each group is resampled by itself, with replacement, and keeps its size. So draw "
                f"{plans['sound']}."
            ],
            mistakes={
                "Check three things: separate groups, their own sizes, and replacement.": (
                    None if _plan == "sound" else VERDICTS["sound"]
                )
            },
        ),
        Count(
            "most",
            ask="The bootstrap within groups calls for 20 cases for each predictor in each group. "
            "At most how many predictors can the SVM have, not counting the constant?",
            answer=least // 20,
            steps=[rf"Each group needs $n_j \ge 20p$, so the smaller decides: $p \le {least}/20$."],
            mistakes={
                "The rule applies to each group, not to the total.": n // 20,
                "The smaller group must meet the rule too.": sizes.max() // 20,
            },
        ),
        hint="Treat the two groups as two separate samples.",
    )


def a_bootstrap_cloud(rng: Rng) -> Givens:
    return {
        "resamples": rng.integers(10, 60) * 10,
        "centre": nonzero(rng, 30, 2) / 10,
        "covariance": a_friendly_covariance(rng) / 2,
        "_first_shown": rng.integers(2, 5),
    }


@question("prediction-region", draw=a_bootstrap_cloud, title="A prediction region", topic=TOPIC)
def prediction_region(
    resamples: int, centre: Vector, covariance: Matrix, _first_shown: int = 3
) -> Problem:
    replicates = cases_with(covariance, centre, resamples)
    region = f.prediction_region(replicates, delta=0.05)
    distance, origin = region.squared_distance([0, 0]), -centre
    ranks = region.rank - _first_shown + np.arange(7)
    shown = np.sort(region.squared_distance(replicates))[ranks - 1].round(2)

    def decision_for(distance: float) -> str:
        return "reject" if distance > region.cutoff else "do not reject"

    return Problem(
        rf"$B = {resamples}$ bootstrap replicates of $g = 2$ SVM slopes have mean ${tex(centre)}$ "
        f"and covariance matrix $S^* = {tex(covariance)}$. Their squared Mahalanobis "
        f"distances from "
        "that mean are sorted, smallest first. Here are some.",
        pd.DataFrame([shown], pd.Index(["$D^2$"], name="Rank"), ranks),
        r"The prediction region method with $\delta = 0.05$ uses the level "
        r"$q = \min(1 - \delta/2,\ 1 - \delta + 10 \delta g / B)$.",
        Count(
            "rank",
            ask="Which rank gives the cutoff?",
            answer=region.rank,
            steps=[
                rf"$q = 0.95 + 1/{resamples}$, so $Bq = {num(resamples * region.q)}$. The rank is "
                "the first whole number that is at least $Bq$."
            ],
            mistakes=that_show(
                region.rank,
                {
                    r"Use the raised level $q$, and round $Bq$ up.": floor(
                        resamples * 19 / 20 + 0.5
                    ),
                    "Take the smaller of the two levels.": ceil(resamples * 39 / 40),
                },
            ),
        ),
        Number(
            "distance",
            ask="Find the squared Mahalanobis distance of $(0, 0)$ from the mean.",
            answer=distance,
            decimals=2,
            steps=[f"${tex([origin])} {inverse_tex(covariance)} {column(origin)}$"],
            mistakes={
                "That is the squared Euclidean distance.": centre @ centre,
                "Invert the covariance matrix.": centre @ covariance @ centre,
                "The cutoff is for the squared distance, so take no root.": np.sqrt(distance),
            },
        ),
        Label(
            "decision",
            ask="Test the hypothesis that both slopes are 0.",
            options=["reject", "do not reject"],
            answer=decision_for(distance),
            follow=decision_for,
            steps=[
                f"The cutoff is {num(region.cutoff, 2)}. Reject if the hypothesised point is "
                "further out than that, and so outside the region."
            ],
        ),
        hint="The region is an ellipse around the replicates' mean. Is the origin inside it?",
        fair=abs(distance - region.cutoff) > 0.05,
    )
