"""A student's answer as plain JSON data.

Marking only ever sees this form. It carries no behaviour, so an object that claims to equal
everything gets nowhere, and it can cross from the student's process to the grader's.
"""

import math
import numbers
from collections.abc import Collection, Mapping, Set
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Plain: TypeAlias = Any

MOST_VALUES = 20_000
LONGEST_TEXT = 5_000
DEEPEST = 6

NOT_FINITE = {"other": "NaN or infinity"}


class _TooLarge(Exception):
    pass


def to_plain(value: object) -> Plain:
    """Numbers, text and lists; `{"set": ...}`, `{"values": ..., "rows": ...}` or `{"other": ...}`.

    >>> to_plain(np.array([1.5, 2])), to_plain({3}), to_plain(...), to_plain(print)
    ([1.5, 2.0], {'set': [3]}, None, {'other': 'a builtin_function_or_method'})
    """
    budget = MOST_VALUES

    def convert(item: Any, depth: int) -> Plain:
        nonlocal budget
        budget -= 1
        is_table = isinstance(item, np.ndarray | pd.Series | pd.DataFrame | pd.Index)
        if budget < 0 or depth > DEEPEST or (is_table and item.size > budget):
            raise _TooLarge
        match item:
            case np.ndarray() | np.generic() if not isinstance(item, np.floating):
                return convert(item.tolist(), depth + 1)
            case bool():
                return item
            case str():
                return str(item)[:LONGEST_TEXT].encode(errors="replace").decode()
            case numbers.Integral() if abs(int(item)) < 2**63:
                return int(item)
            case numbers.Real() | Decimal():
                return float(item) if math.isfinite(item) else NOT_FINITE
            case complex() if item.imag == 0:
                return convert(item.real, depth)
            case pd.DataFrame():
                return {
                    "values": convert(item.to_numpy(), depth),
                    "rows": [str(label) for label in item.index],
                    "columns": [str(label) for label in item.columns],
                }
            case pd.Series() | Mapping():
                return {
                    "values": [convert(entry, depth + 1) for _, entry in item.items()],
                    "rows": [str(label) for label, _ in item.items()],
                }
            case Set():
                return {"set": [convert(entry, depth + 1) for entry in item]}
            case Collection() if not isinstance(item, bytes):
                return [convert(entry, depth + 1) for entry in item]
        if item is None or item is ...:
            return None
        return {"other": f"a {type(item).__name__}"}

    try:
        return convert(value, 0)
    except (_TooLarge, OverflowError):
        return {"other": "far too large"}
    except Exception:  # The object's own methods ran, and they are the student's.
        return {"other": f"an unreadable {type(value).__name__}"}


def bare(plain: Plain) -> Plain:
    """Without labels, and without the lists of one that wrap a scalar, a row or a column.

    >>> bare([[1], [2]]), bare({"values": [0.5], "rows": ["7"]})
    ([1, 2], 0.5)
    """
    match plain:
        case {"values": values}:
            return bare(values)
        case [only] | {"set": [only]}:
            return bare(only)
        case list():
            return [bare(item) for item in plain]
    return plain


def describe(plain: Plain) -> str:
    """The answer as a student would recognise it, cut to a line."""
    match plain:
        case None:
            text = "..."
        case {"other": what}:
            text = str(what)
        case {"values": values}:
            text = describe(values)
        case {"set": list(items)}:
            text = "{" + ", ".join(map(describe, items[:60])) + "}"
        case list():
            text = "[" + ", ".join(map(describe, plain[:60])) + "]"
        case float():
            text = f"{plain:.7g}"
        case _:
            text = repr(plain)
    return text if len(text) <= 200 else text[:197] + "..."
