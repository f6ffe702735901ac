"""Homework 11: kernels, ROC curves, many classes and the prediction region."""

from functools import cache, partial

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Example,
    Givens,
    Indices,
    Label,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

from ._common import lead, looks_worked, pick, some_rows
from ._data import MEASUREMENTS, banknotes, khan, penguins

SVM_ADVICE = r"`ck.fit_svm` uses this course's $\lambda$; in scikit-learn, $C = 1/(2\lambda)$."

# Each rival of the SVM, the boundary that they have in common, and kernels that give it.
RIVALS = [
    ("LDA and logistic regression", "is a hyperplane", ["x^T w", "1 + x^T w"]),
    ("QDA", "is quadratic", ["(1 + x^T w)^2", "1 + 2x^T w + (x^T w)^2"]),
    ("KNN", "follows the nearby cases", [r"\exp(-2\|x - w\|^2)", r"\exp(-\|x - w\|^2/2)"]),
]


def a_kernel_machine(rng: Rng) -> Givens:
    weights = rng.choice([-9, -7, -5, -4, -2, 2, 3, 5, 6, 8], 3, replace=False)
    n, rival = rng.integers(30, 200), rng.integers(len(RIVALS))
    return {
        "support": rng.integers(-2, 3, (4, 2)) / 2,
        "weights": np.append(weights, -weights.sum()) / 10,
        "intercept": rng.integers(-9, 10) / 10,
        "degree": rng.integers(2, 4),
        "x": rng.choice([-1, -0.5, 0.5, 1], 2),
        "height": rng.integers(-90, 91) / 100,
        "values_used": n * (n + 1) // 2,
        "other_kernel": pick(rng, RIVALS[rival][2], 1)[0],
        "_n": n,
        "_rival": rival,
    }


@question("hw11-kernel-esp", draw=a_kernel_machine, title="A kernel machine", topic="kernels")
def kernel_esp(
    support: Matrix,
    weights: Vector,
    intercept: float,
    degree: int,
    x: Vector,
    height: float,
    values_used: int,
    other_kernel: str,
    _n: int,
    _rival: int,
) -> Problem:
    kernel, products = f.polynomial_kernel(support, x, degree=degree), f.linear_kernel(support, x)
    esp = intercept + weights @ kernel
    rival, boundary, _ = RIVALS[_rival]

    def esp_from(kernel_values: Vector) -> float | None:
        # The weights add up to 0, so equal values would leave only the constant.
        is_an_attempt = looks_worked(kernel_values) and np.ptp(kernel_values) > 0
        return intercept + weights @ kernel_values if is_an_attempt else None

    return Problem(
        rf"An SVM has a polynomial kernel of degree {degree}, $\hat\beta_0 = {num(intercept)}$ "
        r"and four support vectors. Each weight $\hat\alpha_i$ already carries the sign of $Z_i$.",
        pd.DataFrame(
            {"First coordinate": support[:, 0], "Second": support[:, 1], "Weight": weights},
            pd.RangeIndex(1, 5, name="i"),
        ),
        f"A new case is $x = {tex(x)}^T$.",
        Array(
            "kernel_values",
            ask="Find $K(x, x_i)$ for each support vector in turn.",
            answer=kernel,
            steps=[
                f"The inner products are ${tex(products)}$. Add 1, and raise to the power {degree}."
            ],
            mistakes={
                "You left out the 1 in $(1 + x^T x_i)^d$.": products**degree,
                "Add the 1 before you take the power.": 1 + products**degree,
            },
        ),
        Number(
            "kernel_esp",
            ask="Find the ESP.",
            answer=esp,
            decimals=2,
            follow=esp_from,
            steps=[rf"Add $\hat\beta_0$ to the weighted values ${tex(weights * kernel)}$."],
            mistakes={
                "You left out the constant.": esp - intercept,
                "You dropped the weights' signs.": intercept + np.abs(weights) @ kernel,
            },
        ),
        Number(
            "lowess_rho",
            ask=r"In the response plot of $Z = \pm 1$ against the ESP, the lowess curve has height "
            f"{num(height)} at a second case. What does that suggest for its $P(Z = 1)$?",
            answer=(1 + height) / 2,
            steps=[rf"Lowess estimates $E(Z) = \rho - (1 - \rho)$. Set that to ${num(height)}$."],
            mistakes={
                "The height estimates the mean of $Z$, which runs from $-1$ to 1.": height,
                "The height is a mean of $Z$, not log odds.": f.rho_hat(height),
            },
        ),
        Count(
            "training_cases",
            ask=f"The fit used {values_used} values $K(x_i, x_j)$, counting $K(x_i, x_j)$ and "
            "$K(x_j, x_i)$ as one, and including $i = j$. How many training cases were there?",
            answer=_n,
            steps=[
                "There are $n(n - 1)/2$ pairs of different cases, and $n$ values with $i = j$. "
                f"Solve $n(n + 1)/2 = {values_used}$."
            ],
            mistakes={
                "You counted only the pairs of different cases. Add the $n$ with $i = j$.": _n + 1,
                "You counted $n^2$ values. The kernel is symmetric, so a pair counts once.": round(
                    np.sqrt(values_used)
                ),
            },
        ),
        Choice(
            "svm_rival",
            ask=f"Another SVM has the kernel $K(x, w) = {other_kernel}$. Which of its rivals "
            "draw boundaries most like its own?",
            options=[name for name, _, _ in RIVALS],
            answer=rival,
            shuffle=False,
            steps=[f"With this kernel the boundary {boundary}, as with {rival}."],
            mistakes={
                f"With {name} the boundary {shape}. This kernel gives another kind.": name
                for name, shape, _ in RIVALS
                if name != rival
            },
        ),
        fair=weights.all()
        and len(np.unique(support, axis=0)) == 4
        and esp_from(kernel) is not None,
    )


