"""Confusion matrices and the rates that are read from them."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Count,
    Givens,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
)

TOPIC = "error-rates"
ACCURACY = "That is the proportion classified correctly. Subtract it from 1."
BY_ROW = "You divided by a row total. The true groups are the columns."
AVERAGED = "You averaged the groups' rates, but the groups differ in size. Pool the counts."
SIGNS = [-1, 1]


def labelled(table: Matrix, labels: list) -> pd.DataFrame:
    groups = pd.Index(labels, name="predicted")
    return pd.DataFrame(table, groups, groups.rename("truth"))


def overall_error(table: Matrix) -> Number:
    total, right = np.sum(table), np.trace(table)
    return Number(
        "error",
        ask="Find the error rate.",
        answer=f.error_rate(table),
        steps=[
            f"The diagonal holds the {right} correct cases, out of {total}. The error rate is "
            f"$1 - {right}/{total} = {total - right}/{total} = {num(f.error_rate(table), 4)}$."
        ],
        mistakes={
            ACCURACY: right / total,
            "Divide by all the cases, not just the correct ones.": (total - right) / right,
            AVERAGED: f.error_by_group(table).mean(),
        },
    )


def a_two_by_two_table(rng: Rng) -> Givens:
    return {"table": rng.integers([[15, 1], [1, 8]], [[90, 14], [14, 50]])}


@question("confusion-binary", draw=a_two_by_two_table, title="Rates of two groups", topic=TOPIC)
def confusion_binary(table: Matrix) -> Problem:
    (tn, fn), (fp, tp) = table
    fpr, tpr = f.false_positive_rate(table), f.true_positive_rate(table)
    by_total = "Divide by the size of the true group, not by all the cases."
    return Problem(
        "In this confusion matrix the rows are predictions, and group 1 is the positive group.",
        labelled(table, SIGNS),
        overall_error(table),
        Number(
            "fpr",
            ask="Find the false positive rate.",
            answer=fpr,
            steps=[f"Use the column of true group $-1$: $FP / N = {fp} / {tn + fp}$."],
            mistakes={
                BY_ROW: fp / (fp + tp),
                "That is the specificity, $TN / N$.": 1 - fpr,
                "You read the rows as the truth.": fn / (tn + fn),
                by_total: fp / np.sum(table),
            },
        ),
        Number(
            "tpr",
            ask="Find the true positive rate.",
            answer=tpr,
            steps=[
                f"Use the column of true group 1: $TP / P = {tp} / {fn + tp}$. "
                "This is also called the sensitivity."
            ],
            mistakes={
                BY_ROW: tp / (fp + tp),
                "The true positive rate is the sensitivity itself, not 1 minus it.": 1 - tpr,
                by_total: tp / np.sum(table),
            },
        ),
        hint="Total each column first. Both of the positive rates divide by a column total.",
    )


def a_larger_table(rng: Rng) -> Givens:
    G = rng.integers(3, 6)
    errors = rng.integers(1, 13, (G, G)) * (rng.random((G, G)) < 0.5)
    table = errors + np.diag(rng.integers(12, 100, G))
    return {"table": table, "group": ascii_lowercase[rng.integers(G)]}


@question("confusion-classes", draw=a_larger_table, title="Rates of many groups", topic=TOPIC)
def confusion_classes(table: Matrix, group: str = "a") -> Problem:
    shown = labelled(table, list(ascii_lowercase[: len(table)]))
    right, size = shown.loc[group, group], shown[group].sum()
    return Problem(
        "In this confusion matrix the rows are predictions.",
        shown,
        overall_error(table),
        Number(
            "group_error",
            ask=f"Find the error rate among the cases that truly belong to group {group}.",
            answer=f.error_by_group(shown)[group],
            steps=[
                f"Column {group} holds {size} cases, and {right} of them are classified "
                f"correctly: $1 - {right}/{size}$."
            ],
            mistakes={
                "You used the row. The true groups are the columns.": (
                    1 - right / shown.loc[group].sum()
                ),
                ACCURACY: right / size,
                "Divide by the size of this group, not by all the cases.": (
                    (size - right) / np.sum(table)
                ),
            },
        ),
        hint="Every case off the diagonal is an error. One true group is one column.",
    )


def scored_cases(rng: Rng) -> Givens:
    truth = rng.permutation(np.repeat(SIGNS, rng.integers(4, 8, 2)))
    return {"truth": truth, "esp": rng.normal(0.5 * truth, 1.2).round(1)}


@question("confusion-build", draw=scored_cases, title="Build a confusion matrix", topic=TOPIC)
def confusion_build(truth: Vector, esp: Vector) -> Problem:
    def counts(cut: float) -> Matrix:
        predicted = np.where(np.asarray(esp) >= cut, 1, -1)
        return f.confusion_matrix(predicted=predicted, truth=truth, labels=SIGNS).to_numpy()

    table = counts(0)
    cases = pd.DataFrame([list(map(num, esp)), list(map(num, truth))], ["ESP", "truth"])
    cases.columns = pd.RangeIndex(1, len(truth) + 1, name="case")
    return Problem(
        r"A classifier predicts group 1 when $ESP \ge 0$, and group $-1$ otherwise.",
        cases,
        Array(
            "table",
            ask="Find the confusion matrix, with predictions in rows and the truth in columns, "
            "both in the order $-1$, $1$.",
            answer=table,
            rows=SIGNS,
            columns=SIGNS,
            steps=[
                f"The {table[0].sum()} cases with a negative ESP make the first row, and the other "
                f"{table[1].sum()} the second. Split each row by the true group.",
                labelled(table, SIGNS),
            ],
            mistakes={
                "You put the truth in the rows, as scikit-learn does. Transpose it.": table.T,
                "Group $-1$ comes first, so the true negatives are top left.": table[::-1, ::-1],
                "The cut for an ESP is 0, not 0.5.": counts(0.5),
            },
        ),
        hint="Write each case's prediction under it, and tally the four kinds of pair.",
        fair=np.all(esp),
    )


def a_screening_test(rng: Rng) -> Givens:
    return {
        "ill": 20 * rng.integers(2, 11),
        "healthy": 100 * rng.integers(6, 31),
        "sensitivity": rng.integers(14, 20) / 20,
        "specificity": rng.integers(85, 99) / 100,
    }


@question("confusion-backwards", draw=a_screening_test, title="From rates to counts", topic=TOPIC)
def confusion_backwards(ill: int, healthy: int, sensitivity: float, specificity: float) -> Problem:
    tp, fp = round(sensitivity * ill), round((1 - specificity) * healthy)
    table = np.array([[healthy - fp, ill - tp], [fp, tp]])
    return Problem(
        f"A screening test was tried on {ill} ill people (the positive group) and {healthy} "
        f"healthy people. Its sensitivity was {sensitivity} and its specificity {specificity}.",
        Count(
            "fp",
            ask="How many false positives were there?",
            answer=fp,
            steps=[rf"$FP = (1 - \text{{specificity}}) N = {num(1 - specificity)}({healthy})$"],
            mistakes={
                "Those are the false negatives: ill people who were missed.": ill - tp,
                "Those are the true negatives.": healthy - fp,
            },
        ),
        Number(
            "error",
            ask="Find the error rate.",
            answer=f.error_rate(table),
            follow=lambda fp: (fp + ill - tp) / (ill + healthy),
            steps=[
                f"$TP = {sensitivity}({ill}) = {tp}$ completes the table.",
                labelled(table, ["healthy", "ill"]),
                f"The error rate is $({fp} + {ill - tp}) / {ill + healthy}$.",
            ],
            mistakes={
                AVERAGED: 1 - (sensitivity + specificity) / 2,
                "The false negatives are errors too.": fp / (ill + healthy),
            },
        ),
        Number(
            "share_ill",
            ask="Of the people who tested positive, what proportion were ill?",
            answer=tp / (tp + fp),
            follow=lambda fp: tp / (tp + fp),
            steps=[f"This rate runs along a row: $TP / (TP + FP) = {tp} / {tp + fp}$."],
            mistakes={
                "That is the sensitivity: the share of the ill who test positive.": sensitivity,
                "That is the share of the positive tests that were false.": fp / (tp + fp),
            },
        ),
        hint="Sensitivity fills in the column of the ill, and specificity that of the healthy.",
    )
