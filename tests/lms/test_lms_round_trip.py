"""Simulated downloads and gradebooks, through collect, grade, settle and export."""

import csv
import io
import json
import zipfile
from datetime import datetime

import pytest
from courses import coursekit, edit, gradebook, nbgrader, released, solved, submit
from lms.downloads import collect, export, folders, grade, set_policy, standing, zipped
from nbformat.v4 import new_code_cell, new_notebook

CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Mini (77),Other (78)\r\n"
    "    Points Possible,,,,,11.00,5\r\n"
    '"One, José",101,007,s1,A,{},"4"\r\n'
    '"Two, Sim",102,008,s2,A,{},\r\n'
    '"Three, Sim",103,009,s3,A,{},\r\n'
    '"Four, Sim",104,010,s4,A,3.5,\r\n'
    '"Five, Sim",105,011,s5,A,EX,\r\n'
)


def test_canvas_round_trip_with_holds_and_their_settlement(course):
    set_policy(course)
    inner = {
        "w/a.ipynb": solved(course, "s2x"),
        "__MACOSX/w/._a.ipynb": "x",
        "w/timestamp.txt": "1",
    }
    files = {
        "onejosé_101_9001_mini (1).ipynb": solved(course, " S1"),
        "twosim_LATE_102_9002_work.zip": zipped(inner),
        "threesim_103_9003_mini.ipynb": solved(course, "s1"),
        "foursim_104_9004_mini.pdf": "%PDF",
        "fivesim_105_9005_mini.ipynb": solved(course, "011"),
    }
    said = collect(course, files, CANVAS.format("", "", ""))
    assert folders(course) == ["s1", "s2", "s3", "s4", "s5"]
    assert "coursekit settle mini s3 --accept" in said and "'s2x'" in said and "mini.pdf" in said
    assert [path.name for path in (course / "submitted/s2/mini").iterdir()] == ["mini.ipynb"]
    grade(course)
    said, filled = export(course, CANVAS.format("", "", ""))
    assert filled == CANVAS.format(9, "", "")
    assert "coursekit settle mini s2 --days-late N" in said

    coursekit("settle", "mini", "s2", "--days-late", 2, cwd=course)
    coursekit("settle", "mini", "s3", "--accept", cwd=course)
    assert standing(course)["s3"].state == "out of date"
    assert "0 collected, 5 unchanged" in collect(course, files)
    grade(course)
    assert export(course, CANVAS.format("", "", ""))[1] == CANVAS.format(9, 6.8, 9)

    out_of_22 = CANVAS.replace("11.00", "22")
    assert "--scale" in export(course, out_of_22.format("", "", ""), ok=False)[0]
    assert export(course, out_of_22.format(1, "", ""), "--scale")[1] == out_of_22.format(
        18, 13.6, 18
    )
    assert "overwrite" in export(course, CANVAS, "--out", "book.csv", ok=False)[0]
    assert "--column" in export(course, CANVAS.replace("Mini", "Week"), ok=False)[0]

    nbgrader("export", cwd=course)
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    assert [row["score"] for row in rows] == ["9.0", "6.8", "9.0", "", "9.0"]

    collect(course, {"onejosé_101_9100_mini.ipynb": solved(course, "s1", line="")})
    collect(course, files)
    assert standing(course)["s1"].state == "out of date"


def test_awkward_ids_stay_text(course):
    ids = ["x[1]", "Doe, Jane", "007", "José", "=1+1", "CON"]
    collect(course, {f"class/mini ({n}).ipynb": solved(course, id) for n, id in enumerate(ids)})
    assert folders(course) == ["007", "1_1", "Doe_Jane", "José", "student_CON", "x_1"]
    coursekit("export", "mini", cwd=course)
    rows = list(csv.DictReader((course / "mini-grades.csv").read_text("utf-8-sig").splitlines()))
    assert {row["id"] for row in rows} == {*ids, "'=1+1"} - {"=1+1"}
    assert {row["score"] for row in rows} == {""}


