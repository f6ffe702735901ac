"""Linear and quadratic discriminant analysis."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.fits import Shown, variable_names
from coursekit.formulas.inputs import (
    Cases,
    Columns,
    Grouped,
    Labels,
    Matrix,
    Vector,
    as_array,
    as_cases,
    as_grouped,
    as_matrix,
    as_vector,
    column_names,
    listed,
)
from coursekit.formulas.scatter import (
    centred_groups,
    check_varying,
    pooled_moments,
    sums_of_squares,
    whitener,
)

__all__ = [
    "LdaFit",
    "QdaFit",
    "fit_lda",
    "fit_qda",
    "lda_from_moments",
    "pool_covariances",
    "pooled_covariance",
]

Dispersion: TypeAlias = Literal["pooled", "diagonal", "identity"]
Priors: TypeAlias = Literal["equal", "proportional"]


def pooled_covariance(X: Cases, groups: ArrayLike) -> Matrix:
    """S_pool, the sum of (n_j - 1) S_j over the G groups, divided by n - G.

    >>> pooled_covariance([1, 3, 10, 12, 14], ["a", "a", "b", "b", "b"]).round(4)
    array([[3.3333]])
    """
    return pooled_moments(as_grouped(X, groups))[1]


def pool_covariances(covariances: ArrayLike, sizes: ArrayLike) -> Any:
    """S_pool from each group's covariance matrix (or variance) S_j and its size n_j.

    >>> float(pool_covariances([2, 5], sizes=[2, 3]))
    4.0
    """
    S, n = np.atleast_1d(as_array(covariances, "covariances")), as_vector(sizes, "sizes")
    if len(S) != len(n) or (n < 1).any() or (n % 1).any() or n.sum() == len(n):
        raise ValueError(
            f"Give a whole-number size for each of the {len(S)} covariances: "
            "all at least 1, and one at least 2."
        )
    return np.einsum("j,j...->...", n - 1, S) / (n.sum() - len(n))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DiscriminantRule(Shown):
    """Allocates a case to the group with the largest score. A tie goes to the first label."""

    classes: Labels
    columns: Columns
    means: Matrix  # a row for each group

    @abstractmethod
    def _relative_scores(self, W: Cases) -> Matrix:
        """The scores, give or take a number for each case."""

    def _cases(self, W: Cases) -> Matrix:
        return as_cases(W, self.columns, self.means.shape[1], "W")

    def predict(self, W: Cases) -> Labels:
        """The group of each case."""
        return self.classes[self._relative_scores(W).argmax(axis=1)]

    def posterior(self, W: Cases) -> Matrix:
        """Each case's probability of each group, if the groups are normal."""
        scores = self._relative_scores(W)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def esp(self, W: Cases) -> Vector:
        """For two groups, the later label's score minus the earlier label's."""
        if len(self.classes) != 2:
            raise ValueError(f"An ESP needs two groups, not {len(self.classes)}. Use .scores(W).")
        scores = self._relative_scores(W)
        return scores[:, 1] - scores[:, 0]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LdaFit(DiscriminantRule):
    """d_j(w) = alpha_j + beta_j'w. `intercept` holds the alpha_j, and `slopes` is p x G."""

    intercept: Vector
    slopes: Matrix
    dispersion: str
    # The same for d_j - d_1. Far from the origin, subtracting the huge d_j would lose every digit.
    _contrast_intercept: Vector
    _contrast_slopes: Matrix

    def scores(self, W: Cases) -> Matrix:
        """d_j(w), with a row for each case and a column for each of `classes`."""
        return self.intercept + self._cases(W) @ self.slopes

    def _relative_scores(self, W: Cases) -> Matrix:
        return self._contrast_intercept + self._cases(W) @ self._contrast_slopes

    def _title(self) -> str:
        return f"Linear discriminant functions ({self.dispersion} dispersion)"

    def to_frame(self) -> pd.DataFrame:
        """alpha_j above beta_j, with a column for each group."""
        rows = ["Constant", *variable_names(self.columns, len(self.slopes))]
        return pd.DataFrame(np.vstack([self.intercept, self.slopes]), rows, self.classes)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QdaFit(DiscriminantRule):
    """A quadratic rule. `covariances` holds each group's S_j."""

    covariances: list[Matrix]
    _whiteners: list[Matrix]
    _constants: Vector

    def scores(self, W: Cases) -> Matrix:
        """-log det(S_j) / 2 - D_j^2 / 2, with a row for each case and a column for each group."""
        cases = self._cases(W)
        squared_distances = [
            sums_of_squares(((cases - mean) @ root).T)
            for mean, root in zip(self.means, self._whiteners, strict=True)
        ]
        return self._constants - np.column_stack(squared_distances) / 2

    def _relative_scores(self, W: Cases) -> Matrix:
        return self.scores(W)

    def _title(self) -> str:
        return "Quadratic discriminant analysis: group means"

    def to_frame(self) -> pd.DataFrame:
        """The means, with a column for each group."""
        rows = variable_names(self.columns, self.means.shape[1])
        return pd.DataFrame(self.means.T, rows, self.classes)


