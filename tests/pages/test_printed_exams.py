import json
import re

import numpy as np
import pytest
from browsing import words_of
from courses import coursekit, edit, submit

from coursekit.bank import practice_questions
from coursekit.instructor.course import Course
from coursekit.instructor.pages.exam import accepted
from coursekit.instructor.pages.papers import Exam, spent_questions
from coursekit.problems import Number

MINI = ("--ask", "line,values,essay")


def file_of(course, file="papers.html", name="exam"):
    return course / "exams" / name / file


def by_version(course, file):
    pieces = re.split(r"Version (\w{4}) ", words_of(file_of(course, file)))
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def test_each_key_answers_its_own_paper(course):
    said = coursekit("exam", *MINI, "--versions", 5, cwd=course)
    assert "5 papers, each of 3 questions, 16 points" in said
    papers, keys = by_version(course, "papers.html"), by_version(course, "key.html")
    assert len(set(papers.values())) == 5 and list(papers) == list(keys)
    for code, paper in papers.items():
        constant, x = map(float, re.search(r"(\S+) \+ 2 x and x = (\S+)", paper).groups())
        answer = re.search(r"1\.1 2 (\D )?([\d.]+)", keys[code])
        assert float(answer[2]) * (-1 if answer[1] else 1) == pytest.approx(2 * x - constant)
        letter, option = re.search(r"2\.4 2 \((\w)\) (.*?\.)", keys[code]).groups()
        assert f"({letter}) {option}" in paper
        assert "Follow through from 1.1" in keys[code] and "names the reuse" in keys[code]
        for unwanted in ("in quotes", "list of rows", "esp", "to twice", "reuse", "left out"):
            assert unwanted not in paper


def test_an_exam_repeats_and_is_never_silently_replaced(course):
    ask = ("exam", "--ask", "line")
    coursekit(*ask, cwd=course)
    first, key = file_of(course).read_bytes(), file_of(course, "key.html").read_bytes()
    coursekit(*ask, cwd=course)
    assert file_of(course).read_bytes() == first
    coursekit(*ask, "--name", "resit", cwd=course)
    assert words_of(file_of(course, name="resit")).replace("resit", "exam") != words_of(
        file_of(course)
    )

    assert "--replace" in coursekit(*ask, "--versions", 3, cwd=course, ok=False)
    (course / "private-seed.txt").write_text("another seed")
    assert "--replace" in coursekit(*ask, cwd=course, ok=False)
    assert (file_of(course).read_bytes(), file_of(course, "key.html").read_bytes()) == (first, key)
    coursekit(*ask, "--replace", cwd=course)
    assert file_of(course).read_bytes() != first

    edit(course / "autograde_tests" / "mini.py", "Add {constant} to twice", "Add {constant} to 2")
    coursekit(*ask, cwd=course)
    assert "to twice" not in words_of(file_of(course, "key.html"))


def test_a_roster_names_the_papers_and_a_late_enrolment_changes_no_other(course, markup):
    roster = course / "roster.csv"
    roster.write_text(f'id,name\n007,"Doe, José"\n8,{markup}\n', encoding="utf-8-sig")
    coursekit("exam", "--ask", "line", "--roster", roster, cwd=course)
    before = json.loads(file_of(course, "versions.json").read_bytes())
    text = words_of(file_of(course))
    assert "Name: Doe, José Student id: 007" in text and markup in text

    edit(roster, "007", "1,Late\n007")
    coursekit("exam", "--ask", "line", "--roster", roster, cwd=course)
    after = json.loads(file_of(course, "versions.json").read_bytes())
    assert len(after) == 3 and all(after[code] == paper for code, paper in before.items())


def test_questions_are_spread_over_the_chosen_topics(course):
    topics = ["logistic", "discriminant", "multiple-testing"]
    options = ("--topics", ",".join(reversed(topics)), "--questions", 6, "--versions", 1)
    coursekit("exam", *options, cwd=course)
    key = file_of(course, "key.html").read_text(encoding="utf-8")
    assert re.findall(r"<td>([\w-]+)</td><td><code>", key) == [t for t in topics for _ in range(2)]
    assert "a function" not in words_of(file_of(course))
    assert not re.search(r"<code>(hw|quiz)\d", key)


def test_an_assignments_questions_are_kept_back_until_its_work_is_in(course):
    def assignments():
        return {label.split("/")[0] for label in spent_questions(Course(course)) if "/" in label}

    assert assignments() == set()
    submit(course, "s1", b"{}")
    assert assignments() == {"mini"}


def test_near_duplicates_are_not_asked_together():
    twins = {"confusion-binary", "confusion-classes"}, {"bagging-two-rules", "bagging-disagree"}
    pool = {name: practice_questions()[name] for name in ("roc-read", *twins[0], *twins[1])}
    for seed in "abcdef":
        chosen = {question.id for question in Exam("exam", seed).choose(pool, [], 3)}
        assert [len(chosen & pair) for pair in twins] == [1, 1]
    assert len(Exam("exam", "a").choose(pool, [], 5)) == 5


def test_the_key_accepts_just_what_the_grader_does():
    rng = np.random.default_rng(0)
    for _ in range(200):
        digits = {rng.choice(["decimals", "significant"]): int(rng.integers(1, 5))}
        part = Number("x", ask="", answer=rng.normal(0, 50), slack=rng.choice([0, 0.02]), **digits)
        least, most = map(float, re.findall(r"\$(.+?)\$", accepted(part)) or [round(part.key)] * 2)
        unit = 10.0 ** -max(part.places(part.key), 0)
        assert part.is_right(least) and part.is_right(most)
        assert not part.is_right(least - unit) and not part.is_right(most + unit)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--topics tres", "no topic 'tres'"),
        ("--topics logistic,trees --questions 1", "a question each"),
        ("--questions 0", "from 1 to 20"),
        ("--versions 100000", "from 1 to 2000"),
        ("--versions 2 --roster r.csv", "not both"),
        ("--roster missing.csv", "missing.csv"),
        ("--name ../up", "--name"),
        ("--ask make", "needs a computer"),
        ("--ask nope", "no question 'nope'"),
        ("--ask essay", "only 1 different"),
    ],
)
def test_a_bad_request_gets_one_line_and_no_file(course, options, cause):
    said = coursekit("exam", *options.split(), cwd=course, ok=False)
    assert cause in said and said.count("\n") == 1
    assert not (course / "exams").exists()
