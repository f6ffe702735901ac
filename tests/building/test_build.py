import json
import zipfile

import pytest
from courses import MINI, cell, coursekit, edit, nbgrader, released, scores, solved, submit
from fixtures.mini_questions import HIDDEN_INPUT

import coursekit as ck


def snapshot(course, *folders):
    paths = [path for folder in folders for path in (course / folder).rglob("*")]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_init_never_overwrites_and_each_course_has_its_own_seed(tmp_path):
    for name in ("a", "b"):
        coursekit("init", name, cwd=tmp_path)
    assert len({(tmp_path / name / "private-seed.txt").read_text() for name in "ab"}) == 2
    (tmp_path / "a/notebooks/homework/hw09.ipynb").write_text("my edit")
    before = snapshot(tmp_path, "a")
    coursekit("init", "a", cwd=tmp_path)
    assert snapshot(tmp_path, "a") == before


def test_the_release_and_the_bundle_hold_no_secret(built_mini_course):
    course = built_mini_course
    files = {path.name: path.read_bytes() for path in (course / "release/mini").iterdir()}
    assert set(files) == {"mini.ipynb", "mini.variants.json"}
    with zipfile.ZipFile(course / "student-bundle.zip") as bundle:
        files |= {name: bundle.read(name) for name in bundle.namelist()}
    for name in files:
        assert not any(word in name for word in ("instructor", "autograde", "homework", "quiz"))
    secrets = [str(HIDDEN_INPUT), (course / "private-seed.txt").read_text(), "q2.values.min()"]
    secrets += ["BEGIN SOLUTION", "hidden_test", "You forgot to subtract", "very cases", "hw09-"]
    for secret in secrets:
        assert [name for name, data in files.items() if secret.encode() in data] == []


def test_a_rebuild_gives_the_same_release(course):
    before = snapshot(course, "release", "issued")
    coursekit("build", "mini", cwd=course)
    assert snapshot(course, "release", "issued") == before


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("key", "esp = constant + 2 * x", "esp = constant + 3 * x", "question line: the model"),
        ("key", "len(positive)),", "len(positive) / 0),", "question values: ZeroDivisionError"),
        ("key", "options=signs", "options=signs[::-1]", "reordered after they were issued"),
        ("key", "def essay():", "def essay(:", "mini.py cannot be loaded: SyntaxError"),
        ("notebook", "pair = ...", "pair = [0, q3.total]", "question make: a blank notebook"),
        ("notebook", 'ck.check(\\"line\\")', "assert True", "question line: it needs a test"),
    ],
)
def test_a_failed_build_names_the_question_and_leaves_the_last_release(
    course, file, old, new, words
):
    paths = {"key": "autograde_tests/mini.py", "notebook": "notebooks/homework/mini.ipynb"}
    before = snapshot(course, "release", "source", "issued")
    edit(course / paths[file], old, new)
    message = coursekit("build", "mini", cwd=course, ok=False)
    assert words in message
    assert len(message.splitlines()) == 1
    assert snapshot(course, "release", "source", "issued") == before


def test_a_build_keeps_data_files_and_refuses_to_overwrite_edits_to_the_source(course):
    (course / "source/mini/extra.csv").write_text("a,b")
    coursekit("build", "mini", cwd=course)
    assert (course / "release/mini/extra.csv").read_text() == "a,b"
    edit(course / "source/mini/mini.ipynb", "# mini", "# My title")
    assert "edited by hand" in coursekit("build", "mini", cwd=course, ok=False)


def test_lost_issued_numbers_are_never_silently_redrawn(course):
    (course / "issued/mini.json").unlink()
    assert "Restore it" in coursekit("build", "mini", cwd=course, ok=False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["build", "hw99"], "There is no hw99.ipynb"),
        (["grade", "hw09"], "Run `coursekit build hw09`"),
        (["grade", "mini"], "Nothing is submitted"),
        (["add", "mini", "line"], "already asks"),
        (["build", "--course", "nowhere"], "is not a course folder"),
        (["demo", "."], "is not empty"),
    ],
)
def test_bad_input_gets_one_line(course, arguments, words):
    message = coursekit(*arguments, cwd=course, ok=False)
    assert words in message
    assert len(message.splitlines()) == 1


def test_a_misspelt_setting_is_named(course):
    edit(course / "coursekit.toml", "cell_seconds", "cell_second")
    assert "cell_second" in coursekit("build", cwd=course, ok=False)


def numbers_for(course, student_id, monkeypatch):
    monkeypatch.chdir(course / "release/mini")
    ck.start("mini", student_id)
    return ck.show("line"), ck.show("values"), ck.show("make")


def test_the_id_picks_the_numbers_whatever_its_case_and_spaces(course, monkeypatch):
    shown = [repr(numbers_for(course, each, monkeypatch)) for each in ("ab 12", " AB12", "ab13")]
    assert shown[0] == shown[1] != shown[2]
    with pytest.raises(Exception, match="student id is missing"):
        ck.start("mini", " ")


def test_stock_nbgrader_gives_partial_credit_with_our_config_removed(course, monkeypatch):
    (course / "nbgrader_config.py").unlink()
    first, _, third = numbers_for(course, "s1", monkeypatch)
    esp = first.constant + 2 * first.x
    typed = {
        "line": f"esp = {esp:.3f}",
        "make": f"pair = 0, {third.total}",
    }
    follows = MINI["line"][1].replace("q1.constant + 2 * q1.x", "1.234")
    submit(course, "s1", solved(course, "s1", **typed))
    submit(course, "s2", solved(course, "s2", **typed))
    submit(course, "s3", solved(course, "s3", line=f"{follows}\nck = None"))
    nbgrader("autograde", "mini", cwd=course)
    by_stock = {student: scores(course, student) for student in ("s1", "s2", "s3")}
    assert by_stock == {
        "s1": {"line": 1, "values": 4, "make": 1, "essay-why": 0},
        "s2": {"line": 0, "values": 4, "make": 0, "essay-why": 0},
        "s3": {"line": 2, "values": 4, "make": 2, "essay-why": 0},
    }
    coursekit("grade", "mini", cwd=course)
    assert {student: scores(course, student) for student in by_stock} == by_stock


def test_under_stock_nbgrader_a_broken_key_stops_the_run_and_gives_no_zero(course):
    (course / "nbgrader_config.py").unlink()
    edit(course / "autograde_tests/mini.py", "esp = constant + 2 * x", "esp = constant / 0")
    submit(course, "s1", solved(course, "s1"))
    nbgrader("autograde", "mini", cwd=course, ok=False)
    assert scores(course, "s1")["line"] is None


def test_validate_passes_the_model_and_tells_a_student_what_is_unusable(course):
    (course / "nbgrader_config.py").unlink()
    notebook = solved(course, "s1", line="esp = True\nrho = 0.123", essay="Done.")
    (course / "release/mini/mine.ipynb").write_text(json.dumps(notebook))
    assert "Success!" in nbgrader("validate", "source/mini/mini.ipynb", cwd=course)
    report = nbgrader("validate", "release/mini/mine.ipynb", cwd=course)
    assert "1 CELL(S)" in report
    assert "This is True, not a number." in report
    assert "Not answered: group" in report
    assert "Traceback" not in report
    assert "esp = ..." in "".join(cell(released(course), "answer-line")["source"])
