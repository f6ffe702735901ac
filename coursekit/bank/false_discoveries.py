"""Where the p-values of many tests come from, and how their false discoveries are counted."""

from functools import cache

import numpy as np
import pandas as pd

from coursekit import datasets
from coursekit import formulas as f
from coursekit.bank.multiple_testing import BONFERRONI, TOPIC, UNADJUSTED, a_level
from coursekit.problems import Count, Givens, Number, Problem, Rng, Vector, num, question, tex


def one_gene(rng: Rng) -> Givens:
    return {
        "sizes": rng.choice(np.arange(8, 41), 2, replace=False),
        "means": rng.uniform(4, 6, 2).round(2),
        "sds": rng.uniform(0.5, 1.8, 2).round(2),
    }


@question("gene-t", draw=one_gene, title="One gene's t statistic", topic=TOPIC)
def gene_t(sizes: Vector, means: Vector, sds: Vector) -> Problem:
    (n1, n2), variances = sizes, np.square(sds)
    variance = f.pool_covariances(variances, sizes)
    sd, gap, factor = np.sqrt(variance), means[1] - means[0], np.sqrt(1 / n1 + 1 / n2)
    t = gap / (sd * factor)
    return Problem(
        "Here is one gene's activity in two groups of men.",
        pd.DataFrame({"men": sizes, "mean": means, "sample SD": sds}, ["normal", "cancer"]),
        Number(
            "pooled_sd",
            ask="Find the pooled standard deviation.",
            answer=sd,
            steps=[
                f"The pooled variance is $({n1 - 1}({sds[0]})^2 + {n2 - 1}({sds[1]})^2) / "
                f"{n1 + n2 - 2} = {num(variance)}$. Take its square root."
            ],
            mistakes={
                "That is the pooled variance. Take its square root.": variance,
                "Pool the variances, not the standard deviations.": f.pool_covariances(sds, sizes),
                "Weight each variance by $n_j - 1$.": np.sqrt(variances.mean()),
            },
        ),
        Number(
            "t",
            ask="Find the pooled two-sample $t$ statistic, for cancer minus normal.",
            answer=t,
            decimals=2,
            slack=0.003,
            follow=lambda pooled_sd: gap / (pooled_sd * factor),
            steps=[
                rf"$t = {num(gap)} / ({num(sd)} \sqrt{{1/{n1} + 1/{n2}}}) = {num(t)}$, "
                f"on {n1 + n2 - 2} degrees of freedom."
            ],
            mistakes={
                "That is normal minus cancer.": -t,
                "That is Welch's statistic, which does not pool.": (
                    gap / np.sqrt(np.sum(variances / sizes))
                ),
                r"You left out $\sqrt{1/n_1 + 1/n_2}$.": gap / sd,
            },
        ),
        hint="Pool the variances as LDA does. Then divide the difference by its standard error.",
        fair=abs(t) < 6,
    )


def tests_of_true_nulls(rng: Rng) -> Givens:
    nulls = rng.integers(6, 40)
    return {"m": nulls + rng.integers(3, 15), "nulls": nulls, "alpha": rng.choice([0.01, 0.05])}


@question("false-alarms", draw=tests_of_true_nulls, title="The cost of no correction", topic=TOPIC)
def false_alarms(m: int, nulls: int, alpha: float) -> Problem:
    all_tests = "Only a true null hypothesis can give a false positive."
    return Problem(
        f"Of {m} independent tests, {nulls} have a true null hypothesis. Each test rejects when "
        f"its p-value is at most {alpha}, and a true null's p-value is uniform.",
        Number(
            "expected",
            ask="Find the expected number of false positives.",
            answer=nulls * alpha,
            steps=[f"Each true null is rejected with probability {alpha}: ${nulls}({alpha})$."],
            mistakes={
                all_tests: m * alpha,
                "You counted the tests whose null hypothesis is false.": (m - nulls) * alpha,
            },
        ),
        Number(
            "chance",
            ask="Find the probability of at least one false positive.",
            answer=1 - (1 - alpha) ** nulls,
            steps=[f"One minus the probability of none: $1 - {num(1 - alpha)}^{{{nulls}}}$."],
            mistakes={
                "Adding the probabilities gives only an upper bound.": nulls * alpha,
                "That is the probability of none.": (1 - alpha) ** nulls,
                all_tests: 1 - (1 - alpha) ** m,
            },
        ),
        hint="The number of false positives is binomial. How many trials does it have?",
    )


def a_known_truth(rng: Rng) -> Givens:
    m = rng.integers(14, 21)
    rejected, nulls = (
        np.sort(rng.choice(m, size, replace=False)) + 1 for size in rng.integers([5, 6], [11, 12])
    )
    return {"m": m, "rejected": rejected, "nulls": nulls}


