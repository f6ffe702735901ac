"""Logistic classification: the sufficient predictor, the response plot, and real data."""

from functools import cache

import numpy as np

from coursekit import datasets, plots
from coursekit import formulas as f
from coursekit.bank.logistic import GROUPS, OTHER_GROUP, TOPIC, described, written_sum
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Example,
    Figure,
    Givens,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)


def a_curved_predictor(rng: Rng) -> Givens:
    return {
        "constant": rng.choice([-3, -2, -1, 1, 2, 3]),
        "slopes": rng.choice([-1, 1], 2)
        * [rng.choice([0.4, 0.5, 0.8]), rng.choice([0.2, 0.3, 0.6])],
        "x": rng.integers(1, 5, 2),
    }


@question("same-esp", draw=a_curved_predictor, title="A case with the same ESP", topic=TOPIC)
def same_esp(constant: float, slopes: Vector, x: Vector) -> Problem:
    def esp(case: Vector) -> float:
        return constant + slopes[0] * case[0] + slopes[1] * case[1] ** 2

    x2 = x[1] + 1
    twin = np.array([(esp(x) - esp(np.array([0, x2]))) / slopes[0], x2]).round(4)
    return Problem(
        "A logistic model depends on a case only through its estimated sufficient predictor, "
        rf"$\hat h(x) = {written_sum(constant, slopes, ['x_1', 'x_2^2'])}$.",
        Example(
            "twin",
            ask=f"Give a case $(x_1, x_2)$ that the model cannot tell from ${tex(x)}$, although "
            "both of its coordinates differ from that one's by at least 0.5. "
            "The two ESPs must agree to within 0.01.",
            answer=twin,
            requires={
                "Each coordinate must change by at least 0.5.": lambda case: np.all(
                    np.abs(case - x) >= 0.5 - 1e-9
                ),
                "The ESPs differ, so the model can tell the two cases apart.": lambda case: (
                    abs(esp(case) - esp(x)) <= 0.01 + 1e-9
                ),
            },
            steps=[
                rf"The given case has $\hat h = {num(esp(x))}$. Any case with that value has the "
                r"same $\hat\rho$ and the same group.",
                f"Choose $x_2 = {x2}$, say, and solve "
                f"${written_sum(constant, slopes, ['x_1', x2**2])} = {num(esp(x))}$.",
            ],
        ),
        hint="Work out the ESP. Then choose a new $x_2$, and let $x_1$ make up the difference.",
        fair=abs(twin[0] - x[0]) > 0.6,
    )


def cases_along_the_esp(rng: Rng) -> Givens | None:
    # Odd multiples of 0.25 can be told apart on paper, and none is near the boundary.
    esp = np.sort(rng.choice(np.arange(-3.75, 4, 0.5), rng.integers(11, 16), replace=False))
    y = (rng.random(esp.size) < f.rho_hat(0.6 * esp)).astype(int)
    return {"esp": esp, "y": y} if 3 < y.sum() < y.size - 3 else None


@question("response-plot", draw=cases_along_the_esp, title="Read a response plot", topic=TOPIC)
def response_plot(esp: Vector, y: Vector) -> Problem:
    fit = f.LogisticFit(intercept=0, slopes=np.ones(1), classes=GROUPS)
    table = f.confusion_matrix(predicted=fit.predict(esp), truth=y)
    missed, false_alarms = table.loc[0, 1], table.loc[1, 0]
    ones, zeros = (", ".join(map(num, esp[y == group])) for group in (1, 0))
    return Problem(
        f"This response plot shows all {y.size} cases of a small test set.",
        Figure(
            lambda ax: plots.plot_logistic_response(fit, esp, y, slices=3, ax=ax),
            alt=f"Y against ESP. The cases with Y = 1 have ESP {ones}. Those with Y = 0: {zeros}.",
        ),
        Number(
            "error",
            ask="What proportion of them does the logistic rule misclassify?",
            answer=f.error_rate(table),
            steps=[
                "The rule chooses group 1 to the right of $ESP = 0$. So the errors are the cases "
                f"at the top left ({missed}) and at the bottom right ({false_alarms}).",
                f"The proportion is ${missed + false_alarms} / {y.size}$.",
            ],
            mistakes={
                "That is the proportion classified correctly.": 1 - f.error_rate(table),
                "The cases at the bottom right are errors too.": missed / y.size,
                "The cases at the top left are errors too.": false_alarms / y.size,
            },
        ),
        hint="Draw the vertical line $ESP = 0$. Which two corners hold the errors?",
        fair=f.error_rate(table) < 0.4,
    )


