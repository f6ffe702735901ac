"""Practice and worked examples from the bank, with the diagnosis and the solution at once."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from coursekit.bank import practice_questions
from coursekit.problems.display import marks_text, problem_text, solution_text
from coursekit.problems.givens import freeze
from coursekit.problems.marking import Mark, mark, share_earned
from coursekit.problems.question import Givens, Problem, Question, public
from coursekit.problems.topics import TOPICS
from coursekit.student.output import Message, NotebookError, Shown


class Result(Message):
    """The verdicts on one attempt. It is true when every part is right."""

    def __init__(self, marks: list[Mark], markdown: str) -> None:
        self.marks = marks
        self.score = share_earned(marks)
        super().__init__(markdown)

    def __bool__(self) -> bool:
        return self.score == 1


class Practice(Shown):
    """One problem, with its givens as attributes."""

    def __init__(self, question: Question, givens: Givens, problem: Problem) -> None:
        self._problem = problem
        self.id = question.id
        text = f"#### {question.title}\n\n{problem_text(problem)}"
        super().__init__(text, public(givens), footer=_how_to_check(problem))

    def check(self, *answers: Any, **named: Any) -> Result:
        """Mark your answers, given in the order asked or by name."""
        marks = mark_answers(self._problem, answers, named)
        return Result(marks, marks_text(marks))

    def hint(self) -> Message:
        return Message(f"**Hint.** {self._problem.hint or 'This question has none.'}")

    def solution(self) -> Message:
        return Message(f"#### Solution\n\n{solution_text(self._problem)}")


def practice(
    question: str | Question | None = None, *, topic: str | None = None, seed: int | None = None
) -> Practice:
    """A fresh problem: the named one, any from a topic, or any at all. A seed repeats it."""
    rng = np.random.default_rng(seed)
    if question is None:
        pool = _in_topic(topic)
        question = pool[rng.integers(len(pool))]
    found = find_question(question)
    return Practice(found, *found.new_variant(rng))


def worked_example(question: str | Question, /, *, seed: int = 0, **givens: Any) -> Message:
    """A problem and its solution, with these givens or else with drawn ones."""
    found = find_question(question)
    if givens:
        problem = found.solve({name: freeze(value) for name, value in givens.items()})
    else:
        _, problem = found.new_variant(np.random.default_rng(seed))
    return Message(f"{problem_text(problem)}\n\n**Solution**\n\n{solution_text(problem)}")


def questions(topic: str | None = None) -> pd.DataFrame:
    """A table of the practice questions, with the topic and lesson of each."""
    rows = [(q.id, q.title, q.topic, TOPICS[str(q.topic)].lesson) for q in _in_topic(topic)]
    return _WholeTable(rows, columns=["id", "title", "topic", "lesson"])


class _WholeTable(pd.DataFrame):
    def _repr_html_(self) -> str:
        return self.to_html(index=False)  # pandas would hide all but ten of the rows.


def find_question(question: str | Question) -> Question:
    if isinstance(question, Question):
        return question
    bank = practice_questions()
    if question in bank:
        return bank[question]
    if question in TOPICS:
        raise NotebookError(f'That is a topic. Use ck.practice(topic="{question}").')
    near = difflib.get_close_matches(str(question), bank, n=1)
    guess = f' Did you mean "{near[0]}"?' if near else ""
    raise NotebookError(f"There is no question {question!r}.{guess} ck.questions() lists them.")


def mark_answers(problem: Problem, answers: Sequence[Any], named: Mapping[str, Any]) -> list[Mark]:
    names = [part.name for part in problem.parts]
    in_order = dict(zip(names, answers, strict=False))
    if len(answers) > len(names) or not named.keys() <= set(names) - in_order.keys():
        raise NotebookError(f"Give each of these at most once: {', '.join(names)}.")
    given = {**in_order, **named}
    return mark(problem.parts, {p.name: p.as_plain(given.get(p.name)) for p in problem.parts})


def _how_to_check(problem: Problem) -> str:
    blanks = ", ".join(f"{part.name}=..." for part in problem.parts)
    return f"Answer with `.check({blanks})`. For help, `.hint()` and then `.solution()`."


def _in_topic(topic: str | None) -> list[Question]:
    bank = list(practice_questions().values())
    if topic is None:
        return bank
    wanted = "-".join(topic.casefold().replace("_", " ").split())
    if wanted not in TOPICS:
        raise NotebookError(f"There is no topic {topic!r}. Choose from {', '.join(TOPICS)}.")
    return [each for each in bank if each.topic == wanted]
