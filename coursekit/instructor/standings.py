"""Where each student stands on an assignment. This alone decides whether a grade may go out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from nbgrader import api
from nbgrader.utils import parse_utc
from sqlalchemy import select

from coursekit.instructor.course import Course
from coursekit.instructor.grading import records
from coursekit.instructor.grading.identity import (
    BLANK,
    has_personal_numbers,
    identify,
    read_typed_ids,
)
from coursekit.instructor.grading.lateness import Deadline, notebook_rows, timestamp_text
from coursekit.instructor.lms.register import Register

State = Literal["complete", "needs marking", "held", "not graded", "out of date", "not submitted"]
CellName = tuple[str, str]


class CellStanding(NamedTuple):
    # With extra credit. None if neither the grader nor a person has given one.
    score: float | None
    max_score: float
    needs_marking: bool
    comment: str


@dataclass(slots=True)
class Standing:
    # The folder in submitted/, and the id in nbgrader's gradebook.
    student: str
    # Their id as the roster spells it.
    id: str
    display_name: str
    max_score: float
    state: State = "complete"
    cause: str = ""
    # After the late penalty. None unless the state is "complete".
    score: float | None = None
    late_penalty: float = 0.0
    lateness: str = ""
    # Worth the instructor's look, though they hold nothing up. They may name other students.
    notes: list[str] = field(default_factory=list)
    # By notebook and grade id. An answer with a comment but no points of its own is here too.
    cells: dict[CellName, CellStanding] = field(default_factory=dict)


def standings(course: Course, name: str, register: Register | None = None) -> list[Standing]:
    """One for everyone who submitted or is on the roster, in order of `student`."""
    course.require_built(name)
    register = register or Register(course)
    with course.gradebook() as gradebook:
        deadline = Deadline(course, gradebook, name)
        rows = notebook_rows(gradebook, name)
        maxima, marks = _read_marks(gradebook, name)
        query = select(api.Student.id, api.Student.last_name, api.Student.first_name)
        names = {row[0]: ", ".join(filter(None, row[1:])) for row in gradebook.db.execute(query)}

    submitted = set(course.students(name))
    # Stock nbgrader's grades outlive the submitted files. Ours vouch for those files.
    archived = {s for s in rows.keys() - submitted if not records.read_record(course, name, s)}
    archived -= set(course.layout.student_id_exclude.split(","))
    people = register.owners(submitted | archived)
    present = set(people.values())
    people |= {p.folder: p for p in register.people if p.on_roster and p not in present}
    found = {
        student: Standing(
            student, person.id, person.name or names.get(student) or person.id, sum(maxima.values())
        )
        for student, person in sorted(people.items())
    }
    _check_grading(course, name, {s: found[s] for s in sorted(submitted)}, rows, register)

    for student, standing in found.items():
        if student not in submitted and student not in archived:
            standing.state = "not submitted"
            continue
        notebooks = rows.get(student, [])
        stored = (notebooks[0].extension, notebooks[0].timestamp) if notebooks else (None, None)
        late = deadline.lateness(student, *stored)
        standing.lateness = late.text
        standing.notes += filter(None, [late.note])
        if standing.cause.startswith("there is no notebook"):  # Perhaps in a refused zip.
            standing.cause = deadline.receipts[student].problem or standing.cause
        if standing.state != "complete":
            continue
        standing.cells = marks.pop(student, {})
        if not notebooks or not maxima.keys() <= standing.cells.keys():
            _stale(standing, name, "the gradebook lacks some of its marks")
            continue
        earned = [
            sum(cell.score or 0 for at, cell in standing.cells.items() if at[0] == notebook.name)
            for notebook in notebooks
        ]
        penalties = deadline.penalties(student, late, earned, standing.max_score)
        if (
            late.seconds
            and not deadline.has_policy
            and not records.read_record(course, name, student)
        ):
            penalties = [notebook.late_submission_penalty for notebook in notebooks]
        standing.late_penalty = round(sum(filter(None, penalties)), 6)
        if late.hold:
            standing.state, standing.cause = "held", late.hold
        elif waiting := [at[1] for at, cell in standing.cells.items() if cell.needs_marking]:
            standing.state = "needs marking"
            standing.cause = f"mark {', '.join(sorted(waiting))} in formgrader"
        else:
            standing.score = max(round(sum(earned) - standing.late_penalty, 6), 0.0)
    return list(found.values())


def _stale(standing: Standing, name: str, cause: str) -> None:
    standing.state, standing.cause = "out of date", f"{cause}. Run `coursekit grade {name}`"


def _check_grading(
    course: Course,
    name: str,
    submitted: Mapping[str, Standing],
    rows: Mapping[str, list[Any]],
    register: Register,
) -> None:
    """Change the state of all work whose marks are not those of today's files, key and ids."""
    assignment = records.assignment_digest(course, name)
    is_personal = has_personal_numbers(course, name)
    typed, marked_with, unread = {}, {}, []
    for student, standing in submitted.items():
        record = records.read_record(course, name, student)
        if record is None:
            unread.append(student)
            if is_personal or student not in rows:
                _stale(standing, name, "it has not been graded")
            elif not _stock_run_is_current(course, name, student, rows[student][0].timestamp):
                _stale(standing, name, "nbgrader has not graded these files")
        elif record.work != records.work_digest(course, name, student):
            unread.append(student)
            _stale(standing, name, "the files changed after grading")
        else:
            if record.state != "not graded" or record.typed_id:
                typed[student] = record.typed_id
            if record.assignment != assignment:
                _stale(standing, name, "the assignment or its key changed after grading")
            elif record.state == "not graded":
                standing.state, standing.cause = "not graded", record.cause
            else:
                marked_with[student] = record.student_id
    if not is_personal:
        return
    typed |= read_typed_ids(course, name, unread)
    for student, identity in identify(course, name, typed, register).items():
        standing = submitted[student]
        standing.notes += filter(None, [identity.note])
        is_graded_blank = typed[student] is None and marked_with.get(student) == student
        if student not in marked_with:
            continue
        if identity.hold and is_graded_blank:
            standing.notes.append(BLANK)
        elif identity.hold:
            standing.state, standing.cause = "held", identity.hold
        elif identity.student_id != marked_with[student]:
            _stale(standing, name, "the id to mark with became clear after grading")


