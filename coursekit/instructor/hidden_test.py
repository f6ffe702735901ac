"""What a question's hidden test calls when plain nbgrader runs the notebook.

Built notebooks import `score` from here, so this module keeps its name.
"""

import sys
from functools import cache, partial
from pathlib import Path

from coursekit.instructor.errors import CourseError
from coursekit.instructor.keys import AnswerKey, issued_path
from coursekit.instructor.scoring import Score, fault, score_question
from coursekit.student.answers import collect
from coursekit.student.assignment import started


def score(assignment: str, question: str, *, points: float) -> Score:
    variables = sys._getframe(1).f_globals
    student = started()
    try:
        key = _key(assignment, student.folder)
    except Exception as error:
        return fault(question, error, points)
    return score_question(key, question, student.student_id, points, partial(collect, variables))


@cache
def _key(assignment: str, folder: Path) -> AnswerKey:
    for root in folder.parents:
        if issued_path(root, assignment).exists():
            return AnswerKey(root, assignment)
    raise CourseError(f"No course folder above {folder} has issued {assignment}.")
