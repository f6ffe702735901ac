"""Drawing each question's pool of variants once, and writing the students' half of it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from coursekit.instructor.errors import CourseError
from coursekit.instructor.keys import AnswerKey, IssuedVariant, choice_options, explain_fault
from coursekit.problems.variants import FORMAT, released_variant


@contextmanager
def blaming(assignment: str, question: str) -> Iterator[None]:
    """Whatever a question's own code raises becomes one line that names it."""
    try:
        yield
    except CourseError:
        raise
    except Exception as error:
        raise CourseError(f"{assignment}, question {question}: {explain_fault(error)}") from error


def issue(key: AnswerKey, question_id: str, seed: str, pool_size: int) -> None:
    """Give a new question its numbers. One that has numbers keeps them."""
    if question_id in key.issued.questions:
        return
    secret = hashlib.sha256(f"{seed}/{key.name}/{question_id}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(secret))
    with blaming(key.name, question_id):
        drawn = [key.question(question_id).new_variant(rng) for _ in range(pool_size)]
    key.issued.questions[question_id] = [
        IssuedVariant(givens, choice_options(problem)) for givens, problem in drawn
    ]


def variants_file(key: AnswerKey, variables: Mapping[str, str]) -> bytes:
    """Prompts and givens only. `variables` names the variable that holds each one's givens."""
    questions = {}
    for question_id, variable in variables.items():
        with blaming(key.name, question_id):
            variants = [
                released_variant(issued.givens, key.problem(question_id, number))
                for number, issued in enumerate(key.issued.questions[question_id])
            ]
        questions[question_id] = {"variable": variable, "variants": variants}
    return json.dumps({"format": FORMAT, "assignment": key.name, "questions": questions}).encode()
