"""Read a logistic regression from another program's coefficient table."""

import re
from typing import Any

import numpy as np
import pandas as pd

from coursekit.formulas.inputs import as_vector, listed
from coursekit.formulas.logistic import LogisticFit

__all__ = ["read_coefficients"]

_CONSTANTS = {"constant", "const", "intercept", "(intercept)"}
_NUMBER = re.compile(r"<?[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.I)
_HEADER = re.compile(r"(\w+ )?(estimate|coef|coefficient)\b\.?(?! estimates)( |$)", re.I)
_HEADER_WITH_ERRORS = re.compile(_HEADER.pattern + r"(std|standard|s\.?e\b)", re.I)
_FOOTER = re.compile(
    r"signif\. codes|\(dispersion|null deviance|residual deviance|aic:|pr\(>|possibly complete"
    r"|complete separation|number of (cases|fisher)|scale factor|degrees of freedom|dtype:",
    re.I,
)
_OTHER_MODEL = re.compile(r"\bt value|P>\|t\||\b(probit|cloglog|poisson|mnlogit)\b", re.I)


def read_coefficients(table: Any) -> LogisticFit:
    """The fit described by a pasted coefficient table, or by a fitted statsmodels result.

    Text may be laid out as the review sheet, R's `summary` or statsmodels prints it, with or
    without the lines around the table. A data frame will do too. The groups are called 0 and 1.

    >>> fit = read_coefficients('''
    ...     Label     Estimate  Std. Error  Est/SE  p-value
    ...     Constant  -389.806  104.224     -3.740  0.0002
    ...     Bottom    2.26423   0.333233    6.795   0.0000
    ...     Left      2.83356   0.795601    3.562   0.0004''')
    >>> fit.rho({"Left": 131, "Bottom": 9}).round(4)
    array([0.8543])
    """
    if isinstance(table, pd.DataFrame):
        table = table.rename_axis(index=None, columns=None).to_string(float_format="{:.17g}".format)
    elif hasattr(table, "as_text"):  # a statsmodels summary
        table = table.as_text()
    labels, estimates, errors = _from_text(table) if isinstance(table, str) else _from_result(table)
    constants = [row for row, label in enumerate(labels) if label.lower() in _CONSTANTS]
    if len(constants) != 1 or len(labels) < 2 or len(set(labels)) < len(labels):
        raise ValueError(
            "The table needs one row for the constant and one for each variable, but its rows are "
            f"{listed(labels)}. Give one whole table, from a model with an intercept."
        )
    order = constants + [row for row in range(len(labels)) if row not in constants]
    coefficients = as_vector(estimates, "The Estimate column")[order]
    return LogisticFit(
        intercept=float(coefficients[0]),
        slopes=coefficients[1:],
        columns=pd.Index(labels)[order[1:]],
        classes=np.array([0, 1]),
        # A standard error that was rounded to 0.000 says nothing about z.
        std_errors=np.array(errors)[order] if errors and all(e > 0 for e in errors) else None,
    )


def _from_result(result: Any) -> tuple[list[str], list[float], list[float]]:
    model: Any = getattr(result, "model", None)
    link = getattr(getattr(model, "family", None), "link", model)
    if type(link).__name__.lower() != "logit":
        raise ValueError(
            "Give the table as text, or the result of a statsmodels logistic regression, "
            "such as sm.Logit(y, sm.add_constant(X)).fit()."
        )
    if not getattr(result, "converged", True):
        raise ValueError("This fit did not converge. fit_logistic(X, y) will say why.")
    return list(map(str, model.exog_names)), list(result.params), list(result.bse)


def _from_text(text: str) -> tuple[list[str], list[float], list[float]]:
    if other := _OTHER_MODEL.search(text):
        raise ValueError(f"This is not logistic regression output: it mentions {other[0]!r}.")
    lines = [line for line in map(_tidied, text.splitlines()) if re.search(r"\w", line)]
    headers = [i for i, line in enumerate(lines) if _HEADER.match(line) and not _numbers(line)]
    if len(headers) > 1:
        raise ValueError("The text holds more than one coefficient table. Paste one at a time.")
    body = lines[headers[0] + 1 :] if headers else lines
    if not body:
        raise ValueError("The text holds no coefficients. Paste the whole table.")
    width = max(1, _numbers(body[0]))
    rows: list[tuple[str, list[float]]] = []
    for line in body:
        if rows and _FOOTER.match(line) and (width == 1 or _numbers(line) < width):
            break
        rows.append(_row(line, width))
    has_errors = width > 1 and (not headers or _HEADER_WITH_ERRORS.match(lines[headers[0]]))
    return (
        [label for label, _ in rows],
        [numbers[0] for _, numbers in rows],
        [numbers[1] for _, numbers in rows] if has_errors else [],
    )


def _tidied(line: str) -> str:
    """A line without its rules, R Markdown prefix and significance stars, singly spaced."""
    line = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", line)
    line = " ".join(re.sub("[|`\ufeff]", " ", line).split()).replace("< ", "<")
    return re.sub(r"^(##|#>) | (\*{1,3}|\.)$", "", line)


def _numbers(line: str) -> int:
    """How many numbers end the line, after a label of at least one word."""
    is_number = [bool(_NUMBER.fullmatch(word)) for word in reversed(line.split()[1:])]
    return [*is_number, False].index(False)


def _row(line: str, width: int) -> tuple[str, list[float]]:
    words = line.split()
    label, cells = words[:-width], words[-width:]
    # A label may end in a whole number ("Gene 12"); any other number there is a stray cell.
    stray = any(_NUMBER.fullmatch(word) and not word.isdigit() for word in label)
    if _numbers(line) < width or stray:
        raise ValueError(
            f"Cannot read the line {line[:80]!r}. Paste the table with its header; each row needs "
            "a label and then the same number of cells, all numbers with a point for decimals."
        )
    return " ".join(label), [float(cell.lstrip("<")) for cell in cells]