def test_bad_archives_are_refused_by_name(course):
    assert "../evil" in collect(course, {"../evil.ipynb": "x"}, ok=False)
    assert "Nothing in" in collect(course, {f"{n}.ipynb": "{}" for n in "abc"}, ok=False)
    assert folders(course) == []
    many = zipped({f"{n}.ipynb": "" for n in range(2001)})
    assert "big.zip unpacks to over" in collect(course, {"onesim_1_2_big.zip": many})


def test_sizes_are_refused_before_anything_is_unpacked(course):
    def claiming(megabytes):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("a.ipynb", "{}")
            archive.infolist()[0].file_size = megabytes * 2**20
        return data.getvalue()

    (course / "huge.zip").write_bytes(claiming(8001))
    said = coursekit("collect", "mini", "huge.zip", cwd=course, ok=False)
    assert "huge.zip unpacks to over 8000 MB" in said and folders(course) == []
    files = {"one_1_7_big.zip": claiming(201), "two_2_8_a.ipynb": solved(course, "s2")}
    assert "big.zip unpacks to over 200 MB" in collect(course, files)
    assert (course / "submitted/two_2/mini/mini.ipynb").exists()


def test_penalties_follow_due_dates_and_extensions(course):
    set_policy(course)
    early, late = (f"hw_s1_attempt_2026-10-{day}-08-00-00_a.ipynb" for day in (13, 16))
    collect(course, {late: solved(course, "s1"), early: solved(course, "s1", line="")})
    submit(course, "s2", solved(course, "s2")).with_name("timestamp.txt").write_text(
        "2026-10-15 00:30:00 -0400"
    )
    assert "23:59 CDT" in coursekit("due", "mini", "Oct 14, 2026 11:59 PM", cwd=course)
    grade(course)
    assert [each.score for each in standing(course).values()] == [6.8, 9]
    with gradebook(course) as book:
        stored = book.find_submission("mini", "s1")
        assert stored.timestamp == datetime(2026, 10, 16, 13)
        assert stored.late_submission_penalty == pytest.approx(2.2)
    coursekit("due", "mini", "2026-10-15 12:00", "--student", "s1", cwd=course)
    assert standing(course)["s1"].score == 7.9

    edit(course / "coursekit.toml", "percent_per_day = 10", "percent_per_day = 0")
    with (course / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    assert standing(course)["s1"].score == 0


def test_the_exchange_still_works(course, tmp_path):
    exchange, home = tmp_path / "exchange", tmp_path / "home"
    (home / "mini").mkdir(parents=True)
    exchange.mkdir()
    (home / "mini/mini.ipynb").write_text(json.dumps(solved(course, "s1")))
    options = f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}"
    nbgrader("release_assignment", "mini", *options, cwd=course)
    nbgrader("submit", "mini", "--course=hdstats", *options, cwd=home)
    nbgrader("collect", "mini", *options, cwd=course)
    grade(course)
    assert [each.score for each in standing(course).values()] == [9]


def test_a_plain_course_graded_by_stock_nbgrader(tmp_path):
    def code(name, source, **role):
        flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        return new_code_cell(source, metadata={"nbgrader": flags | role | {"grade_id": name}})

    answer = code("answer", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION", solution=True)
    notebook = new_notebook(cells=[answer, code("test", "assert x == 1", grade=True, points=11)])
    (tmp_path / "source/mini").mkdir(parents=True)
    (tmp_path / "source/mini/p1.ipynb").write_text(json.dumps(notebook))
    nbgrader("generate_assignment", "mini", cwd=tmp_path)
    work = released(tmp_path, notebook="p1")
    work["cells"][0]["source"] = "x = 1"
    collect(tmp_path, {"onejosé_101_1_mine.ipynb": work})
    nbgrader("autograde", "mini", cwd=tmp_path)
    assert export(tmp_path, CANVAS.format("", "", ""))[1] == CANVAS.format(11, "", "")

    work["cells"][0]["source"] = "x = 2"
    collect(tmp_path, {"onejosé_101_2_mine.ipynb": work})
    assert standing(tmp_path)["onejosé_101"].state == "out of date"
