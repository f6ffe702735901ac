import os
import time

from browsing import words_of
from courses import coursekit, edit, mark_by_hand, solved, submit

from coursekit.instructor.files import remove_folder


def test_the_report_counts_what_the_class_did(published):
    text = words_of(published[0] / "reports" / "mini.html")
    assert "Held copies it uses the id 'right'" in text
    assert "Not graded scan" in text and "Needs marking waits mark essay-why" in text
    # Their automatic marks are 9, 6, 8 and 6. Held and unreadable work is not a zero.
    assert "automatic marks alone: 4 students, out of 9 points" in text
    assert "Mean 7.25 Median 7 Lowest 6 Highest 9" in text
    assert "1. Line 3 58% 1 0" in text and "3. Make 2 75% 3 1" in text
    assert "(marked by hand) 2 1 to mark" in text
    assert "2 of 4 You left out the constant. 1. Line: esp Logistic classification" in text
    assert "tuned to the very cases" in text and "2: names the reuse" in text


def test_the_report_gives_final_scores_once_all_is_marked(graded):
    mark_by_hand(graded, "waits", "essay-why", 1)
    coursekit("report", "mini", cwd=graded)
    report = graded / "reports" / "mini.html"
    assert "Final scores, after any late penalty: 4 students" in words_of(report)
    assert "Mean 7.88 Median 7.5 Lowest 6 Highest 10.5" in words_of(report)
    counts = "50 to 60%: 2, 60 to 70%: 0, 70 to 80%: 0, 80 to 90%: 1, 90 to 100%: 1."
    assert counts in report.read_text(encoding="utf-8")


def status(root):
    said = coursekit("status", cwd=root)
    lines = said[said.index("mini: ") :].splitlines()
    steps = next((n for n, line in enumerate(lines[1:], 1) if line[0] != " "), len(lines))
    return "\n".join(lines[:steps])


def test_status_follows_an_assignment_up_to_grading(course):
    assert status(course) == "mini: released, nothing collected\n  next: coursekit collect mini ZIP"
    submit(course, "s1", solved(course, "s1"))
    assert "collected, not graded" in status(course) and "coursekit grade mini" in status(course)

    os.utime(course / "autograde_tests" / "mini.py", (time.time() + 5,) * 2)
    assert status(course) == "mini: key edited since the build\n  next: coursekit build mini"
    edit(course / "notebooks" / "homework" / "mini.ipynb", '"points": 3', '"points": 5')
    assert "notebook edited since the build" in status(course)
    remove_folder(course / "source" / "mini")
    assert status(course) == "mini: not built\n  next: coursekit build mini"


def test_status_follows_an_assignment_after_grading(graded):
    said = status(graded)
    assert "graded, needs marking" in said and "held: 1" in said and "Formgrader" in said
    assert "coursekit report mini" in said and "export" not in said
    mark_by_hand(graded, "waits", "essay-why", 1)
    assert "ready to export" in status(graded) and "coursekit feedback mini" in status(graded)
    coursekit("feedback", "mini", cwd=graded)
    assert "feedback written" in status(graded) and "coursekit export mini" in status(graded)
    mark_by_hand(graded, "waits", "essay-why", 1, "A comment, added later.")
    assert "feedback out of date" in status(graded)
    submit(graded, "slips", solved(graded, "slips"))
    assert "changed since grading" in status(graded)


def test_status_names_a_damaged_notebook_and_goes_on(course):
    (course / "notebooks" / "homework" / "mini.ipynb").write_text("{")
    said = coursekit("status", cwd=course)
    assert "mini: cannot be read" in said and "quiz09: not built" in said
