"""`coursekit exam`: the papers and their key as pages to print."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import write_whole
from coursekit.instructor.pages.papers import Paper
from coursekit.instructor.pages.rendering import render
from coursekit.problems.markdown import blocks_text, num, tex
from coursekit.problems.marking import mistake_values, sources
from coursekit.problems.parts import Array, Choice, Example, Number, Part

PAPERS, KEY, PRINTED = "papers.html", "key.html", "versions.json"


class Printed(msgspec.Struct):
    """What is remembered of a paper, to notice when a new run would change it."""

    candidate: str
    fingerprint: str


def exam_folder(course: Course, name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise CourseError("An exam's name has up to 60 letters, digits, - and _. Change --name.")
    return course.root / "exams" / name


def write_exam(course: Course, name: str, papers: Sequence[Paper], replace: bool) -> Path:
    folder = exam_folder(course, name)
    printed = {paper.code: Printed(paper.candidate.id, paper.fingerprint) for paper in papers}
    if not replace and not _keeps_every_paper(folder, printed):
        raise CourseError(
            f"{folder} holds other papers, and their key would be lost. Pass --ask with the ids "
            "in that key to keep its questions, give this exam another --name, or pass "
            "--replace if those papers will not be used."
        )
    facts = {"name": name, "papers": papers}
    # Written one by one, since the folder may also hold the instructor's PDFs.
    files = {
        PAPERS: render("papers", course, **facts, instruction=instruction),
        KEY: render(
            "key",
            course,
            **facts,
            accepted=accepted,
            slips=slips,
            sources=sources,
            steps=blocks_text,
        ),
        PRINTED: msgspec.json.format(msgspec.json.encode(printed)),
    }
    for file_name, data in files.items():
        write_whole(folder / file_name, data)
    return folder


def _keeps_every_paper(folder: Path, printed: dict[str, Printed]) -> bool:
    try:
        before = msgspec.json.decode((folder / PRINTED).read_bytes(), type=dict[str, Printed])
    except (FileNotFoundError, msgspec.DecodeError):
        return not any((folder / name).exists() for name in (PAPERS, KEY))
    return all(printed.get(code) == paper for code, paper in before.items())


def instruction(part: Part) -> str:
    """How to answer with a pen, where a notebook's wording speaks of quotes and lists."""
    match part.form.kind:
        case "choice" | "label":
            return "Circle one."
        case "written":
            return "Write a few sentences."
    return f"Give {part.form.wanted.replace(', as a list of rows', '')}."


def accepted(part: Part) -> str:
    """What else a marker should accept, as Markdown: the rule that the autograder applies."""
    if isinstance(part, Example):
        return f"Check the student's own answer against the question: {part.ask}"
    if isinstance(part, Number):
        margin = float(part.tolerance(part.key))
        places = max(part.places(part.key), 0)
        unit = 10**places
        least, most = np.ceil((part.key - margin) * unit), np.floor((part.key + margin) * unit)
        if least < most:
            return f"Accept ${num(least / unit, places)}$ to ${num(most / unit, places)}$."
    if isinstance(part, Array) and np.asarray(part.answer).dtype.kind == "f":
        if part.significant:
            return "Accept entries less than one unit of the last digit away."
        widest = num(part.tolerance(part.key).max(), part.decimals)
        return f"Accept entries less than ${widest}$ from ${tex(part.key, part.decimals + 2)}$."
    return ""


def slips(part: Part) -> list[tuple[str, str]]:
    """Each wrong answer that a named mistake gives on this paper, and its diagnosis."""
    return [
        (_as_written(part, value), message)
        for message, value in mistake_values(part)
        if not part.is_right(value)
    ]


def _as_written(part: Part, value: object) -> str:
    typed = part.as_typed(value)
    if isinstance(part, Choice):
        return f"({typed})"
    if isinstance(part, Number | Array | Example):
        return f"${tex(typed)}$"
    return ", ".join(map(str, typed)) if isinstance(typed, list) else str(typed)
