"""Commands that write pages, and the one that says what to do next."""

from pathlib import Path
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
    from coursekit.instructor.pages.papers import Candidate

USUAL_VERSIONS = 4
MOST_PAPERS = 2000
MOST_QUESTIONS = 20


@main.command()
@click.argument("name")
@click.option("--solutions", is_flag=True, help="Add worked solutions, model answers and rubrics.")
@click.option(
    "--lessons", metavar="URL", help="Where the lessons are. [default: the student's JupyterLab]"
)
@course_option
def feedback(name: str, solutions: bool, lessons: str | None, course: "Course") -> None:
    """Write a page for each student, and a zip of them to return."""
    from coursekit.instructor.pages.feedback import write_feedback
    from coursekit.instructor.pages.results import MARKED

    returned = write_feedback(course, name, solutions, lessons)
    everyone = [each for each in returned.standings if each.state != "not submitted"]
    pages = counted(sum(each.state in MARKED for each in everyone), "page")
    say(f"{name}: {pages} {'with' if solutions else 'without'} solutions in {returned.pages}")
    say(f"To return them, upload {returned.archive}")
    print_notes(
        "Their page has no total yet",
        {each.student: [each.cause] for each in everyone if each.state == "needs marking"},
    )
    print_notes(
        "No page",
        {s.student: [f"{s.state}: {s.cause}"] for s in everyone if s.state not in MARKED},
    )


@main.command()
@click.argument("name")
@course_option
def report(name: str, course: "Course") -> None:
    """Write one page on how the class did, and what needs attention."""
    from coursekit.instructor.pages.report import write_report

    say(f"Open {write_report(course, name)}")


@main.command()
@course_option
def status(course: "Course") -> None:
    """Say where each assignment stands, and what to run next."""
    from coursekit.instructor.status import course_status

    found = list(course_status(course))
    if not found:
        say("This course has no assignments. Start one with `coursekit add NAME QUESTION`.")
    for each in found:
        counts = ", ".join(f"{state}: {count}" for state, count in each.counts.most_common())
        say(f"{each.name}: {each.stage}" + (f" ({counts})" if counts else ""))
        for step in each.next_steps:
            say(f"  next: {step}")


def _listed(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(" ".join(given).replace(",", " ").split()))


@main.command()
@click.option("--name", default="exam", show_default=True, help="Each name gives another exam.")
@click.option(
    "--versions", type=int, metavar="N", help=f"Unnamed papers. [default: {USUAL_VERSIONS}]"
)
@click.option(
    "--roster", type=click.Path(path_type=Path), metavar="CSV", help="A named paper a student."
)
@click.option(
    "--topics", multiple=True, callback=_listed, metavar="A,B", help="[default: every topic]"
)
@click.option("--questions", type=int, metavar="N", help="[default: 6, or one a chosen topic]")
@click.option(
    "--ask", multiple=True, callback=_listed, metavar="ID,ID", help="Just these questions."
)
@click.option("--replace", is_flag=True, help="Discard different papers made under this name.")
@course_option
def exam(
    name: str,
    versions: int | None,
    roster: Path | None,
    topics: list[str],
    questions: int | None,
    ask: list[str],
    replace: bool,
    course: "Course",
) -> None:
    """Draw a calculator exam to print, with different numbers on each paper, and its key."""
    from coursekit.instructor.checking import course_questions
    from coursekit.instructor.pages.exam import KEY, PAPERS, exam_folder, write_exam
    from coursekit.instructor.pages.papers import Exam, spent_questions

    folder = exam_folder(course, name)
    if ask and (topics or questions is not None):
        raise CourseError("--ask names every question. Leave out --topics and --questions.")
    if questions is not None and not 1 <= questions <= MOST_QUESTIONS:
        raise CourseError(f"Give --questions a number from 1 to {MOST_QUESTIONS}.")
    candidates = _candidates(versions, roster)
    drawn = Exam(name, course.seed)
    topics = [topic.casefold() for topic in topics]
    if ask:
        chosen = drawn.named(course_questions(course.root), ask)
    else:
        chosen = drawn.choose(spent_questions(course), topics, questions)
    papers = []
    with progress_bar("Drawing")(len(candidates)) as bar:
        for paper in drawn.papers(chosen, candidates):
            papers.append(paper)
            bar.update(1)
    write_exam(course, name, papers, replace)
    size = f"{counted(len(chosen), 'question')}, {papers[0].points:g} points"
    say(f"{name}: {counted(len(papers), 'paper')}, each of {size}.")
    say(f"Print {folder / PAPERS}")
    say(f"Mark from {folder / KEY}")


def _candidates(versions: int | None, roster: Path | None) -> "list[Candidate]":
    from coursekit.instructor.lms.roster import read_roster
    from coursekit.instructor.pages.papers import Candidate

    if roster is None:
        versions = USUAL_VERSIONS if versions is None else versions
        if not 1 <= versions <= MOST_PAPERS:
            raise CourseError(f"Give --versions a number from 1 to {MOST_PAPERS}.")
        return [Candidate(str(number)) for number in range(1, versions + 1)]
    if versions is not None:
        raise CourseError("Give either --versions or --roster, not both.")
    people = read_roster(roster)
    if len(people) > MOST_PAPERS:
        raise CourseError(f"{roster} lists more than {MOST_PAPERS} students. Split it by room.")
    return [Candidate(person.id, person.name, is_named=True) for person in people]
