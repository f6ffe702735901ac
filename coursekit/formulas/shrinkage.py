"""Competitors of least squares that also work when p > n: ridge, OPLS, the MMLE and PCR."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from coursekit.formulas.components import leading_components
from coursekit.formulas.inputs import Cases, Matrix, Vector, as_array, as_cases, as_count, listed
from coursekit.formulas.least_squares import (
    WELL_CONDITIONED,
    column_lengths,
    least_squares,
    principal_axes,
)
from coursekit.formulas.regression import Centred, RegressionFit, as_centred, slopes_on_directions
from coursekit.formulas.scatter import check_varying
from coursekit.formulas.threads import quiet_scipy

__all__ = ["fit_mmle", "fit_opls", "fit_pcr", "fit_ridge"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OPLSFit(RegressionFit):
    """`eta` is Sigma-hat_xy, and `multiplier` each response's slope on its own score eta'x."""

    eta: Matrix
    multiplier: Vector


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PCRFit(RegressionFit):
    """The k components are X @ `directions`, and their variances are the `eigenvalues`."""

    directions: Matrix
    eigenvalues: Vector


def fit_ridge(
    X: Cases,
    Z: Cases,
    lam: Cases,
    *,
    refit: bool = False,
    form: Literal["auto", "primal", "dual"] = "auto",
) -> RegressionFit:
    """Minimise RSS + lam ||slopes||^2, with X unscaled and the intercept unpenalised.

    One `lam` serves all responses (ridge a), or give one for each (ridge b). `refit=True` then
    regresses Z on the m ridge scores by least squares (ridge c).

    The primal form (X'X + lam I_p)^-1 X'Z equals the dual form X'(XX' + lam I_n)^-1 Z.
    By default the one with the smaller matrix is used.

    >>> fit_ridge([1, 2, 3], [2, 4, 6], lam=2).coefficients.round(9)
    array([2., 1.])
    """
    if form not in ("auto", "primal", "dual"):
        raise ValueError(f"form must be 'auto', 'primal' or 'dual', but it is {form!r}.")
    data = as_centred(X, Z)
    (n, p), m = data.X.shape, data.Z.shape[1]
    penalties = _as_penalties(lam, data)
    dual = p > n if form == "auto" else form == "dual"
    # Centring makes XX' singular along the vector of ones. Z has no part there, so fill it in.
    cross = data.X @ data.X.T if dual else data.X.T @ data.X
    if dual:
        cross += cross.trace() / n**2
    slopes = np.empty((p, m))
    for penalty in (distinct := np.unique(penalties)):
        these = penalties == penalty
        with quiet_scipy(len(cross)):
            slopes[:, these] = _ridge_slopes(data.X, data.Z[:, these], penalty, cross, dual)
    title = f"Ridge regression, lam = {listed(penalties if len(distinct) > 1 else distinct)}"
    if refit:
        slopes, title = slopes_on_directions(data, slopes), f"{title}, refitted on the scores"
    return RegressionFit(**data.fit_fields(slopes, title))


def _as_penalties(lam: Cases, data: Centred) -> Vector:
    m = data.Z.shape[1]
    if isinstance(lam, Mapping | pd.Series):
        lam = as_cases(lam, data.responses, m, "lam")
    penalties = as_array(lam, "lam").ravel()
    if len(penalties) not in (1, m) or (penalties < 0).any():
        raise ValueError(
            f"lam must be one number, 0 or more, or one for each of the {m} response(s), "
            f"but it is {listed(penalties)}."
        )
    return np.broadcast_to(penalties, m)


def _ridge_slopes(X: Matrix, Z: Matrix, lam: float, cross: Matrix, dual: bool) -> Matrix:
    from scipy.linalg import lapack

    if lam == 0:
        return least_squares(X, Z, "With lam = 0, X'X is singular. Use a lam above 0.")[0]
    scale = np.sqrt(cross.diagonal() + lam)[:, None]
    system = cross / scale
    system /= scale.T
    np.fill_diagonal(system, 1)
    # lam bounds the condition number. Only if that is not enough must it be estimated.
    in_doubt = np.linalg.norm(system) * scale.max() ** 2 > WELL_CONDITIONED * lam
    norm = lapack.dlange("1", system.T) if in_doubt else 0
    factor, failed = lapack.dpotrf(system.T, overwrite_a=True, clean=False)
    if failed or (in_doubt and lapack.dpocon(factor, norm)[0] < 1 / WELL_CONDITIONED):
        left, lengths, axes = principal_axes(X)
        return axes.T * (lengths / (lengths**2 + lam)) @ (left.T @ Z)
    solved = lapack.dpotrs(factor, (Z if dual else X.T @ Z) / scale)[0] / scale
    return X.T @ solved if dual else solved


def fit_opls(X: Cases, Z: Cases, *, refit: bool = False) -> OPLSFit:
    """One-component PLS: regress each response on its own score w_j = Sigma-hat_xy_j' x (OPLS a).

    Nothing is inverted, so p and m may both exceed n. `refit=True` regresses every response on
    all m scores (OPLS b).

    >>> fit = fit_opls([[1, 1], [2, 0], [3, 2]], [1, 2, 6])
    >>> fit.eta, round(float(fit.multiplier), 4)
    (array([2.5, 2. ]), 0.6721)
    """
    data = as_centred(X, Z)
    eta = data.X.T @ data.Z / (len(data.X) - 1)
    scores = data.X @ eta
    variation = (scores**2).sum(axis=0)
    # Where eta is zero, so are the slopes, whatever the multiplier.
    multiplier = (scores * data.Z).sum(axis=0) / np.where(variation > 0, variation, 1)
    slopes = slopes_on_directions(data, eta) if refit else multiplier * eta
    return OPLSFit(
        **data.fit_fields(slopes, "OPLS, refitted on the scores" if refit else "OPLS"),
        eta=data.like_z(eta),
        multiplier=data.like_z(multiplier),
    )


def fit_mmle(X: Cases, Z: Cases) -> RegressionFit:
    """The marginal estimator diag(Sigma-hat_x)^-1 Sigma-hat_xy: every one-predictor slope.

    It screens predictors. As a predictor it is poor, since correlated columns count twice:

    >>> fit_mmle([[1, 1], [2, 2], [3, 3]], [1, 2, 3]).slopes.round(9)
    array([1., 1.])
    """
    data = as_centred(X, Z)
    slopes = data.X.T @ data.Z / _varying_lengths(data)[:, None] ** 2
    return RegressionFit(**data.fit_fields(slopes, "Marginal estimator"))


def fit_pcr(
    X: Cases, Z: Cases, k: int, *, matrix: Literal["covariance", "correlation"] = "covariance"
) -> PCRFit:
    """Least squares on the first k principal components, with slopes on the x scale.

    >>> X = np.random.default_rng(1).normal(size=(40, 2))
    >>> fit_pcr(X, X @ [3, -1], k=2).slopes  # all the components: least squares
    array([ 3., -1.])
    """
    if matrix not in ("covariance", "correlation"):
        raise ValueError(f"matrix must be 'covariance' or 'correlation', but it is {matrix!r}.")
    data = as_centred(X, Z)
    n, p = data.X.shape
    k = as_count(k, "k, the number of components,", most=min(n - 1, p))
    if matrix == "covariance":
        squares, directions = leading_components(data.X, k)
    else:
        sd = _varying_lengths(data) / np.sqrt(n - 1)
        squares, directions = leading_components(data.X / sd, k)
        directions = directions / sd[:, None]
    title = f"Principal components regression, k = {k}, {matrix} matrix"
    return PCRFit(
        **data.fit_fields(slopes_on_directions(data, directions), title),
        directions=directions,
        eigenvalues=squares / (n - 1),
    )


def _varying_lengths(data: Centred) -> Vector:
    lengths = column_lengths(data.X)
    check_varying(lengths, data.columns, "over all the cases")
    return lengths
