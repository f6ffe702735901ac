"""Ridge regression, and how the competitors of least squares differ."""

import numpy as np

from coursekit import formulas as f
from coursekit.bank.programs import listing
from coursekit.bank.regression import first_smokers, smokers_text, some_predictors
from coursekit.bank.summaries import (
    a_friendly_covariance,
    column,
    inverse_tex,
    nonzero,
    regression_with,
)
from coursekit.problems import (
    Array,
    Choice,
    Function,
    Givens,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

TOPIC = "shrinkage"
RIDGE = r"Ridge regression minimises $RSS + \lambda \|\beta\|^2$"
NO_PENALTY = r"You left out $\lambda$."
EVERY_ENTRY = r"Add $\lambda$ to the diagonal only."


def cross_products(rng: Rng) -> Givens:
    return {
        "xtx": 2 * a_friendly_covariance(rng),
        "xtz": nonzero(rng, 12, (2, 2)),
        "lams": rng.choice(np.arange(1, 7), 2, replace=False),
    }


@question("ridge-primal", draw=cross_products, title="Ridge for two responses", topic=TOPIC)
def ridge_primal(xtx: Matrix, xtz: Matrix, lams: Vector) -> Problem:
    n = 20
    X, Z = regression_with(xtx / (n - 1), xtz / (n - 1), n)
    shared, own = f.fit_ridge(X, Z, lams[0]).slopes, f.fit_ridge(X, Z, lams).slopes[:, 1]
    first, second = (xtx + lam * np.eye(2) for lam in lams)
    ols = f.fit_mreg(X, Z).slopes
    return Problem(
        f"Two predictors and two responses have been centred, and $X^T X = {tex(xtx)}$, "
        f"$X^T Z = {tex(xtz)}$. {RIDGE} for each response.",
        Array(
            "shared",
            ask=rf"Find the slopes when both responses use $\lambda = {lams[0]}$ (ridge a). Give a "
            "column for each response.",
            answer=shared,
            decimals=2,
            steps=[
                rf"$X^T X + {lams[0]} I = {tex(first)}$, so the slopes are "
                f"${inverse_tex(first)}{tex(xtz)}$."
            ],
            mistakes={
                EVERY_ENTRY: np.linalg.solve(xtx + lams[0], xtz),
                NO_PENALTY: ols,
                "Each response has a column, not a row.": shared.T,
            },
        ),
        Array(
            "own",
            ask=rf"Now $Y_2$ gets its own $\lambda_2 = {lams[1]}$ (ridge b). Find its two slopes.",
            answer=own,
            decimals=2,
            steps=[
                f"Use the second column of $X^T Z$: ${inverse_tex(second)}{column(xtz[:, 1])}$. "
                "The slopes of $Y_1$ do not change."
            ],
            mistakes={
                "The second response is a column of $X^T Z$, not a row.": np.linalg.solve(
                    second, xtz[1]
                ),
                r"A new $\lambda$ needs a new inverse.": shared[:, 1],
            },
        ),
        hint=r"The slopes are $(X^T X + \lambda I)^{-1} X^T Z$, and $I$ has the size of $X^T X$.",
    )


def two_wide_cases(rng: Rng) -> Givens | None:
    X = rng.integers(-1, 3, (2, 4))
    givens = {"X": X, "y": nonzero(rng, 9, 2), "lam": rng.integers(1, 5)}
    return givens if X[0] @ X[1] and np.linalg.matrix_rank(X) == 2 else None


@question("ridge-dual", draw=two_wide_cases, title="Ridge with more columns than rows", topic=TOPIC)
def ridge_dual(X: Matrix, y: Vector, lam: float) -> Problem:
    gram = X @ X.T
    system = gram + lam * np.eye(2)
    weights, unpenalised = np.linalg.solve(system, y), np.linalg.solve(gram, y)
    # Mirrored cases make the intercept 0 and double the RSS, so the penalty doubles too.
    slopes = f.fit_ridge(np.vstack([X, -X]), np.append(y, -y), 2 * lam).slopes
    return Problem(
        f"A model with no intercept has two cases and four predictors: $X = {tex(X)}$ and "
        rf"$y = {column(y)}$. {RIDGE}, here with $\lambda = {lam}$ and no centring. Its dual form "
        r"is $\hat\beta = X^T a$, which inverts only a 2 by 2 matrix.",
        Array(
            "weights",
            ask="Find $a$, which has a weight for each case.",
            answer=weights,
            decimals=2,
            steps=[
                f"The Gram matrix is $XX^T = {tex(gram)}$.",
                rf"$a = (XX^T + \lambda I)^{{-1}} y = {inverse_tex(system)}{column(y)}$",
            ],
            mistakes={
                NO_PENALTY: unpenalised,
                EVERY_ENTRY: np.linalg.solve(gram + lam, y),
            },
        ),
        Array(
            "slopes",
            ask="Find the four slopes.",
            answer=slopes,
            decimals=2,
            follow=lambda weights: weights @ X,
            steps=[f"$X^T a = {tex(X.T)}{column(weights)}$"],
            mistakes={
                "Weight the cases by $a$, not by $y$.": y @ X,
                NO_PENALTY: unpenalised @ X,
            },
        ),
        hint=r"$(X^T X + \lambda I_p)^{-1} X^T = X^T (XX^T + \lambda I_n)^{-1}$.",
    )


def a_shrunken_slope(rng: Rng) -> Givens:
    return {
        "n": rng.integers(11, 42),
        "variance": rng.integers(2, 9),
        "ols": rng.integers(12, 40) / 10,
        "ridge": rng.choice([0.4, 0.5, 0.8, 1]),
        "means": np.array([rng.integers(2, 9), rng.integers(20, 50)]),
    }


@question("ridge-find-lambda", draw=a_shrunken_slope, title="Find the penalty", topic=TOPIC)
def ridge_find_lambda(n: int, variance: float, ols: float, ridge: float, means: Vector) -> Problem:
    squares = (n - 1) * variance
    lam = squares * (ols / ridge - 1)
    x, y = regression_with(np.array([[variance]]), np.array([variance * ols]), n)
    fit = f.fit_ridge(x + means[0], y + means[1], lam)
    return Problem(
        rf"A sample of {n} cases has one predictor, with $\bar x = {means[0]}$ and sample variance "
        rf"{variance} (divisor $n - 1$). Also $\bar Y = {means[1]}$, and the least "
        rf"squares slope is "
        f"{num(ols)}. {RIDGE}, and leaves the intercept unpenalised.",
        Number(
            "lam",
            ask=rf"Which $\lambda$ shrinks the slope to {num(ridge)}?",
            answer=lam,
            decimals=1,
            steps=[
                f"The centred sums are $S_{{xx}} = {n - 1}({variance}) = {squares}$ and "
                f"$S_{{xy}} = {num(ols)}({squares}) = {num(ols * squares)}$.",
                rf"Solve ${num(ols * squares)} / ({squares} + \lambda) = {num(ridge)}$.",
            ],
            mistakes={
                r"$\lambda$ is added to the sum of squares, not to the variance.": lam / (n - 1),
                r"That is $S_{xx} + \lambda$.": lam + squares,
                "The sum of squares is $n - 1$ times the variance.": lam * n / (n - 1),
            },
        ),
        Number(
            "intercept",
            ask="Find the intercept of that ridge fit.",
            answer=fit.intercept,
            decimals=1,
            steps=[f"The line passes through the means: ${means[1]} - {num(ridge)}({means[0]})$."],
            mistakes={
                "The intercept is not penalised, but it does move with the slope.": means[1]
                - ols * means[0],
                "That is the intercept for a centred predictor.": means[1],
            },
        ),
        hint=r"With one centred predictor, the ridge slope is $S_{xy} / (S_{xx} + \lambda)$.",
    )


def ridge_slopes(X: np.ndarray, Z: np.ndarray, lam: float) -> np.ndarray:
    X = X - X.mean(axis=0)
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ Z)


