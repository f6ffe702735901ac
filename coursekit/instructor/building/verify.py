"""The proof that a build is sound: the model solution earns everything, a blank nothing."""

import nbformat
from nbformat import NotebookNode

from coursekit.instructor import cells
from coursekit.instructor.building.authoring import MODEL_ID
from coursekit.instructor.errors import CourseError
from coursekit.instructor.grading.assignment import Assignment
from coursekit.instructor.grading.records import CellRecord
from coursekit.instructor.grading.submissions import Work, read_cells
from coursekit.instructor.grading.workers import Workers

# More than one, so that a solution which works for one set of numbers only is caught.
MODEL_IDS = (MODEL_ID, f"{MODEL_ID}-2", f"{MODEL_ID}-3")


def verify(assignment: Assignment, source: NotebookNode, workers: Workers) -> None:
    name = assignment.name
    master = assignment.masters[name]
    points = {cells.grade_id(c): cells.points(c) for c in master.cells if cells.is_test(c)}

    def scores(notebook: NotebookNode, student_id: str) -> list[CellRecord]:
        work = Work({name: read_cells(nbformat.writes(notebook).encode())}, {}, [], [])
        graded = assignment.grade(workers, work, student_id)
        return [record for record in graded.cells if record.grade_id in points]

    for student_id in MODEL_IDS if assignment.is_personal else MODEL_IDS[:1]:
        for record in scores(source, student_id):
            inexact = any(part.verdict != "correct" for part in record.parts)
            if inexact or record.auto_score != points[record.grade_id]:
                raise _failure(name, record, "the model solution does not earn every point")
    for record in scores(master.released, MODEL_ID):
        if record.auto_score != 0:
            raise _failure(name, record, "a blank notebook does not score 0")


def _failure(name: str, record: CellRecord, what: str) -> CourseError:
    details = [
        f"{part.name}{' = ' if part.given else ''}{part.given} is {part.verdict}. {part.message}"
        for part in record.parts
        if part.verdict != "correct"
    ]
    line = f"{name}, question {record.question or record.grade_id}: {what}. "
    return CourseError(" ".join(f"{line} {' '.join(details)} {record.failure}".split()))
