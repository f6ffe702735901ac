"""Homework 9: logistic classification of the Swiss banknotes."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Example,
    Givens,
    Indices,
    Label,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

from ._common import looks_worked, pick, some_rows
from ._data import banknotes

STATUS = ("genuine", "counterfeit")
TERMS = ["Bottom", "Left"]


def a_printed_fit(rng: Rng) -> pd.DataFrame:
    notes = banknotes().iloc[some_rows(rng, 200, 170)]
    table = f.fit_logistic(notes[TERMS], notes.Status).to_frame()
    table = table.round({"Estimate": 4, "Std. Error": 4, "Est/SE": 2, "p-value": 4})
    return table.rename_axis("Label")


def a_table_and_a_note(rng: Rng) -> Givens:
    bottom, left = banknotes()[TERMS].iloc[rng.integers(200)]
    return {"table": a_printed_fit(rng), "bottom": bottom, "left": left}


def status_at(esp: float) -> str:
    return STATUS[f.logistic_class(esp)]


@question(
    "hw09-coefficient-table",
    draw=a_table_and_a_note,
    title="Read a coefficient table",
    topic="logistic",
)
def coefficient_table(table: pd.DataFrame, bottom: float, left: float) -> Problem:
    constant, *slopes = table.Estimate
    esp = f.esp(constant, slopes, [bottom, left])
    return Problem(
        "A logistic regression was fitted to a sample of Swiss banknotes. Group 1 is counterfeit "
        "and group 0 genuine. Bottom is the width of the bottom margin and Left the height of "
        "the left edge, in mm.",
        table,
        f"A new note has Bottom = {num(bottom)} and Left = {num(left)}. "
        "Use every printed digit of the estimates.",
        Number(
            "esp",
            ask="Find the note's estimated sufficient predictor, ESP.",
            answer=esp,
            weight=2,
            steps=[
                rf"$\mathrm{{ESP}} = {num(constant)} + {num(slopes[0])} \times {num(bottom)}"
                rf" + {num(slopes[1])} \times {num(left)} = {num(esp, 4)}$"
            ],
            mistakes={
                "You left out the constant.": esp - constant,
                "You rounded the estimates. Left is large, so every digit of its slope counts.": (
                    f.esp(round(constant, 2), np.round(slopes, 2), [bottom, left])
                ),
                "You gave each measurement the other one's slope.": (
                    f.esp(constant, slopes, [left, bottom])
                ),
            },
        ),
        Number(
            "rho",
            ask=r"Find $\hat\rho$, the estimated probability that the note is counterfeit.",
            answer=f.rho_hat(esp),
            follow=lambda esp: f.rho_hat(esp) if looks_worked(esp) else None,
            steps=[rf"$\hat\rho = e^{{{num(esp, 4)}}} / (1 + e^{{{num(esp, 4)}}})$"],
            mistakes={
                "That is the probability that the note is genuine.": f.rho_hat(-esp),
                "Those are the odds. Divide them by 1 plus the odds.": np.exp(esp),
            },
        ),
        Label(
            "group",
            ask="Classify the note.",
            options=STATUS,
            answer=status_at(esp),
            follow=lambda esp: status_at(esp) if looks_worked(esp) else None,
            steps=[r"A note goes to group 1, counterfeit, when $\mathrm{ESP} \ge 0$."],
            mistakes={"An ESP of 0 or more means group 1, which is counterfeit.": status_at(-esp)},
        ),
        fair=0.2 < abs(esp) < 3 and looks_worked(round(esp, 3)),
    )


def a_table_and_a_target(rng: Rng) -> Givens:
    return {
        "table": a_printed_fit(rng)[["Estimate"]],
        "left": round(rng.uniform(129.4, 130.8), 1),
        "target": rng.choice([10, 15, 20, 25, 30, 70, 75, 80, 85, 90]) / 100,
    }


@question(
    "hw09-flip-point", draw=a_table_and_a_target, title="Where the class flips", topic="logistic"
)
def flip_point(table: pd.DataFrame, left: float, target: float) -> Problem:
    constant, bottom_slope, left_slope = table.Estimate
    without_bottom = constant + left_slope * left
    logit = np.log(target / (1 - target))

    def bottom_for(esp: float) -> float:
        return (esp - without_bottom) / bottom_slope

    def is_realistic(note: Vector) -> bool:
        return 7 <= note[0] <= 13 and 129 <= note[1] <= 131

    def is_on_target(note: Vector) -> bool:
        rho = f.rho_hat(f.esp(constant, [bottom_slope, left_slope], note))
        return abs(rho - target) <= 0.01

    return Problem(
        "Another sample of banknotes gave this logistic regression for the probability that a "
        "note is counterfeit.",
        table,
        Number(
            "flip_bottom",
            ask=f"Among notes with Left = {num(left)}, at what Bottom does the class change?",
            answer=bottom_for(0),
            steps=[
                rf"The class changes where $\mathrm{{ESP}} = 0$, so solve "
                rf"${num(without_bottom)} + {num(bottom_slope)}\,\mathrm{{Bottom}} = 0$."
            ],
            mistakes={
                r"You set the ESP to 0.5. The class changes at $\hat\rho = 0.5$, where it is 0.": (
                    bottom_for(0.5)
                ),
                "A sign was lost as you moved terms across the equation.": -bottom_for(0),
                "You left out the term for Left.": -constant / bottom_slope,
            },
        ),
        Example(
            "target_note",
            ask=rf"Invent a note `[Bottom, Left]` whose $\hat\rho$ is within 0.01 of {target}, "
            "with Bottom from 7 to 13 and Left from 129 to 131.",
            answer=[round(bottom_for(logit), 3), left],
            requires={
                "Bottom must be from 7 to 13 and Left from 129 to 131, in that order.": (
                    is_realistic
                ),
                "The note's estimated probability is not within 0.01 of the target.": is_on_target,
            },
            steps=[
                rf"The ESP must be $\log({target} / {num(1 - target)}) = {num(logit)}$. "
                f"Fix Left, say at {num(left)}, and solve for Bottom."
            ],
            mistakes={
                "You set the ESP to the target. Turn the probability into log odds first.": [
                    round(bottom_for(target), 3),
                    left,
                ]
            },
        ),
        fair=is_realistic(np.array([bottom_for(logit), left]))
        and not is_on_target(np.array([10, 130])),  # the middle of the ranges is a likely guess
    )


def columns_and_a_split(rng: Rng) -> Givens:
    # Diagonal, or Bottom with Top, all but separates the groups, and then no estimate exists.
    columns = [*pick(rng, ["Length", "Left", "Right"], 2), *pick(rng, ["Bottom", "Top"], 1)]
    return {"columns": columns, "validation": some_rows(rng, 200, rng.choice([40, 50, 60]))}


@question(
    "hw09-banknote-validation",
    draw=columns_and_a_split,
    title="Fit a rule, then test it",
    topic="error-rates",
    calculator=False,
)
def banknote_validation(columns: list[str], validation: Vector) -> Problem:
    X, y = banknotes()[columns].to_numpy(), banknotes().Status.to_numpy()
    training = np.delete(np.arange(len(y)), validation)
    fit = f.fit_logistic(X[training], y[training])
    wrong = fit.predict(X[validation]) != y[validation]
    rate = f.validation_error(f.fit_logistic, X, y, validation)

    def rate_from(missed_notes: frozenset[int]) -> float | None:
        is_plausible = len(missed_notes) > 1 and missed_notes <= set(validation)
        is_an_attempt = is_plausible and missed_notes & set(validation[wrong])
        return len(missed_notes) / len(validation) if is_an_attempt else None

    return Problem(
        f"Load `ck.datasets.banknote()`. Set aside the {len(validation)} notes whose row "
        "positions, counted from 0, are in the given `validation`. To the other notes, fit a "
        f"logistic regression for `Status` = 1 on {', '.join(columns)}, with a constant and no "
        "penalty. `ck.fit_logistic` or statsmodels will do it.",
        Array(
            "note_slopes",
            ask=f"Find the slopes of {', '.join(columns)}, in that order.",
            answer=fit.slopes,
            rows=columns,
            decimals=2,
            weight=2,
            steps=[
                f"The {len(training)} training notes give the constant ${num(fit.intercept, 3)}$ "
                f"and the slopes ${tex(fit.slopes, 3)}$."
            ],
            mistakes={
                "You fitted all the notes. Keep the validation set out of the fit.": (
                    f.fit_logistic(X, y).slopes
                ),
                "Those slopes are penalised, as scikit-learn's are by default.": (
                    f.fit_ridge_logistic(X[training], y[training], lam=0.5).slopes
                ),
                "You modelled the probability that a note is genuine.": -fit.slopes,
            },
        ),
        Indices(
            "missed_notes",
            ask="Which validation notes does the rule misclassify? Use their row positions in "
            "the full data set.",
            answer=validation[wrong],
            steps=[r"Call a note counterfeit if $\mathrm{ESP} \ge 0$, and compare with `Status`."],
            mistakes={
                "Those are positions within the validation set, not within the full data.": (
                    np.flatnonzero(wrong)
                ),
                "You listed the training notes that are misclassified as well.": np.flatnonzero(
                    fit.predict(X) != y
                ),
            },
        ),
        Number(
            "validation_rate",
            ask="Find the validation error rate.",
            answer=rate,
            follow=rate_from,
            steps=[f"${wrong.sum()} / {len(validation)}$"],
            mistakes={
                "That is the share classified correctly.": 1 - rate,
                "Divide by the size of the validation set, not of the whole data.": (
                    wrong.sum() / len(y)
                ),
            },
        ),
        fair=wrong.sum() > 1 and np.abs(fit.esp(X[validation])).min() > 0.02,
    )
