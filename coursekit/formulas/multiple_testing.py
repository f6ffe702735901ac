"""Many tests at once: two-sample t, Bonferroni, Benjamini-Hochberg and false discoveries.

A rejected set is an array of 0-based positions in increasing order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import Shown, variable_names
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Labels,
    Mask,
    Positions,
    Seed,
    Vector,
    as_count,
    as_fraction,
    as_grouped,
    as_positions,
    as_positive,
    as_vector,
)
from coursekit.formulas.scatter import check_varying, pooled_moments

__all__ = [
    "Discoveries",
    "SimulatedFdr",
    "TTests",
    "benjamini_hochberg",
    "bh_cutoff",
    "bh_cutoffs",
    "bh_table",
    "bonferroni",
    "bonferroni_cutoff",
    "discoveries",
    "fdp",
    "k_hat",
    "simulate_fdr",
    "two_sample_t",
    "unadjusted",
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TTests(Shown):
    """A pooled t test for each variable, of the mean of `classes[1]` minus that of `classes[0]`."""

    t: Vector
    pvalues: Vector
    df: int
    difference: Vector
    pooled_sd: Vector
    classes: Labels
    columns: Columns

    def _title(self) -> str:
        return f"Pooled t tests, group {self.classes[1]} minus {self.classes[0]}, {self.df} df"

    def to_frame(self) -> pd.DataFrame:
        """A row for each variable."""
        return pd.DataFrame(
            np.column_stack([self.difference, self.pooled_sd, self.t, self.pvalues]),
            index=variable_names(self.columns, len(self.t)),
            columns=["difference", "pooled SD", "t", "p-value"],
        )


def two_sample_t(X: Cases, groups: ArrayLike) -> TTests:
    """Pooled two-sided t tests for every column of X: the later label minus the earlier.

    >>> tests = two_sample_t([1, 2, 3, 5, 6, 7], [0, 0, 0, 1, 1, 1])
    >>> tests.t.round(3), tests.pvalues.round(4)
    (array([4.899]), array([0.008]))
    """
    from scipy.special import stdtr

    data = as_grouped(X, groups, two=True)
    means, variances = pooled_moments(data, diagonal=True)
    check_varying(variances, data.columns, "within both groups, so its t is undefined")
    n1, n2 = np.bincount(data.codes).tolist()
    difference, pooled_sd = means[1] - means[0], np.sqrt(variances)
    t = difference / (pooled_sd * np.sqrt(1 / n1 + 1 / n2))
    return TTests(
        t=t,
        pvalues=2 * stdtr(n1 + n2 - 2, -np.abs(t)),
        df=n1 + n2 - 2,
        difference=difference,
        pooled_sd=pooled_sd,
        classes=data.classes,
        columns=data.columns,
    )


def as_pvalues(pvalues: ArrayLike) -> Vector:
    """A list of numbers from 0 to 1."""
    p = as_vector(pvalues, "pvalues")
    if p[p.argmin()] < 0 or p[p.argmax()] > 1:  # quicker than min and max on short lists
        first = np.argmax((p < 0) | (p > 1))
        raise ValueError(
            f"p-values lie between 0 and 1, but position {first} holds {p[first]}. "
            "Give p-values, not test statistics or percentages."
        )
    return p


def at_most(p: Vector, cutoff: Vector | float) -> Mask:
    """p <= cutoff, allowing for rounding: 0.05 * (7 / 10) is just below 0.035 in floating point."""
    return p <= cutoff * (1 + 1e-12)


def unadjusted(pvalues: ArrayLike, alpha: float) -> Positions:
    """The tests with p <= alpha, with no allowance for how many there are.

    >>> unadjusted([0.035, 0.001, 0.6, 0.03], alpha=0.05)
    array([0, 1, 3])
    """
    return np.flatnonzero(at_most(as_pvalues(pvalues), as_fraction(alpha, "alpha")))


def bonferroni_cutoff(m: int, alpha: float) -> float:
    """alpha / m.

    >>> bonferroni_cutoff(2500, alpha=0.05)
    2e-05
    """
    return as_fraction(alpha, "alpha") / as_count(m, "m, the number of tests,")


def bonferroni(pvalues: ArrayLike, alpha: float) -> Positions:
    """The tests with p <= alpha / m.

    >>> bonferroni([0.035, 0.001, 0.6, 0.03], alpha=0.05)
    array([1])
    """
    p = as_pvalues(pvalues)
    return at_most(p, as_fraction(alpha, "alpha") / p.size).nonzero()[0]


def bh_cutoffs(m: int, alpha: float) -> Vector:
    """alpha k / m for k = 1 to m.

    >>> bh_cutoffs(4, alpha=0.1)
    array([0.025, 0.05 , 0.075, 0.1  ])
    """
    return bonferroni_cutoff(m, alpha) * np.arange(1, m + 1, dtype=np.float64)


def k_hat(pvalues: ArrayLike, alpha: float) -> int:
    """How many hypotheses Benjamini-Hochberg rejects.

    The largest k with p_(k) <= alpha k / m, or 0. The last crossing decides:
    here 0.03 misses its own cutoff of 0.025 and is rejected all the same.

    >>> k_hat([0.035, 0.001, 0.6, 0.03], alpha=0.05)
    3
    """
    p = np.sort(as_pvalues(pvalues))
    under = np.flatnonzero(at_most(p, bh_cutoffs(p.size, alpha)))
    return int(under[-1]) + 1 if under.size else 0


def bh_cutoff(pvalues: ArrayLike, alpha: float) -> float:
    """alpha k-hat / m: Benjamini-Hochberg rejects every p-value up to this. 0 if it rejects none.

    >>> round(bh_cutoff([0.035, 0.001, 0.6, 0.03], alpha=0.05), 6)
    0.0375
    """
    return k_hat(pvalues, alpha) * bonferroni_cutoff(np.size(pvalues), alpha)


def benjamini_hochberg(pvalues: ArrayLike, alpha: float) -> Positions:
    """The tests with the k-hat smallest p-values.

    >>> benjamini_hochberg([0.035, 0.001, 0.6, 0.03], alpha=0.05)
    array([0, 1, 3])
    """
    p = as_pvalues(pvalues)
    return np.flatnonzero(at_most(p, bh_cutoff(p, alpha)))


def bh_table(pvalues: ArrayLike, alpha: float) -> pd.DataFrame:
    """Benjamini-Hochberg by hand: a row for each rank k, from the smallest p-value up.

    `position` is the test's place in `pvalues`, and `under` says whether p_(k) <= alpha k / m.

    >>> bh_table([0.035, 0.001, 0.6, 0.03], alpha=0.05).to_dict("list")["under"]
    [True, False, True, False]
    """
    p = as_pvalues(pvalues)
    order = p.argsort(kind="stable")
    cutoffs = bh_cutoffs(p.size, alpha)
    return pd.DataFrame(
        {
            "position": order,
            "pvalue": p[order],
            "cutoff": cutoffs,
            "under": at_most(p[order], cutoffs),
            "rejected": np.arange(p.size) < k_hat(p, alpha),
        },
        index=pd.RangeIndex(1, p.size + 1, name="k"),
    )


def fdp(fp: float, tp: float) -> float:
    """The false discovery proportion FP / (FP + TP), with 0 / 0 = 0.

    >>> fdp(1, 3), fdp(0, 0)
    (0.25, 0.0)
    """
    rejections = as_positive(fp, "fp", or_zero=True) + as_positive(tp, "tp", or_zero=True)
    return float(fp / rejections) if rejections else 0.0


class Discoveries(NamedTuple):
    """The false positives, true positives and false discovery proportion of a rejected set."""

    fp: int
    tp: int
    fdp: float


def discoveries(*, rejected: ArrayLike, nulls: ArrayLike) -> Discoveries:
    """FP, TP and FDP, given the rejected tests and the tests whose null hypothesis is true.

    >>> discoveries(rejected=[0, 1, 4, 7], nulls=[4, 5, 6])
    Discoveries(fp=1, tp=3, fdp=0.25)
    """
    false = np.isin(as_positions(rejected, "rejected"), as_positions(nulls, "nulls"))
    fp, tp = int(false.sum()), int((~false).sum())
    return Discoveries(fp, tp, fdp(fp, tp))


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedFdr(Shown):
    """FP, TP and FDP in each simulated study."""

    fp: Positions
    tp: Positions
    fdp: Vector

    @property
    def fdr(self) -> float:
        """The mean FDP, which estimates the false discovery rate."""
        return float(self.fdp.mean())

    @property
    def std_error(self) -> float:
        """The simulation's standard error for `fdr`."""
        return float(self.fdp.std(ddof=1) / np.sqrt(len(self.fdp)))

    @property
    def fwer(self) -> float:
        """The share of studies with any false positive."""
        return float(np.mean(self.fp > 0))

    def _title(self) -> str:
        return f"{len(self.fdp)} simulated studies"

    def to_frame(self) -> pd.DataFrame:
        """The averages over the studies."""
        return pd.DataFrame(
            {"estimate": [self.fdr, self.std_error, self.fwer, self.fp.mean(), self.tp.mean()]},
            index=["FDR", "its standard error", "P(FP > 0)", "mean FP", "mean TP"],
        )


