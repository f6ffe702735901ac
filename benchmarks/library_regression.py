"""Regression, OPLS, SVMs and the bootstrap against their peers. Run it from the project's root."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from statsmodels.stats.weightstats import CompareMeans
from timing import Row, compare, peak_memory, report

import coursekit as ck

rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)


def regression_data(n: int, p: int) -> tuple[Any, Any]:
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(size=(n, 2))


def group_data(n: int, p: int, distance: float, groups: int = 2) -> tuple[Any, Any]:
    y = np.arange(n) % groups
    return rng.normal(size=(n, p)) + distance / np.sqrt(2) * np.eye(p)[y], y


def closed_forms(n: int, p: int, limit: float) -> Iterator[Row]:
    X, Z = regression_data(n, p)
    y, lams, k = (Z[:, 0] > 0).astype(int), np.array([1.0, 10.0]), 3
    pcr = make_pipeline(PCA(k), LinearRegression())
    cases = {
        "ridge": (lambda: ck.fit_ridge(X, Z, 1.0), lambda: Ridge(1.0).fit(X, Z)),
        "ridge b": (lambda: ck.fit_ridge(X, Z, lams), lambda: Ridge(lams).fit(X, Z)),
        "OPLS": (
            lambda: ck.fit_opls(X, Z[:, 0]),
            lambda: PLSRegression(1, scale=False).fit(X, Z[:, 0]),
        ),
        "PCR": (lambda: ck.fit_pcr(X, Z, k), lambda: pcr.fit(X, Z)),
        "marginal slopes": (
            lambda: ck.fit_mmle(X, Z[:, 0]),
            lambda: stats.linregress(X, Z[:, :1], axis=0),
        ),
        "intervals for eta": (
            lambda: ck.binary_eta(X, y, sampling="two-sample").intervals(),
            lambda: CompareMeans.from_data(X[y == 1], X[y == 0]).zconfint_diff(usevar="unequal"),
        ),
    }
    if n > p:
        cases["OLS"] = (lambda: ck.fit_mreg(X, Z), lambda: LinearRegression().fit(X, Z))
    for name, (ours, peer) in cases.items():
        yield compare(f"{name}, {n} x {p}", ours, peer, limit)


def kernels_and_losses(n: int, p: int, limit: float) -> Iterator[Row]:
    X, W = rng.normal(size=(2, n, p))
    z, esp = rng.choice([-1, 1], n * p), rng.normal(size=n * p)
    cases = {
        "linear kernel": (
            lambda: ck.linear_kernel(X, W),
            lambda: metrics.pairwise.linear_kernel(X, W),
        ),
        "polynomial kernel": (
            lambda: ck.polynomial_kernel(X, W, degree=3),
            lambda: metrics.pairwise.polynomial_kernel(X, W, degree=3, gamma=1),
        ),
        "radial kernel": (
            lambda: ck.radial_kernel(X, W, gamma=0.1),
            lambda: metrics.pairwise.rbf_kernel(X, W, gamma=0.1),
        ),
        "hinge loss": (lambda: ck.hinge_loss(z, esp).mean(), lambda: metrics.hinge_loss(z, esp)),
        "logistic loss": (
            lambda: ck.logistic_loss(z, esp).mean(),
            lambda: metrics.log_loss(z, ck.rho_hat(esp)),
        ),
    }
    for name, (ours, peer) in cases.items():
        yield compare(f"{name}, {n} x {p}", ours, peer, limit)


def machines() -> Iterator[Row]:
    linear = SVC(kernel="linear")
    soft = partial(ck.fit_svm, lam=0.5)
    cases: list[tuple[str, Any, Any, Any]] = [
        ("linear SVM", soft, linear, group_data(3000, 20, 2)),
        ("linear SVM", soft, linear, group_data(200, 6000, 2)),
        ("linear SVM", soft, linear, group_data(1500, 150, 3)),
        ("linear SVM", soft, linear, group_data(2200, 600, 3)),
        ("hard margin", ck.fit_hard_margin, SVC(kernel="linear", C=1e9), group_data(20000, 50, 9)),
        *(
            (name, partial(ours, soft), peer(linear), group_data(3000, 10, 2, groups=3))
            for name, ours, peer in [
                ("one versus one", ck.fit_one_vs_one, OneVsOneClassifier),
                ("one versus all", ck.fit_one_vs_all, OneVsRestClassifier),
            ]
        ),
    ]
    for name, ours, peer, (X, y) in cases:
        label = f"{name}, {len(X)} x {X.shape[1]}"
        yield compare(label, partial(ours, X, y), partial(peer.fit, X, y), 1.2)


def kernel_machines() -> Iterator[Row]:
    """The target is set against SVC's default tolerance, at which it stops well before we do."""
    cases: list[tuple[float, dict[str, Any], Any]] = [
        (0.5, {"gamma": 0.05}, group_data(2500, 20, 2)),
        (0.5, {"gamma": 0.05}, group_data(5000, 20, 2)),
        (0.5, {"gamma": 0.2}, group_data(2500, 4, 4)),
        (0.005, {"gamma": 0.1}, group_data(3000, 10, 2)),
        (100, {"degree": 2}, group_data(2500, 10, 2)),
        (100, {"degree": 2}, group_data(2000, 30, 2)),
        (1, {"degree": 2}, group_data(3000, 20, 8)),
    ]
    for lam, shape, (X, y) in cases:
        for tol, limit in (1e-3, 1.2), (1e-6, np.inf):
            yield kernel_row(X, y, lam, shape, tol, limit)