def fit_lda(
    X: Cases, groups: ArrayLike, dispersion: Dispersion = "pooled", priors: Priors = "equal"
) -> LdaFit:
    """Linear discriminant analysis with S_pool, its diagonal or the identity as the dispersion.

    For a subset of the variables, pass those columns. Proportional priors add log(n_j / n)
    to each alpha_j.

    >>> fit = fit_lda([1, 3, 7, 9], ["a", "a", "b", "b"])
    >>> fit.scores([4]).round(6), fit.predict([4])
    (array([[3., 0.]]), array(['a'], dtype=object))
    """
    data = as_grouped(X, groups)
    means, root = means_and_whitener(data, dispersion)
    offsets = log_priors(np.bincount(data.codes), priors)
    return _linear_rule(means, root, offsets, data.classes, data.columns, dispersion)


def lda_from_moments(means: Cases, covariance: Cases) -> LdaFit:
    """The linear discriminant rule for given group means (a row each) and a dispersion matrix.

    The groups are 1 to G, or the row labels of a data frame of means.

    >>> lda_from_moments([[0, 0], [2, 4]], [[1, 0], [0, 4]]).scores([1, 3])
    array([[0., 1.]])
    """
    columns = column_names(means)
    centres = as_matrix(means, "means").copy()
    G, p = centres.shape
    S = as_cases(covariance, columns, p, "covariance")
    if columns is not None and (names := column_names(covariance)) is not None:
        S = S[names.get_indexer(columns)] if len(S) == len(names) else S  # rows follow columns
    root = whitener(S) if len(S) == p and np.allclose(S, S.T, atol=0) else None
    if root is None:
        raise ValueError(f"covariance must be {p} x {p}, symmetric and positive definite.")
    labelled = isinstance(means, pd.DataFrame | pd.Series)
    classes = pd.DataFrame(means).index.to_numpy() if labelled else np.arange(1, G + 1)
    order = classes.argsort()
    return _linear_rule(centres[order], root, np.zeros(G), classes[order], columns, "given")


def fit_qda(X: Cases, groups: ArrayLike, priors: Priors = "equal") -> QdaFit:
    """Quadratic discriminant analysis: each group keeps its own covariance matrix S_j.

    >>> fit_qda([-1, 0, 1, -9, 0, 9], ["narrow"] * 3 + ["wide"] * 3).predict([-5, 0, 5])
    array(['wide', 'narrow', 'wide'], dtype=object)
    """
    data = as_grouped(X, groups)
    means, covariances, roots = [], [], []
    for label, (mean, deviations) in zip(data.classes, centred_groups(data), strict=True):
        n, p = deviations.shape
        if n <= p or (root := whitener(S := deviations.T @ deviations / (n - 1))) is None:
            raise ValueError(
                f"The covariance matrix of group {listed([label])} is singular ({n} cases, {p} "
                "variables). QDA needs more cases than variables in each group, and no constant "
                "or collinear variable. Use fewer variables, or fit_lda."
            )
        means.append(mean)
        covariances.append(S)
        roots.append(root)
    # det(root) is det(S) to the power -1/2.
    constants = np.linalg.slogdet(roots).logabsdet + log_priors(np.bincount(data.codes), priors)
    return QdaFit(
        classes=data.classes,
        columns=data.columns,
        means=np.array(means),
        covariances=covariances,
        _whiteners=roots,
        _constants=constants,
    )


def means_and_whitener(data: Grouped, dispersion: str) -> tuple[Matrix, Matrix]:
    """The group means, and A with A A' the inverse dispersion. A diagonal A comes as a vector."""
    _check_choice("dispersion", dispersion, Dispersion)
    (n, p), G = data.X.shape, len(data.classes)
    if dispersion == "identity":
        return np.array([mean for mean, _ in centred_groups(data)]), np.ones(p)
    if dispersion == "diagonal":
        means, variances = pooled_moments(data, diagonal=True)
        check_varying(variances, data.columns, "within every group, so diag(S_pool) is singular")
        return means, 1 / np.sqrt(variances)
    cause = f"{p} variables need at least {p + G} cases, and there are {n}"
    if n - G >= p:
        means, S = pooled_moments(data)
        if (root := whitener(S)) is not None:
            return means, root
        cause = "within the groups, a variable is constant or a linear combination of the others"
    raise ValueError(
        f"S_pool is singular: {cause}. "
        'Use fewer variables, dispersion="diagonal" or dispersion="identity".'
    )


def log_priors(sizes: ArrayLike, priors: str) -> Vector:
    """What the priors add to each group's score. Groups run along the last axis of `sizes`."""
    _check_choice("priors", priors, Priors)
    n = np.asarray(sizes)
    return np.zeros(n.shape) if priors == "equal" else np.log(n / n.sum(axis=-1, keepdims=True))


def _linear_rule(
    means: Matrix, root: Matrix, offsets: Vector, classes: Labels, columns: Columns, dispersion: str
) -> LdaFit:
    def times_inverse(rows: Matrix) -> Matrix:
        return rows * root**2 if root.ndim == 1 else rows @ root @ root.T

    beta, contrasts = times_inverse(means), times_inverse(means - means[0])
    return LdaFit(
        classes=classes,
        columns=columns,
        means=means,
        intercept=offsets - np.vecdot(beta, means) / 2,
        slopes=beta.T,
        dispersion=dispersion,
        _contrast_intercept=offsets - np.vecdot(contrasts, means + means[0]) / 2,
        _contrast_slopes=contrasts.T,
    )


def _check_choice(name: str, value: object, choices: object) -> None:
    if not isinstance(value, str) or value not in get_args(choices):
        raise ValueError(f"{name} must be one of {listed(get_args(choices))}, not {value!r}.")
