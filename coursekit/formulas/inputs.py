"""Turn what users pass (lists, arrays, pandas objects) into checked arrays.

The arrays may share memory with the caller's data: read them, never write to them, and copy
any that a fit keeps. `name` is what the argument is called in an error message.
"""

from collections.abc import Iterable, Mapping, Set
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]
Columns: TypeAlias = pd.Index | None
Cases: TypeAlias = ArrayLike | Mapping[Any, Any]
Seed: TypeAlias = int | np.random.Generator | None

PANDAS = (pd.DataFrame, pd.Series)


class Grouped(NamedTuple):
    """Training data for a classifier: case i is in the group `classes[codes[i]]`."""

    X: Matrix
    columns: Columns
    classes: Labels
    codes: Positions


def listed(items: Iterable[Any], limit: int = 6) -> str:
    """The first few items, for an error message."""
    plain = [item.item() if isinstance(item, np.generic) else item for item in items]
    more = f" and {len(plain) - limit} more" if len(plain) > limit else ""
    return ", ".join(map(repr, plain[:limit])) + more


def as_array(values: Cases, name: str) -> NDArray[np.float64]:
    """Finite numbers, in any shape. A dict is read as named columns."""
    if type(values) is np.ndarray and values.dtype == np.float64 and np.isfinite(values).all():
        return values
    if isinstance(values, Mapping):
        values = pd.DataFrame(values)
    try:
        array = values.to_numpy() if isinstance(values, PANDAS) else np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(array.dtype)
        if array.dtype.kind == "O":
            array = np.where(pd.isna(array), np.nan, array)
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise ValueError(_why_not_numbers(values, name)) from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    if not np.isfinite(array).all():
        raise ValueError(_why_not_finite(array, column_names(values), name))
    return array


def as_vector(values: ArrayLike, name: str) -> Vector:
    """A list of finite numbers. One number or a one-column table will do."""
    return _flattened(as_array(values, name), name)


def as_matrix(values: Cases, name: str = "X") -> Matrix:
    """A table of finite numbers, a row for each case. A flat list is one variable."""
    array = as_array(values, name)
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(
            f"{name} must be a table with a row for each case and a column for each variable, "
            f"but its shape is {array.shape}."
        )
    return array.reshape(len(array), -1)


def column_names(values: object) -> Columns:
    """The variable names of a data frame, a dict of columns or a named series; else None."""
    if isinstance(values, pd.DataFrame):
        return _distinct(values.columns)
    if isinstance(values, Mapping):
        return pd.Index(list(values))
    if isinstance(values, pd.Series) and values.name is not None:
        return pd.Index([values.name])
    return None


def as_cases(values: Cases, columns: Columns, p: int, name: str = "X") -> Matrix:
    """New cases for a fit with p variables, a row each, in the fit's column order.

    Where both sides have names, they are matched by name and other columns are ignored.
    One case may be a flat list, a series or a dict.

    >>> as_cases({"b": 2, "a": 1, "note": "new"}, pd.Index(["a", "b"]), 2)
    array([[1., 2.]])
    """
    if isinstance(values, Mapping):
        one_case = all(np.ndim(value) == 0 for value in values.values())
        values = pd.DataFrame([values] if one_case else values)
    elif isinstance(values, pd.Series):
        values = _series_as_table(values, columns, p)
    if columns is not None and isinstance(values, pd.DataFrame):
        values = _select(values, columns, name)
    array = as_array(values, name)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if p == 1 else (1, -1))
    if array.ndim != 2 or array.shape[1] != p:
        which = "" if columns is None else f" ({listed(columns)})"
        raise ValueError(
            f"Each case needs {p} value(s){which}, but {name} has shape {array.shape}. "
            "Give a row for each case, with no column of ones."
        )
    return array


