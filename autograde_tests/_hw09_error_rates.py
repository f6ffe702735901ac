"""Homework 9: apparent, leave-one-out and k-fold error rates."""

from functools import partial

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    Written,
    num,
    question,
)

from ._common import Line, listing, pick, some_rows, spoil_a_line, wrong_line_part
from ._data import MEASUREMENTS, penguins, prostate

SPECIES = ["Adelie", "Chinstrap", "Gentoo"]
PROPORTIONAL = "You used the groups' shares as priors, as most libraries do. Here they are equal."
GENES_IN_BLOCK = 500


def a_penguin_survey(rng: Rng) -> Givens:
    sizes = rng.integers([30, 10, 18], [42, 16, 26])
    rows = [
        some_rows(rng, np.flatnonzero(penguins().species == name), size)
        for name, size in zip(SPECIES, sizes, strict=True)
    ]
    return {"rows": np.sort(np.concatenate(rows)), "left_out": pick(rng, MEASUREMENTS, 2)}


@question(
    "hw09-penguin-errors",
    draw=a_penguin_survey,
    title="Two measurements of a penguin",
    topic="error-rates",
    calculator=False,
)
def penguin_errors(rows: Vector, left_out: list[str]) -> Problem:
    kept = [name for name in MEASUREMENTS if name not in left_out]
    X, y = penguins()[kept].to_numpy()[rows], penguins().species.to_numpy()[rows]
    proportional = partial(f.fit_lda, priors="proportional")
    table = f.confusion_matrix(predicted=f.fit_lda(X, y).predict(X), truth=y)
    sizes, by_species, aer = table.sum().to_numpy(), f.error_by_group(table), f.error_rate(table)
    loo = f.loo_error(f.fit_lda, X, y)

    def overall(species_aer: Vector) -> float | None:
        needs_weighting = 0 <= species_aer.min() < species_aer.max() <= 1
        return np.average(species_aer, weights=sizes) if needs_weighting else None

    return Problem(
        f"Your survey holds the {len(rows)} penguins of `ck.datasets.penguins()` whose row "
        "positions, counted from 0, are in the given `rows`. Of the four body measurements "
        f"(bill length, bill depth, flipper length and mass), leave out `{left_out[0]}` and "
        f"`{left_out[1]}`. Classify `species` from the other two, by LDA with equal priors.",
        Array(
            "species_aer",
            ask=f"Find the apparent error rate of each species: {', '.join(SPECIES)}.",
            answer=by_species.to_numpy(),
            rows=SPECIES,
            steps=["Divide the misclassified birds in each column by the column's total.", table],
            mistakes={
                PROPORTIONAL: f.apparent_error_by_group(proportional, X, y).to_numpy(),
                "You divided by the number predicted to be each species, not its true number.": (
                    1 - np.diag(table) / table.sum(axis=1).to_numpy()
                ),
                "Those are the shares classified correctly.": 1 - by_species.to_numpy(),
            },
        ),
        Number(
            "penguin_aer",
            ask="Find the overall apparent error rate.",
            answer=aer,
            follow=overall,
            steps=[f"$1 - {np.trace(table)} / {len(rows)}$"],
            mistakes={
                "You averaged the species' rates, but their sizes differ.": by_species.mean(),
                "That is the share classified correctly.": 1 - aer,
            },
        ),
        Number(
            "penguin_loo",
            ask="Find the leave-one-out error rate.",
            answer=loo,
            weight=2,
            steps=[
                f"Fit the rule {len(rows)} times, each time without the bird to be classified. "
                f"It misses {round(loo * len(rows))} of them."
            ],
            mistakes={
                "That is the apparent error rate. Refit the rule without each bird.": aer,
                PROPORTIONAL: f.loo_error(proportional, X, y),
            },
        ),
    )


LEAVE_ONE_OUT = [
    Line("for i in range(n):", "for i in range(1, n):", "every case is left out once"),
    Line(
        "    train = np.arange(n) != i",
        "    train = np.arange(n) >= i",
        "the training set is every case but case i",
    ),
    Line(
        "    Z = X / X[train].std(axis=0, ddof=1)",
        "    Z = X / X.std(axis=0, ddof=1)",
        "the scaling is learned without the held-out case",
    ),
    Line(
        "    M = [Z[train & (y == j)].mean(axis=0) for j in range(G)]",
        "    M = [Z[y == j].mean(axis=0) for j in range(G)]",
        "the group means are learned without the held-out case",
    ),
    Line(
        "    d = [m @ Z[i] - m @ m / 2 for m in M]",
        "    d = [m @ Z[i] - m @ m for m in M]",
        "each score subtracts half the squared length of the mean",
    ),
    Line(
        "    wrong[i] = np.argmax(d) != y[i]",
        "    wrong[i] = np.argmin(d) != y[i]",
        "the case goes to the group with the largest score",
    ),
    Line(
        "rate = wrong.sum() / n",
        "rate = wrong.sum() / (n - 1)",
        "the errors are divided by the number of cases classified",
    ),
]