def a_penguin_split(rng: Rng) -> Givens:
    return {
        "columns": pick(rng, MEASUREMENTS, 2),
        "training": some_rows(rng, 333, 80),
        "gamma": rng.choice([1, 2, 3]),
        "lam": rng.choice([0.1, 0.2, 0.5]),
    }


@question(
    "hw11-penguin-roc",
    draw=a_penguin_split,
    title="Judge a radial SVM",
    topic="kernels",
    calculator=False,
)
def penguin_roc(columns: list[str], training: Vector, gamma: float, lam: float) -> Problem:
    raw, z = penguins()[columns].to_numpy(), np.where(penguins().sex == "male", 1, -1)
    X = (raw - raw[training].mean(axis=0)) / raw[training].std(axis=0, ddof=1)
    esp = f.fit_svm(X[training], z[training], lam, kernel="radial", gamma=gamma).esp(X)
    validation = np.delete(np.arange(len(z)), training)

    def auc_part(name: str, which: str, rows: Vector, other_rows: Vector) -> Number:
        area = f.auc(truth=z[rows], scores=esp[rows])
        return Number(
            name,
            ask=f"Find the AUC of the ESP on the {which} birds.",
            answer=area,
            slack=0.001,  # solvers differ in the order of nearly tied scores
            steps=[
                f"Of the ${np.sum(z[rows] == 1)} \\times {np.sum(z[rows] == -1)}$ pairs of a male "
                f"and a female, the male has the larger ESP in a share {num(area, 4)}."
            ],
            mistakes={
                "You scored the predicted classes. A ROC curve needs the ESP itself.": f.auc(
                    truth=z[rows], scores=np.sign(esp[rows])
                ),
                "That is the AUC on the other set of birds.": f.auc(
                    truth=z[other_rows], scores=esp[other_rows]
                ),
                "You took the females as positive, or swapped the axes.": 1 - area,
            },
        )

    return Problem(
        f"In `ck.datasets.penguins()` let $Z = 1$ for a male and $-1$ for a female. Train on the "
        f"{len(training)} birds whose row positions, counted from 0, are in the given `training`, "
        f"and keep all the others for validation. Standardise `{columns[0]}` and `{columns[1]}` "
        "by the training birds' means and standard deviations (divisor $n - 1$). On these two, "
        rf"fit an SVM with a radial kernel, $\gamma = {gamma}$ and $\lambda = {lam}$. {SVM_ADVICE}",
        auc_part("training_auc", "training", training, validation),
        auc_part("validation_auc", "validation", validation, training),
        # Nearly tied pairs would let a solver's last digits decide the training AUC.
        fair=not _ties_across_groups(esp[training], z[training]),
    )


def _ties_across_groups(esp: Vector, z: Vector) -> bool:
    return np.sum(np.abs(esp[z == 1, None] - esp[z == -1]) < 0.002) > 1


