"""Logistic regression: the ESP, rho-hat, the class, and plain, ridge and lasso fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import LinearClassifier
from coursekit.formulas.inputs import (
    Cases,
    Vector,
    as_array,
    as_cases,
    as_grouped,
    as_positive,
    as_vector,
)
from coursekit.formulas.logistic_solver import lasso_estimate, maximum_likelihood, ridge_estimate

__all__ = [
    "LogisticFit",
    "esp",
    "fit_lasso_logistic",
    "fit_logistic",
    "fit_ridge_logistic",
    "logistic_class",
    "rho_hat",
]


def esp(intercept: float, slopes: Cases, x: Cases) -> Any:
    """The estimated sufficient predictor, intercept + slopes'x.

    One case gives a number, and a table of cases gives an array. If the slopes and x both have
    names (a dict, series or data frame), they are matched by name.

    >>> round(esp(-389.806, [2.26423, 2.83356], [9, 131]), 4)
    1.7684
    >>> esp(1, {"a": 2, "b": 10}, {"b": 1, "a": 3})
    17.0
    """
    constant = as_vector(intercept, "intercept")
    if constant.size != 1:
        raise ValueError("intercept must be one number. The order is esp(intercept, slopes, x).")
    given: Any = pd.Series(slopes) if isinstance(slopes, Mapping) else slopes
    beta = as_vector(given, "slopes")
    named = isinstance(given, pd.Series) and not given.index.equals(pd.RangeIndex(len(beta)))
    names = given.index if named else None
    values = constant[0] + as_cases(x, names, len(beta), "x") @ beta
    return float(values[0]) if len(values) == 1 and np.asarray(x).ndim < 2 else values


def rho_hat(esp: ArrayLike) -> Any:
    """The estimated probability of group 1, exp(ESP) / (1 + exp(ESP)).

    >>> round(rho_hat(1.7684), 4)
    0.8543
    >>> rho_hat([-1000, 0, 1000])
    array([0. , 0.5, 1. ])
    """
    with np.errstate(over="ignore"):  # 1 / inf is the right answer, 0
        rho = 1 / (1 + np.exp(-as_array(esp, "esp")))
    return rho if rho.ndim else float(rho)


def logistic_class(esp: ArrayLike) -> Any:
    """Group 1 if ESP >= 0, which is rho-hat >= 0.5, and group 0 otherwise.

    >>> logistic_class([-0.1, 0, 2])
    array([0, 1, 1])
    """
    group = (as_array(esp, "esp") >= 0).astype(int)
    return group if group.ndim else int(group)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogisticFit(LinearClassifier):
    """A logistic regression for the probability of `classes[1]`.

    `std_errors`, `z` and `pvalues` list the constant first. A penalised fit has none of them.
    """

    std_errors: Vector | None = None
    deviance: float | None = None
    method: str = "Logistic regression"

    def rho(self, X: Cases) -> Vector:
        """The estimated probability that each case is in `classes[1]`."""
        return rho_hat(self.esp(X))

    @property
    def z(self) -> Vector:
        """Each estimate over its standard error."""
        if self.std_errors is None:
            raise AttributeError("This fit has no standard errors. fit_logistic gives them.")
        return np.append(self.intercept, self.slopes) / self.std_errors

    @property
    def pvalues(self) -> Vector:
        """The two-sided Wald p-value of each coefficient."""
        from scipy.special import ndtr

        return 2 * ndtr(-np.abs(self.z))

    def _title(self) -> str:
        return f"{self.method} for the probability of group {self.classes[1]}"

    def to_frame(self) -> pd.DataFrame:
        """The coefficient table."""
        table = super().to_frame()
        if self.std_errors is None:
            return table
        return table.assign(
            **{"Std. Error": self.std_errors, "Est/SE": self.z, "p-value": self.pvalues}
        )


def fit_logistic(X: Cases, y: ArrayLike) -> LogisticFit:
    """Logistic regression by maximum likelihood. Group 1 is the later label in sorted order.

    Separated groups have no such estimate, and raise an error.

    >>> fit = fit_logistic([0, 0, 0, 1, 1, 1], ["no", "no", "yes", "no", "yes", "yes"])
    >>> fit.rho([0, 1]).round(4)
    array([0.3333, 0.6667])
    """
    data = as_grouped(X, y, "y", two=True)
    intercept, slopes, std_errors, deviance = maximum_likelihood(data)
    return LogisticFit(
        intercept=intercept,
        slopes=slopes,
        columns=data.columns,
        classes=data.classes,
        std_errors=std_errors,
        deviance=deviance,
    )


def fit_ridge_logistic(X: Cases, y: ArrayLike, lam: float) -> LogisticFit:
    """Minimise the summed logistic loss plus lam times the sum of squared slopes.

    The intercept is not penalised, and X is not rescaled.

    >>> fit_ridge_logistic([-2, -1, 1, 2], [0, 0, 1, 1], lam=1).slopes.round(3)
    array([0.715])
    """
    return _fit_penalised("Ridge", X, y, lam)


def fit_lasso_logistic(X: Cases, y: ArrayLike, lam: float) -> LogisticFit:
    """Minimise the summed logistic loss plus lam times the sum of absolute slopes.

    The intercept is not penalised, and X is not rescaled. A dropped variable's slope is exactly 0.

    >>> fit_lasso_logistic([[-2, 1], [-1, 0], [1, 1], [2, 0]], [0, 0, 1, 1], lam=1).slopes.round(3)
    array([1.012, 0.   ])
    """
    return _fit_penalised("Lasso", X, y, lam)


def _fit_penalised(penalty: str, X: Cases, y: ArrayLike, lam: float) -> LogisticFit:
    data = as_grouped(X, y, "y", two=True)
    estimate = ridge_estimate if penalty == "Ridge" else lasso_estimate
    intercept, slopes = estimate(data, as_positive(lam, "lam"))
    return LogisticFit(
        intercept=intercept,
        slopes=slopes,
        columns=data.columns,
        classes=data.classes,
        method=f"{penalty} logistic regression (lambda = {lam:g})",
    )
