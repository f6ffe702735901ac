"""Whose work each file is, which of their files counts, and the instructor's decisions."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from courses import coursekit, gradebook, mark_by_hand, released, solved
from lms.downloads import collect, export, folders, grade, set_policy, standing

from coursekit.instructor.files import digest, files_in

WORKSHEET = (
    "Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (submission)\n"
    'Participant 51,Sim Moodle,m@example.org,{},11.00,"Friday, 16 October 2026, 8:00 AM"\n'
)
# By the id typed: a file's name in a download, and that platform's gradebook.
PLATFORMS = {
    "007": ("canvassim_101_9_a.ipynb", "\ufeffTitle\n\nid;name;mini\n7;Sim Canvas;{}\n;;\n"),
    "anon": ("anon_x7Kq2_10_a.ipynb", 'Student,ID,SIS Login ID,Mini (7)\n"Anon, Sim",5,anon,{}\n'),
    "m": ("Sim Moodle_51_assignsubmission_file_/a.ipynb", WORKSHEET),
    "b_1@example.org": (
        "HW_9_b_1_attempt_2026-10-14-12-00-00_a.ipynb",
        '"Last Name","Username","Mini [Total Pts: 11 Score] |13"\n"Board","b_1","{}"\n',
    ),
    "008": (
        "12-67 - Sim Bright - Oct 14, 2026 900 PM - a.ipynb",
        "OrgDefinedId,Username,Mini Points Grade <Numeric MaxPoints:11>,End-of-Line Indicator\n"
        "#008,#d1,{},#\n",
    ),
}


def download(course, typed):
    path = PLATFORMS[typed][0]
    receipt = {path.replace("_a.ipynb", ".txt"): "Name: Sim Board (b_1)\n"}
    return {path: solved(course, typed)} | (receipt if "attempt" in path else {})


def moodle(course, name, number, typed, **answers):
    return {f"{name}_{number}_assignsubmission_file/a.ipynb": solved(course, typed, **answers)}


@pytest.fixture(scope="module")
def graded_class(built_mini_course, tmp_path_factory):
    """One student from each platform and two doubtful ones, collected with no roster."""
    course = shutil.copytree(built_mini_course, tmp_path_factory.mktemp("class") / "course")
    set_policy(course)
    for typed in PLATFORMS:
        collect(course, download(course, typed))
    collect(course, moodle(course, "Bob Baker", 52, "rbaker", essay="Mine."))
    said = collect(course, {"blank/a.ipynb": released(course)})
    grade(course)
    mark_by_hand(course, "Bob_Baker", "essay-why", 1.5)
    return course, said


@pytest.fixture
def graded(graded_class, tmp_path):
    return shutil.copytree(graded_class[0], tmp_path / "course")


@pytest.mark.parametrize("typed", PLATFORMS)
def test_each_platform_needs_no_roster_until_export(graded, typed):
    before, book = folders(graded), PLATFORMS[typed][1]
    said, filled = export(graded, book.format(""))
    assert filled == book.format(9) and "not on the roster" not in said
    assert ("only the id typed" in said) == (typed in ("anon", "008"))
    assert "0 collected, 1 unchanged" in collect(graded, download(graded, typed), book.format(""))
    assert folders(graded) == before


def test_a_blank_notebook_is_listed_with_the_score_that_it_gets(graded_class, graded):
    said, filled = export(graded, "id,mini\nblank,\n")
    assert filled == "id,mini\nblank,0\n"
    assert all("scores 0" in each and "held" not in each for each in (said, graded_class[1]))


@pytest.mark.parametrize(
    "path", ["Jon Smith_1_assignsubmission_file/a.ipynb", "smithjon_1_2_a.ipynb", "Jon_Smith.ipynb"]
)
def test_a_typed_id_does_not_make_someone_their_near_namesake(course, path):
    said = collect(course, {path: solved(course, "jsmith")}, "id,name\njsmith,Jane Smith\n")
    (folder,) = folders(course)
    assert folder != "jsmith" and f"settle mini {folder} --is jsmith" in said


def test_namesakes_are_never_guessed_and_can_be_settled(course):
    files = moodle(course, "Sim Twin", 1, "t1") | moodle(course, "Sim Twin", 2, "oops")
    said = collect(course, files, "id,name\nt1,Sim Twin\nt2,Sim Twin\n")
    assert folders(course) == ["Sim_Twin", "t1"] and "settle mini Sim_Twin --is t2" in said
    coursekit("settle", "mini", "Sim_Twin", "--is", "t2", cwd=course)
    assert "2 unchanged" in collect(course, files) and folders(course) == ["t1", "t2"]
    coursekit("settle", "mini", "t2", "--leave-out", cwd=course)
    collect(course, files)
    assert standing(course)["t2"].state == "not submitted"


def test_joining_moves_the_marks_or_else_changes_nothing(graded, monkeypatch):
    book = "id,name,mini\nrbaker,Robert Baker,{}\n"
    said, filled = export(graded, book.format(""))
    assert filled == book.format("") and "settle mini Bob_Baker --is rbaker" in said
    join = "settle", "mini", "Bob_Baker", "--is", "rbaker"
    before, rename = digest(files_in(graded)), Path.rename

    def open_in_another_program(path, target):
        if path.parts[-3:] == ("submitted", "Bob_Baker", "mini"):
            raise PermissionError(13, "In use", str(path))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", open_in_another_program)
        assert "In use" in coursekit(*join, cwd=graded, ok=False)
    assert digest(files_in(graded)) == before
    coursekit(*join, cwd=graded)
    assert export(graded, book.format(""))[1] == book.format(10.5)
    assert not list(graded.rglob("Bob_Baker*"))


def test_work_with_no_id_is_held_until_it_is_given_one(course):
    collect(course, {"s1/a.ipynb": solved(course, "", line="")})
    assert "--id" in coursekit("settle", "mini", "s1", "--accept", cwd=course, ok=False)
    grade(course)
    assert standing(course)["s1"].state == "held"
    coursekit("settle", "mini", "s1", "--id", "s1", cwd=course)
    grade(course)
    assert standing(course)["s1"].score == 6
    assert "held" in collect(course, {"s1/a.ipynb": solved(course, "s2")}, "id\ns1\ns2\n", day=2)


@pytest.mark.parametrize("path", ["Sim One_5_assignsubmission_file/a.ipynb", "s1/a.ipynb"])
def test_an_older_download_never_replaces_newer_work(course, path):
    def send(day):
        said = collect(course, {path: solved(course, "s1", essay=f"Day {day}.")}, day=day)
        return said, next(course.glob("submitted/*/mini/mini.ipynb")).read_text()

    send(10)
    said, kept = send(5)
    assert "Day 10." in kept and "newer work of theirs stays" in said
    said, kept = send(12)
    assert "Day 12." in kept and "replaces the work collected before" in said
    shutil.rmtree(course / "submitted")
    assert "Day 5." in send(5)[1]


def test_the_worksheet_gives_moodles_times_and_the_instructor_may_correct_them(graded):
    def score():
        return standing(graded)["Sim_Moodle"].score

    submitted = "settle", "mini", "Sim_Moodle", "--submitted", "2026-10-15 09:00"
    assert "no due date" in coursekit(*submitted, cwd=graded, ok=False)
    coursekit("due", "mini", "2026-10-14 23:59", cwd=graded)
    collect(graded, download(graded, "m"), WORKSHEET.format(""))
    grade(graded)
    assert score() == 6.8

    earlier = WORKSHEET.format("").replace("Friday, 16", "Tuesday, 13")
    other = moodle(graded, "Sim Moodle", 51, "m", line="")
    assert "newer work of theirs stays" in collect(graded, other, earlier, day=20)
    coursekit(*submitted, cwd=graded)
    assert score() == 7.9
    assert "fresh worksheet" in collect(graded, other, WORKSHEET.format(""), day=20)


def test_an_extension_set_in_formgrader_counts(graded):
    coursekit("due", "mini", "2026-10-12 23:59", cwd=graded)
    assert standing(graded)["b_1"].score == 6.8
    with gradebook(graded) as book:
        book.find_submission("mini", "b_1").extension = timedelta(days=1)
        book.db.commit()
    assert standing(graded)["b_1"].score == 7.9
    coursekit("due", "mini", "2026-10-14 13:00", "--student", "b_1", cwd=graded)
    assert standing(graded)["b_1"].score == 9
