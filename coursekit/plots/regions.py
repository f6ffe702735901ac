"""How a rule divides the plane of two predictors."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas import Tree, inputs
from coursekit.formulas.fits import Predictor, variable_names
from coursekit.formulas.inputs import Cases, Matrix
from coursekit.plots import style
from coursekit.plots.drawn_trees import node_text
from coursekit.plots.style import Axes

__all__ = ["plot_margin", "plot_regions", "plot_tree_regions"]

_GRID = 250
_HATCHES = ("", "..", "//", "\\\\", "--", "||", "xx")


def plot_regions(fit: Predictor, X: Cases, groups: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The cases, over the region that any classifier gives to each group."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Patch

    data = inputs.as_grouped(X, groups)
    ax = _plane(ax, data.X, data.columns)
    across, up = np.meshgrid(np.linspace(*ax.get_xlim(), _GRID), np.linspace(*ax.get_ylim(), _GRID))
    grid = np.column_stack([across.ravel(), up.ravel()])
    cases = grid if data.columns is None else pd.DataFrame(grid, columns=data.columns)
    predicted = np.asarray(fit.predict(cases)).reshape(across.shape)
    known, found = data.classes.tolist(), pd.unique(predicted.ravel()).tolist()
    unshown = [label for label in found if label not in known]
    if unshown and (len(unshown) == len(found) or len(unshown) > len(_HATCHES)):
        raise ValueError(
            f"The fit predicts {inputs.listed(unshown)}, but groups holds {inputs.listed(known)}. "
            "Give a classifier and its own labels; for a regression tree use plot_tree_regions."
        )
    style.grouped_points(ax, data.X, data.classes, data.codes)
    markers, keys = ax.lines[-len(known) :], []
    for code, label in enumerate(known + unshown):
        inside, hatch = (predicted == label).astype(float), _HATCHES[code % len(_HATCHES)]
        fill, ink = to_rgba(style.color(code), 0.1), to_rgba(style.color(code), 0.25)
        area = ax.contourf(across, up, inside, [0.5, 1.5], colors=[fill], hatches=[hatch])
        area.set_edgecolor(ink)
        if np.ptp(inside):
            ax.contour(across, up, inside, [0.5], colors="black", linewidths=0.9)
        swatch = Patch(facecolor=fill, edgecolor=ink, hatch=hatch)
        keys.append((swatch, *markers[code : code + 1]))
    labels = [style.literal(label) for label in known + unshown]
    style.legend(ax, handles=keys, labels=labels, handleheight=1.3)
    return ax


def plot_tree_regions(tree: Tree, X: Cases, *, values: bool = True, ax: Axes | None = None) -> Axes:
    """The boxes R1, R2, ... of a tree on two quantitative predictors, over the cases."""
    matrix, columns = inputs.as_matrix(X), inputs.column_names(X)
    ax = _plane(ax, matrix, columns)
    names = [str(name) for name in variable_names(columns, 2)]
    regions = tree.regions()
    for condition in (condition for region in regions for condition in region.conditions):
        if condition.variable not in names or condition.threshold is None:
            raise ValueError(
                f"The tree splits on '{condition}', which is not a threshold on "
                f"{inputs.listed(names)}. Give X the two columns that the tree uses."
            )
    ax.plot(*matrix.T, ".", color=style.BLUE, markersize=4, alpha=0.5)
    for j, region in enumerate(regions, start=1):
        left, right = np.clip(region.bounds(names[0]), *ax.get_xlim())
        low, high = np.clip(region.bounds(names[1]), *ax.get_ylim())
        if left < right and low < high:
            ax.plot([left, right, right], [high, high, low], color="black", linewidth=1.2, zorder=4)
            text = f"R{j}\n{node_text(region.prediction, region.size)}" if values else f"R{j}"
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.5}
            centre = (left + right) / 2, (low + high) / 2
            if len(regions) <= 20:
                ax.text(*centre, style.literal(text), ha="center", va="center", bbox=box)
    return ax


def plot_margin(
    fit: Any,
    X: Cases,
    z: ArrayLike,
    *,
    boundary: bool = True,
    fences: bool = True,
    support: bool = True,
    names: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The boundary ESP = 0, the fences ESP = -1 and 1, and rings on the support vectors.

    `fit` is an SVM, a pair (intercept, slopes), or None for the cases alone. The support vectors
    are the cases with Z x ESP <= 1. `names` labels each case. Switch off what a question asks for.
    """
    data = inputs.as_grouped(X, z, "z", two=True)
    ax = _plane(ax, data.X, data.columns)
    if few := len(data.X) <= style.FEW:
        _graph_paper(ax, data.X)
    style.grouped_points(ax, data.X, data.classes, data.codes)
    if names is not None:
        inputs.check_paired(X=X, names=names)
        for name, case in zip(inputs.as_labels(names, "names"), data.X, strict=True):
            ax.annotate(style.literal(name), case, (7, 6), textcoords="offset points")
    if fit is not None:
        esp = _esp_of(fit, data.columns)
        if boundary:
            _level_lines(ax, esp, [0], "Boundary", "-")
        if fences:
            _level_lines(ax, esp, [-1, 1], "Fences", "--")
        if support:
            ringed = data.X[(2 * data.codes - 1) * esp(data.X) <= 1 + 1e-6]
            ring: dict[str, Any] = {
                "markersize": 13 if few else 9,
                "fillstyle": "none",
                "markeredgewidth": 0.8,
            }
            ax.plot(*ringed.T, "ko", label="Support vectors", **ring)
    style.legend(ax, "beside" if few else "best")
    return ax


