"""Bonferroni and Benjamini-Hochberg, forwards and backwards."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit import plots
from coursekit.problems import (
    Count,
    Example,
    Figure,
    Givens,
    Indices,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

TOPIC = "multiple-testing"
FIRST_MISS = "One miss does not end the search. Take the largest $k$ that passes."
UNADJUSTED = r"You compared the p-values with $\alpha$ itself, with no allowance for many tests."
BONFERRONI = "That is Bonferroni. The Benjamini-Hochberg cutoff grows with the rank."


def a_level(rng: Rng) -> float:
    return rng.choice([0.05, 0.1])


def near_the_line(rng: Rng, k: int) -> Vector:
    """k sorted p-values in units of alpha / m. One, but not the last, misses its own cutoff."""
    units = np.arange(k) + rng.uniform(0.1, 0.9, k)
    miss = rng.integers(3, k)
    units[miss - 1 : miss + 1] = miss + rng.uniform([0.1, 0.5], [0.4, 0.9])
    return units


def working(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of `bh_table` that one writes by hand."""
    shown = {"pvalue": "sorted p-value", "cutoff": "cutoff", "under": "at or under?"}
    return table[list(shown)].round(6).rename(columns=shown)


def pvalues_near_the_line(rng: Rng) -> Givens:
    m, alpha = rng.integers(8, 13), a_level(rng)
    k = int(rng.integers(4, m - 1))
    small = np.append(near_the_line(rng, k), rng.uniform(k + 1.1, m - 0.1)) * alpha / m
    pvalues = np.append(small, rng.uniform(1.1 * alpha, 3 * alpha, m - small.size))
    return {"pvalues": rng.permutation(pvalues).round(4), "alpha": alpha}


@question("bh-count", draw=pvalues_near_the_line, title="Benjamini-Hochberg by hand", topic=TOPIC)
def bh_count(pvalues: Vector, alpha: float) -> Problem:
    table, k_hat = f.bh_table(pvalues, alpha), f.k_hat(pvalues, alpha)
    return Problem(
        f"Tests of {len(pvalues)} genes gave these p-values.",
        ", ".join(map(num, pvalues)),
        rf"The false discovery rate is to be controlled at $\alpha = {alpha}$.",
        Count(
            "k_hat",
            ask="How many null hypotheses does Benjamini-Hochberg reject?",
            answer=k_hat,
            steps=[
                rf"Sort the p-values, and compare the $k$th with $\alpha k / m = {alpha}k / "
                f"{len(pvalues)}$.",
                working(table),
                rf"The last yes gives $\hat k = {k_hat}$. Every test up to that rank is rejected, "
                "even one that missed its own cutoff.",
                Figure(
                    lambda ax: plots.plot_pvalues(pvalues, alpha, ax=ax),
                    alt=f"The sorted p-values and the line of cutoffs. {k_hat} are rejected.",
                ),
            ],
            mistakes={
                FIRST_MISS: table["under"].cumprod().sum(),
                r"Every rank up to $\hat k$ is rejected, even one that missed its own cutoff.": (
                    table["under"].sum()
                ),
                BONFERRONI: len(f.bonferroni(pvalues, alpha)),
                UNADJUSTED: len(f.unadjusted(pvalues, alpha)),
            },
        ),
        hint=r"Sort, write $\alpha k / m$ beside each p-value, and search from the largest down.",
    )


def the_head_of_a_list(rng: Rng) -> Givens:
    m, alpha, k = rng.choice([20, 25, 40, 50]), a_level(rng), int(rng.integers(4, 7))
    units = np.append(near_the_line(rng, k), rng.uniform(9, m - 1, 8 - k))
    units[:2] *= rng.choice([0.4, 1])  # Bonferroni then rejects two, or one
    return {"pvalues": (rng.permutation(units) * alpha / m).round(5), "m": m, "alpha": alpha}


