"""The confusion matrix and its rates. Predictions are in rows, and the truth in columns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.inputs import (
    Labels,
    Matrix,
    as_array,
    as_labels,
    check_paired,
    encode,
    listed,
)

__all__ = [
    "confusion_matrix",
    "error_by_group",
    "error_rate",
    "false_positive_rate",
    "sensitivity",
    "specificity",
    "true_positive_rate",
]

MOST_GROUPS = 1000


def confusion_matrix(
    *, predicted: ArrayLike, truth: ArrayLike, labels: ArrayLike | None = None
) -> pd.DataFrame:
    """Counts of cases, with predictions in rows and the truth in columns.

    The groups are in sorted order, unless `labels` lists them.

    >>> confusion_matrix(predicted=[-1, -1, 1, -1], truth=[-1, 1, 1, 1]).to_numpy()
    array([[1, 2],
           [0, 1]])
    """
    row_labels, rows = encode(as_labels(predicted, "predicted"), "predicted")
    column_labels, columns = encode(as_labels(truth, "truth"), "truth")
    check_paired(predicted=predicted, truth=truth)
    if max(len(row_labels), len(column_labels)) > MOST_GROUPS:
        raise ValueError(f"There are over {MOST_GROUPS} labels. Give groups, not scores.")
    classes = _union(row_labels, column_labels) if labels is None else as_labels(labels, "labels")
    place = {label: position for position, label in enumerate(classes)}
    if len(place) < len(classes) or not place.keys() >= {*row_labels, *column_labels}:
        raise ValueError("labels must list every group in predicted and truth, once each.")
    G = len(classes)
    row_starts = np.array([G * place[label] for label in row_labels])
    offsets = np.array([place[label] for label in column_labels])
    counts = np.bincount(row_starts[rows] + offsets[columns], minlength=G * G).reshape(G, G)
    index = pd.Index(classes, name="predicted")
    return pd.DataFrame(counts, index, index.rename("truth"))


def error_rate(table: ArrayLike) -> float:
    """The share of a confusion matrix that lies off its diagonal.

    >>> round(error_rate([[18, 3], [0, 7]]), 4)
    0.1071
    """
    counts, _ = _as_counts(table)
    return float((counts.sum() - counts.trace()) / counts.sum())


def error_by_group(table: ArrayLike) -> pd.Series:
    """The share of each true group that is misclassified.

    >>> error_by_group([[18, 3], [0, 7]]).tolist()
    [0.0, 0.3]
    """
    counts, labels = _as_counts(table)
    rates = [_missed(counts, group) for group in range(len(counts))]
    return pd.Series(rates, index=labels, name="error rate")


def false_positive_rate(table: ArrayLike, positive: Any = None) -> float:
    """FP / N. The positive group is the table's second, unless `positive` names it.

    >>> false_positive_rate([[18, 3], [2, 7]])
    0.1
    """
    counts, group = _two_by_two(table, positive)
    return _missed(counts, 1 - group)


def true_positive_rate(table: ArrayLike, positive: Any = None) -> float:
    """TP / P, also called sensitivity, recall and power.

    >>> true_positive_rate([[18, 3], [2, 7]])
    0.7
    """
    counts, group = _two_by_two(table, positive)
    return float(counts[group, group] / _group_size(counts, group))


sensitivity = true_positive_rate


def specificity(table: ArrayLike, positive: Any = None) -> float:
    """TN / N, which is 1 minus the false positive rate.

    >>> specificity([[18, 3], [2, 7]])
    0.9
    """
    return 1 - false_positive_rate(table, positive)


def positive_position(labels: list[Any], positive: Any) -> int:
    """Which of two labels is the positive one: by default the second."""
    if positive is None:
        return 1
    if positive not in labels:
        raise ValueError(f"positive must be one of the labels {listed(labels)}, not {positive!r}.")
    return labels.index(positive)


def _union(predicted: Labels, truth: Labels) -> Labels:
    """The sorted labels of both, unless they look like two codings of the same groups."""
    a, b = set(predicted.tolist()), set(truth.tolist())
    if a <= b:
        return truth
    scores = any(isinstance(label, float) and label % 1 for label in a - b)
    if scores or len(a) == len(b) == 2 or (a.isdisjoint(b) and len(a | b) > 2):
        raise ValueError(
            f"predicted has the labels {listed(predicted)}, but truth has {listed(truth)}. Code "
            "them alike or, if these really are different groups, list them all in labels=."
        )
    return encode(np.array(list(b | a), dtype=object), "predicted with truth")[0]


def _as_counts(table: ArrayLike) -> tuple[Matrix, pd.Index | None]:
    """A square table of counts, with its groups' labels if both of its sides carry them."""
    labels = None
    if isinstance(table, pd.DataFrame):
        table, labels = _aligned(table)
    counts = as_array(table, "table")
    if counts.ndim != 2 or len(counts) != counts.shape[1] or (counts < 0).any() or not counts.any():
        raise ValueError(
            "table must be a square table of counts, without totals: "
            "a row for each predicted group and a column for each true group."
        )
    return counts, labels


def _aligned(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index | None]:
    """Match rows to columns by label, since pd.crosstab omits a group that is never predicted."""
    if table.index.name == "truth" or table.columns.name == "predicted":
        table = table.T
    rows, columns = table.index.tolist(), table.columns.tolist()
    if rows and rows[-1] in ("All", "Total", "total"):  # as pd.crosstab and the sheet name them
        raise ValueError("The table includes totals. Leave out its last row and column.")
    if rows == columns:
        return table, table.columns
    unnamed = [isinstance(side, pd.RangeIndex) and side.name is None for side in table.axes]
    if any(unnamed) or (set(rows).isdisjoint(columns) and len(rows) == len(columns)):
        return table, None
    labels = table.columns.union(table.index)
    return table.reindex(index=labels, columns=labels, fill_value=0), labels


def _two_by_two(table: ArrayLike, positive: Any) -> tuple[Matrix, int]:
    counts, labels = _as_counts(table)
    if len(counts) != 2:
        raise ValueError(
            f"This rate needs a table of two groups, not {len(counts)}. See error_by_group."
        )
    if positive is None and labels is not None and not labels.is_monotonic_increasing:
        raise ValueError(f"Say which of {listed(labels)} is the positive group, with positive=.")
    return counts, positive_position([0, 1] if labels is None else labels.tolist(), positive)


def _group_size(counts: Matrix, group: int) -> float:
    if not counts[:, group].any():
        raise ValueError(
            f"The rate is undefined: no case truly belongs to the group in column {group} "
            "(counting from 0). Use data with cases from every group."
        )
    return float(counts[:, group].sum())


def _missed(counts: Matrix, group: int) -> float:
    size = _group_size(counts, group)
    return float((size - counts[group, group]) / size)