def _stock_run_is_current(course: Course, name: str, student: str, graded_time: Any) -> bool:
    written = [path.stat().st_mtime for path in course.autograded(name, student).glob("*.ipynb")]
    originals = records.records_folder(course, name) / "originals" / student
    if not written or (originals.exists() and originals.stat().st_mtime > max(written)):
        return False
    try:
        return parse_utc(timestamp_text(course, name, student) or None) == graded_time
    except (ValueError, OverflowError):
        return False


def _read_marks(
    gradebook: api.Gradebook, name: str
) -> tuple[dict[CellName, float], dict[str, dict[CellName, CellStanding]]]:
    """The points of each cell, and every student's marks and comments."""
    db, grade, comment = gradebook.db, api.Grade, api.Comment
    cells: dict[str, CellName] = {}
    maxima: dict[CellName, float] = {}
    query = select(api.Notebook).join(api.Assignment).where(api.Assignment.name == name)
    for notebook in db.scalars(query):
        for table in (api.GradeCell, api.TaskCell, api.SolutionCell):
            for cell in db.scalars(select(table).filter_by(notebook_id=notebook.id)):
                cells[cell.id] = notebook.name, cell.name
                if table is not api.SolutionCell:
                    maxima[cells[cell.id]] = cell.max_score

    def by_student(table: Any, *columns: Any) -> Any:
        return (
            select(api.SubmittedAssignment.student_id, table.cell_id, *columns)
            .join_from(table, api.SubmittedNotebook)
            .join(api.SubmittedAssignment)
            .where(table.cell_id.in_(cells))
            .execution_options(yield_per=1000)
        )

    marks: dict[str, dict[CellName, CellStanding]] = defaultdict(dict)
    columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    for student, cell, auto, manual, extra, waits in db.execute(by_student(grade, *columns)):
        given = auto if manual is None else manual
        score = None if given is None else given + (extra or 0)
        marks[student][cells[cell]] = CellStanding(
            score, maxima[cells[cell]], waits or score is None, ""
        )
    commented = by_student(comment, comment.manual_comment).where(comment.manual_comment != "")
    for student, cell, text in db.execute(commented):
        known = marks[student].get(cells[cell], CellStanding(None, 0.0, False, ""))
        marks[student][cells[cell]] = known._replace(comment=text)
    return maxima, marks
