"""What the plots share. Whatever has its own colour also has its own marker or line style."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from coursekit.formulas.inputs import Labels, Matrix, Positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any  # so that listing the package's names does not load matplotlib

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE = COLORS[:2]
GREY = "#666666"
FEW = 25  # this many points can be read off one by one
MARKERS = "o^sDvPX<>*"
LINES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


def axes(ax: Axes | None, xlabel: object = "", ylabel: object = "") -> Axes:
    """The given axes or new ones, labelled."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6.4, 4.2), layout="constrained")
    ax.set_xlabel(literal(xlabel))
    ax.set_ylabel(literal(ylabel))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Text that matplotlib will not read as mathematics, or hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def curve(ax: Axes, x: Any, y: Any, label: str | None, **style: Any) -> None:
    """A line that differs from the curves already on these axes."""
    index = sum(line.get_gid() == "curve" for line in ax.lines)
    look: dict[str, Any] = {
        "color": color(index),
        "linestyle": LINES[index % len(LINES)],
        "linewidth": 1.8,
    }
    ax.plot(x, y, label=label and literal(label), gid="curve", **look, **style)


def points(ax: Axes, x: Any, y: Any, group: int = 0, label: object = None) -> None:
    """Cases of one group. Alternate groups are open and filled, which survives printing."""
    few = np.size(x) <= FEW
    ax.plot(
        x,
        y,
        linestyle="none",
        marker=MARKERS[group % len(MARKERS)],
        markersize=7 if few else 4.5,
        color=color(group),
        markerfacecolor=color(group) if group % 2 else "none",
        markeredgewidth=1.4 if few else 0.9,
        alpha=1 if few else 0.75,
        label=None if label is None else literal(label),
    )


def grouped_points(ax: Axes, X: Matrix, classes: Labels, codes: Positions) -> None:
    for code, label in enumerate(classes):
        points(ax, X[codes == code, 0], X[codes == code, 1], code, label)


def legend(ax: Axes, place: Any = "best", **entries: Any) -> None:
    """A key to whatever has a label. "beside" puts it outside the axes, where it hides no case."""
    if place == "beside":
        ax.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False, fontsize=9)
    else:
        ax.legend(loc=place, fontsize=9, edgecolor="0.85", labelspacing=0.3, **entries)


def padded(values: Iterable[float], share: float = 0.06) -> tuple[float, float]:
    """The range of the values, and a little more."""
    low, high = min(values), max(values)
    room = share * (high - low) or 1.0
    return low - room, high + room