def slopes_without_centring(X: Matrix, Z: Matrix, lam: float) -> Matrix:
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ Z)


def slopes_with_a_penalised_intercept(X: Matrix, Z: Matrix, lam: float) -> Matrix:
    X = np.column_stack([np.ones(len(X)), X])
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ Z)[1:]


def slopes_from_covariances(X: Matrix, Z: Matrix, lam: float) -> Matrix:
    X = X - X.mean(axis=0)
    return np.linalg.solve(X.T @ X + (len(X) - 1) * lam * np.eye(X.shape[1]), X.T @ Z)


def tall_and_wide_data(rng: Rng) -> Givens:
    return {"_X": rng.integers(0, 10, (6, 5)) * 1.0, "_Z": rng.integers(0, 20, (6, 3)) * 1.0}


@question(
    "write-ridge", draw=tall_and_wide_data, title="Write ridge", topic=TOPIC, calculator=False
)
def write_ridge(_X: Matrix, _Z: Matrix) -> Problem:
    return Problem(
        f"{RIDGE} for each response, with an intercept that is not penalised. `X` is an $n$ by $p$ "
        "array with no column of ones, `Z` is $n$ by $m$, and `lam` is a positive number. The "
        "columns are not centred, and must not be rescaled. It may be that $p > n$.",
        Function(
            "ridge_slopes",
            ask="Return the $p$ by $m$ matrix of slopes.",
            answer=ridge_slopes,
            examples=[(np.array([[1.0], [2], [3]]), np.array([[2.0, 9], [4, 5], [6, 1]]), 2)],
            hidden=[(_X[:, :2], _Z, 3.5), (_X[:3], _Z[:3, :2], 1), (_X[:, :3], _Z[:, :1], 40)],
            steps=[
                "Centring $X$ takes care of the intercept. Then $Z$ need not be centred, since "
                "each column of $X$ sums to zero.",
                listing(ridge_slopes),
            ],
            mistakes={
                "Centre `X`, or the fit is forced through the origin.": slopes_without_centring,
                "You penalised the intercept.": slopes_with_a_penalised_intercept,
                "Add `lam` to the sums of squares, not to covariances.": slopes_from_covariances,
            },
        ),
        hint=r"Centre, then solve $(X^T X + \lambda I_p) B = X^T Z$ with `np.linalg.solve`.",
    )


