"""Quiz 9: logistic classification, LDA, error rates and multiple testing, with a calculator."""

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.problems import (
    Count,
    Givens,
    Indices,
    Matrix,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

from ._pvalues import k_hat_part, pvalue_table, pvalues_near_the_line


def a_smudged_table(rng: Rng) -> Givens:
    return {
        "constant": rng.integers(-45, -15) / 10,
        "age_slope": rng.integers(2, 7) / 100,
        "age": rng.integers(35, 70),
        "dose": rng.integers(2, 6),
        "rho": rng.integers(55, 93) / 100,
        "new_dose": rng.integers(1, 7),
    }


@question("quiz09-lost-slope", draw=a_smudged_table, title="A lost estimate", topic="logistic")
def lost_slope(
    constant: float, age_slope: float, age: int, dose: int, rho: float, new_dose: int
) -> Problem:
    logit, known = np.log(rho / (1 - rho)), constant + age_slope * age
    slope = (logit - known) / dose

    def new_esp(dose_slope: float) -> float:
        return f.esp(constant, [age_slope, dose_slope], [age, new_dose])

    labels = pd.Index(["Constant", "Age", "Dose"], name="Label")
    return Problem(
        "One estimate is missing from this logistic regression for the probability of a side "
        "effect.",
        pd.DataFrame({"Estimate": [constant, age_slope, np.nan]}, labels),
        rf"A patient with Age = {age} and Dose = {dose} has $\hat\rho = {rho}$.",
        Number(
            "dose_slope",
            ask="Find the missing estimate.",
            answer=slope,
            steps=[
                rf"The ESP is $\log({rho} / {num(1 - rho)}) = {num(logit)}$. The constant and Age "
                f"give ${num(known)}$ of that. Divide the rest by the dose, {dose}."
            ],
            mistakes={
                r"You set the ESP equal to $\hat\rho$. It is the log odds.": (rho - known) / dose,
                "You left out the constant.": (logit - age_slope * age) / dose,
                "Use the natural logarithm, not base 10.": (logit / np.log(10) - known) / dose,
            },
        ),
        Number(
            "new_rho",
            ask=rf"Find $\hat\rho$ for a patient of the same age with Dose = {new_dose}.",
            answer=f.rho_hat(new_esp(slope)),
            follow=lambda dose_slope: f.rho_hat(new_esp(dose_slope)),
            steps=[
                rf"Now $\mathrm{{ESP}} = {num(known)} + {num(slope)} \times {new_dose} = "
                rf"{num(new_esp(slope))}$, and $\hat\rho = 1 / (1 + e^{{-\mathrm{{ESP}}}})$."
            ],
            mistakes={
                "That is the ESP. Turn it into a probability.": new_esp(slope),
                "That is the probability of no side effect.": f.rho_hat(-new_esp(slope)),
            },
        ),
        fair=slope > 0.1 and new_dose != dose and abs(new_esp(slope)) < 3,
    )


def two_groups(rng: Rng) -> Givens:
    return {
        "means": rng.integers(1, 9, (2, 2)),
        "variances": rng.choice([2, 4, 5, 8], 2, replace=False),
        "w": rng.integers(1, 9, 2),
    }


@question("quiz09-lda-boundary", draw=two_groups, title="A diagonal rule", topic="discriminant")
def lda_boundary(means: Matrix, variances: Vector, w: Vector) -> Problem:
    def rule_for(diagonal: Vector) -> f.LdaFit:
        return f.lda_from_moments(means, np.diag(diagonal))

    def tie(rule: f.LdaFit) -> float:
        at_zero, at_one = rule.esp([[w[0], 0], [w[0], 1]])
        return at_zero / (at_zero - at_one) if at_zero != at_one else 0

    rule = rule_for(variances)
    score = rule.scores([w])[0, 0]
    return Problem(
        rf"Two groups have means $\bar x_1 = {tex(means[0])}^T$ and $\bar x_2 = {tex(means[1])}^T$."
        " Use the linear discriminant rule with equal priors, no term for the prior, and the "
        rf"dispersion $\mathrm{{diag}}(S_{{pool}}) = {tex(np.diag(variances))}$.",
        Number(
            "d_one",
            ask=f"Find the score $d_1(w)$ at $w = {tex(w)}^T$.",
            answer=score,
            steps=[
                r"Divide each mean by its variance to get $\hat\beta_j$. The constant is "
                r"$-\hat\beta_j^T \bar x_j / 2$. Each column is one group's score:",
                rule.to_frame(),
            ],
            mistakes={
                "You left out the half in the constant.": score + rule.intercept[0],
                "You multiplied by the variances. The rule uses their inverses.": (
                    rule_for(1 / variances).scores([w])[0, 0]
                ),
            },
        ),
        Number(
            "tie_point",
            ask=f"Keep the first coordinate of $w$ at {w[0]}. At what value of the second does "
            "the allocation change?",
            answer=tie(rule),
            decimals=2,
            weight=2,
            steps=[
                "It changes where $d_2(w) - d_1(w) = 0$. That difference is "
                f"${num(rule.esp([w[0], 0])[0])}$ at $w_2 = 0$, and its slope in $w_2$ is "
                f"${num(np.diff(rule.slopes[1])[0])}$."
            ],
            mistakes={
                "You took the midpoint of the second means. The first variable counts too.": (
                    means[:, 1].mean()
                ),
                "You ignored the variances.": tie(rule_for(np.ones(2))),
            },
        ),
        fair=(means[0] != means[1]).all() and abs(tie(rule)) < 15,
    )


def cases_on_a_line(rng: Rng) -> Givens:
    groups = rng.permutation(np.repeat([1, 2], rng.choice([3, 4], 2)))
    return {"x": rng.integers(1, 16, len(groups)) + 5 * (groups - 1), "groups": groups}


@question("quiz09-leave-one-out", draw=cases_on_a_line, title="Leave one out", topic="error-rates")
def leave_one_out(x: Vector, groups: Vector) -> Problem:
    def nearest_mean(X: Vector, labels: Vector) -> f.LdaFit:
        return f.fit_lda(X, labels, "identity")

    n, fit = len(x), nearest_mean(x, groups)
    rules = [nearest_mean(np.delete(x, i), np.delete(groups, i)) for i in range(n)]
    means = np.array([rule.means.ravel() for rule in rules])
    missed = fit.predict(x) != groups
    missed_alone = f.loo_predictions(nearest_mean, x, groups) != groups
    cases = pd.RangeIndex(1, n + 1, name="Case")
    table = pd.DataFrame({"x": x, "Group": groups}, cases)
    working = table.assign(**{"Mean 1": means[:, 0], "Mean 2": means[:, 1], "Missed": missed_alone})
    return Problem(
        "With one variable and equal priors, LDA sends a case to the group with the nearer mean.",
        table.T,
        Number(
            "aer",
            ask="Find the apparent error rate.",
            answer=missed.mean(),
            steps=[
                f"The means are ${tex(fit.means.ravel())}$, and {missed.sum()} of the {n} cases "
                "fall on the wrong side of their midpoint."
            ],
            mistakes={
                "That is the share classified correctly.": 1 - missed.mean(),
                "That is the leave-one-out rate. The AER keeps every case in the fit.": (
                    missed_alone.mean()
                ),
            },
        ),
        Indices(
            "loo_missed",
            ask="Which cases does leave-one-out cross-validation misclassify?",
            answer=cases[missed_alone],
            start=1,
            weight=2,
            steps=["For each case, work out its own group's mean without it.", working],
            mistakes={
                "You kept each case in its own group's mean.": cases[missed],
                "Those are the cases classified correctly.": cases[~missed_alone],
            },
        ),
        fair=missed.any()
        and missed_alone.sum() <= n / 2
        and np.abs(x - means.mean(axis=1)).min() > 0.1
        and np.abs(x - fit.means.mean()).min() > 0.1
        and (means[:, 0] < means[:, 1]).all(),
    )


def a_lost_fold(rng: Rng) -> Givens:
    sizes = rng.multinomial(rng.choice([100, 125, 200, 250]), np.full(4, 0.25))
    correct, fold = rng.binomial(sizes, 0.8), rng.integers(4) + 1
    return {
        "sizes": sizes,
        "correct": np.where(np.arange(1, 5) == fold, np.nan, correct),
        "fold": fold,
        "cv_error": round(1 - correct.sum() / sizes.sum(), 3),
    }


@question("quiz09-lost-fold", draw=a_lost_fold, title="A lost fold", topic="error-rates")
def lost_fold(sizes: Vector, correct: Vector, fold: int, cv_error: float) -> Problem:
    n, size = sizes.sum(), sizes[fold - 1]
    all_correct, elsewhere = round(n * (1 - cv_error)), int(np.nansum(correct))
    missing = all_correct - elsewhere
    folds = pd.RangeIndex(1, 5, name="Fold")
    return Problem(
        f"The 4-fold cross-validation error rate of a rule, pooled over all {n} cases, is exactly "
        f"{cv_error}.",
        pd.DataFrame({"Cases": sizes, "Classified correctly": correct}, folds),
        Count(
            "fold_correct",
            ask="Find the missing count.",
            answer=missing,
            weight=2,
            steps=[
                f"In all, ${n}(1 - {cv_error}) = {all_correct}$ cases are classified correctly. "
                f"The other folds hold {elsewhere} of them."
            ],
            mistakes={
                "That is the number misclassified in the fold.": size - missing,
                "You applied the overall rate to this fold. Each fold has its own.": round(
                    size * (1 - cv_error)
                ),
            },
        ),
        Number(
            "validation_rate",
            ask=f"Had fold {fold} been the only validation set, what would its error rate be?",
            answer=1 - missing / size,
            follow=lambda fold_correct: (
                1 - fold_correct / size if 0 < fold_correct < size else None
            ),
            steps=[f"$1 - {missing}/{size}$"],
            mistakes={
                "That is the share classified correctly.": missing / size,
                "Divide by the size of the validation set, not by $n$.": (size - missing) / n,
            },
        ),
        fair=missing < size,
    )


def ten_tests(rng: Rng) -> Givens:
    givens = pvalues_near_the_line(rng, 10)
    return {**givens, "test": givens["pvalues"].argsort()[rng.integers(1, 8)] + 1}


@question("quiz09-bh-level", draw=ten_tests, title="Ten tests", topic="multiple-testing")
def bh_level(pvalues: Vector, alpha: float, test: int) -> Problem:
    m, p = len(pvalues), pvalues[test - 1]
    rank = np.sum(pvalues <= p)
    levels = (m * np.sort(pvalues) / np.arange(1, m + 1))[rank - 1 :]
    return Problem(
        rf"Ten tests gave these p-values. Begin with $\alpha = {alpha}$.",
        pvalue_table(pvalues),
        k_hat_part(pvalues, alpha),
        Number(
            "least_alpha",
            ask=rf"What is the smallest $\alpha$ at which Benjamini-Hochberg rejects test {test}?",
            answer=levels.min(),
            decimals=4,
            steps=[
                rf"Test {test} has rank {rank}. It is rejected once any rank $k \ge {rank}$ "
                rf"passes, which takes $\alpha \ge {m}\,p_{{(k)}}/k$. "
                f"Take the least of ${tex(levels, 4)}$."
            ],
            mistakes={
                "You used only the test's own rank. A later rank can carry it through.": levels[0],
                "That is the level that Bonferroni would need.": m * p,
            },
        ),
        fair=len(set(pvalues)) == m,
    )


def a_screen(rng: Rng) -> Givens:
    m, alpha = rng.choice([1000, 2000, 2500, 4000, 5000]), rng.choice([0.01, 0.05, 0.1])
    rejected = rng.integers(12, 60)
    return {
        "m": m,
        "alpha": alpha,
        "cutoff": round(rejected * alpha / m, 10),
        "real": rejected - rng.integers(1, 6),
    }


@question("quiz09-screen", draw=a_screen, title="From a cutoff", topic="multiple-testing")
def screen(m: int, alpha: float, cutoff: float, real: int) -> Problem:
    step = f.bonferroni_cutoff(m, alpha)
    rejected = round(cutoff / step)
    return Problem(
        rf"In a screen of {m} genes at $\alpha = {alpha}$, Benjamini-Hochberg's final cutoff for "
        f"the p-values came to exactly {num(cutoff)}.",
        Count(
            "genes_picked",
            ask="How many genes did it pick?",
            answer=rejected,
            weight=2,
            steps=[rf"Solve ${alpha}\,\hat k / {m} = {num(cutoff)}$."],
            mistakes={
                r"You left out $\alpha$. The cutoff is $\alpha \hat k / m$.": round(cutoff * m),
                r"That is $\alpha m$, the false positives expected with no correction.": round(
                    alpha * m
                ),
            },
        ),
        Number(
            "screen_fdp",
            ask=f"Just {real} of the picked genes truly differ. Find the false discovery "
            "proportion.",
            answer=f.fdp(rejected - real, real),
            follow=lambda genes_picked: f.fdp(genes_picked - real, real),
            steps=[f"$({rejected} - {real}) / {rejected}$"],
            mistakes={
                "That is the share of true discoveries.": real / rejected,
                "Divide by all the discoveries, not just the true ones.": rejected / real - 1,
            },
        ),
    )