def simulate_fdr(
    procedure: Callable[[Vector, float], ArrayLike],
    *,
    m: int,
    signals: int,
    effect: float,
    alpha: float,
    runs: int = 1000,
    seed: Seed,
) -> SimulatedFdr:
    """Estimate the FDR of a procedure such as `benjamini_hochberg` over simulated studies.

    Each study has m independent two-sided z tests. `signals` of them have mean `effect`,
    and the others are true nulls.

    >>> study = simulate_fdr(benjamini_hochberg, m=50, signals=10, effect=3, alpha=0.1, seed=1)
    >>> round(study.fdr, 2)  # in theory, alpha times the share of true nulls
    0.08
    """
    from scipy.special import ndtr

    signals = as_count(signals, "signals", least=0, most=as_count(m, "m"))
    means = np.where(np.arange(m) < signals, as_positive(effect, "effect", or_zero=True), 0)
    rng = np.random.default_rng(seed)
    studies = []
    for _ in range(as_count(runs, "runs", least=2)):
        pvalues = 2 * ndtr(-np.abs(means + rng.standard_normal(m)))
        rejected = as_positions(procedure(pvalues, alpha), "The procedure's result", m)
        fp, tp = int(np.sum(rejected >= signals)), int(np.sum(rejected < signals))
        studies.append((fp, tp, fdp(fp, tp)))
    return SimulatedFdr(*map(np.array, zip(*studies, strict=True)))