@question("fdp", draw=a_known_truth, title="Count the false discoveries", topic=TOPIC)
def fdp(m: int, rejected: Vector, nulls: Vector) -> Problem:
    found, R = f.discoveries(rejected=rejected, nulls=nulls), len(rejected)
    return Problem(
        f"In a simulation of {m} tests, the null hypothesis is true for tests ${tex(nulls)}$. "
        f"A procedure rejects tests ${tex(rejected)}$.",
        Count(
            "fp",
            ask="How many false positives are there?",
            answer=found.fp,
            steps=[f"They are the tests in both lists: ${tex(np.intersect1d(rejected, nulls))}$."],
            mistakes={
                "Those are the true positives. A false positive rejects a true null.": found.tp,
                "Those are the true nulls that were not rejected.": len(nulls) - found.fp,
            },
        ),
        Number(
            "fdp",
            ask="Find the false discovery proportion.",
            answer=found.fdp,
            follow=lambda fp: fp / R if fp <= R else None,
            steps=[f"$FP / (FP + TP) = {found.fp} / {R}$"],
            mistakes={
                "Divide by the number of rejections, not the number of true nulls.": (
                    found.fp / len(nulls)
                ),
                "Divide by the number of rejections, not the number of tests.": found.fp / m,
            },
        ),
        hint="A positive is a rejection. It is false when the null hypothesis was true.",
        fair=found.fp > 0 and found.tp > 0,
    )


def some_simulated_studies(rng: Rng) -> Givens:
    runs = rng.integers(5, 9)
    fp, tp = rng.poisson(0.9, runs), rng.integers(1, 10, runs)
    empty = rng.integers(runs)
    fp[empty] = tp[empty] = 0
    return {"fp": fp, "tp": tp}


@question("fdr-estimate", draw=some_simulated_studies, title="From FDP to FDR", topic=TOPIC)
def fdr_estimate(fp: Vector, tp: Vector) -> Problem:
    proportions = np.array(list(map(f.fdp, fp, tp)))
    rejections = np.add(fp, tp)
    return Problem(
        f"One procedure was run on {len(fp)} simulated studies.",
        pd.DataFrame({"FP": fp, "TP": tp}, pd.RangeIndex(1, len(fp) + 1, name="study")),
        Number(
            "fdr",
            ask="Estimate its false discovery rate.",
            answer=proportions.mean(),
            steps=[
                f"With $0/0 = 0$, the false discovery proportions are ${tex(proportions)}$.",
                "The FDR is the expected FDP, so average them all.",
            ],
            mistakes={
                "You pooled the counts. Find each study's FDP, and then average.": f.fdp(
                    sum(fp), sum(tp)
                ),
                "A study with no rejections has FDP 0, and still counts.": (
                    proportions[rejections > 0].mean()
                ),
                "That is the share of studies with any false positive.": np.mean(proportions > 0),
            },
        ),
        hint="The FDP belongs to one study. The FDR is its mean over studies.",
    )


@cache
def prostate_pvalues() -> tuple[Vector, Vector]:
    """Each gene's pooled p-value, and its Welch p-value."""
    from scipy.stats import ttest_ind

    genes = datasets.prostate()
    cancer = genes.pop("cancer").to_numpy()
    X = genes.to_numpy()
    welch = ttest_ind(X[cancer == 1], X[cancer == 0], equal_var=False)
    return f.two_sample_t(X, cancer).pvalues, welch.pvalue


def a_stretch_of_genes(rng: Rng) -> Givens:
    first = 100 * rng.integers(0, 20) + 1
    return {"first": first, "last": first - 1 + 100 * rng.integers(20, 41), "alpha": a_level(rng)}


@question(
    "bh-prostate", draw=a_stretch_of_genes, title="Screen real genes", topic=TOPIC, calculator=False
)
def bh_prostate(first: int, last: int, alpha: float) -> Problem:
    pooled, welch = (pvalues[first - 1 : last] for pvalues in prostate_pvalues())
    return Problem(
        f"In `ck.datasets.prostate()`, keep only the genes `g{first}` to `g{last}`, both included. "
        "Compare the two `cancer` groups on each, with a two-sided pooled $t$ test.",
        Count(
            "k_hat",
            ask=rf"How many of these does Benjamini-Hochberg reject at $\alpha = {alpha}$?",
            answer=f.k_hat(pooled, alpha),
            steps=[
                "```python\nmen = ck.datasets.prostate()\n"
                f'tests = ck.two_sample_t(men.loc[:, "g{first}":"g{last}"], men["cancer"])\n'
                f"ck.k_hat(tests.pvalues, alpha={alpha})\n```"
            ],
            mistakes={
                "That comes from Welch's tests. Pool the variances.": f.k_hat(welch, alpha),
                BONFERRONI: len(f.bonferroni(pooled, alpha)),
                UNADJUSTED: len(f.unadjusted(pooled, alpha)),
            },
        ),
        hint="`ck.two_sample_t(X, groups).pvalues` tests every column at once.",
    )
