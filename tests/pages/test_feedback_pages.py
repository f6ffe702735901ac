import json
from datetime import datetime
from zipfile import ZipFile

import nbformat
import pytest
from browsing import words_of
from courses import coursekit, edit, gradebook, mark_by_hand, nbgrader, solved, submit
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coursekit.instructor.building.authoring import KERNEL, nbgrader_cell
from coursekit.instructor.files import remove_folder
from coursekit.problems.variants import pick_variant

SOLUTION_WORDS = ("to twice", "tuned to the very cases", "names the reuse")


def page_of(root, student, name="mini"):
    return root / "returns" / name / "pages" / f"{student}.html"


def zipped(root):
    with ZipFile(root / "returns" / "mini" / "mini-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_page_has_their_own_numbers_answer_marks_and_mistake(published):
    root, _ = published
    issued = json.loads((root / "issued" / "mini.json").read_bytes())["questions"]["line"]
    givens = issued[pick_variant("mini", "line", "slips", len(issued))]["givens"]
    text = words_of(page_of(root, "slips"))
    assert f"{-givens['constant']} + 2 x and x = {givens['x']}" in text
    assert f"esp {2 * givens['x']:g} ✗ Not right. You left out the constant. 0 of 1" in text
    assert "Follow-through marks. It follows from your esp. 1 of 1" in text
    assert "6 of 11 points" in text
    assert 'ck.practice(topic="logistic")' in text
    assert '/lessons/01_logistic.ipynb"' in page_of(root, "slips").read_text(encoding="utf-8")


def test_a_written_answer_comes_with_its_mark_and_comment(published):
    text = words_of(page_of(published[0], "right"))
    assert "10.5 of 11 points" in text
    assert "It reuses the training data. Marker's comment Say why that flatters the rule." in text


def test_work_without_a_grade_is_listed_and_gets_no_score(published):
    root, said = published
    assert sorted(zipped(root)) == ["markup.html", "right.html", "slips.html", "waits.html"]
    assert all(page_of(root, n[:-5]).read_bytes() == page for n, page in zipped(root).items())
    assert "copies: held" in said and "scan: not graded" in said
    assert "waits: mark essay-why" in said
    text = words_of(page_of(root, "waits"))
    assert "No total yet" in text and "of 11" not in text


def test_a_page_holds_nothing_secret_and_nobody_else(published):
    root, _ = published
    for student in ("right", "slips", "waits"):
        page = page_of(root, student).read_text(encoding="utf-8")
        for secret in (*SOLUTION_WORDS, "8675.3", "hidden_test", "copies", "onerror"):
            assert secret not in page
    assert not (root / "feedback").exists()


def test_solutions_come_only_on_request_and_no_stale_page_stays(graded):
    coursekit("feedback", "mini", "--solutions", "--lessons", "https://example.org/s/", cwd=graded)
    page = page_of(graded, "slips").read_text(encoding="utf-8")
    assert all(words in page for words in SOLUTION_WORDS) and "8675.3" not in page
    assert 'href="https://example.org/s/01_logistic.ipynb"' in page

    submit(graded, "slips", solved(graded, "slips"))
    assert "slips: out of date" in coursekit("feedback", "mini", cwd=graded)
    assert not page_of(graded, "slips").exists() and "slips.html" not in zipped(graded)
    assert not any(b"to twice" in page for page in zipped(graded).values())

    edit(graded / "autograde_tests" / "mini.py", "Find the ESP.", "Find the ESP now.")
    said = coursekit("feedback", "mini", cwd=graded, ok=False)
    assert said.count("\n") == 1 and not (graded / "returns" / "mini").exists()


def test_a_late_penalty_and_a_changed_mark_are_explained(graded):
    (graded / "coursekit.toml").write_text('time_zone = "UTC"\n[late]\npercent_per_day = 10\n')
    with gradebook(graded) as book:
        book.find_assignment("mini").duedate = datetime(2026, 3, 1, 12)
        book.find_submission("mini", "slips").timestamp = datetime(2026, 3, 2, 14)
        book.find_comment("answer-line", "mini", "mini", "slips").manual_comment = "Nearly."
        book.db.commit()
    mark_by_hand(graded, "slips", "line", 2.5)
    coursekit("feedback", "mini", cwd=graded)
    text = words_of(page_of(graded, "slips"))
    assert "4.3 of 11 points" in text
    assert "1 d 2 h late. It earned 6.5, less a late penalty of 2.2." in text
    assert "changed the automatic mark from 2 to 2.5. Marker's comment Nearly." in text


@pytest.mark.parametrize(
    ("downloaded", "returned"),
    [
        ("onetest_LATE_102_9002_mini-1.ipynb", "onetest_102_9002_mini-feedback.html"),
        (
            "Test One_77_assignsubmission_file/mini.ipynb",
            "testone_77_assignsubmission_file_mini-feedback.html",
        ),
    ],
)
def test_the_zip_names_a_page_with_the_ids_of_the_download(course, downloaded, returned):
    with ZipFile(course / "download.zip", "w") as download:
        download.writestr(downloaded, json.dumps(solved(course, "t1")))
    coursekit("collect", "mini", "download.zip", cwd=course)
    coursekit("grade", "mini", cwd=course)
    coursekit("feedback", "mini", cwd=course)
    assert list(zipped(course)) == [returned]


def plain_notebook(answer):
    test = "assert double(1) == 2\n### BEGIN HIDDEN TESTS\nassert double(4242) == 8484, 'shh'\n"
    task = "Tidy your code.\n=== BEGIN MARK SCHEME ===\nOne for names.\n=== END MARK SCHEME ==="
    cells = [
        new_markdown_cell("## Doubling\n\nReturn $2x$, and mind $\\nosuchcommand$."),
        nbgrader_cell(new_code_cell(answer), "double", solution=True),
        nbgrader_cell(
            new_code_cell(test + "### END HIDDEN TESTS"), "test", grade=True, locked=True, points=3
        ),
        nbgrader_cell(new_markdown_cell(task), "tidy", task=True, locked=True, points=1),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def test_a_plain_nbgrader_assignment_gets_feedback_and_a_report(course):
    model = "### BEGIN SOLUTION\ndef double(x):\n    return x + x\n### END SOLUTION"
    (course / "source" / "ps1").mkdir()
    nbformat.write(plain_notebook(model), course / "source" / "ps1" / "ps1.ipynb")
    assert "next: nbgrader generate_assignment ps1" in coursekit("status", cwd=course)
    nbgrader("generate_assignment", "ps1", cwd=course)
    submit(course, "s1", plain_notebook("def double(x):\n    return 2"), "ps1")
    coursekit("grade", "ps1", cwd=course)
    mark_by_hand(course, "s1", "tidy", 1, "Neat.", "ps1")

    for options in ([], ["--solutions"]):
        coursekit("feedback", "ps1", *options, cwd=course)
        text = words_of(page_of(course, "s1", "ps1"))
        assert "1 of 4 points" in text and "Doubling ✗ 0 of 3 Return 2 x" in text
        assert "return 2" in text and "Tidy your code." in text and "Neat." in text
        assert ("return x + x" in text) == bool(options)
        assert not any(secret in text for secret in ("4242", "shh", "One for names"))
    coursekit("report", "ps1", cwd=course)
    assert "One for names." in words_of(course / "reports" / "ps1.html")

    # Without our records, the folder is as stock nbgrader leaves it.
    remove_folder(course / "records")
    coursekit("feedback", "ps1", cwd=course)
    text = words_of(page_of(course, "s1", "ps1"))
    assert "1 of 4 points" in text and "return 2" in text and "4242" not in text
    assert "Not answered" not in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["feedback", "nope"], "no assignment 'nope'"),
        (["feedback", "mini"], "No work for mini is graded"),
        (["feedback", "mini", "--lessons", "lessons"], "https://"),
        (["report", "mini"], "Nothing is submitted"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(course, arguments, cause):
    said = coursekit(*arguments, cwd=course, ok=False)
    assert cause in said and said.count("\n") == 1
    assert not (course / "returns").exists() and not (course / "reports").exists()
