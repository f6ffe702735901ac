"""The demo: a whole week with a simulated class."""

from pathlib import Path

import click

from coursekit.instructor.cli.base import main, progress_bar, say
from coursekit.instructor.cli.grading import print_summary
from coursekit.instructor.errors import CourseError

ASSIGNMENT = "hw09"
MARKER = "SIMULATED.txt"


@main.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option("--students", type=click.IntRange(1, 5000), default=12, show_default=True)
def demo(folder: Path | None, students: int) -> None:
    """Make a course in a new folder, simulate a class, and grade it for real."""
    from coursekit.instructor.building.build import build
    from coursekit.instructor.building.bundle import write_bundle
    from coursekit.instructor.course import Course
    from coursekit.instructor.grading.grader import Grader
    from coursekit.instructor.grading.records import read_record
    from coursekit.instructor.new_course import init_course
    from coursekit.instructor.running import confinement_problem
    from coursekit.instructor.simulation import Simulator

    folder = folder or _unused_folder()
    # Anything already there could be real work, which must be neither overwritten nor run.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} is not empty. Give the demo a new folder.")
    init_course(folder)
    (folder / MARKER).write_text("Every student in this course is simulated.\n")
    course = Course(folder)
    say(f"Building {ASSIGNMENT} in {course.root}")
    (built,) = build(course, [ASSIGNMENT])
    write_bundle(course)

    say(f"Grading {students} simulated students")
    deserved = Simulator(course, ASSIGNMENT).submit_class(students)
    unconfined = confinement_problem() is not None
    summary = Grader(course, ASSIGNMENT, unconfined=unconfined, progress=progress_bar("")).grade()
    say()
    for student, deserves in deserved.items():
        record = read_record(course, ASSIGNMENT, student)
        assert record is not None
        score = sum(cell.auto_score or 0 for cell in record.cells)
        waiting = " + written answer" if any(c.auto_score is None for c in record.cells) else ""
        say(f"  {student}  {score:5.2f}{waiting:17} of {built.points:g}")
        if abs(score - deserves) > 1e-3:
            raise CourseError(f"{student} should have {deserves:.2f}. {record.cause}")
    say()
    print_summary(ASSIGNMENT, summary)


def _unused_folder() -> Path:
    folder, number = Path("coursekit-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"coursekit-demo-{number}")
    return folder
