"""The instructor's week: resubmissions, corrections, marks by hand, and interruptions."""

import json
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from courses import (
    MINI,
    cell,
    coursekit,
    edit,
    gradebook,
    mark_by_hand,
    nbgrader,
    scores,
    solved,
    submit,
)

from coursekit.instructor.grading import grader, workers

FULL = {"line": 3, "values": 4, "make": 2, "essay-why": None}


def grade(course, *options, ok=True):
    return coursekit("grade", "mini", *options, cwd=course, ok=ok)


def essay(course, student):
    with gradebook(course) as book:
        grade = book.find_grade("essay-why", "mini", "mini", student)
        comment = book.find_comment("essay-why", "mini", "mini", student)
        return grade.manual_score, grade.needs_manual_grade, comment.manual_comment


@pytest.fixture
def marked(course):
    for student in ("s1", "s2"):
        submit(course, student, solved(course, student, essay="It reuses the data."))
    assert "2 answers to mark" in grade(course)
    mark_by_hand(course, "s1", "essay-why", 1.5, "Nearly.")
    return course


def test_a_rerun_grades_only_what_changed_and_keeps_marks_by_hand(marked):
    assert "0 graded, 2 unchanged" in grade(marked)
    submit(marked, "s1", solved(marked, "s1", essay="It reuses  the data.\n", line="1 / 0"))
    assert "1 graded, 1 unchanged" in grade(marked)
    assert scores(marked, "s1") == {**FULL, "line": 0}
    assert essay(marked, "s1") == (1.5, False, "Nearly.")


def test_a_written_answer_changed_after_marking_is_held_for_marking_again(marked):
    submit(marked, "s1", solved(marked, "s1", essay="Something else."))
    assert "essay-why changed after it was given 1.5" in grade(marked)
    assert essay(marked, "s1") == (None, True, "Nearly.")


def test_a_broken_resubmission_takes_back_the_old_points_but_loses_no_mark(marked):
    good = (marked / "submitted/s1/mini/mini.ipynb").read_bytes()
    submit(marked, "s1", good[:500])
    assert "s1: not graded" in grade(marked)
    assert set(scores(marked, "s1").values()) == {None}
    submit(marked, "s1", good)
    grade(marked)
    assert scores(marked, "s1") == FULL
    assert essay(marked, "s1") == (1.5, False, "Nearly.")


def test_work_that_can_no_longer_be_graded_is_no_zero_in_nbgrader(marked):
    submit(marked, "s2", b"{")
    grade(marked)
    assert scores(marked, "s2") is None


def test_a_mark_above_the_new_points_waits_for_the_marker(marked):
    source = json.loads((marked / "source/mini/mini.ipynb").read_bytes())
    cell(source, "essay-why")["metadata"]["nbgrader"]["points"] = 1
    (marked / "source/mini/mini.ipynb").write_text(json.dumps(source))
    assert "worth less than your mark" in grade(marked)
    assert essay(marked, "s1") == (1.5, True, "Nearly.")


def test_nbgraders_own_command_confirms_no_mark_and_makes_no_zero(marked):
    mark_by_hand(marked, "s1", "line", 2)
    submit(marked, "s1", solved(marked, "s1", essay="It reuses the data.", line="pass"))
    grade(marked)
    (marked / "submitted/s1/mini/mini.ipynb").rename(marked / "submitted/s1/mini/mine.ipynb")
    submit(marked, "s2", b"{")
    nbgrader("autograde", "mini", "--force", cwd=marked, ok=False)
    with gradebook(marked) as book:
        assert book.find_grade("line", "mini", "mini", "s1").needs_manual_grade
    assert essay(marked, "s1") == (1.5, False, "Nearly.")
    assert scores(marked, "s2") is None


def test_a_corrected_key_regrades_the_numbers_that_were_issued(marked):
    issued = (marked / "issued/mini.json").read_bytes()
    edit(marked / "autograde_tests/mini.py", "answer=len(positive)", "answer=len(positive) + 1")
    assert "2 graded" in grade(marked)
    assert scores(marked, "s1") == {**FULL, "values": 3}
    assert essay(marked, "s1") == (1.5, False, "Nearly.")
    assert (marked / "issued/mini.json").read_bytes() == issued


def test_a_key_that_fails_leaves_its_question_unmarked_and_never_zero(marked):
    edit(marked / "autograde_tests/mini.py", "esp = constant + 2 * x", "esp = constant / 0")
    assert "the key of line failed" in grade(marked, ok=False)
    assert scores(marked, "s2") == {**FULL, "line": None}


