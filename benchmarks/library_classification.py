"""Classification and multiple testing against SciPy, statsmodels and scikit-learn.

Run `python benchmarks/library_classification.py [SEED]`. Another seed gives other data.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, get_args

import numpy as np
import statsmodels.api as sm
from processes import compile_bytecode
from scipy import special, stats
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.stats.multitest import multipletests
from timing import Call, Row, compare, peak_memory, ratio_row, report

import coursekit as ck
from coursekit.formulas.discriminant import Dispersion

SMALL, LARGE = 1.0, 1.2  # the most that our time may be, as a multiple of the peer's
DISPERSIONS = get_args(Dispersion)

rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)


def sample(n: int, p: int, G: int = 2) -> tuple[Any, Any]:
    """Overlapping groups with correlated variables."""
    groups = rng.permutation(n) % G
    means = rng.normal(size=(G, p)) / np.sqrt(p)
    return means[groups] + rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) / 2, groups


def sklearn_lda(G: int, **options: str) -> Any:
    return LinearDiscriminantAnalysis(priors=np.full(G, 1 / G), **options)


def classifiers(n: int, p: int) -> dict[str, tuple[Call, Call]]:
    X, y = sample(n, p)
    folds = ck.random_folds(n, 5, seed=rng)
    few, labels = X[:10_000], y[:10_000]
    # The peers are asked for the accuracy that ours reaches.
    ridge = LogisticRegression(C=1 / 2, tol=1e-10, max_iter=10_000)
    lasso = LogisticRegression(C=1, l1_ratio=1, solver="saga", tol=1e-7, max_iter=10_000)
    return {
        "fit_logistic": (
            lambda: ck.fit_logistic(X, y),
            lambda: sm.Logit(y, np.c_[np.ones(n), X]).fit(disp=0).bse,
        ),
        "fit_ridge_logistic": (lambda: ck.fit_ridge_logistic(X, y, 1), lambda: ridge.fit(X, y)),
        "fit_lasso_logistic": (lambda: ck.fit_lasso_logistic(X, y, 1), lambda: lasso.fit(X, y)),
        "fit_lda, predict": (
            lambda: ck.fit_lda(X, y).predict(X),
            lambda: sklearn_lda(2, solver="lsqr").fit(X, y).predict(X),
        ),
        "fit_qda, predict": (
            lambda: ck.fit_qda(X, y).predict(X),
            lambda: QuadraticDiscriminantAnalysis().fit(X, y).predict(X),
        ),
        "fit_knn, predict (10,000 cases at most)": (
            lambda: ck.fit_knn(few, labels, 5).predict(few),
            lambda: KNeighborsClassifier(5).fit(few, labels).predict(few),
        ),
        "kfold_error": (
            lambda: ck.kfold_error(ck.fit_lda, X, y, folds),
            lambda: cross_val_predict(sklearn_lda(2), X, y, cv=PredefinedSplit(folds)),
        ),
    }


def closed_forms(n: int) -> dict[str, tuple[Call, Call]]:
    genes, groups = sample(100, max(5, n // 20))
    truth, scores, p = rng.permutation(n) % 2, rng.normal(size=n), rng.random(n) ** 2
    predicted = (scores > 0).astype(int)
    return {
        "rho_hat": (lambda: ck.rho_hat(scores), lambda: special.expit(scores)),
        "confusion_matrix": (
            lambda: ck.confusion_matrix(predicted=predicted, truth=truth),
            lambda: metrics.confusion_matrix(truth, predicted),
        ),
        "error_rate": (
            lambda: ck.error_rate(ck.confusion_matrix(predicted=predicted, truth=truth)),
            lambda: metrics.zero_one_loss(truth, predicted),
        ),
        "true_positive_rate": (
            lambda: ck.true_positive_rate(ck.confusion_matrix(predicted=predicted, truth=truth)),
            lambda: metrics.recall_score(truth, predicted),
        ),
        "roc_curve": (
            lambda: ck.roc_curve(truth=truth, scores=scores),
            lambda: metrics.roc_curve(truth, scores),
        ),
        "auc": (
            lambda: ck.auc(truth=truth, scores=scores),
            lambda: metrics.roc_auc_score(truth, scores),
        ),
        f"two_sample_t (100 x {genes.shape[1]:,})": (
            lambda: ck.two_sample_t(genes, groups),
            lambda: stats.ttest_ind(genes[groups == 1], genes[groups == 0]),
        ),
        "bonferroni": (
            lambda: ck.bonferroni(p, 0.1),
            lambda: multipletests(p, 0.1, "bonferroni"),
        ),
        "benjamini_hochberg": (
            lambda: ck.benjamini_hochberg(p, 0.1),
            lambda: stats.false_discovery_control(p) <= 0.1,
        ),
    }


def leave_one_out() -> Iterator[Row]:
    X, groups = sample(2000, 20, G=3)
    refit = partial(cross_val_predict, sklearn_lda(3), X, groups, cv=LeaveOneOut())
    update = partial(ck.loo_predictions, ck.fit_lda, X, groups)
    yield compare("leave-one-out LDA, 2,000 x 20", update, refit, 1 / 50, rounds=1)
    for dispersion in DISPERSIONS:
        fit = partial(ck.fit_lda, dispersion=dispersion)
        opaque = partial(fit.__call__)  # not recognised as LDA, so it is refitted
        differ = np.sum(ck.loo_predictions(fit, X, groups) != ck.loo_predictions(opaque, X, groups))
        yield Row(
            f"updating against refitting, {dispersion}", "", "", f"{differ} differ", "0", not differ
        )


def wide_data() -> Iterator[Row]:
    X, groups = sample(100, 60_000)
    fit = partial(ck.fit_lda, dispersion="diagonal")
    yield peak_memory("diagonal LDA, 100 x 60,000", lambda: fit(X, groups).predict(X), 500)
    yield peak_memory("its leave-one-out error", lambda: ck.loo_error(fit, X, groups), 500)


def imports() -> Iterator[Row]:
    def seconds(code: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        return time.perf_counter() - start

    compile_bytecode()
    programs = "import coursekit", "import coursekit; coursekit.fit_lda", "import numpy, pandas"
    *ours, peer = np.min([list(map(seconds, programs)) for _ in range(7)], axis=0)
    for program, best in zip(programs, ours, strict=False):
        yield ratio_row(f"`{program}`", best, peer, 1.3)


def rows() -> Iterator[Row]:
    for n, p, at_most in (60, 3, SMALL), (50_000, 30, LARGE):
        for name, calls in classifiers(n, p).items():
            iterative_and_small = "logistic" in name and at_most == SMALL
            yield compare(
                f"{name}, {n:,} x {p}", *calls, np.inf if iterative_and_small else at_most
            )
    wide = classifiers(100, 5000)["fit_ridge_logistic"]
    yield compare("fit_ridge_logistic, 100 x 5,000", *wide, LARGE)
    for n, at_most in (20, SMALL), (1_000_000, LARGE):
        for name, calls in closed_forms(n).items():
            yield compare(f"{name}, {n:,} values", *calls, at_most)
    yield from leave_one_out()
    yield from wide_data()
    yield from imports()


if __name__ == "__main__":
    sys.exit(report(rows()))
