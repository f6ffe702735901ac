"""Homework and quizzes: personal numbers, and a check of each answer's form. No key is here."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coursekit.problems.display import HEADLINES
from coursekit.problems.forms import Form, Unusable
from coursekit.problems.functions import failed_example, read_outputs
from coursekit.problems.markdown import code, literal
from coursekit.problems.marking import Verdict, is_blank
from coursekit.problems.plain import Plain, describe
from coursekit.problems.variants import FORMAT, normal_id, pick_variant, variants_file_name
from coursekit.student.answers import collect
from coursekit.student.output import Message, NotebookError, Shown, current_cell, plain_text

NO_ID = (
    'Your student id is missing. Type it between the quotes in student_id = "" at the top, '
    "then run the notebook again from there."
)


@dataclass(frozen=True)
class Started:
    name: str
    student_id: str
    folder: Path
    questions: dict[str, Any]

    def variant(self, question: str) -> dict[str, Any]:
        if question not in self.questions:
            raise NotebookError(
                f"{variants_file_name(self.name)} has no question {question!r}. "
                "Download the notebook and that file again, together."
            )
        pool = self.questions[question]["variants"]
        return pool[pick_variant(self.name, question, self.student_id, len(pool))]


_started: Started | None = None


def started() -> Started:
    if _started is None:
        raise NotebookError(
            "Type your student id in the first code cell, then run the notebook from the top."
        )
    return _started


@contextmanager
def _shown_not_raised() -> Iterator[None]:
    """An error would halt Run All out of sight, since JupyterLab scrolls on to the last cell."""
    try:
        yield
    except NotebookError as problem:
        if current_cell() is None or "NBGRADER_EXECUTION" in os.environ:
            raise
        Message(f"**! {literal(str(problem))}**")


@_shown_not_raised()
def start(assignment: str, student_id: str | int) -> Message:
    """Open an assignment with the numbers that belong to this id."""
    global _started
    if type(student_id) not in (str, int) or not normal_id(str(student_id)):
        _started = None
        raise NotebookError(NO_ID)
    path = Path(variants_file_name(assignment)).resolve()
    try:
        release = json.loads(path.read_bytes())
    except (OSError, ValueError):
        raise NotebookError(
            f"{path.name} is missing or damaged. It came with this notebook: put it, under "
            f"that name, in {path.parent}."
        ) from None
    if release["format"] > FORMAT:
        raise NotebookError(f"{path.name} needs a newer coursekit. Install the latest bundle.")
    _started = Started(assignment, str(student_id), path.parent, release["questions"])
    return Message(
        f"These are the numbers for **{code(normal_id(str(student_id)))}**. If that is not your "
        "id, correct it now: another id gets other numbers."
    )


@_shown_not_raised()
def show(question: str) -> Shown:
    """Show a question with your numbers, and return them."""
    variant = started().variant(question)
    return Shown(variant["text"], variant["givens"], started().questions[question]["variable"])


def check(question: str) -> None:
    """Say whether each answer has a usable form. Whether it is right comes with the feedback."""
    with _shown_not_raised():
        _check(question, sys._getframe(1).f_globals)


def _check(question: str, variables: Mapping[str, Any]) -> None:
    forms = [Form(**form) for form in started().variant(question)["forms"]]
    forms = [form for form in forms if form.kind != "written"]
    answers = collect(variables, {f.name: _request(f) for f in forms})
    reports = [_report(form, answers[form.name]) for form in forms]
    # Only Validate gets an error. Elsewhere it would stop Run All, or cost the other parts' marks.
    unready = [line for ready, line in reports if not ready]
    if unready and os.environ.get("NBGRADER_EXECUTION") == "validate":
        raise NotebookError(plain_text("\n".join(unready)).replace("`", ""))
    Message("\n\n".join(line for _, line in reports))


def _request(form: Form) -> dict[str, Any] | None:
    if form.kind != "function":
        return None
    return {"cases": [example["arguments"] for example in form.examples], "allowed": form.allowed}


def _report(form: Form, plain: Plain) -> tuple[bool, str]:
    name = code(form.name)
    if is_blank(plain):
        return False, f"**{HEADLINES[Verdict.BLANK]}:** {name}"
    try:
        if form.kind != "function":
            form.read(plain)
            recorded = code(f"{form.name} = {describe(plain)}")
            return True, f"**● Recorded, not yet marked:** {recorded}"
        if failure := failed_example(form, read_outputs(form, plain)):
            return False, f"**{HEADLINES[Verdict.WRONG]}:** {name}. {literal(failure)}"
    except Unusable as problem:
        return False, f"**{HEADLINES[Verdict.UNUSABLE]}:** {name}. {literal(str(problem))}"
    return True, f"**● Passes the examples:** {name}. Marking will try other inputs too."