def drawn_kernel_machines() -> Iterator[Row]:
    """The size, overlap, kernel and penalty all come from the seed, so none can be tuned to."""
    for draw in range(24):
        n, p = int(log_uniform(1500, 9000)), int(log_uniform(2, 150))
        X, y = group_data(n, p, rng.uniform(1, 6))
        lam, shape = log_uniform(0.01, 50), {"gamma": log_uniform(0.2, 5) / p}
        if draw % 3 == 0:
            lam, shape = lam * p**2, {"degree": 2}
        yield kernel_row(X, y, lam, shape, 1e-3, 1.2, "drawn ")


def log_uniform(low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def kernel_row(
    X: Any, y: Any, lam: float, shape: dict[str, Any], tol: float, limit: float, prefix: str = ""
) -> Row:
    kernel: Any = "radial" if "gamma" in shape else "polynomial"
    same = shape if "gamma" in shape else {"kernel": "poly", "gamma": 1, "coef0": 1, **shape}
    return compare(
        f"{prefix}{kernel} SVM, {len(X)} x {X.shape[1]}, lam {lam:.2g}, peer's tolerance {tol:g}",
        partial(ck.fit_svm, X, y, lam, kernel=kernel, **shape),
        partial(SVC(C=1 / (2 * lam), tol=tol, **same).fit, X, y),
        limit,
    )


def resampling() -> Row:
    x, y = rng.normal(size=10_000), np.arange(10_000) % 2
    return compare(
        "bootstrap of a difference of medians, 10000 cases",
        lambda: ck.bootstrap_within_groups(
            lambda x, y: np.median(x[y == 1]) - np.median(x[y == 0]), x, y, resamples=300
        ),
        lambda: stats.bootstrap(
            (x[y == 1], x[y == 0]),
            lambda a, b: np.median(a) - np.median(b),
            n_resamples=300,
            method="percentile",
        ),
        1.2,
        rounds=3,
    )


def memory() -> Iterator[Row]:
    X, Z = regression_data(100, 60_000)
    yield peak_memory("ridge, 100 x 60000", lambda: ck.fit_ridge(X, Z, 1.0), 500)
    yield peak_memory("OPLS, 100 x 60000", lambda: ck.fit_opls(X, Z), 500)
    yield peak_memory("PCR, 100 x 60000", lambda: ck.fit_pcr(X, Z, 3), 500)
    yield peak_memory("binary eta, 100 x 60000", lambda: ck.binary_eta(X, Z[:, 0] > 0), 500)


def rows() -> Iterator[Row]:
    yield from closed_forms(50, 5, limit=1)
    yield from closed_forms(20_000, 100, limit=1.2)
    yield from closed_forms(100_000, 40, limit=1.2)
    yield from closed_forms(500_000, 4, limit=1.2)
    yield from closed_forms(2500, 2000, limit=1.2)
    yield from closed_forms(100, 20_000, limit=1.2)
    yield from kernels_and_losses(20, 3, limit=1)
    yield from kernels_and_losses(2000, 50, limit=1.2)
    yield from machines()
    yield from kernel_machines()
    yield from drawn_kernel_machines()
    yield resampling()
    yield from memory()


if __name__ == "__main__":
    sys.exit(report(rows()))
