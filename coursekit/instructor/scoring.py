"""Marking one question for one student, wherever their variables are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from coursekit.instructor.keys import AnswerKey, explain_fault
from coursekit.problems.display import marks_text
from coursekit.problems.markdown import num
from coursekit.problems.marking import Mark, Verdict, mark, share_earned
from coursekit.problems.parts import Function, Written
from coursekit.problems.plain import Plain

Collector = Callable[[Mapping[str, Any]], Mapping[str, Plain]]


@dataclass
class Score:
    marks: list[Mark]
    points: float
    answers: Mapping[str, Plain]

    @property
    def earned(self) -> float | None:
        """None when our own checker failed, since that says nothing about the student."""
        if any(each.verdict == Verdict.FAULT for each in self.marks):
            return None
        return min(round(self.points * share_earned(self.marks), 6), self.points)

    def _repr_markdown_(self) -> str:
        earned = "?" if self.earned is None else num(self.earned, 2)
        return f"**{earned} of {num(self.points)} points**\n\n{marks_text(self.marks)}"

    def __repr__(self) -> str:
        # nbgrader reads this as the score. Any error would be a zero, but a score above the
        # maximum stops that student's run, which leaves the work ungraded as it should be.
        return "inf" if self.earned is None else repr(float(self.earned))


def score_question(
    key: AnswerKey, question: str, student_id: str, points: float, collect: Collector
) -> Score:
    """`collect` fetches answers as `coursekit.student.answers.collect` does."""
    try:
        with key.lock:
            problem = key.problem(question, key.variant(question, student_id))
            parts = [part for part in problem.parts if not isinstance(part, Written)]
            values: dict[str, Any] = {
                part.name: None for part in parts if not isinstance(part, Function)
            }
            functions = [
                {part.name: {"cases": part.cases, "allowed": list(part.allowed)}}
                for part in parts
                if isinstance(part, Function)
            ]
    except Exception as error:
        return fault(question, error, points)
    answers: dict[str, Plain] = {}
    # Each function by itself, so that one that never returns costs only its own part.
    for requests in filter(None, [values, *functions]):
        answers.update(collect(requests))
    with key.lock:
        return Score(mark(parts, answers), points, answers)


def fault(question: str, error: Exception, points: float) -> Score:
    return Score([Mark(question, Verdict.FAULT, explain_fault(error))], points, {})
