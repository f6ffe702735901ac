"""What fits share: how they show themselves, and the linear predictor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from coursekit.formulas.inputs import Cases, Columns, Labels, Vector, as_cases

_LIMITS = {"max_rows": 24, "max_cols": 12, "float_format": "{:.6g}".format}


class Predictor(Protocol):
    def predict(self, X: Any, /) -> Any: ...


Fitter: TypeAlias = Callable[[Any, Any], Predictor]  # such as fit_lda


class Shown(ABC):
    """Shows itself as a title and a table: HTML in a notebook, text elsewhere.

    A dataclass that inherits this needs `repr=False`. Long tables are cut, and all text is
    escaped, so users' labels stay text.
    """

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The table that is shown, in full."""

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.to_frame().to_string(**_LIMITS)}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(border=0, **_LIMITS)
        # The classes stop MathJax from reading a label with two dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self._title())}</strong></p>{table}</div>"
        )


def variable_names(columns: Columns, p: int, prefix: str = "x") -> list[Any]:
    """The names to show: the user's own, or x1 to xp."""
    return [f"{prefix}{j + 1}" for j in range(p)] if columns is None else list(columns)


def sign_rule_labels(classes: Labels, esp: Vector) -> Labels:
    """The later of two labels where ESP >= 0, and the earlier one elsewhere."""
    return classes[(esp >= 0).astype(np.intp)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearFit(Shown):
    """A fit that sees x only through intercept + slopes'x.

    With m responses, `intercept` has m entries and `slopes` is p x m.
    """

    intercept: Any
    slopes: Vector
    columns: Columns = None

    def esp(self, X: Cases) -> Vector:
        """The estimated sufficient predictor of each case."""
        return self.intercept + as_cases(X, self.columns, len(self.slopes)) @ self.slopes

    def predict(self, X: Cases) -> Any:
        """The fitted value of each case."""
        return self.esp(X)

    def _title(self) -> str:
        return "Linear fit"

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, with the constant first."""
        p = len(self.slopes)
        return pd.DataFrame(
            np.vstack([self.intercept, self.slopes.reshape(p, -1)]),
            index=["Constant", *variable_names(self.columns, p)],
            columns=["Estimate"] if self.slopes.ndim == 1 else None,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearClassifier(LinearFit):
    """A two-group rule: `classes[1]` where ESP >= 0, and `classes[0]` elsewhere."""

    classes: Labels

    def predict(self, X: Cases) -> Labels:
        """The group of each case."""
        return sign_rule_labels(self.classes, self.esp(X))