def as_labels(values: ArrayLike, name: str = "groups") -> Labels:
    """A list of group labels (numbers or strings), none of them missing."""
    labels = values.to_numpy() if isinstance(values, PANDAS) else np.asarray(values)
    if labels.dtype.kind == "U" and not isinstance(values, np.ndarray):
        labels = np.asarray(values, dtype=object)  # NumPy would turn a NaN into the text "nan"
    labels = _flattened(labels, name)
    if labels.dtype.kind not in "iubU" and (missing := pd.isna(labels)).any():
        raise ValueError(
            f"{name} has a missing label at position {missing.argmax()}. "
            "Drop the incomplete cases first, for example with data.dropna()."
        )
    return labels


def encode(labels: Labels, name: str = "groups") -> tuple[Labels, Positions]:
    """The distinct labels in sorted order, and each case's position among them."""
    if labels.dtype.kind == "O" or len(labels) > 500:  # hashing beats sorting
        codes, distinct = pd.factorize(labels)
    else:
        distinct = np.unique(labels)
        return distinct, distinct.searchsorted(labels)
    try:
        order = distinct.argsort()
    except TypeError:
        raise ValueError(
            f"{name} mixes kinds of label ({listed(distinct)}). Use all numbers or all strings."
        ) from None
    return distinct[order], order.argsort()[codes]


def as_groups(values: ArrayLike, name: str = "groups") -> tuple[Labels, Positions]:
    """Two or more groups: the sorted labels, and each case's position among them.

    >>> as_groups(["b", "a", "b"])
    (array(['a', 'b'], dtype=object), array([1, 0, 1]))
    """
    classes, codes = encode(as_labels(values, name), name)
    if len(classes) < 2:
        raise ValueError(
            f"{name} holds only the label {listed(classes)}. Give cases from at least two groups."
        )
    return classes, codes


def as_two_groups(values: ArrayLike, name: str = "groups") -> tuple[Labels, Positions]:
    """Exactly two groups. Code 1, the positive group, is the later label in sorted order."""
    classes, codes = as_groups(values, name)
    if len(classes) > 2:
        raise ValueError(
            f"This method needs two groups, but {name} has {len(classes)}: {listed(classes)}. "
            "Keep two of them, or compare one group with the rest."
        )
    return classes, codes


def as_grouped(X: Cases, groups: ArrayLike, name: str = "groups", *, two: bool = False) -> Grouped:
    """A classifier's training data, with every check made. `two` demands exactly two groups."""
    matrix = as_matrix(X)
    classes, codes = (as_two_groups if two else as_groups)(groups, name)
    check_paired(**{"X": X, name: groups})
    if classes.dtype.kind == "f" and len(classes) > max(10, len(codes) / 2):
        raise ValueError(
            f"{name} has {len(classes)} different numbers in {len(codes)} cases, so it looks like "
            "a measurement. Give each case's group, or fit a regression."
        )
    return Grouped(matrix, column_names(X), classes, codes)


def check_paired(**arguments: Any) -> None:
    """Refuse arguments whose rows are not the same cases: `check_paired(X=X, y=y)`.

    Pass them as the user gave them, so that pandas indexes can be compared.
    """
    (first, a), *others = arguments.items()
    for second, b in others:
        if _rows(a) != _rows(b):
            raise ValueError(
                f"{first} has {_rows(a)} cases but {second} has {_rows(b)}. "
                "They need one row each for the same cases."
            )
        if isinstance(a, PANDAS) and isinstance(b, PANDAS) and _reordered(a.index, b.index):
            raise ValueError(
                f"{first} and {second} hold the same row labels in different orders. Pair them by "
                f"label with {second}.loc[{first}.index], or by position with {second}.to_numpy()."
            )


def as_positions(values: ArrayLike | Set[int], name: str, n: float = inf) -> Positions:
    """A set of 0-based positions below n, in increasing order. A True/False mask will do."""
    array = np.atleast_1d(np.asarray(list(values) if isinstance(values, Set) else values))
    if array.ndim == 1 and array.dtype.kind == "b" and n in (len(array), inf):
        return np.flatnonzero(array)
    if array.ndim == 1 and (array.dtype.kind in "iu" or array.size == 0):
        positions = np.unique(array).astype(np.intp)
        if len(positions) == len(array) and ((positions >= 0) & (positions < n)).all():
            return positions
    last = "" if n == inf else f" to {n - 1}"
    raise ValueError(
        f"{name} must be distinct positions counted from 0{last}, or True/False for every entry."
    )


