"""Training data as trees see it: predictors that may be categories, and either kind of response."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas import inputs
from coursekit.formulas.conditions import level_text
from coursekit.formulas.fits import variable_names
from coursekit.formulas.inputs import Cases, Columns, Labels, Matrix, Positions, listed
from coursekit.formulas.splits import MAX_CASES, MAX_LEVELS, MAX_LEVELS_MANY_GROUPS, Predictors
from coursekit.formulas.trees import is_one_named_case

Kind: TypeAlias = Literal["regression", "classification"]


@dataclass(frozen=True, eq=False)
class Coding:
    """How a fit reads X: its columns, and the sorted levels of those that are categories."""

    columns: Columns
    p: int
    levels: dict[int, list[str]]

    @cached_property
    def names(self) -> list[str]:
        return [str(name) for name in variable_names(self.columns, self.p)]

    def matrix(self, X: Cases) -> Matrix:
        """New cases as numbers, in the fit's column order."""
        if self.levels:
            X = self._coded(self._table(X))
        return inputs.as_cases(X, self.columns, self.p)

    def check_levels(self, column: int, values: Iterable[Any]) -> None:
        if unseen := [v for v in values if level_text(v) not in self.levels[column]]:
            raise ValueError(
                f"{self.names[column]} has the level {listed(unseen)}, which the training data "
                f"lacked. Use one of {listed(self.levels[column])}."
            )

    def _table(self, X: Any) -> pd.DataFrame:
        if is_one_named_case(X):
            return pd.DataFrame([dict(X)])
        if inputs.column_names(X) is not None:
            return pd.DataFrame(X)
        rows = np.asarray(X, dtype=object)
        table = pd.DataFrame(rows.reshape(1, -1) if rows.ndim < 2 and self.p > 1 else rows)
        fits = self.columns is not None and table.shape[1] == self.p
        return table.set_axis(self.columns, axis=1) if fits else table

    def _coded(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy(deep=False)
        names = table.columns if self.columns is None else self.columns
        for column, levels in self.levels.items():
            if column < len(names) and names[column] in table:  # `as_cases` reports any absence
                codes, seen = pd.factorize(table[names[column]])
                self.check_levels(column, seen)
                known = [levels.index(level_text(level)) for level in seen]
                table[names[column]] = np.array([*known, np.nan])[codes]  # -1 is a missing value
        return table


class Training(NamedTuple):
    coding: Coding
    matrix: Matrix
    y: Matrix  # one row for a response, or an indicator row for each group
    classes: Labels | None

    def predictors(self) -> Predictors:
        level_counts = {column: len(levels) for column, levels in self.coding.levels.items()}
        return Predictors(np.ascontiguousarray(self.matrix.T), level_counts)

    def codes(self) -> Positions:
        """Each case's group. Under regression all cases are in one."""
        return self.y.argmax(axis=0)


def as_training(X: Cases, y: ArrayLike, kind: Kind | None) -> Training:
    """Checked data for growing trees."""
    response, classes = _response(y, kind)
    many_groups = classes is not None and len(classes) > 2
    levels = _levels(X, MAX_LEVELS_MANY_GROUPS if many_groups else MAX_LEVELS)
    if levels:
        coding = Coding(inputs.column_names(X), pd.DataFrame(X).shape[1], levels)
        matrix = coding.matrix(pd.DataFrame(X))
    else:
        matrix = inputs.as_matrix(X)
        coding = Coding(inputs.column_names(X), matrix.shape[1], {})
    inputs.check_paired(X=X, y=y)
    if len(matrix) > MAX_CASES:
        raise ValueError(f"Trees take at most {MAX_CASES:,} cases. Fit them to a random sample.")
    return Training(coding, matrix, response, classes)


def is_binary_code(classes: Labels) -> bool:
    """Whether the labels are the course's codes for two groups: 0 and 1, or -1 and 1."""
    return classes.tolist() in ([0, 1], [-1, 1])


def _response(y: ArrayLike, kind: Kind | None) -> tuple[Matrix, Labels | None]:
    if kind not in (None, "regression", "classification"):
        raise ValueError(f"kind must be 'regression' or 'classification', but it is {kind!r}.")
    if kind is None:
        kind = _evident_kind(y)
    if kind == "regression":
        return inputs.as_vector(y, "y")[None], None
    classes, codes = inputs.as_groups(y, "y")
    if len(classes) > max(20, len(codes) ** 0.5 * 2):
        raise ValueError(
            f"y has {len(classes)} labels in {len(codes)} cases, too many to be groups. If it is a "
            "measurement, convert it with pd.to_numeric and fit a regression tree."
        )
    return (codes == np.arange(len(classes))[:, None]).astype(float), classes


def _evident_kind(y: ArrayLike) -> Kind:
    labels = inputs.as_labels(y, "y")
    if labels.dtype.kind == "O":
        labels = pd.Series(labels).infer_objects().to_numpy()
    declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    if declared or labels.dtype.kind not in "iuf" or is_binary_code(values := np.unique(labels)):
        return "classification"
    repeated = 1 < len(values) <= min(10, len(labels) / 2)
    digits = repeated and set(values.tolist()) <= set(range(-1, 11))
    if digits and (values[0] <= 1 or len(labels) >= 10):  # not any short list of small numbers
        raise ValueError(
            f"y holds only {listed(values)}, which could be groups or a measurement. "
            "Add kind='classification' or kind='regression'."
        )
    return "regression"


def _levels(X: Cases, most: int) -> dict[int, list[str]]:
    """The levels of each column that holds text or has pandas' category type."""
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OU":
        return {}
    plain = inputs.column_names(X) is None and not isinstance(X, pd.Series)
    if plain and not any(isinstance(value, str) for value in np.asarray(X, object).flat):
        return {}
    table, found = pd.DataFrame(X, copy=False).infer_objects(), {}
    for j in np.flatnonzero([dtype.kind == "O" for dtype in table.dtypes]).tolist():
        name, column = table.columns[j], table.iloc[:, j]
        levels = found[j] = sorted({level_text(level) for level in column.dropna().unique()})
        numbers = pd.to_numeric(pd.Series(levels), errors="coerce").notna()
        if column.dtype != "category" and numbers.mean() > 0.5:
            raise ValueError(
                f"The column {name!r} holds numbers as text. Convert it with pd.to_numeric, or "
                "with .astype('category') if the numbers are names of categories."
            )
        if len(levels) > most:
            raise ValueError(
                f"The column {name!r} has {len(levels)} levels, and the limit here is {most}. "
                "Merge its rare levels or leave it out."
            )
    return found
