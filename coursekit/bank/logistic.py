"""Logistic classification: reading a fitted model forwards and backwards."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Givens,
    Label,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
)

TOPIC = "logistic"
GROUPS = np.array([0, 1])
OTHER_GROUP = r"That is the probability of group 0. Group 1 has $e^{ESP}$ on top."

# Each predictor's typical value, and a typical change that raises the chance of the event.
STUDIES: dict[str, dict[str, tuple[float, float]]] = {
    "a patient has heart disease": {"Age": (55, 9), "Cholesterol": (5.5, 1), "Exercise": (4, -1.2)},
    "a borrower defaults": {"Income": (52, -12), "Debt": (14, 4)},
    "a tumour is malignant": {"Radius": (14, 3), "Texture": (19, 4)},
    "a seedling survives": {"Height": (22, 5), "Shade": (40, -10), "Rain": (9, 2)},
}


def written_sum(constant: float, slopes: Iterable[float], values: Iterable[float | str]) -> str:
    """LaTeX for a constant plus each slope times a number or a symbol.

    >>> written_sum(-1, [2, -0.5], [3, "x_2"])
    '-1 + 2(3) - 0.5x_2'
    >>> written_sum(0, [-1, 0, 1], ["x_1", "x_2", "x_3"])
    '-x_1 + x_3'
    """
    terms = [(constant, num(abs(constant)))]
    for slope, value in zip(slopes, values, strict=True):
        size = num(abs(slope))
        if not isinstance(value, str):
            terms.append((slope, f"{size}({num(value)})"))
        elif size != "0":
            terms.append((slope, value if size == "1" else size + value))
    text = " ".join(f"{'-' if sign < 0 else '+'} {term}" for sign, term in terms if term != "0")
    return re.sub(r"^\+ |(?<=^-) ", "", text) or "0"


def log_odds(rho: float) -> float:
    return float(np.log(rho / (1 - rho)))


def described(case: dict[str, float]) -> str:
    return ", ".join(f"{name} = {num(value)}" for name, value in case.items())


def a_fitted_study(rng: Rng) -> Givens:
    event = str(rng.choice(list(STUDIES)))
    names = list(STUDIES[event])
    centre, change = np.array(list(STUDIES[event].values())).T
    slopes = rng.uniform(0.5, 1.5, len(names)) / change
    estimates = np.append(rng.normal(-slopes @ centre, 0.5), slopes).round(4)
    x = (centre + change * rng.uniform(-1.5, 1.5, len(names))).round(1)
    return {
        "estimates": dict(zip(["Constant", *names], estimates, strict=True)),
        "std_errors": (np.abs(estimates) / rng.uniform(1.5, 5, len(estimates)) + 0.001).round(4),
        "x": dict(zip(names[::-1], x[::-1], strict=True)),
        "event": event,
    }


@question("logistic-esp", draw=a_fitted_study, title="Classify a case from a table", topic=TOPIC)
def logistic_esp(
    estimates: dict[str, float],
    std_errors: Vector,
    x: dict[str, float],
    event: str = "a banknote is counterfeit",
) -> Problem:
    _, *names = estimates
    constant, *slopes = estimates.values()
    values = [x[name] for name in names]
    table = f.LogisticFit(
        intercept=constant,
        slopes=np.array(slopes),
        columns=pd.Index(names),
        classes=GROUPS,
        std_errors=np.asarray(std_errors),
    ).to_frame()
    table["Est/SE"] = table["Est/SE"].map("{:.3f}".format)
    table["p-value"] = table["p-value"].map("{:.4f}".format)
    esp = f.esp(constant, slopes, values)
    return Problem(
        f"A logistic regression for the probability that {event} (group 1) gave this table.",
        table,
        f"A new case has {described(x)}.",
        Number(
            "esp",
            ask="Find its ESP.",
            answer=esp,
            steps=[
                "Only the Estimate column is needed. Match each value to its row by name.",
                f"$ESP = {written_sum(constant, slopes, values)} = {num(esp, 4)}$",
            ],
            mistakes={
                "You left out the constant.": esp - constant,
                "You paired the values with the wrong rows. Match them by name.": f.esp(
                    constant, slopes, values[::-1]
                ),
                "You used the Std. Error column, not the Estimate column.": f.esp(
                    std_errors[0], std_errors[1:], values
                ),
            },
        ),
        Number(
            "rho",
            ask=r"Find $\hat\rho$, its estimated probability of group 1.",
            answer=f.rho_hat(esp),
            follow=lambda esp: f.rho_hat(esp),
            steps=[
                rf"$\hat\rho = e^{{ESP}} / (1 + e^{{ESP}}) = {num(np.exp(esp), 4)} / "
                rf"{num(1 + np.exp(esp), 4)} = {num(f.rho_hat(esp), 4)}$"
            ],
            mistakes={
                OTHER_GROUP: f.rho_hat(-esp),
                "Those are the odds. Divide them by one plus the odds.": np.exp(esp),
            },
        ),
        Label(
            "group",
            ask="Which group does the logistic rule choose?",
            options=GROUPS.tolist(),
            answer=f.logistic_class(esp),
            follow=lambda esp: f.logistic_class(esp),
            steps=[rf"The rule chooses group 1 when $ESP \ge 0$, and here $ESP = {num(esp, 4)}$."],
            mistakes={r"Compare the ESP with 0, or $\hat\rho$ with 0.5.": int(esp < 0)},
        ),
        hint="The ESP is the constant plus each estimate times its value. The rest follows.",
        fair=0.1 < abs(esp) < 4,
    )


def a_rule_and_a_target(rng: Rng) -> Givens:
    slopes = (rng.uniform(0.3, 2, 2) * rng.choice([-1, 1], 2)).round(2)
    return {
        "constant": round(rng.normal(-slopes @ [5, 6], 1), 2),
        "slopes": slopes,
        "x1": round(rng.uniform(3, 7), 1),
        "target": rng.choice([0.1, 0.2, 0.25, 0.75, 0.8, 0.9, 0.95]),
    }


@question("logistic-flip", draw=a_rule_and_a_target, title="Where the class flips", topic=TOPIC)
def logistic_flip(constant: float, slopes: Vector, x1: float, target: float) -> Problem:
    known = f.esp(constant, slopes, [x1, 0])
    rest = written_sum(known, slopes[1:], ["x_2"])

    def x2_at(esp: float) -> float:
        return (esp - known) / slopes[1]

    return Problem(
        f"A logistic regression has $ESP = {written_sum(constant, slopes, ['x_1', 'x_2'])}$. "
        f"Hold $x_1$ at {num(x1)}.",
        Number(
            "flip",
            ask="At what value of $x_2$ does the predicted group change?",
            answer=x2_at(0),
            decimals=2,
            steps=[f"With $x_1 = {num(x1)}$, $ESP = {rest}$. The group changes where this is 0."],
            mistakes={
                r"You set the ESP to 0.5. It is $\hat\rho$ that is 0.5, and the ESP is 0.": x2_at(
                    0.5
                ),
                "A sign was lost in moving terms across the equation.": -x2_at(0),
                "You left out the $x_1$ term.": -constant / slopes[1],
            },
        ),
        Number(
            "x2",
            ask=rf"At what value of $x_2$ is $\hat\rho = {target}$?",
            answer=x2_at(log_odds(target)),
            decimals=2,
            follow=lambda flip: flip + log_odds(target) / slopes[1],
            steps=[
                rf"The ESP is the log odds, $\ln({target} / {num(1 - target)}) = "
                rf"{num(log_odds(target))}$.",
                f"Solve ${rest} = {num(log_odds(target))}$.",
            ],
            mistakes={
                "You set the ESP to the probability. Set it to the log odds.": x2_at(target),
                "Use the natural logarithm, not base 10.": x2_at(log_odds(target) / np.log(10)),
                "You took the log of the probability, not of the odds.": x2_at(np.log(target)),
            },
        ),
        hint=r"Turn the probability into an ESP with $\ln(\rho / (1 - \rho))$, and solve.",
    )


def a_smudged_table(rng: Rng) -> Givens:
    estimates = (rng.uniform(0.3, 3, 3) * rng.choice([-1, 1], 3)).round(3)
    z = np.sign(estimates) * rng.uniform(0.6, 3.4, 3)
    return {"estimates": estimates, "std_errors": (estimates / z)[:2].round(3), "z2": z[2].round(3)}


@question("logistic-table", draw=a_smudged_table, title="Fill in a Wald table", topic=TOPIC)
def logistic_table(estimates: Vector, std_errors: Vector, z2: float) -> Problem:
    z0, z1 = np.divide(estimates[:2], std_errors)
    table = {
        "Estimate": estimates,
        "Std. Error": [*std_errors, np.nan],
        "Est/SE": [round(z0, 3), np.nan, z2],
    }

    def verdict(z1: float) -> str:
        return "yes" if abs(z1) > 1.96 else "no"

    return Problem(
        "Two cells of this logistic regression table are missing.",
        pd.DataFrame(table, index=["Constant", "x1", "x2"]),
        Number(
            "z1",
            ask="Find Est/SE for $x_1$.",
            answer=z1,
            decimals=2,
            steps=[f"$z = {num(estimates[1])} / {num(std_errors[1])} = {num(z1, 4)}$"],
            mistakes={
                "The ratio is upside down.": 1 / z1,
                "The ratio keeps the sign of the estimate.": -z1,
            },
        ),
        Label(
            "reject",
            ask=r"Is $H_0: \beta_1 = 0$ rejected at level 0.05? The two-sided cutoff is 1.96.",
            options=["yes", "no"],
            answer=verdict(z1),
            follow=verdict,
            steps=[f"Reject when $|z| > 1.96$. Here $|z| = {num(abs(z1), 2)}$."],
            mistakes={"The test is two-sided, so use the size of $z$.": verdict(max(z1, 0))},
        ),
        Number(
            "se2",
            ask="Find the standard error for $x_2$.",
            answer=estimates[2] / z2,
            steps=[f"$SE = Estimate / z = {num(abs(estimates[2]))} / {num(abs(z2))}$"],
            mistakes={
                "You multiplied the estimate by $z$. Divide it.": estimates[2] * z2,
                "The ratio is upside down.": z2 / estimates[2],
            },
        ),
        hint="Each row obeys Est/SE = Estimate / Std. Error. Check that on the constant.",
        fair=abs(abs(z1) - 1.96) > 0.1,
    )


def a_slope_and_a_change(rng: Rng) -> Givens:
    return {
        "slope": round(rng.uniform(0.08, 0.4) * rng.choice([-1, 1]), 3),
        "change": rng.integers(2, 6),
        "rho": round(rng.uniform(0.15, 0.7), 2),
    }


@question("logistic-odds", draw=a_slope_and_a_change, title="What a slope does", topic=TOPIC)
def logistic_odds(slope: float, change: int, rho: float) -> Problem:
    factor, odds = np.exp(slope * change), rho / (1 - rho)
    return Problem(
        rf"In a logistic regression the slope of $x_1$ is {slope}. A case has $\hat\rho = {rho}$. "
        f"A second case is the same, except that its $x_1$ is greater by {change}.",
        Number(
            "factor",
            ask="The second case's odds of group 1 are how many times the first's?",
            answer=factor,
            steps=[
                rf"The log odds change by ${slope} \times {change} = {num(slope * change)}$, so "
                rf"the odds are multiplied by $e^{{{num(slope * change)}}} = {num(factor)}$."
            ],
            mistakes={
                "That is the change in the log odds. Exponentiate it.": slope * change,
                "The size of the change belongs inside the exponent.": change * np.exp(slope),
                "That is the factor for a change of one unit.": np.exp(slope),
            },
        ),
        Number(
            "new_rho",
            ask=r"Find $\hat\rho$ for the second case.",
            answer=f.rho_hat(log_odds(rho) + slope * change),
            follow=lambda factor: odds * factor / (1 + odds * factor) if factor > 0 else None,
            steps=[
                f"The odds go from ${rho} / {num(1 - rho)} = {num(odds)}$ to {num(odds * factor)}.",
                rf"$\hat\rho = {num(odds * factor)} / {num(1 + odds * factor)}$",
            ],
            mistakes={
                "The factor multiplies the odds, not the probability.": rho * factor,
                "Those are the new odds. Divide them by one plus the odds.": odds * factor,
            },
        ),
        hint=r"The odds are $\hat\rho / (1 - \hat\rho) = e^{ESP}$, so a slope multiplies them.",
    )


def two_fitted_probabilities(rng: Rng) -> Givens | None:
    rho = rng.uniform(0.05, 0.95, 2).round(2)
    x = np.cumsum([rng.integers(1, 5), rng.integers(2, 6)])
    return {"x": x, "rho": rho} if np.ptp(rho) > 0.2 else None


@question("logistic-recover", draw=two_fitted_probabilities, title="Recover the line", topic=TOPIC)
def logistic_recover(x: Vector, rho: Vector) -> Problem:
    first, second = map(log_odds, rho)
    run = x[1] - x[0]
    slope = (second - first) / run
    return Problem(
        rf"A logistic regression with $ESP = \hat\alpha + \hat\beta x$ gives $\hat\rho = {rho[0]}$ "
        rf"at $x = {x[0]}$, and $\hat\rho = {rho[1]}$ at $x = {x[1]}$.",
        Number(
            "slope",
            ask=r"Find $\hat\beta$.",
            answer=slope,
            steps=[
                rf"The two ESPs are the log odds $\ln(\hat\rho / (1 - \hat\rho))$: {num(first)} "
                f"and {num(second)}.",
                rf"$\hat\beta = {num(second - first)} / {run} = {num(slope)}$",
            ],
            mistakes={
                "The log odds lie on a line. The probabilities do not.": (rho[1] - rho[0]) / run,
                "Divide the change in the ESP by the change in $x$.": second - first,
                "Use the natural logarithm, not base 10.": slope / np.log(10),
            },
        ),
        Number(
            "intercept",
            ask=r"Find $\hat\alpha$.",
            answer=first - slope * x[0],
            decimals=2,
            follow=lambda slope: first - slope * x[0],
            steps=[rf"From the first case, $\hat\alpha = {written_sum(first, [-slope], x[:1])}$."],
            mistakes={
                "Start from the log odds, not the probability.": rho[0] - slope * x[0],
                r"Subtract $\hat\beta x$ from the ESP. You added it.": first + slope * x[0],
            },
        ),
        hint="Turn each probability into an ESP. Two points then fix the line.",
    )
