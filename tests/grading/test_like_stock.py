"""Ways in which instructors write nbgrader notebooks, each graded by stock nbgrader and by us."""

import json
import shutil

import pytest
from courses import coursekit, gradebook, mark_by_hand, nbgrader, released, scores, submit
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coursekit.instructor.building.authoring import KERNEL, nbgrader_cell, solution_region

CONFIG = """
c.CourseDirectory.autograded_directory = "marked"
c.IncludeHeaderFooter.header = "header.ipynb"
"""
AUTOTESTS = """
python3:
    setup: "pass"
    hash: "{{snippet}}"
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: "assert {{snippet}} == \\"{{value}}\\", \\"{{message}}\\""
    success: "print('Right')"
    templates:
        default:
            - test: "{{snippet}}"
              fail: "wrong"
"""
EDITABLE = "HEAD += 5  # Yours to change."
FORBID = "import builtins\nreal = sum\nbuiltins.sum = None"
# A locked cell, a right answer, a wrong one, and the test.
STYLES = {
    "history": ("", "h = [i for i in 'a']", "h = ['a']", "assert ' for ' in In[-2] + _i"),
    "result": ("", "6 * 7", "6 * 8", "assert _ == 42"),
    "source": (
        "import inspect\ndef given(): return 1",
        "def mine(): return given()",
        "def mine(): return 1",
        "assert 'given' in inspect.getsource(mine) and inspect.getsource(given)",
    ),
    "future": (
        "from __future__ import annotations",
        "class Node:\n    def up(self) -> Node: return 1",
        "Node = None",
        "assert Node().up()",
    ),
    "complaint": (
        "import sys\ndef expect(ok):\n    if not ok: print('no', file=sys.stderr)",
        "c = 1",
        "c = 0",
        "expect(c)",
    ),
    "printed": (
        "import io\nscreen, sys.stdout = sys.stdout, io.StringIO()",
        "print('hello')",
        "print('bye')",
        "text, sys.stdout = sys.stdout.getvalue(), screen\nassert text == 'hello\\n'",
    ),
    "forbidden": (
        FORBID,
        "add = lambda v: v[0] + v[1]",
        "add = lambda v: sum(v)",
        "try: assert add([1, 2]) == 3\nfinally: builtins.sum = real",
    ),
    "deleted": (
        "import math",
        "root = lambda x: x**0.5",
        "root = lambda x: math.sqrt(x)",
        "old = math.sqrt\ndel math.sqrt\ntry: root(4)\nfinally: math.sqrt = old",
    ),
    "mock": (
        "from unittest import TestCase, mock",
        "def greet(): print(input())",
        "def greet(): print()",
        "with mock.patch('builtins.input', lambda: 'Al'), mock.patch('builtins.print') as shown:\n"
        "    greet()\nTestCase().assertEqual(shown.call_args, mock.call('Al'))",
    ),
    "warning": ("from warnings import warn", "w = 1", "w = 0", "if not w: warn('no')"),
    "bash": ("", "!touch made", "pass", "%%bash\nls made || true"),
    "capture": ("", "%%capture out\nprint(3)", "%%capture out\n3;", "assert '3' in out.stdout"),
    "helper": ("from tools.checks import near", "v = 0.5", "v = 1", "near(v, 0.5)"),
    "earlier": ("", "%run a.ipynb", "pass", "assert first == 1"),
}


def question(name, test, model="pass"):
    answer = nbgrader_cell(new_code_cell(solution_region(model)), name, solution=True)
    return [answer, nbgrader_cell(new_code_cell(test), f"{name}-t", grade=True, points=1)]


def write(path, cells):
    """In format 4.2, which has no cell ids."""
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    notebook.nbformat_minor = 2
    for each in notebook.cells:
        del each["id"]
    path.write_text(json.dumps(notebook))


def answered(course, name, stem, answers):
    notebook = released(course, name, stem)
    for each in notebook["cells"]:
        grade_id = each["metadata"].get("nbgrader", {}).get("grade_id")
        each["source"] = answers.get(grade_id or "".join(each["source"]), each["source"])
    return notebook


def hand_in(course, student, column, essay="Because."):
    answers = {name: style[column] for name, style in STYLES.items()}
    answers |= {
        "q1": f"first = {column}",
        "why": essay,
        EDITABLE: f"import os\nHEAD = HEAD + {column}",
    }
    for stem in "ab":
        submit(course, student, answered(course, "ps", stem, answers), "ps", f"{stem}.ipynb")


@pytest.fixture(scope="module")
def by_stock(tmp_path_factory):
    course = tmp_path_factory.mktemp("stock") / "course"
    write(course / "header.ipynb", [new_markdown_cell("Run all cells."), new_code_cell("HEAD = 0")])
    write(course / "source/ps/a.ipynb", question("q1", "### AUTOTEST first", "first = 1"))
    cells = [new_code_cell(EDITABLE), *question("edited", "assert HEAD == 1")]
    for name, (setup, _, _, test) in STYLES.items():
        cells += [nbgrader_cell(new_code_cell(setup), f"{name}-s", locked=True)] * bool(setup)
        cells += question(name, test)
    essay = nbgrader_cell(new_markdown_cell("Why."), "why", grade=True, solution=True, points=2)
    write(course / "source/ps/b.ipynb", [*cells, essay])
    (course / "source/ps/tools").mkdir()
    (course / "source/ps/tools/checks.py").write_text("def near(a, b): assert abs(a - b) < 0.1")
    (course / "nbgrader_config.py").write_text(CONFIG)
    (course / "autotests.yml").write_text(AUTOTESTS)
    nbgrader("generate_assignment", "ps", cwd=course)
    hand_in(course, "right", 1)
    hand_in(course, "wrong", 2)
    nbgrader("autograde", "ps", cwd=course)
    return course


@pytest.fixture
def plain(by_stock, tmp_path):
    return shutil.copytree(by_stock, tmp_path / "course")


def test_every_style_of_test_scores_as_in_stock_nbgrader(plain):
    stock = {student: scores(plain, student, "ps") for student in ("right", "wrong")}
    assert [set(each.values()) for each in stock.values()] == [{1, None}, {0, None}]
    shutil.rmtree(plain / "release")
    coursekit("grade", "ps", cwd=plain)
    assert {student: scores(plain, student, "ps") for student in stock} == stock


def test_marks_given_under_stock_nbgrader_stand_unless_the_work_changed(plain):
    for student in ("right", "wrong"):
        for name in ("why", "result-t"):
            mark_by_hand(plain, student, name, 0.5, name="ps", notebook="b")
    hand_in(plain, "wrong", 1, essay="On second thoughts.")
    coursekit("grade", "ps", cwd=plain)
    with gradebook(plain) as book:
        grades = [
            book.find_grade(n, "b", "ps", s)
            for s in ("right", "wrong")
            for n in ("why", "result-t")
        ]
        found = [(grade.manual_score, grade.needs_manual_grade) for grade in grades]
    assert found == [(0.5, False), (0.5, False), (None, True), (0.5, True)]


def test_a_test_that_changes_outside_the_source_folder_is_regraded(plain):
    coursekit("grade", "ps", cwd=plain)
    with gradebook(plain) as book:  # As generate_assignment does after a change to autotests.yml.
        book.find_source_cell("q1-t", "a", "ps").source = "assert first == 2"
        book.db.commit()
    coursekit("grade", "ps", cwd=plain)
    assert scores(plain, "wrong", "ps")["q1-t"] == 1
