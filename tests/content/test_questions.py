"""The questions that ship: the practice bank, the homework and the quizzes."""

from pathlib import Path

import numpy as np
import pytest
from courses import coursekit, edit, scores

import coursekit as ck
from coursekit.bank import practice_questions
from coursekit.instructor.course import Course
from coursekit.instructor.keys import graded_questions
from coursekit.instructor.simulation import Simulator
from coursekit.problems import Array, Count, Function, Indices, Number, Written, parts
from coursekit.problems.topics import TOPICS

ROOT = Path(__file__).parents[2]
HOMEWORK, QUIZZES = ["hw09", "hw10", "hw11"], ["quiz09", "quiz10", "quiz11"]


def a_problem(question):
    return question.new_variant(np.random.default_rng(0))[1]


def kinds_in(name):
    questions = graded_questions(ROOT, name).values()
    return [type(part) for question in questions for part in a_problem(question).parts]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    course = tmp_path_factory.mktemp("shipped") / "course"
    coursekit("init", course, cwd=course.parent)
    edit(course / "coursekit.toml", "variants = 40", "variants = 4")
    (course / "private-seed.txt").write_text("a fixed seed, so that tests repeat")
    return course


def test_every_question_passes_the_check(shipped):
    assert "passed on 15 draws" in coursekit("check", "--draws", 15, cwd=shipped)


def test_the_bank_covers_every_topic():
    table = ck.questions()
    assert len(table) >= 60
    assert table.title.is_unique
    assert set(table.topic) == set(TOPICS)


@pytest.mark.parametrize("question", practice_questions().values(), ids=lambda each: each.id)
def test_a_practice_question_has_a_hint_steps_and_named_mistakes(question):
    problem = a_problem(question)
    assert problem.hint
    assert all(part.steps for part in problem.parts if not isinstance(part, Written))
    numeric = [p for p in problem.parts if isinstance(p, Number | Count | Array | Indices)]
    assert not numeric or sum(len(part.mistakes) for part in numeric) >= 2


def test_the_first_homework_uses_every_kind_of_answer():
    kinds = "Number Count Label Choice Indices Array Example Function Written"
    assert set(kinds_in("hw09")) == {getattr(parts, kind) for kind in kinds.split()}


@pytest.mark.parametrize("name", HOMEWORK + QUIZZES)
def test_it_builds_and_a_simulated_class_gets_what_it_deserves(shipped, name):
    report = coursekit("build", name, cwd=shipped)
    questions = int(report.split()[1])
    if name in HOMEWORK:
        assert questions >= 10
        assert kinds_in(name).count(Function) >= 2
        assert Written in kinds_in(name)
    else:
        assert questions in (5, 6)
    deserved = Simulator(Course(shipped), name).submit_class(6)
    coursekit("grade", name, cwd=shipped)
    graded = {each: sum(filter(None, scores(shipped, each, name).values())) for each in deserved}
    assert graded == pytest.approx(deserved, abs=1e-3)
    assert len(set(graded.values())) > 1
