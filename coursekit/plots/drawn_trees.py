"""A tree as a diagram, and the error of many trees."""

import textwrap
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from coursekit.formulas import BoostingFit, ForestFit, Tree, inputs
from coursekit.formulas.inputs import Cases
from coursekit.formulas.trees import leaf_text
from coursekit.plots import style
from coursekit.plots.style import Axes

__all__ = ["plot_error_by_trees", "plot_tree"]

_LARGEST_FONT, _SMALLEST_FONT = 11.0, 7.0
_LETTER = 0.62  # the width of a letter, as a share of the font size
_GAP = 2.2  # letters between neighbouring labels

Route: TypeAlias = tuple[bool, ...]  # the truth of each condition from the root to a node


def plot_tree(
    tree: Any, case: Any = None, *, max_depth: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a `Tree` or its nested lists, with the path of `case` lit if one is given.

    Splits below `max_depth` are folded into "...". By default a typed tree is drawn whole, and
    a fitted one as deep as stays legible.
    """
    tree = Tree.from_list(tree)
    lit = None if case is None else tuple(true for _, true in tree.trace(case).steps)
    ax = style.axes(ax, "Go left if the condition is true, and right if it is false.")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.xaxis.label.set_fontsize(9)
    room = np.array(ax.bbox.size) / ax.figure.dpi * 72
    if max_depth is not None:
        depth = inputs.as_count(max_depth, "max_depth")
    else:
        depth = tree.depth if tree.size is None else _legible_depth(tree, lit, room)
    layout = _best_layout(tree, depth, lit, room)
    for route, box in layout.boxes.items():
        on_path = lit is not None and lit[: len(route)] == route
        _draw_box(ax, box, -len(route), layout.font(room), on_path)
        if route:
            _draw_branch(ax, layout.boxes[route[:-1]].x, box.x, route, on_path)
    ax.set(xlim=(min(layout.left), max(layout.right)), ylim=(0.65 - len(layout.left), 0.35))
    return ax


def plot_error_by_trees(
    fit: ForestFit | BoostingFit,
    X: Cases | None = None,
    y: ArrayLike | None = None,
    *,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The error on X and y after 1, 2, ... trees. Call again with `ax` to compare fits.

    Without X and y, it is a forest's out-of-bag error or boosting's training error.
    """
    if X is not None and y is not None:
        errors, name = fit.errors(X, y), "Given cases"
    elif X is not None or y is not None:
        raise ValueError("Give both X and y, or neither.")
    elif isinstance(fit, ForestFit):
        errors, name = fit.oob.errors, "Out of bag"
    else:
        errors, name = fit.training_errors, "Training"
    classifies = getattr(fit, "classes", None) is not None
    ax = style.axes(ax, "Number of trees", "Error rate" if classifies else "Mean squared error")
    style.curve(ax, np.arange(1, len(errors) + 1), errors, label or name)
    ax.locator_params(axis="x", integer=True)
    style.legend(ax, "upper right")
    return ax


def node_text(value: Any, size: int | None) -> str:
    """A leaf's value: as typed, or to four digits if it was fitted."""
    fitted_number = size is not None and isinstance(value, float)
    return leaf_text(float(f"{value:.4g}") if fitted_number else value)


@dataclass
class _Box:
    text: str
    is_leaf: bool
    x: float = 0.0


@dataclass
class _Layout:
    """Labels placed in units of one letter, and the outline of each level."""

    boxes: dict[Route, _Box]
    left: list[float] = field(default_factory=list)
    right: list[float] = field(default_factory=list)

    def shift(self, by: float) -> None:
        for box in self.boxes.values():
            box.x += by
        self.left, self.right = [x + by for x in self.left], [x + by for x in self.right]

    def font(self, room: Any) -> float:
        """The largest size at which the labels fit a width and height given in points."""
        lines = max(box.text.count("\n") + 1 for box in self.boxes.values())
        across = room[0] / (max(self.right) - min(self.left)) / _LETTER
        down = room[1] / len(self.left) / (1.2 * lines + 1.4)
        return min(_LARGEST_FONT, across, down)


def _legible_depth(tree: Tree, lit: Route | None, room: Any) -> int:
    depth, deepest = 1, tree.depth
    while depth < deepest and _best_layout(tree, depth + 1, lit, room).font(room) >= _SMALLEST_FONT:
        depth += 1
    return depth


def _best_layout(tree: Tree, depth: int, lit: Route | None, room: Any) -> _Layout:
    layouts = (_lay_out(tree, (), depth, lit, wrap) for wrap in (40, 16, 10))
    return max(layouts, key=lambda layout: layout.font(room))


def _lay_out(node: Tree, route: Route, depth: int, lit: Route | None, wrap: int) -> _Layout:
    """Centre the node over its two subtrees, which stand as close as their outlines allow."""
    folded = len(route) >= depth and (lit is None or lit[: len(route)] != route)
    if node.condition is None:
        text = node_text(node.value, node.size)
    else:
        text = "..." if folded else node.condition.text(digits=10 if node.size is None else 6)
    # Keep a sign with its number when the label wraps.
    for sign in "<>=":
        text = text.replace(f"{sign} ", f"{sign}\N{NO-BREAK SPACE}")
    lines = textwrap.wrap(text, wrap, break_long_words=False, break_on_hyphens=False) or [""]
    half = (max(map(len, lines)) + _GAP) / 2
    text = "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")
    layout = _Layout({route: _Box(text, node.condition is None)}, [-half], [half])
    if node.condition is None or folded:
        return layout
    a, b = (
        _lay_out(branch, (*route, true), depth, lit, wrap)
        for branch, true in zip(node.branches, (True, False), strict=True)
    )
    apart = max(edge - other for edge, other in zip(a.right, b.left, strict=False))
    a.shift(-apart / 2)
    b.shift(apart / 2)
    layout.boxes |= a.boxes | b.boxes
    layout.left += a.left + b.left[len(a.left) :]
    layout.right += b.right + a.right[len(b.right) :]
    return layout


def _draw_box(ax: Axes, box: _Box, y: int, font: float, lit: bool) -> None:
    frame = {
        "boxstyle": "round,pad=0.35,rounding_size=0.7" if box.is_leaf else "square,pad=0.3",
        "facecolor": "#FCE3D0" if lit else "0.92" if box.is_leaf else "white",
        "edgecolor": style.ORANGE if lit else "black",
        "linewidth": 2.2 if lit else 0.8,
    }
    text = box.text.replace("!=", "≠").replace("<=", "≤").replace(">=", "≥")
    ax.text(box.x, y, style.literal(text), ha="center", va="center", fontsize=font, bbox=frame)


def _draw_branch(ax: Axes, parent_x: float, x: float, route: Route, lit: bool) -> None:
    y, color = -len(route), style.ORANGE if lit else "black"
    ax.plot([parent_x, x], [y + 1, y], color=color, linewidth=3.5 if lit else 0.9)
    if len(route) == 1:
        word, side, offset = ("true", "right", -7) if route[0] else ("false", "left", 7)
        middle = (parent_x + x) / 2, -0.5
        ax.annotate(word, middle, (offset, 1), textcoords="offset points", ha=side, fontsize=8)