def as_positive(value: float, name: str, *, or_zero: bool = False) -> float:
    """One finite number above zero, such as a penalty."""
    if not (isinstance(value, Real) and 0 <= value < inf and (or_zero or value > 0)):
        bound = "0 or more" if or_zero else "above 0"
        raise ValueError(f"{name} must be a finite number, {bound}, but it is {value!r}.")
    return float(value)


def as_fraction(value: float, name: str) -> float:
    """One number strictly between 0 and 1, such as a level."""
    if not (isinstance(value, Real) and 0 < value < 1):
        raise ValueError(f"{name} must be between 0 and 1 (5% is 0.05), but it is {value!r}.")
    return float(value)


def as_count(value: int, name: str, *, least: int = 1, most: float = inf) -> int:
    """One whole number from `least` to `most`."""
    if not (isinstance(value, Integral) and least <= value <= most):
        bounds = f"{least} or more" if most == inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number, {bounds}, but it is {value!r}.")
    return int(value)


def _flattened(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.size == 0:
        raise ValueError(f"{name} is empty. Give at least one value.")
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one list of values, but its shape is {array.shape}.")
    return array.reshape(-1)


def _rows(values: Any) -> int:
    if isinstance(values, Mapping):
        values = next(iter(values.values()))
    return len(values) if hasattr(values, "__len__") else 1


def _reordered(a: pd.Index, b: pd.Index) -> bool:
    return a is not b and not a.equals(b) and set(a) == set(b)


def _distinct(names: pd.Index) -> pd.Index:
    if not names.is_unique:
        repeated = listed(names[names.duplicated()].unique())
        raise ValueError(f"More than one column is named {repeated}. Drop or rename the extras.")
    return names


def _series_as_table(series: pd.Series, columns: Columns, p: int) -> ArrayLike:
    """A series may be one case, the column of a fit's only variable, or a plain list."""
    if columns is None or (p == 1 and series.name == columns[0]):
        return series
    if columns[0] in series.index:
        return series.to_frame().T
    if p == 1:
        return series if series.name is None else series.to_frame()
    return series if series.index.equals(pd.RangeIndex(len(series))) else series.to_frame().T


def _select(table: pd.DataFrame, columns: pd.Index, name: str) -> pd.DataFrame:
    if table.columns.equals(columns):
        return table
    positions = _distinct(table.columns).get_indexer(columns)
    if (positions < 0).any():
        raise ValueError(
            f"{name} lacks {listed(columns[positions < 0])}, which the fit needs. It has "
            f"{listed(table.columns)}. Columns are matched by name; a plain list goes by position."
        )
    return table.take(positions, axis=1)


def _why_not_numbers(values: object, name: str) -> str:
    if isinstance(values, pd.DataFrame):
        text = [column for column, dtype in values.dtypes.items() if dtype.kind not in "biuf"]
        return (
            f"{name} has columns that are not numbers: {listed(text)}. Leave them out, "
            "or code them as 0/1 with pd.get_dummies(data, drop_first=True)."
        )
    return f"{name} must hold real numbers only, as a list or as rows of equal length."


def _why_not_finite(array: NDArray[np.float64], columns: Columns, name: str) -> str:
    bad = ~np.isfinite(np.atleast_1d(array))
    first = np.unravel_index(bad.argmax(), bad.shape)
    where = f"position {first[0]}"
    if array.ndim == 2:
        column = first[1] if columns is None else columns[first[1]]
        where = f"row {first[0]}, column {listed([column])}"
    return (
        f"{name} has {bad.sum()} missing or infinite value(s), the first at {where}. "
        "Correct them or drop those cases, for example with data.dropna()."
    )