@question("rejected-sets", draw=the_head_of_a_list, title="Which tests are rejected?", topic=TOPIC)
def rejected_sets(pvalues: Vector, m: int, alpha: float) -> Problem:
    listed = len(pvalues)
    everything = np.append(pvalues, np.ones(m - listed))
    table = f.bh_table(everything, alpha).head(listed)
    genes, k_hat = table["position"] + 1, f.k_hat(everything, alpha)
    short = "$m$ is the number of tests made, not the number listed."
    return Problem(
        rf"A study tested {m} genes, with $\alpha = {alpha}$. Genes 1 to {listed} gave these "
        rf"p-values, and all the others gave p-values above $\alpha$.",
        pd.DataFrame({"p-value": pvalues}, pd.RangeIndex(1, listed + 1, name="gene")),
        Indices(
            "by_bonferroni",
            ask="Which genes does Bonferroni reject?",
            answer=f.bonferroni(everything, alpha) + 1,
            start=1,
            steps=[rf"Those with a p-value at most $\alpha / m = {num(alpha / m)}$."],
            mistakes={
                short: f.bonferroni(pvalues, alpha) + 1,
                UNADJUSTED: f.unadjusted(pvalues, alpha) + 1,
            },
        ),
        Indices(
            "by_bh",
            ask="Which genes does Benjamini-Hochberg reject?",
            answer=f.benjamini_hochberg(everything, alpha) + 1,
            start=1,
            steps=[
                working(table).assign(gene=genes),
                rf"No cutoff exceeds $\alpha$, so no later rank passes, and $\hat k = {k_hat}$. "
                "Report the genes at the ranks up to that one.",
            ],
            mistakes={
                FIRST_MISS: genes[table["under"].cummin()].tolist(),
                "Those are ranks. Report the genes that hold them.": list(range(1, k_hat + 1)),
                short: f.benjamini_hochberg(pvalues, alpha) + 1,
            },
        ),
        hint="Keep each gene's number beside its p-value as you sort. Every test counts in $m$.",
    )


def a_large_study(rng: Rng) -> Givens:
    return {
        "m": 250 * rng.integers(4, 41),
        "alpha": rng.choice([0.01, 0.05, 0.1]),
        "k_hat": rng.integers(4, 31),
    }


@question("bh-cutoffs", draw=a_large_study, title="The two cutoffs", topic=TOPIC)
def bh_cutoffs(m: int, alpha: float, k_hat: int) -> Problem:
    step = f.bonferroni_cutoff(m, alpha)
    return Problem(
        rf"With $m = {m}$ tests at $\alpha = {alpha}$, Benjamini-Hochberg has $\hat k = {k_hat}$.",
        Number(
            "bonferroni",
            ask="Up to what p-value does Bonferroni reject?",
            answer=step,
            significant=3,
            steps=[rf"$\alpha / m = {alpha} / {m} = {num(step)}$"],
            mistakes={
                "Divide by the number of tests, not the number rejected.": alpha / k_hat,
                r"Do not halve $\alpha$: a two-sided p-value already counts both tails.": step / 2,
            },
        ),
        Number(
            "bh",
            ask=r"What is the Benjamini-Hochberg cutoff at rank $\hat k$?",
            answer=k_hat * step,
            significant=3,
            slack=0.002 * k_hat * step,
            follow=lambda bonferroni: k_hat * bonferroni,
            steps=[rf"$\hat k \alpha / m = {k_hat}({alpha}) / {m} = {num(k_hat * step)}$"],
            mistakes={BONFERRONI: step, "You did not divide by $m$.": k_hat * alpha},
        ),
        Number(
            "bound",
            ask=rf"The next sorted p-value, $p_{{({k_hat + 1})}}$, missed its own cutoff. "
            "What was that cutoff?",
            answer=(k_hat + 1) * step,
            significant=3,
            slack=0.002 * k_hat * step,
            follow=lambda bonferroni: (k_hat + 1) * bonferroni,
            steps=[f"Its rank is {k_hat + 1}, so it exceeded ${k_hat + 1}({alpha}) / {m}$."],
            mistakes={
                "Each rank has its own cutoff, one step above the last.": k_hat * step,
                BONFERRONI: step,
            },
        ),
        hint=r"The cutoffs climb in steps of $\alpha / m$. Bonferroni stays on the first step.",
    )


