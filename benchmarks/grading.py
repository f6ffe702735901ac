"""`coursekit grade` beside stock `nbgrader autograde`, whole commands, in one run.

Run `python benchmarks/grading.py [SEED]` on an idle machine. It takes about 8 minutes.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from classes import add_own_imports, hw09_class, plain_class
from nbgrader.api import Gradebook
from processes import best_of, compile_bytecode, timed
from timing import Row, ratio_row, report

CLASS, LARGE_CLASS, STOCK_SAMPLE = 200, 2000, 16
NO_TARGET = 0


def first_students(course: Path, size: int) -> Path:
    """A fresh copy of the course that holds only the first submissions."""
    copy = Path(mkdtemp(dir=course.parent)) / "course"
    shutil.copytree(course, copy, ignore=shutil.ignore_patterns("submitted"))
    for student in sorted((course / "submitted").iterdir())[:size]:
        shutil.copytree(student, copy / "submitted" / student.name)
    return copy


def scores(course: Path, name: str) -> dict[str, float]:
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        submissions = gradebook.find_assignment(name).submissions
        return {each.student_id: round(each.score, 3) for each in submissions}


def stock(course: Path, name: str) -> tuple[float, dict[str, float]]:
    """Stock's time for the class, from a line through one submission and a sample."""
    seconds = []
    for size in (1, STOCK_SAMPLE):
        copy = first_students(course, size)
        (copy / "nbgrader_config.py").unlink(missing_ok=True)
        seconds.append(timed("nbgrader", "autograde", name, cwd=copy).seconds)
    each = (seconds[1] - seconds[0]) / (STOCK_SAMPLE - 1)
    return seconds[0] + each * (CLASS - 1), scores(copy, name)


def speed_up(name: str, ours: float, theirs: float, at_least: float) -> Row:
    target = f">= {at_least:g}x" if at_least else "none"
    faster = f"{theirs / ours:.1f}x faster"
    met = theirs / ours >= at_least if at_least else None
    return Row(name, f"{ours:.1f} s", f"{theirs:.0f} s", faster, target, met)


def against_stock(course: Path, name: str, label: str) -> Iterator[Row]:
    stock_seconds, stock_scores = stock(course, name)
    for jobs, target in ((1, NO_TARGET), (2, 20)):
        copy = first_students(course, CLASS)
        cost = timed("coursekit", "grade", name, "--jobs", jobs, cwd=copy)
        assert stock_scores.items() <= scores(copy, name).items(), "the two graders disagree"
        yield speed_up(f"{label}, {CLASS}, --jobs {jobs}", cost.seconds, stock_seconds, target)
    rerun = best_of(3, "coursekit", "grade", name, cwd=copy)
    version = best_of(3, "nbgrader", "--version", cwd=copy)
    yield ratio_row(f"{label}, nothing changed / nbgrader --version", rerun, version, 2)


def at_scale(course: Path, deserved: dict[str, float]) -> Iterator[Row]:
    small = timed("coursekit", "grade", "hw09", cwd=first_students(course, CLASS))
    large = timed("coursekit", "grade", "hw09", cwd=course)
    graded = scores(course, "hw09")
    assert all(abs(graded[student] - marks) < 0.01 for student, marks in deserved.items())
    each = large.seconds / LARGE_CLASS, small.seconds / CLASS
    yield ratio_row(f"hw09, time a submission, {LARGE_CLASS} / {CLASS}", *each, 1.1)
    memory = f"{large.megabytes:.0f} MB", f"{small.megabytes:.0f} MB"
    growth = f"{large.megabytes / small.megabytes:.2f}x"
    name = f"hw09, the grader's memory, {LARGE_CLASS} / {CLASS}"
    yield Row(name, *memory, growth, "< 500 MB", large.megabytes < 500)


def rows(folder: Path, seed: int) -> Iterator[Row]:
    deserved = hw09_class(folder / "hw09", LARGE_CLASS, seed)
    plain_class(folder / "plain", CLASS, seed)
    yield from against_stock(folder / "hw09", "hw09", "hw09")
    importing = first_students(folder / "hw09", CLASS)
    add_own_imports(importing)
    yield from against_stock(importing, "hw09", "hw09 with students' own imports")
    yield from against_stock(folder / "plain", "plain", "plain notebook")
    yield from at_scale(folder / "hw09", deserved)


if __name__ == "__main__":
    compile_bytecode()
    with TemporaryDirectory() as scratch:
        sys.exit(report(rows(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 0)))
