"""A mock exam: answers are only recorded until the student asks for the marks."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from coursekit.problems.display import HEADLINES, marks_text, problem_text, solution_text
from coursekit.problems.markdown import code, literal, num
from coursekit.problems.marking import Mark, Verdict
from coursekit.problems.question import Givens, Problem, Question, public
from coursekit.problems.topics import TOPICS
from coursekit.student.output import Message, NotebookError, Shown
from coursekit.student.practising import Result, find_question, mark_answers

NOTHING_TO_MARK = (
    "No answer is recorded, so there is nothing to mark. Put your answers in place of the dots, "
    "then choose **Run > Run All Cells**."
)


class MockExam:
    """Questions numbered from 1. A part is worth its weight in points, usually one."""

    def __init__(self, questions: Sequence[str | Question], seed: int) -> None:
        if not isinstance(seed, Integral) or seed < 0:
            raise NotebookError(f"The seed must be a whole number, 0 or more. It is {seed!r}.")
        if isinstance(questions, str) or len(questions) == 0:
            raise NotebookError("Give a list of question ids. ck.questions() shows them.")
        self._questions: list[Question] = [find_question(question) for question in questions]
        # A stream each, so that replacing one question leaves the others' numbers alone.
        streams = np.random.default_rng(seed).spawn(len(questions))
        self._variants: list[tuple[Givens, Problem]] = [
            question.new_variant(rng)
            for question, rng in zip(self._questions, streams, strict=True)
        ]
        self._marks: list[list[Mark]] = [
            mark_answers(problem, (), {}) for _, problem in self._variants
        ]

    def show(self, number: int) -> Shown:
        """One question, without the title that would name its method."""
        givens, problem = self._variants[self._position(number)]
        worth = _counted(sum(part.weight for part in problem.parts))
        return Shown(f"*{worth}*\n\n{problem_text(problem)}", public(givens))

    def answer(self, number: int, /, *answers: Any, **named: Any) -> Message:
        """Record the answers to one question, in place of any earlier ones."""
        position = self._position(number)
        self._marks[position] = mark_answers(self._variants[position][1], answers, named)
        return Message("\n\n".join(map(_receipt, self._marks[position])))

    def mark(self) -> Result:
        """The marks, the lessons to revisit with the costliest first, and what went wrong."""
        everything = [mark for marks in self._marks for mark in marks]
        if all(mark.verdict == Verdict.BLANK for mark in everything):
            return Result(everything, NOTHING_TO_MARK)
        sections = [f"### {_points(everything)}", "**Lessons to revisit**", self._advice()]
        for position, marks in enumerate(self._marks):
            sections += [f"**{self._title(position)}** ({_points(marks)})", marks_text(marks)]
        return Result(everything, "\n\n".join(sections))

    def solution(self, number: int) -> Message:
        """One question, worked with this paper's numbers."""
        position = self._position(number)
        problem = self._variants[position][1]
        return Message(f"#### {self._title(position)}\n\n{solution_text(problem)}")

    def _advice(self) -> str:
        lost: dict[str, float] = defaultdict(float)
        for question, marks in zip(self._questions, self._marks, strict=True):
            if question.topic and (missed := sum(m.weight for m in marks if not m.earned)):
                lost[question.topic] += missed
        lines = [
            f"- [{TOPICS[topic].title}](../lessons/{TOPICS[topic].lesson}) cost you "
            f'{_counted(lost[topic])}. Then try `ck.practice(topic="{topic}")`.'
            for topic in sorted(lost, key=lambda topic: -lost[topic])
        ]
        return "\n".join(lines) or "None."

    def _title(self, position: int) -> str:
        return f"{position + 1}. {self._questions[position].title}"

    def _position(self, number: int) -> int:
        if number not in range(1, len(self._questions) + 1):
            raise NotebookError(f"The questions are numbered from 1 to {len(self._questions)}.")
        return int(number) - 1

    def __repr__(self) -> str:
        return f"A mock exam of {len(self._questions)} questions"


def mock_exam(questions: Sequence[str | Question], *, seed: int = 1) -> MockExam:
    """A paper of these practice questions. Its numbers stay the same until the seed changes."""
    return MockExam(questions, seed)


def _counted(points: float) -> str:
    return f"{num(points)} point{'' if points == 1 else 's'}"


def _points(marks: Sequence[Mark]) -> str:
    earned = sum(mark.weight for mark in marks if mark.earned)
    return f"{num(earned)} of {_counted(sum(mark.weight for mark in marks))}"


def _receipt(mark: Mark) -> str:
    if mark.verdict in (Verdict.BLANK, Verdict.UNUSABLE, Verdict.FAULT):
        return f"**{HEADLINES[mark.verdict]}:** {code(mark.name)}. {literal(mark.message)}"
    return f"**● Recorded, not yet marked:** {code(f'{mark.name} = {mark.given}')}"
