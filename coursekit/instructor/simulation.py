"""A simulated class: right answers, typical mistakes and blanks, with the scores they deserve."""

import ast
import inspect
import json
import re
from copy import deepcopy
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

import numpy as np

from coursekit.instructor import cells
from coursekit.instructor.building.authoring import ID_CELL
from coursekit.instructor.course import Course
from coursekit.instructor.files import write_whole
from coursekit.instructor.grading.master import read_notebook
from coursekit.instructor.keys import AnswerKey
from coursekit.problems.marking import followed, is_trivial_follow_through, mistake_values
from coursekit.problems.parts import Function, Part, Written
from coursekit.problems.plain import to_plain

SHARE_OF_SLIPS_LEFT_BLANK = 0.25


@dataclass
class SimulatedStudent:
    id: str
    notebook: dict[str, Any]
    # What the automatic marks should come to, counted from the slips put in and not by marking.
    deserves: float


class Simulator:
    """Each student starts from the model solution, and then slips on some questions."""

    def __init__(self, course: Course, name: str, seed: int = 0) -> None:
        self.course, self.name = course, name
        self.key = AnswerKey(course.root, name)
        self._released = read_notebook(course.release(name) / f"{name}.ipynb")
        source = read_notebook(course.source(name) / f"{name}.ipynb")
        self._model = {cells.grade_id(cell): cell.source for cell in source.cells}
        self._rng = np.random.default_rng(seed)

    def submit_class(self, size: int) -> dict[str, float]:
        """Write the class into submitted/, and return the automatic marks that each deserves."""
        deserved = {}
        for number in range(1, size + 1):
            skill = 1.0 if number == 1 else self._rng.beta(5, 2)
            student = self.student(f"simulated-{number:0{max(len(str(size)), 2)}}", skill)
            path = self.course.submitted(self.name, student.id) / f"{self.name}.ipynb"
            write_whole(path, json.dumps(student.notebook, indent=1).encode())
            deserved[student.id] = student.deserves
        return deserved

    def student(self, student_id: str, skill: float) -> SimulatedStudent:
        """`skill` is the chance of getting a question wholly right."""
        notebook = deepcopy(self._released)
        deserves = 0.0
        answers: list[Any] = []
        for cell in notebook.cells:
            if cells.grade_id(cell) == ID_CELL:
                cell.source = f'student_id = "{student_id}"  # A simulated student.'
            elif cells.is_answer(cell) and cell.cell_type == "code":
                answers.append(cell)
            elif cells.is_answer(cell) and self._rng.random() < skill:
                model = self._model[cells.grade_id(cell)].partition("**Rubric**")[0]
                cell.source = f"(Simulated answer.) {model.strip()}"
            elif cells.is_test(cell):
                share = self._answer(answers, cells.question_checked(cell), student_id, skill)
                deserves += share * cells.points(cell)
                answers = []
        return SimulatedStudent(student_id, notebook, deserves)

    def _answer(
        self, answers: list[Any], question: str | None, student: str, skill: float
    ) -> float:
        slips = self._rng.random() >= skill
        if slips and self._rng.random() < SHARE_OF_SLIPS_LEFT_BLANK:
            return 0
        for cell in answers:
            cell.source = re.sub(
                r" *### (BEGIN|END) SOLUTION\n?", "", self._model[cells.grade_id(cell)]
            )
        if not (slips and question and answers):
            return 1
        problem = self.key.problem(question, self.key.variant(question, student))
        parts = [part for part in problem.parts if not isinstance(part, Written)]
        mistakes = [(part, message) for part in parts for message in _slips(part)]
        if not mistakes:
            return 1
        # Early entries are the commonest mistakes, so a report on this class has a shape.
        odds = 1 / np.arange(1, len(mistakes) + 1)
        part, message = mistakes[self._rng.choice(len(mistakes), p=odds / odds.sum())]
        answers[-1].source += "\n".join(["", *_mistaken_lines(parts, part, message)])
        return 1 - part.weight / sum(each.weight for each in parts)


def _slips(part: Part) -> dict[str, Any]:
    """The named mistakes that are wrong with these numbers and can be typed."""
    return {
        message: value
        for message, value in mistake_values(part)
        if not part.is_right(value)
        if not isinstance(part, Function) or part.mistakes[message].__name__.isidentifier()
    }


def _mistaken_lines(parts: list[Part], slipped: Part, message: str) -> list[str]:
    """Code that overwrites one answer with a mistake, and carries it into the later parts."""
    if isinstance(slipped, Function):
        return [_as_typed(slipped.name, slipped.mistakes[message])]
    values = {part.name: part.key for part in parts}
    lines = []

    def write(part: Part, value: Any) -> None:
        typed = to_plain(part.as_typed(value))
        values[part.name] = part.read(typed)
        lines.append(f"{part.name} = {typed!r}")

    write(slipped, _slips(slipped)[message])
    for part in parts[parts.index(slipped) + 1 :]:
        target = followed(part, values)
        if target is not None and not is_trivial_follow_through(part, target, values):
            write(part, target)
    return lines


def _as_typed(name: str, function: Any) -> str:
    """The function's source under the asked name, without the annotations that need imports."""
    (definition,) = ast.parse(dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.returns = name, None
    for argument in definition.args.args:
        argument.annotation = None
    return ast.unparse(definition)
