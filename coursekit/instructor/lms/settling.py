"""`coursekit settle` and `coursekit due`: the instructor's decisions about ids and times."""

import re
from datetime import UTC, datetime

from nbgrader import api
from sqlalchemy import select

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import remove_folder
from coursekit.instructor.grading.identity import read_typed_ids
from coursekit.instructor.grading.lateness import apply_late_policy
from coursekit.instructor.grading.records import work_digest
from coursekit.instructor.lms.collecting import changing, keep_copy
from coursekit.instructor.lms.person import one_spelling
from coursekit.instructor.lms.receipts import (
    SettledId,
    SettledTime,
    read_receipts,
    settle_command,
    write_receipt,
)
from coursekit.instructor.lms.register import Register
from coursekit.instructor.lms.times import read_time


def _submitter(register: Register, name: str, student: str) -> str:
    students = register.course.students(name)
    if student in students:
        return student
    person = register.find(student)
    for folder, owner in register.owners(students).items():
        if owner is person:
            return folder
    raise CourseError(f"{student} has not submitted {name}.")


def settle_id(course: Course, name: str, student: str, student_id: str | None) -> str:
    """Mark with this id, or with the typed one if there is none."""
    with changing(course, name) as register:
        student = _submitter(register, name, student)
        typed = read_typed_ids(course, name, [student]).get(student)
        if not (mark_with := (student_id or typed or "").strip()):
            command = settle_command(name, student, "--id", "ID")
            raise CourseError(f"No id can be read in {student}'s work. Give one: {command}.")
        receipt = read_receipts(course, name)[student]
        receipt.settled_id = SettledId(typed, mark_with)
        write_receipt(course, name, student, receipt)
        if not student_id:
            register.owners([student])[student].accepted.append(one_spelling(mark_with))
            register.save()
    return f"{student} will be marked on the numbers of {mark_with!r}."


def settle_time(
    course: Course, name: str, student: str, when: str | None, days_late: float | None
) -> str:
    submitted = None if when is None else read_time(when, course.settings.zone)
    with changing(course, name) as register, course.gradebook() as gradebook:
        student = _submitter(register, name, student)
        receipt = read_receipts(course, name)[student]
        due = gradebook.db.scalar(select(api.Assignment.duedate).filter_by(name=name))
        if submitted and not (due or receipt.extension):
            raise CourseError(f"{name} has no due date. Run `coursekit due {name} WHEN` first.")
        receipt.settled_time = SettledTime(work_digest(course, name, student), submitted, days_late)
        write_receipt(course, name, student, receipt)
        apply_late_policy(course, gradebook, name)
    return f"{student}'s lateness is settled."


def leave_out(course: Course, name: str, student: str) -> str:
    with changing(course, name) as register:
        student = _submitter(register, name, student)
        keep_copy(course, name, student)
        receipt = read_receipts(course, name)[student]
        receipt.left_out = True
        write_receipt(course, name, student, receipt)
        remove_folder(course.submitted(name, student))
        remove_folder(course.autograded(name, student))
    return f"{student}'s work is left out. It is kept in records/{name}/originals."


def set_due(course: Course, name: str, when: str, student: str | None) -> None:
    """Set the due date, or one student's extension. "none" clears it."""
    due = None if when.casefold() == "none" else read_time(when, course.settings.zone)
    if due and re.search(r"\b(11|23):59(?!:)", when):
        due = due.replace(second=59)  # Work sent during that last minute is on time.
    with changing(course, name) as register, course.gradebook() as gradebook:
        if student is None:
            stored = due and due.replace(tzinfo=None)
            gradebook.update_or_create_assignment(name, duedate=stored)
        else:
            person = register.find(student)
            owners = register.owners(course.students(name))
            folder = next((f for f, owner in owners.items() if owner is person), person.folder)
            receipt = read_receipts(course, name)[folder]
            receipt.extension = due
            write_receipt(course, name, folder, receipt)
        apply_late_policy(course, gradebook, name)


def due_dates(course: Course, name: str) -> tuple[datetime | None, dict[str, datetime]]:
    """The due date, and the extensions given with `coursekit due`."""
    course.require_built(name)
    with course.gradebook() as gradebook:
        due = gradebook.db.scalar(select(api.Assignment.duedate).filter_by(name=name))
    receipts = sorted(read_receipts(course, name).items())
    extensions = {student: each.extension for student, each in receipts if each.extension}
    return due and due.replace(tzinfo=UTC), extensions
