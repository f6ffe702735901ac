"""The instructor's copy of an assignment, into which each student's text is put."""

import logging
import warnings
from collections.abc import Mapping
from contextlib import chdir
from copy import deepcopy
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from traitlets.config import Config

from coursekit.instructor.cells import (
    assignment_started,
    grade_id,
    is_answer,
    is_test,
    question_checked,
    same_text,
)
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import files_in

_SILENT = logging.Logger("nbgrader's steps", logging.CRITICAL)


@dataclass
class Master:
    """A notebook with its hidden tests and without its solutions, and that notebook as released."""

    notebook: NotebookNode
    released: NotebookNode

    def __post_init__(self) -> None:
        self.cells: list[NotebookNode] = self.notebook.cells
        self.released_texts = [same_text(cell.source) for cell in self.released.cells]
        self.questions = [found for cell in self.cells if (found := question_checked(cell))]
        self.is_personal = any(
            assignment_started(cell.source) for cell in self.cells if cell.cell_type == "code"
        )


def read_notebook(path: Path) -> NotebookNode:
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of cell ids that it mends.
            return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook: {error}") from None


def make_master(
    source: NotebookNode, config: Config, root: Path, texts: Mapping[str, str] | None = None
) -> Master:
    """Apply nbgrader's own steps for generating an assignment.

    `texts` replaces the text of the cells that it names.
    """

    def apply(notebook: NotebookNode, *steps: str) -> NotebookNode:
        for step in steps:
            preprocessor = getattr(preprocessors, step)(config=config, log=_SILENT)
            notebook, _ = preprocessor.preprocess(notebook, {})
        return notebook

    with chdir(root), warnings.catch_warnings(action="ignore"):
        notebook = apply(deepcopy(source), "IncludeHeaderFooter", "LockCells", "ClearSolutions")
        for cell in notebook.cells:
            cell.source = (texts or {}).get(grade_id(cell) or "", cell.source)
        notebook = apply(notebook, "ClearOutput", "CheckCellMetadata", "ComputeChecksums")
        notebook.metadata.pop("widgets", None)  # Saved widget state holds the solution's output.
        hidden = ("ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums")
        return Master(notebook, apply(deepcopy(notebook), *hidden))


def as_released(course: Course, source: Path) -> NotebookNode:
    return make_master(read_notebook(source), course.config, course.root).released


def load_masters(course: Course, name: str, stored: Mapping[Any, str]) -> dict[str, Master]:
    """Each notebook of an assignment, with today's tests from the source folder.

    `stored` is the gradebook's text by (notebook, cell). It gives the blank answers that students
    received, and the tests that nbgrader generated from AUTOTEST lines.
    """
    masters = {}
    for path in sorted(course.source(name).glob("*.ipynb")):
        source = read_notebook(path)
        if source.metadata.get("kernelspec", {}).get("language", "python").lower() != "python":
            raise CourseError(f"{path} is not a Python notebook. Grade it with nbgrader alone.")
        texts = {}
        for cell in source.cells:
            generated = is_test(cell) and "AUTOTEST" in cell.source
            if (is_answer(cell) or generated) and (path.stem, grade_id(cell)) in stored:
                texts[str(grade_id(cell))] = stored[path.stem, grade_id(cell)]
            elif generated:
                raise CourseError(f"{path} uses AUTOTEST. Run `nbgrader generate_assignment`.")
        try:
            masters[path.stem] = make_master(source, course.config, course.root, texts)
        except (RuntimeError, OSError, nbformat.ValidationError) as error:
            raise CourseError(f"nbgrader refuses {path}: {first_line(error)}") from None
    return masters


def first_line(error: Exception) -> str:
    return str(error.__context__ or error).partition("\n")[0]


def support_files(course: Course, folder: Path) -> dict[str, Path]:
    """The files that go with an assignment's notebooks, such as data."""
    # Not nbgrader's is_ignored, which lets the solutions through if the course's path has a [.
    ignored = [*course.layout.ignore, "*.ipynb"]
    return {
        name: path
        for name, path in files_in(folder, follow_links=True).items()
        if not any(fnmatch(part, pattern) for part in name.split("/") for pattern in ignored)
    }
