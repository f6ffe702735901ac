"""A few numbered cases of groups -1 and 1: their table and their picture."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit import plots
from coursekit.problems import Figure, Matrix, Rng, Vector, num


def grid_points(rng: Rng, n: int) -> Matrix:
    """Different points with whole coordinates from 0 to 8."""
    return np.column_stack(np.divmod(rng.choice(81, n, replace=False), 9))


def case_table(X: Matrix, z: Vector) -> pd.DataFrame:
    columns = {f"$x_{j}$": column for j, column in enumerate(X.T, 1)}
    return pd.DataFrame({**columns, "$Z$": z}, pd.RangeIndex(1, len(X) + 1, name="Case"))


def margin_figure(fit: Any, X: Matrix, z: Vector, rings: bool = False) -> Figure:
    """`fit` is an SVM, a pair (intercept, slopes), or None for the cases alone."""
    cases = "; ".join(
        f"case {i} of group {group} at ({num(x1)}, {num(x2)})"
        for i, (group, (x1, x2)) in enumerate(zip(z, X, strict=True), 1)
    )
    lines = "" if fit is None else ", with the boundary ESP = 0 and the fences ESP = -1 and 1"
    return Figure(
        lambda ax: plots.plot_margin(fit, X, z, support=rings, names=range(1, len(X) + 1), ax=ax),
        alt=f"A scatter plot{lines}: {cases}.",
        size=(5.5, 4),
    )
