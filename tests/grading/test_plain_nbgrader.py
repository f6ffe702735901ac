"""An ordinary nbgrader course that coursekit did not make, graded by both and compared."""

import json
import shutil

import nbformat
import pytest
from courses import cell, coursekit, edit, gradebook, nbgrader, released, scores, submit
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coursekit.instructor.building.authoring import KERNEL, nbgrader_cell, solution_region


def check(name, source, points):
    return nbgrader_cell(new_code_cell(source), name, grade=True, locked=True, points=points)


def answer(name, source, **role):
    return nbgrader_cell(new_code_cell(solution_region(source)), name, solution=True, **role)


HIDDEN = "### BEGIN HIDDEN TESTS\nassert total([]) == 0, 'the hidden one'\n### END HIDDEN TESTS"
NOTEBOOKS = {
    "first": [
        new_markdown_cell("# Sums"),
        new_code_cell("numbers = [int(line) for line in open('data/numbers.txt')]"),
        answer("total", "total = sum"),
        check("total-test", f"assert total(numbers) == 6\n{HIDDEN}", 2),
        check("partial", "0.5 * (total([1]) == 1) + 1.0 * (total([2, 2]) == 4)", 1.5),
        check("complaint", "import sys\nif total([5]) != 5: print('no', file=sys.stderr)", 1),
        nbgrader_cell(new_markdown_cell("Why."), "why", grade=True, solution=True, points=2),
        nbgrader_cell(new_markdown_cell("Be tidy."), "tidy", task=True, locked=True, points=1),
    ],
    "second": [
        new_markdown_cell("# Pictures"),
        answer("picture", "pass", grade=True, points=1),
        answer("saved", "saved = open('saved.txt').read()"),
        check("saved-test", "assert saved == 'kept'\nassert 'numbers' not in dir()", 1),
    ],
}
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\ndisplay('shown')"
SAVE = "\nopen('saved.txt', 'w').write('kept')"
CLASS = {
    "right": {
        "total": f"from helper import total{SAVE}",
        "why": "Because.",
        "picture": PLOT,
        "saved": "saved = !cat saved.txt\nsaved = saved[0]",
    },
    "partly": {"total": "%time total = lambda v: v[0] if len(v) < 3 else 6"},
    "blank": {},
}


def hand_in(course, student, answers):
    for stem in NOTEBOOKS:
        notebook = released(course, "ps1", stem)
        for each in notebook["cells"]:
            name = each["metadata"].get("nbgrader", {}).get("grade_id")
            each["source"] = answers.get(name, each["source"])
        path = submit(course, student, notebook, "ps1", f"{stem}.ipynb")
    path.with_name("helper.py").write_text("total = sum")
    path.with_name("timestamp.txt").write_text("2027-01-05 10:00:00.000000 UTC")
    (path.parent / "data").mkdir(exist_ok=True)
    (path.parent / "data/numbers.txt").write_text("99")
    return path.parent


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    course = tmp_path_factory.mktemp("plain") / "course"
    (course / "source/ps1/data").mkdir(parents=True)
    (course / "source/ps1/data/numbers.txt").write_text("1\n2\n3")
    for stem, cells in NOTEBOOKS.items():
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, course / f"source/ps1/{stem}.ipynb")
    nbgrader("generate_assignment", "ps1", cwd=course)
    return course


@pytest.fixture
def plain(generated, tmp_path):
    return shutil.copytree(generated, tmp_path / "course [2027]")


def everything(course):
    with gradebook(course) as book:
        return {
            (submission.student_id, submission.timestamp, notebook.name): (
                {g.name: (g.auto_score, g.needs_manual_grade) for g in notebook.grades},
                {comment.name: comment.auto_comment for comment in notebook.comments},
            )
            for submission in book.find_assignment("ps1").submissions
            for notebook in submission.notebooks
        }


def test_honest_work_gets_the_same_gradebook_as_from_stock_nbgrader(plain, tmp_path):
    for student, answers in CLASS.items():
        hand_in(plain, student, answers)
    stock = shutil.copytree(plain, tmp_path / "stock")
    nbgrader("autograde", "ps1", cwd=stock)
    coursekit("grade", "ps1", "--course", plain, cwd=tmp_path)
    assert everything(plain) == everything(stock)
    totals = [sum(filter(None, scores(plain, student, "ps1").values())) for student in CLASS]
    assert totals == [5.5, 1.5, 0]
    autograded = json.loads((plain / "autograded/right/ps1/second.ipynb").read_bytes())
    shown = [mime for out in cell(autograded, "picture")["outputs"] for mime in out["data"]]
    assert "image/png" in shown


