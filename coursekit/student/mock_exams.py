"""A mock exam: answers are only recorded until the student asks for the marks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coursekit.problems.display import HEADLINES, marks_text, problem_text, solution_text
from coursekit.problems.markdown import code, literal, num
from coursekit.problems.marking import Mark, Verdict, share_earned
from coursekit.problems.question import public
from coursekit.problems.topics import TOPICS
from coursekit.student.output import Message, NotebookError, Shown
from coursekit.student.practising import Result, find_question, mark_answers


class MockExam:
    """Questions numbered from 1, each worth one point a part."""

    def __init__(self, questions: Sequence[str], seed: int | None) -> None:
        rng = np.random.default_rng(seed)
        self._questions = [find_question(question) for question in questions]
        self._variants = [question.new_variant(rng) for question in self._questions]
        self._marks = [mark_answers(problem, (), {}) for _, problem in self._variants]

    def show(self, number: int) -> Shown:
        givens, problem = self._variants[self._position(number)]
        return Shown(problem_text(problem), public(givens))

    def answer(self, number: int, /, *answers: Any, **named: Any) -> Message:
        """Record the answers to one question, in place of any earlier ones."""
        position = self._position(number)
        self._marks[position] = mark_answers(self._variants[position][1], answers, named)
        return Message("\n".join(map(_receipt, self._marks[position])))

    def mark(self) -> Result:
        """The marks, what went wrong, and the lessons to revisit, the costliest first."""
        everything = [mark for marks in self._marks for mark in marks]
        total = sum(mark.weight for mark in everything)
        sections = [f"### {num(share_earned(everything) * total, 1)} of {num(total)} points"]
        lost: dict[str, float] = {}
        for number, (question, marks) in enumerate(zip(self._questions, self._marks, strict=True)):
            sections.append(f"**{number + 1}. {question.title}**\n\n{marks_text(marks)}")
            if question.topic and (missed := sum(m.weight for m in marks if not m.earned)):
                lost[question.topic] = lost.get(question.topic, 0) + missed
        advice = [
            f"- [{TOPICS[topic].title}](../lessons/{TOPICS[topic].lesson}) cost you "
            f'{num(lost[topic])}. Then try `ck.practice(topic="{topic}")`.'
            for topic in sorted(lost, key=lambda topic: -lost[topic])
        ]
        sections += ["### Lessons to revisit", "\n".join(advice) or "None."]
        return Result(everything, "\n\n".join(sections))

    def solution(self, number: int) -> Message:
        return Message(solution_text(self._variants[self._position(number)][1]))

    def _position(self, number: int) -> int:
        if number not in range(1, len(self._questions) + 1):
            raise NotebookError(f"The questions are numbered from 1 to {len(self._questions)}.")
        return number - 1

    def __repr__(self) -> str:
        return f"A mock exam of {len(self._questions)} questions"


def mock_exam(questions: Sequence[str], *, seed: int | None = None) -> MockExam:
    """A paper of these practice questions with fresh numbers. A seed repeats it."""
    return MockExam(questions, seed)


def _receipt(mark: Mark) -> str:
    if mark.verdict in (Verdict.BLANK, Verdict.UNUSABLE):
        return f"- **{HEADLINES[mark.verdict]}:** {code(mark.name)}. {literal(mark.message)}"
    return f"- **● Recorded:** {code(mark.name)}"
