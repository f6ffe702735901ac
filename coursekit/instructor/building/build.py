"""`coursekit build`: everything is made and verified aside, and only then put in place."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import nbformat

from coursekit.instructor import cells
from coursekit.instructor.building.issuing import issue, variants_file
from coursekit.instructor.building.source import (
    refuse_to_lose_edits,
    release_master,
    shown_questions,
    source_notebook,
)
from coursekit.instructor.building.verify import verify
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import copy_files, files_in, replacing_folder
from coursekit.instructor.grading.assignment import Assignment
from coursekit.instructor.grading.master import read_notebook, support_files
from coursekit.instructor.grading.store import register
from coursekit.instructor.grading.workers import Workers
from coursekit.instructor.keys import AnswerKey, Issued, issued_path, read_issued, write_issued
from coursekit.instructor.running import confinement_problem
from coursekit.problems.variants import variants_file_name


@dataclass
class Built:
    name: str
    questions: int
    points: float
    release: Path


def build(course: Course, names: Sequence[str], redraw: Collection[str] = ()) -> Iterator[Built]:
    """Build the named assignments, or all of them. Questions in `redraw` get new numbers."""
    authored = course.authored()
    if not authored:
        raise CourseError("There is nothing to build in notebooks/. Run `coursekit init` here.")
    if unknown := [name for name in names if name not in authored]:
        raise CourseError(
            f"There is no {unknown[0]}.ipynb in notebooks/homework or notebooks/quizzes. "
            f"This course has: {', '.join(authored) or 'none'}."
        )
    notebooks = {name: read_notebook(authored[name]) for name in names or authored}
    code = [cell.source for notebook in notebooks.values() for cell in notebook.cells]
    if strangers := set(redraw) - set(cells.questions_shown("\n".join(code))):
        raise CourseError(f"There is no question {min(strangers)} to redraw.")
    # Confined where that is possible, so that the model solution meets what students' work will.
    with Workers(course, code, confined=confinement_problem() is None) as workers:
        for name, notebook in notebooks.items():
            refuse_to_lose_edits(course.source(name) / f"{name}.ipynb", authored[name])
            yield _build_one(course, name, notebook, workers, redraw)


def _build_one(
    course: Course,
    name: str,
    authored: nbformat.NotebookNode,
    workers: Workers,
    redraw: Collection[str],
) -> Built:
    shown = shown_questions(authored, name)
    key = AnswerKey(course.root, name, _issued_so_far(course, name, set(redraw) & set(shown)))
    for question in shown:
        issue(key, question, course.seed, course.settings.variants)
    source = source_notebook(authored, key, shown)
    master = release_master(course, name, source)

    with ExitStack() as stack:
        release_draft = stack.enter_context(replacing_folder(course.release(name)))
        source_draft = stack.enter_context(replacing_folder(course.source(name)))
        # Data that the instructor put beside the source notebook stays, and is released.
        copy_files(files_in(course.source(name), follow_links=True), source_draft)
        nbformat.write(source, source_draft / f"{name}.ipynb")
        if shown:
            (source_draft / variants_file_name(name)).write_bytes(variants_file(key, shown))
        support = support_files(course, source_draft)
        copy_files(support, release_draft)
        master.released.metadata.pop("coursekit", None)
        nbformat.write(master.released, release_draft / f"{name}.ipynb")

        verify(Assignment(course, name, {name: master}, support, key), source, workers)
        with course.gradebook() as gradebook:
            register(gradebook, name, {name: master})
        write_issued(course.root, name, key.issued)
    total = sum(cells.points(cell) for cell in master.cells if cells.has_points(cell))
    return Built(name, len(shown), total, course.release(name))


def _issued_so_far(course: Course, name: str, redraw: Collection[str]) -> Issued:
    was_released = (course.release(name) / variants_file_name(name)).exists()
    if not was_released and not issued_path(course.root, name).exists():
        return Issued()
    issued = read_issued(course.root, name)
    if redraw and course.students(name):
        raise CourseError(
            f"{name} has submissions, which answer the numbers already issued. "
            "To ask with new numbers, give the question a new id."
        )
    for question in redraw:
        issued.questions.pop(question, None)
    return issued
