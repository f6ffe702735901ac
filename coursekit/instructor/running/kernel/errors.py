"""Turns an exception into a short traceback and a line that names the cause."""

import errno
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from traceback import FrameSummary, StackSummary, TracebackException
from typing import NamedTuple

import IPython

from ..protocol import Error, encodable

MACHINERY = (str(Path(__file__).parent), str(Path(IPython.__file__).parent))
MOST_FRAMES = 20
MOST_MESSAGE = 500
MOST_TRACEBACK = 16_000
PERSONAL_PATH = re.compile(
    r"\b[A-Za-z]:[\\/]|~[\\/]|/(Users|home|content|Volumes|Desktop|Documents|Downloads)/"
)


class InputUnavailable(NotImplementedError):
    pass


class Described(NamedTuple):
    output: Error
    message: str


def refuse_input(*args: object, **kwargs: object) -> str:
    raise InputUnavailable(
        "input() waits for someone to type, and nobody can during grading. "
        "Put the value in the code."
    )


def describe(error: BaseException, cell_names: Mapping[str, str]) -> Described:
    """`cell_names` holds the cells whose source may be shown, by file name."""
    name, value = type(error).__name__[:100], ""
    with suppress(Exception):
        value = error.msg if isinstance(error, SyntaxError) else str(error)
    value = _shorten(str(value), MOST_MESSAGE)
    lines = _own_rendering(error) or _traceback(error, cell_names)
    if hint := _hint(error, value):
        lines.append(hint)
        value = f"{value}. {hint}"
    text = _shorten("\n".join(lines), MOST_TRACEBACK)
    return Described(Error(name, value, text.split("\n")), f"{name}: {value}" if value else name)


def _own_rendering(error: BaseException) -> list[str]:
    with suppress(Exception):
        return [str(line) for line in error._render_traceback_()]  # type: ignore[attr-defined]
    return []


def _traceback(error: BaseException, cell_names: Mapping[str, str]) -> list[str]:
    def shown(frame: FrameSummary) -> FrameSummary:
        hidden = frame.filename.startswith("<") and frame.filename not in cell_names
        where = cell_names.get(frame.filename, frame.filename)
        return FrameSummary(
            where, frame.lineno, frame.name, line="" if hidden else frame.line or ""
        )

    try:
        summary = TracebackException.from_exception(error, lookup_lines=False, compact=True)
        pending = [summary]
        while pending:
            part = pending.pop()
            pending += filter(None, [part.__cause__, part.__context__, *(part.exceptions or [])])
            frames = [frame for frame in part.stack if not frame.filename.startswith(MACHINERY)]
            del frames[MOST_FRAMES // 2 : -MOST_FRAMES // 2]
            part.stack = StackSummary.from_list(list(map(shown, frames)))
        if isinstance(error, SyntaxError) and error.filename:
            summary.filename = cell_names.get(error.filename, error.filename)
            if error.filename.startswith("<") and error.filename not in cell_names:
                summary.text = ""
        return "".join(summary.format()).splitlines()
    except Exception:
        return [type(error).__name__]


def _hint(error: BaseException, value: str) -> str:
    missing = isinstance(error, FileNotFoundError | PermissionError) and PERSONAL_PATH.search(value)
    if missing or (isinstance(error, SyntaxError) and r"\UXXXXXXXX" in value):
        return (
            "This looks like a path on your own computer, which the grader does not have. "
            "Name files relative to the notebook's folder."
        )
    if f"[Errno {errno.ENETDOWN}]" in value or "name resolution" in value:
        return "There is no network during grading."
    if isinstance(error, BlockingIOError) or "can't start new thread" in value:
        return "The notebook may have reached the limit on processes and threads."
    return ""


def _shorten(text: str, most: int) -> str:
    if len(text) > most:
        text = f"{text[: most // 2]} [...] {text[-most // 2 :]}"
    return encodable(text)
