"""One assignment, ready to turn a student's files into scores and autograded notebooks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import files_in
from coursekit.instructor.grading.execution import NotebookRun, work_behind_marks
from coursekit.instructor.grading.master import Master, load_masters, support_files
from coursekit.instructor.grading.records import CellRecord, read_record
from coursekit.instructor.grading.repair import rebuild
from coursekit.instructor.grading.store import CellName, stored_texts
from coursekit.instructor.grading.submissions import Recogniser, Unreadable, Work, read_cells
from coursekit.instructor.grading.workers import Workers
from coursekit.instructor.keys import AnswerKey


@dataclass
class Graded:
    repairs: list[str]
    attention: list[str]
    files: dict[str, Path]
    notebooks: dict[str, dict[str, Any]] = field(default_factory=dict)
    cells: list[CellRecord] = field(default_factory=list)
    blank: set[CellName] = field(default_factory=set)


@dataclass
class Assignment:
    course: Course
    name: str
    masters: Mapping[str, Master]
    support: Mapping[str, Path]
    key: AnswerKey | None = None

    @classmethod
    def load(cls, course: Course, gradebook: Gradebook, name: str) -> "Assignment":
        masters = load_masters(course, name, stored_texts(gradebook, name))
        return cls(course, name, masters, support_files(course, course.source(name)))

    @property
    def is_personal(self) -> bool:
        return any(master.is_personal for master in self.masters.values())

    def load_key(self) -> None:
        if not self.is_personal:
            return
        self.key = AnswerKey(self.course.root, self.name)
        for question in (q for master in self.masters.values() for q in master.questions):
            self.key.question(question)
            if question not in self.key.issued.questions:
                raise CourseError(f"{question} has no numbers. Run `coursekit build {self.name}`.")

    def model_code(self) -> list[str]:
        paths = self.course.source(self.name).glob("*.ipynb")
        found = [cell for path in paths for cell in read_cells(path.read_bytes())]
        return [cell.source for cell in found if cell.cell_type == "code"]

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.course, self.name)

    def read_work(self, student: str) -> Work:
        return self.recogniser.read_work(files_in(self.course.submitted(self.name, student)))

    def is_blank(self, student: str) -> bool:
        rebuilt = [
            rebuild(self.masters[n], c) for n, c in self.read_work(student).notebooks.items()
        ]
        return not any(answer for each in rebuilt for answer in each.answers.values())

    def grade_student(self, workers: Workers, student: str, student_id: str | None) -> Graded:
        return self.grade(workers, self.read_work(student), student_id)

    def grade(self, workers: Workers, work: Work, student_id: str | None) -> Graded:
        theirs = self.course.config.Autograde.get("exclude_overwriting", {}).get(self.name, [])
        ours = {n: p for n, p in self.support.items() if n not in theirs or n not in work.files}
        files = {n: path for n, path in work.files.items() if _fits_beside(n, ours)} | ours
        kept = {name: path for name, path in files.items() if not name.endswith(".variants.json")}
        graded = Graded(work.repairs, work.attention, kept)
        runner = workers.runner_for(work.code)
        # For %run. They are the student's own copies, which hold no hidden test.
        with runner.session(files | work.chosen) as session:
            for stem, master in self.masters.items():
                if graded.notebooks:
                    session.restart()
                rebuilt = rebuild(master, work.notebooks.get(stem, []))
                run = NotebookRun(stem, rebuilt, session, self.key, student_id)
                if stem in work.notebooks:
                    run.run()
                    graded.repairs += rebuilt.repairs
                    graded.attention += rebuilt.doubts
                else:
                    run.score_as_missing()
                graded.cells += run.records
                graded.attention += run.attention
                graded.blank |= {(stem, name) for name, text in rebuilt.answers.items() if not text}
                graded.notebooks[stem] = {
                    "cells": rebuilt.cells,
                    "metadata": master.notebook.metadata,
                    "nbformat": 4,
                    "nbformat_minor": 5,
                }
        return graded

    def marked_before(self, student: str) -> dict[CellName, CellRecord]:
        """The answers that a marker last saw: from our record, or else from nbgrader's own run."""
        if record := read_record(self.course, self.name, student):
            return {(cell.notebook, cell.grade_id): cell for cell in record.cells}
        seen = {}
        for stem, master in self.masters.items():
            try:
                data = (self.course.autograded(self.name, student) / f"{stem}.ipynb").read_bytes()
                rebuilt = rebuild(master, read_cells(data))
            except (FileNotFoundError, Unreadable):
                continue
            for name, (_, digest) in work_behind_marks(rebuilt).items():
                seen[stem, name] = CellRecord(stem, name, "manual", None, answer_digest=digest)
        return seen


def _fits_beside(name: str, ours: Mapping[str, Path]) -> bool:
    """Not a file where one of our folders must go, nor the reverse."""
    clashes = any(name.startswith(f"{our}/") or our.startswith(f"{name}/") for our in ours)
    return not clashes and not name.endswith(".ipynb")
