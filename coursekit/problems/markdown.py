"""Numbers, tables and figures as Markdown, the one form that notebooks and pages both show."""

import base64
import html
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Figure:
    """A picture that `draw(ax)` makes when it is shown. `alt` tells what it holds, in words."""

    draw: Callable[[Any], object]
    alt: str
    size: tuple[float, float] = (5.5, 3.5)

    def svg(self) -> bytes:
        import matplotlib.figure

        buffer = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "coursekit"}):
            figure = matplotlib.figure.Figure(figsize=self.size, layout="tight")
            self.draw(figure.subplots())
            figure.savefig(buffer, format="svg", facecolor="white", metadata={"Date": None})
        return buffer.getvalue()


Block: TypeAlias = str | pd.DataFrame | pd.Series | np.ndarray | Figure


def num(value: Any, decimals: int | None = None) -> str:
    """A number with no trailing zeros: in full if it is a rounded given, else to four places.

    >>> num(2.26423), num(2 / 3), num(3.0), num(2 / 3, 2), num(1 / 30000)
    ('2.26423', '0.6667', '3', '0.67', '0.00003333')
    """
    value = float(value)
    if decimals is None:
        decimals = _decimals(value)
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def _decimals(value: float) -> int:
    if abs(value) < 1e-13 or not np.isfinite(value):
        return 0
    leading_zeros = max(-int(np.floor(np.log10(abs(value)))) - 1, 0)
    is_rounded = abs(value - round(value, 6 + leading_zeros)) <= 1e-12 * abs(value)
    return leading_zeros + (6 if is_rounded else 4)


def tex(value: Any, decimals: int | None = None) -> str:
    r"""LaTeX for a number, a vector or a matrix, to go between dollar signs.

    >>> print(tex([1, 2.5]), tex([[1, 0], [0, 1]]))
    (1,\ 2.5) \begin{pmatrix}1 & 0 \\ 0 & 1\end{pmatrix}
    """
    array = np.asarray(value, dtype=float)
    if array.ndim == 0:
        return num(array, decimals)
    if array.ndim == 1:
        return "(" + r",\ ".join(num(item, decimals) for item in array) + ")"
    rows = (" & ".join(num(item, decimals) for item in row) for row in array)
    return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"


def code(text: str) -> str:
    """A code span that holds any text as text."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def literal(text: str) -> str:
    """Text that Markdown, HTML and the maths renderer all leave alone."""
    marked = r"[<>&\\`*_\[\]|~#]"
    line = re.sub(marked, lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
    return line.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")


def call_text(name: str, arguments: Iterable[Any]) -> str:
    def source(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"np.array({value.tolist()!r})"
        return repr(value.item() if isinstance(value, np.generic) else value)

    return f"{name}({', '.join(map(source, arguments))})"


def blocks_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block_text, blocks))


def _block_text(block: Block) -> str:
    match block:
        case Figure():
            source = "data:image/svg+xml;base64," + base64.b64encode(block.svg()).decode()
            return f'<img alt="{html.escape(block.alt)}" src="{source}">'
        case pd.DataFrame():
            return _table(block)
        case pd.Series():
            return _table(block.to_frame(block.name or "").T)
        case np.ndarray():
            return f"$${tex(block)}$$"
        case str():
            return block
    raise TypeError(f"A prompt or step cannot hold a {type(block).__name__}.")


def _table(frame: pd.DataFrame) -> str:
    """The index is left out when it is unnamed and just counts rows. NaN prints as a blank, "?"."""
    header = [str(name) for name in frame.columns]
    columns = [_column(column.tolist()) for _, column in frame.items()]
    if frame.index.name or frame.index.tolist() != list(range(len(frame))):
        down, across = frame.index.name or "", frame.columns.name
        header.insert(0, f"{down} ↓ {across} →" if down and across else str(down or across or ""))
        columns.insert(0, [f"**{label}**" if label != "" else "" for label in frame.index])
    rows = [header, ["--:"] * len(header), *zip(*columns, strict=True)]
    return "\n".join("| " + " | ".join(map(_without_bars, row)) + " |" for row in rows)


def _without_bars(cell: str) -> str:
    """A bar would end the table's cell, so it is spelt another way, in maths and out of it."""
    in_maths = re.sub(
        r"\$[^$]+\$", lambda maths: maths[0].replace(r"\|", r"\Vert ").replace("|", r"\vert "), cell
    )
    return in_maths.replace("|", "&#124;")


def _column(values: list[Any]) -> list[str]:
    numbers = [num(value) for value in values if isinstance(value, float) and np.isfinite(value)]
    places = max((len(text.partition(".")[2]) for text in numbers), default=0)

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        if np.isnan(value):
            return "?"
        return f"{round(value, places) + 0.0:.{places}f}" if places <= 4 else num(value)

    return [cell(value) for value in values]
