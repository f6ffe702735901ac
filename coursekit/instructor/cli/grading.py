"""The grading command and its closing summary."""

from typing import TYPE_CHECKING

import click

from coursekit.instructor.cli.base import (
    counted,
    course_option,
    main,
    print_notes,
    progress_bar,
    say,
)
from coursekit.instructor.errors import CourseError

if TYPE_CHECKING:
    from coursekit.instructor.course import Course
    from coursekit.instructor.grading.grader import Summary


@main.command()
@click.argument("name")
@click.option("--jobs", type=click.IntRange(1, 256), help="Submissions at a time. [default: cores]")
@click.option("--student", "students", metavar="ID", multiple=True, help="Only this student.")
@click.option("--force", is_flag=True, help="Also grade work that has not changed.")
@click.option(
    "--unconfined",
    is_flag=True,
    help="Run students' code with your own access to files and the network.",
)
@course_option
def grade(
    name: str,
    jobs: int | None,
    students: tuple[str, ...],
    force: bool,
    unconfined: bool,
    course: "Course",
) -> None:
    """Grade what is new or changed in submitted/, into nbgrader's gradebook."""
    from coursekit.instructor.grading.grader import Grader

    grader = Grader(course, name, jobs, force, unconfined, progress_bar("Grading"))
    summary = grader.grade(students)
    print_summary(name, summary)
    if faulty := [student for student, outcome in summary.outcomes.items() if outcome.our_fault]:
        raise CourseError(f"The grader or a key failed on {counted(len(faulty), 'submission')}.")


def print_summary(name: str, summary: "Summary") -> None:
    outcomes = summary.outcomes
    graded = [outcome for outcome in outcomes.values() if outcome.state == "graded"]
    new = sum(outcome.is_new for outcome in graded)
    say(
        f"{name}: {new} graded, {len(graded) - new} unchanged, "
        f"{len(outcomes) - len(graded)} not graded."
    )
    print_notes("Repaired", {student: each.repairs for student, each in outcomes.items()})
    attention = {
        student: [f"{each.state}: {each.cause}"] if each.cause else each.attention
        for student, each in outcomes.items()
    }
    print_notes("Needs a person", attention)
    if summary.to_mark:
        say()
        say(f"{counted(summary.to_mark, 'answer')} to mark in formgrader: run `jupyter lab`")
        say("in the course folder, then choose Nbgrader > Formgrader > Manual Grading.")
