"""What nbgrader's Autograde calls in place of its own sanitising and executing."""

import os
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.grading.grader import Grader
from coursekit.instructor.grading.workers import require_confinement


class GradingExporter(NotebookExporter):
    """Grades a submission when nbgrader turns to it, then hands back the finished notebooks."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._autograde = options["parent"]
        self._course = Course(Path(self._autograde.coursedir.root), self.config)
        self._course.layout = self._autograde.coursedir
        # Before nbgrader clears anything away for a regrade.
        require_confinement(self._course)
        # nbgrader's own would score a renamed notebook 0, and give unreadable work empty rows.
        self._autograde.init_assignment = self._grade

    def _grade(self, name: str, student: str) -> None:
        outcome = Grader(self._course, name, jobs=1, force=True).grade([student]).outcomes[student]
        if outcome.state != "graded":
            raise CourseError(f"{student} is {outcome.state}: {outcome.cause}")
        for note in [*outcome.repairs, *outcome.attention]:
            self._autograde.log.warning("%s: %s", student, note)
        folder = Path(self._autograde.notebooks[0]).parent
        sources = sorted(self._course.source(name).glob("*.ipynb"))
        self._autograde.notebooks = [os.fspath(folder / source.name) for source in sources]

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        ids = resources["nbgrader"]
        graded = self._course.autograded(ids["assignment"], ids["student"]) / Path(filename).name
        return graded.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}
