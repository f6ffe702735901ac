"""The three kernels. Two flat lists give one number; tables give a value for each pair of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import comb, factorial
from typing import Any

import numpy as np
import pandas as pd

from coursekit.formulas.inputs import (
    Cases,
    Matrix,
    as_array,
    as_cases,
    as_count,
    as_positive,
    column_names,
)

__all__ = ["linear_kernel", "polynomial_kernel", "radial_kernel"]


def linear_kernel(x: Cases, w: Cases | None = None) -> Any:
    """K(x, w) = x'w. One table alone gives its Gram matrix.

    >>> linear_kernel([1, 2], [3, -1])
    1.0
    """
    return _evaluate(_inner_products, x, w)


def polynomial_kernel(x: Cases, w: Cases | None = None, *, degree: int) -> Any:
    """K(x, w) = (1 + x'w)^degree.

    >>> polynomial_kernel([1, 2], [3, -1], degree=3)
    8.0
    """
    return _evaluate(Polynomial(as_count(degree, "degree")), x, w)


def radial_kernel(x: Cases, w: Cases | None = None, *, gamma: float) -> Any:
    """K(x, w) = exp(-gamma ||x - w||^2).

    >>> round(radial_kernel([1, 2], [2, 1], gamma=0.5), 4)
    0.3679
    """
    return _evaluate(Radial(as_positive(gamma, "gamma")), x, w)


@dataclass(frozen=True)
class Polynomial:
    degree: int

    def __call__(self, X: Matrix, W: Matrix) -> Matrix:
        values = _inner_products(X, W)
        values += 1
        try:
            with np.errstate(over="raise"):
                for block in np.array_split(values, 1 + values.size // 2**15):
                    base = block.copy()
                    for _ in range(self.degree - 1):  # much quicker than the general power
                        block *= base
        except FloatingPointError:
            raise ValueError(
                "The kernel overflows. Standardise the columns, or lower the degree."
            ) from None
        return values

    def __str__(self) -> str:
        return f"polynomial kernel of degree {self.degree}"

    def terms(self, p: int) -> int:
        """How many monomials p variables have, the constant included."""
        return comb(p + self.degree, p)

    def monomials(self, X: Matrix) -> Matrix:
        """The features h(x) with K(x, w) = 1 + h(x)'h(w), by the multinomial theorem."""
        from sklearn.preprocessing import PolynomialFeatures

        expansion = PolynomialFeatures(self.degree, include_bias=False).fit(X)
        powers = np.column_stack([expansion.powers_, self.degree - expansion.powers_.sum(axis=1)])
        factorials = np.array([factorial(k) for k in range(self.degree + 1)], dtype=float)
        return expansion.transform(X) * np.sqrt(factorials[-1] / factorials[powers].prod(axis=1))


@dataclass(frozen=True)
class Radial:
    gamma: float

    def __call__(self, X: Matrix, W: Matrix) -> Matrix:
        x, w = X - W[0], W - W[0]
        x_squares, w_squares = (np.einsum("ij,ij->i", rows, rows) for rows in (x, w))
        if self.gamma * w_squares.max() < 1e5:
            # One product gives 2 x'w - x'x - w'w, and spares two passes over the result.
            left = np.column_stack([2 * x, -x_squares, -np.ones(len(x))])
            exponents = self.gamma * left @ np.column_stack([w, np.ones(len(w)), w_squares]).T
            np.minimum(exponents, 0, out=exponents)
        else:  # expanding the square would cancel too many digits
            from scipy.spatial.distance import cdist

            exponents = -self.gamma * cdist(X, W, "sqeuclidean")
        return np.exp(exponents, out=exponents)

    def __str__(self) -> str:
        return f"radial kernel with gamma = {self.gamma:g}"


Kernel = Polynomial | Radial


def _inner_products(X: Matrix, W: Matrix) -> Matrix:
    return X @ W.T


def _evaluate(kernel: Callable[[Matrix, Matrix], Matrix], x: Cases, w: Cases | None) -> Any:
    x, w = map(_named_case, (x, x if w is None else w))
    first = as_array(x, "x")
    if first.ndim > 2 or first.size == 0:
        raise ValueError(f"x must be one case or a table of cases, but its shape is {first.shape}.")
    X = np.atleast_2d(first)
    names = x.index if isinstance(x, pd.Series) else column_names(x)
    W = as_cases(w, names, X.shape[1], "w")
    values = kernel(X, W)
    if len(W) == 1 and not isinstance(w, Mapping) and np.ndim(w) < 2:
        values = values[:, 0]
    if first.ndim < 2:
        values = values[0]
    return values if values.ndim else float(values)


def _named_case(values: Cases) -> Any:
    one_case = isinstance(values, Mapping) and all(np.ndim(v) == 0 for v in values.values())
    return pd.Series(values) if one_case else values
