"""The public half of a part: what is asked, and what a usable answer looks like.

A form holds no key, so it travels in the release and checks graded work on a student's machine.
"""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from string import ascii_lowercase
from typing import Any

import numpy as np

from coursekit.problems.plain import NOT_FINITE, Plain, bare, describe

_TYPED_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?|\d+/0*[1-9]\d*)", re.I)
_MINUS = {0x2212: "-"}


class Unusable(Exception):
    """The answer is not the kind of thing that was asked for. The message says why."""


@dataclass(frozen=True)
class Form:
    kind: str
    name: str
    ask: str
    wanted: str
    options: list[Any] = field(default_factory=list)
    shape: list[int] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    examples: list[Any] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    unordered: bool = False

    def read(self, plain: Plain) -> Any:
        """The answer as a float, int, option, frozenset, array or text; or raise `Unusable`."""
        match self.kind:
            case "number":
                return _number(bare(plain))
            case "count":
                return _whole(bare(plain))
            case "label":
                return _label(bare(plain), self.options)
            case "choice":
                return _choice(bare(plain), self.options)
            case "indices":
                return _indices(bare(plain))
            case "array":
                return _array(_by_label(plain, self.rows, self.columns), tuple(self.shape))
            case "written" if isinstance(plain, str):
                return plain
        raise Unusable(f"Give {self.wanted}.")


def _number(plain: Plain) -> float:
    match plain:
        case bool():
            raise Unusable(f"This is {plain}, not a number.")
        case int() | float() if abs(plain) < 1e300:
            return float(plain)
        case str() if len(plain) < 50 and _TYPED_NUMBER.fullmatch(plain.strip().translate(_MINUS)):
            return float(Fraction(plain.strip().translate(_MINUS)))
        case str():
            raise Unusable("This is text, not a number. Write a number such as 0.25.")
        case [] | {"set": []}:
            raise Unusable("This is empty, so there is no number in it.")
        case list(items) | {"set": list(items)}:
            raise Unusable(f"This holds {len(items)} values where one number is wanted.")
    if plain == NOT_FINITE:
        raise Unusable("This is NaN or infinite. Look for a division by zero or a missing value.")
    raise Unusable(f"This is {describe(plain)}, not a number.")


def _whole(plain: Plain) -> int:
    number = _number(plain)
    if abs(number - round(number)) > 1e-6:
        raise Unusable(f"{number:g} is not a whole number.")
    return round(number)


def _spelling(label: Any) -> str:
    """One spelling for "Adelie" and " adelie", and for 1, 1.0 and "+1"."""
    try:
        return repr(_number(label) + 0.0)
    except Unusable:
        return " ".join(str(label).casefold().split())


def _label(plain: Plain, options: list[Any]) -> Any:
    by_spelling = {_spelling(option): option for option in options}
    if isinstance(plain, bool) and by_spelling.keys() == {"yes", "no"}:
        plain = "yes" if plain else "no"
    if isinstance(plain, str | int | float) and _spelling(plain) in by_spelling:
        return by_spelling[_spelling(plain)]
    raise Unusable(f"Give one of {', '.join(map(repr, options))}, not {describe(plain)}.")


def _choice(plain: Plain, options: list[str]) -> str:
    by_letter = dict(zip(ascii_lowercase, options, strict=False))
    if isinstance(plain, str):
        if (letter := plain.strip("(). \n").casefold()) in by_letter:
            return by_letter[letter]
        for option in options:
            if _spelling(option) == _spelling(plain):
                return option
    raise Unusable(f'Give one letter from "a" to "{max(by_letter)}", in quotes.')


def _indices(plain: Plain) -> frozenset[int]:
    match plain:
        case list(items) | {"set": list(items)}:
            pass
        case str():
            items = plain.strip("{[()]} ").replace(",", " ").split()
        case _:
            items = [plain]
    if not items:
        raise Unusable("This is empty. The answer holds at least one index.")
    if any(isinstance(item, bool) for item in items):
        raise Unusable(
            "Give positions, not True and False. np.flatnonzero turns one into the other."
        )
    indices = frozenset(map(_whole, items))
    if len(indices) < len(items):
        raise Unusable("An index appears twice. List each one once.")
    return indices


def _by_label(plain: Plain, rows: list[str], columns: list[str]) -> Plain:
    """Put a Series or DataFrame that carries the expected labels into the expected order."""

    def arrange(values: Any, labels: Any, wanted: list[str]) -> Any:
        if not (isinstance(values, list) and isinstance(labels, list)):
            return values
        by_label = dict(zip(map(str, labels), values, strict=False))
        if len(values) != len(wanted) or by_label.keys() != set(wanted):
            return values
        return [by_label[label] for label in wanted]

    match plain:
        case {"values": list(values), "rows": row_labels}:
            across = columns or (rows if len(values) == 1 else [])
            values = [arrange(row, plain.get("columns"), across) for row in values]
            return arrange(values, row_labels, rows)
    return plain


def _array(plain: Plain, shape: tuple[int, ...]) -> np.ndarray:
    def numbers(item: Plain) -> Any:
        if isinstance(item, dict) and "set" in item:
            raise Unusable("A set has no order. Give a list or an array.")
        return [numbers(entry) for entry in item] if isinstance(item, list) else _number(item)

    try:
        array = np.array(numbers(bare(plain)), dtype=float)
    except ValueError:
        raise Unusable(f"The rows differ in length. Give {shape_words(shape)}.") from None
    if array.size == 0:
        raise Unusable(f"This is empty. Give {shape_words(shape)}.")
    if array.shape != tuple(length for length in shape if length != 1):
        raise Unusable(f"This is {shape_words(array.shape)}. Give {shape_words(shape)}.")
    return array.reshape(shape)


def shape_words(shape: tuple[int, ...]) -> str:
    if len(shape) < 2:
        return f"a vector of {shape[0]} numbers" if shape else "one number"
    return f"a {' x '.join(map(str, shape))} matrix"