RECIPES = {
    "ridge a": r"For every response, compute $(X^T X + 5I)^{-1} X^T Y_j$.",
    "ridge b": r"Choose $\lambda_j$ for each response by cross-validation, and compute "
    r"$(X^T X + \lambda_j I)^{-1} X^T Y_j$.",
    "ridge c": "Get penalised slopes for each response, form the $m$ scores that they give, and "
    "regress every response on all the scores by least squares.",
    "OPLS a": r"Form $w_j = \hat\Sigma_{xY_j}^T x$, and regress $Y_j$ on $w_j$ alone.",
    "OPLS b": r"Form the $m$ scores $\hat\Sigma_{xy}^T x$, and regress every response on them all.",
    "the marginal estimator": "Regress each response on each predictor alone, and collect all "
    "those slopes in one matrix.",
    "PCR": "Find the three directions in which $x$ varies most, and regress every response on "
    "the three scores.",
}


@question(
    "shrinkage-name",
    draw=lambda rng: {"recipe": rng.choice(list(RECIPES.values()))},
    title="Name the estimator",
    topic=TOPIC,
)
def shrinkage_name(recipe: str) -> Problem:
    return Problem(
        "An analyst centres $m$ responses and their predictors, and then follows this recipe.",
        f"> {recipe}",
        Choice(
            "estimator",
            ask="Which estimator is it?",
            options=list(RECIPES),
            shuffle=False,
            answer=next(name for name in RECIPES if RECIPES[name] == recipe),
            steps=[
                r"Ridge a has one $\lambda$, and ridge b has one for each response. Ridge c "
                "follows either with least squares on the scores.",
                r"OPLS takes its directions from $\hat\Sigma_{xy}$, with a response's own score "
                "in OPLS a and all the scores in OPLS b. PCR takes its directions from $x$ alone. "
                "The marginal estimator fits one predictor at a time.",
            ],
        ),
        hint="Where do the directions come from? Does a second regression follow?",
    )


def a_few_smokers(rng: Rng) -> Givens:
    return some_predictors(rng) | {
        "rows": rng.integers(5, 13) * 10,
        "lam": rng.integers(4, 9) * 1000,
    }


@question(
    "shrinkage-refit",
    draw=a_few_smokers,
    title="Refit on the scores",
    topic=TOPIC,
    calculator=False,
)
def shrinkage_refit(predictors: list[str], rows: int, lam: float) -> Problem:
    X, Z = first_smokers(rows, *predictors)

    def refitted(name: str, ask: str, call: str, fits: list[Matrix]) -> Array:
        before, after = (slopes[:, 0] for slopes in fits)
        return Array(
            name,
            ask=ask,
            answer=after,
            rows=predictors,
            steps=[
                f"`ck.{call}` builds a score for each response, and regresses both responses on "
                "both scores. The first column of its `.slopes` is for `systolic`.",
                f"Before the refit, those slopes were ${tex(before)}$.",
            ],
            mistakes={
                "That is before the refit on both scores.": before,
                "Those are the slopes for diastolic pressure.": fits[1][:, 1],
            },
        )

    return Problem(
        smokers_text(rows, predictors),
        "Each method gives every response a score, and then regresses both responses on both "
        "scores. Each part asks for the three slopes of `systolic`, on the scale of $x$.",
        refitted(
            "opls_b",
            "Find them for OPLS b.",
            "fit_opls(X, Z, refit=True)",
            [f.fit_opls(X, Z, refit=refit).slopes for refit in (False, True)],
        ),
        refitted(
            "ridge_c",
            rf"Find them for ridge c, with $\lambda = {num(lam)}$ for both responses.",
            f"fit_ridge(X, Z, {num(lam)}, refit=True)",
            [f.fit_ridge(X, Z, lam, refit=refit).slopes for refit in (False, True)],
        ),
        hint="Fit both responses together. `ck.fit_opls` and `ck.fit_ridge` take `refit=True`.",
    )