def _plane(ax: Axes | None, X: Matrix, columns: inputs.Columns) -> Axes:
    if X.shape[1] != 2:
        raise ValueError(f"This plot needs two predictors, but X has {X.shape[1]}. Fit on two.")
    ax = style.axes(ax, *variable_names(columns, 2))
    ax.set(xlim=style.padded(X[:, 0]), ylim=style.padded(X[:, 1]))
    return ax


def _graph_paper(ax: Axes, X: Matrix) -> None:
    """A grid from which a few cases can be read; in whole units and to scale, if they allow."""
    ax.grid(color="0.85", linewidth=0.6)
    ax.set(axisbelow=True, xlim=style.padded(X[:, 0], 0.15), ylim=style.padded(X[:, 1], 0.15))
    if np.ptp(X, axis=0).max() <= 14 and not np.any(X % 0.5):
        across, up = (np.arange(np.floor(x.min()) - 1, np.ceil(x.max()) + 2) for x in X.T)
        ax.set(xticks=across, yticks=up, xlim=across[[0, -1]], ylim=up[[0, -1]], aspect="equal")


def _esp_of(fit: Any, columns: inputs.Columns) -> Any:
    """The ESP as a function of a plain two-column array."""
    if hasattr(fit, "esp"):
        return lambda X: fit.esp(X if columns is None else pd.DataFrame(X, columns=columns))
    if not isinstance(fit, tuple | list) or len(fit) != 2 or np.shape(fit[1]) != (2,):
        raise ValueError("fit must be an SVM or a pair (intercept, slopes), such as (-3, [1, 2]).")
    intercept, slopes = inputs.as_array(fit[0], "intercept"), inputs.as_vector(fit[1], "slopes")
    return lambda X: intercept + X @ slopes


def _level_lines(ax: Axes, esp: Any, levels: list[int], label: str, line: str) -> None:
    """Contours, so that a kernel's curves are drawn like a hyperplane's lines."""
    across, up = np.meshgrid(np.linspace(*ax.get_xlim(), 100), np.linspace(*ax.get_ylim(), 100))
    values = esp(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    if crossed := [level for level in levels if values.min() < level < values.max()]:
        width = 1.6 if line == "-" else 1.0
        ax.contour(across, up, values, crossed, colors="black", linestyles=line, linewidths=width)
        ax.plot([], [], color="black", linestyle=line, linewidth=width, label=label)
