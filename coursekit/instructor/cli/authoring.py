"""Commands for making a course and its assignments."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from coursekit.instructor.cli.base import counted, course_option, main, progress_bar, say
from coursekit.instructor.errors import CourseError

if TYPE_CHECKING:
    from coursekit.instructor.course import Course


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Make a course folder. Files that are there already are never overwritten."""
    from coursekit.instructor.new_course import init_course

    written, kept = init_course(folder)
    say(f"Wrote {counted(len(written), 'file')} in {folder}.")
    if kept:
        say(f"Left {counted(len(kept), 'file')} that were there already as they are.")
    say("Keep the folder private: it holds the keys. Next, run `coursekit build` in it.")


@main.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--redraw",
    metavar="QUESTION",
    multiple=True,
    help="Give this question new numbers. Only for a release that students do not have yet.",
)
@course_option
def build(names: tuple[str, ...], redraw: tuple[str, ...], course: "Course") -> None:
    """Build and verify assignments (all by default), and the student bundle."""
    from coursekit.instructor.building.build import build as build_assignments
    from coursekit.instructor.building.bundle import write_bundle

    for built in build_assignments(course, names, redraw):
        size = f"{counted(built.questions, 'question')}, {built.points:g} points"
        say(f"{built.name}: {size}. Hand out the files in {built.release}")
    say(f"Students install from {write_bundle(course)}")


@main.command()
@click.argument("name")
@click.argument("question")
@click.option("--points", type=click.FloatRange(0, 1000), default=2, show_default=True)
@click.option(
    "--solution",
    default="",
    metavar="CODE",
    help="The model solution, with the givens as given.x. Or write it in the notebook.",
)
@course_option
def add(name: str, question: str, points: float, solution: str, course: "Course") -> None:
    """Add a question's cells to an assignment's notebook, or start a new one."""
    from coursekit.instructor.building.authoring import add_question

    path = add_question(course, name, question, points, solution)
    first = "" if solution else "write its model solution there and "
    say(f"Added {question} to {path}. Next, {first}run `coursekit build {name}`.")


@main.command()
@click.argument("names", metavar="[QUESTION|ASSIGNMENT|TOPIC]...", nargs=-1)
@click.option("--draws", type=click.IntRange(10, 10_000), default=200, show_default=True)
@course_option
def check(names: tuple[str, ...], draws: int, course: "Course") -> None:
    """Try every question, or the named ones, on many draws."""
    from coursekit.instructor.checking import course_questions, find_flaws

    questions = course_questions(course.root)
    known = {label: {label, *label.split("/"), q.topic} for label, q in questions.items()}
    if unknown := set(names).difference(*known.values()):
        raise CourseError(f"There is no question, assignment or topic called {min(unknown)}.")
    chosen = {label: q for label, q in questions.items() if not names or known[label] & set(names)}
    flaws = {}
    with progress_bar("Checking")(len(chosen)) as bar:
        for label, flaw in find_flaws(course.root, chosen, draws):
            if flaw:
                flaws[label] = flaw
            bar.update(1)
    for label, flaw in flaws.items():
        say(f"{label}: {flaw}")
    if flaws:
        raise CourseError(f"{len(flaws)} of {len(chosen)} failed: {', '.join(flaws)}.")
    say(f"{counted(len(chosen), 'question')} passed on {draws} draws each.")
