"""OPLS for a binary response, and large-sample inference for the OPLS direction eta."""

import warnings
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import LinearClassifier, Shown, variable_names
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Grouped,
    Matrix,
    Vector,
    as_cases,
    as_fraction,
    as_grouped,
    as_positions,
    listed,
)
from coursekit.formulas.least_squares import (
    SampleSizeWarning,
    column_lengths,
    inverse_root,
    principal_axes,
)
from coursekit.formulas.logistic import fit_logistic, rho_hat
from coursekit.formulas.regression import as_centred
from coursekit.formulas.scatter import centre

__all__ = ["binary_covariance", "binary_eta", "fit_binary_opls", "opls_eta"]

Sampling = Literal["iid", "two-sample"]


class WaldTest(NamedTuple):
    statistic: float
    df: int
    pvalue: float


@dataclass(frozen=True, eq=False, repr=False)
class EtaEstimate(Shown):
    """eta-hat, for which sqrt(n) (eta-hat - eta) is about N(0, Sigma_w)."""

    eta: Vector
    columns: Columns
    _root: Matrix  # n x p, with root'root = Sigma-hat_w, which is p x p and seldom needed whole

    @property
    def sigma_w(self) -> Matrix:
        """Sigma-hat_w."""
        return self._root.T @ self._root

    @property
    def standard_errors(self) -> Vector:
        """The standard error of each entry of eta-hat."""
        return column_lengths(self._root) / np.sqrt(len(self._root))

    @property
    def pvalues(self) -> Vector:
        """The two-sided p-value for each eta_j = 0."""
        from scipy.special import ndtr

        if not (errors := self.standard_errors).all():
            flat = listed(self.to_frame().index[errors == 0])
            raise ValueError(f"The standard error is 0 for {flat}. Drop what does not vary.")
        return 2 * ndtr(-np.abs(self.eta) / errors)

    def intervals(self, level: float = 0.95) -> Matrix:
        """A row (lower, upper) for each eta_j. Rescaling them gives no interval for beta_j."""
        reach = NormalDist().inv_cdf((1 + as_fraction(level, "level")) / 2) * self.standard_errors
        return np.column_stack([self.eta - reach, self.eta + reach])

    def test(self, A: Cases | None = None, *, variables: Any = None) -> WaldTest:
        """The Wald test of A eta = 0, which is also A beta = 0. By default it tests eta = 0.

        Instead of A, give the `variables` whose entries are 0: names, or positions if X had none.
        """
        from scipy.special import chdtrc

        if A is not None and variables is not None:
            raise ValueError("Give either A or variables, not both.")
        if A is None:
            chosen = slice(None) if variables is None else self._positions(variables)
            estimate, root = self.eta[chosen], self._root[:, chosen]
        else:
            rows = _independent_rows(as_cases(A, self.columns, len(self.eta), "A"))
            estimate, root = rows @ self.eta, self._root @ rows.T
        n, df = root.shape
        whitener = inverse_root(
            root,
            f"The covariance of the {df} tested entries is singular: they outnumber the cases, "
            "or a variable is constant or repeats others. Test fewer, with variables=[...].",
        )
        if n < 10 * df:
            warnings.warn(
                f"With {df} degrees of freedom and {n} cases, the p-value may be far too small.",
                SampleSizeWarning,
                stacklevel=2,
            )
        statistic = float(n * ((estimate @ whitener) ** 2).sum())
        return WaldTest(statistic, df, float(chdtrc(df, statistic)))

    def _positions(self, variables: Any) -> Any:
        wanted: list[Any] = [variables] if np.isscalar(variables) else list(variables)
        if not wanted:
            raise ValueError("variables is empty. Name at least one.")
        if self.columns is None:
            return np.unique(as_positions(wanted, "variables", len(self.eta)))
        if unknown := [name for name in wanted if name not in self.columns]:
            raise ValueError(f"X has no column {listed(unknown)}. It has {listed(self.columns)}.")
        return np.unique(self.columns.get_indexer(wanted))

    def _title(self) -> str:
        return "The OPLS direction eta, with 95% intervals"

    def to_frame(self) -> pd.DataFrame:
        """Each estimate, with its standard error and 95% interval."""
        return pd.DataFrame(
            np.column_stack([self.eta, self.standard_errors, self.intervals()]),
            variable_names(self.columns, len(self.eta)),
            ["Estimate", "Std. Error", "Lower", "Upper"],
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BinaryOPLS(LinearClassifier):
    """slopes = multiplier * eta. `inference` has the tests and intervals for eta."""

    eta: Vector
    multiplier: float
    inference: EtaEstimate

    def rho(self, X: Cases) -> Vector:
        """The estimated probability that each case is in `classes[1]`."""
        return rho_hat(self.esp(X))

    def _title(self) -> str:
        return f"Binary OPLS for group {self.classes[1]}, lambda-hat = {self.multiplier:.6g}"


def binary_covariance(X: Cases, y: ArrayLike) -> Vector:
    """pi_1 pi_0 (xbar_1 - xbar_0), which is Sigma-hat_xY for a 0/1 response and the divisor n.

    >>> binary_covariance([1, 2, 3, 10], [0, 0, 0, 1])
    array([1.5])
    """
    data = as_grouped(X, y, "y", two=True)
    share, in_1 = data.codes.mean(), data.codes == 1
    return share * (1 - share) * (data.X[in_1].mean(axis=0) - data.X[~in_1].mean(axis=0))


def binary_eta(X: Cases, y: ArrayLike, *, sampling: Sampling = "iid") -> EtaEstimate:
    """Estimate eta for two groups, the later label being group 1.

    For iid cases eta = pi_1 pi_0 (mu_1 - mu_0). For two independent samples, eta = mu_1 - mu_0.

    >>> estimate = binary_eta([1, 3, 4, 8], [0, 0, 1, 1], sampling="two-sample")
    >>> estimate.eta, estimate.sigma_w.round(9)
    (array([4.]), array([[20.]]))
    """
    return _binary_eta(as_grouped(X, y, "y", two=True), sampling)


def opls_eta(X: Cases, y: ArrayLike) -> EtaEstimate:
    """Estimate eta = Cov(x, Y) for iid cases with one numerical response. The divisor is n - 1.

    >>> opls_eta([1, 2, 3], [1, 2, 6]).eta
    array([2.5])
    """
    data = as_centred(X, y)
    n, m = data.Z.shape
    if m > 1:
        raise ValueError(f"y has {m} columns. Give one response at a time.")
    mean, products = centre(data.X * data.Z)
    return EtaEstimate(mean * n / (n - 1), data.columns, products / np.sqrt(n - 1))


def fit_binary_opls(X: Cases, y: ArrayLike, *, sampling: Sampling = "iid") -> BinaryOPLS:
    """Logistic regression on the one score eta-hat'x. Both samplings give the same slopes.

    >>> fit = fit_binary_opls([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1])
    >>> fit.eta.round(4), fit.rho([0, 1]).round(4)
    (array([0.0833]), array([0.3333, 0.6667]))
    """
    data = as_grouped(X, y, "y", two=True)
    estimate = _binary_eta(data, sampling)
    score = data.X @ estimate.eta
    if (np.abs(estimate.eta) <= 1e-12 * estimate.standard_errors).all():
        raise ValueError("The groups have the same mean, so eta-hat is 0. Try fit_qda or a kernel.")
    if score[data.codes == 0].max() <= score[data.codes == 1].min():
        raise ValueError(
            "The score eta-hat'x separates the groups, so its logistic slope is infinite. Use "
            "binary_eta for inference, or fit_lda(X, y, dispersion='identity') to classify by it."
        )
    on_score = fit_logistic(score, data.codes)
    multiplier = float(on_score.slopes[0])
    return BinaryOPLS(
        intercept=on_score.intercept,
        slopes=multiplier * estimate.eta,
        columns=data.columns,
        classes=data.classes,
        eta=estimate.eta,
        multiplier=multiplier,
        inference=estimate,
    )


def _binary_eta(data: Grouped, sampling: Sampling) -> EtaEstimate:
    n = len(data.X)
    if sampling not in ("iid", "two-sample"):
        raise ValueError(f"sampling must be 'iid' or 'two-sample', but it is {sampling!r}.")
    if np.bincount(data.codes).min() < 2:
        raise ValueError("A group of one case has no variance. Give each group two or more.")
    if sampling == "iid":
        eta, products = centre(centre(data.X)[1] * (data.codes - data.codes.mean())[:, None])
        return EtaEstimate(eta, data.columns, products / np.sqrt(n - 1))
    root = data.X.take(data.codes.astype(bool).argsort(kind="stable"), axis=0)
    groups = np.split(root, [n - data.codes.sum()])
    mean_0, mean_1 = (centre(group, out=group)[0] for group in groups)
    for group in groups:
        group *= np.sqrt(n / len(group) / (len(group) - 1))
    return EtaEstimate(mean_1 - mean_0, data.columns, root)


def _independent_rows(A: Matrix) -> Matrix:
    """Rows that state the same hypothesis as A, as many as its rank."""
    left, lengths, _ = principal_axes(A)
    if not len(lengths):
        raise ValueError("A is all zeros, so it tests nothing. Give a row for each constraint.")
    return A if len(lengths) == len(A) else left.T @ A
