"""Whose numbers each submission is marked against."""

from collections.abc import Mapping
from dataclasses import dataclass

from coursekit.instructor.course import Course
from coursekit.problems.variants import normal_id


@dataclass(frozen=True)
class Identity:
    """The id to mark with, or why the work is held for the instructor."""

    student_id: str | None
    hold: str = ""


def identify(course: Course, name: str, typed: Mapping[str, str | None]) -> dict[str, Identity]:
    """`typed` has the id in each readable submission, by the student's folder."""
    owners = {normal_id(student): student for student in course.students(name)}
    users: dict[str, list[str]] = {}
    for student, student_id in typed.items():
        users.setdefault(normal_id(student_id or ""), []).append(student)

    def decide(student: str, student_id: str | None) -> Identity:
        if student_id is None:
            return Identity(None, "no student id is typed in the notebook")
        owner = owners.get(normal_id(student_id))
        others = [other for other in users[normal_id(student_id)] if other != student]
        if owner not in (None, student):
            return Identity(None, f"it uses the id {student_id!r}, which is {owner}'s")
        if owner is None and others:
            return Identity(None, f"it shares the id {student_id!r} with {', '.join(others)}")
        return Identity(student_id)

    return {student: decide(student, student_id) for student, student_id in typed.items()}
