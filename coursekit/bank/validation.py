"""Estimates of an error rate: apparent, leave-one-out, validation-set and k-fold."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank.error_rates import ACCURACY, AVERAGED, TOPIC
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)


def tally(unit: str, sizes: Vector, correct: Vector) -> pd.DataFrame:
    rows = pd.RangeIndex(1, len(sizes) + 1, name=unit)
    return pd.DataFrame({"cases": sizes, "classified correctly": correct}, rows)


def results_by_group(rng: Rng) -> Givens:
    sizes = rng.integers(15, 120, 3)
    return {"sizes": sizes, "correct": sizes - rng.integers(1, 12, 3)}


@question("aer-by-group", draw=results_by_group, title="Apparent error rates", topic=TOPIC)
def aer_by_group(sizes: Vector, correct: Vector) -> Problem:
    wrong, n = np.subtract(sizes, correct), sum(sizes)
    rates = wrong / sizes
    return Problem(
        "LDA was fitted to these cases, and then used to classify the same cases.",
        tally("group", sizes, correct),
        Array(
            "by_group",
            ask="Find the apparent error rate of each group.",
            answer=rates,
            steps=[", ".join(f"$1 - {m}/{size}$" for m, size in zip(correct, sizes, strict=True))],
            mistakes={
                ACCURACY: 1 - rates,
                "Divide by each group's own size, not by all the cases.": wrong / n,
            },
        ),
        Number(
            "aer",
            ask="Find the overall apparent error rate.",
            answer=wrong.sum() / n,
            steps=[f"In all, {sum(correct)} of {n} are correct: $1 - {sum(correct)}/{n}$."],
            mistakes={AVERAGED: rates.mean(), ACCURACY: sum(correct) / n},
        ),
        hint="Each rate is a count of errors, over the cases that could have been errors.",
    )


def leave_one_out_table(first: Vector, second: Vector) -> pd.DataFrame:
    """For each case, the two group means without it and the midpoint between them."""
    x, groups = np.append(first, second), np.repeat([1, 2], [len(first), len(second)])
    means = {
        f"mean {j}": (x[groups == j].sum() - x * (groups == j))
        / (np.sum(groups == j) - (groups == j))
        for j in (1, 2)
    }
    midpoint = np.mean(list(means.values()), axis=0)
    return pd.DataFrame({"left out": x, "group": groups, **means, "midpoint": midpoint})


def overlapping_samples(rng: Rng) -> Givens | None:
    first, second = (
        np.sort(start + rng.choice(12, rng.integers(3, 6), replace=False)) for start in (1, 6)
    )
    return {"first": first, "second": second} if first.max() > second.min() else None


@question("loo-by-hand", draw=overlapping_samples, title="Leave one out by hand", topic=TOPIC)
def loo_by_hand(first: Vector, second: Vector) -> Problem:
    table = leave_one_out_table(first, second)
    x, groups = table["left out"].to_numpy(), table["group"].to_numpy()
    predicted = f.loo_predictions(f.fit_lda, x, groups)
    aer, loo = f.apparent_error(f.fit_lda, x, groups), np.mean(predicted != groups)
    midpoint = (np.mean(first) + np.mean(second)) / 2
    gaps = np.append(x - table["midpoint"], x - midpoint)
    apart = (table["mean 2"] - table["mean 1"]).min()
    count = "That is the number of errors. Divide it by the number of cases."
    return Problem(
        f"One variable has the values ${tex(first)}$ in group 1 and ${tex(second)}$ in group 2. "
        "With one variable and equal priors, LDA chooses the group with the nearer mean.",
        Number(
            "aer",
            ask="Find the apparent error rate.",
            answer=aer,
            steps=[
                f"The means are {num(np.mean(first))} and {num(np.mean(second))}, so the cut is at "
                f"{num(midpoint)}. It misclassifies {round(aer * x.size)} of the {x.size} cases."
            ],
            mistakes={ACCURACY: 1 - aer, count: aer * x.size},
        ),
        Number(
            "loo",
            ask="Find the leave-one-out error rate.",
            answer=loo,
            steps=[
                "Leaving a case out moves its own group's mean away from it.",
                table.round(3).assign(predicted=predicted),
                f"Now {round(loo * x.size)} of the {x.size} cases are misclassified.",
            ],
            mistakes={
                "That is the apparent error rate. Recompute the mean without each case.": aer,
                ACCURACY: 1 - loo,
                count: loo * x.size,
            },
        ),
        hint="Only a case near the cut can change sides. Recompute its group's mean without it.",
        fair=np.abs(gaps).min() > 0.05 and apart > 1,
    )


def a_split(rng: Rng) -> Givens:
    n = 20 * rng.integers(6, 25)
    held_out = round(n * rng.choice([0.1, 0.2, 0.25, 0.3, 0.4]))
    return {
        "n": n,
        "held_out": held_out,
        "training_correct": round((n - held_out) * rng.uniform(0.88, 0.98)),
        "validation_correct": round(held_out * rng.uniform(0.65, 0.86)),
    }


@question("validation-error", draw=a_split, title="A validation set", topic=TOPIC)
def validation_error(
    n: int, held_out: int, training_correct: int, validation_correct: int
) -> Problem:
    rate = 1 - validation_correct / held_out
    return Problem(
        f"Of {n} cases, {held_out} were set aside at random, and a rule was fitted to the rest. "
        f"It classifies {training_correct} of the cases that it was fitted to correctly, and "
        f"{validation_correct} of those set aside.",
        Number(
            "error",
            ask="Estimate the rule's error rate on new cases.",
            answer=rate,
            steps=[
                "Only the cases set aside are new to the rule, so use the validation error rate "
                f"$1 - m_L / n_v = 1 - {validation_correct}/{held_out}$."
            ],
            mistakes={
                "You included the training cases, which flatter the rule.": (
                    1 - (training_correct + validation_correct) / n
                ),
                "That is the apparent error rate.": 1 - training_correct / (n - held_out),
                "Divide by the size of the validation set, not by $n$.": rate * held_out / n,
                ACCURACY: 1 - rate,
            },
        ),
        Number(
            "std_error",
            ask="Treating it as a binomial proportion, find the standard error of that estimate.",
            answer=np.sqrt(rate * (1 - rate) / held_out),
            slack=0.001,
            follow=lambda error: np.sqrt(error * (1 - error) / held_out),
            steps=[rf"$\sqrt{{{num(rate, 4)}(1 - {num(rate, 4)}) / {held_out}}}$"],
            mistakes={
                "Only the validation cases were tested, so divide by their number.": np.sqrt(
                    rate * (1 - rate) / n
                ),
                "That is the variance. Take its square root.": rate * (1 - rate) / held_out,
            },
        ),
        hint=r"Judge the rule on cases it never saw. A proportion $e$ of $k$ cases has standard "
        r"error $\sqrt{e(1 - e)/k}$.",
    )


def results_by_fold(rng: Rng) -> Givens:
    n, k = rng.integers([21, 4], [48, 6])
    sizes = np.bincount(f.random_folds(n, k, seed=rng))
    return {"sizes": sizes, "correct": sizes - rng.integers(0, 4, sizes.size)}


@question("kfold-error", draw=results_by_fold, title="Pool the folds", topic=TOPIC)
def kfold_error(sizes: Vector, correct: Vector) -> Problem:
    n, right = sum(sizes), sum(correct)
    return Problem(
        f"In {len(sizes)}-fold cross-validation, each fold was classified while it was held out.",
        tally("fold", sizes, correct),
        Count(
            "trained_on",
            ask="To how many cases was the rule that classified fold 1 fitted?",
            answer=n - sizes[0],
            steps=[f"It used all the other folds: ${n} - {sizes[0]}$."],
            mistakes={
                "That is the fold held out. The rule is fitted to the others.": sizes[0],
                "The rule must not see the fold that it classifies.": n,
            },
        ),
        Number(
            "error",
            ask="Find the cross-validation error rate, with every case counting equally.",
            answer=1 - right / n,
            steps=[f"Each case is classified once, and {right} are correct: $1 - {right}/{n}$."],
            mistakes={
                "You averaged the folds' rates, but the folds differ in size. Pool the counts.": (
                    1 - np.mean(np.divide(correct, sizes))
                ),
                ACCURACY: right / n,
            },
        ),
        hint="Add up each column before you divide.",
    )


APPARENT = "An apparent error rate: expect it to be too low."
LEAKED = "A held-out error rate spoilt by a choice that used the held-out labels: likely too low."
VALIDATION = "An honest validation-set error rate."
CROSS_VALIDATED = "An honest cross-validation error rate."

# What was done, what the result is, and why.
REPORTS = [
    (
        "fits diagonal LDA to all the patients, and counts how many of them it misclassifies",
        APPARENT,
        "The cases that judge the rule are the ones that it was fitted to.",
    ),
    (
        "sets aside a quarter of the patients, fits diagonal LDA to the rest, and counts its "
        "errors on that larger part",
        APPARENT,
        "A validation set was made, but the errors were counted on the training cases.",
    ),
    (
        "picks the 20 genes with the largest $|t|$ from all the patients, and then runs 10-fold "
        "cross-validation of LDA on those genes",
        LEAKED,
        "Every held-out patient helped to choose the genes. Choose them again in each fold.",
    ),
    (
        "fits 200 rules to half of the patients, tries each on the other half, and reports the "
        "smallest of those error rates",
        LEAKED,
        "The second half chose the winner, so it is no longer new to the winner.",
    ),
    (
        "sets aside a third of the patients at random, picks genes and fits LDA with the rest, "
        "and counts its errors on that third",
        VALIDATION,
        "One set of cases took no part in the selection or in the fit.",
    ),
    (
        "sets aside a random quarter of the patients, compares 200 rules by cross-validation on "
        "the rest, and reports the winner's errors on that quarter",
        VALIDATION,
        "Cross-validation only chose the rule. The reported cases took no part in that choice.",
    ),
    (
        "leaves out each patient in turn, picks 20 genes and fits LDA with the others, and "
        "counts how often the patient left out is misclassified",
        CROSS_VALIDATED,
        "This is leave-one-out, with the selection repeated in every fit.",
    ),
    (
        "takes 5 genes named in an unrelated earlier study, splits the patients into 10 random "
        "parts, and classifies each part by LDA fitted to the other nine",
        CROSS_VALIDATED,
        "The genes were chosen outside the folds, but without these patients, so nothing leaks.",
    ),
]


def a_report(rng: Rng) -> Givens:
    return {"_report": rng.integers(len(REPORTS))}


@question("honest-error", draw=a_report, title="Can this error rate be trusted?", topic=TOPIC)
def honest_error(_report: int) -> Problem:
    done, verdict, why = REPORTS[_report]
    return Problem(
        f"With thousands of genes on about a hundred patients, an analyst {done}.",
        Choice(
            "verdict",
            ask="What is the reported rate?",
            options=[APPARENT, LEAKED, VALIDATION, CROSS_VALIDATED],
            answer=verdict,
            steps=[why],
        ),
        hint="Follow one patient whose error is counted. Did that patient's label shape the rule?",
    )
