"""Homework 10: ridge regression, OPLS and PCR."""

import numpy as np

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Function,
    Givens,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    Written,
    question,
    tex,
)

from ._common import Line, a_seed, listing, some_rows, spoil_a_line, wrong_line_part
from ._smokers import PRESSURES, sample_text, smokers


def ridge_coefficients(X: Matrix, Z: Matrix, lams: Vector) -> Matrix:
    return f.fit_ridge(X, Z, lams).coefficients


def shrinks_the_intercept(X: Matrix, Z: Matrix, lams: Vector) -> Matrix:
    D = np.column_stack([np.ones(len(X)), X])
    systems = [D.T @ D + lam * np.eye(D.shape[1]) for lam in lams]
    return np.column_stack([np.linalg.solve(S, D.T @ y) for S, y in zip(systems, Z.T, strict=True)])


def keeps_the_means(X: Matrix, Z: Matrix, lams: Vector) -> Matrix:
    U, d, Vt = np.linalg.svd(X - X.mean(0), full_matrices=False)
    return np.vstack([Z.mean(0), Vt.T @ (d[:, None] / np.add.outer(d**2, lams) * (U.T @ Z))])


def penalises_the_covariance(X: Matrix, Z: Matrix, lams: Vector) -> Matrix:
    p, S = X.shape[1], np.cov(X.T, Z.T)
    B = [np.linalg.solve(S[:p, :p] + lam * np.eye(p), S[:p, p + j]) for j, lam in enumerate(lams)]
    return np.vstack([Z.mean(0) - np.dot(B, X.mean(0)), np.transpose(B)])


@question(
    "hw10-ridge-function", draw=a_seed, title="Write ridge", topic="shrinkage", calculator=False
)
def ridge_function(_seed: int) -> Problem:
    rng = np.random.default_rng(_seed)

    def case(n: int, p: int, lams: list[float]) -> tuple[Matrix, Matrix, Vector]:
        X, Z = rng.normal(3, 2, (n, p)), rng.normal(10, 3, (n, len(lams)))
        return X.round(2), Z.round(2), np.array(lams)

    X, Z = np.array([[0.0, 1], [1, 0], [2, 2]]), np.array([[1.0, 6], [3, 2], [5, 4]])
    return Problem(
        r"`X` is an $n \times p$ array with no column of ones, `Z` an $n \times m$ array of "
        "responses, and `lams` an array of $m$ positive penalties. Both $p$ and $m$ are at least "
        "2, and either may exceed $n$.",
        Function(
            "ridge_coefficients",
            ask=r"For each response $j$, minimise $\sum_i (Y_{ij} - \alpha_j - x_i^T\beta_j)^2 + "
            r"\lambda_j\|\beta_j\|_2^2$, without rescaling `X`. Return the $(p + 1) \times m$ "
            "matrix of coefficients, with the intercepts in its first row.",
            answer=ridge_coefficients,
            examples=[(X, Z, np.array([1.0, 1])), (X, Z, np.array([1.0, 3]))],
            hidden=[case(8, 3, [2.5, 2.5]), case(4, 7, [0.5, 9]), case(3, 2, [1, 20, 4, 0.1])],
            steps=[
                r"Centre $X$ and $Z$. Then $\hat\beta_j = (X^TX + \lambda_jI_p)^{-1}X^TY_j$, and "
                r"$\hat\alpha_j = \bar Y_j - \hat\beta_j^T\bar x$ from the original means."
            ],
            mistakes={
                "You penalised the intercept. Centre the data instead.": shrinks_the_intercept,
                r"Your intercepts are $\bar Y_j$. Subtract $\hat\beta_j^T\bar x$.": keeps_the_means,
                "You added the penalty to the covariance matrix, not to $X^TX$.": (
                    penalises_the_covariance
                ),
            },
        ),
    )


RIDGE_THEN_REFIT = [
    Line("Xc = X - X.mean(axis=0)", "Xc = X - X.mean()", "each predictor loses its own mean"),
    Line("G = Xc @ Xc.T", "G = Xc @ Xc.T / (n - 1)", "the Gram matrix holds plain inner products"),
    Line(
        "D = np.linalg.solve(G + lam * np.eye(n), Z - Z.mean(axis=0))",
        "D = np.linalg.solve(G + lam, Z - Z.mean(axis=0))",
        "the penalty is added to the diagonal alone",
    ),
    Line(
        "R = Xc.T @ D",
        "R = np.linalg.pinv(Xc) @ D",
        "the ridge slopes are the centred cases, weighted by the dual solution",
    ),
    Line(
        "W = np.column_stack([np.ones(n), X @ R])",
        "W = np.column_stack([np.ones(n), X @ R - Z])",
        "the new design holds a constant and one ridge score for each response",
    ),
    Line(
        "C = np.linalg.solve(W.T @ W, W.T @ Z)",
        "C = np.linalg.solve(W.T @ W + lam * np.eye(m + 1), W.T @ Z)",
        "the refit is ordinary least squares",
    ),
    Line(
        "intercepts, slopes = C[0], R @ C[1:]",
        "intercepts, slopes = C[0], R @ C[1:].T",
        "each response's column of score slopes is carried back to the original predictors",
    ),
]