def an_area_to_hit(rng: Rng) -> Givens:
    negatives, positives, clear = rng.choice([4, 5]), 5, rng.integers(1, 3)
    beaten = np.append(np.full(clear, negatives), rng.integers(negatives, size=positives - clear))
    return {
        "truth": np.repeat([-1, 1], [negatives, positives]),
        "area": round(beaten.mean() / negatives, 2),
        "start": clear / positives,
        "_scores": np.append(10 * np.arange(1, negatives + 1), 10 * beaten + np.arange(1, 6)),
    }


@question("hw11-auc-example", draw=an_area_to_hit, title="Design a ROC curve", topic="error-rates")
def auc_example(truth: Vector, area: float, start: float, _scores: Vector) -> Problem:
    def rise(scores: Vector) -> float:
        curve = f.roc_curve(truth=truth, scores=scores)
        return curve.tpr[curve.fpr == 0].max()

    negatives, positives = np.sum(truth == -1), np.sum(truth == 1)
    pairs = negatives * positives
    return Problem(
        f"Cases with the true classes ${tex(truth)}$ are each given a score. A high score "
        "points to class 1.",
        Example(
            "invented_scores",
            ask=f"Invent scores for them, in that order and no two equal, so that the AUC is "
            f"{area} and the ROC curve climbs to a true positive rate of exactly {start} before "
            "its first false positive.",
            answer=_scores,
            requires={
                "Two of the scores are equal.": lambda scores: len(set(scores)) == len(scores),
                "These scores have a different AUC.": lambda scores: np.isclose(
                    f.auc(truth=truth, scores=scores), area
                ),
                "The curve leaves the vertical axis at another height.": lambda scores: np.isclose(
                    rise(scores), start
                ),
            },
            steps=[
                f"The positive case must score higher in {round(area * pairs)} of the {pairs} "
                f"pairs. Put exactly {round(start * positives)} of the positives above every "
                "negative, and place the others among the negatives to win the remaining pairs."
            ],
            mistakes={"Your high scores point to class $-1$.": -_scores},
        ),
        fair=area > 0.5,
    )


@cache
def marker_genes() -> Matrix:
    """A row for each type, with the numbers of the genes that best set it apart in training."""
    training = khan()[khan().split == "train"]
    genes = training.drop(columns=["tumor", "split"])
    t = [f.two_sample_t(genes, training.tumor == tumour).t for tumour in range(1, 5)]
    return np.argsort(-np.abs(t))[:, :60] + 1


def a_gene_panel(rng: Rng) -> Givens:
    numbers = {rng.choice(markers) for markers in np.repeat(marker_genes(), 2, axis=0)}
    return {"genes": [f"g{number}" for number in sorted(numbers)], "lam": 1}


@question(
    "hw11-tumour-types",
    draw=a_gene_panel,
    title="Four kinds of tumour",
    topic="kernels",
    calculator=False,
)
def tumour_types(genes: list[str], lam: float) -> Problem:
    X, y = khan()[genes].to_numpy(), khan().tumor.to_numpy()
    train = (khan().split == "train").to_numpy()
    rows, test, truth = np.flatnonzero(~train), X[~train], y[~train]
    svm = partial(f.fit_svm, lam=lam)
    pairs = f.fit_one_vs_one(svm, X[train], y[train])
    each = f.fit_one_vs_all(svm, X[train], y[train])
    by_pairs, by_each = pairs.predict(test), each.predict(test)
    cases = pd.Index(rows, name="Row")

    def missed_part(name: str, method: str, own: Vector, other: Vector, table: Matrix) -> Indices:
        working = pd.DataFrame(table, cases, pairs.classes).assign(Predicted=own, Truth=truth)
        return Indices(
            name,
            ask=f"Which test tumours does {method} misclassify?",
            answer=rows[own != truth],
            steps=["The type with the largest entry wins. These rows fail:", working[own != truth]],
            mistakes={
                "Those are the other method's errors.": rows[other != truth],
                "Those are positions within the test set, not within the full data.": (
                    np.flatnonzero(own != truth)
                ),
            },
        )

    scores = each.scores(test)
    return Problem(
        "`ck.datasets.khan()` has four types of `tumor`. Fit linear SVMs with "
        rf"$\lambda = {lam}$ to the rows whose `split` is `train`, on the unscaled genes "
        f"{', '.join(genes)}. {SVM_ADVICE} A tied vote goes to the lowest type. Name each test "
        "tumour by its row position in the full data set.",
        missed_part("missed_by_pairs", "one-versus-one", by_pairs, by_each, pairs.votes(test)),
        missed_part("missed_by_all", "one-versus-all", by_each, by_pairs, scores.round(3)),
        fair=(by_pairs != truth).any()
        and (by_each != truth).any()
        and min(map(lead, scores)) > 0.01
        and min(np.abs(fit.esp(test)).min() for fit in pairs.fits.values()) > 0.01,
    )


