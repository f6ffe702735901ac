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
    """Grades a whole submission at the first request, then hands back the finished notebooks."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._autograde = options["parent"]
        self._course = Course(Path(self._autograde.coursedir.root), self.config)
        self._course.layout = self._autograde.coursedir
        self._done: set[tuple[str, str]] = set()
        # Before nbgrader clears anything away for a regrade.
        require_confinement(self._course)
        self._autograde.pre_convert_hook = self._use_expected_names

    def _use_expected_names(self, notebooks: list[str], **_: Any) -> None:
        """nbgrader drops a file whose name it does not know, though we recognise it by content."""
        folder = Path(notebooks[0]).parent
        ids = self._autograde.init_single_notebook_resources(notebooks[0])["nbgrader"]
        sources = sorted(self._course.source(ids["assignment"]).glob("*.ipynb"))
        notebooks[:] = [os.fspath(folder / source.name) for source in sources]

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        ids = resources["nbgrader"]
        name, student = ids["assignment"], ids["student"]
        if (name, student) not in self._done:
            summary = Grader(self._course, name, jobs=1, force=True).grade([student])
            outcome = summary.outcomes[student]
            if outcome.state != "graded":
                raise CourseError(f"{student} is {outcome.state}: {outcome.cause}")
            for note in [*outcome.repairs, *outcome.attention]:
                self._autograde.log.warning("%s: %s", student, note)
            self._done.add((name, student))
        graded = self._course.autograded(name, student) / Path(filename).name
        return graded.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}
