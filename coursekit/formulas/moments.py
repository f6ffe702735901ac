"""Regression from the mean and covariance of v = (y, x), with the m responses first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import Shown, variable_names
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Matrix,
    Vector,
    as_cases,
    as_count,
    as_matrix,
    column_names,
)
from coursekit.formulas.regression import Regression

__all__ = ["conditional_normal", "mreg_from_moments"]

_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MomentRegression(Regression):
    """`conditional_covariance` is Sigma_y|x = Sigma_y - Sigma_yx Sigma_x^-1 Sigma_xy."""

    conditional_covariance: Matrix


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalNormal(Shown):
    """The normal distribution of the responses, given the predictors."""

    mean: Vector
    covariance: Matrix
    responses: Columns = None

    def _title(self) -> str:
        return "Conditional normal: mean, then covariance"

    def to_frame(self) -> pd.DataFrame:
        names = variable_names(self.responses, len(self.mean), "Y")
        return pd.DataFrame(np.column_stack([self.mean, self.covariance]), names, ["mean", *names])


def mreg_from_moments(
    mean: Cases, covariance: ArrayLike, m: int, *, A: Cases | None = None
) -> MomentRegression:
    """B_S = Sigma_x^-1 Sigma_xy and alpha = mu_y - B_S' mu_x.

    The first m variables are the responses. Sample moments give the OLS fit, and population
    moments the population coefficients. With a k x p matrix A, the predictors are w = Ax.

    >>> mreg_from_moments(mean=[10, 2], covariance=[[9, 2], [2, 4]], m=1).coefficients
    array([[9. ],
           [0.5]])
    """
    sigma, names = _as_covariance(covariance)
    m = as_count(m, "m, the number of responses,", most=len(sigma) - 1)
    mu = _one_case(mean, names, len(sigma), "mean")
    responses, columns = (None, None) if names is None else (names[:m], names[m:])
    mu_x, sigma_x, sigma_xy = mu[m:], sigma[m:, m:], sigma[m:, :m]
    if A is not None:
        rows = as_cases(A, columns, len(mu_x), "A")
        mu_x, sigma_x, sigma_xy = rows @ mu_x, rows @ sigma_x @ rows.T, rows @ sigma_xy
        columns = pd.Index(variable_names(None, len(rows), "w"))
    if _least_eigenvalue(sigma_x) < _ROUNDING:
        raise ValueError(
            "The predictors' covariance matrix is singular: one of them is constant or a "
            "combination of the others. Drop it" + ("." if A is None else ", or its row of A.")
        )
    slopes = np.linalg.solve(sigma_x, sigma_xy).astype(float)
    return MomentRegression(
        method="Least squares from the moments",
        intercept=mu[:m] - mu_x @ slopes,
        slopes=slopes,
        conditional_covariance=sigma[:m, :m] - sigma_xy.T @ slopes,
        columns=columns,
        responses=responses,
    )


def conditional_normal(
    mean: Cases, covariance: ArrayLike, m: int, given: Cases, *, A: Cases | None = None
) -> ConditionalNormal:
    """The distribution of y given x = `given`, or given Ax = `given`, when (y, x) is normal.

    >>> y = conditional_normal(mean=[10, 2], covariance=[[9, 2], [2, 4]], m=1, given=[6])
    >>> y.mean, y.covariance
    (array([12.]), array([[8.]]))
    """
    model = mreg_from_moments(mean, covariance, m, A=A)
    x = _one_case(given, model.columns, len(model.slopes), "given")
    return ConditionalNormal(
        model.intercept + x @ model.slopes, model.conditional_covariance, model.responses
    )


def _one_case(values: Cases, names: Columns, p: int, name: str) -> Vector:
    rows = as_cases(values, names, p, name)
    if len(rows) != 1:
        raise ValueError(f"{name} must be one list of {p} value(s), but it holds {rows.size}.")
    return rows[0]


def _as_covariance(values: ArrayLike) -> tuple[Matrix, Columns]:
    if isinstance(values, pd.DataFrame) and set(values.index) == set(values.columns):
        values = values.loc[values.columns]
    sigma = as_matrix(values, "covariance")
    if len(sigma) < 2 or sigma.shape != sigma.T.shape:
        raise ValueError(
            "covariance must be square, with a row for each response and then for each "
            f"predictor, but its shape is {sigma.shape}."
        )
    if not np.allclose(_correlation(sigma), _correlation(sigma.T), rtol=0, atol=1e-8):
        raise ValueError("covariance is not symmetric. Check entry (i, j) against entry (j, i).")
    if _least_eigenvalue(sigma) < -_ROUNDING:
        raise ValueError(
            "covariance gives some combination of the variables a negative variance, so it is "
            "not a covariance matrix. Check its entries, or give them with more digits."
        )
    return sigma, column_names(values)


def _correlation(sigma: Matrix) -> Matrix:
    sd = np.sqrt(np.abs(sigma.diagonal()))
    sd[sd == 0] = 1
    return sigma / np.outer(sd, sd)


def _least_eigenvalue(sigma: Matrix) -> float:
    return np.linalg.eigvalsh(_correlation(sigma))[0]