def sorted_pvalues_and_a_rank(rng: Rng) -> Givens:
    m = rng.integers(5, 8)
    pvalues = np.sort(rng.choice(np.arange(2, 70), m, replace=False)) / 1000
    pvalues[-1] = round(rng.uniform(0.2, 0.8), 3)
    return {"pvalues": pvalues, "rank": rng.integers(2, 4)}


@question(
    "smallest-alpha", draw=sorted_pvalues_and_a_rank, title="The level that it takes", topic=TOPIC
)
def smallest_alpha(pvalues: Vector, rank: int) -> Problem:
    m, own = len(pvalues), pvalues[rank - 1]
    levels = (m * np.sort(pvalues) / np.arange(1, m + 1))[rank - 1 :]
    return Problem(
        f"The sorted p-values of {m} tests are ${tex(pvalues)}$. "
        f"You care about the test with p-value {own}.",
        Number(
            "bonferroni",
            ask=r"What is the smallest $\alpha$ at which Bonferroni rejects it?",
            answer=m * own,
            steps=[rf"${own} \le \alpha / {m}$ means $\alpha \ge {m}({own})$."],
            mistakes={r"Solve for $\alpha$: multiply by $m$.": own / m, UNADJUSTED: own},
        ),
        Number(
            "bh",
            ask=r"What is the smallest $\alpha$ at which Benjamini-Hochberg rejects it?",
            answer=levels.min(),
            steps=[
                f"It is rejected as soon as its own rank, {rank}, or any later rank passes. "
                r"Rank $k$ passes when $\alpha \ge m p_{(k)} / k$.",
                f"For $k = {rank}$ to {m} these levels are ${tex(levels)}$. Take the smallest.",
            ],
            mistakes={
                "A later rank passes sooner, and carries this test with it.": levels[0],
                BONFERRONI: m * own,
            },
        ),
        hint=r"Solve $p_{(k)} \le \alpha k / m$ for $\alpha$. Which ranks could carry this test?",
    )


def counts_to_aim_for(rng: Rng) -> Givens:
    m = rng.integers(5, 9)
    return {"m": m, "alpha": rng.choice([0.01, 0.05, 0.1]), "k": rng.integers(2, m - 1)}


@question("bh-build", draw=counts_to_aim_for, title="Build the p-values", topic=TOPIC)
def bh_build(m: int, alpha: float, k: int) -> Problem:
    step = f.bonferroni_cutoff(m, alpha)
    shared = round((k - 0.5) * step, 4)
    return Problem(
        rf"There are {m} tests, and $\alpha = {alpha}$.",
        Example(
            "pvalues",
            ask="Give p-values for which Bonferroni rejects nothing, and Benjamini-Hochberg "
            f"rejects exactly {k}. Values may repeat.",
            answer=np.repeat([shared, 0.9], [k, m - k]),
            requires={
                "A p-value lies between 0 and 1.": lambda p: np.all((p >= 0) & (p <= 1)),
                "Bonferroni rejects the smallest of these.": lambda p: (
                    f.bonferroni(p, alpha).size == 0
                ),
                "Benjamini-Hochberg rejects too few of these.": lambda p: f.k_hat(p, alpha) >= k,
                "Benjamini-Hochberg rejects too many of these.": lambda p: f.k_hat(p, alpha) <= k,
            },
            steps=[
                rf"Every p-value must exceed $\alpha / m = {num(step)}$, and $p_{{({k})}}$ must be "
                rf"at most ${k} \alpha / m = {num(k * step)}$.",
                rf"So put {k} values between those limits, and the others above $\alpha$.",
            ],
        ),
        hint="The smallest p-value may miss its own cutoff, so long as a later one passes.",
    )