@cache
def bootstrapped_slopes(columns: tuple[str, ...]) -> Matrix:
    svm, notes = partial(f.fit_svm, lam=1), banknotes()
    X, y = notes[list(columns)].to_numpy(), notes.Status.to_numpy()
    return f.bootstrap_within_groups(svm, X, y, resamples=300)[:, 1:].round(3)


def replicates_and_a_claim(rng: Rng) -> Givens:
    columns = [*pick(rng, ["Left", "Right"], 1), "Top"]
    pool = bootstrapped_slopes(tuple(columns))
    resamples = rng.choice([115, 125, 135, 145])  # Bq is never whole, so its ceiling is safe
    return {
        "columns": columns,
        "replicates": pool[some_rows(rng, len(pool), resamples)],
        "claim": rng.normal(pool.mean(axis=0), 2 * pool.std(axis=0)).round(1),
    }


@question(
    "hw11-slope-region",
    draw=replicates_and_a_claim,
    title="Test an SVM's slopes",
    topic="kernels",
    calculator=False,
)
def slope_region(columns: list[str], replicates: Matrix, claim: Vector) -> Problem:
    region, B = f.prediction_region(replicates, delta=0.1), len(replicates)
    distances = np.sort(region.squared_distance(replicates))
    distance, gap = region.squared_distance(claim), claim - region.centre
    divisor = "Your covariance matrix divides by $B$, not by $B - 1$."

    def verdict(claim_distance: float, region_cutoff: float) -> str:
        return "yes" if claim_distance > region_cutoff else "no"

    return Problem(
        f"A linear SVM on {columns[0]} and {columns[1]} was refitted to $B = {B}$ bootstrap "
        "samples of the banknotes, each drawn within the two groups. The given `replicates` has "
        r"a row of $g = 2$ slopes for each. Use the prediction region method with $\delta = 0.1$: "
        "measure $D^2$ from the replicates' mean with their covariance matrix (divisor $B - 1$), "
        r"and cut off at the $\lceil Bq \rceil$-th smallest of their $D_i^2$, where "
        r"$q = \min(1 - \delta/2,\ 1 - \delta + 10\delta g/B)$.",
        Number(
            "region_cutoff",
            ask="Find the cutoff for $D^2$.",
            answer=region.cutoff,
            weight=2,
            steps=[f"Here $q = {num(region.q, 4)}$, so take $D^2_{{({region.rank})}}$."],
            mistakes={
                "You went one place too far. Python counts from 0.": distances[region.rank],
                r"You used $1 - \delta$ in place of $q$.": distances[int(0.9 * B)],
                divisor: region.cutoff * B / (B - 1),
                "That is the chi-square cutoff. Use the replicates' own distances.": (
                    -2 * np.log(region.delta)
                ),
            },
        ),
        Number(
            "claim_distance",
            ask=f"Find $D^2$ for the claim that the slopes are ${tex(claim)}$.",
            answer=distance,
            steps=[
                f"The claim less the mean is $v = {tex(gap, 4)}^T$, the covariance matrix is "
                f"$S = {tex(region.covariance, 5)}$, and $D^2 = v^T S^{{-1}} v$."
            ],
            mistakes={
                "You ignored the covariance between the two slopes.": np.sum(
                    gap**2 / region.covariance.diagonal()
                ),
                "That is $D$, not $D^2$.": np.sqrt(distance),
                divisor: distance * B / (B - 1),
            },
        ),
        Label(
            "claim_rejected",
            ask="Is the claim rejected?",
            options=["yes", "no"],
            answer=verdict(distance, region.cutoff),
            follow=lambda claim_distance, region_cutoff: (
                verdict(claim_distance, region_cutoff)
                if looks_worked(claim_distance, region_cutoff)
                else None
            ),
            steps=["Reject a claim whose $D^2$ exceeds the cutoff."],
            mistakes={
                "A claim is rejected when it lies outside the region.": (
                    "yes" if region.contains(claim) else "no"
                )
            },
        ),
        fair=abs(distance - region.cutoff) > 0.1
        and looks_worked(*np.round([distance, region.cutoff], 3)),
    )
