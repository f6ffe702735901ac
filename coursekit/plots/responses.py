"""Response plots and residual plots. The fit is always on the horizontal axis."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coursekit import formulas
from coursekit.formulas import inputs
from coursekit.formulas.fits import Predictor
from coursekit.formulas.inputs import Cases, Labels, Positions, Vector
from coursekit.plots import style
from coursekit.plots.style import Axes

__all__ = ["plot_logistic_response", "plot_residuals", "plot_response", "plot_svm_response"]


def plot_response(
    fit: Predictor, X: Cases, y: Cases, *, response: int | str | None = None, ax: Axes | None = None
) -> Axes:
    """Y against its fitted value, with the identity line. A tree gives a dot plot for each leaf.

    With several responses, `response` is the name or position of the one to show.
    """
    fitted, observed, name = _one_response(fit, X, y, response)
    ax = style.axes(ax, f"Fitted {name}", f"Observed {name}")
    style.points(ax, fitted, observed)
    ax.axline((fitted.mean(),) * 2, slope=1, color="black", linewidth=1, label="Identity line")
    style.legend(ax)
    return ax


def plot_residuals(
    fit: Predictor, X: Cases, y: Cases, *, response: int | str | None = None, ax: Axes | None = None
) -> Axes:
    """Residuals against fitted values, with the line r = 0."""
    fitted, observed, name = _one_response(fit, X, y, response)
    ax = style.axes(ax, f"Fitted {name}", "Residual")
    style.points(ax, fitted, observed - fitted)
    ax.axhline(0, color="black", linewidth=1)
    return ax


def plot_logistic_response(
    fit: Any, X: Cases, y: ArrayLike, *, slices: int = 10, ax: Axes | None = None
) -> Axes:
    """Y against the ESP, with the logistic curve and the share of ones in each slice of cases.

    The model fits if the steps follow the curve.
    """
    esp, classes, codes = _two_groups(fit, X, y)
    slices = inputs.as_count(slices, "slices")
    ax = _binary_axes(ax, esp, classes, codes, "Y", heights=(0, 1))
    grid = np.linspace(esp.min(), esp.max(), 200)
    style.curve(ax, grid, formulas.rho_hat(grid), "Logistic curve")
    starts = np.unique(np.quantile(esp, np.arange(slices) / slices, method="higher"))
    in_slice = starts.searchsorted(esp, side="right") - 1
    shares = np.bincount(in_slice, codes) / np.bincount(in_slice)
    steps = np.append(starts, esp.max()), np.append(shares, shares[-1])
    style.curve(ax, *steps, "Share of ones in a slice", drawstyle="steps-post")
    style.legend(ax)
    return ax


def plot_svm_response(
    fit: Any, X: Cases, z: ArrayLike, *, span: float = 1 / 3, ax: Axes | None = None
) -> Axes:
    """Z against the ESP, with lowess on a share `span` of the cases as a visual aid."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    esp, classes, codes = _two_groups(fit, X, z)
    span = inputs.as_fraction(span, "span")
    ax = _binary_axes(ax, esp, classes, codes, "Z", heights=(-1, 1))
    if np.ptp(esp) > 0:
        # Robustness iterations would discard the misclassified cases as outliers.
        smooth = lowess(2.0 * codes - 1, esp, frac=span, it=0, delta=np.ptp(esp) / 100)
        style.curve(ax, smooth[:, 0], smooth[:, 1], "Lowess")
    style.legend(ax)
    return ax


def _one_response(
    fit: Predictor, X: Cases, y: Cases, response: int | str | None
) -> tuple[Vector, Vector, str]:
    if getattr(fit, "classes", None) is not None:
        raise ValueError(
            "This plot is for regression. For a classifier use plot_logistic_response, "
            "plot_svm_response or plot_regions."
        )
    fitted, observed = inputs.as_matrix(fit.predict(X), "fit.predict(X)"), inputs.as_matrix(y, "y")
    inputs.check_paired(X=X, y=y)
    names, m = inputs.column_names(y), fitted.shape[1]
    if m > 1 and names is not None and getattr(fit, "responses", None) is not None:
        names = fit.responses  # type: ignore[attr-defined]
        observed = inputs.as_cases(y, names, m, "y")
    if observed.shape[1] != m:
        raise ValueError(
            f"The fit has {m} response(s) but y has {observed.shape[1]}. Give them all."
        )
    if names is not None and response in names:
        j = list(names).index(response)
    elif isinstance(response, str) or (response is None and m > 1):
        choices = inputs.listed(range(m) if names is None else names)
        raise ValueError(f"Say which response to plot: response= one of {choices}.")
    else:
        j = inputs.as_count(response or 0, "response", least=0, most=m - 1)
    return fitted[:, j], observed[:, j], "Y" if names is None else names[j]


def _two_groups(fit: Any, X: Cases, y: ArrayLike) -> tuple[Vector, Labels, Positions]:
    classes, codes = inputs.as_two_groups(y, "y")
    inputs.check_paired(X=X, y=y)
    return inputs.as_vector(fit.esp(X), "fit.esp(X)"), classes, codes


def _binary_axes(
    ax: Axes | None,
    esp: Vector,
    classes: Labels,
    codes: Positions,
    symbol: str,
    heights: tuple[int, int],
) -> Axes:
    ax = style.axes(ax, "ESP", symbol)
    ax.axvline(0, color=style.GREY, linestyle=":", linewidth=1)
    for code, (label, height) in enumerate(zip(classes, heights, strict=True)):
        name = None if tuple(classes) == heights else f"Group {label} ({symbol} = {height})"
        style.points(ax, esp[codes == code], np.full(np.sum(codes == code), height), code, name)
    ax.set_yticks(np.linspace(*heights, 3))
    return ax
