"""Homework 9: Bonferroni, Benjamini-Hochberg and the prostate genes."""

import numpy as np
from scipy.special import ndtr, stdtr

from coursekit import formulas as f
from coursekit.problems import (
    Choice,
    Count,
    Example,
    Function,
    Givens,
    Indices,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
)

from ._common import a_seed, some_rows
from ._data import prostate
from ._pvalues import (
    SKIPPED_MISSES,
    STOPPED_EARLY,
    k_hat_part,
    pvalue_table,
    pvalues_near_the_line,
    steps_passed,
)

# What an analyst might want, the most generous procedure that ensures it, and the reason.
GUARANTEES = [
    (
        r"each true null hypothesis is rejected with probability at most $\alpha$",
        r"Rejecting whenever $p \le \alpha$",
        "That is what a single test promises, so no correction is needed.",
    ),
    (
        r"the probability of even one false positive is at most $\alpha$",
        "Bonferroni",
        r"At most $m$ true nulls, each rejected with probability $\alpha/m$, add up to $\alpha$.",
    ),
    (
        r"the expected false discovery proportion is at most $\alpha$",
        "Benjamini-Hochberg",
        "This is the FDR. Bonferroni controls it too, but never rejects more.",
    ),
    (
        r"the false discovery proportion is at most $\alpha$ in every single study",
        "None of the three",
        "Each can reject one true null and nothing else, which makes the proportion 1.",
    ),
]


def twelve_tests(rng: Rng) -> Givens:
    scenario = rng.integers(len(GUARANTEES))
    return {
        **pvalues_near_the_line(rng, 12),
        "true_nulls": some_rows(rng, 12, rng.integers(4, 8)) + 1,
        "goal": GUARANTEES[scenario][0],
        "_scenario": scenario,
    }


@question("hw09-bh-by-hand", draw=twelve_tests, title="Twelve tests", topic="multiple-testing")
def bh_by_hand(
    pvalues: Vector, alpha: float, true_nulls: Vector, goal: str, _scenario: int
) -> Problem:
    def among_smallest(k: int) -> f.Discoveries:
        return f.discoveries(rejected=pvalues.argsort()[:k], nulls=true_nulls - 1)

    m, found = len(pvalues), among_smallest(f.k_hat(pvalues, alpha))
    _, procedure, reason = GUARANTEES[_scenario]
    return Problem(
        rf"Twelve independent tests, numbered from 1, gave these p-values. Use $\alpha = {alpha}$.",
        pvalue_table(pvalues),
        Indices(
            "bonferroni_tests",
            ask="Which tests does Bonferroni reject?",
            answer=f.bonferroni(pvalues, alpha) + 1,
            start=1,
            steps=[rf"Reject where $p \le {alpha}/{m} = {num(alpha / m)}$."],
            mistakes={
                r"You compared with $\alpha$, not $\alpha/m$.": f.unadjusted(pvalues, alpha) + 1,
                "That is Benjamini-Hochberg's set.": f.benjamini_hochberg(pvalues, alpha) + 1,
            },
        ),
        k_hat_part(pvalues, alpha),
        Number(
            "bh_fdp",
            ask=f"The null hypothesis is in fact true for tests {', '.join(map(str, true_nulls))} "
            "only. Find Benjamini-Hochberg's false discovery proportion.",
            answer=found.fdp,
            follow=lambda k_hat: among_smallest(k_hat).fdp if 0 < k_hat < m else None,
            steps=[f"Of the {found.fp + found.tp} rejected tests, {found.fp} had a true null."],
            mistakes={
                "Divide by the number of rejections, not of true nulls.": found.fp
                / len(true_nulls),
                "Divide by the number of rejections, not of tests.": found.fp / m,
                "That is the share of the discoveries that are true.": 1 - found.fdp,
            },
        ),
        Choice(
            "procedure",
            ask=f"An analyst wants as many rejections as possible, provided that {goal}, whichever "
            r"nulls are true. Which procedure, run at level $\alpha$, should she use?",
            options=[option for _, option, _ in GUARANTEES],
            answer=procedure,
            shuffle=False,
            steps=[reason],
        ),
        fair=found.fp and found.tp and len(set(pvalues)) == m,
    )


