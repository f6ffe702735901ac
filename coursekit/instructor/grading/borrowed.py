"""Noticing answers that were worked for another id's numbers.

Such answers are wrong, but they follow from each other, so they would collect follow-through
marks. One question proves nothing, since an honest slip can land on another variant's key.
"""

from collections.abc import Mapping
from dataclasses import replace

from coursekit.instructor.keys import AnswerKey
from coursekit.instructor.scoring import Score
from coursekit.problems.marking import Verdict, mark
from coursekit.problems.parts import Array, Function, Indices, Number, Written

LEAST_QUESTIONS = 3


def borrowed_questions(key: AnswerKey, scores: Mapping[str, Score]) -> list[str]:
    """The questions that are wholly right for other numbers, if they are too many for chance."""
    with key.lock:
        wrong = [
            question for question in scores if _misses_a_number(key, question, scores[question])
        ]
        if len(wrong) < LEAST_QUESTIONS:
            return []
        fitting = [
            question for question in wrong if _fits_a_variant(key, question, scores[question])
        ]
    return fitting if len(fitting) >= max(LEAST_QUESTIONS, len(wrong) / 2) else []


def without_follow_through(score: Score) -> Score:
    message = "It follows from an answer that belongs to other numbers than yours."
    marks = [
        replace(each, verdict=Verdict.WRONG, message=message)
        if each.verdict == Verdict.FOLLOWS
        else each
        for each in score.marks
    ]
    return replace(score, marks=marks)


def _misses_a_number(key: AnswerKey, question: str, score: Score) -> bool:
    """Counts and labels have too few values to tell anything."""
    wrong = {each.name for each in score.marks if each.verdict == Verdict.WRONG}
    parts = key.problem(question, 0).parts if wrong and score.earned is not None else []
    return any(isinstance(part, Number | Array | Indices) and part.name in wrong for part in parts)


def _fits_a_variant(key: AnswerKey, question: str, score: Score) -> bool:
    for variant in range(len(key.issued.questions[question])):
        parts = key.problem(question, variant).parts
        marks = mark([p for p in parts if not isinstance(p, Function | Written)], score.answers)
        if all(each.verdict in (Verdict.CORRECT, Verdict.BLANK) for each in marks):
            return True
    return False
