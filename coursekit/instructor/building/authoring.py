"""`coursekit add`: the notebook cells that a graded question needs."""

import re
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coursekit.instructor import cells
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import write_whole
from coursekit.instructor.grading.master import read_notebook
from coursekit.instructor.keys import AnswerKey, Issued, explain_fault
from coursekit.problems.parts import Function, Part, Written

MODEL_ID = "model-solution"
ID_CELL = "student-id"
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

INSTRUCTIONS = """\
1. Type your student id in the next cell, then choose **Run > Run All Cells**. Your own numbers \
appear under each question.
2. Put your answer in place of each `...`. You may work it out in code, and add cells.
3. The cell after an answer says whether it is usable, not whether it is right. A **Validate** \
button, if your JupyterLab has one, does the same for the whole notebook.
4. Save the notebook and hand it in. A later part that follows from your own earlier slip can \
still earn its marks."""


def nbgrader_cell(cell: NotebookNode, name: str, **role: Any) -> NotebookNode:
    flags = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    cell.metadata["nbgrader"] = {**flags, "grade_id": name, "schema_version": 3, **role}
    cell.id = name[:64]
    return cell


def solution_region(code: str) -> str:
    return f"### BEGIN SOLUTION\n{code.strip()}\n### END SOLUTION"


def opening_cells(name: str, introduction: str) -> list[NotebookNode]:
    typed = 'student_id = ""  # Type your id between the quotes.\n'
    typed += solution_region(f'student_id = "{MODEL_ID}"')
    start = f'import numpy as np\n\nimport coursekit as ck\n\nck.start("{name}", student_id)'
    return [
        new_markdown_cell(f"{introduction}\n\n{INSTRUCTIONS}", id=f"{name}-introduction"[:64]),
        nbgrader_cell(new_code_cell(typed), ID_CELL, solution=True),
        nbgrader_cell(new_code_cell(start), "start", locked=True),
    ]


def question_cells(
    question: str, heading: str, variable: str, parts: list[Part], solution: str, points: float
) -> list[NotebookNode]:
    """A heading, the prompt, the answer and its test. Each written part takes `points` too."""
    show = new_code_cell(f'{variable} = ck.show("{question}")')
    made = [
        new_markdown_cell(heading, id=f"title-{question}"[:64]),
        nbgrader_cell(show, f"show-{question}", locked=True),
    ]
    if automatic := [part for part in parts if not isinstance(part, Written)]:
        answer = new_code_cell(_answer_source(automatic, solution))
        test = new_code_cell(f'import coursekit as ck\n\nck.check("{question}")')
        made += [
            nbgrader_cell(answer, f"answer-{question}", solution=True),
            nbgrader_cell(test, question, grade=True, locked=True, points=points),
        ]
    for part in parts:
        if isinstance(part, Written):
            cell = new_markdown_cell("The build puts the model answer and rubric here.")
            name = cells.written_cell_id(question, part.name)
            made.append(nbgrader_cell(cell, name, grade=True, solution=True, points=points))
    return made


def _answer_source(parts: list[Part], solution: str) -> str:
    """Placeholders come first, so that they never overwrite what a student writes below."""
    placeholders = [
        f"def {part.signature}:\n    return ...\n\n"
        if isinstance(part, Function)
        else f"{part.name} = ..."
        for part in parts
    ]
    return "\n".join([*placeholders, solution_region(solution)])


def add_question(course: Course, name: str, question_id: str, points: float, solution: str) -> Path:
    """Append a question to an assignment's notebook, which is made if it is new."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
        raise CourseError("An assignment's name starts with a letter and has no spaces or dots.")
    question = AnswerKey(course.root, name, Issued()).question(question_id)
    try:
        _, problem = question.new_variant(np.random.default_rng(0))
    except Exception as error:
        raise CourseError(f"{question_id} cannot be drawn: {explain_fault(error)}") from error
    path = course.authored().get(name, course.root / "notebooks" / "homework" / f"{name}.ipynb")
    if path.exists():
        notebook = read_notebook(path)
    else:
        notebook = new_notebook(cells=opening_cells(name, f"# {name}"))
        notebook.metadata.kernelspec = KERNEL
    shown = [each for cell in notebook.cells for each in cells.questions_shown(cell.source)]
    if question_id in shown:
        raise CourseError(f"{path} already asks {question_id}.")
    number = len(shown) + 1
    solution = re.sub(r"\bgiven\.", f"q{number}.", solution) or "# Write the model solution here."
    heading = f"## {number}. {question.title}"
    notebook.cells += question_cells(
        question_id, heading, f"q{number}", problem.parts, solution, points
    )
    write_whole(path, nbformat.writes(notebook).encode())
    return path
