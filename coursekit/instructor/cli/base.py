"""The command group, and what its commands share."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coursekit.instructor.errors import CourseError

if TYPE_CHECKING:
    from coursekit.instructor.course import Course


class _OneLineErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


@click.group(cls=_OneLineErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hdstats-coursekit")
def main() -> None:
    """Build, grade and report on a notebook course in high-dimensional statistics."""
    # Keys are small sums, and idle BLAS threads would spin on the cores that workers need.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def _open_course(
    _context: click.Context, _option: click.Parameter, folder: Path | None
) -> "Course":
    from coursekit.instructor.course import Course
    from coursekit.instructor.settings import SETTINGS_FILE

    here = Path.cwd()
    around = (path for path in (here, *here.parents) if (path / SETTINGS_FILE).exists())
    return Course(folder or (here if (here / "source").exists() else next(around, here)))


course_option: Callable[[Any], Any] = click.option(
    "--course",
    type=click.Path(path_type=Path),
    metavar="DIR",
    callback=_open_course,
    help="The course folder, if it is not the current one.",
)


def printable(text: str) -> str:
    """Students choose file names and ids, and those must not steer the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def say(line: str = "") -> None:
    click.echo(printable(line))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def progress_bar(label: str) -> Callable[[int], AbstractContextManager[Any]]:
    hidden = not sys.stderr.isatty()
    return lambda length: click.progressbar(
        length=length, label=label, show_pos=True, file=sys.stderr, hidden=hidden
    )


def print_notes(heading: str, notes: Mapping[str, list[str]]) -> None:
    students_by_note: dict[str, list[str]] = {}
    for student, lines in notes.items():
        for line in dict.fromkeys(lines):
            students_by_note.setdefault(line, []).append(student)
    if students_by_note:
        say()
        say(f"{heading}:")
    for line, students in students_by_note.items():
        say(f"  {', '.join(students)}: {line}")
