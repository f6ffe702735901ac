"""The nbgrader source notebook: the authored one with hidden tests and model answers put in."""

import re
from copy import deepcopy
from pathlib import Path

from nbformat import NotebookNode

from coursekit.instructor import cells
from coursekit.instructor.building.authoring import ID_CELL, MODEL_ID
from coursekit.instructor.building.issuing import blaming
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import digest
from coursekit.instructor.grading.master import Master, first_line, make_master, read_notebook
from coursekit.instructor.keys import AnswerKey
from coursekit.problems.parts import Written

STUB = "# YOUR CODE HERE"
HIDDEN_TEST = """
### BEGIN HIDDEN TESTS
from coursekit.instructor.hidden_test import score

score({assignment!r}, {question!r}, points={points!r})
### END HIDDEN TESTS"""
_ONLY_A_CHECK = re.compile(r"(\s*(#.*|import coursekit as ck))*\s*ck\.check\([^()]*\)\s*(#.*\s*)*")


def shown_questions(notebook: NotebookNode, name: str) -> dict[str, str]:
    """Each question of the notebook, and the variable that holds its givens."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = {q: v for cell in code for q, v in cells.questions_shown(cell.source).items()}
    checked = [question for cell in code if (question := cells.question_checked(cell))]
    starts = [cells.assignment_started(cell.source) for cell in code if cells.is_fixed(cell)]
    if (shown or checked) and name not in starts:
        raise CourseError(f'{name} needs a read-only cell with ck.start("{name}", student_id).')
    for question in checked:
        if question not in shown or checked.count(question) > 1:
            raise CourseError(f"{name}, question {question}: it needs one ck.show, one ck.check.")
    return shown


def source_notebook(authored: NotebookNode, key: AnswerKey, shown: dict[str, str]) -> NotebookNode:
    notebook = deepcopy(authored)
    by_name = {cells.grade_id(cell): cell for cell in notebook.cells}
    tests = {cells.question_checked(cell): cell for cell in notebook.cells}
    for question in shown:
        where = f"{key.name}, question {question}"
        with blaming(key.name, question):
            parts = key.problem(question, key.variant(question, MODEL_ID)).parts
        written = [part for part in parts if isinstance(part, Written)]
        for part in written:
            name = cells.written_cell_id(question, part.name)
            cell = by_name.get(name)
            if not (cell and cells.is_answer(cell) and cells.has_points(cell)):
                raise CourseError(f"{where}: it needs a manually graded cell with the id {name}.")
            cell.source = part.answer_text()
        if len(written) == len(parts):
            continue
        if (test := tests.get(question)) is None or not _ONLY_A_CHECK.fullmatch(test.source):
            raise CourseError(
                f'{where}: it needs a test cell that holds just ck.check("{question}").'
            )
        facts = {"assignment": key.name, "question": question, "points": cells.points(test)}
        test.source = test.source.rstrip() + HIDDEN_TEST.format(**facts)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.metadata["coursekit"] = {"built": _fingerprint(notebook)}
    return notebook


def release_master(course: Course, name: str, source: NotebookNode) -> Master:
    """Blank answers raise no error, so that Run All shows a student every question."""
    config = deepcopy(course.config)
    config.ClearSolutions.code_stub = {"python": STUB}
    try:
        blank = make_master(source, config, course.root).cells
    except Exception as error:
        raise CourseError(f"nbgrader refuses {name}: {first_line(error)}") from error
    texts = {
        str(cells.grade_id(cell)): cell.source.removesuffix(STUB).rstrip()
        for cell in blank
        if cells.grade_id(cell) == ID_CELL or re.search(rf"\.\.\.\s+{STUB}$", cell.source)
    }
    return make_master(source, config, course.root, texts)


def refuse_to_lose_edits(path: Path, authored: Path) -> None:
    if not path.exists():
        return
    built = read_notebook(path)
    if built.metadata.get("coursekit", {}).get("built") != _fingerprint(built):
        raise CourseError(
            f"{path} was edited by hand, and building would overwrite it. Make the same "
            f"change in {authored}, then delete the first file."
        )


def _fingerprint(notebook: NotebookNode) -> str:
    filled = [cell for cell in notebook.cells if cell.source.strip()]
    return digest(*(f"{cells.has_points(c) and cells.points(c)} {c.source}" for c in filled))
