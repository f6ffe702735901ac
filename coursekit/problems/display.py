"""The wording of a problem, its verdicts and its solution, the same wherever they appear."""

from collections.abc import Sequence
from string import ascii_lowercase

from coursekit.problems.forms import Form
from coursekit.problems.markdown import blocks_text, code, literal
from coursekit.problems.marking import Mark, Verdict
from coursekit.problems.plain import describe
from coursekit.problems.question import Problem

# A sign and a word each, so that no verdict rests on colour.
HEADLINES = {
    Verdict.CORRECT: "✓ Correct",
    Verdict.FOLLOWS: "✓ Follow-through marks",
    Verdict.MISTAKE: "✗ Not right",
    Verdict.WRONG: "✗ Not right",
    Verdict.UNUSABLE: "! Not a usable answer",
    Verdict.BLANK: "○ Not answered",
    Verdict.UNMARKED: "✎ For a person to mark",
    Verdict.FAULT: "⚠ Our checker failed, not you",
}


def problem_text(problem: Problem) -> str:
    asks = [f"- **{code(part.name)}**: {ask_text(part.form)}" for part in problem.parts]
    return "\n\n".join([blocks_text(problem.prompt), *asks])


def ask_text(form: Form) -> str:
    """The question, the form of its answer, and any options or examples as a nested list."""
    lines = [f"{form.ask} *Give {form.wanted}.*"]
    if form.kind == "choice":
        lines += [f"  - **({k})** {o}" for k, o in zip(ascii_lowercase, form.options, strict=False)]
    lines += [
        f"  - Example {number}: {code(case['call'])} returns {code(describe(case['returns']))}"
        for number, case in enumerate(form.examples, 1)
    ]
    return "\n".join(lines)


def mark_message(mark: Mark) -> str:
    """The message as Markdown. Only a named mistake is trusted; the others may quote a student."""
    return mark.message if mark.verdict == Verdict.MISTAKE else literal(mark.message)


def marks_text(marks: Sequence[Mark]) -> str:
    return "\n\n".join(
        f"**{HEADLINES[mark.verdict]}:** "
        f"{code(f'{mark.name} = {mark.given}' if mark.given else mark.name)}. "
        f"{mark_message(mark)}".rstrip()
        for mark in marks
    )


def solution_text(problem: Problem) -> str:
    return "\n\n".join(
        f"**{code(part.name)}**: {part.ask}\n\n{blocks_text(part.steps)}\n\n"
        f"**Answer:** {part.answer_text()}"
        for part in problem.parts
    )