def counts_to_hit(rng: Rng) -> Givens:
    m, bonferroni = rng.integers(7, 11), rng.integers(1, 4)
    return {
        "m": m,
        "alpha": rng.choice([0.05, 0.1, 0.2]),
        "by_bonferroni": bonferroni,
        "by_bh": rng.integers(bonferroni + 2, m - 1),
    }


@question(
    "hw09-bh-example", draw=counts_to_hit, title="Rejected all the same", topic="multiple-testing"
)
def bh_example(m: int, alpha: float, by_bonferroni: int, by_bh: int) -> Problem:
    def with_a_miss_at(rank: int) -> Vector:
        return ((steps_passed(m, by_bonferroni, rank, by_bh) + 0.5) * alpha / m).round(4)

    def rejects_a_miss(pvalues: Vector) -> bool:
        table = f.bh_table(pvalues, alpha)
        return (table.rejected & ~table.under).any()

    return Problem(
        "Benjamini-Hochberg can reject a hypothesis whose sorted p-value $p_{(k)}$ lies above "
        r"its own cutoff $\alpha k/m$.",
        Example(
            "invented_pvalues",
            ask=rf"Invent {m} p-values for which this happens at $\alpha = {alpha}$, while "
            f"Bonferroni rejects exactly {by_bonferroni} and Benjamini-Hochberg exactly {by_bh}.",
            answer=with_a_miss_at(by_bh - 1),
            requires={
                "A p-value lies between 0 and 1.": lambda p: ((p >= 0) & (p <= 1)).all(),
                "Bonferroni rejects a different number of these.": lambda p: (
                    len(f.bonferroni(p, alpha)) == by_bonferroni
                ),
                "Benjamini-Hochberg rejects a different number of these.": lambda p: (
                    f.k_hat(p, alpha) == by_bh
                ),
                "Every rejected p-value is at or under its own cutoff.": rejects_a_miss,
            },
            steps=[
                rf"The cutoffs rise in steps of ${alpha}/{m} = {num(alpha / m)}$. Put exactly "
                f"{by_bonferroni} under the first. Put those of rank {by_bh - 1} and {by_bh} both "
                f"between cutoffs {by_bh - 1} and {by_bh}, and every later one above its cutoff."
            ],
            mistakes={
                "The counts are right, but no rejected p-value misses its cutoff.": (
                    with_a_miss_at(m)
                )
            },
        ),
    )


def bh_rejections(pvalues: Vector, alpha: float) -> Vector:
    return f.benjamini_hochberg(pvalues, alpha)


def stops_at_first_miss(pvalues: Vector, alpha: float) -> Vector:
    under = np.sort(pvalues) <= alpha * np.arange(1, len(pvalues) + 1) / len(pvalues)
    return np.argsort(pvalues)[: np.cumprod(under).sum()]


def skips_misses(pvalues: Vector, alpha: float) -> Vector:
    ranks = np.argsort(np.argsort(pvalues)) + 1
    return np.flatnonzero(pvalues <= alpha * ranks / len(pvalues))


def needs_strictly_under(pvalues: Vector, alpha: float) -> Vector:
    ranks = np.arange(1, len(pvalues) + 1)
    passing = ranks[np.sort(pvalues) < alpha * ranks / len(pvalues)]
    return np.argsort(pvalues)[: passing.max(initial=0)]


@question(
    "hw09-bh-function",
    draw=a_seed,
    title="Write Benjamini-Hochberg",
    topic="multiple-testing",
    calculator=False,
)
def bh_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)
    # Powers of two make the equality exact, however the student orders the arithmetic.
    on_the_line = rng.permutation([1 / 128, 1 / 64, 1 / 32, 1 / 16, 0.3, 0.5, 0.7, 0.9])
    return Problem(
        "`pvalues` is an array in no particular order. A p-value equal to its cutoff counts as "
        "under it.",
        Function(
            "bh_rejections",
            ask="Return the positions, counted from 0 and in any order, of the hypotheses that "
            "Benjamini-Hochberg rejects. If there are none, return an empty list or array.",
            answer=bh_rejections,
            unordered=True,
            examples=[(np.array([0.3, 0.02, 0.9, 0.004]), 0.05), (np.array([0.2, 0.6]), 0.1)],
            hidden=[
                *(tuple(pvalues_near_the_line(rng, m).values()) for m in (9, 15)),
                (on_the_line, 1 / 8),
                (rng.permutation(np.arange(1, 6) * 0.0201), 0.1),  # each just misses its cutoff
                (rng.uniform(0.04, 0.049, 5), 0.05),
                (rng.uniform(0.02, 1, 6), 0.01),
                (rng.permutation([0.05, 0.05, 0.05, 0.4, 0.8]), 0.1),
            ],
            steps=[
                r"Sort the p-values and find the largest $k$ with $p_{(k)} \le \alpha k/m$, or 0. "
                "Return the original positions of the $k$ smallest, which `np.argsort` gives."
            ],
            mistakes={
                STOPPED_EARLY: stops_at_first_miss,
                SKIPPED_MISSES: skips_misses,
                "A p-value equal to its cutoff passes. Use `<=`.": needs_strictly_under,
            },
        ),
    )


