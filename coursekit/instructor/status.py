"""`coursekit status`: where each assignment stands, and what to run next."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coursekit.instructor import cells
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import digest
from coursekit.instructor.grading import records
from coursekit.instructor.grading.master import read_notebook
from coursekit.instructor.keys import key_files
from coursekit.instructor.standings import Standing, standings

MARKING = "jupyter lab, then Nbgrader > Formgrader > Manual Grading"


@dataclass
class Status:
    name: str
    stage: str
    next_steps: list[str]
    # How many students are in each state.
    counts: Counter[str] = field(default_factory=Counter)


def returns_folder(course: Course, name: str) -> Path:
    """Apart from feedback/, which is nbgrader's and which `release_feedback` sends out."""
    return course.root / "returns" / name


def feedback_stamp_path(course: Course, name: str) -> Path:
    return records.records_folder(course, name) / "feedback.txt"


def feedback_stamp(course: Course, name: str, everyone: Sequence[Standing]) -> str:
    """A fingerprint of what the feedback pages rest on."""
    facts = (
        f"{each.student} {each.score} {sorted(each.cells.items())} "
        + records.work_digest(course, name, each.student)
        for each in everyone
        if each.cells
    )
    return digest(records.assignment_digest(course, name), *facts)


def course_status(course: Course) -> Iterator[Status]:
    authored, built = course.authored(), course.assignments()
    for name in sorted({*authored, *built}):
        try:
            status = _building(course, name, authored.get(name), name in built)
            yield status or _grading(course, name)
        except CourseError as error:
            yield Status(name, f"cannot be read: {error}", [])


def _building(course: Course, name: str, authored: Path | None, is_built: bool) -> Status | None:
    is_released = course.release(name).exists()
    if authored is None:
        if is_released or course.students(name):
            return None
        return Status(name, "not released", [f"nbgrader generate_assignment {shlex.quote(name)}"])
    source = course.source(name) / f"{name}.ipynb"
    if not (is_built and is_released and source.exists()):
        stage = "not built"
    elif _content(authored) != _content(source):
        stage = "notebook edited since the build"
    elif _key_is_newer(course, name):
        stage = "key edited since the build"
    else:
        return None
    return Status(name, stage, [f"coursekit build {shlex.quote(name)}"])


def _content(path: Path) -> list[Any]:
    """A notebook without its outputs, and without what the build puts in."""
    found = read_notebook(path).cells
    asked = [question for cell in found for question in cells.questions_shown(cell.source)]
    written = tuple(cells.written_cell_id(question, "") for question in asked)

    def text(cell: Any) -> str:
        if cells.is_answer(cell) and str(cells.grade_id(cell)).startswith(written):
            return "" if cells.has_points(cell) else cell.source
        return cells.question_checked(cell) or cell.source

    return [
        (text(cell), cells.grade_id(cell), cells.has_points(cell) and cells.points(cell))
        for cell in found
    ]


def _key_is_newer(course: Course, name: str) -> bool:
    """Every build ends by writing the issued numbers."""
    times = {file: path.stat().st_mtime for file, path in key_files(course.root, name).items()}
    return "issued" in times and max(times.values()) > times["issued"]


def _grading(course: Course, name: str) -> Status:
    def run(command: str, *rest: str) -> str:
        return shlex.join(["coursekit", command, name, *rest])

    everyone = standings(course, name)
    counts = Counter(str(standing.state) for standing in everyone)
    if counts.keys() <= {"not submitted"}:
        return Status(name, "released, nothing collected", [run("collect", "ZIP")])
    if counts["out of date"]:
        was_graded = any(course.autograded(name, each.student).exists() for each in everyone)
        stage = "changed since grading" if was_graded else "collected, not graded"
        return Status(name, stage, [run("grade")], counts)

    steps = []
    if counts["held"] or counts["not graded"]:
        steps.append(f"{run('report')}, which says how to settle the work that has no grade")
    if counts["needs marking"]:
        return Status(name, "graded, needs marking", [*steps, MARKING], counts)
    if not counts["complete"]:
        return Status(name, "no work could be graded", steps, counts)
    stamp, stage = feedback_stamp_path(course, name), "ready to export"
    if not (stamp.exists() and returns_folder(course, name).exists()):
        steps.append(run("feedback"))
    elif stamp.read_text() != feedback_stamp(course, name, everyone):
        stage += ", feedback out of date"
        steps.append(run("feedback"))
    else:
        stage += ", feedback written"
    steps.append(run("export", "--into", "GRADEBOOK.csv", "--out", "FILLED.csv"))
    return Status(name, stage, steps, counts)