@question(
    "hw09-wrong-line",
    draw=lambda rng: spoil_a_line(rng, LEAVE_ONE_OUT),
    title="Review a leave-one-out loop",
    topic="error-rates",
)
def wrong_line(lines: list[str], _spoiled: int) -> Problem:
    return Problem(
        "A classifier divides each variable by its standard deviation in the training data, and "
        "then applies the linear discriminant rule with the identity matrix as the dispersion. "
        "This code should give its leave-one-out error rate. `X` has `n` rows, `y` holds groups "
        "0 to `G - 1`, and `wrong` starts as `n` zeros.",
        listing(lines),
        wrong_line_part(LEAVE_ONE_OUT, _spoiled),
    )


def genes_and_folds(rng: Rng) -> Givens:
    return {
        "first_gene": 100 * rng.integers(55) + 1,
        "keep": rng.choice([15, 20, 25, 30]),
        "folds": rng.integers(5, size=102),
    }


@question(
    "hw09-gene-selection",
    draw=genes_and_folds,
    title="Cross-validate a choice of genes",
    topic="error-rates",
    calculator=False,
)
def gene_selection(first_gene: int, keep: int, folds: Vector) -> Problem:
    genes, y = prostate()
    X = genes[:, first_gene - 1 :][:, :GENES_IN_BLOCK]
    tests = [folds == fold for fold in np.unique(folds)]
    sizes = np.sum(tests, axis=1)

    def errors(rankings: list[Vector]) -> Vector:
        """The number misclassified in each fold, given how each fold ranks the genes."""
        counts = []
        for test, ranking in zip(tests, rankings, strict=True):
            best = X[:, np.argsort(-ranking)[:keep]]
            rule = f.fit_lda(best[~test], y[~test], "diagonal")
            counts.append(np.sum(rule.predict(best[test]) != y[test]))
        return np.array(counts)

    def rate_part(name: str, ask: str, t: list[Vector]) -> Number:
        missed = errors([np.abs(each) for each in t])
        return Number(
            name,
            ask=ask,
            answer=missed.sum() / len(y),
            steps=[f"Add up the folds' errors: $({' + '.join(map(str, missed))}) / {len(y)}$."],
            mistakes={
                "You averaged the folds' rates. Their sizes differ, so pool the counts.": np.mean(
                    missed / sizes
                ),
                "You ranked the genes by $t$, not by $|t|$.": errors(t).sum() / len(y),
            },
        )

    once = rate_part(
        "chosen_once_error",
        "Choose the genes once, from all 102 men, and refit only the LDA in each fold. Find the "
        "5-fold error rate.",
        [f.two_sample_t(X, y).t] * len(tests),
    )
    afresh = rate_part(
        "chosen_afresh_error",
        "Now choose the genes afresh in each fold too, from its training men alone. Find the "
        "5-fold error rate.",
        [f.two_sample_t(X[~test], y[~test]).t for test in tests],
    )
    return Problem(
        f"From `ck.datasets.prostate()` take the {GENES_IN_BLOCK} genes `g{first_gene}` to "
        f"`g{first_gene + GENES_IN_BLOCK - 1}`. A classifier for `cancer` keeps the {keep} of "
        "them with the largest pooled two-sample $|t|$, and applies LDA with equal priors and "
        r"the dispersion $\mathrm{diag}(S_{pool})$. The given `folds` holds each man's fold, "
        "0 to 4. An error rate here is the number misclassified in all folds, over 102.",
        once,
        afresh,
        Written(
            "which_error",
            ask="Which of your two rates would you report to a clinic, and why do they differ? "
            f"Also say why LDA with the full $S_{{pool}}$ cannot use all {GENES_IN_BLOCK} genes.",
            answer="Report the rate with the genes chosen afresh. Choosing genes is part of "
            "fitting the rule. When they are chosen once, each held-out man's label has already "
            "helped to pick genes that separate him from the other group. Among hundreds of "
            "genes many do so by chance, so that rate is too low, just as an apparent error rate "
            "is. A new patient has no such influence. The full pooled covariance matrix has rank "
            "at most $n - G = 100$, fewer than the number of genes, so it has no inverse.",
            steps=[f"Your rates are {num(once.answer, 3)} and {num(afresh.answer, 3)}."],
            rubric=[
                "1 point: reports the rate with the genes chosen inside each fold.",
                "2 points: the held-out labels steered the single choice of genes (1), which "
                "makes that rate too low for new patients (1).",
                "1 point: with more genes than $n - G$, the pooled matrix is singular.",
            ],
        ),
        fair=afresh.answer > once.answer + 0.05,
    )
