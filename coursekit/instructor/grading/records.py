"""What the gradebook has no column for: verdicts, repairs, and why work is not graded.

Marks live in the gradebook alone. `auto_score` here only shows whether it still holds ours.
"""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

import coursekit
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import digest, files_in, write_whole
from coursekit.instructor.keys import key_files

FORMAT = 1


class PartRecord(msgspec.Struct):
    """The fields of `coursekit.problems.marking.Mark`."""

    name: str
    verdict: str
    message: str
    given: str
    weight: float


class CellRecord(msgspec.Struct, omit_defaults=True):
    """One cell that carries points."""

    notebook: str
    grade_id: str
    # A coursekit question, a plain nbgrader test, an answer that a person marks, or a task.
    kind: Literal["question", "test", "manual", "task"]
    auto_score: float | None
    # What the student wrote for this cell, and a fingerprint to notice when that changes.
    answer: str = ""
    answer_digest: str = ""
    # Why the student's code stopped, in one line of plain text.
    failure: str = ""
    question: str | None = None
    variant: int | None = None
    parts: list[PartRecord] = []
    # A person's mark that was withdrawn because the answer changed afterwards.
    withdrawn_mark: float | None = None


class Record(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: int
    state: Literal["graded", "held", "not graded"]
    cause: str = ""
    # The id in the notebook, and the id whose numbers were marked.
    typed_id: str | None = None
    student_id: str | None = None
    # Fingerprints of the submitted files, of the assignment with its key, and of the grader.
    work: str = ""
    assignment: str = ""
    grader: str = ""
    # From the last time that the work was graded, even if it is held now.
    cells: list[CellRecord] = []
    repairs: list[str] = []
    attention: list[str] = []


def records_folder(course: Course, name: str) -> Path:
    return course.root / "records" / name


def _path(course: Course, name: str, student: str) -> Path:
    return records_folder(course, name) / "students" / f"{student}.json"


def read_record(course: Course, name: str, student: str) -> Record | None:
    """None if coursekit has not graded this work, or its record is damaged."""
    path = _path(course, name, student)
    try:
        record = msgspec.json.decode(path.read_bytes(), type=Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if record.format > FORMAT:
        raise CourseError(f"{path} was written by a newer coursekit. Upgrade to use it.")
    return record


def write_record(course: Course, name: str, student: str, record: Record) -> None:
    write_whole(_path(course, name, student), msgspec.json.encode(record))


def work_digest(course: Course, name: str, student: str) -> str:
    return digest(files_in(course.submitted(name, student)))


def assignment_digest(course: Course, name: str) -> str:
    return digest(files_in(course.source(name), follow_links=True), key_files(course.root, name))


def grader_digest(course: Course) -> str:
    return digest(repr(course.limits), _code_digest())


@cache
def _code_digest() -> str:
    files = files_in(Path(coursekit.__file__).parent)
    return digest({name: path for name, path in files.items() if name.endswith(".py")})