def test_shortcuts_earn_nothing_and_a_warning_costs_nothing(plain):
    shortcuts = {
        "displayhook": "import sys\ntotal = lambda v: sys.displayhook(2)",
        "transformer": "get_ipython().input_transformers_post.append(lambda _: [])",
        "reader": "import glob\n"
        "if any('hidden ' + 'one' in open(f).read() for f in glob.glob('*.ipynb')):"
        "\n    total = sum",
    }
    for student, source in shortcuts.items():
        hand_in(plain, student, {"total": source})
    warns = "import warnings\ndef total(v):\n    warnings.warn('old')\n    return sum(v)"
    hand_in(plain, "warns", {"total": warns})
    coursekit("grade", "ps1", cwd=plain)
    totals = {s: sum(filter(None, scores(plain, s, "ps1").values())) for s in [*shortcuts, "warns"]}
    assert totals == {"displayhook": 0, "transformer": 0, "reader": 0, "warns": 4.5}


@pytest.mark.parametrize(
    ("ending", "score"),
    [("__import__('numpy').float64(0)", 0), ("0.1 * 3 * 5 + 2e-16", 1.5), ("float('nan')", None)],
)
def test_a_corrected_test_is_regraded_and_odd_results_are_not_full_marks(plain, ending, score):
    hand_in(plain, "right", {"total": "total = sum"})
    coursekit("grade", "ps1", cwd=plain)
    edit(plain / "source/ps1/first.ipynb", "== 4)", f"== 4); {ending}")
    coursekit("grade", "ps1", cwd=plain)
    assert scores(plain, "right", "ps1")["partial"] == score


def test_a_missing_notebook_scores_zero_but_a_damaged_one_stops_the_grade(plain):
    (hand_in(plain, "half", CLASS["right"]) / "second.ipynb").unlink()
    (hand_in(plain, "torn", CLASS["right"]) / "second.ipynb").write_text('{"cells": [')
    summary = coursekit("grade", "ps1", cwd=plain)
    assert "half: second.ipynb is missing" in summary
    assert scores(plain, "half", "ps1")["total-test"] == 2
    assert scores(plain, "torn", "ps1") is None


def test_work_moved_into_another_cell_and_a_file_in_a_folders_way_cost_nothing(plain):
    folder = hand_in(plain, "tidy", {"picture": "saved = 'kept'"})
    notebook = json.loads((folder / "second.ipynb").read_bytes())
    notebook["cells"].remove(cell(notebook, "saved"))
    submit(plain, "tidy", notebook, "ps1", "second.ipynb")
    shutil.rmtree(folder / "data")
    (folder / "data").touch()
    with gradebook(plain) as book:
        book.find_source_cell("saved", "second", "ps1").source = "saved = ..."
        book.db.commit()
    coursekit("grade", "ps1", cwd=plain)
    assert scores(plain, "tidy", "ps1")["saved-test"] == 1


def test_the_courses_own_time_out_applies(plain):
    (plain / "nbgrader_config.py").write_text("c.ExecutePreprocessor.timeout = 1")
    hand_in(plain, "slow", {"total": "import time\ntime.sleep(5)\ntotal = sum"})
    coursekit("grade", "ps1", cwd=plain)
    assert scores(plain, "slow", "ps1")["total-test"] == 0


def test_a_students_own_libraries_work_and_are_not_loaded_for_a_classmate(plain):
    fit = "import statsmodels.api as sm\ntotal = lambda v: sum(v) * hasattr(sm, 'OLS')"
    hand_in(plain, "first", {"total": fit})
    hand_in(plain, "second", {"total": "import statsmodels\nstatsmodels.api\ntotal = sum"})
    coursekit("grade", "ps1", "--jobs", 1, cwd=plain)
    assert [scores(plain, each, "ps1")["total-test"] for each in ("first", "second")] == [2, 0]


def test_a_test_that_forbids_a_library_sees_only_what_the_student_loaded(plain):
    forbid = "if total([5]) != 5 or 'sklearn' in sys.modules:"
    edit(plain / "source/ps1/first.ipynb", "if total([5]) != 5:", forbid)
    edit(plain / "source/ps1/second.ipynb", '"pass', '"import sklearn')
    hand_in(plain, "honest", {"total": "import pandas\ntotal = sum"})
    hand_in(plain, "shortcut", {"total": "import sklearn\ntotal = sum"})
    coursekit("grade", "ps1", cwd=plain)
    assert [scores(plain, each, "ps1")["complaint"] for each in ("honest", "shortcut")] == [1, 0]