@question(
    "hw10-ridge-line",
    draw=lambda rng: spoil_a_line(rng, RIDGE_THEN_REFIT),
    title="Review ridge for wide data",
    topic="shrinkage",
)
def ridge_line(lines: list[str], _spoiled: int) -> Problem:
    return Problem(
        "`X` has `n` rows and far more columns, and `Z` holds `m` responses. This code should "
        r"minimise $RSS + \lambda\|\beta\|_2^2$ for each response by the dual form, with the "
        "intercept unpenalised. It should then regress `Z` on the `m` ridge scores by least "
        "squares, and report the coefficients for the original predictors.",
        listing(lines),
        wrong_line_part(RIDGE_THEN_REFIT, _spoiled),
    )


def a_small_training_set(rng: Rng) -> Givens:
    return {
        "rows": some_rows(rng, len(smokers()), 50),
        "lams": 1000 * rng.choice(np.arange(2, 13), 2, replace=False),
        "k": rng.integers(2, 5),
    }


@question(
    "hw10-contest",
    draw=a_small_training_set,
    title="Fifty people, five estimators",
    topic="shrinkage",
    calculator=False,
)
def contest(rows: Vector, lams: Vector, k: int) -> Problem:
    predictors = smokers().drop(columns=PRESSURES)
    all_X, all_Z = predictors.to_numpy(), smokers()[PRESSURES].to_numpy()
    X, Z, others = all_X[rows], all_Z[rows], np.delete(np.arange(len(all_X)), rows)

    def rmse(B: Matrix, people: Vector = others) -> float:
        errors = all_Z[people, 0] - B[0, 0] - all_X[people] @ B[1:, 0]
        return float(np.sqrt(np.mean(errors**2)))

    def pair_part(name: str, ask: str, step: str, pair: list[Matrix]) -> Array:
        answer = np.array([rmse(B) for B in pair])
        return Array(
            name,
            ask=ask,
            answer=answer,
            decimals=2,
            steps=[step, f"In the second fit, systolic has slopes ${tex(pair[1][1:, 0], 3)}$."],
            mistakes={
                "Those are training errors.": [rmse(B, rows) for B in pair],
                "Those are mean squared errors. Take their roots.": answer**2,
            },
        )

    pcr = f.fit_pcr(X, Z, k)
    return Problem(
        f"{sample_text(rows)} Train on them, with the responses `systolic` and `diastolic` and all "
        "eight other columns, unscaled, as predictors. Every fit has an unpenalised intercept. "
        "Score a fit by its RMSE: the root mean squared error of its predictions of `systolic` "
        f"for the other {len(others)} people.",
        pair_part(
            "ridge_rmse",
            r"Score ridge regression, which minimises $RSS + \lambda\|\beta\|_2^2$, with the "
            f"penalties `lams`: {lams[0]} for systolic and {lams[1]} for diastolic. Then score the "
            r"least squares refit on both ridge scores, $\hat\beta_1^Tx$ and $\hat\beta_2^Tx$.",
            r"Fit $\hat\beta_j$ with $\lambda_j$. For the refit, regress $Z$ on a constant, "
            r"$\hat\beta_1^Tx$ and $\hat\beta_2^Tx$.",
            [f.fit_ridge(X, Z, lams, refit=refit).coefficients for refit in (False, True)],
        ),
        pair_part(
            "opls_rmse",
            "Score OPLS with each response regressed on its own OPLS score, then with each "
            "regressed on both OPLS scores.",
            r"The scores are $w_j = \hat\Sigma_{xY_j}^Tx$. Regress systolic on $w_1$, and then "
            "on $w_1$ and $w_2$.",
            [f.fit_opls(X, Z, refit=refit).coefficients for refit in (False, True)],
        ),
        Number(
            "pcr_rmse",
            ask=f"Score PCR on the first {k} components of the training covariance matrix.",
            answer=rmse(pcr.coefficients),
            decimals=2,
            steps=[
                f"Regress on the components with variances ${tex(pcr.eigenvalues, 1)}$. The "
                f"slopes for systolic end up as ${tex(pcr.slopes[:, 0], 3)}$."
            ],
            mistakes={
                "You used the correlation matrix, or standardised the predictors.": (
                    rmse(f.fit_pcr(X, Z, k, matrix="correlation").coefficients)
                ),
                "That is the training error.": rmse(pcr.coefficients, rows),
            },
        ),
        Written(
            "estimator_advice",
            ask="Which predictor dominates your first principal component, and does that show "
            "that it matters for blood pressure? Why would the marginal estimator mishandle the "
            "pair `weight_1971` and `weight_1982`? With normal data, would the usual $t$ tests be "
            "exact in the regression on both OPLS scores?",
            answer="Cholesterol dominates, because it has by far the largest variance in its "
            "units. The components never look at the responses, so that says nothing of its link "
            "with blood pressure. The marginal estimator fits each predictor alone, so the two "
            "strongly correlated weights each take the whole effect of weight, which is counted "
            "twice. The tests are not exact: the regression on $w = Ax$ is a normal linear model "
            "for a fixed $A$, but OPLS chose $A$ from these same responses.",
            steps=[f"Your first component has the loadings ${tex(pcr.directions[:, 0], 2)}$."],
            rubric=[
                "2 points: cholesterol, for its large variance (1); the components ignore the "
                "responses, so this shows no link (1).",
                "1 point: one-predictor slopes count correlated predictors twice.",
                "1 point: no, as the directions were estimated from the same responses.",
            ],
        ),
        fair=abs(pcr.directions[predictors.columns.get_loc("cholesterol"), 0]) > 0.9,
    )
