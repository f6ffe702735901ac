"""Short lists of p-values on which every wrong reading of Benjamini-Hochberg shows."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import Count, Givens, Rng, Vector

STOPPED_EARLY = "You stopped at the first miss. The last p-value under its cutoff decides."
SKIPPED_MISSES = (
    "You kept only the p-values under their own cutoffs. "
    "Those ranked before the last such one are rejected too."
)


def steps_passed(m: int, bonferroni: int, miss: int, k_hat: int) -> Vector:
    """How many whole steps of alpha / m lie below each sorted p-value.

    The first `bonferroni` are within one step. Rank `miss` and all after `k_hat` miss their cutoff.
    """
    ranks = np.arange(1, m + 1)
    steps = np.where((ranks == miss) | (ranks > k_hat), ranks, ranks - 1)
    return np.where(ranks <= bonferroni, 0, steps)


def pvalues_near_the_line(rng: Rng, m: int) -> Givens:
    alpha = rng.choice([0.05, 0.1])
    bonferroni = int(rng.integers(1, 3))
    k_hat = int(rng.integers(bonferroni + 3, m - 1))
    steps = steps_passed(m, bonferroni, int(rng.integers(bonferroni + 2, k_hat)), k_hat)
    pvalues = (steps + rng.uniform(0.1, 0.9, m)) * alpha / m
    pvalues[k_hat + 1 :] += rng.uniform(0, 0.8, m - k_hat - 1)
    return {"pvalues": rng.permutation(pvalues).round(4), "alpha": alpha}


def pvalue_table(pvalues: Vector) -> pd.DataFrame:
    tests = pd.RangeIndex(1, len(pvalues) + 1, name="Test")
    return pd.DataFrame({"p-value": pvalues}, tests)


def k_hat_part(pvalues: Vector, alpha: float) -> Count:
    table = f.bh_table(pvalues, alpha)
    return Count(
        "k_hat",
        ask="How many hypotheses does Benjamini-Hochberg reject?",
        answer=f.k_hat(pvalues, alpha),
        steps=[
            rf"Sort the p-values, and find the last one at or under ${alpha}k/{len(pvalues)}$.",
            table.assign(position=table.position + 1).rename(columns={"position": "test"}),
        ],
        mistakes={
            STOPPED_EARLY: table.under.cumprod().sum(),
            SKIPPED_MISSES: table.under.sum(),
            "That is Bonferroni's count. Here the cutoff grows with the rank.": len(
                f.bonferroni(pvalues, alpha)
            ),
            r"You compared every p-value with $\alpha$ itself.": len(f.unadjusted(pvalues, alpha)),
        },
    )