def a_smaller_study(rng: Rng) -> Givens:
    return {"lost": some_rows(rng, 50, rng.integers(6, 11)), "gene": rng.integers(6033) + 1}


def welch_tests(first: Matrix, second: Matrix) -> tuple[Vector, Vector]:
    a, b = (group.var(axis=0, ddof=1) / len(group) for group in (first, second))
    t = (second.mean(axis=0) - first.mean(axis=0)) / np.sqrt(a + b)
    df = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return t, 2 * stdtr(df, -np.abs(t))


@question(
    "hw09-prostate-genes",
    draw=a_smaller_study,
    title="Six thousand genes",
    topic="multiple-testing",
    calculator=False,
)
def prostate_genes(lost: Vector, gene: int) -> Problem:
    X, y = (np.delete(array, lost, axis=0) for array in prostate())
    tests, alpha, column = f.two_sample_t(X, y), 0.1, gene - 1
    pvalues, m = tests.pvalues, len(tests.t)
    welch_t, welch_p = welch_tests(X[y == 0], X[y == 1])
    normal_p = 2 * ndtr(-np.abs(tests.t))
    welch = "That is Welch's test. Pool the two groups' variances."
    normal = "Your p-values come from the normal curve. Use $t$ with $n - 2$ degrees of freedom."
    one_sided = "Your p-values count one tail only. Double them."
    return Problem(
        f"Suppose that the samples of {len(lost)} controls were lost. From "
        f"`ck.datasets.prostate()` drop the rows at positions {', '.join(map(str, lost))}, "
        f"counted from 0. For each of the {m} genes, test for equal means with the pooled "
        rf"two-sample $t$, cancer minus control, and a two-sided p-value. Use $\alpha = {alpha}$.",
        Number(
            "gene_t",
            ask=f"Find $t$ for gene `g{gene}`.",
            answer=tests.t[column],
            steps=[
                "Divide the difference of the means by its pooled standard error: "
                rf"${num(tests.difference[column])} / ({num(tests.pooled_sd[column])}"
                rf"\sqrt{{1/{np.sum(y == 0)} + 1/{np.sum(y == 1)}}})$."
            ],
            mistakes={"You took control minus cancer.": -tests.t[column], welch: welch_t[column]},
        ),
        Indices(
            "bonferroni_genes",
            ask="Which genes does Bonferroni pick? Give their numbers, such as 17 for `g17`.",
            answer=f.bonferroni(pvalues, alpha) + 1,
            start=1,
            steps=[rf"Keep the genes with $p \le {alpha}/{m} = {num(alpha / m)}$."],
            mistakes={
                normal: f.bonferroni(normal_p, alpha) + 1,
                "That is Benjamini-Hochberg's set.": f.benjamini_hochberg(pvalues, alpha) + 1,
            },
        ),
        Count(
            "bh_genes",
            ask="How many genes does Benjamini-Hochberg pick?",
            answer=f.k_hat(pvalues, alpha),
            weight=2,
            steps=[
                rf"Find the largest $k$ with $p_{{(k)}} \le {alpha}k/{m}$. There the cutoff is "
                f"{num(f.bh_cutoff(pvalues, alpha))}."
            ],
            mistakes={
                welch: f.k_hat(welch_p, alpha),
                normal: f.k_hat(normal_p, alpha),
                one_sided: f.k_hat(pvalues / 2, alpha),
            },
        ),
        fair=len(f.bonferroni(pvalues, alpha)) > 0,
    )
