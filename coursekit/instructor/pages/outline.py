"""An assignment as its reader sees it: titled sections, each with the cells that carry points."""

import json
import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme

from coursekit.bank import practice_questions
from coursekit.instructor import cells
from coursekit.instructor.building.authoring import ID_CELL
from coursekit.instructor.building.issuing import blaming
from coursekit.instructor.course import Course
from coursekit.instructor.grading.assignment import Assignment
from coursekit.instructor.grading.master import read_notebook
from coursekit.problems.display import solution_text
from coursekit.problems.parts import Written
from coursekit.problems.question import Problem
from coursekit.problems.topics import TOPICS, Topic
from coursekit.problems.variants import variants_file_name

# Fenced code is matched too, so that a comment in it is not taken for a heading.
_HEADING = re.compile(r"^```.*?^```|^#{1,6} +([^\n]+?)[ #]*$", re.M | re.S)
_POINTS = re.compile(r" *\([\d.]+ points?\)$")
# Region markers, and the placeholders that students overwrite.
_SCAFFOLDING = re.compile(
    r"^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*\n?|^\w+ = \.{3}\n|^def .*:\n +return \.{3}\n+", re.M
)


@dataclass
class Scored:
    """A cell with points, and the answer cells whose comments belong to it."""

    notebook: str
    grade_id: str
    points: float
    is_automatic: bool
    is_code: bool
    is_task: bool
    answer_cells: list[str]

    @property
    def own_answers(self) -> list[str]:
        """A task takes a comment as an answer does, but its text is the instructor's."""
        return [name for name in self.answer_cells if not self.is_task or name != self.grade_id]


@dataclass(eq=False)
class Section:
    title: str
    # Markdown from the released notebook, so it holds nothing that students have not seen.
    text: str
    question: str | None = None
    topic: str | None = None
    scored: list[Scored] = field(default_factory=list)

    @property
    def points(self) -> float:
        return sum(cell.points for cell in self.scored)

    @property
    def lesson(self) -> Topic | None:
        return TOPICS[self.topic] if self.topic else None

    @property
    def practice_call(self) -> str:
        if self.question in practice_questions():
            return f'ck.practice("{self.question}")'
        return f'ck.practice(topic="{self.topic}")'


class Outline:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        with course.gradebook() as gradebook:
            assignment = Assignment.load(course, gradebook, name)
        assignment.load_key()
        self._key = assignment.key
        self.sections = [
            section
            for stem, master in assignment.masters.items()
            for section in _sections(stem, master.released.cells)
        ]
        for section in self.sections:
            if self._key and section.question:
                question = self._key.question(section.question)
                section.title, section.topic = section.title or question.title, question.topic
            section.title = section.title or section.scored[0].grade_id
        self.points = sum(section.points for section in self.sections)
        self.solution = cache(self._solution)

    def prompt(self, question: str, variant: int) -> str:
        """As it was handed out, with its figures already drawn."""
        return str(self._variants[question]["variants"][variant]["text"])

    def written_parts(self, question: str, variant: int) -> list[Written]:
        return [p for p in self._problem(question, variant).parts if isinstance(p, Written)]

    def model_answer(self, scored: Scored, for_markers: bool = False) -> str:
        """The instructor's own cells as Markdown. Only markers get a task's mark scheme."""
        texts = []
        for name in scored.answer_cells if for_markers else scored.own_answers:
            if name == ID_CELL:
                continue
            cell = self._source[scored.notebook, name]
            if not for_markers:
                for step in (ClearHiddenTests, ClearMarkScheme):
                    cell, _ = step(config=self.course.config).preprocess_cell(deepcopy(cell), {}, 0)
            text = _SCAFFOLDING.sub("", _with_attachments(cell)).rstrip()
            texts.append(f"````\n{text}\n````" if cell.cell_type == "code" else text)
        return "\n\n".join(texts)

    def _solution(self, section: Section, variant: int | None) -> str:
        is_drawn = section.question is not None and variant is not None
        # A drawn question's written parts have their model answers among its steps.
        texts = [self.model_answer(cell) for cell in section.scored if cell.is_code or not is_drawn]
        if section.question is not None and variant is not None:
            with blaming(self.name, section.question):
                texts.append(solution_text(self._problem(section.question, variant)))
        return "\n\n".join(texts).strip()

    def _problem(self, question: str, variant: int) -> Problem:
        assert self._key
        with blaming(self.name, question):
            return self._key.problem(question, variant)

    @cached_property
    def _variants(self) -> Mapping[str, Any]:
        path = self.course.source(self.name) / variants_file_name(self.name)
        return json.loads(path.read_bytes())["questions"]

    @cached_property
    def _source(self) -> Mapping[tuple[str, str | None], Any]:
        return {
            (path.stem, cells.grade_id(cell)): cell
            for path in self.course.source(self.name).glob("*.ipynb")
            for cell in read_notebook(path).cells
        }


def _sections(notebook: str, released: list[Any]) -> list[Section]:
    sections: list[Section] = []
    asked: dict[str, Section] = {}
    section: Section | None = None
    texts: list[str] = []
    answers: list[str] = []
    for cell in released:
        name = str(cells.grade_id(cell))
        if cells.is_answer(cell) or cells.is_task(cell):
            answers.append(name)
        if cell.cell_type == "markdown" and not cells.is_answer(cell):
            texts.append(_with_attachments(cell))
        for question in cells.questions_shown(cell.source) if cell.cell_type == "code" else ():
            if question not in asked:
                sections.append(section := _last_section(texts, question))
                asked[question] = section
            texts = []
        if not cells.has_points(cell):
            continue
        written = [each for each in asked if name.startswith(cells.written_cell_id(each, ""))]
        checked = cells.question_checked(cell)
        if owner := checked or (cells.is_answer(cell) and max(written, key=len, default=None)):
            section = asked[owner]
        elif section is None or section.question or texts or answers:
            sections.append(section := _last_section(texts))
        kinds = cells.is_test(cell), cell.cell_type == "code", cells.is_task(cell)
        section.scored.append(Scored(notebook, name, cells.points(cell), *kinds, answers))
        texts, answers = [], []
    if section and section.scored:
        section.scored[-1].answer_cells += answers
    return [each for each in sections if each.scored]


def _last_section(texts: list[str], question: str | None = None) -> Section:
    text = "\n\n".join(texts)
    if headings := [found for found in _HEADING.finditer(text) if found[1]]:
        return Section(_POINTS.sub("", headings[-1][1]), text[headings[-1].end() :], question)
    return Section("", text, question)


def _with_attachments(cell: Any) -> str:
    text = str(cell.source)
    for name, formats in cell.get("attachments", {}).items():
        for kind, data in formats.items():
            text = text.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data.split())}")
    return text
