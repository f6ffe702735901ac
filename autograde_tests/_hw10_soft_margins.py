"""Homework 10: soft margins, their objectives, and the confusion matrices that judge them."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Function,
    Givens,
    Indices,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    Written,
    num,
    question,
    tex,
)

from ._common import a_seed, some_rows
from ._data import banknotes
from ._plane import case_table, grid_points
from ._smokers import predictors_text

GROUPS = ["a", "b", "c", "d"]
NOTE_COLUMNS = ["Length", "Left", "Right", "Top"]


def a_smudged_table(rng: Rng) -> Givens:
    counts = rng.integers(0, 10, (4, 4)) + np.diag(rng.integers(15, 70, 4))
    row, column = rng.choice(4, 2, replace=False)
    counts[row, column] += 3
    labels = pd.Index(GROUPS, name="predicted")
    table = pd.DataFrame(counts.astype(float), labels, labels.rename("truth"))
    table.iloc[row, column] = np.nan
    return {"table": table, "rate": round(f.error_rate(counts), 4), "positive": GROUPS[column]}


@question("hw10-four-groups", draw=a_smudged_table, title="A smudged table", topic="error-rates")
def four_groups(table: pd.DataFrame, rate: float, positive: str) -> Problem:
    right, legible, j = np.trace(table), np.nansum(table), GROUPS.index(positive)
    lost = round(right / (1 - rate) - legible)

    def merged(count: int) -> Matrix:
        members = np.eye(2, dtype=int)[(np.arange(4) == j) * 1]
        return members.T @ table.fillna(count).to_numpy(int) @ members

    def rates(counts: Matrix) -> list[float]:
        return [f.false_positive_rate(counts), f.true_positive_rate(counts)]

    two = merged(lost)
    fpr, tpr = rates(two)
    return Problem(
        "This confusion matrix has predictions in rows and the truth in columns. Its error rate "
        f"is {rate}, to four decimals.",
        table,
        Count(
            "lost_count",
            ask="Find the missing count.",
            answer=lost,
            steps=[
                f"The diagonal holds {num(right)} cases, a share ${num(1 - rate)}$ of the total. "
                f"So there are {num(legible + lost)} cases, of which {num(legible)} are shown."
            ],
            mistakes={
                "The missing cases belong in the total too.": (
                    round(rate * legible - (legible - right))
                ),
                "That is the number of all the errors.": round(legible + lost - right),
            },
        ),
        Array(
            "merged_rates",
            ask=f"Call group {positive} positive, and merge the other three into one negative "
            "group. Find the false positive rate and the true positive rate, in that order.",
            answer=[fpr, tpr],
            follow=lambda lost_count: rates(merged(lost_count)),
            steps=[
                f"With the negative group first, the table becomes ${tex(two)}$. Divide each "
                "entry of its second row by its column's total."
            ],
            mistakes={
                "You divided by row totals, but the truth is in the columns.": (
                    two[1] / two[1].sum()
                ),
                "You read the rows as the truth.": rates(two.T),
                "The true positive rate is the sensitivity, not 1 minus it.": [fpr, 1 - tpr],
            },
        ),
    )


def objective(X: Matrix, z: Vector, b: Vector, lam: float, loss: str, penalty: str) -> float:
    losses = (f.hinge_loss if loss == "hinge" else f.logistic_loss)(z, b[0] + X @ b[1:])
    return losses.sum() + lam * np.sum(np.abs(b[1:]) ** (2 if penalty == "ridge" else 1))


def charges_b0(X: Matrix, z: Vector, b: Vector, lam: float, loss: str, penalty: str) -> float:
    t = z * (b[0] + X @ b[1:])
    total = np.sum(np.maximum(0, 1 - t) if loss == "hinge" else np.logaddexp(0, -t))
    return total + lam * (b @ b if penalty == "ridge" else np.abs(b).sum())


def averages(X: Matrix, z: Vector, b: Vector, lam: float, loss: str, penalty: str) -> float:
    t = z * (b[0] + X @ b[1:])
    mean = np.mean({"hinge": (1 - t).clip(0), "logistic": np.logaddexp(0, -t)}[loss])
    return mean + lam * {"ridge": b[1:] @ b[1:], "lasso": np.abs(b[1:]).sum()}[penalty]


def never_squares(X: Matrix, z: Vector, b: Vector, lam: float, loss: str, penalty: str) -> float:
    wrongness = -z * (b[0] + X @ b[1:])
    losses = (1 + wrongness).clip(0) if loss == "hinge" else np.logaddexp(0, wrongness)
    return losses.sum() + lam * np.linalg.norm(b[1:], 2 if penalty == "ridge" else 1)


@question(
    "hw10-objective-function",
    draw=a_seed,
    title="Write four objectives",
    topic="svm",
    calculator=False,
)
def objective_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)

    def case(n: int, p: int, loss: str, penalty: str) -> tuple[object, ...]:
        X, z = rng.normal(size=(n, p)).round(2), rng.permutation(np.resize([-1, 1], n))
        b = rng.uniform(0.5, 2, p + 1) * np.resize([1, -1], p + 1)
        return X, z, b.round(2), rng.integers(2, 30) / 4, loss, penalty

    example = (np.array([[1.0, 0], [0, 1], [2, 2]]), np.array([1, -1, -1]), np.array([0.5, 2, -1]))
    return Problem(
        r"`X` is an $n \times p$ array, `z` holds $n$ labels $-1$ or 1, and `b` holds the "
        'intercept and then $p$ slopes. `loss` is `"hinge"` or `"logistic"`, and `penalty` is '
        '`"ridge"` or `"lasso"`.',
        Function(
            "objective",
            ask="Return the sum of the cases' losses plus `lam` times the penalty on the slopes, "
            r"$\|\beta\|_2^2$ or $\|\beta\|_1$. This is what the SVM, the lasso-SVM and the two "
            "penalised logistic regressions minimise. Use natural logarithms.",
            answer=objective,
            examples=[(*example, 2.0, "hinge", "ridge"), (*example, 2.0, "logistic", "lasso")],
            hidden=[
                case(9, 2, "hinge", "lasso"),
                case(4, 6, "hinge", "ridge"),
                case(7, 3, "logistic", "ridge"),
                case(5, 1, "logistic", "lasso"),
            ],
            steps=[
                r"Let $t_i = Z_i(\beta_0 + \beta^Tx_i)$. The hinge loss is $[1 - t_i]_+$ and the "
                r"logistic loss is $\log(1 + e^{-t_i})$. Add them up, then add the penalty."
            ],
            mistakes={
                "You penalised the intercept.": charges_b0,
                "You averaged the losses. Add them up.": averages,
                "The ridge penalty is the squared length of the slopes.": never_squares,
            },
        ),
    )


def a_soft_margin_fit(rng: Rng) -> Givens | None:
    X = grid_points(rng, 10) - 4
    z = f.sign_rule(X @ rng.normal(size=2) + rng.normal(size=10))
    if abs(z.sum()) > 2:
        return None
    fit = f.fit_svm(X, z, lam=rng.choice([1, 2, 2.5]))
    on_fence = np.flatnonzero(fit.slack[fit.support] == 0)
    if len(fit.support) not in (4, 5) or not on_fence.size or fit.slack.max() < 0.3:
        return None
    if not (weights := fit.weights.round(4)).all():
        return None
    weights[rng.choice(on_fence)] = np.nan
    return {
        "X": X[fit.support],
        "z": z[fit.support],
        "weights": weights,
        "intercept": round(fit.intercept, 4),
        "next_size": rng.permutation([20 * rng.integers(3, 10), 1000 * rng.integers(4, 20)]),
    }


@question("hw10-expansion", draw=a_soft_margin_fit, title="Rebuild an SVM", topic="svm")
def expansion(
    X: Matrix, z: Vector, weights: Vector, intercept: float, next_size: Vector
) -> Problem:
    known = np.nan_to_num(weights)
    complete = np.nan_to_num(weights, nan=-known.sum())
    slopes, (n, p) = complete @ X, next_size
    esp = f.esp(intercept, slopes, X)
    slack = f.slack(z, esp)

    def slack_for(svm_slopes: Vector) -> float | None:
        if np.abs(svm_slopes).max() < 0.02:  # every ESP is the intercept
            return None
        return f.slack(z, f.esp(intercept, svm_slopes, X)).sum()

    options = [
        "The Gram matrix $XX^T$, at a cost of order $n^2p$",
        "The Gram matrix $XX^T$, at a cost of order $np^2$",
        "The matrix $X^TX$, at a cost of order $n^2p$",
        "The matrix $X^TX$, at a cost of order $np^2$",
    ]
    cheaper, miscosted, dearer = (0, 1, 3) if n < p else (3, 2, 0)
    return Problem(
        rf"A linear SVM has $ESP = {num(intercept)} + \sum_{{i \in S}}\hat\gamma_i\,x_i^Tx$. Here "
        "is its whole support set, with one weight missing. The weights carry the sign of $Z$, "
        "and sum to 0.",
        case_table(X, z).assign(**{r"$\hat\gamma$": weights}),
        Array(
            "svm_slopes",
            ask=r"Find $\hat\beta$.",
            answer=slopes,
            weight=2,
            steps=[
                rf"The missing weight is ${num(-known.sum())}$. Now $\hat\beta = "
                r"\sum_i\hat\gamma_ix_i$."
            ],
            mistakes={
                "You multiplied by $Z$, but the weights already carry its sign.": complete * z @ X,
                "You left out the case whose weight is missing.": known @ X,
            },
        ),
        Number(
            "slack_budget",
            ask=r"Find the total slack $\sum_i\epsilon_i$ over all the training cases, where "
            r"$\epsilon_i \ge 0$ is the least value with $Z_i\,ESP_i \ge 1 - \epsilon_i$.",
            answer=slack.sum(),
            decimals=2,
            slack=0.005,
            weight=2,
            follow=slack_for,
            steps=[
                f"Cases outside the support set need no slack. The others have ESPs ${tex(esp, 3)}$"
                f" and slacks ${tex(slack, 3)}$."
            ],
            mistakes={
                "A correctly classified case needs slack too, if it is past its fence.": (
                    slack[slack > 1].sum()
                ),
                "You left out the labels $Z_i$.": f.slack(1, esp).sum(),
            },
        ),
        Choice(
            "cheaper_matrix",
            ask=f"The next study has $n = {n}$ cases and $p = {p}$ predictors. Which matrix is "
            "cheaper to form for its SVM, and at what cost?",
            options=options,
            answer=options[cheaper],
            steps=[
                r"$XX^T$ has $n^2$ entries, each a sum of $p$ products. $X^TX$ has $p^2$ entries, "
                "each a sum of $n$."
            ],
            mistakes={
                "That cost is right, but it is the larger of the two.": options[dearer],
                "That is the cheaper matrix, with the other one's cost.": options[miscosted],
            },
        ),
        fair=slack_for(slopes) is not None,
    )


def a_training_set(rng: Rng) -> Givens | None:
    rows, lasso_lam = some_rows(rng, len(banknotes()), 80), rng.integers(7, 20) + 0.25
    X, y = banknotes()[NOTE_COLUMNS].to_numpy()[rows], banknotes().Status.to_numpy()[rows]
    # Near a change in the selection, a solver's rounding could decide the answer.
    below, above = (f.fit_lasso_svm(X, y, lasso_lam + step).slopes != 0 for step in (-0.2, 0.2))
    if (below != above).any() or not below.any():
        return None
    columns, lam = rng.permutation(NOTE_COLUMNS).tolist(), rng.choice([0.25, 1, 2])
    return {"rows": rows, "columns": columns, "lam": lam, "lasso_lam": lasso_lam}


@question(
    "hw10-banknote-svm",
    draw=a_training_set,
    title="A soft margin for banknotes",
    topic="svm",
    calculator=False,
)
def banknote_svm(rows: Vector, columns: list[str], lam: float, lasso_lam: float) -> Problem:
    all_X, all_z = banknotes()[columns].to_numpy(), 2 * banknotes().Status.to_numpy() - 1
    X, z = all_X[rows], all_z[rows]
    fit, lasso = f.fit_svm(X, z, lam), f.fit_lasso_svm(X, z, lasso_lam)
    esp, truth = fit.esp(np.delete(all_X, rows, 0)), np.delete(all_z, rows)
    table = f.confusion_matrix(predicted=f.sign_rule(esp), truth=truth).to_numpy()
    in_slice = truth[(esp > 0) & (esp < 1)] == 1
    return Problem(
        f"Train on the {len(rows)} notes of `ck.datasets.banknote()` whose row positions, counted "
        f"from 0, are in the given `rows`, and validate on the other {len(truth)}. Let $Z = 1$ for "
        "a counterfeit (`Status` 1) and $-1$ for a genuine note. "
        f"{predictors_text(columns)} Fit a linear SVM with `ck.fit_svm` and `lam` = {num(lam)}.",
        Array(
            "validation_table",
            ask="Find the validation confusion matrix, with predictions in rows and the truth in "
            "columns, each in the order $-1$, 1.",
            answer=table,
            weight=2,
            steps=[
                f"The fit has intercept ${num(fit.intercept)}$ and slopes ${tex(fit.slopes)}$. "
                "Classify each validation note by the sign of its ESP, and count."
            ],
            mistakes={
                "You put the truth in rows, as scikit-learn does.": table.T,
                "That is the training table.": (
                    f.confusion_matrix(predicted=fit.predict(X), truth=z).to_numpy()
                ),
            },
        ),
        Number(
            "slice_share",
            ask="An SVM gives no probabilities, but a step function of its ESP can. Estimate "
            "$P(Z = 1)$ on the step $0 < ESP < 1$ from the validation notes.",
            answer=in_slice.mean(),
            steps=[f"Of the {in_slice.size} notes on that step, {in_slice.sum()} are counterfeit."],
            mistakes={
                "You took the ESP for a log odds. Count the counterfeits on the step.": (
                    f.rho_hat(esp[(esp > 0) & (esp < 1)]).mean()
                ),
                "You included the notes beyond the fence.": np.mean(truth[esp > 0] == 1),
            },
        ),
        Indices(
            "lasso_kept",
            ask=f"Fit `ck.fit_lasso_svm` to the training notes with the penalty `lasso_lam` = "
            f"{lasso_lam}. Which predictors does it keep? Number them in the order above.",
            answer=np.flatnonzero(lasso.slopes) + 1,
            start=1,
            steps=[f"Its slopes are ${tex(lasso.slopes)}$. It keeps those that are not 0."],
            mistakes={
                "Those are the predictors that it drops.": np.flatnonzero(lasso.slopes == 0) + 1,
                "Only the lasso penalty sets slopes to 0. Check which fit you used.": [1, 2, 3, 4],
            },
        ),
        Written(
            "margin_advice",
            ask="With all six measurements, a hyperplane separates the notes. What would the SVM "
            r"then tend to as $\lambda \to 0$, and why might you still want a larger $\lambda$? "
            "When would you choose logistic regression over an SVM?",
            answer="It tends to the hard margin classifier, the separating hyperplane with the "
            "widest margin. That rests on the few notes nearest the other group, so one odd note "
            "can swing it. A larger penalty accepts some slack for a wider margin, which rests on "
            "more notes and often classifies new ones better. Logistic regression suits a study "
            "that wants probabilities, tests or intervals, and has overlapping groups and many "
            "cases for each predictor. The SVM aims only to classify well.",
            rubric=[
                "1 point: the limit is the hard (optimal) margin classifier.",
                "1 point: one or a few cases can move it, and a soft margin is steadier.",
                "1 point: logistic regression for inference or probabilities.",
            ],
        ),
        fair=np.abs(esp).min() > 0.005 and np.abs(esp - 1).min() > 0.005 and in_slice.size >= 10,
    )
