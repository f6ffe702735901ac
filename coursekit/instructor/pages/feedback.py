"""`coursekit feedback`: a page for each student, and a zip of them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import remove_folder, replacing_folder, write_whole
from coursekit.instructor.lms.person import words
from coursekit.instructor.lms.receipts import Receipt, read_receipts
from coursekit.instructor.pages.outline import Outline
from coursekit.instructor.pages.rendering import render
from coursekit.instructor.pages.results import MARKED, section_results
from coursekit.instructor.standings import Standing, standings
from coursekit.instructor.status import feedback_stamp, feedback_stamp_path, returns_folder
from coursekit.problems.display import HEADLINES

# Where a student finds the lessons after starting JupyterLab in the bundle's folder.
LOCAL_LESSONS = "http://localhost:8888/lab/tree/lessons"


@dataclass
class Returned:
    pages: Path
    archive: Path
    standings: Sequence[Standing]


def write_feedback(
    course: Course, name: str, solutions: bool = False, lessons: str | None = None
) -> Returned:
    """Replaces the whole folder, so that no page of an earlier run can be sent by mistake."""
    if lessons and urlsplit(lessons).scheme not in ("http", "https"):
        raise CourseError("Give --lessons the web address of the folder, starting with https://.")
    everyone = standings(course, name)
    folder, archive_name = returns_folder(course, name), f"{name}-feedback.zip"
    marked = [standing for standing in everyone if standing.state in MARKED]
    if not marked:
        remove_folder(folder)
        raise CourseError(
            f"No work for {name} is graded and up to date. `coursekit status` says what to run."
        )
    outline, receipts = Outline(course, name), read_receipts(course, name)
    facts = {
        "outline": outline,
        "solutions": solutions,
        "lessons": (lessons or LOCAL_LESSONS).rstrip("/"),
        "headlines": HEADLINES,
    }
    with (
        replacing_folder(folder) as draft,
        ZipFile(draft / archive_name, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        (draft / "pages").mkdir()
        for standing in marked:
            results = section_results(outline, standing)
            page = render("feedback", course, **facts, standing=standing, results=results)
            (draft / "pages" / f"{standing.student}.html").write_bytes(page)
            archive.writestr(_name_in_zip(name, standing, receipts[standing.student]), page)
    write_whole(feedback_stamp_path(course, name), feedback_stamp(course, name, everyone).encode())
    return Returned(folder / "pages", folder / archive_name, everyone)


def _name_in_zip(name: str, standing: Standing, receipt: Receipt) -> str:
    """Canvas and Moodle hand out a zip's files by the ids in their names, as in a download."""
    # Letters alone, since a number or an underscore here would be read as part of the ids.
    person = "".join(filter(str.isalpha, "".join(words(standing.display_name)))) or "student"
    match receipt.key:
        case ("canvas", user) if receipt.order:
            return f"{person}_{user}_{receipt.order}_{name}-feedback.html"
        case ("moodle", participant):
            return f"{person}_{participant}_assignsubmission_file_{name}-feedback.html"
    return f"{standing.student}.html"
