"""Commands for the round trip from a learning platform and back."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from coursekit.instructor.cli.base import counted, course_option, main, print_notes, say
from coursekit.instructor.errors import CourseError

if TYPE_CHECKING:
    from coursekit.instructor.course import Course

FILE = click.Path(path_type=Path)

# Importing nbgrader is most of what a short command costs. Half of that is this optional part of
# jsonschema, a grammar for a format that no notebook uses, and much of the rest is the collector.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
gc.set_threshold(50_000)


@main.command()
@click.argument("name")
@click.argument("source", metavar="ZIP_OR_FOLDER", type=FILE)
@click.option(
    "--roster", type=FILE, metavar="CSV", help="The exported gradebook, or ids and names."
)
@course_option
def collect(name: str, source: Path, roster: Path | None, course: "Course") -> None:
    """Put a platform's download in submitted/. Run it again as late work arrives."""
    from coursekit.instructor.lms.collecting import Collector

    done = Collector(course, name)
    done.collect(source, roster)
    say(
        f"{name}, from {done.platform}: {len(done.new)} collected, {len(done.unchanged)} unchanged."
    )
    if done.untimed:
        say(f"The download gives no time for {counted(done.untimed, 'submission')}.")
    if done.needs_zone:
        say('Its times are unused until coursekit.toml has a line like time_zone = "Asia/Tokyo".')
    if done.strays:
        say(f"Not collected, since they are nobody's by name: {', '.join(done.strays[:20])}")
    print_notes("To look at", dict(sorted(done.notes.items())))
    say()
    say(f"Next, run `coursekit grade {name}`.")


@main.command()
@click.argument("name")
@click.argument("students", metavar="STUDENT...", nargs=-1, required=True)
@click.option("--accept", is_flag=True, help="Mark on the numbers of the id that they typed.")
@click.option("--id", "student_id", metavar="ID", help="Mark on the numbers of this id.")
@click.option("--is", "other", metavar="STUDENT", help="They are this student.")
@click.option("--leave-out", is_flag=True, help="Take this work out of submitted/.")
@click.option("--days-late", type=click.IntRange(0, 1000), metavar="N", help="0 for no penalty.")
@click.option("--submitted", metavar="WHEN", help='When it came in, as "2026-10-15 08:30".')
@course_option
def settle(
    name: str,
    students: tuple[str, ...],
    accept: bool,
    student_id: str | None,
    other: str | None,
    leave_out: bool,
    days_late: int | None,
    submitted: str | None,
    course: "Course",
) -> None:
    """Decide about an id, a student or a late submission that was listed."""
    from coursekit.instructor.lms import joining, settling

    choices = accept, student_id, other, leave_out, days_late is not None, submitted
    if sum(map(bool, choices)) != 1:
        raise CourseError(
            "Give one of --accept, --id, --is, --leave-out, --days-late, --submitted."
        )
    if len(students) > 1 and (student_id or other):
        raise CourseError("--id and --is take one student at a time.")
    for student in students:
        if accept or student_id:
            say(settling.settle_id(course, name, student, student_id))
        elif other:
            say(joining.join(course, name, student, other))
        elif leave_out:
            say(settling.leave_out(course, name, student))
        else:
            say(settling.settle_time(course, name, student, submitted, days_late))
    if days_late is None and not submitted:
        say(f"Next, run `coursekit grade {name}`.")


@main.command()
@click.argument("name")
@click.argument("when", metavar="[WHEN]", nargs=-1)
@click.option("--student", metavar="ID", help="Give this student an extension until WHEN.")
@course_option
def due(name: str, when: tuple[str, ...], student: str | None, course: "Course") -> None:
    """Show or set the due date, as "2026-10-14 23:59" in the course's time zone, or "none"."""
    from coursekit.instructor.lms.settling import due_dates, set_due
    from coursekit.instructor.lms.times import show_time

    if when:
        set_due(course, name, " ".join(when), student)
    date, extensions = due_dates(course, name)
    zone = course.settings.zone
    say(f"{name} is due {show_time(date, zone)}." if date else f"{name} has no due date.")
    for folder, until in extensions.items():
        say(f"  {folder} has until {show_time(until, zone)}.")


@main.command()
@click.argument("name")
@click.option("--into", type=FILE, metavar="CSV", help="The gradebook that the platform exported.")
@click.option("--out", type=FILE, metavar="CSV", help="[default: NAME-grades.csv]")
@click.option("--column", metavar="HEADING", help="The column to fill, if its name is unclear.")
@click.option("--scale", is_flag=True, help="Scale the scores to the column's maximum.")
@course_option
def export(
    name: str,
    into: Path | None,
    out: Path | None,
    column: str | None,
    scale: bool,
    course: "Course",
) -> None:
    """Fill this assignment's column in a copy of your gradebook, or write a plain table."""
    from coursekit.instructor.lms.exporting import export_into, export_table

    out = out or Path(f"{name}-grades.csv")
    if out.is_dir():
        raise CourseError(f"{out} is a folder. Give --out a file's name.")
    if into:
        exported = export_into(course, name, into, out, column, scale)
    elif column or scale:
        raise CourseError("--column and --scale need --into GRADEBOOK.csv.")
    else:
        exported = export_table(course, name, out)
    say(" ".join([f"Wrote {counted(exported.grades, 'grade')} to {out}.", *exported.remarks]))
    print_notes("Not exported", exported.left)
    print_notes("To look at", exported.notes)
