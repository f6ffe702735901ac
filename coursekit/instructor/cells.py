"""Recognising the cells of an assignment: nbgrader's kinds, and those that call coursekit."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Cell: TypeAlias = Mapping[str, Any]

_QUOTED = r"""\(\s*["']([^"'\n]+)["']"""
_START = re.compile(rf"^(?:\w+ *= *)?ck\.start{_QUOTED}", re.M)
_SHOW = re.compile(rf"^(?:(\w+) *= *)?ck\.show{_QUOTED}", re.M)
_CHECK = re.compile(rf"^ck\.check{_QUOTED}", re.M)
_TYPED_ID = re.compile(
    r"""^[ \t]*student_id *= *(.+)$|^ck\.start\([^,\n]+, *(["'].*["'])\)""", re.M
)


def role(cell: Cell) -> Mapping[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def grade_id(cell: Cell) -> str | None:
    """The name under which the gradebook knows this cell, if it does."""
    known = any(role(cell).get(flag) for flag in ("grade", "solution", "locked", "task"))
    return role(cell).get("grade_id") if known else None


def is_answer(cell: Cell) -> bool:
    return bool(role(cell).get("solution"))


def is_fixed(cell: Cell) -> bool:
    """Whether the instructor's text always replaces the student's."""
    return grade_id(cell) is not None and not is_answer(cell)


def is_test(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and bool(role(cell).get("grade")) and not is_answer(cell)


def is_task(cell: Cell) -> bool:
    return bool(role(cell).get("task"))


def has_points(cell: Cell) -> bool:
    return bool(role(cell).get("grade")) or is_task(cell)


def points(cell: Cell) -> float:
    return float(role(cell)["points"])


def assignment_started(source: str) -> str | None:
    return found[1] if (found := _START.search(source)) else None


def questions_shown(source: str) -> dict[str, str]:
    """Each question that the code shows, and the variable that receives its givens."""
    return {question: variable for variable, question in _SHOW.findall(source)}


def question_checked(cell: Cell) -> str | None:
    return found[1] if is_test(cell) and (found := _CHECK.search(cell["source"])) else None


def written_cell_id(question: str, part: str) -> str:
    return f"{question}-{part}"


def typed_id(sources: Iterable[str]) -> str | None:
    """The id in force when the assignment starts or, failing that, the first one after."""
    typed, started = None, False
    for source in sources:
        if started and typed:
            break
        for assigned, passed in _TYPED_ID.findall(source):
            typed = _id_in(assigned or passed) or typed
        started = started or assignment_started(source) is not None
    return typed


def _id_in(expression: str) -> str | None:
    try:
        value = ast.literal_eval(expression[:500].strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    text = str(value).encode(errors="replace").decode().strip()
    return text if type(value) in (str, int) and text else None


def same_text(text: str) -> str:
    """Text without the differences in white space that editors bring in."""
    return " ".join(text.split())