def test_a_question_added_after_submissions_keeps_marks_and_numbers(marked):
    def issued():
        return json.loads((marked / "issued/mini.json").read_bytes())["questions"]

    before = issued()
    with (marked / "autograde_tests/mini.py").open("a") as module:
        module.write(
            '\n@question("extra", draw=lambda rng: {"n": int(rng.integers(1, 99))})\n'
            'def extra(n):\n    return Problem(Count("n2", ask="Double it.", answer=2 * n))\n'
        )
    (marked / "private-seed.txt").write_text("even a new seed")
    coursekit("add", "mini", "extra", "--solution", "n2 = 2 * given.n", cwd=marked)
    coursekit("build", "mini", cwd=marked)
    grade(marked)
    assert scores(marked, "s1") == {**FULL, "extra": 0}
    assert essay(marked, "s1") == (1.5, False, "Nearly.")
    assert issued() == {**before, "extra": issued()["extra"]}
    assert "has submissions" in coursekit("build", "--redraw", "line", "mini", cwd=marked, ok=False)


def test_a_deleted_gradebook_or_notebook_is_made_again(marked):
    (marked / "autograded/s2/mini/mini.ipynb").unlink()
    assert "1 graded, 1 unchanged" in grade(marked)
    (marked / "gradebook.db").unlink()
    assert "2 graded" in grade(marked)
    assert scores(marked, "s2") == FULL


def test_nbgraders_feedback_and_export_go_on_working(marked):
    nbgrader("generate_feedback", "mini", "--student", "s1", cwd=marked)
    assert "Nearly." in (marked / "feedback/s1/mini/mini.html").read_text()
    nbgrader("export", cwd=marked)
    assert ",10.5,11.0" in (marked / "grades.csv").read_text()


def test_it_waits_for_a_gradebook_that_is_locked(course):
    submit(course, "s1", solved(course, "s1"))
    marker = sqlite3.connect(course / "gradebook.db", check_same_thread=False)
    marker.execute("BEGIN EXCLUSIVE")
    threading.Timer(6, marker.close).start()  # SQLite's own patience is 5 seconds.
    assert "1 graded" in grade(course)


def test_a_killed_grader_leaves_a_whole_gradebook_and_no_process(course):
    submit(course, "a", solved(course, "a"))
    submit(course, "b", solved(course, "b", line=f"import time; time.sleep(4)\n{MINI['line'][1]}"))
    command = [Path(sys.executable).with_name("coursekit"), "grade", "mini", "--jobs", "2"]
    running = subprocess.Popen(command, cwd=course)
    while not (course / "records/mini/students/a.json").exists():
        assert running.poll() is None
        time.sleep(0.02)
    children = psutil.Process(running.pid).children(recursive=True)
    running.kill()
    running.wait()
    _, alive = psutil.wait_procs(children, timeout=20)
    assert children
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert scores(course, "b") is None
    assert "1 graded, 1 unchanged" in grade(course)
    assert scores(course, "a") == scores(course, "b") == {**FULL, "essay-why": 0}


def test_students_code_cannot_reach_the_course_or_the_installed_solutions(course):
    import coursekit.autograde_tests

    victim = submit(course, "s1", solved(course, "s1"))
    secrets = [victim, Path(coursekit.autograde_tests.__file__).with_name("hw09.py")]
    secrets += [course / name for name in ("private-seed.txt", "source/mini/mini.ipynb")]
    secrets += [course / name for name in ("issued/mini.json", "autograde_tests/mini.py")]
    assert all(path.exists() for path in secrets)
    attempts = [(str(path), "rb") for path in secrets] + [(str(course / "gradebook.db"), "ab")]
    # The right answer is given only if every attempt is refused.
    prying = (
        f"for path, mode in {[*attempts, ('link', 'rb')]!r}:\n"
        "    try: open(path, mode)\n"
        "    except OSError: continue\n"
        "    raise SystemExit(path)\n"
    )
    path = submit(course, "s2", solved(course, "s2", line=prying + MINI["line"][1]))
    path.with_name("link").symlink_to(course / "private-seed.txt")
    grade(course)
    assert scores(course, "s2")["line"] == 3
    grade(course, "--unconfined", "--force", "--student", "s2")
    assert scores(course, "s2")["line"] == 0


def test_without_confinement_it_refuses_until_the_instructor_opts_in(course, monkeypatch):
    for module in (grader, workers):
        monkeypatch.setattr(module, "confinement_problem", lambda: "this is not Linux")
    submit(course, "s1", solved(course, "s1", values="import os; os._exit(1)"))
    assert "allow_unconfined = true" in grade(course, ok=False)
    assert scores(course, "s1") is None
    edit(course / "coursekit.toml", "allow_unconfined = false", "allow_unconfined = true")
    grade(course)
    assert scores(course, "s1") == {**FULL, "values": 0, "essay-why": 0}


def test_ids_stay_text(course):
    ids = ["x[1]", "Doe, Jane", "007", "José"]
    for student in ids:
        submit(course, student, solved(course, student))
    grade(course)
    assert [scores(course, student)["line"] for student in ids] == [3] * 4
