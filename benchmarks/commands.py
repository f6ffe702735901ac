"""Every command, and what students wait for in a notebook, in one run.

Run `python benchmarks/commands.py [SEED]` on an idle machine. It takes about 8 minutes.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from classes import hw09_class
from grading import first_students
from lms_files import write_canvas_files
from processes import best_of, compile_bytecode, timed
from timing import Row, ratio_row, report

import coursekit as ck
from coursekit.bank import practice_questions
from coursekit.instructor import cells
from coursekit.instructor.course import Course
from coursekit.instructor.grading.master import read_notebook

CLASS, LARGE_CLASS = 200, 2000
NO_TARGET = float("inf")


def seconds_for(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def in_a_notebook(seed: int) -> Iterator[Row]:
    """The slowest question of the bank, by the median of five draws, once its libraries are in."""
    drawing, checking = {}, {}
    for name, question in practice_questions().items():
        ck.practice(name)
        draws = [seconds_for(partial(ck.practice, name, seed=seed + n)) for n in range(5)]
        checks = []
        for n in range(5):
            problem = ck.practice(name, seed=seed + n)
            # A function is checked with the library off, so give it one that needs none.
            answers = [
                p.answer if not callable(p.answer) else _zero for p in problem._problem.parts
            ]
            checks.append(seconds_for(partial(problem.check, *answers)))
        drawing[question.id], checking[question.id] = sorted(draws)[2], sorted(checks)[2]
    for what, times, limit in (("new problem", drawing, 0.3), (".check()", checking, 0.05)):
        slowest = max(times, key=times.__getitem__)
        yield ratio_row(f"{what}, slowest ({slowest}) / its limit", times[slowest], limit, 1)


def _zero(*arguments: object) -> float:
    return 0.0


def round_trip(course: Path, size: int) -> dict[str, float]:
    copy = first_students(course, size)
    work = {path.parts[-3]: json.loads(path.read_bytes()) for path in copy.glob("submitted/*/*/*")}
    shutil.rmtree(copy / "submitted")
    released = read_notebook(Course(copy).release("hw09") / "hw09.ipynb")
    points = sum(map(cells.points, filter(cells.has_points, released.cells)))
    download, gradebook = write_canvas_files(copy, "hw09", work, points)
    steps = {
        "collect": ("hw09", download, "--roster", gradebook),
        "grade": ("hw09",),
        "feedback": ("hw09",),
        "report": ("hw09",),
        "export": ("hw09", "--into", gradebook, "--out", "filled.csv"),
        "status": (),
        "exam": ("--roster", gradebook),
    }
    return {name: timed("coursekit", name, *rest, cwd=copy).seconds for name, rest in steps.items()}


def commands(folder: Path, seed: int) -> Iterator[Row]:
    pandas = best_of(5, "python", "-c", "import pandas", cwd=folder)
    yield ratio_row(
        "--help / import pandas", best_of(5, "coursekit", "--help", cwd=folder), pandas, 1
    )

    course = folder / "course"
    hw09_class(course, LARGE_CLASS, seed)
    ten = first_students(course, 10)
    (ten / "nbgrader_config.py").unlink()
    stock = timed("nbgrader", "autograde", "hw09", cwd=ten).seconds
    demo = timed("coursekit", "demo", "--students", 30, cwd=folder).seconds
    yield ratio_row("demo of 30 / stock nbgrader on 10", demo, stock, 1)

    small, large = round_trip(course, CLASS), round_trip(course, LARGE_CLASS)
    around = sum(small[name] for name in ("collect", "feedback", "report", "export"))
    yield ratio_row(
        f"collect + feedback + report + export / grade, {CLASS}", around, small["grade"], 1
    )
    for name in small:
        yield ratio_row(f"{name}, {LARGE_CLASS} / {CLASS} students", large[name], small[name], 10)

    for arguments in (("init", "new"), ("build", "--course", "new"), ("check", "--course", "new")):
        cost = timed("coursekit", *arguments, cwd=folder).seconds
        yield ratio_row(f"{arguments[0]}, whole course / stock on 10", cost, stock, NO_TARGET)


if __name__ == "__main__":
    compile_bytecode()
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    with TemporaryDirectory() as scratch:
        sys.exit(report([*in_a_notebook(seed), *commands(Path(scratch), seed)]))
