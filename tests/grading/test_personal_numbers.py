"""One student's answers to the first homework, typed as numbers under two ids."""

import json

from courses import cell, coursekit, released, scores, submit

from coursekit.instructor.keys import AnswerKey
from coursekit.problems import Function, Written
from coursekit.problems.plain import to_plain


def typed_answers(course, worked_for, handed_in_as):
    key = AnswerKey(course, "hw09")
    notebook = released(course, "hw09")
    cell(notebook, "student-id")["source"] = f'student_id = "{handed_in_as}"'
    for question in key.issued.questions:
        parts = key.problem(question, key.variant(question, worked_for)).parts
        values = [part for part in parts if not isinstance(part, Function | Written)]
        if values:
            lines = [f"{part.name} = {to_plain(part.as_typed(part.key))!r}" for part in values]
            cell(notebook, f"answer-{question}")["source"] = "\n".join(lines)
    return notebook


def test_answers_under_another_id_fail_and_earn_no_follow_through(course):
    coursekit("build", "hw09", cwd=course)
    for student in ("s1", "s2"):
        submit(course, student, typed_answers(course, "s1", student), "hw09")
    summary = coursekit("grade", "hw09", cwd=course)
    own, copied = (sum(scores(course, student, "hw09").values()) for student in ("s1", "s2"))
    assert copied < own / 2
    assert "s2: " in summary
    assert "answered for another id's numbers" in summary
    assert "s1: " not in summary
    record = json.loads((course / "records/hw09/students/s2.json").read_bytes())
    assert record["cells"][0]["parts"][0]["verdict"] == "wrong"
    assert "follows" not in [part["verdict"] for part in record["cells"][0]["parts"]]
