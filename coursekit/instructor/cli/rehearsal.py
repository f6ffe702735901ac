"""The demo: a whole week with a simulated class."""

from pathlib import Path

import click

from coursekit.instructor.cli.base import main, progress_bar, say
from coursekit.instructor.cli.grading import print_summary
from coursekit.instructor.errors import CourseError

ASSIGNMENT = "hw09"


@main.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option("--students", type=click.IntRange(1, 5000), default=12, show_default=True)
def demo(folder: Path | None, students: int) -> None:
    """Make a course in a new folder, simulate a class, and grade it for real."""
    from coursekit.instructor.building.build import build
    from coursekit.instructor.building.bundle import write_bundle
    from coursekit.instructor.course import Course
    from coursekit.instructor.grading.grader import Grader
    from coursekit.instructor.new_course import init_course
    from coursekit.instructor.pages.feedback import write_feedback
    from coursekit.instructor.pages.rendering import SIMULATED
    from coursekit.instructor.pages.report import write_report
    from coursekit.instructor.pages.results import MARKED
    from coursekit.instructor.running import confinement_problem
    from coursekit.instructor.simulation import Simulator
    from coursekit.instructor.standings import standings

    folder = folder or _unused_folder()
    # Anything already there could be real work, which must be neither overwritten nor run.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} is not empty. Give the demo a new folder.")
    init_course(folder)
    (folder / SIMULATED).write_text("Every student in this course is simulated.\n")
    course = Course(folder)
    say(f"Building {ASSIGNMENT} in {course.root}")
    list(build(course, [ASSIGNMENT]))
    write_bundle(course)

    say(f"Grading {students} simulated students")
    deserved = Simulator(course, ASSIGNMENT).submit_class(students)
    unconfined = confinement_problem() is not None
    summary = Grader(course, ASSIGNMENT, unconfined=unconfined, progress=progress_bar("")).grade()
    say()
    for standing in standings(course, ASSIGNMENT):
        marks = standing.cells.values()
        # Nobody has marked a written answer yet, so these are the automatic marks.
        score = sum(mark.score or 0 for mark in marks)
        deserves = deserved[standing.student]
        if standing.state not in MARKED or abs(score - deserves) > 1e-3:
            raise CourseError(f"{standing.student} should have {deserves:.2f}. {standing.cause}")
        waiting = sum(mark.max_score for mark in marks if mark.needs_marking)
        rest = f", with {waiting:g} still to mark by hand" if waiting else ""
        say(f"  {standing.student}  {score:5.2f} of {standing.max_score:g}{rest}")
    say()
    print_summary(ASSIGNMENT, summary)
    say()
    say(f"Feedback for each simulated student: {write_feedback(course, ASSIGNMENT).pages}")
    say(f"Report on the simulated class: {write_report(course, ASSIGNMENT)}")


def _unused_folder() -> Path:
    folder, number = Path("coursekit-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"coursekit-demo-{number}")
    return folder
