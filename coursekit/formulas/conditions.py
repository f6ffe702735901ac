"""The label on a branch of a tree, such as "Years < 4.5" or "Shelf = Bad, Medium"."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

__all__ = ["Condition"]

_COMPARISONS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "=": "!=", "!=": "="}
_SPELLINGS = {"==": "=", "in": "=", "not in": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
# Symbols come first, so that "Years in league < 3" is not read at its "in".
_FORMS = (r"([^<>=]+?)(<=|>=|==|!=|[<>=≠≤≥])([^<>=].*)", r"([^<>=]+?)\s(not in|in)\s(.+)")


def level_text(level: Any) -> str:
    """A category as text, the same for 2, 2.0 and "2"."""
    whole = isinstance(level, float) and level.is_integer()
    return str(int(level) if whole else level).strip()


@dataclass(frozen=True)
class Condition:
    """A variable compared with a threshold, or with a set of categories.

    >>> Condition.read("Years < 4.5").holds(4.5)
    False
    >>> print(~Condition.read("Shelf in {Bad, Medium}"))
    Shelf != Bad, Medium
    """

    variable: str
    operator: str
    threshold: float | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def read(cls, written: "str | Sequence[Any] | Condition") -> "Condition":
        """Read "Years < 4.5", or the same in three parts: ["Years", "<", 4.5]."""
        if isinstance(written, Condition):
            return written
        try:
            parts: list[Any] = _parts(written) if isinstance(written, str) else list(written)
            variable, sign, value = parts
            sign = _SPELLINGS.get(sign, sign)
            if sign in _COMPARISONS and math.isfinite(float(value)):
                return cls(variable, sign, threshold=float(value))
            if sign in ("=", "!="):
                return cls(variable, sign, levels=_levels(value))
        except (TypeError, ValueError):
            pass
        raise ValueError(
            f"{written!r} is not a condition. Write one such as 'Years < 4.5', 'Hits > 117', "
            "'Shelf = Bad, Medium' or 'Shelf != Good'."
        )

    def written(self) -> str | list[Any]:
        """What `read` turns back into this condition: text, or three parts if text would not do."""
        try:
            if Condition.read(self.text(digits=15)) == self:
                return self.text(digits=15)
        except ValueError:
            pass
        return [self.variable, self.operator, list(self.levels) or self.threshold]

    def holds(self, value: Any) -> bool:
        """Whether the condition is true of this value of its variable."""
        if pd.isna(value):
            raise ValueError(f"{self.variable} is missing, and '{self}' needs it. Give its value.")
        if self.threshold is None:
            return self._lists(value) == (self.operator == "=")
        if not isinstance(value, Real) and not pd.api.types.is_bool(value):
            raise ValueError(f"'{self}' needs a number for {self.variable}, not {value!r}.")
        return bool(_COMPARISONS[self.operator](value, self.threshold))

    def _lists(self, value: Any) -> bool:
        if level_text(value) in self.levels:
            return True
        # "Dose = 1.50" is true of the number 1.5.
        return isinstance(value, Real) and value in pd.to_numeric(self.levels, errors="coerce")

    def __invert__(self) -> "Condition":
        return Condition(self.variable, _OPPOSITE[self.operator], self.threshold, self.levels)

    def __str__(self) -> str:
        return self.text(digits=10)

    def text(self, digits: int) -> str:
        value = ", ".join(self.levels) or f"{self.threshold:.{digits}g}"
        return f"{self.variable} {self.operator} {value}"


def _parts(text: str) -> list[str]:
    for form in _FORMS:
        if match := re.fullmatch(form, text.replace("\N{MINUS SIGN}", "-").strip()):
            return [part.strip() for part in match.groups()]
    raise ValueError(text)


def _levels(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = [level.strip(" '\"") for level in value.strip("{}[]()").split(",")]
        value = [level for level in value if level]
    if not value:
        raise ValueError(value)
    return tuple(map(level_text, value))
