"""Multivariate linear regression by least squares: the mreg1 and mreg2 models."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import LinearFit, variable_names
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Matrix,
    Vector,
    as_cases,
    as_count,
    as_matrix,
    check_paired,
    column_names,
)
from coursekit.formulas.least_squares import SampleSizeWarning, column_lengths, least_squares
from coursekit.formulas.scatter import centre

__all__ = [
    "cross_covariance",
    "fit_constructed",
    "fit_mreg",
    "mreg_coefficients",
    "required_sample_size",
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regression(LinearFit):
    """y = intercept + slopes'x, for one response or for m."""

    method: str
    responses: Columns = None

    @property
    def coefficients(self) -> Matrix:
        """B-hat: the intercepts in the first row, then the slopes."""
        return np.concatenate([[self.intercept], self.slopes])

    def _title(self) -> str:
        return self.method

    def to_frame(self) -> pd.DataFrame:
        """B-hat, with a column for each response."""
        table = super().to_frame()
        return table.set_axis(variable_names(self.responses, table.shape[1], "Y"), axis=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionFit(Regression):
    """A regression fitted to data. `fitted` and `residuals` have the shape of Z."""

    fitted: Matrix
    residuals: Matrix


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeastSquaresFit(RegressionFit):
    """The OLS fit. `variance_factors` is the diagonal of (X'X)^-1, the constant's first."""

    variance_factors: Vector

    @property
    def residual_covariance(self) -> Matrix:
        """The estimate of Sigma_eps: E'E / (n - p - 1), as the constant counts as a column."""
        return self.residuals.T @ self.residuals / self._degrees_of_freedom()

    @property
    def standard_errors(self) -> Matrix:
        """The standard error of each entry of `coefficients`."""
        variances = (self.residuals**2).sum(axis=0) / self._degrees_of_freedom()
        return np.sqrt(np.multiply.outer(self.variance_factors, variances))

    def _degrees_of_freedom(self) -> int:
        if (left := len(self.residuals) - len(self.variance_factors)) == 0:
            raise ValueError(
                "With n = p + 1 cases the fit is exact, which leaves nothing to estimate the "
                "error variance from. Use more cases or fewer predictors."
            )
        return left


class Centred(NamedTuple):
    """Checked regression data, centred so that no estimator has to handle the intercept."""

    X: Matrix
    Z: Matrix
    x_mean: Vector
    z_mean: Vector
    columns: Columns
    responses: Columns
    flat: bool  # Z came as a flat list, so results lose their response axis

    def like_z(self, values: Matrix) -> Any:
        return values.T[0] if self.flat else values

    def fit_fields(self, slopes: Matrix, method: str) -> dict[str, Any]:
        """What every RegressionFit holds, given its slopes."""
        fitted = np.matmul(self.X, slopes, out=np.empty_like(self.Z))
        residuals = self.Z - fitted
        fitted += self.z_mean
        return {
            "method": method,
            "intercept": self.like_z(self.z_mean - self.x_mean @ slopes),
            "slopes": self.like_z(slopes),
            "fitted": self.like_z(fitted),
            "residuals": self.like_z(residuals),
            "columns": self.columns,
            "responses": self.responses,
        }


def as_centred(X: Cases, Z: Cases) -> Centred:
    predictors, responses = as_matrix(X), as_matrix(Z, "Z")
    check_paired(X=X, Z=Z)
    if len(predictors) < 2:
        raise ValueError("There is only one case. Give X and Z a row for each of two or more.")
    (x_mean, predictors), (z_mean, responses) = centre(predictors), centre(responses)
    flat = responses.shape[1] == 1 and np.ndim(Z) == 1  # type: ignore[arg-type]
    return Centred(predictors, responses, x_mean, z_mean, column_names(X), column_names(Z), flat)


def cross_covariance(X: Cases, Z: Cases, *, ddof: int = 1) -> Matrix:
    """Sigma-hat_xy, p x m, with divisor n - ddof.

    >>> cross_covariance([[1, 0], [2, 1], [3, 5]], [2, 4, 6])
    array([2., 5.])
    """
    data = as_centred(X, Z)
    divisor = len(data.X) - as_count(ddof, "ddof", least=0, most=1)
    return data.like_z(data.X.T @ data.Z / divisor)


def mreg_coefficients(design: Cases, Z: Cases) -> Matrix:
    """B-hat = (X'X)^-1 X'Z for the mreg1 model, whose design matrix includes the column of ones.

    >>> mreg_coefficients([[1, 0], [1, 1], [1, 2]], [[1, 5], [3, 4], [5, 3]]).round(9)
    array([[ 1.,  5.],
           [ 2., -1.]])
    """
    X = as_matrix(design, "design")
    if X.shape[1] < 2 or (X[:, 0] != 1).any():
        raise ValueError(
            "The design matrix must have a first column of ones, then the predictors. "
            "Add that column, or call fit_mreg(X, Z), which adds it for you."
        )
    check_paired(design=design, Z=Z)
    return fit_mreg(X[:, 1:], Z).coefficients


def fit_mreg(X: Cases, Z: Cases) -> LeastSquaresFit:
    """Regress each column of Z on X and a constant, by least squares (the mreg2 model).

    >>> fit_mreg({"dose": [0, 1, 2, 3]}, {"up": [1, 3, 4, 8], "down": [5, 4, 2, 1]})
    Least squares
              up  down
    Constant 0.7   5.1
    dose     2.2  -1.4
    """
    data = as_centred(X, Z)
    n, p = data.X.shape
    cause = (
        f"there are {p} predictors and only {n} cases"
        if n <= p
        else "a column of X is constant or a combination of the others (X takes no column of ones)"
    )
    slopes, root = least_squares(
        data.X, data.Z, f"X'X is singular: {cause}. Drop columns, or use fit_ridge or fit_opls."
    )
    factors = np.append(1 / n + ((data.x_mean @ root) ** 2).sum(), column_lengths(root.T) ** 2)
    return LeastSquaresFit(**data.fit_fields(slopes, "Least squares"), variance_factors=factors)


def required_sample_size(m: int, k: int) -> int:
    """The cases wanted for m responses on k constructed predictors: max((m+k)^2, mk + 30, 10k).

    >>> required_sample_size(m=2, k=2), required_sample_size(m=3, k=5)
    (34, 64)
    """
    m, k = as_count(m, "m"), as_count(k, "k")
    return max((m + k) ** 2, m * k + 30, 10 * k)


def fit_constructed(X: Cases, Z: Cases, directions: ArrayLike) -> RegressionFit:
    """Least squares on the constructed predictors w = directions'x, with slopes on the x scale.

    `directions` is p x k, a column for each w. Row names, if any, are matched to X's columns.
    Too few cases for `required_sample_size` give a warning.

    >>> X = np.random.default_rng(1).normal(size=(40, 2))
    >>> fit_constructed(X, 3 * X[:, 0] + 3 * X[:, 1], directions=[1, 1]).slopes
    array([3., 3.])
    """
    data = as_centred(X, Z)
    p = data.X.shape[1]
    table = directions.T if isinstance(directions, pd.DataFrame) else directions
    if not isinstance(table, pd.DataFrame | pd.Series):
        table = as_matrix(directions, "directions").T
        if table.shape[1] != p:
            raise ValueError(
                f"directions needs a row for each of the {p} columns of X, but has "
                f"{table.shape[1]}. Give a column for each constructed predictor."
            )
    eta = as_cases(table, data.columns, p, "directions").T
    # A direction along which X does not vary leaves rounding error, which must not be fitted.
    varies = column_lengths(data.X @ eta) > 1e-12 * column_lengths(data.X) @ np.abs(eta)
    slopes = slopes_on_directions(data, eta * varies)
    return RegressionFit(**data.fit_fields(slopes, "Least squares on constructed predictors"))


def slopes_on_directions(data: Centred, directions: Matrix) -> Matrix:
    """Regress Z on the scores X @ directions, and carry the slopes back to x."""
    (n, m), k = data.Z.shape, directions.shape[1]
    on_scores, _ = least_squares(
        data.X @ directions,
        data.Z,
        f"The {k} constructed predictors are collinear or constant, as they must be if they "
        "outnumber the columns or the cases of X. Use fewer directions or responses.",
    )
    if n < (wanted := required_sample_size(m, k)):
        warnings.warn(
            f"{m} response(s) on {k} constructed predictor(s) call for {wanted} cases, "
            f"and there are {n}. Expect overfitting.",
            SampleSizeWarning,
            stacklevel=3,
        )
    return directions @ on_scores
