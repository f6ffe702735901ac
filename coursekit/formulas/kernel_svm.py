"""Support vector machines with a polynomial or a radial kernel."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coursekit.formulas.active_set import between_bounds
from coursekit.formulas.fits import Shown, sign_rule_labels
from coursekit.formulas.gram import expansion
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Grouped,
    Labels,
    Matrix,
    Positions,
    Vector,
    as_cases,
    listed,
)
from coursekit.formulas.kernel_solver import solve_with_kernel
from coursekit.formulas.kernels import Kernel, Polynomial
from coursekit.formulas.margins import slack_and_support
from coursekit.formulas.svm_solver import ON_FENCE, TOLERANCE, best_intercept


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KernelSVM(Shown):
    """ESP = intercept + the sum of weights_i K(x, support_vectors_i).

    `support` lists the training rows on or past their fence, counting from 0. `slack` has each
    training case's hinge loss, and `objective` is their sum + lam weights' K weights.
    """

    kernel: Kernel
    lam: float
    intercept: float
    support: Positions
    weights: Vector
    support_vectors: Matrix
    slack: Vector
    objective: float
    classes: Labels
    columns: Columns
    # On raw data a polynomial kernel's terms are huge and cancel, so the fit keeps its monomials.
    _monomial_slopes: Vector | None = None

    def esp(self, X: Cases) -> Vector:
        """The estimated sufficient predictor of each case."""
        cases = as_cases(X, self.columns, self.support_vectors.shape[1])
        if isinstance(self.kernel, Polynomial) and self._monomial_slopes is not None:
            return self.intercept + self.kernel.monomials(cases) @ self._monomial_slopes
        return self.intercept + expansion(self.kernel, cases, self.support_vectors, self.weights)

    def predict(self, X: Cases) -> Labels:
        """The group of each case."""
        return sign_rule_labels(self.classes, self.esp(X))

    def _title(self) -> str:
        return (
            f"SVM, {self.kernel}, lam = {self.lam:g}: intercept {self.intercept:.6g}, "
            f"{len(self.support)} support vectors, ESP >= 0 predicts {listed(self.classes[1:])}"
        )

    def to_frame(self) -> pd.DataFrame:
        """The weight and slack of each support vector."""
        columns = {"weight": self.weights, "slack": self.slack[self.support]}
        return pd.DataFrame(columns, pd.Index(self.support, name="row"))


def fit_kernel_svm(data: Grouped, lam: float, kernel: Kernel) -> KernelSVM:
    X, z, cost = data.X, 2.0 * data.codes - 1, 1 / (2 * lam)
    found = solve_with_kernel(kernel, X, z, cost)
    intercept = best_intercept(found.scores, z)
    esp = _snapped(intercept + found.scores, z, found.weights, cost)
    slack, support = slack_and_support(z, esp, found.weights)
    return KernelSVM(
        kernel=kernel,
        lam=lam,
        intercept=intercept,
        support=support,
        weights=found.weights[support],
        support_vectors=X[support],
        slack=slack,
        objective=float(slack.sum() + lam * found.squared_norm),
        classes=data.classes,
        columns=data.columns,
        _monomial_slopes=found.monomial_slopes,
    )


def _snapped(esp: Vector, z: Vector, weights: Vector, cost: float) -> Vector:
    """The ESPs, with those that miss their fence only by the solver's rounding put on it."""
    miss = np.abs(esp - z)
    surely_on = between_bounds(weights, cost)
    rounding = min(miss[surely_on].max(initial=0), 10 * TOLERANCE)
    return np.where(miss <= rounding + ON_FENCE, z, esp)
