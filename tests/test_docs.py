"""The manual is followed as written: its code is saved or run, and its commands are typed."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from courses import cell, coursekit, edit, released, scores, submit

import coursekit as ck
from coursekit.instructor.cli import main
from coursekit.instructor.course import Course
from coursekit.instructor.simulation import Simulator

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
sys.path.append(str(ROOT / "benchmarks"))


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)
    return [body for kind, body in fenced if kind == language]


def type_commands(page, folder, before_each=lambda folder, words: None):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    assert lines
    for program, *words in map(shlex.split, lines):
        if program == "cd":
            folder = folder / words[0]
        else:
            assert program == "coursekit"
            before_each(folder, words)
            coursekit(*words, cwd=folder)
    return folder


def download_from_canvas(course, words):
    """A simulated student, who answers rightly but leaves the written answer blank."""
    from lms_files import write_canvas_files

    if words[0] == "collect":
        notebook = Simulator(Course(course), "hw09").student("ab123", skill=1).notebook
        for each in notebook.cells:
            if each.source.startswith("(Simulated answer.)"):
                each.source = "YOUR ANSWER HERE"
        points = sum(c.metadata.get("nbgrader", {}).get("points", 0) for c in notebook.cells)
        write_canvas_files(course, "hw09", {"ab123": notebook}, points)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    return type_commands("instructor.md", tmp_path_factory.mktemp("week"), download_from_canvas)


def test_the_instructors_week_ends_in_an_exported_grade_and_feedback(week):
    earned = sum(scores(week, "ab123", "hw09").values())
    assert earned > 40
    assert float((week / "filled.csv").read_text().strip().rpartition(",")[2]) == earned
    assert list(week.glob("returns/hw09/**/ab123*.html"))
    assert "simulated" in (week.parent / "rehearsal/reports/hw09.html").read_text(encoding="utf-8")


def test_the_platform_and_exam_commands_run(week, tmp_path):
    course = shutil.copytree(week, tmp_path / "course")
    (course / "filled.csv").unlink()
    (course / "coursekit.toml").write_text(*blocks("lms.md", "toml"))
    type_commands("lms.md", course)
    assert "2026-10-17" in coursekit("due", "hw09", cwd=course)
    type_commands("feedback-and-exams.md", course)
    assert (course / "exams/midterm/key.html").exists()


def test_an_own_question_goes_from_nothing_to_graded_and_survives_a_correction(course, monkeypatch):
    (module,) = blocks("writing-questions.md", "python")
    assert len(module.splitlines()) <= 20
    (course / "autograde_tests/hw12.py").write_text(module)
    type_commands("writing-questions.md", course)

    monkeypatch.chdir(course / "release/hw12")
    for student, power in (("right", 1), ("variance", 2)):
        ck.start("hw12", student)
        given = ck.show("z-score")
        notebook = released(course, "hw12")
        cell(notebook, "student-id")["source"] = f'student_id = "{student}"'
        z = (given.x - given.mean) / given.sd**power
        cell(notebook, "answer-z-score")["source"] = f"z = {z:.3f}"
        submit(course, student, notebook, "hw12")

    def grades():
        coursekit("grade", "hw12", cwd=course)
        return [scores(course, student, "hw12")["z-score"] for student in ("right", "variance")]

    assert grades() == [2, 0]
    edit(course / "autograde_tests/hw12.py", "answer=(x - mean) / sd", "answer=(x - mean) / sd**2")
    assert grades() == [0, 2]


@pytest.mark.parametrize("page", ["students.md", "library.md"])
def test_the_python_examples_run(page):
    namespace = {"ck": ck}
    for block in blocks(page, "python"):
        exec(block, namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_named_commands_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    for command, rest in re.findall(r"`coursekit (\w+)([^`]*)`", text):
        usage = coursekit(command, "--help", cwd=ROOT)
        assert all(option in usage for option in re.findall(r"--[\w-]+", rest)), rest


def test_the_syllabus_table_names_real_things_and_leaves_out_no_point():
    lines = (ROOT / "docs/syllabus.md").read_text(encoding="utf-8").splitlines()
    rows = [line.split("|")[1:-1] for line in lines if line.startswith("| ")][1:]
    notebooks = "".join(path.read_text("utf-8") for path in ROOT.glob("notebooks/[hq]*/*.ipynb"))
    known = {2: dir(ck), 4: list(ck.questions().id), 5: re.findall(r"[\w-]+", notebooks)}
    for column, names in known.items():
        assert {name for row in rows for name in re.findall("`(.*?)`", row[column])} <= set(names)
    spans = re.findall(r"(\d{3})(?:-(\d{3}))?", "".join(row[0] for row in rows))
    points = {point for low, high in spans for point in range(int(low), int(high or low) + 1)}
    assert points == set(range(113, 154))


def test_the_changelog_names_every_command():
    text = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [name for name in main.commands if f"`{name}`" not in text] == []