INFERENCE = "test which predictors are associated with the disease, given the others"
ACCURACY = "classify new patients as accurately as possible"
PLANS = (
    "Fit a plain logistic regression on all the predictors, and read its Wald tests.",
    "The aim needs more cases or fewer predictors: Wald tests from this fit cannot be trusted.",
    "Fit an SVM or another penalised rule, and judge it by its error rate on held-out cases.",
)


def an_aim_and_a_sample(rng: Rng) -> Givens:
    n = rng.integers(12, 90) * 10 + rng.integers(1, 10)
    aim, cases_each = [(INFERENCE, (20, 40)), (INFERENCE, (1.5, 4)), (ACCURACY, (0.05, 0.3))][
        rng.integers(3)
    ]
    return {"n": n, "p": round(n / rng.uniform(*cases_each)), "aim": aim}


@question("logistic-or-svm", draw=an_aim_and_a_sample, title="Inference or accuracy", topic=TOPIC)
def logistic_or_svm(n: int, p: int, aim: str) -> Problem:
    if aim == ACCURACY:
        plan, why = PLANS[2], "The aim is accuracy, which held-out cases can judge for any $p$."
    elif n >= 10 * p:
        plan, why = PLANS[0], f"The aim is inference, and $n$ is at least $10p = {10 * p}$."
    else:
        plan, why = PLANS[1], f"The aim is inference, but $n$ is well short of $10p = {10 * p}$."
    return Problem(
        f"A team has {p} predictors on {n} people, about half of whom have a disease. "
        f"It wants to {aim}.",
        Count(
            "most",
            ask="By the usual rule of thumb for logistic inference, at most how many predictors "
            "(not counting the constant) can this many cases support?",
            answer=n // 10,
            steps=[rf"The rule is $n \ge 10p$, so $p \le {num(n / 10)}$."],
            mistakes={
                r"Round down: one more predictor would break $n \ge 10p$.": n // 10 + 1,
                "Inference needs about ten cases for each predictor, not one.": n - 1,
            },
        ),
        Choice("plan", ask="Which advice fits?", options=PLANS, answer=plan, steps=[why]),
        hint="Ask whether the aim is to explain or to predict. Then compare $n$ with $p$.",
    )


def two_measurements_of_a_note(rng: Rng) -> Givens:
    notes = datasets.banknote()
    names = rng.choice(["Length", "Left", "Right", "Bottom", "Top"], 2, replace=False).tolist()
    return {"note": {name: notes[name].iloc[rng.integers(len(notes))] for name in names}}


@cache
def banknote_fits(*names: str) -> tuple[f.LogisticFit, f.LogisticFit]:
    """The maximum likelihood fit, and the one that scikit-learn's default penalty gives."""
    notes = datasets.banknote()
    X, y = notes[list(names)], notes["Status"]
    return f.fit_logistic(X, y), f.fit_ridge_logistic(X, y, lam=0.5)


@question(
    "logistic-banknote",
    draw=two_measurements_of_a_note,
    title="Fit the banknotes",
    topic=TOPIC,
    calculator=False,
)
def logistic_banknote(note: dict[str, float]) -> Problem:
    names = list(note)
    fit, penalised = banknote_fits(*names)
    rho = fit.rho(note)[0]
    penalty = "That fit is penalised, as scikit-learn's is by default. Use maximum likelihood."
    return Problem(
        "With `notes = ck.datasets.banknote()`, fit a logistic regression of `Status` (1 is "
        f"counterfeit) on `{names[0]}` and `{names[1]}`, with a constant and no penalty.",
        Array(
            "slopes",
            ask="Find the two slopes, in that order.",
            answer=fit.slopes,
            decimals=2,
            rows=names,
            steps=[
                f'`fit = ck.fit_logistic(notes[{names}], notes["Status"])`',
                fit.to_frame().round(4),
            ],
            mistakes={
                penalty: penalised.slopes,
                "You modelled the probability that a note is genuine.": -fit.slopes,
                "The slopes are in the other order.": fit.slopes[::-1],
            },
        ),
        Number(
            "rho",
            ask=f"Estimate the probability that a note with {described(note)} is counterfeit. "
            "Use the unrounded coefficients.",
            answer=rho,
            steps=[f"`fit.esp({note})` is {num(fit.esp(note)[0])}, so `fit.rho` gives {num(rho)}."],
            mistakes={OTHER_GROUP: 1 - rho, penalty: penalised.rho(note)[0]},
        ),
        hint="`ck.fit_logistic(X, y)` returns a fit with `.slopes` and `.rho(case)`.",
        fair=0.02 < rho < 0.98,
    )
